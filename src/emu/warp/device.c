// Creates and destroys a device, and keeps its textures. Its memory is in allocation.c.
#include <stdlib.h>

#include "emu/warp/device_state.h"

#define DEFAULT_HEAP_BYTES UINT64_C(0x800000)

Device *device_create(void)
{
    Device *device = calloc(1, sizeof *device);
    if (!device) return NULL;
    device->arena.out_of_memory = &device->out_of_memory;
    device->code_arena.out_of_memory = &device->no_room_for_code;
    device->heap.bytes = DEFAULT_HEAP_BYTES;
    return device;
}

void device_destroy(Device *device)
{
    if (!device) return;
    for (uint32_t i = 0; i < device->allocations.count; i++) {
        const Allocation *allocation = device->allocations.items[i];
        if (allocation->kind != ALLOCATION_REGISTERED) release_memory(allocation->host, allocation->bytes);
    }
    heap_release(&device->heap);
    arena_release(&device->arena);
    arena_release(&device->code_arena);
    free(device);
}

bool device_set_heap_bytes(Device *device, uint64_t bytes)
{
    if (device->heap.allocation) return false;
    device->heap.bytes = bytes;
    return true;
}

uint64_t device_add_texture(Device *device, const Texture *texture)
{
    if (setjmp(device->out_of_memory)) return 0;
    LIST_PUSH(&device->arena, device->textures, arena_copy(&device->arena, texture, 1, sizeof *texture));
    return device->textures.count;
}

const Texture *device_texture(const Device *device, uint64_t handle)
{
    return handle - 1 < device->textures.count ? device->textures.items[handle - 1] : NULL;
}

void device_remove_texture(Device *device, uint64_t handle)
{
    if (device_texture(device, handle)) device->textures.items[handle - 1] = NULL;
}
