// A set of flags for each value, spread to a fixed point along the arguments, and through shared and local memory.
#ifndef CUWIDTH_CHECK_MODEL_MARKS_H
#define CUWIDTH_CHECK_MODEL_MARKS_H

#include "check/model/model.h"

typedef struct {
    const Model *model;
    uint32_t *of_value;
} Marks;

// They live in the scratch arena.
Marks marks_create(const Model *model);

// The flags that a value gets from its arguments, or has by itself.
typedef unsigned ForwardRule(const void *context, const Value *value);
// The flags that a user gives one of its arguments.
typedef unsigned BackwardRule(const void *context, const Value *user, uint32_t argument);

// A load also gets those of `through_memory` from all that is stored in its region.
void marks_spread_forward(const Marks *marks, ForwardRule *rule, const void *context, unsigned through_memory);
// What is stored also gets the flags of its region's loads.
void marks_spread_backward(const Marks *marks, BackwardRule *rule, const void *context);

static inline unsigned marks_of(const Marks *marks, const Value *value)
{
    return marks->of_value[value - marks->model->ssa->values.items];
}

// Whether a load or a store is in memory that holds only what the block's own threads put there.
static inline bool element_is_private(const Model *model, const Value *element)
{
    return region_is_private(model_access_kind(model, ssa_argument(model->ssa, element, 0)));
}

#endif
