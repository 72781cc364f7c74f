// Writes out a uniform value: as instructions that compute it anywhere in the kernel, or in words.
#ifndef CUWIDTH_OPT_TUNE_UNIFORM_H
#define CUWIDTH_OPT_TUNE_UNIFORM_H

#include "opt/tune/conditions.h"
#include "opt/tune/form.h"

// For one piece of straight code, in which each value is computed once. Starts zeroed, but for the first three members.
typedef struct {
    Editor *editor;
    const KernelForm *form;
    Conditions conditions; // a value need only be right if these hold for its parts
    LIST(struct Emitted {
        uint32_t value;
        PtxOperand holder;
    })
    emitted;
} Emitter;

// Returns the register that holds it.
PtxOperand uniform_emit(Emitter *emitter, uint32_t index);
// The same for the low 32 bits of a wider value, or all of a narrower one, without its sign.
PtxOperand uniform_emit_word(Emitter *emitter, uint32_t index);

// Such as "gridDim.x * arg2".
const char *uniform_words(Arena *arena, const KernelForm *form, uint32_t value);

#endif
