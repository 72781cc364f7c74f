// Checks what every pass must keep true of the form. Test builds run it after each.
#include "ir/ssa/ssa.h"

static const char *validate_phi(const Ssa *ssa, const Value *phi)
{
    const IndexList *before = &ssa_block(ssa, phi->block)->predecessors;
    if (phi->argument_count != before->count) return "a phi does not have an argument for each predecessor";
    for (uint32_t i = 0; i < phi->argument_count; i++)
        if (!ssa_dominates(ssa, ssa_argument(ssa, phi, i)->block, before->items[i]))
            return "a phi's argument does not dominate its edge";
    return NULL;
}

static const char *validate_value(const Ssa *ssa, uint32_t v)
{
    const Value *value = ssa_value(ssa, v);
    const Block *block = ssa_block(ssa, value->block);
    bool is_sorted = !ssa->is_in_order_of_creation;
    if (value->kind == VALUE_COPY || value->kind == VALUE_REMOVED) return "a replaced value remains";
    if (is_sorted && (v < block->first || v >= block->end)) return "a value is outside its block";
    if (is_sorted && value_is_leaf(value) != (v < ssa->first_computed)) return "the leaves do not come first";
    if (value->kind == VALUE_PHI) return validate_phi(ssa, value);
    for (uint32_t i = 0; i < value->argument_count; i++) {
        const Value *argument = ssa_argument(ssa, value, i);
        if (value->arguments[i] >= v || !ssa_dominates(ssa, argument->block, value->block))
            return "an argument does not dominate its user";
        if (value->kind == VALUE_PURE && argument->bits != type_bits(operation_source_type(value->operation, i)))
            return "an argument has the wrong width";
    }
    return NULL;
}

const char *ssa_validate(const Ssa *ssa)
{
    const char *fault = NULL;
    for (uint32_t v = 0; v < ssa->values.count && !fault; v++) fault = validate_value(ssa, v);
    return fault;
}
