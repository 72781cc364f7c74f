// Marks spread over the registers, without regard to control flow, until nothing changes.
#include "opt/purposes.h"

#include "base/strings.h"
#include "opt/integer.h"

enum {
    MAY_POINT = 1, // comes from a parameter or from memory, and is not scaled
    POINTS = 2,
    IS_LOADED = 4,    // depends on what the kernel reads
    IS_LARGE = 8,     // depends on a constant or a shift that shows that it needs its upper half
    IS_UPPER = 16,    // a value's upper half, which compilers test in order to divide in 32 bits
    IS_UNSCALED = 32, // some statement that writes it is not a multiplication by a constant
    IS_OFFSET = 64,
    IS_INDEX = 128,
    IS_QUOTIENT = 256, // or a multiple of one
    IS_SIGNED = 512,   // depends on something that can make it negative
};

typedef struct {
    const PtxInstruction *instruction;
    IntegerStatement integer;
} Step;

typedef struct {
    const Registers *registers;
    LIST(Step) steps;
    uint16_t *marks;
    bool has_changed;
} Spreader;

static unsigned marks_of(const Spreader *spreader, const PtxOperand *operand)
{
    uint32_t number = register_number(spreader->registers, operand);
    return number == NO_INDEX ? 0 : spreader->marks[number];
}

static void mark(Spreader *spreader, const PtxOperand *operand, unsigned marks)
{
    uint32_t number = register_number(spreader->registers, operand);
    if (number == NO_INDEX || spreader->registers->all.items[number].bits != 64) return;
    spreader->has_changed |= (marks & ~(unsigned)spreader->marks[number]) != 0;
    spreader->marks[number] |= (uint16_t)marks;
}

// Whether the result can get a pointer from that operand.
static bool carries_pointer(const Spreader *spreader, const Step *step, uint32_t operand)
{
    uint64_t mask;
    switch (step->integer.op) {
    case OP_MOV:
    case OP_ADD:
    case OP_OR:
    case OP_XOR:
    case OP_MIN:
    case OP_MAX:
    case OP_SELECT: return true;
    case OP_AND: return !has_constant_source(step->instruction, &mask) || mask > UINT32_MAX;
    case OP_SUB: return operand == 1 && !(marks_of(spreader, &step->instruction->operands[2]) & POINTS);
    case OP_MAD:
    case OP_MAD_WIDE: return operand == 3;
    default: return false;
    }
}

static bool shifts_by_half(const Step *step, Op op)
{
    uint64_t count;
    return step->integer.op == op && has_constant_source(step->instruction, &count) && count >= 32;
}

static bool gives_small_result(const Step *step)
{
    uint64_t mask;
    Op op = step->integer.op;
    if (op == OP_AND && has_constant_source(step->instruction, &mask)) return mask <= UINT32_MAX;
    return op == OP_REM || op == OP_CONVERT || shifts_by_half(step, OP_SHR);
}

static void mark_other_statement(Spreader *spreader, const PtxInstruction *instruction)
{
    const char *mnemonic = instruction->mnemonic;
    unsigned written = IS_UNSCALED | MAY_POINT | (string_after(mnemonic, "ld.param") ? 0 : IS_LOADED);
    if (string_after(mnemonic, "mov.") || string_ends_with(mnemonic, ".f64")) written |= IS_LARGE;
    if (!string_after(mnemonic, "ld.") || !string_ends_with(mnemonic, "64")) written |= IS_SIGNED;
    for (uint32_t i = 0; i < instruction->operand_count; i++) {
        const PtxOperand *operand = &instruction->operands[i];
        if (operand->kind == PTX_ADDRESS || string_after(mnemonic, "cvta."))
            mark(spreader, operand_part(operand, 0), POINTS);
        for (uint32_t part = 0; may_write(instruction, i) && part < operand_part_count(operand); part++)
            mark(spreader, operand_part(operand, part), written);
    }
}

// `a - a / d * d` is a remainder.
static bool may_turn_negative(const Spreader *spreader, const Step *step)
{
    const PtxOperand *operands = step->instruction->operands;
    Op op = step->integer.op;
    for (uint32_t i = 1; i <= step->integer.sources && op != OP_AND; i++)
        if (operands[i].kind == PTX_INTEGER && (int64_t)operands[i].value < 0) return true;
    if (op == OP_SUB) return !(marks_of(spreader, &operands[2]) & IS_QUOTIENT);
    return op == OP_NEG || op == OP_NOT || (step->integer.bits < 64 && step->integer.kind == 's');
}

static void spread_forwards(Spreader *spreader, const Step *step)
{
    const PtxOperand *operands = step->instruction->operands;
    Op op = step->integer.op;
    uint64_t constant = 0;
    bool has_constant = has_constant_source(step->instruction, &constant);
    unsigned marks = has_constant && (op == OP_SHL || op == OP_MUL || op == OP_MUL_WIDE) ? 0 : IS_UNSCALED;
    if (op == OP_DIV) marks |= IS_QUOTIENT;
    if (may_turn_negative(spreader, step)) marks |= IS_SIGNED;
    if (shifts_by_half(step, OP_SHL)) marks |= IS_LARGE;
    if (op == OP_AND && constant == ~(uint64_t)UINT32_MAX) marks |= IS_UPPER;
    for (uint32_t i = 1; i <= step->integer.sources; i++) {
        unsigned passed =
            IS_LOADED | IS_SIGNED | (op == OP_MUL ? IS_QUOTIENT : 0) | (gives_small_result(step) ? 0 : IS_LARGE);
        if (carries_pointer(spreader, step, i)) passed |= MAY_POINT | POINTS;
        marks |= marks_of(spreader, &operands[i]) & passed;
        // A mask or a reciprocal is large, and makes nothing large.
        if (operands[i].kind == PTX_INTEGER && !fits_32_bits(operands[i].value) && op != OP_AND && op != OP_MUL_HIGH)
            marks |= IS_LARGE;
    }
    // The address of a variable, or a clock.
    if (op == OP_MOV && operands[1].kind == PTX_NAME && register_number(spreader->registers, &operands[1]) == NO_INDEX)
        marks |= POINTS;
    mark(spreader, &operands[0], marks);
}

static void find_pointer_sources(Spreader *spreader, const Step *step)
{
    const PtxOperand *operands = step->instruction->operands;
    Op op = step->integer.op;
    bool has_pointer = false;
    for (uint32_t i = 1; i <= step->integer.sources; i++)
        has_pointer |= (marks_of(spreader, &operands[i]) & POINTS) != 0;
    bool is_wanted =
        op == OP_COMPARE ? has_pointer : marks_of(spreader, &operands[0]) & POINTS && (!has_pointer || op == OP_SELECT);
    for (uint32_t i = 1; is_wanted && i <= step->integer.sources; i++)
        if (marks_of(spreader, &operands[i]) & MAY_POINT && (op == OP_COMPARE || carries_pointer(spreader, step, i)))
            mark(spreader, &operands[i], POINTS);
}

static void find_indices(Spreader *spreader, const Step *step)
{
    const PtxOperand *operands = step->instruction->operands;
    Op op = step->integer.op;
    unsigned result = marks_of(spreader, &operands[0]), sources = 0;
    for (uint32_t i = 1; i <= step->integer.sources; i++) sources |= marks_of(spreader, &operands[i]);
    uint64_t count = 0;
    bool takes_upper_half =
        shifts_by_half(step, OP_SHR) && has_constant_source(step->instruction, &count) && count < 63;
    bool compares_sizes =
        op == OP_COMPARE && !(sources & (POINTS | IS_LARGE)) && (!(sources & IS_LOADED) || sources & IS_UPPER);
    bool makes_index = result & (IS_INDEX | IS_OFFSET) && !takes_upper_half;
    bool makes_pointer = result & POINTS && (op == OP_ADD || op == OP_SUB || op == OP_MAD);
    if (!compares_sizes && !makes_index && !makes_pointer && op != OP_DIV && op != OP_REM) return;
    for (uint32_t i = 1; i <= step->integer.sources; i++) {
        unsigned marks = marks_of(spreader, &operands[i]);
        if (marks & (POINTS | IS_LARGE)) continue;
        mark(spreader, &operands[i], makes_pointer && !(marks & IS_UNSCALED) ? IS_OFFSET : IS_INDEX);
    }
}

static void spread(Spreader *spreader, void (*rule)(Spreader *, const Step *), bool is_backwards)
{
    do {
        spreader->has_changed = false;
        for (uint32_t i = 0, count = spreader->steps.count; i < count; i++)
            rule(spreader, &spreader->steps.items[is_backwards ? count - 1 - i : i]);
    } while (spreader->has_changed);
}

Purpose *purposes_find(Arena *arena, PtxBody body, const Registers *registers)
{
    Spreader spreader = {.registers = registers, .marks = ARENA_NEW(arena, uint16_t, registers->all.count)};
    for (uint32_t i = 0; i < body.count; i++) {
        if (body.items[i].kind != PTX_INSTRUCTION) continue;
        Step step = {&body.items[i].instruction, integer_statement(&body.items[i].instruction)};
        if (step.integer.op == OP_UNKNOWN)
            mark_other_statement(&spreader, step.instruction);
        else if (step.integer.bits == 64 || step.integer.result_bits == 64)
            LIST_PUSH(arena, spreader.steps, step);
    }
    spread(&spreader, spread_forwards, false);
    spread(&spreader, find_pointer_sources, true);
    spread(&spreader, spread_forwards, false);
    spread(&spreader, find_indices, true);
    Purpose *purposes = ARENA_NEW(arena, Purpose, registers->all.count);
    for (uint32_t i = 0; i < registers->all.count; i++) {
        unsigned marks = spreader.marks[i];
        purposes[i] = marks & POINTS      ? PURPOSE_POINTER
                      : marks & IS_INDEX  ? (marks & IS_SIGNED ? PURPOSE_SIGNED_INDEX : PURPOSE_INDEX)
                      : marks & IS_OFFSET ? PURPOSE_OFFSET
                                          : PURPOSE_OTHER;
    }
    return purposes;
}
