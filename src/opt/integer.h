// The plain integer statements, which a rewrite can spell again at another width.
#ifndef CUWIDTH_OPT_INTEGER_H
#define CUWIDTH_OPT_INTEGER_H

#include "ir/code/mnemonic.h"

typedef struct {
    Op op; // OP_UNKNOWN for any other statement; OP_CONVERT between integers
    const char *mnemonic;
    Type type, result_type; // the first is that of its sources
    unsigned bits, result_bits;
    Comparison comparison;
    uint32_t sources; // how many operands after the first are values, and not a count or a predicate
} IntegerStatement;

IntegerStatement integer_statement(const PtxInstruction *instruction, const Mnemonic *mnemonic);
// Its mnemonic for sources of another width.
const char *integer_mnemonic(Arena *arena, IntegerStatement statement, unsigned bits);
// Whether the low bits of the result follow from the low bits of the sources alone.
bool integer_is_modular(IntegerStatement statement);
// Whether the instruction's second source is a constant, which is then stored.
bool has_constant_source(const PtxInstruction *instruction, uint64_t *constant);

static inline bool integer_is_signed(IntegerStatement statement)
{
    return type_is_signed(statement.type);
}

static inline bool integer_tests_equality(IntegerStatement statement)
{
    return statement.op == OP_COMPARE && comparison_is_equality(statement.comparison);
}

// The type of the same class, such as s64 for s32 or b64 for b32.
static inline Type type_resized(Type type, unsigned bits)
{
    return TYPE_FACTS[type].class == CLASS_BITS ? bits_type(bits) : integer_type(bits, type_is_signed(type));
}

#endif
