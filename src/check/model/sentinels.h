// The premises about inputs must not prove code by calling it dead: a kernel that tests for -1, or for a pointer that
// is not aligned, expects one. A plain sentinel joins its input's range, so that a witness can have it. Any other test
// is marked, and the prover leaves out those of its facts that the premises refute.
#ifndef CUWIDTH_CHECK_MODEL_SENTINELS_H
#define CUWIDTH_CHECK_MODEL_SENTINELS_H

#include "check/model/model.h"

// Needs the inputs' ranges.
void model_admit_sentinels(Model *model);

#endif
