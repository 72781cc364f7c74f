#include "ir/idioms/pointers.h"

uint32_t pointer_arguments(const Ssa *ssa, const Value *value)
{
    uint64_t count;
    if (value->kind == VALUE_PHI || value->kind == VALUE_SHUFFLE) return value->argument_count;
    if (!value_is(value, value->operation.op) || value->bits < 32) return 0;
    switch (value->operation.op) {
    case OP_ADD:
    case OP_OR:
    case OP_XOR:
    case OP_MIN:
    case OP_MAX:
    case OP_SELECT: return 2;
    // A small mask keeps only the pointer's misalignment.
    case OP_AND: return value_is_with_constant(ssa, value, OP_AND, &count) && count <= INT32_MAX ? 0 : 2;
    case OP_SUB:
    case OP_WIDEN:
    case OP_NARROW:
    case OP_FROM_GENERIC: return 1;
    // Rounding by a division or by shifts, and narrowing by shifts, keep the pointer too.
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

static bool is_source(const Value *value)
{
    return value->kind == VALUE_INPUT || value->kind == VALUE_LOAD;
}

static Likelihood likelihood_of_result(const Pointers *pointers, const Value *value)
{
    if (value->kind == VALUE_ADDRESS || value_is(value, OP_FROM_GENERIC)) return SURE_POINTER;
    if (value_is(value, OP_SUB) && pointers->likelihood[value->arguments[1]] == SURE_POINTER) return NOT_POINTER;
    Likelihood best = NOT_POINTER;
    for (uint32_t i = 0, count = pointer_arguments(pointers->ssa, value); i < count; i++)
        if (pointers->likelihood[value->arguments[i]] > best) best = pointers->likelihood[value->arguments[i]];
    return best == UNTYPED && (scales(value) || value->bits < 64) ? DECLARED_INTEGER : best;
}

Pointers pointers_estimate(Arena *arena, const Ssa *ssa, DeclaredLikelihood *declared, const void *context)
{
    uint32_t count = ssa->values.count;
    Pointers pointers = {arena, ssa, ARENA_NEW(arena, Likelihood, count), ARENA_NEW(arena, bool, count), {0}};
    for (uint32_t v = 0; v < count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (value->bits == 64 && (is_source(value) || value->kind == VALUE_UNKNOWN))
            pointers.likelihood[v] = declared ? declared(context, value) : UNTYPED;
    }
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (uint32_t v = 0; v < count; v++) {
            Likelihood likelihood = likelihood_of_result(&pointers, ssa_value(ssa, v));
            if (likelihood <= pointers.likelihood[v]) continue;
            pointers.likelihood[v] = likelihood;
            has_changed = true;
        }
    }
    return pointers;
}

void pointers_mark(Pointers *pointers, uint32_t value)
{
    if (pointers->is_pointer[value] || pointers->likelihood[value] == NOT_POINTER) return;
    pointers->is_pointer[value] = true;
    LIST_PUSH(pointers->arena, pointers->pending, value);
}

void pointers_mark_addresses(Pointers *pointers)
{
    for (uint32_t v = 0; v < pointers->ssa->values.count; v++) {
        const Value *value = ssa_value(pointers->ssa, v);
        if (value->kind == VALUE_ACCESS || value_is(value, OP_FROM_GENERIC))
            pointers_mark(pointers, value->arguments[0]);
    }
}

const Value *pointers_next_source(Pointers *pointers)
{
    while (pointers->pending.count) {
        const Value *value = ssa_value(pointers->ssa, pointers->pending.items[--pointers->pending.count]);
        if (is_source(value)) return value;
        uint32_t count = pointer_arguments(pointers->ssa, value), best = 0;
        for (uint32_t i = 0; i < count; i++) {
            if (is_choice(value)) pointers_mark(pointers, value->arguments[i]);
            if (pointers->likelihood[value->arguments[i]] > pointers->likelihood[value->arguments[best]]) best = i;
        }
        if (count) pointers_mark(pointers, value->arguments[best]);
    }
    return NULL;
}
