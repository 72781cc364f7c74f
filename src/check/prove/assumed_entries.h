// Gives each load from a buffer the facts that assumptions state of the buffer's entries. Under `row[] < n`, the atom
// of `row[i]` gains `n - atom - 1 >= 0`.
#ifndef CUWIDTH_CHECK_PROVE_ASSUMED_ENTRIES_H
#define CUWIDTH_CHECK_PROVE_ASSUMED_ENTRIES_H

#include "check/prove/symbolic.h"

// To be called for each value, once it is evaluated.
void symbolic_assume_of_loads(Symbolic *symbolic, uint32_t value);

#endif
