#include "check/prove/facts.h"

#include "check/model/plausible.h"

enum { MAX_CONDITION_PARTS = 32, MAX_FIXED_DEPTH = 5 };

// Equal bits are equal numbers unless one side may be negative while the other is in the upper half of its type.
static bool equality_is_plain(const Symbolic *symbolic, Polynomial a, Polynomial b, unsigned bits)
{
    Range left = symbolic_range(symbolic, a), right = symbolic_range(symbolic, b);
    Wide half = wide_power(bits - 1);
    return (left.low >= 0 || right.high < half) && (right.low >= 0 || left.high < half);
}

// `(a | b) & 15` is zero only if both are multiples of 16.
static void state_both_aligned(Symbolic *symbolic, Facts *facts, const Value *masked)
{
    const Ssa *ssa = symbolic->ssa;
    uint64_t mask;
    if (!value_is_with_constant(ssa, masked, OP_AND, &mask) || mask & (mask + 1) || mask >= POINTER_ALIGNMENT) return;
    uint32_t parts[MAX_CONDITION_PARTS] = {masked->arguments[0]};
    for (unsigned count = 1; count;) {
        uint32_t v = parts[--count];
        const Value *part = ssa_value(ssa, v);
        if ((value_is(part, OP_OR) || value_is(part, OP_NARROW)) && count + 2 <= MAX_CONDITION_PARTS) {
            for (uint32_t i = 0; i < part->argument_count; i++) parts[count++] = part->arguments[i];
        } else if (v != masked->arguments[0]) {
            Polynomial rest =
                symbolic_remainder(symbolic, symbolic->symbols[v].value, symbolic_constant(symbolic, (Wide)mask + 1));
            symbolic_state_equality(symbolic, facts, rest, (Polynomial){0}, true);
        }
    }
}

// An unrolled loop's prologue is entered if `x % 4 != 3`, and then makes `(x + 1) % 4` trips.
static void state_successor_not_multiple(Symbolic *symbolic, Facts *facts, Polynomial left, Polynomial right)
{
    if (left.count != 1 || !left.terms->monomial || monomial_rest(left.terms->monomial) ||
        !polynomial_is_constant(right))
        return;
    Atom atom = symbolic->atoms.items[monomial_first(left.terms->monomial)];
    if (atom.kind != ATOM_REMAINDER || !polynomial_is_constant(atom.operands[1])) return;
    Wide last = polynomial_constant_term(right) / left.terms->coefficient;
    if (last * left.terms->coefficient != polynomial_constant_term(right) ||
        last != polynomial_constant_term(atom.operands[1]) - 1)
        return;
    Polynomial next = symbolic_remainder(symbolic, symbolic_offset(symbolic, atom.operands[0], 1), atom.operands[1]);
    symbolic_state_order(symbolic, facts, next, (Polynomial){0}, 1);
}

static void state_less(Symbolic *symbolic, Facts *facts, Polynomial lesser, Polynomial greater, Wide gap)
{
    // `(unsigned)x < n` tests both ends of a range.
    uint32_t number = polynomial_as_atom(lesser);
    const Atom *atom = number == NO_INDEX ? NULL : &symbolic->atoms.items[number];
    if (atom && atom->kind == ATOM_AS_UNSIGNED &&
        symbolic_range(symbolic, greater).high - gap <
            wide_power((unsigned)polynomial_constant_term(atom->operands[1]) - 1) - EDGE_OVERSHOOT) {
        symbolic_state_equality(symbolic, facts, lesser, atom->operands[0], true);
        lesser = atom->operands[0];
        symbolic_state_order(symbolic, facts, lesser, (Polynomial){0}, 0);
    }
    symbolic_state_order(symbolic, facts, greater, lesser, gap);
}

// Whether `a >= 0` contradicts the premise that a table is sorted, as `p[i] > p[i + 1]` does.
static bool breaks_order(const Symbolic *symbolic, Polynomial a)
{
    for (uint32_t i = 0; i < a.count; i++) {
        const Atom *atom = a.terms[i].monomial ? &symbolic->atoms.items[monomial_first(a.terms[i].monomial)] : NULL;
        for (uint32_t k = 0; atom && atom->kind == ATOM_LOADED && k < atom->facts.count; k++) {
            PolynomialBuffer sum;
            if (polynomial_combine(&sum, 1, a, (Summand){0, 1}, atom->facts.items[k].polynomial) &&
                symbolic_range(symbolic, polynomial_view(&sum)).high < 0)
                return true;
        }
    }
    return false;
}

static bool is_refuted(const Symbolic *symbolic, const Fact *fact)
{
    Range range = symbolic_range(symbolic, fact->polynomial);
    if (fact->kind == FACT_NOT_ZERO) return !range.low && !range.high;
    return range.high < 0 || (fact->kind == FACT_ZERO && range.low > 0) || breaks_order(symbolic, fact->polynomial);
}

// Whether the launch gives a constant to each input of the value, as it may to a flag. No premise decides such a test.
// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static bool is_fixed_by_launch(const Symbolic *symbolic, const Value *value, unsigned depth)
{
    if (value->kind == VALUE_INPUT)
        return symbolic_is_bound(symbolic, value->index) && polynomial_is_constant(symbolic->of_input[value->index]);
    if (value->kind != VALUE_PURE || !depth) return value->kind == VALUE_CONSTANT;
    for (uint32_t i = 0; i < value->argument_count; i++)
        if (!is_fixed_by_launch(symbolic, ssa_argument(symbolic->ssa, value, i), depth - 1)) return false;
    return true;
}

void symbolic_comparison_facts(Symbolic *symbolic, Facts *facts, const Value *comparison, const Symbol *sides,
                               bool holds)
{
    Comparison mode = holds ? comparison->operation.mode : comparison_opposite(comparison->operation.mode);
    Polynomial left = sides->value, right = sides->right;
    unsigned bits = type_bits(comparison->operation.from);
    uint32_t first = facts->count;
    switch (mode) {
    case COMPARE_EQ:
        if (equality_is_plain(symbolic, left, right, bits) ||
            (bits == 64 && (!right.count || (symbolic->symbols[comparison->arguments[0]].nature == NATURE_NUMBER &&
                                             !comparison->wraps))))
            symbolic_state_equality(symbolic, facts, left, right, true);
        if (!right.count) state_both_aligned(symbolic, facts, ssa_argument(symbolic->ssa, comparison, 0));
        break;
    case COMPARE_NE:
        symbolic_state_equality(symbolic, facts, left, right, false);
        state_successor_not_multiple(symbolic, facts, left, right);
        break;
    case COMPARE_LT:
    case COMPARE_LE: state_less(symbolic, facts, left, right, mode == COMPARE_LT); break;
    default: state_less(symbolic, facts, right, left, mode == COMPARE_GT);
    }
    if (symbolic->launch && is_fixed_by_launch(symbolic, comparison, MAX_FIXED_DEPTH)) return;
    // An implausible inequality is kept, marked, since it may still rule out a case such as the correction in
    // `r < 0 ? r + n : r`. An implausible `==` or `!=` is dropped.
    for (uint32_t i = facts->count; comparison->may_defy_premises && i-- > first;) {
        Fact *fact = &facts->items[i];
        fact->is_implausible = is_refuted(symbolic, fact);
        if (fact->is_implausible && fact->kind != FACT_NOT_NEGATIVE) *fact = facts->items[--facts->count];
    }
}

// The only edge by which a phi of predicates can have this value, as in a -G build's `a && b`; or NO_INDEX.
static uint32_t only_edge(const Ssa *ssa, const Value *phi, bool holds)
{
    uint32_t edge = NO_INDEX;
    for (uint32_t i = 0; i < phi->argument_count; i++) {
        if (value_is_constant(ssa_argument(ssa, phi, i), !holds)) continue;
        if (edge != NO_INDEX) return NO_INDEX;
        edge = i;
    }
    return ssa_is_loop_phi(ssa, phi) ? NO_INDEX : edge;
}

// If only one edge can give the phi this value, pushes its argument and the tests on that edge. Returns the new count.
static unsigned push_edge(const Symbolic *symbolic, const Value *phi, bool holds, PredicateResult *parts,
                          unsigned count)
{
    const Block *block = ssa_block(symbolic->ssa, phi->block);
    uint32_t edge = only_edge(symbolic->ssa, phi, holds);
    if (edge == NO_INDEX) return count;
    parts[count++] = (PredicateResult){phi->arguments[edge], holds};
    uint32_t at = guards_of_phi_argument(symbolic->guards, phi, edge);
    for (; at > symbolic->guards->of_block[block->dominator] && count < MAX_CONDITION_PARTS;
         at = symbolic->guards->nodes.items[at].parent) {
        const Guard *guard = &symbolic->guards->nodes.items[at];
        if (guard_is_test(guard)) parts[count++] = (PredicateResult){guard->subject, guard->kind == GUARD_TRUE};
    }
    return count;
}

ImpliedComparisons symbolic_implied_comparisons(const Symbolic *symbolic, uint32_t predicate, bool holds)
{
    ImpliedComparisons implied = {.count = 0};
    PredicateResult parts[MAX_CONDITION_PARTS] = {{predicate, holds}};
    for (unsigned count = 1, visits = 0; count && visits < MAX_IMPLIED_COMPARISONS; visits++) {
        PredicateResult part = parts[--count];
        const Value *value = ssa_value(symbolic->ssa, part.predicate);
        if (value->kind == VALUE_PURE && value->operation.op == OP_COMPARE)
            implied.items[implied.count++] = part;
        else if (value_is(value, OP_NOT))
            parts[count++] = (PredicateResult){value->arguments[0], !part.holds};
        else if (value->kind == VALUE_PHI)
            count = push_edge(symbolic, value, part.holds, parts, count);
        else if (value_is(value, part.holds ? OP_AND : OP_OR) && count + 2 <= MAX_CONDITION_PARTS)
            for (unsigned i = 0; i < 2; i++) parts[count++] = (PredicateResult){value->arguments[i], part.holds};
    }
    return implied;
}

void symbolic_condition_facts(Symbolic *symbolic, Facts *facts, uint32_t predicate, bool holds)
{
    ImpliedComparisons implied = symbolic_implied_comparisons(symbolic, predicate, holds);
    FOR_EACH (test, implied) {
        const Value *comparison = ssa_value(symbolic->ssa, test->predicate);
        if (value_is(comparison, OP_COMPARE))
            symbolic_comparison_facts(symbolic, facts, comparison, &symbolic->symbols[test->predicate], test->holds);
    }
}

// A plausible launch keeps each access near the start of its region.
static void state_access_fits(Symbolic *symbolic, Facts *facts, const Value *access)
{
    const Region *region = model_region_of(symbolic->model, access);
    if (!region || (!region_is_global(region->kind) && region->kind != REGION_SHARED)) return;
    Polynomial start = symbolic_region(symbolic, access->region);
    if (!start.count) return;
    Polynomial offset = symbolic_add(symbolic, symbolic->symbols[access->arguments[0]].value, -1, start);
    Wide limit = region->kind == REGION_SHARED ? MAX_SHARED_BYTES : model_buffer_limit(symbolic->model, region);
    Range range = symbolic_range(symbolic, offset);
    if (range.high > limit)
        symbolic_state_order(symbolic, facts, symbolic_constant(symbolic, limit), offset, (Wide)access->constant);
    if (range.low < -limit) symbolic_state_order(symbolic, facts, offset, symbolic_constant(symbolic, -limit), 0);
}

const Facts *symbolic_guard_facts(Symbolic *symbolic, uint32_t number)
{
    const Guard *guard = &symbolic->guards->nodes.items[number];
    GuardFacts *known = &symbolic->of_guard[number];
    if (known->is_done || guard->kind == GUARD_ROOT || guard->kind == GUARD_LOOP) return &known->facts;
    if (!symbolic->symbols[guard->subject].is_done) return NULL;
    // New atoms belong to the guard's block, and not to that of the value that is being evaluated.
    uint32_t current = symbolic->current;
    symbolic->current = guard->subject;
    if (guard->kind == GUARD_ACCESS)
        state_access_fits(symbolic, &known->facts, ssa_value(symbolic->ssa, guard->subject));
    else
        symbolic_condition_facts(symbolic, &known->facts, guard->subject, guard->kind == GUARD_TRUE);
    symbolic->current = current;
    known->is_done = true;
    return &known->facts;
}
