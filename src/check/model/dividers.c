#include "check/model/dividers.h"

#include "check/model/passes.h"

// Finds the high half of the product of a 32-bit value and an input.
static bool match_high_product(const Model *model, const Value *high, Divider *divider)
{
    const Ssa *ssa = model->ssa;
    uint64_t count;
    high = ssa_unresized(ssa, high);
    if (value_is_with_constant(ssa, high, OP_SHR, &count) && count == 32 &&
        value_is(ssa_argument(ssa, high, 0), OP_MUL))
        high = ssa_argument(ssa, high, 0);
    else if (!value_is(high, OP_MUL_HIGH) || high->bits != 32)
        return false;
    // With two inputs, the multiplier is the one that lies beside the shift.
    const Input *shift = model_input(model, divider->shift);
    bool found = false;
    for (unsigned i = 0; i < 2; i++) {
        uint32_t input = model_input_of(model, ssa_argument(ssa, high, i));
        if (!input_is_passed(input) || input == divider->shift || model_input(model, input)->bytes != 4) continue;
        if (found && model_input(model, divider->multiplier)->region == shift->region) continue;
        divider->multiplier = input;
        divider->dividend = high->arguments[!i];
        divider->product = (uint32_t)(high - ssa->values.items);
        found = true;
    }
    return found;
}

bool model_match_divider(const Model *model, const Value *shift, Divider *divider)
{
    const Ssa *ssa = model->ssa;
    if (!value_is(shift, OP_SHR)) return false;
    *divider = (Divider){.shift = model_input_of(model, ssa_argument(ssa, shift, 1))};
    if (!input_is_passed(divider->shift)) return false;
    const Value *shifted = ssa_unresized(ssa, ssa_argument(ssa, shift, 0));
    if (!value_is(shifted, OP_ADD)) return match_high_product(model, shifted, divider);
    divider->adds = true;
    for (unsigned i = 0; i < 2; i++) {
        const Value *addend = ssa_unresized(ssa, ssa_argument(ssa, shifted, !i));
        uint64_t mask;
        if (value_is_with_constant(ssa, addend, OP_AND, &mask) && mask == UINT32_MAX)
            addend = ssa_argument(ssa, addend, 0);
        if (match_high_product(model, ssa_argument(ssa, shifted, i), divider) &&
            ssa_unresized(ssa, addend) == ssa_unresized(ssa, ssa_value(ssa, divider->dividend)))
            return true;
    }
    return false;
}

Wide model_magic_value(const Input *part, Wide divisor)
{
    unsigned log = wide_bit_length(divisor - 1);
    if (part->magic_adds)
        return part->magic == MAGIC_SHIFT ? log : wide_power(32) * (wide_power(log) - divisor) / divisor + 1;
    if (divisor == 1) return 0;
    return part->magic == MAGIC_SHIFT ? log - 1 : wide_ceiling_divide(wide_power(31 + log), divisor);
}

// The input that the quotient is multiplied by, where the product is taken from the dividend to get the remainder.
static uint32_t divisor_from_remainder(const Model *model, const Value *quotient, const Divider *divider)
{
    const Ssa *ssa = model->ssa;
    for (uint32_t v = (uint32_t)(quotient - ssa->values.items); v < ssa->values.count; v++) {
        const Value *difference = ssa_value(ssa, v);
        if (!value_is(difference, OP_SUB) || ssa_unresized(ssa, ssa_argument(ssa, difference, 0)) !=
                                                 ssa_unresized(ssa, ssa_value(ssa, divider->dividend)))
            continue;
        const Value *product = ssa_argument(ssa, difference, 1);
        for (unsigned i = 0; value_is(product, OP_MUL) && i < 2; i++) {
            const Value *factor = ssa_unresized(ssa, ssa_argument(ssa, product, i));
            // A divider may be bypassed when its divisor is 1.
            for (uint32_t k = 0;
                 (factor->kind == VALUE_PHI || value_is(factor, OP_SELECT)) && k < factor->argument_count; k++)
                if (ssa_argument(ssa, factor, k) == quotient) factor = quotient;
            if (factor == quotient) return model_input_of(model, ssa_argument(ssa, product, !i));
        }
    }
    return NO_INDEX;
}

// In a parameter of three words, the one that is neither part is the divisor: the offsets 0, 4 and 8 add up to 12.
// Otherwise the kernel may never be told the divisor, and it gets an input of its own.
static uint32_t divisor_from_layout(Model *model, const Divider *divider)
{
    const Input multiplier = *model_input(model, divider->multiplier), shift = *model_input(model, divider->shift);
    const Region *holder = model_holder(model, &multiplier);
    if (holder && holder->kind == REGION_PARAMETER && holder->variable->bytes == 12 &&
        shift.region == multiplier.region && shift.bytes == 4)
        return model_parameter_input(model, multiplier.region, 12 - multiplier.offset - shift.offset, 4);
    return model_add_input(model, NO_REGION, 0, 4, NULL);
}

void model_link_dividers(Model *model)
{
    const Ssa *ssa = model->ssa;
    // The second pass takes those whose divisor no remainder shows.
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t v = 0; v < ssa->values.count; v++) {
            Divider divider;
            if (!model_match_divider(model, ssa_value(ssa, v), &divider)) continue;
            if (model_input(model, divider.multiplier)->magic || model_input(model, divider.shift)->magic) continue;
            uint32_t divisor = pass ? divisor_from_layout(model, &divider)
                                    : divisor_from_remainder(model, ssa_value(ssa, v), &divider);
            if (!input_is_passed(divisor) || divisor == divider.multiplier || divisor == divider.shift ||
                model_input(model, divisor)->magic)
                continue;
            uint32_t parts[] = {divider.multiplier, divider.shift};
            for (unsigned i = 0; i < 2; i++) {
                Input *part = model_input(model, parts[i]);
                part->magic = i ? MAGIC_SHIFT : MAGIC_MULTIPLIER;
                part->magic_adds = divider.adds;
                part->divisor = divisor;
            }
        }
}
