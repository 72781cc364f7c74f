#include "opt/tune/modular.h"

// Beyond this a bound may stand for none.
#define LARGEST_BOUND (RANGE_INFINITY / 2)

static Range moved_into(Range range, Range type, unsigned bits)
{
    if (range.low < -LARGEST_BOUND || range.high > LARGEST_BOUND) return type;
    Wide excess = (range.low - type.low) & -wide_power(bits);
    return (Range){range.low - excess, range.high - excess};
}

Range modular_read(Range range, unsigned bits, bool is_signed)
{
    Range type = range_of_type(bits, is_signed), moved = moved_into(range, type, bits);
    return moved.high <= type.high ? moved : type;
}

Range modular_reduce(Range range, unsigned bits)
{
    Range type = range_of_type(bits, true), moved = moved_into(range, type, bits);
    return modular_is_any(moved, bits) ? type : moved;
}

static Range narrower(Range a, Range b)
{
    return b.high - b.low < a.high - a.low ? b : a;
}

Range modular_meet(Range a, Range b, unsigned bits)
{
    Range best = narrower(modular_reduce(a, bits), modular_reduce(b, bits));
    for (int is_signed = 0; is_signed < 2; is_signed++)
        best = narrower(best, range_meet(modular_read(a, bits, is_signed), modular_read(b, bits, is_signed)));
    return modular_reduce(best, bits);
}

static Range of_comparison(Comparison comparison, Range a, Range b)
{
    bool is_below = a.high<b.low, is_above = a.low> b.high, at_most = a.high <= b.low, at_least = a.low >= b.high;
    const bool surely[] = {at_most && at_least, is_below || is_above, is_below, at_most, is_above, at_least};
    static const Comparison OPPOSITES[] = {COMPARE_NE, COMPARE_EQ, COMPARE_GE, COMPARE_GT, COMPARE_LE, COMPARE_LT};
    return (Range){surely[comparison], !surely[OPPOSITES[comparison]]};
}

// PTX leaves open what division by zero gives, and dividing the least number by -1 overflows.
static Range of_division(const Node *node, Range a, Range b)
{
    if (b.low > 0) return node_is(node, OP_DIV) ? range_divide(a, b) : range_remainder(a, b);
    bool is_short = node->operation.mode == DIVISION_BYPASSED && modular_fits(a, false) && modular_fits(b, false);
    return is_short ? range_of_type(32, false) : RANGE_ALL;
}

static Range of_mask(Range a, Range b)
{
    bool misses = range_is_constant(b) && a.low >= 0 && a.high < (b.low & -b.low);
    return misses ? range_of_constant(0) : range_and(a, b);
}

// For the operations that depend on how their arguments are read.
static Range of_reading(const Node *node, const Range *arguments)
{
    Op op = node->operation.op;
    unsigned bits = type_bits(node->operation.from);
    bool is_logical = op == OP_AND || op == OP_OR || op == OP_XOR;
    bool is_signed = is_logical ? bits > 1 : node_is_signed(node);
    Range a = modular_read(arguments[0], bits, is_signed), b = modular_read(arguments[1], bits, is_signed);
    switch (op) {
    case OP_WIDEN: return a;
    case OP_ABS: return range_abs(a);
    case OP_MIN: return range_min(a, b);
    case OP_MAX: return range_max(a, b);
    case OP_AND: return of_mask(a, b);
    case OP_OR: return range_or(a, b);
    case OP_XOR: return range_xor(a, b);
    case OP_DIV:
    case OP_REM: return of_division(node, a, b);
    case OP_COMPARE: return of_comparison(node->operation.mode, a, b);
    case OP_SHR: return range_shift_right(a, modular_read(arguments[1], 32, false));
    case OP_MUL_HIGH: {
        Range product = range_multiply(a, b);
        if (product.low < -LARGEST_BOUND || product.high > LARGEST_BOUND) return RANGE_ALL;
        return range_shift_right(product, range_of_constant(bits));
    }
    default: return RANGE_ALL;
    }
}

static Range of_operation(const Node *node, const Range *arguments)
{
    Range a = arguments[0], b = arguments[1];
    switch (node->operation.op) {
    case OP_NARROW: return a;
    case OP_ADD: return range_add(a, b);
    case OP_SUB: return range_add(a, range_negate(b));
    case OP_MUL: return range_multiply(a, b);
    case OP_SHL: {
        Range count = modular_read(b, 32, false);
        return count.high < node->bits ? range_shift_left(a, count) : RANGE_ALL;
    }
    case OP_SELECT: return !range_is_constant(arguments[2]) ? range_join(a, b) : arguments[2].low ? a : b;
    default: return of_reading(node, arguments);
    }
}

Range modular_transfer(const Node *node, const Range *arguments)
{
    Op op = node->operation.op;
    uint64_t constants[MAX_PURE_SOURCES] = {0};
    bool is_constant = op != OP_DIV && op != OP_REM && op != OP_FROM_GENERIC;
    for (unsigned i = 0; is_constant && i < COUNT_OF(node->arguments) && node->arguments[i] != NO_INDEX; i++) {
        is_constant = range_is_constant(arguments[i]);
        constants[i] = (uint64_t)arguments[i].low & low_mask(type_bits(operation_source_type(node->operation, i)));
    }
    return modular_reduce(is_constant ? range_of_constant(operation_evaluate(node->operation, constants))
                                      : of_operation(node, arguments),
                          node->bits);
}
