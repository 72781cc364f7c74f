// The parameters of a Triton kernel that its build does not have: constexprs, and arguments that were 1 or None.
#ifndef CUWIDTH_DRIVER_FOLDED_H
#define CUWIDTH_DRIVER_FOLDED_H

#include "front/ptx/signature.h"
#include "front/source/source_file.h"

typedef struct {
    const char *name;
    uint32_t value;      // 0 if the cache does not tell it
    bool is_specialised; // it is no constexpr, so it was 1, unless it was None
} FoldedParameter;

typedef LIST(FoldedParameter) FoldedParameters;

// `function` is the kernel's span in its Python file.
FoldedParameters folded_parameters(Arena *arena, const char *ir, const SourceFile *file, Span function,
                                   Signature signature);

#endif
