// The inside of a device, of its modules and of their kernels. Private to emu/warp.
#ifndef CUWIDTH_EMU_WARP_DEVICE_STATE_H
#define CUWIDTH_EMU_WARP_DEVICE_STATE_H

#include "base/names.h"
#include "emu/warp/grid.h"
#include "emu/warp/plan.h"

// The ranges of addresses that allocations come from. Variables and the heap have their own, so that the host's
// allocations get the same addresses whatever variables a build has.
typedef enum {
    POOL_BUFFERS,
    POOL_VARIABLES,
    POOL_CONSTANTS,
    POOL_VISIBLE_BUFFERS, // the host can reach these two through the same addresses
    POOL_VISIBLE_VARIABLES,
    POOLS,
} AddressPool;

// What a kernel's malloc hands out. Its records are kept apart from it, where a kernel cannot damage them.
typedef struct {
    uint64_t bytes;
    Allocation *allocation; // NULL until it is opened
    // For each 16 bytes: 0, or the number of such units in the piece that starts there.
    uint32_t *lengths;
    uint64_t cursor; // the unit at which the next search starts
} Heap;

struct Device {
    // For allocations and textures, and for modules and kernels. Loading a module allocates its variables, so each
    // arena has its own place to jump to, which the function that takes from it sets.
    Arena arena, code_arena;
    jmp_buf out_of_memory, no_room_for_code;
    LIST(Allocation *) allocations;
    LIST(Texture *) textures; // by handle, less 1
    uint64_t used_addresses[POOLS];
    uint64_t function_count, launches, clock;
    Heap heap;
    Allocation *workspace; // of cooperative launches
};

struct GridModule {
    Device *device;
    const struct PtxModule *ptx;
    Placement placement;
    LIST(Allocation *) variables;
    NameTable *variable_indices; // by the line and the name of the declaration
    uint32_t initialized_count;  // of `variables`
};

struct GridKernel {
    Device *device;
    Program program;
    Prepared prepared;
    const Plan *plans[PLAN_KINDS]; // each is made when it is first needed
};

// allocation.c
Allocation *device_allocate_in(Device *device, AddressPool pool, AllocationKind kind, uint64_t bytes);
// Reserves addresses of the host's, which take no room until they are written. Returns NULL if it cannot.
uint8_t *reserve_memory(uint64_t bytes);
void release_memory(uint8_t *memory, uint64_t bytes);

// heap.c
// Does nothing if it is open. Returns false if there is no room.
bool heap_open(Heap *heap, Device *device);
void heap_release(Heap *heap);
// Returns the address, or 0 if there is no room.
uint64_t heap_take(Heap *heap, uint64_t bytes);
// Returns false unless the address is that of a piece in use.
bool heap_give_back(Heap *heap, uint64_t address);

#endif
