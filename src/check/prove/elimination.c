// Eliminates atoms from a polynomial, as Fourier-Motzkin does, to bound it by those that a whole block shares or that a
// user can name. Under `i < n`, eliminating `i` from `i * k` gives `n * k - k`.
#include "check/prove/prover.h"

enum { MAX_STEPS = 24 };

static uint32_t unwanted_atom(const Prover *prover, Monomial monomial, AtomFilter *is_wanted)
{
    for (; monomial; monomial = monomial_rest(monomial))
        if (!is_wanted(prover->symbolic, monomial_first(monomial))) return monomial_first(monomial);
    return NO_INDEX;
}

// The fact must lead with the atom, so that only earlier atoms take its place. A fact that bounds a whole sum, such
// as `i < n`, then cancels the rest of the sum too.
static bool cancel_by_fact(const Prover *prover, Polynomial a, Summand term, uint32_t atom, bool may_scale,
                           PolynomialBuffer *result)
{
    for (uint32_t i = 0; i < prover->facts.count; i++) {
        Fact fact = prover->facts.items[i].fact;
        Monomial cofactor;
        if (fact.kind != FACT_NOT_NEGATIVE || polynomial_is_constant(fact.polynomial)) continue;
        Summand lead = fact.polynomial.terms[0];
        if (monomial_first(lead.monomial) != atom || (lead.coefficient < 0) == (term.coefficient < 0) ||
            !monomial_divide(term.monomial, lead.monomial, &cofactor) ||
            monomial_range(cofactor, prover->ranges.items).low < 0)
            continue;
        Wide common = wide_gcd(term.coefficient, lead.coefficient), scale = wide_abs(lead.coefficient) / common;
        if ((may_scale || scale == 1) &&
            polynomial_combine(result, scale, a, (Summand){cofactor, wide_abs(term.coefficient) / common},
                               fact.polynomial))
            return true;
    }
    return false;
}

static bool cancel_by_range(const Prover *prover, Polynomial a, Summand term, uint32_t atom, PolynomialBuffer *result)
{
    Monomial cofactor;
    monomial_divide(term.monomial, monomial_of(atom), &cofactor);
    Range range = prover->ranges.items[atom];
    Wide bound = term.coefficient > 0 ? range.high : range.low;
    const Summand change[] = {{monomial_of(atom), -1}, {0, bound}};
    return wide_abs(bound) < RANGE_INFINITY && monomial_range(cofactor, prover->ranges.items).low >= 0 &&
           polynomial_combine(result, 1, a, (Summand){cofactor, term.coefficient}, (Polynomial){change, bound ? 2 : 1});
}

static bool eliminate(Prover *prover, Polynomial a, AtomFilter *is_wanted, bool may_scale, PolynomialBuffer *bound)
{
    if (!polynomial_combine(bound, 1, a, (Summand){0, 0}, (Polynomial){0})) return false;
    for (int step = 0; step < MAX_STEPS; step++) {
        uint32_t i = 0, atom = NO_INDEX;
        while (i < bound->count && (atom = unwanted_atom(prover, bound->terms[i].monomial, is_wanted)) == NO_INDEX) i++;
        if (atom == NO_INDEX) return true;
        PolynomialBuffer next;
        if (!cancel_by_fact(prover, polynomial_view(bound), bound->terms[i], atom, may_scale, &next) &&
            !cancel_by_range(prover, polynomial_view(bound), bound->terms[i], atom, &next))
            return false;
        *bound = next;
    }
    return false;
}

bool prover_bound_above(Prover *prover, Polynomial a, AtomFilter *is_wanted, bool may_scale, PolynomialBuffer *bound)
{
    ProverMark mark = prover_mark(prover);
    prover_define(prover, a);
    bool is_bounded = eliminate(prover, a, is_wanted, may_scale, bound);
    prover_restore(prover, mark);
    return is_bounded;
}
