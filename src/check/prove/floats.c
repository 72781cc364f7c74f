// Bounds a float that becomes an index, by interval arithmetic: through its operations, its clamps and the tests before
// its use. So `(int)fminf(x, 255.0f)` is at most 255.
#include <math.h>

#include "check/model/plausible.h"
#include "check/prove/evaluate.h"
#include "check/prove/facts.h"
#include "ir/code/floating.h"
#include "ir/code/rounded.h"

enum { MAX_VISITS = 96, MAX_TESTS = 16, MAX_GUARDS = 32 };

typedef struct {
    double low, high; // of all but NaN
    bool may_be_nan;
} Interval;

#define ANY_FLOAT ((Interval){-INFINITY, INFINITY, true})

// `lesser <= greater`, unless one is NaN.
typedef struct {
    uint32_t lesser, greater;
    bool is_ordered; // neither is
} Test;

typedef struct {
    Symbolic *symbolic;
    uint32_t guard;
    Test tests[MAX_TESTS];
    unsigned test_count, visits;
    bool must_be_exact; // it is made of integers alone
    bool may_round;     // some step may pass 2^24, or wherever its type stops holding every integer
} FloatAnalysis;

static void note_tests(FloatAnalysis *analysis, uint32_t predicate, bool holds)
{
    ImpliedComparisons implied = symbolic_implied_comparisons(analysis->symbolic, predicate, holds);
    FOR_EACH (test, implied) {
        const Value *comparison = ssa_value(analysis->symbolic->ssa, test->predicate);
        Comparison mode = comparison->operation.mode;
        bool is_order = comparison_is_less(mode) || comparison_is_greater(mode);
        if (!type_is_float(comparison->operation.from) || !is_order || analysis->test_count == MAX_TESTS) continue;
        bool is_unordered = mode == COMPARE_LTU || mode == COMPARE_LEU || mode == COMPARE_GTU || mode == COMPARE_GEU;
        unsigned greater = comparison_is_less(mode) == test->holds;
        analysis->tests[analysis->test_count++] =
            (Test){comparison->arguments[!greater], comparison->arguments[greater], is_unordered != test->holds};
    }
}

// Notes the tests of the guards from `guard` up to, but without, `above`; at most `limit` guards.
static void note_guards(FloatAnalysis *analysis, uint32_t guard, uint32_t above, uint32_t limit)
{
    const Guard *nodes = analysis->symbolic->guards->nodes.items;
    for (uint32_t at = guard; at > above && limit--; at = nodes[at].parent)
        if (guard_is_test(&nodes[at])) note_tests(analysis, nodes[at].subject, nodes[at].kind == GUARD_TRUE);
}

static Interval join(Interval a, Interval b)
{
    return (Interval){fmin(a.low, b.low), fmax(a.high, b.high), a.may_be_nan || b.may_be_nan};
}

static Interval negate(Interval a)
{
    return (Interval){-a.high, -a.low, a.may_be_nan};
}

static double magnitude(Interval a)
{
    return fmax(-a.low, a.high);
}

static Interval add(Interval a, Interval b)
{
    bool is_unbounded = isinf(magnitude(a)) || isinf(magnitude(b));
    Interval sum = {a.low + b.low, a.high + b.high, a.may_be_nan || b.may_be_nan || is_unbounded};
    return isnan(sum.low) || isnan(sum.high) ? ANY_FLOAT : sum;
}

static Interval multiply(Interval a, Interval b)
{
    double corners[] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    Interval product = {INFINITY, -INFINITY,
                        a.may_be_nan || b.may_be_nan || isinf(magnitude(a)) || isinf(magnitude(b))};
    for (size_t i = 0; i < COUNT_OF(corners); i++) {
        double corner = isnan(corners[i]) ? 0 : corners[i];
        product = join(product, (Interval){corner, corner, false});
    }
    return product;
}

static Interval reciprocal(Interval a)
{
    return a.low > 0 || a.high < 0 ? (Interval){1 / a.high, 1 / a.low, a.may_be_nan} : ANY_FLOAT;
}

// `min` of a NaN and a number is the number.
static Interval least(Interval a, Interval b)
{
    return (Interval){fmin(a.low, b.low), fmin(b.may_be_nan ? INFINITY : b.high, a.may_be_nan ? INFINITY : a.high),
                      a.may_be_nan && b.may_be_nan};
}

static Interval of_integer(FloatAnalysis *analysis, const Value *conversion)
{
    Symbolic *symbolic = analysis->symbolic;
    const Symbol *source = &symbolic->symbols[conversion->arguments[0]];
    bool is_signed = value_reads_signed(conversion);
    Range type = range_of_type(type_bits(conversion->operation.from), is_signed);
    Range range = symbolic_bound(symbolic, source->value, analysis->guard);
    bool is_number = source->nature == NATURE_NUMBER && !conversion->wraps && (is_signed || range.low >= 0);
    if (!is_number && !range_contains(type, range)) return (Interval){(double)type.low, (double)type.high, false};
    Wide most = wide_power(rounded_significand_bits(conversion->operation.type));
    if (analysis->must_be_exact && most <= INT32_MAX) {
        symbolic_require(symbolic, 0, source->value, (Range){-most, most}, 1, false);
        range = range_meet(range, (Range){-most, most});
    }
    return (Interval){(double)range.low, (double)range.high, false};
}

static Interval interval_of(FloatAnalysis *analysis, uint32_t v, Type type);

// NOLINTBEGIN(misc-no-recursion): bounded by MAX_VISITS
// No plausible launch divides by a size of zero.
static Interval of_divisor(FloatAnalysis *analysis, uint32_t v, Type type)
{
    const Value *divisor = ssa_value(analysis->symbolic->ssa, v);
    Interval a = interval_of(analysis, v, type);
    if (divisor->kind == VALUE_PURE && divisor->operation.op == OP_CONVERT &&
        type_is_integer(divisor->operation.from) && a.low == 0)
        a.low = 1;
    return reciprocal(a);
}

static Interval of_operation(FloatAnalysis *analysis, const Value *value)
{
    Operation operation = value->operation;
    const uint32_t *in = value->arguments;
    if (operation.op == OP_RECIPROCAL) return of_divisor(analysis, in[0], operation.from);
    if (operation.op == OP_SIN || operation.op == OP_COS || operation.op == OP_TANH) return (Interval){-1, 1, true};
    if (type_is_integer(operation.from)) return operation.op == OP_CONVERT ? of_integer(analysis, value) : ANY_FLOAT;
    Interval a = interval_of(analysis, in[0], operation.from);
    if (operation.op == OP_DIV) return multiply(a, of_divisor(analysis, in[1], operation.from));
    Interval b = value->argument_count > 1 ? interval_of(analysis, in[1], operation.from) : a;
    switch (operation.op) {
    case OP_ADD: return add(a, b);
    case OP_SUB: return add(a, negate(b));
    case OP_MUL: return multiply(a, b);
    case OP_MAD: return add(multiply(a, b), interval_of(analysis, in[2], operation.from));
    case OP_NEG: return negate(a);
    case OP_ABS: return (Interval){0, magnitude(a), a.may_be_nan};
    case OP_COPY_SIGN: return (Interval){-magnitude(b), magnitude(b), b.may_be_nan};
    case OP_MIN: return least(a, b);
    case OP_MAX: return negate(least(negate(a), negate(b)));
    case OP_SQRT: return (Interval){sqrt(fmax(a.low, 0)), sqrt(fmax(a.high, 0)), a.may_be_nan || a.low < 0};
    case OP_CONVERT:
        return operation.flags & FLAG_TO_INTEGRAL ? (Interval){floor(a.low), ceil(a.high), a.may_be_nan} : a;
    default: return ANY_FLOAT;
    }
}

static Interval of_rounded_operation(FloatAnalysis *analysis, const Value *value)
{
    Operation operation = value->operation;
    Interval result = of_operation(analysis, value);
    if (operation.flags & FLAG_SATURATE) return (Interval){0, 1, false};
    if (operation.flags & (FLAG_KEEP_NAN | FLAG_XOR_SIGN | FLAG_RELU)) return ANY_FLOAT;
    double whole = (double)wide_power(rounded_significand_bits(operation.type));
    analysis->may_round |= operation.type != TYPE_F64 && magnitude(result) > whole;
    // Rounding takes no result past a number that the type holds, as it does any power of two.
    double error = operation.op == OP_MIN || operation.op == OP_MAX || magnitude(result) == whole ? 0 : 4 / whole;
    if (operation.type == TYPE_F16 && magnitude(result) > 65504) return ANY_FLOAT;
    return (Interval){result.low - fabs(result.low) * error, result.high + fabs(result.high) * error,
                      result.may_be_nan};
}

static Interval of_choice(FloatAnalysis *analysis, const Value *value, Type type)
{
    const Symbolic *symbolic = analysis->symbolic;
    Interval all = {INFINITY, -INFINITY, false};
    for (uint32_t i = 0; i < (value->kind == VALUE_PHI ? value->argument_count : 2); i++) {
        unsigned tests = analysis->test_count;
        if (value->kind == VALUE_PURE)
            note_tests(analysis, value->arguments[2], i == 0);
        else
            note_guards(analysis, guards_of_phi_argument(symbolic->guards, value, i),
                        symbolic->guards->of_block[ssa_block(symbolic->ssa, value->block)->dominator], UINT32_MAX);
        all = join(all, interval_of(analysis, value->arguments[i], type));
        analysis->test_count = tests;
    }
    return all;
}

static Interval untested_interval_of(FloatAnalysis *analysis, const Value *value, Type type)
{
    bool is_scalar = type == TYPE_F16 || type == TYPE_BF16 || type == TYPE_F32 || type == TYPE_F64;
    if (is_scalar && value->kind == VALUE_CONSTANT) {
        double constant = float_value(type, value->constant);
        return isnan(constant) ? (Interval){0, 0, true} : (Interval){constant, constant, false};
    }
    bool is_known = analysis->symbolic->symbols[value - analysis->symbolic->ssa->values.items].is_done;
    if (is_scalar && is_known && ++analysis->visits <= MAX_VISITS) {
        if (value_is(value, OP_SELECT) ||
            (value->kind == VALUE_PHI && !ssa_is_loop_phi(analysis->symbolic->ssa, value)))
            return of_choice(analysis, value, type);
        if (value->kind == VALUE_PURE && value->operation.type == type) return of_rounded_operation(analysis, value);
    }
    analysis->may_round = true;
    return ANY_FLOAT;
}

static Interval interval_of(FloatAnalysis *analysis, uint32_t v, Type type)
{
    const Ssa *ssa = analysis->symbolic->ssa;
    Interval own = untested_interval_of(analysis, ssa_value(ssa, v), type);
    for (unsigned i = 0; i < analysis->test_count && ssa_value(ssa, v)->kind != VALUE_CONSTANT; i++) {
        Test test = analysis->tests[i];
        if (test.lesser != v && test.greater != v) continue;
        // A bound is no part of the index, so it may round: it gets an analysis of its own.
        FloatAnalysis apart = {analysis->symbolic, analysis->guard, .visits = analysis->visits};
        Interval bound = interval_of(&apart, test.lesser == v ? test.greater : test.lesser, type);
        if (bound.may_be_nan && !test.is_ordered) continue;
        if (test.lesser == v) own.high = fmax(fmin(own.high, bound.high), own.low);
        if (test.greater == v) own.low = fmin(fmax(own.low, bound.low), own.high);
        own.may_be_nan &= !test.is_ordered;
    }
    return own;
}
// NOLINTEND(misc-no-recursion)

static Wide bound_as_integer(double bound)
{
    return (Wide)fmax(fmin(bound, (double)INT64_MAX), (double)INT64_MIN);
}

Polynomial symbolic_convert_float(Symbolic *symbolic, const Value *conversion)
{
    Operation operation = conversion->operation;
    FloatAnalysis analysis = {symbolic, guards_at_uses(symbolic->guards, symbolic->current),
                              .must_be_exact = operation.mark == FLOAT_OF_INTEGERS};
    note_guards(&analysis, analysis.guard, 0, MAX_GUARDS);
    Interval interval = interval_of(&analysis, conversion->arguments[0], operation.from);
    if (interval.may_be_nan) interval = join(interval, (Interval){0, 0, true});
    Range range = {bound_as_integer(floor(interval.low)), bound_as_integer(ceil(interval.high))};
    Range type = range_of_type(conversion->bits, type_is_signed(operation.type));
    range = range_max(range, range_of_constant(type.low ? range.low : 0));
    // A float that is data is taken like a loaded index, which fits its type.
    Wide margin = conversion->bits == 32 ? EDGE_MARGIN : 0;
    if (operation.mark == NO_MARK || conversion->bits == 64)
        range = range_min(range_max(range, range_of_constant(type.low ? type.low + margin : 0)),
                          range_of_constant(type.high - margin));
    Polynomial result = symbolic_atom(symbolic, range, false);
    // An obligation that no proof can meet, so that the search looks for a launch in which it rounds.
    if (analysis.must_be_exact && analysis.may_round && operation.from != TYPE_F64)
        symbolic_require(symbolic, 0, symbolic_atom(symbolic, (Range){0, RANGE_INFINITY}, false),
                         (Range){0, wide_power(rounded_significand_bits(operation.from))}, 1, false);
    // The conversion saturates, which does no harm before a test or a clamp. So an `int` is checked by its users.
    if (operation.type != TYPE_S32)
        symbolic_require(symbolic, 0, result, type, conversion->bits < 32 ? 1 : EDGE_OVERSHOOT, false);
    return result;
}
