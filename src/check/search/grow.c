// Hill climbing. Multiplies one variable at a time by a power of two, and keeps the step if the thread still passes its
// targets and the watched value is nearer its limit. It ends when a run goes wrong.
#include "check/model/plausible.h"
#include "check/search/search.h"

enum { MAX_ROUNDS = 14, MAX_IDLE_ROUNDS = 2, MAX_SHIFT = 40, SHIFT_AFTER_IDLE_ROUND = 10, SHIFT_BELOW_ZERO = 2 };
// A value that is this many times past its limit, with nothing gone wrong, will do no harm by growing further.
enum { HOPELESS_FACTOR = 64 };
enum { MAX_NUDGES = 12, NEARBY_VALUES = 256 };

Wide search_progress(Search *search, const Obligation *obligation)
{
    if (search_value(search, obligation->value)->is_counter) return counter_total(search);
    return obligation->demand == NOT_TOO_LARGE ? search->trial.watched_range.high : -search->trial.watched_range.low;
}

InputSet search_moving_inputs(const Search *search)
{
    bool is_counter = search_value(search, search->trial.watched)->is_counter;
    return is_counter ? counter_inputs(search) : search_influence(search, search->trial.watched)->steering;
}

// Whether the event breaks the obligation. An integer that wraps on the way there will do too, if its own is open.
static bool is_sought_event(const Search *search, const Obligation *obligation, const Event *event)
{
    bool is_access = search_value(search, event->site)->kind == VALUE_ACCESS, is_own = event->site == obligation->value;
    if (is_access || obligation->demand == ALIGNED) return is_access && is_own && obligation->demand == ALIGNED;
    if (!is_own) return search->is_wanted[event->site];
    return event->cuts_pointer || (event->divergence.exact < 0) == (obligation->demand == NOT_TOO_SMALL);
}

// The site at which the latest run went wrong, or NO_INDEX. Of several, the obligation's own, or else the first.
static uint32_t broken_site(Search *search, const Obligation *obligation)
{
    if (search_value(search, obligation->value)->is_counter)
        return counter_total(search) > obligation->allowed.high ? obligation->value : NO_INDEX;
    const Trial *trial = &search->trial;
    uint32_t site = NO_INDEX;
    for (uint32_t i = 0; trial->is_plausible && i < trial->events.count; i++) {
        const Event *event = &trial->events.items[i];
        if (is_sought_event(search, obligation, event) && search_event_is_clear(search, event) &&
            (site == NO_INDEX || event->site == obligation->value))
            site = event->site;
    }
    return site;
}

typedef struct {
    Search *search;
    const Obligation *obligation;
    Wide best; // the progress so far
} Climb;

typedef struct {
    uint32_t variable;
    unsigned max_shift; // halved each time that a step is blocked; at 0 the variable is left alone
    bool has_helped;
} Growth;

typedef enum { MOVE_HELPS, MOVE_USELESS, MOVE_BLOCKED /* by a guard that could not be repaired */ } MoveResult;

// Undoes the move unless it helps.
static MoveResult try_move(Climb *climb, uint32_t variable, Wide value)
{
    Search *search = climb->search;
    choice_copy(&search->before_step, &search->choice);
    if (!choice_set(&search->choice, variable, value)) return MOVE_USELESS;
    bool is_reached = steer_to_targets(search, variable);
    Wide progress = is_reached ? search_progress(search, climb->obligation) : climb->best;
    if (progress > climb->best) {
        climb->best = progress;
        return MOVE_HELPS;
    }
    choice_copy(&search->choice, &search->before_step);
    return is_reached ? MOVE_USELESS : MOVE_BLOCKED;
}

// For a variable that is subtracted or divided by. A divisor stops at 1.
static Wide lowered_value(const Climb *climb, uint32_t variable)
{
    const Choice *choice = &climb->search->choice;
    if (choice_range(choice, variable).low < 0) return -1;
    return choice->values[variable] > 1 && climb->obligation->demand == NOT_TOO_LARGE ? 1 : 0;
}

// Multiplies the variable by 2^shift, or lowers it if growing has never helped. Returns whether it made progress.
static bool grow_variable(Climb *climb, Growth *growth, unsigned shift)
{
    uint32_t variable = growth->variable;
    Wide value = climb->search->choice.values[variable];
    bool is_index = variable_is_index(variable);
    if (shift > growth->max_shift) shift = growth->max_shift;
    Wide larger = value < 0 ? value * wide_power(shift) : (wide_max(value + is_index, 1) << shift) - is_index;
    MoveResult result = try_move(climb, variable, larger);
    if (result == MOVE_HELPS) return growth->has_helped = true;
    if (result == MOVE_USELESS)
        return !growth->has_helped && try_move(climb, variable, lowered_value(climb, variable)) == MOVE_HELPS;
    // Near a limit, a quarter more may fit where twice as much does not.
    if (shift == 1 && try_move(climb, variable, value + value / 4 + 1) == MOVE_HELPS) return true;
    growth->max_shift = shift / 2;
    return false;
}

// A plain launch keeps its usual block. A random strategy leaves out a quarter of the variables, and shuffles the rest.
static uint32_t choose_growths(Search *search, const Strategy *strategy, Growth *growths)
{
    uint32_t variables[MAX_VARIABLES], count = 0;
    uint32_t available = search_variables(search, search_moving_inputs(search), variables);
    for (uint32_t i = 0; i < available; i++) {
        if (strategy->is_random ? available > 2 && !search_random(search, 4)
                                : special_family(variables[i]) == FAMILY_BLOCK_SIZE)
            continue;
        uint32_t place = strategy->is_random ? (uint32_t)search_random(search, count + 1) : count;
        growths[count++] = growths[place];
        growths[place] = (Growth){variables[i], MAX_SHIFT, false};
    }
    return count;
}

// Shares the bits that the value lacks among the variables that help, so that rows and columns grow together. Several
// get a little less than their share, which leaves some for the next round.
static unsigned shared_shift(Wide progress, Wide goal, unsigned helpful)
{
    if (goal <= 0) return SHIFT_BELOW_ZERO;
    unsigned missing = wide_bit_length(goal) - wide_bit_length(wide_min(wide_max(progress, 0), goal));
    unsigned shift = missing / (helpful > 1 ? helpful + 1 : 1);
    return missing <= helpful ? shift + 1 : shift;
}

static uint32_t climb_to_limit(Search *search, const Obligation *obligation, const Strategy *strategy)
{
    Growth growths[MAX_VARIABLES] = {0};
    uint32_t count = choose_growths(search, strategy, growths), helpful = count;
    uint32_t site = broken_site(search, obligation);
    Climb climb = {search, obligation, search_progress(search, obligation)};
    Wide goal = obligation_limit(obligation);
    for (int round = 0, idle = 0; site == NO_INDEX && round < MAX_ROUNDS && idle < MAX_IDLE_ROUNDS; round++) {
        if (climb.best / HOPELESS_FACTOR > wide_max(goal, SMALL_NEGATIVE)) break;
        unsigned shift = idle ? SHIFT_AFTER_IDLE_ROUND : shared_shift(climb.best, goal, helpful ? helpful : 1);
        bool has_shorter_step = false;
        helpful = 0;
        for (uint32_t i = 0; site == NO_INDEX && i < count; i++) {
            unsigned max_shift = growths[i].max_shift;
            if (max_shift && grow_variable(&climb, &growths[i], shift)) {
                helpful++;
                site = broken_site(search, obligation);
            }
            has_shorter_step |= growths[i].max_shift && growths[i].max_shift < max_shift;
        }
        idle = helpful || has_shorter_step ? 0 : idle + 1;
    }
    return site;
}

// A mask such as `~(size - 1)` that was extended with zeros does harm only once what it masks has an upper half.
static uint32_t grow_masked_value(Search *search, uint32_t mask, const Strategy *strategy)
{
    for (uint32_t v = mask + 1; v < search->model->ssa->values.count && v < mask + NEARBY_VALUES; v++) {
        const Value *user = search_value(search, v);
        if (!value_is(user, OP_AND) || user->bits != 64 || (user->arguments[0] != mask && user->arguments[1] != mask))
            continue;
        search->trial.watched = user->arguments[user->arguments[0] == mask];
        Obligation fits = {.demand = NOT_TOO_LARGE, .value = v, .allowed = range_of_type(32, false)};
        return steer_to_targets(search, NO_INDEX) ? climb_to_limit(search, &fits, strategy) : NO_INDEX;
    }
    return NO_INDEX;
}

// Misalignment needs no large value, only an odd one. So this adds 1 to one variable at a time, the parameters first.
static uint32_t nudge_until_misaligned(Search *search, const Obligation *obligation)
{
    uint32_t variables[MAX_VARIABLES];
    uint32_t count = search_variables(search, search_influence(search, obligation->value)->steering, variables);
    uint32_t site = broken_site(search, obligation);
    for (uint32_t i = 0; site == NO_INDEX && i < count && i < MAX_NUDGES; i++) {
        uint32_t variable = variables[count > MAX_NUDGES ? search_random(search, count) : count - 1 - i];
        if (special_family(variable) == FAMILY_BLOCK_SIZE) continue;
        choice_copy(&search->before_step, &search->choice);
        if (choice_set(&search->choice, variable, search->choice.values[variable] + 1) &&
            steer_to_targets(search, variable))
            site = broken_site(search, obligation);
        if (site == NO_INDEX) choice_copy(&search->choice, &search->before_step);
    }
    return site;
}

uint32_t grow_until_broken(Search *search, const Obligation *obligation, const Strategy *strategy)
{
    if (obligation->demand == ALIGNED) return nudge_until_misaligned(search, obligation);
    uint32_t site = climb_to_limit(search, obligation, strategy);
    bool may_be_mask = obligation->demand == NOT_TOO_SMALL && search->trial.watched_range.low < 0;
    return site == NO_INDEX && may_be_mask ? grow_masked_value(search, obligation->value, strategy) : site;
}
