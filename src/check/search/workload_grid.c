// Gives a workload the grid that just covers its sizes, by looking for the last block that has work.
#include "check/search/workload.h"

static void set_grid_side(Workloads *all, uint32_t axis, Wide blocks)
{
    Choice *choice = &all->search->choice;
    choice_set(choice, special_on_axis(FAMILY_GRID_SIZE, axis), blocks);
    choice_block_index(choice)[axis] = wide_max(choice_grid_size(choice)[axis] - 1 - all->blocks_after[axis], 0);
}

static bool last_block_has_work(Workloads *all, uint32_t axis, Wide blocks)
{
    set_grid_side(all, axis, blocks);
    search_run(all->search);
    uint32_t unmet = steer_unmet_predicate(all->search);
    bool is_idle = all->covered[axis] && !(all->search->trial.follows_block[axis] & all->covered[axis]);
    if (unmet != NO_INDEX || is_idle)
        all->grid_bounds[axis] = search_influence(all->search, unmet == NO_INDEX ? all->site : unmet)->steering;
    return unmet == NO_INDEX && !is_idle;
}

bool workload_cover_with_grid(Workloads *all, uint32_t axis)
{
    const Choice *choice = &all->search->choice;
    if (all->free_axes >> axis & 1 || !choice_is_free(choice, special_on_axis(FAMILY_GRID_SIZE, axis))) return true;
    Wide most = choice_range(choice, special_on_axis(FAMILY_GRID_SIZE, axis)).high;
    Wide enough = choice_grid_size(choice)[axis], too_many = most + 1, guess = all->latest_grid[axis];
    while (too_many - enough > 1) {
        if (search_is_exhausted(all->search)) return false;
        Wide blocks = enough < guess && guess < too_many ? guess
                      : enough == guess                  ? guess + 1
                                                         : search_probe_between(enough, too_many);
        if (last_block_has_work(all, axis, blocks))
            enough = blocks;
        else
            too_many = blocks;
    }
    set_grid_side(all, axis, enough);
    all->latest_grid[axis] = enough;
    return enough < most || all->search->roles->strided_axes >> axis & 1;
}

void workload_study_grid(Workloads *all)
{
    Search *search = all->search;
    Choice *choice = &search->choice;
    BufferSet in_question = influences_covered_buffers(search->influences, all->site);
    all->free_axes = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        BufferSet following = search->trial.follows_block[axis];
        all->covered[axis] = following & in_question ? following & in_question : following;
    }
    for (uint32_t axis = 0; axis < 3; axis++) {
        Wide blocks = choice_grid_size(choice)[axis], index = choice_block_index(choice)[axis];
        all->blocks_after[axis] = all->latest_grid[axis] = 0;
        all->grid_bounds[axis] = 0;
        if (!choice_is_free(choice, special_on_axis(FAMILY_GRID_SIZE, axis))) {
            if (!last_block_has_work(all, axis, blocks)) choice_block_index(choice)[axis] = index;
            continue;
        }
        if (last_block_has_work(all, axis, index + 1))
            blocks = index + 1;
        else if (!last_block_has_work(all, axis, blocks))
            all->blocks_after[axis] = blocks - 1 - index;
        if (last_block_has_work(all, axis, choice_range(choice, special_on_axis(FAMILY_GRID_SIZE, axis)).high))
            all->free_axes |= (uint8_t)(1 << axis);
        // `blockIdx.y * stride` is 0 in block 0 whatever the stride, so a free side gets a second block.
        uint8_t axes = search_influence(all->search, search->trial.watched)->block_axes;
        bool is_needed = axes >> axis & 1 || !search->roles->varies[search->trial.watched];
        bool needs_second = all->free_axes >> axis & 1 && blocks == 1 && is_needed;
        if (!needs_second || !last_block_has_work(all, axis, 2)) set_grid_side(all, axis, blocks);
    }
}
