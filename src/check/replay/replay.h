// Runs a proposed witness on the emulator, once as the machine would and once in exact arithmetic, and compares what
// its thread does to memory. It runs the decoded code, not the SSA, and includes nothing of the search or the prover.
// It does share the decoder and the meaning of operations with them, and trusts what the request says of the site and
// of wraps.
#ifndef CUWIDTH_CHECK_REPLAY_REPLAY_H
#define CUWIDTH_CHECK_REPLAY_REPLAY_H

#include "check/result/result.h"
#include "ir/code/code.h"

// A loop too long to run. Each time that a thread enters it, replay runs the first trips, sees which registers
// advance by a fixed amount, and moves those on to trip number `trip` (the first is 0).
typedef struct {
    const Instruction *header;         // the first instruction of a trip
    LIST(const Instruction *) latches; // the last ones: a thread that comes from any other is entering the loop
    uint64_t trip;
} LoopSkip;

typedef struct {
    const Program *program;
    const Launch *launch;
    // Where the runs are said to diverge, or with `misaligned` the access that is said to be misaligned.
    const Instruction *site;
    bool misaligned;
    // How the analysis says that the site reads its sources. With `keeps_number` the site is a store or a call, and
    // this is a conversion that its operands must fit.
    Operation site_operation;
    bool keeps_number;
    bool reaches_no_access; // so that only a value can show the fault
    // Any instruction counts as the site. The real code may read the wrapped value somewhere else first, such as in
    // the compiler's 32-bit fast path for a 64-bit division.
    bool any_site;
    const Instruction *const *wrapping; // those that wrap on purpose or take a field, in any order
    uint32_t wrapping_count;
    LIST(LoopSkip) skips;
    unsigned *unfinished; // if not NULL, counts the replays that fail for want of steps
} ReplayRequest;

// Returns true, and fills in the effect, only if the site makes the launch's thread treat memory differently, or
// keep a wrong value. The runs live in the arena, and the effect does not point into it.
bool replay(Arena *arena, const ReplayRequest *request, Effect *effect);

// long_loops.c
StatementPlace statement_place(const Program *program, const Instruction *instruction);
// Gives the request a skip for each of its launch's long loops whose statements are in its program.
void request_long_loops(Arena *arena, ReplayRequest *request);

#endif
