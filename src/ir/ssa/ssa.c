#include "ir/ssa/ssa.h"

#include <string.h>

#include "base/wide.h"

uint32_t ssa_add(Ssa *ssa, Value value, const uint32_t *arguments)
{
    if (value.argument_count)
        value.arguments = arguments ? arena_copy(ssa->arena, arguments, value.argument_count, sizeof *arguments)
                                    : ARENA_NEW(ssa->arena, uint32_t, value.argument_count);
    LIST_PUSH(ssa->arena, ssa->values, value);
    return ssa->values.count - 1;
}

uint32_t ssa_add_constant(Ssa *ssa, uint64_t constant, unsigned bits)
{
    return ssa_add(ssa, (Value){.kind = VALUE_CONSTANT, .bits = (uint8_t)bits, .constant = constant & low_mask(bits)},
                   NULL);
}

uint32_t ssa_add_pure(Ssa *ssa, const Value *like, Operation operation, const uint32_t *arguments)
{
    Value value = {.kind = VALUE_PURE,
                   .bits = (uint8_t)type_bits(operation.type),
                   .block = like->block,
                   .operation = operation,
                   .argument_count = (uint32_t)OP_FACTS[operation.op].sources,
                   .instruction = like->instruction,
                   .shown_at = like->shown_at};
    return ssa_add(ssa, value, arguments);
}

void ssa_replace(Ssa *ssa, uint32_t value, uint32_t replacement)
{
    Value *old = ssa_value(ssa, value);
    old->kind = VALUE_COPY;
    old->index = ssa_resolve(ssa, replacement);
    old->argument_count = 0;
}

void ssa_let_wrap(Ssa *ssa, Value *value)
{
    value->wraps = true;
    if (value->instruction) LIST_PUSH(ssa->arena, ssa->wrapping, value->instruction);
}

void ssa_leave_ambiguous(Ssa *ssa, Value *value, Ambiguity ambiguity)
{
    value->ambiguity = (uint8_t)ambiguity;
    if (value->instruction) LIST_PUSH(ssa->arena, ssa->wrapping, value->instruction);
}

void ssa_note_unmodelled(Ssa *ssa, const Instruction *at, const char *reason)
{
    if (ssa->unmodelled) return;
    ssa->unmodelled = reason;
    ssa->unmodelled_at = at;
}

void ssa_jump(Ssa *ssa, uint32_t block, uint32_t target)
{
    Block *from = ssa_block(ssa, block);
    bool is_new = true;
    for (unsigned i = 0; i < block_successor_count(from); i++) is_new &= from->successors[i] != target;
    if (is_new) LIST_PUSH(ssa->arena, ssa_block(ssa, target)->predecessors, block);
    from->ending = END_JUMP;
    from->successors[0] = target;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static bool computed_alike(const Ssa *ssa, uint32_t a, uint32_t b, int depth)
{
    const Value *x = ssa_value(ssa, a), *y = ssa_value(ssa, b);
    if (a == b) return true;
    if (!depth || x->kind != y->kind || x->bits != y->bits || x->constant != y->constant ||
        x->argument_count != y->argument_count)
        return false;
    if (value_is_leaf(x)) return x->kind == VALUE_CONSTANT || x->index == y->index;
    if ((x->kind != VALUE_PURE && x->kind != VALUE_LOAD && x->kind != VALUE_ACCESS) ||
        memcmp(&x->operation, &y->operation, sizeof x->operation) != 0)
        return false;
    for (uint32_t i = 0; i < x->argument_count; i++)
        if (!computed_alike(ssa, x->arguments[i], y->arguments[i], depth - 1)) return false;
    return true;
}

bool ssa_computed_alike(const Ssa *ssa, uint32_t a, uint32_t b)
{
    enum { ALIKE_DEPTH = 8 };
    return computed_alike(ssa, a, b, ALIKE_DEPTH);
}
