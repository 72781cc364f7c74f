// What the model takes from assumptions, which check/assume has added as VALUE_ASSUME. In one such as `row[] < n`, a
// VALUE_INPUT of a loaded input stands for any entry: the search tests the first, and the prover covers each load.
#include "check/model/passes.h"

static Range range_where(Comparison comparison, Wide constant)
{
    switch (comparison) {
    case COMPARE_EQ: return range_of_constant(constant);
    case COMPARE_LT: return (Range){-RANGE_INFINITY, constant - 1};
    case COMPARE_LE: return (Range){-RANGE_INFINITY, constant};
    case COMPARE_GT: return (Range){constant + 1, RANGE_INFINITY};
    case COMPARE_GE: return (Range){constant, RANGE_INFINITY};
    default: return RANGE_ALL;
    }
}

// What the user states overrides what the kernel's use of an input only suggests: its sign, and its distance from
// the edge of its type.
static void restrict_input(Input *input, Range allowed, bool is_special)
{
    bool is_declared_signed = input->type && input->kind == SOURCE_SIGNED;
    if (!is_special && (allowed.high < input->full_range.low || (allowed.low < 0 && allowed.low > -RANGE_INFINITY))) {
        Wide lowest = is_declared_signed ? range_of_type(input->bytes * 8, true).low : 0;
        input->range.low = input->full_range.low = wide_min(input->range.low, lowest);
    }
    input->full_range = range_meet(input->full_range, allowed);
    if (allowed.low > input->range.high) input->range.high = input->full_range.high;
    input->range = range_meet(input->range, input->full_range);
    input->search_limit = wide_max(input->search_limit, input->range.low);
}

// A range holds for every load, so entries that the kernel may overwrite get none.
static Input *integer_input_of(const Model *model, const Value *value)
{
    uint32_t number = model_input_of(model, value);
    Input *input = number == NO_INDEX ? NULL : model_input(model, number);
    if (!input || (input->is_loaded && model->regions.items[input->region].is_written)) return NULL;
    return input_is_integer(input) ? input : NULL;
}

static void apply_comparison(Model *model, const Value *comparison)
{
    const Ssa *ssa = model->ssa;
    for (unsigned side = 0; side < 2; side++) {
        const Value *subject = ssa_argument(ssa, comparison, side), *bound = ssa_argument(ssa, comparison, !side);
        Comparison mode = comparison->operation.mode;
        uint64_t divisor;
        if (bound->kind != VALUE_CONSTANT) continue;
        Input *input = integer_input_of(model, subject);
        Wide constant = (int64_t)bound->constant;
        // `8 < n` is `-n < -8`.
        Range allowed = side ? range_negate(range_where(mode, -constant)) : range_where(mode, constant);
        if (input) restrict_input(input, allowed, !input_is_passed(model_input_of(model, subject)));
        if (mode != COMPARE_EQ || bound->constant || !value_is_with_constant(ssa, subject, OP_REM, &divisor)) continue;
        input = integer_input_of(model, ssa_argument(ssa, subject, 0));
        if (input && divisor && divisor <= UINT32_MAX && input->multiple_of <= UINT32_MAX)
            input->multiple_of *= divisor / wide_gcd(input->multiple_of, divisor);
    }
}

// An assumption may have narrowed the size that a thread's or a block's index stays below.
static void keep_below_size(const Model *model, Special special)
{
    Input *index = model_input(model, special);
    const Input *size = model_input(model, special_size_of(special));
    index->range.high = size->range.high - 1;
    index->full_range.high = size->full_range.high - 1;
}

// Narrows inputs by the conditions that need no proof to use: `n <= 4096` and `n % 16 == 0`.
void model_apply_assumptions(Model *model)
{
    const Ssa *ssa = model->ssa;
    bool *holds = ARENA_NEW(ssa->scratch, bool, ssa->values.count);
    for (uint32_t v = ssa_block(ssa, 0)->end; v-- > 0;) {
        const Value *value = ssa_value(ssa, v);
        if (value->kind == VALUE_ASSUME || (holds[v] && value_is(value, OP_AND)))
            for (uint32_t i = 0; i < value->argument_count; i++) holds[value->arguments[i]] = true;
        // This comes after model_classify_tables, since an assumption must not make a buffer a shape table.
        if (value_is_any_entry(model, value)) model_input(model, value->index)->matters = true;
        if (holds[v] && value_is(value, OP_COMPARE)) apply_comparison(model, value);
    }
    for (unsigned axis = 0; axis < 3; axis++) {
        keep_below_size(model, special_on_axis(FAMILY_THREAD_INDEX, axis));
        keep_below_size(model, special_on_axis(FAMILY_BLOCK_INDEX, axis));
    }
}

// Whether a condition says no more than the range of its input does.
static bool is_in_range(const Model *model, const Value *condition)
{
    if (!value_is(condition, OP_COMPARE) || condition->operation.mode == COMPARE_NE) return false;
    for (unsigned side = 0; side < 2; side++)
        if (ssa_argument(model->ssa, condition, !side)->kind == VALUE_CONSTANT &&
            integer_input_of(model, ssa_argument(model->ssa, condition, side)))
            return true;
    return false;
}

// The search lets a table's entries rise or change within their range. Where more than a range is assumed of them, it
// must keep them all equal to the first, which is the one that it tests.
void model_equalise_assumed_tables(Model *model)
{
    const Ssa *ssa = model->ssa;
    bool *is_beyond_range = ARENA_NEW(ssa->scratch, bool, ssa_block(ssa, 0)->end);
    for (uint32_t v = ssa_block(ssa, 0)->end; v-- > 0;) {
        const Value *value = ssa_value(ssa, v);
        if (value->kind == VALUE_ASSUME) is_beyond_range[v] = !is_in_range(model, ssa_argument(ssa, value, 0));
        if (!is_beyond_range[v]) continue;
        for (uint32_t i = 0; i < value->argument_count; i++) is_beyond_range[value->arguments[i]] = true;
        if (value_is_any_entry(model, value))
            model_input(model, value->index)->entries_may_differ = model_input(model, value->index)->is_data = false;
    }
}

const char *model_unusable_assumption(Arena *arena, const Model *model)
{
    for (uint32_t v = 0; v < model->ssa->first_computed; v++) {
        const Value *value = ssa_value(model->ssa, v);
        const Region *holder =
            value_is_any_entry(model, value) ? model_holder(model, model_input(model, value->index)) : NULL;
        if (holder && holder->is_written)
            return arena_format(arena, "the kernel may write to `%s`, so what is assumed of its entries proves nothing",
                                holder->name);
    }
    return NULL;
}
