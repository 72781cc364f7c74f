// Gathers the terms of one call, and makes variables of their inputs.
#include "host/search/space.h"

static void add_root(Arena *arena, IndexList *roots, Term term)
{
    if (term != NO_TERM) LIST_PUSH(arena, *roots, term);
}

static IndexList asked_terms(Arena *arena, const HostCall *call)
{
    IndexList roots = {0};
    FOR_EACH (condition, call->conditions) add_root(arena, &roots, *condition);
    FOR_EACH (value, call->values) {
        add_root(arena, &roots, value->term);
        if (value->use != USE_POINTER) continue;
        add_root(arena, &roots, value->is_null);
        add_root(arena, &roots, value->allocated_bytes);
    }
    return roots;
}

static void add_tensor(HostSpace *space, uint32_t index, IndexList *roots)
{
    if (index == NO_INDEX) return;
    FOR_EACH (known, space->tensors)
        if (*known == index) return;
    LIST_PUSH(space->arena, space->tensors, index);
    const HostTensor *tensor = &space->code->tensors.items[index];
    add_root(space->arena, roots, tensor->rank);
    add_root(space->arena, roots, tensor->elements);
    add_root(space->arena, roots, tensor->element_bytes);
    for (unsigned axis = 0; axis < MAX_TENSOR_RANK; axis++) add_root(space->arena, roots, tensor->sides[axis]);
}

static void link_node(HostSpace *space, uint32_t position, const TermSlice *asked)
{
    Term term = space->slice.order.items[position];
    const TermNode *node = term_node(&space->code->terms, term);
    SpaceNode *linked = &space->nodes[position];
    *linked = (SpaceNode){node, .operand_count = node->operand_count, .variable = NO_INDEX};
    for (uint32_t i = 0; i < node->operand_count; i++)
        linked->operands[i] = slice_position(&space->slice, node->operands[i]);
    if (node->type.bits == 1) LIST_PUSH(space->arena, space->truths, position);
    if (node->op != TERM_INPUT) return;
    const HostInput *input = &space->code->terms.inputs.items[node->index];
    if (input->kind == HOST_DERIVED) {
        linked->operands[linked->operand_count++] = slice_position(&space->slice, input->derivation);
    } else if (input->kind != HOST_UNKNOWN) {
        linked->variable = space->variables.count;
        HostVariable variable = {input, position, .is_asked = slice_position(asked, term) != NO_INDEX};
        LIST_PUSH(space->arena, space->variables, variable);
    }
}

// Replay reads these too, on its way to the call.
static Wide *default_inputs(Arena *arena, const Terms *terms)
{
    Wide *inputs = ARENA_NEW(arena, Wide, terms->inputs.count);
    for (uint32_t i = 0; i < terms->inputs.count; i++) {
        const HostInput *input = &terms->inputs.items[i];
        bool has_usual = input->kind == HOST_SETTING || input->kind == HOST_DEVICE || input->kind == HOST_TRIP;
        inputs[i] = has_usual ? input->usual : wide_min(wide_max(1, input->range.low), input->range.high);
    }
    return inputs;
}

void space_build(HostSpace *space)
{
    Arena *arena = space->arena;
    const Terms *terms = &space->code->terms;
    IndexList roots = asked_terms(arena, space->call);
    TermSlice asked = term_slice(arena, terms, roots.items, roots.count);
    FOR_EACH (input, asked.inputs) add_tensor(space, terms->inputs.items[*input].tensor, &roots);
    FOR_EACH (value, space->call->values)
        if (value->use == USE_POINTER) add_tensor(space, value->tensor, &roots);
    space->slice = space->tensors.count ? term_slice(arena, terms, roots.items, roots.count) : asked;
    space->nodes = ARENA_NEW(arena, SpaceNode, space->slice.order.count);
    space->terms = ARENA_NEW(arena, TermValue, space->slice.order.count);
    space->has_changed = ARENA_NEW(arena, bool, space->slice.order.count);
    space->is_used = ARENA_NEW(arena, bool, space->slice.order.count);
    space->inputs = default_inputs(arena, terms);
    slice_evaluate(&space->slice, space->inputs, space->terms);
    for (uint32_t i = 0; i < space->slice.order.count; i++) link_node(space, i, &asked);
    FOR_EACH (condition, space->call->conditions)
        LIST_PUSH(arena, space->conditions, slice_position(&space->slice, *condition));
    FOR_EACH (value, space->call->values) LIST_PUSH(arena, space->values, slice_position(&space->slice, value->term));
}

void space_mark_sources(const HostSpace *space, bool *marks, bool through_tests)
{
    for (uint32_t i = space->slice.order.count; i-- > 0;) {
        const SpaceNode *node = &space->nodes[i];
        for (uint32_t k = !through_tests && node->node->op == TERM_SELECT; marks[i] && k < node->operand_count; k++)
            marks[node->operands[k]] = true;
    }
}

void space_mark_used(const HostSpace *space, const TermValue *terms, bool *marks)
{
    memset(marks, 0, space->slice.order.count * sizeof *marks);
    FOR_EACH (value, space->values)
        if (*value != NO_INDEX) marks[*value] = true;
    for (uint32_t i = space->slice.order.count; i-- > 0;) {
        const SpaceNode *node = &space->nodes[i];
        if (!marks[i]) continue;
        if (node->node->op != TERM_SELECT) {
            for (uint32_t k = 0; k < node->operand_count; k++) marks[node->operands[k]] = true;
            continue;
        }
        uint32_t chosen = node->operands[terms[node->operands[0]].machine ? 1 : 2];
        marks[chosen] = true;
        marks[node->operands[0]] |= space->nodes[chosen].node->is_constant;
    }
}

bool *space_mark_goal(const HostSpace *space, const HostGoal *goal)
{
    bool *marks = ARENA_NEW(space->arena, bool, space->slice.order.count);
    for (uint32_t i = 0; i < (goal->matter_count ? goal->matter_count : space->values.count); i++) {
        uint32_t position =
            goal->matter_count ? slice_position(&space->slice, goal->matters[i]) : space->values.items[i];
        if (position != NO_INDEX) marks[position] = true;
    }
    space_mark_sources(space, marks, false);
    // A choice among constants, such as the next power of two, grows only through its tests.
    bool has_size = false;
    FOR_EACH (variable, space->variables) has_size |= marks[variable->position] && variable->role != ROLE_NONE;
    if (!has_size) space_mark_sources(space, marks, true);
    return marks;
}

HostPoint point_copy(const HostSpace *space, const Wide *point)
{
    return arena_copy(space->arena, point, space->variables.count, sizeof *point);
}

void space_evaluate(HostSpace *space, const Wide *point)
{
    for (uint32_t i = 0; i < space->variables.count; i++)
        space->inputs[space->nodes[space->variables.items[i].position].node->index] = point[i];
    space->work += space->slice.order.count;
    slice_update(&space->slice, space->inputs, space->terms, space->has_changed);
}

const TermValue *space_value(const HostSpace *space, Term term)
{
    return &space->terms[slice_position(&space->slice, term)];
}
