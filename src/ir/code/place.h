// From a body's `.loc` directives to places in the user's source, out of whatever library code was inlined there.
#ifndef CUWIDTH_IR_CODE_PLACE_H
#define CUWIDTH_IR_CODE_PLACE_H

#include "front/ptx/body.h"
#include "ir/code/code.h"

// Whether a source file belongs to the CUDA toolkit, the system's C and C++ libraries, clang, Triton, CuPy,
// Numba or Warp.
bool place_is_in_toolkit(const char *path);

// Starts zeroed, but for the first two members.
typedef struct {
    Arena *arena;
    const PtxModule *module;
    LIST(SourcePlace) places;
    struct NameTable *files, *positions; // both give an index into `places`
} PlaceFinder;

// Must see each of a body's locations in order, since an inlined one refers to an earlier one.
SourcePlace place_find(PlaceFinder *finder, const PtxLocation *location);

#endif
