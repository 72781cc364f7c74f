// Reverse postorder and dominators of any directed graph, so that one algorithm serves control flow both ways.
#ifndef CUWIDTH_IR_CFG_GRAPH_H
#define CUWIDTH_IR_CFG_GRAPH_H

#include "base/arena.h"

typedef struct {
    uint32_t count;
    IndexList *successors, *predecessors;
} Graph;

typedef struct {
    IndexList order;     // the nodes that the root reaches, in reverse postorder
    uint32_t *rank;      // each node's place in it, or NO_INDEX
    uint32_t *dominator; // each node's immediate one; NO_INDEX for the root and for nodes not reached
} Dominators;

Graph graph_create(Arena *arena, uint32_t count);
void graph_connect(Arena *arena, Graph *graph, uint32_t from, uint32_t to);
Dominators graph_dominators(Arena *arena, const Graph *graph, uint32_t root);

#endif
