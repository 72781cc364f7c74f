// An unsigned operation takes a negative difference for a huge number. A range test counts on that, as in
// `(unsigned)(i - low) < n`. Elsewhere it is a fault: `(i - 1) % n` is not the last element, and `j < length - k` holds
// for billions of trips.
#include "check/model/flows.h"

// `blockDim.x - 4` does not count: a block and a grid are taken to be as large as the kernel's constants need.
static bool is_difference(const Flows *flows, const Value *value)
{
    unsigned origin = flows_origin(flows, value);
    return (origin & (FROM_DIFFERENCE | FROM_FLOAT_BITS)) == FROM_DIFFERENCE &&
           origin & (FROM_POSITION | FROM_ARGUMENT);
}

// Whether the difference is a bound, as in `i < n - k`, and not part of a range test, as in `i - low < n`.
static bool is_bound(const Flows *flows, const Value *test, unsigned side)
{
    const Ssa *ssa = flows->ssa;
    return !(flows_origin(flows, ssa_argument(ssa, test, side)) & FROM_POSITION) &&
           flows_origin(flows, ssa_argument(ssa, test, !side)) & FROM_POSITION;
}

// Whether a huge value keeps the loop going, as in `for (left = n; left > 0; left -= step)`, which can step past zero.
// `for (k = n - 1; k < n; k--)` ends by the wrap, on purpose.
static bool counts_down(const Ssa *ssa, const Value *test, unsigned side)
{
    const Block *block = ssa_block(ssa, test->block);
    const Value *counter = ssa_argument(ssa, test, side);
    if (block->ending != END_BRANCH || !ssa_is_loop_phi(ssa, counter)) return false;
    const Value *condition = ssa_value(ssa, block->condition);
    bool is_negated = value_is(condition, OP_NOT);
    if ((is_negated ? ssa_argument(ssa, condition, 0) : condition) != test) return false;
    bool has_greater_first = comparison_is_greater(test->operation.mode);
    bool branches_if_greater = (has_greater_first == !side) != is_negated;
    return !ssa_in_loop(ssa, block->successors[branches_if_greater ? 1 : 0], counter->block);
}

static bool must_not_be_negative(const Flows *flows, const Value *value, unsigned source)
{
    const Ssa *ssa = flows->ssa;
    uint64_t count;
    if (value_is(value, OP_COMPARE)) return is_bound(flows, value, source) || counts_down(ssa, value, source);
    if (value_is(value, OP_MAX)) return true;
    if (source) return false;
    if (value_is(value, OP_REM) || type_is_float(value->operation.type)) return true;
    // A shift by half the width or more takes a sign or a half, and is no division. Where only low bits are used, the
    // optimiser also makes a signed shift unsigned.
    bool shifts = value_is_with_constant(ssa, value, OP_SHR, &count) && 2 * count < value->bits &&
                  (ssa->is_unoptimised || flows_go(flows, value, GOES_TO_ADDRESS));
    bool divides = value_is(value, OP_DIV) || value_is(value, OP_MUL_HIGH) || shifts;
    // `(i - low) / 4 < n` is still a range test.
    return divides && !flows_go(flows, value, GOES_TO_BOUND);
}

bool differences_wrap_on_purpose(const Ssa *ssa, const Value *value)
{
    const Value *first = ssa_argument(ssa, value, 0), *last = ssa_argument(ssa, value, value->argument_count - 1);
    if (value_is(value, OP_SUB))
        return value->bits == 32 && value_is_constant(first, UINT32_MAX) &&
               (last->kind == VALUE_INPUT || last->kind == VALUE_LOAD);
    // The optimiser writes `UINT_MAX - n` as `~n`.
    if (value_is(value, OP_DIV) && value_is(first, OP_NOT) && !value_reads_signed(value))
        return ssa_argument(ssa, first, 0)->kind == VALUE_INPUT && last->kind == VALUE_INPUT;
    if (value_is(value, OP_SHR) && value_is(first, OP_NOT) && !value_reads_signed(value))
        return ssa_argument(ssa, first, 0)->kind == VALUE_INPUT || ssa_argument(ssa, first, 0)->kind == VALUE_LOAD;
    return value_is(value, OP_REM) && value_negates(ssa, first) &&
           ssa_computed_alike(ssa, first->arguments[first->argument_count - 1], value->arguments[1]);
}

void differences_mark(const Flows *flows, Value *value)
{
    const Ssa *ssa = flows->ssa;
    for (unsigned i = 0; i < value->argument_count && i < 2; i++)
        if (exact_reading(value->operation, i) == READ_UNSIGNED && is_difference(flows, ssa_argument(ssa, value, i)) &&
            must_not_be_negative(flows, value, i))
            value->operation.natural_sources |= (uint8_t)(1U << i);
}
