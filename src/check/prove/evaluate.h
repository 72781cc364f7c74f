// Evaluates a kernel symbolically, block by block, and repeats that until the candidate invariants all hold. This is
// the first step of a proof; obligations.h has the next.
#ifndef CUWIDTH_CHECK_PROVE_EVALUATE_H
#define CUWIDTH_CHECK_PROVE_EVALUATE_H

#include "check/prove/symbolic.h"

// Fills in everything from `prover` on.
void symbolic_evaluate(Symbolic *symbolic);

// The steps of one evaluation, each of which has a file of its own.
void symbolic_bind_launch(Symbolic *symbolic);
void symbolic_transfer(Symbolic *symbolic, uint32_t value);
// The integer that a conversion from a float gives.
Polynomial symbolic_convert_float(Symbolic *symbolic, const Value *conversion);
// To be called for each value, once it is evaluated.
void symbolic_assume_of_loads(Symbolic *symbolic, uint32_t value);
// To be called when the header's phis hold their values on entry.
void symbolic_enter_loop(Symbolic *symbolic, uint32_t header);
// To be called when the whole kernel has been evaluated, so that the tests at the loop's end are known.
void symbolic_finish_loop(Symbolic *symbolic, uint32_t header);

// Of a value that `is_hidden_number`; see hidden.c.
Range symbolic_hidden_range(Symbolic *symbolic, const Value *value);

// Candidate invariants; see invariants.c.
// The range of `a`, narrowed to the tightest thresholds that can be proved under the guard.
Range symbolic_bound(Symbolic *symbolic, Polynomial a, uint32_t guard);
// An atom that satisfies the value's candidate. The first candidate is made from `first`, its value on entry.
Polynomial invariant_assume(Symbolic *symbolic, uint32_t value, Polynomial first);
// What can be shown of `a` under a guard. Little work goes into a range that is narrower than `enough`.
Invariant invariant_of(Symbolic *symbolic, Polynomial a, uint32_t guard, Range enough);
// Widens `all` to admit `one`.
void invariant_widen(Invariant *all, Invariant one, unsigned bits);

// Shared and local memory. The last two check what private_load assumed, once every value has been evaluated.
void private_note_store(Symbolic *symbolic, uint32_t value);
Polynomial private_load(Symbolic *symbolic, uint32_t value);
bool private_reads_only(Symbolic *symbolic, const Value *load, const Value *store);
// The invariant, widened to admit all that the load may read.
Invariant private_check_load(Symbolic *symbolic, const Value *load, Invariant invariant);

#endif
