// The passes that build a kernel's model, in the order in which they run. Each has a file of its own, which opens with
// what it does.
#ifndef CUWIDTH_CHECK_MODEL_PASSES_H
#define CUWIDTH_CHECK_MODEL_PASSES_H

#include "check/model/model.h"

void model_bind_parameters(Model *model); // parameters.c
void model_slice(Model *model);           // slice.c
void model_bind_memory(Model *model);     // records.c
void model_bound_inputs(Model *model);    // bounds.c
void model_mark_wraps(Model *model);      // wraps.c

// Finds or adds the input for the scalar that covers these bytes of a parameter.
uint32_t model_parameter_input(Model *model, uint32_t region, uint64_t offset, uint32_t bytes);
// Marks the inputs that are pointers, gives each a buffer, and sets every value's region.
void model_find_pointers(Model *model);

// A step of `slice`, which needs the pointers.
void model_observe_values(Model *model);
// The last steps of `bounds`, which need the inputs' ranges.
void model_admit_sentinels(Model *model);
void model_align_strides(Model *model);
void model_classify_tables(Model *model);
void model_apply_assumptions(Model *model);
// The last step of `wraps`.
void model_equalise_assumed_tables(Model *model);

#endif
