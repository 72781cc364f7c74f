// The plain accesses to global memory, in stretches within which they may be moved as far as other threads can tell.
#ifndef CUWIDTH_OPT_TUNE_ACCESSES_H
#define CUWIDTH_OPT_TUNE_ACCESSES_H

#include "opt/tune/ranges.h"

typedef struct {
    uint32_t statement, address;
    Type type;
    uint32_t bytes;
    bool is_store;
    bool is_read_only; // ld.global.nc: the kernel promises that nothing writes there
    bool is_guarded;
} Access;

// It has no branch that can go two ways, and no barrier, fence, atomic operation, call or unknown instruction.
typedef LIST(Access) Stretch;
typedef LIST(Stretch) Stretches;

// Fails for any other statement, and for an access that says anything about ordering or caches.
bool access_at(const Trace *trace, uint32_t statement, Access *access);
// Only those with several accesses.
Stretches stretches_find(Arena *arena, const Ranges *ranges);

#endif
