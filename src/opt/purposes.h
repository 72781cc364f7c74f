// Guesses what each 64-bit register of a body is for. The indices are those that a programmer who knew that all sizes
// fit would declare with 32 bits. Nothing here is proved.
#ifndef CUWIDTH_OPT_PURPOSES_H
#define CUWIDTH_OPT_PURPOSES_H

#include "opt/editor.h"

typedef enum {
    PURPOSE_OTHER, // data, a hash, a double, or a register of another width
    PURPOSE_POINTER,
    PURPOSE_OFFSET,       // an index times a constant, on its way into a pointer
    PURPOSE_INDEX,        // reaches an offset, a division or a comparison of sizes
    PURPOSE_SIGNED_INDEX, // one that may be negative, even if no 64-bit parameter or loaded index is
} Purpose;

// One for each of the registers.
Purpose *purposes_find(Arena *arena, PtxBody body, const Registers *registers);

#endif
