#include "ir/code/rounding.h"

// The number significand * 2^exponent. If it is inexact its lowest bit is set, and lies far below those that are kept.
typedef struct {
    UnsignedWide significand;
    int exponent;
    bool negative;
} Real;

// Leaves room for a carry, and 20 bits below the longest product.
enum { WORKING_BITS = 126 };

static const FloatFormat DOUBLE = {11, DOUBLE_FRACTION_BITS};

static Real unpack(FloatFormat format, uint64_t bits)
{
    int biased = (int)(bits >> format.fraction_bits & low_mask(format.exponent_bits));
    uint64_t leading = biased ? UINT64_C(1) << format.fraction_bits : 0;
    return (Real){.significand = leading | (bits & low_mask(format.fraction_bits)),
                  .exponent = format_least_exponent(format) + (biased ? biased - 1 : 0),
                  .negative = bits & format_sign(format)};
}

static Real real(double a)
{
    return unpack(DOUBLE, double_bits(a));
}

static int significant_bits(Real a)
{
    return (int)wide_bit_length((Wide)a.significand);
}

static Real with_exponent(Real a, int exponent)
{
    int shift = exponent - a.exponent;
    if (shift >= 128) {
        a.significand = a.significand != 0;
    } else if (shift > 0) {
        a.significand = a.significand >> shift | (a.significand << (128 - shift) != 0);
    } else {
        a.significand <<= -shift;
    }
    a.exponent = exponent;
    return a;
}

static Real normalized(Real a)
{
    return with_exponent(a, a.exponent + significant_bits(a) - WORKING_BITS);
}

static uint64_t pack(FloatFormat format, Rounding rounding, Real a)
{
    uint64_t sign = a.negative ? format_sign(format) : 0;
    if (!a.significand) return sign;
    int least = format_least_exponent(format);
    int last_place = a.exponent + significant_bits(a) - 1 - format.fraction_bits;
    if (last_place < least) last_place = least;
    // Two more bits are kept: the half, and whether anything lies below it.
    uint64_t kept = (uint64_t)with_exponent(a, last_place - 2).significand;
    bool to_nearest = rounds_to_nearest(rounding), away = rounding == (a.negative ? ROUND_DOWN : ROUND_UP);
    kept += to_nearest ? 1 + (kept >> 2 & 1) : away ? 3 : 0;
    // The leading one, and any carry out of it, add to the exponent's field.
    UnsignedWide magnitude = ((UnsignedWide)(last_place - least) << format.fraction_bits) + (kept >> 2);
    if (magnitude >= format_infinity(format)) return sign | (format_infinity(format) - !(to_nearest || away));
    return sign | (uint64_t)magnitude;
}

static Real product(Real a, Real b)
{
    return (Real){a.significand * b.significand, a.exponent + b.exponent, a.negative != b.negative};
}

static Real sum(Real a, Real b, Rounding rounding)
{
    if (!a.significand != !b.significand) return a.significand ? a : b;
    a = normalized(a);
    b = normalized(b);
    int exponent = a.exponent > b.exponent ? a.exponent : b.exponent;
    a = with_exponent(a, exponent);
    b = with_exponent(b, exponent);
    if (a.negative == b.negative) return (Real){a.significand + b.significand, exponent, a.negative};
    if (a.significand == b.significand) return (Real){.negative = rounding == ROUND_DOWN};
    if (a.significand > b.significand) return (Real){a.significand - b.significand, exponent, a.negative};
    return (Real){b.significand - a.significand, exponent, b.negative};
}

uint64_t round_double(FloatFormat format, Rounding rounding, double a)
{
    if (format.fraction_bits == DOUBLE.fraction_bits) return double_bits(a);
    if (isnan(a)) return format_nan(format);
    if (isinf(a)) return (a < 0 ? format_sign(format) : 0) | format_infinity(format);
    return pack(format, rounding, real(a));
}

uint64_t round_integer(FloatFormat format, Rounding rounding, Wide a)
{
    return pack(format, rounding, (Real){.significand = (UnsignedWide)wide_abs(a), .negative = a < 0});
}

// With an infinity or a NaN among the operands, here and below, nothing is rounded and the host's result is right.
uint64_t round_product(FloatFormat format, Rounding rounding, double a, double b)
{
    if (!isfinite(a) || !isfinite(b)) return round_double(format, rounding, a * b);
    return pack(format, rounding, product(real(a), real(b)));
}

uint64_t round_fused(FloatFormat format, Rounding rounding, double a, double b, double c)
{
    if (!isfinite(a) || !isfinite(b) || !isfinite(c)) return round_double(format, rounding, fma(a, b, c));
    return pack(format, rounding, sum(product(real(a), real(b)), real(c), rounding));
}

uint64_t round_quotient(FloatFormat format, Rounding rounding, double a, double b)
{
    Real dividend = normalized(real(a)), divisor = real(b);
    if (!isfinite(a) || !isfinite(b) || !divisor.significand) return round_double(format, rounding, a / b);
    bool inexact = dividend.significand % divisor.significand;
    Real quotient = {.significand = dividend.significand / divisor.significand | inexact,
                     .exponent = dividend.exponent - divisor.exponent,
                     .negative = dividend.negative != divisor.negative};
    return pack(format, rounding, quotient);
}

uint64_t round_root(FloatFormat format, Rounding rounding, double a)
{
    if (!isfinite(a) || a <= 0) return round_double(format, rounding, sqrt(a));
    Real square = normalized(real(a));
    square = with_exponent(square, square.exponent + (square.exponent & 1));
    // The host gives 52 bits of the root, and one step of Newton's leaves it at most one too high.
    UnsignedWide root = (UnsignedWide)sqrt((double)square.significand);
    root = (root + square.significand / root) / 2;
    if (root * root > square.significand) root--;
    bool inexact = root * root != square.significand;
    return pack(format, rounding, (Real){.significand = root | inexact, .exponent = square.exponent / 2});
}

// With one more bit of exponent, the same bits mean a 256th of the number, and all of them are finite.
static const FloatFormat ROOMY_E4M3 = {5, 3};
enum { E4M3_SCALE = 256, E4M3_NAN = 0x7f, E4M3_SIGN = 0x80 };

double e4m3_value(uint64_t bits)
{
    if ((bits & E4M3_NAN) == E4M3_NAN) return NAN;
    return format_value(ROOMY_E4M3, bits & E4M3_NAN) * (bits & E4M3_SIGN ? -E4M3_SCALE : E4M3_SCALE);
}

uint64_t round_e4m3(double a)
{
    if (isnan(a)) return E4M3_NAN;
    uint64_t magnitude = round_double(ROOMY_E4M3, ROUND_NEAREST, fabs(a) / E4M3_SCALE);
    return (signbit(a) ? E4M3_SIGN : 0) | (magnitude < E4M3_NAN ? magnitude : E4M3_NAN - 1);
}

uint64_t round_tf32(Operation operation, uint32_t single)
{
    enum { UNIT = 1 << 13, INFINITE = 0x7f800000 };
    uint32_t sign = single & ~(uint32_t)INT32_MAX, magnitude = single & INT32_MAX;
    // .rna is a few integer instructions on a GPU, which cut a NaN short.
    if (magnitude > INFINITE && !(operation.flags & FLAG_TIES_AWAY)) return INT32_MAX & -UNIT;
    if (magnitude < INFINITE && operation.flags & FLAG_TIES_AWAY) magnitude += UNIT / 2;
    if (operation.rounding == ROUND_NEAREST) magnitude += UNIT / 2 - 1 + magnitude / UNIT % 2;
    magnitude -= magnitude % UNIT;
    return sign | (magnitude >= INFINITE && operation.flags & FLAG_FINITE ? magnitude - UNIT : magnitude);
}
