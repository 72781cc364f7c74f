// Which function gives each pure operation its meaning. Everything here is inline, so that with a constant operation
// it folds down to that function alone. Other callers use operation_evaluate.
#ifndef CUWIDTH_IR_CODE_MEANING_H
#define CUWIDTH_IR_CODE_MEANING_H

#include "ir/code/floating.h"
#include "ir/code/integer.h"

// Operations that only move bits about are integer ones, whatever their type.
static inline bool operation_computes_floats(Operation operation)
{
    if (!type_is_float(operation.type) && !type_is_float(operation.from)) return false;
    return operation.op != OP_MOV && operation.op != OP_SELECT && operation.op != OP_PACK && operation.op != OP_UNPACK;
}

static ALWAYS_INLINE uint64_t integer_add(Operation operation, uint64_t a, uint64_t b, int sign)
{
    if (!(operation.flags & FLAG_SATURATE)) return a + (uint64_t)sign * b;
    unsigned bits = type_bits(operation.type);
    return integer_saturate((Wide)sign_extend(a, bits) + (Wide)sign * sign_extend(b, bits), bits, true);
}

static ALWAYS_INLINE uint64_t integer_extreme(Operation operation, bool is_max, uint64_t a, uint64_t b)
{
    unsigned bits = type_bits(operation.type);
    uint64_t chosen = integer_less(a, b, bits, type_is_signed(operation.type)) == is_max ? b : a;
    return operation.flags & FLAG_RELU ? integer_relu(chosen, bits) : chosen;
}

// The result may have stray bits above its type's width.
static ALWAYS_INLINE uint64_t integer_meaning(Operation operation, const uint64_t *s)
{
    unsigned bits = type_bits(operation.from), result_bits = type_bits(operation.type);
    bool is_signed = type_is_signed(operation.from);
    switch ((Op)operation.op) {
    case OP_MOV:
    case OP_NARROW: return s[0];
    case OP_ADD: return integer_add(operation, s[0], s[1], 1);
    case OP_SUB: return integer_add(operation, s[0], s[1], -1);
    case OP_MUL: return s[0] * s[1];
    case OP_MAD: return s[0] * s[1] + s[2];
    case OP_MUL_WIDE: return integer_multiply_wide(s[0], s[1], bits, is_signed);
    case OP_MAD_WIDE: return integer_multiply_wide(s[0], s[1], bits, is_signed) + s[2];
    case OP_MUL_HIGH: return integer_multiply_high(s[0], s[1], bits, is_signed);
    case OP_DIV: return integer_divide(s[0], s[1], bits, is_signed);
    case OP_REM: return integer_remainder(s[0], s[1], bits, is_signed);
    case OP_NEG: return -s[0];
    case OP_ABS: return integer_absolute(s[0], bits);
    case OP_MIN: return integer_extreme(operation, false, s[0], s[1]);
    case OP_MAX: return integer_extreme(operation, true, s[0], s[1]);
    case OP_AND: return s[0] & s[1];
    case OP_OR: return s[0] | s[1];
    case OP_XOR: return s[0] ^ s[1];
    case OP_NOT: return ~s[0];
    case OP_SHL: return integer_shift_left(s[0], s[1], bits);
    case OP_SHR: return integer_shift_right(s[0], s[1], bits, is_signed);
    case OP_COMPARE: return integer_compare(operation.mode, s[0], s[1], bits, is_signed);
    case OP_SELECT: return s[2] ? s[0] : s[1];
    case OP_WIDEN: return integer_widen(s[0], bits, is_signed);
    case OP_CONVERT:
        return integer_saturate(integer_value(s[0], bits, is_signed), result_bits, type_is_signed(operation.type));
    case OP_PACK: return s[0] | s[1] << result_bits / 2;
    case OP_UNPACK: return integer_shift_right(s[0], s[1] * result_bits, bits, false);
    case OP_EXTRACT_BITS: return integer_extract_bits(s[0], s[1], s[2], bits, is_signed);
    case OP_INSERT_BITS: return integer_insert_bits(s[0], s[1], s[2], s[3], bits);
    case OP_COUNT_ONES: return (uint64_t)__builtin_popcountll(s[0]);
    case OP_LEADING_ZEROS: return integer_leading_zeros(s[0], bits);
    case OP_FIND_HIGHEST: return integer_find_highest(operation.mode, s[0], bits, is_signed);
    case OP_FIND_SET: return integer_find_set(s[0], s[1], (int32_t)s[2]);
    case OP_REVERSE_BITS: return integer_reverse_bits(s[0], bits);
    case OP_BIT_MASK: return integer_bit_mask(s[0], s[1], operation.flags & FLAG_WRAP);
    case OP_PERMUTE: return integer_permute(operation.mode, s[0], s[1], s[2]);
    case OP_FUNNEL_LEFT: return integer_funnel_left(s[0], s[1], s[2], operation.flags & FLAG_WRAP);
    case OP_FUNNEL_RIGHT: return integer_funnel_right(s[0], s[1], s[2], operation.flags & FLAG_WRAP);
    case OP_LOGIC3: return integer_logic3(operation.mode, s[0], s[1], s[2]);
    case OP_DOT4: return integer_dot(operation.mode, 4, s[0], s[1], s[2]);
    case OP_DOT2: return integer_dot(operation.mode, 2, s[0], s[1], s[2]);
    case OP_SUM_DIFFERENCE: return s[2] + (integer_less(s[0], s[1], bits, is_signed) ? s[1] - s[0] : s[0] - s[1]);
    case OP_TO_GENERIC: return s[0] + space_window(operation.space);
    case OP_FROM_GENERIC: return s[0] - space_window(operation.space);
    default: return 0;
    }
}

// But for division, an approximate instruction gives the rounded true value, which is within any error that PTX allows.
// A product or a quotient is multiplied by `scale` before it is rounded.
static ALWAYS_INLINE uint64_t float_arithmetic(Operation operation, const uint64_t *s, double scale)
{
    double a = float_source(operation, s[0]);
    if (scale != 1) a *= scale;
    switch ((Op)operation.op) {
    case OP_ADD: return float_add(operation, a, float_source(operation, s[1]));
    case OP_SUB: return float_add(operation, a, -float_source(operation, s[1]));
    case OP_MUL: return float_multiply(operation, a, float_source(operation, s[1]));
    case OP_MAD: return float_fused(operation, a, float_source(operation, s[1]), float_source(operation, s[2]) * scale);
    case OP_DIV:
        if (operation.flags & FLAG_APPROXIMATE)
            return float_divide_roughly(operation, a, float_source(operation, s[1]));
        return float_divide(operation, a, float_source(operation, s[1]));
    case OP_MIN: return float_extreme(operation, false, a, float_source(operation, s[1]));
    case OP_MAX: return float_extreme(operation, true, a, float_source(operation, s[1]));
    case OP_RECIPROCAL: return float_divide(operation, 1, a);
    case OP_SQRT: return float_root(operation, a);
    case OP_RSQRT: return float_round(operation, 1 / sqrt(a));
    case OP_EXP2: return float_round(operation, exp2(a));
    case OP_LOG2: return float_round(operation, log2(a));
    case OP_SIN: return float_round(operation, sin(a));
    case OP_COS: return float_round(operation, cos(a));
    case OP_TANH: return float_round(operation, tanh(a));
    default: return 0;
    }
}

// An f64 result that is a NaN is one of the sources, made quiet: the second before the third before the first, but
// for a quotient. That is the machine's order, though the assembler is free to swap the sources of a sum or a product.
static ALWAYS_INLINE uint64_t double_nan(Op op, const uint64_t *s)
{
    uint64_t nan = float_is_nan(TYPE_F64, s[0]) ? s[0] : UINT64_C(0xfff8000000000000);
    bool has_second = op == OP_ADD || op == OP_SUB || op == OP_MUL || op == OP_MAD || op == OP_MIN || op == OP_MAX ||
                      (op == OP_DIV && !float_is_nan(TYPE_F64, s[0]));
    if (op == OP_MAD && float_is_nan(TYPE_F64, s[2])) nan = s[2];
    if (has_second && float_is_nan(TYPE_F64, s[1])) nan = s[1];
    return nan | UINT64_C(1) << 51;
}

// With .ftz, the reciprocal and the reciprocal root of an f64 take and give only its upper word (PTX ISA, rcp).
static ALWAYS_INLINE uint64_t double_upper_word(Operation operation, uint64_t source)
{
    uint64_t upper = ~(uint64_t)UINT32_MAX,
             bits = float_arithmetic(operation, (uint64_t[MAX_PURE_SOURCES]){source & upper}, 1);
    return (float_is_nan(TYPE_F64, bits) ? INT64_MAX : float_flush(operation, TYPE_F64, bits)) & upper;
}

static ALWAYS_INLINE uint64_t float_result(Operation operation, const uint64_t *s)
{
    FloatFormat format = float_format(operation.type);
    uint64_t bits = float_arithmetic(operation, s, 1), sign = format_sign(format),
             least = UINT64_C(1) << format.fraction_bits;
    if (operation.type == TYPE_F64) return float_is_nan(TYPE_F64, bits) ? double_nan(operation.op, s) : bits;
    // With .ftz, a result that only the subnormals' coarser rounding takes up to the least normal is flushed too.
    bool may_round_up = operation.op == OP_MUL || operation.op == OP_MAD || operation.op == OP_DIV;
    if (operation.flags & FLAG_FLUSH && may_round_up) {
        bool is_tiny = (float_arithmetic(operation, s, 2) & ~sign) < 2 * least;
        bits = (is_tiny & ((bits & ~sign) == least)) ? bits & sign : bits;
    }
    return float_finish(operation, bits);
}

// neg and abs are additions on a GPU, so a NaN comes out of them as it does from a sum.
static ALWAYS_INLINE uint64_t float_with_sign(Operation operation, const uint64_t *s, uint64_t cleared,
                                              uint64_t flipped)
{
    if (!float_is_nan(operation.type, s[0])) return (float_flush(operation, operation.type, s[0]) & ~cleared) ^ flipped;
    return operation.type == TYPE_F64 ? double_nan(operation.op, s) : format_nan(float_format(operation.type));
}

// For one number, not a pair. The result may have stray bits above its type's width.
static ALWAYS_INLINE uint64_t float_meaning(Operation operation, const uint64_t *s)
{
    uint64_t sign = format_sign(float_format(operation.from));
    switch ((Op)operation.op) {
    case OP_NEG: return float_with_sign(operation, s, 0, sign);
    case OP_ABS: return float_with_sign(operation, s, sign, 0);
    case OP_COPY_SIGN: return (s[0] & sign) | (s[1] & ~sign);
    case OP_COMPARE: return float_compare(operation.mode, float_source(operation, s[0]), float_source(operation, s[1]));
    case OP_TEST_FLOAT: return float_test(operation.mode, float_format(operation.from), s[0]);
    case OP_CONVERT: return float_convert(operation, s[0]);
    default: break;
    }
    bool is_rough = operation.type == TYPE_F64 && operation.flags & FLAG_FLUSH &&
                    (operation.op == OP_RECIPROCAL || operation.op == OP_RSQRT);
    return is_rough ? double_upper_word(operation, s[0]) : float_result(operation, s);
}

// Likewise, for each half of a pair of f16 or bf16.
static ALWAYS_INLINE uint64_t pair_meaning(Operation operation, const uint64_t *s)
{
    operation.type = operation.from = operation.type == TYPE_F16X2 ? TYPE_F16 : TYPE_BF16;
    uint64_t low[MAX_PURE_SOURCES] = {s[0] & 0xffff, s[1] & 0xffff, s[2] & 0xffff};
    uint64_t high[MAX_PURE_SOURCES] = {s[0] >> 16, s[1] >> 16, s[2] >> 16};
    return (float_meaning(operation, low) & 0xffff) | float_meaning(operation, high) << 16;
}

#endif
