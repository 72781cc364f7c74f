// The common pure operations as loops over a warp. Each is an instance of the operation's one meaning, which folds
// down to a few vector instructions once the operation is a constant.
#ifndef CUWIDTH_EMU_WARP_VECTOR_PURE_H
#define CUWIDTH_EMU_WARP_VECTOR_PURE_H

#include "emu/warp/vector_lanes.h"

typedef struct {
    uint64_t values[MAX_PURE_SOURCES];
} Sources;

static ALWAYS_INLINE Sources read_sources(const void *const *lanes, Operation operation, unsigned count, uint32_t lane)
{
    return (Sources){{lane_of(lanes[0], type_bits(operation_source_type(operation, 0)), lane),
                      count > 1 ? lane_of(lanes[1], type_bits(operation_source_type(operation, 1)), lane) : 0,
                      count > 2 ? lane_of(lanes[2], type_bits(operation_source_type(operation, 2)), lane) : 0}};
}

#define IS_SCALAR_FLOAT(type) ((type) == TYPE_F16 || (type) == TYPE_BF16 || (type) == TYPE_F32 || (type) == TYPE_F64)
// Chosen before anything is inlined, which more than halves the time to compile the instances.
#define MEANING(type, from)                                                                                            \
    ((type) == TYPE_F16X2 || (type) == TYPE_BF16X2    ? pair_meaning                                                   \
     : IS_SCALAR_FLOAT(type) || IS_SCALAR_FLOAT(from) ? float_meaning                                                  \
                                                      : integer_meaning)

// A predicate is one word for the whole warp.
static ALWAYS_INLINE void compute_masks(const Warp *warp, const Step *step, Op op, unsigned count)
{
    uint64_t sources[MAX_PURE_SOURCES] = {*mask_at(warp, step->source[0]),
                                          count > 1 ? *mask_at(warp, step->source[1]) : 0};
    Operation operation = {.op = (uint8_t)op, .type = TYPE_U32, .from = TYPE_U32};
    commit_mask(warp, step->result, (uint32_t)integer_meaning(operation, sources));
}

// X(op, sources, type, from, mode, rounding, flags), in the form that plain_form gives. Each argument is one word,
// since it becomes part of a name.
enum {
    FLUSHED_INTEGRAL = FLAG_FLUSH | FLAG_TO_INTEGRAL,
    FLUSHED_APPROXIMATE = FLAG_FLUSH | FLAG_APPROXIMATE,
    FULL_APPROXIMATE = FLAG_FULL_RANGE | FLAG_APPROXIMATE,
    BOTH_SIGNED = DOT_FIRST_SIGNED | DOT_SECOND_SIGNED,
};
// clang-format off
#define SAME(X, op, count, type) X(op, count, type, type, 0, 0, 0)
#define CHANGE(X, op, count, type, from) X(op, count, type, from, 0, 0, 0)
#define TEST(X, comparison, from, flags) X(COMPARE, 2, PRED, from, COMPARE_##comparison, 0, flags)
#define EQUALITIES(X, from, flags) TEST(X, EQ, from, flags) TEST(X, NE, from, flags)
#define ORDERS(X, from, flags) \
    TEST(X, LT, from, flags) TEST(X, LE, from, flags) \
    TEST(X, GT, from, flags) TEST(X, GE, from, flags)
#define LOGIC(X, type) \
    SAME(X, MOV, 1, type) SAME(X, AND, 2, type) SAME(X, OR, 2, type) SAME(X, XOR, 2, type) SAME(X, NOT, 1, type)
#define SIGNLESS(X, type) \
    LOGIC(X, type) EQUALITIES(X, type, 0) SAME(X, ADD, 2, type) SAME(X, SUB, 2, type) SAME(X, MUL, 2, type) \
    SAME(X, MAD, 3, type) SAME(X, NEG, 1, type) SAME(X, SHL, 2, type) SAME(X, SELECT, 3, type)
#define SIGNED_OR_NOT(X, type) ORDERS(X, type, 0) SAME(X, SHR, 2, type) SAME(X, MIN, 2, type) SAME(X, MAX, 2, type)
#define DIVISIONS(X, type) SAME(X, MUL_HIGH, 2, type) SAME(X, DIV, 2, type) SAME(X, REM, 2, type)
#define WORD(X, type, wide) \
    DIVISIONS(X, type) DIVISIONS(X, wide) SAME(X, EXTRACT_BITS, 3, type) \
    CHANGE(X, MUL_WIDE, 2, wide, type) CHANGE(X, MAD_WIDE, 3, wide, type) CHANGE(X, WIDEN, 1, wide, type) \
    CHANGE(X, CONVERT, 1, F32, type) CHANGE(X, CONVERT, 1, F64, type) \
    X(CONVERT, 1, type, F32, 0, ROUND_ZERO, FLAG_TO_INTEGRAL) \
    X(CONVERT, 1, type, F32, 0, ROUND_ZERO, FLUSHED_INTEGRAL) X(CONVERT, 1, type, F64, 0, ROUND_ZERO, FLAG_TO_INTEGRAL)
#define PRODUCTS(X, type, flags) \
    X(ADD, 2, type, type, 0, 0, flags) X(SUB, 2, type, type, 0, 0, flags) X(MUL, 2, type, type, 0, 0, flags) \
    X(MAD, 3, type, type, 0, 0, flags)
#define REAL(X, type, flags) \
    PRODUCTS(X, type, flags) EQUALITIES(X, type, flags) ORDERS(X, type, flags) \
    TEST(X, NEU, type, flags) TEST(X, LTU, type, flags) \
    TEST(X, LEU, type, flags) TEST(X, GTU, type, flags) \
    TEST(X, GEU, type, flags) X(NEG, 1, type, type, 0, 0, flags) X(ABS, 1, type, type, 0, 0, flags) \
    X(MIN, 2, type, type, 0, 0, flags) X(MAX, 2, type, type, 0, 0, flags) X(DIV, 2, type, type, 0, 0, flags) \
    X(SQRT, 1, type, type, 0, 0, flags) X(RECIPROCAL, 1, type, type, 0, 0, flags) X(RSQRT, 1, type, type, 0, 0, flags)
#define SINGLE(X, flags) \
    REAL(X, F32, flags) X(EXP2, 1, F32, F32, 0, 0, flags) X(LOG2, 1, F32, F32, 0, 0, flags) \
    X(SIN, 1, F32, F32, 0, 0, flags) X(COS, 1, F32, F32, 0, 0, flags) X(CONVERT, 1, F32, F64, 0, 0, flags) \
    X(CONVERT, 1, F64, F32, 0, 0, flags)
#define HALF(X, type) \
    PRODUCTS(X, type, 0) PRODUCTS(X, type##X2, 0) CHANGE(X, CONVERT, 1, F32, type) CHANGE(X, CONVERT, 1, type, F32)
#define VECTOR_OPERATIONS(X) \
    SIGNLESS(X, U16) SIGNLESS(X, U32) SIGNLESS(X, U64) SAME(X, MOV, 1, U8) \
    SIGNED_OR_NOT(X, U16) SIGNED_OR_NOT(X, S16) SIGNED_OR_NOT(X, U32) SIGNED_OR_NOT(X, S32) SIGNED_OR_NOT(X, U64) \
    SIGNED_OR_NOT(X, S64) WORD(X, U32, U64) WORD(X, S32, S64) SAME(X, ABS, 1, S32) \
    CHANGE(X, WIDEN, 1, U16, U8) CHANGE(X, WIDEN, 1, S16, S8) CHANGE(X, WIDEN, 1, U32, U8) \
    CHANGE(X, WIDEN, 1, S32, S8) \
    CHANGE(X, WIDEN, 1, U32, U16) CHANGE(X, WIDEN, 1, S32, S16) CHANGE(X, MUL_WIDE, 2, U32, U16) \
    CHANGE(X, WIDEN, 1, U64, U8) CHANGE(X, WIDEN, 1, U64, U16) CHANGE(X, NARROW, 1, U16, U64) \
    CHANGE(X, NARROW, 1, U32, U64) CHANGE(X, NARROW, 1, U16, U32) CHANGE(X, NARROW, 1, U8, U32) \
    CHANGE(X, NARROW, 1, U8, U16) CHANGE(X, PACK, 2, U64, U32) CHANGE(X, PACK, 2, U32, U16) \
    CHANGE(X, UNPACK, 2, U32, U64) CHANGE(X, UNPACK, 2, U16, U32) \
    X(FUNNEL_LEFT, 3, U32, U32, 0, 0, FLAG_WRAP) X(FUNNEL_RIGHT, 3, U32, U32, 0, 0, FLAG_WRAP) \
    SAME(X, PERMUTE, 3, U32) SAME(X, COUNT_ONES, 1, U32) SAME(X, LEADING_ZEROS, 1, U32) SAME(X, BIT_MASK, 2, U32) \
    SAME(X, DOT4, 3, U32) X(DOT4, 3, S32, S32, BOTH_SIGNED, 0, 0) \
    SINGLE(X, 0) SINGLE(X, FLAG_FLUSH) REAL(X, F64, 0) HALF(X, F16) HALF(X, BF16) \
    SAME(X, COPY_SIGN, 2, F32) SAME(X, COPY_SIGN, 2, F64) CHANGE(X, CONVERT, 1, F32, S16) \
    CHANGE(X, CONVERT, 1, F32, U16) \
    X(DIV, 2, F32, F32, 0, 0, FLAG_APPROXIMATE) X(DIV, 2, F32, F32, 0, 0, FLUSHED_APPROXIMATE) \
    X(DIV, 2, F32, F32, 0, 0, FULL_APPROXIMATE) \
    X(CONVERT, 1, F32, F32, 0, 0, FLAG_TO_INTEGRAL) X(CONVERT, 1, F32, F32, 0, ROUND_ZERO, FLAG_TO_INTEGRAL) \
    X(CONVERT, 1, F32, F32, 0, ROUND_DOWN, FLAG_TO_INTEGRAL) \
    X(CONVERT, 1, F32, F32, 0, 0, FLAG_SATURATE)
// clang-format on

#define NAME(op, type, from, mode, rounding, flags) op##_##type##_##from##_##mode##_##rounding##_##flags
#define OPERATION(op, type, from, mode, rounding, flags)                                                               \
    {                                                                                                                  \
        OP_##op, TYPE_##type, TYPE_##from, mode, rounding, 0, flags, NO_MARK, 0                                        \
    }

// Inactive lanes are computed too, which is harmless: no operation can trap. No store can change the step's copy.
#define X(op, count, type, from, mode, rounding, flags)                                                                \
    static __attribute__((flatten)) const Step *NAME(op, type, from, mode, rounding, flags)(Gang * gang,               \
                                                                                            const Step *step)          \
    {                                                                                                                  \
        const Step copy = *step;                                                                                       \
        const Operation operation = OPERATION(op, type, from, mode, rounding, flags);                                  \
        const unsigned bits = type_bits(TYPE_##type);                                                                  \
        FOR_EACH_WARP (warp, gang) {                                                                                   \
            const void *lanes[] = {place_at(warp, copy.source[0]), place_at(warp, copy.source[1]),                     \
                                   place_at(warp, copy.source[2])};                                                    \
            Lanes results;                                                                                             \
            EACH_LANE (lane) {                                                                                         \
                Sources sources = read_sources(lanes, operation, count, lane);                                         \
                uint64_t result = MEANING(TYPE_##type, TYPE_##from)(operation, sources.values);                        \
                set_lane(&results, bits / 8, lane, result & low_mask(bits));                                           \
            }                                                                                                          \
            commit_lanes(warp, copy.result, bits, &results);                                                           \
        }                                                                                                              \
        return step + 1;                                                                                               \
    }
VECTOR_OPERATIONS(X)
#undef X

#define X(op, count, type, from, mode, rounding, flags)                                                                \
    static const Step *NAME(op, type, from, mode, rounding, flags)(Gang * gang, const Step *step)                      \
    {                                                                                                                  \
        FOR_EACH_WARP (warp, gang) compute_masks(warp, step, OP_##op, count);                                          \
        return step + 1;                                                                                               \
    }
LOGIC(X, PRED)
#undef X

static const struct {
    Operation operation;
    GangFunction *run;
} PURE_STEPS[] = {
#define X(op, count, type, from, mode, rounding, flags)                                                                \
    {OPERATION(op, type, from, mode, rounding, flags), NAME(op, type, from, mode, rounding, flags)},
    LOGIC(X, PRED) VECTOR_OPERATIONS(X)
#undef X
};

static Type without_sign(Type type)
{
    return type == TYPE_PRED ? type : integer_type(type_bits(type), false);
}

// Operations that give the same bits, such as add.s32 and add.u32, have one plain form.
static Operation plain_form(Operation operation)
{
    static const bool IGNORES_SIGN[OP_COUNT] = {
        [OP_ADD] = true, [OP_SUB] = true, [OP_MUL] = true, [OP_MAD] = true, [OP_NEG] = true,   [OP_AND] = true,
        [OP_OR] = true,  [OP_XOR] = true, [OP_NOT] = true, [OP_SHL] = true, [OP_NARROW] = true};
    Op op = operation.op;
    bool is_equality = op == OP_COMPARE && comparison_is_equality(operation.mode);
    bool is_signless = op == OP_MOV || op == OP_SELECT ||
                       (type_is_integer(operation.from) && !operation.flags && (IGNORES_SIGN[op] || is_equality));
    if (is_signless || TYPE_FACTS[operation.type].class == CLASS_BITS)
        operation.type = (uint8_t)without_sign(operation.type);
    if (is_signless || TYPE_FACTS[operation.from].class == CLASS_BITS)
        operation.from = (uint8_t)without_sign(operation.from);
    if (op == OP_WIDEN)
        operation.type = (uint8_t)integer_type(type_bits(operation.type), type_is_signed(operation.from));
    if (op == OP_MOV) operation.flags = 0;
    if (op != OP_DIV) operation.flags &= (uint16_t)~FLAG_APPROXIMATE;
    if (IGNORES_SIGN[op]) operation.mode = 0;
    operation.mark = NO_MARK;
    if (op == OP_MOV || operation.rounding == ROUND_NEAREST) operation.rounding = ROUND_UNSTATED;
    return operation;
}

static GangFunction *pure_step(const Step *step)
{
    Operation plain = plain_form(step->instruction->operation);
    for (size_t i = 0; i < COUNT_OF(PURE_STEPS); i++)
        if (!memcmp(&PURE_STEPS[i].operation, &plain, sizeof plain)) return PURE_STEPS[i].run;
    return NULL;
}

#endif
