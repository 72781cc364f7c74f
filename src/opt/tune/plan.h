// Plans a kernel's fast bodies, and builds them. Nothing here runs the assembler.
#ifndef CUWIDTH_OPT_TUNE_PLAN_H
#define CUWIDTH_OPT_TUNE_PLAN_H

#include "opt/tune/trace.h"
#include "opt/tune/tune.h"

typedef struct {
    PtxBody test, body;
    bool serves_all;        // its test asks for nothing
    bool reveals_constants; // as in Shortened
} FastBody;

// The first may count on expected values and on aligned strides; the second then serves launches that lack those.
typedef LIST(FastBody) FastBodies;

// The label to which the test of that body jumps when it fails.
const char *plan_label(Arena *arena, uint32_t body, uint32_t count);

// Fills in what the report says of the rewrites. Returns no bodies if there is too little to gain.
FastBodies plan_kernel(Arena *arena, Trace *trace, const TuneOptions *options, TunedKernel *report);

#endif
