#include "opt/integer.h"

#include <stdlib.h>

#include "base/strings.h"

typedef struct {
    const char *stem;
    Op op;
    uint32_t sources, operands;
} Spelling;

static const Spelling SPELLINGS[] = {
    {"mov", OP_MOV, 1, 2},         {"add", OP_ADD, 2, 3},           {"sub", OP_SUB, 2, 3},
    {"mul.lo", OP_MUL, 2, 3},      {"mad.lo", OP_MAD, 3, 4},        {"mul.wide", OP_MUL_WIDE, 2, 3},
    {"mul.hi", OP_MUL_HIGH, 2, 3}, {"mad.wide", OP_MAD_WIDE, 3, 4}, {"div", OP_DIV, 2, 3},
    {"rem", OP_REM, 2, 3},         {"neg", OP_NEG, 1, 2},           {"abs", OP_ABS, 1, 2},
    {"min", OP_MIN, 2, 3},         {"max", OP_MAX, 2, 3},           {"and", OP_AND, 2, 3},
    {"or", OP_OR, 2, 3},           {"xor", OP_XOR, 2, 3},           {"not", OP_NOT, 1, 2},
    {"shl", OP_SHL, 1, 3},         {"shr", OP_SHR, 1, 3},           {"selp", OP_SELECT, 2, 4},
};

// The width of a type such as "s64" that `end` follows, or 0.
static unsigned integer_width(const char *type, const char *end)
{
    char *rest;
    if (!*type || !strchr("sub", *type)) return 0;
    unsigned long bits = strtoul(type + 1, &rest, 10);
    return rest == end && bits <= 64 ? (unsigned)bits : 0;
}

static bool has_plain_operands(const PtxInstruction *instruction)
{
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const PtxOperand *operand = &instruction->operands[i];
        if (operand->kind != PTX_INTEGER && (operand->kind != PTX_NAME || operand->value)) return false;
    }
    return true;
}

IntegerStatement integer_statement(const PtxInstruction *instruction)
{
    const char *mnemonic = instruction->mnemonic, *dot = strrchr(mnemonic, '.');
    IntegerStatement statement = {.op = OP_UNKNOWN, .stem = mnemonic};
    unsigned bits = dot ? integer_width(dot + 1, dot + strlen(dot)) : 0;
    if (!bits || !has_plain_operands(instruction)) return statement;
    size_t length = (size_t)(dot - mnemonic);
    Spelling found = {.op = OP_UNKNOWN};
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++)
        if (string_after(mnemonic, SPELLINGS[i].stem) == dot) found = SPELLINGS[i];
    unsigned result_bits = found.op == OP_MUL_WIDE || found.op == OP_MAD_WIDE ? 2 * bits : bits;
    if (string_after(mnemonic, "setp.")) found = (Spelling){NULL, OP_COMPARE, 2, 3}, result_bits = 1;
    const char *target = string_after(mnemonic, "cvt.");
    if (target && (result_bits = integer_width(target, dot))) found = (Spelling){NULL, OP_CONVERT, 1, 2};
    if (found.op == OP_UNKNOWN || instruction->operand_count != found.operands) return statement;
    return (IntegerStatement){found.op, mnemonic, (int)length, dot[1], bits, result_bits, found.sources};
}

const char *integer_mnemonic(Arena *arena, IntegerStatement statement, unsigned bits)
{
    return arena_format(arena, "%.*s.%c%u", statement.stem_length, statement.stem, statement.kind, bits);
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
