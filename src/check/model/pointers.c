#include "check/model/pointers.h"

// A score for how likely a value is to be an address. A 64-bit integer may still be cast to one.
typedef uint8_t Likelihood;
enum { NOT_POINTER = 0, DECLARED_INTEGER = 1, UNTYPED = 2, SURE_POINTER = 3 };

typedef struct {
    Model *model;
    Likelihood *likelihood;
    bool *is_pointer;
    IndexList pending;
} Pointers;

// The number of leading arguments from which a value can get its pointer.
static uint32_t pointer_arguments(const Ssa *ssa, const Value *value)
{
    uint64_t count;
    if (value->kind == VALUE_PHI || value->kind == VALUE_SHUFFLE) return value->argument_count;
    if (value->bits < 32) return 0;
    switch (value_integer_op(value)) {
    case OP_ADD:
    case OP_OR:
    case OP_XOR:
    case OP_MIN:
    case OP_MAX:
    case OP_SELECT: return 2;
    // `p & ~15` is a pointer, and `p & 15` is not.
    case OP_AND: return value_is_with_constant(ssa, value, OP_AND, &count) && count <= INT32_MAX ? 0 : 2;
    case OP_SUB:
    case OP_WIDEN:
    case OP_NARROW:
    case OP_FROM_GENERIC: return 1;
    // `p / 16 * 16` and `p >> 4 << 4` round a pointer, and `p << 32 >> 32` narrows it.
    case OP_SHR:
    case OP_DIV: return value->bits == 64;
    case OP_SHL:
    case OP_MUL: {
        const Value *first = ssa_argument(ssa, value, 0);
        if (value->bits < 64) return 0;
        return value_is(first, OP_DIV) || value_is(first, OP_SHR) ||
               (value_is_with_constant(ssa, value, OP_SHL, &count) && count == 32);
    }
    default: return 0;
    }
}

static bool is_choice(const Value *value)
{
    return value->kind == VALUE_PHI || value_is(value, OP_SELECT) || value_is(value, OP_MIN) || value_is(value, OP_MAX);
}

static bool scales(const Value *value)
{
    return value_is(value, OP_SHR) || value_is(value, OP_DIV) || value_is(value, OP_SHL) || value_is(value, OP_MUL);
}

static Likelihood likelihood_of(const Pointers *pointers, const Value *value)
{
    const Ssa *ssa = pointers->model->ssa;
    if (value->kind == VALUE_ADDRESS || value_is(value, OP_FROM_GENERIC)) return SURE_POINTER;
    if (value->kind == VALUE_INPUT || value->kind == VALUE_LOAD) {
        SourceKind kind = value->index == NO_INDEX ? SOURCE_UNKNOWN : model_input(pointers->model, value->index)->kind;
        if (value->bits < 64 || kind == SOURCE_FLOAT) return NOT_POINTER;
        return kind == SOURCE_POINTER ? SURE_POINTER : kind == SOURCE_UNKNOWN ? UNTYPED : DECLARED_INTEGER;
    }
    if (value_is(value, OP_SUB) && pointers->likelihood[value->arguments[1]] == SURE_POINTER) return NOT_POINTER;
    Likelihood best = NOT_POINTER;
    for (uint32_t i = 0, count = pointer_arguments(ssa, value); i < count; i++)
        if (pointers->likelihood[value->arguments[i]] > best) best = pointers->likelihood[value->arguments[i]];
    return best == UNTYPED && (scales(value) || value->bits < 64) ? DECLARED_INTEGER : best;
}

static Pointers estimate_pointers(Model *model)
{
    const Ssa *ssa = model->ssa;
    Pointers pointers = {model,
                         ARENA_NEW(ssa->scratch, uint8_t, ssa->values.count),
                         ARENA_NEW(ssa->scratch, bool, ssa->values.count),
                         {0}};
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t v = 0; v < ssa->values.count; v++) {
            Likelihood likelihood = likelihood_of(&pointers, ssa_value(ssa, v));
            if (likelihood <= pointers.likelihood[v]) continue;
            pointers.likelihood[v] = likelihood;
            changed = true;
        }
    }
    return pointers;
}

static void mark_pointer(Pointers *pointers, uint32_t v)
{
    if (pointers->is_pointer[v] || !pointers->likelihood[v]) return;
    pointers->is_pointer[v] = true;
    LIST_PUSH(pointers->model->ssa->scratch, pointers->pending, v);
}

// If an address is loaded from an array in private memory, what is stored in that array's first element is a pointer.
// Later elements may be other members of a struct.
static void mark_stored_pointers(Pointers *pointers, const Value *load)
{
    const Ssa *ssa = pointers->model->ssa;
    const Value *access = ssa_argument(ssa, load, 0);
    if (!element_is_private(pointers->model, load)) return;
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *store = ssa_value(ssa, v);
        if (store->kind != VALUE_STORE || store->bits != 64 || ssa_argument(ssa, store, 0)->region != access->region)
            continue;
        const Value *address = ssa_argument(ssa, ssa_argument(ssa, store, 0), 0);
        bool is_later = address->kind == VALUE_ADDRESS && address->constant + store->constant > 0;
        if (!is_later && pointers->likelihood[store->arguments[1]] >= UNTYPED)
            mark_pointer(pointers, store->arguments[1]);
    }
}

// The value is a pointer. Marks what it gets that from: every argument of a choice, or the likeliest one of a sum.
static void follow_pointer(Pointers *pointers, const Value *value)
{
    uint32_t count = pointer_arguments(pointers->model->ssa, value), best = 0;
    if ((value->kind == VALUE_INPUT || value->kind == VALUE_LOAD) && value->index != NO_INDEX)
        model_input(pointers->model, value->index)->kind = SOURCE_POINTER;
    else if (value->kind == VALUE_LOAD)
        mark_stored_pointers(pointers, value);
    for (uint32_t i = 0; i < count; i++) {
        if (is_choice(value)) mark_pointer(pointers, value->arguments[i]);
        if (pointers->likelihood[value->arguments[i]] > pointers->likelihood[value->arguments[best]]) best = i;
    }
    if (count) mark_pointer(pointers, value->arguments[best]);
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

static uint32_t region_of(const Pointers *pointers, uint32_t v)
{
    const Model *model = pointers->model;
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

static void find_regions(const Pointers *pointers)
{
    const Ssa *ssa = pointers->model->ssa;
    for (uint32_t v = 0; v < ssa->values.count; v++) ssa_value(ssa, v)->region = NO_REGION;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t v = 0; v < ssa->values.count; v++) {
            uint32_t region = region_of(pointers, v);
            changed |= region != ssa_value(ssa, v)->region;
            ssa_value(ssa, v)->region = region;
        }
    }
}

void model_find_pointers(Model *model)
{
    const Ssa *ssa = model->ssa;
    Pointers pointers = estimate_pointers(model);
    find_regions(&pointers);
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (value->kind == VALUE_ACCESS || value_is(value, OP_FROM_GENERIC))
            mark_pointer(&pointers, value->arguments[0]);
    }
    while (pointers.pending.count)
        follow_pointer(&pointers, ssa_value(ssa, pointers.pending.items[--pointers.pending.count]));
    add_buffers(model);
    // The inputs that were just marked change the scores.
    pointers.likelihood = estimate_pointers(model).likelihood;
    find_regions(&pointers);
}
