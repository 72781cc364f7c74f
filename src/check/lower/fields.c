// Narrowing a value whose upper part is also extracted takes a field, and loses nothing.
#include "check/lower/lower.h"

// A value that takes some higher part of another.
typedef struct {
    uint32_t whole;
    unsigned skipped; // how many low bits it leaves behind; 0 if it takes no such part
} UpperPart;

static UpperPart upper_part(const Ssa *ssa, const Value *value)
{
    uint64_t constant, mask = 1;
    if (value_is_with_constant(ssa, value, OP_UNPACK, &constant))
        return (UpperPart){value->arguments[0], (unsigned)constant * value->bits};
    // An upper half that is scaled as an index is shifted less far, and masked.
    if (value_is_with_constant(ssa, value, OP_AND, &mask)) {
        if (mask == ~low_mask(32)) return (UpperPart){value->arguments[0], 32};
        value = ssa_argument(ssa, value, 0);
    }
    bool shifts = value_is_with_constant(ssa, value, OP_SHR, &constant) ||
                  value_is_with_constant(ssa, value, OP_EXTRACT_BITS, &constant);
    if (value_is_with_constant(ssa, value, OP_DIV, &constant) && constant && !(constant & (constant - 1))) {
        shifts = true;
        constant = wide_bit_length(constant) - 1;
    }
    // A shift by all bits but one tests the sign.
    if (!shifts || !mask || constant + 1 >= value->bits) return (UpperPart){0, 0};
    return (UpperPart){value->arguments[0], (unsigned)constant + (unsigned)__builtin_ctzll(mask)};
}

// How many low bits of `whole` a value keeps, if it may be a narrowing. Otherwise 0.
static unsigned lower_part(const Ssa *ssa, const Value *value, uint32_t *whole)
{
    uint64_t constant;
    if (value->kind != VALUE_PURE) return 0;
    *whole = value->arguments[0];
    if (value_is(value, OP_NARROW)) return value->bits;
    if (value_is_with_constant(ssa, value, OP_SHL, &constant))
        return constant <= 32 && exact_raises(value->operation, constant) ? 64 - (unsigned)constant : 0;
    if (!value_is_with_constant(ssa, value, OP_AND, &constant) || value->operation.mark == CUT_WRITTEN ||
        (!value->operation.mark && !exact_bits_kept(value->operation, constant)))
        return 0;
    const Value *shift = ssa_value(ssa, *whole);
    Wide top = wide_bit_length(constant);
    if (!ssa->is_unoptimised && value_is_with_constant(ssa, shift, OP_SHL, &constant)) {
        *whole = shift->arguments[0];
        top -= constant;
    }
    return (unsigned)wide_min(wide_max(top, 1), 32);
}

// For each value, a bit for each place at which some upper part of it starts.
typedef struct {
    const Ssa *ssa;
    uint64_t *starts;
    uint64_t *starts_in_addresses; // of those parts alone that go on to an address
    const bool *is_in_address;
} Parts;

// Unoptimised code computes a packed element once for each of its parts.
static uint64_t starts_of(const Ssa *ssa, uint32_t v, const uint64_t *starts)
{
    enum { NEARBY_VALUES = 64 };
    uint64_t found = starts[v];
    if (value_is_leaf(ssa_value(ssa, v))) return found;
    for (uint32_t other = v > NEARBY_VALUES ? v - NEARBY_VALUES : 0;
         other < v + NEARBY_VALUES && other < ssa->values.count; other++)
        if (starts[other] & ~found && ssa_computed_alike(ssa, v, other)) found |= starts[other];
    return found;
}

static uint32_t unwidened(const Ssa *ssa, uint32_t v)
{
    return (uint32_t)(ssa_unwidened(ssa, ssa_value(ssa, v)) - ssa->values.items);
}

// A sum or a loop's counter, but not two fields that are joined by adding them.
static bool is_index(const Ssa *ssa, const Value *value, unsigned kept)
{
    uint64_t places;
    for (uint32_t i = 0; i < value->argument_count; i++) {
        const Value *source = ssa_argument(ssa, value, i);
        if (ssa_is_loop_phi(ssa, value) && value_is(source, OP_ADD) && ssa_argument(ssa, source, 0) == value)
            return true;
        if (value_is_with_constant(ssa, source, OP_SHL, &places) && places >= kept) return false;
    }
    return value_is(value, OP_ADD);
}

// Packed data may have any gap between its fields. An index that is split has none, and if its low part alone finds an
// address, as when the upper one only seeds a generator, then it has been cut short.
static bool has_upper_part(const Parts *parts, const Value *lower, uint32_t whole, unsigned kept)
{
    const Ssa *ssa = parts->ssa;
    const Value *value = ssa_value(ssa, whole);
    if (kept >= 64) return false;
    if (!parts->is_in_address[lower - ssa->values.items] || !is_index(ssa, value, kept))
        return starts_of(ssa, whole, parts->starts) >> kept;
    return starts_of(ssa, whole, parts->starts_in_addresses) >> kept & 1;
}

static bool takes_field(const Parts *parts, const Value *value)
{
    const Ssa *ssa = parts->ssa;
    uint32_t whole;
    unsigned kept = lower_part(ssa, value, &whole);
    if (!kept) return false;
    // A byte is cut in two steps, to 16 bits and then to 8.
    for (const Value *step; value_is(step = ssa_value(ssa, whole = unwidened(ssa, whole)), OP_NARROW) && kept < 16;)
        whole = step->arguments[0];
    if (has_upper_part(parts, value, whole, kept)) return true;
    // A part from the middle has been shifted down first.
    UpperPart shifted = upper_part(ssa, ssa_value(ssa, whole));
    return shifted.skipped && kept < 32 &&
           has_upper_part(parts, value, unwidened(ssa, shifted.whole), shifted.skipped + kept);
}

// The next trip of a loop is not followed.
static const bool *find_sources_of_addresses(const Ssa *ssa)
{
    bool *is_source = ARENA_NEW(ssa->scratch, bool, ssa->values.count);
    for (uint32_t v = ssa->values.count; v-- > ssa->first_computed;) {
        const Value *value = ssa_value(ssa, v);
        if (value->kind == VALUE_ACCESS) is_source[value->arguments[0]] = true;
        if (!is_source[v] || value->bits == 1 || (value->kind != VALUE_PURE && value->kind != VALUE_PHI)) continue;
        for (uint32_t i = 0; i < value->argument_count; i++) is_source[value->arguments[i]] = true;
    }
    return is_source;
}

// The optimiser's form of `(int64_t)high << 32 | low`, where `low` has kept its sign.
static void note_signed_low_half(Ssa *ssa, const Value *join)
{
    for (unsigned i = 0; (value_is(join, OP_OR) || value_is(join, OP_ADD)) && join->bits == 64 && i < 2; i++) {
        Value *low = ssa_argument(ssa, join, !i);
        uint64_t up, down;
        if (!value_is_with_constant(ssa, ssa_argument(ssa, join, i), OP_SHL, &up) || up < 32 ||
            !value_is_with_constant(ssa, low, OP_SHR, &down) || !type_is_signed(low->operation.from) || up + down != 64)
            continue;
        ssa_leave_ambiguous(ssa, low, AMBIGUOUS_HALVES);
    }
}

void ssa_mark_fields(Ssa *ssa)
{
    Parts parts = {ssa, ARENA_NEW(ssa->scratch, uint64_t, ssa->values.count),
                   ARENA_NEW(ssa->scratch, uint64_t, ssa->values.count), find_sources_of_addresses(ssa)};
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) {
        UpperPart part = upper_part(ssa, ssa_value(ssa, v));
        if (!part.skipped) continue;
        uint64_t start = UINT64_C(1) << wide_min(part.skipped, 63);
        parts.starts[unwidened(ssa, part.whole)] |= start;
        if (parts.is_in_address[v]) parts.starts_in_addresses[unwidened(ssa, part.whole)] |= start;
    }
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) {
        Value *value = ssa_value(ssa, v);
        uint64_t index;
        if (value_is_with_constant(ssa, value, OP_UNPACK, &index) && !index) {
            value->operation.op = OP_NARROW;
            value->argument_count = 1;
        }
        if (takes_field(&parts, value)) ssa_let_wrap(ssa, value);
        if (!ssa->is_unoptimised) note_signed_low_half(ssa, value);
    }
}
