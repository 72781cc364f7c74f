// The inside of a device, of its modules and of their kernels. Private to emu/warp.
#ifndef CUWIDTH_EMU_WARP_DEVICE_STATE_H
#define CUWIDTH_EMU_WARP_DEVICE_STATE_H

#include "base/names.h"
#include "emu/warp/grid.h"
#include "emu/warp/heap.h"
#include "emu/warp/plan.h"

struct Device {
    Arena arena;
    jmp_buf out_of_memory; // set by each function that takes from the arena
    LIST(Allocation *) allocations;
    LIST(Texture *) textures; // by handle, less 1
    uint64_t next_address, next_host_address, next_function;
    uint64_t next_own_address, next_own_host_address; // for variables and the heap
    uint64_t next_constant_address;
    uint64_t launches, clock;
    Heap heap;
    Allocation *workspace; // of cooperative launches
    GridModule *modules;
};

struct GridModule {
    Device *device;
    const struct PtxModule *ptx;
    Arena arena;
    jmp_buf out_of_memory;
    Placement placement;
    LIST(Allocation *) variables;
    NameTable *variable_indices; // by the line and the name of the declaration
    uint32_t initialized_count;  // of `variables`
    GridKernel *kernels;
    GridModule *next;
};

struct GridKernel {
    GridModule *module;
    Arena arena;
    Program program;
    Prepared prepared;
    const Plan *plans[PLAN_KINDS]; // each is made when it is first needed
    GridKernel *next;
};

// allocation.c
void device_start_allocations(Device *device);
// For a managed variable of a module.
Allocation *device_allocate_visible(Device *device, AllocationKind kind, uint64_t bytes);
// For a variable in constant memory.
Allocation *device_allocate_constant(Device *device, uint64_t bytes);
// Reserves addresses of the host's, which take no room until they are written. Returns NULL if it cannot.
uint8_t *reserve_memory(uint64_t bytes);
void release_memory(uint8_t *memory, uint64_t bytes);

// module.c
void grid_unload_module(GridModule *module);

#endif
