// What a compiled kernel takes of a multiprocessor. ptxas reports it (front/toolkit/assemble.h), and the kernel's
// occupancy follows from it (target/occupancy.h).
#ifndef CUWIDTH_TARGET_RESOURCES_H
#define CUWIDTH_TARGET_RESOURCES_H

#include <stdint.h>

typedef struct {
    const char *symbol;
    uint32_t registers; // of one thread
    uint32_t spill_store_bytes, spill_load_bytes, stack_bytes;
    uint32_t shared_bytes; // static, of one block
} KernelResources;

#endif
