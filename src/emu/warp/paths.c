// The flow of control within a warp. Its lanes diverge into paths at branches, and the path with the earliest step runs
// first, so that they reconverge as early as they can. A path that spins, as on a lock, yields to the others.
#include "emu/warp/warp.h"

// A warp that only polls memory yields at its first check. One that also writes, or does not poll, after so many.
enum { BUSY_POLLING_CHECKS = 16, COMPUTING_CHECKS = 4096 };

void park(Warp *warp, Path path)
{
    for (uint32_t i = 0; i < warp->path_count; i++) {
        Path *other = &warp->paths[i];
        if (other->step != path.step || other->frame != path.frame || other->state != path.state) continue;
        if (other->barrier != path.barrier) continue;
        other->lanes |= path.lanes;
        return;
    }
    warp->paths[warp->path_count++] = path;
}

// Parks some of the running lanes, ready to go on from a later step.
static void leave_behind(Warp *warp, const Step *step, uint32_t lanes)
{
    park(warp, (Path){step, warp->frame, lanes, PATH_READY, 0});
    warp->active &= ~lanes;
    if (step < warp->limit) warp->limit = step;
}

const Step *resume_path(Warp *warp)
{
    Path *best = NULL, *end = warp->paths + warp->path_count;
    for (Path *path = warp->paths; path < end; path++)
        if (path->state == PATH_READY && (!best || runs_before(path->frame, path->step, best->frame, best->step)))
            best = path;
    if (!best) return NULL;
    const Step *step = best->step;
    warp->active = best->lanes;
    enter_frame(warp, best->frame);
    warp->limit = warp->frame->routine->end;
    *best = *--end;
    for (Path *path = end; path-- > warp->paths;) {
        if (path->state != PATH_READY || path->frame != warp->frame) continue;
        if (path->step == step) {
            warp->active |= path->lanes;
            *path = *--end;
        } else if (path->step < warp->limit) {
            warp->limit = path->step;
        }
    }
    warp->path_count = (uint32_t)(end - warp->paths);
    return step;
}

// The running path is about to go round a loop once more, from `step`. Returns NULL if it yields instead.
static __attribute__((noinline)) const Step *check_for_yield(Warp *warp, const Step *branch, const Step *step)
{
    warp->trips = TURN_TRIPS;
    if (grid_must_end(warp->worker->grid))
        return raise_fault(warp, branch, first_lane(warp->active), (GridFault){.kind = FAULT_STOPPED});
    uint32_t period = !warp->polled ? COMPUTING_CHECKS : warp->changed ? BUSY_POLLING_CHECKS : 1;
    if (++warp->checks < period) {
        warp->polled = warp->changed = false;
        return step;
    }
    warp->checks = 0;
    warp->has_yielded = true;
    park(warp, (Path){step, warp->frame, warp->active, PATH_YIELDED, 0});
    return NULL;
}

static const Step *go_back(Warp *warp, const Step *branch, const Step *target)
{
    return --warp->trips ? target : check_for_yield(warp, branch, target);
}

static const Step *jump_forwards(Gang *gang, const Step *step)
{
    (void)gang;
    return step->target;
}

static const Step *warp_jumps_back(Warp *warp, const Step *step)
{
    return go_back(warp, step, step->target);
}

static const Step *warp_branches_on(Warp *warp, const Step *step)
{
    uint32_t taken = passing_lanes(warp, step, step->source[0]);
    if (taken == warp->active) return step->target;
    if (taken) leave_behind(warp, step->target, taken);
    return step + 1;
}

static const Step *warp_branches_back(Warp *warp, const Step *step)
{
    uint32_t taken = passing_lanes(warp, step, step->source[0]);
    if (!taken) return step + 1;
    if (taken != warp->active) leave_behind(warp, step + 1, warp->active & ~taken);
    return go_back(warp, step, step->target);
}

GANG_FUNCTION(jump_backwards, warp_jumps_back)
GANG_FUNCTION(branch_forwards, warp_branches_on)
GANG_FUNCTION(branch_backwards, warp_branches_back)

GangFunction *choose_branch(const Step *step)
{
    if (step->instruction->guard == NO_INDEX) return step->target > step ? jump_forwards : jump_backwards;
    return step->target > step ? branch_forwards : branch_backwards;
}

const Step *run_branch_table(Warp *warp, const Step *step)
{
    const Step *first = NULL;
    uint32_t first_lanes = 0;
    FOR_EACH_LANE (lane, warp->active) {
        uint64_t choice = read_lane(warp, step->source[0], lane);
        if (choice >= step->instruction->source_count - 1U)
            return raise_fault(warp, step, lane, (GridFault){.kind = FAULT_BAD_JUMP, .address = choice});
        const Step *target = &warp->frame->routine->steps[step->sources[choice + 1].offset];
        if (!first || target < first) {
            if (first) leave_behind(warp, first, first_lanes);
            first = target;
            first_lanes = 0;
        }
        if (target == first) {
            first_lanes |= UINT32_C(1) << lane;
        } else {
            leave_behind(warp, target, UINT32_C(1) << lane);
        }
    }
    return first > step ? first : go_back(warp, step, first);
}
