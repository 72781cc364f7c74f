// A source as a unit: which compiler builds it, for which target, and from which files.
// Where a build's own clang fails, nvcc is tried with the same flags, respelled.
#ifndef CUWIDTH_FRONT_LOAD_SOURCE_H
#define CUWIDTH_FRONT_LOAD_SOURCE_H

#include "front/load/load.h"
#include "front/toolkit/products.h"

// The -G build, which another thread may make beside the optimised one.
typedef struct {
    SideJob job;
    Arena arena;
    Bytes ptx;
    const char *problem; // if there is none
} DebugCompile;

typedef struct {
    Store *store;      // or NULL
    SideJobs *helpers; // or NULL
    Build build;
    Bytes text, ptx;
    SourceText preprocessed;
    DebugCompile debug;
} CompiledSource;

// Whether a compiler, which may be NULL, takes clang's flags rather than nvcc's.
bool compiler_takes_clang_flags(const char *compiler);
bool text_has_kernel_or_launch(Bytes text);
// The first of a compiler's lines that speaks of an error, or else the message's first.
const char *compiler_complaint(Arena *arena, const char *message);

// For the best of its targets. The build has no source if the file does not exist.
bool source_plan(Arena *arena, const Unit *unit, Build *build, Error *error);
// `source` starts zeroed, but for its store and helpers. It must not move, and source_close must follow.
bool source_compile(Arena *arena, const Unit *unit, CompiledSource *source, Error *error);
// Its unoptimised build, with the same internal symbols. Call it once at most.
const DebugCompile *source_compile_debug(CompiledSource *source);
void source_close(CompiledSource *source);
const char *source_identity(Arena *arena, const Unit *unit);
// Says why a source that compiled has no kernel.
void source_explain_no_kernel(Arena *arena, const Unit *unit, const CompiledSource *source, Error *error);

#endif
