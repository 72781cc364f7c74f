// The allocator behind a kernel's malloc. Its records are kept apart from the heap, where a kernel cannot damage them.
#ifndef CUWIDTH_EMU_WARP_HEAP_H
#define CUWIDTH_EMU_WARP_HEAP_H

#include "emu/warp/device.h"

typedef struct {
    uint64_t bytes;
    Allocation *allocation; // NULL until it is opened
    // For each 16 bytes: 0, or the number of such units in the piece that starts there.
    uint32_t *lengths;
    uint64_t cursor; // the unit at which the next search starts
} Heap;

// Does nothing if it is open. Returns false if there is no room.
bool heap_open(Heap *heap, Device *device);
void heap_release(Heap *heap);

// Returns the address, or 0 if there is no room.
uint64_t heap_take(Heap *heap, uint64_t bytes);
// Returns false unless the address is that of a piece in use.
bool heap_give_back(Heap *heap, uint64_t address);

#endif
