// Keeps chosen 64-bit registers in 32 bits, and computes them so. Pointers and byte offsets stay wide.
#ifndef CUWIDTH_OPT_NARROW_H
#define CUWIDTH_OPT_NARROW_H

#include "opt/editor.h"

typedef enum {
    FIT_NONE,    // the register stays as it is
    FIT_SIGNED,  // it only ever holds values from -2^31 to 2^31 - 1
    FIT_NATURAL, // from 0 to 2^31 - 1
} Fit;

// `fits` has an entry for each register. The body keeps its meaning as long as they are true; proving that is the
// caller's business.
PtxBody narrow_registers(Arena *arena, PtxBody body, const Registers *registers, const Fit *fits);

// Narrows the registers that look like indices. It takes 64-bit parameters, loaded indices and the operands of
// divisions not to be negative. Returns false, and leaves the body alone, if that would narrow no arithmetic.
bool narrow_indices(Arena *arena, PtxBody *body);

#endif
