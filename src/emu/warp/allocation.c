// A device's address space: where allocations are placed, and which one holds an address.
#include <string.h>
#include <sys/mman.h>

#include "emu/warp/device_state.h"

// The least distance between allocations, which keeps an access past the end of one from landing in the next.
#define GAP UINT64_C(0x200000)
// Where another device of this process has taken an address, the next try is this much higher.
#define RETRY_STRIDE UINT64_C(0x4000000000)

// These lie where Linux puts nothing of a program's, so no pointer of the host's is mistaken for the device's.
// Their digits are odd so that data is not either: 0x3c00 is a half's 1, and round numbers occur among indices.
static const struct {
    uint64_t start, end;
    bool is_visible;
} POOL_RANGES[POOLS] = {
    [POOL_BUFFERS] = {0x11a75e000000, 0x3d6b5e000000 - 2 * GAP, false},
    [POOL_VARIABLES] = {0x3d6b5e000000, CONSTANT_RANGE - 2 * GAP, false},
    [POOL_CONSTANTS] = {CONSTANT_RANGE + 0x6b5e000000, CONSTANT_RANGE + CONSTANT_RANGE_BYTES, false},
    [POOL_VISIBLE_BUFFERS] = {0x40b35e000000, 0x4cd95e000000 - 2 * GAP, true},
    [POOL_VISIBLE_VARIABLES] = {0x4cd95e000000, 0x500000000000, true},
};

static uint8_t *map(uint64_t address, uint64_t bytes)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED_NOREPLACE : 0);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address is the point
    void *memory = mmap((void *)address, bytes ? bytes : 1, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (memory == MAP_FAILED) return NULL;
    if (!address || (uintptr_t)memory == address) return memory;
    release_memory(memory, bytes); // an old kernel takes the address as a hint
    return NULL;
}

uint8_t *reserve_memory(uint64_t bytes)
{
    return map(0, bytes);
}

void release_memory(uint8_t *memory, uint64_t bytes)
{
    if (memory) munmap(memory, bytes ? bytes : 1);
}

// How many allocations start at or below the address.
static uint32_t count_below(const Device *device, uint64_t address)
{
    uint32_t low = 0, high = device->allocations.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (device->allocations.items[middle]->address <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static Allocation *record(Device *device, Allocation value)
{
    if (setjmp(device->out_of_memory)) return NULL;
    Allocation *allocation = arena_copy(&device->arena, &value, 1, sizeof value);
    uint32_t at = count_below(device, value.address);
    LIST_PUSH(&device->arena, device->allocations, allocation);
    Allocation **items = device->allocations.items;
    memmove(items + at + 1, items + at, (device->allocations.count - 1 - at) * sizeof(Allocation *));
    return items[at] = allocation;
}

static bool fits(uint64_t address, uint64_t bytes, uint64_t end)
{
    return address < end && bytes < end - address;
}

Allocation *device_allocate_in(Device *device, AddressPool pool, AllocationKind kind, uint64_t bytes)
{
    uint64_t start = POOL_RANGES[pool].start, address = start + device->used_addresses[pool];
    bool is_fixed = POOL_RANGES[pool].is_visible;
#ifdef __SANITIZE_THREAD__ // which keeps these addresses for itself
    is_fixed = false;
#endif
    uint8_t *host = NULL;
    for (; fits(address, bytes, POOL_RANGES[pool].end); address += RETRY_STRIDE) {
        host = map(is_fixed ? address : 0, bytes);
        if (host || !is_fixed) break;
    }
    if (!host) return NULL;
    device->used_addresses[pool] = address - start + ((bytes + GAP - 1) / GAP + 1) * GAP;
    if (POOL_RANGES[pool].is_visible) address = (uintptr_t)host;
    Allocation *allocation =
        record(device, (Allocation){.address = address, .bytes = bytes, .host = host, .kind = kind});
    if (!allocation) release_memory(host, bytes);
    return allocation;
}

Allocation *device_allocate(Device *device, AllocationKind kind, uint64_t bytes)
{
    AddressPool pool = kind == ALLOCATION_DEVICE ? POOL_BUFFERS : POOL_VARIABLES;
    if (kind == ALLOCATION_PINNED || kind == ALLOCATION_MANAGED) pool = POOL_VISIBLE_BUFFERS;
    return device_allocate_in(device, pool, kind, bytes);
}

Allocation *device_register(Device *device, void *host, uint64_t bytes)
{
    uint64_t address = (uintptr_t)host;
    if (!bytes || !fits(address, bytes, UINT64_MAX)) return NULL;
    uint32_t below = count_below(device, address + bytes - 1);
    const Allocation *last = below ? device->allocations.items[below - 1] : NULL;
    if (last && last->address + last->bytes > address) return NULL;
    return record(device,
                  (Allocation){.address = address, .bytes = bytes, .host = host, .kind = ALLOCATION_REGISTERED});
}

void device_free(Device *device, Allocation *allocation)
{
    if (!allocation->host) return;
    if (allocation->kind == ALLOCATION_REGISTERED) {
        // The host will use these addresses again.
        Allocation **items = device->allocations.items;
        uint32_t after = count_below(device, allocation->address);
        memmove(items + after - 1, items + after, (device->allocations.count-- - after) * sizeof(Allocation *));
    } else {
        release_memory(allocation->host, allocation->bytes);
    }
    allocation->host = NULL;
}

Allocation *device_find(const Device *device, uint64_t address)
{
    uint32_t below = count_below(device, address);
    Allocation *last = below ? device->allocations.items[below - 1] : NULL;
    return last && (address - last->address < last->bytes || address == last->address) ? last : NULL;
}

Allocation *device_nearest(const Device *device, uint64_t address)
{
    uint32_t below = count_below(device, address);
    Allocation *last = below ? device->allocations.items[below - 1] : NULL;
    Allocation *next = below < device->allocations.count ? device->allocations.items[below] : NULL;
    if (!last || !next) return last ? last : next;
    uint64_t end = last->address + last->bytes;
    return address < end || address - end <= next->address - address ? last : next;
}

uint8_t *device_bytes(const Device *device, uint64_t address, uint64_t bytes)
{
    const Allocation *allocation = device_find(device, address);
    if (!allocation || !allocation->host) return NULL;
    uint64_t offset = address - allocation->address;
    return bytes <= allocation->bytes - offset ? allocation->host + offset : NULL;
}

Allocation *const *device_allocations(const Device *device, uint32_t *count)
{
    *count = device->allocations.count;
    return device->allocations.items;
}
