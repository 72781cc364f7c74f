// Sets a block up, and gives its warps their turns.
#include <xxhash.h>

#include "emu/warp/device_state.h"
#include "emu/warp/warp.h"

// A vector load may read this far past the end of shared memory.
enum { SHARED_PADDING = 256 };

#define SHADOW_ROOM UINT64_C(0x10000000)

static uint64_t other_special(const Warp *warp, OtherSpecial special)
{
    const Grid *grid = warp->worker->grid;
    uint64_t workspace = grid->setup->is_cooperative ? grid->device->workspace->address : 0;
    switch (special) {
    case OTHER_ONE: return 1;
    case OTHER_MULTIPROCESSOR: return warp->block->number % MULTIPROCESSORS;
    case OTHER_MULTIPROCESSOR_COUNT: return MULTIPROCESSORS;
    case OTHER_WARP_COUNT: return emulated_multiprocessor()->warps;
    case OTHER_GRID_NUMBER: return grid->device->launches;
    case OTHER_SHARED_BYTES: return grid->shared_bytes - grid->plan->program->reserved_shared_bytes;
    case OTHER_ALL_SHARED_BYTES: return grid->shared_bytes;
    case OTHER_WORKSPACE_HIGH: return workspace >> 32;
    case OTHER_WORKSPACE_LOW: return workspace & UINT32_MAX;
    default: return 0;
    }
}

static uint64_t read_special(const Warp *warp, const Operand *special, uint32_t lane)
{
    const GridSetup *setup = warp->worker->grid->setup;
    if (special->index == SPECIAL_OTHER) return other_special(warp, (OtherSpecial)special->value);
    return special_value(special->index, setup->grid, setup->block, warp->block->index,
                         warp->index * WARP_THREADS + lane, setup->dynamic_shared_bytes);
}

static void run_prologue(Warp *warp, Variance variance)
{
    const Prologue *prologue = &warp->worker->grid->plan->prologues[variance];
    for (uint32_t i = 0; i < prologue->presets.count; i++) {
        const Preset *preset = &prologue->presets.items[i];
        if (variance == VARIES_BY_THREAD) {
            FOR_EACH_LANE (lane, ALL_LANES)
                write_lane(warp, preset->place, lane, read_special(warp, &preset->operand, lane));
        } else {
            fill_lanes(place_at(warp, preset->place), preset->place.bits, read_special(warp, &preset->operand, 0));
        }
    }
    warp->active = ALL_LANES;
    Gang alone;
    alone.count = 1;
    alone.limit = NULL;
    alone.warps[0] = warp;
    for (uint32_t i = 0; i < prologue->steps.count; i++)
        prologue->steps.items[i].run(&alone, &prologue->steps.items[i]);
}

static uint64_t all_local_bytes(const Grid *grid)
{
    return grid->local_bytes * grid->warp_count * WARP_THREADS;
}

static void make_warp(Worker *worker, ResidentBlock *block, uint32_t index)
{
    const Grid *grid = worker->grid;
    const Plan *plan = grid->plan;
    Warp *warp = &block->warps[index];
    warp->banks[BANK_WARP] = allocate_bank(&worker->arena, plan->bank_bytes[BANK_WARP]);
    warp->banks[BANK_BLOCK] = block->bank;
    warp->banks[BANK_CONSTANT] = plan->constants;
    warp->block = block;
    warp->worker = worker;
    warp->shared = block->shared;
    warp->shared_bytes = grid->shared_bytes;
    warp->index = index;
    if (block->local) warp->local = block->local + grid->local_bytes * index * WARP_THREADS;
    warp->kernel_frame.routine = plan->routines;
    warp->kernel_frame.registers = allocate_bank(&worker->arena, plan->routines->register_bytes);
    enter_frame(warp, &warp->kernel_frame);
    if (index == 0) run_prologue(warp, VARIES_NEVER);
    run_prologue(warp, VARIES_BY_THREAD);
}

ResidentBlock *block_make(Worker *worker)
{
    const Grid *grid = worker->grid;
    ResidentBlock *block = ARENA_NEW(&worker->arena, ResidentBlock, 1);
    LIST_PUSH(&worker->arena, worker->blocks, block);
    block->shadow_arena.out_of_memory = &worker->out_of_memory;
    block->shared = allocate_bank(&worker->arena, grid->shared_bytes + SHARED_PADDING);
    block->bank = allocate_bank(&worker->arena, grid->plan->bank_bytes[BANK_BLOCK]);
    block->warps = allocate_bank(&worker->arena, grid->warp_count * sizeof(Warp));
    if (grid->local_bytes && !(block->local = reserve_memory(all_local_bytes(grid)))) longjmp(worker->out_of_memory, 1);
    for (uint32_t i = 0; i < grid->warp_count; i++) make_warp(worker, block, i);
    return block;
}

void block_discard(const Worker *worker, ResidentBlock *block)
{
    release_memory(block->local, all_local_bytes(worker->grid));
    arena_release(&block->shadow_arena);
}

static void find_index(ResidentBlock *block, uint64_t number, const uint32_t shape[3])
{
    bool is_next_in_row = number == block->number + 1 && block->index[0] + 1 < shape[0];
    block->index[0]++;
    for (unsigned axis = 0; !is_next_in_row && axis < 3; axis++) block->index[axis] = coordinate(number, shape, axis);
    block->number = number;
}

void block_start(Worker *worker, ResidentBlock *block, uint64_t number)
{
    const Grid *grid = worker->grid;
    find_index(block, number, grid->setup->grid);
    block->ready = block->live = (uint32_t)low_mask(grid->warp_count);
    FOR_EACH_LANE (barrier, block->used_barriers) block->barriers[barrier] = (Barrier){0};
    block->used_barriers = 0;
    if (grid->shared_bytes) memset(block->shared, 0, grid->shared_bytes);
    for (uint32_t i = 0; i < grid->warp_count; i++) {
        Warp *warp = &block->warps[i];
        warp->live = (uint32_t)low_mask(grid->thread_count - i * WARP_THREADS);
        warp->trips = TURN_TRIPS;
        warp->checks = 0;
        warp->step = NULL;
        warp->path_count = 1;
        warp->paths[0] = (Path){grid->plan->routines->steps, &warp->kernel_frame, warp->live, PATH_READY, 0};
    }
    run_prologue(block->warps, VARIES_BY_BLOCK);
    if (!grid->setup->watcher) return;
    arena_release(&block->shadow_arena);
    block->shadows = (Memory){.arena = &block->shadow_arena, .room = SHADOW_ROOM};
    watch_block(block, SYNC_BLOCK_START, NULL, block->live);
}

// A hash of the warp's state: one that is unchanged by an idle turn is stuck. The order of the paths does not count.
static uint64_t fingerprint(const Warp *warp)
{
    uint64_t sum = 0;
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        uint64_t hash = (uintptr_t)path->step ^ (uint64_t)path->lanes << 32;
        const WarpFrame *frame = path->frame;
        if (path->state == PATH_READY) {
            hash = XXH3_64bits_withSeed(frame->registers, frame->routine->register_bytes, hash);
            FOR_EACH_LANE (lane, warp->local ? path->lanes : 0)
                hash = XXH3_64bits_withSeed(local_memory(warp, lane),
                                            frame->base + frame->routine->function->frame_bytes, hash);
        }
        sum += hash;
    }
    return sum;
}

// After a turn in which a path yielded.
static void review_turn(Warp *warp)
{
    ResidentBlock *block = warp->block;
    for (Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->state == PATH_YIELDED) path->state = PATH_READY;
    uint64_t before = warp->fingerprint;
    warp->fingerprint = warp->changed ? 0 : fingerprint(warp);
    block->is_idle |= !warp->changed;
    block->is_stuck &= !warp->changed && warp->fingerprint == before;
    warp->polled = warp->changed = warp->has_yielded = false;
}

void block_take_round(ResidentBlock *block)
{
    const Grid *grid = block->warps->worker->grid;
    // Under a watcher each warp runs alone, since warps that keep in step would hide a missing barrier.
    uint32_t yielded = 0, together = grid->setup->watcher ? 1 : UINT32_MAX;
    block->is_idle = false;
    block->is_stuck = true;
    while (block->ready & ~yielded) {
        for (uint32_t left = block->ready & ~yielded, members; left; left &= ~members) {
            members = left & together << first_lane(left);
            warps_take_turn(block, members);
            FOR_EACH_LANE (index, members) {
                block->is_stuck &= block->warps[index].has_yielded;
                if (!block->warps[index].has_yielded) continue;
                yielded |= UINT32_C(1) << index;
                review_turn(&block->warps[index]);
            }
        }
        if (atomic_load_explicit(&grid->has_faulted, memory_order_relaxed)) return;
    }
    if (block->live && !block->ready) raise_block_fault(block, FAULT_DEADLOCK);
    if (!block->live) watch_block(block, SYNC_BLOCK_END, NULL, 0);
}
