// Whole numbers that a float cannot hold: `(float)16777217` is 16777216. From the first result that is rounded so,
// exact arithmetic also computes in a double, whose bits ride in the upper half of the Shadowed's `exact`.
#ifndef CUWIDTH_IR_CODE_ROUNDED_H
#define CUWIDTH_IR_CODE_ROUNDED_H

#include "ir/code/exact.h"

// A float of this type holds every whole number up to 2 to this power.
static inline unsigned rounded_significand_bits(Type type)
{
    return type == TYPE_F64 ? 53 : type == TYPE_F16 ? 11 : type == TYPE_BF16 ? 8 : 24;
}

// Of a value with SHADOW_ROUNDED.
static inline uint64_t rounded_double_bits(const Shadowed *value)
{
    return (uint64_t)((UnsignedWide)value->exact >> 64);
}

// Marks the result of an operation that gives a float, if it or a source was rounded. `integer` is what a conversion
// from an integer read.
void rounded_follow(Operation operation, const Shadowed *sources, Wide integer, Shadowed *result);

#endif
