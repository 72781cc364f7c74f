// Grows the smallest ordinary workload until a site fails, spending as little memory as it can, and then trims it.
#include "analysis/plausible.h"
#include "check/workload.h"

enum { MAX_RUNS = 4000, MAX_STEPS = 40, TRADED_BITS = 4, PRECISION_BITS = 8 };
// The first side of a grid may be this many bits longer than a row before the two count as unbalanced.
enum { GRID_ALLOWANCE = 6 };

typedef struct {
    unsigned first_shift;
    bool is_thrifty; // a step may not add to the memory that each unit of the value takes
    bool widens_block;
} Strategy;

// A long first step gets past a tile's width. One that is not thrifty is for a value that grows slower than memory.
static const Strategy STRATEGIES[] = {{4, true, false}, {10, true, false}, {2, false, true}, {8, false, false}};

typedef struct {
    Workloads *all;
    FreeSizes sizes;
    unsigned max_shifts[MAX_DIALS]; // 0 for a size that does not help
    Outcome outcome;                // of those sizes
    Oddity obstacle;
    const Strategy *strategy;
} Grower;

static bool has_role(const Grower *grower, const FreeSize *size, InputRole role)
{
    const Search *search = grower->all->search;
    return size->dial >= SPECIAL_INPUTS &&
           search->roles->of_input[choice_input_of(&search->choice, size->dial)].role == role;
}

static bool is_over(const Grower *grower)
{
    return grower->outcome.fails_clearly || search_is_exhausted(grower->all->search);
}

static void note_obstacle(Grower *grower, Oddity obstacle)
{
    if (obstacle > grower->obstacle) grower->obstacle = obstacle;
}

static double cost_of(Outcome outcome)
{
    return (double)outcome.bytes / (double)outcome.reach;
}

typedef enum { STEP_HELPS, STEP_IN_VAIN, STEP_TOO_FAR } StepResult;

// To a power of two. A shift of 0 adds a half, which may still fit where twice as much does not.
static Wide stepped(const Grower *grower, const FreeSize *size, unsigned shift)
{
    if (has_role(grower, size, INPUT_EXPONENT)) return size->value + shift;
    if (!shift) return size->value + size->value / 2;
    return wide_power(wide_bit_length(wide_max(size->value, 1)) - 1 + shift);
}

static StepResult take_step(Grower *grower, FreeSize *size, unsigned shift)
{
    Wide before = size->value, most = choice_range(&grower->all->smallest, size->dial).high;
    size->value = wide_min(stepped(grower, size, shift), most);
    if (size->value == before) {
        if (most == ORDINARY_ENTRY - 1) note_obstacle(grower, ODD_ENTRY);
        return STEP_IN_VAIN;
    }
    Outcome outcome;
    StepResult result = STEP_TOO_FAR;
    if (!workload_build(grower->all, &grower->sizes, &outcome)) {
        note_obstacle(grower, grower->all->obstacle);
    } else if (!outcome.fails_clearly && outcome.reach <= grower->outcome.reach + grower->outcome.reach / 3) {
        result = STEP_IN_VAIN;
    } else if (!grower->strategy->is_thrifty || cost_of(outcome) <= 1.25 * cost_of(grower->outcome)) {
        grower->outcome = outcome;
        return STEP_HELPS;
    }
    size->value = before;
    return result;
}

static int weight(const Grower *grower, const FreeSize *size)
{
    if (has_role(grower, size, INPUT_EXPONENT)) return (int)size->value;
    return (int)wide_bit_length(wide_max(size->value, 1) - 1) - (size->dial == SPECIAL_NCTAID_X ? GRID_ALLOWANCE : 0);
}

// How many times the value must still double; below zero once it is far past its limit and yet nothing has failed.
static int missing_bits(const Grower *grower)
{
    enum { FAR_PAST = 6 };
    const Obligation *obligation = grower->all->obligation;
    Wide goal = obligation->demand == NOT_TOO_LARGE ? obligation->allowed.high : -obligation->allowed.low;
    int missing = (int)wide_bit_length(wide_max(goal, INT8_MAX)) - (int)wide_bit_length(grower->outcome.reach);
    return missing < -FAR_PAST ? -1 : missing > 0 ? missing : 1;
}

static void find_helpful_sizes(Grower *grower)
{
    for (uint32_t i = 0; i < grower->sizes.count && !is_over(grower); i++) {
        FreeSize *size = &grower->sizes.items[i];
        unsigned shift = grower->strategy->first_shift;
        grower->max_shifts[i] = 0;
        if (size->dial == SPECIAL_NTID_X && !grower->strategy->widens_block) continue;
        if (take_step(grower, size, shift) == STEP_HELPS) grower->max_shifts[i] = POINTER_BITS;
    }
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
    StepResult result = take_step(grower, &sizes[lightest], shift);
    if (result == STEP_TOO_FAR && shift == 1 && missing == 1) take_step(grower, &sizes[lightest], 0);
    if (result != STEP_HELPS) *max_shift = result == STEP_TOO_FAR ? shift / 2 : 0;
    return true;
}

// Keeps the sizes if they still fail, with less memory. Otherwise puts the earlier ones back.
static bool keep_if_smaller(Grower *grower, const FreeSizes *earlier, double share)
{
    Outcome outcome;
    if (workload_build(grower->all, &grower->sizes, &outcome) && outcome.fails &&
        (double)outcome.bytes <= share * (double)grower->outcome.bytes) {
        grower->outcome = outcome;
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
    if (sizes[from].value >> TRADED_BITS < wide_max(sizes[from].least, 1) ||
        has_role(grower, &sizes[from], INPUT_EXPONENT) || has_role(grower, &sizes[to], INPUT_EXPONENT))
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
        bool is_grid = sizes[i].dial >= SPECIAL_NCTAID_X && sizes[i].dial <= SPECIAL_NCTAID_Z;
        Wide growth = sizes[i].value <= 2 * sizes[i].least ? 0 : sizes[i].value << (is_grid ? GRID_ALLOWANCE : 0);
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
    for (uint32_t i = 1; i < grower->sizes.count; i++) {
        if (sizes[i].value <= sizes[i].least || sizes[i].dial == SPECIAL_NTID_X) continue;
        if (sizes[i].value <= 2 * sizes[i].least) try_value(grower, i, sizes[i].least);
        while (sizes[i].value > 2 * sizes[i].least && (trade(grower, i, 0) || trade(grower, 0, i))) continue;
    }
    while (sizes[0].value / 2 >= sizes[0].least && sizes[0].value > 1 && try_value(grower, 0, sizes[0].value / 2))
        continue;
    Wide passing = wide_max(sizes[0].value / 2, sizes[0].least - 1);
    if (sizes[0].value - passing > 1 && try_value(grower, 0, passing + 1)) return;
    while (sizes[0].value - passing > wide_max(passing >> PRECISION_BITS, 1)) {
        Wide middle = (passing + sizes[0].value) / 2;
        if (!try_value(grower, 0, middle)) passing = middle;
    }
}

static bool grow(Grower *grower)
{
    if (!workload_build(grower->all, &grower->sizes, &grower->outcome)) return false;
    for (size_t i = 0; i < COUNT_OF(STRATEGIES) && !is_over(grower) && missing_bits(grower) > 0; i++) {
        grower->strategy = &STRATEGIES[i];
        find_helpful_sizes(grower);
        for (int step = 0; step < MAX_STEPS && !is_over(grower) && grow_lightest(grower); step++) continue;
    }
    return grower->outcome.fails_clearly;
}

bool workload_find_failing(Workloads *all, const Obligation *obligation, uint32_t site, unsigned attempt,
                           FailingWorkload *found)
{
    Search *search = all->search;
    Grower grower = {.all = all};
    const Value *value = ssa_value(search->model->ssa, obligation->value);
    all->obstacle = ODD_SIZES_ALONE;
    if (!value->is_counter && !search->roles->meets_work[value->arguments[obligation->argument]]) return false;
    search_allow(search, MAX_RUNS);
    bool fails = workloads_begin(all, obligation, site, attempt, &grower.sizes) && grow(&grower);
    all->obstacle = grower.obstacle;
    if (!fails) return false;
    choice_copy(&found->overshooting, &search->choice);
    search_allow(search, MAX_RUNS);
    trim(&grower);
    search_allow(search, MAX_RUNS);
    if (!workload_build(all, &grower.sizes, &grower.outcome) || !grower.outcome.fails) return false;
    found->sizes = grower.sizes;
    found->bytes = grower.outcome.bytes;
    return true;
}
