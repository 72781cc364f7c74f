// A kernel as SSA with nothing sliced away, floats included, and with the buffer that each pointer leads to.
// Rewrites and the advice rules read it; `check` itself needs far less.
#ifndef CUWIDTH_CHECK_ADVICE_VIEW_H
#define CUWIDTH_CHECK_ADVICE_VIEW_H

#include "check/model/model.h"

// Its parts point to each other, so it must stay where it is.
typedef struct {
    Program program;
    Ssa ssa; // has no values and no blocks if the kernel is too large to inline
    Model model;
} KernelView;

// Fails on a body that does not decode.
bool view_kernel(Arena *arena, const struct PtxModule *module, uint32_t kernel, Signature signature, KernelView *view,
                 Error *error);

static inline const Function *view_function_of(const KernelView *view, const Instruction *instruction)
{
    return program_function_of(&view->program, instruction);
}

#endif
