// Turns conditions into facts about polynomials: `i < n && !(k == 0)` gives `n - i - 1 >= 0` and `k != 0`. A
// disjunction gives none; only the solver uses those.
#ifndef CUWIDTH_CHECK_PROVE_FACTS_H
#define CUWIDTH_CHECK_PROVE_FACTS_H

#include "check/prove/symbolic.h"

enum { MAX_IMPLIED_COMPARISONS = 128 };

typedef struct {
    PredicateResult items[MAX_IMPLIED_COMPARISONS];
    unsigned count;
} ImpliedComparisons;

// The comparisons, of integers or floats, whose results follow from the predicate's.
ImpliedComparisons symbolic_implied_comparisons(const Symbolic *symbolic, uint32_t predicate, bool holds);
// Adds what a comparison of integers says of `sides`, which need not be its own: a loop's test serves other trips.
void symbolic_comparison_facts(Symbolic *symbolic, Facts *facts, const Value *comparison, const Symbol *sides,
                               bool holds);
void symbolic_condition_facts(Symbolic *symbolic, Facts *facts, uint32_t predicate, bool holds);
// The facts of one guard, without its ancestors'. NULL while its condition has not been evaluated.
const Facts *symbolic_guard_facts(Symbolic *symbolic, uint32_t number);

#endif
