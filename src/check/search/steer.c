// Makes a thread pass its target guards. It takes the first condition that the thread fails, finds the comparison that
// is to blame, and changes one variable until that comes out the other way: `i < n` is repaired by solving for n.
#include "check/search/search.h"

enum { MAX_REPAIRS = 12, MAX_VARIABLES_TRIED = 8, MAX_SECANT_STEPS = 5, MAX_OVERSHOOT_STEPS = 100, MAX_DESCENT = 32 };

// How far the latest run got.
typedef struct {
    bool is_stopped; // by `unmet`
    PredicateResult unmet;
    uint32_t guards_passed;
} Reach;

// Takes the outermost condition that failed, since those inside it may not even have been computed.
static Reach find_reach(const Search *search)
{
    const Trial *trial = &search->trial;
    const Guard *nodes = search->guards->nodes.items;
    uint32_t passed = 0;
    for (uint32_t i = 0; i < search->targets.count; i++) {
        const Guard *target = &nodes[search->targets.guards[i]], *unmet = NULL;
        for (const Guard *guard = target; guard != nodes; guard = &nodes[guard->parent])
            if (guard_is_test(guard) && !trial_saw(trial, guard->subject, guard->kind == GUARD_TRUE)) unmet = guard;
        if (unmet) return (Reach){true, {unmet->subject, unmet->kind == GUARD_TRUE}, passed + unmet->depth};
        passed += target->depth + 1;
    }
    // A thread that fails an assertion should have gone the other way at the last branch before it.
    bool has_trapped = trial->trap != NO_INDEX;
    const Guard *last = &nodes[has_trapped ? search->guards->of_block[trial->trap] : 0];
    return (Reach){guard_is_test(last), {last->subject, last->kind != GUARD_TRUE}, passed + !has_trapped};
}

uint32_t steer_unmet_predicate(const Search *search)
{
    Reach reach = find_reach(search);
    return reach.is_stopped ? reach.unmet.predicate : NO_INDEX;
}

// The opposite of the last branch that the thread took between a block's dominator and that block.
static PredicateResult other_way_to(const Search *search, uint32_t b, PredicateResult otherwise)
{
    const Ssa *ssa = search->model->ssa;
    for (uint32_t at = b; at-- > ssa_block(ssa, b)->dominator;) {
        const Block *block = ssa_block(ssa, at);
        if (block->ending == END_BRANCH && trial_computed(&search->trial, block->condition))
            return (PredicateResult){block->condition, !search->trial.values[block->condition].exact};
    }
    return otherwise;
}

// The last argument of a phi that the run computed, leaving out constants and inputs, or NO_INDEX.
static uint32_t computed_argument(const Trial *trial, const Value *phi)
{
    for (uint32_t i = phi->argument_count; i-- > 0;)
        if (phi->arguments[i] >= trial->ssa->first_computed && trial_computed(trial, phi->arguments[i]))
            return phi->arguments[i];
    return NO_INDEX;
}

// Goes down through logic to one comparison: from `a && b` to the one that is false, from `a || b` to either.
static PredicateResult find_comparison(Search *search, PredicateResult wanted)
{
    const Trial *trial = &search->trial;
    for (int depth = 0; depth < MAX_DESCENT; depth++) {
        const Value *value = search_value(search, wanted.predicate);
        if (!trial_computed(trial, wanted.predicate))
            return value->block ? other_way_to(search, value->block, wanted) : wanted;
        if (value_is(value, OP_NOT)) {
            wanted = (PredicateResult){value->arguments[0], !wanted.holds};
        } else if (value_is(value, OP_AND) || value_is(value, OP_OR)) {
            bool needs_both = value_is(value, OP_AND) == wanted.holds;
            bool first_is_met = (trial->values[value->arguments[0]].exact != 0) == wanted.holds;
            wanted.predicate = value->arguments[needs_both ? first_is_met : search_random(search, 2)];
        } else if (value->kind == VALUE_SHUFFLE) {
            wanted.predicate = value->arguments[0];
        } else if (value->kind == VALUE_PHI) {
            uint32_t argument = computed_argument(trial, value);
            wanted = argument == NO_INDEX ? other_way_to(search, value->block, wanted)
                                          : (PredicateResult){argument, wanted.holds};
        } else {
            break;
        }
    }
    return wanted;
}

// The branch distance: by how much a side must move to meet the condition, so 4 for `10 < 7`. Returns false if there is
// none, as for `a != b`, for floats, and for sides beyond 64 bits.
static bool measure(const Trial *trial, PredicateResult wanted, Wide *distance)
{
    const Value *comparison = ssa_value(trial->ssa, wanted.predicate);
    if (!value_is(comparison, OP_COMPARE) || !trial_computed(trial, wanted.predicate)) return false;
    Comparison mode = comparison_with_result(comparison, wanted.holds);
    bool is_unsigned = exact_reading(comparison->operation, 0) == READ_UNSIGNED;
    Wide sides[2];
    for (unsigned i = 0; i < 2; i++) {
        const Shadowed *side = &trial->values[comparison->arguments[i]];
        sides[i] = compared_number(side, is_unsigned);
        if (side->flags & SHADOW_HUGE || wide_abs(sides[i]) >> 64) return false;
    }
    bool left_is_greater = mode == COMPARE_GT || mode == COMPARE_GE,
         is_strict = mode == COMPARE_LT || mode == COMPARE_GT;
    Wide lesser = sides[left_is_greater], greater = sides[!left_is_greater];
    // Read as unsigned, a negative side is huge, and must first come up to 0.
    *distance = is_unsigned && lesser < 0 ? lesser : lesser - greater + is_strict;
    return mode != COMPARE_NE;
}

typedef struct {
    Search *search;
    PredicateResult wanted;
    uint32_t guards_passed; // before the repair, as is the distance
    Wide distance;
    bool may_lower;        // a variable, which can undo what growing has gained
    bool may_break_others; // guards that the thread had passed, which later repairs must then put right
} Repair;

static bool tests_equality(const Repair *repair)
{
    const Value *comparison = search_value(repair->search, repair->wanted.predicate);
    return value_is(comparison, OP_COMPARE) && comparison_is_equality(comparison->operation.mode);
}

// Runs the thread, and says whether it now gets further or meets the condition.
static bool is_repaired(const Repair *repair)
{
    search_run(repair->search);
    uint32_t passed = find_reach(repair->search).guards_passed;
    if (passed > repair->guards_passed) return true;
    return (passed == repair->guards_passed || repair->may_break_others) &&
           trial_saw(&repair->search->trial, repair->wanted.predicate, repair->wanted.holds);
}

static bool try_value(const Repair *repair, uint32_t variable, Wide value)
{
    return choice_set(&repair->search->choice, variable, value) && is_repaired(repair);
}

// `(flags & 12) == 4` is met by giving those bits the constant, and `!= 0` by setting the lowest of them.
static bool set_flags(const Repair *repair, uint32_t variable)
{
    Search *search = repair->search;
    const Ssa *ssa = search->model->ssa;
    const Value *comparison = ssa_value(ssa, repair->wanted.predicate);
    if (!tests_equality(repair)) return false;
    const Value *masked = ssa_unresized(ssa, ssa_argument(ssa, comparison, 0)),
                *other = ssa_argument(ssa, comparison, 1);
    uint64_t mask;
    // A mask that has bit 0 is a remainder.
    if (!value_is_with_constant(ssa, masked, OP_AND, &mask) || mask & 1 ||
        model_input_of(search->model, ssa_argument(ssa, masked, 0)) != variable)
        return false;
    Wide rest = search->choice.values[variable] & ~(Wide)mask;
    if (try_value(repair, variable, rest | (other->kind == VALUE_CONSTANT ? other->constant : 0)) ||
        try_value(repair, variable, rest | (mask & -mask)))
        return true;
    choice_copy(&search->choice, &search->before_repair);
    return false;
}

// For a condition that has no distance: the next value, a random or a doubled one, 0, and the extreme floats.
static bool guess_value(const Repair *repair, uint32_t variable)
{
    enum { FEW_VALUES = 8 };
    Search *search = repair->search;
    Wide now = search->choice.values[variable], high = choice_range(&search->choice, variable).high;
    Wide other = high <= FEW_VALUES ? (Wide)search_random(search, FEW_VALUES) % (high + 1) : now * 2;
    if (try_value(repair, variable, now + 1) || try_value(repair, variable, other) ||
        try_value(repair, variable, now ? 0 : 2))
        return true;
    bool is_float = choice_input(&search->choice, variable)->kind == SOURCE_FLOAT;
    for (Wide extreme = MODEST_FLOATS; is_float && extreme <= high; extreme++)
        if (try_value(repair, variable, extreme)) return true;
    return false;
}

// The distance of `x % m == 0` is a sawtooth, which misleads the secant method. So this tries the next power of two
// from 16 up, x less the remainder, and 0.
static bool round_value(const Repair *repair, uint32_t variable)
{
    if (!tests_equality(repair)) return false;
    Wide start = repair->search->choice.values[variable];
    Wide tries[] = {wide_power(wide_bit_length(wide_max(start, 9) - 1)), start - repair->distance, 0};
    for (size_t i = 0; i < COUNT_OF(tries); i++)
        if ((tries[i] > start || repair->may_lower) && try_value(repair, variable, tries[i])) return true;
    return false;
}

// The secant method, on the distance d as a function of the variable x. It rounds its moves up, to land past the root.
static bool solve_for(const Repair *repair, uint32_t variable)
{
    Search *search = repair->search;
    Choice *choice = &search->choice;
    Wide start = choice->values[variable], x0 = start, d0 = repair->distance, d1;
    Wide x1 = x0 >= choice_range(choice, variable).high ? x0 / 2 : x0 + wide_max(wide_abs(x0), 1);
    for (int step = 0; step < MAX_SECANT_STEPS; step++) {
        if ((!repair->may_lower && x1 < start) || !choice_set(choice, variable, x1)) break;
        if (is_repaired(repair)) return true;
        x1 = choice->values[variable];
        if (x1 == x0 || !measure(&search->trial, repair->wanted, &d1)) break;
        // `n / 256` is the same for n = 2 and n = 4. So after a flat first step comes one 1024 times as long.
        if (d1 == d0 && step) break;
        Wide run = x1 - x0, rise = d1 - d0;
        Wide move = rise ? wide_ceiling_divide(wide_abs(d1) * wide_min(wide_abs(run), wide_power(60)), wide_abs(rise))
                         : wide_min(wide_abs(run), wide_power(50)) << 10;
        bool keeps_direction = !rise || (d1 < 0) != (rise < 0);
        x0 = x1, d0 = d1;
        x1 += (run > 0) == keeps_direction ? move : -move;
    }
    choice_copy(choice, &search->before_repair);
    return round_value(repair, variable);
}

// An equation such as `pairs == n * (n - 1) / 2` may have no whole solution for n. Taking n past the root leaves one
// for pairs, which the next repair finds.
static bool overshoot_equation(const Repair *repair, uint32_t variable)
{
    Choice *choice = &repair->search->choice;
    if (!tests_equality(repair)) return false;
    for (int step = 0; step < MAX_OVERSHOOT_STEPS; step++) {
        Wide distance;
        if (!choice_set(choice, variable, choice->values[variable] * 5 / 4 + 1)) break;
        search_run(repair->search);
        if (!measure(&repair->search->trial, repair->wanted, &distance)) break;
        if ((distance < 0) != (repair->distance < 0)) return true;
        if (wide_abs(distance) >= wide_abs(repair->distance)) break;
    }
    return false;
}

// From the gentlest. Each is tried on every variable before the next is on any.
static const struct Tactic {
    bool (*apply)(const Repair *repair, uint32_t variable);
    bool needs_distance; // or else it is for the conditions that have none
    bool may_lower, may_break_others;
} TACTICS[] = {
    {guess_value, .needs_distance = false},
    {solve_for, .needs_distance = true},
    {overshoot_equation, .needs_distance = true},
    {solve_for, .needs_distance = true, .may_break_others = true},
    {solve_for, .needs_distance = true, .may_lower = true},
};

static bool is_of_grid(uint32_t variable)
{
    return special_family(variable) == FAMILY_BLOCK_INDEX || special_family(variable) == FAMILY_GRID_SIZE;
}

// Setting blockIdx.x moves gridDim.x and the reverse, so to freeze one is to freeze both.
static bool is_frozen(uint32_t variable, uint32_t frozen)
{
    return variable == frozen ||
           (is_of_grid(variable) && is_of_grid(frozen) && special_axis(variable) == special_axis(frozen));
}

static bool repair_guard(Search *search, Reach reach, uint32_t frozen)
{
    Repair repair = {search, find_comparison(search, reach.unmet), .guards_passed = reach.guards_passed};
    bool has_distance = measure(&search->trial, repair.wanted, &repair.distance);
    uint32_t variables[MAX_VARIABLES];
    uint32_t count = search_variables(search, search_influence(search, repair.wanted.predicate)->steering, variables);
    choice_copy(&search->before_repair, &search->choice);
    // Parameters come last in the list and are the likeliest bound, so two repairs in three start from its end.
    uint32_t first = count && !search_random(search, 3) ? (uint32_t)search_random(search, count) : 0;
    for (uint32_t i = 0; i < count; i++)
        if (variables[i] != frozen && set_flags(&repair, variables[i])) return true;
    for (const struct Tactic *tactic = TACTICS; tactic < TACTICS + COUNT_OF(TACTICS); tactic++) {
        if (tactic->needs_distance != has_distance) continue;
        repair.may_lower = tactic->may_lower;
        repair.may_break_others = tactic->may_break_others;
        for (uint32_t i = 0; i < count && i < MAX_VARIABLES_TRIED; i++) {
            uint32_t variable = variables[count - 1 - (first + i) % count];
            if (search_is_exhausted(search)) return false;
            if (is_frozen(variable, frozen)) continue;
            if (tactic->apply(&repair, variable)) return true;
            choice_copy(&search->choice, &search->before_repair);
        }
    }
    return false;
}

// `data[n - 1 - i]` lies far before its buffer once i has grown. This finds n by its slope, and grows it to match.
static bool repair_underrun(Search *search, uint32_t frozen)
{
    Trial *trial = &search->trial;
    Choice *choice = &search->choice;
    const Value *access = search_value(search, trial->underrun);
    if (!model_region_of(search->model, access)) return false;
    const Wide *address = &trial->values[access->arguments[0]].exact, before = *address;
    uint32_t variables[MAX_VARIABLES];
    uint32_t count = search_variables(search, search_influence(search, trial->underrun)->data, variables);
    choice_copy(&search->before_repair, choice);
    for (uint32_t i = 0; i < count && !search_is_exhausted(search); i++) {
        uint32_t variable = variables[i];
        Wide start = choice->values[variable];
        if (variable_is_builtin(variable) || variable == frozen || !choice_set(choice, variable, start + 1)) continue;
        search_run(search);
        Wide slope = (*address - before) / (choice->values[variable] - start);
        if (slope > 0) {
            choice_set(choice, variable,
                       start + wide_ceiling_divide(trial->region_starts[access->region] - before, slope));
            search_run(search);
            if (trial->is_plausible && !find_reach(search).is_stopped) return true;
        }
        choice_copy(choice, &search->before_repair);
    }
    return false;
}

bool steer_to_targets(Search *search, uint32_t frozen)
{
    if (search_is_exhausted(search)) return false;
    search_run(search);
    int repairs = 0;
    for (Reach reach = find_reach(search); reach.is_stopped; reach = find_reach(search))
        if (repairs++ == MAX_REPAIRS || !repair_guard(search, reach, frozen)) return false;
    return search->trial.is_plausible || (search->trial.underrun != NO_INDEX && repair_underrun(search, frozen));
}
