// Finds how a recorded launch grows, by making each of its sizes much larger in turn and watching what the kernel does.
#include <math.h>

#include "check/search/recorded.h"

// A probe must be far larger than the recorded size, and than any tile.
enum { PROBE_FACTOR = 16, SMALLEST_PROBE = 4096 };

static Search *search_of(const Directions *all)
{
    return all->workloads->search;
}

static uint32_t side_of(uint32_t axis)
{
    return special_on_axis(FAMILY_GRID_SIZE, axis);
}

// The buffers that the last of so many blocks reaches by its index, while it is the first on the other axes.
static BufferSet reached_by_last(Search *search, uint32_t axis, Wide blocks)
{
    Wide *side = &choice_grid_size(&search->choice)[axis], before = *side, block[3] = {0};
    *side = blocks;
    block[axis] = blocks - 1;
    trial_run(&search->trial, &search->choice, (const Wide[3]){0}, block);
    *side = before;
    return search->trial.follows_block[axis];
}

static bool has_work(const Directions *all, uint32_t axis, Wide blocks)
{
    return reached_by_last(search_of(all), axis, blocks) & all->working[axis];
}

// An argument that says how much each block takes, as `rows_each` in `first_row = blockIdx.x * rows_each`; or NO_INDEX.
static uint32_t find_share(const Directions *all, uint32_t axis)
{
    Search *search = search_of(all);
    if (!has_work(all, axis, 2)) return NO_INDEX;
    for (uint32_t i = SPECIAL_INPUTS; i < search->model->inputs.count; i++) {
        if (!(search->roles->of_input[i].index_axes >> axis & 1) || has_role(all->workloads, i, INPUT_STRIDE)) continue;
        search->choice.values[i] = INT32_MAX;
        bool takes_all = !has_work(all, axis, 2);
        search->choice.values[i] = all->recorded->choice.values[i];
        if (takes_all && !model_input(search->model, i)->is_loaded) return i;
    }
    return NO_INDEX;
}

// A host that cuts the work into tiles makes them a power of two, and launches no idle block. Otherwise it has one
// block for each of the GPU's processors, and makes their shares larger.
static uint32_t find_growing_share(const Directions *all, uint32_t axis)
{
    const Choice *recorded = &all->recorded->choice;
    uint32_t share = find_share(all, axis);
    if (share == NO_INDEX) return NO_INDEX;
    bool is_tile = !(recorded->values[share] & (recorded->values[share] - 1));
    return is_tile && has_work(all, axis, choice_grid_size(recorded)[axis]) ? NO_INDEX : share;
}

static bool is_share(const Directions *all, uint32_t variable)
{
    return variable == all->shares[0] || variable == all->shares[1] || variable == all->shares[2];
}

static void study_grid(Directions *all)
{
    Search *search = search_of(all);
    choice_copy(&search->choice, &all->recorded->choice);
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (!choice_is_free(&search->choice, side_of(axis))) continue;
        Wide blocks = choice_grid_size(&search->choice)[axis];
        BufferSet idle = reached_by_last(search, axis, wide_min(blocks * PROBE_FACTOR + SMALLEST_PROBE, INT32_MAX));
        all->working[axis] = (reached_by_last(search, axis, 1) | reached_by_last(search, axis, blocks)) & ~idle;
        if (!all->working[axis] || has_work(all, axis, blocks + 1)) continue;
        all->tight_axes |= (uint8_t)(1 << axis);
        all->shares[axis] = find_growing_share(all, axis);
    }
}

// The most blocks, between these two, of which the last has work.
static Wide cover(const Directions *all, uint32_t axis, Wide fewest, Wide most)
{
    if (has_work(all, axis, most)) return most;
    if (!has_work(all, axis, fewest + 1)) return fewest;
    while (most - fewest > 1) {
        Wide middle = (fewest + most) / 2;
        *(has_work(all, axis, middle) ? &fewest : &most) = middle;
    }
    return fewest;
}

static Wide round_up(const Choice *choice, uint32_t variable, Wide value)
{
    Wide multiple = wide_max(choice_input(choice, variable)->multiple_of, 1);
    return wide_ceiling_divide(value, multiple) * multiple;
}

// Sets the leading size and the grid.
static void grow_work(const Directions *all, const Direction *direction, Wide size)
{
    Choice *choice = &search_of(all)->choice;
    choice_copy(choice, &all->recorded->choice);
    size = choice->values[direction->lead] = round_up(choice, direction->lead, size);
    for (uint32_t axis = 0; axis < 3; axis++) {
        Wide *side = &choice_grid_size(choice)[axis];
        Wide scaled = wide_min(wide_ceiling_divide(*side * size, direction_start(all, direction)), UINT32_MAX);
        if (direction->scaled_axes >> axis & 1) *side = round_up(choice, side_of(axis), scaled);
        Wide needed = direction->covered_axes >> axis & 1 ? cover(all, axis, *side, scaled) : *side;
        if (all->shares[axis] == NO_INDEX)
            *side = round_up(choice, side_of(axis), needed);
        else
            choice->values[all->shares[axis]] = wide_ceiling_divide(choice->values[all->shares[axis]] * needed, *side);
        choice_block_index(choice)[axis] = *side - 1;
    }
}

bool direction_follow(const Directions *all, const Direction *direction, Wide size)
{
    Choice *choice = &search_of(all)->choice;
    grow_work(all, direction, size);
    FOR_EACH (stride, direction->strides) {
        // A stride past its type's end makes Triton compile another build, in which the terms inside it are the same.
        Wide multiple = round_up(choice, stride->variable, 1);
        Wide most = choice_input(choice, stride->variable)->full_range.high / multiple * multiple;
        double value = round(stride->rate * pow((double)choice->values[direction->lead], stride->power));
        if (value > (double)choice->values[stride->variable])
            choice->values[stride->variable] =
                value < (double)most ? round_up(choice, stride->variable, (Wide)value) : most;
    }
    bool is_allowed = choice->values[direction->lead] <= choice_range(choice, direction->lead).high;
    for (uint32_t axis = 0; axis < 3; axis++) is_allowed &= choice_grid_size(choice)[axis] <= max_grid_size(axis);
    return is_allowed;
}

// In `batch = blockIdx.x / rows`, no guard bounds the grid, and yet it must grow with `rows`.
static uint8_t axes_divided_by(const Directions *all, uint32_t lead)
{
    const Search *search = search_of(all);
    unsigned axes = 0;
    FOR_EACH (bounding, search->roles->index_bounds)
        if (bounding->divides_whole &&
            (bounding->bound == NO_INDEX
                 ? bounding->divisor == lead
                 : search_is_among(search, lead, search_influence(search, bounding->bound)->data)))
            axes |= search_influence(search, bounding->index)->block_axes;
    for (uint32_t axis = 0; axis < 3; axis++)
        if (all->working[axis]) axes &= ~(1U << axis);
    return (uint8_t)axes;
}

// Strides nest in the order of their recorded values. With one head, the batch's stride equals the head's, and is the
// outer of the two because it has several blocks to keep apart.
static Wide nesting_of(const Directions *all, const Direction *direction, uint32_t stride)
{
    const Choice *recorded = &all->recorded->choice;
    bool separates_blocks = false;
    for (uint32_t axis = 0; axis < 3; axis++)
        separates_blocks |=
            search_of(all)->roles->of_input[stride].index_axes >> axis & 1 && choice_grid_size(recorded)[axis] > 1;
    return 2 * recorded->values[stride] + (separates_blocks && direction_start(all, direction) == 1);
}

// Innermost first. One of 0 broadcasts, and stays so.
static uint32_t list_strides(const Directions *all, const Direction *direction, uint32_t *strides)
{
    const Choice *recorded = &all->recorded->choice;
    uint32_t count = 0;
    for (uint32_t i = SPECIAL_INPUTS; i < recorded->model->inputs.count && count < MAX_VARIABLES; i++) {
        if (!has_role(all->workloads, i, INPUT_STRIDE) || recorded->values[i] <= 0) continue;
        uint32_t at = count++;
        for (; at && nesting_of(all, direction, strides[at - 1]) > nesting_of(all, direction, i); at--)
            strides[at] = strides[at - 1];
        strides[at] = i;
    }
    return count;
}

// In `(batch * rows + row) * cols`, no measurement finds `rows` while `cols` is 0. But it equals the side that `row`
// runs along, and multiplies only other indices.
static bool is_extent_of_side(const Directions *all, const Direction *direction, uint32_t stride)
{
    return variable_is_builtin(direction->lead) &&
           all->recorded->choice.values[stride] == direction_start(all, direction) &&
           !(search_of(all)->roles->of_input[stride].index_axes >> special_axis(direction->lead) & 1);
}

// `dense` is the least value at the probe that keeps rows apart. A sample of threads finds it only roughly, so the
// rate comes from the recorded value. That is too high if the recorded size did not fill one tile.
static Wide grow_stride(const Directions *all, Direction *direction, uint32_t stride, Wide dense, Wide probe)
{
    double recorded = (double)all->recorded->choice.values[stride];
    double factor = (double)probe / (double)direction_start(all, direction);
    if (!dense && is_extent_of_side(all, direction, stride)) dense = probe;
    if ((double)dense <= 1.5 * recorded) return (Wide)recorded;
    unsigned power = (double)dense > 3 * recorded * factor ? 2 : 1;
    double value = recorded * pow(factor, power), excess = floor(log2(value / (double)dense));
    if (excess >= 2) value /= exp2(excess);
    LIST_PUSH(search_of(all)->model->ssa->arena, direction->strides,
              (GrowingStride){stride, power, value / pow((double)probe, power)});
    return (Wide)fmin(value, 0x1p62);
}

// With the outer strides at 0, a buffer's extent is what the next one must clear.
static void find_growing_strides(const Directions *all, Direction *direction, Wide probe)
{
    Search *search = search_of(all);
    uint32_t strides[MAX_VARIABLES], count = list_strides(all, direction, strides);
    for (uint32_t i = 0; i < count; i++) search->choice.values[strides[i]] = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!i || nesting_of(all, direction, strides[i]) > nesting_of(all, direction, strides[i - 1]))
            workload_measure_anew(all->workloads);
        search->choice.values[strides[i]] =
            grow_stride(all, direction, strides[i], workload_dense_stride(all->workloads, strides[i]), probe);
    }
}

static void add_direction(Directions *all, uint32_t lead)
{
    Search *search = search_of(all);
    const Choice *recorded = &all->recorded->choice;
    bool is_side = variable_is_builtin(lead);
    Direction direction = {lead, choice_range(recorded, lead).high, .covered_axes = is_side ? 0 : all->tight_axes,
                           .scaled_axes = is_side ? 0 : axes_divided_by(all, lead)};
    Wide probe = wide_min(wide_max(direction_start(all, &direction) * PROBE_FACTOR, SMALLEST_PROBE), INT32_MAX);
    grow_work(all, &direction, probe);
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t follower = all->shares[axis] == NO_INDEX ? side_of(axis) : all->shares[axis];
        if (search->choice.values[follower] == recorded->values[follower])
            direction.covered_axes &= (uint8_t) ~(1U << axis);
    }
    find_growing_strides(all, &direction, search->choice.values[lead]);
    workload_measure_anew(all->workloads);
    direction_classify(all, &direction);
    // A size that gives the kernel no more to do, or only fills up its one tile, is not worth growing.
    bool adds_work = is_side || direction.covered_axes || direction.scaled_axes ||
                     workload_bytes_touched(all->workloads) > 3 * all->recorded->bytes;
    if (!adds_work) return;
    LIST_PUSH(search->model->ssa->arena, all->directions, direction);
    Direction *slot = &all->directions.items[all->directions.count - 1];
    for (; slot > all->directions.items && slot[-1].is_inner && !direction.is_inner; slot--) *slot = slot[-1];
    *slot = direction;
}

Directions directions_find(Workloads *workloads, const RecordedLaunch *recorded)
{
    Directions all = {workloads, recorded, .shares = {NO_INDEX, NO_INDEX, NO_INDEX}};
    const Choice *choice = &recorded->choice;
    study_grid(&all);
    workload_measure_anew(workloads);
    all.extents =
        arena_copy(choice->model->ssa->arena, workloads->extents, choice->model->regions.count, sizeof(Range));
    for (uint32_t i = SPECIAL_INPUTS; i < choice->model->inputs.count; i++) {
        const Input *input = model_input(choice->model, i);
        bool is_index = has_role(workloads, i, INPUT_ENTRY) && !input->is_data;
        uint32_t lead = choice->values[choice_step_variable(choice, i)] ? choice_step_variable(choice, i) : i;
        if ((has_role(workloads, i, INPUT_SIZE) || is_index) && !is_share(&all, i) && choice_is_free(choice, lead))
            add_direction(&all, lead);
    }
    for (uint32_t axis = 0; axis < 3; axis++)
        if (!all.working[axis] && choice_is_free(choice, side_of(axis))) add_direction(&all, side_of(axis));
    directions_settle_lengths(&all);
    return all;
}
