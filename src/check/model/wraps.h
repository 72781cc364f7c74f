// The `wraps` pass. For each operation that interprets bits, it decides whether a wrap before it is a fault. It is,
// unless it changes nothing, takes a field, or is deliberate, as in a hash. Where the code could mean either, the
// operation is ambiguous: a wrap there is not reported, but it blocks a proof. docs/wraps.md has the cases.
#ifndef CUWIDTH_CHECK_MODEL_WRAPS_H
#define CUWIDTH_CHECK_MODEL_WRAPS_H

#include "check/model/model.h"

void model_mark_wraps(Model *model);

#endif
