// The part of tuning that needs no assembler: whether a kernel could gain, and its fast bodies if so.
#ifndef CUWIDTH_OPT_TUNE_DRAFT_H
#define CUWIDTH_OPT_TUNE_DRAFT_H

#include "opt/tune/fusing.h"
#include "opt/tune/plan.h"

typedef struct {
    uint32_t function;
    TunedKernel report; // the rest is set only while this gives no reason to leave the kernel
    Trace *trace;       // only to be read, since the arena that it names is gone
    uint32_t *lines;    // of the statements, in the text; their own `line` is now their index
    FastBodies bodies;
    Fusing fusing;
} Draft;

// Given its function. Fails on a body that does not parse.
bool draft_kernel(Arena *arena, const PtxModule *module, const TuneOptions *options, Draft *draft, Error *error);

#endif
