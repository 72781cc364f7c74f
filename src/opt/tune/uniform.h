// Writes out a uniform node: as instructions that compute it anywhere in the kernel, or in words.
#ifndef CUWIDTH_OPT_TUNE_UNIFORM_H
#define CUWIDTH_OPT_TUNE_UNIFORM_H

#include "opt/tune/conditions.h"
#include "opt/tune/trace.h"

// For one piece of straight code, in which each node is computed once. Starts zeroed, but for the first three members.
typedef struct {
    Editor *editor;
    const Trace *trace;
    Conditions conditions; // a value need only be right if these hold for its parts
    LIST(struct Emitted {
        uint32_t node;
        PtxOperand holder;
    })
    emitted;
} Emitter;

// Returns the register that holds it.
PtxOperand uniform_emit(Emitter *emitter, uint32_t node);
// The same for the low 32 bits of a wider node, or all of a narrower one, without its sign.
PtxOperand uniform_emit_word(Emitter *emitter, uint32_t node);

// Such as "gridDim.x * arg2".
const char *uniform_words(Arena *arena, const Trace *trace, uint32_t node);

#endif
