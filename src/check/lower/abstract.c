#include "check/lower/lower.h"

#include "ir/code/grid_barrier.h"
#include "ir/code/unread_bits.h"

static void restore_signs_of_constants(const Ssa *ssa, const Value *value)
{
    for (uint32_t i = 0; i < value->argument_count; i++) {
        Value *argument = ssa_argument(ssa, value, i);
        if (argument->kind == VALUE_CONSTANT)
            argument->constant = code_meant_constant(value->instruction, argument->constant) & low_mask(argument->bits);
    }
}

// A place in memory has one address in the analysis, whichever space it is named in. Two conversions stay for now:
// one to global memory marks a pointer, and one from shared memory is for ssa_follow_generic_pointers.
static bool only_renames_address(const Value *value)
{
    return (value_is(value, OP_TO_GENERIC) && value->operation.space != SPACE_SHARED) ||
           (value_is(value, OP_FROM_GENERIC) && value->operation.space != SPACE_GLOBAL);
}

static bool is_half_of_grid_barrier(const Value *value, uint64_t *half)
{
    for (unsigned i = 0; value->kind == VALUE_UNKNOWN && i < value->instruction->source_count; i++)
        if (grid_barrier_register(&value->instruction->sources[i], half)) return true;
    return false;
}

void ssa_abstract(Ssa *ssa)
{
    for (uint32_t v = ssa->first_computed, count = ssa->values.count; v < count; v++) {
        const Value *value = ssa_value(ssa, v);
        uint64_t half;
        if (!value->instruction) continue;
        if (value->instruction->sign_bits) restore_signs_of_constants(ssa, value);
        if (only_renames_address(value))
            ssa_replace(ssa, v, value->arguments[0]);
        else if (is_half_of_grid_barrier(value, &half))
            ssa_replace(ssa, v, ssa_add_constant(ssa, half, value->bits));
    }
}
