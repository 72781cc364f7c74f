#include "domain/polynomial.h"

#define MAX_COEFFICIENT ((Wide)1 << 100)
// For the prover's inner loops: inlines every call, where the compiler would pass 128-bit numbers through memory.
#define FLATTEN __attribute__((flatten))

static bool monomial_multiply(Monomial a, Monomial b, Monomial *product)
{
    *product = a | b;
    if (!a || !b) return true;
    *product = 0;
    for (unsigned degree = 0; a || b; degree++) {
        if (degree == MAX_DEGREE) return false;
        Monomial *later = a > b ? &a : &b;
        *product |= monomial_of(monomial_first(*later)) >> ATOM_BITS * degree;
        *later = monomial_rest(*later);
    }
    return true;
}

bool monomial_divide(Monomial whole, Monomial factor, Monomial *quotient)
{
    *quotient = 0;
    unsigned degree = 0;
    for (; factor && whole >= factor; whole = monomial_rest(whole)) {
        if (monomial_first(whole) == monomial_first(factor))
            factor = monomial_rest(factor);
        else
            *quotient |= monomial_of(monomial_first(whole)) >> ATOM_BITS * degree++;
    }
    *quotient |= whole >> ATOM_BITS * degree;
    return !factor;
}

FLATTEN Range monomial_range(Monomial monomial, const Range *atom_ranges)
{
    if (!monomial) return range_of_constant(1);
    Range range = atom_ranges[monomial_first(monomial)];
    while ((monomial = monomial_rest(monomial))) range = range_multiply(range, atom_ranges[monomial_first(monomial)]);
    return range;
}

Polynomial polynomial_keep(Arena *arena, Polynomial a)
{
    return (Polynomial){arena_copy(arena, a.terms, a.count, sizeof(Summand)), a.count};
}

Polynomial polynomial_of_atom(Arena *arena, uint32_t atom)
{
    return polynomial_keep(arena, (Polynomial){&(Summand){monomial_of(atom), 1}, 1});
}

bool polynomial_equal(Polynomial a, Polynomial b)
{
    if (a.count != b.count) return false;
    for (uint32_t i = 0; i < a.count; i++)
        if (a.terms[i].monomial != b.terms[i].monomial || a.terms[i].coefficient != b.terms[i].coefficient)
            return false;
    return true;
}

bool polynomial_has_atom(Polynomial a, uint32_t atom)
{
    for (uint32_t i = 0; i < a.count; i++)
        for (Monomial rest = a.terms[i].monomial; rest; rest = monomial_rest(rest))
            if (monomial_first(rest) == atom) return true;
    return false;
}

FLATTEN Range polynomial_range(Polynomial a, const Range *atom_ranges)
{
    Range sum = range_of_constant(0);
    for (uint32_t i = 0; i < a.count; i++)
        sum = range_add(sum, range_scale(monomial_range(a.terms[i].monomial, atom_ranges), a.terms[i].coefficient));
    return sum;
}

static bool scale_coefficient(Wide a, Wide b, Wide *product)
{
    return wide_multiply(a, b, product) && -MAX_COEFFICIENT < *product && *product < MAX_COEFFICIENT;
}

static bool append(PolynomialBuffer *result, Monomial monomial, Wide coefficient)
{
    if (!coefficient) return true;
    if (result->count == MAX_TERMS) return false;
    result->terms[result->count++] = (Summand){monomial, coefficient};
    return true;
}

static bool append_scaled(PolynomialBuffer *result, Wide scale, const Summand *term)
{
    Wide coefficient;
    return scale_coefficient(scale, term->coefficient, &coefficient) && append(result, term->monomial, coefficient);
}

FLATTEN bool polynomial_combine(PolynomialBuffer *result, Wide scale, Polynomial a, Summand term, Polynomial b)
{
    result->count = 0;
    uint32_t i = 0;
    for (uint32_t k = 0; k < b.count; k++) {
        Monomial monomial;
        Wide from_a = 0, from_b;
        if (!monomial_multiply(term.monomial, b.terms[k].monomial, &monomial) ||
            !scale_coefficient(term.coefficient, b.terms[k].coefficient, &from_b))
            return false;
        for (; i < a.count && a.terms[i].monomial > monomial; i++)
            if (!append_scaled(result, scale, &a.terms[i])) return false;
        if (i < a.count && a.terms[i].monomial == monomial &&
            !scale_coefficient(scale, a.terms[i++].coefficient, &from_a))
            return false;
        if (!append(result, monomial, from_a + from_b)) return false;
    }
    for (; i < a.count; i++)
        if (!append_scaled(result, scale, &a.terms[i])) return false;
    return true;
}

static bool accumulate(PolynomialBuffer *sum, Summand term, Polynomial b)
{
    PolynomialBuffer next;
    if (!polynomial_combine(&next, 1, polynomial_view(sum), term, b)) return false;
    for (sum->count = 0; sum->count < next.count; sum->count++) sum->terms[sum->count] = next.terms[sum->count];
    return true;
}

bool polynomial_multiply(PolynomialBuffer *result, Polynomial a, Polynomial b)
{
    result->count = 0;
    for (uint32_t i = 0; i < b.count; i++)
        if (!accumulate(result, b.terms[i], a)) return false;
    return true;
}

bool polynomial_substitute(PolynomialBuffer *result, Polynomial a, uint32_t atom, Polynomial value)
{
    result->count = 0;
    for (uint32_t i = 0; i < a.count; i++) {
        Summand term = a.terms[i];
        Monomial rest, again;
        bool has_atom = monomial_divide(term.monomial, monomial_of(atom), &rest);
        if (has_atom && monomial_divide(rest, monomial_of(atom), &again)) return false;
        if (has_atom) term.monomial = rest;
        if (!accumulate(result, term, has_atom ? value : POLYNOMIAL_ONE)) return false;
    }
    return true;
}

bool polynomial_add_constant(PolynomialBuffer *a, Wide constant)
{
    Wide old = polynomial_constant_term(polynomial_view(a));
    if (old) a->count--;
    if (old + constant == 0) return true;
    if (a->count == MAX_TERMS || wide_abs(old + constant) >= MAX_COEFFICIENT) return false;
    a->terms[a->count++] = (Summand){0, old + constant};
    return true;
}

void polynomial_reduce(PolynomialBuffer *a)
{
    Wide content = 0; // the greatest common divisor of the coefficients, leaving out the constant term
    for (uint32_t i = 0; i < a->count && a->terms[i].monomial && content != 1; i++)
        content = wide_abs(a->terms[i].coefficient) == 1 ? 1 : wide_gcd(a->terms[i].coefficient, content);
    if (content <= 1) return;
    for (uint32_t i = 0; i < a->count; i++)
        a->terms[i].coefficient = wide_floor_divide(a->terms[i].coefficient, content);
    if (!a->terms[a->count - 1].coefficient) a->count--;
}

uint64_t polynomial_atom_bits(Polynomial a)
{
    uint64_t bits = 0;
    for (uint32_t i = 0; i < a.count; i++)
        for (Monomial rest = a.terms[i].monomial; rest; rest = monomial_rest(rest))
            bits |= UINT64_C(1) << monomial_first(rest) % 64;
    return bits;
}
