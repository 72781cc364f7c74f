// Finds accesses to global memory that lie side by side, and could be one if every buffer started on 16 bytes.
#ifndef CUWIDTH_CHECK_ADVICE_NEIGHBOURS_H
#define CUWIDTH_CHECK_ADVICE_NEIGHBOURS_H

#include "check/advice/view.h"
#include "target/limits.h"

typedef struct {
    const Instruction *instruction; // of the kernel's own function
    unsigned offset;                // within the run
} Neighbour;

// Loads or stores that are always made together, and that cover 4, 8 or 16 aligned bytes once each.
typedef struct {
    LIST(Neighbour) members; // in the order of the code
    unsigned bytes;
    bool is_store;
    uint32_t address; // the first member's, as a value
    const Region *region;
    const Region *rival; // accessed between them, so that merging is right only if the two do not overlap; or NULL
} Run;

typedef LIST(Run) RunList;

RunList neighbours_find(Arena *arena, const KernelView *view);

#endif
