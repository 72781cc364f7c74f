// Polynomial arithmetic against plain arithmetic, on seeded random polynomials at every small point.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "domain/polynomial.h"

enum { ATOMS = 3, ROUNDS = 400, LOW = -2, HIGH = 3, SIDE = HIGH - LOW + 1, POINTS = SIDE * SIDE * SIDE };

static const Polynomial ONE = {&(Summand){0, 1}, 1};

static int64_t draw(uint64_t *state, int64_t low, int64_t high)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return low + (int64_t)(*state >> 33) % (high - low + 1);
}

static PolynomialBuffer random_polynomial(uint64_t *state)
{
    PolynomialBuffer sum = {.count = 0}, term, next;
    for (int64_t terms = draw(state, 0, 3); terms > 0; terms--) {
        term = (PolynomialBuffer){{{0, draw(state, 1, 6)}}, 1};
        for (int64_t degree = draw(state, 0, 2); degree > 0; degree--) {
            Summand atom = {monomial_of((uint32_t)draw(state, 0, ATOMS - 1)), 1};
            assert_true(polynomial_multiply(&next, polynomial_view(&term), (Polynomial){&atom, 1}));
            term = next;
        }
        assert_true(polynomial_combine(&next, 1, polynomial_view(&sum), (Summand){0, draw(state, 0, 1) * 2 - 1},
                                       polynomial_view(&term)));
        sum = next;
    }
    return sum;
}

static void set_point(int number, int64_t *point)
{
    for (int atom = 0; atom < ATOMS; atom++, number /= SIDE) point[atom] = LOW + number % SIDE;
}

static int64_t value_at(const PolynomialBuffer *a, const int64_t *point)
{
    int64_t sum = 0;
    for (uint32_t i = 0; i < a->count; i++) {
        int64_t product = (int64_t)a->terms[i].coefficient;
        assert_true(product != 0 && (i == 0 || a->terms[i - 1].monomial > a->terms[i].monomial));
        for (Monomial rest = a->terms[i].monomial; rest; rest = monomial_rest(rest))
            product *= point[monomial_first(rest)];
        sum += product;
    }
    return sum;
}

static void sums_and_products_agree_with_arithmetic(void **unused)
{
    (void)unused;
    uint64_t state = 1;
    int64_t point[ATOMS];
    for (int round = 0; round < ROUNDS; round++) {
        PolynomialBuffer a = random_polynomial(&state), b = random_polynomial(&state), combined, product;
        assert_true(
            polynomial_combine(&combined, 3, polynomial_view(&a), (Summand){monomial_of(1), -2}, polynomial_view(&b)));
        assert_true(polynomial_multiply(&product, polynomial_view(&a), polynomial_view(&b)));
        for (int i = 0; i < POINTS; i++) {
            set_point(i, point);
            assert_int_equal(value_at(&combined, point), 3 * value_at(&a, point) - 2 * point[1] * value_at(&b, point));
            assert_int_equal(value_at(&product, point), value_at(&a, point) * value_at(&b, point));
        }
    }
}

static void substitution_puts_the_value_in_the_atoms_place(void **unused)
{
    (void)unused;
    uint64_t state = 2;
    int64_t point[ATOMS];
    int done = 0;
    for (int round = 0; round < ROUNDS; round++) {
        PolynomialBuffer a = random_polynomial(&state), value = random_polynomial(&state), result;
        if (!polynomial_substitute(&result, polynomial_view(&a), 1, polynomial_view(&value))) continue;
        done++;
        for (int i = 0; i < POINTS; i++) {
            set_point(i, point);
            int64_t substituted = value_at(&result, point);
            point[1] = value_at(&value, point);
            assert_int_equal(substituted, value_at(&a, point));
        }
    }
    assert_true(done > ROUNDS / 2);
}

static void ranges_hold_every_value_and_reducing_keeps_the_sign(void **unused)
{
    (void)unused;
    const Range ranges[ATOMS] = {{LOW, HIGH}, {LOW, HIGH}, {LOW, HIGH}};
    uint64_t state = 3;
    int64_t point[ATOMS];
    for (int round = 0; round < ROUNDS; round++) {
        PolynomialBuffer a = random_polynomial(&state), reduced = a;
        polynomial_reduce(&reduced);
        Range range = polynomial_range(polynomial_view(&a), ranges);
        for (int i = 0; i < POINTS; i++) {
            set_point(i, point);
            assert_true(range_contains(range, range_of_constant(value_at(&a, point))));
            assert_int_equal(value_at(&reduced, point) >= 0, value_at(&a, point) >= 0);
        }
    }
}

static void what_is_too_large_is_refused(void **unused)
{
    (void)unused;
    PolynomialBuffer power = {{{0, 1}}, 1}, next;
    for (int degree = 1; degree <= MAX_DEGREE; degree++) {
        assert_true(polynomial_combine(&next, 0, ONE, (Summand){monomial_of(7), 1}, polynomial_view(&power)));
        power = next;
    }
    assert_false(polynomial_combine(&next, 0, ONE, (Summand){monomial_of(7), 1}, polynomial_view(&power)));
    assert_false(polynomial_combine(&next, wide_power(60), (Polynomial){&(Summand){0, wide_power(60)}, 1},
                                    (Summand){0, 1}, ONE));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_and_products_agree_with_arithmetic),
        cmocka_unit_test(substitution_puts_the_value_in_the_atoms_place),
        cmocka_unit_test(ranges_hold_every_value_and_reducing_keeps_the_sign),
        cmocka_unit_test(what_is_too_large_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
