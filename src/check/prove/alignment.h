// Proves that a polynomial is a multiple of a power of two, by cancelling its terms against the equations in the
// context. Under `n % 4 == 0`, that is `n == 4 * q`, the offset `4 * n * row` is `16 * q * row`.
#ifndef CUWIDTH_CHECK_PROVE_ALIGNMENT_H
#define CUWIDTH_CHECK_PROVE_ALIGNMENT_H

#include "check/prove/prover.h"

bool prover_shows_multiple(Prover *prover, Polynomial a, unsigned alignment, Effort effort);

#endif
