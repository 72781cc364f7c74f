// Gives a workload dense strides, by measuring how far a few of its threads reach.
#include <math.h>
#include <string.h>

#include "check/search/workload.h"

static void run_sample(Workloads *all, const Wide *thread, const Wide *block)
{
    Trial *trial = &all->search->trial;
    trial_run(trial, &all->search->choice, thread, block);
    for (uint32_t i = 0; i < all->search->roles->index_bounds.count; i++) {
        uint32_t index = all->search->roles->index_bounds.items[i].index;
        if (trial_computed(trial, index))
            all->furthest_indices[i] = wide_max(all->furthest_indices[i], wide_abs(trial->values[index].exact));
    }
}

// Returns whether the chosen thread is in the block that was run.
static bool measure_far_corner(Workloads *all)
{
    Trial *trial = &all->search->trial;
    const Choice *choice = &all->search->choice;
    const Wide *sides = choice_block_size(choice), *grid = choice_grid_size(choice);
    Wide block[3], thread[3] = {sides[0] > 1};
    trial->extents = memset(all->extents, 0, trial->model->regions.count * sizeof *all->extents);
    for (uint32_t i = 0; i < all->search->roles->index_bounds.count; i++) all->furthest_indices[i] = -1;
    // Sizes are powers of two, or just past one. In an odd grid the last block only starts a new row, so take the one
    // before it.
    for (uint32_t axis = 0; axis < 3; axis++) block[axis] = (grid[axis] - 1) - (grid[axis] > 1 && grid[axis] % 2);
    // The block may be wider than the row, so the last thread's index is halved until it touches what thread 1 does.
    // Thread 0 would be no measure, since it often has work of its own.
    bool is_known = all->idle_shift != NO_INDEX;
    if (!is_known) run_sample(all, thread, block);
    BufferSet usual = is_known ? 0 : trial->touched;
    for (all->idle_shift += !is_known;; all->idle_shift++) {
        for (uint32_t axis = 0; axis < 3; axis++) thread[axis] = (sides[axis] - 1) >> all->idle_shift;
        run_sample(all, thread, block);
        if ((trial->touched & usual) == usual || thread[0] + thread[1] <= 1) break;
    }
    return !memcmp(block, choice_block_index(choice), sizeof block);
}

static void measure_chosen_thread(Workloads *all)
{
    run_sample(all, choice_thread_index(&all->search->choice), choice_block_index(&all->search->choice));
}

void workload_measure(Workloads *all)
{
    measure_far_corner(all);
    measure_chosen_thread(all);
    all->search->trial.extents = NULL;
}

void workload_measure_anew(Workloads *all)
{
    all->idle_shift = NO_INDEX;
    workload_measure(all);
}

// Leaves out the chosen thread where it can reach no further. `touched` is what it is known to touch.
static void measure_for_strides(Workloads *all, BufferSet *touched)
{
    Trial *trial = &all->search->trial;
    if (!measure_far_corner(all) || *touched & ~trial->touched) {
        measure_chosen_thread(all);
        *touched = trial->touched;
    }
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
    // A second time, if it comes round a loop.
    for (int round = 0, rounds = 1; round < rounds; round++)
        for (uint32_t v = 0; v < ssa->values.count; v++) {
            if (!search_is_among(all->search, stride, search_influence(all->search, v)->data)) continue;
            const Value *value = ssa_value(ssa, v);
            if (ssa_is_loop_phi(ssa, value)) rounds = 2;
            if ((value->kind == VALUE_INPUT || value->kind == VALUE_LOAD) && value->index == stride) all->slopes[v] = 1;
            for (uint32_t i = 0; i < value->argument_count && roles_value_is_linear(ssa, value); i++) {
                double slope = slope_through(all, value, i);
                if (slope > 0 && (all->slopes[v] == 0 || slope < all->slopes[v])) all->slopes[v] = slope;
            }
        }
}

double workload_slope(Workloads *all, uint32_t variable, uint32_t region)
{
    find_slopes(all, variable);
    FOR_EACH (v, all->search->accesses) {
        const Value *access = search_value(all->search, *v);
        if (access->region == region && all->slopes[access->arguments[0]] > 0) return all->slopes[access->arguments[0]];
    }
    return 0;
}

Wide workload_dense_stride(Workloads *all, uint32_t stride)
{
    const Search *search = all->search;
    double most = 0;
    find_slopes(all, stride);
    for (uint32_t i = 0; i < search->accesses.count; i++) {
        const Value *access = search_value(search, search->accesses.items[i]);
        double slope = all->slopes[access->arguments[0]];
        if (slope == 0 || access->region >= MANY_REGIONS || !region_is_global(model_access_kind(search->model, access)))
            continue;
        most = fmax(most, fmax(ceil((double)all->extents[access->region].high / slope), 1));
    }
    return (Wide)fmin(most, 0x1p100);
}

// With the outer strides at 0, a buffer's extent is what the next one must clear. Each measurement gives one stride
// for each buffer.
bool workload_compute_strides(Workloads *all)
{
    Choice *choice = &all->search->choice;
    uint32_t pending[MAX_VARIABLES], count = all->stride_count;
    memcpy(pending, all->strides, count * sizeof *pending);
    for (uint32_t i = 0; i < count; i++) choice_set(choice, pending[i], 0);
    BufferSet touched = ~(BufferSet)0;
    while (count) {
        BufferSet taken = 0;
        uint32_t left = 0;
        measure_for_strides(all, &touched);
        for (uint32_t i = 0; i < count; i++) {
            BufferSet buffers = all->search->roles->of_input[pending[i]].buffers;
            bool must_wait = buffers & taken;
            Wide stride = must_wait ? 0 : workload_dense_stride(all, pending[i]);
            // Of `b * H * W`, either factor moves nothing until the other has a value.
            if (!stride && !taken && i + 1 == count) stride = 1;
            if (stride && all->recorded) stride = wide_max(stride, all->recorded[pending[i]]);
            if (stride || must_wait) taken |= buffers;
            if (!stride) pending[left++] = pending[i];
            if (stride) choice_set(choice, pending[i], stride);
            if (stride > choice_range(choice, pending[i]).high) return false;
        }
        count = left;
    }
    return true;
}

// Strides in the value that wraps go outermost, since that is the layout in which it wraps soonest.
static unsigned stride_rank(const Workloads *all, uint32_t stride)
{
    const InputUse *use = &all->search->roles->of_input[stride];
    bool is_in_value =
        search_is_among(all->search, stride, search_influence(all->search, all->search->trial.watched)->data);
    // Neighbouring threads read neighbouring bytes, so a stride that scales only threadIdx or a loop counter is
    // innermost. Outside those come the strides of blockIdx.x, y and z, and then those of loaded indices.
    if (use->index_varies & WITH_THREAD && !(use->index_varies & (WITH_BLOCK | WITH_DATA))) return is_in_value;
    unsigned nesting = use->index_varies & WITH_DATA ? 8 : use->index_axes;
    return 2 + is_in_value * 32U + nesting * 2 + !(use->index_varies & WITH_THREAD);
}

static bool lies_outside(const Workloads *all, uint32_t stride, uint32_t other)
{
    if (all->recorded && all->recorded[stride] != all->recorded[other])
        return all->recorded[stride] > all->recorded[other];
    return stride_rank(all, stride) > stride_rank(all, other);
}

void workload_order_strides(Workloads *all)
{
    all->stride_count = 0;
    for (uint32_t i = SPECIAL_INPUTS; i < all->search->model->inputs.count && all->stride_count < MAX_VARIABLES; i++) {
        if (!has_role(all, i, INPUT_STRIDE) || !choice_is_free(&all->search->choice, i)) continue;
        uint32_t at = all->stride_count++;
        for (; at && lies_outside(all, all->strides[at - 1], i); at--) all->strides[at] = all->strides[at - 1];
        all->strides[at] = i;
    }
}
