// Answers `isspacep`. The analysis gives a pointer into shared or local memory the same value in every space, so the
// test of its upper bits that the instruction is decoded as would always fail.
#include "check/model/model.h"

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

bool model_answer_space_tests(Model *model)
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
