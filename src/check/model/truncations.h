// Tells what an operation that drops upper bits is for. `(uint8_t)(pixel >> 8)` takes a field, `(uint8_t)hash` picks a
// bucket, and `(short)(row * n)` truncates an index. Only the last is a fault.
#ifndef CUWIDTH_CHECK_MODEL_TRUNCATIONS_H
#define CUWIDTH_CHECK_MODEL_TRUNCATIONS_H

#include "check/model/flows.h"

typedef enum {
    DROPS_NUMBER,    // the bits belong to a number, or none are dropped
    DROPS_FIELDS,    // they are other fields, or are data that no index is made of
    DROPS_HASH,      // they are the rest of a hash
    DROPS_EITHER,    // the same source code is written for a field and for an index
    DROPS_OPTIMISED, // the optimiser writes a mask and a cast alike
} Dropped;

// `is_counted` says that the result reaches an address, an index or an observed value.
Dropped truncation_classify(const Flows *flows, const Value *value, bool is_counted);

#endif
