// The search's short cut gives what exact arithmetic does, wherever it applies.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "ir/code/ordinary.h"

static const int64_t EDGES[] = {0,          1,
                                -1,         5,
                                31,         32,
                                63,         64,
                                -16,        INT16_MAX,
                                UINT16_MAX, INT32_MAX,
                                INT32_MIN,  INT64_C(1) << 31,
                                UINT32_MAX, INT64_C(1) << 32,
                                INT64_MAX,  INT64_MIN};

static bool takes_short_cut(Operation operation, int64_t x, int64_t y, bool is_constant)
{
    unsigned last = (unsigned)OP_FACTS[operation.op].sources - 1, bits = type_bits(operation_source_type(operation, 1));
    Shadowed sources[MAX_PURE_SOURCES] = {shadowed_number(x, type_bits(operation.from))}, quick;
    sources[0].flags = SHADOW_BLOCK_X;
    if (last)
        sources[1] = is_constant ? shadowed_constant((uint64_t)y & low_mask(bits), bits) : shadowed_number(y, bits);
    if (!evaluate_ordinary(operation, sources, &sources[last], &quick)) return false;
    Shadowed full = exact_evaluate(operation, sources, false, 1);
    if (quick.exact != full.exact || quick.bits != full.bits || quick.cause != full.cause || quick.flags != full.flags)
        fail_msg("%s.%s of %ld and %ld", OP_FACTS[operation.op].name, TYPE_FACTS[operation.from].spelling, x, y);
    return true;
}

static void the_short_cut_changes_no_result(void **state)
{
    (void)state;
    static const Op OPERATIONS[] = {OP_ADD,     OP_SUB,   OP_MUL,    OP_AND, OP_OR,  OP_SHL,    OP_SHR,
                                    OP_COMPARE, OP_WIDEN, OP_NARROW, OP_DIV, OP_REM, OP_CONVERT};
    const size_t edges = COUNT_OF(EDGES);
    for (const Op *op = OPERATIONS; op < OPERATIONS + COUNT_OF(OPERATIONS); op++) {
        unsigned taken = 0;
        for (Type from = TYPE_B16; from <= TYPE_S64; from++) {
            Type type = *op == OP_COMPARE                      ? TYPE_PRED
                        : *op == OP_WIDEN || *op == OP_CONVERT ? TYPE_S64
                        : *op == OP_NARROW                     ? TYPE_U8
                                                               : from;
            for (size_t i = 0; i < edges * edges * 2 *
                                       (*op == OP_COMPARE ? COMPARE_GE + 1
                                        : *op == OP_AND   ? CUT_WRITTEN + 1
                                                          : 1);
                 i++) {
                Operation operation = converting_operation(*op, type, from);
                *(*op == OP_COMPARE ? &operation.mode : &operation.mark) = (uint8_t)(i / edges / edges / 2);
                taken += takes_short_cut(operation, EDGES[i % edges], EDGES[i / edges % edges], i / edges / edges % 2);
            }
        }
        assert_in_range(taken, 1000, UINT32_MAX);
    }
}

static void nor_that_of_logic(void **state)
{
    (void)state;
    static const Op OPERATIONS[] = {OP_NOT, OP_AND, OP_OR};
    for (size_t i = 0; i < COUNT_OF(OPERATIONS) * 4; i++)
        assert_true(takes_short_cut((Operation){(uint8_t)OPERATIONS[i / 4], TYPE_PRED, TYPE_PRED, .mode = 0}, i & 1,
                                    i >> 1 & 1, false));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_short_cut_changes_no_result),
                                       cmocka_unit_test(nor_that_of_logic)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
