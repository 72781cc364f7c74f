// 128-bit integers, which hold the value that a 32 or 64-bit computation should have had.
// For example, 65536 * 65536 is 0 in 32 bits and 2^32 here. The last helpers cut and extend 64-bit patterns.
#ifndef CUWIDTH_BASE_WIDE_H
#define CUWIDTH_BASE_WIDE_H

#include <stdbool.h>
#include <stdint.h>

typedef __int128 Wide;
typedef unsigned __int128 UnsignedWide;

typedef struct {
    char text[41];
} WideText;

WideText wide_text(Wide value);

// `exponent` is below 127.
static inline Wide wide_power(unsigned exponent)
{
    return (Wide)1 << (exponent & 127);
}

static inline Wide wide_min(Wide a, Wide b)
{
    return a < b ? a : b;
}

static inline Wide wide_max(Wide a, Wide b)
{
    return a > b ? a : b;
}

static inline Wide wide_abs(Wide a)
{
    return a < 0 ? -a : a;
}

// Whether it fits 64 bits, in which products and quotients take one instruction.
static inline bool wide_is_small(Wide a)
{
    return a == (int64_t)a;
}

// Returns false if the product does not fit.
static inline bool wide_multiply(Wide a, Wide b, Wide *product)
{
    if (!wide_is_small(a) || !wide_is_small(b)) return !__builtin_mul_overflow(a, b, product);
    *product = (Wide)(int64_t)a * (int64_t)b;
    return true;
}

// Rounds towards minus infinity, where C's division rounds towards zero.
static inline Wide wide_floor_divide(Wide a, Wide b)
{
    Wide quotient = a / b;
    return quotient * b != a && (a < 0) != (b < 0) ? quotient - 1 : quotient;
}

static inline Wide wide_ceiling_divide(Wide a, Wide b)
{
    return -wide_floor_divide(-a, b);
}

Wide wide_gcd(Wide a, Wide b);

// The number of bits that a value of zero or more needs.
static inline unsigned wide_bit_length(Wide value)
{
    uint64_t high = (uint64_t)(value >> 64), low = (uint64_t)value;
    return high ? 128 - (unsigned)__builtin_clzll(high) : low ? 64 - (unsigned)__builtin_clzll(low) : 0;
}

static inline uint64_t low_mask(unsigned bits)
{
    return bits >= 64 ? UINT64_MAX : ((uint64_t)1 << bits) - 1;
}

// `bits` is from 1 to 64.
static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    unsigned unused = (64 - bits) & 63;
    return (int64_t)(value << unused) >> unused;
}

#endif
