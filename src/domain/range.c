#include "domain/range.h"

static Range hull_of_corners(Range a, Range b, Wide (*combine)(Wide, Wide))
{
    Wide corners[] = {combine(a.low, b.low), combine(a.low, b.high), combine(a.high, b.low), combine(a.high, b.high)};
    return range_clamp(wide_min(wide_min(corners[0], corners[1]), wide_min(corners[2], corners[3])),
                       wide_max(wide_max(corners[0], corners[1]), wide_max(corners[2], corners[3])));
}

Range range_multiply_signed(Range a, Range b)
{
    return hull_of_corners(a, b, bound_multiply);
}

static Wide divide_bounds(Wide a, Wide positive)
{
    return bound_is_infinite(a) ? a : a / positive;
}

static Range divide_by_positive(Range a, Range b)
{
    return hull_of_corners(a, (Range){wide_max(b.low, 1), wide_max(b.high, 1)}, divide_bounds);
}

Range range_divide(Range a, Range b)
{
    if (b.low >= 0) return divide_by_positive(a, b);
    Range by_negative = range_negate(divide_by_positive(a, range_negate(b)));
    return b.high <= 0 ? by_negative : range_join(by_negative, divide_by_positive(a, b));
}

Range range_remainder(Range a, Range b)
{
    Wide divisor = range_abs(b).high, largest = bound_is_infinite(divisor) ? divisor : wide_max(divisor - 1, 0);
    return (Range){wide_max(wide_min(a.low, 0), -largest), wide_min(wide_max(a.high, 0), largest)};
}

static Wide power_or_infinity(Wide exponent)
{
    return wide_power((unsigned)wide_min(wide_max(exponent, 0), 124));
}

Range range_shift_left(Range a, Range count)
{
    return range_multiply(a, range_clamp(power_or_infinity(count.low), power_or_infinity(count.high)));
}

static Wide shift_bound_right(Wide a, Wide count)
{
    return bound_is_infinite(a) ? a : a >> (unsigned)wide_min(wide_max(count, 0), 127);
}

Range range_shift_right(Range a, Range count)
{
    return hull_of_corners(a, count, shift_bound_right);
}

Range range_min(Range a, Range b)
{
    return (Range){wide_min(a.low, b.low), wide_min(a.high, b.high)};
}

Range range_max(Range a, Range b)
{
    return (Range){wide_max(a.low, b.low), wide_max(a.high, b.high)};
}

Range range_abs(Range a)
{
    return (Range){wide_max(wide_max(a.low, -a.high), 0), wide_max(a.high, -a.low)};
}

// The narrowest two's complement type that holds both, or just its upper half if neither can be negative.
static Range enclosing_type(Range a, Range b)
{
    Range both = range_join(a, b);
    Wide size = power_or_infinity(wide_bit_length(wide_max(wide_max(both.high, ~both.low), 0)));
    if (bound_is_infinite(size) || bound_is_infinite(both.low))
        return (Range){both.low < 0 ? -RANGE_INFINITY : 0, RANGE_INFINITY};
    return (Range){both.low < 0 ? -size : 0, size - 1};
}

Range range_and(Range a, Range b)
{
    if (a.low >= 0 && b.low >= 0) return (Range){0, wide_min(a.high, b.high)};
    if (a.low >= 0 || b.low >= 0) return (Range){0, a.low >= 0 ? a.high : b.high};
    return (Range){enclosing_type(a, b).low, wide_max(a.high, b.high)};
}

Range range_or(Range a, Range b)
{
    Wide high = enclosing_type(a, b).high;
    if (a.low < 0 || b.low < 0) return (Range){wide_min(a.low, b.low), a.high < 0 || b.high < 0 ? -1 : high};
    return (Range){wide_max(a.low, b.low), wide_min(high, range_add(a, b).high)};
}

Range range_xor(Range a, Range b)
{
    Range type = enclosing_type(a, b);
    return type.low < 0 ? type : (Range){0, wide_min(type.high, range_add(a, b).high)};
}
