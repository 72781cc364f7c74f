// The search's state, and the small things that each of its stages needs.
#include "check/search/search.h"

#include "check/model/plausible.h"

// The bit of the axis whose block index this value subtracts, or 0. The optimiser writes `n - 1 - i` as `n + ~i`.
static uint8_t reversed_axis(const Model *model, const Value *value)
{
    const Ssa *ssa = model->ssa;
    if (value->bits <= 1 || !(value_is(value, OP_SUB) || value_is(value, OP_NOT))) return 0;
    const Value *subtracted = ssa_argument(ssa, value, value->argument_count - 1);
    if (value_is(subtracted, OP_ADD) && ssa_argument(ssa, subtracted, 1)->kind == VALUE_CONSTANT)
        subtracted = ssa_argument(ssa, subtracted, 0);
    uint32_t input = model_input_of(model, subtracted);
    return (uint8_t)(special_family(input) == FAMILY_BLOCK_INDEX ? 1U << special_axis(input) : 0);
}

void search_create(Search *search, const Model *model, const Guards *guards, const Loops *loops,
                   const Influences *influences)
{
    const Ssa *ssa = model->ssa;
    *search = (Search){.model = model, .guards = guards, .influences = influences};
    search->choice = choice_create(ssa->arena, model);
    search->before_step = choice_create(ssa->arena, model);
    search->before_repair = choice_create(ssa->arena, model);
    search->before_stage = choice_create(ssa->arena, model);
    search->is_wanted = ARENA_NEW(ssa->arena, bool, ssa->values.count);
    trial_create(&search->trial, model, loops, influences);
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (value->kind == VALUE_ACCESS) LIST_PUSH(ssa->arena, search->accesses, v);
        search->reversed_axes |= reversed_axis(model, value);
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
    search_run(search);
}

// Knuth's linear congruential generator for MMIX, whose upper bits are the good ones.
uint64_t search_random(Search *search, uint64_t limit)
{
    search->random = search->random * 6364136223846793005U + 1442695040888963407U;
    return (search->random >> 33) % limit;
}

uint32_t search_variables(const Search *search, InputSet inputs, uint32_t *variables)
{
    const Choice *choice = &search->choice;
    uint32_t count = 0;
    for (uint32_t variable = 0; variable < choice_variable_count(choice) && count < MAX_VARIABLES; variable++)
        if (search_is_among(search, variable, inputs) && choice_is_free(choice, variable))
            variables[count++] = variable;
    return count;
}

InputSet search_guard_inputs(const Search *search, uint32_t guard)
{
    const Guard *nodes = search->guards->nodes.items;
    InputSet inputs = 0;
    for (uint32_t at = guard; at; at = nodes[at].parent)
        if (guard_is_test(&nodes[at])) inputs |= search_influence(search, nodes[at].subject)->steering;
    return inputs;
}

InputSet search_target_inputs(const Search *search)
{
    InputSet inputs = 0;
    for (uint32_t i = 0; i < search->targets.count; i++)
        inputs |= search_guard_inputs(search, search->targets.guards[i]);
    return inputs;
}

bool search_event_is_clear(const Search *search, const Event *event)
{
    if (search_value(search, event->site)->kind == VALUE_ACCESS || event->cuts_pointer) return true;
    if (event_is_negative_offset(event)) return event->divergence.overshoot <= SMALL_NEGATIVE;
    return search->choice.with_edges || event->divergence.overshoot >= EDGE_OVERSHOOT || event->divergence.bits < 32;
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
