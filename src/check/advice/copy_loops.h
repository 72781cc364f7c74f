// The loops with which compilers copy a large struct, in pieces no wider than its type's alignment.
#ifndef CUWIDTH_CHECK_ADVICE_COPY_LOOPS_H
#define CUWIDTH_CHECK_ADVICE_COPY_LOOPS_H

#include "check/advice/view.h"

typedef struct {
    const Instruction *load, *branch; // its ends, in the kernel's own function
    const Region *source;
    SourcePlace place;    // the loop itself has no line, so this is the last one before it
    uint32_t bytes;       // of the struct
    unsigned piece_bytes; // that its size and offsets would allow, if both buffers started on 16 bytes
} CopyLoop;

typedef LIST(CopyLoop) CopyLoopList;

// Those between global buffers whose pieces could be wider.
CopyLoopList copy_loops_find(Arena *arena, const KernelView *view);

#endif
