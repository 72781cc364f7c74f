// Modular ranges against the machine at 8 bits: every range where there is one, and every pair of values in ranges that
// start and end at the edges where there are two.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/arena.h"
#include "domain/modular.h"

enum { BITS = 8, VALUES = 1 << BITS };

static const int STARTS[] = {-300, -256, -129, -128, -127, -65, -17, -2,  -1,  0,
                             1,    2,    3,    8,    63,   126, 127, 128, 250, 255};
static const int LENGTHS[] = {0, 1, 2, 5, 16, 100, 127, 128, 254, 255};

enum { RANGES = COUNT_OF(STARTS) * COUNT_OF(LENGTHS) };

typedef struct {
    uint64_t words[VALUES / 64];
} ByteSet;

static Range sample(size_t index)
{
    int start = STARTS[index / COUNT_OF(LENGTHS)];
    return (Range){start, start + LENGTHS[index % COUNT_OF(LENGTHS)]};
}

static void set_add(ByteSet *set, uint8_t byte)
{
    set->words[byte / 64] |= UINT64_C(1) << byte % 64;
}

static bool has_member(Range range, Wide value, unsigned bits)
{
    return ((value - range.low) & (wide_power(bits) - 1)) <= range.high - range.low;
}

static bool covers(Range range, const ByteSet *set, unsigned bits)
{
    for (unsigned byte = 0; byte < VALUES; byte++)
        if (set->words[byte / 64] >> byte % 64 & 1 && !has_member(range, byte, bits)) return false;
    return true;
}

static void reading_and_reducing_keep_every_member(void **state)
{
    (void)state;
    for (int low = -VALUES; low < VALUES; low++)
        for (int high = low; high < low + VALUES; high++) {
            Range range = {low, high}, reduced = modular_reduce(range, BITS);
            Range as_signed = modular_read(range, BITS, true), as_unsigned = modular_read(range, BITS, false);
            assert_true(reduced.high - reduced.low == high - low &&
                        range_contains(range_of_type(BITS, true), range_of_constant(reduced.low)));
            bool holds = true;
            for (int value = low; value <= high; value++)
                holds &= has_member(reduced, value, BITS) &&
                         range_contains(as_signed, range_of_constant((int8_t)value)) &&
                         range_contains(as_unsigned, range_of_constant((uint8_t)value));
            assert_true(holds);
        }
}

static void a_meet_keeps_what_both_have(void **state)
{
    (void)state;
    for (size_t i = 0; i < RANGES; i++)
        for (size_t k = 0; k < RANGES; k++) {
            Range a = sample(i), b = sample(k), both = modular_meet(a, b, BITS);
            bool holds = both.high - both.low <= wide_min(a.high - a.low, b.high - b.low);
            for (int value = 0; value < VALUES; value++)
                holds &= !has_member(a, value, BITS) || !has_member(b, value, BITS) || has_member(both, value, BITS);
            assert_true(holds);
        }
}

// Returns how many of the answers were narrower than the whole type.
static unsigned check_operation(Operation operation)
{
    static ByteSet results[VALUES];
    unsigned bits = type_bits(operation.type), informative = 0;
    for (size_t k = 0; k < RANGES; k++) {
        Range b = sample(k);
        // A shift's count has 32 bits, so its range does not wrap at 8.
        if (type_bits(operation_source_type(operation, 1)) > BITS && (b.low < 0 || b.high >= VALUES)) continue;
        for (unsigned x = 0; x < VALUES; x++) {
            results[x] = (ByteSet){0};
            for (Wide y = b.low; y <= b.high; y++)
                set_add(&results[x],
                        (uint8_t)operation_evaluate(operation, (uint64_t[MAX_PURE_SOURCES]){x, (uint8_t)y}));
        }
        for (size_t i = 0; i < RANGES; i++) {
            Range a = sample(i), range = modular_transfer(operation, (Range[MAX_PURE_SOURCES]){a, b});
            if (modular_is_any(range, bits)) continue;
            ByteSet all = {0};
            for (Wide x = a.low; x <= a.high; x++)
                for (size_t word = 0; word < COUNT_OF(all.words); word++)
                    all.words[word] |= results[(uint8_t)x].words[word];
            if (!covers(range, &all, bits))
                fail_msg("%s.%s of [%d, %d] and [%d, %d]", OP_FACTS[operation.op].name,
                         TYPE_FACTS[operation.from].spelling, (int)a.low, (int)a.high, (int)b.low, (int)b.high);
            informative++;
        }
    }
    return informative;
}

static void each_operation_holds_every_result(void **state)
{
    (void)state;
    static const Op TESTED[] = {OP_ADD, OP_SUB, OP_MUL, OP_MUL_HIGH, OP_DIV, OP_REM, OP_MIN,
                                OP_MAX, OP_AND, OP_OR,  OP_XOR,      OP_SHL, OP_SHR};
    static const Comparison COMPARISONS[] = {COMPARE_EQ, COMPARE_NE, COMPARE_LT, COMPARE_LE, COMPARE_GT, COMPARE_GE};
    for (int is_signed = 0; is_signed < 2; is_signed++) {
        Type type = integer_type(BITS, is_signed);
        for (size_t i = 0; i < COUNT_OF(TESTED); i++)
            assert_true(check_operation(plain_operation(TESTED[i], type)) > 1000);
        for (size_t i = 0; i < COUNT_OF(COMPARISONS); i++)
            assert_true(check_operation(comparing_operation(COMPARISONS[i], type)) > 1000);
    }
    assert_true(check_operation(plain_operation(OP_ABS, TYPE_S8)) > 1000);
}

static void resizing_and_choosing_hold_every_result(void **state)
{
    (void)state;
    for (size_t i = 0; i < RANGES; i++) {
        Range arguments[MAX_PURE_SOURCES] = {sample(i), {77, 77}, {0, 1}};
        Range zeros = modular_transfer(converting_operation(OP_WIDEN, TYPE_U16, TYPE_U8), arguments);
        Range signs = modular_transfer(converting_operation(OP_WIDEN, TYPE_U16, TYPE_S8), arguments);
        Range cut = modular_transfer(converting_operation(OP_NARROW, TYPE_U8, TYPE_U16), arguments);
        Range either = modular_transfer(plain_operation(OP_SELECT, TYPE_U8), arguments);
        assert_true(has_member(either, 77, BITS));
        for (Wide x = arguments->low; x <= arguments->high; x++)
            assert_true(has_member(zeros, (uint8_t)x, 16) && has_member(signs, (int8_t)x, 16) &&
                        has_member(cut, x, BITS) && has_member(either, x, BITS));
    }
}

static void a_comparison_rules_out_no_value_that_passes(void **state)
{
    (void)state;
    static const Comparison COMPARISONS[] = {COMPARE_EQ, COMPARE_NE, COMPARE_LT, COMPARE_LE};
    for (size_t pair = 0; pair < (size_t)RANGES * RANGES; pair++) {
        Range own = sample(pair / RANGES), other = sample(pair % RANGES);
        for (size_t i = 0; i < 2 * COUNT_OF(COMPARISONS); i++) {
            Comparison comparison = COMPARISONS[i / 2];
            Range left = range_under_comparison(comparison, (int)(i % 2), own, other);
            // Each value that is ruled out must fail against every value of the other side.
            for (int x = (int)own.low; x <= own.high; x++) {
                if (x >= left.low && x <= left.high) continue;
                Wide room = i % 2 ? x - other.low : other.high - x;
                bool can_pass = comparison == COMPARE_EQ   ? range_contains(other, range_of_constant(x))
                                : comparison == COMPARE_NE ? x != other.low || x != other.high
                                                           : room >= (comparison == COMPARE_LT);
                if (can_pass) fail_msg("comparison %d, side %zu, rules out %d", comparison, i % 2, x);
            }
        }
    }
    assert_true(range_under_comparison(COMPARE_LT, 0, (Range){0, 255}, (Range){3, 9}).high == 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_and_reducing_keep_every_member),
        cmocka_unit_test(a_meet_keeps_what_both_have),
        cmocka_unit_test(each_operation_holds_every_result),
        cmocka_unit_test(resizing_and_choosing_hold_every_result),
        cmocka_unit_test(a_comparison_rules_out_no_value_that_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
