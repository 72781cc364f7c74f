// Launches on one emulated device, with diagnostics: of the faults that end a launch, and of what watching it finds.
// Both the runtime library and `run --kernel` launch through a session.
#ifndef CUWIDTH_RUN_SESSION_H
#define CUWIDTH_RUN_SESSION_H

#include "emu/warp/grid.h"
#include "run/diagnostic.h"
#include "run/page_map.h"

typedef struct {
    uint64_t start, end;
} ByteRange;

// Set the first two members and zero the rest.
typedef struct {
    Device *device;
    // Says where an allocation comes from, such as "from cudaMalloc at main.cu:7", or returns NULL. Without this
    // function, an allocation's tag is that text.
    const char *(*describe)(Arena *arena, const Allocation *allocation);

    Arena arena;
    NameTable *reported;          // each kind is reported once for each line of a kernel
    PageMap written;              // a bit for each byte that has been initialised
    LIST(ByteRange) large_writes; // of the host's, which get their bits only where they are read
} Session;

void session_end(Session *session);
// Tells the watch for uninitialised reads what the host has written.
void session_note_written(Session *session, uint64_t address, uint64_t bytes);
// Makes a buffer that counts as written, and is tagged with its name. Returns NULL if there is no room.
Allocation *session_allocate(Session *session, const char *name, uint64_t bytes, Error *error);
// "400 bytes at 0x7f0000000000, from cudaMalloc at main.cu:7"
const char *session_allocation_text(const Session *session, Arena *arena, const Allocation *allocation);

enum { WATCH_RACES = 1, WATCH_UNINITIALISED = 2, WATCH_WRAPS = 4, WATCH_ALL = 7 };

// A thread that is known to go wrong. What is too often harmless to report of every thread is reported of this one.
typedef struct {
    uint64_t block_number;
    uint32_t thread_number;
    bool only_undefined; // of wraps, only the signed ones, which a compiler may assume away
    bool is_debug;       // the kernel was built with -G
} Focus;

typedef struct {
    GridKernel *kernel;
    const char *name;                                            // for diagnostics
    uint64_t number;                                             // among the program's launches, from 1; or 0
    GridSetup setup;                                             // without a watcher
    void (*report)(void *context, const Diagnostic *diagnostic); // takes `setup.context`
    unsigned watches;
    const Focus *focus;                                          // may be NULL
    void (*observe)(void *context, const WatchedAccess *access); // may be NULL; sees each valid global access first
    void *observer;
} KernelLaunch;

// Its static shared memory, without what the system reserves.
uint64_t own_shared_bytes(const Program *program);
// Why the hardware would refuse the launch, or NULL. `shared_limit` covers static and dynamic shared memory.
const char *launch_refusal(Arena *arena, const Program *program, const GridSetup *setup, uint64_t shared_limit);
GridFault session_launch(Session *session, const KernelLaunch *launch);

#endif
