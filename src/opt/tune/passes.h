// The passes of `tune` that need no assembler. They take a kernel from its statements to its fast bodies, or to the
// reason why it is left alone. opt/tune/tune.c then joins the bodies, and has the assembler judge the result.
#ifndef CUWIDTH_OPT_TUNE_PASSES_H
#define CUWIDTH_OPT_TUNE_PASSES_H

#include "opt/tune/compose.h"
#include "opt/tune/tune.h"

typedef struct {
    uint32_t function;
    bool ignores_variables; // it is not to merge the accesses to `__device__` variables
    TunedKernel report;     // the rest is set only while this gives no reason to leave the kernel
    bool is_undecoded;      // the reason is that the decoder has refused it, so it may not be PTX at all
    KernelForm *original;   // only to be read, since the arena that it names is gone
    uint32_t *lines;        // of its statements, in the text; their own `line` is now their index
    FastBodies bodies;
    Fusing fusing;
    bool tests_variables; // it has merged some
} Draft;

// Given the first two members. Fails on a body that does not parse.
bool draft_kernel(Arena *arena, const PtxModule *module, const TuneOptions *options, Draft *draft, Error *error);

#endif
