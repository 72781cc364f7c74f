// What each value can be, and which blocks can run, in every launch that meets some conditions.
#ifndef CUWIDTH_OPT_TUNE_RANGES_H
#define CUWIDTH_OPT_TUNE_RANGES_H

#include "opt/tune/counters.h"

typedef struct {
    KernelForm *form;
    const PathGuards *guards;
    const Countdown *countdowns;
    uint32_t count;   // of the values that there were when it was made
    Range *assumed;   // for each of them, as are the next two; all are modular
    Range *of;        // wherever the value has a value
    uint8_t *growths; // of a phi
    bool *is_live;    // for each block, as are the next two
    bool (*takes)[2]; // whether it can go to each successor
    Wide *repeats;    // the most times that a loop goes round again, or -1
} Ranges;

// Assumes nothing yet.
Ranges ranges_create(Arena *arena, KernelForm *form, const PathGuards *guards, const Countdown *countdowns);
void ranges_forget(Ranges *ranges);
void ranges_assume(Ranges *ranges, uint32_t value, uint64_t low, uint64_t high);
// Returns false if the ranges do not settle, and then mean nothing.
bool ranges_solve(Ranges *ranges);

// With what the guards of that place add.
Range range_at(const Ranges *ranges, uint32_t value, GuardPlace place);
// Of a statement's operand, or of its result.
Range operand_range(const Ranges *ranges, uint32_t statement, uint32_t index);

static inline bool statement_is_live(const Ranges *ranges, uint32_t statement)
{
    uint32_t block = ranges->form->statements[statement].block;
    return block != NO_INDEX && ranges->is_live[block];
}

static inline bool goes_both_ways(const Ranges *ranges, uint32_t block)
{
    return ranges->takes[block][0] && ranges->takes[block][1];
}

#endif
