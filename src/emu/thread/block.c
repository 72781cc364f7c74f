#include "emu/thread/block.h"

#include "emu/thread/thread.h"

// A turn is long enough to be cheap, and to show that a thread is spinning.
enum { TURN_STEPS = 4096 };

EmulatedBlock *block_create(Arena *arena, const BlockSetup *setup)
{
    UnsignedWide threads = (UnsignedWide)setup->block[0] * setup->block[1] * setup->block[2];
    if (threads == 0 || threads > MAX_BLOCK_THREADS) return NULL;
    EmulatedBlock *block = ARENA_NEW(arena, EmulatedBlock, 1);
    block->setup = *setup;
    block->arena = arena;
    block->scratch = (Memory){.arena = arena, .room = setup->room};
    block->thread_count = block->live_count = (uint32_t)threads;
    block->threads = ARENA_NEW(arena, Thread *, block->thread_count);
    block->last_run = block->thread_count - 1;
    for (uint32_t first = 0; first < block->thread_count; first += WARP_THREADS) {
        LaneMasks *warp = &block->warps[first / WARP_THREADS];
        warp->live = warp->ready = (uint32_t)low_mask(block->thread_count - first);
    }
    return block;
}

Thread *block_thread(EmulatedBlock *block, uint32_t index)
{
    if (!block->threads[index]) block->threads[index] = thread_start(block, index);
    return block->threads[index];
}

static RunStatus block_status(const EmulatedBlock *block)
{
    return block->fault.kind ? RUN_FAULTED : block->setup.steps ? RUN_GOING : RUN_OUT_OF_STEPS;
}

static uint32_t warp_count(const EmulatedBlock *block)
{
    return (block->thread_count + WARP_THREADS - 1) / WARP_THREADS;
}

static void wake_spinning_threads(EmulatedBlock *block)
{
    if (!block->has_spinning || block->spun_at == block_version(block)) return;
    block->has_spinning = false;
    for (uint32_t i = 0; i < warp_count(block); i++) {
        block->warps[i].ready |= block->warps[i].spinning;
        block->warps[i].spinning = 0;
    }
}

// The first ready thread after the one that ran last, going round `count` warps from `first`; or NO_INDEX.
static uint32_t next_ready(const EmulatedBlock *block, uint32_t first, uint32_t count)
{
    uint32_t start = block->last_run + 1 - first * WARP_THREADS;
    if (start >= count * WARP_THREADS) start = 0;
    uint32_t warp = start / WARP_THREADS, lanes = UINT32_MAX << start % WARP_THREADS;
    for (uint32_t i = 0; i <= count; i++, lanes = UINT32_MAX) {
        lanes &= block->warps[first + warp].ready;
        if (lanes) return (first + warp) * WARP_THREADS + (uint32_t)__builtin_ctz(lanes);
        if (++warp == count) warp = 0;
    }
    return NO_INDEX;
}

// The turn ends early once `waiter`, if there is one, can go on.
static void take_turn(EmulatedBlock *block, uint32_t index, const Thread *waiter)
{
    Thread *thread = block_thread(block, index);
    block->last_run = index;
    for (int i = 0; i < TURN_STEPS && block_status(block) == RUN_GOING && thread_is_ready(thread); i++) {
        thread_step(thread);
        if (waiter && thread_is_ready(waiter)) return;
    }
}

static bool spins_alone(const EmulatedBlock *block)
{
    const Thread *thread = block->watch.thread;
    return thread && thread_warp(thread)->spinning & thread_lane_bit(thread) && !block->watch.looked_outside;
}

RunStatus block_run(EmulatedBlock *block)
{
    while (block->live_count && block_status(block) == RUN_GOING) {
        wake_spinning_threads(block);
        uint32_t next = next_ready(block, 0, warp_count(block));
        if (next == NO_INDEX) return RUN_DEADLOCK;
        take_turn(block, next, NULL);
        if (spins_alone(block)) return RUN_ENDLESS;
    }
    return block->live_count || block->fault.kind ? block_status(block) : RUN_FINISHED;
}

RunStatus block_await(EmulatedBlock *block, Thread *thread)
{
    const LaneMasks *warp = thread_warp(thread);
    while (!block->fault.kind && !thread_is_ready(thread)) {
        if (!(warp->live & thread_lane_bit(thread))) return RUN_FINISHED;
        if (block->watch.thread == thread && spins_alone(block)) return RUN_ENDLESS;
        if (!block->setup.steps) break;
        wake_spinning_threads(block);
        if (thread_is_ready(thread)) break;
        bool needs_warp = warp->meeting & thread_lane_bit(thread) && warp->ready;
        uint32_t next =
            needs_warp ? next_ready(block, thread->index / WARP_THREADS, 1) : next_ready(block, 0, warp_count(block));
        if (next == NO_INDEX) return RUN_DEADLOCK;
        take_turn(block, next, thread);
    }
    return block_status(block);
}

RunStatus block_step(EmulatedBlock *block, Thread *thread)
{
    RunStatus status = block_await(block, thread);
    if (status != RUN_GOING) return status;
    thread_step(thread);
    return block->fault.kind ? RUN_FAULTED : RUN_GOING;
}
