// Finds the region that each pointer points into. ir/idioms/pointers.h tells which inputs are pointers, by their types
// and their uses, and each of those gets a buffer of its own.
#include "ir/idioms/pointers.h"
#include "check/model/passes.h"

static Likelihood declared_likelihood(const void *context, const Value *value)
{
    const Model *model = context;
    if (value->kind == VALUE_UNKNOWN) return NOT_POINTER;
    switch (value->index == NO_INDEX ? SOURCE_UNKNOWN : model_input(model, value->index)->kind) {
    case SOURCE_POINTER: return SURE_POINTER;
    case SOURCE_UNKNOWN: return UNTYPED;
    case SOURCE_FLOAT: return NOT_POINTER;
    default: return DECLARED_INTEGER;
    }
}

// If an address is loaded from an array in private memory, what is stored in that array's first element is a pointer.
// Later elements may be other members of a struct.
static void mark_stored_pointers(const Model *model, Pointers *pointers, const Value *load)
{
    const Ssa *ssa = model->ssa;
    const Value *access = ssa_argument(ssa, load, 0);
    if (!element_is_private(model, load)) return;
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *store = ssa_value(ssa, v);
        if (store->kind != VALUE_STORE || store->bits != 64 || ssa_argument(ssa, store, 0)->region != access->region)
            continue;
        const Value *address = ssa_argument(ssa, ssa_argument(ssa, store, 0), 0);
        bool is_later = address->kind == VALUE_ADDRESS && address->constant + store->constant > 0;
        if (!is_later && pointers->likelihood[store->arguments[1]] >= UNTYPED)
            pointers_mark(pointers, store->arguments[1]);
    }
}

static void add_buffers(Model *model)
{
    Arena *arena = model->ssa->arena;
    for (uint32_t i = SPECIAL_INPUTS; i < model->inputs.count; i++) {
        Input *input = model_input(model, i);
        if (input->kind != SOURCE_POINTER || input->pointee != NO_INDEX || input->region == NO_REGION) continue;
        const Region *holder = &model->regions.items[input->region];
        Region buffer = {.kind = REGION_BUFFER, .name = input->name};
        if (holder->kind == REGION_PARAMETER) {
            buffer.is_scratch = holder->parameter < model->signature.parameter_count &&
                                model->signature.parameters[holder->parameter].is_scratch;
        } else {
            buffer.name = arena_format(arena, "%s[]%s", holder->name, input->name);
            buffer.depth = holder->depth + 1;
        }
        if (input->type && input->type->kind == SOURCE_POINTER && input->type->target->bytes)
            buffer.type = input->type->target;
        input->pointee = model->regions.count;
        LIST_PUSH(arena, model->regions, buffer);
    }
}

// Every array of dynamic shared memory is the same memory.
static uint32_t region_of_object(const Model *model, uint32_t object)
{
    const Region *regions = model->regions.items;
    for (uint32_t i = 0; regions[object].kind == REGION_SHARED && !regions[object].variable->bytes && i < object; i++)
        if (regions[i].kind == REGION_SHARED && !regions[i].variable->bytes) return i;
    return object;
}

static uint32_t region_of(const Model *model, const Pointers *pointers, uint32_t v)
{
    const Value *value = ssa_value(model->ssa, v);
    if (value->kind == VALUE_ADDRESS) return region_of_object(model, value->index);
    if (value->kind == VALUE_ACCESS) return ssa_argument(model->ssa, value, 0)->region;
    if (value->kind == VALUE_INPUT || value->kind == VALUE_LOAD) {
        uint32_t pointee = value->index == NO_INDEX ? NO_INDEX : model_input(model, value->index)->pointee;
        return pointee == NO_INDEX && pointers->is_pointer[v] ? MANY_REGIONS : pointee;
    }
    if (!pointers->likelihood[v]) return NO_REGION;
    uint32_t region = NO_REGION;
    for (uint32_t i = 0, count = pointer_arguments(model->ssa, value); i < count; i++) {
        uint32_t other = ssa_argument(model->ssa, value, i)->region;
        if (other != NO_REGION) region = region == NO_REGION || region == other ? other : MANY_REGIONS;
    }
    return region;
}

static void find_regions(const Model *model, const Pointers *pointers)
{
    const Ssa *ssa = model->ssa;
    for (uint32_t v = 0; v < ssa->values.count; v++) ssa_value(ssa, v)->region = NO_REGION;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t v = 0; v < ssa->values.count; v++) {
            uint32_t region = region_of(model, pointers, v);
            changed |= region != ssa_value(ssa, v)->region;
            ssa_value(ssa, v)->region = region;
        }
    }
}

void model_find_pointers(Model *model)
{
    const Ssa *ssa = model->ssa;
    Pointers pointers = pointers_estimate(ssa->scratch, ssa, declared_likelihood, model);
    find_regions(model, &pointers);
    pointers_mark_addresses(&pointers);
    for (const Value *source; (source = pointers_next_source(&pointers));) {
        if (source->index != NO_INDEX)
            model_input(model, source->index)->kind = SOURCE_POINTER;
        else
            mark_stored_pointers(model, &pointers, source);
    }
    add_buffers(model);
    // The inputs that were just marked change the likelihoods.
    pointers.likelihood = pointers_estimate(ssa->scratch, ssa, declared_likelihood, model).likelihood;
    find_regions(model, &pointers);
}
