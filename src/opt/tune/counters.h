// Loop variables that move by a fixed step, and loops that end when one of them hits a value exactly.
#ifndef CUWIDTH_OPT_TUNE_COUNTERS_H
#define CUWIDTH_OPT_TUNE_COUNTERS_H

#include "opt/tune/guards.h"

typedef struct {
    uint32_t entry, latch; // the only blocks that lead to its header
    uint32_t start;        // a value
    Sum step;              // of values that the loop does not change
} Counter;

// Whether the value is a phi of that kind.
bool counter_of(Numbering *values, uint32_t phi, Counter *counter);

// An unrolled loop often ends like `do { i += 4; } while (i != n);`. It goes round again only while a distance, here
// i + 4 - n, is not zero. That starts as a multiple of `step` and then moves by it, so the trips can be counted.
typedef struct {
    uint32_t start; // a value
    int64_t factor;
    Sum rest;
    Sum distance; // at first: the sum of the two above, with the start multiplied by the factor
    int64_t step; // 0 for a loop that is not of this kind
    GuardPlace entry;
} Countdown;

// One for each block. Only a loop's header can have one.
Countdown *countdowns_find(Arena *arena, KernelForm *form, const PathGuards *guards);

#endif
