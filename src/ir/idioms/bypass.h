// A 64-bit division takes a hundred instructions, so LLVM divides in 32 bits when both operands' upper halves are zero:
//
//     if (((a | b) & 0xffffffff00000000) == 0) q = (uint32_t)a / (uint32_t)b; else q = a / b;
//
// The 64-bit division gives the same. This is the one place that recognises the pattern.
#ifndef CUWIDTH_IR_IDIOMS_BYPASS_H
#define CUWIDTH_IR_IDIOMS_BYPASS_H

#include "ir/ssa/ssa.h"

// What the test clears: the low half.
#define BYPASS_MASK (~(uint64_t)UINT32_MAX)

typedef struct {
    uint32_t tested;     // the value whose upper half is compared with zero
    uint32_t slow, fast; // the blocks that divide in 64 and in 32 bits
} Bypass;

// Whether the block ends with that test, and its two ways meet again after one block each.
bool bypass_starts_at(const Ssa *ssa, uint32_t block, Bypass *bypass);
// Whether a division of each way has the same operands, given what the test has shown.
bool bypass_divides_alike(const Ssa *ssa, Bypass bypass, const Value *wide, const Value *narrow);
// Whether both ways do nothing but compute, and their first divisions are alike.
bool bypass_only_divides(const Ssa *ssa, Bypass bypass);
// All the code of the bypass that starts at that block, from its test to the end of its later way.
InstructionSpan bypass_span(const Ssa *ssa, uint32_t block, Bypass bypass);

#endif
