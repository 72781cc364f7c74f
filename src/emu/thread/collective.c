// Barriers, and the instructions that exchange values in a warp. A thread waits at one until the last member comes,
// which then gives every member its result. A thread that has exited is no longer waited for.
#include "emu/thread/thread.h"

// The threads of a warp that have met, and their first sources.
typedef struct {
    uint32_t lanes;
    Thread *const *threads; // by lane
    Shadowed values[WARP_THREADS];
} Rendezvous;

static uint64_t source(const Thread *thread, unsigned index)
{
    return thread_read(thread, &thread->instruction->sources[index]);
}

static void give_result(Thread *thread, unsigned index, Shadowed value)
{
    if (index < thread->instruction->result_count) thread_write(thread, &thread->instruction->results[index], value);
}

static bool is_reduction(const Thread *thread)
{
    BarrierMode mode = thread->instruction->operation.mode;
    return mode == BARRIER_COUNT || mode == BARRIER_ALL || mode == BARRIER_ANY;
}

static void try_barrier(EmulatedBlock *block, uint32_t barrier)
{
    uint32_t arrived = block->arrived[barrier], expected = block->expected[barrier], votes = 0, voters = 0;
    if (!arrived || (arrived < block->live_count && (!expected || arrived < expected))) return;
    block->arrived[barrier] = 0;
    for (uint32_t i = 0; i < block->thread_count; i++) {
        const Thread *thread = block->threads[i];
        if (!thread || thread->barrier != barrier || !is_reduction(thread)) continue;
        voters++;
        votes += source(thread, 2) != 0;
    }
    for (uint32_t i = 0; i < block->thread_count; i++) {
        Thread *thread = block->threads[i];
        if (!thread || thread->barrier != barrier) continue;
        BarrierMode mode = thread->instruction->operation.mode;
        give_result(thread, 0,
                    shadowed_raw(mode == BARRIER_COUNT ? votes
                                 : mode == BARRIER_ALL ? votes == voters
                                                       : votes > 0));
        thread->barrier = NO_INDEX;
        thread_warp(thread)->ready |= thread_lane_bit(thread);
    }
}

static void shuffle(const Rendezvous *rendezvous, uint32_t lane)
{
    Thread *thread = rendezvous->threads[lane];
    uint32_t other;
    bool in_range =
        shuffle_lane(thread->instruction->operation.mode, lane, source(thread, 1), source(thread, 2), &other);
    // What a lane that takes no part gives is undefined.
    give_result(thread, 0, rendezvous->values[in_range && rendezvous->lanes >> other & 1 ? other : lane]);
    give_result(thread, 1, shadowed_raw(in_range));
}

// The lanes whose value is `wanted`: in the run itself, and on the machine.
static Shadowed lanes_with(const Rendezvous *rendezvous, Shadowed wanted, unsigned bits)
{
    Shadowed lanes = shadowed_raw(0);
    FOR_EACH_LANE (lane, rendezvous->lanes) {
        const Shadowed *value = &rendezvous->values[lane];
        lanes.exact |= (Wide)(((uint64_t)(value->exact ^ wanted.exact) & low_mask(bits)) == 0) << lane;
        lanes.bits |= (uint64_t)(value->bits == wanted.bits) << lane;
        if (!lanes.cause) lanes.cause = value->cause;
    }
    return lanes;
}

static void vote_or_match(const Rendezvous *rendezvous, uint32_t lane)
{
    Thread *thread = rendezvous->threads[lane];
    Operation operation = thread->instruction->operation;
    Shadowed result = operation.op == OP_VOTE
                          ? lanes_with(rendezvous, shadowed_raw(1), 1)
                          : lanes_with(rendezvous, rendezvous->values[lane], type_bits(operation.from));
    result.exact = tally_lanes(operation, (uint64_t)result.exact, rendezvous->lanes);
    result.bits = tally_lanes(operation, result.bits, rendezvous->lanes);
    if (result.exact == result.bits) result.cause = 0;
    give_result(thread, 0, result);
    give_result(thread, 1, shadowed_raw(result.exact != 0));
}

static void reduce(const Rendezvous *rendezvous, const Thread *first)
{
    Operation combine = first->instruction->operation;
    combine.op = combine.mode;
    Shadowed pair[MAX_PURE_SOURCES] = {rendezvous->values[first->index % WARP_THREADS]};
    FOR_EACH_LANE (lane, rendezvous->lanes & ~thread_lane_bit(first)) {
        pair[1] = rendezvous->values[lane];
        pair[0] = thread_evaluate(first, combine, pair);
    }
    FOR_EACH_LANE (lane, rendezvous->lanes) give_result(rendezvous->threads[lane], 0, pair[0]);
}

static void complete(Thread *const *threads, uint32_t lanes)
{
    const Thread *first = threads[__builtin_ctz(lanes)];
    Operation operation = first->instruction->operation;
    Rendezvous rendezvous;
    rendezvous.lanes = lanes;
    rendezvous.threads = threads;
    thread_warp(first)->meeting &= ~lanes;
    thread_warp(first)->ready |= lanes;
    if (operation.op == OP_BARRIER) return;
    if (operation.op == OP_ACTIVE_MASK) {
        FOR_EACH_LANE (lane, lanes) give_result(threads[lane], 0, shadowed_raw(lanes));
        return;
    }
    unsigned bits = operation.op == OP_VOTE ? 1 : type_bits(operation.from);
    FOR_EACH_LANE (lane, lanes)
        rendezvous.values[lane] = thread_read_shadowed(threads[lane], threads[lane]->instruction->sources, bits);
    if (operation.op == OP_REDUCE) {
        reduce(&rendezvous, first);
        return;
    }
    FOR_EACH_LANE (lane, lanes) (operation.op == OP_SHUFFLE ? shuffle : vote_or_match)(&rendezvous, lane);
}

// Threads may meet at different instructions, as long as those are of one kind and name the same members.
static bool meet_together(const Thread *a, const Thread *b)
{
    Operation x = a->instruction->operation, y = b->instruction->operation;
    if (x.op == OP_ACTIVE_MASK) return a->instruction == b->instruction;
    return x.op == y.op && x.mode == y.mode && a->members == b->members;
}

static Thread *const *warp_threads(const Thread *thread)
{
    return &thread->block->threads[thread->index - thread->index % WARP_THREADS];
}

// activemask names no members: it takes the threads that have come once no other of the warp can.
static void try_collective(const Thread *thread)
{
    const LaneMasks *warp = thread_warp(thread);
    bool takes_any = thread->instruction->operation.op == OP_ACTIVE_MASK;
    uint32_t needed = (thread->members & warp->live) | thread_lane_bit(thread), lanes = 0;
    if (takes_any ? warp->ready : needed & ~warp->meeting) return;
    FOR_EACH_LANE (lane, takes_any ? warp->meeting : needed)
        lanes |= (uint32_t)meet_together(thread, warp_threads(thread)[lane]) << lane;
    if (takes_any || lanes == needed) complete(warp_threads(thread), lanes);
}

static void try_collectives(const Thread *thread)
{
    const LaneMasks *warp = thread_warp(thread);
    FOR_EACH_LANE (lane, warp->meeting)
        if (warp->meeting >> lane & 1) try_collective(warp_threads(thread)[lane]);
}

void thread_leave(Thread *thread)
{
    try_collectives(thread);
    for (uint32_t barrier = 0; barrier < BLOCK_BARRIERS; barrier++) try_barrier(thread->block, barrier);
}

static void arrive_at_barrier(Thread *thread)
{
    EmulatedBlock *block = thread->block;
    uint32_t barrier = source(thread, 0) % BLOCK_BARRIERS;
    block->arrived[barrier]++;
    block->expected[barrier] = (uint32_t)source(thread, 1);
    if (thread->instruction->operation.mode != BARRIER_ARRIVE) {
        thread->barrier = barrier;
        thread_warp(thread)->ready &= ~thread_lane_bit(thread);
    }
    try_barrier(block, barrier);
}

void thread_meet(Thread *thread)
{
    const Instruction *instruction = thread->instruction;
    LaneMasks *warp = thread_warp(thread);
    thread->block->meetings++;
    if (instruction->operation.op == OP_BARRIER && instruction->operation.mode != BARRIER_WARP) {
        arrive_at_barrier(thread);
    } else {
        thread->members = instruction->source_count ? (uint32_t)source(thread, instruction->source_count - 1u) : 0;
        warp->ready &= ~thread_lane_bit(thread);
        warp->meeting |= thread_lane_bit(thread);
        try_collective(thread);
    }
    if (!warp->ready) try_collectives(thread);
}
