// Decides, for each operation that interprets bits, whether a wrap before it counts. It does unless it changes
// nothing, takes a field, or is one of the few kinds that docs/rules.md sets aside. Where the code could mean either,
// the operation is ambiguous, and can be neither reported nor proved past.
#include "analysis/flows.h"

enum {
    IS_EXPOSED = 1, // it reaches an address, a test or a result by a way that no mixing is on
    IS_COUNTED = 2, // it reaches an address, a result or an index, and so is more than data
    IS_RING_POSITION = 4,
};

typedef struct {
    Model *model;
    const Ssa *ssa;
    Flows flows;
    Marks uses;
} Wraps;

static unsigned origin(const Wraps *wraps, const Value *value)
{
    return marks_of(&wraps->flows.origins, value);
}

static bool goes(const Wraps *wraps, const Value *value, unsigned flags)
{
    return marks_of(&wraps->flows.goes, value) & flags;
}

static bool is_mixing_step(const Wraps *wraps, const Value *value)
{
    unsigned flags = origin(wraps, value);
    return flags & IS_MIXED && !goes(wraps, value, flags & IS_SCRAMBLED ? GOES_WHOLE : GOES_OVER_HALF);
}

static unsigned uses_by(const void *context, const Value *user, uint32_t argument)
{
    const Wraps *wraps = context;
    unsigned own = marks_of(&wraps->uses, user);
    bool is_number = ssa_argument(wraps->ssa, user, argument)->bits > 1;
    if (user->kind == VALUE_OBSERVED) return IS_EXPOSED | (argument ? 0 : IS_COUNTED);
    if (user->kind == VALUE_ACCESS || user->kind == VALUE_STORE || user->kind == VALUE_ASSUME ||
        user->kind == VALUE_LOAD)
        return IS_EXPOSED | (is_number ? IS_COUNTED : 0);
    if (is_mixing_step(wraps, user)) return 0;
    bool is_counted = is_number && (own & IS_COUNTED || origin(wraps, user) & OF_INDEX);
    return (own & IS_EXPOSED) | (is_counted ? IS_COUNTED : 0);
}

// `(head + i) % capacity` is right or wrong by whether `head` is meant to pass 2^32, which the code does not say.
static void mark_ring_position(const Wraps *wraps, const Value *value)
{
    uint32_t dividend = shape_dividend(wraps->ssa, value);
    if (dividend == NO_INDEX) return;
    unsigned flags = wraps->flows.origins.of_value[dividend];
    if ((flags & (OF_FREE_INPUT | OF_SCALED_INPUT)) == OF_FREE_INPUT || (flags & (OF_DATA | OF_SIZE)) == OF_DATA)
        wraps->uses.of_value[dividend] |= IS_RING_POSITION;
}

// Counters that are meant to wrap are compared by their difference.
static bool is_distance_between_counters(const Wraps *wraps, const Value *value)
{
    if (!value_is(value, OP_SUB) || value->bits != 32 || goes(wraps, value, GOES_TO_ADDRESS)) return false;
    bool is_loaded = false;
    for (unsigned i = 0; i < 2; i++) {
        const Value *counter = ssa_argument(wraps->ssa, value, i);
        if ((counter->kind != VALUE_INPUT && counter->kind != VALUE_LOAD) || counter->index == NO_INDEX) return false;
        const Input *input = model_input(wraps->model, counter->index);
        if (counter->index < SPECIAL_INPUTS || (input->type && input->kind != SOURCE_UNSIGNED)) return false;
        is_loaded |= input->is_loaded;
    }
    return is_loaded;
}

static bool reads_only_mixed(const Wraps *wraps, const Value *value)
{
    bool reads_mixed = false;
    for (uint32_t i = 0; i < value->argument_count; i++) {
        const Value *argument = ssa_argument(wraps->ssa, value, i);
        if (!is_mixing_step(wraps, argument) && !value_is_leaf(argument)) return false;
        reads_mixed |= !value_is_leaf(argument);
    }
    return reads_mixed && !value_is(value, OP_WIDEN) && exact_reading(value->operation, 0) != READ_LOW_BITS;
}

static bool is_set_aside(const Wraps *wraps, const Value *value)
{
    return !(marks_of(&wraps->uses, value) & IS_EXPOSED) || is_mixing_step(wraps, value) ||
           is_distance_between_counters(wraps, value);
}

static bool is_work_on_data(const Wraps *wraps, const Value *value)
{
    unsigned flags = origin(wraps, value);
    if (flags & OF_FLOAT_BITS && !type_is_float(value->operation.type)) return !goes(wraps, value, GOES_AS_INTEGER);
    bool is_counted = marks_of(&wraps->uses, value) & IS_COUNTED;
    if (type_is_float(value->operation.type) && origin(wraps, ssa_argument(wraps->ssa, value, 0)) & OF_FLOAT_BITS)
        return true;
    return (flags & (OF_DATA | OF_INDEX)) == OF_DATA && !is_counted;
}

static bool is_word_of_chain(const Value *value)
{
    return (value_is(value, OP_ADD) || value_is(value, OP_SUB) || value_is(value, OP_MUL)) &&
           value->operation.mode == WORD_OF_CHAIN;
}

static bool loses_only_unread_bits(const Wraps *wraps, const Value *value)
{
    unsigned bits = exact_read_bits(value->operation, 0);
    if (value_resizes(value) && !value_is(value, OP_NARROW))
        return wraps->flows.demanded[value - wraps->ssa->values.items] <= bits;
    return (value_is(value, OP_SHR) || value_is(value, OP_DIV) || value_is(value, OP_REM)) &&
           flows_bits_demanded(&wraps->flows, value, 0) <= bits;
}

// `word << 24 >> 28` is how a bit-field is read, and `x << 8 >> 8` extends a sign.
static bool shifts_field_down(const Wraps *wraps, const Value *value)
{
    const Ssa *ssa = wraps->ssa;
    const Value *raised = value_is(value, OP_SHR) ? ssa_argument(ssa, value, 0) : value;
    if (raised == value || !value_is(raised, OP_SHL) || value_raises(ssa, raised)) return false;
    const Value *up = ssa_argument(ssa, raised, 1), *down = ssa_argument(ssa, value, 1);
    const Value *word = ssa_unresized(ssa, ssa_argument(ssa, raised, 0));
    bool is_packed = word->kind == VALUE_LOAD || (word->kind == VALUE_INPUT && word->index >= SPECIAL_INPUTS) ||
                     (origin(wraps, word) & (OF_DATA | OF_SIZE)) == OF_DATA;
    if (up->kind != VALUE_CONSTANT || down->kind != VALUE_CONSTANT) return is_packed;
    return is_packed ? down->constant >= up->constant : down->constant == up->constant;
}

// The optimiser also makes such a pair of a product, of a cast to a short, and of `__mul24`.
static bool may_shift_field_down(const Wraps *wraps, const Value *value)
{
    return !wraps->ssa->is_unoptimised && shifts_field_down(wraps, value) &&
           ssa_argument(wraps->ssa, value, 1)->kind == VALUE_CONSTANT;
}

// The optimiser tests bit 7 or 15 as the sign of a byte or a short.
static bool tests_one_bit(const Ssa *ssa, const Value *value)
{
    uint64_t bound;
    return !ssa->is_unoptimised && value_is_with_constant(ssa, value, OP_COMPARE, &bound) &&
           value->operation.from == TYPE_S16 && value_is(ssa_argument(ssa, value, 0), OP_NARROW) &&
           (bound == 0
                ? value->operation.mode == COMPARE_LT || value->operation.mode == COMPARE_GE
                : bound == UINT16_MAX && (value->operation.mode == COMPARE_GT || value->operation.mode == COMPARE_LE));
}

// How many bits it keeps of what may be a wider value, if it is a cast to under 32 or a mask that may be one.
static unsigned short_width(const Ssa *ssa, const Value *value)
{
    uint64_t mask;
    if (value_is_with_constant(ssa, value, OP_AND, &mask) && value->operation.mode == CUT_MAY_NARROW)
        return wide_bit_length(mask);
    unsigned bits = exact_read_bits(value->operation, 0);
    return exact_reading(value->operation, 0) != READ_LOW_BITS && bits < 32 ? bits : 0;
}

// A byte or a short of data is a number only if it is an index, and was not put together from bits.
static bool takes_bits_of_data(const Wraps *wraps, const Value *value, unsigned bits)
{
    const Ssa *ssa = wraps->ssa;
    const Value *source = ssa_unresized(ssa, ssa_argument(ssa, value, 0));
    // The optimiser scales an index before it cuts it.
    if (value_is(value, OP_AND) && value->operation.mode == CUT_MAY_NARROW && value_is(source, OP_SHL))
        source = ssa_unresized(ssa, ssa_argument(ssa, source, 0));
    if (origin(wraps, value) & OF_MIXING) return true;
    // A loop that shifts by 8 more on each trip takes every byte.
    if (bits <= 16 && value_is(source, OP_SHR) && ssa_block(ssa, value->block)->loop != NO_INDEX &&
        !value_is_leaf(ssa_argument(ssa, source, 1)))
        return true;
    if (bits > 16 || !(origin(wraps, value) & OF_DATA)) return false;
    bool bounds_index = goes(wraps, value, GOES_TO_BOUND) && marks_of(&wraps->uses, value) & IS_COUNTED;
    if (!goes(wraps, value, GOES_TO_ADDRESS) && !bounds_index) return !(origin(wraps, value) & OF_SIZE) || bits == 8;
    // The optimiser also cuts an index after it has shifted it down.
    uint64_t count;
    if (!ssa->is_unoptimised && value_is_with_constant(ssa, source, OP_SHR, &count) &&
        (count + bits == 8 || count + bits == 16))
        return false;
    if (source->kind == VALUE_LOAD) return source->bits == 8 && exact_reading(value->operation, 0) != READ_SIGNED;
    return !(origin(wraps, source) & OF_SIZE && value_is(source, OP_SHL)) &&
           (value_is(source, OP_XOR) || value_is(source, OP_NOT) || value_is(source, OP_OR) ||
            value_is(source, OP_SHL) || value_is(source, OP_SHR));
}

// A constant table has no type, so the instruction that widens an entry says what its sign is.
static bool widens_table_entry(const Wraps *wraps, const Value *value)
{
    const Value *source = ssa_argument(wraps->ssa, value, 0);
    const Region *region = value_is(value, OP_WIDEN) && source->kind == VALUE_LOAD
                               ? model_region_of(wraps->model, ssa_argument(wraps->ssa, source, 0))
                               : NULL;
    return region && region->kind == REGION_VARIABLE && region->variable->initializer;
}

static bool takes_field(const Wraps *wraps, const Value *value)
{
    unsigned bits = short_width(wraps->ssa, value);
    return shape_picks_fields(wraps->ssa, value) ||
           (shifts_field_down(wraps, value) && !may_shift_field_down(wraps, value)) ||
           tests_one_bit(wraps->ssa, value) || (bits && takes_bits_of_data(wraps, value, bits));
}

// The optimiser loads just the low half for `key & 0xffffffff`, as for `(unsigned)key`.
static bool may_mask_loaded(const Wraps *wraps, const Value *value)
{
    const Value *source = ssa_argument(wraps->ssa, value, 0);
    uint64_t mask;
    if (value_is(value, OP_WIDEN) && value->operation.from == TYPE_U32 && value_is(source, OP_NARROW)) {
        source = ssa_argument(wraps->ssa, source, 0);
    } else if (!value_is_with_constant(wraps->ssa, value, OP_AND, &mask) || !exact_bits_kept(value->operation, mask)) {
        return false;
    } else if (value_is(source, OP_SHL)) {
        source = ssa_argument(wraps->ssa, source, 0);
    }
    return source->kind == VALUE_LOAD && source->region == NO_REGION && value->instruction &&
           mask_reader_read(wraps->model->source, value->instruction);
}

static Ambiguity ambiguity_of(const Wraps *wraps, const Value *value)
{
    const Ssa *ssa = wraps->ssa;
    const Value *source = ssa_argument(ssa, value, 0);
    Reading reading = exact_reading(value->operation, 0);
    unsigned bits = short_width(ssa, value), flags = origin(wraps, value);
    if (marks_of(&wraps->uses, source) & IS_RING_POSITION &&
        !goes(wraps, value, value_is(value, OP_REM) ? 0 : GOES_UNREDUCED) &&
        (reading == READ_UNSIGNED || reading == READ_ZERO_EXTENDED) && !value_is(value, OP_COMPARE))
        return AMBIGUOUS_RING;
    // Sums of bytes alone are as often meant modulo 256.
    if (bits == 8 && (flags & (OF_DATA | OF_WORD)) == OF_DATA) return AMBIGUOUS_RING;
    if ((value_is(value, OP_AND) || value_is(value, OP_OR)) && value->operation.mode == CUT_MAY_NARROW)
        return AMBIGUOUS_MASK;
    if (ssa->is_unoptimised) return AMBIGUOUS_NOT;
    // The optimiser writes a mask of 8 or 16 ones as a narrowing and a widening too.
    bool may_be_mask = bits == 8 || (bits == 16 && reading != READ_SIGNED);
    return may_be_mask || may_shift_field_down(wraps, value) || may_mask_loaded(wraps, value) ? AMBIGUOUS_MASK
                                                                                              : AMBIGUOUS_NOT;
}

// Such an operation may add, or pass on a number that has wrapped, so its result has no bound in exact arithmetic.
static bool hides_arithmetic(const Value *value)
{
    if (value_is(value, OP_FUNNEL_LEFT)) return value->arguments[0] != value->arguments[1]; // or else it rotates
    if (value->kind != VALUE_UNKNOWN) return value_is(value, OP_LOGIC3) || value_is(value, OP_SUM_DIFFERENCE);
    Op op = value->operation.op;
    return op == OP_UNKNOWN || op == OP_ADD || op == OP_SUB || (op == OP_REDUCE && value->operation.mode == OP_ADD);
}

static void mark_float_index(Wraps *wraps, Value *value)
{
    unsigned flags = origin(wraps, value);
    if (!goes(wraps, value, GOES_AS_INTEGER | GOES_TO_BOUND)) ssa_let_wrap(wraps->model->ssa, value);
    bool is_whole = !(flags & OF_FLOAT) && goes(wraps, value, GOES_AS_INTEGER);
    value->operation.mode = is_whole ? FLOAT_OF_INTEGERS : flags & OF_SIZE ? FLOAT_OF_SCALED_INDEX : FLOAT_OF_DATA;
}

// The low half of an offset can be any 32 bits, though an index that is declared `int` is not negative.
static void free_low_half(const Wraps *wraps, const Value *value)
{
    uint32_t number = model_input_of(wraps->model, ssa_argument(wraps->ssa, value, 0));
    if (number == NO_INDEX || number < SPECIAL_INPUTS || !goes(wraps, value, GOES_WHOLE)) return;
    Input *input = model_input(wraps->model, number);
    if (input->bytes == 4 && input->full_range.high == INT32_MAX)
        input->range.high = input->full_range.high = input->search_limit = UINT32_MAX;
}

static void mark_integer_operation(Wraps *wraps, Value *value)
{
    Ssa *ssa = wraps->model->ssa;
    uint64_t mask;
    if (value_is(value, OP_WIDEN) && value->operation.mode == WIDEN_ANYHOW) return;
    if (value_is(value, OP_WIDEN) && value->operation.mode == WIDEN_LOW_HALF) {
        free_low_half(wraps, value);
        if (marks_of(&wraps->uses, value) & IS_EXPOSED) return;
    }
    // A pointer has no field in its low half.
    if (value_is_with_constant(ssa, value, OP_AND, &mask) && value->bits == 64 && value->region != NO_REGION &&
        exact_narrowing_mask(mask))
        value->operation.mode = CUT_NARROWS;
    // A thread's place in its block is taken apart all the time, and no cast to a short changes it.
    if (value_is_with_constant(ssa, value, OP_AND, &mask) && value->operation.mode == CUT_MAY_NARROW &&
        mask != UINT8_MAX && !(origin(wraps, value) & OF_GROWING))
        value->operation.mode = CUT_WRITTEN;
    bool is_harmless = is_word_of_chain(value) || widens_table_entry(wraps, value) ||
                       loses_only_unread_bits(wraps, value) || takes_field(wraps, value) ||
                       is_work_on_data(wraps, value) || reads_only_mixed(wraps, value);
    bool is_excused = is_set_aside(wraps, value);
    value->is_deliberate = is_excused && !is_word_of_chain(value) && !(origin(wraps, value) & OF_FLOAT_BITS);
    if (is_harmless || is_excused) {
        ssa_let_wrap(ssa, value);
        return;
    }
    Ambiguity ambiguity = ambiguity_of(wraps, value);
    if (ambiguity) ssa_leave_ambiguous(ssa, value, ambiguity);
}

void model_mark_wraps(Model *model)
{
    Ssa *ssa = model->ssa;
    Wraps wraps = {model, ssa, flows_find(model), marks_create(model)};
    for (uint32_t b = 0; b < ssa->blocks.count; b++)
        if (ssa_block(ssa, b)->ending == END_BRANCH) wraps.uses.of_value[ssa_block(ssa, b)->condition] = IS_EXPOSED;
    marks_spread_backward(&wraps.uses, uses_by, &wraps);
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) mark_ring_position(&wraps, ssa_value(ssa, v));
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) {
        Value *value = ssa_value(ssa, v);
        value->is_unbounded = value->bits == 32 && goes(&wraps, value, GOES_WHOLE) && hides_arithmetic(value);
        if (value_is_atomic_sum(value) && value->bits == 32) {
            value->is_counter = wraps.uses.of_value[v] & IS_EXPOSED && wraps.flows.demanded[v] >= value->bits;
            if (!goes(&wraps, value, GOES_UNREDUCED)) value->ambiguity = AMBIGUOUS_RING;
        }
        if (value->kind != VALUE_PURE || value->wraps) continue;
        if (converts_float_to_integer(value->operation)) mark_float_index(&wraps, value);
        if (type_is_integer(value->operation.from)) mark_integer_operation(&wraps, value);
    }
    arena_release(ssa->scratch);
}
