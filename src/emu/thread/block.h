// The thread emulator: runs one block of a launch, a thread at a time. Threads are scheduled independently, as on Volta
// and later, and are created only when they first run, so that following one thread costs no more than it waits for.
#ifndef CUWIDTH_EMU_THREAD_BLOCK_H
#define CUWIDTH_EMU_THREAD_BLOCK_H

#include "emu/fault.h"
#include "emu/hardware.h"
#include "emu/layout.h"
#include "emu/memory.h"

typedef struct EmulatedBlock EmulatedBlock;
typedef struct Thread Thread;

typedef struct {
    const Program *program;
    const Layout *layouts; // of its functions
    uint32_t grid[3], block[3], block_index[3];
    uint64_t dynamic_shared_bytes;
    Memory *global; // also holds the module's variables, and the parameters at KERNEL_WINDOW
    uint64_t steps; // the most instructions that its threads may run between them
    uint64_t room;  // the most bytes for their registers, and again for shared and local memory
    // Carries on where a GPU would not: any address can be accessed, what is not modelled gives zeros, and a trap ends
    // only its own thread.
    bool forgiving;

    // With this the block runs in exact arithmetic. A Shadowed shadows each register and each scalar in shared and
    // local memory, and what they hold is the low bits of its `exact`, which control flow and addresses therefore
    // follow.
    Shadowed (*evaluate)(void *context, const Thread *thread, Operation operation, const Shadowed *sources);
    void (*before_step)(void *context, Thread *thread); // may be NULL, and may change registers
    void *context;
} BlockSetup;

typedef enum {
    RUN_GOING,
    RUN_FINISHED,
    RUN_OUT_OF_STEPS, // it can go on, given more
    RUN_ENDLESS,      // a thread's state repeats, and depends on no other thread
    RUN_DEADLOCK,
    RUN_FAULTED,
} RunStatus;

typedef struct {
    FaultKind kind;
    uint32_t thread;
    const Instruction *instruction; // NULL if the thread could not start
} ThreadFault;

// Each mask has a bit for each lane.
typedef struct {
    uint32_t live;     // exists, and has not exited
    uint32_t ready;    // can run
    uint32_t meeting;  // waits at a collective of the warp
    uint32_t spinning; // waits for memory to change
} LaneMasks;

// Brent's cycle detection, for whichever thread is running.
typedef struct {
    const Thread *thread;
    const struct ThreadFrame *frame; // of the snapshot, or NULL
    const Instruction *branch;       // at which it was taken
    uint64_t *snapshot;
    size_t capacity, last_difference;
    uint64_t version; // of the block, which must stay the same
    uint64_t branches, next_snapshot;
    bool looked_outside; // since the snapshot, at something that another thread could change
} CycleWatch;

struct EmulatedBlock {
    BlockSetup setup; // whose `steps` and `room` count down
    Arena *arena;
    Memory scratch; // shared and local memory
    Thread **threads;
    uint32_t thread_count, live_count;
    LaneMasks warps[MAX_BLOCK_WARPS];
    uint32_t arrived[BLOCK_BARRIERS], expected[BLOCK_BARRIERS];
    uint32_t last_run;
    uint64_t meetings; // counts the collectives that threads have come to
    bool has_spinning;
    uint64_t spun_at; // the version that the first spinning thread saw
    CycleWatch watch;
    bool trapped;
    ThreadFault fault; // that stopped it
};

// Returns NULL if the block has no threads, or more than the hardware allows.
EmulatedBlock *block_create(Arena *arena, const BlockSetup *setup);

// Runs every thread to its end, in turns.
RunStatus block_run(EmulatedBlock *block);

// Returns the thread with this linear index, starting it if need be, or NULL after a fault.
Thread *block_thread(EmulatedBlock *block, uint32_t index);
// Runs other threads only for as long as this one waits for them. RUN_GOING means that it can take a step.
RunStatus block_await(EmulatedBlock *block, Thread *thread);
// Awaits the thread and runs one instruction of it. RUN_GOING means that it did.
RunStatus block_step(EmulatedBlock *block, Thread *thread);

#endif
