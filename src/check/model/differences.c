// An unsigned operation takes a negative difference for a huge number. A test of range counts on that, as in
// `(unsigned)(i - low) < n`. Elsewhere it is a fault: `(i - 1) % n` is not the last element, and `j < length - k` holds
// for billions of trips.
#include "check/model/flows.h"

// A block and a grid are taken to be as large as the kernel's constants need, as in `blockDim.x - 4`.
static bool is_difference(const Flows *flows, const Value *value)
{
    unsigned origin = flows_origin(flows, value);
    return (origin & (OF_DIFFERENCE | OF_FLOAT_BITS)) == OF_DIFFERENCE && origin & (OF_POSITION | OF_ARGUMENT);
}

// A test of range has the position in its difference, so a difference that a position is tested against is a bound.
static bool is_bound(const Flows *flows, const Value *test, unsigned side)
{
    const Ssa *ssa = flows->goes.model->ssa;
    return !(flows_origin(flows, ssa_argument(ssa, test, side)) & OF_POSITION) &&
           flows_origin(flows, ssa_argument(ssa, test, !side)) & OF_POSITION;
}

// `for (left = n; left > 0; left -= step)` can miss zero, and go on. `for (k = n - 1; k < n; k--)` ends by that.
static bool counts_down(const Ssa *ssa, const Value *test, unsigned side)
{
    const Block *block = ssa_block(ssa, test->block);
    const Value *counter = ssa_argument(ssa, test, side);
    if (block->ending != END_BRANCH || !ssa_is_loop_phi(ssa, counter)) return false;
    const Value *condition = ssa_value(ssa, block->condition);
    bool is_negated = value_is(condition, OP_NOT);
    if ((is_negated ? ssa_argument(ssa, condition, 0) : condition) != test) return false;
    bool has_greater_first = test->operation.mode == COMPARE_GT || test->operation.mode == COMPARE_GE;
    bool branches_if_greater = (has_greater_first == !side) != is_negated;
    return !ssa_in_loop(ssa, block->successors[branches_if_greater ? 1 : 0], counter->block);
}

static bool needs_natural(const Flows *flows, const Value *value, unsigned source)
{
    const Ssa *ssa = flows->goes.model->ssa;
    uint64_t count;
    if (value_is(value, OP_COMPARE)) return is_bound(flows, value, source) || counts_down(ssa, value, source);
    if (value_is(value, OP_MAX)) return true;
    if (source) return false;
    if (value_is(value, OP_REM) || type_is_float(value->operation.type)) return true;
    // A long shift takes a sign or a half. The optimiser drops a shift's sign where only low bits are kept.
    bool shifts = value_is_with_constant(ssa, value, OP_SHR, &count) && 2 * count < value->bits &&
                  (ssa->is_unoptimised || flows_go(flows, value, GOES_TO_ADDRESS));
    bool divides = value_is(value, OP_DIV) || value_is(value, OP_MUL_HIGH) || shifts;
    // A huge quotient still fails a test of range.
    return divides && !flows_go(flows, value, GOES_TO_BOUND);
}

bool differences_mean_bits(const Ssa *ssa, const Value *value)
{
    const Value *first = ssa_argument(ssa, value, 0), *last = ssa_argument(ssa, value, value->argument_count - 1);
    if (value_is(value, OP_SUB))
        return value->bits == 32 && value_is_constant(first, UINT32_MAX) &&
               (last->kind == VALUE_INPUT || last->kind == VALUE_LOAD);
    // The optimiser writes that as a complement.
    if (value_is(value, OP_DIV) && value_is(first, OP_NOT) && !type_is_signed(value->operation.from))
        return ssa_argument(ssa, first, 0)->kind == VALUE_INPUT && last->kind == VALUE_INPUT;
    if (value_is(value, OP_SHR) && value_is(first, OP_NOT) && !type_is_signed(value->operation.from))
        return ssa_argument(ssa, first, 0)->kind == VALUE_INPUT || ssa_argument(ssa, first, 0)->kind == VALUE_LOAD;
    return value_is(value, OP_REM) && value_negates(ssa, first) &&
           ssa_computed_alike(ssa, first->arguments[first->argument_count - 1], value->arguments[1]);
}

void differences_mark(const Flows *flows, Value *value)
{
    const Ssa *ssa = flows->goes.model->ssa;
    for (unsigned i = 0; i < value->argument_count && i < 2; i++)
        if (exact_reading(value->operation, i) == READ_UNSIGNED && is_difference(flows, ssa_argument(ssa, value, i)) &&
            needs_natural(flows, value, i))
            value->operation.flags |= (uint16_t)(FLAG_NATURAL << i);
}
