// Among witnesses, finds the one that a person would write: few variables that matter, round and balanced sizes,
// rows as wide as their stride, and the first block that goes wrong.
#include "check/search/search.h"

// A grid may be this many bits longer than a row before the two count as unbalanced.
enum { GRID_ALLOWANCE = 7, MAX_BALANCING_STEPS = 24, MAX_FOLDS_TRIED = 2, MAX_RUNS = 500 };

typedef struct {
    Search *search;
    uint32_t site;
    bool is_negative;
    uint32_t variables[MAX_VARIABLES], count;
    BufferSet buffers; // that the site bears on and the thread touches: it must go on touching one
    InputSet factors;  // what the site's operands are computed from
} Shrinker;

static bool still_goes_wrong(Shrinker *shrinker)
{
    Trial *trial = &shrinker->search->trial;
    if (search_is_exhausted(shrinker->search)) return false;
    search_run(shrinker->search);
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

static bool try_value(Shrinker *shrinker, uint32_t variable, Wide value)
{
    Search *search = shrinker->search;
    choice_copy(&search->before_step, &search->choice);
    return keep_or_undo(shrinker, choice_set(&search->choice, variable, value), &search->before_step);
}

static const Input *input_of(const Shrinker *shrinker, uint32_t variable)
{
    return choice_input(&shrinker->search->choice, variable);
}

// An integer that the host passes.
static bool is_size(const Shrinker *shrinker, uint32_t variable)
{
    const Input *input = input_of(shrinker, variable);
    return !variable_is_builtin(variable) && input_is_integer(input) && !input->is_loaded;
}

static bool is_factor(const Shrinker *shrinker, uint32_t variable)
{
    return search_is_among(shrinker->search, variable, shrinker->factors);
}

static Wide plainest(const Shrinker *shrinker, uint32_t variable)
{
    const Input *input = input_of(shrinker, variable);
    if (variable == SPECIAL_NTID_X) return USUAL_BLOCK;
    if (input->kind == SOURCE_POINTER) return 1;
    bool is_entry = input->is_loaded && !choice_is_step(&shrinker->search->choice, variable);
    return variable_is_index(variable) || input->kind == SOURCE_FLOAT || is_entry ? 0 : 1;
}

static void make_plain(Shrinker *shrinker)
{
    // Loaded values first, then the later dimensions, so that what is left is a grid and a size.
    for (int is_loaded = 1; is_loaded >= 0; is_loaded--)
        for (uint32_t i = shrinker->count; i-- > 0;) {
            uint32_t variable = shrinker->variables[i];
            if (input_of(shrinker, variable)->is_loaded != is_loaded ||
                try_value(shrinker, variable, plainest(shrinker, variable)))
                continue;
            if (shrinker->search->choice.values[variable] < 0) try_value(shrinker, variable, -1);
        }
}

// The length of a side, in bits.
static int weight(const Shrinker *shrinker, uint32_t variable)
{
    return (int)wide_bit_length(shrinker->search->choice.values[variable] - !variable_is_index(variable)) -
           (variable == SPECIAL_CTAID_X ? GRID_ALLOWANCE : 0);
}

// A side of the array whose index wraps: `blockIdx.x` or `cols` in `blockIdx.x * cols + i`, once it is longer than 1.
static bool is_side(const Shrinker *shrinker, uint32_t variable)
{
    return (special_family(variable) == FAMILY_BLOCK_INDEX || !variable_is_builtin(variable)) &&
           is_factor(shrinker, variable) && input_is_integer(input_of(shrinker, variable)) &&
           shrinker->search->choice.values[variable] >= 2 - variable_is_index(variable);
}

// Two sides make a plainer example than four: folds one into another while more than two are left.
static void fold_sides(Shrinker *shrinker)
{
    Search *search = shrinker->search;
    const Wide *values = search->choice.values;
    uint32_t sides[MAX_VARIABLES], count = 0;
    for (uint32_t i = 0; i < shrinker->count; i++)
        if (is_side(shrinker, shrinker->variables[i])) sides[count++] = shrinker->variables[i];
    for (uint32_t left = count, i = count; left > 2 && i-- > 1;)
        for (uint32_t k = 0; k < i && k < MAX_FOLDS_TRIED; k++) {
            Wide factor = wide_power(wide_bit_length(values[sides[i]] - !variable_is_index(sides[i])));
            choice_copy(&search->before_step, &search->choice);
            choice_set(&search->choice, sides[k],
                       (values[sides[k]] + variable_is_index(sides[k])) * factor - variable_is_index(sides[k]));
            choice_set(&search->choice, sides[i], !variable_is_index(sides[i]));
            if (!keep_or_undo(shrinker, steer_to_targets(search, sides[i]), &search->before_step)) continue;
            left--;
            break;
        }
}

// Moves a factor of two from the longest side to the shortest, and repairs the guards that this breaks.
static bool balance_once(Shrinker *shrinker)
{
    Search *search = shrinker->search;
    uint32_t longest = NO_INDEX, shortest = NO_INDEX;
    for (uint32_t i = 0; i < shrinker->count; i++) {
        uint32_t variable = shrinker->variables[i];
        if (!is_side(shrinker, variable)) continue;
        if (longest == NO_INDEX || weight(shrinker, variable) > weight(shrinker, longest)) longest = variable;
        bool has_room = search->choice.values[variable] * 2 < choice_range(&search->choice, variable).high;
        if (has_room && (shortest == NO_INDEX || weight(shrinker, variable) < weight(shrinker, shortest)))
            shortest = variable;
    }
    if (shortest == NO_INDEX) return false;
    Wide *values = search->choice.values;
    for (int shift = (weight(shrinker, longest) - weight(shrinker, shortest)) / 2; shift > 0; shift /= 2) {
        choice_copy(&search->before_step, &search->choice);
        choice_set(&search->choice, longest, values[longest] >> shift);
        choice_set(&search->choice, shortest,
                   ((values[shortest] + variable_is_index(shortest)) << shift) - variable_is_index(shortest));
        if (keep_or_undo(shrinker, steer_to_targets(search, shortest), &search->before_step)) return true;
    }
    return false;
}

static void make_round(Shrinker *shrinker, uint32_t variable)
{
    Wide value = shrinker->search->choice.values[variable];
    if (value < 2) return;
    Wide power = wide_power(wide_bit_length(value) - 1);
    if (power != value && !try_value(shrinker, variable, power)) try_value(shrinker, variable, 2 * power);
}

// Bisects on the chosen thread alone, and judges the whole launch at the end.
static void make_least(Shrinker *shrinker, uint32_t variable, bool by_powers)
{
    Search *search = shrinker->search;
    Wide good = search->choice.values[variable],
         bad = wide_max(choice_range(&search->choice, variable).low, !variable_is_builtin(variable)) - 1;
    if (good - bad < 2) return;
    choice_copy(&search->before_stage, &search->choice);
    choice_copy(&search->before_step, &search->choice);
    while (good - bad > 1) {
        Wide middle = search_probe_between(bad, good);
        if (by_powers && middle & (middle - 1)) break;
        choice_set(&search->choice, variable, middle);
        if (search->choice.values[variable] < good && still_goes_wrong(shrinker)) {
            good = wide_min(search->choice.values[variable], middle);
            choice_copy(&search->before_step, &search->choice);
        } else {
            bad = middle;
            choice_copy(&search->choice, &search->before_step);
        }
    }
    keep_or_undo(shrinker, search->choice.values[variable] != search->before_stage.values[variable],
                 &search->before_stage);
}

// Whether the input is compared with something that the block's index has no part in, as a row's width is.
static bool bounds_thread_alone(const Shrinker *shrinker, uint32_t input)
{
    const Search *search = shrinker->search;
    const Ssa *ssa = search->model->ssa;
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) {
        const Value *comparison = ssa_value(ssa, v);
        for (unsigned i = 0; value_is(comparison, OP_COMPARE) && i < 2; i++) {
            const Influence *other = search_influence(search, comparison->arguments[!i]);
            if (model_input_of(search->model, ssa_argument(ssa, comparison, i)) == input && !other->block_axes &&
                other->data & search->influences->of_input[SPECIAL_TID_X])
                return true;
        }
    }
    return false;
}

// In `if (i < cols) x[row * stride + i]`, cols has shrunk to almost nothing. This makes it as wide as the stride.
static void make_dense(Shrinker *shrinker)
{
    Search *search = shrinker->search;
    const Wide *values = search->choice.values;
    Wide stride = 0;
    for (uint32_t i = 0; i < shrinker->count; i++) {
        uint32_t variable = shrinker->variables[i];
        if (is_size(shrinker, variable) && is_side(shrinker, variable))
            stride = stride ? wide_min(stride, values[variable]) : values[variable];
    }
    for (uint32_t i = 0; stride && stride <= 1 << 16 && i < shrinker->count; i++) {
        uint32_t variable = shrinker->variables[i];
        if (!is_size(shrinker, variable) || is_factor(shrinker, variable) || values[variable] > 8) continue;
        if (bounds_thread_alone(shrinker, variable) && try_value(shrinker, variable, stride)) return;
    }
}

// The factors become powers of two. The indices, and the sizes that only bound them, are then made as small as can be.
static void shrink_sizes(Shrinker *shrinker)
{
    const uint32_t *variables = shrinker->variables;
    for (uint32_t i = shrinker->count; i-- > 0;)
        if (is_size(shrinker, variables[i]) && is_factor(shrinker, variables[i])) make_round(shrinker, variables[i]);
    // x comes first and takes up the slack, which leaves y and z round.
    for (uint32_t i = 0; i < shrinker->count; i++)
        if (!is_size(shrinker, variables[i]) && input_is_integer(input_of(shrinker, variables[i])) &&
            special_family(variables[i]) != FAMILY_BLOCK_SIZE)
            make_least(shrinker, variables[i], false);
    for (uint32_t i = shrinker->count; i-- > 0;)
        if (is_size(shrinker, variables[i])) make_least(shrinker, variables[i], is_factor(shrinker, variables[i]));
}

void shrink_witness(Search *search, uint32_t site)
{
    const Value *value = search_value(search, site);
    const Event *event = trial_event(&search->trial, site);
    Shrinker shrinker = {.search = search, .site = site, .is_negative = event_is_negative_offset(event)};
    shrinker.factors = search_influence(search, value->arguments[event->divergence.source])->data;
    shrinker.buffers = search->trial.touched & influences_covered_buffers(search->influences, site);
    shrinker.count = search_variables(search, ~(InputSet)0, shrinker.variables);
    search_allow(search, MAX_RUNS);
    make_plain(&shrinker);
    bool is_wrap = value->kind != VALUE_ACCESS;
    if (is_wrap) fold_sides(&shrinker);
    for (int step = 0; is_wrap && step < MAX_BALANCING_STEPS && balance_once(&shrinker); step++) continue;
    shrink_sizes(&shrinker);
    // Replaying a whole block over long rows would take longer than all the rest.
    if (is_wrap && !search->model->ssa->has_collective) make_dense(&shrinker);
    search_run(search);
}
