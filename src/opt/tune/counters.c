#include "opt/tune/counters.h"

#include "opt/tune/residues.h"

enum { LARGEST_STEP = 1 << 16, MOST_GUARDS = 16 };

static bool is_invariant(const Nodes *nodes, Sum sum, uint32_t header)
{
    if (sum.shape == NO_INDEX) return false;
    Addends addends = sum_addends(&nodes->sums, sum);
    for (uint32_t i = 0; i < addends.count; i++) {
        uint32_t home = node_at(nodes, (uint32_t)addends.items[i].atom)->block;
        if (home == header || !flow_dominates(nodes->flow, home, header)) return false;
    }
    return true;
}

bool counter_of(Nodes *nodes, uint32_t phi, Counter *counter)
{
    const Node *node = node_at(nodes, phi);
    const BasicBlock *header = flow_block(nodes->flow, node->block);
    if (node->kind != NODE_PHI || header->loop != node->block || header->predecessors.count != 2) return false;
    int back = flow_dominates(nodes->flow, node->block, header->predecessors.items[1]);
    *counter = (Counter){header->predecessors.items[!back], header->predecessors.items[back], node->inputs[!back],
                         sum_combine(&nodes->sums, node_at(nodes, node->inputs[back])->sum, -1, node->sum, node->bits)};
    return is_invariant(nodes, counter->step, node->block);
}

static bool counts_down(Nodes *nodes, const Guards *guards, uint32_t header, Sum distance, Addend addend,
                        Countdown *found)
{
    const Node *phi = node_at(nodes, (uint32_t)addend.atom);
    Counter counter;
    if (phi->block != header || !counter_of(nodes, (uint32_t)addend.atom, &counter) || counter.step.shape ||
        wide_abs(addend.factor) != 1)
        return false;
    Wide step = (Wide)counter.step.constant * addend.factor, size = wide_abs(step);
    Sum rest = sum_combine(&nodes->sums, distance, -addend.factor, phi->sum, phi->bits);
    Sum first = sum_combine(&nodes->sums, rest, addend.factor, node_at(nodes, counter.start)->sum, phi->bits);
    uint64_t residue;
    if (!size || size > LARGEST_STEP || size & (size - 1) || !is_invariant(nodes, rest, header) ||
        first.shape == NO_INDEX ||
        !residue_of_sum(&(Residues){.nodes = nodes}, first, phi->bits, wide_bit_length(size - 1), &residue) || residue)
        return false;
    *found = (Countdown){counter.start, addend.factor, rest,
                         first,         (int64_t)step, guards_between(guards, counter.entry, header)};
    return true;
}

static Countdown countdown_of(Trace *trace, const Guards *guards, uint32_t header)
{
    Countdown found = {0};
    const BasicBlock *block = flow_block(&trace->flow, header);
    if (block->loop != header || block->predecessors.count != 2) return found;
    uint32_t latch = block->predecessors.items[flow_dominates(&trace->flow, header, block->predecessors.items[1])];
    GuardPlace place = guards_between(guards, latch, header);
    for (unsigned steps = 0; place && steps < MOST_GUARDS; steps++, place = guards->all.items[place].before) {
        Sum distance = guards->all.items[place].differences[0];
        if (guards->all.items[place].comparison != COMPARE_NE || distance.shape == NO_INDEX) continue;
        Addends addends = sum_addends(&trace->nodes.sums, distance);
        for (uint32_t i = 0; i < addends.count; i++)
            if (counts_down(&trace->nodes, guards, header, distance, addends.items[i], &found)) return found;
    }
    return found;
}

Countdown *countdowns_find(Arena *arena, Trace *trace, const Guards *guards)
{
    Countdown *countdowns = ARENA_NEW(arena, Countdown, trace->flow.blocks.count);
    for (uint32_t i = 0; i < trace->flow.blocks.count; i++) countdowns[i] = countdown_of(trace, guards, i);
    return countdowns;
}
