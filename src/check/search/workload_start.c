// Finds the smallest ordinary workload that reaches a site, and what may grow from there.
#include "check/search/workload_parts.h"

Workloads workloads_create(Search *search)
{
    const Model *model = search->model;
    Arena *arena = model->ssa->arena;
    return (Workloads){.search = search,
                       .smallest = choice_create(arena, model),
                       .limits = ARENA_NEW(arena, Range, choice_dial_count(&search->choice)),
                       .least_bounds = ARENA_NEW(arena, Wide, search->roles->boundings.count),
                       .furthest_indices = ARENA_NEW(arena, Wide, search->roles->boundings.count),
                       .extents = ARENA_NEW(arena, TouchedBytes, model->regions.count),
                       .strides = ARENA_NEW(arena, uint32_t, model->inputs.count),
                       .slopes = ARENA_NEW(arena, double, model->ssa->values.count)};
}

static void limit_inputs(Workloads *all)
{
    Choice *choice = &all->search->choice;
    for (uint32_t dial = 0; dial < choice_dial_count(choice); dial++) all->limits[dial] = RANGE_ALL;
    for (uint32_t i = SPECIAL_INPUTS; i < choice->model->inputs.count; i++) {
        const Input *input = model_input(choice->model, i);
        bool is_index_or_side = input->is_loaded ? input_is_integer(input) && !has_role(all, i, INPUT_STRIDE)
                                                 : has_role(all, i, INPUT_SIZE);
        if (is_index_or_side && !all->search->roles->of_input[i].may_be_large)
            all->limits[i].high = ORDINARY_ENTRY - input->is_loaded;
        if (has_role(all, i, INPUT_FACTOR)) all->limits[i].high = ORDINARY_FACTOR;
    }
    choice->limits = all->limits;
}

// Raises one size to a floor, or all of them if `only` is NO_INDEX. Undoes that if the kernel forbids it.
static bool raise_sizes(Workloads *all, uint32_t only, Wide floor)
{
    Search *search = all->search;
    Choice *choice = &search->choice;
    Wide lows[MAX_DIALS];
    uint32_t dials[MAX_DIALS], count = 0;
    choice_copy(choice, &all->smallest);
    for (uint32_t i = SPECIAL_INPUTS; i < search->model->inputs.count && count < MAX_DIALS; i++) {
        uint32_t dial = size_dial(choice, i);
        if (!has_role(all, i, INPUT_SIZE) || (only != NO_INDEX && i != only) || !choice_is_free(choice, dial)) continue;
        lows[count] = all->limits[dial].low;
        dials[count++] = dial;
        all->limits[dial].low = floor;
        choice_set(choice, dial, choice->dials[dial]);
    }
    if (steer_to_aims(search, NO_INDEX)) {
        choice_copy(&search->saved[2], choice);
        all->obstacle = ODD_SHAPE;
        if (workload_complete(all) && workload_bytes_touched(all) <= LARGEST_FIRST_WORKLOAD &&
            launch_is_plausible(search, all->site, NULL)) {
            choice_copy(&all->smallest, &search->saved[2]);
            return true;
        }
    }
    for (uint32_t i = 0; i < count; i++) all->limits[dials[i]].low = lows[i];
    return false;
}

// An entry of 1 would make the rows that it indexes 2 wide.
static void raise_entries(Workloads *all)
{
    Search *search = all->search;
    for (uint32_t i = SPECIAL_INPUTS; i < search->model->inputs.count && all->stride_count; i++) {
        choice_copy(&search->choice, &all->smallest);
        if (!has_role(all, i, INPUT_ENTRY) || model_input(search->model, i)->is_data ||
            !choice_is_free(&search->choice, i) || search->choice.dials[i] < 0 ||
            !choice_set(&search->choice, i, wide_max(search->choice.dials[i], ORDINARY_SIZE - 1)))
            continue;
        if (steer_to_aims(search, i)) choice_copy(&all->smallest, &search->choice);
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

static void add_free_size(const Workloads *all, FreeSizes *sizes, uint32_t dial, Wide least)
{
    if (sizes->count < MAX_DIALS && choice_is_free(&all->smallest, dial))
        sizes->items[sizes->count++] = (FreeSize){dial, least, all->smallest.dials[dial]};
}

// In `i * bits / 8` nothing lies inside `bits`, so it is a factor to choose and no stride to compute.
static void free_lone_factors(Workloads *all, FreeSizes *sizes)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < all->stride_count; i++) {
        uint32_t stride = all->strides[i];
        if (all->search->roles->of_input[stride].is_divided && all->search->choice.dials[stride] < ORDINARY_SIZE / 2) {
            all->limits[stride].high = ORDINARY_FACTOR;
            add_free_size(all, sizes, stride, all->smallest.dials[stride]);
        } else {
            all->strides[kept++] = stride;
        }
    }
    all->stride_count = kept;
}

static void list_free_sizes(Workloads *all, FreeSizes *sizes)
{
    const Search *search = all->search;
    InputSet moving = search_moving_inputs(search) | search_aimed_inputs(search);
    // Any size may lie inside a stride.
    bool has_stride = all->stride_count && is_among(all, all->strides[all->stride_count - 1], moving);
    sizes->count = 0;
    for (uint32_t axis = 0; axis < 3; axis++)
        if (all->free_axes >> axis & 1) add_free_size(all, sizes, SPECIAL_NCTAID_X + axis, 1);
    for (uint32_t i = SPECIAL_INPUTS; i < search->model->inputs.count; i++) {
        uint32_t dial = size_dial(&search->choice, i);
        if (!has_role(all, i, INPUT_SETTING) && !has_role(all, i, INPUT_STRIDE) &&
            (has_stride || is_among(all, i, moving)))
            add_free_size(all, sizes, dial, all->smallest.dials[dial]);
    }
    free_lone_factors(all, sizes);
    add_free_size(all, sizes, SPECIAL_NTID_X, all->smallest.dials[SPECIAL_NTID_X]);
}

// Keeps the flags, the data and the thread that are known to lead to the site, and makes all else small.
static bool start_from_witness(Workloads *all, const Choice *witness, Wide largest_size)
{
    enum { LARGEST_SETTING = 1024 };
    Choice *choice = &all->search->choice;
    choice_copy(choice, witness);
    choice->limits = all->limits;
    choice->with_negatives = false;
    for (uint32_t dial = SPECIAL_INPUTS; dial < choice_dial_count(choice); dial++) {
        uint32_t input = choice_input_of(choice, dial);
        bool is_size = has_role(all, input, INPUT_SIZE);
        Wide value = choice->dials[dial];
        // A guard may look at a size's low bits.
        if (is_size && value > largest_size) value = largest_size + value % largest_size;
        choice_set(choice, dial, !is_size && value > LARGEST_SETTING ? 2 : value);
    }
    if (choice->dials[SPECIAL_NTID_X] * choice->dials[SPECIAL_NTID_Y] < WARP_THREADS)
        choice_set(choice, SPECIAL_NTID_X, WARP_THREADS);
    for (uint32_t axis = 0; axis < 3; axis++)
        choice_set(choice, SPECIAL_NCTAID_X + axis, wide_min(choice->dials[SPECIAL_NCTAID_X + axis], 2));
    return steer_to_aims(all->search, NO_INDEX);
}

static bool stores_to_buffer(const Search *search, uint32_t v)
{
    const Value *access = ssa_value(search->model->ssa, v);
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
    choice_copy(&search->saved[2], &search->choice);
    for (uint32_t i = 0, tried = 0; i < search->accesses.count && tried < STORES_TRIED; i++) {
        if (!stores_to_buffer(search, search->accesses.items[i])) continue;
        tried++;
        search->aims[search->aim_count++] = guards_when_needed(search->guards, search->accesses.items[i]);
        bool stores = steer_to_aims(search, NO_INDEX);
        search->aim_count--;
        if (stores) return;
        choice_copy(&search->choice, &search->saved[2]);
    }
    trial_run_chosen(&search->trial, &search->choice);
}

bool workloads_begin(Workloads *all, const Obligation *obligation, uint32_t site, const Choice *witness,
                     FreeSizes *sizes, WorkloadOutcome *outcome)
{
    Search *search = all->search;
    all->obligation = obligation;
    all->site = site;
    all->obstacle = ODD_SHAPE;
    limit_inputs(all);
    bool has_start = witness
                         ? start_from_witness(all, witness, ORDINARY_SIZE) || start_from_witness(all, witness, WIDE_ROW)
                         : search_start_plainly(search, obligation);
    if (!has_start) return false;
    make_thread_store(search);
    workload_order_strides(all);
    workload_study_grid(all);
    choice_copy(&all->smallest, &search->choice);
    raise_all_sizes(all);
    raise_entries(all);
    for (uint32_t i = 0; i < search->roles->boundings.count; i++) all->least_bounds[i] = RANGE_INFINITY;
    sizes->count = 0;
    if (!workload_build(all, sizes, outcome) || !launch_is_plausible(search, site, NULL)) return false;
    for (uint32_t i = 0; i < search->roles->boundings.count; i++)
        all->least_bounds[i] = wide_max(workload_bound(all, search->roles->boundings.items[i]), ORDINARY_SIZE);
    list_free_sizes(all, sizes);
    return true;
}
