// The transfer function of each pure operation: its polynomial and known bits from those of its arguments, and a
// RangeCheck for each argument whose bits it interprets. An operation that is not listed gives any value of its type.
#include "check/model/dividers.h"
#include "check/model/patterns.h"
#include "check/model/plausible.h"
#include "check/prove/evaluate.h"
#include "check/prove/facts.h"
#include "check/prove/grouped_tiles.h"
#include "check/prove/prover.h"
#include "ir/code/exact.h"
#include "ir/idioms/division.h"

// Whether a >= b follows, at little cost, from the guard under which the current value is used.
static bool at_least(Symbolic *symbolic, Polynomial a, Wide b)
{
    Range range = symbolic_range(symbolic, a);
    if (range.low >= b || range.high < b) return range.low >= b;
    prover_enter(symbolic->prover, guards_at_uses(symbolic->guards, symbolic->current));
    return prover_shows_within(symbolic->prover, a, (Range){b, RANGE_INFINITY}, EFFORT_MINIMAL);
}

static bool at_most(Symbolic *symbolic, Polynomial a, Wide b)
{
    return at_least(symbolic, symbolic_scale(symbolic, a, -1), -b);
}

static Polynomial power(Symbolic *symbolic, unsigned exponent)
{
    return symbolic_constant(symbolic, wide_power(exponent));
}

// A result of which only a range is known. It is the same across the block if its arguments are.
static Polynomial opaque(Symbolic *symbolic, const Value *value, Range range)
{
    bool is_uniform = true;
    for (uint32_t i = 0; i < value->argument_count; i++)
        is_uniform &= ssa_argument(symbolic->ssa, value, i)->bits > 1 &&
                      symbolic_is_uniform(symbolic, symbolic->symbols[value->arguments[i]].value);
    return symbolic_atom(symbolic, range, is_uniform);
}

// `a` modulo 2^bits, in the range of the signed or the unsigned type.
static Polynomial wrapped(Symbolic *symbolic, Polynomial a, unsigned bits, bool is_signed)
{
    Range type = range_of_type(bits, is_signed);
    if (symbolic_range(symbolic, a).high <= type.high && at_least(symbolic, a, type.low)) return a;
    symbolic->symbols[symbolic->current].may_wrap = true;
    Polynomial low = symbolic_remainder(symbolic, symbolic_offset(symbolic, a, -type.low), power(symbolic, bits));
    return symbolic_offset(symbolic, low, type.low);
}

// An argument that is a bit pattern, or whose wrap is allowed, is read as the machine reads it.
static Polynomial read_bits(Symbolic *symbolic, const Symbol *source, Reading reading, unsigned bits)
{
    if (reading == READ_EITHER && source->nature == NATURE_CONSTANT) return source->value;
    // A sentinel of -1 must stay equal to the constant that it is tested against.
    bool is_signed =
        reading == READ_SIGNED ||
        (reading == READ_EITHER && range_contains(range_of_type(bits, true), symbolic_range(symbolic, source->value)));
    bool may_wrap = symbolic->symbols[symbolic->current].may_wrap;
    Polynomial operand = wrapped(symbolic, source->value, bits, is_signed);
    // Only numbers are listed as wrapping on purpose, since a bit pattern has no other value.
    if (source->nature != NATURE_NUMBER) symbolic->symbols[symbolic->current].may_wrap = may_wrap;
    return operand;
}

// An argument that is a number must fit the type that it is read as.
static Polynomial read_number(Symbolic *symbolic, const Value *value, unsigned argument, Reading reading, unsigned bits)
{
    const Symbol *source = &symbolic->symbols[value->arguments[argument]];
    Polynomial operand = source->value;
    // No plausible launch divides by zero, so `(n + size - 1) / size` has nothing negative.
    if (reading == READ_ZERO_EXTENDED && value_divides(value)) {
        Polynomial divisor = symbolic->symbols[value->arguments[1]].value;
        if (at_least(symbolic, divisor, 0) && at_least(symbolic, symbolic_add(symbolic, operand, -1, divisor), -1))
            reading = READ_UNSIGNED;
    }
    // No plausible launch passes 2^63, so a 64-bit value can only fail to fit where it stands for a narrower one.
    if (bits < 64 || source->is_raised) {
        Range allowed = {reading == READ_ZERO_EXTENDED ? 0 : range_of_type(bits, true).low,
                         range_of_type(bits, reading == READ_SIGNED).high};
        symbolic_require(symbolic, argument, operand, allowed, bits < 32 ? 1 : EDGE_OVERSHOOT << (bits - 32),
                         reading == READ_ZERO_EXTENDED);
    } else if (reading == READ_ZERO_EXTENDED) {
        symbolic_require(symbolic, argument, operand, (Range){0, RANGE_INFINITY}, 1, true);
    }
    if (reading != READ_UNSIGNED || at_least(symbolic, operand, 0)) return operand;
    if (bits < 64 && at_most(symbolic, operand, -1)) return symbolic_offset(symbolic, operand, wide_power(bits));
    return symbolic_as_unsigned(symbolic, operand, bits);
}

// What a number must fit in order to pass unchanged through an operation that takes it as bits.
static Range range_of_hidden_source(const Symbolic *symbolic, const Value *value)
{
    Range word = range_of_type(32, false);
    if (pattern_is_word_of_chain(value)) return word;
    if (!value_is(value, OP_PACK)) return (Range){0, INT32_MAX}; // the result may be read with either sign
    return value_is_constant(ssa_argument(symbolic->ssa, value, 1), 0) ? word
                                                                       : range_join(word, range_of_type(32, true));
}

// An argument as the current operation reads it. Adds the range checks under which that is what the machine reads.
static Polynomial read_argument(Symbolic *symbolic, const Value *value, unsigned argument)
{
    const Symbol *source = &symbolic->symbols[value->arguments[argument]];
    Reading reading = exact_reading(value->operation, argument);
    unsigned bits = exact_read_bits(value->operation, argument);
    Polynomial operand = source->value;
    // A float's conversion clamps to its type. That changes no test against a value of that type, but it changes a sum.
    bool keeps_order = value_is(value, OP_COMPARE) || value_is(value, OP_MIN) || value_is(value, OP_MAX);
    if (reading == READ_LOW_BITS) {
        if (source->is_saturated && !keeps_order && !value_is(value, OP_SELECT) && !value->wraps)
            symbolic_require(symbolic, argument, operand, range_of_type(bits, true), bits < 32 ? 1 : EDGE_OVERSHOOT,
                             false);
        if (value->ambiguity == AMBIGUOUS_FIELD && !value_is(value, OP_AND) && !argument &&
            source->nature == NATURE_NUMBER)
            symbolic_require(symbolic, argument, operand, range_of_type(bits, false), 1, false);
        if (value->hidden_sources >> argument & 1 && source->nature == NATURE_NUMBER)
            symbolic_require(symbolic, argument, operand, range_of_hidden_source(symbolic, value), 1, false);
        return operand;
    }
    if (source->is_saturated && keeps_order && reading == READ_SIGNED) return operand;
    // In `high << 32 | low`, a `low` with its top bit set would be sign-extended over `high`.
    if (value_is(value, OP_WIDEN) && value->operation.mark == WIDEN_LOW_HALF && source->nature == NATURE_BITS &&
        !value->wraps) {
        operand = wrapped(symbolic, operand, bits, false);
        symbolic_require(symbolic, argument, operand, range_of_type(bits, true), 1, false);
        return operand;
    }
    if (value->ambiguity == AMBIGUOUS_HALVES && !argument && !value->wraps && source->nature != NATURE_NUMBER)
        symbolic_require(symbolic, argument, wrapped(symbolic, operand, bits, true), (Range){0, RANGE_INFINITY}, 1,
                         true);
    if (value->wraps || source->nature != NATURE_NUMBER) return read_bits(symbolic, source, reading, bits);
    return read_number(symbolic, value, argument, reading, bits);
}

static Polynomial select_argument(Symbolic *symbolic, const Value *value)
{
    Case cases[2] = {0};
    for (unsigned i = 0; i < 2; i++) {
        cases[i].value = symbolic_merged_argument(symbolic, value, i);
        symbolic_condition_facts(symbolic, &cases[i].facts, value->arguments[2], i == 0);
    }
    const Symbol *test = &symbolic->symbols[value->arguments[2]];
    bool is_uniform = value_is(ssa_argument(symbolic->ssa, value, 2), OP_COMPARE) &&
                      symbolic_is_uniform(symbolic, test->value) && symbolic_is_uniform(symbolic, test->right);
    return symbolic_choice(symbolic, cases, 2, is_uniform);
}

static Polynomial extract_bits(Symbolic *symbolic, Polynomial a, unsigned low, unsigned length)
{
    return symbolic_remainder(symbolic, symbolic_quotient(symbolic, a, power(symbolic, low)), power(symbolic, length));
}

// Bits from `low` up to, but without, `high`, left in their place. A `high` of UINT32_MAX takes all upper bits.
static Polynomial bit_field(Symbolic *symbolic, Polynomial a, unsigned low, unsigned high)
{
    Polynomial field = high == UINT32_MAX ? symbolic_quotient(symbolic, a, power(symbolic, low))
                                          : extract_bits(symbolic, a, low, high - low);
    return symbolic_multiply(symbolic, field, power(symbolic, low));
}

static Polynomial mask_by_constant(Symbolic *symbolic, const Value *value, Polynomial a, Wide mask)
{
    const Symbol *source = &symbolic->symbols[value->arguments[0]];
    bool narrows = exact_bits_kept(value->operation, (uint64_t)mask);
    if (source->nature == NATURE_NUMBER && !value->wraps && (narrows || value->operation.mark == CUT_MAY_NARROW)) {
        unsigned kept = wide_bit_length(mask);
        symbolic_require(symbolic, 0, a, range_of_type(kept, false), wide_max(EDGE_OVERSHOOT << kept >> 32, 1), true);
        if (narrows) mask |= -wide_power(kept);
    }
    if (!mask) return (Polynomial){0};
    unsigned low = (unsigned)__builtin_ctzll((uint64_t)mask), high = mask < 0 ? UINT32_MAX : wide_bit_length(mask);
    // A mask with one run of ones.
    if (mask + wide_power(low) == (mask < 0 ? 0 : wide_power(high))) return bit_field(symbolic, a, low, high);
    return opaque(symbolic, value, range_and(symbolic_range(symbolic, a), range_of_constant(mask)));
}

static Polynomial bitwise(Symbolic *symbolic, const Value *value, Polynomial a, Polynomial b)
{
    Op op = value->operation.op;
    if (op == OP_AND && ssa_argument(symbolic->ssa, value, 1)->kind == VALUE_CONSTANT)
        return mask_by_constant(symbolic, value, a, polynomial_constant_term(b));
    if (op == OP_OR && value->ambiguity && polynomial_is_constant(b))
        symbolic_require(symbolic, 0, a, (Range){polynomial_constant_term(b), -polynomial_constant_term(b) - 1}, 1,
                         false);
    Range range_a = symbolic_range(symbolic, a), range_b = symbolic_range(symbolic, b);
    uint64_t zeros =
        symbolic->symbols[value->arguments[0]].known.zeros | symbolic->symbols[value->arguments[1]].known.zeros;
    Range word = range_of_type(64, false);
    // With no set bit in common, `|` and `^` add.
    if (op != OP_AND && zeros == UINT64_MAX && (range_contains(word, range_a) || range_contains(word, range_b)))
        return symbolic_add(symbolic, a, 1, b);
    bool a_is_nonnegative = at_least(symbolic, a, 0), b_is_nonnegative = at_least(symbolic, b, 0);
    if (a_is_nonnegative) range_a = range_max(range_a, range_of_constant(0));
    if (b_is_nonnegative) range_b = range_max(range_b, range_of_constant(0));
    Polynomial sum = symbolic_add(symbolic, a, 1, b);
    Polynomial result = opaque(symbolic, value,
                               (op == OP_AND  ? range_and
                                : op == OP_OR ? range_or
                                              : range_xor)(range_a, range_b));
    Facts *facts = &symbolic_last_atom(symbolic)->facts;
    if (op == OP_AND && a_is_nonnegative) symbolic_state_order(symbolic, facts, a, result, 0);
    if (op == OP_AND && b_is_nonnegative) symbolic_state_order(symbolic, facts, b, result, 0);
    if (op == OP_AND || !a_is_nonnegative || !b_is_nonnegative) return result;
    symbolic_state_order(symbolic, facts, sum, result, 0);
    for (unsigned i = 0; op == OP_OR && i < 2; i++) symbolic_state_order(symbolic, facts, result, i ? b : a, 0);
    return result;
}

static Polynomial divide(Symbolic *symbolic, const Value *value, Polynomial a, Polynomial b)
{
    bool is_quotient = value_is(value, OP_DIV);
    bool is_zero = !b.count;
    if (!is_zero && (symbolic_bound_grouped_tiles(symbolic, b) || at_least(symbolic, b, 0)) &&
        at_least(symbolic, a, 0) && (!polynomial_is_constant(b) || b.terms[0].coefficient > 0))
        return (is_quotient ? symbolic_quotient : symbolic_remainder)(symbolic, a, b);
    return opaque(
        symbolic, value,
        (is_quotient ? range_divide : range_remainder)(symbolic_range(symbolic, a), symbolic_range(symbolic, b)));
}

// Records that the current value is `x * multiplier >> shift`. Returns `x / c` if the two are the same for every x in
// its range, as `x * 0xaaaaaaab >> 33` is `x / 3`, and otherwise `plain`.
static Polynomial recognise_division(Symbolic *symbolic, MagicProduct magic, Polynomial plain)
{
    symbolic->symbols[symbolic->current].magic = arena_copy(symbolic->arena, &magic, 1, sizeof magic);
    if (!magic.shift || magic.shift > 120 || magic.multiplier < 3) return plain;
    Wide largest = wide_min(symbolic_range(symbolic, magic.source).high, wide_power(magic.bits) - 1);
    Wide divisor = magic_divisor(magic.multiplier, magic.shift, largest + 1);
    if (!divisor || !at_least(symbolic, magic.source, 0)) return plain;
    return symbolic_quotient(symbolic, magic.source, symbolic_constant(symbolic, divisor));
}

static Polynomial shift_right(Symbolic *symbolic, const Value *value, Polynomial a, Polynomial count)
{
    Divider divider;
    if (model_match_divider(symbolic->model, value, &divider)) {
        const Input *shift = model_input(symbolic->model, divider.shift);
        Polynomial dividend = symbolic->symbols[divider.dividend].value;
        if (shift->magic && !model_input(symbolic->model, shift->divisor)->is_loaded && at_least(symbolic, dividend, 0))
            return symbolic_quotient(symbolic, dividend, symbolic_input(symbolic, shift->divisor));
    }
    if (!polynomial_is_constant(count)) {
        bool is_nonnegative = at_least(symbolic, a, 0);
        Range range = range_shift_right(symbolic_range(symbolic, a), symbolic_range(symbolic, count));
        Polynomial result = opaque(symbolic, value, is_nonnegative ? range_max(range, range_of_constant(0)) : range);
        if (is_nonnegative) symbolic_state_order(symbolic, &symbolic_last_atom(symbolic)->facts, a, result, 0);
        return result;
    }
    unsigned places = (unsigned)wide_min(polynomial_constant_term(count), 96);
    // `x >> 31` is the sign, which a signed division by a constant adds to its quotient.
    bool is_signed = value_reads_signed(value);
    if (places + 1 == value->bits && at_least(symbolic, a, 0) &&
        (is_signed || at_most(symbolic, a, wide_power(places) - 1)))
        return (Polynomial){0};
    Polynomial plain = symbolic_quotient(symbolic, a, power(symbolic, places));
    const Symbol *source = &symbolic->symbols[value->arguments[0]];
    if (!source->magic || !polynomial_equal(a, source->value)) return plain;
    return recognise_division(symbolic,
                              (MagicProduct){source->magic->source, source->magic->multiplier,
                                             source->magic->shift + places, source->magic->bits},
                              plain);
}

static Polynomial multiply_high(Symbolic *symbolic, const Value *value, Polynomial a, Polynomial b)
{
    bool is_signed = value_reads_signed(value);
    if (polynomial_is_constant(b)) {
        Polynomial plain = symbolic_quotient(symbolic, symbolic_multiply(symbolic, a, b), power(symbolic, value->bits));
        return recognise_division(
            symbolic, (MagicProduct){a, polynomial_constant_term(b), value->bits, value->bits - is_signed}, plain);
    }
    Range range = range_shift_right(range_multiply(symbolic_range(symbolic, a), symbolic_range(symbolic, b)),
                                    range_of_constant(value->bits));
    Polynomial high = opaque(symbolic, value, range);
    for (unsigned i = 0; !is_signed && i < 2; i++)
        if (symbolic_range(symbolic, i ? a : b).high < wide_power(value->bits))
            symbolic_state_order(symbolic, &symbolic_last_atom(symbolic)->facts, i ? b : a, high, 0);
    return high;
}

// A multiplier that needs one bit more than the type has is made up by adding the dividend: at once if it is
// signed, and as `(x - t) / 2 + t` if it is not.
static Polynomial add(Symbolic *symbolic, const Value *value, Polynomial a, Polynomial b)
{
    const Ssa *ssa = symbolic->ssa;
    Polynomial sum = symbolic_fold_remainder(symbolic, symbolic_add(symbolic, a, 1, b));
    for (unsigned i = 0; i < 2; i++) {
        const MagicProduct *high = symbolic->symbols[value->arguments[i]].magic;
        const Value *other = ssa_argument(ssa, value, !i);
        uint64_t places;
        if (!high || high->shift != value->bits) continue;
        MagicProduct whole = {high->source, high->multiplier + wide_power(high->shift), high->shift, high->bits};
        if (polynomial_equal(i ? a : b, high->source)) return recognise_division(symbolic, whole, sum);
        if (!value_is_with_constant(ssa, other, OP_SHR, &places) || places != 1 || other->wraps) continue;
        const Value *difference = ssa_argument(ssa, other, 0);
        whole.shift++;
        if (value_is(difference, OP_SUB) && difference->arguments[1] == value->arguments[i] &&
            polynomial_equal(symbolic->symbols[difference->arguments[0]].value, high->source))
            return recognise_division(symbolic, whole, sum);
    }
    return sum;
}

static Polynomial multiply(Symbolic *symbolic, const Value *value, Polynomial a, Polynomial b)
{
    Polynomial product = symbolic_multiply(symbolic, a, b);
    const Value *first = ssa_argument(symbolic->ssa, value, 0);
    if (!polynomial_is_constant(b) || !value_is(first, OP_WIDEN)) return product;
    unsigned bits = type_bits(first->operation.from) - value_reads_signed(first);
    return recognise_division(symbolic, (MagicProduct){a, polynomial_constant_term(b), 0, bits}, product);
}

static Polynomial shift_left(Symbolic *symbolic, const Value *value, Polynomial a, Polynomial count)
{
    if (polynomial_is_constant(count) && polynomial_constant_term(count) < 96)
        return symbolic_multiply(symbolic, a, power(symbolic, (unsigned)polynomial_constant_term(count)));
    Range counts = symbolic_range(symbolic, count);
    static const Wide THRESHOLDS[] = {62, 31, 30};
    for (size_t i = 0; i < COUNT_OF(THRESHOLDS) && at_most(symbolic, count, THRESHOLDS[i]); i++)
        counts = range_min(counts, range_of_constant(THRESHOLDS[i]));
    return symbolic_multiply(symbolic, a, opaque(symbolic, value, range_shift_left(range_of_constant(1), counts)));
}

static Polynomial convert(Symbolic *symbolic, const Value *value)
{
    if (converts_float_to_integer(value->operation) && !value->wraps) return symbolic_convert_float(symbolic, value);
    return opaque(symbolic, value,
                  range_of_type(value->bits, type_is_signed(value->operation.type) ||
                                                 (value->bits == 64 && type_is_float(value->operation.type))));
}

static Range leading_zeros(Symbolic *symbolic, const Value *value, Polynomial a)
{
    unsigned bits = type_bits(value->operation.from);
    Range range = symbolic_range(symbolic, a);
    if (!range_contains(range_of_type(bits, false), range)) return (Range){0, bits};
    return (Range){bits - wide_bit_length(range.high), bits - wide_bit_length(range.low)};
}

static Polynomial other_operation(Symbolic *symbolic, const Value *value, const Polynomial *in)
{
    switch (value->operation.op) {
    case OP_COUNT_ONES: return opaque(symbolic, value, (Range){0, type_bits(value->operation.from)});
    case OP_LEADING_ZEROS: return opaque(symbolic, value, leading_zeros(symbolic, value, in[0]));
    case OP_FIND_HIGHEST: return opaque(symbolic, value, (Range){-1, type_bits(value->operation.from) - 1});
    case OP_UNPACK:
        if (!polynomial_is_constant(in[1]) || polynomial_constant_term(in[1]) >= 8) break;
        return extract_bits(symbolic, in[0], (unsigned)polynomial_constant_term(in[1]) * value->bits, value->bits);
    case OP_EXTRACT_BITS: {
        Range place = symbolic_range(symbolic, in[1]), length = symbolic_range(symbolic, in[2]);
        if (value_reads_signed(value) || length.low < 0 || length.high >= value->bits) break;
        if (place.low != place.high || length.low != length.high || place.low < 0 ||
            place.low + length.low > value->bits)
            return opaque(symbolic, value, range_of_type((unsigned)length.high, false));
        return extract_bits(symbolic, in[0], (unsigned)place.low, (unsigned)length.low);
    }
    default: break;
    }
    return opaque(symbolic, value, range_of_type(value->bits, value->bits == 64));
}

static Polynomial integer_operation(Symbolic *symbolic, const Value *value, const Polynomial *in)
{
    if (exact_cuts_short(value->operation)) return in[0];
    switch (value->operation.op) {
    case OP_WIDEN: return in[0];
    case OP_NARROW:
        symbolic->symbols[symbolic->current].magic = symbolic->symbols[value->arguments[0]].magic;
        return in[0];
    case OP_ADD: return add(symbolic, value, in[0], in[1]);
    case OP_SUB: return symbolic_fold_remainder(symbolic, symbolic_add(symbolic, in[0], -1, in[1]));
    case OP_NEG: return symbolic_scale(symbolic, in[0], -1);
    case OP_NOT: return symbolic_add(symbolic, symbolic_constant(symbolic, -1), -1, in[0]);
    case OP_MUL: return multiply(symbolic, value, in[0], in[1]);
    case OP_MUL_HIGH: return multiply_high(symbolic, value, in[0], in[1]);
    case OP_SHL: return shift_left(symbolic, value, in[0], in[1]);
    case OP_SHR: return shift_right(symbolic, value, in[0], in[1]);
    case OP_DIV:
    case OP_REM: return divide(symbolic, value, in[0], in[1]);
    case OP_MIN:
    case OP_MAX: return symbolic_extreme(symbolic, in[0], in[1], value_is(value, OP_MIN));
    case OP_ABS: return symbolic_extreme(symbolic, in[0], symbolic_scale(symbolic, in[0], -1), false);
    case OP_AND:
    case OP_OR:
    case OP_XOR: return bitwise(symbolic, value, in[0], in[1]);
    case OP_SELECT: return select_argument(symbolic, value);
    default: return other_operation(symbolic, value, in);
    }
}

// For an operation that only moves the bits of its first `moved` arguments, to places that the others say. LLVM packs
// small offsets into a word like this. Each bit of the result is a copy of one of those bits, or is 0. So applied to
// the masks of known zeros or ones, the operation gives those of its result, and a bit that is always 0 is left
// unknown.
static KnownBits known_after_moving(const Symbolic *symbolic, const Value *value, unsigned moved)
{
    uint64_t zeros[MAX_PURE_SOURCES] = {0}, ones[MAX_PURE_SOURCES] = {0};
    for (uint32_t i = 0; i < value->argument_count; i++) {
        const Value *source = ssa_argument(symbolic->ssa, value, i);
        if (i >= moved && source->kind != VALUE_CONSTANT) return KNOWN_NOTHING;
        KnownBits known = known_low_part(symbolic->symbols[value->arguments[i]].known, source->bits);
        zeros[i] = i < moved ? known.zeros : source->constant;
        ones[i] = i < moved ? known.ones : source->constant;
    }
    return (KnownBits){operation_evaluate(value->operation, zeros), operation_evaluate(value->operation, ones)};
}

// Of the low `value->bits` bits only, since a wrap may have changed the rest.
static KnownBits known_bits_of(const Symbolic *symbolic, const Value *value)
{
    KnownBits a = symbolic->symbols[value->arguments[0]].known;
    KnownBits b = value->argument_count > 1 ? symbolic->symbols[value->arguments[1]].known : a;
    uint64_t count;
    if (exact_cuts_short(value->operation)) return known_low_part(a, exact_read_bits(value->operation, 0));
    if (value_is_with_constant(symbolic->ssa, value, OP_SHL, &count))
        return count < 64 ? known_shift_left(a, (unsigned)count) : KNOWN_NOTHING;
    if (value_is_with_constant(symbolic->ssa, value, OP_SHR, &count))
        return count < 64 ? known_shift_right(known_low_part(a, value->bits), (unsigned)count) : KNOWN_NOTHING;
    switch (value->operation.op) {
    case OP_WIDEN: return known_low_part(a, type_bits(value->operation.from));
    case OP_NARROW: return a;
    case OP_ADD: return known_add(a, b);
    case OP_SUB: return known_subtract(a, b);
    case OP_MUL: return known_multiply(a, b);
    case OP_AND: return known_and(a, b);
    case OP_OR: return known_or(a, b);
    case OP_XOR: return known_xor(a, b);
    case OP_NOT: return known_not(a);
    case OP_SELECT: return known_join(a, b);
    case OP_EXTRACT_BITS:
    case OP_UNPACK: return known_after_moving(symbolic, value, 1);
    case OP_PERMUTE:
    case OP_INSERT_BITS:
    case OP_PACK: return known_after_moving(symbolic, value, 2);
    default: return KNOWN_NOTHING;
    }
}

void symbolic_transfer(Symbolic *symbolic, uint32_t v)
{
    const Value *value = ssa_value(symbolic->ssa, v);
    Symbol *symbol = &symbolic->symbols[v];
    Polynomial in[MAX_PURE_SOURCES] = {0};
    for (uint32_t i = 0; i < value->argument_count; i++) in[i] = read_argument(symbolic, value, i);
    if (value->bits == 1) {
        symbol->value = in[0];
        symbol->right = in[1];
    } else if (value->operation.op == OP_CONVERT) {
        symbol->value = convert(symbolic, value);
    } else if (value_integer_op(value) == OP_UNKNOWN) {
        symbol->value = opaque(symbolic, value, range_of_type(value->bits, value->bits == 64));
    } else {
        symbol->value = integer_operation(symbolic, value, in);
        symbol->known = known_low_part(known_bits_of(symbolic, value), value->bits);
        if (symbol->nature != NATURE_BITS) return;
        symbol->value = wrapped(symbolic, symbol->value, value->bits, value->bits == 64);
        symbol->magic = NULL;
    }
}
