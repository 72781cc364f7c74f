#include "check/model/patterns.h"

#include "check/model/induction.h"
#include "check/model/model.h"
#include "ir/idioms/division.h"

// A product with an odd constant of over 16 bits may be a hash. With over 24 it wraps within the first few hundred
// indices, so it can be no row's width.
enum { MIXING_BITS = 16, SCRAMBLING_BITS = 24 };
enum { REMAINDER_DEPTH = 8, NEARBY_PRODUCTS = 512 };

bool pattern_keeps_bits(const Value *value)
{
    return value_is(value, OP_ADD) || value_is(value, OP_SUB) || value_is(value, OP_MUL) || value_is(value, OP_NEG) ||
           value_is(value, OP_SHL) || value_is(value, OP_OR) || value_is(value, OP_XOR) || value_is(value, OP_NOT) ||
           value_resizes(value) || value_merges(value);
}

bool pattern_subtracts(const Ssa *ssa, const Value *value)
{
    uint64_t addend;
    if (value_is_with_constant(ssa, value, OP_ADD, &addend))
        return sign_extend(addend, value->bits) >> SCRAMBLING_BITS == -1;
    if (!value_is(value, OP_SUB)) return value_is(value, OP_NEG);
    const Value *whole = ssa_unresized(ssa, ssa_argument(ssa, value, 0));
    // `SIZE_MAX - n` is the room that is left.
    if (whole->kind == VALUE_CONSTANT) return sign_extend(whole->constant, whole->bits) >= 0;
    // Two loaded values, as in `end[i] - start[i]`, are taken to be in order.
    return whole->kind != VALUE_LOAD || ssa_unresized(ssa, ssa_argument(ssa, value, 1))->kind != VALUE_LOAD;
}

// Whether a value is computed from the dividend and constants by the steps of a division.
static bool is_quotient_of(const Ssa *ssa, uint32_t v, uint32_t dividend)
{
    bool divides = false;
    for (int depth = 0; depth < REMAINDER_DEPTH && v != dividend; depth++) {
        const Value *value = ssa_value(ssa, v);
        if (value->kind != VALUE_PURE) return false;
        divides |= value_is(value, OP_DIV) || value_is(value, OP_SHR) || value_is(value, OP_MUL_HIGH);
        v = value->arguments[0];
    }
    return divides && v == dividend;
}

uint32_t pattern_dividend(const Ssa *ssa, const Value *value)
{
    if (value_is(value, OP_REM)) return value->arguments[0];
    for (unsigned i = 0; i < (value_is(value, OP_ADD) ? 2U : value_is(value, OP_SUB)); i++) {
        const Value *product = ssa_argument(ssa, value, !i);
        if (!value_is(product, OP_MUL) && !value_is(product, OP_SHL) && !value_is(product, OP_AND)) continue;
        uint64_t factor;
        if (value_is(value, OP_ADD) &&
            !(value_is_with_constant(ssa, product, OP_MUL, &factor) && sign_extend(factor, value->bits) < 0))
            continue;
        if (is_quotient_of(ssa, product->arguments[0], value->arguments[i]) ||
            is_quotient_of(ssa, product->arguments[1], value->arguments[i]))
            return value->arguments[i];
    }
    return NO_INDEX;
}

// `-size` and `~(size - 1)` keep the upper bits, where `~(-1 << bits)` keeps the lower.
static bool is_rounding_mask(const Ssa *ssa, const Value *mask)
{
    return value_is(mask, OP_NEG) || (value_is(mask, OP_NOT) && !value_is(ssa_argument(ssa, mask, 0), OP_SHL));
}

// The optimiser writes `x >> 3 << 2` as a shift by 1 and a mask that clears only low bits.
unsigned pattern_bits_dropped(const Ssa *ssa, const Value *value)
{
    uint64_t mask, count;
    if (!value_is_with_constant(ssa, value, OP_AND, &mask) || !mask || exact_bits_kept(value->operation, mask))
        return 0;
    const Value *shift = ssa_argument(ssa, value, 0);
    if (value_is(shift, OP_WIDEN)) shift = ssa_argument(ssa, shift, 0);
    if (ssa->is_unoptimised || !value_is_with_constant(ssa, shift, OP_SHR, &count) || value_reads_signed(shift))
        return 0;
    unsigned zeros = (unsigned)__builtin_ctzll(mask);
    return count < shift->bits && (mask | low_mask(zeros)) == low_mask(shift->bits - (unsigned)count)
               ? (unsigned)count + zeros
               : 0;
}

bool pattern_is_mask(const Ssa *ssa, const Value *value)
{
    uint64_t mask;
    if (!value_is(value, OP_AND) || value->bits == 1 || value->region != NO_REGION || value_resizes(value))
        return false;
    if (!value_is_with_constant(ssa, value, OP_AND, &mask))
        return !is_rounding_mask(ssa, ssa_argument(ssa, value, 0)) &&
               !is_rounding_mask(ssa, ssa_argument(ssa, value, 1));
    return sign_extend(mask, value->bits) >= 0 && !exact_bits_kept(value->operation, mask) &&
           !pattern_bits_dropped(ssa, value);
}

bool pattern_picks_fields(const Ssa *ssa, const Value *value)
{
    uint64_t mask;
    if (value->bits != 32 || !value_is_with_constant(ssa, value, OP_AND, &mask) || !(mask >> 31)) return false;
    // A mask whose top nine bits are set rounds an index down, unless a shift has just put a field up there.
    bool rounds = mask >> 16 == 0xffff || (mask >> 23 == 0x1ff && !value_is(ssa_argument(ssa, value, 0), OP_SHL));
    return !rounds && __builtin_popcountll(mask) < 31;
}

unsigned pattern_power_of_two(const Ssa *ssa, const Value *value, Op op)
{
    uint64_t constant;
    return value_is_with_constant(ssa, value, op, &constant) && constant && !(constant & (constant - 1))
               ? wide_bit_length(constant) - 1
               : 0;
}

static bool is_shift_of(const Ssa *ssa, const Value *shift, uint32_t v)
{
    return (value_is(shift, OP_SHL) || value_is(shift, OP_SHR)) && ssa_computed_alike(ssa, shift->arguments[0], v);
}

bool pattern_rotates_number(const Ssa *ssa, const Value *value)
{
    if (!value_is(value, OP_FUNNEL_LEFT) || !ssa_computed_alike(ssa, value->arguments[0], value->arguments[1]))
        return false;
    const Value *source = ssa_argument(ssa, value, 0);
    return source->kind == VALUE_CONSTANT || (value_is(source, OP_SHR) && value_reads_signed(source));
}

bool pattern_hides_arithmetic(const Ssa *ssa, const Value *value)
{
    if (value->kind == VALUE_UNKNOWN) return value->argument_count && ssa_argument(ssa, value, 0)->bits > 1;
    bool shifts_left = value_is(value, OP_FUNNEL_LEFT) && value_is_constant(ssa_argument(ssa, value, 0), 0);
    return shifts_left || value_is(value, OP_SUM_DIFFERENCE) || value_is(value, OP_DOT4) || value_is(value, OP_DOT2);
}

bool pattern_joins_words(const Value *value)
{
    bool is_funnel = value_is(value, OP_FUNNEL_LEFT) || value_is(value, OP_FUNNEL_RIGHT);
    return is_funnel && value->arguments[0] != value->arguments[1];
}

bool pattern_is_word_of_chain(const Value *value)
{
    return (value_is(value, OP_ADD) || value_is(value, OP_SUB) || value_is(value, OP_MUL)) &&
           value->operation.mode == WORD_OF_CHAIN;
}

bool pattern_has_upper_product(const Ssa *ssa, const Value *value)
{
    uint32_t v = (uint32_t)(value - ssa->values.items), first = v > NEARBY_PRODUCTS ? v - NEARBY_PRODUCTS : 0;
    for (uint32_t k = first; value_is(value, OP_MUL) && k < v + NEARBY_PRODUCTS && k < ssa->values.count; k++) {
        const Value *upper = ssa_value(ssa, k);
        for (unsigned i = 0; value_is(upper, OP_MUL_HIGH) && i < 2; i++)
            if (ssa_computed_alike(ssa, upper->arguments[i], value->arguments[0]) &&
                ssa_computed_alike(ssa, upper->arguments[!i], value->arguments[1]))
                return true;
    }
    return false;
}

bool pattern_may_keep_top(const Ssa *ssa, const Value *value, unsigned argument)
{
    if (value->bits != 32) return value_is(value, OP_PACK) && value->bits == 64;
    if (pattern_is_word_of_chain(value)) return !value_is(value, OP_MUL);
    if (value_is(value, OP_PERMUTE)) {
        // The selector's fourth nibble chooses the top byte, and the two sources have theirs at 3 and 7.
        const Value *selector = ssa_argument(ssa, value, 2);
        bool is_fixed = selector->kind == VALUE_CONSTANT && value->operation.mode == PERMUTE_GENERIC;
        return argument < 2 && (!is_fixed || (selector->constant >> 12 & 15) == 4 * argument + 3);
    }
    return value_is(value, OP_LOGIC3) || (value_is(value, OP_INSERT_BITS) && argument == 1) ||
           (pattern_joins_words(value) && argument < 2);
}

// A rotation, or an xorshift such as `x ^ x >> 13`.
static bool scrambles(const Ssa *ssa, const Value *value)
{
    if (value_is(value, OP_FUNNEL_LEFT) || value_is(value, OP_FUNNEL_RIGHT))
        return value->arguments[0] == value->arguments[1] && !pattern_rotates_number(ssa, value);
    for (unsigned i = 0; (value_is(value, OP_XOR) || value_is(value, OP_OR) || value_is(value, OP_ADD)) && i < 2; i++) {
        const Value *one = ssa_argument(ssa, value, i), *other = ssa_argument(ssa, value, !i);
        // A rotation, written with two shifts.
        if (value_is(one, OP_SHL) && value_is(other, OP_SHR) && is_shift_of(ssa, one, other->arguments[0])) return true;
        if (value_is(value, OP_XOR) && is_shift_of(ssa, one, value->arguments[!i])) return true;
    }
    return false;
}

// `x / 100003 * 100003` is part of a remainder, and no hash, however large the constant.
static bool is_quotient(const Ssa *ssa, const Value *value)
{
    for (int depth = 0; depth < REMAINDER_DEPTH && value->kind == VALUE_PURE; depth++) {
        if (value_is(value, OP_DIV) || value_is(value, OP_MUL_HIGH) || division_may_multiply(ssa, value)) return true;
        if (!value_is(value, OP_SHR) && !value_is(value, OP_ADD) && !value_is(value, OP_SUB) && !value_resizes(value))
            break;
        value = ssa_argument(ssa, value, value_is(value, OP_SUB));
    }
    return false;
}

// A 64-bit product with a constant of 32 bits is how compilers divide, and cannot wrap.
Mixing pattern_mixing(const Ssa *ssa, const Value *value)
{
    uint64_t factor;
    if (scrambles(ssa, value)) return MIXING_STRONG;
    if (!value_is_with_constant(ssa, value, OP_MUL, &factor) || !(factor & 1) ||
        is_quotient(ssa, ssa_argument(ssa, value, 0)))
        return MIXING_NONE;
    unsigned length = wide_bit_length(wide_abs(sign_extend(factor, value->bits))), more = value->bits == 64 ? 16 : 0;
    return length > SCRAMBLING_BITS + more ? MIXING_STRONG : length > MIXING_BITS + more ? MIXING_WEAK : MIXING_NONE;
}

bool pattern_counts_trips(const Ssa *ssa, const Value *phi)
{
    uint32_t next = loops_next_value(ssa, phi);
    if (next == NO_INDEX) return false;
    const Value *sum = ssa_unresized(ssa, ssa_value(ssa, next));
    for (unsigned i = 0; (value_is(sum, OP_ADD) || value_is(sum, OP_SUB)) && i < 2; i++)
        if (ssa_unresized(ssa, ssa_argument(ssa, sum, i)) == phi &&
            !ssa_in_loop(ssa, ssa_argument(ssa, sum, !i)->block, phi->block))
            return true;
    return false;
}

unsigned pattern_truncated_width(const Ssa *ssa, const Value *value)
{
    uint64_t mask;
    if (value_is_with_constant(ssa, value, OP_AND, &mask) && value->operation.mark == CUT_MAY_NARROW)
        return wide_bit_length(mask);
    unsigned bits = exact_read_bits(value->operation, 0);
    return exact_reading(value->operation, 0) != READ_LOW_BITS && bits < 32 ? bits : 0;
}

const Value *pattern_truncated_source(const Ssa *ssa, const Value *truncation, uint64_t *scale)
{
    const Value *source = ssa_unresized(ssa, ssa_argument(ssa, truncation, 0));
    bool is_scaled = value_is(truncation, OP_AND) && truncation->operation.mark == CUT_MAY_NARROW &&
                     value_is_with_constant(ssa, source, OP_SHL, scale);
    return is_scaled ? ssa_unresized(ssa, ssa_argument(ssa, source, 0)) : source;
}
