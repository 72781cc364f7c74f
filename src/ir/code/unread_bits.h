// Where nothing reads the upper bits of a value, compilers fill them as they like: -1 becomes 4294967295, a negative
// term is zero-extended, and a mask that rounds loses its top. Exact arithmetic must not take those bits at their word.
#ifndef CUWIDTH_IR_CODE_UNREAD_BITS_H
#define CUWIDTH_IR_CODE_UNREAD_BITS_H

#include "ir/code/code.h"

// Marks such constants' instructions, and such widenings. The machine pays no heed to the marks.
void code_disregard_unread_bits(Arena *scratch, Program *program, bool is_optimised);
// One of an instruction's constants, with its sign given back.
uint64_t code_meant_constant(const Instruction *instruction, uint64_t constant);

#endif
