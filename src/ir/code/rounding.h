// Correctly rounded arithmetic for every float format and rounding mode. The host's rounding mode is never changed.
// Operands come as doubles, which hold every format exactly; results are the format's bits.
#ifndef CUWIDTH_IR_CODE_ROUNDING_H
#define CUWIDTH_IR_CODE_ROUNDING_H

#include <math.h>
#include <string.h>

#include "base/wide.h"
#include "ir/code/operation.h"

typedef struct {
    uint8_t exponent_bits, fraction_bits;
} FloatFormat;

static inline uint64_t format_sign(FloatFormat format)
{
    return UINT64_C(1) << (format.exponent_bits + format.fraction_bits);
}

static inline uint64_t format_infinity(FloatFormat format)
{
    return low_mask(format.exponent_bits) << format.fraction_bits;
}

// The one NaN that a GPU's arithmetic gives in the formats below f64.
static inline uint64_t format_nan(FloatFormat format)
{
    return format_sign(format) - 1;
}

// The exponent of a subnormal's last place.
static inline int format_least_exponent(FloatFormat format)
{
    return 2 - (1 << (format.exponent_bits - 1)) - format.fraction_bits;
}

enum { DOUBLE_FRACTION_BITS = 52, DOUBLE_BIAS = 1023 };

static inline uint64_t double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double double_of_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double power_of_two(int64_t exponent)
{
    return double_of_bits((uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_FRACTION_BITS);
}

// This and the next are for formats of up to 32 bits, and have no branches, so that a loop over them is vectorised.
static inline double format_value(FloatFormat format, uint64_t bits)
{
    int32_t magnitude = (int32_t)(bits & (format_sign(format) - 1)), infinity = (int32_t)format_infinity(format);
    int32_t places = magnitude >> format.fraction_bits;
    places -= places > 0; // by which the significand is above a subnormal's
    double value =
        (magnitude - (places << format.fraction_bits)) * power_of_two(format_least_exponent(format) + places);
    value = magnitude < infinity ? value : magnitude == infinity ? INFINITY : NAN;
    return bits & format_sign(format) ? -value : value;
}

// Adding a power of two whose last place is the result's makes the host round, and leaves the significand as low bits.
static inline uint64_t round_to_nearest(FloatFormat format, double a)
{
    int64_t least = format_least_exponent(format);
    double limit = power_of_two(1 << (format.exponent_bits - 1)), magnitude = fabs(a) < limit ? fabs(a) : limit;
    int64_t place = (int64_t)(double_bits(magnitude) >> DOUBLE_FRACTION_BITS) - DOUBLE_BIAS - format.fraction_bits;
    place = place > least ? place : least;
    double power = power_of_two(place + DOUBLE_FRACTION_BITS);
    uint64_t bits =
        ((uint64_t)(place - least) << format.fraction_bits) + double_bits(magnitude + power) - double_bits(power);
    return isnan(a) ? format_nan(format) : bits | (double_bits(a) >> 63) * format_sign(format);
}

// An inexact sum gets an odd last bit, after which rounding it to a narrower format is as good as rounding it once.
static inline double add_to_odd(double a, double b)
{
    double sum = a + b, part = sum - a, error = (a - (sum - part)) + (b - part);
    uint64_t bits = double_bits(sum), is_too_large = (bits ^ double_bits(error)) >> 63;
    return double_of_bits(islessgreater(error, 0) ? (bits - is_too_large) | 1 : bits);
}

uint64_t round_double(FloatFormat format, Rounding rounding, double a);
uint64_t round_integer(FloatFormat format, Rounding rounding, Wide a);
uint64_t round_product(FloatFormat format, Rounding rounding, double a, double b);
// a * b + c, rounded once.
uint64_t round_fused(FloatFormat format, Rounding rounding, double a, double b, double c);
uint64_t round_quotient(FloatFormat format, Rounding rounding, double a, double b);
uint64_t round_root(FloatFormat format, Rounding rounding, double a);

// e4m3 has no infinities, so it always saturates; and only its greatest magnitude is a NaN.
double e4m3_value(uint64_t bits);
uint64_t round_e4m3(double a);
// A tf32 is an f32 whose low 13 bits are not used.
uint64_t round_tf32(Operation operation, uint32_t single);

#endif
