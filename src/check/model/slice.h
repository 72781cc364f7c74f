// The `slice` pass. It keeps only what addresses, assumptions and observed values depend on, through data and control.
// Most of a kernel's float arithmetic goes.
#ifndef CUWIDTH_CHECK_MODEL_SLICE_H
#define CUWIDTH_CHECK_MODEL_SLICE_H

#include "check/model/model.h"

void model_slice(Model *model);

#endif
