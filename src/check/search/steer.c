// Mends the first guard that a thread fails, by finding a dial that moves the comparison and solving for it.
#include "check/search/search.h"

enum { MAX_MENDS = 12, MAX_DIALS_TRIED = 8, MAX_SECANT_STEPS = 5, MAX_OVERSHOOT_STEPS = 100, MAX_DESCENT = 32 };

typedef struct {
    uint32_t predicate;
    bool holds;
} Wish;

// The outermost condition of an aim that the latest run did not meet. Later ones may not even have been computed.
static bool find_unmet(const Search *search, Wish *wish, uint32_t *met)
{
    const Trial *trial = &search->trial;
    const Guard *nodes = search->guards->nodes.items;
    *met = 0;
    for (uint32_t i = 0; i < search->aim_count; i++) {
        uint32_t unmet = 0;
        for (uint32_t at = search->aims[i]; at; at = nodes[at].parent)
            if ((nodes[at].kind == GUARD_TRUE || nodes[at].kind == GUARD_FALSE) &&
                !trial_saw(trial, nodes[at].subject, nodes[at].kind == GUARD_TRUE))
                unmet = at;
        *met += unmet ? nodes[unmet].depth : nodes[search->aims[i]].depth + 1;
        if (!unmet) continue;
        *wish = (Wish){nodes[unmet].subject, nodes[unmet].kind == GUARD_TRUE};
        return true;
    }
    uint32_t last = trial->trap == NO_INDEX ? 0 : search->guards->of_block[trial->trap];
    *wish = (Wish){nodes[last].subject, nodes[last].kind != GUARD_TRUE};
    *met += trial->trap == NO_INDEX;
    return nodes[last].kind == GUARD_TRUE || nodes[last].kind == GUARD_FALSE;
}

uint32_t steer_unmet_predicate(const Search *search)
{
    Wish unmet;
    uint32_t met;
    return find_unmet(search, &unmet, &met) ? unmet.predicate : NO_INDEX;
}

// The branch that last chose the way to a block, the other way round.
static Wish other_way_to(const Search *search, uint32_t b, Wish otherwise)
{
    const Ssa *ssa = search->model->ssa;
    for (uint32_t at = b; at-- > ssa_block(ssa, b)->dominator;) {
        const Block *block = ssa_block(ssa, at);
        if (block->ending == END_BRANCH && trial_computed(&search->trial, block->condition))
            return (Wish){block->condition, !search->trial.values[block->condition].exact};
    }
    return otherwise;
}

// Goes down through logic to a comparison that is to blame.
static Wish find_culprit(Search *search, Wish wish)
{
    const Trial *trial = &search->trial;
    for (int depth = 0; depth < MAX_DESCENT; depth++) {
        const Value *value = ssa_value(trial->ssa, wish.predicate);
        if (value->block == 0 && wish.predicate < trial->ssa->first_computed) break;
        if (!trial_computed(trial, wish.predicate))
            return value->block ? other_way_to(search, value->block, wish) : wish;
        if (value_is(value, OP_NOT)) {
            wish = (Wish){value->arguments[0], !wish.holds};
        } else if (value_is(value, OP_AND) || value_is(value, OP_OR)) {
            bool needs_both = value_is(value, OP_AND) == wish.holds;
            wish.predicate = value->arguments[needs_both ? (trial->values[value->arguments[0]].exact != 0) == wish.holds
                                                         : search_random(search, 2)];
        } else if (value->kind == VALUE_SHUFFLE) {
            wish.predicate = value->arguments[0];
        } else if (value->kind == VALUE_PHI) {
            uint32_t i = value->argument_count;
            while (i-- > 0 &&
                   (value->arguments[i] < trial->ssa->first_computed || !trial_computed(trial, value->arguments[i])))
                continue;
            wish = i == NO_INDEX ? other_way_to(search, value->block, wish) : (Wish){value->arguments[i], wish.holds};
        } else {
            break;
        }
    }
    return wish;
}

// How far the comparison is from its wished result. Returns false if that cannot be measured.
static bool measure(const Trial *trial, Wish wish, Wide *distance)
{
    static const Comparison OPPOSITES[] = {COMPARE_NE, COMPARE_EQ, COMPARE_GE, COMPARE_GT, COMPARE_LE, COMPARE_LT};
    const Value *comparison = ssa_value(trial->ssa, wish.predicate);
    if (!value_is(comparison, OP_COMPARE) || !trial_computed(trial, wish.predicate)) return false;
    Comparison mode = wish.holds ? comparison->operation.mode : OPPOSITES[comparison->operation.mode];
    bool is_unsigned = exact_reading(comparison->operation, 0) == READ_UNSIGNED;
    Wide sides[2];
    for (unsigned i = 0; i < 2; i++) {
        const Dual *side = &trial->values[comparison->arguments[i]];
        sides[i] = side->flags & DUAL_RAW && is_unsigned ? (Wide)side->bits : side->exact;
        if (side->flags & DUAL_HUGE || wide_abs(sides[i]) >> 64) return false;
    }
    Wide lesser = sides[mode >= COMPARE_GT], greater = sides[mode < COMPARE_GT];
    *distance = is_unsigned && lesser < 0 ? lesser : lesser - greater + (mode == COMPARE_LT || mode == COMPARE_GT);
    return mode != COMPARE_NE;
}

typedef struct {
    Wish wish;
    uint32_t met;
    Wide distance;
    bool is_measured;
    bool only_grows;       // lowering a dial may undo what the search has gained
    bool may_break_others; // which later mends must then put right
} Mend;

static bool is_granted(Search *search, const Mend *mend)
{
    Wish next;
    uint32_t met;
    trial_run_chosen(&search->trial, &search->choice);
    find_unmet(search, &next, &met);
    if (met > mend->met) return true;
    return (met == mend->met || mend->may_break_others) &&
           trial_saw(&search->trial, mend->wish.predicate, mend->wish.holds);
}

// A test of flags is mended by setting or clearing them, which no slope shows.
static bool try_flags(Search *search, const Mend *mend, uint32_t dial)
{
    const Ssa *ssa = search->model->ssa;
    const Value *comparison = ssa_value(ssa, mend->wish.predicate);
    if (!value_is(comparison, OP_COMPARE) || comparison->operation.mode > COMPARE_NE) return false;
    const Value *masked = ssa_unresized(ssa, ssa_argument(ssa, comparison, 0));
    uint64_t flags;
    if (!value_is_with_constant(ssa, masked, OP_AND, &flags) || flags & 1 ||
        model_input_of(search->model, ssa_argument(ssa, masked, 0)) != dial)
        return false;
    const Value *wanted = ssa_argument(ssa, comparison, 1);
    Wide rest = search->choice.dials[dial] & ~(Wide)flags;
    Wide tries[] = {rest | (wanted->kind == VALUE_CONSTANT ? wanted->constant : 0), rest | (flags & -flags)};
    for (size_t i = 0; i < COUNT_OF(tries); i++)
        if (choice_set(&search->choice, dial, tries[i]) && is_granted(search, mend)) return true;
    choice_copy(&search->choice, &search->saved[1]);
    return false;
}

static bool try_at_random(Search *search, const Mend *mend, uint32_t dial)
{
    Range range = choice_range(&search->choice, dial);
    Wide now = search->choice.dials[dial];
    Wide tries[] = {now + 1, range.high <= 8 ? (Wide)search_random(search, 8) % (range.high + 1) : now * 2,
                    now ? 0 : 2};
    for (size_t i = 0; i < COUNT_OF(tries); i++)
        if (choice_set(&search->choice, dial, tries[i]) && is_granted(search, mend)) return true;
    bool is_float = model_input(search->model, choice_input_of(&search->choice, dial))->kind == SOURCE_FLOAT;
    for (Wide rare = MODEST_FLOATS; is_float && rare <= range.high; rare++)
        if (choice_set(&search->choice, dial, rare) && is_granted(search, mend)) return true;
    return false;
}

// `x % m == 0` is mended by taking the remainder off, or making it up, which no slope shows.
static bool try_rounding(Search *search, const Mend *mend, uint32_t dial, Wide start)
{
    const Value *comparison = ssa_value(search->model->ssa, mend->wish.predicate);
    if (comparison->operation.mode > COMPARE_NE) return false;
    Wide tries[] = {wide_power(wide_bit_length(wide_max(start, 9) - 1)), start - mend->distance, 0};
    for (size_t i = 0; i < COUNT_OF(tries); i++)
        if ((tries[i] > start || !mend->only_grows) && choice_set(&search->choice, dial, tries[i]) &&
            is_granted(search, mend))
            return true;
    return false;
}

static bool solve_for(Search *search, const Mend *mend, uint32_t dial)
{
    Choice *choice = &search->choice;
    Wide start = choice->dials[dial], x0 = start, d0 = mend->distance, d1;
    Wide x1 = x0 >= choice_range(choice, dial).high ? x0 / 2 : x0 + wide_max(wide_abs(x0), 1);
    for (int step = 0; step < MAX_SECANT_STEPS; step++) {
        if ((mend->only_grows && x1 < start) || !choice_set(choice, dial, x1)) break;
        if (is_granted(search, mend)) return true;
        x1 = choice->dials[dial];
        if (x1 == x0 || !measure(&search->trial, mend->wish, &d1)) break;
        // No slope may be a division that has yet to step.
        if (d1 == d0 && step) break;
        Wide run = x1 - x0, rise = d1 - d0;
        Wide move = rise ? wide_ceiling_divide(wide_abs(d1) * wide_min(wide_abs(run), wide_power(60)), wide_abs(rise))
                         : wide_min(wide_abs(run), wide_power(50)) << 10;
        bool goes_on = !rise || (d1 < 0) != (rise < 0);
        x0 = x1, d0 = d1;
        x1 += (run > 0) == goes_on ? move : -move;
    }
    choice_copy(choice, &search->saved[1]);
    return try_rounding(search, mend, dial, start);
}

// An equation such as `pairs == n * (n - 1) / 2` has no whole solution for n. Taking n past it leaves one for pairs.
static bool overshoot_equation(Search *search, const Mend *mend, uint32_t dial)
{
    Wide distance;
    if (ssa_value(search->model->ssa, mend->wish.predicate)->operation.mode > COMPARE_NE) return false;
    for (int step = 0;
         step < MAX_OVERSHOOT_STEPS && choice_set(&search->choice, dial, search->choice.dials[dial] * 5 / 4 + 1);
         step++) {
        trial_run_chosen(&search->trial, &search->choice);
        if (!measure(&search->trial, mend->wish, &distance)) break;
        if ((distance < 0) != (mend->distance < 0)) return true;
        if (wide_abs(distance) >= wide_abs(mend->distance)) break;
    }
    return false;
}

enum { GROW, OVERSHOOT, GROW_REGARDLESS, TURN_EITHER_WAY, PASSES };

static bool mend_guard(Search *search, Wish unmet, uint32_t met, uint32_t frozen)
{
    Mend mend = {.wish = find_culprit(search, unmet), .met = met};
    mend.is_measured = measure(&search->trial, mend.wish, &mend.distance);
    uint32_t dials[MAX_DIALS],
        count = search_dials(search, search->influences->of_value[mend.wish.predicate].steering, dials);
    choice_copy(&search->saved[1], &search->choice);
    // Parameters come last in the list, and are the likeliest to be the bound.
    uint32_t first = count && !search_random(search, 3) ? (uint32_t)search_random(search, count) : 0;
    for (uint32_t i = 0; i < count; i++)
        if (dials[i] != frozen && try_flags(search, &mend, dials[i])) return true;
    for (int pass = 0; pass < PASSES; pass++) {
        mend.only_grows = pass != TURN_EITHER_WAY;
        mend.may_break_others = pass == GROW_REGARDLESS;
        for (uint32_t i = 0; i < count && i < MAX_DIALS_TRIED; i++) {
            uint32_t dial = dials[count - 1 - (first + i) % count];
            bool is_tied = frozen < SPECIAL_LANEID && dial < SPECIAL_LANEID && dial % 3 == frozen % 3 &&
                           dial / 6 == frozen / 6 && frozen >= SPECIAL_CTAID_X;
            if (search_is_exhausted(search)) return false;
            if (dial == frozen || is_tied || (pass && !mend.is_measured)) continue;
            if ((!mend.is_measured   ? try_at_random
                 : pass == OVERSHOOT ? overshoot_equation
                                     : solve_for)(search, &mend, dial))
                return true;
            choice_copy(&search->choice, &search->saved[1]);
        }
    }
    return false;
}

// An index that counts down from a size, such as `n - 1 - i`, needs that size to grow with it.
static bool mend_underrun(Search *search, uint32_t frozen)
{
    Trial *trial = &search->trial;
    const Value *access = ssa_value(trial->ssa, trial->underrun);
    if (access->region >= MANY_REGIONS) return false;
    const Wide *address = &trial->values[access->arguments[0]].exact, before = *address;
    uint32_t dials[MAX_DIALS], met,
        count = search_dials(search, search->influences->of_value[trial->underrun].data, dials);
    Wish unmet;
    choice_copy(&search->saved[1], &search->choice);
    for (uint32_t i = 0; i < count && !search_is_exhausted(search); i++) {
        Wide start = search->choice.dials[dials[i]];
        if (dials[i] < SPECIAL_INPUTS || dials[i] == frozen || !choice_set(&search->choice, dials[i], start + 1))
            continue;
        trial_run_chosen(trial, &search->choice);
        Wide slope = (*address - before) / (search->choice.dials[dials[i]] - start);
        if (slope > 0) {
            choice_set(&search->choice, dials[i],
                       start + wide_ceiling_divide(trial->region_starts[access->region] - before, slope));
            trial_run_chosen(trial, &search->choice);
            if (trial->is_plausible && !find_unmet(search, &unmet, &met)) return true;
        }
        choice_copy(&search->choice, &search->saved[1]);
    }
    return false;
}

bool steer_to_aims(Search *search, uint32_t frozen)
{
    Wish unmet;
    uint32_t met;
    if (search_is_exhausted(search)) return false;
    trial_run_chosen(&search->trial, &search->choice);
    for (int mends = 0; find_unmet(search, &unmet, &met); mends++)
        if (mends == MAX_MENDS || !mend_guard(search, unmet, met, frozen)) return false;
    return search->trial.is_plausible || (search->trial.underrun != NO_INDEX && mend_underrun(search, frozen));
}
