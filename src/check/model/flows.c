#include "check/model/flows.h"

enum { SHORT_SHIFT = 8 };
enum {
    GOES_TO_ANY_ADDRESS = GOES_TO_ADDRESS | GOES_WHOLE | GOES_OVER_HALF | GOES_UNREDUCED,
    GOES_FAR = GOES_TO_ANY_ADDRESS | GOES_AS_INTEGER | GOES_TO_BOUND, // what passes from a user to its arguments
};

// Which of its own destinations an operation on integers hands on to an argument.
static unsigned passed_by(const Ssa *ssa, const Value *user, uint32_t argument, unsigned own)
{
    unsigned reduced = GOES_TO_ADDRESS | GOES_AS_INTEGER;
    uint64_t count;
    // A signed remainder keeps the sign that a wrap gave, so `table[hash % size]` is no safer than `table[hash]`.
    const Value *first = ssa_argument(ssa, user, 0);
    if (value_is(user, OP_REM) && type_is_signed(user->operation.from) &&
        (own & (GOES_PLAINLY | IS_SIZE)) == GOES_PLAINLY &&
        !(value_is(first, OP_WIDEN) && !type_is_signed(first->operation.from)))
        return GOES_FAR;
    if (value_is(user, OP_REM) ? !argument : shape_dividend(ssa, user) != NO_INDEX) return reduced;
    if (value_is(user, OP_AND)) {
        if (shape_is_mask(ssa, user) || shape_picks_fields(ssa, user)) return reduced;
        count = shape_bits_dropped(ssa, user);
    } else if (shape_keeps_bits(user) || shape_divides_by_product(ssa, user) || value_is(user, OP_DIV) ||
               value_is(user, OP_REM) || value_is(user, OP_MIN) || value_is(user, OP_MAX) || value_is(user, OP_ABS)) {
        count = 0;
    } else if (!value_is_with_constant(ssa, user, OP_SHR, &count)) {
        count = user->bits;
    }
    if (2 * count >= user->bits) return reduced | GOES_UNREDUCED;
    if (value_is(user, OP_ADD) || value_is(user, OP_MUL) || value_is(user, OP_SHL) || value_is(user, OP_WIDEN))
        return GOES_FAR | GOES_PLAINLY;
    return count < SHORT_SHIFT ? GOES_FAR : GOES_FAR & ~GOES_WHOLE;
}

static unsigned destinations_of_address(const Model *model, const Value *access)
{
    const Region *region = model_region_of(model, access);
    bool is_table = region && (region->kind == REGION_LOCAL || (region->variable && region->variable->initializer));
    return GOES_TO_ANY_ADDRESS | GOES_PLAINLY | (is_table ? 0 : GOES_AS_INTEGER);
}

static unsigned destinations_of_tested(const Ssa *ssa, const Value *test, uint32_t argument)
{
    if (test->operation.mode > COMPARE_NE) return GOES_PAST_ZERO | GOES_UNREDUCED | GOES_TO_BOUND | IS_SIZE;
    return GOES_UNREDUCED | (value_is_constant(ssa_argument(ssa, test, !argument), 0) ? 0 : GOES_PAST_ZERO | IS_SIZE);
}

static unsigned destinations(const void *context, const Value *user, uint32_t argument)
{
    const Flows *flows = context;
    const Marks *goes = &flows->goes;
    const Ssa *ssa = goes->model->ssa;
    unsigned own = marks_of(goes, user), flags = 0;
    if (ssa_argument(ssa, user, argument)->bits <= 1) return 0;
    if (value_is(user, OP_COMPARE)) return destinations_of_tested(ssa, user, argument);
    if (user->kind == VALUE_ACCESS)
        flags = destinations_of_address(goes->model, user);
    else if (user->kind == VALUE_STORE || (user->kind == VALUE_OBSERVED && user->constant == OBSERVER_COORDINATE))
        flags = GOES_TO_ANY_ADDRESS | GOES_AS_INTEGER;
    else if (user->kind == VALUE_OBSERVED || user->kind == VALUE_LOAD)
        flags = GOES_UNREDUCED | (value_converts_float(ssa_argument(ssa, user, argument)) ? GOES_AS_INTEGER : 0);
    else if (flows->is_hash_cut[user - ssa->values.items])
        flags = own & (GOES_TO_ADDRESS | GOES_AS_INTEGER);
    else if (user->kind == VALUE_PURE && (type_is_float(user->operation.from) || type_is_float(user->operation.type)))
        flags = GOES_UNREDUCED | (own & GOES_TO_ADDRESS);
    else
        flags =
            own & (user->operation.op == OP_CONVERT && user->kind == VALUE_PURE ? GOES_FAR
                                                                                : passed_by(ssa, user, argument, own));
    bool is_divisor = argument && (value_is(user, OP_DIV) || value_is(user, OP_REM));
    // The optimiser tests a remainder's sign with a shift.
    bool tests_sign = value_is(user, OP_SHR) && value_is_constant(ssa_argument(ssa, user, 1), user->bits - 1U) &&
                      value_is(ssa_argument(ssa, user, argument), OP_REM);
    return flags | GOES_PAST_ZERO | (is_divisor || tests_sign || (value_resizes(user) && own & IS_SIZE) ? IS_SIZE : 0);
}

typedef struct {
    Flows *flows;
    uint32_t *of_input; // where any of its values goes
} Finder;

static unsigned origin_of_input(const Finder *finder, const Value *value)
{
    const Model *model = finder->flows->goes.model;
    const Input *input = model_input(model, value->index);
    unsigned goes = finder->of_input[value->index];
    if (value->index < SPECIAL_INPUTS) {
        bool is_in_block = value->index < SPECIAL_CTAID_X || value->index == SPECIAL_LANEID;
        return OF_SIZE | OF_INDEX | OF_WORD | (is_in_block ? 0 : OF_GROWING) |
               (special_is_position(value->index) ? OF_POSITION : 0);
    }
    if (input->kind == SOURCE_FLOAT) return OF_FLOAT | OF_FLOAT_BITS;
    bool is_parameter =
        value->kind == VALUE_INPUT || model_access_kind(model, ssa_argument(model->ssa, value, 0)) == REGION_PARAMETER;
    return (is_parameter ? OF_SIZE : OF_DATA) | OF_ARGUMENT | OF_GROWING | (input->bytes > 1 ? OF_WORD : 0) |
           (goes & GOES_TO_ADDRESS || value_is_atomic_sum(value) ? OF_INDEX : 0) | (goes & IS_SIZE ? 0 : OF_FREE_INPUT);
}

static bool keeps_sign(const Value *value)
{
    if (value_is(value, OP_DIV) || value_is(value, OP_REM) || value_is(value, OP_MIN) || value_is(value, OP_MAX))
        return type_is_signed(value->operation.from);
    return shape_keeps_bits(value) && !value_is(value, OP_OR) && !value_is(value, OP_XOR) && !value_is(value, OP_NOT);
}

static unsigned origin_of_computed(const Finder *finder, const Value *value)
{
    const Marks *origins = &finder->flows->origins;
    const Ssa *ssa = origins->model->ssa;
    unsigned flags = 0, mixing = IS_MIXED | IS_SCRAMBLED;
    for (uint32_t i = 0; i < value->argument_count; i++)
        if (ssa_argument(ssa, value, i)->bits > 1)
            flags |= origins->of_value[value->arguments[i]] & (i && value_is(value, OP_SHL) ? ~mixing : ~0U);
    if (!keeps_sign(value)) flags &= ~(unsigned)OF_DIFFERENCE;
    if (shape_subtracts(ssa, value)) flags |= OF_DIFFERENCE;
    if (!shape_keeps_bits(value)) flags &= ~(unsigned)(OF_NARROWING | OF_SHORTENING);
    if (value_is(value, OP_NARROW) && !value->wraps)
        flags |= value->bits == 32 ? OF_NARROWING : flags & (OF_WORD | OF_ARITHMETIC) ? OF_SHORTENING : 0U;
    if (flags & OF_DIFFERENCE || value_is(value, OP_ADD) || value_is(value, OP_MUL) || value_is(value, OP_SHL))
        flags |= OF_ARITHMETIC;
    if (value->kind == VALUE_PURE && type_is_float(value->operation.type)) {
        // The maths library takes floats apart and puts them together again.
        bool is_data = flags & OF_MIXING || (flags & OF_FLOAT_BITS && !type_is_float(value->operation.from));
        return (flags & ~mixing) | OF_FLOAT_BITS | (is_data ? OF_FLOAT : 0);
    }
    // It is an integer from here on, whatever float it came from.
    if (value->kind == VALUE_PURE && type_is_float(value->operation.from))
        return (flags & ~(mixing | OF_FLOAT_BITS | OF_FLOAT)) | OF_WORD;
    // What is left of a 64-bit state is cut to a word on purpose.
    bool keeps_mixed =
        shape_keeps_bits(value) || (value_is(value, OP_SHR) && value->bits == 64 && flags & IS_SCRAMBLED &&
                                    !(finder->flows->goes.of_value[value - ssa->values.items] & GOES_WHOLE));
    if (!keeps_mixed) flags &= ~mixing;
    if ((value_is(value, OP_MUL) || value_is(value, OP_SHL)) && flags & OF_FREE_INPUT) flags |= OF_SCALED_INPUT;
    if (value->kind == VALUE_PHI && shape_counts_trips(ssa, value)) flags |= OF_SIZE | OF_INDEX | OF_WORD | OF_POSITION;
    if (value->kind == VALUE_PHI && ssa_is_loop_phi(ssa, value)) flags |= OF_GROWING;
    flags |= shape_mixing(ssa, value) |
             (!(marks_of(origins, value) & IS_MIXED) && shape_rolls(origins, value) ? IS_MIXED | IS_SCRAMBLED : 0);
    return flags & IS_MIXED ? flags | OF_MIXING : flags;
}

static unsigned origin_of(const void *context, const Value *value)
{
    const Finder *finder = context;
    switch (value->kind) {
    case VALUE_INPUT: return origin_of_input(finder, value);
    case VALUE_LOAD:
        if (value->index != NO_INDEX) return origin_of_input(finder, value);
        if (element_is_private(finder->flows->goes.model, value)) return value_is_atomic_sum(value) ? OF_INDEX : 0;
        __attribute__((fallthrough));
    case VALUE_UNKNOWN:
        return OF_DATA | OF_GROWING | (value->bits > 8 ? OF_WORD : 0) |
               (type_is_float(value->operation.type) ? OF_FLOAT : 0);
    case VALUE_PURE:
    case VALUE_PHI:
    case VALUE_SHUFFLE: return origin_of_computed(finder, value);
    default: return 0;
    }
}

unsigned flows_bits_demanded(const Flows *flows, const Value *user, uint32_t argument)
{
    const Ssa *ssa = flows->goes.model->ssa;
    unsigned own = flows->demanded[user - ssa->values.items], places;
    bool is_unsigned = !type_is_signed(user->operation.from);
    uint64_t constant;
    if (value_is_with_constant(ssa, user, OP_AND, &constant) && shape_is_mask(ssa, user) &&
        !(user->operation.mode == CUT_MAY_NARROW && constant >> WIDEST_FIELD))
        return own < wide_bit_length(constant) ? own : wide_bit_length(constant);
    if (cuts_plain_byte(flows, user)) return own < 8 ? own : 8;
    // A negative remainder is as far from zero as the positive one, or else is zero too.
    places = shape_power_of_two(ssa, user, OP_REM);
    if (places && (is_unsigned || !(marks_of(&flows->goes, user) & GOES_PAST_ZERO))) return places;
    if (own == UINT8_MAX) return own;
    places = is_unsigned ? shape_power_of_two(ssa, user, OP_DIV) : 0;
    if (places || value_is_with_constant(ssa, user, OP_SHR, &constant)) {
        uint64_t bits = own + (places ? places : constant);
        return bits <= user->bits ? (unsigned)bits : UINT8_MAX;
    }
    if (value_is(user, OP_SHL) && argument) return UINT8_MAX;
    return shape_keeps_bits(user) || value_is(user, OP_AND) ? own : UINT8_MAX;
}

static void find_demanded(const Flows *flows)
{
    const Ssa *ssa = flows->goes.model->ssa;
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

// What is a hash is known only once the origins are, and those need the destinations.
static void stop_at_cut_hashes(Flows *flows)
{
    const Ssa *ssa = flows->goes.model->ssa;
    bool has_any = false;
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++)
        has_any |= flows->is_hash_cut[v] = cuts_hash_short(flows, ssa_value(ssa, v));
    if (!has_any) return;
    flows->goes = marks_create(flows->goes.model);
    marks_spread_backward(&flows->goes, destinations, flows);
}

Flows flows_find(const Model *model)
{
    const Ssa *ssa = model->ssa;
    Flows flows = {marks_create(model), marks_create(model), ARENA_NEW(ssa->scratch, uint8_t, ssa->values.count),
                   ARENA_NEW(ssa->scratch, bool, ssa->values.count)};
    Finder finder = {&flows, ARENA_NEW(ssa->scratch, uint32_t, model->inputs.count)};
    marks_spread_backward(&flows.goes, destinations, &flows);
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        if ((value->kind == VALUE_INPUT || value->kind == VALUE_LOAD) && value->index != NO_INDEX)
            finder.of_input[value->index] |= flows.goes.of_value[v];
    }
    for (uint32_t i = 0; i < model->inputs.count; i++)
        model_input(model, i)->is_data = model_input(model, i)->is_loaded && !(finder.of_input[i] & GOES_TO_ADDRESS);
    marks_spread_forward(&flows.origins, origin_of, &finder, ~(unsigned)(IS_MIXED | IS_SCRAMBLED));
    stop_at_cut_hashes(&flows);
    find_demanded(&flows);
    return flows;
}
