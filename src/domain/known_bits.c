#include "domain/known_bits.h"

static KnownBits known_where(uint64_t mask, uint64_t value)
{
    return (KnownBits){~value & mask, value & mask};
}

static uint64_t known_mask(KnownBits a)
{
    return a.zeros | a.ones;
}

KnownBits known_xor(KnownBits a, KnownBits b)
{
    return known_where(known_mask(a) & known_mask(b), a.ones ^ b.ones);
}

// Carries only grow with the operands, so one that is the same in the smallest and the largest sum is in every sum.
KnownBits known_add(KnownBits a, KnownBits b)
{
    uint64_t smallest = a.ones + b.ones, largest = ~a.zeros + ~b.zeros;
    return known_where(known_mask(a) & known_mask(b) & ~(smallest ^ largest), smallest);
}

KnownBits known_subtract(KnownBits a, KnownBits b)
{
    return known_not(known_add(known_not(a), b));
}

static unsigned known_run(KnownBits a)
{
    return known_trailing_zeros((KnownBits){known_mask(a), 0});
}

// The lowest unknown bit of one factor reaches the product shifted by the other's trailing zeros.
KnownBits known_multiply(KnownBits a, KnownBits b)
{
    unsigned from_a = known_run(a) + known_trailing_zeros(b), from_b = known_run(b) + known_trailing_zeros(a);
    return known_where(low_mask(from_a < from_b ? from_a : from_b), a.ones * b.ones);
}

KnownBits known_shift_left(KnownBits a, unsigned count)
{
    return (KnownBits){a.zeros << count | low_mask(count), a.ones << count};
}

KnownBits known_shift_right(KnownBits a, unsigned count)
{
    return (KnownBits){a.zeros >> count, a.ones >> count};
}

KnownBits known_low_part(KnownBits a, unsigned bits)
{
    return (KnownBits){a.zeros & low_mask(bits), a.ones & low_mask(bits)};
}
