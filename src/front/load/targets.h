// The targets of a source's flags beyond the first. Each is preprocessed, and compiled only if its text is new.
// So `-gencode` for five GPUs costs one compile, unless the source tests __CUDA_ARCH__ in a way that tells them apart.
#ifndef CUWIDTH_FRONT_LOAD_TARGETS_H
#define CUWIDTH_FRONT_LOAD_TARGETS_H

#include "front/load/open_unit.h"

// Sets the module's target and the units in its `types`. If the compiler does not know the target, it adds an omission
// instead, and the module has no code.
NextModule targets_next(OpenUnit *unit, Arena *arena, LoadedModule *module, Error *error);

// Adds an omission for some targets, unless there are none.
void targets_omit(Arena *arena, LoadedModule *module, ImageList targets, const char *reason);

#endif
