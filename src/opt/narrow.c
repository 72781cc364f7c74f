// A narrowed register gets a 32-bit stand-in. Any statement can still use the original, which is filled before it and
// read back after it; the assembler drops the copies that nothing needs.
#include "opt/narrow.h"

#include "base/strings.h"
#include "opt/integer.h"
#include "opt/purposes.h"

typedef struct {
    uint32_t writes;
    PtxOperand sides[2]; // of a sum that is zero when these two are equal; nameless for any other register
} History;

typedef struct {
    Editor editor;
    const Registers *registers;
    const Fit *fits;
    PtxOperand *stand_ins; // for each register; nameless if it stays as it is
    History *histories;    // likewise
} Narrower;

static const PtxOperand *stand_in(const Narrower *narrower, const PtxOperand *operand)
{
    uint32_t number = register_number(narrower->registers, operand);
    return number != NO_INDEX && narrower->stand_ins[number].name ? &narrower->stand_ins[number] : NULL;
}

static bool is_natural(const Narrower *narrower, const PtxOperand *operand)
{
    if (operand->kind == PTX_INTEGER) return operand->value <= INT32_MAX;
    return stand_in(narrower, operand) && narrower->fits[register_number(narrower->registers, operand)] == FIT_NATURAL;
}

static bool sources_fit(const Narrower *narrower, const PtxInstruction *instruction, uint32_t count)
{
    for (uint32_t i = 1; i <= count; i++) {
        const PtxOperand *source = &instruction->operands[i];
        if (source->kind == PTX_INTEGER ? !fits_32_bits(source->value) : !stand_in(narrower, source)) return false;
    }
    return true;
}

static PtxOperand low_half(Narrower *narrower, const PtxOperand *operand)
{
    if (operand->kind == PTX_INTEGER) return integer_operand((uint64_t)(int64_t)(int32_t)operand->value);
    if (stand_in(narrower, operand)) return *stand_in(narrower, operand);
    if (register_at(narrower->registers, operand)->bits < 64) return *operand;
    PtxOperand half = editor_temporary(&narrower->editor, 32);
    EMIT(&narrower->editor, "cvt.u32.u64", half, *operand);
    return half;
}

static void fill_original(Narrower *narrower, const PtxOperand *operand)
{
    const PtxOperand *narrow = stand_in(narrower, operand);
    if (narrow)
        EMIT(&narrower->editor, is_natural(narrower, operand) ? "cvt.u64.u32" : "cvt.s64.s32",
             name_operand(operand->name), *narrow);
}

static void keep_wide(Narrower *narrower, const PtxInstruction *instruction)
{
    const PtxOperand *operands = instruction->operands;
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        for (uint32_t part = 0; part < operand_part_count(&operands[i]); part++)
            fill_original(narrower, operand_part(&operands[i], part));
    editor_keep(&narrower->editor);
    if (!instruction->operand_count || !may_write(instruction, 0)) return;
    for (uint32_t part = 0; part < operand_part_count(operands); part++) {
        const PtxOperand *result = operand_part(operands, part), *narrow = stand_in(narrower, result);
        if (narrow) EMIT(&narrower->editor, "cvt.u32.u64", *narrow, *result);
    }
}

// The same instruction under another mnemonic, with the low halves of its first `count` sources.
static void respell(Narrower *narrower, const PtxInstruction *instruction, const char *mnemonic, uint32_t count)
{
    PtxOperand operands[1 + MAX_PURE_SOURCES];
    const PtxOperand *result = stand_in(narrower, &instruction->operands[0]);
    operands[0] = result ? *result : instruction->operands[0];
    for (uint32_t i = 1; i < instruction->operand_count; i++) {
        operands[i] = i <= count ? low_half(narrower, &instruction->operands[i]) : instruction->operands[i];
        if (i > count) fill_original(narrower, &operands[i]);
    }
    editor_add_guarded(&narrower->editor, mnemonic, operands, instruction->operand_count);
}

// A logical shift of a value that is sign-extended brings in copies of its sign, as far as the low half can tell.
static bool narrow_right_shift(Narrower *narrower, const PtxInstruction *instruction, IntegerStatement statement)
{
    uint64_t count = 0;
    bool is_constant = has_constant_source(instruction, &count);
    if (statement.kind == 's' || (is_constant && count <= 32)) {
        respell(narrower, instruction, "shr.s32", 1);
        return true;
    }
    if (count != 63) return false;
    EMIT_GUARDED(&narrower->editor, "shr.u32", *stand_in(narrower, &instruction->operands[0]),
                 low_half(narrower, &instruction->operands[1]), integer_operand(31));
    return true;
}

static History *history_of(const Narrower *narrower, const PtxOperand *operand)
{
    return stand_in(narrower, operand) ? &narrower->histories[register_number(narrower->registers, operand)] : NULL;
}

// A 64-bit loop often ends when its counter plus a constant of the loop is zero. The assembler unrolls a 32-bit loop
// only if the counter itself is compared, so that sum is also kept as the two sides of an equation.
static void split_counter_sum(Narrower *narrower, const PtxInstruction *instruction)
{
    const PtxOperand *operands = instruction->operands;
    History *sum = history_of(narrower, &operands[0]);
    const History *first = history_of(narrower, &operands[1]), *second = history_of(narrower, &operands[2]);
    if (sum->writes != 1 || !first || !second || (first->writes > 1) == (second->writes > 1)) return;
    const PtxOperand *counter = &operands[first->writes > 1 ? 1 : 2], *fixed = &operands[first->writes > 1 ? 2 : 1];
    for (int i = 0; i < 2; i++) sum->sides[i] = editor_temporary(&narrower->editor, 32);
    EMIT_GUARDED(&narrower->editor, "mov.b32", sum->sides[0], *stand_in(narrower, counter));
    EMIT_GUARDED(&narrower->editor, "neg.s32", sum->sides[1], *stand_in(narrower, fixed));
}

static bool compare_counter(Narrower *narrower, const PtxInstruction *instruction, IntegerStatement statement)
{
    const History *sum = history_of(narrower, &instruction->operands[1]);
    uint64_t constant;
    bool tests_equality = string_after(statement.stem, "setp.eq.") || string_after(statement.stem, "setp.ne.");
    if (!tests_equality || !sum || !sum->sides[0].name || !has_constant_source(instruction, &constant) || constant)
        return false;
    EMIT_GUARDED(&narrower->editor, integer_mnemonic(narrower->editor.arena, statement, 32), instruction->operands[0],
                 sum->sides[0], sum->sides[1]);
    return true;
}

// For a statement whose result is narrowed, or is a predicate.
static bool narrow_statement(Narrower *narrower, const PtxInstruction *instruction, IntegerStatement statement)
{
    Arena *arena = narrower->editor.arena;
    bool fit = sources_fit(narrower, instruction, statement.sources);
    const char *mnemonic = NULL;
    if ((statement.op == OP_DIV || statement.op == OP_REM) && is_natural(narrower, &instruction->operands[1]) &&
        is_natural(narrower, &instruction->operands[2]))
        statement.kind = 'u';
    if (statement.op == OP_ADD) split_counter_sum(narrower, instruction);
    if (statement.op == OP_COMPARE && compare_counter(narrower, instruction, statement)) return true;
    if (statement.op == OP_CONVERT && statement.result_bits == 64)
        mnemonic =
            statement.bits < 32 ? arena_format(arena, "cvt.s32.%c%u", statement.kind, statement.bits) : "mov.b32";
    else if (statement.op == OP_MUL_WIDE || statement.op == OP_MAD_WIDE)
        mnemonic = statement.op == OP_MUL_WIDE ? "mul.lo.s32" : "mad.lo.s32";
    else if (statement.bits < 64 || statement.op == OP_MUL_HIGH || statement.op == OP_CONVERT)
        return false;
    else if (statement.op == OP_SHR)
        return fit && narrow_right_shift(narrower, instruction, statement);
    else if (fit || integer_is_modular(statement))
        mnemonic = integer_mnemonic(arena, statement, 32);
    if (mnemonic) respell(narrower, instruction, mnemonic, statement.sources);
    return mnemonic;
}

// A wide product of narrow factors, such as the byte offset of an element.
static bool narrow_factors(Narrower *narrower, const PtxInstruction *instruction, IntegerStatement statement)
{
    uint64_t count;
    if (statement.bits < 64) return false;
    if (statement.op == OP_SHL && !is_natural(narrower, &instruction->operands[1]) &&
        has_constant_source(instruction, &count) && count < 31 && sources_fit(narrower, instruction, 1)) {
        EMIT_GUARDED(&narrower->editor, "mul.wide.s32", instruction->operands[0],
                     low_half(narrower, &instruction->operands[1]), integer_operand(UINT64_C(1) << count));
        return true;
    }
    if ((statement.op != OP_MUL && statement.op != OP_MAD) || !sources_fit(narrower, instruction, 2)) return false;
    respell(narrower, instruction, statement.op == OP_MUL ? "mul.wide.s32" : "mad.wide.s32", 2);
    return true;
}

static bool has_known_sources(const Registers *registers, const PtxInstruction *instruction, uint32_t count)
{
    for (uint32_t i = 1; i <= count; i++)
        if (instruction->operands[i].kind == PTX_NAME &&
            register_number(registers, &instruction->operands[i]) == NO_INDEX)
            return false;
    return true;
}

static void count_writes(const Narrower *narrower, PtxBody body)
{
    for (uint32_t i = 0; i < body.count; i++) {
        const PtxInstruction *instruction = &body.items[i].instruction;
        if (body.items[i].kind != PTX_INSTRUCTION || !instruction->operand_count || !may_write(instruction, 0))
            continue;
        for (uint32_t part = 0; part < operand_part_count(instruction->operands); part++) {
            History *history = history_of(narrower, operand_part(instruction->operands, part));
            if (history) history->writes++;
        }
    }
}

PtxBody narrow_registers(Arena *arena, PtxBody body, const Registers *registers, const Fit *fits)
{
    Narrower narrower = {.editor = {.arena = arena, .tag = "narrow", .source = body},
                         .registers = registers,
                         .fits = fits,
                         .stand_ins = ARENA_NEW(arena, PtxOperand, registers->all.count),
                         .histories = ARENA_NEW(arena, History, registers->all.count)};
    for (uint32_t i = 0; i < registers->all.count; i++)
        if (fits[i]) narrower.stand_ins[i] = editor_temporary(&narrower.editor, 32);
    count_writes(&narrower, body);
    for (const PtxInstruction *instruction; (instruction = editor_next(&narrower.editor));) {
        IntegerStatement statement = integer_statement(instruction);
        bool is_done = false;
        if (statement.op != OP_UNKNOWN && has_known_sources(registers, instruction, statement.sources))
            is_done = statement.op == OP_COMPARE || stand_in(&narrower, &instruction->operands[0])
                          ? narrow_statement(&narrower, instruction, statement)
                          : narrow_factors(&narrower, instruction, statement);
        if (!is_done) keep_wide(&narrower, instruction);
    }
    return editor_finish(&narrower.editor);
}

// A 32-bit index that is only widened on its way into an address is as narrow as it can be.
static bool computes_with(const Registers *registers, const Fit *fits, PtxBody body)
{
    for (uint32_t i = 0; i < body.count; i++) {
        const PtxInstruction *instruction = &body.items[i].instruction;
        if (body.items[i].kind != PTX_INSTRUCTION) continue;
        IntegerStatement statement = integer_statement(instruction);
        if (statement.bits < 64 || statement.op == OP_CONVERT || statement.op == OP_MOV) continue;
        uint32_t number = register_number(registers, &instruction->operands[statement.op == OP_COMPARE]);
        if (number != NO_INDEX && fits[number]) return true;
    }
    return false;
}

bool narrow_indices(Arena *arena, PtxBody *body)
{
    Registers registers = registers_of(arena, *body);
    const Purpose *purposes = purposes_find(arena, *body, &registers);
    Fit *fits = ARENA_NEW(arena, Fit, registers.all.count);
    for (uint32_t i = 0; i < registers.all.count; i++)
        fits[i] = purposes[i] == PURPOSE_INDEX          ? FIT_NATURAL
                  : purposes[i] == PURPOSE_SIGNED_INDEX ? FIT_SIGNED
                                                        : FIT_NONE;
    if (!computes_with(&registers, fits, *body)) return false;
    *body = narrow_registers(arena, *body, &registers, fits);
    return true;
}
