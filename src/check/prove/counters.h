// Bounds what a launch adds to an atomic counter. Each addition gets a distinct number, from the thread that makes it
// and the trip of its loop, so there are no more additions than the largest number that can pass their guard.
#ifndef CUWIDTH_CHECK_PROVE_COUNTERS_H
#define CUWIDTH_CHECK_PROVE_COUNTERS_H

#include "check/prove/symbolic.h"

// With `is_work_queue`, threads stop adding once the counter passes the amount of work, so one addend is the bound.
Polynomial symbolic_counter_total(Symbolic *symbolic, uint32_t counter, bool is_work_queue);

#endif
