#include "ir/idioms/division.h"

// Any constant is the multiplier of some divisor near 2^32, and few are that of one with no more bits than this.
enum { LIKELY_DIVISOR_BITS = 24 };
// Multipliers have their top bit set, or one of the next few.
enum { SHORTEST_MULTIPLIER_BITS = 28, LONGEST_SHIFT = 126 };

Wide magic_divisor(Wide multiplier, unsigned shift, Wide limit)
{
    if (multiplier <= 0 || shift > LONGEST_SHIFT) return 0;
    // The product overshoots x * 2^s / d by x * excess / d, which must stay below 2^s / d.
    Wide power = wide_power(shift), divisor = wide_ceiling_divide(power, multiplier);
    Wide excess = divisor * multiplier - power;
    return limit <= 0 || excess <= power / limit ? divisor : 0;
}

uint64_t magic_for_64_bits(uint32_t multiplier)
{
    for (unsigned power = 32; multiplier && power <= 32 + LIKELY_DIVISOR_BITS; power++)
        for (Wide whole = multiplier; whole < wide_power(33); whole += wide_power(32)) {
            Wide divisor = wide_ceiling_divide(wide_power(power), whole);
            if (divisor < wide_power(LIKELY_DIVISOR_BITS) && divisor & (divisor - 1) &&
                wide_ceiling_divide(wide_power(power), divisor) == whole)
                return (uint64_t)wide_ceiling_divide(wide_power(power + 32), divisor);
        }
    return 0;
}

// floor(dividend * multiplier / 2^shift)
typedef struct {
    uint32_t dividend;
    uint64_t multiplier;
    unsigned shift;
} Scaling;

// `mul.hi` by a constant.
static bool is_high_product(const Ssa *ssa, const Value *value, Scaling *scaling)
{
    uint64_t multiplier;
    if (!value_is_with_constant(ssa, value, OP_MUL_HIGH, &multiplier)) return false;
    *scaling = (Scaling){value->arguments[0], multiplier, value->bits};
    return true;
}

// `mul.wide` by a constant, of which nvcc then takes the high half.
static bool is_wide_product(const Ssa *ssa, const Value *value, Scaling *scaling)
{
    uint64_t multiplier;
    if (!value_is_with_constant(ssa, value, OP_MUL, &multiplier) || multiplier > UINT32_MAX ||
        !value_is(ssa_argument(ssa, value, 0), OP_WIDEN))
        return false;
    *scaling = (Scaling){ssa_argument(ssa, value, 0)->arguments[0], multiplier, 0};
    return true;
}

bool division_may_multiply(const Ssa *ssa, const Value *value)
{
    Scaling scaling;
    if (value_is(value, OP_SHR)) value = ssa_argument(ssa, value, 0);
    return (is_wide_product(ssa, value, &scaling) || is_high_product(ssa, value, &scaling)) &&
           scaling.multiplier >> SHORTEST_MULTIPLIER_BITS;
}

// A high product, perhaps shifted. A signed multiplier with its top bit set is made unsigned by adding the dividend.
static bool is_scaled(const Ssa *ssa, const Value *value, bool is_signed, Scaling *scaling)
{
    uint64_t count = 0;
    if (value_is_with_constant(ssa, value, OP_SHR, &count)) {
        if (value_reads_signed(value) != is_signed || count >= value->bits - 1U) return false;
        value = ssa_argument(ssa, value, 0);
    }
    uint32_t added = NO_INDEX;
    if (is_signed && value_is(value, OP_ADD)) {
        added = value->arguments[0];
        value = ssa_argument(ssa, value, 1);
    }
    if (!is_high_product(ssa, value, scaling) || value_reads_signed(value) != is_signed) return false;
    scaling->shift += (unsigned)count;
    bool needs_addition = is_signed && scaling->multiplier >> (value->bits - 1);
    return added == (needs_addition ? scaling->dividend : NO_INDEX);
}

// A signed quotient is the scaled value plus its sign bit, which the shift does not change.
static bool is_signed_quotient(const Ssa *ssa, const Value *scaled, const Value *sign, Scaling *scaling)
{
    Scaling of_sign;
    uint64_t count;
    return value_is_with_constant(ssa, sign, OP_SHR, &count) && count == sign->bits - 1U && !value_reads_signed(sign) &&
           is_scaled(ssa, scaled, true, scaling) && is_scaled(ssa, ssa_argument(ssa, sign, 0), true, &of_sign) &&
           of_sign.dividend == scaling->dividend && of_sign.multiplier == scaling->multiplier;
}

// (uint32_t)((uint64_t)x * m >> s)
static bool is_narrowed_quotient(const Ssa *ssa, const Value *narrowed, Scaling *scaling)
{
    const Value *shifted = ssa_argument(ssa, narrowed, 0);
    uint64_t count;
    if (narrowed->bits != 32 || !value_is_with_constant(ssa, shifted, OP_SHR, &count) || value_reads_signed(shifted) ||
        count < 32 || count > 63)
        return false;
    const Value *product = ssa_argument(ssa, shifted, 0);
    if (!is_wide_product(ssa, product, scaling)) return false;
    scaling->shift = (unsigned)count;
    return ssa_argument(ssa, product, 0)->operation.from == TYPE_U32;
}

bool division_by_constant(const Ssa *ssa, const Value *value, ConstantDivision *division)
{
    Scaling scaling;
    bool is_signed = value_is(value, OP_ADD), has_shape;
    if (is_signed) {
        const Value *a = ssa_argument(ssa, value, 0), *b = ssa_argument(ssa, value, 1);
        has_shape = is_signed_quotient(ssa, a, b, &scaling) || is_signed_quotient(ssa, b, a, &scaling);
    } else if (value_is(value, OP_NARROW)) {
        has_shape = is_narrowed_quotient(ssa, value, &scaling);
    } else {
        has_shape = value_is(value, OP_SHR) && is_scaled(ssa, value, false, &scaling);
    }
    // With a power of two, the product of a negative multiple is exact, and adding its sign would be wrong.
    if (!has_shape || !(scaling.multiplier & (scaling.multiplier - 1))) return false;
    unsigned bits = ssa_value(ssa, scaling.dividend)->bits;
    Wide divisor = magic_divisor(scaling.multiplier, scaling.shift, wide_power(bits - is_signed));
    *division = (ConstantDivision){scaling.dividend, (uint64_t)divisor, is_signed};
    return divisor && divisor < wide_power(bits - 1);
}
