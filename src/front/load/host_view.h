// Rules out, without compiling, that the host lays out a kernel's parameters otherwise than the device does. The two
// compiles that compare layouts are slow, and nearly every kernel can do without them.
#ifndef CUWIDTH_FRONT_LOAD_HOST_VIEW_H
#define CUWIDTH_FRONT_LOAD_HOST_VIEW_H

#include "front/load/source.h"
#include "front/ptx/module.h"

typedef struct HostView HostView;

// `text` starts zeroed, and receives the host's text on first use.
HostView *host_view_new(Arena *arena, const CompiledSource *source, SourceText *text);
// Returns false if the preprocessor fails.
bool host_view_preprocess(HostView *view);
// Errs toward true. It may run the preprocessor, once.
bool host_view_may_differ(HostView *view, const PtxFunction *kernel);

#endif
