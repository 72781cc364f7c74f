// A bit-vector dataflow solver: a set of flags for each value, propagated to a fixed point along arguments and through
// shared and local memory. Flags are only ever added.
#ifndef CUWIDTH_CHECK_MODEL_VALUE_FLAGS_H
#define CUWIDTH_CHECK_MODEL_VALUE_FLAGS_H

#include "check/model/model.h"

typedef struct {
    const Model *model;
    uint32_t *of_value;
} ValueFlags;

// They live in the scratch arena.
ValueFlags value_flags_create(const Model *model);

// The flags that a value gets from its arguments, or has by itself.
typedef unsigned ForwardRule(const void *context, const Value *value);
// The flags that a user gives one of its arguments.
typedef unsigned BackwardRule(const void *context, const Value *user, uint32_t argument);

// A load also gets those of `through_memory` from all that is stored in its region.
void value_flags_forward(const ValueFlags *sets, ForwardRule *rule, const void *context, unsigned through_memory);
// What is stored also gets those of `through_memory` from its region's loads.
void value_flags_backward(const ValueFlags *sets, BackwardRule *rule, const void *context, unsigned through_memory);

static inline unsigned value_flags_of(const ValueFlags *sets, const Value *value)
{
    return sets->of_value[value - sets->model->ssa->values.items];
}

#endif
