#include "check/search/choice.h"

#include <math.h>
#include <string.h>

#include "check/model/plausible.h"
#include "ir/code/rounding.h"

// Scales and data are modest, so that a float alone never makes an index huge. The rest are for passing thresholds.
static const double USUAL_FLOATS[] = {1, 0.5, 2, 0, -1, 0x1p15, 0x1p-20, -0x1p15, NAN};

Choice choice_create(Arena *arena, const Model *model)
{
    return (Choice){.model = model, .dials = ARENA_NEW(arena, Wide, 2 * (size_t)model->inputs.count), .multiple_of = 1};
}

void choice_copy(Choice *to, const Choice *from)
{
    Wide *dials = memcpy(to->dials, from->dials, choice_dial_count(from) * sizeof *dials);
    *to = *from;
    to->dials = dials;
}

static Range plausible_range(const Choice *choice, uint32_t dial)
{
    const Input *input = model_input(choice->model, choice_input_of(choice, dial));
    if (input->kind == SOURCE_POINTER)
        return dial < choice->model->inputs.count ? (Range){!input->may_be_null, 1} : (Range){0, 0};
    size_t floats = input->is_loaded && !choice->model->converts_floats ? COUNT_OF(USUAL_FLOATS) : MODEST_FLOATS;
    if (input->kind == SOURCE_FLOAT) return (Range){0, dial < choice->model->inputs.count ? floats - 1 : 0};
    Range range = choice->with_edges ? input->full_range : input->range;
    range.high = wide_max(range.low, wide_min(range.high, input->search_limit));
    if (dial >= choice->model->inputs.count) return (Range){0, input->may_rise ? range.high : 0};
    if (!choice->with_negatives && !input->has_negative_sentinel && range.high >= 0) range.low = wide_max(range.low, 0);
    return range;
}

static Wide clamp_to(Range range, Wide value)
{
    return wide_min(wide_max(value, range.low), range.high);
}

Range choice_range(const Choice *choice, uint32_t dial)
{
    Range range = plausible_range(choice, dial);
    if (!choice->limits) return range;
    return (Range){clamp_to(range, choice->limits[dial].low), clamp_to(range, choice->limits[dial].high)};
}

bool choice_is_free(const Choice *choice, uint32_t dial)
{
    const Input *input = model_input(choice->model, choice_input_of(choice, dial));
    Range range = choice_range(choice, dial);
    return (input->matters || dial < SPECIAL_LANEID) && dial != SPECIAL_LANEID && !input->magic &&
           range.low < range.high;
}

static Wide nearest_allowed(const Choice *choice, uint32_t dial, Wide value)
{
    const Input *input = model_input(choice->model, choice_input_of(choice, dial));
    Range range = choice_range(choice, dial);
    Wide multiple = input_is_integer(input) ? input->multiple_of : 1;
    Wide round = dial >= SPECIAL_INPUTS   ? choice->multiple_of
                 : dial == SPECIAL_NTID_X ? wide_min(choice->multiple_of, WARP_THREADS)
                                          : 1;
    while (round > 1 && round > range.high) round /= 2;
    if (input_is_integer(input) && range.low < range.high) multiple *= round / wide_gcd(multiple, round);
    value = clamp_to(range, value);
    if (multiple == 1) return value;
    // Away from the present value, so that a small move still moves.
    Wide rounded =
        (value < choice->dials[dial] && value >= multiple ? wide_floor_divide : wide_ceiling_divide)(value, multiple) *
        multiple;
    rounded += rounded > range.high ? -multiple : rounded < range.low ? multiple : 0;
    // With no multiple in the range, the assumption that asks for one fails.
    return range_contains(range, range_of_constant(rounded)) ? rounded : value;
}

static Wide block_threads(const Choice *choice)
{
    return choice->dials[SPECIAL_NTID_X] * choice->dials[SPECIAL_NTID_Y] * choice->dials[SPECIAL_NTID_Z];
}

static void resize_block(Choice *choice, uint32_t axis, Wide size)
{
    Wide *dials = choice->dials;
    dials[SPECIAL_NTID_X + axis] = nearest_allowed(choice, SPECIAL_NTID_X + axis, size);
    // The other sides give way first.
    for (uint32_t k = 1; k <= 3; k++) {
        uint32_t side = SPECIAL_NTID_X + (axis + k) % 3;
        while (block_threads(choice) > choice->model->max_block_threads) {
            Wide smaller = nearest_allowed(choice, side, dials[side] / 2);
            if (smaller >= dials[side]) break;
            dials[side] = smaller;
        }
    }
    for (uint32_t k = 0; k < 3; k++)
        dials[SPECIAL_TID_X + k] = wide_max(wide_min(dials[SPECIAL_TID_X + k], dials[SPECIAL_NTID_X + k] - 1), 0);
}

bool choice_set(Choice *choice, uint32_t dial, Wide value)
{
    Wide *dials = choice->dials, old = dials[dial];
    uint32_t axis = dial % 3;
    value = nearest_allowed(choice, dial, value);
    if (dial >= SPECIAL_LANEID) {
        dials[dial] = value;
    } else if (dial >= SPECIAL_CTAID_X) {
        Wide *index = &dials[SPECIAL_CTAID_X + axis], *size = &dials[SPECIAL_NCTAID_X + axis];
        Wide cluster = model_input(choice->model, SPECIAL_NCTAID_X + axis)->multiple_of;
        bool is_last = *index + cluster >= *size, sets_size = dial >= SPECIAL_NCTAID_X;
        if (sets_size || is_last || value >= *size)
            *size = nearest_allowed(choice, SPECIAL_NCTAID_X + axis, value + !sets_size);
        *index = wide_min(!sets_size ? value : is_last ? *size : *index, *size - 1);
    } else if (dial >= SPECIAL_NTID_X) {
        resize_block(choice, axis, value);
    } else {
        dials[dial] = value;
        Wide size = dials[SPECIAL_NTID_X + axis];
        resize_block(choice, axis, value < size ? size : wide_power(wide_bit_length(value)));
    }
    return dials[dial] != old;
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
    if (input->kind == SOURCE_FLOAT) return choice_float_bits(input, USUAL_FLOATS[choice->dials[number]]);
    return input->magic ? model_magic_value(input, wide_max(choice->dials[input->divisor], 1)) : choice->dials[number];
}

Wide choice_late_value(const Choice *choice, uint32_t number)
{
    const Input *input = model_input(choice->model, number);
    bool is_higher = choice->late_data == LATE_HIGHER;
    if (input->kind == SOURCE_FLOAT) return choice_float_bits(input, is_higher ? 0x1p15 : -0x1p15);
    return is_higher ? wide_min(choice->dials[number] + 1, input->range.high) : input->range.low;
}

bool choice_grid_is_allowed(const Choice *choice)
{
    return block_threads(choice) <= choice->model->max_block_threads;
}
