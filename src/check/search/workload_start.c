// Finds the smallest ordinary workload that reaches a site, and what may grow from there.
#include "check/search/workload.h"

Workloads workloads_create(Search *search)
{
    const Model *model = search->model;
    Arena *arena = model->ssa->arena;
    return (Workloads){.search = search,
                       .smallest = choice_create(arena, model),
                       .limits = ARENA_NEW(arena, Range, choice_variable_count(&search->choice)),
                       .least_bounds = ARENA_NEW(arena, Wide, search->roles->index_bounds.count),
                       .furthest_indices = ARENA_NEW(arena, Wide, search->roles->index_bounds.count),
                       .extents = ARENA_NEW(arena, Range, model->regions.count),
                       .strides = ARENA_NEW(arena, uint32_t, model->inputs.count),
                       .slopes = ARENA_NEW(arena, double, model->ssa->values.count)};
}

static void limit_inputs(Workloads *all)
{
    Choice *choice = &all->search->choice;
    for (uint32_t variable = 0; variable < choice_variable_count(choice); variable++) all->limits[variable] = RANGE_ALL;
    for (uint32_t i = SPECIAL_INPUTS; i < choice->model->inputs.count; i++) {
        const Input *input = model_input(choice->model, i);
        bool is_index_or_side = input->is_loaded ? input_is_integer(input) && !has_role(all, i, INPUT_STRIDE)
                                                 : has_role(all, i, INPUT_SIZE);
        if (is_index_or_side && !all->search->roles->of_input[i].may_be_large)
            all->limits[i].high = ORDINARY_ENTRY - input->is_loaded;
        if (has_role(all, i, INPUT_FACTOR)) all->limits[i].high = ORDINARY_FACTOR;
    }
    for (uint32_t variable = 0; all->kept && variable < choice_variable_count(choice); variable++) {
        Range kept = all->kept[variable];
        all->limits[variable] = kept.low == kept.high ? kept : range_meet(all->limits[variable], kept);
    }
    choice->limits = all->limits;
}

// Raises one size to a floor, or all of them if `only` is NO_INDEX. Undoes that if the kernel forbids it.
static bool raise_sizes(Workloads *all, uint32_t only, Wide floor)
{
    Search *search = all->search;
    Choice *choice = &search->choice;
    Wide lows[MAX_VARIABLES];
    uint32_t variables[MAX_VARIABLES], count = 0;
    choice_copy(choice, &all->smallest);
    for (uint32_t i = SPECIAL_INPUTS; i < search->model->inputs.count && count < MAX_VARIABLES; i++) {
        uint32_t variable = size_variable(choice, i);
        if (!has_role(all, i, INPUT_SIZE) || (only != NO_INDEX && i != only) || !choice_is_free(choice, variable))
            continue;
        lows[count] = all->limits[variable].low;
        variables[count++] = variable;
        all->limits[variable].low = floor;
        choice_set(choice, variable, choice->values[variable]);
    }
    if (steer_to_targets(search, NO_INDEX)) {
        choice_copy(&search->before_stage, choice);
        all->obstacle = OBSTACLE_SHAPE;
        if (workload_complete(all) && workload_bytes_touched(all) <= LARGEST_FIRST_WORKLOAD &&
            launch_is_plausible(search, all->site, NULL)) {
            choice_copy(&all->smallest, &search->before_stage);
            return true;
        }
    }
    for (uint32_t i = 0; i < count; i++) all->limits[variables[i]].low = lows[i];
    return false;
}

// In `x[row * stride + column[i]]`, an entry of 1 would make the dense stride 2.
static void raise_entries(Workloads *all)
{
    Search *search = all->search;
    for (uint32_t i = SPECIAL_INPUTS; i < search->model->inputs.count && all->stride_count; i++) {
        choice_copy(&search->choice, &all->smallest);
        if (!has_role(all, i, INPUT_ENTRY) || model_input(search->model, i)->is_data ||
            !choice_is_free(&search->choice, i) || search->choice.values[i] < 0 ||
            !choice_set(&search->choice, i, wide_max(search->choice.values[i], ORDINARY_SIZE - 1)))
            continue;
        if (steer_to_targets(search, i)) choice_copy(&all->smallest, &search->choice);
    }
}

// A tensor of six dimensions cannot have 32 in each, so all get less before any gets more than the others.
static void raise_all_sizes(Workloads *all)
{
    enum { MODEST_SIZE = 8 };
    if (raise_sizes(all, NO_INDEX, ORDINARY_SIZE)) return;
    const Wide floors[] = {MODEST_SIZE / 2, MODEST_SIZE, ORDINARY_SIZE};
    for (size_t k = 0; k < COUNT_OF(floors); k++) {
        if (floors[k] < ORDINARY_SIZE && raise_sizes(all, NO_INDEX, floors[k])) continue;
        for (uint32_t i = SPECIAL_INPUTS; i < all->search->model->inputs.count; i++)
            if (has_role(all, i, INPUT_SIZE)) raise_sizes(all, i, floors[k]);
    }
}

static void add_free_size(const Workloads *all, FreeSizes *sizes, uint32_t variable, Wide least)
{
    if (sizes->count < MAX_VARIABLES && choice_is_free(&all->smallest, variable))
        sizes->items[sizes->count++] = (FreeSize){variable, least, all->smallest.values[variable]};
}

// In `i * bits / 8` nothing lies inside `bits`, so it is a factor to choose and no stride to compute.
static void free_lone_factors(Workloads *all, FreeSizes *sizes)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < all->stride_count; i++) {
        uint32_t stride = all->strides[i];
        if (all->search->roles->of_input[stride].is_divided && all->search->choice.values[stride] < ORDINARY_SIZE / 2) {
            all->limits[stride].high = ORDINARY_FACTOR;
            add_free_size(all, sizes, stride, all->smallest.values[stride]);
        } else {
            all->strides[kept++] = stride;
        }
    }
    all->stride_count = kept;
}

static void list_free_sizes(Workloads *all, FreeSizes *sizes)
{
    const Search *search = all->search;
    InputSet moving = search_moving_inputs(search) | search_target_inputs(search);
    // Any size may lie inside a stride.
    bool has_stride = all->stride_count && search_is_among(all->search, all->strides[all->stride_count - 1], moving);
    sizes->count = 0;
    for (uint32_t axis = 0; axis < 3; axis++)
        if (all->free_axes >> axis & 1) add_free_size(all, sizes, special_on_axis(FAMILY_GRID_SIZE, axis), 1);
    for (uint32_t i = SPECIAL_INPUTS; i < search->model->inputs.count; i++) {
        uint32_t variable = size_variable(&search->choice, i);
        if (!has_role(all, i, INPUT_SETTING) && !has_role(all, i, INPUT_STRIDE) &&
            (has_stride || search_is_among(all->search, i, moving)))
            add_free_size(all, sizes, variable, all->smallest.values[variable]);
    }
    free_lone_factors(all, sizes);
    add_free_size(all, sizes, SPECIAL_NTID_X, all->smallest.values[SPECIAL_NTID_X]);
}

// Keeps the flags, the data and the thread that are known to lead to the site, and makes all else small.
static bool start_from_witness(Workloads *all, const Choice *witness, Wide largest_size)
{
    enum { LARGEST_SETTING = 1024 };
    Choice *choice = &all->search->choice;
    choice_copy(choice, witness);
    choice->limits = all->limits;
    choice->with_negatives = false;
    for (uint32_t variable = SPECIAL_INPUTS; variable < choice_variable_count(choice); variable++) {
        uint32_t input = choice_input_of(choice, variable);
        bool is_size = has_role(all, input, INPUT_SIZE);
        Wide value = choice->values[variable];
        // A guard may look at a size's low bits.
        if (is_size && value > largest_size) value = largest_size + value % largest_size;
        choice_set(choice, variable, !is_size && value > LARGEST_SETTING ? 2 : value);
    }
    if (choice->values[SPECIAL_NTID_X] * choice->values[SPECIAL_NTID_Y] < WARP_THREADS)
        choice_set(choice, SPECIAL_NTID_X, WARP_THREADS);
    for (uint32_t axis = 0; axis < 3; axis++)
        choice_set(choice, special_on_axis(FAMILY_GRID_SIZE, axis), wide_min(choice_grid_size(choice)[axis], 2));
    return steer_to_targets(all->search, NO_INDEX);
}

static bool stores_to_buffer(const Search *search, uint32_t v)
{
    const Value *access = search_value(search, v);
    return access->operation.op != OP_LOAD && region_is_global(model_access_kind(search->model, access));
}

// A launch in which a guard turns every thread away has no memory to measure.
static void make_thread_store(Search *search)
{
    enum { STORES_TRIED = 2 };
    for (uint32_t i = 0; i < search->accesses.count; i++)
        if (stores_to_buffer(search, search->accesses.items[i]) &&
            trial_saw(&search->trial, search->accesses.items[i], true))
            return;
    choice_copy(&search->before_stage, &search->choice);
    for (uint32_t i = 0, tried = 0; i < search->accesses.count && tried < STORES_TRIED; i++) {
        if (!stores_to_buffer(search, search->accesses.items[i])) continue;
        tried++;
        search->targets.guards[search->targets.count++] = guards_at_uses(search->guards, search->accesses.items[i]);
        bool stores = steer_to_targets(search, NO_INDEX);
        search->targets.count--;
        if (stores) return;
        choice_copy(&search->choice, &search->before_stage);
    }
    search_run(search);
}

bool workloads_begin(Workloads *all, const Obligation *obligation, uint32_t site, const Choice *witness,
                     FreeSizes *sizes, WorkloadOutcome *outcome)
{
    Search *search = all->search;
    all->obligation = obligation;
    all->site = site;
    all->obstacle = OBSTACLE_SHAPE;
    limit_inputs(all);
    bool has_start = witness
                         ? start_from_witness(all, witness, ORDINARY_SIZE) || start_from_witness(all, witness, WIDE_ROW)
                         : search_reach_plainly(search, obligation);
    if (!has_start) return false;
    make_thread_store(search);
    workload_order_strides(all);
    workload_study_grid(all);
    choice_copy(&all->smallest, &search->choice);
    raise_all_sizes(all);
    raise_entries(all);
    for (uint32_t i = 0; i < search->roles->index_bounds.count; i++) all->least_bounds[i] = RANGE_INFINITY;
    sizes->count = 0;
    if (!workload_build(all, sizes, outcome) || !launch_is_plausible(search, site, NULL)) return false;
    for (uint32_t i = 0; i < search->roles->index_bounds.count; i++)
        all->least_bounds[i] = wide_max(workload_bound(all, search->roles->index_bounds.items[i]), ORDINARY_SIZE);
    list_free_sizes(all, sizes);
    return true;
}
