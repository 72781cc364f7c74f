// Known bits against concrete arithmetic: every pair of 8-bit patterns of 0, 1 and unknown, at the bottom of the
// word and, for the rules with carries, at its top too.
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "domain/known_bits.h"

enum { PATTERNS = 6561, TOP_BYTE = 56 };

typedef enum { ADD, SUBTRACT, MULTIPLY, AND, OR, XOR } Kind;

// Pattern number n has its bits as the digits of n in base 3, where 2 is unknown. So a pattern with an unknown bit is
// the union of two earlier ones, `stride` and twice `stride` before it.
typedef struct {
    KnownBits known;
    unsigned stride; // 0 for a constant
} Pattern;

typedef struct {
    Pattern patterns[PATTERNS];
    KnownBits truth[PATTERNS];
} Tables;

static KnownBits known_multiple_of_power(unsigned exponent)
{
    return (KnownBits){low_mask(exponent), 0};
}

static bool known_contains(KnownBits known, uint64_t value)
{
    return !(value & known.zeros) && !(~value & known.ones);
}

static void fill_patterns(Pattern *patterns, unsigned shift)
{
    for (unsigned n = 0; n < PATTERNS; n++) {
        uint64_t ones = 0, unknown = 0;
        unsigned stride = 0;
        for (unsigned bit = 0, weight = 1; bit < 8; bit++, weight *= 3) {
            unsigned digit = n / weight % 3;
            if (digit == 1) ones |= UINT64_C(1) << (bit + shift);
            if (digit == 2) unknown |= UINT64_C(1) << (bit + shift), stride = weight;
        }
        patterns[n] = (Pattern){{~(ones | unknown), ones}, stride};
    }
}

static uint64_t concrete(Kind kind, uint64_t a, uint64_t b)
{
    switch (kind) {
    case ADD: return a + b;
    case SUBTRACT: return a - b;
    case MULTIPLY: return a * b;
    case AND: return a & b;
    case OR: return a | b;
    default: return a ^ b;
    }
}

static KnownBits abstract(Kind kind, KnownBits a, KnownBits b)
{
    switch (kind) {
    case ADD: return known_add(a, b);
    case SUBTRACT: return known_subtract(a, b);
    case MULTIPLY: return known_multiply(a, b);
    case AND: return known_and(a, b);
    case OR: return known_or(a, b);
    default: return known_xor(a, b);
    }
}

// Steps through the members of a pattern. Returns false after the last.
static bool next_member(KnownBits known, uint64_t *member)
{
    uint64_t unknown = ~(known.zeros | known.ones), choice = ((*member & unknown) - unknown) & unknown;
    *member = known.ones | choice;
    return choice != 0;
}

static KnownBits truth_with_constant(Kind kind, KnownBits a, uint64_t b)
{
    KnownBits truth = {UINT64_MAX, UINT64_MAX};
    uint64_t member = a.ones;
    do {
        uint64_t result = concrete(kind, member, b);
        truth = (KnownBits){truth.zeros & ~result, truth.ones & result};
    } while (next_member(a, &member));
    return truth;
}

// Every rule but the product's loses nothing.
static bool agrees(Kind kind, KnownBits result, KnownBits truth)
{
    if (kind != MULTIPLY) return result.zeros == truth.zeros && result.ones == truth.ones;
    return !(result.zeros & ~truth.zeros) && !(result.ones & ~truth.ones);
}

static void check_against_every_pattern(Kind kind, KnownBits a, Tables *tables)
{
    for (unsigned n = 0; n < PATTERNS; n++) {
        Pattern b = tables->patterns[n];
        if (b.stride) {
            KnownBits set = tables->truth[n - b.stride], clear = tables->truth[n - 2 * b.stride];
            tables->truth[n] = (KnownBits){set.zeros & clear.zeros, set.ones & clear.ones};
        } else {
            tables->truth[n] = truth_with_constant(kind, a, b.known.ones);
        }
        if (!agrees(kind, abstract(kind, a, b.known), tables->truth[n]))
            fail_msg("rule %d on (zeros %" PRIx64 ", ones %" PRIx64 ") and (zeros %" PRIx64 ", ones %" PRIx64 ")", kind,
                     a.zeros, a.ones, b.known.zeros, b.known.ones);
    }
}

static void check_every_pair(Kind kind, unsigned shift)
{
    Tables *tables = test_malloc(sizeof *tables);
    fill_patterns(tables->patterns, 0);
    Pattern *left = test_malloc(sizeof tables->patterns);
    fill_patterns(left, shift);
    // A product reaches the top byte when only one factor is there.
    if (kind != MULTIPLY) fill_patterns(tables->patterns, shift);
    for (unsigned n = 0; n < PATTERNS; n++) check_against_every_pattern(kind, left[n].known, tables);
    test_free(left);
    test_free(tables);
}

static void binary_rules_hold_in_the_lowest_byte(void **state)
{
    (void)state;
    for (Kind kind = ADD; kind <= XOR; kind++) check_every_pair(kind, 0);
}

static void rules_with_carries_hold_in_the_highest_byte(void **state)
{
    (void)state;
    for (Kind kind = ADD; kind <= MULTIPLY; kind++) check_every_pair(kind, TOP_BYTE);
}

static void check_unary_rules(KnownBits known, uint64_t member)
{
    assert_true(known_contains(known, member));
    assert_true(known_contains(known_not(known), ~member));
    assert_true(known_contains(known_join(known, known_constant(5)), member));
    assert_true(known_contains(known_join(known_constant(5), known), member));
    assert_true(known_contains(known_multiple_of_power(known_trailing_zeros(known)), member));
    for (unsigned count = 0; count < 64; count++) {
        uint64_t brought_in = ~(UINT64_MAX >> count);
        assert_true(known_contains(known_shift_left(known, count), member << count));
        assert_true(known_contains(known_shift_right(known, count), member >> count));
        assert_true(known_contains(known_shift_right(known, count), member >> count | brought_in));
        assert_true(known_contains(known_low_part(known, count), member ^ UINT64_MAX << count));
    }
}

static void unary_rules_hold(void **state)
{
    (void)state;
    Pattern *patterns = test_malloc(PATTERNS * sizeof *patterns);
    for (unsigned shift = 0; shift <= TOP_BYTE; shift += TOP_BYTE) {
        fill_patterns(patterns, shift);
        for (unsigned n = 0; n < PATTERNS; n++) {
            uint64_t member = patterns[n].known.ones;
            do check_unary_rules(patterns[n].known, member);
            while (next_member(patterns[n].known, &member));
        }
    }
    test_free(patterns);
}

static void a_product_keeps_the_alignment_of_both_factors(void **state)
{
    (void)state;
    KnownBits product = known_multiply(known_multiple_of_power(2), known_multiple_of_power(3));
    assert_int_equal(known_trailing_zeros(product), 5);
    assert_false(known_contains(product, 16));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binary_rules_hold_in_the_lowest_byte),
        cmocka_unit_test(rules_with_carries_hold_in_the_highest_byte),
        cmocka_unit_test(unary_rules_hold),
        cmocka_unit_test(a_product_keeps_the_alignment_of_both_factors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
