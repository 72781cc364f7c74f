// The `wraps` pass. For each operation that interprets bits, it decides whether a wrap before it is a fault. It is,
// unless it changes nothing, takes a field, or is deliberate, as in a hash. Where the code could mean either, the
// operation is ambiguous: a wrap there is not reported, but it blocks a proof. docs/wraps.md has the cases.
#include "check/model/flows.h"
#include "check/model/passes.h"
#include "check/model/patterns.h"

// A product that goes on to an address nearly whole is an index after all, whatever its constant.
static bool is_used_as_hash(const Flows *flows, const Value *value, unsigned origin)
{
    return origin & IS_MIXED && !flows_go(flows, value, origin & IS_SCRAMBLED ? GOES_WHOLE : GOES_OVER_HALF);
}

static bool is_mixing_step(const Flows *flows, const Value *value)
{
    return is_used_as_hash(flows, value, flows_origin(flows, value));
}

// Whether it tests a truncated 64-bit value, as in `int id = ids[i]; if (id == wanted)`. That is more than 32-bit data.
static bool tests_narrowed(const Flows *flows, const Value *value)
{
    for (unsigned i = 0; value_is(value, OP_COMPARE) && i < 2; i++)
        if (flows_origin(flows, ssa_argument(flows->ssa, value, i)) & FROM_NARROWING) return true;
    return false;
}

static unsigned uses_by(const void *context, const Value *user, uint32_t argument)
{
    const Flows *flows = context;
    unsigned own = value_flags_of(&flows->destinations, user);
    bool is_number = ssa_argument(flows->ssa, user, argument)->bits > 1;
    if (user->kind == VALUE_OBSERVED) return IS_OBSERVABLE | (argument ? 0 : IS_COUNTED);
    if (user->kind == VALUE_ACCESS || user->kind == VALUE_STORE || user->kind == VALUE_ASSUME ||
        user->kind == VALUE_LOAD)
        return IS_OBSERVABLE | (is_number ? IS_COUNTED : 0);
    if (is_mixing_step(flows, user)) return 0;
    bool is_counted =
        is_number && (own & IS_COUNTED || tests_narrowed(flows, user) || flows_origin(flows, user) & FROM_INDEX);
    return (own & IS_OBSERVABLE) | (is_counted ? IS_COUNTED : 0);
}

// `(head + i) % capacity` is right or wrong by whether `head` is meant to pass 2^32, which the code does not say.
static void mark_ring_position(const Flows *flows, const Value *value)
{
    uint32_t dividend = pattern_dividend(flows->ssa, value);
    if (dividend == NO_INDEX) return;
    unsigned flags = flows->origins.of_value[dividend];
    if ((flags & (FROM_FREE_INPUT | FROM_SCALED_INPUT)) == FROM_FREE_INPUT ||
        (flags & (FROM_DATA | FROM_SIZE)) == FROM_DATA)
        flows->destinations.of_value[dividend] |= IS_RING_POSITION;
}

// Counters that are meant to wrap are compared by their difference, as in `(int)(head - tail) > 0`.
static bool is_distance_between_counters(const Flows *flows, const Value *value)
{
    if (!value_is(value, OP_SUB) || value->bits != 32 || flows_go(flows, value, GOES_TO_ADDRESS)) return false;
    bool is_loaded = false;
    for (unsigned i = 0; i < 2; i++) {
        const Value *counter = ssa_argument(flows->ssa, value, i);
        if (!input_is_passed(value_input(counter))) return false;
        const Input *input = model_input(flows->model, counter->index);
        if (input->type && input->kind != SOURCE_UNSIGNED) return false;
        is_loaded |= input->is_loaded;
    }
    return is_loaded;
}

static bool reads_only_mixed(const Flows *flows, const Value *value)
{
    bool reads_mixed = false;
    for (uint32_t i = 0; i < value->argument_count; i++) {
        const Value *argument = ssa_argument(flows->ssa, value, i);
        if (!is_mixing_step(flows, argument) && !value_is_leaf(argument)) return false;
        reads_mixed |= !value_is_leaf(argument);
    }
    return reads_mixed && !value_is(value, OP_WIDEN) && exact_reading(value->operation, 0) != READ_LOW_BITS;
}

static bool is_deliberate(const Flows *flows, const Value *value)
{
    return !flows_go(flows, value, IS_OBSERVABLE) || is_mixing_step(flows, value) ||
           is_distance_between_counters(flows, value);
}

// Whether it only computes data from loaded data, such as a pixel or a sum. Overflow there is not this tool's concern.
static bool is_work_on_data(const Flows *flows, const Value *value)
{
    unsigned flags = flows_origin(flows, value);
    if (flags & FROM_FLOAT_BITS && !type_is_float(value->operation.type))
        return !flows_go(flows, value, GOES_AS_INTEGER);
    bool is_counted = flows_go(flows, value, IS_COUNTED);
    if (type_is_float(value->operation.type) &&
        flows_origin(flows, ssa_argument(flows->ssa, value, 0)) & FROM_FLOAT_BITS)
        return true;
    // A value that is an index elsewhere is one where it is tested too.
    for (unsigned i = 0; value_is(value, OP_COMPARE) && i < 2; i++)
        is_counted |= !value_is_leaf(ssa_argument(flows->ssa, value, i)) &&
                      flows_go(flows, ssa_argument(flows->ssa, value, i), IS_COUNTED);
    return (flags & (FROM_DATA | FROM_INDEX)) == FROM_DATA && !is_counted && !tests_narrowed(flows, value);
}

static bool loses_only_unread_bits(const Flows *flows, const Value *value)
{
    unsigned bits = exact_read_bits(value->operation, 0);
    if (value_resizes(value) && !value_is(value, OP_NARROW)) return flows_demanded(flows, value) <= bits;
    return (value_is(value, OP_SHR) || value_divides(value)) && flows_bits_demanded(flows, value, 0) <= bits;
}

static bool has_negative_word(const Variable *table)
{
    for (uint64_t at = 0; at + 4 <= table->bytes; at += 4)
        if (table->initializer[at + 2] == UINT8_MAX && table->initializer[at + 3] == UINT8_MAX) return true;
    return false;
}

// A constant table has no type, so the instruction that widens an entry says what its sign is. But a word just under
// 2^32 is as likely a negative offset that has lost its sign.
static bool widens_table_entry(const Flows *flows, const Value *value)
{
    const Value *source = ssa_argument(flows->ssa, value, 0);
    const Region *region = value_is(value, OP_WIDEN) && source->kind == VALUE_LOAD
                               ? model_region_of(flows->model, ssa_argument(flows->ssa, source, 0))
                               : NULL;
    if (!region || region->kind != REGION_VARIABLE || !region->variable->initializer) return false;
    return value->operation.from != TYPE_U32 || !flows_go(flows, value, GOES_PLAINLY) ||
           !has_negative_word(region->variable);
}

// Whether a wrap in it would change an index or a result, and is not masked away.
static bool is_read_as_number(const Flows *flows, const Value *value)
{
    return flows_demanded(flows, value) > value->bits &&
           (flows_go(flows, value, IS_COUNTED) || flows_origin(flows, value) & FROM_INDEX);
}

// The same, and it is no part of a hash.
static bool wrap_would_count(const Flows *flows, const Value *value)
{
    unsigned origin = 0;
    for (unsigned i = 0; i < value->argument_count; i++)
        origin |= flows_origin(flows, ssa_argument(flows->ssa, value, i));
    return is_read_as_number(flows, value) && !is_used_as_hash(flows, value, origin);
}

static Ambiguity ambiguity_of(const Flows *flows, const Value *value, Dropped dropped)
{
    const Value *source = ssa_argument(flows->ssa, value, 0);
    Reading reading = exact_reading(value->operation, 0);
    if (flows_go(flows, source, IS_RING_POSITION) &&
        !flows_go(flows, value, value_is(value, OP_REM) ? 0 : GOES_UNREDUCED) &&
        (reading == READ_UNSIGNED || reading == READ_ZERO_EXTENDED) && !value_is(value, OP_COMPARE))
        return AMBIGUOUS_RING;
    // The low half of a loaded key is also compared on purpose, as its tag.
    bool may_be_tag = reading == READ_EITHER && tests_narrowed(flows, value) &&
                      (flows_origin(flows, value) & (FROM_DATA | FROM_INDEX)) == FROM_DATA;
    if (dropped == DROPS_EITHER || may_be_tag) return AMBIGUOUS_FIELD;
    // A sum of loaded bytes is as often meant modulo 256 as not.
    if (pattern_truncated_width(flows->ssa, value) == 8 &&
        (flows_origin(flows, value) & (FROM_DATA | FROM_WORD)) == FROM_DATA)
        return AMBIGUOUS_RING;
    if (dropped == DROPS_OPTIMISED) return AMBIGUOUS_MASK;
    return value->hidden_sources ? AMBIGUOUS_BITS : AMBIGUOUS_NOT;
}

static uint8_t hidden_sources_of(const Flows *flows, const Value *value)
{
    if (!wrap_would_count(flows, value)) return 0;
    // Only these have a place for a product's upper half.
    bool takes_two_words = pattern_is_word_of_chain(value) ||
                           (value_is(value, OP_PACK) && !value_is_leaf(ssa_argument(flows->ssa, value, 1)));
    unsigned sources = 0;
    for (unsigned i = 0; i < value->argument_count; i++) {
        const Value *source = ssa_argument(flows->ssa, value, i);
        if (pattern_may_keep_top(flows->ssa, value, i) &&
            flows_origin(flows, source) & (FROM_ARITHMETIC | FROM_NARROWING) &&
            !(takes_two_words && pattern_has_upper_product(flows->ssa, source)))
            sources |= 1U << i;
    }
    return (uint8_t)sources;
}

// Whether a number is made by an operation that has no meaning in exact arithmetic, so that a wrap could pass unseen.
static bool is_hidden_number(const Flows *flows, const Value *value)
{
    if (pattern_rotates_number(flows->ssa, value)) return is_read_as_number(flows, value);
    bool hides = pattern_hides_arithmetic(flows->ssa, value);
    if (flows_go(flows, value, GOES_WHOLE))
        return hides || pattern_joins_words(value) ||
               (value->kind == VALUE_UNKNOWN && value->operation.op == OP_UNKNOWN);
    return hides && wrap_would_count(flows, value);
}

// Records what a float that becomes an integer is made of. One that is made of integers alone must not round them.
static void mark_float_index(const Flows *flows, Value *value)
{
    unsigned flags = flows_origin(flows, ssa_argument(flows->ssa, value, 0));
    if (!flows_go(flows, value, GOES_AS_INTEGER | GOES_TO_BOUND)) ssa_let_wrap(flows->ssa, value);
    bool is_whole = !(flags & FROM_FLOAT) && flows_go(flows, value, GOES_AS_INTEGER);
    value->operation.mark = is_whole ? FLOAT_OF_INTEGERS : flags & FROM_SIZE ? FLOAT_OF_SCALED_INDEX : NO_MARK;
}

// `llroundf` converts with shifts, which have no bound that the prover could follow.
static void refuse_index_from_float_bits(const Flows *flows, const Value *value)
{
    if (!value_is(value, OP_SHL)) return;
    const Value *source = ssa_argument(flows->ssa, value, 0);
    if (source->kind == VALUE_PURE && type_is_float(source->operation.type) &&
        !(flows_origin(flows, source) & FROM_FLOAT) && flows_go(flows, value, GOES_AS_INTEGER))
        ssa_note_unmodelled(flows->ssa, value->shown_at,
                            "an index is put together from the bits of a float, which may have rounded it");
}

// `image[i + 1] - image[i]` is a gradient and not a length, so it does not show that the table is sorted.
static void unsort_table(const Flows *flows, const Value *value)
{
    if (!value_is(value, OP_SUB)) return;
    uint32_t table = model_input_of(flows->model, ssa_argument(flows->ssa, value, 0));
    if (table != NO_INDEX && is_work_on_data(flows, value)) model_input(flows->model, table)->is_offset_table = false;
}

// The `low` in `high << 32 | low` can be any 32 bits, though any other loaded `int` is taken as not negative.
static void widen_range_of_low_half(const Flows *flows, const Value *value)
{
    uint32_t number = model_input_of(flows->model, ssa_argument(flows->ssa, value, 0));
    if (!input_is_passed(number) || !flows_go(flows, value, GOES_WHOLE)) return;
    Input *input = model_input(flows->model, number);
    if (input->bytes == 4 && input->full_range.high == INT32_MAX)
        input->range.high = input->full_range.high = input->search_limit = UINT32_MAX;
}

static void mark_integer_operation(const Flows *flows, Value *value)
{
    Ssa *ssa = flows->ssa;
    uint64_t mask;
    if (value_is(value, OP_WIDEN) && value->operation.mark == WIDEN_ANYHOW) return;
    if (value_is(value, OP_WIDEN) && value->operation.mark == WIDEN_LOW_HALF) {
        widen_range_of_low_half(flows, value);
        if (flows_go(flows, value, IS_OBSERVABLE)) return;
    }
    // `pointer & 0xffffffff` is a truncation, since a pointer has no fields.
    if (value_is_with_constant(ssa, value, OP_AND, &mask) && value->bits == 64 && value->region != NO_REGION &&
        exact_narrowing_mask(mask))
        value->operation.mark = CUT_NARROWS;
    // A mask on threadIdx alone is the programmer's, since no cast to a short would change it.
    if (value_is_with_constant(ssa, value, OP_AND, &mask) && value->operation.mark == CUT_MAY_NARROW &&
        mask != UINT8_MAX && !(flows_origin(flows, value) & FROM_GROWING))
        value->operation.mark = CUT_WRITTEN;
    Dropped dropped = truncation_classify(flows, value);
    bool is_harmless = differences_wrap_on_purpose(ssa, value) || widens_table_entry(flows, value) ||
                       loses_only_unread_bits(flows, value) || dropped == DROPS_FIELDS ||
                       is_work_on_data(flows, value) || reads_only_mixed(flows, value);
    bool is_intended = is_deliberate(flows, value) || dropped == DROPS_HASH;
    bool is_chained = pattern_is_word_of_chain(value);
    value->is_deliberate = is_intended && !is_chained && !(flows_origin(flows, value) & FROM_FLOAT_BITS);
    if (is_harmless || is_intended || is_chained) ssa_let_wrap(ssa, value);
    if (is_harmless || is_intended) return;
    // A chain keeps its own carries, but not what its sources have lost, nor the upper half of a product.
    if (is_chained && value_is(value, OP_MUL) && value->bits == 32)
        value->is_hidden_number = wrap_would_count(flows, value) && !pattern_has_upper_product(ssa, value);
    value->hidden_sources = hidden_sources_of(flows, value);
    differences_mark(flows, value);
    Ambiguity ambiguity = ambiguity_of(flows, value, dropped);
    if (ambiguity) ssa_leave_ambiguous(ssa, value, ambiguity);
}

void model_mark_wraps(Model *model)
{
    Ssa *ssa = model->ssa;
    Flows flows = flows_find(model);
    uint32_t *destinations = flows.destinations.of_value;
    for (uint32_t b = 0; b < ssa->blocks.count; b++)
        if (ssa_block(ssa, b)->ending == END_BRANCH) destinations[ssa_block(ssa, b)->condition] |= IS_OBSERVABLE;
    value_flags_backward(&flows.destinations, uses_by, &flows, IS_OBSERVABLE | IS_COUNTED);
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) mark_ring_position(&flows, ssa_value(ssa, v));
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) {
        Value *value = ssa_value(ssa, v);
        value->is_hidden_number = value->bits == 32 && is_hidden_number(&flows, value);
        if (value_is_atomic_sum(value) && value->bits == 32) {
            value->is_counter = destinations[v] & IS_OBSERVABLE && flows.demanded[v] >= value->bits;
            if (!flows_go(&flows, value, GOES_UNREDUCED)) value->ambiguity = AMBIGUOUS_RING;
        }
        if (value->kind != VALUE_PURE || value->wraps) continue;
        if (converts_float_to_integer(value->operation)) mark_float_index(&flows, value);
        refuse_index_from_float_bits(&flows, value);
        unsort_table(&flows, value);
        if (type_is_integer(value->operation.from)) mark_integer_operation(&flows, value);
    }
    model_equalise_assumed_tables(model);
    arena_release(ssa->scratch);
}
