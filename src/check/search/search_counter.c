// An atomic counter wraps only after billions of additions, which nothing can run. So a sample of the launch's threads
// shows that they add enough, and the witness's thread then finds the counter where the others have left it.
#include "check/search/search.h"
#include "target/limits.h"

enum { BLOCK_SPANS = 4 };

InputSet counter_inputs(const Search *search)
{
    const Influences *influences = search->influences;
    const Value *counter = search_value(search, search->trial.watched);
    InputSet inputs = influences->of_value[counter->arguments[1]].steering | search->queue_bounds;
    for (uint32_t axis = 0; axis < 3; axis++) inputs |= influences->of_input[special_on_axis(FAMILY_BLOCK_INDEX, axis)];
    inputs |= search_guard_inputs(search, guards_at_uses(search->guards, counter->arguments[0]));
    return inputs & ~(counter->index == NO_INDEX ? 0 : influences->of_input[counter->index]);
}

// One thread's run says nothing of another's if they decide by what the kernel itself writes.
static bool threads_are_independent(const Search *search)
{
    const Model *model = search->model;
    InputSet inputs = counter_inputs(search);
    for (uint32_t i = SPECIAL_INPUTS; i < model->inputs.count; i++) {
        const Input *input = model_input(model, i);
        if (input->is_loaded && search->influences->of_input[i] & inputs &&
            (input->region == NO_REGION || model->regions.items[input->region].is_written))
            return false;
    }
    return true;
}

// The x, y and z of the thread or block with this linear number.
static void place_in(const Wide *sizes, Wide number, Wide *place)
{
    for (uint32_t axis = 0; axis < 3; number /= sizes[axis++]) place[axis] = number % sizes[axis];
}

static Wide added_by(Search *search, Wide thread, const Wide *block, Wide address)
{
    Wide place[3];
    place_in(choice_block_size(&search->choice), thread, place);
    trial_run(&search->trial, &search->choice, place, block);
    return search->trial.is_plausible && search->trial.added_at == address ? wide_max(search->trial.added, 0) : 0;
}

// Often only thread 0 adds, or only each warp's first lane. So the first thread, the warps' leaders and the other
// threads are sampled apart, and each group is taken to add the least that was seen of it.
static Wide added_by_block(Search *search, Wide number, Wide address)
{
    const Wide *sides = choice_block_size(&search->choice);
    Wide block[3], threads = sides[0] * sides[1] * sides[2], warps = wide_ceiling_divide(threads, WARP_THREADS);
    place_in(choice_grid_size(&search->choice), number, block);
    Wide first = added_by(search, 0, block, address);
    Wide leader = warps > 1 ? wide_min(first, added_by(search, (warps - 1) * WARP_THREADS, block, address)) : 0;
    Wide other = threads > 1 ? added_by(search, threads - 1, block, address) : 0;
    for (Wide lane = 1; other && lane <= 2 && lane < threads; lane++)
        other = wide_min(other, added_by(search, lane, block, address));
    return first + (warps - 1) * leader + (threads - warps) * other;
}

// In `while ((i = atomicAdd(&next, 1)) < n)` the counter reaches any value at which a thread still goes round again.
// This bisects for the highest such power of two.
static Wide queue_total(Search *search)
{
    const Value *counter = search_value(search, search->trial.watched);
    if (counter->index == NO_INDEX) return 0;
    Wide *start = &search->choice.values[counter->index], given = *start;
    unsigned reached = 0;
    for (unsigned step = 32; step; step /= 2) {
        *start = wide_power(reached + step - 1);
        search_run(search);
        uint32_t loop = ssa_block(search->model->ssa, counter->block)->loop;
        if (search->trial.added > 0 && trial_trips(&search->trial, loop) > 1) reached += step;
    }
    *start = given;
    search_run(search);
    return reached ? wide_power(reached - 1) : 0;
}

Wide counter_total(Search *search)
{
    if (search->queue_bounds) return queue_total(search);
    const Wide *grid = choice_grid_size(&search->choice), *own = choice_block_index(&search->choice);
    Wide address = search->trial.added_at, blocks = grid[0] * grid[1] * grid[2];
    if (!address) return 0;
    // The last block may be short of work, so the samples stop before it.
    Wide total = 0, last = wide_max(blocks - 2, 0), before = added_by_block(search, 0, address);
    for (Wide span = 1, from = 0; span <= BLOCK_SPANS; span++) {
        Wide to = last * span / BLOCK_SPANS, added = to == from ? before : added_by_block(search, to, address);
        total += wide_min(wide_min(before, added), INT64_MAX) * (to - from);
        before = added, from = to;
    }
    // Each block may have a counter of its own.
    if (!total) total = added_by_block(search, own[0] + grid[0] * (own[1] + grid[1] * own[2]), address);
    search_run(search);
    return total;
}

uint32_t counter_show_wrap(Search *search, const Obligation *obligation)
{
    const Value *counter = search_value(search, obligation->value);
    if (counter->index == NO_INDEX || !threads_are_independent(search)) return NO_INDEX;
    Wide past = wide_power(wide_bit_length(obligation->allowed.high) - 1);
    search->choice.values[counter->index] = search->trial.counts_down ? -past - 1 : past;
    search_run(search);
    return search->trial.is_plausible && search->trial.events.count ? search->trial.events.items[0].site : NO_INDEX;
}
