// What a watcher is shown besides accesses: where threads synchronise, and the exact values that shadow the machine's.
#include "emu/warp/warp.h"

static const Watcher *watcher_of(const Warp *warp)
{
    return warp->worker->grid->setup->watcher;
}

// `operand` may be NULL.
Shadowed read_shadow(const Warp *warp, Place place, const Operand *operand, uint32_t lane)
{
    uint64_t bits = read_lane(warp, place, lane);
    if (place.has_shadows)
        return shadows_at(warp, place)[lane].bits == bits ? shadows_at(warp, place)[lane] : shadowed_raw(bits);
    if (!operand || operand->kind == OPERAND_REGISTER) return shadowed_raw(bits);
    return operand->kind == OPERAND_CONSTANT ? shadowed_constant(bits, place.bits)
                                             : shadowed_number((int64_t)bits, place.bits);
}

void write_shadowed(Warp *warp, Place place, uint32_t lane, Shadowed value)
{
    write_lane(warp, place, lane, value.bits);
    if (place.has_shadows) shadows_at(warp, place)[lane] = value;
}

static bool has_shadows(const Warp *warp, Space space)
{
    return watcher_of(warp) && watcher_of(warp)->evaluate && (space == SPACE_SHARED || space == SPACE_LOCAL);
}

// Shared memory is the first 4 GiB of the block's shadows, and each thread's local memory is one of the next.
static uint64_t shadow_address(const Warp *warp, uint32_t lane, Space space, uint64_t address)
{
    return space == SPACE_LOCAL ? address + ((uint64_t)(warp->index * WARP_THREADS + lane + 1) << 32) : address;
}

Shadowed load_shadow(const Warp *warp, uint32_t lane, Space space, uint64_t address, unsigned bytes, uint64_t bits)
{
    Scalar scalar;
    bool is_known = has_shadows(warp, space) &&
                    memory_scalar(&warp->block->shadows, shadow_address(warp, lane, space, address), &scalar);
    return is_known && scalar.bytes == bytes && scalar.value.bits == bits ? scalar.value : shadowed_raw(bits);
}

// If the shadows run out of room, values that are stored after that load as plain bits.
void store_shadow(Warp *warp, uint32_t lane, Space space, uint64_t address, unsigned bytes, Shadowed value)
{
    if (!has_shadows(warp, space)) return;
    bool is_data = value.flags & SHADOW_RAW && !value.cause && value.exact == value.bits;
    value.flags &= ~(uint32_t)SHADOW_CONSTANT;
    memory_write(&warp->block->shadows, shadow_address(warp, lane, space, address), bytes, value.bits,
                 is_data ? NULL : &value);
}

const Step *run_shadowed(Warp *warp, const Step *step)
{
    const Watcher *watcher = watcher_of(warp);
    const Instruction *instruction = step->instruction;
    FOR_EACH_LANE (lane, warp->active) {
        Shadowed sources[MAX_PURE_SOURCES] = {0};
        for (unsigned i = 0; i < instruction->source_count; i++)
            sources[i] = read_shadow(warp, step->sources[i], &instruction->sources[i], lane);
        ThreadPlace place = thread_place(warp, lane);
        write_shadowed(warp, step->result, lane, watcher->evaluate(watcher->context, &place, step->origin, sources));
    }
    return step + 1;
}

void watch_warp(const Warp *warp, SyncKind kind, const Step *step, uint32_t lanes)
{
    const Watcher *watcher = watcher_of(warp);
    if (!watcher || !watcher->sync) return;
    WatchedSync sync = {.kind = kind, .block_number = warp->block->number, .instruction = step->origin};
    sync.lanes[warp->index] = lanes;
    watcher->sync(watcher->context, &sync);
}

void watch_block(const ResidentBlock *block, SyncKind kind, const Step *step, uint32_t warps)
{
    const Watcher *watcher = watcher_of(block->warps);
    if (!watcher || !watcher->sync) return;
    WatchedSync sync = {.kind = kind, .block_number = block->number, .instruction = step ? step->origin : NULL};
    FOR_EACH_LANE (index, warps) sync.lanes[index] = block->warps[index].live;
    watcher->sync(watcher->context, &sync);
}
