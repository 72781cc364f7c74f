#include "opt/tune/unroll.h"

#include "opt/tune/accesses.h"

enum { MOST_TRIPS = 4096, MOST_STATEMENTS = 1024, WIDEST_BYTES = 16 };

// How often a loop of one block runs, or 0 if that is not a small constant.
static uint32_t count_trips(Trace *trace, uint32_t index)
{
    Nodes *nodes = &trace->nodes;
    const Node *condition = node_at(nodes, trace->blocks[index].condition);
    uint64_t sources[MAX_PURE_SOURCES] = {0};
    if (!node_is_with_constant(nodes, condition, OP_COMPARE, &sources[1])) return 0;
    const Node *compared = node_argument(nodes, condition, 0);
    uint32_t phi = sum_as_atom(&nodes->sums, (Sum){compared->sum.shape, 0});
    Counter counter;
    if (phi == NO_INDEX || node_at(nodes, phi)->block != index || !counter_of(nodes, phi, &counter) ||
        counter.step.shape || node_at(nodes, counter.start)->kind != NODE_CONSTANT)
        return 0;
    uint64_t value = node_at(nodes, counter.start)->constant + (uint64_t)compared->sum.constant;
    for (uint32_t trips = 1; trips <= MOST_TRIPS; trips++, value += (uint64_t)counter.step.constant) {
        sources[0] = value & low_mask(compared->bits);
        if (operation_evaluate(condition->operation, sources) != trace->blocks[index].jumps_if) return trips;
    }
    return 0;
}

// Its statements can be repeated, and one of them is a narrow access. A pragma would ask not to unroll it.
static bool is_worth_repeating(const Trace *trace, const BasicBlock *block)
{
    bool has_narrow_access = false;
    int depth = 0;
    for (uint32_t i = block->first; i < block->end; i++) {
        PtxStatementKind kind = trace->body.items[i].kind;
        Access access;
        depth += (kind == PTX_OPEN_SCOPE) - (kind == PTX_CLOSE_SCOPE);
        if (depth < 0 || kind == PTX_DIRECTIVE || (kind == PTX_DECLARATION && !depth)) return false;
        has_narrow_access |= access_at(trace, i, &access) && access.bytes < WIDEST_BYTES;
    }
    return has_narrow_access && !depth;
}

// The number of copies divides the number of trips, so only the last copy needs the branch.
static uint32_t copies_of(Trace *trace, uint32_t index, bool *keeps_branch)
{
    const BasicBlock *block = flow_block(&trace->flow, index);
    *keeps_branch = true;
    if (!block->is_reached || block->successors[JUMPS] != index || !block_is_conditional(block) ||
        !is_worth_repeating(trace, block))
        return 1;
    uint32_t trips = count_trips(trace, index), room = MOST_STATEMENTS / (block->end - block->first);
    if (!trips) return 1;
    uint32_t copies = trips <= room && trips <= 2 * WIDEST_BYTES ? trips : WIDEST_BYTES;
    while (copies > 1 && (trips % copies || copies > room)) copies /= 2;
    *keeps_branch = copies < trips;
    return copies;
}

bool unroll_copies(Arena *arena, Trace *trace, PtxBody *unrolled)
{
    *unrolled = (PtxBody){0};
    for (uint32_t index = 0; index < trace->flow.blocks.count; index++) {
        const BasicBlock *block = flow_block(&trace->flow, index);
        bool keeps_branch;
        uint32_t copies = copies_of(trace, index, &keeps_branch);
        for (uint32_t copy = 0; copy < copies; copy++) {
            uint32_t end = keeps_branch && copy + 1 == copies ? block->end : block->branch;
            for (uint32_t i = block->first + (copy > 0); i < end; i++)
                LIST_PUSH(arena, *unrolled, trace->body.items[i]);
        }
    }
    return unrolled->count > trace->body.count;
}
