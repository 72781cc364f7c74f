#include "opt/tune/conditions.h"

#include "target/limits.h"

enum { DEEPEST_CEILING = 8 };

void conditions_add(Arena *arena, Conditions *conditions, Condition condition)
{
    FOR_EACH (old, *conditions) {
        if (old->value != condition.value) continue;
        if (condition.low > old->low) old->low = condition.low;
        if (condition.high < old->high) old->high = condition.high;
        if (condition.zeros > old->zeros) old->zeros = condition.zeros;
        return;
    }
    LIST_PUSH(arena, *conditions, condition);
}

void conditions_add_all(Arena *arena, Conditions *conditions, Conditions more)
{
    for (uint32_t i = 0; i < more.count; i++) conditions_add(arena, conditions, more.items[i]);
}

static uint32_t ceiling_of_special(Numbering *values, uint32_t special)
{
    if (special == SPECIAL_LANEID) return number_constant(values, WARP_THREADS, 64);
    return number_resized(values, number_special(values, special_size_of(special)), 64, false);
}

static uint32_t find_ceiling(Numbering *values, uint32_t index, Conditions *conditions, unsigned depth);

// A ceiling that is at most `limit`.
static uint32_t limited_ceiling(Numbering *values, uint32_t index, uint64_t limit, Conditions *conditions,
                                unsigned depth)
{
    uint32_t ceiling = find_ceiling(values, index, conditions, depth + 1);
    if (ceiling == NO_INDEX) return NO_INDEX;
    const Value *value = value_at(values, ceiling);
    if (value->kind == VALUE_CONSTANT) return value->constant <= limit ? ceiling : NO_INDEX;
    bool is_widened = value_is(value, OP_WIDEN) && !value_reads_signed(value);
    if (!is_widened || (limit < UINT32_MAX && !value_is_special(ssa_argument(values->ssa, value, 0))))
        LIST_PUSH(values->ssa->arena, *conditions, condition_within(ceiling, 0, limit));
    return ceiling;
}

// A sum or a product that wraps only gets smaller, so only the ceilings' own arithmetic must be kept from wrapping.
static uint32_t find_ceiling(Numbering *values, uint32_t index, Conditions *conditions, unsigned depth)
{
    Value value = *value_at(values, index);
    if (is_uniform(values, index)) return number_resized(values, index, 64, false);
    if (value_is_special(&value)) return ceiling_of_special(values, value.index);
    if (value.kind != VALUE_PURE || depth > DEEPEST_CEILING) return NO_INDEX;
    Op op = value.operation.op;
    uint64_t constant;
    if (value_is_with_constant(values->ssa, &value, OP_AND, &constant) && constant <= UINT16_MAX)
        return number_constant(values, constant, 64);
    bool shifts = value_is_with_constant(values->ssa, &value, OP_SHR, &constant);
    if (op != OP_ADD && op != OP_MUL && op != OP_WIDEN && op != OP_NARROW && !shifts) return NO_INDEX;
    unsigned bits = ssa_argument(values->ssa, &value, 0)->bits;
    uint64_t limit = low_mask(value_reads_signed(&value) ? (bits < 32 ? bits : 32) - 1 : 32);
    if (limit < INT32_MAX) return NO_INDEX;
    uint32_t first = limited_ceiling(values, value.arguments[0], limit, conditions, depth);
    if (first == NO_INDEX || value.argument_count == 1) return first;
    uint32_t second =
        shifts ? value.arguments[1] : limited_ceiling(values, value.arguments[1], limit, conditions, depth);
    if (second == NO_INDEX) return NO_INDEX;
    uint32_t ceiling = number_pair(values, op, false, first, second);
    return is_uniform(values, ceiling) ? ceiling : NO_INDEX;
}

uint32_t ceiling_of(Numbering *values, uint32_t value, Conditions *conditions)
{
    uint32_t before = conditions->count, ceiling = find_ceiling(values, value, conditions, 0);
    if (ceiling != NO_INDEX && is_uniform(values, ceiling)) return ceiling;
    conditions->count = before;
    return NO_INDEX;
}
