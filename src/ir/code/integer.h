// The meaning of each integer operation, as an inline function that a loop over a warp can instantiate.
// Sources are zero-extended from `bits`. The caller cuts the result to its type's width.
#ifndef CUWIDTH_IR_CODE_INTEGER_H
#define CUWIDTH_IR_CODE_INTEGER_H

#include "base/wide.h"
#include "ir/code/code.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))

static inline uint64_t integer_widen(uint64_t a, unsigned bits, bool is_signed)
{
    return is_signed ? (uint64_t)sign_extend(a, bits) : a;
}

static inline Wide integer_value(uint64_t a, unsigned bits, bool is_signed)
{
    return is_signed ? (Wide)sign_extend(a, bits) : (Wide)a;
}

static inline uint64_t integer_saturate(Wide value, unsigned bits, bool is_signed)
{
    Wide most = low_mask(bits - is_signed);
    return (uint64_t)wide_min(wide_max(value, is_signed ? -most - 1 : 0), most);
}

static inline bool integer_less(uint64_t a, uint64_t b, unsigned bits, bool is_signed)
{
    return is_signed ? sign_extend(a, bits) < sign_extend(b, bits) : a < b;
}

static inline bool integer_compare(Comparison comparison, uint64_t a, uint64_t b, unsigned bits, bool is_signed)
{
    switch (comparison) {
    case COMPARE_EQ: return a == b;
    case COMPARE_NE: return a != b;
    case COMPARE_LT: return integer_less(a, b, bits, is_signed);
    case COMPARE_LE: return !integer_less(b, a, bits, is_signed);
    case COMPARE_GT: return integer_less(b, a, bits, is_signed);
    default: return !integer_less(a, b, bits, is_signed);
    }
}

static inline uint64_t integer_multiply_wide(uint64_t a, uint64_t b, unsigned bits, bool is_signed)
{
    return integer_widen(a, bits, is_signed) * integer_widen(b, bits, is_signed);
}

static inline uint64_t integer_multiply_high(uint64_t a, uint64_t b, unsigned bits, bool is_signed)
{
    if (bits < 64) return integer_multiply_wide(a, b, bits, is_signed) >> bits;
    return is_signed ? (uint64_t)((Wide)(int64_t)a * (int64_t)b >> 64) : (uint64_t)((UnsignedWide)a * b >> 64);
}

// For 32 bits or fewer.
static inline double integer_as_double(uint64_t a, unsigned bits, bool is_signed)
{
    return is_signed ? (double)(int32_t)sign_extend(a, bits) : (double)(uint32_t)a;
}

// Vectors can divide doubles but not integers, and the quotient of two of 32 bits is never rounded up to a whole.
static inline uint32_t integer_divide_words(uint64_t a, uint64_t b, unsigned bits, bool is_signed)
{
    uint32_t divisor = (uint32_t)b, all_ones = (uint32_t)low_mask(bits);
    bool negates = is_signed && divisor == all_ones;
    double quotient =
        integer_as_double(a, bits, is_signed) / integer_as_double(!divisor || negates ? 1 : divisor, bits, is_signed);
    uint32_t whole = is_signed ? (uint32_t)(int32_t)quotient : (uint32_t)quotient;
    return !divisor ? all_ones : negates ? -whole : whole;
}

// PTX leaves division by zero to the machine. Here it gives all ones, as does the remainder.
static inline uint64_t integer_divide(uint64_t a, uint64_t b, unsigned bits, bool is_signed)
{
    if (bits <= 32) return integer_divide_words(a, b, bits, is_signed);
    if (b == 0) return UINT64_MAX;
    if (!is_signed) return a / b;
    return b == low_mask(bits) ? -a : (uint64_t)(sign_extend(a, bits) / sign_extend(b, bits));
}

static inline uint64_t integer_remainder(uint64_t a, uint64_t b, unsigned bits, bool is_signed)
{
    return b ? a - integer_divide(a, b, bits, is_signed) * b : UINT64_MAX;
}

static inline uint64_t integer_absolute(uint64_t a, unsigned bits)
{
    return sign_extend(a, bits) < 0 ? -a : a;
}

static inline uint64_t integer_relu(uint64_t a, unsigned bits)
{
    return sign_extend(a, bits) < 0 ? 0 : a;
}

// A count above the width acts as the width, where C leaves it undefined. Words stay words, for the vectoriser's sake.
static inline uint64_t integer_shift_left(uint64_t a, uint64_t count, unsigned bits)
{
    if (bits <= 32) return count < 32 ? (uint32_t)a << (uint32_t)count : 0;
    return count < 64 ? a << count : 0;
}

static inline uint64_t integer_shift_right(uint64_t a, uint64_t count, unsigned bits, bool is_signed)
{
    if (bits <= 32 && is_signed)
        return (uint64_t)((int32_t)sign_extend(a, bits) >> (count < 32 ? (uint32_t)count : 31));
    if (bits <= 32) return count < 32 ? (uint32_t)a >> (uint32_t)count : 0;
    if (is_signed) return (uint64_t)(sign_extend(a, bits) >> (count < 64 ? count : 63));
    return count < 64 ? a >> count : 0;
}

// Of a position or a length, PTX says that only the low byte counts. On a GPU that holds only for 32 bits.
static inline uint64_t integer_field_count(uint64_t count, unsigned bits)
{
    return bits < 64 ? count & 0xff : count;
}

// A signed field that passes the top takes the top's sign.
static inline uint64_t integer_extract_bits(uint64_t a, uint64_t position, uint64_t length, unsigned bits,
                                            bool is_signed)
{
    length = integer_field_count(length, bits);
    uint64_t spare = length < bits ? bits - length : 0;
    uint64_t field = integer_shift_right(a, integer_field_count(position, bits), bits, is_signed);
    return integer_shift_right(integer_shift_left(field, spare, bits), spare, bits, is_signed);
}

static inline uint64_t integer_insert_bits(uint64_t field, uint64_t base, uint64_t position, uint64_t length,
                                           unsigned bits)
{
    position = integer_field_count(position, bits);
    uint64_t mask = integer_shift_left(low_mask((unsigned)integer_field_count(length, bits)), position, bits);
    return (base & ~mask) | (integer_shift_left(field, position, bits) & mask);
}

static inline uint64_t integer_leading_zeros(uint64_t a, unsigned bits)
{
    return bits - wide_bit_length(a);
}

// The highest bit that differs from the sign, or all ones if there is none.
static inline uint64_t integer_find_highest(FindMode mode, uint64_t a, unsigned bits, bool is_signed)
{
    unsigned length = wide_bit_length(is_signed && sign_extend(a, bits) < 0 ? ~a & low_mask(bits) : a);
    if (length == 0) return UINT64_MAX;
    return mode == FIND_SHIFT_AMOUNT ? bits - length : length - 1;
}

// The position of set bit number `count` from `base` on, downwards if that is negative; or all ones.
static inline uint64_t integer_find_set(uint64_t mask, uint64_t base, int32_t count)
{
    if (count == 0) return base < 32 && mask >> base & 1 ? base : UINT64_MAX;
    int64_t left = count < 0 ? -(int64_t)count : count;
    for (uint64_t at = base; at < 32; at += count < 0 ? UINT64_MAX : 1)
        if (mask >> at & 1 && !--left) return at;
    return UINT64_MAX;
}

static inline uint64_t integer_reverse_bits(uint64_t a, unsigned bits)
{
    a = (a & 0x5555555555555555) << 1 | (a >> 1 & 0x5555555555555555);
    a = (a & 0x3333333333333333) << 2 | (a >> 2 & 0x3333333333333333);
    a = (a & 0x0f0f0f0f0f0f0f0f) << 4 | (a >> 4 & 0x0f0f0f0f0f0f0f0f);
    return integer_shift_right(__builtin_bswap64(a), 64 - bits, 64, false);
}

// A count for bmsk or shf.
static inline unsigned integer_word_count(uint64_t count, bool wraps)
{
    return wraps ? count & 31 : count < 32 ? (unsigned)count : 32;
}

static inline uint64_t integer_bit_mask(uint64_t position, uint64_t length, bool wraps)
{
    return low_mask(integer_word_count(length, wraps)) << integer_word_count(position, wraps);
}

static inline uint64_t integer_funnel_left(uint64_t low, uint64_t high, uint64_t count, bool wraps)
{
    return (high << 32 | low) << integer_word_count(count, wraps) >> 32;
}

static inline uint64_t integer_funnel_right(uint64_t low, uint64_t high, uint64_t count, bool wraps)
{
    return (high << 32 | low) >> integer_word_count(count, wraps);
}

// Each nibble of the selector picks one of eight bytes, and its top bit asks for that byte's sign instead.
static inline uint64_t integer_permute(PermuteMode mode, uint64_t low, uint64_t high, uint64_t selector)
{
    static const uint16_t SELECTORS[][4] = {
        [PERMUTE_FORWARD] = {0x3210, 0x4321, 0x5432, 0x6543},
        [PERMUTE_BACKWARD] = {0x5670, 0x6701, 0x7012, 0x0123},
        [PERMUTE_REPLICATE_8] = {0x0000, 0x1111, 0x2222, 0x3333},
        [PERMUTE_EDGE_CLAMP_LEFT] = {0x3210, 0x3211, 0x3222, 0x3333},
        [PERMUTE_EDGE_CLAMP_RIGHT] = {0x0000, 0x1110, 0x2210, 0x3210},
        [PERMUTE_REPLICATE_16] = {0x1010, 0x3232, 0x1010, 0x3232},
    };
    if (mode != PERMUTE_GENERIC) selector = SELECTORS[mode][selector & 3];
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++, selector >>= 4) {
        uint64_t byte = (high << 32 | low) >> 8 * (selector & 7) & 0xff;
        result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    return result;
}

static inline uint64_t integer_logic3(unsigned table, uint64_t a, uint64_t b, uint64_t c)
{
    uint64_t result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

// The first source has `count` parts, and each is multiplied by a byte of the second.
static inline uint64_t integer_dot(unsigned mode, unsigned count, uint64_t a, uint64_t b, uint64_t sum)
{
    unsigned bits = 32 / count;
    if (mode & DOT_HIGH) b >>= 16;
    for (unsigned i = 0; i < count; i++, a >>= bits, b >>= 8)
        sum += integer_widen(a & low_mask(bits), bits, mode & DOT_FIRST_SIGNED) *
               integer_widen(b & 0xff, 8, mode & DOT_SECOND_SIGNED);
    return sum;
}

// What is added to an address in this space to make it generic.
static inline uint64_t space_window(Space space)
{
    switch (space) {
    case SPACE_SHARED: return SHARED_WINDOW;
    case SPACE_LOCAL: return LOCAL_WINDOW;
    case SPACE_KERNEL: return KERNEL_WINDOW;
    default: return 0;
    }
}

#endif
