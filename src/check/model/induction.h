// Closed forms for loops: the phis that move by a fixed step on each trip, and the tests that end the loop.
// A fault may come after 2^21 trips, so neither the proof nor the search can afford to go through them.
#ifndef CUWIDTH_CHECK_MODEL_INDUCTION_H
#define CUWIDTH_CHECK_MODEL_INDUCTION_H

#include "ir/ssa/ssa.h"

// On the next trip, the phi is `root` put through the operations of the chain, last first. Each of these links has one
// argument that varies in the loop. For `i += step`, the root is `i` and the chain is that addition.
typedef struct {
    uint32_t root; // the phi itself for a counter; another counter for a phi derived from one; else NO_INDEX
    IndexList chain;
} Induction;

// The loop goes on only while this comparison, of two values that move by fixed steps, has this result.
typedef struct {
    uint32_t comparison;
    bool stays_if;
} ExitTest;

typedef struct {
    IndexList latches;
    LIST(ExitTest) tests;
    bool multiplies;        // one of its phis on each trip, as in `k *= 2`, so a run cannot skip trips
    bool recomputes;        // some phi is no plain counter, so it is right only one trip after a skip
    bool tests_early;       // the last trip ends before the latch
    uint8_t draining_trips; // how many last trips of a software-pipelined loop may fetch nothing more
} Loop;

typedef struct {
    Induction *of_value;
    Loop *of_header;
    bool *is_linear;   // in the trip number of the value's innermost loop
    bool *accumulates; // a phi that is no counter, but a total of what each trip adds
} Loops;

Loops loops_find(const Ssa *ssa);
// The value that a loop's phi takes from every latch, or NO_INDEX if they differ or it is no such phi.
uint32_t loops_next_value(const Ssa *ssa, const Value *phi);
// Which argument of a link varies in the loop.
unsigned loops_varying_argument(const Ssa *ssa, const Value *link, uint32_t header);

// The number after that of a block's last phi.
static inline uint32_t block_end_of_phis(const Ssa *ssa, const Block *block)
{
    uint32_t end = block->first;
    while (end < block->end && ssa_value(ssa, end)->kind == VALUE_PHI) end++;
    return end;
}

#endif
