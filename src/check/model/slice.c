// The `slice` pass. It keeps only what addresses, assumptions and observed values depend on, through data and control.
// Most of a kernel's float arithmetic goes.
#include "check/lower/lower.h"
#include "check/model/passes.h"

// Returns the address whose window is tested, or NULL if the value is no such test.
static const Value *tested_address(const Ssa *ssa, const Value *test, uint64_t *window)
{
    uint64_t mask;
    if (!value_is_with_constant(ssa, test, OP_COMPARE, window) || test->operation.mode != COMPARE_EQ ||
        (*window != SHARED_WINDOW && *window != LOCAL_WINDOW))
        return NULL;
    const Value *upper = ssa_argument(ssa, test, 0);
    return value_is_with_constant(ssa, upper, OP_AND, &mask) && mask == -WINDOW_BYTES ? ssa_argument(ssa, upper, 0)
                                                                                      : NULL;
}

// Folds `isspacep`, which is decoded as a test of an address's upper bits. The analysis gives a pointer into shared or
// local memory the same value in every space, so that test would always fail. Returns whether it found any.
static bool fold_space_tests(Model *model)
{
    Ssa *ssa = model->ssa;
    bool has_any = false;
    for (uint32_t v = ssa->first_computed, count = ssa->values.count; v < count; v++) {
        uint64_t window;
        Value *test = ssa_value(ssa, v);
        const Value *address = tested_address(ssa, test, &window);
        if (!address) continue;
        has_any = true;
        const Region *region = model_region_of(model, address);
        if (region && region->kind != REGION_PARAMETER) {
            bool is_inside = region->kind == (window == SHARED_WINDOW ? REGION_SHARED : REGION_LOCAL);
            ssa_replace(ssa, v, ssa_add_constant(ssa, is_inside, 1));
        } else {
            test->kind = VALUE_UNKNOWN;
            test->argument_count = 0;
            test->constant = false;
        }
    }
    if (has_any) ssa_simplify(ssa);
    return has_any;
}

// Whether a pointer into shared or local memory gets somewhere that regions do not follow it.
static bool private_pointer_escapes(const Model *model)
{
    const Ssa *ssa = model->ssa;
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (value->kind != VALUE_STORE && (value->region != MANY_REGIONS || value->kind == VALUE_LOAD)) continue;
        for (uint32_t i = value->kind == VALUE_STORE; i < value->argument_count; i++) {
            const Region *region = model_region_of(model, ssa_argument(ssa, value, i));
            if (region && region_is_private(region->kind)) return true;
        }
    }
    return false;
}

// `escapes` is the result of private_pointer_escapes.
static bool may_access_private(const Model *model, const Value *access, bool escapes)
{
    bool is_untraced = access->region >= MANY_REGIONS && access->operation.space == SPACE_GENERIC;
    return access->kind == VALUE_ACCESS &&
           (is_untraced ? escapes : region_is_private(model_access_kind(model, access)));
}

static void find_stray_access(Model *model)
{
    bool escapes = private_pointer_escapes(model);
    for (uint32_t v = 0; v < model->ssa->values.count; v++) {
        const Value *access = ssa_value(model->ssa, v);
        model->has_stray_access |= access->region >= MANY_REGIONS && may_access_private(model, access, escapes);
    }
}

// A pointer that is stored for another kernel to use matters as much as an address. Without types, a sum of a
// 64-bit input and an offset may be one.
static bool may_store_pointer(const Model *model, const Value *store)
{
    const Value *stored = ssa_argument(model->ssa, store, 1), *access = ssa_argument(model->ssa, store, 0);
    if (stored->bits < 64 || !region_is_global(model_access_kind(model, access))) return false;
    if (stored->region != NO_REGION) return true;
    for (unsigned i = 0; value_is(stored, OP_ADD) && i < 2; i++) {
        const Value *addend = ssa_argument(model->ssa, stored, i);
        if (addend->kind == VALUE_INPUT && model_input(model, addend->index)->kind == SOURCE_UNKNOWN) return true;
    }
    return false;
}

// A local variable at a fixed place is a value by now, and its address can be wrong only in its alignment.
static bool has_address_to_check(const Model *model, const Value *access)
{
    const Value *address = ssa_argument(model->ssa, access, 0);
    RegionKind kind = model_access_kind(model, access);
    if (kind == REGION_SHARED || region_is_global(kind) || address->kind != VALUE_ADDRESS) return true;
    return (address->constant | model->ssa->objects.items[address->index].variable->alignment) & (access->constant - 1);
}

void model_slice(Model *model)
{
    Ssa *ssa = model->ssa;
    model_find_pointers(model);
    if (fold_space_tests(model)) model_find_pointers(model);
    find_stray_access(model);
    model_observe_values(model);
    uint32_t *classes = ARENA_NEW(ssa->scratch, uint32_t, ssa->values.count);
    bool *is_root = ARENA_NEW(ssa->scratch, bool, ssa->values.count), escapes = private_pointer_escapes(model);
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        classes[v] = may_access_private(model, value, escapes) ? model_alias_class(model, value) : NO_INDEX;
        if (value->kind == VALUE_ACCESS) {
            is_root[v] = has_address_to_check(model, value);
        } else if (value->kind == VALUE_STORE) {
            is_root[v] = may_store_pointer(model, value);
        } else if (value->kind == VALUE_LOAD) {
            ssa_argument(ssa, value, 0)->words_read |=
                (uint16_t)(low_mask((value->bits + 31U) / 32) << value->constant / 4 % 16);
        } else {
            is_root[v] = value->kind == VALUE_ASSUME || value->kind == VALUE_OBSERVED;
        }
    }
    ssa_slice(ssa, is_root, classes, model->regions.count + 1);
    ssa_simplify(ssa);
    ssa_hoist_invariants(ssa);
}
