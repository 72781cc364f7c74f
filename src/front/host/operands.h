// Reads one operand of a statement: a constant, or a variable or symbol with the steps from it.
#ifndef CUWIDTH_FRONT_HOST_OPERANDS_H
#define CUWIDTH_FRONT_HOST_OPERANDS_H

#include "front/host/variables.h"

// What is not understood is GIMPLE_OPAQUE, and may leave the cursor inside it.
GimpleOperand dump_take_operand(DumpScope *scope, const char **at);
// The type between the brackets at the cursor.
const GimpleType *dump_take_bracketed_type(DumpScope *scope, const char **at);
// An integer or a pointer: `-1`, `8B`, `0x10000000000000000`.
bool dump_take_number(const char **at, Wide *number);

#endif
