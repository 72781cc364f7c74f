#include "check/model/roles.h"

#include "check/model/dividers.h"

enum { MAX_TERMS_FOLLOWED = 64, ROUNDS = 2 }; // the second round is for what comes round a loop

typedef struct {
    Roles *roles;
    const Model *model;
    const Ssa *ssa;
    const Influences *influences;
    InputSet *scales; // for each value, the inputs that multiply an index in it
    bool *is_divided; // for each value: it is made from a quotient or a remainder
    // The inputs that...
    InputSet sizes;                         // bound or divide an index
    InputSet totals;                        // bound one that grows with the grid, a loop or loaded data
    InputSet large;                         // are in a loop's exit test, or are compared with a 64-bit input
    InputSet exponents;                     // are the count of a left shift
    InputSet scaling;                       // multiply an index
    InputSet compared, divided, addressing; // multiply an index, where the product is then put to this use
    InputSet counters;                      // are added to atomically
    InputSet ranks;                         // bound a walk through a shape table
} Finder;

static InputSet data_of(const Finder *finder, uint32_t v)
{
    return finder->influences->of_value[v].data;
}

static bool has_input(const Finder *finder, InputSet inputs, uint32_t input)
{
    return (finder->influences->of_input[input] & inputs) != 0;
}

// An array of sizes or strides stands for as many parameters, even if a loop walks it.
static bool loads_shape(const Model *model, const Value *load)
{
    const Region *region = model_region_of(model, ssa_argument(model->ssa, load, 0));
    return region && (region->kind == REGION_PARAMETER || region->is_shape_table);
}

static uint8_t variation_of(const Finder *finder, const Value *value)
{
    const uint8_t *varies = finder->roles->varies;
    if (value->kind == VALUE_INPUT) {
        if (special_family(value->index) == FAMILY_THREAD_INDEX || value->index == SPECIAL_LANEID) return WITH_THREAD;
        return special_family(value->index) == FAMILY_BLOCK_INDEX ? WITH_BLOCK : 0;
    }
    if (value->kind == VALUE_UNKNOWN || value_is_atomic_sum(value)) return WITH_DATA;
    if (value->kind == VALUE_LOAD && value->index == NO_INDEX) return WITH_DATA;
    if (value->kind == VALUE_LOAD)
        return varies[ssa_argument(finder->ssa, value, 0)->arguments[0]] && !loads_shape(finder->model, value)
                   ? WITH_DATA
                   : 0;
    unsigned all = ssa_is_loop_phi(finder->ssa, value) ? WITH_TRIP : 0;
    for (uint32_t i = 0; i < value->argument_count; i++) all |= varies[value->arguments[i]];
    return (uint8_t)all;
}

static void note_scaling(Finder *finder, uint32_t v, uint32_t index, uint32_t factor)
{
    InputSet inputs = data_of(finder, factor);
    finder->scales[v] |= inputs;
    finder->scaling |= inputs;
    for (uint32_t i = SPECIAL_INPUTS; inputs && i < finder->model->inputs.count; i++) {
        if (!has_input(finder, inputs, i)) continue;
        finder->roles->of_input[i].index_varies |= finder->roles->varies[index];
        finder->roles->of_input[i].index_axes |= finder->influences->of_value[index].block_axes;
    }
}

// In `p += pitch`, the pitch multiplies the trip number.
static void note_steps(Finder *finder, const Loops *loops, uint32_t phi)
{
    const IndexList *chain = &loops->of_value[phi].chain;
    for (uint32_t i = 0; loops->of_value[phi].root == phi && i < chain->count; i++) {
        const Value *link = ssa_value(finder->ssa, chain->items[i]);
        for (uint32_t k = 0; k < link->argument_count; k++)
            if (!finder->roles->varies[link->arguments[k]]) note_scaling(finder, phi, phi, link->arguments[k]);
    }
    for (uint32_t axis = 0; axis < 3; axis++)
        if (has_input(finder, data_of(finder, phi), special_on_axis(FAMILY_GRID_SIZE, axis)))
            finder->roles->strided_axes |= (uint8_t)(1 << axis);
}

static bool divides_by_constant(const Ssa *ssa, const Value *value)
{
    return (value_is(value, OP_SHR) || value_is(value, OP_DIV)) && ssa_argument(ssa, value, 1)->kind == VALUE_CONSTANT;
}

static bool adds(const Value *value)
{
    return value_is(value, OP_ADD) || value_is(value, OP_SUB) || value_is(value, OP_NEG) || value_is(value, OP_OR);
}

bool roles_value_is_linear(const Ssa *ssa, const Value *value)
{
    return value->bits > 1 && (adds(value) || value_merges(value) || value_resizes(value) || value_is(value, OP_MUL) ||
                               value_is(value, OP_SHL) || divides_by_constant(ssa, value));
}

static void follow_scales(Finder *finder, const Loops *loops, uint32_t v)
{
    const Value *value = ssa_value(finder->ssa, v);
    const uint8_t *varies = finder->roles->varies;
    if (!roles_value_is_linear(finder->ssa, value)) return;
    for (uint32_t i = 0; i < value->argument_count; i++) finder->scales[v] |= finder->scales[value->arguments[i]];
    for (unsigned i = 0; value_is(value, OP_MUL) && i < 2; i++)
        if (varies[value->arguments[i]] && !varies[value->arguments[!i]])
            note_scaling(finder, v, value->arguments[i], value->arguments[!i]);
    if (ssa_is_loop_phi(finder->ssa, value)) note_steps(finder, loops, v);
}

typedef struct {
    uint32_t value;
    bool is_negative;
} SignedTerm;

// Moves all of a comparison's terms to one side. The sizes are those that stand against an index, so `n` is one in
// `i + offset < n` and in `n - i > 0`, and `offset` is not.
static InputSet sizes_in(const Finder *finder, const Value *test)
{
    const Ssa *ssa = finder->ssa;
    SignedTerm terms[MAX_TERMS_FOLLOWED] = {{test->arguments[0], false}, {test->arguments[1], true}};
    bool has_constant_side =
        ssa_argument(ssa, test, 0)->kind == VALUE_CONSTANT || ssa_argument(ssa, test, 1)->kind == VALUE_CONSTANT;
    InputSet uniform[2] = {0}, loaded[2] = {0};
    uint8_t indices[2] = {0};
    for (uint32_t next = 0, count = 2; next < count; next++) {
        SignedTerm term = terms[next];
        const Value *value = ssa_value(ssa, term.value);
        uint8_t varies = finder->roles->varies[term.value];
        bool is_counter = ssa_is_loop_phi(ssa, value), is_extreme = value_is(value, OP_MIN) || value_is(value, OP_MAX);
        bool is_scaled = value_resizes(value) || divides_by_constant(ssa, value);
        if (is_counter) indices[term.is_negative] |= WITH_TRIP;
        // A loop that counts down to a constant starts from its size.
        if (is_counter && has_constant_side) indices[!term.is_negative] |= WITH_TRIP;
        if (is_scaled || is_extreme || adds(value) || value_merges(value)) {
            for (uint32_t i = 0; i < (is_scaled ? 1 : value->argument_count) && count < MAX_TERMS_FOLLOWED; i++) {
                bool is_negated = value_is(value, OP_NEG) || (value_is(value, OP_SUB) && i == 1);
                if (value->arguments[i] < term.value && ssa_argument(ssa, value, i)->bits > 1)
                    terms[count++] = (SignedTerm){value->arguments[i], term.is_negative != is_negated};
            }
        } else if (!varies) {
            uniform[term.is_negative] |= data_of(finder, term.value);
        } else {
            indices[term.is_negative] |= varies;
            if (value->kind == VALUE_LOAD) loaded[term.is_negative] |= data_of(finder, term.value);
        }
    }
    InputSet sizes = 0;
    for (unsigned side = 0; side < 2; side++)
        sizes |= (indices[!side] ? uniform[side] : 0) | (indices[!side] & ~WITH_DATA ? loaded[side] : 0);
    return sizes;
}

static void add_index_bound(Finder *finder, IndexBound bounding)
{
    // A trial run keeps only the last trip's value, and by then a loop such as `i /= size[d]` has left nothing of i.
    if (finder->is_divided[bounding.index] && finder->roles->varies[bounding.index] & WITH_TRIP) return;
    if (bounding.bound == NO_INDEX || data_of(finder, bounding.bound))
        LIST_PUSH(finder->ssa->arena, finder->roles->index_bounds, bounding);
}

static void note_test(Finder *finder, const Value *test, bool ends_loop)
{
    const uint8_t *varies = finder->roles->varies;
    if (value_is(test, OP_COMPARE) && comparison_is_equality(test->operation.mode) && !ends_loop) return;
    InputSet sizes = sizes_in(finder, test);
    finder->sizes |= sizes;
    for (unsigned i = 0; i < 2; i++) {
        uint32_t index = test->arguments[i], other = test->arguments[!i];
        finder->compared |= finder->scales[index];
        if (ends_loop || data_of(finder, other) & finder->influences->wide & ~data_of(finder, index))
            finder->large |= data_of(finder, index);
        if (varies[index] & (WITH_BLOCK | WITH_DATA) || ends_loop) finder->totals |= sizes;
        if (varies[index] && !(varies[index] & WITH_DATA) && !varies[other])
            add_index_bound(finder, (IndexBound){index, other, NO_INDEX, false});
    }
}

static void note_division(Finder *finder, const Value *value)
{
    const uint8_t *varies = finder->roles->varies;
    Divider divider;
    bool *is_divided = &finder->is_divided[value - finder->ssa->values.items];
    *is_divided = value_divides(value) || value_is(value, OP_SHR);
    if (*is_divided) finder->divided |= finder->scales[value->arguments[0]];
    for (uint32_t i = 0; i < value->argument_count; i++) {
        const Value *source = ssa_argument(finder->ssa, value, i); // of a phi, it may come later
        *is_divided |= finder->is_divided[value->arguments[i]] || value_is(source, OP_DIV);
    }
    if (value_divides(value)) {
        if (!varies[value->arguments[0]] || varies[value->arguments[1]] & ~WITH_DATA) return;
        finder->sizes |= data_of(finder, value->arguments[1]);
        if (!((varies[value->arguments[0]] | varies[value->arguments[1]]) & WITH_DATA))
            add_index_bound(finder, (IndexBound){value->arguments[0], value->arguments[1], NO_INDEX,
                                                 !finder->is_divided[value->arguments[0]]});
    } else if (model_match_divider(finder->model, value, &divider) &&
               model_input(finder->model, divider.multiplier)->magic) {
        uint32_t divisor = model_input(finder->model, divider.multiplier)->divisor;
        finder->sizes |= finder->influences->of_input[divisor];
        if (!(varies[divider.dividend] & WITH_DATA))
            add_index_bound(finder,
                            (IndexBound){divider.dividend, NO_INDEX, divisor, !finder->is_divided[divider.dividend]});
    }
}

static void note_access(Finder *finder, const Value *access)
{
    InputSet strides = finder->scales[access->arguments[0]];
    uint32_t buffer = influences_buffer_of(finder->influences, finder->model, access);
    finder->addressing |= strides;
    for (uint32_t i = SPECIAL_INPUTS; strides && buffer != NO_INDEX && i < finder->model->inputs.count; i++)
        if (has_input(finder, strides, i)) finder->roles->of_input[i].buffers |= (BufferSet)1 << buffer;
}

static void note_uses(Finder *finder, const Loops *loops)
{
    const Ssa *ssa = finder->ssa;
    bool *ends_loop = ARENA_NEW(ssa->scratch, bool, ssa->values.count);
    for (uint32_t b = 0; b < ssa->blocks.count; b++)
        for (uint32_t i = 0; ssa_block(ssa, b)->loop == b && i < loops->of_header[b].tests.count; i++)
            ends_loop[loops->of_header[b].tests.items[i].comparison] = true;
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (value_is(value, OP_COMPARE) || value_is(value, OP_MIN)) note_test(finder, value, ends_loop[v]);
        if (value_is(value, OP_SHL)) finder->exponents |= data_of(finder, value->arguments[1]);
        if (value->kind == VALUE_ACCESS) note_access(finder, value);
        if (value_is_atomic_sum(value) && value->index != NO_INDEX)
            finder->counters |= finder->influences->of_input[value->index];
        // What bounds a walk through a table of sizes counts dimensions, and there are few of those.
        if (value->kind == VALUE_LOAD && loads_shape(finder->model, value) &&
            finder->roles->varies[ssa_argument(ssa, value, 0)->arguments[0]] == WITH_TRIP)
            finder->ranks |= finder->influences->of_value[value->arguments[0]].steering;
        note_division(finder, value);
    }
}

// An assumption such as `pairs == n * (n - 1) / 2` makes a size of `n`. It comes from no instruction.
static void note_assumed_sizes(Finder *finder)
{
    const Ssa *ssa = finder->ssa;
    for (uint32_t v = ssa->first_computed; v < ssa_block(ssa, 0)->end; v++) {
        const Value *equation = ssa_value(ssa, v);
        if (!value_is(equation, OP_COMPARE) || equation->instruction || equation->operation.mode != COMPARE_EQ)
            continue;
        for (unsigned i = 0; i < 2; i++) {
            uint32_t input = model_input_of(finder->model, ssa_argument(ssa, equation, i));
            if (input != NO_INDEX && has_input(finder, finder->sizes, input))
                finder->sizes |= data_of(finder, equation->arguments[!i]);
        }
    }
}

static InputRole role_of(const Finder *finder, uint32_t number)
{
    const Input *input = model_input(finder->model, number);
    if (!input_is_integer(input) || input->kind == SOURCE_BOOL || has_input(finder, finder->counters, number))
        return INPUT_SETTING;
    if (!input->is_loaded && has_input(finder, finder->ranks, number)) return INPUT_SETTING;
    if (has_input(finder, finder->exponents, number)) return input->is_loaded ? INPUT_SETTING : INPUT_EXPONENT;
    if (has_input(finder, finder->sizes, number) || input->entries_may_differ) return INPUT_SIZE;
    // A convolution's step multiplies an index too, as in `x * step < width`, but no stride's product is tested.
    if (has_input(finder, finder->scaling & ~finder->compared, number)) {
        if (finder->roles->of_input[number].buffers) return INPUT_STRIDE;
        if (!has_input(finder, finder->addressing, number)) return INPUT_FACTOR;
    }
    return input->is_loaded ? INPUT_ENTRY : INPUT_SETTING;
}

static void find_values_that_scale_with_work(Finder *finder)
{
    const Ssa *ssa = finder->ssa;
    bool *meets = finder->roles->scales_with_work, *follows = ARENA_NEW(ssa->scratch, bool, ssa->values.count);
    InputSet growing = 0;
    for (uint32_t i = 0; i < finder->model->inputs.count; i++)
        if (model_input(finder->model, i)->is_loaded || special_family(i) == FAMILY_GRID_SIZE)
            growing |= finder->influences->of_input[i];
    for (uint32_t v = 0; v < ssa->values.count; v++)
        meets[v] = follows[v] = finder->roles->varies[v] & ~WITH_THREAD || data_of(finder, v) & growing;
    for (uint32_t v = ssa->values.count; v-- > ssa->first_computed;) {
        const Value *value = ssa_value(ssa, v);
        bool relates = value_is(value, OP_COMPARE) || value_is(value, OP_MUL) || value_divides(value) ||
                       value_is(value, OP_MIN) || value->kind == VALUE_PHI;
        for (uint32_t i = 0; (value->kind == VALUE_PURE || value->kind == VALUE_PHI) && i < value->argument_count; i++)
            meets[value->arguments[i]] |= meets[v] && (relates || !follows[v]);
    }
}

Roles roles_find(const Model *model, const Loops *loops, const Influences *influences)
{
    const Ssa *ssa = model->ssa;
    Roles roles = {.of_input = ARENA_NEW(ssa->arena, InputUse, model->inputs.count),
                   .varies = ARENA_NEW(ssa->arena, uint8_t, ssa->values.count),
                   .scales_with_work = ARENA_NEW(ssa->arena, bool, ssa->values.count)};
    Finder finder = {&roles,
                     model,
                     ssa,
                     influences,
                     .scales = ARENA_NEW(ssa->scratch, InputSet, ssa->values.count),
                     .is_divided = ARENA_NEW(ssa->scratch, bool, ssa->values.count)};
    for (int round = 0; round < ROUNDS; round++)
        for (uint32_t v = 0; v < ssa->values.count; v++) roles.varies[v] = variation_of(&finder, ssa_value(ssa, v));
    for (int round = 0; round < ROUNDS; round++)
        for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) follow_scales(&finder, loops, v);
    note_uses(&finder, loops);
    note_assumed_sizes(&finder);
    for (uint32_t i = SPECIAL_INPUTS; i < model->inputs.count; i++) {
        roles.of_input[i].role = role_of(&finder, i);
        roles.of_input[i].is_divided = has_input(&finder, finder.divided, i);
        roles.of_input[i].may_be_large =
            has_input(&finder, model_input(model, i)->is_loaded ? finder.large : finder.totals, i);
    }
    find_values_that_scale_with_work(&finder);
    arena_release(ssa->scratch);
    return roles;
}
