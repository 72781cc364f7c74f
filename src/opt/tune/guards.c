#include "opt/tune/guards.h"

enum { DEEPEST_LOGIC = 8, MOST_PER_BRANCH = 32, MOST_LOOKED_AT = 96, MOST_APPLIED = 12 };

static GuardPlace add_comparison(Guards *guards, Nodes *nodes, GuardPlace place, const Node *node, bool holds)
{
    static const struct {
        Comparison comparison;
        bool swaps;
    } FORMS[][2] = {
        [COMPARE_EQ] = {{COMPARE_NE, false}, {COMPARE_EQ, false}},
        [COMPARE_NE] = {{COMPARE_EQ, false}, {COMPARE_NE, false}},
        [COMPARE_LT] = {{COMPARE_LE, true}, {COMPARE_LT, false}},
        [COMPARE_LE] = {{COMPARE_LT, true}, {COMPARE_LE, false}},
        [COMPARE_GT] = {{COMPARE_LE, false}, {COMPARE_LT, true}},
        [COMPARE_GE] = {{COMPARE_LT, false}, {COMPARE_LE, true}},
    };
    bool swaps = FORMS[node->operation.mode][holds].swaps;
    Guard guard = {.sides = {node->arguments[swaps], node->arguments[!swaps]},
                   .comparison = FORMS[node->operation.mode][holds].comparison,
                   .is_signed = node_is_signed(node),
                   .before = place};
    for (int i = 0; i < 2; i++)
        guard.differences[i] = sum_combine(&nodes->sums, node_at(nodes, guard.sides[i])->sum, -1,
                                           node_at(nodes, guard.sides[!i])->sum, type_bits(node->operation.from));
    LIST_PUSH(nodes->arena, guards->all, guard);
    return guards->all.count - 1;
}

typedef struct {
    Guards *guards;
    Nodes *nodes;
    GuardPlace place;
    unsigned room;
} Edge;

static void add_predicate(Edge *edge, uint32_t predicate, bool holds, unsigned depth)
{
    const Node *node = node_at(edge->nodes, predicate);
    uint64_t flips;
    if (depth > DEEPEST_LOGIC || !edge->room) return;
    if (node_is(node, OP_COMPARE)) {
        edge->place = add_comparison(edge->guards, edge->nodes, edge->place, node, holds);
        edge->room--;
    } else if (node_is_with_constant(edge->nodes, node, OP_XOR, &flips)) {
        add_predicate(edge, node->arguments[0], holds != flips, depth + 1);
    } else if (node_is(node, holds ? OP_AND : OP_OR)) {
        for (int i = 0; i < 2; i++) add_predicate(edge, node->arguments[i], holds, depth + 1);
    }
}

// The edge by which a block is first entered, if there is only one; else what holds in its dominator.
static GuardPlace place_of_block(const Guards *guards, uint32_t index)
{
    const Flow *flow = &guards->trace->flow;
    const BasicBlock *block = flow_block(flow, index);
    uint32_t entries = 0;
    for (uint32_t i = 0; i < block->predecessors.count; i++)
        entries += !flow_dominates(flow, index, block->predecessors.items[i]);
    if (!entries) return 0;
    return entries == 1 ? guards_between(guards, block->dominator, index) : guards->in_block[block->dominator];
}

Guards guards_of_trace(Arena *arena, Trace *trace)
{
    const Flow *flow = &trace->flow;
    Guards guards = {.trace = trace,
                     .in_block = ARENA_NEW(arena, GuardPlace, flow->blocks.count),
                     .on_edge = arena_allocate(arena, flow->blocks.count, sizeof *guards.on_edge)};
    LIST_PUSH(arena, guards.all, (Guard){0});
    for (const uint32_t *block = flow->order.items; block < flow->order.items + flow->order.count; block++) {
        guards.in_block[*block] = place_of_block(&guards, *block);
        for (int way = FALLS_THROUGH; way <= JUMPS; way++) {
            Edge edge = {&guards, &trace->nodes, guards.in_block[*block], MOST_PER_BRANCH};
            const TracedBlock *traced = &trace->blocks[*block];
            if (block_is_conditional(flow_block(flow, *block)))
                add_predicate(&edge, traced->condition, traced->jumps_if == (way == JUMPS), 0);
            guards.on_edge[*block][way] = edge.place;
        }
    }
    guards.shape_count = trace->nodes.sums.shapes.count + 1;
    guards.speaks_of = ARENA_NEW(arena, bool, guards.shape_count);
    for (const Guard *guard = guards.all.items + 1; guard < guards.all.items + guards.all.count; guard++)
        for (int i = 0; i < 2; i++) {
            guards.speaks_of[node_at(&trace->nodes, guard->sides[i])->sum.shape] = true;
            if (guard->differences[i].shape != NO_INDEX) guards.speaks_of[guard->differences[i].shape] = true;
        }
    return guards;
}

// What is left of `own`, which is on that side of the comparison.
static Range compared(Comparison comparison, int side, Range own, Range other)
{
    Wide gap = comparison == COMPARE_LT;
    if (comparison == COMPARE_EQ) return range_meet(own, other);
    if (comparison != COMPARE_NE)
        return range_meet(own, side ? (Range){other.low + gap, own.high} : (Range){own.low, other.high - gap});
    if (!range_is_constant(other)) return own;
    return range_meet(own, (Range){own.low + (own.low == other.low), own.high - (own.high == other.low)});
}

static Range shifted(Range range, Wide by)
{
    return (Range){range.low + by, range.high + by};
}

static Range apply(const Guards *guards, const Range *ranges, const Guard *guard, Sum sum, unsigned bits, Range range)
{
    for (int side = 0; side < 2; side++) {
        Sum own_sum = node_at(&guards->trace->nodes, guard->sides[side])->sum;
        Range other = modular_read(ranges[guard->sides[!side]], bits, guard->is_signed);
        if (own_sum.shape == sum.shape) {
            Wide distance = (Wide)sum.constant - own_sum.constant;
            Range own = modular_read(shifted(range, -distance), bits, guard->is_signed);
            range = modular_meet(range, shifted(compared(guard->comparison, side, own, other), distance), bits);
        }
        if (guard->differences[side].shape == sum.shape) {
            Range own = modular_read(ranges[guard->sides[side]], bits, guard->is_signed);
            Range difference = compared(guard->comparison, side, range_add(own, range_negate(other)), (Range){0, 0});
            range =
                modular_meet(range, shifted(difference, (Wide)sum.constant - guard->differences[side].constant), bits);
        }
    }
    return range;
}

Range guards_refine(const Guards *guards, const Range *ranges, GuardPlace place, Sum sum, unsigned bits, Range range)
{
    if (!sum.shape || sum.shape >= guards->shape_count || !guards->speaks_of[sum.shape]) return range;
    const Nodes *nodes = &guards->trace->nodes;
    const Guard *found[MOST_APPLIED];
    unsigned count = 0;
    for (unsigned steps = 0; place && steps < MOST_LOOKED_AT && count < MOST_APPLIED; steps++) {
        const Guard *guard = &guards->all.items[place];
        bool applies = false;
        for (int i = 0; i < 2; i++)
            applies |=
                node_at(nodes, guard->sides[i])->sum.shape == sum.shape || guard->differences[i].shape == sum.shape;
        if (applies) found[count++] = guard;
        place = guard->before;
    }
    // The earliest first, since a later one often relies on it: `n - 1 >= 3` as unsigned, after `n >= 1`.
    while (count) range = apply(guards, ranges, found[--count], sum, bits, range);
    return range;
}
