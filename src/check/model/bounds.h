// The `bounds` pass. It gives each input its plausible range, from its type, from how the kernel uses it, and from the
// hardware. docs/launches.md lists these premises.
#ifndef CUWIDTH_CHECK_MODEL_BOUNDS_H
#define CUWIDTH_CHECK_MODEL_BOUNDS_H

#include "check/model/model.h"

void model_bound_inputs(Model *model);

#endif
