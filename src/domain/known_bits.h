// What is known of a value's low 64 bits. Each function's result holds for every value that the operation can give
// for members of its arguments, in two's complement arithmetic modulo 2^64.
#ifndef CUWIDTH_DOMAIN_KNOWN_BITS_H
#define CUWIDTH_DOMAIN_KNOWN_BITS_H

#include <stdbool.h>

#include "base/wide.h"

typedef struct {
    uint64_t zeros, ones; // the bits known to be 0, and those known to be 1
} KnownBits;

#define KNOWN_NOTHING ((KnownBits){0, 0})

static inline KnownBits known_constant(uint64_t value)
{
    return (KnownBits){~value, value};
}

static inline unsigned known_trailing_zeros(KnownBits a)
{
    return ~a.zeros ? (unsigned)__builtin_ctzll(~a.zeros) : 64;
}

static inline KnownBits known_join(KnownBits a, KnownBits b)
{
    return (KnownBits){a.zeros & b.zeros, a.ones & b.ones};
}

static inline KnownBits known_not(KnownBits a)
{
    return (KnownBits){a.ones, a.zeros};
}

static inline KnownBits known_and(KnownBits a, KnownBits b)
{
    return (KnownBits){a.zeros | b.zeros, a.ones & b.ones};
}

static inline KnownBits known_or(KnownBits a, KnownBits b)
{
    return (KnownBits){a.zeros & b.zeros, a.ones | b.ones};
}

KnownBits known_xor(KnownBits a, KnownBits b);
KnownBits known_add(KnownBits a, KnownBits b);
KnownBits known_subtract(KnownBits a, KnownBits b);
KnownBits known_multiply(KnownBits a, KnownBits b);
// `count` is below 64. Nothing is known of the bits that a right shift brings in.
KnownBits known_shift_left(KnownBits a, unsigned count);
KnownBits known_shift_right(KnownBits a, unsigned count);
// Keeps only what is known of the lowest `bits` bits.
KnownBits known_low_part(KnownBits a, unsigned bits);

#endif
