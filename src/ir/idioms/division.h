// Division by multiplication. A compiler writes x / d as (x * m) >> s, with a "magic" multiplier m near 2^s / d. See
// Granlund and Montgomery, "Division by Invariant Integers using Multiplication", 4.2 and 5.1.
#ifndef CUWIDTH_IR_IDIOMS_DIVISION_H
#define CUWIDTH_IR_IDIOMS_DIVISION_H

#include "ir/ssa/ssa.h"

// The d for which (x * multiplier) >> shift is x / d for every x from 0 to below `limit`, or else 0.
Wide magic_divisor(Wide multiplier, unsigned shift, Wide limit);
// A multiplier for 32-bit dividends is not exact for larger ones. Given the low 32 bits of 2^k / d rounded up, this
// gives the low 64 bits of 2^(k + 32) / d rounded up. It returns 0 for a constant that is no such multiplier.
uint64_t magic_for_64_bits(uint32_t multiplier);

typedef struct {
    uint32_t dividend; // a value
    uint64_t divisor;
    bool is_signed;
} ConstantDivision;

// Whether the value is exactly such a quotient, for every dividend of its type.
bool division_by_constant(const Ssa *ssa, const Value *value, ConstantDivision *division);
// Whether it is the product of such a division, perhaps shifted, as far as the multiplier's size tells.
bool division_may_multiply(const Ssa *ssa, const Value *value);

#endif
