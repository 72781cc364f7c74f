// The comparisons that are known to hold at each place, because of the branches that lead there.
#ifndef CUWIDTH_OPT_TUNE_GUARDS_H
#define CUWIDTH_OPT_TUNE_GUARDS_H

#include "opt/tune/modular.h"
#include "opt/tune/trace.h"

// A place is known by the latest of its guards, each of which names the one before. 0 has none.
typedef uint32_t GuardPlace;

typedef struct {
    uint32_t sides[2];
    Comparison comparison; // EQ, NE, LT or LE
    bool is_signed;
    Sum differences[2]; // each side less the other
    GuardPlace before;
} Guard;

typedef struct {
    const Trace *trace;
    LIST(Guard) all;
    GuardPlace *in_block;
    GuardPlace (*on_edge)[2]; // by block, and by FALLS_THROUGH or JUMPS
    bool *speaks_of;          // for each shape of a sum that there was then
    uint32_t shape_count;
} Guards;

Guards guards_of_trace(Arena *arena, Trace *trace);
// Narrows the range of a sum by the guards at a place. `ranges` has one for each node.
Range guards_refine(const Guards *guards, const Range *ranges, GuardPlace place, Sum sum, unsigned bits, Range range);

static inline int way_between(const Flow *flow, uint32_t from, uint32_t to)
{
    return flow_block(flow, from)->successors[JUMPS] == to ? JUMPS : FALLS_THROUGH;
}

static inline GuardPlace guards_between(const Guards *guards, uint32_t from, uint32_t to)
{
    return guards->on_edge[from][way_between(&guards->trace->flow, from, to)];
}

#endif
