// The limits that every supported GPU sets on a launch, from the CUDA Programming Guide's technical specifications.
// Those that differ from one GPU to the next are in target/multiprocessor.h.
#ifndef CUWIDTH_TARGET_LIMITS_H
#define CUWIDTH_TARGET_LIMITS_H

#include <stdint.h>

enum {
    WARP_THREADS = 32,
    MAX_BLOCK_THREADS = 1024, // in all, and along x or y
    MAX_BLOCK_Z = 64,
    MAX_BLOCK_WARPS = MAX_BLOCK_THREADS / WARP_THREADS,
    MAX_GRID_X = INT32_MAX,
    MAX_GRID_YZ = 65535,
    MAX_THREAD_REGISTERS = 255,
    BLOCK_BARRIERS = 16,
    MAX_STATIC_SHARED_BYTES = 48 * 1024,
    MAX_SHARED_BYTES = 227 * 1024, // of one block, on the GPUs that have most
    RESERVED_SHARED_BYTES = 1024,  // what the system adds to each block's, since sm_80
    WIDEST_ACCESS_BYTES = 16,      // of one thread's load or store
    POINTER_BITS = 47,
    POINTER_ALIGNMENT = 256, // of what cudaMalloc returns
};

// An axis is 0 for x, 1 for y and 2 for z.
static inline uint32_t max_block_size(unsigned axis)
{
    return axis == 2 ? MAX_BLOCK_Z : MAX_BLOCK_THREADS;
}

static inline uint32_t max_grid_size(unsigned axis)
{
    return axis == 0 ? MAX_GRID_X : MAX_GRID_YZ;
}

#endif
