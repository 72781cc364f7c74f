#include "check/model/value_flags.h"

ValueFlags value_flags_create(const Model *model)
{
    return (ValueFlags){model, ARENA_NEW(model->ssa->scratch, uint32_t, model->ssa->values.count)};
}

// The flags of the memory that a load or store may use, or NULL. An access with no region makes all memory one.
static uint32_t *memory_of(const Model *model, uint32_t *of_region, const Value *element)
{
    if (element->kind != VALUE_LOAD && element->kind != VALUE_STORE) return NULL;
    const Value *access = ssa_argument(model->ssa, element, 0);
    bool strays = model->has_stray_access && access->region >= MANY_REGIONS;
    return strays || element_is_private(model, element) ? &of_region[model_alias_class(model, access)] : NULL;
}

// Returns whether any is new.
static bool add(uint32_t *flags, unsigned more)
{
    bool is_new = more & ~(unsigned)*flags;
    *flags |= more;
    return is_new;
}

void value_flags_forward(const ValueFlags *sets, ForwardRule *rule, const void *context, unsigned through_memory)
{
    const Model *model = sets->model;
    const Ssa *ssa = model->ssa;
    uint32_t *of_region = ARENA_NEW(ssa->scratch, uint32_t, model->regions.count + 1);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t v = 0; v < ssa->values.count; v++) {
            const Value *value = ssa_value(ssa, v);
            uint32_t *memory = memory_of(model, of_region, value);
            if (memory && value->kind == VALUE_STORE)
                changed |= add(memory, sets->of_value[value->arguments[1]] & through_memory);
            else
                changed |= add(&sets->of_value[v], rule(context, value) | (memory ? *memory : 0U));
        }
    }
}

void value_flags_backward(const ValueFlags *sets, BackwardRule *rule, const void *context, unsigned through_memory)
{
    const Model *model = sets->model;
    const Ssa *ssa = model->ssa;
    uint32_t *of_region = ARENA_NEW(ssa->scratch, uint32_t, model->regions.count + 1);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t v = ssa->values.count; v-- > ssa->first_computed;) {
            const Value *user = ssa_value(ssa, v);
            uint32_t *memory = memory_of(model, of_region, user);
            if (memory && user->kind == VALUE_LOAD) changed |= add(memory, sets->of_value[v] & through_memory);
            for (uint32_t i = 0; i < user->argument_count; i++) {
                bool is_stored = memory && user->kind == VALUE_STORE && i == 1;
                bool is_new = add(&sets->of_value[user->arguments[i]], is_stored ? *memory : rule(context, user, i));
                changed |= is_new && user->arguments[i] >= v;
            }
        }
    }
}
