// Packs a function's registers into the slots of a frame. PTX has a register for every value, thousands in a large
// kernel, and a block of threads that each held them all would not fit in any cache.
#ifndef CUWIDTH_EMU_LAYOUT_H
#define CUWIDTH_EMU_LAYOUT_H

#include "ir/code/code.h"

// The instructions, both ends included, over which a register has its slot to itself.
typedef struct {
    uint32_t first, last;
} LiveRange;

typedef struct {
    uint32_t *slots;        // by register
    LiveRange *live_ranges; // likewise; `first` is NO_INDEX for one that is never used
    bool *is_reassigned;    // likewise: it is set in two places, as one that carries a value round a loop is
    bool *is_read;          // likewise
    uint32_t slot_count;
} Layout;

// One for each of the program's functions. Any number of blocks can share them.
const Layout *layout_program(Arena *arena, const Program *program);

#endif
