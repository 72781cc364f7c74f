// Proves that a polynomial is a multiple of a power of two, by cancelling its terms against the equations in the
// context. Under `n % 4 == 0`, that is `n == 4 * q`, the offset `4 * n * row` is `16 * q * row`.
#include "check/prove/prover.h"

enum { MAX_DEPTH = 5, STEPS = 200 };

// `a` modulo the alignment: drops the terms that are multiples already, and folds those that have only one value.
static bool reduce(const Prover *prover, Polynomial a, Wide alignment, PolynomialBuffer *rest)
{
    Wide constant = 0;
    rest->count = 0;
    for (uint32_t i = 0; i < a.count; i++) {
        Summand term = {a.terms[i].monomial, a.terms[i].coefficient & (alignment - 1)};
        Range range = monomial_range(term.monomial, prover->ranges.items);
        if (!term.coefficient ||
            wide_power(symbolic_trailing_zeros(prover->symbolic, (Polynomial){&term, 1})) >= alignment)
            continue;
        if (range.low == range.high)
            constant += term.coefficient * (range.low & (alignment - 1));
        else
            rest->terms[rest->count++] = term;
    }
    return polynomial_add_constant(rest, constant & (alignment - 1));
}

// A k for which k * coefficient leaves the same remainder as `wanted`, or 0.
static Wide solve(Wide coefficient, Wide wanted, Wide alignment)
{
    for (Wide k = 1; k < alignment; k++)
        if (!((k * (coefficient & (alignment - 1)) - wanted) & (alignment - 1))) return k;
    return 0;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static bool derive(Prover *prover, Polynomial a, Wide alignment, int depth)
{
    PolynomialBuffer goal, next;
    if (!reduce(prover, a, alignment, &goal)) return false;
    if (!goal.count) return true;
    prover->steps++;
    if (!depth || --prover->budget < 0 || !goal.terms[0].monomial) return false;
    Summand term = goal.terms[0];
    for (uint32_t i = 0; i < prover->facts.count; i++) {
        KnownFact *known = &prover->facts.items[i];
        Polynomial equation = known->fact.polynomial;
        for (uint32_t t = 0; known->fact.kind == FACT_ZERO && known->uses < 2 && t < equation.count; t++) {
            Monomial cofactor;
            if (!equation.terms[t].monomial || !monomial_divide(term.monomial, equation.terms[t].monomial, &cofactor))
                continue;
            Wide k = solve(equation.terms[t].coefficient, term.coefficient, alignment);
            if (!k || !polynomial_combine(&next, 1, polynomial_view(&goal), (Summand){cofactor, -k}, equation))
                continue;
            known->uses++;
            bool shown = derive(prover, polynomial_view(&next), alignment, depth - 1);
            known->uses--;
            if (shown) return true;
        }
    }
    return false;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_SPLITS
static bool prove(Prover *prover, Polynomial a, Wide alignment, Splits split, unsigned max_splits)
{
    PolynomialBuffer goal;
    prover_define(prover, a);
    if (prover->is_contradictory) return true;
    prover->budget = STEPS;
    for (int depth = 1; depth <= MAX_DEPTH; depth += 2)
        if (derive(prover, a, alignment, depth)) return true;
    if (split.count == max_splits || !reduce(prover, a, alignment, &goal)) return false;
    uint32_t atom = prover_atom_to_split(prover, polynomial_view(&goal), split);
    // A guard's atom may settle it too: in `n = is_aligned ? count : 0; if (i < n)`, the unaligned case is refuted.
    for (uint32_t i = 0; atom == NO_INDEX && i < prover->facts.count; i++)
        atom = prover_atom_to_split(prover, prover->facts.items[i].fact.polynomial, split);
    if (atom == NO_INDEX) return false;
    split.atoms[split.count++] = atom;
    bool shown = true;
    for (uint32_t i = 0; shown && i < prover->symbolic->atoms.items[atom].cases.count; i++) {
        ProverMark mark = prover_mark(prover);
        PolynomialBuffer in_case;
        Polynomial next = prover_assume_case(prover, atom, i, polynomial_view(&goal), &in_case);
        shown = prover_refutes(prover, mark) || prove(prover, next, alignment, split, max_splits);
        prover_restore(prover, mark);
    }
    return shown;
}

bool prover_shows_multiple(Prover *prover, Polynomial a, unsigned alignment, Effort effort)
{
    ProverMark mark = prover_mark(prover);
    bool shown = prove(prover, a, alignment, (Splits){0}, effort == EFFORT_FULL ? MAX_SPLITS : 0);
    prover_restore(prover, mark);
    return shown;
}
