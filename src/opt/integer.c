#include "opt/integer.h"

// IntegerStatement.sources, or 0 for an operation that no rewrite respells.
static const uint8_t SOURCES[OP_COUNT] = {
    [OP_MOV] = 1, [OP_CONVERT] = 1, [OP_NEG] = 1,     [OP_ABS] = 1, [OP_NOT] = 1,      [OP_SHL] = 1,
    [OP_SHR] = 1, [OP_ADD] = 2,     [OP_SUB] = 2,     [OP_MUL] = 2, [OP_MUL_WIDE] = 2, [OP_MUL_HIGH] = 2,
    [OP_DIV] = 2, [OP_REM] = 2,     [OP_MIN] = 2,     [OP_MAX] = 2, [OP_AND] = 2,      [OP_OR] = 2,
    [OP_XOR] = 2, [OP_SELECT] = 2,  [OP_COMPARE] = 2, [OP_MAD] = 3, [OP_MAD_WIDE] = 3};

static bool has_plain_operands(const PtxInstruction *instruction)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const PtxOperand *operand = &instruction->operands[i];
        if (operand->kind != PTX_INTEGER && (operand->kind != PTX_NAME || operand->value)) return false;
    }
    return true;
}

IntegerStatement integer_statement(const PtxInstruction *instruction, const Mnemonic *mnemonic)
{
    Operation named = mnemonic->operation;
    Op op = mnemonic->op;
    if (!SOURCES[op] || !type_is_integer(named.type) || !type_is_integer(named.from) || named.flags ||
        mnemonic->lanes != 1 || instruction->operand_count != 1U + (uint32_t)OP_FACTS[op].sources ||
        !has_plain_operands(instruction))
        return (IntegerStatement){.op = OP_UNKNOWN};
    Type result = named.type;
    if (op == OP_COMPARE) result = TYPE_PRED;
    if (op == OP_MUL_WIDE || op == OP_MAD_WIDE) result = type_resized(result, 2 * type_bits(result));
    return (IntegerStatement){
        op,         instruction->mnemonic, named.from, result, type_bits(named.from), type_bits(result), named.mode,
        SOURCES[op]};
}

const char *integer_mnemonic(Arena *arena, IntegerStatement statement, unsigned bits)
{
    return mnemonic_retyped(arena, statement.mnemonic, statement.result_type, type_resized(statement.type, bits));
}

bool integer_is_modular(IntegerStatement statement)
{
    static const bool IS_MODULAR[OP_COUNT] = {
        [OP_MOV] = true, [OP_ADD] = true, [OP_SUB] = true, [OP_MUL] = true, [OP_MAD] = true, [OP_NEG] = true,
        [OP_AND] = true, [OP_OR] = true,  [OP_XOR] = true, [OP_NOT] = true, [OP_SHL] = true, [OP_SELECT] = true};
    return IS_MODULAR[statement.op];
}

bool has_constant_source(const PtxInstruction *instruction, uint64_t *constant)
{
    if (instruction->operand_count < 3 || instruction->operands[2].kind != PTX_INTEGER) return false;
    *constant = instruction->operands[2].value;
    return true;
}
