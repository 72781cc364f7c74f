// Ends a launch at its first fault, and says in which thread and at which instruction that was.
#include "emu/warp/warp.h"

void end_launch(Grid *grid, const GridFault *fault)
{
    pthread_mutex_lock(&grid->lock);
    if (!grid->fault.kind) grid->fault = *fault;
    atomic_store(&grid->has_faulted, true);
    pthread_mutex_unlock(&grid->lock);
}

ThreadPlace thread_place(const Warp *warp, uint32_t lane)
{
    ThreadPlace place = {.block_number = warp->block->number, .thread_number = warp->index * WARP_THREADS + lane};
    for (unsigned axis = 0; axis < 3; axis++) {
        place.block[axis] = warp->block->index[axis];
        place.thread[axis] = coordinate(place.thread_number, warp->worker->grid->setup->block, axis);
    }
    return place;
}

static const Instruction *user_instruction(const Step *step, const WarpFrame *frame)
{
    for (const Step *at = step; at; at = frame->call, frame = frame->caller)
        if (at->origin->place.file && !at->origin->place.in_toolkit) return at->origin;
    return step->origin;
}

const Step *raise_fault(Warp *warp, const Step *step, uint32_t lane, GridFault fault)
{
    Grid *grid = warp->worker->grid;
    fault.place = thread_place(warp, lane);
    fault.instruction = user_instruction(step, warp->frame);
    end_launch(grid, &fault);
    return NULL;
}

// A path that could run is the one that spins, and more telling than those that wait for it.
void raise_block_fault(ResidentBlock *block, FaultKind kind)
{
    Warp *warp = &block->warps[first_lane(block->ready & block->live ? block->ready & block->live : block->live)];
    const Path *chosen = warp->paths;
    for (const Path *path = warp->paths; path < warp->paths + warp->path_count; path++)
        if (path->state == PATH_READY) chosen = path;
    enter_frame(warp, chosen->frame);
    raise_fault(warp, chosen->step, first_lane(chosen->lanes), (GridFault){.kind = kind});
}
