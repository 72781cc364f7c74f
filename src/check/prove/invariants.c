// Candidate invariants for values that depend on themselves: a loop's phi that is no counter, and a load from shared or
// local memory. Evaluation assumes a range and an alignment for each, then checks them against all that can flow into
// the value. One that fails is widened to the next of a few thresholds, and the kernel is evaluated again.
#include "check/model/plausible.h"
#include "check/prove/evaluate.h"
#include "check/prove/prover.h"

enum { MAX_BOUNDED_CASES = 40 };

// The largest plausible `int` input. A range within it needs no tightening.
#define PLAUSIBLE_INT (INT32_MAX - EDGE_MARGIN)

static const Wide UPPER_THRESHOLDS[] = {MAX_BLOCK_THREADS, PLAUSIBLE_INT, INT32_MAX, UINT32_MAX - EDGE_MARGIN,
                                        UINT32_MAX};
static const Wide LOWER_THRESHOLDS[] = {0, -1, INT32_MIN};

Range symbolic_bound(Symbolic *symbolic, Polynomial a, uint32_t guard)
{
    Range range = symbolic_range(symbolic, a);
    if (range_contains((Range){0, PLAUSIBLE_INT}, range)) return range;
    prover_enter(symbolic->prover, guard);
    // From the widest down, since one failure then settles the rest.
    for (size_t i = COUNT_OF(UPPER_THRESHOLDS); i-- > 1;) {
        if (!prover_shows_within(symbolic->prover, a, (Range){-RANGE_INFINITY, UPPER_THRESHOLDS[i]}, EFFORT_QUICK))
            break;
        range = range_min(range, range_of_constant(UPPER_THRESHOLDS[i]));
    }
    for (size_t i = 0; i < COUNT_OF(LOWER_THRESHOLDS) && range.low < LOWER_THRESHOLDS[i]; i++)
        if (prover_shows_within(symbolic->prover, a, (Range){LOWER_THRESHOLDS[i], RANGE_INFINITY}, EFFORT_QUICK))
            range = range_max(range, range_of_constant(LOWER_THRESHOLDS[i]));
    return range;
}

static Range widen(Range range, unsigned bits)
{
    for (int is_signed = 0; bits < 32 && is_signed < 2; is_signed++)
        if (range_contains(range_of_type(bits, is_signed), range)) return range_of_type(bits, is_signed);
    Range widened = RANGE_ALL;
    for (size_t i = COUNT_OF(UPPER_THRESHOLDS); i-- > 0;)
        if (range.high <= UPPER_THRESHOLDS[i]) widened.high = UPPER_THRESHOLDS[i];
    for (size_t i = COUNT_OF(LOWER_THRESHOLDS); i-- > 0;)
        if (range.low >= LOWER_THRESHOLDS[i]) widened.low = LOWER_THRESHOLDS[i];
    return widened;
}

Polynomial invariant_assume(Symbolic *symbolic, uint32_t v, Polynomial first)
{
    const Value *value = ssa_value(symbolic->ssa, v);
    Invariant *invariant = &symbolic->invariants[v];
    if (!invariant->is_set) {
        Range range = symbolic_bound(symbolic, first, symbolic->guards->of_block[value->block]);
        *invariant = (Invariant){widen(range, value->bits), (uint8_t)symbolic_trailing_zeros(symbolic, first), true};
        if (symbolic->symbols[v].nature == NATURE_BITS)
            *invariant = (Invariant){range_of_type(value->bits, value->bits == 64),
                                     value->region == NO_REGION ? 0 : invariant->zeros, true};
    }
    return symbolic_aligned_atom(symbolic, invariant->range, invariant->zeros, false);
}

// Bounds a choice, such as an argmax, by each value that it chooses from, since those may be too many for the prover to
// split. `whole` is the bound of the choice itself, and `parts` the join of its cases' bounds.
static Range bound_cases(Symbolic *symbolic, Polynomial a, uint32_t guard, Range enough)
{
    Polynomial pending[MAX_BOUNDED_CASES] = {a};
    Range whole = RANGE_ALL, parts = {RANGE_INFINITY, -RANGE_INFINITY},
          modest = range_join(enough, (Range){0, PLAUSIBLE_INT});
    for (uint32_t next = 0, count = 1; next < count && !range_contains(parts, whole); next++) {
        Range range = symbolic_range(symbolic, pending[next]);
        uint32_t atom = polynomial_as_atom(pending[next]),
                 cases = atom == NO_INDEX ? 0 : symbolic->atoms.items[atom].cases.count;
        bool can_split = cases && count + cases <= MAX_BOUNDED_CASES;
        if (!range_contains(enough, range) && !(next && can_split))
            range = symbolic_bound(symbolic, pending[next], guard);
        if (!next) whole = range;
        if (!can_split || range_contains(modest, range))
            parts = range_join(parts, range);
        else
            for (uint32_t i = 0; i < cases; i++) pending[count++] = symbolic->atoms.items[atom].cases.items[i].value;
    }
    return range_meet(whole, parts);
}

Invariant invariant_of(Symbolic *symbolic, Polynomial a, uint32_t guard, Range enough)
{
    return (Invariant){bound_cases(symbolic, a, guard, enough), (uint8_t)symbolic_trailing_zeros(symbolic, a), true};
}

void invariant_widen(Invariant *all, Invariant one, unsigned bits)
{
    if (!range_contains(all->range, one.range)) all->range = widen(range_join(all->range, one.range), bits);
    if (one.zeros < all->zeros) all->zeros = one.zeros;
}
