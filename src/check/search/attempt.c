// One attempt on an obligation: a small launch as its strategy describes, the guards to pass, and then growth.
#include "check/model/plausible.h"
#include "check/search/search.h"

enum { RUNS_PER_ATTEMPT = 250, ASSUMPTION_ATTEMPTS = 8, LONG_PARAMETER = 128 };

static const Attempt *const PLAIN_ATTEMPT = &ATTEMPTS[0];

static bool one_in(Search *search, uint64_t times)
{
    return search_random(search, times) == 0;
}

// A random number below `limit`, or the plain one if the strategy leaves nothing to chance.
static unsigned random_or(Search *search, const Strategy *strategy, unsigned limit, unsigned plain)
{
    return strategy->is_random ? (unsigned)search_random(search, limit) : plain;
}

static Wide small_value(Search *search, const Input *input, const Attempt *attempt)
{
    const Strategy *strategy = attempt->strategy;
    if (input->kind == SOURCE_POINTER) return attempt->sets_all_pointers || !one_in(search, 4);
    if (input->kind == SOURCE_FLOAT) return random_or(search, strategy, MODEST_FLOATS, 0);
    if (input->sought && strategy->loads_sought_value) return input->sought;
    if (search->needs_wide_rows && !input->is_loaded && (attempt->sets_all_pointers || !one_in(search, 2)))
        return WIDE_ROW;
    if (strategy->integers == INTEGERS_PLAIN) return input->is_loaded ? 1 : 2;
    if (strategy->integers == INTEGERS_LONG) return input->is_loaded ? 1 : LONG_PARAMETER;
    if (strategy->integers == INTEGERS_POWERS) return wide_power((unsigned)search_random(search, 6));
    Wide number = search_random(search, 12);
    return one_in(search, 3) ? number : number + 1; // so that 0 is rare
}

static void start_arguments(Search *search, const Attempt *attempt)
{
    Choice *choice = &search->choice;
    for (uint32_t i = SPECIAL_INPUTS; i < search->model->inputs.count; i++) {
        const Input *input = model_input(search->model, i);
        choice_set(choice, i, input->matters ? small_value(search, input, attempt) : input->kind != SOURCE_FLOAT);
        if (input->matters && choice->with_negatives && choice_range(choice, i).low < 0 &&
            (attempt->negates_all || !one_in(search, 2)))
            choice_set(choice, i, -1);
        choice_set(choice, choice_step_variable(choice, i), 1 + random_or(search, attempt->strategy, 4, 0));
    }
}

// Along x, 1 to 32 warps. Along y and z, 1 to 8 threads.
static Wide small_block_size(Search *search, const Strategy *strategy, uint32_t axis)
{
    if (axis) return wide_power(random_or(search, strategy, 4, 0));
    Wide size = strategy->is_random ? WARP_THREADS << search_random(search, 6) : USUAL_BLOCK;
    return search->choice.with_edges && strategy->has_uneven_block ? size / 4 * 3 : size;
}

static Wide starting_thread(Search *search, StartThread thread, Wide block_size)
{
    switch (thread) {
    case THREAD_LAST: return block_size - 1;
    case THREAD_EARLY: return wide_min(block_size - 1, search_random(search, 4));
    case THREAD_FIRST: break;
    }
    return 0;
}

static void start_small(Search *search, const Attempt *attempt)
{
    const Strategy *strategy = attempt->strategy;
    Choice *choice = &search->choice;
    for (uint32_t variable = 0; variable < choice_variable_count(choice); variable++) choice->values[variable] = 0;
    for (uint32_t axis = 0; axis < 3; axis++) choice_block_size(choice)[axis] = choice_grid_size(choice)[axis] = 1;
    start_arguments(search, attempt);
    // x comes last, so that y and z give way to it.
    for (uint32_t axis = 3; axis-- > 0;) {
        choice_set(choice, special_on_axis(FAMILY_BLOCK_SIZE, axis), small_block_size(search, strategy, axis));
        // The second tile may lie past a long parameter's end, where the first cannot.
        Wide block = random_or(search, strategy, 3, strategy->integers != INTEGERS_LONG);
        choice_set(choice, special_on_axis(FAMILY_BLOCK_INDEX, axis), block);
        // The last block stays the last as the grid grows, so `gridDim.x - 1 - blockIdx.x` would stay 0.
        if (strategy->reverses_blocks && search->reversed_axes >> axis & 1) {
            choice_set(choice, special_on_axis(FAMILY_GRID_SIZE, axis), 2);
            choice_block_index(choice)[axis] = 0;
        }
    }
    for (uint32_t axis = 0; axis < 3; axis++)
        choice_set(choice, special_on_axis(FAMILY_THREAD_INDEX, axis),
                   starting_thread(search, strategy->thread, choice_block_size(choice)[axis]));
}

// Of the variables that the value depends on, leaves a quarter small, gives a quarter any magnitude, and takes the rest
// past 2^32, or as far as their types allow.
static void start_large(Search *search, const Obligation *obligation)
{
    enum { STAYS_SMALL, ANY_MAGNITUDE, OUTCOMES = 4 };
    uint32_t variables[MAX_VARIABLES];
    uint32_t count = search_variables(search, search_influence(search, obligation->value)->steering, variables);
    for (uint32_t i = 0; i < count; i++) {
        Wide high = choice_range(&search->choice, variables[i]).high;
        uint64_t outcome = search_random(search, OUTCOMES);
        unsigned bits = outcome == ANY_MAGNITUDE ? (unsigned)search_random(search, wide_bit_length(high) + 1)
                                                 : 32 + (unsigned)search_random(search, 4);
        if (outcome != STAYS_SMALL) choice_set(&search->choice, variables[i], wide_power(bits) + wide_power(bits) / 8);
    }
}

static void start_from_seed(Search *search, const Wide *seed)
{
    Choice *choice = &search->choice;
    // Backwards, so that each size is set before its index, which would otherwise move it.
    for (uint32_t input = search->model->inputs.count; input-- > 0;) {
        if (seed[input] == RANGE_INFINITY || !input_is_integer(model_input(search->model, input))) continue;
        uint32_t grid = special_family(input) == FAMILY_BLOCK_INDEX ? special_size_of(input) : NO_INDEX;
        if (grid != NO_INDEX && seed[grid] != RANGE_INFINITY)
            choice->values[input] = wide_min(seed[input], choice->values[grid] - 1);
        else
            choice_set(choice, input, seed[input]);
    }
}

// The guard of an access that the site bears on, or NO_INDEX. If the thread makes it, its block covers that buffer.
static uint32_t choose_access(Search *search, uint32_t site, uint32_t use, const Strategy *strategy)
{
    BufferSet buffers = influences_covered_buffers(search->influences, site);
    uint32_t chosen = NO_INDEX, candidates = 0;
    for (uint32_t i = 0; i < search->accesses.count; i++) {
        uint32_t v = search->accesses.items[i], guard = guards_at_uses(search->guards, v);
        uint32_t buffer = influences_buffer_of(search->influences, search->model, search_value(search, v));
        if (buffer == NO_INDEX || !(buffers >> buffer & 1)) continue;
        if (strategy->targets_inner_access && guards_common(search->guards, guard, use) != use) continue;
        if (++candidates == 1 || (strategy->is_random && one_in(search, candidates))) chosen = guard;
    }
    return chosen;
}

static void choose_targets(Search *search, const Obligation *obligation, const Attempt *attempt)
{
    const UseGuards *need = &search->guards->needs[obligation->value];
    uint32_t uses = need->count ? need->count : 1;
    uint32_t use = need->guards[random_or(search, attempt->strategy, uses, uses - 1)];
    uint32_t access = choose_access(search, obligation->value, use, attempt->strategy);
    bool use_is_access = search->guards->nodes.items[use].kind == GUARD_ACCESS;
    search->targets =
        (Targets){{use, access}, use_is_access || access == NO_INDEX || attempt->targets_no_access ? 1 : 2};
    // A counter's total and a converted float are measured at the site; anything else at the operand that must fit.
    const Value *site = search_value(search, obligation->value);
    bool watches_site = site->is_counter || (type_is_float(site->operation.from) && site->kind == VALUE_PURE);
    search->trial.watched = watches_site ? obligation->value : site->arguments[obligation->argument];
}

// `for (unsigned i = 0; i < cols - blockDim.x; ...)` never ends if the row is shorter than the block.
static void choose_row_width(Search *search)
{
    search->knows_row_width = true;
    for (int is_wide = 0; is_wide < 2; is_wide++) {
        search->needs_wide_rows = is_wide;
        start_small(search, PLAIN_ATTEMPT);
        search_run(search);
        if (!search->trial.is_endless) return;
    }
    search->needs_wide_rows = false;
}

static void start_attempt(Search *search, const Obligation *obligation, const Attempt *attempt, bool with_negatives)
{
    if (!search->knows_row_width) choose_row_width(search);
    search->queue_bounds = obligation->queue_bounds;
    search->choice.late_data = search->loop_tests_data ? attempt->strategy->late_data : LATE_SAME;
    search->random = ((uint64_t)obligation->value << 32) + (uint64_t)(attempt - ATTEMPTS);
    search->choice.with_negatives = with_negatives;
    start_small(search, attempt);
    fit_block_to_tiles(search);
}

bool search_reach_plainly(Search *search, const Obligation *obligation)
{
    start_attempt(search, obligation, PLAIN_ATTEMPT, false);
    // In any later block, the sizes would have to grow until it has work.
    for (uint32_t axis = 0; axis < 3; axis++) choice_set(&search->choice, special_on_axis(FAMILY_BLOCK_INDEX, axis), 0);
    choose_targets(search, obligation, PLAIN_ATTEMPT);
    return steer_to_targets(search, NO_INDEX);
}

uint32_t search_attempt(Search *search, const Obligation *obligation, unsigned number, bool allows_negatives,
                        const Wide *seed)
{
    const Attempt *attempt = &ATTEMPTS[number];
    bool is_counter = search_value(search, obligation->value)->is_counter;
    search_allow(search, is_counter ? RUNS_PER_ATTEMPT * COUNTER_SAMPLES : RUNS_PER_ATTEMPT);
    bool needs_negatives = allows_negatives && obligation->demand == NOT_TOO_SMALL;
    start_attempt(search, obligation, attempt, needs_negatives && (attempt->strategy->tries_negatives || seed));
    if (seed) start_from_seed(search, seed);
    if (attempt->starts_large && obligation->demand != ALIGNED) start_large(search, obligation);
    choose_targets(search, obligation, attempt);
    // Z3's thread may be one that should make no access at all, and makes one only because a value wraps.
    if (seed && attempt == PLAIN_ATTEMPT) search->targets.count = 1;
    if (!steer_to_targets(search, NO_INDEX)) return NO_INDEX;
    uint32_t site = grow_until_broken(search, obligation, attempt->strategy);
    if (is_counter && site != NO_INDEX) site = counter_show_wrap(search, obligation);
    return site != NO_INDEX && launch_is_plausible(search, site, NULL) ? site : NO_INDEX;
}

bool search_meets_assumptions(Search *search)
{
    const Ssa *ssa = search->model->ssa;
    search->targets = (Targets){{search->guards->of_block[0]}, 1};
    for (unsigned number = 0; number < ASSUMPTION_ATTEMPTS; number++) {
        search_allow(search, RUNS_PER_ATTEMPT);
        search->random = number;
        start_small(search, &ATTEMPTS[number]);
        steer_to_targets(search, NO_INDEX);
        search_run(search);
        bool all_hold = choice_block_is_allowed(&search->choice);
        for (uint32_t v = 0; v < ssa_block(ssa, 0)->end; v++)
            all_hold &= ssa_value(ssa, v)->kind != VALUE_ASSUME ||
                        trial_saw(&search->trial, ssa_value(ssa, v)->arguments[0], true);
        if (all_hold) return true;
    }
    return false;
}
