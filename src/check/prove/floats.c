// Bounds a float that becomes an index, by intervals: through its arithmetic, its clamps and the tests before its use.
#include <math.h>

#include "check/model/plausible.h"
#include "check/prove/prover.h"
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
    bool may_round;     // a step of it can pass the whole numbers that its type holds
} Bounder;

static void note_test(void *context, const Value *comparison, bool holds)
{
    Bounder *bounder = context;
    Comparison mode = comparison->operation.mode;
    bool is_unordered = mode >= COMPARE_EQU;
    if (is_unordered) mode -= COMPARE_EQU;
    if (!type_is_float(comparison->operation.from) || comparison->operation.mode >= COMPARE_NUM || mode < COMPARE_LT ||
        bounder->test_count == MAX_TESTS)
        return;
    unsigned greater = (mode <= COMPARE_LE) == holds;
    bounder->tests[bounder->test_count++] =
        (Test){comparison->arguments[!greater], comparison->arguments[greater], is_unordered != holds};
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

// Of a NaN and a number, it is the number.
static Interval least(Interval a, Interval b)
{
    return (Interval){fmin(a.low, b.low), fmin(b.may_be_nan ? INFINITY : b.high, a.may_be_nan ? INFINITY : a.high),
                      a.may_be_nan && b.may_be_nan};
}

static Interval of_integer(Bounder *bounder, const Value *conversion)
{
    Symbolic *symbolic = bounder->symbolic;
    const Symbol *source = &symbolic->symbols[conversion->arguments[0]];
    bool is_signed = type_is_signed(conversion->operation.from);
    Range type = range_of_type(type_bits(conversion->operation.from), is_signed);
    Range range = symbolic_bound(symbolic, source->value, bounder->guard);
    bool is_number = source->carries == CARRIES_NUMBER && !conversion->wraps && (is_signed || range.low >= 0);
    if (!is_number && !range_contains(type, range)) return (Interval){(double)type.low, (double)type.high, false};
    Wide most = wide_power(rounded_significand_bits(conversion->operation.type));
    if (bounder->must_be_exact && most <= INT32_MAX) {
        symbolic_add_site(symbolic, 0, source->value, (Range){-most, most}, 1, false);
        range = range_meet(range, (Range){-most, most});
    }
    return (Interval){(double)range.low, (double)range.high, false};
}

static Interval interval_of(Bounder *bounder, uint32_t v, Type type);

// NOLINTBEGIN(misc-no-recursion): bounded by MAX_VISITS
// No plausible launch divides by a size of zero.
static Interval of_divisor(Bounder *bounder, uint32_t v, Type type)
{
    const Value *divisor = ssa_value(bounder->symbolic->ssa, v);
    Interval a = interval_of(bounder, v, type);
    if (divisor->kind == VALUE_PURE && divisor->operation.op == OP_CONVERT &&
        type_is_integer(divisor->operation.from) && a.low == 0)
        a.low = 1;
    return reciprocal(a);
}

static Interval of_operation(Bounder *bounder, const Value *value)
{
    Operation operation = value->operation;
    const uint32_t *in = value->arguments;
    if (operation.op == OP_RECIPROCAL) return of_divisor(bounder, in[0], operation.from);
    if (operation.op == OP_SIN || operation.op == OP_COS || operation.op == OP_TANH) return (Interval){-1, 1, true};
    if (type_is_integer(operation.from)) return operation.op == OP_CONVERT ? of_integer(bounder, value) : ANY_FLOAT;
    Interval a = interval_of(bounder, in[0], operation.from);
    if (operation.op == OP_DIV) return multiply(a, of_divisor(bounder, in[1], operation.from));
    Interval b = value->argument_count > 1 ? interval_of(bounder, in[1], operation.from) : a;
    switch (operation.op) {
    case OP_ADD: return add(a, b);
    case OP_SUB: return add(a, negate(b));
    case OP_MUL: return multiply(a, b);
    case OP_MAD: return add(multiply(a, b), interval_of(bounder, in[2], operation.from));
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

static Interval of_rounded_operation(Bounder *bounder, const Value *value)
{
    Operation operation = value->operation;
    Interval result = of_operation(bounder, value);
    if (operation.flags & FLAG_SATURATE) return (Interval){0, 1, false};
    if (operation.flags & (FLAG_KEEP_NAN | FLAG_XOR_SIGN | FLAG_RELU)) return ANY_FLOAT;
    double whole = (double)wide_power(rounded_significand_bits(operation.type));
    bounder->may_round |= operation.type != TYPE_F64 && magnitude(result) > whole;
    // Rounding takes no result past a number that the type holds, as it does any power of two.
    double error = operation.op == OP_MIN || operation.op == OP_MAX || magnitude(result) == whole ? 0 : 4 / whole;
    if (operation.type == TYPE_F16 && magnitude(result) > 65504) return ANY_FLOAT;
    return (Interval){result.low - fabs(result.low) * error, result.high + fabs(result.high) * error,
                      result.may_be_nan};
}

static Interval of_choice(Bounder *bounder, const Value *value, Type type)
{
    const Symbolic *symbolic = bounder->symbolic;
    Interval all = {INFINITY, -INFINITY, false};
    for (uint32_t i = 0; i < (value->kind == VALUE_PHI ? value->argument_count : 2); i++) {
        unsigned tests = bounder->test_count;
        if (value->kind == VALUE_PURE)
            symbolic_visit_comparisons(symbolic, value->arguments[2], i == 0, note_test, bounder);
        const Block *block = ssa_block(symbolic->ssa, value->block);
        uint32_t at =
            value->kind == VALUE_PHI ? guards_of_edge(symbolic->guards, block->predecessors.items[i], value->block) : 0;
        for (; at && at > symbolic->guards->of_block[block->dominator]; at = symbolic->guards->nodes.items[at].parent) {
            const Guard *guard = &symbolic->guards->nodes.items[at];
            if (guard->kind == GUARD_TRUE || guard->kind == GUARD_FALSE)
                symbolic_visit_comparisons(symbolic, guard->subject, guard->kind == GUARD_TRUE, note_test, bounder);
        }
        all = join(all, interval_of(bounder, value->arguments[i], type));
        bounder->test_count = tests;
    }
    return all;
}

static Interval untested_interval_of(Bounder *bounder, const Value *value, Type type)
{
    bool is_scalar = type == TYPE_F16 || type == TYPE_BF16 || type == TYPE_F32 || type == TYPE_F64;
    if (is_scalar && value->kind == VALUE_CONSTANT) {
        double constant = float_value(type, value->constant);
        return isnan(constant) ? (Interval){0, 0, true} : (Interval){constant, constant, false};
    }
    bool is_known = bounder->symbolic->symbols[value - bounder->symbolic->ssa->values.items].is_done;
    if (is_scalar && is_known && ++bounder->visits <= MAX_VISITS) {
        if (value_is(value, OP_SELECT) || (value->kind == VALUE_PHI && !ssa_is_loop_phi(bounder->symbolic->ssa, value)))
            return of_choice(bounder, value, type);
        if (value->kind == VALUE_PURE && value->operation.type == type) return of_rounded_operation(bounder, value);
    }
    bounder->may_round = true;
    return ANY_FLOAT;
}

static Interval interval_of(Bounder *bounder, uint32_t v, Type type)
{
    const Ssa *ssa = bounder->symbolic->ssa;
    Interval own = untested_interval_of(bounder, ssa_value(ssa, v), type);
    for (unsigned i = 0; i < bounder->test_count && ssa_value(ssa, v)->kind != VALUE_CONSTANT; i++) {
        Test test = bounder->tests[i];
        if (test.lesser != v && test.greater != v) continue;
        // What it is tested against is no part of the index.
        Bounder apart = {bounder->symbolic, bounder->guard, .visits = bounder->visits};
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
    Bounder bounder = {symbolic, guards_when_needed(symbolic->guards, symbolic->current),
                       .must_be_exact = operation.mode == FLOAT_OF_INTEGERS};
    const Guard *nodes = symbolic->guards->nodes.items;
    for (uint32_t at = bounder.guard, seen = 0; at && seen < MAX_GUARDS; at = nodes[at].parent, seen++)
        if (nodes[at].kind == GUARD_TRUE || nodes[at].kind == GUARD_FALSE)
            symbolic_visit_comparisons(symbolic, nodes[at].subject, nodes[at].kind == GUARD_TRUE, note_test, &bounder);
    Interval interval = interval_of(&bounder, conversion->arguments[0], operation.from);
    if (interval.may_be_nan) interval = join(interval, (Interval){0, 0, true});
    Range range = {bound_as_integer(floor(interval.low)), bound_as_integer(ceil(interval.high))};
    Range type = range_of_type(conversion->bits, type_is_signed(operation.type));
    range = range_max(range, range_of_constant(type.low ? range.low : 0));
    // A float that is data is taken like a loaded index, which fits its type.
    Wide margin = conversion->bits == 32 ? EDGE_MARGIN : 0;
    if (operation.mode == FLOAT_OF_DATA || conversion->bits == 64)
        range = range_min(range_max(range, range_of_constant(type.low ? type.low + margin : 0)),
                          range_of_constant(type.high - margin));
    Polynomial result = symbolic_atom(symbolic, range, false);
    if (bounder.must_be_exact && bounder.may_round && operation.from != TYPE_F64)
        symbolic_add_site(symbolic, 0, symbolic_atom(symbolic, (Range){0, RANGE_INFINITY}, false),
                          (Range){0, wide_power(rounded_significand_bits(operation.from))}, 1, false);
    // The users of an `int` see to this, since a test or a clamp does no harm.
    if (operation.type != TYPE_S32)
        symbolic_add_site(symbolic, 0, result, type, conversion->bits < 32 ? 1 : EDGE_OVERSHOOT, false);
    return result;
}
