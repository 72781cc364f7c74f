// A report says at which trip replay entered a long loop, but not which loop. It is the one in which the thread has
// stayed longest by the time that it runs out of steps.
#ifndef CUWIDTH_WITNESS_LOOPS_H
#define CUWIDTH_WITNESS_LOOPS_H

#include "check/replay_run.h"

// By instruction, numbered as a run's arrivals are. Only the targets of backward branches have trips.
typedef struct {
    uint64_t *trips; // since the thread last entered the loop
    const Instruction *longest;
    uint64_t most_trips;
} LoopCounts;

// Call after each step of the run's thread, with the function that it was in.
void loops_count(LoopCounts *counts, const Run *run, const Function *function);
LoopSkip loops_skip(Arena *arena, const Program *program, const Instruction *header, uint64_t trip);

#endif
