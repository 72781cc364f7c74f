#include "check/model/flows.h"

#include "check/model/induction.h"
#include "check/model/patterns.h"
#include "ir/idioms/division.h"

enum { SHORT_SHIFT = 8, ROLLING_VISITS = 64, HASH_DEPTH = 4 };
enum {
    GOES_TO_ANY_ADDRESS = GOES_TO_ADDRESS | GOES_WHOLE | GOES_OVER_HALF | GOES_UNREDUCED,
    GOES_FAR = GOES_TO_ANY_ADDRESS | GOES_AS_INTEGER | GOES_TO_BOUND, // all that most operations pass on
};

// Which of its own destinations an operation on integers hands on to an argument.
static unsigned passed_by(const Ssa *ssa, const Value *user, uint32_t argument, unsigned own)
{
    unsigned reduced = GOES_TO_ADDRESS | GOES_AS_INTEGER;
    uint64_t count;
    // A signed remainder keeps the sign that a wrap gave, so `table[hash % size]` is no safer than `table[hash]`.
    const Value *first = ssa_argument(ssa, user, 0);
    if (value_is(user, OP_REM) && value_reads_signed(user) && (own & (GOES_PLAINLY | IS_SIZE)) == GOES_PLAINLY &&
        !(value_is(first, OP_WIDEN) && !value_reads_signed(first)))
        return GOES_FAR;
    if (value_is(user, OP_REM) ? !argument : pattern_dividend(ssa, user) != NO_INDEX) return reduced;
    if (value_is(user, OP_AND)) {
        if (pattern_is_mask(ssa, user) || pattern_picks_fields(ssa, user)) return reduced;
        count = pattern_bits_dropped(ssa, user);
    } else if (pattern_keeps_bits(user) || division_may_multiply(ssa, user) || value_divides(user) ||
               value_is(user, OP_MIN) || value_is(user, OP_MAX) || value_is(user, OP_ABS)) {
        count = 0;
    } else if (!value_is_with_constant(ssa, user, OP_SHR, &count)) {
        count = user->bits;
    }
    if (2 * count >= user->bits) return reduced | GOES_UNREDUCED;
    if (value_is(user, OP_ADD) || value_is(user, OP_MUL) || value_is(user, OP_SHL) || value_is(user, OP_WIDEN))
        return GOES_FAR | GOES_PLAINLY;
    return count < SHORT_SHIFT ? GOES_FAR : GOES_FAR & ~GOES_WHOLE;
}

// An index into a local array or a constant table, as the maths library's are, is not held to be an exact integer.
static unsigned destinations_of_address(const Model *model, const Value *access)
{
    const Region *region = model_region_of(model, access);
    bool is_table = region && (region->kind == REGION_LOCAL || (region->variable && region->variable->initializer));
    return GOES_TO_ANY_ADDRESS | GOES_PLAINLY | (is_table ? 0 : GOES_AS_INTEGER);
}

static unsigned destinations_of_tested(const Ssa *ssa, const Value *test, uint32_t argument)
{
    if (!comparison_is_equality(test->operation.mode)) return GOES_PAST_ZERO | GOES_UNREDUCED | GOES_TO_BOUND | IS_SIZE;
    return GOES_UNREDUCED | (value_is_constant(ssa_argument(ssa, test, !argument), 0) ? 0 : GOES_PAST_ZERO | IS_SIZE);
}

static unsigned destinations_of_argument(const void *context, const Value *user, uint32_t argument)
{
    const Flows *flows = context;
    const Ssa *ssa = flows->ssa;
    unsigned own = value_flags_of(&flows->destinations, user), flags = 0;
    if (ssa_argument(ssa, user, argument)->bits <= 1) return 0;
    if (value_is(user, OP_COMPARE)) return destinations_of_tested(ssa, user, argument);
    if (user->kind == VALUE_ACCESS)
        flags = destinations_of_address(flows->model, user);
    else if (user->kind == VALUE_STORE || (user->kind == VALUE_OBSERVED && user->constant == OBSERVER_COORDINATE))
        flags = GOES_TO_ANY_ADDRESS | GOES_AS_INTEGER;
    else if (user->kind == VALUE_OBSERVED || user->kind == VALUE_LOAD)
        flags = GOES_UNREDUCED | (value_converts_float(ssa_argument(ssa, user, argument)) ? GOES_AS_INTEGER : 0);
    else if (flows->truncates_hash[user - ssa->values.items])
        flags = own & (GOES_TO_ADDRESS | GOES_AS_INTEGER);
    else if (user->kind == VALUE_PURE && (type_is_float(user->operation.from) || type_is_float(user->operation.type)))
        flags = GOES_UNREDUCED | (own & GOES_TO_ADDRESS);
    else if (value_is(user, OP_CONVERT))
        flags = own & GOES_FAR;
    else
        flags = own & passed_by(ssa, user, argument, own);
    bool is_divisor = argument && value_divides(user);
    // The optimiser tests a remainder's sign with a shift.
    bool tests_sign = value_is(user, OP_SHR) && value_is_constant(ssa_argument(ssa, user, 1), user->bits - 1U) &&
                      value_is(ssa_argument(ssa, user, argument), OP_REM);
    return flags | GOES_PAST_ZERO | (is_divisor || tests_sign || (value_resizes(user) && own & IS_SIZE) ? IS_SIZE : 0);
}

static unsigned origin_of_input(const Flows *flows, const Value *value)
{
    const Model *model = flows->model;
    const Input *input = model_input(model, value->index);
    unsigned destinations = flows->of_input[value->index];
    if (value->index < SPECIAL_INPUTS) {
        SpecialFamily family = special_family(value->index);
        bool is_of_grid = family == FAMILY_BLOCK_INDEX || family == FAMILY_GRID_SIZE;
        return FROM_SIZE | FROM_INDEX | FROM_WORD | (is_of_grid ? FROM_GROWING : 0) |
               (special_is_position(value->index) ? FROM_POSITION : 0);
    }
    if (input->kind == SOURCE_FLOAT) return FROM_FLOAT | FROM_FLOAT_BITS;
    bool is_parameter =
        value->kind == VALUE_INPUT || model_access_kind(model, ssa_argument(model->ssa, value, 0)) == REGION_PARAMETER;
    return (is_parameter ? FROM_SIZE : FROM_DATA) | FROM_ARGUMENT | FROM_GROWING | (input->bytes > 1 ? FROM_WORD : 0) |
           (destinations & GOES_TO_ADDRESS || value_is_atomic_sum(value) ? FROM_INDEX : 0) |
           (destinations & IS_SIZE ? 0 : FROM_FREE_INPUT);
}

static bool keeps_sign(const Value *value)
{
    if (value_divides(value) || value_is(value, OP_MIN) || value_is(value, OP_MAX)) return value_reads_signed(value);
    return pattern_keeps_bits(value) && !value_is(value, OP_OR) && !value_is(value, OP_XOR) && !value_is(value, OP_NOT);
}

typedef struct {
    const Value *value;
    bool is_scaled, is_joined; // on the way from it to the next trip
} Step;

static bool is_loaded(const ValueFlags *origins, const Value *value, const Value *phi)
{
    const Ssa *ssa = origins->model->ssa;
    // The phi itself holds the data of earlier trips, which does not count.
    for (; value->kind == VALUE_PURE && value != phi; value = ssa_argument(ssa, value, 0)) continue;
    return value != phi && value_flags_of(origins, value) & FROM_DATA;
}

// Whether it is a phi that a loop multiplies or shifts and then joins with loaded data, as in `h = h * 33 + c`.
static bool is_rolling_hash(const ValueFlags *origins, const Value *phi)
{
    const Ssa *ssa = origins->model->ssa;
    uint32_t next = value_flags_of(origins, phi) & FROM_DATA ? loops_next_value(ssa, phi) : NO_INDEX;
    if (next == NO_INDEX) return false;
    Step pending[ROLLING_VISITS] = {{ssa_value(ssa, next), false, false}};
    for (uint32_t first = 0, count = 1; first < count; first++) {
        Step step = pending[first];
        const Value *value = step.value;
        if (value == phi && step.is_scaled && step.is_joined) return true;
        if (value == phi || !ssa_in_loop(ssa, value->block, phi->block) ||
            !(pattern_keeps_bits(value) || value_is(value, OP_AND) || value_is(value, OP_SHR)))
            continue;
        bool scales = value_is(value, OP_MUL) || value_is(value, OP_SHL) || value_is(value, OP_SHR);
        for (uint32_t i = 0; i < value->argument_count && count < ROLLING_VISITS; i++) {
            const Value *source = ssa_argument(ssa, value, i);
            const Value *other =
                value->kind == VALUE_PURE && value->argument_count == 2 ? ssa_argument(ssa, value, !i) : NULL;
            // A factor that is loaded is a size, as in `index = index * shape[d] + at[d]`.
            if (value_is_leaf(source) || source->bits == 1 || (scales && !value_is_leaf(ssa_unresized(ssa, other))))
                continue;
            pending[count++] = (Step){source, step.is_scaled || scales,
                                      step.is_joined || (other && !scales && is_loaded(origins, other, phi))};
        }
    }
    return false;
}

static unsigned origin_of_computed(const Flows *flows, const Value *value)
{
    const ValueFlags *origins = &flows->origins;
    const Ssa *ssa = origins->model->ssa;
    unsigned flags = 0, mixing = IS_MIXED | IS_SCRAMBLED;
    for (uint32_t i = 0; i < value->argument_count; i++)
        if (ssa_argument(ssa, value, i)->bits > 1)
            flags |= origins->of_value[value->arguments[i]] & (i && value_is(value, OP_SHL) ? ~mixing : ~0U);
    if (!keeps_sign(value)) flags &= ~(unsigned)FROM_DIFFERENCE;
    if (pattern_subtracts(ssa, value)) flags |= FROM_DIFFERENCE;
    if (!pattern_keeps_bits(value)) flags &= ~(unsigned)(FROM_NARROWING | FROM_SHORTENING);
    if (value_is(value, OP_NARROW) && !value->wraps)
        flags |= value->bits == 32 ? FROM_NARROWING : flags & (FROM_WORD | FROM_ARITHMETIC) ? FROM_SHORTENING : 0U;
    if (flags & FROM_DIFFERENCE || value_is(value, OP_ADD) || value_is(value, OP_MUL) || value_is(value, OP_SHL))
        flags |= FROM_ARITHMETIC;
    if (value->kind == VALUE_PURE && type_is_float(value->operation.type)) {
        // The maths library takes floats apart and puts them together again.
        bool is_data = flags & FROM_MIXING || (flags & FROM_FLOAT_BITS && !type_is_float(value->operation.from));
        return (flags & ~mixing) | FROM_FLOAT_BITS | (is_data ? FROM_FLOAT : 0);
    }
    // It is an integer from here on, whatever float it came from.
    if (value->kind == VALUE_PURE && type_is_float(value->operation.from))
        return (flags & ~(mixing | FROM_FLOAT_BITS | FROM_FLOAT)) | FROM_WORD;
    // A generator's output, `(uint32_t)(state >> 27)`, is as mixed as its 64-bit state.
    bool keeps_mixed = pattern_keeps_bits(value) || (value_is(value, OP_SHR) && value->bits == 64 &&
                                                     flags & IS_SCRAMBLED && !flows_go(flows, value, GOES_WHOLE));
    if (!keeps_mixed) flags &= ~mixing;
    if ((value_is(value, OP_MUL) || value_is(value, OP_SHL)) && flags & FROM_FREE_INPUT) flags |= FROM_SCALED_INPUT;
    if (pattern_counts_trips(ssa, value)) flags |= FROM_SIZE | FROM_INDEX | FROM_WORD | FROM_POSITION;
    if (ssa_is_loop_phi(ssa, value)) flags |= FROM_GROWING;
    Mixing step = pattern_mixing(ssa, value);
    if (step == MIXING_WEAK) flags |= IS_MIXED;
    if (step == MIXING_STRONG || (!(value_flags_of(origins, value) & IS_MIXED) && is_rolling_hash(origins, value)))
        flags |= IS_MIXED | IS_SCRAMBLED;
    return flags & IS_MIXED ? flags | FROM_MIXING : flags;
}

static unsigned origin_of_data(const Value *value)
{
    return FROM_DATA | FROM_GROWING | (value->bits > 8 ? FROM_WORD : 0) |
           (type_is_float(value->operation.type) ? FROM_FLOAT : 0);
}

static unsigned origin_of(const void *context, const Value *value)
{
    const Flows *flows = context;
    switch (value->kind) {
    case VALUE_INPUT: return origin_of_input(flows, value);
    case VALUE_LOAD:
        if (value->index != NO_INDEX) return origin_of_input(flows, value);
        if (element_is_private(flows->model, value)) return value_is_atomic_sum(value) ? FROM_INDEX : 0;
        return origin_of_data(value);
    case VALUE_UNKNOWN: return origin_of_data(value) | origin_of_computed(flows, value);
    case VALUE_PURE:
    case VALUE_PHI:
    case VALUE_SHUFFLE: return origin_of_computed(flows, value);
    default: return 0;
    }
}

bool flows_truncates_plain_byte(const Flows *flows, const Value *value)
{
    unsigned origin = flows_origin(flows, value);
    return value_is(value, OP_AND) && value->operation.mark == CUT_SHORT && !(origin & (FROM_WORD | FROM_ARITHMETIC)) &&
           (origin & FROM_DATA || ssa_unresized(flows->ssa, value)->bits <= 16);
}

unsigned flows_bits_demanded(const Flows *flows, const Value *user, uint32_t argument)
{
    const Ssa *ssa = flows->ssa;
    unsigned own = flows_demanded(flows, user), places;
    bool is_unsigned = !value_reads_signed(user);
    uint64_t constant;
    if (value_is_with_constant(ssa, user, OP_AND, &constant) && pattern_is_mask(ssa, user) &&
        !(user->operation.mark == CUT_MAY_NARROW && constant >> WIDEST_FIELD))
        return own < wide_bit_length(constant) ? own : wide_bit_length(constant);
    if (flows_truncates_plain_byte(flows, user)) return own < 8 ? own : 8;
    // A signed `x % 4` depends on the sign of x too, but `x % 4 == 0` does not.
    places = pattern_power_of_two(ssa, user, OP_REM);
    if (places && (is_unsigned || !flows_go(flows, user, GOES_PAST_ZERO))) return places;
    if (own == UINT8_MAX) return own;
    places = is_unsigned ? pattern_power_of_two(ssa, user, OP_DIV) : 0;
    if (places || value_is_with_constant(ssa, user, OP_SHR, &constant)) {
        uint64_t bits = own + (places ? places : constant);
        return bits <= user->bits ? (unsigned)bits : UINT8_MAX;
    }
    if (value_is(user, OP_SHL) && argument) return UINT8_MAX;
    return pattern_keeps_bits(user) || value_is(user, OP_AND) ? own : UINT8_MAX;
}

static void find_demanded(const Flows *flows)
{
    const Ssa *ssa = flows->ssa;
    for (uint32_t b = 0; b < ssa->blocks.count; b++)
        if (ssa_block(ssa, b)->ending == END_BRANCH) flows->demanded[ssa_block(ssa, b)->condition] = UINT8_MAX;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t v = ssa->values.count; v-- > ssa->first_computed;)
            for (uint32_t i = 0; i < ssa_value(ssa, v)->argument_count; i++) {
                uint32_t argument = ssa_value(ssa, v)->arguments[i];
                unsigned more = flows_bits_demanded(flows, ssa_value(ssa, v), i);
                if (more <= flows->demanded[argument]) continue;
                flows->demanded[argument] = (uint8_t)more;
                changed |= argument >= v;
            }
    }
}

// Whether it is a hash, or shifts and exclusive ors of hashes. A remainder of one, or a sum with an index, is a number.
// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static bool is_hash(const Flows *flows, const Value *value, int depth)
{
    const Ssa *ssa = flows->ssa;
    value = ssa_unresized(ssa, value);
    if (flows_origin(flows, value) & IS_MIXED) return true;
    unsigned sources = value_is(value, OP_XOR) ? 2 : value_is(value, OP_SHR);
    for (unsigned i = 0; depth && i < sources; i++)
        if (is_hash(flows, ssa_argument(ssa, value, i), depth - 1)) return true;
    return false;
}

// Whether it truncates a hash to a byte or a short, which is as good as a mask.
static bool truncates_hash(const Flows *flows, const Value *value)
{
    const Ssa *ssa = flows->ssa;
    if (value->kind != VALUE_PURE || !type_is_integer(value->operation.from) || !pattern_truncated_width(ssa, value))
        return false;
    // `table[(signed char)hash]` is a fault: the index is negative half the time.
    bool is_signed = exact_reading(value->operation, 0) == READ_SIGNED;
    return is_hash(flows, pattern_truncated_source(ssa, value, &(uint64_t){0}), HASH_DEPTH) &&
           !(is_signed && flows_go(flows, value, GOES_PLAINLY));
}

// Hashes are told by the origins, which need the destinations. So the destinations are found again, now that they can
// stop at each truncated hash.
static void stop_at_truncated_hashes(Flows *flows)
{
    const Ssa *ssa = flows->ssa;
    bool has_any = false;
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++)
        has_any |= flows->truncates_hash[v] = truncates_hash(flows, ssa_value(ssa, v));
    if (!has_any) return;
    flows->destinations = value_flags_create(flows->model);
    value_flags_backward(&flows->destinations, destinations_of_argument, flows, ~0U);
}

Flows flows_find(const Model *model)
{
    const Ssa *ssa = model->ssa;
    Flows flows = {model,
                   model->ssa,
                   value_flags_create(model),
                   value_flags_create(model),
                   ARENA_NEW(ssa->scratch, uint8_t, ssa->values.count),
                   ARENA_NEW(ssa->scratch, bool, ssa->values.count),
                   ARENA_NEW(ssa->scratch, uint32_t, model->inputs.count)};
    value_flags_backward(&flows.destinations, destinations_of_argument, &flows, ~0U);
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        uint32_t input = value_input(ssa_value(ssa, v));
        if (input != NO_INDEX) flows.of_input[input] |= flows.destinations.of_value[v];
    }
    for (uint32_t i = 0; i < model->inputs.count; i++)
        model_input(model, i)->is_data = model_input(model, i)->is_loaded && !(flows.of_input[i] & GOES_TO_ADDRESS);
    value_flags_forward(&flows.origins, origin_of, &flows, ~(unsigned)(IS_MIXED | IS_SCRAMBLED));
    stop_at_truncated_hashes(&flows);
    find_demanded(&flows);
    return flows;
}
