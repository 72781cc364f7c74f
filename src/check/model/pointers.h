// Tells pointers from integers, which PTX does not, and finds the region that each points into. Scores flow forwards
// from the inputs; then each address is followed back to its inputs, through each sum's higher-scoring operand.
#ifndef CUWIDTH_CHECK_MODEL_POINTERS_H
#define CUWIDTH_CHECK_MODEL_POINTERS_H

#include "check/model/model.h"

// Marks the inputs that are pointers, gives each a buffer, and sets every value's region.
void model_find_pointers(Model *model);

#endif
