#include "check/prove/prover.h"

enum { MAX_CASES = 6, REFUTATION_DEPTH = 4, REFUTED_FACTS = 6 };

static const struct {
    int steps, depth;
    unsigned splits;
} EFFORTS[] = {[EFFORT_MINIMAL] = {24, 3, 0}, [EFFORT_QUICK] = {100, 5, 1}, [EFFORT_FULL] = {2500, 9, MAX_SPLITS}};

static bool derive(Prover *prover, Polynomial goal, int depth);

// The term with the lowest negative lower bound, or the leading one if none can be negative.
static Summand worst_term(const Prover *prover, Polynomial goal)
{
    Summand worst = goal.terms[0];
    Wide lowest = 0;
    for (uint32_t i = 0; i < goal.count && goal.terms[i].monomial; i++) {
        Wide low = polynomial_range((Polynomial){&goal.terms[i], 1}, prover->ranges.items).low;
        if (low < lowest) worst = goal.terms[i], lowest = low;
    }
    return worst;
}

// Given `known >= 0`, subtracts the multiple of `cofactor * known` that cancels `term`, and derives what is left.
// `matched` is the term's coefficient in `cofactor * known`. If the goal must be scaled for that, it gains `scale - 1`:
// for integers, `goal >= 0` is the same as `scale * goal + scale - 1 >= 0`.
// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static bool cancel(Prover *prover, Polynomial goal, Summand term, Polynomial known, Wide matched, Monomial cofactor,
                   int depth)
{
    Wide common = wide_gcd(term.coefficient, matched), scale = wide_abs(matched) / common;
    Wide factor = (matched < 0 ? term.coefficient : -term.coefficient) / common;
    PolynomialBuffer rest;
    if (!polynomial_combine(&rest, scale, goal, (Summand){cofactor, factor}, known) ||
        !polynomial_add_constant(&rest, scale - 1))
        return false;
    polynomial_reduce(&rest);
    return derive(prover, polynomial_view(&rest), depth - 1);
}

// A fact that bounds x * y from above bounds x too, if y is at least `least`, which is 1 or more.
static bool weaken_product(const Prover *prover, Polynomial known, Summand product, Monomial factor, Wide least,
                           PolynomialBuffer *weaker)
{
    if (product.coefficient > 0 || least > INT32_MAX || monomial_range(factor, prover->ranges.items).low < 0)
        return false;
    const Summand surplus[] = {{product.monomial, 1}, {factor, -least}};
    return polynomial_combine(weaker, 1, known, (Summand){0, -product.coefficient}, (Polynomial){surplus, 2});
}

// The fact bounds the term only in a product, as `q * d <= n` bounds a quotient q. With `factor >= 1`, the goal is the
// same as `factor * (goal + 1) - 1 >= 0`, which has that product.
// NOLINTNEXTLINE(misc-no-recursion)
static bool cancel_in_multiple(Prover *prover, Polynomial goal, Summand term, Polynomial known, Summand product,
                               Monomial factor, int depth)
{
    PolynomialBuffer strict, scaled;
    return polynomial_affine(&strict, 1, goal, 1) &&
           polynomial_combine(&scaled, -1, POLYNOMIAL_ONE, (Summand){factor, 1}, polynomial_view(&strict)) &&
           cancel(prover, polynomial_view(&scaled), (Summand){product.monomial, term.coefficient}, known,
                  product.coefficient, 0, depth);
}

// NOLINTNEXTLINE(misc-no-recursion)
static bool cancel_by_fact(Prover *prover, Polynomial goal, Summand term, Fact fact, int depth)
{
    for (uint32_t i = 0; i < fact.polynomial.count && fact.polynomial.terms[i].monomial; i++) {
        Summand own = fact.polynomial.terms[i];
        Monomial cofactor;
        PolynomialBuffer weaker;
        bool agrees = (own.coefficient < 0) == (term.coefficient < 0);
        if (monomial_divide(term.monomial, own.monomial, &cofactor)) {
            bool is_usable =
                fact.kind == FACT_ZERO || (agrees && monomial_range(cofactor, prover->ranges.items).low >= 0);
            if (is_usable && cancel(prover, goal, term, fact.polynomial, own.coefficient, cofactor, depth)) return true;
        } else if (agrees && monomial_divide(own.monomial, term.monomial, &cofactor)) {
            Wide least = monomial_range(cofactor, prover->ranges.items).low;
            if (least < 1) continue;
            if (weaken_product(prover, fact.polynomial, own, term.monomial, least, &weaker) &&
                cancel(prover, goal, term, polynomial_view(&weaker), own.coefficient * least, 0, depth))
                return true;
            if (cancel_in_multiple(prover, goal, term, fact.polynomial, own, cofactor, depth)) return true;
        }
    }
    return false;
}

// Replaces one factor of the term, or all of it, by the end of its range.
// NOLINTNEXTLINE(misc-no-recursion)
static bool cancel_by_range(Prover *prover, Polynomial goal, Summand term, int depth)
{
    Wide sign = term.coefficient < 0 ? -1 : 1;
    for (Monomial rest = monomial_rest(term.monomial) ? term.monomial : 0;; rest = monomial_rest(rest)) {
        Monomial part = rest ? monomial_of(monomial_first(rest)) : term.monomial, cofactor;
        monomial_divide(term.monomial, part, &cofactor);
        Range range = monomial_range(part, prover->ranges.items);
        Wide bound = sign < 0 ? range.high : range.low;
        const Summand known[] = {{part, sign}, {0, -sign * bound}};
        if (wide_abs(bound) < RANGE_INFINITY && monomial_range(cofactor, prover->ranges.items).low >= 0 &&
            cancel(prover, goal, term, (Polynomial){known, bound ? 2 : 1}, sign, cofactor, depth))
            return true;
        if (!rest) return false;
    }
}

// Whether `goal >= 0` follows in at most `depth` cancellations.
// NOLINTNEXTLINE(misc-no-recursion)
static bool derive(Prover *prover, Polynomial goal, int depth)
{
    Range range = polynomial_range(goal, prover->ranges.items);
    if (range.low >= 0) return true;
    prover->steps++;
    if (--prover->budget < 0 || range.high < 0 || !depth) return false;
    Summand term = worst_term(prover, goal);
    uint64_t atoms = polynomial_atom_bits((Polynomial){&term, 1});
    for (uint32_t i = 0; i < prover->facts.count && prover->budget > 0; i++) {
        KnownFact *known = &prover->facts.items[i];
        // A fact serves once in a derivation, or twice for a product, where each use has another cofactor.
        if (!(known->atoms & atoms) || known->fact.kind == FACT_NOT_ZERO ||
            known->uses > (monomial_rest(term.monomial) != 0))
            continue;
        known->uses++;
        bool shown = cancel_by_fact(prover, goal, term, known->fact, depth);
        known->uses--;
        if (shown) return true;
    }
    return cancel_by_range(prover, goal, term, depth);
}

// Iterative deepening, since most proofs are short and a wrong first step can use up the budget.
static bool derive_deepening(Prover *prover, Polynomial goal, int max_depth, int steps)
{
    prover->budget = steps;
    for (int depth = 1; depth <= max_depth && prover->budget > 0; depth += depth < 3 ? 1 : 2)
        if (derive(prover, goal, depth)) return true;
    return false;
}

// Whether `sign * a >= gap` follows, with no case split.
static bool shows_not_negative(Prover *prover, Polynomial a, Wide sign, Wide gap, int steps)
{
    PolynomialBuffer goal;
    return polynomial_affine(&goal, sign, a, -gap) &&
           derive_deepening(prover, polynomial_view(&goal), REFUTATION_DEPTH, steps);
}

bool prover_refutes(Prover *prover, ProverMark mark)
{
    int steps = EFFORTS[EFFORT_QUICK].steps;
    for (uint32_t i = mark.facts;
         !prover->is_contradictory && i < prover->facts.count && i < mark.facts + REFUTED_FACTS; i++) {
        Fact fact = prover->facts.items[i].fact;
        if (fact.kind != FACT_NOT_ZERO && shows_not_negative(prover, fact.polynomial, -1, 1, steps)) return true;
        if (fact.kind == FACT_ZERO && shows_not_negative(prover, fact.polynomial, 1, 1, steps)) return true;
    }
    return prover->is_contradictory;
}

// Turns `a != 0` into `a >= 1` where more than intervals are needed to see that a is not negative.
static void sharpen_inequations(Prover *prover, Polynomial goal)
{
    uint64_t atoms = polynomial_atom_bits(goal);
    Facts sharper = {0};
    for (uint32_t i = 0; i < prover->facts.count; i++) {
        KnownFact known = prover->facts.items[i];
        for (Wide sign = 1; known.fact.kind == FACT_NOT_ZERO && known.atoms & atoms && sign >= -1; sign -= 2) {
            if (!shows_not_negative(prover, known.fact.polynomial, sign, 0, EFFORTS[EFFORT_MINIMAL].steps)) continue;
            Polynomial zero = {0};
            symbolic_state_order(prover->symbolic, &sharper, sign > 0 ? known.fact.polynomial : zero,
                                 sign > 0 ? zero : known.fact.polynomial, 1);
            break;
        }
    }
    prover_assume(prover, &sharper);
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_SPLITS
static bool prove(Prover *prover, Polynomial goal, Effort effort, Splits split)
{
    prover_define(prover, goal);
    if (effort != EFFORT_MINIMAL) sharpen_inequations(prover, goal);
    int steps = EFFORTS[effort].steps / (int)(1 + split.count);
    if (prover->is_contradictory || derive_deepening(prover, goal, EFFORTS[effort].depth, steps)) return true;
    if (split.count == EFFORTS[effort].splits) return false;
    uint32_t atom = prover_atom_to_split(prover, goal, split);
    if (atom == NO_INDEX || prover->symbolic->atoms.items[atom].cases.count > MAX_CASES) return false;
    split.atoms[split.count++] = atom;
    bool shown = true;
    for (uint32_t i = 0; shown && i < prover->symbolic->atoms.items[atom].cases.count; i++) {
        ProverMark mark = prover_mark(prover);
        PolynomialBuffer in_case;
        shown = prove(prover, prover_assume_case(prover, atom, i, goal, &in_case), effort, split) ||
                (effort == EFFORT_FULL && prover_refutes(prover, mark));
        prover_restore(prover, mark);
    }
    return shown;
}

bool prover_shows_within(Prover *prover, Polynomial a, Range range, Effort effort)
{
    ProverMark mark = prover_mark(prover);
    bool shown = true;
    for (Wide sign = 1; shown && sign >= -1; sign -= 2) {
        Wide bound = sign > 0 ? range.low : -range.high;
        PolynomialBuffer goal;
        if (bound <= -RANGE_INFINITY) continue;
        shown = polynomial_affine(&goal, sign, a, -bound);
        if (shown) polynomial_reduce(&goal);
        shown = shown && (symbolic_range(prover->symbolic, polynomial_view(&goal)).low >= 0 ||
                          prove(prover, polynomial_view(&goal), effort, (Splits){0}));
        prover_restore(prover, mark);
    }
    return shown;
}
