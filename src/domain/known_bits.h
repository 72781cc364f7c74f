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

static inline KnownBits known_where(uint64_t mask, uint64_t value)
{
    return (KnownBits){~value & mask, value & mask};
}

static inline uint64_t known_mask(KnownBits a)
{
    return a.zeros | a.ones;
}

static inline KnownBits known_xor(KnownBits a, KnownBits b)
{
    return known_where(known_mask(a) & known_mask(b), a.ones ^ b.ones);
}

// Carries only grow with the operands, so one that is the same in the smallest and the largest sum is in every sum.
static inline KnownBits known_add(KnownBits a, KnownBits b)
{
    uint64_t smallest = a.ones + b.ones, largest = ~a.zeros + ~b.zeros;
    return known_where(known_mask(a) & known_mask(b) & ~(smallest ^ largest), smallest);
}

static inline KnownBits known_subtract(KnownBits a, KnownBits b)
{
    return known_not(known_add(known_not(a), b));
}

static inline unsigned known_run(KnownBits a)
{
    return known_trailing_zeros((KnownBits){known_mask(a), 0});
}

// The lowest unknown bit of one factor reaches the product shifted by the other's trailing zeros.
static inline KnownBits known_multiply(KnownBits a, KnownBits b)
{
    unsigned from_a = known_run(a) + known_trailing_zeros(b), from_b = known_run(b) + known_trailing_zeros(a);
    return known_where(low_mask(from_a < from_b ? from_a : from_b), a.ones * b.ones);
}

// `count` is below 64.
static inline KnownBits known_shift_left(KnownBits a, unsigned count)
{
    return (KnownBits){a.zeros << count | low_mask(count), a.ones << count};
}

// Nothing is known of the bits that it brings in.
static inline KnownBits known_shift_right(KnownBits a, unsigned count)
{
    return (KnownBits){a.zeros >> count, a.ones >> count};
}

// Keeps only what is known of the lowest `bits` bits.
static inline KnownBits known_low_part(KnownBits a, unsigned bits)
{
    return (KnownBits){a.zeros & low_mask(bits), a.ones & low_mask(bits)};
}

#endif
