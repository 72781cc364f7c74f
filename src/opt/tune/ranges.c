// Passes over the blocks start from "nothing runs", and only let edges and loops' phis grow. Once a pass changes
// neither, each such phi holds all that can come to it, so the ranges are true by induction.
#include "opt/tune/ranges.h"
#include "target/limits.h"

enum { MOST_PASSES = 48, MOST_GROWTHS = 5 };

Ranges ranges_create(Arena *arena, Trace *trace, const Guards *guards, const Countdown *countdowns)
{
    uint32_t count = trace->nodes.all.count, blocks = trace->flow.blocks.count;
    Ranges ranges = {trace,
                     guards,
                     countdowns,
                     count,
                     ARENA_NEW(arena, Range, count),
                     ARENA_NEW(arena, Range, count),
                     ARENA_NEW(arena, uint8_t, count),
                     ARENA_NEW(arena, bool, blocks),
                     arena_allocate(arena, blocks, sizeof *ranges.takes),
                     ARENA_NEW(arena, Wide, blocks)};
    ranges_forget(&ranges);
    return ranges;
}

void ranges_forget(Ranges *ranges)
{
    for (uint32_t i = 0; i < ranges->count; i++) ranges->assumed[i] = RANGE_ALL;
}

void ranges_assume(Ranges *ranges, uint32_t node, uint64_t low, uint64_t high)
{
    ranges->assumed[node] = range_meet(ranges->assumed[node], (Range){low, high});
}

Range range_at(const Ranges *ranges, uint32_t node, GuardPlace place)
{
    const Node *value = node_at(&ranges->trace->nodes, node);
    return guards_refine(ranges->guards, ranges->of, place, value->sum, value->bits, ranges->of[node]);
}

Range operand_range(const Ranges *ranges, uint32_t statement, uint32_t index)
{
    const Trace *trace = ranges->trace;
    return range_at(ranges, trace->statements[statement].operands[index],
                    ranges->guards->in_block[trace->flow.block_of[statement]]);
}

static Range range_of_sum(const Ranges *ranges, Sum sum, unsigned bits, GuardPlace place)
{
    Addends addends = sum_addends(&ranges->trace->nodes.sums, sum);
    Range range = range_of_constant(sum.constant);
    for (const Addend *addend = addends.items; addend < addends.items + addends.count; addend++) {
        Range atom = range_at(ranges, (uint32_t)addend->atom, place);
        range = modular_reduce(range_add(range, range_multiply(atom, range_of_constant(addend->factor))), bits);
    }
    return guards_refine(ranges->guards, ranges->of, place, sum, bits, range);
}

// The limits are those of every GPU since sm_30.
static Range range_of_special(Special special)
{
    Wide blocks = special == SPECIAL_CTAID_X || special == SPECIAL_NCTAID_X ? INT32_MAX : MAX_GRID_YZ;
    if (special <= SPECIAL_TID_Z) return (Range){0, MAX_BLOCK_THREADS - 1};
    if (special <= SPECIAL_NTID_Z) return (Range){1, MAX_BLOCK_THREADS};
    if (special <= SPECIAL_CTAID_Z) return (Range){0, blocks - 1};
    return special <= SPECIAL_NCTAID_Z ? (Range){1, blocks} : (Range){0, WARP_THREADS - 1};
}

static Range range_of_pure(const Ranges *ranges, uint32_t index, GuardPlace place)
{
    const Nodes *nodes = &ranges->trace->nodes;
    const Node *node = node_at(nodes, index);
    Range arguments[COUNT_OF(node->arguments)] = {0};
    for (unsigned i = 0; i < COUNT_OF(arguments) && node->arguments[i] != NO_INDEX; i++)
        arguments[i] = range_at(ranges, node->arguments[i], place);
    Range range = modular_transfer(node, arguments);
    if (sum_as_atom(&nodes->sums, node->sum) == index) return range;
    return modular_meet(range, range_of_sum(ranges, node->sum, node->bits, place), node->bits);
}

static void evaluate(Ranges *ranges, uint32_t index, GuardPlace place)
{
    const Node *node = node_at(&ranges->trace->nodes, index);
    Range range = node->kind == NODE_CONSTANT  ? range_of_constant(node->sum.constant)
                  : node->kind == NODE_SPECIAL ? range_of_special(node->index)
                  : node->kind == NODE_PURE    ? range_of_pure(ranges, index, place)
                                               : range_of_type(node->bits, true);
    ranges->of[index] =
        ranges->assumed[index].low < 0 ? range : modular_meet(ranges->assumed[index], range, node->bits);
}

static Wide count_repeats(const Ranges *ranges, const Countdown *countdown)
{
    if (!countdown->step) return -1;
    unsigned bits = node_at(&ranges->trace->nodes, countdown->start)->bits;
    Range start = range_at(ranges, countdown->start, countdown->entry);
    Range apart = range_add(range_multiply(start, range_of_constant(countdown->factor)),
                            range_of_sum(ranges, countdown->rest, bits, countdown->entry));
    Range together = range_of_sum(ranges, countdown->distance, bits, countdown->entry);
    Range to_go = modular_read(modular_meet(apart, together, bits), bits, true);
    if (countdown->step > 0) to_go = range_negate(to_go);
    Wide step = wide_abs(countdown->step);
    return to_go.low > -step && to_go.high >= 0 ? to_go.high / step : -1;
}

static Range range_of_inputs(const Ranges *ranges, const Node *phi)
{
    const Flow *flow = &ranges->trace->flow;
    IndexList predecessors = flow_block(flow, phi->block)->predecessors;
    Range range = {RANGE_INFINITY, -RANGE_INFINITY};
    for (uint32_t i = 0; i < predecessors.count; i++) {
        uint32_t from = predecessors.items[i];
        if (ranges->takes[from][way_between(flow, from, phi->block)])
            range =
                range_join(range, range_at(ranges, phi->inputs[i], guards_between(ranges->guards, from, phi->block)));
    }
    return modular_reduce(range, phi->bits);
}

// A guess at how far the guards of a loop let a phi go. Later passes check it.
static Range likely_limits(const Ranges *ranges, uint32_t index)
{
    Nodes *nodes = &ranges->trace->nodes;
    const Node *phi = node_at(nodes, index);
    IndexList predecessors = flow_block(nodes->flow, phi->block)->predecessors;
    Range any = range_of_type(phi->bits, true), limits = any;
    Counter counter;
    for (uint32_t i = 0; i < predecessors.count; i++) {
        if (!flow_dominates(nodes->flow, phi->block, predecessors.items[i])) continue;
        GuardPlace place = guards_between(ranges->guards, predecessors.items[i], phi->block);
        limits = guards_refine(ranges->guards, ranges->of, place, node_at(nodes, phi->inputs[i])->sum, phi->bits, any);
        if (!counter_of(nodes, index, &counter)) continue;
        Range before = guards_refine(ranges->guards, ranges->of, place, phi->sum, phi->bits, any);
        limits = range_meet(limits, range_add(before, range_of_sum(ranges, counter.step, phi->bits, place)));
    }
    return limits;
}

static bool range_of_counter(const Ranges *ranges, uint32_t index, Range *range)
{
    const Node *phi = node_at(&ranges->trace->nodes, index);
    Counter counter;
    if (ranges->repeats[phi->block] < 0 || !counter_of(&ranges->trace->nodes, index, &counter)) return false;
    GuardPlace entry = guards_between(ranges->guards, counter.entry, phi->block);
    Range travel =
        range_multiply(range_of_sum(ranges, counter.step, phi->bits, entry), (Range){0, ranges->repeats[phi->block]});
    *range = modular_reduce(range_add(range_at(ranges, counter.start, entry), travel), phi->bits);
    return !modular_is_any(*range, phi->bits);
}

// Returns whether it grew.
static bool grow_loop_phi(Ranges *ranges, uint32_t index)
{
    const Node *phi = node_at(&ranges->trace->nodes, index);
    Range old = ranges->of[index], range;
    bool is_counted = range_of_counter(ranges, index, &range);
    if (!is_counted) range = range_of_inputs(ranges, phi);
    if (ranges->growths[index]) {
        if (modular_is_any(old, phi->bits) || range_contains(old, range)) return false;
        range = range_join(range, old);
        Range limits = is_counted ? range : range_join(range, likely_limits(ranges, index));
        range = (Range){range.low < old.low ? limits.low : old.low, range.high > old.high ? limits.high : old.high};
    }
    ranges->of[index] = modular_reduce(ranges->growths[index]++ < MOST_GROWTHS ? range : RANGE_ALL, phi->bits);
    return true;
}

static bool visit_block(Ranges *ranges, uint32_t index)
{
    const Trace *trace = ranges->trace;
    const BasicBlock *block = flow_block(&trace->flow, index);
    const TracedBlock *traced = &trace->blocks[index];
    GuardPlace place = ranges->guards->in_block[index];
    bool has_changed = false;
    ranges->repeats[index] = count_repeats(ranges, &ranges->countdowns[index]);
    for (const uint32_t *node = traced->nodes.items; node < traced->nodes.items + traced->nodes.count; node++) {
        if (node_at(&trace->nodes, *node)->kind != NODE_PHI)
            evaluate(ranges, *node, place);
        else if (block->loop == index)
            has_changed |= grow_loop_phi(ranges, *node);
        else
            ranges->of[*node] = range_of_inputs(ranges, node_at(&trace->nodes, *node));
    }
    Range condition =
        block_is_conditional(block) ? modular_read(ranges->of[traced->condition], 1, false) : (Range){0, 1};
    for (int way = FALLS_THROUGH; way <= JUMPS; way++) {
        bool is_possible = range_contains(condition, range_of_constant(traced->jumps_if == (way == JUMPS)));
        if (block->successors[way] == NO_INDEX || !is_possible || ranges->takes[index][way]) continue;
        ranges->takes[index][way] = ranges->is_live[block->successors[way]] = has_changed = true;
    }
    return has_changed;
}

bool ranges_solve(Ranges *ranges)
{
    const Flow *flow = &ranges->trace->flow;
    bool has_loops = false;
    for (uint32_t i = 0; i < flow->blocks.count; i++) {
        ranges->is_live[i] = !i;
        ranges->takes[i][FALLS_THROUGH] = ranges->takes[i][JUMPS] = false;
        has_loops |= flow_block(flow, i)->loop == i;
    }
    for (uint32_t i = 0; i < ranges->count; i++) {
        const Node *node = node_at(&ranges->trace->nodes, i);
        ranges->growths[i] = 0;
        if (node->is_uniform)
            evaluate(ranges, i, 0);
        else
            ranges->of[i] = range_of_type(node->bits, true);
    }
    for (unsigned pass = 0; pass < MOST_PASSES; pass++) {
        bool has_changed = false;
        for (uint32_t i = 0; i < flow->order.count; i++)
            if (ranges->is_live[flow->order.items[i]]) has_changed |= visit_block(ranges, flow->order.items[i]);
        if (!has_changed || !has_loops) return true;
    }
    return false;
}
