#include "ir/ssa/control.h"

#include "ir/cfg/graph.h"

static Dominators find_postdominators(Arena *arena, const Ssa *ssa)
{
    uint32_t end = ssa->blocks.count;
    Graph backwards = graph_create(arena, end + 1);
    for (uint32_t b = 0; b < end; b++) {
        const Block *block = ssa_block(ssa, b);
        if (!block_successor_count(block)) graph_connect(arena, &backwards, end, b);
        for (unsigned i = 0; i < block_successor_count(block); i++)
            graph_connect(arena, &backwards, block->successors[i], b);
    }
    Dominators found = graph_dominators(arena, &backwards, end);
    if (found.order.count == end + 1) return found;
    // A loop with no way out is given one at each block, so that all of it counts as control.
    for (uint32_t b = 0; b < end; b++)
        if (found.rank[b] == NO_INDEX) graph_connect(arena, &backwards, end, b);
    return graph_dominators(arena, &backwards, end);
}

Control ssa_find_control(Arena *arena, const Ssa *ssa)
{
    uint32_t end = ssa->blocks.count;
    Control control = {ARENA_NEW(arena, IndexList, end), find_postdominators(arena, ssa).dominator};
    for (uint32_t b = 0; b < end; b++)
        if (control.postdominator[b] == end) control.postdominator[b] = NO_INDEX;
    for (uint32_t b = 0; b < end; b++) {
        const Block *block = ssa_block(ssa, b);
        for (unsigned i = 0; block->ending == END_BRANCH && i < 2; i++)
            for (uint32_t at = block->successors[i]; at != control.postdominator[b] && at != NO_INDEX;
                 at = control.postdominator[at])
                LIST_PUSH(arena, control.controllers[at], b);
    }
    return control;
}
