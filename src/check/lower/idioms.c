// Undoes the ways in which compilers and libraries take a 64-bit value apart without losing any of it, and
// takes out the barrier of `grid.sync()`.
#include "check/lower/lower.h"
#include "ir/code/grid_barrier.h"
#include "ir/idioms/bypass.h"

// The 64-bit way serves for all operands, and so the branch goes.
static void undo_division_bypass(Ssa *ssa, uint32_t block)
{
    Bypass bypass;
    if (!bypass_starts_at(ssa, block, &bypass)) return;
    LIST_PUSH(ssa->arena, ssa->bypasses, bypass_span(ssa, block, bypass));
    ssa_block(ssa, bypass.slow)->is_bypassed = true;
    if (bypass_only_divides(ssa, bypass)) ssa_jump(ssa, block, bypass.slow);
}

// The value of which this is half number `half`, or NO_INDEX.
static uint32_t whole_of(const Ssa *ssa, const Value *part, unsigned half)
{
    uint64_t constant;
    if (value_is_with_constant(ssa, part, OP_UNPACK, &constant))
        return constant == half && ssa_argument(ssa, part, 0)->bits == 64 ? part->arguments[0] : NO_INDEX;
    if (!value_is(part, OP_NARROW) || ssa_argument(ssa, part, 0)->bits != 64) return NO_INDEX;
    if (!half) return part->arguments[0];
    const Value *shifted = ssa_argument(ssa, part, 0);
    return value_is_with_constant(ssa, shifted, OP_SHR, &constant) && constant == 32 ? shifted->arguments[0] : NO_INDEX;
}

// Finds the halves of `mov.b64 {low, high}`, `bfi high, low, 32, 32` or `high << 32 | low`.
static bool joins_halves(const Ssa *ssa, const Value *value, const Value *halves[2])
{
    if (value->bits != 64 || value->kind != VALUE_PURE || value->argument_count < 2) return false;
    const Value *a = ssa_argument(ssa, value, 0), *b = ssa_argument(ssa, value, 1);
    uint64_t count;
    if (value_is(value, OP_PACK)) {
        halves[0] = a, halves[1] = b;
    } else if (value_is(value, OP_INSERT_BITS) && value_is_constant(ssa_argument(ssa, value, 2), 32) &&
               value_is_constant(ssa_argument(ssa, value, 3), 32)) {
        halves[0] = ssa_unwidened(ssa, b), halves[1] = ssa_unwidened(ssa, a);
    } else if (value_is(value, OP_OR) || value_is(value, OP_ADD)) {
        const Value *high = value_is(a, OP_SHL) ? a : b, *low = high == a ? b : a;
        if (!value_is_with_constant(ssa, high, OP_SHL, &count) || count != 32) return false;
        if (!value_is(low, OP_WIDEN) || type_is_signed(low->operation.from)) return false;
        halves[0] = ssa_unwidened(ssa, low), halves[1] = ssa_unwidened(ssa, ssa_argument(ssa, high, 0));
    } else {
        return false;
    }
    return halves[0]->bits == 32 && halves[1]->bits == 32;
}

// A shuffle moves 32 bits, so a 64-bit value goes through it in two halves.
static void join_shuffled_halves(Ssa *ssa, uint32_t v)
{
    const Value *halves[2];
    if (!joins_halves(ssa, ssa_value(ssa, v), halves)) return;
    if (halves[0]->kind != VALUE_SHUFFLE || halves[1]->kind != VALUE_SHUFFLE) return;
    uint32_t whole = whole_of(ssa, ssa_argument(ssa, halves[0], 0), 0);
    if (whole == NO_INDEX || whole != whole_of(ssa, ssa_argument(ssa, halves[1], 0), 1)) return;
    Value *joined = ssa_value(ssa, v);
    joined->kind = VALUE_SHUFFLE;
    joined->argument_count = 1;
    joined->arguments[0] = whole;
}

// A signed division by 2 adds the dividend's sign bit, which it gets with an unsigned shift.
static void read_dividend_as_signed(Ssa *ssa, uint32_t v)
{
    const Value *sum = ssa_value(ssa, v);
    uint64_t count;
    if (!value_is(sum, OP_ADD)) return;
    uint32_t sign = sum->arguments[1];
    Value shift = *ssa_value(ssa, sign);
    if (!value_is_with_constant(ssa, &shift, OP_SHR, &count) || count + 1 != shift.bits ||
        type_is_signed(shift.operation.from) || shift.arguments[0] != sum->arguments[0])
        return;
    uint32_t spread =
        ssa_add_pure(ssa, &shift, plain_operation(OP_SHR, integer_type(shift.bits, true)), shift.arguments);
    ssa_value(ssa, sign)->arguments[0] = spread;
}

// Such a counter can pass zero without meeting it.
static bool steps_by_more_than_one(const Ssa *ssa, const Value *phi)
{
    for (uint32_t i = 0; i < phi->argument_count; i++) {
        const Value *next = ssa_argument(ssa, phi, i);
        if ((value_is(next, OP_SUB) || value_is(next, OP_ADD)) && ssa_argument(ssa, next, 0) == phi)
            return !value_is_constant(ssa_argument(ssa, next, 1), value_is(next, OP_SUB) ? 1 : low_mask(phi->bits));
    }
    return false;
}

// `j-- > 0` on an unsigned counter ends its loop at zero, which a test of equality says more plainly.
static void test_for_zero(const Ssa *ssa, Value *test)
{
    uint64_t bound;
    if (!value_is_with_constant(ssa, test, OP_COMPARE, &bound) || bound || type_is_signed(test->operation.from) ||
        !ssa_is_loop_phi(ssa, ssa_argument(ssa, test, 0)) || steps_by_more_than_one(ssa, ssa_argument(ssa, test, 0)))
        return;
    if (test->operation.mode == COMPARE_GT) test->operation.mode = COMPARE_NE;
    if (test->operation.mode == COMPARE_LE) test->operation.mode = COMPARE_EQ;
}

static void pass_grid_barriers(Ssa *ssa)
{
    bool has_any = false;
    for (uint32_t v = ssa->values.count; v-- > ssa->first_computed;) {
        Value *value = ssa_value(ssa, v);
        if (value->kind != VALUE_ACCESS && value->kind != VALUE_LOAD && value->kind != VALUE_STORE) continue;
        const Value *access = value->kind == VALUE_ACCESS ? value : ssa_argument(ssa, value, 0);
        const Value *address = ssa_argument(ssa, access, 0);
        if (address->kind != VALUE_CONSTANT || !grid_barrier_holds(address->constant)) continue;
        has_any = true;
        if (value->kind == VALUE_LOAD) {
            ssa_replace(ssa, v, ssa_add_constant(ssa, grid_barrier_value(access->operation.op), value->bits));
            continue;
        }
        value->kind = VALUE_REMOVED;
        // The addend counts the blocks round through the sign bit.
        for (uint32_t later = v; later < ssa_block(ssa, value->block)->end; later++)
            if (ssa_value(ssa, later)->kind == VALUE_OBSERVED &&
                ssa_value(ssa, later)->instruction == value->instruction)
                ssa_value(ssa, later)->kind = VALUE_REMOVED;
    }
    if (has_any) ssa_simplify(ssa);
}

void ssa_undo_idioms(Ssa *ssa)
{
    for (uint32_t b = 0; b < ssa->blocks.count; b++) undo_division_bypass(ssa, b);
    ssa_follow_generic_pointers(ssa);
    ssa_tidy(ssa);
    pass_grid_barriers(ssa);
    ssa_mark_fields(ssa);
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) {
        join_shuffled_halves(ssa, v);
        test_for_zero(ssa, ssa_value(ssa, v));
        if (!ssa->is_unoptimised) read_dividend_as_signed(ssa, v);
    }
    ssa_tidy(ssa);
    ssa_simplify(ssa);
}

bool value_raises(const Ssa *ssa, const Value *value)
{
    uint64_t constant;
    return (value_is_with_constant(ssa, value, OP_SHL, &constant) ||
            value_is_with_constant(ssa, value, OP_MUL, &constant)) &&
           exact_raises(value->operation, constant);
}
