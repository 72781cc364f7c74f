// Finds the region that each pointer points into. ir/idioms/pointers.h tells which inputs are pointers, by their types
// and their uses, and each of those gets a buffer of its own.
#ifndef CUWIDTH_CHECK_MODEL_POINTERS_H
#define CUWIDTH_CHECK_MODEL_POINTERS_H

#include "check/model/model.h"

// Marks the inputs that are pointers, gives each a buffer, and sets every value's region.
void model_find_pointers(Model *model);

#endif
