#include "check/prove/solver.h"

#include <z3.h>

#include "check/prove/facts.h"

enum { STEP_LIMIT = 30000, MAX_DEPTH = 24, MAX_ATOMS = 160 };

typedef struct {
    Z3_context z3;
    Z3_sort integer;
    Symbolic *symbolic;
    Z3_ast *variables, *definitions; // of each atom
    uint32_t known_atoms;            // later ones are made while encoding, and left free
    IndexList used;
    int depth;
} Encoder;

static Z3_ast number(const Encoder *encoder, Wide value)
{
    if (value == (int64_t)value) return Z3_mk_int64(encoder->z3, (int64_t)value, encoder->integer);
    return Z3_mk_numeral(encoder->z3, wide_text(value).text, encoder->integer);
}

static Z3_ast both(const Encoder *encoder, Z3_ast a, Z3_ast b)
{
    return Z3_mk_and(encoder->z3, 2, (Z3_ast[]){a, b});
}

static Z3_ast either(const Encoder *encoder, Z3_ast a, Z3_ast b)
{
    return Z3_mk_or(encoder->z3, 2, (Z3_ast[]){a, b});
}

static Z3_ast variable(Encoder *encoder, uint32_t atom)
{
    if (atom < encoder->known_atoms && encoder->variables[atom]) return encoder->variables[atom];
    Z3_ast made = Z3_mk_const(encoder->z3, Z3_mk_int_symbol(encoder->z3, (int)atom), encoder->integer);
    LIST_PUSH(encoder->symbolic->arena, encoder->used, atom);
    if (atom < encoder->known_atoms) encoder->variables[atom] = made;
    return made;
}

static Z3_ast sum(Encoder *encoder, Polynomial a)
{
    Z3_ast terms[MAX_TERMS + 1] = {number(encoder, 0)};
    for (uint32_t i = 0; i < a.count; i++) {
        Z3_ast factors[MAX_DEGREE + 1] = {number(encoder, a.terms[i].coefficient)};
        unsigned count = 1;
        for (Monomial rest = a.terms[i].monomial; rest; rest = monomial_rest(rest))
            factors[count++] = variable(encoder, monomial_first(rest));
        terms[i + 1] = Z3_mk_mul(encoder->z3, count, factors);
    }
    return Z3_mk_add(encoder->z3, a.count + 1, terms);
}

static Z3_ast within(const Encoder *encoder, Z3_ast value, Range range)
{
    Z3_ast always = Z3_mk_true(encoder->z3);
    return both(encoder,
                range.low > -RANGE_INFINITY ? Z3_mk_ge(encoder->z3, value, number(encoder, range.low)) : always,
                range.high < RANGE_INFINITY ? Z3_mk_le(encoder->z3, value, number(encoder, range.high)) : always);
}

// NOLINTBEGIN(misc-no-recursion): bounded by MAX_DEPTH, past which a formula is left out
static Z3_ast definition(Encoder *encoder, uint32_t atom_number);

// An atom's definition holds only where the atom is used, so it goes with each formula that has the atom.
static Z3_ast with_definitions(Encoder *encoder, Z3_ast formula, Polynomial a)
{
    for (uint32_t i = 0; i < a.count; i++)
        for (Monomial rest = a.terms[i].monomial; rest; rest = monomial_rest(rest))
            formula = both(encoder, formula, definition(encoder, monomial_first(rest)));
    return formula;
}

static Z3_ast all_facts(Encoder *encoder, const Facts *facts)
{
    Z3_ast all = Z3_mk_true(encoder->z3);
    for (uint32_t i = 0; i < facts->count; i++) {
        Fact fact = facts->items[i];
        if (fact.is_implausible && !encoder->depth) continue; // as a guard it would prove anything
        Z3_ast value = sum(encoder, fact.polynomial), zero = number(encoder, 0);
        Z3_ast holds =
            fact.kind == FACT_NOT_NEGATIVE ? Z3_mk_ge(encoder->z3, value, zero) : Z3_mk_eq(encoder->z3, value, zero);
        if (fact.kind == FACT_NOT_ZERO) holds = Z3_mk_not(encoder->z3, holds);
        all = both(encoder, all, with_definitions(encoder, holds, fact.polynomial));
    }
    return all;
}

static Z3_ast condition(Encoder *encoder, uint32_t predicate, bool holds, int depth)
{
    const Value *value = ssa_value(encoder->symbolic->ssa, predicate);
    if (depth < MAX_DEPTH / 4 && value_is(value, OP_NOT))
        return condition(encoder, value->arguments[0], !holds, depth + 1);
    if (depth < MAX_DEPTH / 4 && (value_is(value, OP_AND) || value_is(value, OP_OR))) {
        Z3_ast a = condition(encoder, value->arguments[0], holds, depth + 1),
               b = condition(encoder, value->arguments[1], holds, depth + 1);
        return value_is(value, OP_AND) == holds ? both(encoder, a, b) : either(encoder, a, b);
    }
    Facts facts = {0};
    symbolic_condition_facts(encoder->symbolic, &facts, predicate, holds);
    return all_facts(encoder, &facts);
}

static Z3_ast guards(Encoder *encoder, uint32_t guard, uint32_t above)
{
    Z3_ast all = Z3_mk_true(encoder->z3);
    for (; guard > above; guard = encoder->symbolic->guards->nodes.items[guard].parent) {
        Guard node = encoder->symbolic->guards->nodes.items[guard];
        all = both(encoder, all,
                   guard_is_test(&node) ? condition(encoder, node.subject, node.kind == GUARD_TRUE, 0)
                                        : all_facts(encoder, symbolic_guard_facts(encoder->symbolic, guard)));
    }
    return all;
}

static Z3_ast definition(Encoder *encoder, uint32_t atom_number)
{
    Z3_ast self = variable(encoder, atom_number),
           defined = within(encoder, self, encoder->symbolic->ranges.items[atom_number]);
    if (atom_number >= encoder->known_atoms) return defined;
    if (encoder->definitions[atom_number]) return encoder->definitions[atom_number];
    if (encoder->depth == MAX_DEPTH || encoder->used.count > MAX_ATOMS) return defined;
    const Atom atom = encoder->symbolic->atoms.items[atom_number];
    encoder->definitions[atom_number] = defined;
    encoder->depth++;
    Z3_ast any_case = atom.cases.count ? Z3_mk_false(encoder->z3) : Z3_mk_true(encoder->z3);
    for (uint32_t i = 0; i < atom.cases.count; i++) {
        const Case *one = &atom.cases.items[i];
        Z3_ast equal = with_definitions(encoder, Z3_mk_eq(encoder->z3, self, sum(encoder, one->value)), one->value);
        Z3_ast when = both(encoder, all_facts(encoder, &one->facts), guards(encoder, one->guard, one->above));
        any_case = either(encoder, any_case, both(encoder, equal, when));
    }
    defined = both(encoder, both(encoder, defined, any_case), all_facts(encoder, &atom.facts));
    encoder->depth--;
    return encoder->definitions[atom_number] = defined;
}
// NOLINTEND(misc-no-recursion)

static Z3_ast counterexample(Encoder *encoder, const Claim *claim)
{
    Z3_ast subject = sum(encoder, claim->subject), holds = within(encoder, subject, claim->allowed);
    if (claim->alignment)
        holds = Z3_mk_eq(encoder->z3, Z3_mk_mod(encoder->z3, subject, number(encoder, claim->alignment)),
                         number(encoder, 0));
    Z3_ast formula = with_definitions(encoder, Z3_mk_not(encoder->z3, holds), claim->subject);
    formula = both(encoder, formula, guards(encoder, claim->guard, 0));
    formula = both(encoder, formula, all_facts(encoder, symbolic_guard_facts(encoder->symbolic, 0)));
    for (int kind = 0; claim->cover && kind < COVER_KINDS; kind++) {
        const Alternatives *alternatives = &claim->cover->of_kind[kind];
        Z3_ast any = alternatives->count ? Z3_mk_false(encoder->z3) : Z3_mk_true(encoder->z3);
        for (uint32_t i = 0; i < alternatives->count; i++)
            any = either(encoder, any, all_facts(encoder, &alternatives->items[i]));
        formula = both(encoder, formula, any);
    }
    return formula;
}

static void read_inputs(Encoder *encoder, Z3_model model, Wide *inputs)
{
    const Symbolic *symbolic = encoder->symbolic;
    Z3_model_inc_ref(encoder->z3, model);
    for (uint32_t i = 0; i < encoder->used.count; i++) {
        uint32_t atom = encoder->used.items[i], input = symbolic->atoms.items[atom].input - 1;
        Z3_ast value;
        int64_t small;
        if (input != NO_INDEX && atom < encoder->known_atoms &&
            Z3_model_eval(encoder->z3, model, encoder->variables[atom], true, &value) &&
            Z3_get_numeral_int64(encoder->z3, value, &small))
            inputs[input] = small * model_input(symbolic->model, input)->multiple_of;
    }
    Z3_model_dec_ref(encoder->z3, model);
}

static void set_limits(Z3_context z3, Z3_solver solver)
{
    Z3_params settings = Z3_mk_params(z3);
    Z3_params_inc_ref(z3, settings);
    Z3_params_set_uint(z3, settings, Z3_mk_string_symbol(z3, "rlimit"), STEP_LIMIT);
    // The complete procedure for products does not count its steps.
    Z3_params_set_bool(z3, settings, Z3_mk_string_symbol(z3, "arith.nl.nra"), false);
    Z3_params_set_bool(z3, settings, Z3_mk_string_symbol(z3, "ctrl_c"), false);
    Z3_solver_set_params(z3, solver, settings);
    Z3_params_dec_ref(z3, settings);
}

Answer solver_decide(Solver *solver, Symbolic *symbolic, const Claim *claim, Wide *inputs)
{
    if (!solver->context) {
        Z3_config config = Z3_mk_config();
        solver->context = Z3_mk_context(config);
        Z3_del_config(config);
        if (!solver->context) return CLAIM_UNKNOWN;
        Z3_set_error_handler(solver->context, NULL);
    }
    Z3_context z3 = solver->context;
    Encoder encoder = {z3,
                       Z3_mk_int_sort(z3),
                       symbolic,
                       ARENA_NEW(symbolic->arena, Z3_ast, symbolic->atoms.count),
                       ARENA_NEW(symbolic->arena, Z3_ast, symbolic->atoms.count),
                       symbolic->atoms.count,
                       {0},
                       0};
    Z3_ast formula = counterexample(&encoder, claim);
    Z3_solver instance = Z3_mk_simple_solver(z3);
    Z3_solver_inc_ref(z3, instance);
    set_limits(z3, instance);
    Z3_solver_assert(z3, instance, formula);
    Z3_lbool result = Z3_solver_check(z3, instance);
    if (Z3_get_error_code(z3) != Z3_OK) result = Z3_L_UNDEF;
    if (result == Z3_L_TRUE && inputs) read_inputs(&encoder, Z3_solver_get_model(z3, instance), inputs);
    Z3_solver_dec_ref(z3, instance);
    return result == Z3_L_FALSE ? CLAIM_HOLDS : result == Z3_L_TRUE ? CLAIM_MAY_FAIL : CLAIM_UNKNOWN;
}

void solver_release(Solver *solver)
{
    if (solver->context) Z3_del_context(solver->context);
    solver->context = NULL;
}
