// What one multiprocessor of each GPU can hold at once, from the CUDA Programming Guide's technical specifications.
// The limits that all GPUs share are in target/limits.h.
#ifndef CUWIDTH_TARGET_MULTIPROCESSOR_H
#define CUWIDTH_TARGET_MULTIPROCESSOR_H

#include "target/arch.h"

enum { MULTIPROCESSOR_REGISTERS = 65536 };

typedef struct {
    uint32_t arch; // 90 for sm_90
    uint32_t warps, blocks;
    uint32_t shared_bytes;
    uint32_t reserved_shared_bytes; // what the system adds to each block's
    uint32_t shared_unit;           // a block's shared memory is rounded up to a multiple of this
} Multiprocessor;

// For a GPU that the table lacks, this is the newest one before it, or else the oldest; `arch` tells which.
const Multiprocessor *multiprocessor_of(Arch gpu);

#endif
