// Proves bounds of polynomials from the facts in the context. To show `goal >= 0`, it subtracts multiples of facts that
// cancel the goal's terms, one at a time, until intervals settle what is left: the goal `INT_MAX - i`, less the fact
// `n - i - 1`, leaves `INT_MAX - n + 1`. Where that fails, it splits an atom into its cases.
#ifndef CUWIDTH_CHECK_PROVE_PROVER_H
#define CUWIDTH_CHECK_PROVE_PROVER_H

#include "check/prove/context.h"

// How many steps and case splits a proof may take.
typedef enum { EFFORT_MINIMAL, EFFORT_QUICK, EFFORT_FULL } Effort;

bool prover_shows_within(Prover *prover, Polynomial a, Range range, Effort effort);
// Whether the facts from the mark on can be shown to contradict the others.
bool prover_refutes(Prover *prover, ProverMark mark);

// Whether it is a multiple of a power of two; see alignment.c.
bool prover_shows_multiple(Prover *prover, Polynomial a, unsigned alignment, Effort effort);

typedef bool AtomFilter(const Symbolic *symbolic, uint32_t atom);
// Gives a bound that has only wanted atoms and is at least `a`, or with `may_scale` at least some positive multiple of
// `a`. Fails if an atom has no bound. See elimination.c.
bool prover_bound_above(Prover *prover, Polynomial a, AtomFilter *is_wanted, bool may_scale, PolynomialBuffer *bound);

#endif
