// Eliminates atoms from a polynomial, as Fourier-Motzkin does, to bound it by those that a whole block shares or that a
// user can name. Under `i < n`, eliminating `i` from `i * k` gives `n * k - k`.
#ifndef CUWIDTH_CHECK_PROVE_ELIMINATION_H
#define CUWIDTH_CHECK_PROVE_ELIMINATION_H

#include "check/prove/context.h"

typedef bool AtomFilter(const Symbolic *symbolic, uint32_t atom);

// Gives a bound that has only wanted atoms and is at least `a`, or with `may_scale` at least some positive multiple of
// `a`. Fails if an atom has no bound.
bool prover_bound_above(Prover *prover, Polynomial a, AtomFilter *is_wanted, bool may_scale, PolynomialBuffer *bound);

#endif
