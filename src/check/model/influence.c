#include "check/model/influence.h"

#include "check/model/patterns.h"
#include "ir/ssa/control.h"

typedef struct {
    Influences *found;
    const Model *model;
    Control control;
    Influence *of_memory; // what is stored in each region, and what its loads affect; the last is for unknown ones
    BufferSet *of_block;  // affected by whether the block runs
    bool changed;
} Finder;

uint32_t influences_buffer_of(const Influences *influences, const Model *model, const Value *access)
{
    if (!region_is_global(model_access_kind(model, access))) return NO_INDEX;
    return access->region < MANY_REGIONS ? influences->buffer_of_region[access->region] : OTHER_BUFFER;
}

BufferSet influences_covered_buffers(const Influences *influences, uint32_t value)
{
    const Influence *influence = &influences->of_value[value];
    BufferSet following = 0;
    for (unsigned buffer = 0; buffer <= OTHER_BUFFER; buffer++)
        if (influences->block_axes[buffer] && !(influence->block_axes & ~influences->block_axes[buffer]))
            following |= (BufferSet)1 << buffer;
    // A value that reaches no buffer's address still comes from a grid that just covers its work.
    if (!influence->affected && influence->block_axes)
        return following & influences->per_thread ? following & influences->per_thread : following;
    return influence->affected & following ? influence->affected & following : influence->affected;
}

static Influence *memory_of(const Finder *finder, const Value *element)
{
    return &finder->of_memory[model_alias_class(finder->model, ssa_argument(finder->model->ssa, element, 0))];
}

static void take_sources(Finder *finder, Influence *to, const Influence *from, bool is_data)
{
    Influence old = *to;
    if (is_data) to->data |= from->data;
    to->steering |= from->steering;
    to->block_axes |= from->block_axes;
    finder->changed |= old.data != to->data || old.steering != to->steering || old.block_axes != to->block_axes;
}

// A phi depends on the branches that choose its edge, and that of a loop on those that decide how many trips it makes.
static void add_control_dependences(Finder *finder, Influence *own, const Value *phi)
{
    const Ssa *ssa = finder->model->ssa;
    const IndexList *before = &ssa_block(ssa, phi->block)->predecessors;
    for (uint32_t i = 0; i < before->count; i++) {
        const IndexList *controllers = &finder->control.controllers[before->items[i]];
        bool counts = !ssa_is_loop_phi(ssa, phi) || before->items[i] >= phi->block;
        for (uint32_t k = 0; counts && k < controllers->count; k++) {
            if (!ssa_dominates(ssa, ssa_block(ssa, phi->block)->dominator, controllers->items[k])) continue;
            InputSet steering = finder->found->of_value[ssa_block(ssa, controllers->items[k])->condition].steering;
            take_sources(finder, own, &(Influence){.steering = steering}, false);
        }
    }
}

// The search gives unknown arithmetic one value, whatever its sources are.
static bool is_guessed(const Ssa *ssa, const Value *value)
{
    return value->kind == VALUE_UNKNOWN && pattern_hides_arithmetic(ssa, value);
}

static void find_sources(Finder *finder, uint32_t v)
{
    const Value *value = ssa_value(finder->model->ssa, v);
    Influence *all = finder->found->of_value, *own = &all[v];
    if (is_guessed(finder->model->ssa, value)) return;
    bool is_input = value_input(value) != NO_INDEX;
    if (is_input) {
        const Input *input = model_input(finder->model, value->index);
        InputSet bit = finder->found->of_input[input->magic ? input->divisor : value->index];
        Influence itself = {.data = bit, .steering = bit};
        if (special_family(value->index) == FAMILY_BLOCK_INDEX)
            itself.block_axes = (uint8_t)(1 << special_axis(value->index));
        if (value->index == SPECIAL_LANEID) itself.steering |= finder->found->of_input[SPECIAL_TID_X];
        take_sources(finder, own, &itself, true);
    }
    for (uint32_t i = 0; i < (value->kind == VALUE_ACCESS || value->kind == VALUE_LOAD ? 1 : value->argument_count);
         i++) {
        bool is_data = value->kind != VALUE_LOAD && ssa_argument(finder->model->ssa, value, i)->bits > 1;
        Influence from = all[value->arguments[i]];
        if (value_is(value, OP_SELECT) && i == 2) from.block_axes = 0;
        // A witness gives all entries of a table one value unless they may rise, so the address has no effect.
        if (is_input && !model_input(finder->model, value->index)->entries_may_differ) from.steering = 0;
        take_sources(finder, own, &from, is_data);
    }
    if (value->kind == VALUE_PHI) add_control_dependences(finder, own, value);
    if (value->kind == VALUE_STORE) take_sources(finder, memory_of(finder, value), &all[value->arguments[1]], true);
    if (value->kind == VALUE_LOAD && !is_input) take_sources(finder, own, memory_of(finder, value), true);
}

static void affect(Finder *finder, BufferSet *to, BufferSet buffers)
{
    finder->changed |= (buffers & ~*to) != 0;
    *to |= buffers;
}

static void pass_effects_back(Finder *finder, uint32_t v)
{
    const Ssa *ssa = finder->model->ssa;
    const Value *value = ssa_value(ssa, v);
    Influence *all = finder->found->of_value;
    if (is_guessed(ssa, value)) return;
    if (value->kind == VALUE_ACCESS || value->kind == VALUE_STORE) {
        const Value *access = value->kind == VALUE_STORE ? ssa_argument(ssa, value, 0) : value;
        uint32_t buffer = influences_buffer_of(finder->found, finder->model, access);
        if (buffer != NO_INDEX) affect(finder, &all[v].affected, (BufferSet)1 << buffer);
        if (value->kind == VALUE_STORE) affect(finder, &all[v].affected, memory_of(finder, value)->affected);
        affect(finder, &finder->of_block[value->block], all[v].affected);
    }
    if (value->kind == VALUE_LOAD && value->index == NO_INDEX)
        affect(finder, &memory_of(finder, value)->affected, all[v].affected);
    for (uint32_t i = 0; i < value->argument_count; i++) {
        affect(finder, &all[value->arguments[i]].affected, all[v].affected);
        if (value->kind != VALUE_PHI) continue;
        uint32_t from = ssa_block(ssa, value->block)->predecessors.items[i];
        affect(finder, &finder->of_block[from], all[v].affected);
        if (ssa_block(ssa, from)->ending == END_BRANCH)
            affect(finder, &all[ssa_block(ssa, from)->condition].affected, all[v].affected);
    }
}

static void find_effects(Finder *finder)
{
    const Ssa *ssa = finder->model->ssa;
    for (uint32_t b = ssa->blocks.count; b-- > 0;) {
        for (uint32_t v = ssa_block(ssa, b)->end; v-- > ssa_block(ssa, b)->first;) pass_effects_back(finder, v);
        const IndexList *controllers = &finder->control.controllers[b];
        for (uint32_t i = 0; i < controllers->count; i++) {
            affect(finder, &finder->of_block[controllers->items[i]], finder->of_block[b]);
            affect(finder, &finder->found->of_value[ssa_block(ssa, controllers->items[i])->condition].affected,
                   finder->of_block[b]);
        }
    }
}

Influences influences_find(const Model *model)
{
    const Ssa *ssa = model->ssa;
    Influences found = {.of_value = ARENA_NEW(ssa->arena, Influence, ssa->values.count),
                        .of_input = ARENA_NEW(ssa->arena, InputSet, model->inputs.count),
                        .buffer_of_region = ARENA_NEW(ssa->arena, uint8_t, model->regions.count)};
    for (uint32_t i = 0, bit = 0; i < model->inputs.count; i++)
        if (i < SPECIAL_INPUTS || model_input(model, i)->matters) found.of_input[i] = (InputSet)1 << bit++ % 128;
    for (uint32_t i = SPECIAL_INPUTS; i < model->inputs.count; i++) {
        const Input *input = model_input(model, i);
        if (input->bytes == 8 && input_is_integer(input) && input->range.high > UINT32_MAX)
            found.wide |= found.of_input[i];
    }
    for (uint32_t r = 0, buffer = 0; r < model->regions.count; r++)
        if (region_is_global(model->regions.items[r].kind))
            found.buffer_of_region[r] = (uint8_t)(buffer < OTHER_BUFFER ? buffer++ : OTHER_BUFFER);
    Finder finder = {&found,
                     model,
                     ssa_find_control(ssa->scratch, ssa),
                     ARENA_NEW(ssa->scratch, Influence, model->regions.count + 1),
                     ARENA_NEW(ssa->scratch, BufferSet, ssa->blocks.count),
                     true};
    while (finder.changed) {
        finder.changed = false;
        for (uint32_t v = 0; v < ssa->values.count; v++) find_sources(&finder, v);
        find_effects(&finder);
    }
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        uint32_t buffer =
            ssa_value(ssa, v)->kind == VALUE_ACCESS ? influences_buffer_of(&found, model, ssa_value(ssa, v)) : NO_INDEX;
        if (buffer == NO_INDEX) continue;
        found.block_axes[buffer] |= found.of_value[v].block_axes;
        if (found.of_value[v].block_axes && found.of_value[v].data & found.of_input[SPECIAL_TID_X])
            found.per_thread |= (BufferSet)1 << buffer;
    }
    arena_release(ssa->scratch);
    return found;
}
