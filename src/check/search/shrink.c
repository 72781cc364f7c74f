// Among witnesses, finds the one that a person would write: few dials that matter, round and balanced sizes,
// rows as wide as their stride, and the first block that goes wrong.
#include "check/search/search.h"

// A grid may be this many bits longer than a row before the two count as unbalanced.
enum { GRID_ALLOWANCE = 7, USUAL_BLOCK = 256, MAX_BALANCING_STEPS = 24, MAX_FOLDS_TRIED = 2, MAX_RUNS = 500 };

typedef struct {
    Search *search;
    uint32_t site;
    bool is_negative;
    uint32_t dials[MAX_DIALS], count;
    BufferSet buffers; // in question, and touched by the thread: it should go on touching one
    InputSet factors;  // what the site's operands are computed from
} Shrinker;

static bool still_goes_wrong(Shrinker *shrinker)
{
    Trial *trial = &shrinker->search->trial;
    if (search_is_exhausted(shrinker->search)) return false;
    trial_run_chosen(trial, &shrinker->search->choice);
    const Event *event = trial_event(trial, shrinker->site);
    return trial->is_plausible && (trial->touched & shrinker->buffers || !shrinker->buffers) && event &&
           event_is_negative_offset(event) == shrinker->is_negative;
}

static bool keep_or_undo(Shrinker *shrinker, bool is_changed, const Choice *before)
{
    if (is_changed && still_goes_wrong(shrinker) && launch_is_plausible(shrinker->search, shrinker->site, NULL))
        return true;
    choice_copy(&shrinker->search->choice, before);
    return false;
}

static bool try_value(Shrinker *shrinker, uint32_t dial, Wide value)
{
    Search *search = shrinker->search;
    choice_copy(&search->saved[0], &search->choice);
    return keep_or_undo(shrinker, choice_set(&search->choice, dial, value), &search->saved[0]);
}

static bool is_block_index(uint32_t dial)
{
    return dial >= SPECIAL_CTAID_X && dial <= SPECIAL_CTAID_Z;
}

static bool is_index(uint32_t dial)
{
    return dial <= SPECIAL_TID_Z || is_block_index(dial);
}

static const Input *input_of(const Shrinker *shrinker, uint32_t dial)
{
    return model_input(shrinker->search->model, choice_input_of(&shrinker->search->choice, dial));
}

static bool is_factor(const Shrinker *shrinker, uint32_t dial)
{
    const Search *search = shrinker->search;
    return (search->influences->of_input[choice_input_of(&search->choice, dial)] & shrinker->factors) != 0;
}

static Wide plainest(const Shrinker *shrinker, uint32_t dial)
{
    const Input *input = input_of(shrinker, dial);
    if (dial == SPECIAL_NTID_X) return USUAL_BLOCK;
    if (input->kind == SOURCE_POINTER) return 1;

    return is_index(dial) || input->kind == SOURCE_FLOAT ||
                   (input->is_loaded && dial < shrinker->search->model->inputs.count)
               ? 0
               : 1;
}

static void make_plain(Shrinker *shrinker)
{
    // Loaded values first, then the later dimensions, so that what is left is a grid and a size.
    for (int is_loaded = 1; is_loaded >= 0; is_loaded--)
        for (uint32_t i = shrinker->count; i-- > 0;) {
            uint32_t dial = shrinker->dials[i];
            if (input_of(shrinker, dial)->is_loaded != is_loaded || try_value(shrinker, dial, plainest(shrinker, dial)))
                continue;
            if (shrinker->search->choice.dials[dial] < 0) try_value(shrinker, dial, -1);
        }
}

static int weight(const Shrinker *shrinker, uint32_t dial)
{
    return (int)wide_bit_length(shrinker->search->choice.dials[dial] - !is_index(dial)) -
           (dial == SPECIAL_CTAID_X ? GRID_ALLOWANCE : 0);
}

static bool is_side(const Shrinker *shrinker, uint32_t dial)
{
    return (is_block_index(dial) || dial >= SPECIAL_INPUTS) && is_factor(shrinker, dial) &&
           input_is_integer(input_of(shrinker, dial)) && shrinker->search->choice.dials[dial] >= 2 - is_index(dial);
}

// Two sides make a plainer example than four: folds one into another while more than two are left.
static void fold_sides(Shrinker *shrinker)
{
    Search *search = shrinker->search;
    const Wide *dials = search->choice.dials;
    uint32_t sides[MAX_DIALS], count = 0;
    for (uint32_t i = 0; i < shrinker->count; i++)
        if (is_side(shrinker, shrinker->dials[i])) sides[count++] = shrinker->dials[i];
    for (uint32_t left = count, i = count; left > 2 && i-- > 1;)
        for (uint32_t k = 0; k < i && k < MAX_FOLDS_TRIED; k++) {
            Wide factor = wide_power(wide_bit_length(dials[sides[i]] - !is_index(sides[i])));
            choice_copy(&search->saved[0], &search->choice);
            choice_set(&search->choice, sides[k], (dials[sides[k]] + is_index(sides[k])) * factor - is_index(sides[k]));
            choice_set(&search->choice, sides[i], !is_index(sides[i]));
            if (!keep_or_undo(shrinker, steer_to_aims(search, sides[i]), &search->saved[0])) continue;
            left--;
            break;
        }
}

// Moves a factor of two from the longest side to the shortest, mending the guards that this breaks.
static bool balance_once(Shrinker *shrinker)
{
    Search *search = shrinker->search;
    uint32_t longest = NO_INDEX, shortest = NO_INDEX;
    for (uint32_t i = 0; i < shrinker->count; i++) {
        uint32_t dial = shrinker->dials[i];
        if (!is_side(shrinker, dial)) continue;
        if (longest == NO_INDEX || weight(shrinker, dial) > weight(shrinker, longest)) longest = dial;
        bool has_room = search->choice.dials[dial] * 2 < choice_range(&search->choice, dial).high;
        if (has_room && (shortest == NO_INDEX || weight(shrinker, dial) < weight(shrinker, shortest))) shortest = dial;
    }
    if (shortest == NO_INDEX) return false;
    Wide *dials = search->choice.dials;
    for (int shift = (weight(shrinker, longest) - weight(shrinker, shortest)) / 2; shift > 0; shift /= 2) {
        choice_copy(&search->saved[0], &search->choice);
        choice_set(&search->choice, longest, dials[longest] >> shift);
        choice_set(&search->choice, shortest, ((dials[shortest] + is_index(shortest)) << shift) - is_index(shortest));
        if (keep_or_undo(shrinker, steer_to_aims(search, shortest), &search->saved[0])) return true;
    }
    return false;
}

static void make_round(Shrinker *shrinker, uint32_t dial)
{
    Wide value = shrinker->search->choice.dials[dial];
    if (value < 2) return;
    Wide power = wide_power(wide_bit_length(value) - 1);
    if (power != value && !try_value(shrinker, dial, power)) try_value(shrinker, dial, 2 * power);
}

// Bisects on the chosen thread alone, and judges the whole launch at the end.
static void make_least(Shrinker *shrinker, uint32_t dial, bool by_powers)
{
    Search *search = shrinker->search;
    Wide good = search->choice.dials[dial],
         bad = wide_max(choice_range(&search->choice, dial).low, !is_index(dial) && dial >= SPECIAL_INPUTS) - 1;
    if (good - bad < 2) return;
    choice_copy(&search->saved[2], &search->choice);
    choice_copy(&search->saved[0], &search->choice);
    while (good - bad > 1) {
        Wide middle = search_probe_between(bad, good);
        if (by_powers && middle & (middle - 1)) break;
        choice_set(&search->choice, dial, middle);
        if (search->choice.dials[dial] < good && still_goes_wrong(shrinker)) {
            good = wide_min(search->choice.dials[dial], middle);
            choice_copy(&search->saved[0], &search->choice);
        } else {
            bad = middle;
            choice_copy(&search->choice, &search->saved[0]);
        }
    }
    keep_or_undo(shrinker, search->choice.dials[dial] != search->saved[2].dials[dial], &search->saved[2]);
}

// Whether the input is compared with something that the block's index has no part in, as a row's width is.
static bool bounds_thread_alone(const Shrinker *shrinker, uint32_t input)
{
    const Search *search = shrinker->search;
    const Ssa *ssa = search->model->ssa;
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) {
        const Value *comparison = ssa_value(ssa, v);
        for (unsigned i = 0; value_is(comparison, OP_COMPARE) && i < 2; i++) {
            const Influence *other = &search->influences->of_value[comparison->arguments[!i]];
            if (model_input_of(search->model, ssa_argument(ssa, comparison, i)) == input && !other->block_axes &&
                other->data & search->influences->of_input[SPECIAL_TID_X])
                return true;
        }
    }
    return false;
}

// A size that only bounds an index has shrunk to almost nothing. Give it the width of the stride beside it.
static void make_dense(Shrinker *shrinker)
{
    Search *search = shrinker->search;
    const Wide *dials = search->choice.dials;
    Wide stride = 0;
    for (uint32_t i = 0; i < shrinker->count; i++) {
        uint32_t dial = shrinker->dials[i];
        if (dial >= SPECIAL_INPUTS && is_side(shrinker, dial) && !input_of(shrinker, dial)->is_loaded)
            stride = stride ? wide_min(stride, dials[dial]) : dials[dial];
    }
    for (uint32_t i = 0; stride && stride <= 1 << 16 && i < shrinker->count; i++) {
        uint32_t dial = shrinker->dials[i];
        const Input *input = input_of(shrinker, dial);
        if (dial < SPECIAL_INPUTS || !input_is_integer(input) || input->is_loaded || is_factor(shrinker, dial) ||
            dials[dial] > 8)
            continue;
        if (bounds_thread_alone(shrinker, dial) && try_value(shrinker, dial, stride)) return;
    }
}

static void shrink_sizes(Shrinker *shrinker)
{
    // Factors stay round, and the indices and what bounds them take up the slack.
    for (int stage = 0; stage < 3; stage++)
        for (uint32_t i = shrinker->count; i-- > 0;) {
            // The first dimension is made least first, which leaves the others round.
            uint32_t dial = shrinker->dials[stage == 1 ? shrinker->count - 1 - i : i];
            const Input *input = input_of(shrinker, dial);
            if (!input_is_integer(input) || (dial >= SPECIAL_NTID_X && dial <= SPECIAL_NTID_Z)) continue;
            bool is_size = dial >= SPECIAL_INPUTS && !input->is_loaded;
            if (stage == 0 && is_size && is_factor(shrinker, dial)) make_round(shrinker, dial);
            if (stage == 1 && !is_size) make_least(shrinker, dial, false);
            if (stage == 2 && is_size) make_least(shrinker, dial, is_factor(shrinker, dial));
        }
}

void shrink_witness(Search *search, uint32_t site)
{
    const Value *value = ssa_value(search->model->ssa, site);
    const Event *event = trial_event(&search->trial, site);
    Shrinker shrinker = {.search = search, .site = site, .is_negative = event_is_negative_offset(event)};
    shrinker.factors = search->influences->of_value[value->arguments[event->parting.source]].data;
    shrinker.buffers = search->trial.touched & influences_buffers_in_question(search->influences, site);
    shrinker.count = search_dials(search, ~(InputSet)0, shrinker.dials);
    search_allow(search, MAX_RUNS);
    make_plain(&shrinker);
    if (value->kind != VALUE_ACCESS) fold_sides(&shrinker);
    for (int step = 0; step < MAX_BALANCING_STEPS && value->kind != VALUE_ACCESS && balance_once(&shrinker); step++)
        continue;
    shrink_sizes(&shrinker);
    // Replaying a whole block over long rows would take longer than all the rest.
    if (value->kind != VALUE_ACCESS && !search->model->ssa->has_collective) make_dense(&shrinker);
    trial_run_chosen(&search->trial, &search->choice);
}
