// A loop's phi that is no counter, and a load from shared or local memory, get a guessed value, which is then checked
// against all that can flow into it.
#include "check/prove/guesses.h"

#include "check/model/plausible.h"
#include "check/prove/prover.h"

enum { MAX_BOUNDED_CASES = 40 };

static const Wide USUAL_HIGHS[] = {MAX_BLOCK_THREADS, INT32_MAX - EDGE_MARGIN, INT32_MAX, UINT32_MAX - EDGE_MARGIN,
                                   UINT32_MAX};
static const Wide USUAL_LOWS[] = {0, -1, INT32_MIN};

Range symbolic_bound(Symbolic *symbolic, Polynomial a, uint32_t guard)
{
    Range range = symbolic_range(symbolic, a);
    if (range_contains((Range){0, USUAL_HIGHS[1]}, range)) return range;
    prover_enter(symbolic->prover, guard);
    // From the widest down, since one failure then settles the rest.
    for (size_t i = COUNT_OF(USUAL_HIGHS); i-- > 1;) {
        if (!prover_shows_within(symbolic->prover, a, (Range){-RANGE_INFINITY, USUAL_HIGHS[i]}, EFFORT_QUICK)) break;
        range = range_min(range, range_of_constant(USUAL_HIGHS[i]));
    }
    for (size_t i = 0; i < COUNT_OF(USUAL_LOWS) && range.low < USUAL_LOWS[i]; i++)
        if (prover_shows_within(symbolic->prover, a, (Range){USUAL_LOWS[i], RANGE_INFINITY}, EFFORT_QUICK))
            range = range_max(range, range_of_constant(USUAL_LOWS[i]));
    return range;
}

static Range widen(Range range, unsigned bits)
{
    for (int is_signed = 0; bits < 32 && is_signed < 2; is_signed++)
        if (range_contains(range_of_type(bits, is_signed), range)) return range_of_type(bits, is_signed);
    Range usual = RANGE_ALL;
    for (size_t i = COUNT_OF(USUAL_HIGHS); i-- > 0;)
        if (range.high <= USUAL_HIGHS[i]) usual.high = USUAL_HIGHS[i];
    for (size_t i = COUNT_OF(USUAL_LOWS); i-- > 0;)
        if (range.low >= USUAL_LOWS[i]) usual.low = USUAL_LOWS[i];
    return usual;
}

Polynomial symbolic_guess(Symbolic *symbolic, uint32_t v, Polynomial first)
{
    const Value *value = ssa_value(symbolic->ssa, v);
    Guess *guess = &symbolic->guesses[v];
    if (!guess->is_made) {
        Range range = symbolic_bound(symbolic, first, symbolic->guards->of_block[value->block]);
        *guess = (Guess){widen(range, value->bits), (uint8_t)symbolic_trailing_zeros(symbolic, first), true};
        if (symbolic->symbols[v].carries == CARRIES_BITS)
            *guess = (Guess){range_of_type(value->bits, value->bits == 64),
                             value->region == NO_REGION ? 0 : guess->zeros, true};
    }
    Polynomial guessed = symbolic_atom(symbolic, guess->range, false);
    symbolic_last_atom(symbolic)->zeros = guess->zeros;
    return guessed;
}

// Bounds a choice, such as the place of a maximum, by what it chooses from: they may be more than the prover splits.
static Range bound_cases(Symbolic *symbolic, Polynomial a, uint32_t guard, Range guessed)
{
    Polynomial pending[MAX_BOUNDED_CASES] = {a};
    Range whole = RANGE_ALL, parts = {RANGE_INFINITY, -RANGE_INFINITY},
          modest = range_join(guessed, (Range){0, USUAL_HIGHS[1]});
    for (uint32_t next = 0, count = 1; next < count && !range_contains(parts, whole); next++) {
        Range range = symbolic_range(symbolic, pending[next]);
        uint32_t atom = polynomial_as_atom(pending[next]),
                 cases = atom == NO_INDEX ? 0 : symbolic->atoms.items[atom].cases.count;
        bool can_split = cases && count + cases <= MAX_BOUNDED_CASES;
        if (!range_contains(guessed, range) && !(next && can_split))
            range = symbolic_bound(symbolic, pending[next], guard);
        if (!next) whole = range;
        if (!can_split || range_contains(modest, range))
            parts = range_join(parts, range);
        else
            for (uint32_t i = 0; i < cases; i++) pending[count++] = symbolic->atoms.items[atom].cases.items[i].value;
    }
    return range_meet(whole, parts);
}

Guess guess_describe(Symbolic *symbolic, Polynomial a, uint32_t guard, Range guessed)
{
    return (Guess){bound_cases(symbolic, a, guard, guessed), (uint8_t)symbolic_trailing_zeros(symbolic, a), true};
}

void guess_include(Guess *all, Guess one, unsigned bits)
{
    if (!range_contains(all->range, one.range)) all->range = widen(range_join(all->range, one.range), bits);
    if (one.zeros < all->zeros) all->zeros = one.zeros;
}

static Guess check_phi(Symbolic *symbolic, const Value *phi, Guess guess)
{
    for (uint32_t i = 0; i < phi->argument_count; i++) {
        uint32_t edge =
            guards_of_edge(symbolic->guards, ssa_block(symbolic->ssa, phi->block)->predecessors.items[i], phi->block);
        guess_include(&guess, guess_describe(symbolic, symbolic_merged_argument(symbolic, phi, i), edge, guess.range),
                      phi->bits);
    }
    return guess;
}

bool symbolic_check_guesses(Symbolic *symbolic, bool gives_up)
{
    bool all_hold = true;
    // Those found on the way knew less of the loops.
    symbolic->writes = NULL;
    for (uint32_t v = 0; v < symbolic->ssa->values.count; v++) {
        const Value *value = ssa_value(symbolic->ssa, v);
        Guess *guess = &symbolic->guesses[v];
        const Value *broadcast = symbolic->symbols[v].broadcast;
        if (!guess->is_made && !broadcast) continue;
        symbolic->current = v;
        if (broadcast && private_reads_only(symbolic, value, broadcast)) continue;
        if (broadcast) {
            symbolic_guess(symbolic, v, (Polynomial){0});
            all_hold = false;
        }
        Guess checked =
            value->kind == VALUE_PHI ? check_phi(symbolic, value, *guess) : private_check_load(symbolic, value, *guess);
        all_hold &= range_contains(guess->range, checked.range) && checked.zeros == guess->zeros;
        *guess = checked;
    }
    for (uint32_t v = 0; gives_up && !all_hold && v < symbolic->ssa->values.count; v++)
        if (symbolic->guesses[v].is_made) symbolic->guesses[v] = (Guess){RANGE_ALL, 0, true};
    return all_hold;
}
