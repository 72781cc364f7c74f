// A wrap is a fault even where every address is right, if the kernel goes on to use the wrong value. That is so for any
// value that is widened to 64 bits after the wrap, and for one made only of sizes, indices and counters that is stored,
// compared or converted to a float, as in `out[i] = row * n`.
#ifndef CUWIDTH_CHECK_MODEL_OBSERVED_H
#define CUWIDTH_CHECK_MODEL_OBSERVED_H

#include "check/model/model.h"

// Gives each such value a VALUE_OBSERVED at the place where it is used, so that the slice can leave out the floats and
// the data that lie between it and the store. Needs the pointers.
void model_observe_values(Model *model);

#endif
