// Ranges of machine integers. A range here says that the value is congruent to one of its members, modulo 2^bits, so
// it needs no signedness, and stays true when a sum wraps.
#ifndef CUWIDTH_DOMAIN_MODULAR_H
#define CUWIDTH_DOMAIN_MODULAR_H

#include "domain/range.h"
#include "ir/code/operation.h"

// The plain range of the value, read as signed or as unsigned.
Range modular_read(Range range, unsigned bits, bool is_signed);
// The same set, starting within the signed type. All values give exactly that type's range.
Range modular_reduce(Range range, unsigned bits);
Range modular_meet(Range a, Range b, unsigned bits);
// What an operation on integers can give. `arguments` has MAX_PURE_SOURCES entries.
Range modular_transfer(Operation operation, const Range *arguments);
// What is left of the plain range of one side of a comparison that holds. The sides are 0 and 1, and the comparison is
// EQ, NE, LT or LE.
Range range_under_comparison(Comparison comparison, int side, Range own, Range other);

static inline bool range_is_constant(Range range)
{
    return range.low == range.high;
}

static inline bool modular_is_any(Range range, unsigned bits)
{
    return range.high - range.low >= wide_power(bits) - 1;
}

// Whether a 64-bit value is the extension of its low half, with or without its sign.
static inline bool modular_fits(Range range, bool is_signed)
{
    return range_contains(range_of_type(32, is_signed), modular_read(range, 64, true));
}

#endif
