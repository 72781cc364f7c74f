// An unsigned operation takes a negative difference for a huge number. A test of range counts on that, as in
// `(unsigned)(i - low) < n`. Elsewhere it is a fault: `(i - 1) % n` is not the last element, and `j < length - k` holds
// for billions of trips.
#include "analysis/flows.h"

static bool is_difference(const Flows *flows, const Value *value)
{
    return (flows_origin(flows, value) & (OF_DIFFERENCE | OF_FLOAT_BITS)) == OF_DIFFERENCE;
}

// A test of range has the position in its difference, so a difference that a position is tested against is a bound.
static bool is_bound(const Flows *flows, const Value *test, unsigned side)
{
    const Ssa *ssa = flows->goes.model->ssa;
    return !(flows_origin(flows, ssa_argument(ssa, test, side)) & OF_POSITION) &&
           flows_origin(flows, ssa_argument(ssa, test, !side)) & OF_POSITION;
}

static bool needs_natural(const Flows *flows, const Value *value, unsigned source)
{
    const Ssa *ssa = flows->goes.model->ssa;
    uint64_t count;
    if (value_is(value, OP_COMPARE)) return is_bound(flows, value, source);
    if (value_is(value, OP_MAX)) return true;
    if (source) return false;
    if (value_is(value, OP_REM) || type_is_float(value->operation.type)) return true;
    // A huge quotient still fails a test of range. A long shift takes a sign or a half.
    bool divides =
        value_is(value, OP_DIV) || value_is(value, OP_MUL_HIGH) ||
        (ssa->is_unoptimised && value_is_with_constant(ssa, value, OP_SHR, &count) && 2 * count < value->bits);
    return divides && !flows_go(flows, value, GOES_TO_BOUND);
}

void differences_mark(const Flows *flows, Value *value)
{
    const Ssa *ssa = flows->goes.model->ssa;
    for (unsigned i = 0; i < value->argument_count && i < 2; i++)
        if (exact_reading(value->operation, i) == READ_UNSIGNED && is_difference(flows, ssa_argument(ssa, value, i)) &&
            needs_natural(flows, value, i))
            value->operation.flags |= (uint16_t)(FLAG_NATURAL << i);
}
