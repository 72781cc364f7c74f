// The plain loads and stores of global memory, in windows of straight code. Within a window no other thread can tell in
// which order they are made.
#ifndef CUWIDTH_OPT_TUNE_ACCESSES_H
#define CUWIDTH_OPT_TUNE_ACCESSES_H

#include "opt/tune/ranges.h"
#include "target/limits.h"

typedef struct {
    uint32_t statement, address;
    Type type;
    uint32_t bytes;
    bool is_store;
    bool is_read_only; // ld.global.nc: the kernel promises that nothing writes there
    bool is_guarded;
} Access;

// It has no branch that can go two ways, and no barrier, fence, atomic operation, call or unknown instruction.
typedef LIST(Access) AccessWindow;
typedef LIST(AccessWindow) AccessWindows;

// Fails for any other statement, and for an access that says anything about ordering or caches.
bool access_at(const KernelForm *form, uint32_t statement, Access *access);
// Only those with several accesses.
AccessWindows access_windows_find(Arena *arena, const Ranges *ranges);

#endif
