// An unsigned operation takes a negative difference for a huge number. A range test counts on that, as in
// `(unsigned)(i - low) < n`. Elsewhere it is a fault: `(i - 1) % n` is not the last element, and `j < length - k` holds
// for billions of trips.
#ifndef CUWIDTH_CHECK_MODEL_DIFFERENCES_H
#define CUWIDTH_CHECK_MODEL_DIFFERENCES_H

#include "check/model/flows.h"

// Marks the sources that an unsigned operation must not be given negative.
void differences_mark(const Flows *flows, Value *value);
// Whether it is such as `UINT_MAX - n` or `-n % n`, which count down from the top of their type on purpose.
bool differences_wrap_on_purpose(const Ssa *ssa, const Value *value);

#endif
