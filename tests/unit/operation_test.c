// The operations, against values worked out from the PTX ISA. rounding_test.c covers how floats round.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "ir/code/code.h"

typedef struct {
    Operation operation;
    uint64_t sources[MAX_PURE_SOURCES], result;
} Case;

#define OP(name, result, source, ...)                                                                                  \
    .operation = {.op = OP_##name, .type = TYPE_##result, .from = TYPE_##source, __VA_ARGS__}

#define TOP (UINT64_C(1) << 63)

static void check(const Case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t result = operation_evaluate(cases[i].operation, cases[i].sources);
        if (result != cases[i].result)
            fail_msg("case %zu, %s: %#lx, should be %#lx", i, OP_FACTS[cases[i].operation.op].name, result,
                     cases[i].result);
    }
}

static void arithmetic_wraps_or_saturates(void **state)
{
    (void)state;
    static const Case CASES[] = {
        {OP(ADD, S32, S32), {0xffffffff, 2}, 1},
        {OP(ADD, S32, S32, .flags = FLAG_SATURATE), {0x7fffffff, 2}, 0x7fffffff},
        {OP(SUB, S32, S32, .flags = FLAG_SATURATE), {0x80000001, 2}, 0x80000000},
        {OP(SUB, U16, U16), {0, 1}, 0xffff},
        {OP(MUL, S32, S32), {0x10000, 0x10001}, 0x10000},
        {OP(MAD, S32, S32), {0x400000, 1024, 5}, 5},
        {OP(MUL_WIDE, S64, S32), {0xffffffff, 4}, -UINT64_C(4)},
        {OP(MUL_WIDE, U64, U32), {0xffffffff, 4}, 0x3fffffffc},
        {OP(MUL_WIDE, S32, S16), {0x8000, 2}, 0xffff0000},
        {OP(MAD_WIDE, S64, S32), {0xffffffff, 4, 1ull << 40}, (1ull << 40) - 4},
        {OP(MUL_HIGH, U32, U32), {0xffffffff, 0xffffffff}, 0xfffffffe},
        {OP(MUL_HIGH, S32, S32), {0xffffffff, 1}, 0xffffffff},
        {OP(MUL_HIGH, U64, U64), {UINT64_MAX, 2}, 1},
        {OP(MUL_HIGH, S64, S64), {TOP, TOP}, TOP >> 1},
        {OP(NEG, S32, S32), {1}, 0xffffffff},
        {OP(ABS, S32, S32), {0x80000000}, 0x80000000},
        {OP(ABS, S16, S16), {0xfffb}, 5},
        {OP(MIN, S32, S32), {0xffffffff, 1}, 0xffffffff},
        {OP(MIN, U32, U32), {0xffffffff, 1}, 1},
        {OP(MAX, S32, S32), {0xffffffff, 1}, 1},
        {OP(MAX, S32, S32, .flags = FLAG_RELU), {0xffffffff, 0xfffffffe}, 0},
        {OP(SUM_DIFFERENCE, S32, S32), {0xffffffff, 2, 10}, 13},
        {OP(DOT4, S32, S32, .mode = DOT_FIRST_SIGNED | DOT_SECOND_SIGNED), {0xff020304, 0x02ff0101, 100}, 103},
        {OP(DOT4, U32, U32), {0xff020304, 0x02ff0101, 100}, 1127},
        {OP(DOT2, S32, S32, .mode = DOT_FIRST_SIGNED | DOT_HIGH), {0xffff0100, 0x02ff0101, 0}, 256 * 255 - 2},
    };
    check(CASES, COUNT_OF(CASES));
}

static void division_never_traps(void **state)
{
    (void)state;
    static const Case CASES[] = {
        {OP(DIV, S32, S32), {0xfffffff9, 2}, 0xfffffffd}, {OP(REM, S32, S32), {0xfffffff9, 2}, 0xffffffff},
        {OP(DIV, U32, U32), {0xfffffff9, 2}, 0x7ffffffc}, {OP(DIV, U32, U32), {5, 0}, 0xffffffff},
        {OP(REM, S64, S64), {5, 0}, UINT64_MAX},          {OP(DIV, S32, S32), {0x80000000, 0xffffffff}, 0x80000000},
        {OP(DIV, S64, S64), {TOP, UINT64_MAX}, TOP},      {OP(REM, S64, S64), {TOP, UINT64_MAX}, 0},
    };
    check(CASES, COUNT_OF(CASES));
}

static void shift_counts_clamp(void **state)
{
    (void)state;
    static const Case CASES[] = {
        {OP(SHL, B32, B32), {1, 31}, 0x80000000},
        {OP(SHL, B32, B32), {1, 32}, 0},
        {OP(SHL, B64, B64), {1, 64}, 0},
        {OP(SHR, S32, S32), {0x80000000, 100}, 0xffffffff},
        {OP(SHR, U32, U32), {0x80000000, 32}, 0},
        {OP(SHR, B64, B64), {TOP, 0xffffffff}, 0},
        {OP(FUNNEL_LEFT, B32, B32), {0x11223344, 0x55667788, 8}, 0x66778811},
        {OP(FUNNEL_LEFT, B32, B32), {0x11223344, 0x55667788, 40}, 0x11223344},
        {OP(FUNNEL_RIGHT, B32, B32, .flags = FLAG_WRAP), {0x11223344, 0x55667788, 40}, 0x88112233},
        {OP(BIT_MASK, B32, B32), {28, 40}, 0xf0000000},
        {OP(BIT_MASK, B32, B32), {32, 1}, 0},
        {OP(BIT_MASK, B32, B32, .flags = FLAG_WRAP), {33, 34}, 6},
    };
    check(CASES, COUNT_OF(CASES));
}

static void bits_are_moved_and_counted(void **state)
{
    (void)state;
    static const Case CASES[] = {
        {OP(NOT, PRED, PRED), {1}, 0},
        {OP(EXTRACT_BITS, U32, U32), {0x12345678, 4, 8}, 0x67},
        {OP(EXTRACT_BITS, S32, S32), {0x12345f78, 4, 8}, 0xfffffff7},
        {OP(EXTRACT_BITS, S32, S32), {0x80000000, 40, 8}, 0xffffffff},
        {OP(EXTRACT_BITS, S32, S32), {0xffffffff, 4, 256}, 0},
        {OP(EXTRACT_BITS, U64, U64), {UINT64_MAX, 0, 200}, UINT64_MAX},
        {OP(INSERT_BITS, B32, B32), {0xabc, 0x11111111, 28, 8}, 0xc1111111},
        {OP(INSERT_BITS, B64, B64), {1, 7, 64, 8}, 7},
        {OP(COUNT_ONES, U32, B64), {UINT64_MAX}, 64},
        {OP(LEADING_ZEROS, U32, B32), {0}, 32},
        {OP(LEADING_ZEROS, U32, B64), {1}, 63},
        {OP(FIND_HIGHEST, U32, S32), {0xffffffff}, 0xffffffff},
        {OP(FIND_HIGHEST, U32, S32), {0xffffff00}, 7},
        {OP(FIND_HIGHEST, U32, U32, .mode = FIND_SHIFT_AMOUNT), {0x100}, 23},
        {OP(REVERSE_BITS, B32, B32), {0x00000013}, 0xc8000000},
        {OP(REVERSE_BITS, B64, B64), {1}, TOP},
        {OP(PERMUTE, B32, B32), {0x33221100, 0x77665584, 0xc470}, 0xff847700},
        {OP(PERMUTE, B32, B32, .mode = PERMUTE_BACKWARD), {0x33221100, 0x77665544, 1}, 0x66770011},
        {OP(LOGIC3, B32, B32, .mode = (0xf0 & 0xcc) | 0xaa), {0xff00, 0x0ff0, 0x0001}, 0x0f01},
        {OP(PACK, B64, B32), {1, 2}, 0x200000001},
        {OP(UNPACK, B16, B64), {0x4444333322221111, 2}, 0x3333},
    };
    check(CASES, COUNT_OF(CASES));
}

static void comparisons_and_conversions_follow_the_source_type(void **state)
{
    (void)state;
    static const Case CASES[] = {
        {OP(COMPARE, PRED, S32, .mode = COMPARE_LT), {0x80000000, 0}, 1},
        {OP(COMPARE, PRED, U32, .mode = COMPARE_LT), {0x80000000, 0}, 0},
        {OP(COMPARE, PRED, S64, .mode = COMPARE_GE), {0x80000000, 0x80000000}, 1},
        {OP(SELECT, F32, F32), {0x7fc00001, 2, 1}, 0x7fc00001},
        {OP(WIDEN, S64, S32), {0x80000000}, 0xffffffff80000000},
        {OP(WIDEN, S64, U32), {0x80000000}, 0x80000000},
        {OP(WIDEN, U32, S8), {0x80}, 0xffffff80},
        {OP(NARROW, U32, U64), {0x100000005}, 5},
        {OP(CONVERT, U8, S32, .flags = FLAG_SATURATE), {0xffffffff}, 0},
        {OP(CONVERT, S32, U64, .flags = FLAG_SATURATE), {UINT64_MAX}, 0x7fffffff},
        {OP(TO_GENERIC, U64, U64, .space = SPACE_SHARED), {16}, SHARED_WINDOW + 16},
        {OP(FROM_GENERIC, U64, U64, .space = SPACE_GLOBAL), {16}, 16},
    };
    check(CASES, COUNT_OF(CASES));
}

static void atomics_combine_with_the_old_value(void **state)
{
    (void)state;
    static const Case CASES[] = {
        {OP(ATOMIC, U32, U32, .mode = ATOMIC_ADD), {0xffffffff, 2}, 1},
        {OP(ATOMIC, S32, S32, .mode = ATOMIC_MIN), {1, 0xffffffff}, 0xffffffff},
        {OP(ATOMIC, U32, U32, .mode = ATOMIC_INCREMENT), {7, 7}, 0},
        {OP(ATOMIC, U32, U32, .mode = ATOMIC_DECREMENT), {0, 7}, 7},
        {OP(ATOMIC, B32, B32, .mode = ATOMIC_COMPARE_SWAP), {3, 3, 9}, 9},
        {OP(ATOMIC, B32, B32, .mode = ATOMIC_COMPARE_SWAP), {4, 3, 9}, 4},
        {OP(ATOMIC, F32, F32, .mode = ATOMIC_ADD, .space = SPACE_GLOBAL), {1, 1}, 0},
        {OP(ATOMIC, F32, F32, .mode = ATOMIC_ADD, .space = SPACE_SHARED), {1, 1}, 2},
    };
    for (const Case *c = CASES; c < CASES + COUNT_OF(CASES); c++)
        assert_int_equal(operation_atomic(c->operation, c->sources[0], c->sources[1], c->sources[2]), c->result);
}

static void float_modifiers_and_special_values(void **state)
{
    (void)state;
    enum { ONE = 0x3f800000, TWO = 0x40000000, INFINITE = 0x7f800000, NOT_A_NUMBER = 0x7fffffff };
    static const Case CASES[] = {
        {OP(ADD, F32, F32), {1, 1}, 2},
        {OP(ADD, F32, F32, .flags = FLAG_FLUSH), {0x80000001, 0x80000001}, 0x80000000},
        {OP(MUL, F32, F32, .flags = FLAG_FLUSH), {0x00800000, 0x3f000000}, 0},
        {OP(ADD, F32, F32, .flags = FLAG_SATURATE), {ONE, ONE}, ONE},
        {OP(SUB, F32, F32, .flags = FLAG_SATURATE), {INFINITE, INFINITE}, 0},
        {OP(SUB, F32, F32), {INFINITE, INFINITE}, NOT_A_NUMBER},
        {OP(MAD, F16X2, F16X2, .flags = FLAG_RELU), {0xc0004000, 0x40004000, 0x3c003c00}, 0x00004500},
        {OP(NEG, BF16X2, BF16X2), {0x3f80bf80}, 0xbf803f80},
        {OP(MIN, F32, F32), {NOT_A_NUMBER, ONE}, ONE},
        {OP(MAX, F32, F32, .flags = FLAG_KEEP_NAN), {ONE, 0x7fc00000}, NOT_A_NUMBER},
        {OP(MIN, F32, F32), {0, 0x80000000}, 0x80000000},
        {OP(MAX, F32, F32), {0x80000000, 0}, 0},
        {OP(MIN, F32, F32, .flags = FLAG_XOR_SIGN), {ONE, 0xc0000000}, 0xbf800000},
        {OP(COPY_SIGN, F32, F32), {0x80000000, TWO}, 0xc0000000},
        {OP(COMPARE, PRED, F32, .mode = COMPARE_NE), {NOT_A_NUMBER, ONE}, 0},
        {OP(COMPARE, PRED, F32, .mode = COMPARE_LTU), {NOT_A_NUMBER, ONE}, 1},
        {OP(COMPARE, PRED, F32, .mode = COMPARE_EQ, .flags = FLAG_FLUSH), {1, 0}, 1},
        {OP(TEST_FLOAT, PRED, F32, .mode = TEST_NORMAL), {0}, 1},
        {OP(TEST_FLOAT, PRED, F64, .mode = TEST_SUBNORMAL), {1}, 1},
        {OP(EXP2, F32, F32, .flags = FLAG_APPROXIMATE), {TWO}, 0x40800000},
        {OP(LOG2, F32, F32, .flags = FLAG_APPROXIMATE), {0}, 0xff800000},
        {OP(RSQRT, F32, F32, .flags = FLAG_APPROXIMATE), {0x40800000}, 0x3f000000},
        {OP(CONVERT, S32, F32, .rounding = ROUND_ZERO), {0x4f800000}, 0x7fffffff},
        {OP(CONVERT, U32, F32, .rounding = ROUND_DOWN), {0xbf800000}, 0},
        {OP(CONVERT, U64, F32, .rounding = ROUND_ZERO), {INFINITE}, UINT64_MAX},
        {OP(CONVERT, S32, F32, .rounding = ROUND_NEAREST), {0x40200000}, 2},
        {OP(CONVERT, S32, F32, .rounding = ROUND_UP), {1}, 1},
        {OP(CONVERT, S32, F32, .rounding = ROUND_UP, .flags = FLAG_FLUSH), {1}, 0},
        {OP(CONVERT, S32, F32, .rounding = ROUND_ZERO), {NOT_A_NUMBER}, 0},
        {OP(CONVERT, S64, F32, .rounding = ROUND_ZERO), {NOT_A_NUMBER}, TOP},
        {OP(CONVERT, F32, F32, .rounding = ROUND_DOWN, .flags = FLAG_TO_INTEGRAL), {0xbf000000}, 0xbf800000},
        {OP(CONVERT, F16, F32, .rounding = ROUND_NEAREST, .flags = FLAG_FINITE), {INFINITE}, 0x7bff},
        {OP(CONVERT, F32, F16, .flags = FLAG_FLUSH), {1}, 0x33800000},
    };
    check(CASES, COUNT_OF(CASES));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_wraps_or_saturates),
        cmocka_unit_test(division_never_traps),
        cmocka_unit_test(shift_counts_clamp),
        cmocka_unit_test(bits_are_moved_and_counted),
        cmocka_unit_test(comparisons_and_conversions_follow_the_source_type),
        cmocka_unit_test(atomics_combine_with_the_old_value),
        cmocka_unit_test(float_modifiers_and_special_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
