// Judges a whole launch from a few of its threads: the first, the last and the chosen one, of the first, the last
// and the chosen block.
#include <string.h>

#include "check/search/search.h"

enum { FIRST, LAST, CHOSEN, CORNERS };
enum { SAMPLED_THREADS = 12 };

typedef struct {
    Wide at[CORNERS][3];
    bool repeats[CORNERS]; // it is the same as the chosen one, and need not be run
} Corners;

static Corners corners_of(const Wide *chosen, const Wide *sizes)
{
    Corners corners = {0};
    for (uint32_t axis = 0; axis < 3; axis++) {
        corners.at[LAST][axis] = sizes[axis] - 1;
        corners.at[CHOSEN][axis] = chosen[axis];
    }
    corners.repeats[FIRST] = !memcmp(corners.at[FIRST], chosen, sizeof corners.at[FIRST]);
    corners.repeats[LAST] = !memcmp(corners.at[LAST], chosen, sizeof corners.at[LAST]);
    return corners;
}

typedef struct {
    BufferSet touched, follows_block[3];
} BlockAccesses;

static bool block_fits(Search *search, const Corners *threads, const Wide *block, BlockAccesses *accesses)
{
    Trial *trial = &search->trial;
    *accesses = (BlockAccesses){0};
    for (int k = 0; k < CORNERS; k++) {
        if (threads->repeats[k]) continue;
        trial_run(trial, &search->choice, threads->at[k], block);
        if (!trial->is_plausible) return false;
        accesses->touched |= trial->touched;
        for (unsigned axis = 0; axis < 3; axis++) accesses->follows_block[axis] |= trial->follows_block[axis];
    }
    return true;
}

// The buffers in which the last block still has work. With `x[min(i, n - 1)]` even a block far past the end touches x,
// so its address must also follow its own index.
static BufferSet covered_buffers(const Search *search, const BlockAccesses *own, const BlockAccesses *last)
{
    BufferSet covered = own->touched & last->touched;
    for (unsigned buffer = 0; buffer <= OTHER_BUFFER; buffer++)
        for (unsigned axis = 0; covered >> buffer & 1 && axis < 3; axis++)
            if (search->influences->block_axes[buffer] >> axis & 1 && choice_grid_size(&search->choice)[axis] > 1 &&
                !(last->follows_block[axis] >> buffer & 1))
                covered &= ~((BufferSet)1 << buffer);
    return covered;
}

bool launch_is_plausible(Search *search, uint32_t site, BufferSet *covered)
{
    Corners threads = corners_of(choice_thread_index(&search->choice), choice_block_size(&search->choice));
    Corners blocks = corners_of(choice_block_index(&search->choice), choice_grid_size(&search->choice));
    BlockAccesses accesses[CORNERS];
    for (int k = 0; k < CORNERS; k++)
        if (!blocks.repeats[k] && !block_fits(search, &threads, blocks.at[k], &accesses[k])) return false;
    BufferSet all = covered_buffers(search, &accesses[CHOSEN], &accesses[blocks.repeats[LAST] ? CHOSEN : LAST]);
    BufferSet in_question = influences_covered_buffers(search->influences, site);
    const Wide *grid = choice_grid_size(&search->choice);
    uint32_t watched = search->trial.watched;
    // A grid of one block cannot be too large, even if a wrapped bound such as `i < n - k` leaves that block no work.
    const Value *value = search_value(search, site);
    bool tests_difference = value_is(value, OP_COMPARE) && value->operation.natural_sources;
    bool is_lone =
        grid[0] * grid[1] * grid[2] == 1 && (!search_influence(search, site)->block_axes || tests_difference);
    // In `out[atomicAdd(&count, 1)] = in[i]` it is `in` that the grid covers, and that will do.
    bool fills_list =
        watched != NO_INDEX && search_value(search, watched)->is_counter && all & search->influences->per_thread;
    if (is_lone || fills_list) all |= in_question;
    if (search->choice.is_recorded) all = ~(BufferSet)0;
    if (covered) *covered = all;
    return !in_question || all & in_question;
}

static bool last_thread_overruns(Search *search)
{
    Corners threads = corners_of(choice_thread_index(&search->choice), choice_block_size(&search->choice));
    trial_run(&search->trial, &search->choice, threads.at[LAST], choice_block_index(&search->choice));
    return search->trial.overruns_shared;
}

void fit_block_to_tiles(Search *search)
{
    Choice *choice = &search->choice;
    const Wide *sides = choice_block_size(choice);
    if (!search->model->ssa->program->static_shared_bytes) return;
    choice_copy(&search->before_step, choice);
    while (last_thread_overruns(search)) {
        uint32_t longest = sides[1] > sides[0];
        if (sides[2] > sides[longest]) longest = 2;
        if (!choice_set(choice, special_on_axis(FAMILY_BLOCK_SIZE, longest), sides[longest] / 2)) {
            choice_copy(choice, &search->before_step);
            return;
        }
        if (!longest && sides[0] >= 2 * sides[1]) choice_set(choice, SPECIAL_NTID_Y, 2 * sides[1]);
    }
}

Range *launch_extents(Search *search)
{
    Trial *trial = &search->trial;
    const Choice *choice = &search->choice;
    Range *sure = ARENA_NEW(trial->ssa->arena, Range, search->model->regions.count);
    Range *sampled = ARENA_NEW(trial->ssa->arena, Range, search->model->regions.count);
    trial->extents = sure;
    launch_is_plausible(search, 0, NULL);
    // An address that goes through a remainder is not largest at a corner.
    for (int i = 0; i < SAMPLED_THREADS; i++) {
        Wide thread[3], block[3];
        for (uint32_t axis = 0; axis < 3; axis++) {
            thread[axis] = i % 2 ? choice_block_size(choice)[axis] - 1
                                 : search_random(search, (uint64_t)choice_block_size(choice)[axis]);
            block[axis] = i < 2 ? wide_max(choice_grid_size(choice)[axis] - 2, 0)
                                : search_random(search, (uint64_t)choice_grid_size(choice)[axis]);
        }
        trial->extents = memcpy(sampled, sure, search->model->regions.count * sizeof *sure);
        trial_run(trial, &search->choice, thread, block);
        if (trial->is_plausible) memcpy(sure, sampled, search->model->regions.count * sizeof *sure);
    }
    trial->extents = NULL;
    search_run(search);
    return sure;
}
