// Bounds the result of an operation that has no meaning in exact arithmetic, as if it were computed without wrapping.
#include "check/prove/evaluate.h"
#include "target/limits.h"

// Two products of a short and a byte, which is more than four of two bytes.
enum { LARGEST_DOT_PRODUCT = 2 * UINT16_MAX * UINT8_MAX };

// It holds in every thread that comes here.
static Range argument_range(Symbolic *symbolic, const Value *value, unsigned argument)
{
    return symbolic_bound(symbolic, symbolic->symbols[value->arguments[argument]].value,
                          symbolic->guards->of_block[value->block]);
}

// Of `sad`, or of a saturating sum or difference. Both read their first two arguments as numbers of their type.
static Range clamped_range(Symbolic *symbolic, const Value *value)
{
    Range type = range_of_type(value->bits, type_is_signed(value->operation.type));
    Range a = argument_range(symbolic, value, 0), b = argument_range(symbolic, value, 1);
    if (!range_contains(type, range_join(a, b))) return RANGE_ALL;
    Range result = range_add(a, value->operation.op == OP_ADD ? b : range_negate(b));
    if (value->operation.op == OP_SUM_DIFFERENCE)
        return range_add(range_abs(result), argument_range(symbolic, value, 2));
    return range_max(range_min(result, range_of_constant(type.high)), range_of_constant(type.low));
}

Range symbolic_hidden_range(Symbolic *symbolic, const Value *value)
{
    switch (value->operation.op) {
    case OP_REDUCE: {
        // A sum has at most one term from each lane. An and, or or xor is no longer than its terms.
        Range term = argument_range(symbolic, value, 0);
        return value->operation.mode == OP_ADD ? range_multiply(term, (Range){0, WARP_THREADS}) : range_xor(term, term);
    }
    case OP_DOT4:
    case OP_DOT2: {
        bool is_signed = value->operation.mode & (DOT_FIRST_SIGNED | DOT_SECOND_SIGNED);
        return range_add(argument_range(symbolic, value, 2),
                         (Range){is_signed ? -LARGEST_DOT_PRODUCT : 0, LARGEST_DOT_PRODUCT});
    }
    case OP_MUL: return range_multiply(argument_range(symbolic, value, 0), argument_range(symbolic, value, 1));
    case OP_SUM_DIFFERENCE:
    case OP_ADD:
    case OP_SUB: return clamped_range(symbolic, value);
    default: return RANGE_ALL;
    }
}
