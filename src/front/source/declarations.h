// Compares two preprocessed forms of one C++ source by their declarations. It goes by tokens and knows no scopes, so it
// finds too many names rather than too few.
#ifndef CUWIDTH_FRONT_SOURCE_DECLARATIONS_H
#define CUWIDTH_FRONT_SOURCE_DECLARATIONS_H

#include <stdbool.h>

#include "base/names.h"

// Collects the names of types, constants and kernels that are declared differently, or in terms of one that is. The
// bodies of functions count only if they are constexpr. Files under `ignored_folder`, a resolved path or NULL, do not
// count. Returns false if the difference could touch any name.
bool declarations_compare(Arena *arena, const char *first, const char *second, const char *ignored_folder,
                          NameTable **differing);

#endif
