// Barriers, and the instructions that exchange values in a warp. Lanes wait at one until the last member comes, which
// then gives every member its result. A lane that has exited is no longer waited for.
#include "emu/warp/warp.h"

static uint32_t count_bits(uint32_t mask)
{
    return (uint32_t)__builtin_popcount(mask);
}

static void give_votes(Warp *warp, const Path *path, const Barrier *barrier)
{
    BarrierMode mode = path->step->instruction->operation.mode;
    uint32_t result = mode == BARRIER_COUNT ? barrier->votes
                      : mode == BARRIER_ALL ? barrier->votes == barrier->voters
                                            : barrier->votes > 0;
    WarpFrame *running = warp->frame;
    enter_frame(warp, path->frame);
    FOR_EACH_LANE (lane, path->lanes) write_lane(warp, path->step->result, lane, result);
    enter_frame(warp, running);
}

// Returns the step at which the lanes waited, if any did.
static const Step *release_warp(Warp *warp, uint32_t number)
{
    const Barrier *barrier = &warp->block->barriers[number];
    const Step *step = NULL;
    for (Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (path->state != PATH_BARRIER || path->barrier != number) continue;
        if (path->step->result.bits) give_votes(warp, path, barrier);
        step = path->step++;
        path->state = PATH_READY;
        path->barrier = 0;
    }
    return step;
}

// The hardware counts whole warps, however few of their lanes are live.
static void try_barrier(Warp *warp, uint32_t number)
{
    ResidentBlock *block = warp->block;
    Barrier *barrier = &block->barriers[number];
    const Grid *grid = warp->worker->grid;
    bool has_all = !(block->live & ~barrier->warps);
    if (barrier->expected) {
        uint32_t gone = has_all ? grid->warp_count - count_bits(block->live | barrier->warps) : 0;
        has_all = (count_bits(barrier->warps) + gone) * WARP_THREADS >= barrier->expected;
    }
    if (!has_all) return;
    const Step *step = NULL;
    FOR_EACH_LANE (index, barrier->warps) {
        const Step *waited = release_warp(&block->warps[index], number);
        if (waited) step = waited;
    }
    block->ready |= barrier->warps & block->live;
    if (grid->setup->watcher && step) watch_block(block, SYNC_BARRIER, step, barrier->warps);
    block->used_barriers &= ~(UINT32_C(1) << number);
    *barrier = (Barrier){0};
}

static void try_arrival(Warp *warp, uint32_t number)
{
    if (warp->live & ~warp->arriving[number]) return;
    warp->arriving[number] = 0;
    warp->arriving_barriers &= ~(UINT32_C(1) << number);
    warp->block->barriers[number].warps |= UINT32_C(1) << warp->index;
    warp->block->used_barriers |= UINT32_C(1) << number;
    try_barrier(warp, number);
}

const Step *run_barrier(Warp *warp, const Step *step)
{
    uint32_t lane = first_lane(warp->active), number = read_lane(warp, step->source[0], lane) % BLOCK_BARRIERS;
    Barrier *barrier = &warp->block->barriers[number];
    barrier->expected = (uint32_t)read_lane(warp, step->source[1], lane);
    if (step->result.bits) {
        barrier->voters += count_bits(warp->active);
        FOR_EACH_LANE (voter, warp->active) barrier->votes += read_lane(warp, step->source[2], voter) != 0;
    }
    bool waits = step->instruction->operation.mode != BARRIER_ARRIVE;
    park(warp, waits ? (Path){step, warp->frame, warp->active, PATH_BARRIER, (uint8_t)number}
                     : (Path){step + 1, warp->frame, warp->active, PATH_READY, 0});
    warp->arriving[number] |= warp->active;
    warp->arriving_barriers |= UINT32_C(1) << number;
    try_arrival(warp, number);
    return NULL;
}

// If all that is left of the block comes at once, nothing need wait.
const Step *run_block_barrier(Gang *gang, const Step *step)
{
    const ResidentBlock *block = gang->warps[0]->block;
    uint32_t missing = block->live;
    FOR_EACH_WARP (warp, gang)
        if (warp->active == warp->live) missing &= ~(UINT32_C(1) << warp->index);
    return missing || block->used_barriers ? step_each_warp(gang, step, run_barrier) : step + 1;
}

// What the lanes bring to a collective.
typedef struct {
    uint32_t lanes;
    uint32_t members[WARP_THREADS];
    uint64_t values[WARP_THREADS];
} Rendezvous;

static Place members_place(const Step *step)
{
    return step->sources[step->instruction->source_count - 1];
}

static void bring(Rendezvous *rendezvous, const Warp *warp, const Step *step, uint32_t lanes)
{
    rendezvous->lanes |= lanes;
    FOR_EACH_LANE (lane, lanes) {
        rendezvous->members[lane] = (uint32_t)read_lane(warp, members_place(step), lane) | UINT32_C(1) << lane;
        rendezvous->values[lane] = read_lane(warp, step->source[0], lane);
    }
}

static uint32_t lanes_with(const Rendezvous *rendezvous, uint32_t among, uint64_t value)
{
    uint32_t lanes = 0;
    FOR_EACH_LANE (lane, among) lanes |= (uint32_t)(rendezvous->values[lane] == value) << lane;
    return lanes;
}

static uint64_t combine(const Rendezvous *rendezvous, Operation operation, uint32_t among)
{
    operation.op = operation.mode;
    uint64_t pair[MAX_PURE_SOURCES] = {rendezvous->values[first_lane(among)]};
    FOR_EACH_LANE (lane, among & (among - 1)) {
        pair[1] = rendezvous->values[lane];
        pair[0] = operation_evaluate(operation, pair);
    }
    return pair[0];
}

// What a lane that takes no part gives is undefined.
static void answer_shuffle(const Rendezvous *rendezvous, Warp *warp, const Step *step, uint32_t lanes)
{
    FOR_EACH_LANE (lane, lanes) {
        uint32_t other;
        bool in_range = shuffle_lane(step->instruction->operation.mode, lane, read_lane(warp, step->source[1], lane),
                                     read_lane(warp, step->source[2], lane), &other);
        write_lane(warp, step->result, lane, rendezvous->values[rendezvous->lanes >> other & 1 ? other : lane]);
        if (step->instruction->result_count > 1) write_lane(warp, step->results[1], lane, in_range);
    }
}

static void answer(const Rendezvous *rendezvous, Warp *warp, const Step *step, uint32_t lanes)
{
    Operation operation = step->instruction->operation;
    if (operation.op == OP_BARRIER) return;
    if (operation.op == OP_SHUFFLE) {
        answer_shuffle(rendezvous, warp, step, lanes);
        return;
    }
    uint32_t known = 0; // the members for which `result` holds
    uint64_t result = 0;
    FOR_EACH_LANE (lane, lanes) {
        uint32_t among = rendezvous->members[lane] & rendezvous->lanes;
        if (operation.op == OP_MATCH) {
            result = tally_lanes(operation, lanes_with(rendezvous, among, rendezvous->values[lane]), among);
        } else if (among != known) {
            result = operation.op == OP_VOTE ? tally_lanes(operation, lanes_with(rendezvous, among, 1), among)
                                             : combine(rendezvous, operation, among);
        }
        known = among;
        write_lane(warp, step->result, lane, result);
        if (step->instruction->result_count > 1) write_lane(warp, step->results[1], lane, result != 0);
    }
}

static void show_collective(const Rendezvous *rendezvous, const Warp *warp, const Step *step)
{
    for (uint32_t left = warp->worker->grid->setup->watcher ? rendezvous->lanes : 0, group; left; left &= ~group) {
        group = rendezvous->members[first_lane(left)] & rendezvous->lanes;
        watch_warp(warp, SYNC_WARP, step, group);
    }
}

static bool waits_at_like(const Path *path, Operation operation)
{
    if (path->state != PATH_MEETING) return false;
    return path->step->instruction->operation.op == operation.op &&
           path->step->instruction->operation.mode == operation.mode;
}

// Lanes may meet at different instructions, as long as those are of one kind and name the same members.
static uint32_t satisfied_lanes(const Rendezvous *rendezvous, uint32_t live)
{
    uint32_t satisfied = 0;
    for (uint32_t left = rendezvous->lanes, same; left; left &= ~same) {
        uint32_t members = rendezvous->members[first_lane(left)] & live;
        same = 0;
        FOR_EACH_LANE (lane, left) same |= (uint32_t)((rendezvous->members[lane] & live) == members) << lane;
        if (same == members) satisfied |= same;
    }
    return satisfied;
}

// Returns whether any lanes went on. No path may be running.
static bool try_collective(Warp *warp, const Step *step)
{
    Operation operation = step->instruction->operation;
    Rendezvous rendezvous = {0};
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++) {
        if (!waits_at_like(path, operation)) continue;
        enter_frame(warp, path->frame);
        bring(&rendezvous, warp, path->step, path->lanes);
    }
    rendezvous.lanes = satisfied_lanes(&rendezvous, warp->live);
    for (uint32_t i = warp->path_count; i--;) {
        Path path = warp->paths[i];
        if (path.state != PATH_MEETING || !(path.lanes & rendezvous.lanes)) continue;
        enter_frame(warp, path.frame);
        answer(&rendezvous, warp, path.step, path.lanes & rendezvous.lanes);
        warp->paths[i].lanes &= ~rendezvous.lanes;
        if (!warp->paths[i].lanes) warp->paths[i] = warp->paths[--warp->path_count];
        park(warp, (Path){path.step + 1, path.frame, path.lanes & rendezvous.lanes, PATH_READY, 0});
    }
    show_collective(&rendezvous, warp, step);
    return rendezvous.lanes;
}

const Step *run_collective(Warp *warp, const Step *step)
{
    Rendezvous rendezvous;
    rendezvous.lanes = 0;
    bring(&rendezvous, warp, step, warp->active);
    uint32_t wanted = 0;
    FOR_EACH_LANE (lane, warp->active) wanted |= rendezvous.members[lane];
    if (wanted & warp->live & ~warp->active) {
        park(warp, (Path){step, warp->frame, warp->active, PATH_MEETING, 0});
        try_collective(warp, step);
        return NULL;
    }
    answer(&rendezvous, warp, step, warp->active);
    show_collective(&rendezvous, warp, step);
    return step + 1;
}

const Step *run_active_mask(Warp *warp, const Step *step)
{
    FOR_EACH_LANE (lane, warp->active) write_lane(warp, step->result, lane, warp->active);
    return step + 1;
}

static void try_gathering(Warp *warp)
{
    if (warp->path_count == 1 && warp->paths->state == PATH_GATHERING) warp->paths->state = PATH_READY;
}

bool gather_warp(Warp *warp, const Step *step)
{
    if (warp->active == warp->live) {
        watch_warp(warp, SYNC_WARP, step, warp->live);
        return true;
    }
    park(warp, (Path){step, warp->frame, warp->active, PATH_GATHERING, 0});
    try_gathering(warp);
    return false;
}

void complete_waits(Warp *warp)
{
    for (uint32_t i = 0; i < warp->path_count; i++)
        if (warp->paths[i].state == PATH_MEETING && try_collective(warp, warp->paths[i].step)) i = UINT32_MAX; // again
    try_gathering(warp);
    FOR_EACH_LANE (number, warp->arriving_barriers) try_arrival(warp, number);
    FOR_EACH_LANE (number, warp->live ? 0 : warp->block->used_barriers) try_barrier(warp, number);
}
