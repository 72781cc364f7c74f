#include "opt/tune/idioms.h"

// floor(dividend * multiplier / 2^shift)
typedef struct {
    uint32_t dividend;
    UnsignedWide multiplier;
    unsigned shift;
} Scaling;

// A signed multiplier with its top bit set is taken as unsigned by adding the dividend afterwards.
static bool match_high_product(const Nodes *nodes, const Node *node, bool is_signed, Scaling *scaling)
{
    uint32_t added = NO_INDEX;
    if (is_signed && node_is(node, OP_ADD)) {
        added = node->arguments[0];
        node = node_argument(nodes, node, 1);
    }
    uint64_t multiplier;
    if (!node_is_with_constant(nodes, node, OP_MUL_HIGH, &multiplier) || node_is_signed(node) != is_signed)
        return false;
    *scaling = (Scaling){node->arguments[0], multiplier, node->bits};
    return added == (is_signed && multiplier >> (node->bits - 1) ? node->arguments[0] : NO_INDEX);
}

static bool match_scaling(const Nodes *nodes, const Node *node, bool is_signed, Scaling *scaling)
{
    uint64_t count = 0;
    if (node_is_with_constant(nodes, node, OP_SHR, &count)) {
        if (node_is_signed(node) != is_signed || count >= node->bits - 1U) return false;
        node = node_argument(nodes, node, 0);
    }
    if (!match_high_product(nodes, node, is_signed, scaling)) return false;
    scaling->shift += (unsigned)count;
    return true;
}

// The bound is that of Granlund and Montgomery, "Division by Invariant Integers using Multiplication", 4.2 and 5.1.
static uint32_t quotient_of(Nodes *nodes, Scaling scaling, bool is_signed)
{
    unsigned bits = node_at(nodes, scaling.dividend)->bits;
    if (!scaling.multiplier) return NO_INDEX;
    UnsignedWide power = (UnsignedWide)1 << scaling.shift, divisor = power / scaling.multiplier + 1;
    UnsignedWide excess = scaling.multiplier * divisor - power;
    if (divisor > low_mask(bits - 1) || excess > power >> (bits - is_signed)) return NO_INDEX;
    return node_of_pair(nodes, OP_DIV, is_signed, scaling.dividend, node_of_constant(nodes, (uint64_t)divisor, bits));
}

// A signed quotient is the scaled value plus its sign bit, which the shift does not change.
static uint32_t signed_quotient(Nodes *nodes, const Node *scaled, const Node *sign)
{
    Scaling scaling, other;
    uint64_t count;
    if (!node_is_with_constant(nodes, sign, OP_SHR, &count) || count != sign->bits - 1U || node_is_signed(sign) ||
        !match_scaling(nodes, scaled, true, &scaling) ||
        !match_scaling(nodes, node_argument(nodes, sign, 0), true, &other) || other.dividend != scaling.dividend ||
        other.multiplier != scaling.multiplier)
        return NO_INDEX;
    return quotient_of(nodes, scaling, true);
}

// nvcc takes the high half of a 32-bit product from a wide one.
static uint32_t narrowed_quotient(Nodes *nodes, const Node *node)
{
    const Node *shifted = node_argument(nodes, node, 0);
    uint64_t count, multiplier;
    if (node->bits != 32 || !node_is_with_constant(nodes, shifted, OP_SHR, &count) || node_is_signed(shifted) ||
        count < 32 || count > 63)
        return NO_INDEX;
    const Node *product = node_argument(nodes, shifted, 0);
    if (!node_is_with_constant(nodes, product, OP_MUL, &multiplier) || multiplier > UINT32_MAX) return NO_INDEX;
    const Node *widened = node_argument(nodes, product, 0);
    if (!node_is(widened, OP_WIDEN) || widened->operation.from != TYPE_U32) return NO_INDEX;
    return quotient_of(nodes, (Scaling){widened->arguments[0], multiplier, (unsigned)count}, false);
}

uint32_t idiom_constant_division(Nodes *nodes, uint32_t node)
{
    const Node *value = node_at(nodes, node);
    uint32_t quotient = NO_INDEX;
    Scaling scaling;
    if (value->is_uniform) return node; // as it stands, the launch test can compute it
    if (node_is(value, OP_ADD)) {
        for (unsigned i = 0; i < 2 && quotient == NO_INDEX; i++)
            quotient = signed_quotient(nodes, node_argument(nodes, value, i), node_argument(nodes, value, !i));
    } else if (node_is(value, OP_NARROW)) {
        quotient = narrowed_quotient(nodes, value);
    } else if (node_is(value, OP_SHR) && match_scaling(nodes, value, false, &scaling)) {
        quotient = quotient_of(nodes, scaling, false);
    }
    return quotient == NO_INDEX ? node : quotient;
}

static bool is_low_half(const Nodes *nodes, uint32_t half, uint32_t whole)
{
    const Node *narrow = node_at(nodes, half), *wide = node_at(nodes, whole);
    if (narrow->kind == NODE_CONSTANT && wide->kind == NODE_CONSTANT)
        return narrow->constant == (uint32_t)wide->constant;
    return (node_is(narrow, OP_NARROW) && narrow->arguments[0] == whole) ||
           (node_is(wide, OP_WIDEN) && wide->arguments[0] == half);
}

// Whether a value is known to fit once the high half of `tested` is zero.
static bool is_covered(const Nodes *nodes, uint32_t tested, uint32_t value)
{
    const Node *node = node_at(nodes, value), *both = node_at(nodes, tested);
    if (node->kind == NODE_CONSTANT) return node->constant <= UINT32_MAX;
    return value == tested || (node_is(node, OP_WIDEN) && !node_is_signed(node)) ||
           (node_is(both, OP_OR) && (both->arguments[0] == value || both->arguments[1] == value));
}

// The value whose high half the comparison finds to be zero, or NO_INDEX.
static uint32_t tested_value(const Nodes *nodes, const Node *comparison, bool holds)
{
    uint64_t zero, mask;
    if (!node_is_with_constant(nodes, comparison, OP_COMPARE, &zero) || zero ||
        comparison->operation.mode != (holds ? COMPARE_EQ : COMPARE_NE))
        return NO_INDEX;
    const Node *masked = node_argument(nodes, comparison, 0);
    bool is_high_half = node_is_with_constant(nodes, masked, OP_AND, &mask) && mask == ~(uint64_t)UINT32_MAX;
    return is_high_half ? masked->arguments[0] : NO_INDEX;
}

uint32_t idiom_bypassed_division(Nodes *nodes, uint32_t wide, uint32_t narrow, uint32_t comparison, bool holds)
{
    Node general = *node_at(nodes, wide);
    const Node *widened = node_at(nodes, narrow);
    uint32_t tested = tested_value(nodes, node_at(nodes, comparison), holds);
    if (tested == NO_INDEX || general.bits != 64 || !(node_is(&general, OP_DIV) || node_is(&general, OP_REM)) ||
        !node_is(widened, OP_WIDEN) || node_is_signed(widened))
        return NO_INDEX;
    const Node *shortcut = node_argument(nodes, widened, 0);
    if (!node_is(shortcut, general.operation.op) || shortcut->operation.from != TYPE_U32) return NO_INDEX;
    for (unsigned i = 0; i < 2; i++)
        if (!is_low_half(nodes, shortcut->arguments[i], general.arguments[i]) ||
            !is_covered(nodes, tested, general.arguments[i]) ||
            !flow_dominates(nodes->flow, node_argument(nodes, &general, i)->block, nodes->block))
            return NO_INDEX;
    general.operation.mode = DIVISION_BYPASSED;
    return node_of_operation(nodes, general.operation, general.arguments[0], general.arguments[1], NO_INDEX);
}
