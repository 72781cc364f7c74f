// A device's address space: where allocations are placed, and which one holds an address.
#include <string.h>
#include <sys/mman.h>

#include "emu/warp/device_state.h"

// Both ranges lie where Linux puts nothing of a program's, so no pointer of the host's is mistaken for the device's.
// Their digits are odd so that data is not either: 0x3c00 is a half's 1, and round numbers occur among indices.
#define DEVICE_ADDRESSES UINT64_C(0x11a75e000000)
#define VISIBLE_ADDRESSES UINT64_C(0x40b35e000000)
#define ADDRESSES_END UINT64_C(0x500000000000)
// Variables and the heap have the top of each range, so that the host's allocations get the same addresses whatever
// variables a build has.
#define OWN_ADDRESSES UINT64_C(0x3d6b5e000000)
#define CONSTANT_ADDRESSES (CONSTANT_RANGE + UINT64_C(0x6b5e000000))
#define OWN_VISIBLE_ADDRESSES UINT64_C(0x4cd95e000000)
// The least distance between allocations, which keeps an access past the end of one from landing in the next.
#define GAP UINT64_C(0x200000)
// Where another device of this process has taken an address, the next try is this much higher.
#define RETRY_STRIDE UINT64_C(0x4000000000)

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

void device_start_allocations(Device *device)
{
    device->next_address = DEVICE_ADDRESSES;
    device->next_host_address = VISIBLE_ADDRESSES;
    device->next_own_address = OWN_ADDRESSES;
    device->next_own_host_address = OWN_VISIBLE_ADDRESSES;
    device->next_constant_address = CONSTANT_ADDRESSES;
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

static Allocation *adopt(Device *device, AllocationKind kind, uint64_t *next, uint8_t *host, uint64_t bytes)
{
    if (!host) return NULL;
    Allocation *allocation = record(device, (Allocation){.address = *next, .bytes = bytes, .host = host, .kind = kind});
    if (!allocation) release_memory(host, bytes);
    *next += ((bytes + GAP - 1) / GAP + 1) * GAP;
    return allocation;
}

static bool fits(uint64_t address, uint64_t bytes, uint64_t end)
{
    return address < end && bytes < end - address;
}

Allocation *device_allocate_visible(Device *device, AllocationKind kind, uint64_t bytes)
{
#ifdef __SANITIZE_THREAD__ // which keeps these addresses for itself
    uint8_t *anywhere = reserve_memory(bytes);
    return adopt(device, kind, &(uint64_t){(uintptr_t)anywhere}, anywhere, bytes);
#endif
    bool is_own = kind == ALLOCATION_VARIABLE;
    uint64_t *next = is_own ? &device->next_own_host_address : &device->next_host_address;
    uint64_t end = is_own ? ADDRESSES_END : OWN_VISIBLE_ADDRESSES - 2 * GAP;
    for (uint64_t address = *next; fits(address, bytes, end); address += RETRY_STRIDE) {
        uint8_t *host = map(address, bytes);
        if (!host) continue;
        *next = address;
        return adopt(device, kind, next, host, bytes);
    }
    return NULL;
}

Allocation *device_allocate(Device *device, AllocationKind kind, uint64_t bytes)
{
    if (kind == ALLOCATION_PINNED || kind == ALLOCATION_MANAGED) return device_allocate_visible(device, kind, bytes);
    bool is_own = kind != ALLOCATION_DEVICE;
    uint64_t *next = is_own ? &device->next_own_address : &device->next_address;
    if (!fits(*next, bytes, (is_own ? CONSTANT_RANGE : OWN_ADDRESSES) - 2 * GAP)) return NULL;
    return adopt(device, kind, next, reserve_memory(bytes), bytes);
}

Allocation *device_allocate_constant(Device *device, uint64_t bytes)
{
    if (!fits(device->next_constant_address, bytes, CONSTANT_RANGE + CONSTANT_RANGE_BYTES)) return NULL;
    return adopt(device, ALLOCATION_VARIABLE, &device->next_constant_address, reserve_memory(bytes), bytes);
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
