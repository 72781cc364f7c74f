// One run of a launch's block on the emulator, which traces the launch's thread. Replay makes two: one as the machine
// would, and one in exact arithmetic. The functions that replay's files need from each other follow it.
#ifndef CUWIDTH_CHECK_REPLAY_REPLAY_RUN_H
#define CUWIDTH_CHECK_REPLAY_REPLAY_RUN_H

#include "check/replay/replay.h"
#include "emu/thread/thread.h"

// A value's cause is 0 while it is right, CAUSE_ELSEWHERE if another instruction than the site made it wrong, and
// otherwise CAUSE_FIRST_DIVERGENCE plus its place in the run's `divergences`.
enum { CAUSE_ELSEWHERE = 1, CAUSE_FIRST_DIVERGENCE };

typedef struct {
    Wide exact, actual;
    bool is_own; // at the site itself, and not at another instruction that `any_site` admits
} DivergedValue;

// What an instruction stores, or hands to something that exact arithmetic does not follow.
enum { MAX_KEPT_VALUES = 8 };

typedef struct {
    uint64_t bits[MAX_KEPT_VALUES];
    uint32_t causes[MAX_KEPT_VALUES];
    uint32_t count;
    Type type;
} KeptValues;

typedef struct {
    Arena *arena;
    const ReplayRequest *request;
    Memory memory;
    Scalar **parameters; // by offset: those that have been read
    EmulatedBlock *block;
    Thread *thread; // the launch's
    RunStatus status;
    // How often that thread has come to each instruction. Those of function f start at `first_arrivals[f]`.
    uint64_t *arrivals;
    uint32_t *first_arrivals, instruction_count;
    uint64_t *latest_arrivals; // the count of the instruction that it ran last
    KeptValues kept;           // by that instruction

    // Only in exact arithmetic.
    bool *wraps; // by instruction: it wraps on purpose
    LIST(DivergedValue) divergences;

    struct SkippedLoop *loops; // one for each of the request's skips
    bool *has_skipped;         // likewise: the launch's thread has made it
    uint64_t entered_at_trip;  // by the launch's thread, in its last skip
    const LoopSkip *settling;  // the skip that it has just made, until it has run a whole trip
    bool overshot;             // it left the loop in that trip, so the loop is shorter than was said
} ReplayRun;

// replay_run.c. Returns false if the launch is not one that the hardware takes.
bool run_start(ReplayRun *run, Arena *arena, const ReplayRequest *request, const Layout *layouts, bool exact);
// Runs one instruction of the launch's thread, and returns false if the run's status says why it cannot.
bool run_step(ReplayRun *run);

// replay_memory.c: the Background of a launch, whose context is the ReplayRequest.
Scalar replay_background(const void *context, uint64_t address);
// The buffer that holds an address or lies closest to it, or NO_INDEX if there are none.
uint32_t replay_nearest_buffer(const Launch *launch, uint64_t address, uint64_t *distance);

// replay_skip.c
void run_prepare_skips(ReplayRun *run);
void run_skip_loops(void *context, Thread *thread);

// long_loops.c. A report of 0.1.0 says at which trip replay entered a loop, but not which loop. This adds a skip to
// that trip in the one where the thread runs out of steps. Returns false if there is none that is not yet skipped.
bool guess_long_loop(Arena *arena, ReplayRequest *request, const Layout *layouts, uint64_t trip);

// replay_values.c
// A bit for each source that the instruction keeps.
uint32_t kept_sources(const Program *program, const Instruction *instruction);
// Call when the thread is ready for its next instruction.
void run_read_kept_values(ReplayRun *run);
// Those of the instruction that it has just run: none if that was guarded off, or stored to local memory.
KeptValues run_kept_values(const ReplayRun *run);
// The number that a kept value's bits stand for in a report.
Wide kept_number(Type type, uint64_t bits);
// Makes a wrong value of the effect if the runs kept different ones, and gives its cause. With `may_be_steered`, a
// value with no cause counts too: the runs came by different ways.
bool replay_values_differ(const ReplayRun *exact, const KeptValues *meant, const KeptValues *made, bool may_be_steered,
                          Effect *effect, uint32_t *cause);
// Whether the thread's next instruction is the site, and is about to keep a number that does not fit. If so, `misfit`
// gets the values, and as its exact offset the number's place among those that the instruction keeps.
bool replay_number_misfits(const ReplayRun *exact, Effect *misfit);
// The same for a number that the site has made wrong, and that is about to become a float.
bool replay_converts_wrong_number(const ReplayRun *exact, Effect *misfit);

// replay_trace.c
typedef struct {
    ThreadAccess access;
    const Instruction *instruction;
    uint64_t entered_at_trip, earlier_arrivals;
    KeptValues kept;
} TracedAccess;

TracedAccess run_traced_access(const ReplayRun *run, uint32_t index);
// Either access may be NULL, but not both. Leaves the effect's `exact` and `actual` for the caller.
Effect replay_effect(const Launch *launch, const TracedAccess *exact, const TracedAccess *machine);
// For runs that have just gone different ways: compares their accesses from the last instruction on.
bool replay_compare_traces(ReplayRun *exact, ReplayRun *machine, Effect *effect);

// An address as an effect gives it: from a buffer's pointer, or with NO_INDEX from the start of shared or local memory.
static inline Wide offset_from_buffer(const Launch *launch, uint32_t buffer, uint64_t address)
{
    return (int64_t)(address - (buffer < launch->buffer_count ? launch->buffers[buffer].address : 0));
}

static inline bool cause_is_site(uint32_t cause)
{
    return cause != 0 && cause != CAUSE_ELSEWHERE;
}

// NULL unless the cause is the site.
static inline const DivergedValue *run_divergence(const ReplayRun *run, uint32_t cause)
{
    return cause_is_site(cause) ? &run->divergences.items[cause - CAUSE_FIRST_DIVERGENCE] : NULL;
}

// The instruction's index in `arrivals` and `wraps`.
static inline uint32_t run_instruction_number(const ReplayRun *run, const Function *function,
                                              const Instruction *instruction)
{
    return run->first_arrivals[function - run->request->program->functions] +
           (uint32_t)(instruction - function->instructions);
}

#endif
