// Only for the reports of 0.1.0, which have no `long_loops`. They say at which trip replay entered a loop, but not
// which loop. It is taken to be the one in which the thread has stayed longest by the time that it runs out of steps.
#ifndef CUWIDTH_CHECK_REPLAY_GUESSED_LOOPS_H
#define CUWIDTH_CHECK_REPLAY_GUESSED_LOOPS_H

#include "check/replay/replay_run.h"

// Adds a skip to `trip` in the loop that holds the thread up. Returns false if there is none that is not yet skipped.
bool guess_long_loop(Arena *arena, ReplayRequest *request, const Layout *layouts, uint64_t trip);

#endif
