// The allocator behind a kernel's malloc, which takes the next free run that fits.
#include "emu/warp/device_state.h"

enum { UNIT = 16 };

static uint64_t record_bytes(const Heap *heap)
{
    return heap->bytes / UNIT * sizeof *heap->lengths;
}

bool heap_open(Heap *heap, Device *device)
{
    if (heap->allocation) return true;
    if (!heap->lengths) heap->lengths = (uint32_t *)reserve_memory(record_bytes(heap));
    if (heap->lengths) heap->allocation = device_allocate(device, ALLOCATION_HEAP, heap->bytes);
    if (!heap->allocation) heap_release(heap);
    return heap->allocation;
}

void heap_release(Heap *heap)
{
    release_memory((uint8_t *)heap->lengths, record_bytes(heap));
    heap->lengths = NULL;
}

// The first free run of units at or after `start`, which is not inside a piece; or UINT64_MAX.
static uint64_t find_run(const Heap *heap, uint64_t start, uint64_t length)
{
    for (uint64_t at = start; at < heap->bytes / UNIT;) {
        if (heap->lengths[at]) {
            start = at += heap->lengths[at];
        } else if (++at - start == length) {
            return start;
        }
    }
    return UINT64_MAX;
}

uint64_t heap_take(Heap *heap, uint64_t bytes)
{
    if (bytes > heap->bytes || bytes / UNIT >= UINT32_MAX) return 0;
    uint64_t length = bytes ? (bytes + UNIT - 1) / UNIT : 1, start = find_run(heap, heap->cursor, length);
    if (start == UINT64_MAX) start = find_run(heap, 0, length);
    if (start == UINT64_MAX) return 0;
    heap->lengths[start] = (uint32_t)length;
    heap->cursor = start + length;
    return heap->allocation->address + start * UNIT;
}

bool heap_give_back(Heap *heap, uint64_t address)
{
    uint64_t offset = address - heap->allocation->address;
    if (offset % UNIT || offset / UNIT >= heap->bytes / UNIT || !heap->lengths[offset / UNIT]) return false;
    heap->lengths[offset / UNIT] = 0;
    return true;
}
