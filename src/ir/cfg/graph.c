#include "ir/cfg/graph.h"

#include <stdbool.h>
#include <string.h>

Graph graph_create(Arena *arena, uint32_t count)
{
    return (Graph){count, ARENA_NEW(arena, IndexList, count), ARENA_NEW(arena, IndexList, count)};
}

void graph_connect(Arena *arena, Graph *graph, uint32_t from, uint32_t to)
{
    LIST_PUSH(arena, graph->successors[from], to);
    LIST_PUSH(arena, graph->predecessors[to], from);
}

static IndexList reverse_postorder(Arena *arena, const Graph *graph, uint32_t root)
{
    uint32_t *order = ARENA_NEW(arena, uint32_t, graph->count), *stack = ARENA_NEW(arena, uint32_t, graph->count);
    uint32_t *edges_taken = ARENA_NEW(arena, uint32_t, graph->count), first = graph->count, depth = 0;
    bool *seen = ARENA_NEW(arena, bool, graph->count);
    stack[depth++] = root;
    seen[root] = true;
    while (depth) {
        uint32_t node = stack[depth - 1];
        if (edges_taken[node] == graph->successors[node].count) {
            order[--first] = stack[--depth];
            continue;
        }
        uint32_t next = graph->successors[node].items[edges_taken[node]++];
        if (!seen[next]) stack[depth++] = next;
        seen[next] = true;
    }
    return (IndexList){order + first, graph->count - first, graph->count - first};
}

static uint32_t common_dominator(const Dominators *found, uint32_t a, uint32_t b)
{
    while (a != b) {
        if (found->rank[a] > found->rank[b])
            a = found->dominator[a];
        else
            b = found->dominator[b];
    }
    return a;
}

// The iterative algorithm of Cooper, Harvey and Kennedy.
Dominators graph_dominators(Arena *arena, const Graph *graph, uint32_t root)
{
    Dominators found = {reverse_postorder(arena, graph, root), ARENA_NEW(arena, uint32_t, graph->count),
                        ARENA_NEW(arena, uint32_t, graph->count)};
    memset(found.rank, 0xff, graph->count * sizeof *found.rank);
    memset(found.dominator, 0xff, graph->count * sizeof *found.dominator);
    for (uint32_t i = 0; i < found.order.count; i++) found.rank[found.order.items[i]] = i;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 1; i < found.order.count; i++) {
            uint32_t node = found.order.items[i], dominator = NO_INDEX;
            // Latest first: a chain of early exits to one block then costs a step each.
            for (uint32_t k = graph->predecessors[node].count; k-- > 0;) {
                uint32_t from = graph->predecessors[node].items[k];
                if (from != root && found.dominator[from] == NO_INDEX) continue;
                dominator = dominator == NO_INDEX ? from : common_dominator(&found, from, dominator);
            }
            changed |= found.dominator[node] != dominator;
            found.dominator[node] = dominator;
        }
    }
    return found;
}
