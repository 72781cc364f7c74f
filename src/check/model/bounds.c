// The `bounds` pass. It gives each input its plausible range, from its type, from how the kernel uses it, and from the
// hardware. docs/launches.md lists these premises.
#include "check/model/dividers.h"
#include "check/model/passes.h"
#include "check/model/plausible.h"
#include "check/model/value_flags.h"

enum {
    USE_SIGNED = 1, // it reaches, through arithmetic, an operation that reads it so
    USE_UNSIGNED = 2,
    USE_ZERO_EXTENDED = 4,
    USE_AS_SIZE = 8, // compared, divided or masked
    USES_THROUGH_ARITHMETIC = USE_SIGNED | USE_UNSIGNED | USE_ZERO_EXTENDED | USE_AS_SIZE,
    USE_SIGN_TEST = 16,
    USE_AT_LEAST_ONE = 32, // 1 is subtracted from it
    USE_NULL_TEST = 64,
    USE_AS_FIELDS = 128, // it is a small struct that is loaded whole, and taken apart
};

static unsigned uses_by_reading(const Value *user, unsigned argument)
{
    static const unsigned USES[] = {[READ_SIGNED] = USE_SIGNED,
                                    [READ_UNSIGNED] = USE_UNSIGNED,
                                    [READ_ZERO_EXTENDED] = USE_UNSIGNED | USE_ZERO_EXTENDED,
                                    [READ_EITHER] = 0};
    return USES[exact_reading(user->operation, argument)];
}

static unsigned uses_of_test(const Value *bound, unsigned uses)
{
    bool is_zero = value_is_constant(bound, 0), is_minus_one = value_is_constant(bound, low_mask(bound->bits));
    return (is_zero ? USE_NULL_TEST : 0U) | (uses & USE_SIGNED && (is_zero || is_minus_one) ? USE_SIGN_TEST : 0U);
}

static unsigned uses_of_argument(const void *context, const Value *user, uint32_t argument)
{
    const ValueFlags *all = context;
    const Ssa *ssa = all->model->ssa;
    unsigned own = value_flags_of(all, user);
    if (value_merges(user)) return own & ~(unsigned)USE_AT_LEAST_ONE;
    if (user->kind != VALUE_PURE) return 0;
    unsigned uses = uses_by_reading(user, argument);
    uint64_t constant;
    switch (value_integer_op(user)) {
    case OP_WIDEN: return uses | (own & (USE_AS_SIZE | USE_AT_LEAST_ONE));
    case OP_NARROW: return own & (USE_AS_SIZE | USE_AT_LEAST_ONE | USE_ZERO_EXTENDED);
    case OP_SHL: return argument ? uses | USE_AS_SIZE : own & USES_THROUGH_ARITHMETIC;
    case OP_ADD:
    case OP_SUB:
        if (value_is_with_constant(ssa, user, user->operation.op, &constant) &&
            sign_extend(constant, user->bits) == (value_is(user, OP_ADD) ? -1 : 1))
            uses |= USE_AT_LEAST_ONE;
        __attribute__((fallthrough));
    case OP_MUL:
    case OP_NEG:
    case OP_NOT:
    case OP_OR: return uses | (own & USES_THROUGH_ARITHMETIC);
    case OP_UNPACK: return uses | USE_AS_SIZE | (argument ? 0U : USE_AS_FIELDS);
    case OP_COMPARE: return uses | USE_AS_SIZE | uses_of_test(ssa_argument(ssa, user, !argument), uses);
    default: return uses | USE_AS_SIZE;
    }
}

// `n - 1` suggests that n is not 0. But compilers also compute it to count a loop's trips, behind a test for 0.
static bool is_at_least_one(unsigned uses)
{
    return uses & USE_AT_LEAST_ONE && !(uses & USE_NULL_TEST);
}

static void bound_integer(const Model *model, Input *input, unsigned uses)
{
    unsigned bits = input->bytes * 8;
    if (input->kind == SOURCE_UNKNOWN && uses & USE_AS_FIELDS && bits < 64) {
        input->kind = SOURCE_UNSIGNED;
        input->range = input->full_range = range_of_type(bits, false);
        input->search_limit = input->range.high;
        return;
    }
    bool is_declared = input->kind != SOURCE_UNKNOWN;
    if (!is_declared) input->kind = uses & USE_UNSIGNED && !(uses & USE_SIGNED) ? SOURCE_UNSIGNED : SOURCE_SIGNED;
    // Where the sign of an unsigned table entry is tested, the upper half of its type is for sentinels.
    bool is_signed = input->kind == SOURCE_SIGNED || bits == 64 || (input->is_loaded && uses & USE_SIGN_TEST);
    Wide high = input->kind == SOURCE_BOOL ? 1 : range_of_type(bits, is_signed).high,
         margin = bits == 32 ? EDGE_MARGIN : 0;
    const Region *holder = model_holder(model, input);
    bool is_argument = !input->is_loaded || (holder && holder->kind == REGION_PARAMETER);
    // A signed parameter that is only added and zero-extended is an offset, which may well be negative.
    bool may_be_negative = is_declared && input->kind == SOURCE_SIGNED && is_argument && uses & USE_ZERO_EXTENDED &&
                           !(uses & (USE_AS_SIZE | USE_AT_LEAST_ONE));
    Wide low = is_at_least_one(uses);
    input->full_range = (Range){may_be_negative ? -high : low, high};
    input->range = (Range){may_be_negative ? margin - high : low, high - margin};
    input->search_limit = is_declared || bits < 32 ? high : range_of_type(bits, true).high - margin;
}

static void bound_special(Model *model, uint32_t special, Wide high)
{
    Input *input = model_input(model, special);
    input->range = input->full_range = special_is_position(special) ? (Range){0, high - 1} : (Range){1, high};
    input->search_limit = high;
    // The grid's width is a 32-bit input like any other.
    if (high == MAX_GRID_X) input->range.high -= EDGE_MARGIN;
}

static bool reads_special(const Ssa *ssa, Special special)
{
    return ssa->specials_read >> special & 1;
}

// A side that the kernel never reads is 1.
static void bound_block(Model *model, unsigned axis, bool is_read)
{
    const uint32_t *required = model->ssa->program->required_block;
    Special index = special_on_axis(FAMILY_THREAD_INDEX, axis), side = special_size_of(index);
    is_read |= reads_special(model->ssa, index) || reads_special(model->ssa, side);
    Wide threads = is_read ? wide_min(model->max_block_threads, max_block_size(axis)) : 1;
    if (required[0]) threads = wide_min(wide_max(required[axis], 1), MAX_BLOCK_THREADS);
    bound_special(model, index, threads);
    bound_special(model, side, threads);
    Input *size = model_input(model, side);
    if (required[0]) size->range.low = size->full_range.low = threads;
}

// A side that the kernel never reads is one cluster.
static void bound_grid(Model *model, unsigned axis)
{
    Special index = special_on_axis(FAMILY_BLOCK_INDEX, axis), side = special_size_of(index);
    bool is_read = reads_special(model->ssa, index) || reads_special(model->ssa, side);
    Wide cluster = wide_min(wide_max(model->ssa->program->cluster[axis], 1), MAX_GRID_YZ);
    Wide blocks = is_read ? max_grid_size(axis) : cluster;
    bound_special(model, index, blocks);
    bound_special(model, side, blocks);
    Input *size = model_input(model, side);
    size->range.low = size->full_range.low = size->multiple_of = cluster;
}

static void bound_launch(Model *model)
{
    const Ssa *ssa = model->ssa;
    uint32_t declared = ssa->program->max_block_threads;
    model->max_block_threads = declared && declared < MAX_BLOCK_THREADS ? declared : MAX_BLOCK_THREADS;
    // A kernel that reads its lane, or takes its index from an atomic counter, has many threads without threadIdx.
    bool has_threads = reads_special(ssa, SPECIAL_LANEID);
    for (uint32_t v = 0; v < ssa->values.count; v++) has_threads |= value_is_atomic_sum(ssa_value(ssa, v));
    for (unsigned axis = 0; axis < 3; axis++) {
        bound_block(model, axis, has_threads && axis == 0);
        bound_grid(model, axis);
    }
    bound_special(model, SPECIAL_LANEID, WARP_THREADS);
}

// A load often has an untyped `.b32`, so it is the input's users that say whether it is a float.
static void note_float_uses(Model *model, const Value *user)
{
    for (uint32_t i = 0; user->kind == VALUE_PURE && i < user->argument_count; i++) {
        const Value *argument = ssa_argument(model->ssa, user, i);
        Type type = operation_source_type(user->operation, i);
        while (value_is(argument, OP_SELECT)) argument = ssa_argument(model->ssa, argument, 0);
        if (!type_is_float(type) || value_input(argument) == NO_INDEX) continue;
        Input *input = model_input(model, argument->index);
        if (input->kind == SOURCE_UNKNOWN) input->kind = SOURCE_FLOAT;
        if (type_bits(type) == input->bytes * 8) input->float_type = type;
    }
}

static void bound_magic(Model *model, Input *part)
{
    Input *divisor = model_input(model, part->divisor);
    part->range = part->full_range = (Range){0, part->magic == MAGIC_SHIFT ? 32 : UINT32_MAX};
    divisor->matters |= part->matters;
    divisor->range.low = divisor->full_range.low = 1;
    divisor->search_limit = wide_min(divisor->search_limit, INT32_MAX - EDGE_MARGIN);
}

// Without types, a lone word at the start of an aligned eight may be the low half of a 64-bit member.
static void note_possible_half(Model *model, const Input *input)
{
    const Region *holder = model_holder(model, input);
    if (input->type || input->is_loaded || !holder || input->bytes != 4 || input->offset % 8) return;
    if (!holder->variable->is_array || holder->variable->alignment < 8 || !input_is_integer(input)) return;
    for (uint32_t i = 0; i < holder->inputs.count; i++)
        if (model_input(model, holder->inputs.items[i])->offset == input->offset + 4) return;
    ssa_note_unmodelled(model->ssa, NULL,
                        arena_format(model->ssa->arena,
                                     "without types, `%s` cannot be told from half of a 64-bit member", input->name));
}

void model_bound_inputs(Model *model)
{
    const Ssa *ssa = model->ssa;
    model_link_dividers(model);
    ValueFlags uses = value_flags_create(model);
    value_flags_backward(&uses, uses_of_argument, &uses, 0);
    unsigned *input_uses = ARENA_NEW(ssa->scratch, unsigned, model->inputs.count);
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        note_float_uses(model, value);
        model->converts_floats |=
            value->kind == VALUE_PURE && type_is_float(value->operation.from) && type_is_integer(value->operation.type);
        if (value_input(value) == NO_INDEX) continue;
        input_uses[value->index] |= uses.of_value[v];
        model_input(model, value->index)->matters |= !value_is_any_entry(model, value);
    }
    bound_launch(model);
    for (uint32_t i = SPECIAL_INPUTS; i < model->inputs.count; i++) {
        Input *input = model_input(model, i);
        input->may_be_null = input->kind == SOURCE_POINTER && input_uses[i] & USE_NULL_TEST;
        model->wants_types |= input->matters && !input->type && input->region != NO_REGION && input_is_integer(input);
        if (input->matters) note_possible_half(model, input);
        if (input_is_integer(input))
            bound_integer(model, input, input_uses[i]);
        else
            input->range = input->full_range =
                (Range){0, wide_power(input->kind == SOURCE_POINTER ? POINTER_BITS : input->bytes * 8) - 1};
        if (input->kind == SOURCE_POINTER) input->multiple_of = POINTER_ALIGNMENT;
    }
    for (uint32_t i = SPECIAL_INPUTS; i < model->inputs.count; i++)
        if (model_input(model, i)->magic) bound_magic(model, model_input(model, i));
    model_admit_sentinels(model);
    model_align_strides(model);
    model_classify_tables(model);
    model_apply_assumptions(model);
    arena_release(ssa->scratch);
}
