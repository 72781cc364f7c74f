#include "check/prove/launch_terms.h"

// A condition bears on the launch if it shares an input with a value, or with a condition that does, and so on.
enum { MAX_LINKS = 3 };

const HostValue *launch_value_of(const Model *model, const HostCall *call, uint32_t input)
{
    if (special_family(input) == FAMILY_GRID_SIZE) return &call->values.items[FIRST_GRID_VALUE + special_axis(input)];
    if (special_family(input) == FAMILY_BLOCK_SIZE) return &call->values.items[FIRST_BLOCK_VALUE + special_axis(input)];
    const Input *scalar = model_input(model, input);
    const Region *holder = model_holder(model, scalar);
    if (!holder || holder->kind != REGION_PARAMETER) return NULL;
    HostUse use = scalar->kind == SOURCE_POINTER ? USE_POINTER : USE_ARGUMENT;
    FOR_EACH (value, call->values)
        if (value->use == use && value->index == holder->parameter && value->offset == scalar->offset &&
            value->bytes == scalar->bytes)
            return value;
    return NULL;
}

static void add_once(Arena *arena, NameTable **seen, IndexList *all, Term term)
{
    uint32_t *slot = names_slot(arena, seen, &term, sizeof term);
    if (*slot != NO_INDEX) return;
    *slot = all->count;
    LIST_PUSH(arena, *all, term);
}

IndexList terms_within(Arena *arena, const Terms *terms, const Term *roots, uint32_t count)
{
    IndexList all = {0};
    NameTable *seen = NULL;
    for (uint32_t i = 0; i < count; i++)
        if (roots[i] != NO_TERM) add_once(arena, &seen, &all, roots[i]);
    for (uint32_t i = 0; i < all.count; i++) {
        const TermNode *node = term_node(terms, all.items[i]);
        for (unsigned k = 0; k < node->operand_count; k++) add_once(arena, &seen, &all, node->operands[k]);
    }
    return all;
}

static Term term_of_input(const Model *model, const Terms *terms, const HostCall *call, uint32_t number)
{
    const Input *input = model_input(model, number);
    const HostValue *value = launch_value_of(model, call, number);
    if (!value) return NO_TERM;
    if (!input_is_passed(number)) return value->term;
    if (!input->matters || input->is_loaded || input->count || input->magic) return NO_TERM;
    if (input->kind == SOURCE_POINTER) return input->may_be_null && value->is_null == TERM_TRUE ? TERM_FALSE : NO_TERM;
    return input_is_integer(input) && !term_node(terms, value->term)->type.is_float ? value->term : NO_TERM;
}

// A tensor's sizes count as one input, since a bound on its elements is one on its sides.
static uint32_t link_of(const Terms *terms, Term term)
{
    const HostInput *input = host_input_of(terms, term);
    if (!input) return NO_INDEX;
    bool is_size = input->tensor != NO_INDEX && (input->kind == HOST_SIDE || input->kind == HOST_DERIVED);
    return is_size ? terms->inputs.count + input->tensor : term_node(terms, term)->index;
}

static void mark_links(const Terms *terms, IndexList parts, bool *is_linked)
{
    FOR_EACH (part, parts)
        if (link_of(terms, *part) != NO_INDEX) is_linked[link_of(terms, *part)] = true;
}

static bool has_link(const Terms *terms, IndexList parts, const bool *is_linked)
{
    FOR_EACH (part, parts)
        if (link_of(terms, *part) != NO_INDEX && is_linked[link_of(terms, *part)]) return true;
    return false;
}

static IndexList linked_conditions(Arena *arena, const HostCode *code, const HostCall *call, IndexList values)
{
    const Terms *terms = &code->terms;
    uint32_t count = call->conditions.count;
    bool *is_linked = ARENA_NEW(arena, bool, (size_t)terms->inputs.count + code->tensors.count);
    bool *is_taken = ARENA_NEW(arena, bool, count);
    IndexList *parts = ARENA_NEW(arena, IndexList, count), taken = {0};
    mark_links(terms, values, is_linked);
    for (uint32_t i = 0; i < count; i++) parts[i] = terms_within(arena, terms, &call->conditions.items[i], 1);
    for (unsigned round = 0; round < MAX_LINKS; round++)
        for (uint32_t i = 0; i < count; i++) {
            if (is_taken[i] || !has_link(terms, parts[i], is_linked)) continue;
            is_taken[i] = true;
            mark_links(terms, parts[i], is_linked);
        }
    for (uint32_t i = 0; i < count; i++)
        if (is_taken[i]) LIST_PUSH(arena, taken, call->conditions.items[i]);
    return taken;
}

LaunchTerms launch_terms_find(Arena *arena, const Model *model, const HostCode *code, const HostCall *call)
{
    LaunchTerms launch = {code, .of_input = ARENA_NEW(arena, Term, model->inputs.count)};
    IndexList roots = {0};
    for (uint32_t i = 0; i < model->inputs.count; i++) {
        launch.of_input[i] = term_of_input(model, &code->terms, call, i);
        LIST_PUSH(arena, roots, launch.of_input[i]);
    }
    launch.conditions =
        linked_conditions(arena, code, call, terms_within(arena, &code->terms, roots.items, roots.count));
    FOR_EACH (condition, launch.conditions) LIST_PUSH(arena, roots, *condition);
    launch.used = terms_within(arena, &code->terms, roots.items, roots.count);
    return launch;
}

bool launch_terms_equal(const Model *model, const LaunchTerms *a, const LaunchTerms *b)
{
    uint32_t count = a->conditions.count;
    return !memcmp(a->of_input, b->of_input, model->inputs.count * sizeof(Term)) && count == b->conditions.count &&
           (!count || !memcmp(a->conditions.items, b->conditions.items, count * sizeof(Term)));
}
