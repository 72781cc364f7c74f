// Evaluates the phis of a loop. A counter gets the closed form `first + trip * step`, and the loop's exit tests become
// facts that bound the trip number. Any other phi gets a candidate invariant.
#ifndef CUWIDTH_CHECK_PROVE_RECURRENCES_H
#define CUWIDTH_CHECK_PROVE_RECURRENCES_H

#include "check/prove/symbolic.h"

// To be called when the header's phis hold their values on entry.
void symbolic_enter_loop(Symbolic *symbolic, uint32_t header);
// To be called when the whole kernel has been evaluated, so that the tests at the loop's end are known.
void symbolic_finish_loop(Symbolic *symbolic, uint32_t header);

#endif
