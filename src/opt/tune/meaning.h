// The node that an integer statement, a logical one or a load of a parameter gives.
#ifndef CUWIDTH_OPT_TUNE_MEANING_H
#define CUWIDTH_OPT_TUNE_MEANING_H

#include "opt/tune/trace.h"

// The width of an integer statement's operand of that index.
unsigned integer_operand_bits(IntegerStatement statement, uint32_t index);

// `operands` has the sources' nodes from index 1 on, and `bits` is the width of the result's register.
uint32_t meaning_of_integer(Nodes *nodes, IntegerStatement statement, const uint32_t *operands, unsigned bits);
// For copies, predicates and conversions of addresses. Returns NO_INDEX for any other statement.
uint32_t meaning_of_other(Nodes *nodes, const PtxInstruction *instruction, const uint32_t *operands, unsigned bits);
// What one lane of a load gives, if it reads an integer from a parameter at a known place; else NO_INDEX.
uint32_t meaning_of_load(Trace *trace, const PtxInstruction *load, uint32_t address, uint32_t lane, unsigned bits);

// The type at the end of a mnemonic, or TYPE_NONE.
Type mnemonic_type(const char *mnemonic);

#endif
