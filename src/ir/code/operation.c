#include "ir/code/operation.h"

#include "base/strings.h"
#include "ir/code/meaning.h"

const OpFacts OP_FACTS[OP_COUNT] = {
#define X(name, role, sources) {#name, ROLE_##role, sources},
    OPS(X)
#undef X
};

Type type_spelt(const char *spelling)
{
    for (Type type = TYPE_PRED; type < TYPE_COUNT; type++)
        if (string_equals(spelling, TYPE_FACTS[type].spelling)) return type;
    return TYPE_NONE;
}

// Out of line, so that the integer path saves no registers for it.
static __attribute__((noinline)) uint64_t evaluate_floats(Operation operation, const uint64_t *sources)
{
    bool is_pair = operation.type == TYPE_F16X2 || operation.type == TYPE_BF16X2;
    return (is_pair ? pair_meaning(operation, sources) : float_meaning(operation, sources)) &
           low_mask(type_bits(operation.type));
}

uint64_t operation_evaluate(Operation operation, const uint64_t sources[MAX_PURE_SOURCES])
{
    static const uint64_t MASKS[TYPE_COUNT] = {
#define X(name, spelling, bits, class) (uint64_t)(((UnsignedWide)1 << (bits)) - 1),
        TYPES(X)
#undef X
    };
    if (operation_computes_floats(operation)) return evaluate_floats(operation, sources);
    return integer_meaning(operation, sources) & MASKS[operation.type];
}

uint64_t operation_atomic(Operation operation, uint64_t old, uint64_t operand, uint64_t replacement)
{
    static const Op OPERATIONS[] = {[ATOMIC_ADD] = OP_ADD, [ATOMIC_MIN] = OP_MIN, [ATOMIC_MAX] = OP_MAX,
                                    [ATOMIC_AND] = OP_AND, [ATOMIC_OR] = OP_OR,   [ATOMIC_XOR] = OP_XOR};
    switch ((AtomicMode)operation.mode) {
    case ATOMIC_INCREMENT: return old >= operand ? 0 : old + 1;
    case ATOMIC_DECREMENT: return old == 0 || old > operand ? operand : old - 1;
    case ATOMIC_EXCHANGE: return operand;
    case ATOMIC_COMPARE_SWAP: return old == operand ? replacement : old;
    default: break;
    }
    // In global memory an f32 sum flushes subnormals, and in shared memory it does not (PTX ISA, atom).
    bool flushes = operation.type == TYPE_F32 && operation.space != SPACE_SHARED;
    Operation combine = {.op = (uint8_t)OPERATIONS[operation.mode],
                         .type = operation.type,
                         .from = operation.type,
                         .flags = flushes ? FLAG_FLUSH : 0};
    // There an f64 sum also passes a NaN on as it is.
    if (operation.type == TYPE_F64 && operation.space != SPACE_SHARED &&
        (float_is_nan(TYPE_F64, old) || float_is_nan(TYPE_F64, operand)))
        return float_is_nan(TYPE_F64, operand) ? operand : old;
    return operation_evaluate(combine, (uint64_t[MAX_PURE_SOURCES]){operand, old});
}
