// Runs the warps of a block side by side. Those at the same step form a gang and take it together, since finding a
// step's function costs the host more than running it for one warp. The gang that is furthest behind runs first.
#include "emu/warp/warp.h"

const Step *run_each(Gang *gang, const Step *step)
{
    return step_each_warp(gang, step, step->each);
}

const Step *run_guarded(Gang *gang, const Step *step)
{
    uint32_t lanes[MAX_BLOCK_WARPS];
    Gang passing;
    passing.count = 0;
    passing.limit = gang->limit;
    for (uint32_t i = 0; i < gang->count; i++) {
        Warp *warp = gang->warps[i];
        lanes[i] = warp->active;
        warp->active = passing_lanes(warp, step, step->guard);
        if (warp->active) passing.warps[passing.count++] = warp;
    }
    const Step *next = passing.count ? step->body(&passing, step) : step + 1;
    for (uint32_t i = 0; i < gang->count; i++) gang->warps[i]->active = lanes[i];
    return next;
}

static void run_gang(Gang *gang, const Step *step)
{
    uint64_t instructions = 0;
    do {
        instructions += step->weight;
        step = step->run(gang, step);
    } while (step && step < gang->limit);
    gang->warps[0]->worker->instructions += instructions * gang->count;
    if (!step) return;
    FOR_EACH_WARP (warp, gang) warp->step = step;
}

// Returns false if none of the warp's paths is ready.
static bool keep_running(Warp *warp)
{
    if (warp->step && warp->step < warp->limit) return true;
    if (warp->step) park(warp, (Path){warp->step, warp->frame, warp->active, PATH_READY, 0});
    warp->step = warp->path_count ? resume_path(warp) : NULL;
    if (!warp->step && !warp->has_yielded) warp->block->ready &= ~(UINT32_C(1) << warp->index);
    return warp->step;
}

void warps_take_turn(ResidentBlock *block, uint32_t members)
{
    const atomic_bool *has_faulted = &block->warps->worker->grid->has_faulted;
    while (!atomic_load_explicit(has_faulted, memory_order_relaxed)) {
        Gang gang;
        gang.count = 0;
        const Step *step = NULL;
        FOR_EACH_LANE (index, members) {
            Warp *warp = &block->warps[index];
            if (!keep_running(warp)) {
                members &= ~(UINT32_C(1) << index);
                continue;
            }
            if (!step || (warp->step != step && runs_before(warp->frame, warp->step, gang.warps[0]->frame, step))) {
                gang.limit = step && step > warp->step ? step : warp->limit;
                gang.count = 0;
                step = warp->step;
            }
            if (warp->step == step) gang.warps[gang.count++] = warp;
            const Step *stop = warp->step == step ? warp->limit : warp->step;
            if (stop > step && stop < gang.limit) gang.limit = stop;
        }
        if (!step) return;
        run_gang(&gang, step);
    }
}
