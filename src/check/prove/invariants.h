// Candidate invariants for values that depend on themselves: a loop's phi that is no counter, and a load from shared or
// local memory. Evaluation assumes a range and an alignment for each, then checks them against all that can flow into
// the value. One that fails is widened to the next of a few thresholds, and the kernel is evaluated again.
#ifndef CUWIDTH_CHECK_PROVE_INVARIANTS_H
#define CUWIDTH_CHECK_PROVE_INVARIANTS_H

#include "check/prove/symbolic.h"

// The range of `a`, narrowed to the tightest thresholds that can be proved under the guard.
Range symbolic_bound(Symbolic *symbolic, Polynomial a, uint32_t guard);
// An atom that satisfies the value's candidate. The first candidate is made from `first`, its value on entry.
Polynomial invariant_assume(Symbolic *symbolic, uint32_t value, Polynomial first);
// What can be shown of `a` under a guard. Little work goes into a range that is narrower than `enough`.
Invariant invariant_of(Symbolic *symbolic, Polynomial a, uint32_t guard, Range enough);
// Widens `all` to admit `one`.
void invariant_widen(Invariant *all, Invariant one, unsigned bits);

#endif
