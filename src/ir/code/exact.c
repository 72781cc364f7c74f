#include "ir/code/exact.h"

#include "ir/code/rounded.h"

typedef struct {
    Wide value; // that the exact run takes
    Wide overshoot;
} Read;

unsigned exact_mask_width(uint64_t mask)
{
    if (!mask) return 0;
    unsigned zeros = (unsigned)__builtin_ctzll(mask), width = wide_bit_length(mask) - zeros;
    return mask >> LONGEST_CUT_SHIFT == low_mask(zeros + width) >> LONGEST_CUT_SHIFT ? width : 0;
}

// Low bits that are known to be zero are left out of it, and scaling moves it up.
bool exact_narrowing_mask(uint64_t mask)
{
    unsigned width = exact_mask_width(mask), top = wide_bit_length(mask);
    return width && (top == 32 || (top > 32 && width > WIDEST_FIELD && width <= 32));
}

unsigned exact_bits_kept(Operation operation, uint64_t mask)
{
    bool masks = operation.op == OP_AND && type_bits(operation.type) == 64;
    bool narrows = operation.mark == CUT_NARROWS || (operation.mark == NO_MARK && exact_narrowing_mask(mask));
    return masks && narrows ? wide_bit_length(mask) : 0;
}

bool exact_raises(Operation operation, uint64_t constant)
{
    if (type_bits(operation.type) != 64) return false;
    bool is_marked = operation.mark == CUT_NARROWS;
    if (operation.op == OP_SHL) return is_marked || constant >= 32;
    return (operation.op == OP_MUL || operation.op == OP_MAD) && (is_marked || (constant && !(uint32_t)constant));
}

Reading exact_reading(Operation operation, unsigned index)
{
    if (!type_is_integer(operation.from)) return READ_LOW_BITS;
    bool is_signed = type_is_signed(operation.from);
    Reading number = is_signed                                ? READ_SIGNED
                     : operation.natural_sources >> index & 1 ? READ_ZERO_EXTENDED
                                                              : READ_UNSIGNED;
    switch (operation.op) {
    case OP_WIDEN:
    case OP_MUL_WIDE:
    case OP_MAD_WIDE:
        return index == 2 || operation.mark == WIDEN_ANYHOW ? READ_LOW_BITS
               : is_signed                                  ? READ_SIGNED
                                                            : READ_ZERO_EXTENDED;
    case OP_AND:
    case OP_EXTRACT_BITS:
        return index || operation.mark != CUT_SHORT ? READ_LOW_BITS : is_signed ? READ_SIGNED : READ_ZERO_EXTENDED;
    case OP_COMPARE: return operation.mode == COMPARE_EQ || operation.mode == COMPARE_NE ? READ_EITHER : number;
    case OP_SHL: return index ? READ_UNSIGNED : READ_LOW_BITS;
    case OP_SHR: return index ? READ_UNSIGNED : number;
    case OP_MUL_HIGH:
    case OP_DIV:
    case OP_REM:
    case OP_ABS:
    case OP_MIN:
    case OP_MAX:
    case OP_CONVERT: return number;
    default: return READ_LOW_BITS;
    }
}

unsigned exact_read_bits(Operation operation, unsigned index)
{
    if (!index && exact_cuts_short(operation)) return operation.op == OP_AND ? 8 : 24;
    return type_bits(operation_source_type(operation, index));
}

static Wide interpret(Wide value, unsigned bits, bool is_signed)
{
    return is_signed ? (Wide)sign_extend((uint64_t)value, bits) : (Wide)((uint64_t)value & low_mask(bits));
}

static Read read_source(const Shadowed *source, unsigned bits, Reading reading, bool wraps)
{
    Wide value = source->exact, half = wide_power(bits - 1);
    if (wraps || source->flags & SHADOW_RAW) return (Read){interpret(value, bits, reading == READ_SIGNED), 0};
    if (source->flags & SHADOW_HUGE) return (Read){0, wide_power(126)};
    Wide low = reading == READ_ZERO_EXTENDED ? 0 : -half, high = reading == READ_SIGNED ? half - 1 : 2 * half - 1;
    if (value < low) return (Read){value, low - value};
    if (value > high) return (Read){value, value - high};
    // A value that already differs is compared as a plain number.
    bool reinterprets = value < 0 && reading != READ_SIGNED && !source->cause;
    return (Read){reinterprets ? value + 2 * half : value, 0};
}

static bool passes_2_to_63(const Shadowed *source)
{
    Wide limit = wide_power(source->flags & SHADOW_RAISED ? 95 : 63);
    return source->flags & SHADOW_HUGE || source->exact >= limit || source->exact < -limit;
}

static Wide multiply(Wide a, Wide b, uint32_t *flags)
{
    Wide product;
    if (!wide_multiply(a, b, &product)) *flags |= SHADOW_HUGE;
    return product;
}

static Wide add(Wide a, Wide b, uint32_t *flags)
{
    Wide sum;
    if (__builtin_add_overflow(a, b, &sum)) *flags |= SHADOW_HUGE;
    return sum;
}

static Wide shift_left(Wide value, Wide count, uint32_t *flags)
{
    if (count >= 0 && count < 127) return multiply(value, wide_power((unsigned)count), flags);
    if (value) *flags |= SHADOW_HUGE;
    return 0;
}

static bool compare(Comparison comparison, Wide a, Wide b)
{
    switch (comparison) {
    case COMPARE_EQ: return a == b;
    case COMPARE_NE: return a != b;
    case COMPARE_LT: return a < b;
    case COMPARE_LE: return a <= b;
    case COMPARE_GT: return a > b;
    default: return a >= b;
    }
}

// Bits become a number for later arithmetic: unsigned, unless they look like a small negative or fill 64 bits.
static Wide number_from_bits(uint64_t bits, Type type)
{
    unsigned width = type_bits(type);
    bool is_signed = type_is_integer(type) && (width == 64 || (width == 32 && bits >> 16 == 0xffff));
    return is_signed ? (Wide)sign_extend(bits, width) : (Wide)bits;
}

// For an operation with no meaning on unbounded integers, the exact run computes as the machine does.
static Wide evaluate_on_bits(Operation operation, const Shadowed *sources, Shadowed *result)
{
    uint64_t bits[MAX_PURE_SOURCES] = {0};
    bool differs = false;
    for (int i = 0; i < OP_FACTS[operation.op].sources; i++) {
        bits[i] = (uint64_t)sources[i].exact & low_mask(type_bits(operation_source_type(operation, (unsigned)i)));
        differs |= sources[i].cause != 0;
    }
    result->flags = (result->flags & ~(uint32_t)(SHADOW_HUGE | SHADOW_RAISED)) | SHADOW_RAW;
    return number_from_bits(differs ? operation_evaluate(operation, bits) : result->bits, operation.type);
}

// What a float comes to as an integer of any size.
static Wide convert_float_unbounded(Operation operation, const Shadowed *source)
{
    bool is_signed = type_is_signed(operation.type);
    operation.type = (uint8_t)integer_type(64, is_signed);
    uint64_t bits[MAX_PURE_SOURCES] = {(uint64_t)source->exact & low_mask(type_bits(operation.from))};
    if (operation.mark == FLOAT_OF_INTEGERS && source->flags & SHADOW_ROUNDED) {
        operation.from = TYPE_F64;
        bits[0] = rounded_double_bits(source);
    }
    return interpret(operation_evaluate(operation, bits), 64, is_signed);
}

static Wide convert_integer(Operation operation, Wide value)
{
    operation.from = value < 0 ? TYPE_S64 : TYPE_U64;
    uint64_t bits[MAX_PURE_SOURCES] = {(uint64_t)value};
    return interpret(operation_evaluate(operation, bits), type_bits(operation.type), type_is_signed(operation.type));
}

static unsigned narrowing_of(Operation operation, const Shadowed *sources)
{
    bool masks = operation.op == OP_AND && sources[1].flags & SHADOW_CONSTANT && !(sources[0].flags & SHADOW_RAW);
    return masks ? exact_bits_kept(operation, sources[1].bits) : 0;
}

static Wide evaluate_and(Operation operation, const Shadowed *sources, uint32_t *flags)
{
    Wide a = sources[0].exact, b = sources[1].exact;
    unsigned kept = narrowing_of(operation, sources);
    if (kept) {
        if (a >> kept || *flags & SHADOW_HUGE) *flags |= SHADOW_WRAPPED;
        return a & (b | -wide_power(kept));
    }
    for (int i = 0; i < 2; i++)
        if (sources[i].exact >= 0 && !(sources[i].flags & SHADOW_HUGE)) *flags &= ~(uint32_t)SHADOW_HUGE;
    return a & b;
}

static bool fits_either_way(const Shadowed *source, unsigned bits)
{
    return !read_source(source, bits, READ_EITHER, false).overshoot;
}

static bool is_bit_pattern(const Shadowed *source)
{
    return (source->flags & (SHADOW_RAW | SHADOW_CONSTANT)) == SHADOW_RAW && !source->cause;
}

static bool raises(Operation operation, const Shadowed *factor)
{
    return factor->flags & SHADOW_CONSTANT && exact_raises(operation, factor->bits);
}

// `in` holds the sources as the operation reads them.
static Wide evaluate_integers(Operation operation, const Shadowed *sources, const Wide *in, bool wraps,
                              Shadowed *result)
{
    uint32_t *flags = &result->flags;
    unsigned bits = type_bits(operation.from);
    // An operation that interprets its sources has already read them as the machine does.
    if (wraps && exact_reading(operation, 0) == READ_LOW_BITS) return evaluate_on_bits(operation, sources, result);
    if (exact_cuts_short(operation)) return in[0];
    switch (operation.op) {
    case OP_ADD: return add(in[0], in[1], flags);
    case OP_SUB: return add(add(in[0], ~in[1], flags), 1, flags);
    case OP_NEG: return add(~in[0], 1, flags);
    case OP_MUL:
    case OP_MAD:
        if (raises(operation, &sources[1])) *flags |= SHADOW_RAISED;
        __attribute__((fallthrough));
    case OP_MUL_WIDE:
    case OP_MAD_WIDE: return add(multiply(in[0], in[1], flags), in[2], flags);
    case OP_MUL_HIGH:
        if (!(*flags & SHADOW_WRAPPED) && !sources[0].cause && !sources[1].cause)
            return interpret(result->bits, bits, type_is_signed(operation.from));
        return multiply(in[0], in[1], flags) >> bits;
    case OP_SHL:
        if (raises(operation, &sources[1])) *flags |= in[1] >= 48 ? SHADOW_RAISED | SHADOW_SHORT : SHADOW_RAISED;
        return shift_left(in[0], in[1], flags);
    case OP_SHR: return in[0] >> (unsigned)wide_min(wide_max(in[1], 0), 127);
    case OP_DIV:
    case OP_REM:
        if (in[1]) return operation.op == OP_DIV ? in[0] / in[1] : in[0] % in[1];
        *flags |= SHADOW_POISON;
        return result->bits;
    case OP_ABS: return wide_abs(in[0]);
    case OP_MIN:
    case OP_MAX: {
        unsigned chosen = (in[1] < in[0]) == (operation.op == OP_MIN);
        *flags = (*flags & ~(uint32_t)SHADOW_BLOCK) | (sources[chosen].flags & SHADOW_BLOCK);
        return in[chosen];
    }
    case OP_AND: return evaluate_and(operation, sources, flags);
    case OP_OR: return in[0] | in[1];
    case OP_XOR:
        if (is_bit_pattern(&sources[0]) || is_bit_pattern(&sources[1]))
            return evaluate_on_bits(operation, sources, result);
        if (in[1] != -1 && fits_either_way(&sources[0], bits) && fits_either_way(&sources[1], bits) &&
            ((in[0] ^ in[1]) < 0 || (in[0] ^ in[1]) >= wide_power(bits - 1)))
            return evaluate_on_bits(operation, sources, result);
        return in[0] ^ in[1];
    case OP_NOT: {
        if (!is_bit_pattern(&sources[0])) return ~in[0];
        // A constant that a branch chose is a pattern too, and `~5 + n` is how compilers write `n - 6`.
        Wide pattern = evaluate_on_bits(operation, sources, result);
        return sources[0].bits >> (bits - 1) ? pattern : ~in[0];
    }
    case OP_COMPARE: return compare(operation.mode, in[0], in[1]);
    case OP_WIDEN: return in[0];
    case OP_CONVERT: return convert_integer(operation, in[0]);
    case OP_UNPACK:
    case OP_NARROW:
        if (in[1] || sources[0].flags & SHADOW_RAW) return evaluate_on_bits(operation, sources, result);
        return in[0];
    case OP_PACK:
    case OP_INSERT_BITS: {
        // Two halves joined are a number again, such as an address that went through a shuffle.
        Wide joined = evaluate_on_bits(operation, sources, result);
        if (type_bits(operation.type) == 64) *flags &= ~(uint32_t)SHADOW_RAW;
        return joined;
    }
    default: return evaluate_on_bits(operation, sources, result);
    }
}

static Shadowed select_source(const Shadowed *sources)
{
    Shadowed result = sources[sources[2].exact ? 0 : 1];
    result.flags = (result.flags & ~(uint32_t)(SHADOW_CONSTANT | SHADOW_WRAPPED)) | (sources[2].flags & SHADOW_POISON);
    if (sources[2].cause) {
        result.bits = sources[sources[2].bits ? 0 : 1].bits;
        result.cause = sources[2].cause;
    }
    return result;
}

// `false and x` is false whatever x is, so x's poison does not spread.
static void stop_unused_poison(Operation operation, const Shadowed *sources, Shadowed *result)
{
    if (operation.op != OP_AND && operation.op != OP_OR) return;
    for (int i = 0; i < 2; i++)
        if (sources[i].exact == (operation.op == OP_OR) && !(sources[i].flags & SHADOW_POISON))
            result->flags &= ~(uint32_t)SHADOW_POISON;
}

static Shadowed settle_cause(Shadowed result, Type type)
{
    if (((uint64_t)result.exact & low_mask(type_bits(type))) == result.bits) result.cause = 0;
    return result;
}

static Shadowed widen_anyhow(Operation operation, Shadowed source)
{
    source.bits |= (uint64_t)source.exact & ~low_mask(type_bits(operation.from));
    source.flags &= ~(uint32_t)(SHADOW_CONSTANT | SHADOW_WRAPPED);
    return source;
}

// Bits take the sign of whatever reads them, but those of a low half have none.
static const Shadowed *as_low_half(Operation operation, const Shadowed *sources, Shadowed *half)
{
    if (operation.op != OP_WIDEN || operation.mark != WIDEN_LOW_HALF ||
        (sources->flags & (SHADOW_RAW | SHADOW_CONSTANT)) != SHADOW_RAW)
        return sources;
    *half = (Shadowed){(uint32_t)sources->exact, sources->bits, sources->cause, sources->flags & SHADOW_BLOCK};
    return half;
}

Shadowed exact_evaluate(Operation operation, const Shadowed *sources, bool wraps, uint32_t site)
{
    Shadowed half;
    if (!wraps) sources = as_low_half(operation, sources, &half);
    if (operation.op == OP_MOV) return sources[0];
    if (operation.op == OP_WIDEN && operation.mark == WIDEN_ANYHOW && !wraps)
        return widen_anyhow(operation, sources[0]);
    if (operation.op == OP_SELECT) return settle_cause(select_source(sources), operation.type);
    uint64_t bits[MAX_PURE_SOURCES] = {0};
    Wide in[MAX_PURE_SOURCES] = {0};
    Shadowed result = {.cause = site};
    uint32_t common_flags = SHADOW_CONSTANT;
    for (unsigned i = (unsigned)OP_FACTS[operation.op].sources; i-- > 0;) {
        const Shadowed *source = &sources[i];
        bits[i] = source->bits;
        common_flags &= source->flags;
        if (source->cause) result.cause = source->cause;
        result.flags |= source->flags & (SHADOW_POISON | SHADOW_BLOCK | SHADOW_GUESSED);
        Reading reading = exact_reading(operation, i);
        if (reading == READ_LOW_BITS) {
            in[i] = source->flags & SHADOW_ROUNDED ? (Wide)(uint64_t)source->exact : source->exact;
            result.flags |= source->flags & (SHADOW_HUGE | SHADOW_RAISED | SHADOW_SHORT);
            continue;
        }
        Read read = read_source(source, exact_read_bits(operation, i), reading, wraps);
        in[i] = read.value;
        if (read.overshoot) result.flags |= SHADOW_WRAPPED | (passes_2_to_63(source) ? SHADOW_POISON : 0);
    }
    result.bits = operation_evaluate(operation, bits);
    if (common_flags) return shadowed_constant(result.bits, type_bits(operation.type));
    if (type_is_integer(operation.from) && operation.op != OP_TO_GENERIC && operation.op != OP_FROM_GENERIC) {
        result.exact = evaluate_integers(operation, sources, in, wraps, &result);
    } else if (type_is_integer(operation.from)) {
        // Moving between address spaces adds a constant.
        result.exact = add(sources[0].exact, (int64_t)(result.bits - sources[0].bits), &result.flags);
    } else if (converts_float_to_integer(operation) && !wraps) {
        result.exact = convert_float_unbounded(operation, &sources[0]);
        if (result.exact != interpret(result.bits, type_bits(operation.type), type_is_signed(operation.type)))
            result.flags |= SHADOW_WRAPPED;
        if (wide_abs(result.exact) >= INT64_MAX) result.flags |= SHADOW_POISON;
    } else {
        result.exact = evaluate_on_bits(operation, sources, &result);
        if (operation.type == TYPE_PRED) stop_unused_poison(operation, sources, &result);
    }
    if (type_is_float(operation.type)) rounded_follow(operation, sources, in[0], &result);
    return settle_cause(result, operation.type);
}

bool exact_divergence(Operation operation, const Shadowed *sources, Divergence *divergence)
{
    if (converts_float_to_integer(operation)) {
        uint64_t bits[MAX_PURE_SOURCES] = {sources[0].bits};
        unsigned width = type_bits(operation.type);
        bool is_signed = type_is_signed(operation.type);
        Wide exact = convert_float_unbounded(operation, &sources[0]);
        Wide actual = interpret(operation_evaluate(operation, bits), width, is_signed);
        bool fits = exact == interpret(exact, width, is_signed);
        *divergence = (Divergence){0,      exact,
                                   actual, wide_abs(exact - actual),
                                   false,  fits ? rounded_significand_bits(operation.from) : width,
                                   fits};
        return exact != actual;
    }
    Shadowed half;
    sources = as_low_half(operation, sources, &half);
    unsigned kept = narrowing_of(operation, sources);
    if (kept) {
        // Show the index that was narrowed, not its multiple or its quotient.
        uint32_t flags = 0;
        Wide exact = kept < 32 ? shift_left(sources[0].exact, 32 - kept, &flags) : sources[0].exact >> (kept - 32);
        *divergence = (Divergence){0, exact, (uint32_t)exact, exact < 0 ? -exact : exact - UINT32_MAX, true, 32, false};
        return exact != divergence->actual;
    }
    for (unsigned i = 0; i < (unsigned)OP_FACTS[operation.op].sources; i++) {
        Reading reading = exact_reading(operation, i);
        if (reading == READ_LOW_BITS) continue;
        unsigned bits = exact_read_bits(operation, i);
        Read read = read_source(&sources[i], bits, reading, false);
        if (!read.overshoot) continue;
        unsigned scale = bits < 64 || !(sources[i].flags & SHADOW_RAISED) ? 0
                         : sources[i].flags & SHADOW_SHORT                ? 48
                                                                          : 32;
        Wide actual = interpret(sources[i].bits, bits, reading == READ_SIGNED);
        *divergence = (Divergence){i,
                                   sources[i].exact >> scale,
                                   actual >> scale,
                                   ((read.overshoot - 1) >> scale) + 1,
                                   reading == READ_ZERO_EXTENDED,
                                   bits - scale,
                                   false};
        return true;
    }
    return false;
}
