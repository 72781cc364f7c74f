#include "check/prove/context.h"

#include "check/prove/facts.h"

enum { MAX_FACTS = 192, NARROWING_ROUNDS = 2 };

Prover *prover_create(Symbolic *symbolic)
{
    Prover *prover = ARENA_NEW(symbolic->arena, Prover, 1);
    *prover = (Prover){.symbolic = symbolic, .guard = NO_INDEX};
    return prover;
}

static void take_new_atoms(Prover *prover)
{
    const Symbolic *symbolic = prover->symbolic;
    while (prover->ranges.count < symbolic->ranges.count) {
        LIST_PUSH(symbolic->arena, prover->is_defined, false);
        LIST_PUSH(symbolic->arena, prover->ranges, symbolic->ranges.items[prover->is_defined.count - 1]);
    }
}

static void remember(Prover *prover, uint32_t atom)
{
    LIST_PUSH(prover->symbolic->arena, prover->undo,
              (AtomUndo){atom, prover->ranges.items[atom], prover->is_defined.items[atom]});
}

static bool narrow(Prover *prover, uint32_t atom, Range range)
{
    Range *own = &prover->ranges.items[atom];
    if (range_contains(range, *own)) return false;
    remember(prover, atom);
    prover->is_contradictory |= range.low > own->high || range.high < own->low;
    *own = range_meet(*own, range);
    return true;
}

// Narrows by `term >= least`. That bounds a lone atom, and each factor of a product whose others are not negative.
static bool narrow_term(Prover *prover, Summand term, Wide least)
{
    if (!term.coefficient) return false; // which clang-tidy cannot tell never happens
    bool changed = false, is_lower = term.coefficient > 0;
    Wide bound = is_lower ? wide_ceiling_divide(least, term.coefficient) : wide_floor_divide(least, term.coefficient);
    if (!monomial_rest(term.monomial))
        return narrow(prover, monomial_first(term.monomial),
                      is_lower ? (Range){bound, RANGE_INFINITY} : (Range){-RANGE_INFINITY, bound});
    for (Monomial rest = term.monomial; rest; rest = monomial_rest(rest)) {
        Monomial others;
        monomial_divide(term.monomial, monomial_of(monomial_first(rest)), &others);
        Range factor = monomial_range(others, prover->ranges.items);
        if (is_lower && bound > 0 && factor.low >= 0)
            changed |= narrow(prover, monomial_first(rest), (Range){1, RANGE_INFINITY});
        else if (!is_lower && bound >= 0 && factor.low > 0)
            changed |= narrow(prover, monomial_first(rest), (Range){-RANGE_INFINITY, bound / factor.low});
    }
    return changed;
}

// Narrows ranges by sign * a >= 0: each term is at least what the largest of the others leaves.
static bool narrow_by(Prover *prover, Polynomial a, Wide sign)
{
    Range terms[MAX_TERMS];
    Wide largest = 0;
    unsigned unbounded = 0;
    for (uint32_t i = 0; i < a.count; i++) {
        terms[i] =
            range_scale(monomial_range(a.terms[i].monomial, prover->ranges.items), sign * a.terms[i].coefficient);
        // Far below infinity, so that the sum cannot overflow.
        if (terms[i].high >= RANGE_INFINITY >> 8)
            terms[i].high = RANGE_INFINITY, unbounded++;
        else
            largest += terms[i].high = wide_max(terms[i].high, -(RANGE_INFINITY >> 8));
    }
    prover->is_contradictory |= !unbounded && largest < 0;
    bool changed = false;
    for (uint32_t i = 0; i < a.count && a.terms[i].monomial && !prover->is_contradictory; i++) {
        bool is_unbounded = terms[i].high == RANGE_INFINITY;
        Wide least = (is_unbounded ? 0 : terms[i].high) - largest;
        if (unbounded == is_unbounded && least > terms[i].low)
            changed |= narrow_term(prover, (Summand){a.terms[i].monomial, sign * a.terms[i].coefficient}, least);
    }
    return changed;
}

// `a != 0` becomes `a >= 1` once a is known not to be negative, and likewise the other way.
static void sharpen_inequation(Prover *prover, uint32_t index)
{
    Polynomial a = prover->facts.items[index].fact.polynomial;
    Range range = polynomial_range(a, prover->ranges.items);
    PolynomialBuffer sharper;
    if (range.low != 0 && range.high != 0) return;
    if (!polynomial_affine(&sharper, range.low ? -1 : 1, a, -1)) return;
    polynomial_reduce(&sharper);
    prover->facts.items[index].fact =
        (Fact){polynomial_keep(prover->symbolic->arena, polynomial_view(&sharper)), FACT_NOT_NEGATIVE, false};
}

static void narrow_ranges(Prover *prover, uint32_t first)
{
    bool changed = true;
    for (int round = 0; changed && round < NARROWING_ROUNDS; round++) {
        changed = false;
        for (uint32_t i = first; i < prover->facts.count && !prover->is_contradictory; i++) {
            if (prover->facts.items[i].fact.kind == FACT_NOT_ZERO) sharpen_inequation(prover, i);
            Fact fact = prover->facts.items[i].fact;
            if (fact.kind != FACT_NOT_ZERO) changed |= narrow_by(prover, fact.polynomial, 1);
            if (fact.kind == FACT_ZERO) changed |= narrow_by(prover, fact.polynomial, -1);
        }
        prover->steps += prover->facts.count - first;
    }
}

// An implausible fact may rule out one case of a value. As a guard it would prove anything about the code behind it, so
// there it is left out.
static void push_facts(Prover *prover, const Facts *facts, bool is_case)
{
    for (uint32_t i = 0; facts && i < facts->count && prover->facts.count < MAX_FACTS; i++)
        if (is_case || !facts->items[i].is_implausible)
            LIST_PUSH(prover->symbolic->arena, prover->facts,
                      (KnownFact){facts->items[i], polynomial_atom_bits(facts->items[i].polynomial), 0});
}

static void push_definitions(Prover *prover, Polynomial a)
{
    for (uint32_t i = 0; i < a.count; i++)
        for (Monomial rest = a.terms[i].monomial; rest; rest = monomial_rest(rest)) {
            uint32_t atom = monomial_first(rest);
            if (prover->is_defined.items[atom]) continue;
            remember(prover, atom);
            prover->is_defined.items[atom] = true;
            push_facts(prover, &prover->symbolic->atoms.items[atom].facts, true);
        }
}

// Adds the definitions of the atoms in the facts from `first` on, and narrows the ranges by all of those.
static void propagate(Prover *prover, uint32_t first)
{
    take_new_atoms(prover);
    for (uint32_t i = first; i < prover->facts.count; i++)
        push_definitions(prover, prover->facts.items[i].fact.polynomial);
    narrow_ranges(prover, first);
}

// Returns whether every guard's facts were there to take.
static bool push_guards(Prover *prover, uint32_t guard, uint32_t above, bool is_case)
{
    bool is_whole = true;
    for (; guard > above && prover->facts.count < MAX_FACTS / 2;
         guard = prover->symbolic->guards->nodes.items[guard].parent) {
        const Facts *facts = symbolic_guard_facts(prover->symbolic, guard);
        push_facts(prover, facts, is_case);
        is_whole &= facts != NULL;
    }
    return is_whole;
}

void prover_forget(Prover *prover)
{
    prover->guard = NO_INDEX;
}

void prover_enter(Prover *prover, uint32_t guard)
{
    take_new_atoms(prover);
    if (prover->guard == guard) return;
    prover_restore(prover, (ProverMark){0, 0, false});
    push_facts(prover, symbolic_guard_facts(prover->symbolic, 0), false);
    prover->guard = push_guards(prover, guard, 0, false) ? guard : NO_INDEX;
    propagate(prover, 0);
}

ProverMark prover_mark(const Prover *prover)
{
    return (ProverMark){prover->facts.count, prover->undo.count, prover->is_contradictory};
}

void prover_restore(Prover *prover, ProverMark mark)
{
    prover->facts.count = mark.facts;
    prover->is_contradictory = mark.is_contradictory;
    while (prover->undo.count > mark.undo) {
        AtomUndo undo = prover->undo.items[--prover->undo.count];
        prover->ranges.items[undo.atom] = undo.range;
        prover->is_defined.items[undo.atom] = undo.was_defined;
    }
}

void prover_assume(Prover *prover, const Facts *facts)
{
    uint32_t first = prover->facts.count;
    push_facts(prover, facts, false);
    propagate(prover, first);
}

Polynomial prover_assume_case(Prover *prover, uint32_t atom, uint32_t number, Polynomial goal,
                              PolynomialBuffer *storage)
{
    const Case *chosen = &prover->symbolic->atoms.items[atom].cases.items[number];
    uint32_t first = prover->facts.count;
    PolynomialBuffer difference;
    if (polynomial_combine(&difference, 1, chosen->value, (Summand){monomial_of(atom), -1}, POLYNOMIAL_ONE) &&
        difference.count) {
        Fact equality = {polynomial_keep(prover->symbolic->arena, polynomial_view(&difference)), FACT_ZERO, false};
        push_facts(prover, &(Facts){&equality, 1, 1}, true);
    }
    push_facts(prover, &chosen->facts, true);
    push_guards(prover, chosen->guard, chosen->above, true);
    propagate(prover, first);
    return polynomial_substitute(storage, goal, atom, chosen->value) ? polynomial_view(storage) : goal;
}

void prover_define(Prover *prover, Polynomial a)
{
    uint32_t first = prover->facts.count;
    take_new_atoms(prover);
    push_definitions(prover, a);
    propagate(prover, first);
}

static uint32_t latest_with_cases(const Prover *prover, Polynomial a, Splits split, uint32_t best)
{
    for (uint32_t i = 0; i < a.count; i++)
        for (Monomial rest = a.terms[i].monomial; rest; rest = monomial_rest(rest)) {
            uint32_t atom = monomial_first(rest);
            bool is_open = prover->symbolic->atoms.items[atom].cases.count && (best == NO_INDEX || atom > best);
            for (unsigned k = 0; k < split.count; k++) is_open &= split.atoms[k] != atom;
            if (is_open) best = atom;
        }
    return best;
}

uint32_t prover_atom_to_split(const Prover *prover, Polynomial goal, Splits split)
{
    uint32_t best = latest_with_cases(prover, goal, split, NO_INDEX);
    if (best != NO_INDEX) return best;
    uint64_t atoms = polynomial_atom_bits(goal);
    for (uint32_t i = 0; i < prover->facts.count; i++)
        if (prover->facts.items[i].atoms & atoms)
            best = latest_with_cases(prover, prover->facts.items[i].fact.polynomial, split, best);
    return best;
}
