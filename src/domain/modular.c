#include "domain/modular.h"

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

static bool surely_holds(Comparison comparison, Range a, Range b)
{
    switch (comparison) {
    case COMPARE_EQ: return a.high <= b.low && a.low >= b.high;
    case COMPARE_NE: return a.high < b.low || b.high < a.low;
    case COMPARE_LT: return a.high < b.low;
    case COMPARE_LE: return a.high <= b.low;
    case COMPARE_GT: return a.low > b.high;
    default: return a.low >= b.high;
    }
}

static Range of_mask(Range a, Range b)
{
    bool misses = range_is_constant(b) && a.low >= 0 && a.high < (b.low & -b.low);
    return misses ? range_of_constant(0) : range_and(a, b);
}

// For the operations that depend on how their arguments are read.
static Range of_reading(Operation operation, const Range *arguments)
{
    Op op = operation.op;
    unsigned bits = type_bits(operation.from);
    bool is_logical = op == OP_AND || op == OP_OR || op == OP_XOR;
    bool is_signed = is_logical ? bits > 1 : type_is_signed(operation.from);
    Range a = modular_read(arguments[0], bits, is_signed), b = modular_read(arguments[1], bits, is_signed);
    switch (op) {
    case OP_WIDEN: return a;
    case OP_ABS: return range_abs(a);
    case OP_MIN: return range_min(a, b);
    case OP_MAX: return range_max(a, b);
    case OP_AND: return of_mask(a, b);
    case OP_OR: return range_or(a, b);
    case OP_XOR: return range_xor(a, b);
    // PTX leaves open what division by zero gives, and dividing the least number by -1 overflows.
    case OP_DIV: return b.low > 0 ? range_divide(a, b) : RANGE_ALL;
    case OP_REM: return b.low > 0 ? range_remainder(a, b) : RANGE_ALL;
    case OP_COMPARE:
        return (Range){surely_holds(operation.mode, a, b), !surely_holds(comparison_opposite(operation.mode), a, b)};
    case OP_SHR: return range_shift_right(a, modular_read(arguments[1], 32, false));
    case OP_MUL_HIGH: {
        Range product = range_multiply(a, b);
        if (product.low < -LARGEST_BOUND || product.high > LARGEST_BOUND) return RANGE_ALL;
        return range_shift_right(product, range_of_constant(bits));
    }
    default: return RANGE_ALL;
    }
}

static Range of_operation(Operation operation, const Range *arguments)
{
    Range a = arguments[0], b = arguments[1];
    switch (operation.op) {
    case OP_NARROW: return a;
    case OP_ADD: return range_add(a, b);
    case OP_SUB: return range_add(a, range_negate(b));
    case OP_MUL: return range_multiply(a, b);
    case OP_SHL: {
        Range count = modular_read(b, 32, false);
        return count.high < type_bits(operation.type) ? range_shift_left(a, count) : RANGE_ALL;
    }
    case OP_SELECT: return !range_is_constant(arguments[2]) ? range_join(a, b) : arguments[2].low ? a : b;
    default: return of_reading(operation, arguments);
    }
}

Range modular_transfer(Operation operation, const Range *arguments)
{
    Op op = operation.op;
    uint64_t constants[MAX_PURE_SOURCES] = {0};
    bool is_constant = !op_divides(op) && op != OP_FROM_GENERIC;
    for (unsigned i = 0; is_constant && i < (unsigned)OP_FACTS[op].sources; i++) {
        is_constant = range_is_constant(arguments[i]);
        constants[i] = (uint64_t)arguments[i].low & low_mask(type_bits(operation_source_type(operation, i)));
    }
    return modular_reduce(is_constant ? range_of_constant(operation_evaluate(operation, constants))
                                      : of_operation(operation, arguments),
                          type_bits(operation.type));
}

Range range_under_comparison(Comparison comparison, int side, Range own, Range other)
{
    Wide gap = comparison == COMPARE_LT;
    if (comparison == COMPARE_EQ) return range_meet(own, other);
    if (comparison != COMPARE_NE)
        return range_meet(own, side ? (Range){other.low + gap, own.high} : (Range){own.low, other.high - gap});
    if (!range_is_constant(other)) return own;
    return range_meet(own, (Range){own.low + (own.low == other.low), own.high - (own.high == other.low)});
}
