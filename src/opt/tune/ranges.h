// What each node can be, and which blocks can run, in every launch that meets some conditions.
#ifndef CUWIDTH_OPT_TUNE_RANGES_H
#define CUWIDTH_OPT_TUNE_RANGES_H

#include "opt/tune/counters.h"

typedef struct {
    Trace *trace;
    const Guards *guards;
    const Countdown *countdowns;
    uint32_t count;   // of the nodes that there were when it was made
    Range *assumed;   // for each of them, as are the next two; all are modular
    Range *of;        // wherever the node has a value
    uint8_t *growths; // of a phi
    bool *is_live;    // for each block, as are the next two
    bool (*takes)[2]; // by FALLS_THROUGH and JUMPS
    Wide *repeats;    // the most times that a loop goes round again, or -1
} Ranges;

// Assumes nothing yet.
Ranges ranges_create(Arena *arena, Trace *trace, const Guards *guards, const Countdown *countdowns);
void ranges_forget(Ranges *ranges);
void ranges_assume(Ranges *ranges, uint32_t node, uint64_t low, uint64_t high);
// Returns false if the ranges do not settle, and then mean nothing.
bool ranges_solve(Ranges *ranges);

// With what the guards of that place add.
Range range_at(const Ranges *ranges, uint32_t node, GuardPlace place);
// Of a statement's operand, or of its result.
Range operand_range(const Ranges *ranges, uint32_t statement, uint32_t index);

static inline bool statement_is_live(const Ranges *ranges, uint32_t statement)
{
    return ranges->is_live[ranges->trace->flow.block_of[statement]];
}

#endif
