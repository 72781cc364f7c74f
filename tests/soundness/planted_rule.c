// An unsound range rule, which the linker puts in place of polynomial_range in a program built only for the soundness
// test. It halves a large upper bound, as an off-by-one in a bit count would.
#include "domain/polynomial.h"

Range sound_range(Polynomial a, const Range *atom_ranges) __asm__("__real_polynomial_range");
Range unsound_range(Polynomial a, const Range *atom_ranges) __asm__("__wrap_polynomial_range");

Range unsound_range(Polynomial a, const Range *atom_ranges)
{
    Range range = sound_range(a, atom_ranges);
    if (range.high > wide_power(30) && range.high < RANGE_INFINITY) range.high = wide_max(range.low, range.high / 2);
    return range;
}
