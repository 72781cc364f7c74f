#include "host/search/witness.h"

#include "base/grouped.h"
#include "host/read/read.h"
#include "host/search/space.h"

enum { MOST_SIZES_NAMED = 4, LEAST_GROUPED = 10000 };

typedef struct {
    Arena *arena;
    const HostWorkload *workload;
    const HostSpace *space;
    const bool *matters;
    HostWitness *witness;
    StringList names, sizes; // of what matters most: "input", and "`input` of 32 x 4096"
} Describer;

static bool is_replayed(Arena *arena, const HostWorkload *workload)
{
    Wide *values = ARENA_NEW(arena, Wide, workload->call->values.count);
    for (uint32_t i = 0; i < workload->call->values.count; i++) values[i] = workload->values[i].machine;
    return host_replay(workload->code, workload->call, workload->inputs, values);
}

static const char *size_text(Arena *arena, Wide size)
{
    return size < LEAST_GROUPED ? arena_format(arena, "%s", wide_text(size).text) : grouped_text(arena, size);
}

static void name_size(Describer *describer, const char *name, const char *joint, const char *text)
{
    if (describer->sizes.count == MOST_SIZES_NAMED) return;
    STRINGS_ADD(describer->arena, describer->names, name);
    STRINGS_ADD(describer->arena, describer->sizes, arena_format(describer->arena, "`%s` %s %s", name, joint, text));
}

// NULL unless the host reads all of its sides.
static const char *shape_text(const Describer *describer, const HostTensor *tensor)
{
    const HostSpace *space = describer->space;
    StringList sides = {0};
    Wide rank = wide_min(host_workload_term(describer->workload, tensor->rank)->machine, MAX_TENSOR_RANK);
    for (int axis = 0; axis < rank; axis++) {
        uint32_t position = slice_position(&space->slice, tensor->sides[axis]);
        uint32_t variable = space->nodes[position].variable;
        if (variable != NO_INDEX && !space->variables.items[variable].is_asked) return NULL;
        STRINGS_ADD(describer->arena, sides, size_text(describer->arena, describer->workload->terms[position].machine));
    }
    return sides.count ? strings_join(describer->arena, sides, " \u00d7 ") : NULL;
}

// Returns false if its shape is not known.
static bool add_tensor(Describer *describer, uint32_t index, bool matters)
{
    const HostTensor *tensor = &describer->space->code->tensors.items[index];
    FOR_EACH (known, describer->witness->tensors)
        if (known->name == tensor->name) return true;
    const char *shape = tensor->is_allocated ? NULL : shape_text(describer, tensor);
    if (!shape) return false;
    LIST_PUSH(describer->arena, describer->witness->tensors, (HostBinding){tensor->name, shape});
    if (matters) name_size(describer, tensor->name, "of", shape);
    return true;
}

static void add_input(Describer *describer, const HostVariable *variable, bool matters)
{
    const HostInput *input = variable->input;
    Wide value = describer->workload->terms[variable->position].machine;
    const char *text = host_value_text(describer->arena, describer->space->nodes[variable->position].node->type, value);
    LIST_PUSH(describer->arena, describer->witness->inputs, (HostBinding){input->name, text});
    bool is_in_shape = input->kind == HOST_SIDE && add_tensor(describer, input->tensor, matters);
    if (matters && !is_in_shape) name_size(describer, input->name, "=", size_text(describer->arena, value));
}

// The sizes that matter come first, the largest kinds before the others.
static void add_inputs(Describer *describer)
{
    const HostSpace *space = describer->space;
    for (SizeRole role = ROLE_COUNT; role > ROLE_NONE; role--)
        FOR_EACH (variable, space->variables)
            if (variable->role == role && describer->matters[variable->position]) add_input(describer, variable, true);
    FOR_EACH (variable, space->variables) {
        bool is_size = variable->role != ROLE_NONE;
        if (variable->is_asked &&
            (is_size ? !describer->matters[variable->position] : variable->input->kind != HOST_SIDE))
            add_input(describer, variable, false);
    }
}

const char *host_passed_name(Arena *arena, const HostValue *value)
{
    return value->use == USE_POINTER ? arena_format(arena, "the offset of %s", value->name) : value->name;
}

static void add_values(Describer *describer)
{
    const HostWorkload *workload = describer->workload;
    for (uint32_t i = 0; i < workload->call->values.count; i++) {
        const HostValue *value = &workload->call->values.items[i];
        const TermValue *known = &workload->values[i];
        if (value->term == NO_TERM || known->is_unknown || (value->use == USE_POINTER && !known->exact)) continue;
        TermType type = term_node(&workload->code->terms, value->term)->type;
        if (type.is_float) continue;
        if (value->use == USE_ARGUMENT && value->bytes) type.bits = (uint8_t)(8 * value->bytes);
        if (value->use == USE_GRID || value->use == USE_BLOCK) type = (TermType){.bits = 32};
        LIST_PUSH(describer->arena, describer->witness->values,
                  (HostPassed){host_passed_name(describer->arena, value), host_type_name(describer->arena, type),
                               known->exact, known->machine});
    }
}

// A call that is made of constants has only those to show.
static void add_constants(Describer *describer)
{
    FOR_EACH (value, describer->witness->values)
        if (value->exact > 1)
            LIST_PUSH(describer->arena, describer->witness->inputs,
                      (HostBinding){value->name, host_value_text(describer->arena, INT64_TYPE, value->exact)});
}

static void add_guard(Describer *describer, const HostGoal *goal)
{
    const HostWorkload *workload = describer->workload;
    uint32_t guard = workload_weak_guard(workload, describer->matters, goal->has_small_limit);
    if (guard == NO_INDEX) return;
    const SpaceNode *node = &describer->space->nodes[guard];
    const Terms *terms = &workload->code->terms;
    bool holds = workload->terms[guard].machine;
    const char *smaller = term_text(describer->arena, terms, node->node->operands[!holds]);
    const char *larger = term_text(describer->arena, terms, node->node->operands[holds]);
    describer->witness->guard = node->node->place;
    describer->witness->guard_text =
        arena_format(describer->arena, "`%s %s %s` %s", smaller, holds ? "<" : "<=", larger,
                     workload->terms[guard].culprit == NO_TERM ? "holds, so this test lets it through"
                                                               : "holds only because it wraps");
}

static bool mentions(const char *name, const char *parameter)
{
    for (const char *at = name; *parameter && (at = strstr(at, parameter)); at++)
        if ((at == name || strchr("(*& ", at[-1])) && !is_in_name(at[strlen(parameter)])) return true;
    return false;
}

// Of the entry's parameters, it shows those that the sizes belong to.
static void add_text(Describer *describer, const HostEntry *entry)
{
    Arena *arena = describer->arena;
    StringList shown = {0};
    FOR_EACH_POINTER (parameter, entry->parameters) {
        bool is_shown = false;
        FOR_EACH_POINTER (name, describer->names) is_shown |= mentions(name, parameter);
        if (is_shown) STRINGS_ADD(arena, shown, parameter);
    }
    const char *sizes = describer->witness->sizes = strings_join(arena, describer->sizes, ", ");
    describer->witness->text = arena_format(arena, "`%s(%s)`%s%s fails", entry->name, strings_join(arena, shown, ", "),
                                            *sizes ? " with " : "", sizes);
}

static void add_earlier_wrap(Describer *describer)
{
    const HostWorkload *workload = describer->workload;
    const Terms *terms = &workload->code->terms;
    for (uint32_t i = 0; i < workload->call->values.count; i++) {
        const TermValue *value = &workload->values[i];
        if (value->is_unknown || term_meant(terms, value) == value->machine) continue;
        SourcePlace place = term_node(terms, value->culprit)->place;
        if (!place.file || term_node(terms, workload->call->values.items[i].term)->type.is_float) continue;
        describer->witness->text = arena_format(describer->arena, "%s once the host's own wrap at %s:%u is repaired",
                                                describer->witness->text, path_name(place.file), place.line);
        return;
    }
}

static const bool *mark_mattering(const HostWorkload *workload, const HostGoal *goal)
{
    const HostSpace *space = workload->space;
    bool *matters = space_mark_goal(space, goal);
    space_mark_used(space, workload->terms, space->is_used);
    for (uint32_t i = 0; i < space->slice.order.count; i++) matters[i] &= space->is_used[i];
    return matters;
}

HostWitness *host_witness(Arena *arena, const HostWorkload *workload, const HostGoal *goal)
{
    if (!is_replayed(workload->space->arena, workload)) return NULL;
    const HostCall *call = workload->call;
    const HostEntry *entry = &workload->code->entries.items[call->entry];
    HostWitness *witness = ARENA_NEW(arena, HostWitness, 1);
    *witness = (HostWitness){.site = call->place,
                             .kind = call->kind,
                             .callee = call->callee,
                             .memory = workload->memory,
                             .realism = workload->realism};
    STRINGS_ADD(arena, witness->entries, entry->name);
    Describer describer = {arena, workload, workload->space, mark_mattering(workload, goal), .witness = witness};
    add_inputs(&describer);
    add_values(&describer);
    if (!witness->inputs.count) add_constants(&describer);
    add_guard(&describer, goal);
    add_text(&describer, entry);
    if (goal->looks_past_wraps) add_earlier_wrap(&describer);
    return witness;
}
