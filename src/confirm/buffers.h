// A witness's memory on the GPU. Each buffer has its true size in addresses. Only the pages whose contents the
// witness's thread depends on have memory of their own, and all the others of a large buffer share a few.
#ifndef CUWIDTH_CONFIRM_BUFFERS_H
#define CUWIDTH_CONFIRM_BUFFERS_H

#include "confirm/confirm.h"
#include "gpu/gpu.h"

// Memory that the kernel may access.
typedef struct {
    uint64_t start, bytes;
} AddressRange;

// Buffer i lies in slot i, so that a kernel can tell in a few steps whether an address is inside one.
typedef struct {
    Arena *arena;
    Gpu *gpu;
    const Witness *witness;
    const Program *program;
    uint64_t first_slot;
    unsigned slot_bits;
    uint64_t table;     // on the GPU: an AddressRange for each slot, and a last one for the module's variables
    uint64_t *pointers; // by buffer; those of variables are known only once the module is loaded
} Buffers;

// Chooses the addresses, given the first four fields.
bool buffers_reserve(Buffers *buffers, Error *error);
// Maps and fills them, once the module is loaded.
bool buffers_fill(Buffers *buffers, Error *error);
// A pointer to each of the kernel's arguments.
void **buffers_arguments(const Buffers *buffers);

// The variable that a buffer stands for, or NULL.
const Variable *buffer_variable(const Program *program, const LaunchBuffer *buffer);

#endif
