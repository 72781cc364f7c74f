// The state of a running launch, from its workers down to a warp's lanes, and what the files of emu/warp need from
// each other to change it. Private to them.
#ifndef CUWIDTH_EMU_WARP_WARP_H
#define CUWIDTH_EMU_WARP_WARP_H

#include <pthread.h>
#include <string.h>

#include "emu/memory.h"
#include "emu/warp/plan.h"
#include "ir/code/integer.h"
#include "target/multiprocessor.h"

#define ALL_LANES UINT32_MAX

// A warp checks whether it should yield to others after each so many loop iterations.
enum { TURN_TRIPS = 64 };

// NOLINTBEGIN(bugprone-macro-parentheses): it declares `warp`
#define FOR_EACH_WARP(warp, gang)                                                                                      \
    for (Warp *const *next_warp = (gang)->warps, *const *end_of_gang = next_warp + (gang)->count, *warp;               \
         next_warp < end_of_gang && (warp = *next_warp, true); next_warp++)
// NOLINTEND(bugprone-macro-parentheses)

typedef struct ResidentBlock ResidentBlock;
typedef struct Worker Worker;
typedef struct Grid Grid;

// One call of a function, by the lanes that made it together.
typedef struct WarpFrame {
    uint8_t *registers;
    const PlannedFunction *routine;
    struct WarpFrame *caller; // or the next spare frame
    const Step *call;
    uint64_t base; // of its variables, in local memory
    uint32_t depth;
    uint32_t inside; // the lanes that have not returned
} WarpFrame;

typedef enum {
    PATH_READY,
    PATH_YIELDED,   // until the warp's next turn
    PATH_BARRIER,   // waits at a barrier of the block
    PATH_MEETING,   // waits for the members of a collective
    PATH_GATHERING, // waits for the whole warp to come to the same step
} PathState;

// Lanes that are at the same step of the same call.
typedef struct {
    const Step *step;
    WarpFrame *frame;
    uint32_t lanes;
    uint8_t state; // PathState
    uint8_t barrier;
} Path;

struct Warp {
    uint8_t *banks[BANKS];
    uint32_t active;   // the lanes of the path that is running, less those whose guard fails
    uint32_t live;     // the lanes that exist and have not exited
    const Step *step;  // that the running path takes next, or NULL if none is running
    const Step *limit; // where the running path must let another catch up or join it
    WarpFrame *frame;
    ResidentBlock *block;
    Worker *worker;
    uint8_t *shared; // copies of the block's and the grid's
    uint64_t shared_bytes;
    uint32_t index;
    uint32_t trips;  // left before the next check for whether to yield
    uint32_t checks; // since it last yielded
    // Since that check: whether it has read what another thread may be about to change, and changed what one could
    // read.
    bool polled, changed;
    bool has_yielded;
    uint32_t path_count;
    Path paths[WARP_THREADS]; // all but the running one
    WarpFrame kernel_frame;
    uint8_t *local;       // lane 0's local memory
    uint64_t fingerprint; // of its state when it last ended a turn idle
    uint32_t arriving_barriers,
        arriving[BLOCK_BARRIERS]; // lanes that have come to a barrier before the rest of the warp
};

typedef struct {
    uint32_t warps; // those that have arrived
    uint32_t expected, votes, voters;
} Barrier;

// A worker's room for one block at a time.
struct ResidentBlock {
    uint8_t *shared, *local, *bank;
    Warp *warps;
    uint32_t ready, live; // masks of warps
    uint64_t number;
    uint32_t index[3];
    // What its last round was like. In a round, each warp runs until it ends, waits or yields.
    bool is_idle;           // some warp only waited for memory to change
    bool is_stuck;          // no warp's state changed at all
    uint32_t used_barriers; // those at which a warp has arrived
    Barrier barriers[BLOCK_BARRIERS];
    Memory shadows; // of shared and local memory
    Arena shadow_arena;
};

// Addresses that follow each other both on the device and on the host.
typedef struct {
    uint64_t address, bytes;
    uint8_t *host;
} MappedRange;

struct Worker {
    Grid *grid;
    Arena arena;
    jmp_buf out_of_memory;
    pthread_t thread;
    MappedRange hints[HINTS];
    WarpFrame **spare_frames; // by routine
    double *matrix_room;
    LIST(ResidentBlock *) blocks; // the first `running` are running, and the rest are spare
    uint32_t running;
    uint64_t next_block, end_block; // those that it has claimed and not started
    uint64_t instructions, clock;
    uint64_t stuck_at; // the epoch in which it last said that it was stuck
};

typedef struct {
    uint64_t block, order;
    const char *text;
    size_t length;
    bool is_assertion;
} Message;

struct Grid {
    const Plan *plan;
    const GridSetup *setup;
    Device *device;
    uint64_t block_count, claim_size, shared_bytes, local_bytes; // the last is for each thread
    uint32_t thread_count, warp_count, most_running;
    atomic_bool has_faulted;

    _Alignas(PLACE_ALIGNMENT) atomic_uint_fast64_t next_block;
    _Alignas(PLACE_ALIGNMENT) pthread_mutex_t vector_lock; // see access.c
    _Alignas(PLACE_ALIGNMENT) pthread_mutex_t lock;        // for the rest, and for the device's heap
    GridFault fault;
    Worker **workers;
    uint32_t worker_count, most_workers, busy_workers, stuck_workers;
    uint64_t epoch; // goes up whenever a worker that may have changed memory stops doing so
    Arena message_arena;
    LIST(Message) messages;
    uint64_t message_bytes;
};

// Blocks are scheduled as on an H100, whichever GPU the program is told that it has.
static inline const Multiprocessor *emulated_multiprocessor(void)
{
    return multiprocessor_of((Arch){.number = 90});
}

static inline void *place_at(const Warp *warp, Place place)
{
    return warp->banks[place.bank] + place.offset;
}

static inline uint32_t *mask_at(const Warp *warp, Place place)
{
    return place_at(warp, place);
}

static inline Shadowed *shadows_at(const Warp *warp, Place place)
{
    return (Shadowed *)((uint8_t *)place_at(warp, place) + SHADOW_OFFSET);
}

static inline uint64_t read_lane(const Warp *warp, Place place, uint32_t lane)
{
    const void *lanes = place_at(warp, place);
    if (place.bits == 64) return ((const uint64_t *)lanes)[lane];
    return place.bits == 1 ? *(const uint32_t *)lanes >> lane & 1 : ((const uint32_t *)lanes)[lane];
}

static inline void write_lane(Warp *warp, Place place, uint32_t lane, uint64_t value)
{
    void *lanes = place_at(warp, place);
    value &= low_mask(place.bits);
    if (place.bits == 64) {
        ((uint64_t *)lanes)[lane] = value;
    } else if (place.bits == 1) {
        *(uint32_t *)lanes = (*(uint32_t *)lanes & ~(UINT32_C(1) << lane)) | (uint32_t)value << lane;
    } else {
        ((uint32_t *)lanes)[lane] = (uint32_t)value;
    }
    if (place.has_shadows) shadows_at(warp, place)[lane] = shadowed_raw(value);
}

static inline void fill_lanes(void *lanes, unsigned bits, uint64_t value)
{
    value &= low_mask(bits);
    if (bits == 1) *(uint32_t *)lanes = value ? ALL_LANES : 0;
    for (unsigned i = 0; bits == 64 && i < WARP_THREADS; i++) ((uint64_t *)lanes)[i] = value;
    for (unsigned i = 0; bits > 1 && bits < 64 && i < WARP_THREADS; i++) ((uint32_t *)lanes)[i] = (uint32_t)value;
}

static inline uint32_t first_lane(uint32_t lanes)
{
    return (uint32_t)__builtin_ctz(lanes);
}

// Makes the frame's registers those that places refer to.
static inline void enter_frame(Warp *warp, WarpFrame *frame)
{
    warp->frame = frame;
    warp->banks[BANK_FRAME] = frame->registers;
}

static inline uint8_t *local_memory(const Warp *warp, uint32_t lane)
{
    return warp->local + lane * warp->worker->grid->local_bytes;
}

// Where the part of local memory ends that the running lanes may use.
static inline uint64_t local_top(const Warp *warp)
{
    return warp->frame->base + warp->frame->routine->function->frame_bytes;
}

static inline bool runs_before(const WarpFrame *frame, const Step *step, const WarpFrame *other_frame,
                               const Step *other_step)
{
    return frame->depth != other_frame->depth ? frame->depth > other_frame->depth : step < other_step;
}

static inline uint32_t passing_lanes(const Warp *warp, const Step *step, Place guard)
{
    return warp->active & (*mask_at(warp, guard) ^ step->flip);
}

// The body of a GangFunction that takes the warps one by one.
static ALWAYS_INLINE const Step *step_each_warp(Gang *gang, const Step *step, StepFunction *function)
{
    uintptr_t in_all = UINTPTR_MAX, in_any = 0;
    const Step *limit = gang->limit;
    FOR_EACH_WARP (warp, gang) {
        warp->step = function(warp, step);
        in_all &= (uintptr_t)warp->step;
        in_any |= (uintptr_t)warp->step;
        limit = warp->limit < limit ? warp->limit : limit;
    }
    gang->limit = limit;
    return in_all == in_any ? gang->warps[0]->step : NULL;
}

#define GANG_FUNCTION(name, function)                                                                                  \
    static const Step *name(Gang *gang, const Step *step)                                                              \
    {                                                                                                                  \
        return step_each_warp(gang, step, function);                                                                   \
    }

static inline bool grid_must_end(const Grid *grid)
{
    const atomic_bool *stop = grid->setup->stop;
    return atomic_load_explicit(&grid->has_faulted, memory_order_relaxed) ||
           (stop && atomic_load_explicit(stop, memory_order_relaxed));
}

// fault.c
// Keeps the fault, unless there has been one.
void end_launch(Grid *grid, const GridFault *fault);
ThreadPlace thread_place(const Warp *warp, uint32_t lane);
// Ends the launch, unless another fault has. Fills in the fault's thread and instructions, and returns NULL.
const Step *raise_fault(Warp *warp, const Step *step, uint32_t lane, GridFault fault);
// Likewise, at one of the threads that have not exited.
void raise_block_fault(ResidentBlock *block, FaultKind kind);

// block.c
ResidentBlock *block_make(Worker *worker);
void block_discard(const Worker *worker, ResidentBlock *block);
void block_start(Worker *worker, ResidentBlock *block, uint64_t number);
// Runs the block until it ends, or until some warp of it yields.
void block_take_round(ResidentBlock *block);

// gang.c: runs the paths of these warps until none is ready.
void warps_take_turn(ResidentBlock *block, uint32_t members);
GangFunction run_each, run_guarded;

// paths.c
void park(Warp *warp, Path path);
// Takes the next path to run out of the list, or returns NULL if none is ready.
const Step *resume_path(Warp *warp);
GangFunction *choose_branch(const Step *step);
StepFunction run_branch_table;

// call.c
StepFunction run_call, run_return, run_exit;
// These are for the steps that run a call of a function with no body. The first argument is number 0.
uint64_t read_argument(Warp *warp, const Step *step, uint32_t lane, unsigned index);
void write_result(Warp *warp, const Step *step, uint32_t lane, uint64_t value);

// builtin.c
StepFunction *find_builtin(const char *name, bool *uses_heap);
void deliver_messages(Grid *grid);

// collective.c
GangFunction run_block_barrier;
StepFunction run_barrier, run_collective, run_active_mask;
// Returns true if all live lanes are active. Otherwise parks the active ones, to run the step again when they are.
bool gather_warp(Warp *warp, const Step *step);
// Completes whatever waited only for lanes that have just exited.
void complete_waits(Warp *warp);

// access.c
typedef struct {
    Space space;
    uint64_t address;
    uint32_t bytes, alignment;
    bool reads, writes;
    const uint8_t *stored; // may be NULL
    const Place *pointer;  // the operand that the address came from, or NULL
} LaneAccess;

// Checks one lane's access and shows it to the watcher. Resolves its space, and returns NULL after a fault.
uint8_t *locate(Warp *warp, const Step *step, uint32_t lane, LaneAccess *access);
// The live allocation that holds the address, or an empty region.
const MappedRange *find_region(Worker *worker, uint8_t hint, uint64_t address);
// An access of the instruction's size, through one of its sources.
LaneAccess access_through(const Warp *warp, const Step *step, uint32_t lane, unsigned source, Space space);
StepFunction run_load, run_store, run_atomic;

// asynchronous.c, texture.c and matrix.c
StepFunction run_copy, run_bulk_copy, run_memory_barrier, run_texture, run_matrix;

// watch.c
Shadowed read_shadow(const Warp *warp, Place place, const Operand *operand, uint32_t lane);
void write_shadowed(Warp *warp, Place place, uint32_t lane, Shadowed value);
// The shadow of a scalar in shared or local memory, given the bits that are there.
Shadowed load_shadow(const Warp *warp, uint32_t lane, Space space, uint64_t address, unsigned bytes, uint64_t bits);
void store_shadow(Warp *warp, uint32_t lane, Space space, uint64_t address, unsigned bytes, Shadowed value);
void watch_warp(const Warp *warp, SyncKind kind, const Step *step, uint32_t lanes);
void watch_block(const ResidentBlock *block, SyncKind kind, const Step *step, uint32_t warps);
StepFunction run_shadowed;

// vector_*.c: a function that uses the host's vector instructions, or NULL if there is none for the step.
GangFunction *vector_step_portable(const Step *step), *vector_step_avx2(const Step *step),
    *vector_step_avx512(const Step *step);

#endif
