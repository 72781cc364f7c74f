#include "ir/idioms/bypass.h"

static bool is_arm(const Block *block)
{
    return block->ending == END_JUMP && block->predecessors.count == 1;
}

bool bypass_starts_at(const Ssa *ssa, uint32_t block, Bypass *bypass)
{
    const Block *head = ssa_block(ssa, block);
    if (head->ending != END_BRANCH) return false;
    const Value *test = ssa_value(ssa, head->condition);
    bool is_negated = value_is(test, OP_NOT);
    if (is_negated) test = ssa_argument(ssa, test, 0);
    uint64_t zero, mask;
    if (!value_is_with_constant(ssa, test, OP_COMPARE, &zero) || zero || !comparison_is_equality(test->operation.mode))
        return false;
    const Value *upper = ssa_argument(ssa, test, 0);
    if (!value_is_with_constant(ssa, upper, OP_AND, &mask) || mask != BYPASS_MASK) return false;
    unsigned slow_edge = (test->operation.mode == COMPARE_EQ) != is_negated;
    *bypass = (Bypass){upper->arguments[0], head->successors[slow_edge], head->successors[!slow_edge]};
    const Block *slow = ssa_block(ssa, bypass->slow), *fast = ssa_block(ssa, bypass->fast);
    return is_arm(slow) && is_arm(fast) && slow->successors[0] == fast->successors[0];
}

static bool same_value(const Ssa *ssa, uint32_t a, uint32_t b)
{
    return a == b || (ssa_value(ssa, a)->kind == VALUE_CONSTANT &&
                      value_is_constant(ssa_value(ssa, b), ssa_value(ssa, a)->constant));
}

// Whether `narrow` is the whole of `wide` once the upper half of `tested` is known to be zero.
static bool is_whole_operand(const Ssa *ssa, uint32_t narrow, uint32_t wide, uint32_t tested)
{
    const Value *low = ssa_value(ssa, narrow), *whole = ssa_value(ssa, wide), *test = ssa_value(ssa, tested);
    bool is_tested =
        tested == wide || (value_is(test, OP_OR) && (test->arguments[0] == wide || test->arguments[1] == wide));
    if (value_is(whole, OP_WIDEN) && whole->arguments[0] == narrow)
        return is_tested || !type_is_signed(whole->operation.from);
    return same_value(ssa, narrow, wide) || (is_tested && value_is(low, OP_NARROW) && low->arguments[0] == wide);
}

bool bypass_divides_alike(const Ssa *ssa, Bypass bypass, const Value *wide, const Value *narrow)
{
    return value_divides(wide) && wide->bits == 64 && value_divides(narrow) && narrow->operation.from == TYPE_U32 &&
           is_whole_operand(ssa, narrow->arguments[0], wide->arguments[0], bypass.tested) &&
           is_whole_operand(ssa, narrow->arguments[1], wide->arguments[1], bypass.tested);
}

// The first division of this width in a block that does nothing but compute.
static const Value *lone_division(const Ssa *ssa, const Block *block, unsigned bits)
{
    const Value *division = NULL;
    for (uint32_t v = block->end; v-- > block->first;) {
        const Value *value = ssa_value(ssa, v);
        if (value->kind != VALUE_PURE) return NULL;
        if (value_divides(value) && value->bits == bits) division = value;
    }
    return division;
}

bool bypass_only_divides(const Ssa *ssa, Bypass bypass)
{
    const Value *wide = lone_division(ssa, ssa_block(ssa, bypass.slow), 64);
    const Value *narrow = lone_division(ssa, ssa_block(ssa, bypass.fast), 32);
    return wide && narrow && bypass_divides_alike(ssa, bypass, wide, narrow);
}

InstructionSpan bypass_span(const Ssa *ssa, uint32_t block, Bypass bypass)
{
    // The test is `or`, `and`, `setp` and the branch. It needs no `or` if one operand is known to fit.
    const Block *head = ssa_block(ssa, block);
    const Instruction *first = head->last_instruction;
    for (int i = 0; i < 2 + value_is(ssa_value(ssa, bypass.tested), OP_OR) && first > head->first_instruction; i++)
        first--;
    const Instruction *slow = ssa_block(ssa, bypass.slow)->last_instruction;
    const Instruction *fast = ssa_block(ssa, bypass.fast)->last_instruction;
    return (InstructionSpan){first, slow > fast ? slow : fast};
}
