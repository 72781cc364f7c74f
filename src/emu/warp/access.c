// Loads, stores and atomics, a lane at a time and with every check. The vector steps take the
// common cases, and leave the rest to these.
#include "emu/warp/warp.h"

enum { MAX_ACCESS_BYTES = 64 };

const MappedRange *find_region(Worker *worker, uint8_t hint, uint64_t address)
{
    MappedRange *region = &worker->hints[hint];
    if (address - region->address < region->bytes) return region;
    const Allocation *allocation = device_find(worker->grid->device, address);
    *region = allocation && allocation->host ? (MappedRange){allocation->address, allocation->bytes, allocation->host}
                                             : (MappedRange){0};
    return region;
}

static MappedRange region_of(const Warp *warp, const Step *step, uint32_t lane, const LaneAccess *access)
{
    const Grid *grid = warp->worker->grid;
    switch (access->space) {
    case SPACE_SHARED: return (MappedRange){0, grid->shared_bytes, warp->block->shared};
    case SPACE_LOCAL:
        return warp->local ? (MappedRange){0, local_top(warp), local_memory(warp, lane)} : (MappedRange){0};
    case SPACE_KERNEL:
        return (MappedRange){0, access->writes ? 0 : grid->plan->program->parameter_bytes,
                             (uint8_t *)grid->setup->parameters};
    default: return *find_region(warp->worker, step->hint, access->address);
    }
}

static void show_access(const Warp *warp, const Step *step, uint32_t lane, const LaneAccess *access,
                        const uint8_t *host)
{
    const Grid *grid = warp->worker->grid;
    const Watcher *watcher = grid->setup->watcher;
    // The arguments and results of calls are in local memory too.
    bool is_parameter =
        access->space == SPACE_KERNEL || (step->space == SPACE_LOCAL && step->origin->traits & TRAIT_PARAMETER);
    if (!watcher->access || is_parameter) return;
    ThreadPlace place = thread_place(warp, lane);
    WatchedAccess watched = {
        .place = &place,
        .instruction = step->origin,
        .space = access->space,
        .address = access->address,
        .bytes = access->bytes,
        .reads = access->reads,
        .writes = access->writes,
        .is_synchronising = step->synchronises,
        .allocation = access->space == SPACE_GLOBAL ? device_find(grid->device, access->address) : NULL,
        .before = host,
        .stored = access->stored,
        .pointer = access->pointer ? read_shadow(warp, *access->pointer, NULL, lane) : shadowed_raw(access->address),
    };
    watcher->access(watcher->context, &watched);
}

static void raise_access_fault(Warp *warp, const Step *step, uint32_t lane, const LaneAccess *access,
                               MappedRange region, bool is_inside)
{
    GridFault fault = {.kind = is_inside ? FAULT_MISALIGNED : FAULT_OUT_OF_BOUNDS,
                       .space = access->space,
                       .address = access->address,
                       .bytes = access->bytes,
                       .writes = access->writes};
    if (access->space == SPACE_GLOBAL) {
        const Device *device = warp->worker->grid->device;
        fault.allocation = device_nearest(device, access->address);
        if (device_find(device, access->address) && !fault.allocation->host) fault.kind = FAULT_FREED;
    } else {
        fault.space_bytes = region.bytes;
    }
    raise_fault(warp, step, lane, fault);
}

uint8_t *locate(Warp *warp, const Step *step, uint32_t lane, LaneAccess *access)
{
    access->space = resolve_space(access->space, &access->address);
    MappedRange region = region_of(warp, step, lane, access);
    uint64_t offset = access->address - region.address;
    bool is_inside = offset < region.bytes && access->bytes <= region.bytes - offset;
    uint8_t *host = is_inside && !(access->address & (access->alignment - 1)) ? region.host + offset : NULL;
    if (warp->worker->grid->setup->watcher) show_access(warp, step, lane, access, host);
    if (!host) raise_access_fault(warp, step, lane, access, region, is_inside);
    warp->changed |= access->writes && !access->reads && access->space != SPACE_LOCAL;
    warp->polled |= access->reads && step->synchronises;
    return host;
}

LaneAccess access_through(const Warp *warp, const Step *step, uint32_t lane, unsigned source, Space space)
{
    return (LaneAccess){.space = space,
                        .address = read_lane(warp, step->source[source], lane) + (uint64_t)step->offset,
                        .bytes = step->instruction->access_bytes,
                        .alignment = step->instruction->access_bytes,
                        .pointer = &step->source[source]};
}

static unsigned element_bytes(const Step *step)
{
    return type_bits(step->instruction->operation.type) / 8;
}

// Each is one access of the host's, so that no other worker sees half of it.
static uint64_t load_bits(const void *host, unsigned bytes)
{
    switch (bytes) {
    case 1: return __atomic_load_n((const uint8_t *)host, __ATOMIC_ACQUIRE);
    case 2: return __atomic_load_n((const uint16_t *)host, __ATOMIC_ACQUIRE);
    case 4: return __atomic_load_n((const uint32_t *)host, __ATOMIC_ACQUIRE);
    default: return __atomic_load_n((const uint64_t *)host, __ATOMIC_ACQUIRE);
    }
}

static void store_bits(void *host, unsigned bytes, uint64_t bits)
{
    switch (bytes) {
    case 1: __atomic_store_n((uint8_t *)host, (uint8_t)bits, __ATOMIC_RELEASE); break;
    case 2: __atomic_store_n((uint16_t *)host, (uint16_t)bits, __ATOMIC_RELEASE); break;
    case 4: __atomic_store_n((uint32_t *)host, (uint32_t)bits, __ATOMIC_RELEASE); break;
    default: __atomic_store_n((uint64_t *)host, bits, __ATOMIC_RELEASE); break;
    }
}

static bool swap_bits(void *host, unsigned bytes, uint64_t old, uint64_t bits)
{
    switch (bytes) {
    case 2: return __sync_bool_compare_and_swap((uint16_t *)host, (uint16_t)old, (uint16_t)bits);
    case 4: return __sync_bool_compare_and_swap((uint32_t *)host, (uint32_t)old, (uint32_t)bits);
    default: return __sync_bool_compare_and_swap((uint64_t *)host, old, bits);
    }
}

// A GPU makes an aligned vector's access as one, and CUB relies on that to hand over a value together with its flag.
static void lock_or_unlock_vector(const Warp *warp, const Step *step, const LaneAccess *access,
                                  int (*change)(pthread_mutex_t *))
{
    if (step->synchronises && access->space == SPACE_GLOBAL && access->bytes > element_bytes(step))
        change(&warp->worker->grid->vector_lock);
}

const Step *run_load(Warp *warp, const Step *step)
{
    unsigned bytes = element_bytes(step);
    FOR_EACH_LANE (lane, warp->active) {
        LaneAccess access = access_through(warp, step, lane, 0, step->space);
        access.reads = true;
        const uint8_t *host = locate(warp, step, lane, &access);
        if (!host) return NULL;
        lock_or_unlock_vector(warp, step, &access, pthread_mutex_lock);
        for (unsigned i = 0, at = 0; i < step->instruction->result_count; i++, at += bytes) {
            uint64_t bits = 0;
            if (access.space == SPACE_KERNEL) {
                memcpy(&bits, host + at, bytes); // the caller's parameters need not be aligned
            } else {
                bits = load_bits(host + at, bytes);
            }
            write_shadowed(warp, step->results[i], lane,
                           load_shadow(warp, lane, access.space, access.address + at, bytes, bits));
        }
        lock_or_unlock_vector(warp, step, &access, pthread_mutex_unlock);
    }
    return step + 1;
}

const Step *run_store(Warp *warp, const Step *step)
{
    const Instruction *instruction = step->instruction;
    unsigned bytes = element_bytes(step);
    FOR_EACH_LANE (lane, warp->active) {
        uint8_t stored[MAX_ACCESS_BYTES + sizeof(uint64_t)];
        for (unsigned i = 1, at = 0; i < instruction->source_count; i++, at += bytes)
            memcpy(stored + at, &(uint64_t){read_lane(warp, step->sources[i], lane)}, sizeof(uint64_t));
        LaneAccess access = access_through(warp, step, lane, 0, step->space);
        access.writes = true;
        access.stored = stored;
        uint8_t *host = locate(warp, step, lane, &access);
        if (!host) return NULL;
        lock_or_unlock_vector(warp, step, &access, pthread_mutex_lock);
        for (unsigned i = 1, at = 0; i < instruction->source_count; i++, at += bytes) {
            Shadowed value = read_shadow(warp, step->sources[i], &instruction->sources[i], lane);
            store_bits(host + at, bytes, value.bits);
            store_shadow(warp, lane, access.space, access.address + at, bytes, value);
        }
        lock_or_unlock_vector(warp, step, &access, pthread_mutex_unlock);
    }
    return step + 1;
}

// One atomic operation. Only global memory needs a compare-and-swap, since no other worker can reach the rest.
static uint64_t update(Warp *warp, Operation operation, uint8_t *host, uint64_t operand, uint64_t replacement)
{
    unsigned bytes = type_bits(operation.type) / 8;
    for (;;) {
        uint64_t old = load_bits(host, bytes), bits = operation_atomic(operation, old, operand, replacement);
        if (bits == old) return old;
        warp->changed = true;
        if (operation.space != SPACE_GLOBAL) store_bits(host, bytes, bits);
        if (operation.space != SPACE_GLOBAL || swap_bits(host, bytes, old, bits)) return old;
    }
}

// A compare-and-swap of several elements changes all of them or none. If none, gives what is there.
static bool swap_is_refused(const Warp *warp, const Step *step, uint32_t lane, const uint8_t *host, uint64_t *old)
{
    unsigned bytes = element_bytes(step), count = step->instruction->access_bytes / bytes;
    bool differs = false;
    for (unsigned i = 0; i < count; i++) {
        old[i] = load_bits(host + (size_t)i * bytes, bytes);
        differs |= old[i] != read_lane(warp, step->sources[1 + i], lane);
    }
    return differs;
}

const Step *run_atomic(Warp *warp, const Step *step)
{
    const Instruction *instruction = step->instruction;
    Operation operation = instruction->operation;
    unsigned bytes = element_bytes(step), count = instruction->access_bytes / bytes;
    unsigned replacements = operation.mode == ATOMIC_COMPARE_SWAP ? count : 0;
    FOR_EACH_LANE (lane, warp->active) {
        LaneAccess access = access_through(warp, step, lane, 0, step->space);
        access.reads = access.writes = true;
        uint8_t *host = locate(warp, step, lane, &access);
        if (!host) return NULL;
        operation.space = (uint8_t)access.space;
        uint64_t old[MAX_ACCESS_BYTES];
        lock_or_unlock_vector(warp, step, &access, pthread_mutex_lock);
        bool is_refused = replacements > 1 && swap_is_refused(warp, step, lane, host, old);
        for (unsigned i = 0; i < count && !is_refused; i++)
            old[i] = update(warp, operation, host + (size_t)i * bytes, read_lane(warp, step->sources[1 + i], lane),
                            read_lane(warp, step->sources[1 + replacements + i], lane));
        lock_or_unlock_vector(warp, step, &access, pthread_mutex_unlock);
        for (unsigned i = 0; i < count && i < instruction->result_count; i++)
            write_lane(warp, step->results[i], lane, old[i]);
    }
    return step + 1;
}
