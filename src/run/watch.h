// One launch under watch, and what the files that watch it need from each other.
// Each kind of watch has a file: races.c, uninitialised.c, unset_registers.c and wraps.c.
#ifndef CUWIDTH_RUN_WATCH_H
#define CUWIDTH_RUN_WATCH_H

#include "base/counter.h"
#include "run/session.h"

// What is kept of a block only while it runs. Times are those of Watch.now.
typedef struct {
    uint64_t number;
    bool is_running;
    uint8_t *written; // a bit for each byte of shared memory

    // For races.c. A later block takes these over as they are, since all their times are before its start.
    uint32_t index;                      // among Watch.started_blocks
    uint64_t started, barrier, acquired; // when it began, last passed a barrier, and last made a synchronising read
    uint64_t met[MAX_BLOCK_THREADS];     // when each thread last met others of its warp
    struct WordVisits *visits;           // for each word of shared memory
} WatchedBlock;

typedef struct {
    uint64_t number;
    uint64_t released; // the time of its last fence or releasing access
} StartedBlock;

typedef struct {
    Session *session;
    const KernelLaunch *launch;
    const Program *program;
    Arena *arena; // lasts for the launch
    uint32_t last_reported[DIAGNOSTIC_KINDS];
    LIST(WatchedBlock *) blocks;
    WatchedBlock *block; // of the access or the synchronisation that is being looked at

    // races.c
    uint64_t now; // counts accesses and synchronisations
    LIST(StartedBlock) started_blocks;
    PageMap visits; // for each word of global memory
    // uninitialised.c and unset_registers.c, for the thread in focus
    PageMap written_locals;
    bool **set_registers;
    // wraps.c
    uint32_t last_wrap; // the flags of the last pointer that had wrapped, which name its origin
    bool has_focus_wrapped;
} Watch;

static inline bool watch_is_focus(const Watch *watch, const ThreadPlace *place)
{
    const Focus *focus = watch->launch->focus;
    return focus && focus->block_number == place->block_number && focus->thread_number == place->thread_number;
}

static inline uint64_t watch_shared_bytes(const Watch *watch)
{
    return watch->program->static_shared_bytes + watch->launch->setup.dynamic_shared_bytes;
}

// Returns true only the first time that it is asked about this kind of diagnostic at this line.
bool watch_is_new(Watch *watch, DiagnosticKind kind, const Instruction *instruction);
// The thread, the allocation and the note may be NULL.
void watch_report(Watch *watch, DiagnosticKind kind, const Instruction *instruction, const ThreadPlace *thread,
                  const Allocation *allocation, const char *message, const char *note);
// Shadows name an instruction by its line of PTX, which is shorter than a pointer. Returns NULL if there is none.
const Instruction *watch_instruction_at(const Watch *watch, uint32_t ptx_line);
// "thread 3 of block (1, 2, 0)"
const char *watch_thread_text(const Watch *watch, uint64_t block_number, uint32_t thread_number);
// "byte 12 of shared memory"; for global memory, of "the allocation".
const char *watch_address_text(const Watch *watch, const WatchedAccess *access);

void fault_report(Watch *watch, const GridFault *fault);

void races_access(Watch *watch, const WatchedAccess *access);
void races_sync(Watch *watch, const WatchedSync *sync);

void uninitialised_access(Watch *watch, const WatchedAccess *access);
void uninitialised_sync(Watch *watch, const WatchedSync *sync);

void unset_registers_step(Watch *watch, const ThreadPlace *place, const Instruction *instruction);

Shadowed wraps_evaluate(Watch *watch, const ThreadPlace *place, const Instruction *instruction,
                        const Shadowed *sources);
void wraps_access(Watch *watch, const WatchedAccess *access);

#endif
