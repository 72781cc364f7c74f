#include "opt/tune/conditions.h"

enum { DEEPEST_CEILING = 8, WARP_THREADS = 32 };

void conditions_add(Arena *arena, Conditions *conditions, Condition condition)
{
    for (Condition *old = conditions->items; old < conditions->items + conditions->count; old++) {
        if (old->node != condition.node) continue;
        if (condition.low > old->low) old->low = condition.low;
        if (condition.high < old->high) old->high = condition.high;
        if (condition.zeros > old->zeros) old->zeros = condition.zeros;
        return;
    }
    LIST_PUSH(arena, *conditions, condition);
}

void conditions_add_all(Arena *arena, Conditions *conditions, Conditions more)
{
    for (uint32_t i = 0; i < more.count; i++) conditions_add(arena, conditions, more.items[i]);
}

static uint32_t ceiling_of_special(Nodes *nodes, uint32_t special)
{
    if (special == SPECIAL_LANEID) return node_of_constant(nodes, WARP_THREADS, 64);
    return node_resized(nodes, node_of_leaf(nodes, NODE_SPECIAL, 32, special + SPECIAL_NTID_X - SPECIAL_TID_X, 0), 64,
                        false);
}

static uint32_t find_ceiling(Nodes *nodes, uint32_t index, Conditions *conditions, unsigned depth);

// A ceiling that is at most `limit`.
static uint32_t limited_ceiling(Nodes *nodes, uint32_t index, uint64_t limit, Conditions *conditions, unsigned depth)
{
    uint32_t ceiling = find_ceiling(nodes, index, conditions, depth + 1);
    if (ceiling == NO_INDEX) return NO_INDEX;
    const Node *node = node_at(nodes, ceiling);
    if (node->kind == NODE_CONSTANT) return node->constant <= limit ? ceiling : NO_INDEX;
    bool is_widened = node_is(node, OP_WIDEN) && !node_is_signed(node);
    if (!is_widened || (limit < UINT32_MAX && node_argument(nodes, node, 0)->kind != NODE_SPECIAL))
        LIST_PUSH(nodes->arena, *conditions, condition_within(ceiling, 0, limit));
    return ceiling;
}

// A sum or a product that wraps only gets smaller, so only the ceilings' own arithmetic must be kept from wrapping.
static uint32_t find_ceiling(Nodes *nodes, uint32_t index, Conditions *conditions, unsigned depth)
{
    Node node = *node_at(nodes, index);
    if (node.is_uniform) return node_resized(nodes, index, 64, false);
    if (node.kind == NODE_SPECIAL) return ceiling_of_special(nodes, node.index);
    if (node.kind != NODE_PURE || depth > DEEPEST_CEILING) return NO_INDEX;
    Op op = node.operation.op;
    uint64_t constant;
    if (node_is_with_constant(nodes, &node, OP_AND, &constant) && constant <= UINT16_MAX)
        return node_of_constant(nodes, constant, 64);
    bool shifts = node_is_with_constant(nodes, &node, OP_SHR, &constant);
    if (op != OP_ADD && op != OP_MUL && op != OP_WIDEN && op != OP_NARROW && !shifts) return NO_INDEX;
    unsigned bits = node_argument(nodes, &node, 0)->bits;
    uint64_t limit = low_mask(node_is_signed(&node) ? (bits < 32 ? bits : 32) - 1 : 32);
    if (limit < INT32_MAX) return NO_INDEX;
    uint32_t first = limited_ceiling(nodes, node.arguments[0], limit, conditions, depth);
    if (first == NO_INDEX || node.arguments[1] == NO_INDEX) return first;
    uint32_t second = shifts ? node.arguments[1] : limited_ceiling(nodes, node.arguments[1], limit, conditions, depth);
    if (second == NO_INDEX) return NO_INDEX;
    uint32_t ceiling = node_of_pair(nodes, op, false, first, second);
    return node_at(nodes, ceiling)->is_uniform ? ceiling : NO_INDEX;
}

uint32_t ceiling_of(Nodes *nodes, uint32_t node, Conditions *conditions)
{
    uint32_t before = conditions->count, ceiling = find_ceiling(nodes, node, conditions, 0);
    if (ceiling != NO_INDEX && node_at(nodes, ceiling)->is_uniform) return ceiling;
    conditions->count = before;
    return NO_INDEX;
}
