// Ranges of machine integers. A range here says that the value is congruent to one of its members, modulo 2^bits, so
// it needs no signedness, and stays true when a sum wraps.
#ifndef CUWIDTH_OPT_TUNE_MODULAR_H
#define CUWIDTH_OPT_TUNE_MODULAR_H

#include "domain/range.h"
#include "opt/tune/nodes.h"

// The plain range of the value, read as signed or as unsigned.
Range modular_read(Range range, unsigned bits, bool is_signed);
// The same set, starting within the signed type. All values give exactly that type's range.
Range modular_reduce(Range range, unsigned bits);
Range modular_meet(Range a, Range b, unsigned bits);
// What a pure node can be, given its arguments.
Range modular_transfer(const Node *node, const Range *arguments);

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
