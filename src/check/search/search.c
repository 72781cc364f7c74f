#include "check/search/search.h"

#include "check/model/plausible.h"

enum { RUNS_PER_ATTEMPT = 250, MAX_ROUNDS = 14, USUAL_BLOCK = 256, ASSUMPTION_ATTEMPTS = 8, ALIGNMENT_STEPS = 12 };
enum { NEARBY_VALUES = 256 };

void search_create(Search *search, const Model *model, const Guards *guards, const Loops *loops,
                   const Influences *influences)
{
    const Ssa *ssa = model->ssa;
    *search = (Search){model, guards, influences, .choice = choice_create(ssa->arena, model),
                       .is_wanted = ARENA_NEW(ssa->arena, bool, ssa->values.count)};
    for (size_t i = 0; i < COUNT_OF(search->saved); i++) search->saved[i] = choice_create(ssa->arena, model);
    trial_create(&search->trial, model, loops, influences);
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (value->kind == VALUE_ACCESS) LIST_PUSH(ssa->arena, search->accesses, v);
        // The optimiser writes `n - 1 - i` as `n + ~i`.
        if (value->bits > 1 && (value_is(value, OP_SUB) || value_is(value, OP_NOT))) {
            const Value *taken = ssa_argument(ssa, value, value->argument_count - 1);
            if (value_is(taken, OP_ADD) && ssa_argument(ssa, taken, 1)->kind == VALUE_CONSTANT)
                taken = ssa_argument(ssa, taken, 0);
            uint32_t axis = model_input_of(model, taken) - SPECIAL_CTAID_X;
            if (axis < 3) search->reversed_axes |= (uint8_t)(1 << axis);
        }
        search->loop_tests_data |= value->kind == VALUE_LOAD && value->index != NO_INDEX &&
                                   model_input(model, value->index)->is_data &&
                                   ssa_block(ssa, value->block)->loop != NO_INDEX;
    }
}

Choice search_copy_choice(const Search *search)
{
    Choice copy = choice_create(search->model->ssa->arena, search->model);
    choice_copy(&copy, &search->choice);
    return copy;
}

void search_take_choice(Search *search, const Choice *choice)
{
    choice_copy(&search->choice, choice);
    trial_run_chosen(&search->trial, &search->choice);
}

uint64_t search_random(Search *search, uint64_t limit)
{
    search->random = search->random * 6364136223846793005U + 1442695040888963407U;
    return (search->random >> 33) % limit;
}

uint32_t search_dials(const Search *search, InputSet inputs, uint32_t *dials)
{
    uint32_t count = 0;
    for (uint32_t dial = 0; dial < choice_dial_count(&search->choice) && count < MAX_DIALS; dial++)
        if (search->influences->of_input[choice_input_of(&search->choice, dial)] & inputs &&
            choice_is_free(&search->choice, dial))
            dials[count++] = dial;
    return count;
}

static Wide small_value(Search *search, const Input *input, unsigned attempt)
{
    if (input->kind == SOURCE_POINTER) return attempt < 2 || search_random(search, 4);
    if (input->kind == SOURCE_FLOAT) return attempt ? (Wide)search_random(search, MODEST_FLOATS) : 0;
    if (input->sought && attempt % 4 == 2) return input->sought;
    if (search->needs_wide_rows && !input->is_loaded && (attempt < 2 || search_random(search, 2))) return WIDE_ROW;
    if (!attempt) return input->is_loaded ? 1 : 2;
    return attempt % 2 ? wide_power((unsigned)search_random(search, 6))
                       : (Wide)search_random(search, 12) + !!search_random(search, 3);
}

// The first attempt is the plainest launch in which no factor is zero.
static void start_small(Search *search, unsigned attempt)
{
    Choice *choice = &search->choice;
    for (uint32_t dial = 0; dial < choice_dial_count(choice); dial++)
        choice->dials[dial] = dial < SPECIAL_LANEID && dial / 3 % 2;
    for (uint32_t input = SPECIAL_INPUTS; input < search->model->inputs.count; input++) {
        const Input *described = model_input(search->model, input);
        choice_set(choice, input,
                   described->matters ? small_value(search, described, attempt) : described->kind != SOURCE_FLOAT);
        if (described->matters && choice->with_negatives && choice_range(choice, input).low < 0 &&
            (attempt < 4 || search_random(search, 2)))
            choice_set(choice, input, -1);
        choice_set(choice, choice_step_dial(choice, input), 1 + (attempt ? (Wide)search_random(search, 4) : 0));
    }
    for (uint32_t axis = 3; axis-- > 0;) {
        Wide size = axis      ? (attempt ? wide_power((unsigned)search_random(search, 4)) : 1)
                    : attempt ? 32 << search_random(search, 6)
                              : USUAL_BLOCK;
        if (!axis && choice->with_edges && attempt % 2 == 0) size = size / 4 * 3;
        choice_set(choice, SPECIAL_NTID_X + axis, size);
        choice_set(choice, SPECIAL_CTAID_X + axis, attempt ? (Wide)search_random(search, 3) : 1);
        // The last block stays the last as the grid grows, so `gridDim.x - 1 - blockIdx.x` would stay 0.
        if (attempt % 4 == 1 && search->reversed_axes >> axis & 1) {
            choice_set(choice, SPECIAL_NCTAID_X + axis, 2);
            choice->dials[SPECIAL_CTAID_X + axis] = 0;
        }
    }
    for (uint32_t axis = 0; axis < 3; axis++) {
        Wide last = choice->dials[SPECIAL_NTID_X + axis] - 1;
        choice_set(choice, SPECIAL_TID_X + axis,
                   attempt % 4 == 2   ? last
                   : attempt % 4 == 3 ? wide_min(last, search_random(search, 4))
                                      : 0);
    }
}

// Growing cannot cross a plateau, such as a select or a clamp makes, so some attempts start beyond it.
static void start_large(Search *search, const Obligation *obligation)
{
    uint32_t dials[MAX_DIALS],
        count = search_dials(search, search->influences->of_value[obligation->value].steering, dials);
    for (uint32_t i = 0; i < count; i++) {
        Wide high = choice_range(&search->choice, dials[i]).high;
        uint64_t way = search_random(search, 4);
        unsigned bits = way == 1 ? (unsigned)search_random(search, wide_bit_length(high) + 1)
                                 : 32 + (unsigned)search_random(search, 4);
        if (way) choice_set(&search->choice, dials[i], wide_power(bits) + wide_power(bits) / 8);
    }
}

// An access that the site has a bearing on: the thread should make it, so that its block covers the buffer.
static uint32_t choose_sink(Search *search, uint32_t site, uint32_t need, unsigned attempt)
{
    BufferSet buffers = influences_buffers_in_question(search->influences, site);
    uint32_t chosen = NO_INDEX, candidates = 0;
    for (uint32_t i = 0; i < search->accesses.count; i++) {
        uint32_t v = search->accesses.items[i], guard = guards_when_needed(search->guards, v);
        uint32_t buffer = influences_buffer_of(search->influences, search->model, ssa_value(search->model->ssa, v));
        if (buffer == NO_INDEX || !(buffers >> buffer & 1)) continue;
        if (attempt % 2 == 0 && guards_common(search->guards, guard, need) != need) continue;
        if (!candidates++ || (attempt && !search_random(search, candidates))) chosen = guard;
    }
    return chosen;
}

static void take_aim(Search *search, const Obligation *obligation, unsigned attempt)
{
    const Need *need = &search->guards->needs[obligation->value];
    search->aims[0] =
        need->guards[attempt ? search_random(search, need->count + !need->count) : need->count - (need->count > 0)];
    search->aims[1] = choose_sink(search, obligation->value, search->aims[0], attempt);
    bool makes_access = search->guards->nodes.items[search->aims[0]].kind == GUARD_ACCESS;
    search->aim_count = makes_access || search->aims[1] == NO_INDEX || attempt % 8 == 5 ? 1 : 2;
    const Value *site = ssa_value(search->model->ssa, obligation->value);
    search->trial.watched = site->is_counter || (type_is_float(site->operation.from) && site->kind == VALUE_PURE)
                                ? obligation->value
                                : site->arguments[obligation->argument];
}

bool search_event_is_grave(const Search *search, const Event *event)
{
    const Ssa *ssa = search->model->ssa;
    const Value *site = ssa_value(ssa, event->site);
    if (site->kind == VALUE_ACCESS || event->cuts_pointer) return true;
    if (event_is_negative_offset(event)) return event->parting.overshoot <= SMALL_NEGATIVE;
    return search->choice.with_edges || event->parting.overshoot >= EDGE_OVERSHOOT || event->parting.bits < 32;
}

// The site of a witness in the latest run, the obligation's own for choice.
static uint32_t witnessed_site(Search *search, const Obligation *obligation)
{
    const Trial *trial = &search->trial;
    uint32_t site = NO_INDEX;
    if (ssa_value(trial->ssa, obligation->value)->is_counter)
        return counter_passes(search, obligation) ? obligation->value : NO_INDEX;
    for (uint32_t i = 0; trial->is_plausible && i < trial->events.count; i++) {
        const Event *event = &trial->events.items[i];
        bool is_access = ssa_value(trial->ssa, event->site)->kind == VALUE_ACCESS;
        if (is_access != (obligation->demand == ALIGNED) || (is_access && event->site != obligation->value)) continue;
        if (event->site == obligation->value && !is_access &&
            (event->parting.exact < 0) != (obligation->demand == NOT_TOO_SMALL) && !event->cuts_pointer)
            continue;
        if (!search->is_wanted[event->site] && event->site != obligation->value) continue;
        if (search_event_is_grave(search, event) && (site == NO_INDEX || event->site == obligation->value))
            site = event->site;
    }
    return site;
}

Wide search_progress(Search *search, const Obligation *obligation)
{
    if (ssa_value(search->model->ssa, obligation->value)->is_counter) return counter_total(search);
    return obligation->demand == NOT_TOO_LARGE ? search->trial.watched_range.high : -search->trial.watched_range.low;
}

InputSet search_moving_inputs(const Search *search)
{
    bool is_counter = ssa_value(search->model->ssa, search->trial.watched)->is_counter;
    return is_counter ? counter_inputs(search) : search->influences->of_value[search->trial.watched].steering;
}

InputSet search_guard_inputs(const Search *search, uint32_t guard)
{
    const Guard *nodes = search->guards->nodes.items;
    InputSet inputs = 0;
    for (uint32_t at = guard; at; at = nodes[at].parent)
        if (nodes[at].kind == GUARD_TRUE || nodes[at].kind == GUARD_FALSE)
            inputs |= search->influences->of_value[nodes[at].subject].steering;
    return inputs;
}

InputSet search_aimed_inputs(const Search *search)
{
    InputSet inputs = 0;
    for (uint32_t i = 0; i < search->aim_count; i++) inputs |= search_guard_inputs(search, search->aims[i]);
    return inputs;
}

static bool is_power_of_two(Wide value)
{
    return !(value & (value - 1));
}

Wide search_probe_between(Wide low, Wide high)
{
    Wide power = wide_power((wide_bit_length(high - 1) + wide_bit_length(wide_max(low, 0))) / 2) / 2;
    if (power <= low) power *= 2;
    if (power > low && power < high) return power;
    if (is_power_of_two(low) || is_power_of_two(low - 1)) return low + 1;
    return is_power_of_two(high) ? high - 1 : low + (high - low) / 2;
}

typedef struct {
    uint32_t dial;
    unsigned max_shift; // 0 once it is of no more use
    bool has_helped;
} Lever;

static bool try_value(Search *search, const Obligation *obligation, uint32_t dial, Wide value, Wide *best,
                      bool *is_blocked)
{
    choice_copy(&search->saved[0], &search->choice);
    if (!choice_set(&search->choice, dial, value)) return false;
    bool is_reached = steer_to_aims(search, dial);
    Wide reached = is_reached ? search_progress(search, obligation) : *best;
    if (reached > *best) {
        *best = reached;
        return true;
    }
    *is_blocked |= !is_reached;
    choice_copy(&search->choice, &search->saved[0]);
    return false;
}

static bool pull(Search *search, const Obligation *obligation, Lever *lever, unsigned shift, Wide *best)
{
    Wide value = search->choice.dials[lever->dial];
    bool is_blocked = false, is_index = lever->dial < SPECIAL_NCTAID_X && lever->dial / 3 != 1;
    if (shift > lever->max_shift) shift = lever->max_shift;
    Wide larger = value < 0 ? value * wide_power(shift) : (wide_max(value + is_index, 1) << shift) - is_index;
    if (try_value(search, obligation, lever->dial, larger, best, &is_blocked)) return lever->has_helped = true;
    if (is_blocked) {
        // Near a limit, a step of less than double may still fit.
        if (shift == 1 && try_value(search, obligation, lever->dial, value + value / 4 + 1, best, &is_blocked))
            return true;
        lever->max_shift = shift / 2;
        return false;
    }
    if (lever->has_helped) return false;
    Wide lowest = choice_range(&search->choice, lever->dial).low;
    return try_value(search, obligation, lever->dial,
                     lowest < 0                                         ? -1
                     : value > 1 && obligation->demand == NOT_TOO_LARGE ? 1
                                                                        : 0,
                     best, &is_blocked);
}

static uint32_t choose_levers(Search *search, unsigned attempt, Lever *levers)
{
    uint32_t dials[MAX_DIALS], count = 0;
    uint32_t available = search_dials(search, search_moving_inputs(search), dials);
    for (uint32_t i = 0; i < available; i++) {
        // A plain launch has the usual block, and other attempts leave out dials at random.
        if (attempt ? available > 2 && !search_random(search, 4)
                    : dials[i] >= SPECIAL_NTID_X && dials[i] <= SPECIAL_NTID_Z)
            continue;
        uint32_t place = attempt ? (uint32_t)search_random(search, count + 1) : count;
        levers[count++] = levers[place];
        levers[place] = (Lever){dials[i], 40, false};
    }
    return count;
}

static uint32_t grow(Search *search, const Obligation *obligation, unsigned attempt)
{
    Lever levers[MAX_DIALS] = {0};
    uint32_t count = choose_levers(search, attempt, levers), site = witnessed_site(search, obligation),
             helpful = count + !count;
    Wide best = search_progress(search, obligation), goal = obligation_limit(obligation);
    for (int round = 0, idle = 0;
         site == NO_INDEX && round < MAX_ROUNDS && idle < 2 && best / 64 <= wide_max(goal, SMALL_NEGATIVE); round++) {
        unsigned missing =
            wide_bit_length(wide_max(goal, 0)) - wide_bit_length(wide_min(wide_max(best, 0), wide_max(goal, 0)));
        // The factor is shared among the dials that help, so that they grow together. After a vain round it is large.
        unsigned shift = idle ? 10 : goal <= 0 ? 2 : missing / (helpful + (helpful > 1)) + (missing < helpful + 1);
        bool has_moved = false, may_move = false;
        helpful = 0;
        for (uint32_t i = 0; site == NO_INDEX && i < count; i++) {
            unsigned allowed = levers[i].max_shift;
            if (allowed && pull(search, obligation, &levers[i], shift, &best)) {
                helpful++;
                has_moved = true;
                site = witnessed_site(search, obligation);
            }
            may_move |= levers[i].max_shift && levers[i].max_shift < allowed;
        }
        idle = has_moved || may_move ? 0 : idle + 1;
        helpful += !helpful;
    }
    return site;
}

// A mask such as `~(size - 1)` that was extended with zeros does harm only once what it masks has an upper half.
static uint32_t grow_masked(Search *search, uint32_t site, unsigned attempt)
{
    const Ssa *ssa = search->model->ssa;
    for (uint32_t v = site + 1; v < ssa->values.count && v < site + NEARBY_VALUES; v++) {
        const Value *user = ssa_value(ssa, v);
        if (!value_is(user, OP_AND) || user->bits != 64 || (user->arguments[0] != site && user->arguments[1] != site))
            continue;
        search->trial.watched = user->arguments[user->arguments[0] == site];
        Obligation fits = {.demand = NOT_TOO_LARGE, .value = v, .allowed = range_of_type(32, false)};
        return steer_to_aims(search, NO_INDEX) ? grow(search, &fits, attempt) : NO_INDEX;
    }
    return NO_INDEX;
}

static uint32_t jiggle(Search *search, const Obligation *obligation)
{
    uint32_t dials[MAX_DIALS],
        count = search_dials(search, search->influences->of_value[obligation->value].steering, dials);
    uint32_t site = witnessed_site(search, obligation);
    for (uint32_t i = 0; site == NO_INDEX && i < count && i < ALIGNMENT_STEPS; i++) {
        uint32_t dial = dials[count > ALIGNMENT_STEPS ? search_random(search, count) : count - 1 - i];
        if (dial >= SPECIAL_NTID_X && dial <= SPECIAL_NTID_Z) continue;
        choice_copy(&search->saved[0], &search->choice);
        if (choice_set(&search->choice, dial, search->choice.dials[dial] + 1) && steer_to_aims(search, dial))
            site = witnessed_site(search, obligation);
        if (site == NO_INDEX) choice_copy(&search->choice, &search->saved[0]);
    }
    return site;
}

static void take_seed(Search *search, const Wide *seed)
{
    // Sizes before indices, which would move them.
    for (uint32_t input = search->model->inputs.count; input-- > 0;) {
        if (seed[input] == RANGE_INFINITY || !input_is_integer(model_input(search->model, input))) continue;
        Wide grid = input >= SPECIAL_CTAID_X && input <= SPECIAL_CTAID_Z ? seed[input + 3] : RANGE_INFINITY;
        if (grid != RANGE_INFINITY)
            search->choice.dials[input] = wide_min(seed[input], search->choice.dials[input + 3] - 1);
        else
            choice_set(&search->choice, input, seed[input]);
    }
}

// Only a loop that tests its data can find something late.
static LateData late_data_for(const Search *search, unsigned attempt)
{
    enum { PERIOD = 4 };
    if (!search->loop_tests_data || attempt < PERIOD - 1) return LATE_SAME;
    return attempt % PERIOD == 3 ? LATE_HIGHER : attempt % PERIOD == 0 ? LATE_LOWER : LATE_SAME;
}

// A loop that starts a block's width before the row's end, and tests for that unsigned, never ends on a short row.
static void choose_row_width(Search *search)
{
    search->knows_row_width = true;
    for (int is_wide = 0; is_wide < 2; is_wide++) {
        search->needs_wide_rows = is_wide;
        start_small(search, 0);
        trial_run_chosen(&search->trial, &search->choice);
        if (!search->trial.is_endless) return;
    }
    search->needs_wide_rows = false;
}

static void start_attempt(Search *search, const Obligation *obligation, unsigned attempt, bool with_negatives)
{
    if (!search->knows_row_width) choose_row_width(search);
    search->queue_bounds = obligation->queue_bounds;
    search->choice.late_data = late_data_for(search, attempt);
    search->random = ((uint64_t)obligation->value << 32) + attempt;
    search->choice.with_negatives = with_negatives;
    start_small(search, attempt);
    fit_block_to_tiles(search);
}

bool search_start_plainly(Search *search, const Obligation *obligation)
{
    start_attempt(search, obligation, 0, false);
    // Any later block would make the sizes follow it.
    for (uint32_t axis = 0; axis < 3; axis++) choice_set(&search->choice, SPECIAL_CTAID_X + axis, 0);
    take_aim(search, obligation, 0);
    return steer_to_aims(search, NO_INDEX);
}

uint32_t search_attempt(Search *search, const Obligation *obligation, unsigned attempt, const Wide *seed)
{
    bool is_counter = ssa_value(search->model->ssa, obligation->value)->is_counter;
    search_allow(search, is_counter ? RUNS_PER_ATTEMPT * COUNTER_SAMPLES : RUNS_PER_ATTEMPT);
    start_attempt(search, obligation, attempt,
                  search->allows_negatives && obligation->demand == NOT_TOO_SMALL && (attempt % 4 >= 2 || seed));
    if (seed) take_seed(search, seed);
    if (attempt >= 4 && attempt % 3 == 1 && obligation->demand != ALIGNED) start_large(search, obligation);
    take_aim(search, obligation, attempt);
    // A seed's thread may be one that should make no access at all.
    if (seed && !attempt) search->aim_count = 1;
    if (!steer_to_aims(search, NO_INDEX)) return NO_INDEX;
    uint32_t site = obligation->demand == ALIGNED ? jiggle(search, obligation) : grow(search, obligation, attempt);
    if (site == NO_INDEX && obligation->demand == NOT_TOO_SMALL && search->trial.watched_range.low < 0)
        site = grow_masked(search, obligation->value, attempt);
    if (is_counter && site != NO_INDEX) site = counter_show_wrap(search, obligation);
    return site != NO_INDEX && launch_is_plausible(search, site, NULL) ? site : NO_INDEX;
}

bool search_meets_assumptions(Search *search)
{
    search->aims[0] = search->guards->of_block[0];
    search->aim_count = 1;
    const Ssa *ssa = search->model->ssa;
    for (unsigned attempt = 0; attempt < ASSUMPTION_ATTEMPTS; attempt++) {
        search_allow(search, RUNS_PER_ATTEMPT);
        search->random = attempt;
        start_small(search, attempt);
        steer_to_aims(search, NO_INDEX);
        trial_run_chosen(&search->trial, &search->choice);
        bool all_hold = choice_grid_is_allowed(&search->choice);
        for (uint32_t v = 0; v < ssa_block(ssa, 0)->end; v++)
            all_hold &= ssa_value(ssa, v)->kind != VALUE_ASSUME ||
                        trial_saw(&search->trial, ssa_value(ssa, v)->arguments[0], true);
        if (all_hold) return true;
    }
    return false;
}
