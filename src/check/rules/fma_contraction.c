// fma-contraction: of a difference of two products, one is rounded and the other is fused in exactly. Equal products
// then leave the rounding error instead of zero, which matters where the difference's sign does.
#include "check/rules/advice.h"
#include "ir/code/fusion.h"

static bool is_float_operation(const Value *value, Op op)
{
    return value->kind == VALUE_PURE && value->operation.op == op && type_is_float(value->operation.from);
}

// Flips `is_negated` for each negation on the way.
static const Value *argument_magnitude(const Ssa *ssa, const Value *value, unsigned index, bool *is_negated)
{
    for (value = ssa_argument(ssa, value, index); is_float_operation(value, OP_NEG); *is_negated = !*is_negated)
        value = ssa_argument(ssa, value, 0);
    return value;
}

static bool has_variable_factors(const Ssa *ssa, const Value *product, bool *is_negated)
{
    const Value *first = argument_magnitude(ssa, product, 0, is_negated);
    return argument_magnitude(ssa, product, 1, is_negated)->kind != VALUE_CONSTANT && first->kind != VALUE_CONSTANT;
}

// A multiplication that states its rounding was meant to be rounded.
static bool is_plain_product(const Ssa *ssa, const Value *value, unsigned index, bool *is_negated)
{
    const Value *product = argument_magnitude(ssa, value, index, is_negated);
    return is_float_operation(product, OP_MUL) && product->operation.rounding == ROUND_UNSTATED &&
           has_variable_factors(ssa, product, is_negated);
}

// `known` has the fusions of each function, once they have been needed.
static bool assembler_fuses(const Advisor *advisor, const Fusion **known, const Instruction *instruction)
{
    const Function *function = program_function_of(advisor->ssa->program, instruction);
    const Fusion **fusions = &known[function - advisor->ssa->program->functions];
    if (!*fusions) *fusions = fusion_find(advisor->arena, function);
    return (*fusions)[instruction - function->instructions].is_fused;
}

static bool is_lopsided_difference(const Advisor *advisor, const Fusion **fusions, const Value *value)
{
    const Ssa *ssa = advisor->ssa;
    bool subtracts = is_float_operation(value, OP_SUB);
    if (is_float_operation(value, OP_MAD))
        return has_variable_factors(ssa, value, &subtracts) && is_plain_product(ssa, value, 2, &subtracts) && subtracts;
    return (subtracts || is_float_operation(value, OP_ADD)) && is_plain_product(ssa, value, 0, &subtracts) &&
           is_plain_product(ssa, value, 1, &subtracts) && subtracts &&
           assembler_fuses(advisor, fusions, value->instruction);
}

// What goes wrong if the first argument is a rounding error and not zero; NULL if little does.
static const char *consequence(const Ssa *ssa, const Value *user)
{
    if (is_float_operation(user, OP_SQRT) || is_float_operation(user, OP_RSQRT))
        return "it can be negative, and its square root is then NaN";
    bool compares_with_zero = is_float_operation(user, OP_COMPARE) && value_is_constant(ssa_argument(ssa, user, 1), 0);
    return compares_with_zero && user->operation.mode != COMPARE_NUM && user->operation.mode != COMPARE_NAN
               ? "the comparison with zero can go either way"
               : NULL;
}

static void advise(Advisor *advisor)
{
    const Ssa *ssa = advisor->ssa;
    const Fusion **fusions = ARENA_NEW(advisor->arena, const Fusion *, ssa->program->function_count);
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const char *harm = consequence(ssa, ssa_value(ssa, v));
        const Value *difference = harm ? ssa_argument(ssa, ssa_value(ssa, v), 0) : NULL;
        if (!difference || !is_lopsided_difference(advisor, fusions, difference)) continue;
        advisor_note(advisor, RULE_FMA_CONTRACTION, instruction_location(difference->shown_at),
                     "one product of a difference is fused, and the other is rounded",
                     arena_format(advisor->arena, "equal products leave a rounding error instead of zero: %s", harm),
                     arena_format(advisor->arena, "round both products with %s, or build with --fmad=false",
                                  difference->bits == 64   ? "__dmul_rn"
                                  : difference->bits == 32 ? "__fmul_rn"
                                                           : "__hmul_rn"));
    }
}

const RuleDefinition FMA_CONTRACTION = {
    .name = "fma-contraction",
    .summary = "A difference of equal products is not zero",
    .cause = "An optimised build fuses one product of a * b - c * d into the subtraction, and\n"
             "rounds only the other. Equal products leave that rounding error, of either sign.\n"
             "A -G build fuses nothing, so it behaves differently.\n",
    .example = "    float other = sqrtf(h * h - s * s);\n",
    .repair = "    float other = sqrtf(__fmul_rn(h, h) - __fmul_rn(s, s));\n",
    .advise = advise,
    .advice_order = 1,
};
