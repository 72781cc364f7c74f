#include "check/search/choice.h"

#include <math.h>
#include <string.h>

#include "check/model/dividers.h"
#include "check/model/plausible.h"
#include "ir/code/rounding.h"

// Scales and data are modest, so that a float alone never makes an index huge. The rest are for passing thresholds.
static const double USUAL_FLOATS[] = {1, 0.5, 2, 0, -1, 0x1p15, 0x1p-20, -0x1p15, NAN};

Choice choice_create(Arena *arena, const Model *model)
{
    return (Choice){
        .model = model, .values = ARENA_NEW(arena, Wide, 2 * (size_t)model->inputs.count), .multiple_of = 1};
}

void choice_copy(Choice *to, const Choice *from)
{
    Wide *values = memcpy(to->values, from->values, choice_variable_count(from) * sizeof *values);
    *to = *from;
    to->values = values;
}

static Range plausible_range(const Choice *choice, uint32_t variable)
{
    const Input *input = choice_input(choice, variable);
    bool is_step = choice_is_step(choice, variable);
    if (input->kind == SOURCE_POINTER) return is_step ? (Range){0, 0} : (Range){!input->may_be_null, 1};
    size_t floats = input->is_loaded && !choice->model->converts_floats ? COUNT_OF(USUAL_FLOATS) : MODEST_FLOATS;
    if (input->kind == SOURCE_FLOAT) return (Range){0, is_step ? 0 : floats - 1};
    Range range = choice->with_edges ? input->full_range : input->range;
    range.high = wide_max(range.low, wide_min(range.high, input->search_limit));
    if (is_step) return (Range){0, input->entries_may_differ ? range.high : 0};
    if (!choice->with_negatives && !input->has_negative_sentinel && range.high >= 0) range.low = wide_max(range.low, 0);
    return range;
}

static Wide clamp_to(Range range, Wide value)
{
    return wide_min(wide_max(value, range.low), range.high);
}

Range choice_range(const Choice *choice, uint32_t variable)
{
    Range range = plausible_range(choice, variable);
    if (!choice->limits) return range;
    return (Range){clamp_to(range, choice->limits[variable].low), clamp_to(range, choice->limits[variable].high)};
}

bool choice_is_free(const Choice *choice, uint32_t variable)
{
    const Input *input = choice_input(choice, variable);
    Range range = choice_range(choice, variable);
    return (input->matters || variable_is_builtin(variable)) && variable != SPECIAL_LANEID && !input->magic &&
           range.low < range.high;
}

static Wide nearest_allowed(const Choice *choice, uint32_t variable, Wide value)
{
    const Input *input = choice_input(choice, variable);
    Range range = choice_range(choice, variable);
    Wide multiple = input_is_integer(input) ? input->multiple_of : 1;
    Wide round = !variable_is_builtin(variable) ? choice->multiple_of
                 : variable == SPECIAL_NTID_X   ? wide_min(choice->multiple_of, WARP_THREADS)
                                                : 1;
    while (round > 1 && round > range.high) round /= 2;
    if (input_is_integer(input) && range.low < range.high) multiple *= round / wide_gcd(multiple, round);
    value = clamp_to(range, value);
    if (multiple == 1) return value;
    // Rounds away from the present value: in multiples of 4, a request to go from 8 to 9 gives 12 and not 8 again.
    bool rounds_down = value < choice->values[variable] && value >= multiple;
    Wide rounded = multiple * (rounds_down ? wide_floor_divide(value, multiple) : wide_ceiling_divide(value, multiple));
    rounded += rounded > range.high ? -multiple : rounded < range.low ? multiple : 0;
    // With no multiple in the range, the assumption that asks for one fails.
    return range_contains(range, range_of_constant(rounded)) ? rounded : value;
}

static Wide block_threads(const Choice *choice)
{
    return choice->values[SPECIAL_NTID_X] * choice->values[SPECIAL_NTID_Y] * choice->values[SPECIAL_NTID_Z];
}

static void resize_block(Choice *choice, uint32_t axis, Wide size)
{
    choice_block_size(choice)[axis] = nearest_allowed(choice, special_on_axis(FAMILY_BLOCK_SIZE, axis), size);
    // If the block now has too many threads, halves the other two sides first, and this one last.
    for (uint32_t k = 1; k <= 3; k++) {
        uint32_t side = special_on_axis(FAMILY_BLOCK_SIZE, (axis + k) % 3);
        while (block_threads(choice) > choice->model->max_block_threads) {
            Wide smaller = nearest_allowed(choice, side, choice->values[side] / 2);
            if (smaller >= choice->values[side]) break;
            choice->values[side] = smaller;
        }
    }
    for (uint32_t k = 0; k < 3; k++)
        choice_thread_index(choice)[k] =
            wide_max(wide_min(choice_thread_index(choice)[k], choice_block_size(choice)[k] - 1), 0);
}

static void set_thread_index(Choice *choice, uint32_t axis, Wide index)
{
    Wide size = choice_block_size(choice)[axis];
    choice_thread_index(choice)[axis] = index;
    resize_block(choice, axis, index < size ? size : wide_power(wide_bit_length(index)));
}

// With clusters the grid is a multiple of their size, and any block of the last cluster counts.
static bool is_last_block(const Choice *choice, uint32_t axis)
{
    Wide cluster = choice_input(choice, special_on_axis(FAMILY_GRID_SIZE, axis))->multiple_of;
    return choice_block_index(choice)[axis] + cluster >= choice_grid_size(choice)[axis];
}

static void set_block_index(Choice *choice, uint32_t axis, Wide index)
{
    Wide *size = &choice_grid_size(choice)[axis];
    if (is_last_block(choice, axis) || index >= *size)
        *size = nearest_allowed(choice, special_on_axis(FAMILY_GRID_SIZE, axis), index + 1);
    choice_block_index(choice)[axis] = wide_min(index, *size - 1);
}

static void resize_grid(Choice *choice, uint32_t axis, Wide size)
{
    Wide *index = &choice_block_index(choice)[axis];
    bool was_last = is_last_block(choice, axis);
    size = choice_grid_size(choice)[axis] = nearest_allowed(choice, special_on_axis(FAMILY_GRID_SIZE, axis), size);
    *index = was_last ? size - 1 : wide_min(*index, size - 1);
}

bool choice_set(Choice *choice, uint32_t variable, Wide value)
{
    Wide old = choice->values[variable];
    value = nearest_allowed(choice, variable, value);
    switch (special_family(variable)) {
    case FAMILY_THREAD_INDEX: set_thread_index(choice, special_axis(variable), value); break;
    case FAMILY_BLOCK_SIZE: resize_block(choice, special_axis(variable), value); break;
    case FAMILY_BLOCK_INDEX: set_block_index(choice, special_axis(variable), value); break;
    case FAMILY_GRID_SIZE: resize_grid(choice, special_axis(variable), value); break;
    case FAMILY_NONE: choice->values[variable] = value; break;
    }
    return choice->values[variable] != old;
}

uint64_t choice_float_bits(const Input *input, double value)
{
    Type type = input->float_type   ? input->float_type
                : input->bytes == 8 ? TYPE_F64
                : input->bytes == 4 ? TYPE_F32
                                    : TYPE_F16;
    Type element = type == TYPE_F16X2 ? TYPE_F16 : type == TYPE_BF16X2 ? TYPE_BF16 : type;
    uint64_t sources[MAX_PURE_SOURCES] = {double_bits(value)};
    uint64_t bits = element == TYPE_F64
                        ? sources[0]
                        : operation_evaluate(converting_operation(OP_CONVERT, element, TYPE_F64), sources);
    return (element == type ? bits : bits << 16 | bits) & low_mask(input->bytes * 8);
}

Wide choice_value(const Choice *choice, uint32_t number)
{
    const Input *input = model_input(choice->model, number);
    if (input->kind == SOURCE_FLOAT) return choice_float_bits(input, USUAL_FLOATS[choice->values[number]]);
    return input->magic ? model_magic_value(input, wide_max(choice->values[input->divisor], 1))
                        : choice->values[number];
}

Wide choice_late_value(const Choice *choice, uint32_t number)
{
    const Input *input = model_input(choice->model, number);
    bool is_higher = choice->late_data == LATE_HIGHER;
    if (input->kind == SOURCE_FLOAT) return choice_float_bits(input, is_higher ? 0x1p15 : -0x1p15);
    return is_higher ? wide_min(choice->values[number] + 1, input->range.high) : input->range.low;
}

bool choice_block_is_allowed(const Choice *choice)
{
    return block_threads(choice) <= choice->model->max_block_threads;
}
