#include <string.h>

#include "ir/cfg/graph.h"
#include "ir/ssa/ssa.h"

static Dominators order_blocks(const Ssa *ssa)
{
    Graph flow = graph_create(ssa->scratch, ssa->blocks.count);
    for (uint32_t b = 0; b < ssa->blocks.count; b++)
        for (unsigned i = 0; i < block_successor_count(ssa_block(ssa, b)); i++)
            graph_connect(ssa->scratch, &flow, b, ssa_block(ssa, b)->successors[i]);
    return graph_dominators(ssa->scratch, &flow, 0);
}

static bool edge_remains(const Ssa *ssa, const Dominators *order, uint32_t from, uint32_t to)
{
    const Block *block = ssa_block(ssa, from);
    for (unsigned i = 0; i < block_successor_count(block); i++)
        if (block->successors[i] == to) return order->rank[from] != NO_INDEX;
    return false;
}

// Keeps those of a block's predecessors, or of a phi's arguments, whose edge is still there.
static uint32_t keep_remaining(const Ssa *ssa, const Dominators *order, uint32_t block, uint32_t *items, uint32_t count)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++)
        if (edge_remains(ssa, order, ssa_block(ssa, block)->predecessors.items[i], block)) items[kept++] = items[i];
    return kept;
}

static void renumber_blocks(Ssa *ssa, const Dominators *order)
{
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        Value *value = ssa_value(ssa, v);
        if (value->kind == VALUE_PHI)
            value->argument_count = keep_remaining(ssa, order, value->block, value->arguments, value->argument_count);
        value->block = value_is_leaf(value) ? 0 : order->rank[value->block];
    }
    Block *moved = ARENA_NEW(ssa->scratch, Block, order->order.count);
    for (uint32_t i = 0; i < order->order.count; i++) {
        uint32_t old = order->order.items[i];
        Block *block = &moved[i];
        *block = *ssa_block(ssa, old);
        IndexList *before = &block->predecessors;
        before->count = keep_remaining(ssa, order, old, before->items, before->count);
        for (uint32_t k = 0; k < before->count; k++) before->items[k] = order->rank[before->items[k]];
        for (unsigned k = 0; k < block_successor_count(block); k++)
            block->successors[k] = order->rank[block->successors[k]];
        block->dominator = i ? order->rank[order->dominator[old]] : NO_INDEX;
    }
    ssa->blocks.count = order->order.count;
    memcpy(ssa->blocks.items, moved, ssa->blocks.count * sizeof *moved);
}

static void number_dominator_tree(Ssa *ssa)
{
    uint32_t *size = ARENA_NEW(ssa->scratch, uint32_t, ssa->blocks.count);
    for (uint32_t b = ssa->blocks.count; b-- > 0;) {
        size[b]++;
        if (b) size[ssa_block(ssa, b)->dominator] += size[b];
    }
    // `leave` counts up as each child takes its span.
    for (uint32_t b = 0; b < ssa->blocks.count; b++) {
        Block *block = ssa_block(ssa, b);
        block->enter = b ? ssa_block(ssa, block->dominator)->leave : 0;
        block->leave = block->enter + 1;
        if (b) ssa_block(ssa, block->dominator)->leave += size[b];
    }
}

static void gather_loop(Ssa *ssa, uint32_t header, IndexList *pending)
{
    ssa_block(ssa, header)->loop = header;
    while (pending->count) {
        uint32_t b = pending->items[--pending->count];
        if (ssa_block(ssa, b)->loop == NO_INDEX) {
            ssa_block(ssa, b)->loop = header;
        } else {
            b = ssa_block(ssa, b)->loop;
            while (ssa_block(ssa, b)->outer_loop != NO_INDEX) b = ssa_block(ssa, b)->outer_loop;
            if (b == header) continue;
            ssa_block(ssa, b)->outer_loop = header;
        }
        const IndexList *before = &ssa_block(ssa, b)->predecessors;
        for (uint32_t i = 0; i < before->count; i++) LIST_PUSH(ssa->scratch, *pending, before->items[i]);
    }
}

static void find_loops(Ssa *ssa)
{
    for (uint32_t b = 0; b < ssa->blocks.count; b++) ssa_block(ssa, b)->loop = ssa_block(ssa, b)->outer_loop = NO_INDEX;
    IndexList pending = {0};
    for (uint32_t header = ssa->blocks.count; header-- > 0;) {
        const IndexList *before = &ssa_block(ssa, header)->predecessors;
        for (uint32_t i = 0; i < before->count; i++)
            if (ssa_dominates(ssa, header, before->items[i])) LIST_PUSH(ssa->scratch, pending, before->items[i]);
        if (pending.count) gather_loop(ssa, header, &pending);
    }
}

static void mark_used(const Ssa *ssa, uint32_t *use, bool *used, IndexList *pending)
{
    *use = ssa_resolve(ssa, *use);
    if (!used[*use]) LIST_PUSH(ssa->scratch, *pending, *use);
    used[*use] = true;
}

static bool *find_used(const Ssa *ssa)
{
    bool *used = ARENA_NEW(ssa->scratch, bool, ssa->values.count);
    IndexList pending = {0};
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        bool acts = value->kind == VALUE_ACCESS || value->kind == VALUE_STORE || value->kind == VALUE_SET ||
                    value->kind == VALUE_ASSUME || value->kind == VALUE_OBSERVED || value->kind == VALUE_OPERANDS;
        if (acts && value->block != NO_INDEX) mark_used(ssa, &(uint32_t){v}, used, &pending);
    }
    for (uint32_t b = 0; b < ssa->blocks.count; b++)
        if (ssa_block(ssa, b)->ending == END_BRANCH) mark_used(ssa, &ssa_block(ssa, b)->condition, used, &pending);
    while (pending.count) {
        const Value *value = ssa_value(ssa, pending.items[--pending.count]);
        for (uint32_t i = 0; i < value->argument_count; i++) mark_used(ssa, &value->arguments[i], used, &pending);
    }
    return used;
}

typedef struct {
    uint32_t *place; // each old value's new number
    Value *placed;
    uint32_t count;
    IndexList stack;
} Schedule;

// A pass may have added an argument after its user, so arguments go first.
static void schedule_value(const Ssa *ssa, Schedule *schedule, uint32_t first)
{
    LIST_PUSH(ssa->scratch, schedule->stack, first);
    while (schedule->stack.count) {
        uint32_t v = schedule->stack.items[schedule->stack.count - 1], waits_for = NO_INDEX;
        const Value *value = ssa_value(ssa, v);
        for (uint32_t i = value->kind == VALUE_PHI ? 0 : value->argument_count; i-- > 0;)
            if (schedule->place[value->arguments[i]] == NO_INDEX) waits_for = value->arguments[i];
        if (waits_for != NO_INDEX) {
            LIST_PUSH(ssa->scratch, schedule->stack, waits_for);
            continue;
        }
        schedule->stack.count--;
        if (schedule->place[v] != NO_INDEX) continue;
        schedule->place[v] = schedule->count;
        schedule->placed[schedule->count++] = *value;
    }
}

// Lists the used values by block: leaves and phis in an even bucket, the rest in the odd one after it.
static IndexList *bucket_values(const Ssa *ssa, const bool *used)
{
    IndexList *buckets = ARENA_NEW(ssa->scratch, IndexList, 2 * (size_t)ssa->blocks.count);
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (!used[v]) continue;
        IndexList *bucket = &buckets[2 * value->block + (value->kind != VALUE_PHI && !value_is_leaf(value))];
        LIST_PUSH(ssa->scratch, *bucket, v);
    }
    return buckets;
}

static void renumber_values(Ssa *ssa)
{
    const IndexList *buckets = bucket_values(ssa, find_used(ssa));
    Schedule schedule = {.place = ARENA_NEW(ssa->scratch, uint32_t, ssa->values.count),
                         .placed = ARENA_NEW(ssa->scratch, Value, ssa->values.count)};
    memset(schedule.place, 0xff, ssa->values.count * sizeof *schedule.place);
    for (uint32_t b = 0; b < ssa->blocks.count; b++) {
        ssa_block(ssa, b)->first = schedule.count;
        for (uint32_t k = 2 * b; k < 2 * b + 2; k++)
            for (uint32_t i = 0; i < buckets[k].count; i++) schedule_value(ssa, &schedule, buckets[k].items[i]);
        ssa_block(ssa, b)->end = schedule.count;
    }
    ssa->first_computed = buckets[0].count;
    ssa->values.count = schedule.count;
    for (uint32_t v = 0; v < schedule.count; v++) {
        Value *value = ssa_value(ssa, v);
        *value = schedule.placed[v];
        for (uint32_t i = 0; i < value->argument_count; i++) value->arguments[i] = schedule.place[value->arguments[i]];
    }
    for (uint32_t b = 0; b < ssa->blocks.count; b++) {
        Block *block = ssa_block(ssa, b);
        if (block->ending == END_BRANCH) block->condition = schedule.place[block->condition];
    }
}

void ssa_tidy(Ssa *ssa)
{
    arena_release(ssa->scratch);
    Dominators order = order_blocks(ssa);
    renumber_blocks(ssa, &order);
    number_dominator_tree(ssa);
    find_loops(ssa);
    renumber_values(ssa);
    arena_release(ssa->scratch);
}

uint32_t ssa_find_irreducible_entry(const Ssa *ssa)
{
    for (uint32_t b = 0; b < ssa->blocks.count; b++) {
        const IndexList *before = &ssa_block(ssa, b)->predecessors;
        for (uint32_t i = 0; i < before->count; i++)
            if (before->items[i] >= b && !ssa_dominates(ssa, b, before->items[i])) return b;
    }
    return NO_INDEX;
}
