// Evaluates the phis of a loop. A counter gets the closed form `first + trip * step`, and the loop's exit tests become
// facts that bound the trip number. Any other phi gets a candidate invariant.
#include "check/prove/evaluate.h"
#include "check/prove/facts.h"
#include "check/prove/prover.h"

static Polynomial apply_chain(Symbolic *symbolic, const Induction *induction, uint32_t header, Polynomial a)
{
    for (uint32_t i = induction->chain.count; i-- > 0;) {
        const Value *link = ssa_value(symbolic->ssa, induction->chain.items[i]);
        if (value_resizes(link)) continue;
        unsigned varying = loops_varying_argument(symbolic->ssa, link, header);
        Polynomial fixed = symbolic->symbols[link->arguments[!varying]].value;
        if (value_is(link, OP_SHL))
            a = symbolic_multiply(symbolic, a,
                                  symbolic_constant(symbolic, wide_power((unsigned)polynomial_constant_term(fixed))));
        else if (value_is(link, OP_MUL))
            a = symbolic_multiply(symbolic, a, fixed);
        else
            a = symbolic_add(symbolic, varying ? fixed : a, value_is(link, OP_SUB) ? -1 : 1, varying ? a : fixed);
    }
    return a;
}

static bool chain_is_exact(const Symbolic *symbolic, const Induction *induction)
{
    for (uint32_t i = 0; i < induction->chain.count; i++)
        if (symbolic->symbols[induction->chain.items[i]].nature != NATURE_NUMBER) return false;
    return induction->root != NO_INDEX;
}

// The low bits that are zero on entry and in the step stay zero. Known bits may show more of those than polynomials do.
static KnownBits known_of_counter(const Symbolic *symbolic, const Value *phi, Polynomial step)
{
    const IndexList *before = &ssa_block(symbolic->ssa, phi->block)->predecessors;
    uint64_t zeros = low_mask(symbolic_trailing_zeros(symbolic, step));
    for (uint32_t i = 0; i < phi->argument_count; i++)
        if (before->items[i] < phi->block)
            zeros &= low_mask(known_trailing_zeros(symbolic->symbols[phi->arguments[i]].known));
    return known_low_part((KnownBits){zeros, 0}, phi->bits);
}

// Returns whether the phi has a closed form.
static bool find_closed_form(Symbolic *symbolic, uint32_t v, Polynomial trip)
{
    const Induction *induction = &symbolic->loops->of_value[v];
    uint32_t header = ssa_value(symbolic->ssa, v)->block;
    if (!chain_is_exact(symbolic, induction) || !chain_is_exact(symbolic, &symbolic->loops->of_value[induction->root]))
        return false;
    Polynomial start = symbolic->symbols[induction->root].first;
    Polynomial step = apply_chain(symbolic, &symbolic->loops->of_value[induction->root], header, (Polynomial){0});
    if (induction->root == v) {
        symbolic->symbols[v].known = known_of_counter(symbolic, ssa_value(symbolic->ssa, v), step);
    } else {
        // A derived phi follows the counter of the trip before, so its first value must fit that pattern too.
        start = symbolic_add(symbolic, start, -1, step);
        if (!polynomial_equal(apply_chain(symbolic, induction, header, start), symbolic->symbols[v].first))
            return false;
    }
    Polynomial closed = symbolic_add(symbolic, start, 1, symbolic_multiply(symbolic, trip, step));
    symbolic->symbols[v].value = induction->root == v ? closed : apply_chain(symbolic, induction, header, closed);
    return true;
}

static bool shows_all(Symbolic *symbolic, const Facts *facts, uint32_t guard)
{
    prover_enter(symbolic->prover, guard);
    for (uint32_t i = 0; i < facts->count; i++)
        if (facts->items[i].kind != FACT_NOT_NEGATIVE ||
            !prover_shows_within(symbolic->prover, facts->items[i].polynomial, (Range){0, RANGE_INFINITY},
                                 EFFORT_QUICK))
            return false;
    return true;
}

// A loop that is entered with `low < high`, and goes on while their next values compare so, has `low < high` at its top
// on every trip. This needs no closed form, so it serves a binary search.
static void hoist_exit_test(Symbolic *symbolic, uint32_t header, const Guard *guard)
{
    const Ssa *ssa = symbolic->ssa;
    const Block *block = ssa_block(ssa, header);
    const Value *test = ssa_value(ssa, guard->subject);
    if (!value_is(test, OP_COMPARE) || test->wraps || !ssa_in_loop(ssa, test->block, header)) return;
    Polynomial at_entry[2], at_top[2];
    for (unsigned side = 0; side < 2; side++) {
        uint32_t operand = test->arguments[side], phi = block->first, end = block_end_of_phis(ssa, block);
        bool varies = ssa_in_loop(ssa, ssa_value(ssa, operand)->block, header);
        while (phi < end && loops_next_value(ssa, ssa_value(ssa, phi)) != operand) phi++;
        if (varies && phi == end) return;
        at_top[side] = symbolic->symbols[varies ? phi : operand].value;
        at_entry[side] = varies ? symbolic->symbols[phi].first : at_top[side];
        if (symbolic->symbols[operand].nature == NATURE_BITS) return;
        if (!value_reads_signed(test) && symbolic_range(symbolic, at_top[side]).low < 0) return;
    }
    uint32_t loop_guard = symbolic->guards->of_block[header];
    Facts on_entry = {0};
    symbolic_comparison_facts(symbolic, &on_entry, test, &(Symbol){.value = at_entry[0], .right = at_entry[1]},
                              guard->kind == GUARD_TRUE);
    if (on_entry.count && shows_all(symbolic, &on_entry, symbolic->guards->nodes.items[loop_guard].parent))
        symbolic_comparison_facts(symbolic, &symbolic->of_guard[loop_guard].facts, test,
                                  &(Symbol){.value = at_top[0], .right = at_top[1]}, guard->kind == GUARD_TRUE);
}

void symbolic_enter_loop(Symbolic *symbolic, uint32_t header)
{
    const Ssa *ssa = symbolic->ssa;
    const Block *block = ssa_block(ssa, header);
    uint32_t end = block_end_of_phis(ssa, block);
    symbolic->trip_of_header[header] = NO_INDEX;
    if (end == block->first) return;
    for (uint32_t v = block->first; v < end; v++) {
        symbolic->symbols[v].first = symbolic->symbols[v].value;
        // An atom that merges the loop's entry edges is the same on every trip, so it belongs before the loop.
        uint32_t atom = polynomial_as_atom(symbolic->symbols[v].first);
        if (atom != NO_INDEX && symbolic->atoms.items[atom].block == header)
            symbolic->atoms.items[atom].block = block->dominator;
    }
    Polynomial trip = symbolic_atom(symbolic, (Range){0, RANGE_INFINITY}, false);
    symbolic->trip_of_header[header] = polynomial_as_atom(trip);
    for (uint32_t v = block->first; v < end; v++) {
        symbolic->current = v;
        if (ssa_value(ssa, v)->bits > 1 && !find_closed_form(symbolic, v, trip))
            symbolic->symbols[v].value = invariant_assume(symbolic, v, symbolic->symbols[v].first);
    }
    const Guard *nodes = symbolic->guards->nodes.items;
    for (uint32_t at = guards_of_latches(symbolic->guards, header); at > symbolic->guards->of_block[header];
         at = nodes[at].parent)
        if (guard_is_test(&nodes[at])) hoist_exit_test(symbolic, header, &nodes[at]);
    prover_forget(symbolic->prover);
}

static bool varies_only_by_trip(const Symbolic *symbolic, Polynomial a, uint32_t header)
{
    for (uint32_t i = 0; i < a.count; i++)
        for (Monomial rest = a.terms[i].monomial; rest; rest = monomial_rest(rest))
            if (monomial_first(rest) != symbolic->trip_of_header[header] &&
                symbolic->atoms.items[monomial_first(rest)].block >= header)
                return false;
    return polynomial_has_atom(a, symbolic->trip_of_header[header]);
}

// For a loop that goes on while `difference != 0`, where the difference is `step * (count - trip)`, returns
// `count - trip - 1`. If that starts at 0 or above, it cannot go below while the loop runs. Otherwise returns no terms.
static Polynomial trips_left(Symbolic *symbolic, Polynomial difference, uint32_t trip)
{
    Polynomial expanded = symbolic_expand_remainders(symbolic, difference);
    for (unsigned attempt = 0; attempt < 2; attempt++) {
        Polynomial a = attempt ? expanded : difference;
        Wide slope = 0;
        Monomial rest;
        bool divides = true;
        for (uint32_t i = 0; i < a.count; i++)
            if (monomial_divide(a.terms[i].monomial, monomial_of(trip), &rest)) {
                slope = rest || slope ? 0 : a.terms[i].coefficient;
                divides &= !rest;
            }
        for (uint32_t i = 0; slope && i < a.count; i++) divides &= a.terms[i].coefficient % slope == 0;
        if (!slope || !divides) continue;
        PolynomialBuffer left = {.count = a.count};
        for (uint32_t i = 0; i < a.count; i++)
            left.terms[i] = (Summand){a.terms[i].monomial, -a.terms[i].coefficient / slope};
        return symbolic_offset(symbolic, polynomial_view(&left), -1);
    }
    return (Polynomial){0};
}

// Adds the fact `a >= 0`, with `number` in the place of the trip.
static bool at_trip(Symbolic *symbolic, Polynomial a, uint32_t trip, Polynomial number, Facts *facts)
{
    PolynomialBuffer result;
    if (!polynomial_substitute(&result, a, trip, number)) return false;
    symbolic_state_order(symbolic, facts, polynomial_view(&result), (Polynomial){0}, 0);
    return true;
}

// A fact of the back edge holds for `trip - 1` on every trip but the first, so it goes into the case `later`. If it can
// be proved for trip -1 on entry, as it can behind `if (n > 0)`, it holds throughout the loop.
static void shift_fact(Symbolic *symbolic, uint32_t header, Fact fact, Case *later)
{
    uint32_t trip = symbolic->trip_of_header[header], loop_guard = symbolic->guards->of_block[header];
    if (fact.kind == FACT_ZERO || !varies_only_by_trip(symbolic, fact.polynomial, header)) return;
    Polynomial held = fact.kind == FACT_NOT_ZERO ? trips_left(symbolic, fact.polynomial, trip) : fact.polynomial;
    Facts on_entry = {0};
    if (!held.count || !at_trip(symbolic, held, trip, symbolic_constant(symbolic, -1), &on_entry)) return;
    bool holds_at_once =
        on_entry.count && shows_all(symbolic, &on_entry, symbolic->guards->nodes.items[loop_guard].parent);
    if (holds_at_once || fact.kind == FACT_NOT_NEGATIVE)
        at_trip(symbolic, held, trip, symbolic_offset(symbolic, later->value, -1),
                holds_at_once ? &symbolic->of_guard[loop_guard].facts : &later->facts);
}

// How far a value is from `base`, in any of the cases of its choices.
static Range distance_from(Symbolic *symbolic, Polynomial a, Polynomial base)
{
    enum { MAX_PATHS = 64 };
    Polynomial pending[MAX_PATHS] = {symbolic_add(symbolic, a, -1, base)};
    Range all = {RANGE_INFINITY, -RANGE_INFINITY};
    for (uint32_t count = 1, visits = 0; count; visits++) {
        Polynomial distance = pending[--count];
        uint32_t latest = polynomial_is_constant(distance) ? 0 : monomial_first(distance.terms[0].monomial);
        const Atom *atom = &symbolic->atoms.items[latest];
        bool splits = polynomial_has_atom(distance, polynomial_as_atom(base)) && atom->cases.count &&
                      atom->kind == ATOM_OPAQUE && visits < 4 * MAX_PATHS && count + atom->cases.count <= MAX_PATHS;
        if (!splits) all = range_join(all, symbolic_range(symbolic, distance));
        for (uint32_t i = 0; splits && i < atom->cases.count; i++) {
            PolynomialBuffer in_case;
            if (!polynomial_substitute(&in_case, distance, latest, atom->cases.items[i].value)) return RANGE_ALL;
            pending[count++] = polynomial_keep(symbolic->arena, polynomial_view(&in_case));
        }
    }
    return all;
}

// A total that moves by no more than so much on each trip stays within that times the number of trips.
static void bound_total(Symbolic *symbolic, uint32_t v, Polynomial trip)
{
    const Value *phi = ssa_value(symbolic->ssa, v);
    Polynomial total = symbolic->symbols[v].value, first = symbolic->symbols[v].first;
    uint32_t atom = polynomial_as_atom(total);
    if (!symbolic->loops->accumulates[v] || !symbolic->invariants[v].is_set || atom == NO_INDEX) return;
    Range step = distance_from(symbolic, symbolic->symbols[loops_next_value(symbolic->ssa, phi)].value, total);
    Facts facts = {0};
    if (step.high <= UINT32_MAX)
        symbolic_state_order(symbolic, &facts, symbolic_add(symbolic, first, step.high, trip), total, 0);
    if (step.low >= -(Wide)UINT32_MAX)
        symbolic_state_order(symbolic, &facts, total, symbolic_add(symbolic, first, step.low, trip), 0);
    symbolic->atoms.items[atom].facts = facts;
}

void symbolic_finish_loop(Symbolic *symbolic, uint32_t header)
{
    uint32_t trip = symbolic->trip_of_header[header];
    if (trip == NO_INDEX) return;
    symbolic->current = ssa_block(symbolic->ssa, header)->first;
    Case later = {.value = polynomial_of_atom(symbolic->arena, trip)};
    const Guard *nodes = symbolic->guards->nodes.items;
    for (uint32_t at = guards_of_latches(symbolic->guards, header); at > symbolic->guards->of_block[header];
         at = nodes[at].parent) {
        const Facts *facts = symbolic_guard_facts(symbolic, at);
        for (uint32_t i = 0; i < facts->count; i++)
            if (!facts->items[i].is_implausible) shift_fact(symbolic, header, facts->items[i], &later);
    }
    const Block *block = ssa_block(symbolic->ssa, header);
    for (uint32_t v = block->first, end = block_end_of_phis(symbolic->ssa, block); v < end; v++)
        bound_total(symbolic, v, later.value);
    prover_forget(symbolic->prover);
    if (!later.facts.count) return;
    symbolic_state_order(symbolic, &later.facts, later.value, (Polynomial){0}, 1);
    LIST_PUSH(symbolic->arena, symbolic->atoms.items[trip].cases, (Case){0});
    LIST_PUSH(symbolic->arena, symbolic->atoms.items[trip].cases, later);
}
