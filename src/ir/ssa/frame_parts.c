// Makes each variable of a -G build's frame an object of its own, so that an array which is indexed at run time does
// not keep its neighbours in memory too.
#include <stdlib.h>

#include "ir/ssa/builder.h"

static bool is_register(Operand operand, uint32_t number)
{
    return operand.kind == OPERAND_REGISTER && operand.index == number;
}

static int compare_starts(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

// A function with a frame opens with `mov %SPL, depot; cvta.local %SP, %SPL`.
static const Variable *frame_of(const Program *program, const Function *function, uint32_t *base)
{
    const Instruction *take = function->instructions, *convert = take + 1;
    if (function->instruction_count < 2 || take->operation.op != OP_MOV || take->sources[0].kind != OPERAND_VARIABLE ||
        convert->operation.op != OP_TO_GENERIC || convert->operation.space != SPACE_LOCAL ||
        !is_register(convert->sources[0], take->results[0].index))
        return NULL;
    *base = convert->results[0].index;
    return &program->variables[take->sources[0].index];
}

static bool takes_address(const Instruction *instruction)
{
    return instruction->operation.op == OP_ADD && instruction->sources[1].kind == OPERAND_CONSTANT;
}

// Any other use of the base could reach any part.
static bool find_starts(Arena *arena, const Function *function, const Variable *frame, FrameParts *parts)
{
    LIST_PUSH(arena, parts->starts, 0);
    for (uint32_t at = 2; at < function->instruction_count; at++) {
        const Instruction *instruction = &function->instructions[at];
        for (unsigned i = 0; i < instruction->source_count; i++) {
            if (is_register(instruction->sources[i], function->instructions->results[0].index)) return false;
            if (!is_register(instruction->sources[i], parts->base)) continue;
            if (!i && takes_address(instruction) && instruction->sources[1].value < frame->bytes)
                LIST_PUSH(arena, parts->starts, (uint32_t)instruction->sources[1].value);
            else if (i || (instruction->operation.op != OP_LOAD && instruction->operation.op != OP_STORE))
                return false;
        }
    }
    qsort(parts->starts.items, parts->starts.count, sizeof(uint32_t), compare_starts);
    uint32_t *starts = parts->starts.items, kept = 1;
    for (uint32_t i = 1; i < parts->starts.count; i++)
        if (starts[i] != starts[kept - 1]) starts[kept++] = starts[i];
    parts->starts.count = kept;
    return true;
}

void builder_split_frame(Builder *builder, const Function *function)
{
    Ssa *ssa = builder->ssa;
    FrameParts parts = {.first_object = ssa->objects.count};
    const Variable *frame = ssa->is_unoptimised ? frame_of(ssa->program, function, &parts.base) : NULL;
    builder->frame.base = NO_INDEX;
    if (!frame || !find_starts(ssa->scratch, function, frame, &parts)) return;
    for (uint32_t i = 0; i < parts.starts.count; i++) LIST_PUSH(ssa->arena, ssa->objects, (Object){frame, NO_INDEX});
    builder->frame = parts;
}

uint32_t builder_frame_address(Builder *builder, Operand base, int64_t offset)
{
    const FrameParts *parts = &builder->frame;
    if (!is_register(base, parts->base)) return NO_INDEX;
    uint32_t low = 0, high = parts->starts.count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        *(parts->starts.items[middle] <= offset ? &low : &high) = middle;
    }
    Value address = {
        .kind = VALUE_ADDRESS, .bits = 64, .index = parts->first_object + low, .constant = (uint64_t)offset};
    return ssa_add(builder->ssa, address, NULL);
}
