// The `memory` pass. It gives each load from global memory an input. A buffer is taken as an array of records, whose
// size and fields follow from its type and from the strides and offsets at which the kernel reads it: loads of `p[2 *
// i]` and `p[2 * i + 1]` make two inputs.
#ifndef CUWIDTH_CHECK_MODEL_RECORDS_H
#define CUWIDTH_CHECK_MODEL_RECORDS_H

#include "check/model/model.h"

void model_bind_memory(Model *model);

#endif
