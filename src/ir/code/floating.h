// The meaning of each float operation on one number, as an inline function that a loop over a warp can instantiate.
// The host computes what rounds to nearest, and rounding.c everything else.
#ifndef CUWIDTH_IR_CODE_FLOATING_H
#define CUWIDTH_IR_CODE_FLOATING_H

#include "ir/code/integer.h"
#include "ir/code/rounding.h"

static ALWAYS_INLINE FloatFormat float_format(Type type)
{
    switch (type) {
    case TYPE_F16: return (FloatFormat){5, 10};
    case TYPE_BF16: return (FloatFormat){8, 7};
    case TYPE_E5M2: return (FloatFormat){5, 2};
    case TYPE_TF32:
    case TYPE_F32: return (FloatFormat){8, 23};
    default: return (FloatFormat){11, 52};
    }
}

static ALWAYS_INLINE double float_value(Type type, uint64_t bits)
{
    if (type == TYPE_F32) {
        float single;
        memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
        return single;
    }
    if (type == TYPE_E4M3) return e4m3_value(bits);
    return type == TYPE_F64 ? double_of_bits(bits) : format_value(float_format(type), bits);
}

static inline bool float_is_native(Operation operation)
{
    return rounds_to_nearest(operation.rounding);
}

static ALWAYS_INLINE uint64_t float_round(Operation operation, double value)
{
    if (operation.type == TYPE_F64) return double_bits(value);
    if (!float_is_native(operation)) return round_double(float_format(operation.type), operation.rounding, value);
    if (operation.type != TYPE_F32) return round_to_nearest(float_format(operation.type), value);
    float single = (float)value;
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    return isnan(single) ? (uint32_t)format_nan(float_format(TYPE_F32)) : bits;
}

static ALWAYS_INLINE bool float_is_nan(Type type, uint64_t bits)
{
    return (bits & (format_sign(float_format(type)) - 1)) > format_infinity(float_format(type));
}

// The quiet NaN with the same sign, and as much of the payload as fits.
static ALWAYS_INLINE uint64_t float_keep_nan(Type type, Type from, uint64_t bits)
{
    FloatFormat to = float_format(type), source = float_format(from);
    uint64_t payload = bits << (64 - source.fraction_bits) | UINT64_C(1) << 63;
    return (bits & format_sign(source) ? format_sign(to) : 0) | format_infinity(to) |
           payload >> (64 - to.fraction_bits);
}

// With .ftz, a subnormal becomes the zero of its sign.
static ALWAYS_INLINE uint64_t float_flush(Operation operation, Type type, uint64_t bits)
{
    FloatFormat format = float_format(type);
    // A conversion flushes only its f32 side, and not even that on the way to f16.
    bool flushes = operation.flags & FLAG_FLUSH &&
                   (operation.op != OP_CONVERT || (type == TYPE_F32 && operation.type != TYPE_F16));
    return flushes && !(bits & format_infinity(format)) ? bits & format_sign(format) : bits;
}

static ALWAYS_INLINE double float_source(Operation operation, uint64_t bits)
{
    return float_value(operation.from, float_flush(operation, operation.from, bits));
}

// Applies .ftz, .sat, .relu and .satfinite to a rounded result.
static ALWAYS_INLINE uint64_t float_finish(Operation operation, uint64_t bits)
{
    bits = float_flush(operation, operation.type, bits);
    if (!(operation.flags & (FLAG_SATURATE | FLAG_RELU | FLAG_FINITE))) return bits;
    double value = float_value(operation.type, bits);
    if (isnan(value)) return operation.flags & FLAG_SATURATE ? 0 : bits;
    if (operation.flags & (FLAG_SATURATE | FLAG_RELU) && value <= 0) return 0;
    if (operation.flags & FLAG_SATURATE && value > 1) return float_round(operation, 1);
    return operation.flags & FLAG_FINITE && isinf(value) ? bits - 1 : bits;
}

// A double has over twice the digits of an f32, so rounding a sum, product, quotient or root twice does no harm.
static inline uint64_t float_add(Operation operation, double a, double b)
{
    if (float_is_native(operation)) return float_round(operation, a + b);
    return round_fused(float_format(operation.type), operation.rounding, a, 1, b);
}

static inline uint64_t float_multiply(Operation operation, double a, double b)
{
    if (float_is_native(operation)) return float_round(operation, a * b);
    return round_product(float_format(operation.type), operation.rounding, a, b);
}

static ALWAYS_INLINE uint64_t float_fused(Operation operation, double a, double b, double c)
{
    if (!float_is_native(operation)) return round_fused(float_format(operation.type), operation.rounding, a, b, c);
    if (type_bits(operation.type) < 32) return float_round(operation, add_to_odd(a * b, c));
    return float_round(operation, operation.type == TYPE_F32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c));
}

static inline uint64_t float_divide(Operation operation, double a, double b)
{
    if (float_is_native(operation)) return float_round(operation, a / b);
    return round_quotient(float_format(operation.type), operation.rounding, a, b);
}

// A GPU multiplies by the reciprocal. Without .full, one that is subnormal is zero (PTX ISA, div).
static inline uint64_t float_divide_roughly(Operation operation, double a, double b)
{
    double scale = fabs(b) < 0x1p-126 ? 0x1p24 : fabs(b) > 0x1p126 && operation.flags & FLAG_FULL_RANGE ? 0.25 : 1;
    float reciprocal = 1 / (float)(b * scale);
    return float_round(operation, a * scale * (fabsf(reciprocal) < 0x1p-126F ? copysignf(0, reciprocal) : reciprocal));
}

static inline uint64_t float_root(Operation operation, double a)
{
    if (float_is_native(operation)) return float_round(operation, sqrt(a));
    return round_root(float_format(operation.type), operation.rounding, a);
}

// min and max: a NaN loses to a number unless .NaN is given, and -0 is below +0.
static ALWAYS_INLINE uint64_t float_extreme(Operation operation, bool is_max, double a, double b)
{
    if (operation.flags & FLAG_KEEP_NAN && isunordered(a, b)) return float_round(operation, isnan(a) ? a : b);
    double sign = 1;
    if (operation.flags & FLAG_XOR_SIGN) {
        sign = copysign(1, a) * copysign(1, b);
        a = fabs(a);
        b = fabs(b);
    }
    uint64_t x = double_bits(a), y = double_bits(b);
    double chosen = a == b ? double_of_bits(is_max ? x & y : x | y) : (is_max ? a > b : a < b) ? a : b;
    return float_round(operation, sign * (isnan(b) ? a : chosen));
}

static inline bool float_compare(Comparison comparison, double a, double b)
{
    switch (comparison) {
    case COMPARE_EQ: return a == b;
    case COMPARE_NE: return islessgreater(a, b);
    case COMPARE_LT: return a < b;
    case COMPARE_LE: return a <= b;
    case COMPARE_GT: return a > b;
    case COMPARE_GE: return a >= b;
    case COMPARE_EQU: return !islessgreater(a, b);
    case COMPARE_NEU: return a != b;
    case COMPARE_LTU: return !(a >= b);
    case COMPARE_LEU: return !(a > b);
    case COMPARE_GTU: return !(a <= b);
    case COMPARE_GEU: return !(a < b);
    case COMPARE_NUM: return !isunordered(a, b);
    default: return isunordered(a, b);
    }
}

// PTX counts the zeros as normal.
static inline bool float_test(FloatTest test, FloatFormat format, uint64_t bits)
{
    uint64_t magnitude = bits & (format_sign(format) - 1), infinity = format_infinity(format);
    bool subnormal = magnitude && !(magnitude & infinity);
    switch (test) {
    case TEST_FINITE: return magnitude < infinity;
    case TEST_INFINITE: return magnitude == infinity;
    case TEST_NUMBER: return magnitude <= infinity;
    case TEST_NAN: return magnitude > infinity;
    case TEST_NORMAL: return magnitude < infinity && !subnormal;
    default: return subnormal;
    }
}

static ALWAYS_INLINE double float_integral(Rounding rounding, double a)
{
    switch (rounding) {
    case ROUND_ZERO: return trunc(a);
    case ROUND_DOWN: return floor(a);
    case ROUND_UP: return ceil(a);
    default: return nearbyint(a);
    }
}

// Always saturates. A NaN gives 0, or the top bit alone if either side has 64 bits (PTX ISA, cvt).
static ALWAYS_INLINE uint64_t float_to_integer(Operation operation, double a)
{
    unsigned bits = type_bits(operation.type);
    if (isnan(a)) return bits == 64 || operation.from == TYPE_F64 ? UINT64_C(1) << (bits - 1) : 0;
    if (bits <= 32) {
        bool is_signed = type_is_signed(operation.type);
        double most = (double)low_mask(bits - is_signed), least = is_signed ? -most - 1 : 0;
        a = a < least ? least : a > most ? most : a;
        if (operation.rounding != ROUND_ZERO) a = float_integral(operation.rounding, a);
        return is_signed ? (uint32_t)(int32_t)a : (uint32_t)a;
    }
    Wide value = (Wide)fmin(fmax(float_integral(operation.rounding, a), -0x1p64), 0x1p64);
    return integer_saturate(value, bits, type_is_signed(operation.type));
}

static ALWAYS_INLINE uint64_t float_convert(Operation operation, uint64_t a)
{
    if (!type_is_float(operation.from)) {
        unsigned bits = type_bits(operation.from);
        bool is_signed = type_is_signed(operation.from);
        if (bits <= 32) // a double holds it exactly
            return float_finish(operation, float_round(operation, integer_as_double(a, bits, is_signed)));
        Wide value = integer_value(a, bits, is_signed);
        return float_finish(operation, round_integer(float_format(operation.type), operation.rounding, value));
    }
    double value = float_source(operation, a);
    if (!type_is_float(operation.type)) return float_to_integer(operation, value);
    // A GPU only moves the bits for these two, and keeps a NaN's payload when either side is an f64.
    if (operation.type == operation.from && type_bits(operation.type) > 16 && !operation.flags) return a;
    if (operation.type == TYPE_F32 && operation.from == TYPE_BF16 && !operation.flags) return a << 16;
    if ((operation.type == TYPE_F64 || operation.from == TYPE_F64) && isnan(value)) {
        bool is_canonical = operation.flags & FLAG_FLUSH && operation.from == TYPE_F32;
        return float_finish(operation, float_keep_nan(operation.type, operation.from, is_canonical ? INT32_MAX : a));
    }
    if (operation.type == TYPE_TF32 || operation.type == TYPE_E4M3) {
        if (operation.flags & FLAG_RELU && value <= 0) return 0;
        return operation.type == TYPE_E4M3 ? round_e4m3(value) : round_tf32(operation, (uint32_t)a);
    }
    if (operation.flags & FLAG_TO_INTEGRAL) value = float_integral(operation.rounding, value);
    return float_finish(operation, float_round(operation, value));
}

#endif
