// Intervals of unbounded integers. Each function's result holds every value that the operation can give for
// members of its arguments. A bound of plus or minus RANGE_INFINITY stands for no bound.
#ifndef CUWIDTH_DOMAIN_RANGE_H
#define CUWIDTH_DOMAIN_RANGE_H

#include <stdbool.h>

#include "base/wide.h"

#define RANGE_INFINITY ((Wide)1 << 124)

typedef struct {
    Wide low, high; // both included
} Range;

#define RANGE_ALL ((Range){-RANGE_INFINITY, RANGE_INFINITY})

static inline Range range_of_constant(Wide value)
{
    return (Range){value, value};
}

static inline Range range_of_type(unsigned bits, bool is_signed)
{
    return is_signed ? (Range){-wide_power(bits - 1), wide_power(bits - 1) - 1} : (Range){0, wide_power(bits) - 1};
}

static inline bool range_contains(Range outer, Range inner)
{
    return outer.low <= inner.low && inner.high <= outer.high;
}

static inline Range range_join(Range a, Range b)
{
    return (Range){wide_min(a.low, b.low), wide_max(a.high, b.high)};
}

// Ranges with nothing in common describe code that cannot run, for which any answer will do.
static inline Range range_meet(Range a, Range b)
{
    Range both = {wide_max(a.low, b.low), wide_min(a.high, b.high)};
    return both.low <= both.high ? both : a;
}

static inline Range range_negate(Range a)
{
    return (Range){-a.high, -a.low};
}

static inline bool bound_is_infinite(Wide bound)
{
    return bound >= RANGE_INFINITY || bound <= -RANGE_INFINITY;
}

static inline Wide bound_multiply(Wide a, Wide b)
{
    Wide product;
    if (wide_multiply(a, b, &product)) return product;
    return (a < 0) != (b < 0) ? -RANGE_INFINITY : RANGE_INFINITY;
}

// A bound may only move outwards, so a huge lower bound becomes a finite one and a huge upper bound none.
static inline Range range_clamp(Wide low, Wide high)
{
    if (wide_is_small(low) && wide_is_small(high)) return (Range){low, high};
    return (Range){wide_min(wide_max(low, -RANGE_INFINITY), RANGE_INFINITY - 1),
                   wide_max(wide_min(high, RANGE_INFINITY), 1 - RANGE_INFINITY)};
}

// Sums and products are most of the prover's work, and passing their ranges through memory costs more than they do.
static inline Range range_add(Range a, Range b)
{
    return range_clamp(bound_is_infinite(a.low) || bound_is_infinite(b.low) ? -RANGE_INFINITY : a.low + b.low,
                       bound_is_infinite(a.high) || bound_is_infinite(b.high) ? RANGE_INFINITY : a.high + b.high);
}

static inline Range range_scale(Range a, Wide factor)
{
    Wide low = bound_multiply(a.low, factor), high = bound_multiply(a.high, factor);
    return factor < 0 ? range_clamp(high, low) : range_clamp(low, high);
}

Range range_multiply_signed(Range a, Range b);

static inline Range range_multiply(Range a, Range b)
{
    if (a.low < 0 || b.low < 0) return range_multiply_signed(a, b);
    return range_clamp(bound_multiply(a.low, b.low), bound_multiply(a.high, b.high));
}

// These two round towards zero, and leave out a divisor of zero.
Range range_divide(Range a, Range b);
Range range_remainder(Range a, Range b);
// A count below zero is left out. Shifting right rounds down.
Range range_shift_left(Range a, Range count);
Range range_shift_right(Range a, Range count);
Range range_min(Range a, Range b);
Range range_max(Range a, Range b);
Range range_abs(Range a);
// In two's complement of unbounded width.
Range range_and(Range a, Range b);
Range range_or(Range a, Range b);
Range range_xor(Range a, Range b);

#endif
