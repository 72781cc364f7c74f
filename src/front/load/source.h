// A CUDA source as a unit: which compiler builds it, for which target, and from which files.
// Where a build's own clang fails, nvcc is tried with the same flags, respelled.
#ifndef CUWIDTH_FRONT_LOAD_SOURCE_H
#define CUWIDTH_FRONT_LOAD_SOURCE_H

#include "front/load/load.h"
#include "front/toolkit/products.h"

typedef struct {
    Store *store; // or NULL
    Build build;
    Bytes text, ptx;
    SourceText preprocessed;
} CompiledSource;

// Whether a compiler, which may be NULL, takes clang's flags rather than nvcc's.
bool compiler_takes_clang_flags(const char *compiler);

// For the best of its targets. `source` starts zeroed, but for its store.
bool source_compile(Arena *arena, const Unit *unit, CompiledSource *source, Error *error);
const char *source_identity(Arena *arena, const Unit *unit);
// Says why a source that compiled has no kernel.
void source_explain_no_kernel(Arena *arena, const Unit *unit, const CompiledSource *source, Error *error);

#endif
