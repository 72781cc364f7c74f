#include "check/workload.h"

#include <math.h>
#include <string.h>

#include "analysis/plausible.h"

enum { MAX_ENLARGEMENTS = 4 };
// A sample of threads misses the furthest index, so it need come only within this factor of its bound.
enum { REACH_SLACK = 4 };

Workloads workloads_create(Search *search)
{
    const Model *model = search->model;
    Arena *arena = model->ssa->arena;
    return (Workloads){.search = search,
                       .smallest = choice_create(arena, model),
                       .limits = ARENA_NEW(arena, Range, choice_dial_count(&search->choice)),
                       .least_bounds = ARENA_NEW(arena, Wide, search->roles->boundings.count),
                       .furthest_indices = ARENA_NEW(arena, Wide, search->roles->boundings.count),
                       .extents = ARENA_NEW(arena, Extent, model->regions.count),
                       .strides = ARENA_NEW(arena, uint32_t, model->inputs.count),
                       .slopes = ARENA_NEW(arena, double, model->ssa->values.count)};
}

static bool has_role(const Workloads *all, uint32_t input, InputRole role)
{
    return input >= SPECIAL_INPUTS && all->search->roles->of_input[input].role == role;
}

static bool is_among(const Workloads *all, uint32_t input, InputSet inputs)
{
    return (all->search->influences->of_input[input] & inputs) != 0;
}

static const Influence *influence_of(const Workloads *all, uint32_t value)
{
    return &all->search->influences->of_value[value];
}

// The size in a table of offsets is the distance between its entries.
static uint32_t size_dial(const Choice *choice, uint32_t input)
{
    return model_input(choice->model, input)->may_rise ? choice_step_dial(choice, input) : input;
}

static void set_grid_side(Workloads *all, uint32_t axis, Wide blocks)
{
    Wide *dials = all->search->choice.dials;
    choice_set(&all->search->choice, SPECIAL_NCTAID_X + axis, blocks);
    dials[SPECIAL_CTAID_X + axis] = wide_max(dials[SPECIAL_NCTAID_X + axis] - 1 - all->blocks_after[axis], 0);
}

static bool last_block_has_work(Workloads *all, uint32_t axis, Wide blocks)
{
    set_grid_side(all, axis, blocks);
    trial_run_chosen(&all->search->trial, &all->search->choice);
    uint32_t unmet = steer_unmet_predicate(all->search);
    bool is_idle = all->covered[axis] && !(all->search->trial.follows_block[axis] & all->covered[axis]);
    if (unmet != NO_INDEX || is_idle)
        all->grid_bounds[axis] = influence_of(all, unmet == NO_INDEX ? all->site : unmet)->steering;
    return unmet == NO_INDEX && !is_idle;
}

// Fails if the hardware allows too few blocks for the work.
static bool cover_with_grid(Workloads *all, uint32_t axis)
{
    const Choice *choice = &all->search->choice;
    if (all->free_axes >> axis & 1 || !choice_is_free(choice, SPECIAL_NCTAID_X + axis)) return true;
    Wide most = choice_range(choice, SPECIAL_NCTAID_X + axis).high;
    Wide enough = choice->dials[SPECIAL_NCTAID_X + axis], too_many = most + 1, guess = all->latest_grid[axis];
    while (too_many - enough > 1) {
        if (search_is_exhausted(all->search)) return false;
        Wide blocks = enough < guess && guess < too_many ? guess
                      : enough == guess                  ? guess + 1
                                                         : search_probe_between(enough, too_many);
        *(last_block_has_work(all, axis, blocks) ? &enough : &too_many) = blocks;
    }
    set_grid_side(all, axis, enough);
    all->latest_grid[axis] = enough;
    return enough < most || all->search->roles->strided_axes >> axis & 1;
}

static void run_sample(Workloads *all, const Wide *thread, const Wide *block)
{
    Trial *trial = &all->search->trial;
    trial_run(trial, &all->search->choice, thread, block);
    for (uint32_t i = 0; i < all->search->roles->boundings.count; i++) {
        uint32_t index = all->search->roles->boundings.items[i].index;
        if (trial_computed(trial, index))
            all->furthest_indices[i] = wide_max(all->furthest_indices[i], wide_abs(trial->values[index].exact));
    }
}

// Runs the threads that are likely to reach furthest, and last the chosen one.
static void measure_extents(Workloads *all)
{
    Trial *trial = &all->search->trial;
    const Wide *dials = all->search->choice.dials, *sides = &dials[SPECIAL_NTID_X], *grid = &dials[SPECIAL_NCTAID_X];
    Wide block[3], thread[3] = {sides[0] > 1};
    trial->extents = memset(all->extents, 0, trial->model->regions.count * sizeof *all->extents);
    for (uint32_t i = 0; i < all->search->roles->boundings.count; i++) all->furthest_indices[i] = -1;
    // Sizes are powers of two, or just past one. Then the last block has only the start of a new row.
    for (uint32_t axis = 0; axis < 3; axis++) block[axis] = (grid[axis] - 1) - (grid[axis] > 1 && grid[axis] % 2);
    // The block may be wider than the row. Thread 0 is no measure of what has work, since it often has more.
    bool is_known = all->idle_shift != NO_INDEX;
    if (!is_known) run_sample(all, thread, block);
    BufferSet usual = is_known ? 0 : trial->touched;
    for (all->idle_shift += !is_known;; all->idle_shift++) {
        for (uint32_t axis = 0; axis < 3; axis++) thread[axis] = (sides[axis] - 1) >> all->idle_shift;
        run_sample(all, thread, block);
        if ((trial->touched & usual) == usual || thread[0] + thread[1] <= 1) break;
    }
    run_sample(all, &dials[SPECIAL_TID_X], &dials[SPECIAL_CTAID_X]);
    trial->extents = NULL;
}

static double slope_through(const Workloads *all, const Value *value, unsigned argument)
{
    double slope = all->slopes[value->arguments[argument]];
    if (value->kind != VALUE_PURE || value->argument_count != 2 || slope == 0) return slope;
    uint32_t other = value->arguments[!argument];
    double amount = all->search->roles->varies[other] ? 1 : (double)wide_abs(all->search->trial.values[other].exact);
    if (value_is(value, OP_MUL)) return slope * amount;
    if (value_is(value, OP_DIV)) return slope / fmax(amount, 1);
    if (value_is(value, OP_SHL) || value_is(value, OP_SHR))
        return ldexp(slope, (value_is(value, OP_SHL) ? 1 : -1) * (int)fmin(amount, 64));
    return slope;
}

// How much each value moves when the stride grows by 1 and the index that it scales is 1. In `(b * H + h) * D` on
// floats, H moves the address by 4 * D bytes.
static void find_slopes(Workloads *all, uint32_t stride)
{
    const Ssa *ssa = all->search->model->ssa;
    memset(all->slopes, 0, ssa->values.count * sizeof *all->slopes);
    // Twice, for what comes round a loop.
    for (int round = 0; round < 2; round++)
        for (uint32_t v = 0; v < ssa->values.count; v++) {
            if (!is_among(all, stride, influence_of(all, v)->data)) continue;
            const Value *value = ssa_value(ssa, v);
            if ((value->kind == VALUE_INPUT || value->kind == VALUE_LOAD) && value->index == stride) all->slopes[v] = 1;
            for (uint32_t i = 0; i < value->argument_count && roles_value_is_linear(ssa, value); i++) {
                double slope = slope_through(all, value, i);
                if (slope > 0 && (all->slopes[v] == 0 || slope < all->slopes[v])) all->slopes[v] = slope;
            }
        }
}

// The least stride that clears what has been measured of its buffers, or 0 if it moves nothing yet.
static Wide dense_stride(Workloads *all, uint32_t stride)
{
    const Search *search = all->search;
    double most = 0;
    find_slopes(all, stride);
    for (uint32_t i = 0; i < search->accesses.count; i++) {
        const Value *access = ssa_value(search->model->ssa, search->accesses.items[i]);
        double slope = all->slopes[access->arguments[0]];
        if (slope == 0 || access->region >= MANY_REGIONS || !region_is_global(model_access_kind(search->model, access)))
            continue;
        most = fmax(most, fmax(ceil((double)all->extents[access->region].high / slope), 1));
    }
    return (Wide)fmin(most, 0x1p100);
}

// With the outer strides at 0, a buffer's extent is what the next one must clear. Each measurement gives one stride
// for each buffer. Fails if one is too large for its type.
static bool compute_strides(Workloads *all)
{
    Choice *choice = &all->search->choice;
    uint32_t pending[MAX_DIALS], count = all->stride_count;
    memcpy(pending, all->strides, count * sizeof *pending);
    for (uint32_t i = 0; i < count; i++) choice_set(choice, pending[i], 0);
    while (count) {
        BufferSet taken = 0;
        uint32_t left = 0;
        measure_extents(all);
        for (uint32_t i = 0; i < count; i++) {
            BufferSet buffers = all->search->roles->of_input[pending[i]].buffers;
            bool must_wait = buffers & taken;
            Wide stride = must_wait ? 0 : dense_stride(all, pending[i]);
            // Of `b * H * W`, either factor moves nothing until the other has a value.
            if (!stride && !taken && i + 1 == count) stride = 1;
            if (stride || must_wait) taken |= buffers;
            if (!stride) pending[left++] = pending[i];
            if (stride) choice_set(choice, pending[i], stride);
            if (stride > choice_range(choice, pending[i]).high) return false;
        }
        count = left;
    }
    return true;
}

static Wide bound_of(const Workloads *all, Bounding bounding)
{
    return bounding.bound == NO_INDEX ? all->search->choice.dials[bounding.divisor]
                                      : all->search->trial.values[bounding.bound].exact;
}

static bool enlarge(Workloads *all, uint32_t dial, Wide factor)
{
    Choice *choice = &all->search->choice;
    return choice_set(choice, dial, wide_max(choice->dials[dial], 1) * factor);
}

// A host that passes `i / (w * h)` a larger plane also passes a larger count. So makes the index go further.
static bool enlarge_index(Workloads *all, Bounding bounding, Wide factor)
{
    const Search *search = all->search;
    const Influence *index = influence_of(all, bounding.index);
    InputSet candidates = index->block_axes ? 0 : index->steering;
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (!(index->block_axes >> axis & 1)) continue;
        if (all->free_axes >> axis & 1) return enlarge(all, SPECIAL_NCTAID_X + axis, factor);
        candidates |= all->grid_bounds[axis];
    }
    candidates &= bounding.bound == NO_INDEX ? ~search->influences->of_input[bounding.divisor]
                                             : ~influence_of(all, bounding.bound)->data;
    for (uint32_t i = SPECIAL_INPUTS; i < search->model->inputs.count; i++)
        if (has_role(all, i, INPUT_SIZE) && is_among(all, i, candidates & ~index->data))
            return enlarge(all, size_dial(&search->choice, i), factor);
    return false;
}

// The first bound that has grown far past the index that it is for, or NO_INDEX.
static uint32_t find_unreached_bound(const Workloads *all, Wide *shortfall)
{
    for (uint32_t i = 0; i < all->search->roles->boundings.count; i++) {
        Wide bound = bound_of(all, all->search->roles->boundings.items[i]), reach = all->furthest_indices[i] + 1;
        if (!reach || bound <= all->least_bounds[i] || bound / REACH_SLACK <= reach) continue;
        *shortfall = wide_power(wide_bit_length(wide_min((bound - 1) / reach, UINT32_MAX)));
        return i;
    }
    return NO_INDEX;
}

static bool runs_long_loop(const Trial *trial)
{
    for (uint32_t b = 0; b < trial->ssa->blocks.count; b++)
        if (trial->loop_states[b].run == trial->run && trial->loop_states[b].longest > ORDINARY_TRIPS) return true;
    return false;
}

static Wide total_bytes(const Workloads *all)
{
    const Model *model = all->search->model;
    Wide bytes = 0;
    for (uint32_t r = 0; r < model->regions.count; r++)
        if (region_is_global(model->regions.items[r].kind)) bytes += all->extents[r].high - all->extents[r].low;
    return bytes;
}

// Gives the chosen sizes their grid and strides. The guards that these break, such as `stride % 4 == 0`, are then met.
static bool complete(Workloads *all)
{
    Search *search = all->search;
    for (uint32_t axis = 0; axis < 3; axis++)
        if (!cover_with_grid(all, axis)) return false;
    all->idle_shift = NO_INDEX;
    if (!compute_strides(all)) return false;
    measure_extents(all);
    if (total_bytes(all) > search->model->max_buffer && !search->trial.is_plausible) all->obstacle = ODD_MEMORY;
    if (steer_unmet_predicate(search) != NO_INDEX || search->trial.underrun != NO_INDEX) {
        if (!steer_to_aims(search, NO_INDEX)) return false;
        measure_extents(all);
    }
    if (runs_long_loop(&search->trial)) all->obstacle = ODD_TRIPS;
    return search->trial.is_plausible && all->obstacle != ODD_TRIPS;
}

static bool is_counter(const Workloads *all)
{
    return ssa_value(all->search->model->ssa, all->obligation->value)->is_counter;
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
    for (const Event *event = trial->events.items; !own && event < trial->events.items + trial->events.count; event++)
        if (event->site < all->site && ssa_value(trial->ssa, event->site)->kind == VALUE_PURE &&
            all->search->is_wanted[event->site] && is_on_line_of(trial->ssa, event->site, all->site))
            own = event;
    return own && !event_is_negative_offset(own) ? own : NULL;
}

static Outcome judge_chosen_block(Workloads *all)
{
    Search *search = all->search;
    Outcome outcome = {.reach = wide_max(search_progress(search, all->obligation), 1)};
    const Event *event = is_counter(all) ? NULL : find_failure(all);
    outcome.site = event ? event->site : all->site;
    outcome.fails = is_counter(all) ? outcome.reach > all->obligation->allowed.high : event != NULL;
    outcome.fails_clearly = outcome.fails && (!event || search_event_is_grave(search, event));
    return outcome;
}

// Chooses other indices for the thread or the block, if they fail or get further.
static void try_indices(Workloads *all, uint32_t first_dial, const Wide *indices, Outcome *outcome)
{
    Search *search = all->search;
    Wide *chosen = &search->choice.dials[first_dial], before[] = {chosen[0], chosen[1], chosen[2]};
    if (outcome->fails || !memcmp(before, indices, sizeof before)) return;
    memcpy(chosen, indices, sizeof before);
    search->trial.extents = all->extents;
    trial_run_chosen(&search->trial, &search->choice);
    search->trial.extents = NULL;
    Outcome other = judge_chosen_block(all);
    if (search->trial.is_plausible && (other.fails || other.reach > 2 * outcome->reach))
        *outcome = other;
    else
        memcpy(chosen, before, sizeof before);
}

static void try_other_threads(Workloads *all, Outcome *outcome)
{
    const Wide *dials = all->search->choice.dials;
    Wide next[] = {wide_min(dials[SPECIAL_TID_X] + 1, dials[SPECIAL_NTID_X] - 1), dials[SPECIAL_TID_Y],
                   dials[SPECIAL_TID_Z]};
    // The first block reaches furthest where an index counts down, and a step that wraps may leave work to it alone.
    try_indices(all, SPECIAL_CTAID_X, (const Wide[3]){0}, outcome);
    // A round index is 0 in its low bits, and so survives a float.
    if (all->search->model->converts_floats) try_indices(all, SPECIAL_TID_X, next, outcome);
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
            blocks *= choice->dials[SPECIAL_NCTAID_X + axis];
        else if (choice->dials[SPECIAL_NCTAID_X + axis] > ORDINARY_SIZE)
            grid_bounds |= all->grid_bounds[axis];
    }
    for (const FreeSize *size = sizes->items; size < sizes->items + sizes->count; size++)
        if (size->value > wide_max(ORDINARY_ENTRY, 8 * bytes) &&
            !is_among(all, choice_input_of(choice, size->dial), grid_bounds))
            return true;
    return blocks > wide_max(bytes, ORDINARY_SIZE);
}

bool workload_build(Workloads *all, const FreeSizes *sizes, Outcome *outcome)
{
    Search *search = all->search;
    uint32_t grown = NO_INDEX;
    all->obstacle = ODD_SHAPE;
    choice_copy(&search->choice, &all->smallest);
    for (const FreeSize *size = sizes->items; size < sizes->items + sizes->count; size++)
        if (choice_set(&search->choice, size->dial, size->value) && size->value > size->least) grown = size->dial;
    // A round size fails a guard such as `n % 4 != 0`, and must then give way itself.
    if (!steer_to_aims(search, grown) && !steer_to_aims(search, NO_INDEX)) return false;
    for (int round = 0;; round++) {
        Wide shortfall;
        if (!complete(all)) return false;
        uint32_t unreached = find_unreached_bound(all, &shortfall);
        if (unreached == NO_INDEX) break;
        if (round == MAX_ENLARGEMENTS || !enlarge_index(all, search->roles->boundings.items[unreached], shortfall))
            return false;
    }
    *outcome = judge_chosen_block(all);
    if (!is_counter(all)) try_other_threads(all, outcome);
    outcome->bytes = total_bytes(all);
    if (outruns_memory(all, sizes, outcome->bytes)) return false;
    return !outcome->fails || is_counter(all) || launch_is_plausible(search, outcome->site, NULL);
}

// Strides in the value that wraps go outermost, since that is the layout in which it wraps soonest.
static unsigned stride_rank(const Workloads *all, uint32_t stride)
{
    const InputUse *use = &all->search->roles->of_input[stride];
    bool is_in_value = is_among(all, stride, influence_of(all, all->search->trial.watched)->data);
    unsigned nesting = use->index_varies & WITH_DATA ? 8 : use->index_axes;
    return is_in_value * 32U + nesting * 2 + !(use->index_varies & WITH_THREAD);
}

static void order_strides(Workloads *all)
{
    all->stride_count = 0;
    for (uint32_t i = SPECIAL_INPUTS; i < all->search->model->inputs.count && all->stride_count < MAX_DIALS; i++) {
        if (!has_role(all, i, INPUT_STRIDE) || !choice_is_free(&all->search->choice, i)) continue;
        uint32_t at = all->stride_count++;
        for (; at && stride_rank(all, all->strides[at - 1]) > stride_rank(all, i); at--)
            all->strides[at] = all->strides[at - 1];
        all->strides[at] = i;
    }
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

// Finds the sides of the grid that no guard bounds, and how close to their ends the chosen block can be.
static void study_grid(Workloads *all)
{
    Search *search = all->search;
    const Wide *dials = search->choice.dials;
    BufferSet in_question = influences_buffers_in_question(search->influences, all->site);
    all->free_axes = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        BufferSet following = search->trial.follows_block[axis];
        all->covered[axis] = following & in_question ? following & in_question : following;
    }
    for (uint32_t axis = 0; axis < 3; axis++) {
        Wide blocks = dials[SPECIAL_NCTAID_X + axis], index = dials[SPECIAL_CTAID_X + axis];
        all->blocks_after[axis] = all->latest_grid[axis] = 0;
        all->grid_bounds[axis] = 0;
        if (!choice_is_free(&search->choice, SPECIAL_NCTAID_X + axis)) {
            if (!last_block_has_work(all, axis, blocks)) search->choice.dials[SPECIAL_CTAID_X + axis] = index;
            continue;
        }
        if (last_block_has_work(all, axis, index + 1))
            blocks = index + 1;
        else if (!last_block_has_work(all, axis, blocks))
            all->blocks_after[axis] = blocks - 1 - index;
        if (last_block_has_work(all, axis, choice_range(&search->choice, SPECIAL_NCTAID_X + axis).high))
            all->free_axes |= (uint8_t)(1 << axis);
        // In block 0, whatever its index is multiplied by would not show.
        uint8_t axes = influence_of(all, search->trial.watched)->block_axes;
        bool is_needed = axes >> axis & 1 || !search->roles->varies[search->trial.watched];
        bool needs_second = all->free_axes >> axis & 1 && blocks == 1 && is_needed;
        if (!needs_second || !last_block_has_work(all, axis, 2)) set_grid_side(all, axis, blocks);
    }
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
        if (complete(all) && total_bytes(all) <= LARGEST_FIRST_WORKLOAD &&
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
                     FreeSizes *sizes, Outcome *outcome)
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
    order_strides(all);
    study_grid(all);
    choice_copy(&all->smallest, &search->choice);
    raise_all_sizes(all);
    raise_entries(all);
    for (uint32_t i = 0; i < search->roles->boundings.count; i++) all->least_bounds[i] = RANGE_INFINITY;
    sizes->count = 0;
    if (!workload_build(all, sizes, outcome) || !launch_is_plausible(search, site, NULL)) return false;
    for (uint32_t i = 0; i < search->roles->boundings.count; i++)
        all->least_bounds[i] = wide_max(bound_of(all, search->roles->boundings.items[i]), ORDINARY_SIZE);
    list_free_sizes(all, sizes);
    return true;
}
