// Grows the smallest ordinary workload until a site fails, spending as little memory as it can, and then trims it.
#include "check/search/workload.h"

enum { MAX_RUNS = 4000, MAX_STEPS = 40, TRADED_BITS = 4, PRECISION_BITS = 6 };
// The first side of a grid may be this many bits longer than a row before the two count as unbalanced. Twice as many
// where replay must run the whole block, which over long rows would take longer than all the rest.
enum { GRID_ALLOWANCE = 6 };

// How far a size first grows, to see whether it helps. The long step gets past the width of a tile.
enum { FIRST_SHIFT = 4, LONG_SHIFT = 10, COSTLY_SHIFT = 2 };

typedef enum {
    STEP_USELESS,
    STEP_HELPS,
    STEP_COSTLY, // it adds to the memory that each unit of the value takes
    STEP_TOO_FAR,
} StepResult;

typedef struct {
    Workloads *all;
    FreeSizes sizes;
    unsigned max_shifts[MAX_VARIABLES]; // 0 for a size that does not help
    WorkloadOutcome outcome;            // of those sizes
    Choice *failing;                    // the smallest so far
    Wide least_bytes;
    Obstacle obstacle;
    StepResult results[MAX_VARIABLES]; // of each size's latest step
    bool avoids_costly_steps;          // until nothing else helps
} Grower;

static bool is_exponent(const Grower *grower, const FreeSize *size)
{
    return has_role(grower->all, size->variable, INPUT_EXPONENT);
}

static bool is_over(const Grower *grower)
{
    return grower->outcome.fails_clearly || search_is_exhausted(grower->all->search);
}

// Bytes for each unit of the value. Less than 1 MiB counts as that, since the ratio of tiny buffers says nothing.
static double cost_of(WorkloadOutcome outcome)
{
    enum { TINY_BYTES = 1 << 20 };
    return (double)wide_max(outcome.bytes, TINY_BYTES) / (double)outcome.reach;
}

// To a power of two. A shift of 0 adds a half, which may still fit where twice as much does not.
static Wide stepped(const Grower *grower, const FreeSize *size, unsigned shift)
{
    if (is_exponent(grower, size)) return size->value + shift;
    if (!shift) return size->value + size->value / 2;
    return wide_power(wide_bit_length(wide_max(size->value, 1)) - 1 + shift);
}

// This takes up to nine runs, so trimming leaves it out. The trimmed launch gets it once, before it is replayed.
static bool fits_as_a_whole(const Grower *grower, WorkloadOutcome outcome)
{
    Search *search = grower->all->search;
    return search_value(search, grower->all->obligation->value)->is_counter ||
           launch_is_plausible(search, outcome.site, NULL);
}

static StepResult take_step(Grower *grower, FreeSize *size, unsigned shift)
{
    Wide before = size->value, most = choice_range(&grower->all->smallest, size->variable).high;
    size->value = wide_min(stepped(grower, size, shift), most);
    if (size->value == before) {
        if (most == ORDINARY_ENTRY - 1) grower->obstacle = obstacle_to_report(grower->obstacle, OBSTACLE_ENTRY);
        return STEP_TOO_FAR;
    }
    WorkloadOutcome outcome;
    StepResult result = STEP_TOO_FAR;
    if (!workload_build(grower->all, &grower->sizes, &outcome) ||
        (outcome.fails && !fits_as_a_whole(grower, outcome))) {
        grower->obstacle = obstacle_to_report(grower->obstacle, grower->all->obstacle);
    } else if (!outcome.fails_clearly && outcome.reach <= grower->outcome.reach + grower->outcome.reach / 3) {
        result = STEP_USELESS;
    } else if (grower->avoids_costly_steps && cost_of(outcome) > 1.25 * cost_of(grower->outcome)) {
        result = STEP_COSTLY;
    } else {
        grower->outcome = outcome;
        return STEP_HELPS;
    }
    size->value = before;
    return result;
}

// The length of a size, in bits.
static int weight(const Grower *grower, const FreeSize *size)
{
    if (is_exponent(grower, size)) return (int)size->value;
    int allowance = grower->all->search->model->ssa->has_collective ? 2 * GRID_ALLOWANCE : GRID_ALLOWANCE;
    return (int)wide_bit_length(wide_max(size->value, 1) - 1) - (size->variable == SPECIAL_NCTAID_X ? allowance : 0);
}

static Wide goal_of(const Grower *grower)
{
    return wide_max(obligation_limit(grower->all->obligation), INT8_MAX);
}

// How many times the value must still double; below zero once it is far past its limit and yet nothing has failed.
static int missing_bits(const Grower *grower)
{
    enum { FAR_PAST = 6 };
    int missing = (int)wide_bit_length(goal_of(grower)) - (int)wide_bit_length(grower->outcome.reach);
    return missing < -FAR_PAST ? -1 : missing > 0 ? missing : 1;
}

// Tries to grow each size whose latest step had the given result. Returns whether any helped.
static bool find_helpful_sizes(Grower *grower, StepResult latest, unsigned shift)
{
    bool has_helped = false;
    for (uint32_t i = 0; i < grower->sizes.count && !is_over(grower); i++) {
        if (grower->results[i] != latest) continue;
        grower->results[i] = take_step(grower, &grower->sizes.items[i], shift);
        has_helped |= grower->results[i] == STEP_HELPS;
        grower->max_shifts[i] = grower->results[i] == STEP_HELPS     ? POINTER_BITS
                                : grower->results[i] == STEP_TOO_FAR ? shift / 2
                                                                     : 0;
    }
    return has_helped;
}

// With exactly 2^32 elements, Python's `x[i < 0 ? n + i : i]` undoes the wrap of a signed index, as at each multiple.
static bool is_at_full_turn(const Grower *grower)
{
    return grower->all->obligation->demand == NOT_TOO_LARGE && goal_of(grower) < wide_power(32) - EDGE_OVERSHOOT &&
           wide_abs(grower->outcome.reach - wide_power(32)) < EDGE_OVERSHOOT;
}

// Grows the lightest size to the weight that all would have if they shared what is missing. Returns false if none can.
static bool grow_lightest(Grower *grower)
{
    int total = missing_bits(grower), helpful = 0, missing = total;
    uint32_t lightest = NO_INDEX;
    FreeSize *sizes = grower->sizes.items;
    for (uint32_t i = 0; i < grower->sizes.count; i++) {
        if (!grower->max_shifts[i]) continue;
        helpful++;
        total += weight(grower, &sizes[i]);
        if (lightest == NO_INDEX || weight(grower, &sizes[i]) < weight(grower, &sizes[lightest])) lightest = i;
    }
    if (!helpful || missing < 0) return false;
    unsigned *max_shift = &grower->max_shifts[lightest];
    unsigned shift = (unsigned)wide_min(wide_max(total / helpful - weight(grower, &sizes[lightest]), 1),
                                        wide_min(missing, *max_shift));
    // Just past 2^31, twice as much would be past 2^32, where a signed value may look right again.
    if (grower->outcome.fails || is_at_full_turn(grower)) shift = 0;
    StepResult result = grower->results[lightest] = take_step(grower, &sizes[lightest], shift);
    if (result == STEP_TOO_FAR && shift == 1 && missing <= 2) take_step(grower, &sizes[lightest], 0);
    if (result != STEP_HELPS) *max_shift = result == STEP_USELESS ? 0 : shift / 2;
    // A grid that had outrun the memory may grow again once another size has.
    for (uint32_t i = 0;
         result == STEP_HELPS && !variable_is_builtin(sizes[lightest].variable) && i < grower->sizes.count; i++)
        if (sizes[i].variable == SPECIAL_NCTAID_X && grower->results[i] == STEP_TOO_FAR)
            grower->max_shifts[i] = POINTER_BITS;
    return true;
}

static void grow_helpful_sizes(Grower *grower)
{
    for (int step = 0; step < MAX_STEPS && !is_over(grower) && grow_lightest(grower); step++) continue;
}

// Keeps the sizes if they still fail, with less memory. Otherwise puts the earlier ones back.
static bool keep_if_smaller(Grower *grower, const FreeSizes *earlier, double share)
{
    WorkloadOutcome outcome;
    if (workload_build(grower->all, &grower->sizes, &outcome) && outcome.fails &&
        (double)outcome.bytes <= share * (double)grower->outcome.bytes) {
        grower->outcome = outcome;
        choice_copy(grower->failing, &grower->all->search->choice);
        return true;
    }
    grower->sizes = *earlier;
    return false;
}

static bool try_value(Grower *grower, uint32_t i, Wide value)
{
    FreeSizes earlier = grower->sizes;
    grower->sizes.items[i].value = value;
    return keep_if_smaller(grower, &earlier, 1);
}

// One size may cost more than another, as a sequence's length does where a buffer holds its square.
static bool trade(Grower *grower, uint32_t from, uint32_t to)
{
    FreeSizes earlier = grower->sizes;
    FreeSize *sizes = grower->sizes.items;
    if (sizes[from].value >> TRADED_BITS < wide_max(sizes[from].least, 1) || is_exponent(grower, &sizes[from]) ||
        is_exponent(grower, &sizes[to]))
        return false;
    sizes[from].value >>= TRADED_BITS;
    sizes[to].value <<= TRADED_BITS;
    return keep_if_smaller(grower, &earlier, 0.8);
}

// The leading size takes up the slack, so that the others stay round: a side of the grid, or else the largest.
static void put_leading_size_first(Grower *grower)
{
    FreeSize *sizes = grower->sizes.items;
    uint32_t leading = 0;
    Wide most = 0;
    for (uint32_t i = 0; i < grower->sizes.count; i++) {
        bool is_grid = special_family(sizes[i].variable) == FAMILY_GRID_SIZE;
        Wide growth =
            sizes[i].value <= 2 * sizes[i].least ? 0 : sizes[i].value * wide_power(is_grid ? GRID_ALLOWANCE : 0);
        if (growth > most) leading = i, most = growth;
    }
    FreeSize first = sizes[leading];
    for (; leading; leading--) sizes[leading] = sizes[leading - 1];
    sizes[0] = first;
}

static void trim(Grower *grower)
{
    FreeSize *sizes = grower->sizes.items;
    if (!grower->sizes.count) return;
    put_leading_size_first(grower);
    // If it fails with no size grown, only a narrower block can make its strides smaller.
    for (uint32_t i = 0; i < grower->sizes.count && sizes[0].value <= sizes[0].least; i++)
        while (sizes[i].variable == SPECIAL_NTID_X && sizes[i].value > WARP_THREADS &&
               try_value(grower, i, sizes[i].value / 2))
            continue;
    for (uint32_t i = 1; i < grower->sizes.count; i++) {
        // Where replay must run the whole block, one warp takes it least time.
        if (sizes[i].variable == SPECIAL_NTID_X && grower->all->search->model->ssa->has_collective)
            try_value(grower, i, WARP_THREADS);
        if (sizes[i].value <= sizes[i].least || sizes[i].variable == SPECIAL_NTID_X) continue;
        if (sizes[i].value <= 2 * sizes[i].least) try_value(grower, i, sizes[i].least);
        while (sizes[i].value > 2 * sizes[i].least && (trade(grower, i, 0) || trade(grower, 0, i))) continue;
    }
    while (sizes[0].value / 2 >= sizes[0].least && sizes[0].value > 1 && try_value(grower, 0, sizes[0].value / 2))
        continue;
    // A sample of threads finds the ends of the buffers best where the sizes are round.
    grower->least_bytes = grower->outcome.bytes / 2;
    Wide passing = wide_max(sizes[0].value / 2, sizes[0].least - 1);
    if (sizes[0].value - passing > 1 && try_value(grower, 0, passing + 1)) return;
    // Mostly the value is in proportion to the size, or to its last index. The goal lies a little past the type's end.
    Wide end = wide_power(wide_bit_length(goal_of(grower) + 1) - 1);
    Wide guess = (Wide)((double)sizes[0].value * (double)end / (double)grower->outcome.reach);
    for (Wide value = guess; value <= guess + 1 && value > passing && value < sizes[0].value; value++)
        if (try_value(grower, 0, value) && grower->outcome.reach - end <= end >> PRECISION_BITS) return;
    while (sizes[0].value - passing > wide_max(passing >> PRECISION_BITS, 1)) {
        Wide middle = (passing + sizes[0].value) / 2;
        if (!try_value(grower, 0, middle)) passing = middle;
    }
}

// In `a * b + c`, c seems useless once a * b is large. So such sizes are tried again from the smallest workload.
static void try_other_sizes(Grower *grower, const Grower *start)
{
    Grower first = *grower;
    grower->sizes = start->sizes;
    grower->outcome = start->outcome;
    if (find_helpful_sizes(grower, STEP_USELESS, LONG_SHIFT)) {
        grow_helpful_sizes(grower);
        for (uint32_t i = 0; i < grower->sizes.count; i++)
            if (first.sizes.items[i].value > start->sizes.items[i].value) grower->max_shifts[i] = POINTER_BITS;
        grow_helpful_sizes(grower);
    }
    first.obstacle = grower->obstacle;
    if (!grower->outcome.fails_clearly && grower->outcome.reach <= first.outcome.reach) *grower = first;
}

static bool is_stuck(const Grower *grower)
{
    return !is_over(grower) && missing_bits(grower) > 0;
}

static bool grow(Grower *grower)
{
    // A wider block is the last resort.
    for (uint32_t i = 0; i < grower->sizes.count; i++)
        if (grower->sizes.items[i].variable == SPECIAL_NTID_X) grower->results[i] = STEP_COSTLY;
    grower->avoids_costly_steps = true;
    Grower start = *grower;
    find_helpful_sizes(grower, STEP_USELESS, FIRST_SHIFT);
    // Growing `cols` does not move `row * cols` while `row` is 0, so those that seemed useless get a second try.
    if (start.outcome.reach == 1) find_helpful_sizes(grower, STEP_USELESS, FIRST_SHIFT);
    grow_helpful_sizes(grower);
    if (is_stuck(grower)) try_other_sizes(grower, &start);
    grower->avoids_costly_steps = false;
    if (is_stuck(grower) && find_helpful_sizes(grower, STEP_COSTLY, COSTLY_SHIFT)) {
        find_helpful_sizes(grower, STEP_USELESS, COSTLY_SHIFT);
        grow_helpful_sizes(grower);
    }
    return grower->outcome.fails_clearly;
}

bool workload_find_failing(Workloads *all, const Obligation *obligation, uint32_t site, const Choice *witness,
                           FailingWorkload *found)
{
    Search *search = all->search;
    Grower grower = {.all = all};
    const Value *value = search_value(search, obligation->value);
    all->obstacle = OBSTACLE_SIZES_ALONE;
    if (!value->is_counter && !search->roles->scales_with_work[value->arguments[obligation->argument]]) return false;
    search_allow(search, MAX_RUNS);
    bool fails = workloads_begin(all, obligation, site, witness, &grower.sizes, &grower.outcome) && grow(&grower);
    all->obstacle = grower.obstacle;
    found->has_grown = !fails && grower.outcome.reach >= ORDINARY_ENTRY && grower.obstacle != OBSTACLE_SHAPE;
    if (!fails) return false;
    choice_copy(&found->overshooting, &search->choice);
    choice_copy(grower.failing = &found->smallest, &search->choice);
    search_allow(search, MAX_RUNS);
    trim(&grower);
    search_take_choice(search, &found->smallest);
    found->sizes = grower.sizes;
    found->site = grower.outcome.site;
    found->bytes = wide_max(grower.outcome.bytes, grower.least_bytes);
    return true;
}
