// The plain integer statements, which a rewrite can spell again at another width.
#ifndef CUWIDTH_OPT_INTEGER_H
#define CUWIDTH_OPT_INTEGER_H

#include "front/ptx/body.h"
#include "ir/code/operation.h"

typedef struct {
    Op op;            // OP_UNKNOWN for any other statement; OP_CONVERT between integers
    const char *stem; // the mnemonic, without its last type
    int stem_length;
    char kind; // of that type: 's', 'u' or 'b'
    unsigned bits, result_bits;
    uint32_t sources; // how many operands after the first are values, and not a count or a predicate
} IntegerStatement;

IntegerStatement integer_statement(const PtxInstruction *instruction);
// Its mnemonic for another width.
const char *integer_mnemonic(Arena *arena, IntegerStatement statement, unsigned bits);
// Whether the low bits of the result follow from the low bits of the sources alone.
bool integer_is_modular(IntegerStatement statement);
// Whether the instruction's second source is a constant, which is then stored.
bool has_constant_source(const PtxInstruction *instruction, uint64_t *constant);

static inline bool fits_32_bits(uint64_t constant)
{
    return (int64_t)constant == (int32_t)constant;
}

#endif
