// Evaluates a kernel symbolically, block by block, and repeats that until the candidate invariants all hold. This is
// the first step of a proof; obligations.h has the next.
#ifndef CUWIDTH_CHECK_PROVE_EVALUATE_H
#define CUWIDTH_CHECK_PROVE_EVALUATE_H

#include "check/prove/symbolic.h"

// Fills in everything from `prover` on.
void symbolic_evaluate(Symbolic *symbolic);

#endif
