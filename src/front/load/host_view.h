// Rules out, without compiling, that the host lays out a kernel's parameters otherwise than the device does. The two
// compiles that compare layouts are slow, and nearly every kernel can do without them.
#ifndef CUWIDTH_FRONT_LOAD_HOST_VIEW_H
#define CUWIDTH_FRONT_LOAD_HOST_VIEW_H

#include "front/load/source.h"
#include "front/ptx/module.h"

// It starts zeroed, and is filled in on first use, in the arena that both functions must be given.
typedef struct {
    SourceText text;
    bool is_compared, everything_differs;
    NameTable *differing; // the names that the two sides declare differently
} HostView;

// Returns false if the preprocessor fails.
bool host_view_preprocess(Arena *arena, HostView *view, const CompiledSource *source);
// Errs toward true. It may run the preprocessor, once.
bool host_view_may_differ(Arena *arena, HostView *view, const CompiledSource *source, const PtxFunction *kernel);

#endif
