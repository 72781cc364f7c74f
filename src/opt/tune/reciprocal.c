#include "opt/tune/reciprocal.h"

#include "base/wide.h"

// Added to a float's bits, this multiplies it by 2^32 and takes four units off its last place.
enum { SCALE_AND_LOWER = (32 << 23) - 4 };

// Let M be 2^32 / d. The conversion errs by 2^-24 at most and `rcp.approx` by 2^-23, so the first guess is below M, by
// x <= 11 * 2^-24 * M + 1. One step of Newton's method leaves it below M by less than x^2 / M + 1, which is under 1.51
// since M > 2. That holds for any reciprocal that PTX allows, so every GPU gets the same quotients.
Reciprocal reciprocal_emit(Editor *editor, PtxOperand divisor)
{
    PtxOperand negated = COMPUTE_WORD(editor, "neg.s32", divisor);
    PtxOperand inverse = COMPUTE_WORD(editor, "rcp.approx.ftz.f32", COMPUTE_WORD(editor, "cvt.rn.f32.u32", divisor));
    PtxOperand scaled = COMPUTE_WORD(editor, "add.s32", inverse, integer_operand(SCALE_AND_LOWER));
    PtxOperand guess = COMPUTE_WORD(editor, "cvt.rzi.ftz.u32.f32", scaled);
    PtxOperand shortfall = COMPUTE_WORD(editor, "mul.lo.s32", guess, negated);
    return (Reciprocal){divisor, negated, COMPUTE_WORD(editor, "mad.hi.u32", guess, shortfall, guess)};
}

// The multiplier is that of Granlund and Montgomery, 4.2, which for 31 bits fits in 32.
static Divided divide_by_constant(Editor *editor, PtxOperand dividend, uint64_t divisor)
{
    unsigned length = wide_bit_length(divisor - 1);
    if (!(divisor & (divisor - 1)))
        return (Divided){COMPUTE_WORD(editor, "shr.u32", dividend, integer_operand(length)),
                         COMPUTE_WORD(editor, "and.b32", dividend, integer_operand(divisor - 1))};
    uint64_t multiplier = (UINT64_C(1) << (31 + length)) / divisor + 1;
    PtxOperand high = COMPUTE_WORD(editor, "mul.hi.u32", dividend, integer_operand(multiplier));
    PtxOperand quotient = COMPUTE_WORD(editor, "shr.u32", high, integer_operand(length - 1));
    return (Divided){quotient, COMPUTE_WORD(editor, "mad.lo.s32", quotient, integer_operand(-divisor), dividend)};
}

// Up to 2^31 the product falls short of n / d by under 0.76, so its floor is the quotient or one less. In that case
// (guess + 1) * d - 1 - n is negative. A remainder alone is quicker to correct.
static Divided divide_natural(Editor *editor, Reciprocal reciprocal, PtxOperand dividend, bool wants_quotient)
{
    PtxOperand guess = COMPUTE_WORD(editor, "mul.hi.u32", dividend, reciprocal.multiplier);
    if (!wants_quotient) {
        PtxOperand left = COMPUTE_WORD(editor, "mad.lo.s32", guess, reciprocal.negated, dividend);
        return (Divided){.remainder = COMPUTE_WORD(editor, "min.u32", left,
                                                   COMPUTE_WORD(editor, "add.s32", left, reciprocal.negated))};
    }
    PtxOperand base = COMPUTE_WORD(editor, "add.s32", COMPUTE_WORD(editor, "sub.s32", reciprocal.divisor, dividend),
                                   integer_operand(UINT64_MAX));
    PtxOperand excess = COMPUTE_WORD(editor, "mad.lo.s32", guess, reciprocal.divisor, base);
    PtxOperand quotient =
        COMPUTE_WORD(editor, "add.s32", guess, COMPUTE_WORD(editor, "shr.u32", excess, integer_operand(31)));
    return (Divided){quotient, COMPUTE_WORD(editor, "mad.lo.s32", quotient, reciprocal.negated, dividend)};
}

// Beyond 2^31 it may fall short by two.
static Divided divide_unsigned(Editor *editor, Reciprocal reciprocal, PtxOperand dividend)
{
    Divided result = {.quotient = COMPUTE_WORD(editor, "mul.hi.u32", dividend, reciprocal.multiplier)};
    result.remainder = COMPUTE_WORD(editor, "mad.lo.s32", result.quotient, reciprocal.negated, dividend);
    for (int i = 0; i < 2; i++) {
        PtxOperand is_short = COMPUTE_BITS(editor, 1, "setp.ge.u32", result.remainder, reciprocal.divisor);
        EMIT(editor, "add.s32", result.quotient, result.quotient, integer_operand(1))->guard = is_short.name;
        EMIT(editor, "add.s32", result.remainder, result.remainder, reciprocal.negated)->guard = is_short.name;
    }
    return result;
}

static Divided divide_signed(Editor *editor, Reciprocal reciprocal, PtxOperand dividend)
{
    PtxOperand quotient = divide_natural(editor, reciprocal, COMPUTE_WORD(editor, "abs.s32", dividend), true).quotient;
    PtxOperand is_negative = COMPUTE_BITS(editor, 1, "setp.lt.s32", dividend, integer_operand(0));
    EMIT(editor, "neg.s32", quotient, quotient)->guard = is_negative.name;
    return (Divided){quotient, COMPUTE_WORD(editor, "mad.lo.s32", quotient, reciprocal.negated, dividend)};
}

Divided reciprocal_divide(Editor *editor, Reciprocal reciprocal, PtxOperand dividend, DividendKind kind,
                          bool wants_quotient)
{
    if (reciprocal.divisor.kind == PTX_INTEGER) return divide_by_constant(editor, dividend, reciprocal.divisor.value);
    if (kind == DIVIDEND_NATURAL) return divide_natural(editor, reciprocal, dividend, wants_quotient);
    return (kind == DIVIDEND_SIGNED ? divide_signed : divide_unsigned)(editor, reciprocal, dividend);
}
