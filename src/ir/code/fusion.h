// A model of the assembler's choice of which float multiplications to fuse into the additions that use them.
// PTX allows it wherever neither states a rounding, and a fused pair is rounded once instead of twice.
#ifndef CUWIDTH_IR_CODE_FUSION_H
#define CUWIDTH_IR_CODE_FUSION_H

#include "ir/code/code.h"

typedef struct {
    uint32_t product; // the index of the multiplication that this addition or subtraction could take in, or NO_INDEX
    uint8_t source;   // which of its sources that is
    bool is_negated;  // on the way, by `neg`
    bool is_fused;    // whether the assembler does so, in an optimised build
} Fusion;

// One for each of the function's instructions. A pair that states `.rn`, as with --fmad=false, could but is not fused.
const Fusion *fusion_find(Arena *arena, const Function *function);

#endif
