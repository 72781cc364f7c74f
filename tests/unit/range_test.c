// Ranges against concrete arithmetic. Every 8-bit range meets, as either operand, every 8-bit constant and every
// range between two edges. With --all-pairs it meets every 8-bit range, which takes minutes.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "domain/range.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
// Stands for any number that is too large to hold, and so lies in unbounded ranges only.
#define BEYOND ((Wide)1 << 126)
#define NO_VALUES ((Range){BEYOND, -BEYOND})

enum { LOWEST = -128, HIGHEST = 127, VALUES = 256, MOST_RANGES = VALUES * (VALUES + 1) / 2 };

typedef enum { ADD, MULTIPLY, DIVIDE, REMAINDER, SHIFT_LEFT, SHIFT_RIGHT, MIN, MAX, AND, OR, XOR, KINDS } Kind;

static const struct {
    const char *name;
    Range (*apply)(Range, Range);
} RULES[KINDS] = {
    [ADD] = {"add", range_add},
    [MULTIPLY] = {"multiply", range_multiply},
    [DIVIDE] = {"divide", range_divide},
    [REMAINDER] = {"remainder", range_remainder},
    [SHIFT_LEFT] = {"shift_left", range_shift_left},
    [SHIFT_RIGHT] = {"shift_right", range_shift_right},
    [MIN] = {"min", range_min},
    [MAX] = {"max", range_max},
    [AND] = {"and", range_and},
    [OR] = {"or", range_or},
    [XOR] = {"xor", range_xor},
};

typedef struct {
    int low, high;
} Span;

// Sorted, so that the values of one range extend those of the one before.
typedef struct {
    Span spans[MOST_RANGES];
    size_t count;
} Partners;

static Wide saturated_product(Wide a, Wide b)
{
    Wide product;
    if (__builtin_mul_overflow(a, b, &product)) return (a < 0) != (b < 0) ? -BEYOND : BEYOND;
    return product;
}

static Range only(Wide value)
{
    return (Range){value, value};
}

static Range concrete(Kind kind, Wide a, Wide b)
{
    switch (kind) {
    case ADD: return only(a + b);
    case MULTIPLY: return only(saturated_product(a, b));
    case DIVIDE: return b ? only(a / b) : NO_VALUES;
    case REMAINDER: return b ? only(a % b) : NO_VALUES;
    case SHIFT_LEFT: return b < 0 ? NO_VALUES : only(saturated_product(a, (Wide)1 << (b < 126 ? b : 126)));
    case SHIFT_RIGHT: return b < 0 ? NO_VALUES : only(a >> (b < 127 ? b : 127));
    case MIN: return only(a < b ? a : b);
    case MAX: return only(a > b ? a : b);
    case AND: return only(a & b);
    case OR: return only(a | b);
    default: return only(a ^ b);
    }
}

static void extend(Range *hull, Range more)
{
    if (more.low < hull->low) hull->low = more.low;
    if (more.high > hull->high) hull->high = more.high;
}

static bool holds(Range range, Range values)
{
    if (values.low > values.high) return true;
    return (range.low <= values.low || range.low == -RANGE_INFINITY) &&
           (range.high >= values.high || range.high == RANGE_INFINITY);
}

static void check_rule(Kind kind, Range a, Range b, Range values)
{
    Range result = RULES[kind].apply(a, b);
    if (holds(result, values)) return;
    fail_msg("%s([%s, %s], [%s, %s]) = [%s, %s] leaves out part of [%s, %s]", RULES[kind].name, wide_text(a.low).text,
             wide_text(a.high).text, wide_text(b.low).text, wide_text(b.high).text, wide_text(result.low).text,
             wide_text(result.high).text, wide_text(values.low).text, wide_text(values.high).text);
}

// `with_value[y - LOWEST]` spans the results of all members of `range` with y.
static void check_against_partners(Kind kind, Range range, bool swapped, const Range *with_value,
                                   const Partners *partners)
{
    Range values = NO_VALUES;
    int next = LOWEST;
    for (size_t i = 0; i < partners->count; i++) {
        Span span = partners->spans[i];
        if (span.low == span.high) values = NO_VALUES, next = span.low;
        for (; next <= span.high; next++) extend(&values, with_value[next - LOWEST]);
        Range partner = {span.low, span.high};
        check_rule(kind, swapped ? partner : range, swapped ? range : partner, values);
    }
}

static void check_every_range(Kind kind, bool swapped, const Partners *partners)
{
    for (int low = LOWEST; low <= HIGHEST; low++) {
        Range with_value[VALUES];
        for (int y = 0; y < VALUES; y++) with_value[y] = NO_VALUES;
        for (int high = low; high <= HIGHEST; high++) {
            for (int y = LOWEST; y <= HIGHEST; y++)
                extend(&with_value[y - LOWEST], swapped ? concrete(kind, y, high) : concrete(kind, high, y));
            check_against_partners(kind, (Range){low, high}, swapped, with_value, partners);
        }
    }
}

static bool is_edge(int value)
{
    static const int EDGES[] = {LOWEST, -65, -8, -3, -1, 0, 1, 2, 7, 8, 64, HIGHEST};
    for (size_t i = 0; i < COUNT(EDGES); i++)
        if (EDGES[i] == value) return true;
    return false;
}

static void binary_rules_hold_at_8_bits(void **state)
{
    bool all_pairs = *(bool *)*state;
    Partners *partners = test_calloc(1, sizeof *partners);
    for (int low = LOWEST; low <= HIGHEST; low++)
        for (int high = low; high <= HIGHEST; high++)
            if (all_pairs || low == high || (is_edge(low) && is_edge(high)))
                partners->spans[partners->count++] = (Span){low, high};
    for (Kind kind = 0; kind < KINDS; kind++) {
        check_every_range(kind, false, partners);
        if (!all_pairs) check_every_range(kind, true, partners);
    }
    test_free(partners);
}

static void unary_rules_hold_at_8_bits(void **state)
{
    (void)state;
    for (int low = LOWEST; low <= HIGHEST; low++)
        for (int high = low; high <= HIGHEST; high++)
            for (int x = low; x <= high; x++) {
                Range range = {low, high};
                assert_true(holds(range_negate(range), only(-x)));
                assert_true(holds(range_abs(range), only(x < 0 ? -x : x)));
            }
}

// These only compare bounds, so four values give every order that two ranges can have.
static void join_and_meet_hold_in_every_order(void **state)
{
    (void)state;
    for (int code = 0; code < 4 * 4 * 4 * 4; code++) {
        Range a = {code & 3, code >> 2 & 3}, b = {code >> 4 & 3, code >> 6};
        if (a.low > a.high || b.low > b.high) continue;
        bool a_contains_b = true;
        for (int x = 0; x < 4; x++) {
            bool in_a = holds(a, only(x)), in_b = holds(b, only(x));
            if (in_a || in_b) assert_true(holds(range_join(a, b), only(x)));
            if (in_a && in_b) assert_true(holds(range_meet(a, b), only(x)));
            if (in_b && !in_a) a_contains_b = false;
        }
        assert_int_equal(range_contains(a, b), a_contains_b);
    }
}

// The first and the last lie beyond any bound.
#define POWER(exponent) ((Wide)1 << (exponent))
static const Wide LARGE[] = {
    -POWER(125), 1 - POWER(124), -POWER(123), -POWER(64),    -POWER(63), -POWER(31) - 1, -2,        -1, 0, 1, 3,
    100,         POWER(32) - 1,  POWER(63),   POWER(64) + 1, POWER(123), POWER(124) - 1, POWER(125)};

static Range large_range(size_t first, size_t last)
{
    return (Range){first ? wide_min(LARGE[first], RANGE_INFINITY - 1) : -RANGE_INFINITY,
                   last + 1 < COUNT(LARGE) ? wide_max(LARGE[last], 1 - RANGE_INFINITY) : RANGE_INFINITY};
}

static void check_large_range(Kind kind, size_t a_first, size_t a_last)
{
    for (size_t first = 0; first < COUNT(LARGE); first++) {
        Range values = NO_VALUES;
        for (size_t last = first; last < COUNT(LARGE); last++) {
            for (size_t i = a_first; i <= a_last; i++) extend(&values, concrete(kind, LARGE[i], LARGE[last]));
            check_rule(kind, large_range(a_first, a_last), large_range(first, last), values);
        }
    }
}

static void binary_rules_hold_for_large_and_unbounded_ranges(void **state)
{
    (void)state;
    for (Kind kind = 0; kind < KINDS; kind++)
        for (size_t first = 0; first < COUNT(LARGE); first++)
            for (size_t last = first; last < COUNT(LARGE); last++) check_large_range(kind, first, last);
}

// A rule that always gave RANGE_ALL would pass the tests above.
static void rules_are_tight_on_ordinary_indices(void **state)
{
    (void)state;
    static const Range EXPECTED[KINDS] = {
        [ADD] = {18, 34},         [MULTIPLY] = {32, 93},  [DIVIDE] = {5, 15}, [REMAINDER] = {0, 2},
        [SHIFT_LEFT] = {64, 248}, [SHIFT_RIGHT] = {2, 7}, [MIN] = {2, 3},     [MAX] = {16, 31},
        [AND] = {0, 3},           [OR] = {16, 31},        [XOR] = {0, 31},
    };
    for (Kind kind = 0; kind < KINDS; kind++)
        if (!range_contains(EXPECTED[kind], RULES[kind].apply((Range){16, 31}, (Range){2, 3})))
            fail_msg("%s is too wide", RULES[kind].name);
}

int main(int argc, char **argv)
{
    bool all_pairs = argc > 1 && strcmp(argv[1], "--all-pairs") == 0;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(binary_rules_hold_at_8_bits, &all_pairs),
        cmocka_unit_test(unary_rules_hold_at_8_bits),
        cmocka_unit_test(join_and_meet_hold_in_every_order),
        cmocka_unit_test(binary_rules_hold_for_large_and_unbounded_ranges),
        cmocka_unit_test(rules_are_tight_on_ordinary_indices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
