// Builds the workload that has given sizes, and sees whether it fails.
#include <string.h>

#include "check/search/workload.h"

enum { MAX_ENLARGEMENTS = 4 };
// A sample of threads may miss the furthest index, so it need come only within this factor of its bound.
enum { REACH_SLACK = 4 };

Wide workload_bound(const Workloads *all, IndexBound bounding)
{
    return bounding.bound == NO_INDEX ? all->search->choice.values[bounding.divisor]
                                      : all->search->trial.values[bounding.bound].exact;
}

static bool enlarge(Workloads *all, uint32_t variable, Wide factor)
{
    Choice *choice = &all->search->choice;
    return choice_set(choice, variable, wide_max(choice->values[variable], 1) * factor);
}

// A host that passes `i / (w * h)` a larger plane also passes a larger count. So this grows what bounds the index.
static bool enlarge_index(Workloads *all, IndexBound bounding, Wide factor)
{
    const Search *search = all->search;
    const Influence *index = search_influence(all->search, bounding.index);
    InputSet candidates = index->block_axes ? 0 : index->steering;
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (!(index->block_axes >> axis & 1)) continue;
        if (all->free_axes >> axis & 1) return enlarge(all, special_on_axis(FAMILY_GRID_SIZE, axis), factor);
        candidates |= all->grid_bounds[axis];
    }
    candidates &= bounding.bound == NO_INDEX ? ~search->influences->of_input[bounding.divisor]
                                             : ~search_influence(all->search, bounding.bound)->data;
    for (uint32_t i = SPECIAL_INPUTS; i < search->model->inputs.count; i++)
        if (has_role(all, i, INPUT_SIZE) && search_is_among(all->search, i, candidates & ~index->data))
            return enlarge(all, size_variable(&search->choice, i), factor);
    return false;
}

// The first bound that has grown far past the index that it is for, or NO_INDEX.
static uint32_t find_unreached_bound(const Workloads *all, Wide *shortfall)
{
    for (uint32_t i = 0; i < all->search->roles->index_bounds.count; i++) {
        IndexBound bounding = all->search->roles->index_bounds.items[i];
        Wide bound = workload_bound(all, bounding), reach = all->furthest_indices[i] + 1;
        Wide allowed = bounding.divides_whole ? reach + WIDE_ROW : REACH_SLACK * reach;
        if (!reach || bound <= all->least_bounds[i] || bound <= allowed) continue;
        *shortfall = wide_power(wide_bit_length(wide_min((bound - 1) / reach, UINT32_MAX)));
        return i;
    }
    return NO_INDEX;
}

static bool runs_long_loop(const Trial *trial)
{
    for (uint32_t b = 0; b < trial->ssa->blocks.count; b++)
        if (trial_trips(trial, b) > ORDINARY_TRIPS + 1) return true;
    return false;
}

Wide workload_bytes_touched(const Workloads *all)
{
    const Model *model = all->search->model;
    Wide bytes = 0;
    for (uint32_t r = 0; r < model->regions.count; r++)
        if (region_is_global(model->regions.items[r].kind)) bytes += all->extents[r].high - all->extents[r].low;
    return bytes;
}

bool workload_complete(Workloads *all)
{
    Search *search = all->search;
    for (uint32_t axis = 0; axis < 3; axis++)
        if (!workload_cover_with_grid(all, axis)) return false;
    all->idle_shift = NO_INDEX;
    if (!workload_compute_strides(all)) return false;
    workload_measure(all);
    if (workload_bytes_touched(all) > search->model->max_buffer && !search->trial.is_plausible)
        all->obstacle = OBSTACLE_MEMORY;
    if (steer_unmet_predicate(search) != NO_INDEX || search->trial.underrun != NO_INDEX) {
        if (!steer_to_targets(search, NO_INDEX)) return false;
        workload_measure(all);
    }
    if (runs_long_loop(&search->trial)) all->obstacle = OBSTACLE_TRIPS;
    return search->trial.is_plausible && all->obstacle != OBSTACLE_TRIPS;
}

static bool is_counter(const Workloads *all)
{
    return search_value(all->search, all->obligation->value)->is_counter;
}

static bool is_on_line_of(const Ssa *ssa, uint32_t v, uint32_t site)
{
    const Instruction *one = ssa_value(ssa, v)->shown_at, *other = ssa_value(ssa, site)->shown_at;
    return one && other && one->place.line && one->place.line == other->place.line &&
           one->place.file == other->place.file;
}

// In `n * (n - 1) / 2`, the division goes wrong before the widening does, and hides it.
static const Event *find_failure(const Workloads *all)
{
    const Trial *trial = &all->search->trial;
    const Event *own = trial_event(trial, all->site);
    for (uint32_t i = 0; !own && i < trial->events.count; i++) {
        const Event *event = &trial->events.items[i];
        if (event->site < all->site && ssa_value(trial->ssa, event->site)->kind == VALUE_PURE &&
            all->search->is_wanted[event->site] && is_on_line_of(trial->ssa, event->site, all->site))
            own = event;
    }
    return own && !event_is_negative_offset(own) ? own : NULL;
}

static WorkloadOutcome judge_chosen_block(Workloads *all)
{
    Search *search = all->search;
    WorkloadOutcome outcome = {.reach = wide_max(search_progress(search, all->obligation), 1)};
    const Event *event = is_counter(all) ? NULL : find_failure(all);
    outcome.site = event ? event->site : all->site;
    outcome.fails = is_counter(all) ? outcome.reach > all->obligation->allowed.high : event != NULL;
    outcome.fails_clearly = outcome.fails && (!event || search_event_is_clear(search, event));
    return outcome;
}

// Puts other indices in place of the thread's or the block's chosen ones, if they fail or get further.
static void try_indices(Workloads *all, Wide *chosen, const Wide *indices, WorkloadOutcome *outcome)
{
    Search *search = all->search;
    Wide before[] = {chosen[0], chosen[1], chosen[2]};
    if (outcome->fails || !memcmp(before, indices, sizeof before)) return;
    memcpy(chosen, indices, sizeof before);
    search->trial.extents = all->extents;
    search_run(search);
    search->trial.extents = NULL;
    WorkloadOutcome other = judge_chosen_block(all);
    if (search->trial.is_plausible && (other.fails || other.reach > 2 * outcome->reach))
        *outcome = other;
    else
        memcpy(chosen, before, sizeof before);
}

static void try_other_threads(Workloads *all, WorkloadOutcome *outcome)
{
    const Wide *values = all->search->choice.values;
    Wide next[] = {wide_min(values[SPECIAL_TID_X] + 1, values[SPECIAL_NTID_X] - 1), values[SPECIAL_TID_Y],
                   values[SPECIAL_TID_Z]};
    // Block 0 reaches furthest in `n - 1 - i`. And a grid-stride step that wraps may harm only the first blocks.
    try_indices(all, choice_block_index(&all->search->choice), (const Wide[3]){0}, outcome);
    // A float holds 2^30 exactly, but not 2^30 + 1.
    if (all->search->model->converts_floats) try_indices(all, choice_thread_index(&all->search->choice), next, outcome);
}

// No host makes more blocks than there are bytes to work on, unless a size asks for them. Nor does it pass a size of
// billions that counts neither threads nor bits of memory.
static bool outruns_memory(const Workloads *all, const FreeSizes *sizes, Wide bytes)
{
    const Choice *choice = &all->search->choice;
    Wide blocks = 1;
    InputSet grid_bounds = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (all->free_axes >> axis & 1)
            blocks *= choice_grid_size(choice)[axis];
        else if (choice_grid_size(choice)[axis] > ORDINARY_SIZE)
            grid_bounds |= all->grid_bounds[axis];
    }
    FOR_EACH (size, *sizes)
        if (size->value > wide_max(ORDINARY_ENTRY, 8 * bytes) &&
            !search_is_among(all->search, size->variable, grid_bounds))
            return true;
    return blocks > wide_max(bytes, ORDINARY_SIZE);
}

bool workload_build(Workloads *all, const FreeSizes *sizes, WorkloadOutcome *outcome)
{
    Search *search = all->search;
    uint32_t grown = NO_INDEX;
    all->obstacle = OBSTACLE_SHAPE;
    choice_copy(&search->choice, &all->smallest);
    FOR_EACH (size, *sizes)
        if (choice_set(&search->choice, size->variable, size->value) && size->value > size->least)
            grown = size->variable;
    // A round size fails a guard such as `n % 4 != 0`, and must then give way itself.
    if (!steer_to_targets(search, grown) && !steer_to_targets(search, NO_INDEX)) return false;
    for (int round = 0;; round++) {
        Wide shortfall;
        if (!workload_complete(all)) return false;
        uint32_t unreached = find_unreached_bound(all, &shortfall);
        if (unreached == NO_INDEX) break;
        if (round == MAX_ENLARGEMENTS || !enlarge_index(all, search->roles->index_bounds.items[unreached], shortfall))
            return false;
    }
    *outcome = judge_chosen_block(all);
    if (!is_counter(all)) try_other_threads(all, outcome);
    outcome->bytes = workload_bytes_touched(all);
    return !outruns_memory(all, sizes, outcome->bytes);
}
