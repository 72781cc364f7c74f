// Decides which launches of a kernel are worth keeping: those that hold the greatest value of some measure.
// The measures are the launch's sizes, its integer arguments, the words of its structs, and products of two of these.
#ifndef CUWIDTH_RECORD_EXTREMES_H
#define CUWIDTH_RECORD_EXTREMES_H

#include "base/arena.h"
#include "record/seen.h"

typedef struct Extremes Extremes;

// The first launch's extents tell pointers from integers.
Extremes *extremes_new(Arena *arena, const SeenKernel *build, const SeenLaunch *first);
// Measure 0 is the number of threads.
uint32_t extremes_count(const Extremes *extremes);

typedef enum {
    GROWTH_NONE,
    GROWTH_STEP, // some measure is greater than ever
    // It is even a quarter greater than in all launches that were written, or is the first to reach 2^31 or 2^32.
    GROWTH_LEAP,
} Growth;

// Every launch takes this test, so it is fast. The functions below are about the launch that took it last.
Growth extremes_measure(Extremes *extremes, const SeenLaunch *launch);
// Measures it again, without what its extents show to be pointers. Those may have been null until now.
void extremes_drop_pointers(Extremes *extremes, const SeenLaunch *launch);
// Returns the measures whose greatest value it now holds.
IndexList extremes_raise(Extremes *extremes);
void extremes_mark_written(Extremes *extremes);

#endif
