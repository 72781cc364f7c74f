#include "ir/code/rounded.h"

#include <math.h>

#include "ir/code/floating.h"

static bool is_scalar_float(Type type)
{
    return type == TYPE_F16 || type == TYPE_BF16 || type == TYPE_F32 || type == TYPE_F64;
}

static bool is_followed(Operation operation)
{
    Op op = operation.op;
    return is_scalar_float(operation.type) && (is_scalar_float(operation.from) || type_is_integer(operation.from)) &&
           (op == OP_ADD || op == OP_SUB || op == OP_MUL || op == OP_MAD || op == OP_DIV || op == OP_NEG ||
            op == OP_ABS || op == OP_MIN || op == OP_MAX || op == OP_SQRT || op == OP_RECIPROCAL || op == OP_CONVERT);
}

static double own_value(const Shadowed *value, Type type)
{
    return float_value(type, (uint64_t)value->exact & low_mask(type_bits(type)));
}

static uint64_t evaluate_in_double(Operation operation, const Shadowed *sources)
{
    uint64_t doubles[MAX_PURE_SOURCES] = {0};
    for (int i = 0; i < OP_FACTS[operation.op].sources; i++)
        doubles[i] = sources[i].flags & SHADOW_ROUNDED ? rounded_double_bits(&sources[i])
                                                       : double_bits(own_value(&sources[i], operation.from));
    operation.type = operation.from = TYPE_F64;
    operation.flags &= FLAG_TO_INTEGRAL | FLAG_SATURATE;
    if (!(operation.flags & FLAG_TO_INTEGRAL)) operation.rounding = ROUND_NEAREST;
    return operation_evaluate(operation, doubles);
}

void rounded_follow(Operation operation, const Shadowed *sources, Wide integer, Shadowed *result)
{
    if (!is_followed(operation)) return;
    bool was_rounded = false;
    for (int i = 0; i < OP_FACTS[operation.op].sources; i++) was_rounded |= (sources[i].flags & SHADOW_ROUNDED) != 0;
    double own = own_value(result, operation.type);
    if (!was_rounded && !(fabs(own) >= (double)(UINT64_C(1) << rounded_significand_bits(operation.type)))) return;
    uint64_t longer =
        type_is_integer(operation.from) ? double_bits((double)integer) : evaluate_in_double(operation, sources);
    if (!was_rounded && longer == double_bits(own)) return;
    result->exact =
        (Wide)((UnsignedWide)longer << 64 | ((uint64_t)result->exact & low_mask(type_bits(operation.type))));
    result->flags |= SHADOW_ROUNDED | SHADOW_RAW;
}
