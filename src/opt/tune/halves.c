#include "opt/tune/halves.h"

Halves halves_create(Editor *editor, const Ranges *ranges)
{
    const KernelForm *form = ranges->form;
    uint32_t count = form->registers.all.count;
    Halves halves = {editor, ranges, ARENA_NEW(editor->arena, Half, count)};
    Range *held = ARENA_NEW(editor->arena, Range, count);
    IndexList written = {0};
    for (uint32_t i = 0; i < form->body.count; i++) {
        if (!form_instruction(form, i) || !statement_is_live(ranges, i)) continue;
        written.count = 0;
        registers_written(editor->arena, &form->registers, form_instruction(form, i), &written);
        FOR_EACH (at, written) {
            bool is_known = form->statements[i].operands[0] != NO_INDEX;
            held[*at] =
                range_join(held[*at], is_known ? modular_read(operand_range(ranges, i, 0), 64, true) : RANGE_ALL);
            halves.all[*at].writes++;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        const Register *original = &form->registers.all.items[i];
        Half *half = &halves.all[i];
        half->is_signed = held[i].low < 0;
        if (original->bits == 64 && !original->is_float && half->writes && modular_fits(held[i], half->is_signed))
            half->stand_in = editor_temporary(editor, 32);
    }
    return halves;
}

Half *half_of(const Halves *halves, const PtxOperand *operand)
{
    uint32_t number = register_number(&halves->ranges->form->registers, operand);
    return number != NO_INDEX && halves->all[number].stand_in.name ? &halves->all[number] : NULL;
}

static const PtxOperand *operand_at(const Halves *halves, uint32_t index)
{
    return &halves->editor->current->instruction.operands[index];
}

static unsigned bits_at(const Halves *halves, uint32_t index)
{
    const KernelForm *form = halves->ranges->form;
    return value_at(&form->values, form->statements[editor_position(halves->editor)].operands[index])->bits;
}

static bool is_known(const Halves *halves, uint32_t index, unsigned bits, PtxOperand *constant)
{
    Range range = operand_range(halves->ranges, editor_position(halves->editor), index);
    *constant = integer_operand((uint64_t)sign_extend((uint64_t)range.low, bits));
    return range_is_constant(range) && bits > 1;
}

static void fill_original(Halves *halves, const PtxOperand *operand)
{
    const Half *half = half_of(halves, operand);
    if (half && !half->is_whole)
        EMIT(halves->editor, half->is_signed ? "cvt.s64.s32" : "cvt.u64.u32", name_operand(operand->name),
             half->stand_in);
    for (uint32_t i = 0; i < operand->part_count; i++) fill_original(halves, &operand->parts[i]);
}

PtxOperand halves_low(Halves *halves, uint32_t index)
{
    const PtxOperand *operand = operand_at(halves, index);
    unsigned bits = bits_at(halves, index);
    PtxOperand constant;
    if (is_known(halves, index, bits < 32 ? bits : 32, &constant)) return constant;
    if (bits < 64) return *operand;
    return half_of(halves, operand) ? half_of(halves, operand)->stand_in
                                    : COMPUTE_WORD(halves->editor, "cvt.u32.u64", *operand);
}

PtxOperand halves_whole(Halves *halves, uint32_t index)
{
    PtxOperand constant;
    if (is_known(halves, index, bits_at(halves, index), &constant)) return constant;
    fill_original(halves, operand_at(halves, index));
    return *operand_at(halves, index);
}

void halves_set_low(Halves *halves, PtxOperand low)
{
    const PtxOperand *result = operand_at(halves, 0);
    const Half *half = half_of(halves, result);
    if (half || bits_at(halves, 0) == 32) {
        EMIT(halves->editor, "mov.b32", half ? half->stand_in : *result, low);
        return;
    }
    bool is_natural = modular_fits(operand_range(halves->ranges, editor_position(halves->editor), 0), false);
    EMIT(halves->editor, is_natural ? "cvt.u64.u32" : "cvt.s64.s32", *result, low);
}

void halves_read_back(Halves *halves, const PtxOperand *result)
{
    const Half *half = half_of(halves, result);
    if (half) EMIT(halves->editor, "cvt.u32.u64", half->stand_in, name_operand(result->name));
}

// A guarded statement may leave its result as it was. That result is an unknown value, and so has no stand-in.
uint32_t halves_keep(Halves *halves)
{
    const PtxInstruction *instruction = &halves->editor->current->instruction;
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        if (!may_write(instruction, i)) fill_original(halves, &instruction->operands[i]);
    uint32_t position = halves->editor->edited.count;
    editor_keep(halves->editor);
    if (instruction->operand_count) halves_read_back(halves, instruction->operands);
    return position;
}
