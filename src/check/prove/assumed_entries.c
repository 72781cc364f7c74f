// Gives each load from a buffer the facts that assumptions state of the buffer's entries. Under `row[] < n`, the atom
// of `row[i]` gains `n - atom - 1 >= 0`.
#include "check/prove/context.h"
#include "check/prove/evaluate.h"
#include "check/prove/facts.h"

enum { MAX_NESTED_DIVISIONS = 4 };

// Whether each atom but `entry` is made of the launch's inputs alone. One that hid the entry, as `row[] / 2` does,
// would go on speaking of the old entry after a load has taken its place.
// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTED_DIVISIONS
static bool has_only_inputs(const Symbolic *symbolic, Polynomial a, uint32_t entry, int depth)
{
    for (uint32_t i = 0; i < a.count; i++)
        for (Monomial rest = a.terms[i].monomial; rest; rest = monomial_rest(rest)) {
            uint32_t number = monomial_first(rest);
            if (number == entry || symbolic_input_of_atom(symbolic, number) != NO_INDEX) continue;
            const Atom *atom = &symbolic->atoms.items[number];
            if ((atom->kind != ATOM_QUOTIENT && atom->kind != ATOM_REMAINDER) || depth == MAX_NESTED_DIVISIONS ||
                !has_only_inputs(symbolic, atom->operands[0], NO_INDEX, depth + 1) ||
                !has_only_inputs(symbolic, atom->operands[1], NO_INDEX, depth + 1))
                return false;
        }
    return true;
}

static void add_definition(Symbolic *symbolic, uint32_t atom, Polynomial a, FactKind kind)
{
    Facts *facts = &symbolic->atoms.items[atom].facts;
    for (uint32_t i = 0; i < facts->count; i++)
        if (facts->items[i].kind == kind && polynomial_equal(facts->items[i].polynomial, a)) return;
    LIST_PUSH(symbolic->arena, *facts, (Fact){polynomial_keep(symbolic->arena, a), kind, false});
    prover_forget(symbolic->prover);
}

// An input is a constant, or a multiple of one atom.
static uint32_t atom_of(Polynomial input)
{
    return polynomial_is_constant(input) ? NO_INDEX : monomial_first(input.terms[0].monomial);
}

// The atom that stands for any entry of the buffer that the value loads from, or NO_INDEX if nothing is assumed of it.
// An assumption describes memory at launch, so it says nothing of a buffer that the kernel writes.
static uint32_t assumed_entry(const Symbolic *symbolic, const Value *value)
{
    const Model *model = symbolic->model;
    if (value->kind != VALUE_LOAD || value->index == NO_INDEX) return NO_INDEX;
    uint32_t entry = atom_of(symbolic->of_input[value->index]);
    return entry == NO_INDEX || model_holder(model, model_input(model, value->index))->is_written ? NO_INDEX : entry;
}

static void assume_of_load(Symbolic *symbolic, const Value *assumption, uint32_t load)
{
    uint32_t entry = assumed_entry(symbolic, ssa_value(symbolic->ssa, load));
    uint32_t loaded = entry == NO_INDEX ? NO_INDEX : atom_of(symbolic->symbols[load].value);
    if (assumption->kind != VALUE_ASSUME || loaded == NO_INDEX) return;
    Facts facts = {0};
    symbolic_condition_facts(symbolic, &facts, assumption->arguments[0], true);
    FOR_EACH (fact, facts) {
        PolynomialBuffer own;
        if (has_only_inputs(symbolic, fact->polynomial, entry, 0) &&
            polynomial_substitute(&own, fact->polynomial, entry, (Polynomial){&(Summand){monomial_of(loaded), 1}, 1}) &&
            !polynomial_equal(polynomial_view(&own), fact->polynomial))
            add_definition(symbolic, loaded, polynomial_view(&own), fact->kind);
    }
}

// Assumptions stand in the first block, where loads may come before them.
void symbolic_assume_of_loads(Symbolic *symbolic, uint32_t v)
{
    const Ssa *ssa = symbolic->ssa;
    const Value *value = ssa_value(ssa, v);
    bool is_assumption = value->kind == VALUE_ASSUME;
    if (!is_assumption && assumed_entry(symbolic, value) == NO_INDEX) return;
    for (uint32_t earlier = ssa->first_computed; earlier < v && earlier < ssa_block(ssa, 0)->end; earlier++)
        assume_of_load(symbolic, is_assumption ? value : ssa_value(ssa, earlier), is_assumption ? earlier : v);
}
