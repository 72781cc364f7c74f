// Gives each input its plausible range, from its type, from how the kernel uses it, and from the hardware.
#include "check/model/assumed.h"
#include "check/model/plausible.h"
#include "ir/code/exact.h"

enum {
    USE_SIGNED = 1, // it reaches, through arithmetic, an operation that reads it so
    USE_UNSIGNED = 2,
    USE_ZERO_EXTENDED = 4,
    USE_AS_SIZE = 8, // compared, divided or masked
    USES_THROUGH_ARITHMETIC = 15,
    USE_SIGN_TEST = 16,
    USE_AT_LEAST_ONE = 32, // 1 is subtracted from it, or it divides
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

static unsigned uses_of_argument(const Ssa *ssa, const Value *user, unsigned argument, unsigned own)
{
    if (user->kind == VALUE_PHI || user->kind == VALUE_SHUFFLE || value_is(user, OP_SELECT))
        return own & ~(unsigned)USE_AT_LEAST_ONE;
    if (user->kind != VALUE_PURE) return 0;
    unsigned uses = uses_by_reading(user, argument);
    uint64_t constant;
    switch (value_is(user, user->operation.op) ? user->operation.op : OP_UNKNOWN) {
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

static uint8_t *find_uses(const Ssa *ssa)
{
    uint8_t *uses = ARENA_NEW(ssa->scratch, uint8_t, ssa->values.count);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t v = ssa->values.count; v-- > 0;) {
            const Value *user = ssa_value(ssa, v);
            for (uint32_t i = 0; i < user->argument_count; i++) {
                uint32_t argument = user->arguments[i];
                uint8_t more = (uint8_t)(uses[argument] | uses_of_argument(ssa, user, i, uses[v]));
                changed |= argument >= v && more != uses[argument];
                uses[argument] = more;
            }
        }
    }
    return uses;
}

// Compilers also subtract 1 to count a loop's trips, behind a test for zero that shows zero to be expected.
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
    bool is_argument = !input->is_loaded ||
                       (input->region != NO_INDEX && model->regions.items[input->region].kind == REGION_PARAMETER);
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

static void bound_dimensions(Model *model)
{
    const Program *program = model->ssa->program;
    uint32_t read = model->ssa->specials_read;
    // Threads that draw their places from a counter need no index of their own.
    bool draws = false;
    for (uint32_t v = 0; v < model->ssa->values.count; v++) draws |= value_is_atomic_sum(ssa_value(model->ssa, v));
    if (read >> SPECIAL_LANEID & 1 || draws) read |= 1U << SPECIAL_TID_X;
    model->max_block_threads = (uint32_t)wide_min(
        program->max_block_threads ? program->max_block_threads : MAX_BLOCK_THREADS, MAX_BLOCK_THREADS);
    for (uint32_t axis = 0; axis < 3; axis++) {
        Wide threads = wide_min(model->max_block_threads, axis == 2 ? MAX_BLOCK_Z : MAX_BLOCK_THREADS);
        if (!(read >> axis & (1U << SPECIAL_TID_X | 1U << SPECIAL_NTID_X))) threads = 1;
        if (program->required_block[0])
            threads = wide_min(wide_max(program->required_block[axis], 1), MAX_BLOCK_THREADS);
        bound_special(model, SPECIAL_TID_X + axis, threads);
        bound_special(model, SPECIAL_NTID_X + axis, threads);
        Input *size = model_input(model, SPECIAL_NTID_X + axis);
        if (program->required_block[0]) size->range.low = size->full_range.low = threads;
        bool has_grid = read >> axis & (1U << SPECIAL_CTAID_X | 1U << SPECIAL_NCTAID_X);
        Wide cluster = wide_min(wide_max(program->cluster[axis], 1), MAX_GRID_YZ);
        Wide blocks = !has_grid ? cluster : axis ? MAX_GRID_YZ : MAX_GRID_X;
        bound_special(model, SPECIAL_CTAID_X + axis, blocks);
        bound_special(model, SPECIAL_NCTAID_X + axis, blocks);
        Input *grid = model_input(model, SPECIAL_NCTAID_X + axis);
        grid->range.low = grid->full_range.low = grid->multiple_of = cluster;
    }
    bound_special(model, SPECIAL_LANEID, WARP_THREADS);
}

// Loads are often of plain bits, so an input's first user says whether it is a float.
static void note_float_uses(Model *model, const Value *user)
{
    for (uint32_t i = 0; user->kind == VALUE_PURE && i < user->argument_count; i++) {
        const Value *argument = ssa_argument(model->ssa, user, i);
        Type type = operation_source_type(user->operation, i);
        while (value_is(argument, OP_SELECT)) argument = ssa_argument(model->ssa, argument, 0);
        if (!type_is_float(type) || (argument->kind != VALUE_INPUT && argument->kind != VALUE_LOAD) ||
            argument->index == NO_INDEX)
            continue;
        Input *input = model_input(model, argument->index);
        if (input->kind == SOURCE_UNKNOWN) input->kind = SOURCE_FLOAT;
        if (type_bits(type) == input->bytes * 8) input->float_type = type;
    }
}

// Finds a difference of two entries of one table; `not` and `add` subtract too.
static void note_offset_table(Model *model, const Value *user)
{
    if (!value_is(user, OP_SUB) && !value_is(user, OP_ADD)) return;
    uint32_t inputs[2];
    unsigned negations = !value_is(user, OP_ADD);
    for (unsigned i = 0; i < 2; i++) {
        const Value *entry = ssa_argument(model->ssa, user, i);
        negations += value_is(entry, OP_NOT);
        inputs[i] = model_input_of(model, value_is(entry, OP_NOT) ? ssa_argument(model->ssa, entry, 0) : entry);
    }
    if (negations != 1 || inputs[0] == NO_INDEX || inputs[0] != inputs[1]) return;
    Input *table = model_input(model, inputs[0]);
    table->may_rise = true;
    table->is_offset_table = table->bytes > 1; // bytes are pixels or text
}

// `part[u] != part[v]`, or `for (e = start[v]; e < start[v + 1]; e++)`.
static void note_compared_entries(Model *model, const Value *test)
{
    const Ssa *ssa = model->ssa;
    uint32_t left = value_is(test, OP_COMPARE) ? model_input_of(model, ssa_argument(ssa, test, 0)) : NO_INDEX;
    if (left != NO_INDEX && left == model_input_of(model, ssa_argument(ssa, test, 1)) &&
        model_input(model, left)->is_loaded)
        model_input(model, left)->may_rise = true;
    for (unsigned side = 0; value_is(test, OP_COMPARE) && side < 2; side++) {
        const Value *moving = ssa_unresized(ssa, ssa_argument(ssa, test, side));
        if (value_is(moving, OP_ADD)) moving = ssa_unresized(ssa, ssa_argument(ssa, moving, 0));
        if (!ssa_is_loop_phi(ssa, moving)) continue;
        const Value *first = ssa_unresized(ssa, ssa_argument(ssa, moving, 0));
        uint32_t table = model_input_of(model, ssa_argument(ssa, test, !side));
        for (unsigned i = 0; table != NO_INDEX && model_input(model, table)->is_loaded && i <= value_is(first, OP_ADD);
             i++)
            model_input(model, table)->may_rise |=
                model_input_of(model, value_is(first, OP_ADD) ? ssa_argument(ssa, first, i) : first) == table;
    }
}

static void note_sought_value(Model *model, const Value *test)
{
    uint64_t constant;
    if (!value_is_with_constant(model->ssa, test, OP_COMPARE, &constant) || test->operation.mode > COMPARE_NE) return;
    uint32_t input = model_input_of(model, ssa_argument(model->ssa, test, 0));
    if (input != NO_INDEX && model_input(model, input)->is_loaded) model_input(model, input)->sought = constant;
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
static void doubt_half_of_member(Model *model, const Input *input)
{
    if (input->type || input->is_loaded || input->region == NO_REGION || input->bytes != 4 || input->offset % 8) return;
    const Region *holder = &model->regions.items[input->region];
    if (!holder->variable->is_array || holder->variable->alignment < 8 || !input_is_integer(input)) return;
    for (uint32_t i = 0; i < holder->inputs.count; i++)
        if (model_input(model, holder->inputs.items[i])->offset == input->offset + 4) return;
    ssa_doubt(model->ssa, NULL,
              arena_format(model->ssa->arena, "without types, `%s` cannot be told from half of a 64-bit member",
                           input->name));
}

void model_bound_inputs(Model *model)
{
    const Ssa *ssa = model->ssa;
    model_link_dividers(model);
    const uint8_t *uses = find_uses(ssa);
    unsigned *input_uses = ARENA_NEW(ssa->scratch, unsigned, model->inputs.count);
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        note_float_uses(model, value);
        note_offset_table(model, value);
        note_sought_value(model, value);
        note_compared_entries(model, value);
        model->converts_floats |=
            value->kind == VALUE_PURE && type_is_float(value->operation.from) && type_is_integer(value->operation.type);
        if ((value->kind != VALUE_INPUT && value->kind != VALUE_LOAD) || value->index == NO_INDEX) continue;
        input_uses[value->index] |= uses[v];
        model_input(model, value->index)->matters |= !value_is_any_entry(model, value);
    }
    bound_dimensions(model);
    for (uint32_t i = SPECIAL_INPUTS; i < model->inputs.count; i++) {
        Input *input = model_input(model, i);
        input->may_be_null = input->kind == SOURCE_POINTER && input_uses[i] & USE_NULL_TEST;
        model->wants_types |= input->matters && !input->type && input->region != NO_REGION && input_is_integer(input);
        if (input->matters) doubt_half_of_member(model, input);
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
    model_find_shape_tables(model);
    model_apply_assumptions(model);
    arena_release(ssa->scratch);
}
