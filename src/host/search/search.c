// Grows a workload in one direction after another, the most usual first, and bisects the first that fails.
#include "host/search/space.h"

enum {
    MOST_DOUBLINGS = 160,
    MOST_LEAPS = 12,
    MOST_SINGLE_DIRECTIONS = 8,
    ORDINARY_LEAN_WIDTH = 512,
    EDGE_SHARE_BITS = 4,
    MOST_RAGGED_STEP = 8
};

typedef struct {
    HostPoint point;
    uint32_t variable; // that was doubled last, or NO_INDEX
} GrowthStep;

typedef LIST(GrowthStep) GrowthPath;

typedef struct {
    HostSpace *space;
    const HostGoal *goal;
    IndexList sizes; // the variables that matter, in the order in which they are grown
    HostRealism stage;
    bool shares_sides; // a tensor's side takes the equal ones of other tensors along
    bool has_floats;
    uint32_t tests;
    TermValue *values; // the call's, in the latest test
    HostPoint last_failing, best;
    uint64_t failing_memory;
    HostRealism best_realism;
} HostSearch;

static HostPoint last_point(const GrowthPath *path)
{
    return path->items[path->count - 1].point;
}

static bool has_tests_left(const HostSearch *search)
{
    bool is_in_budget = search->space->work <= search->space->work_limit;
    return is_in_budget && (!search->goal->most_tests || search->tests < search->goal->most_tests);
}

static HostWorkload workload_at(const HostSearch *search, const Wide *point)
{
    HostSpace *space = search->space;
    space_evaluate(space, point);
    for (uint32_t i = 0; i < space->values.count; i++) {
        uint32_t position = space->values.items[i];
        search->values[i] = position == NO_INDEX ? (TermValue){.culprit = NO_TERM} : space->terms[position];
    }
    return (HostWorkload){space->code,         space->call,    space->inputs,        search->values,
                          space_memory(space), .space = space, .terms = space->terms};
}

static bool run_test(HostSearch *search, HostPoint point)
{
    const HostGoal *goal = search->goal;
    HostWorkload workload = workload_at(search, point);
    if (goal->needs_sound_launch && !space_is_sound(search->space, goal->looks_past_wraps)) return false;
    search->tests++;
    if (!goal->fails(goal->context, &workload)) return false;
    search->last_failing = point;
    search->failing_memory = workload.memory;
    return true;
}

static bool fails_at(HostSearch *search, HostPoint point)
{
    return point && has_tests_left(search) && run_test(search, point);
}

static bool is_shared_side(const HostSpace *space, const Wide *point, uint32_t leader, uint32_t other)
{
    const HostVariable *a = &space->variables.items[leader], *b = &space->variables.items[other];
    if (a->input->kind != HOST_SIDE || b->input->kind != HOST_SIDE || a->input->tensor == b->input->tensor)
        return false;
    if (a->role != b->role || point[leader] != point[other]) return false;
    const Term *own = space->code->tensors.items[a->input->tensor].sides;
    const Term *others = space->code->tensors.items[b->input->tensor].sides;
    for (unsigned axis = 0; axis < MAX_TENSOR_RANK; axis++)
        if (own[axis] == a->input->term && others[axis] == b->input->term) return true;
    return a->role == ROLE_WIDTH;
}

static HostPoint with_size(const HostSearch *search, const Wide *from, uint32_t variable, Wide value)
{
    HostPoint point = point_copy(search->space, from);
    point[variable] = value;
    for (uint32_t i = 0; i < search->space->variables.count && search->shares_sides; i++)
        if (is_shared_side(search->space, from, variable, i)) point[i] = value;
    return point;
}

// The point with one size changed and the conditions mended, which may change that size again. NULL if there is none.
static HostPoint resized(const HostSearch *search, const Wide *from, uint32_t variable, Wide value)
{
    HostSpace *space = search->space;
    if (value > space->variables.items[variable].input->range.high) return NULL;
    HostPoint point = with_size(search, from, variable, value);
    if (!space_repair(space, point, variable)) return NULL;
    return !search->goal->needs_sound_launch || space_is_sound(space, search->goal->looks_past_wraps) ? point : NULL;
}

// Where twice the size cannot be launched, most of the way there may still fail.
static HostPoint grown(const HostSearch *search, const Wide *from, uint32_t variable, bool *is_last)
{
    Wide now = from[variable], most = variable_most(&search->space->variables.items[variable], search->stage);
    const Wide tries[] = {now ? 2 * now : 1, 2 * now - now / 8, now + now / 2};
    for (size_t i = 0; i < COUNT_OF(tries); i++) {
        Wide value = wide_min(tries[i], most);
        HostPoint point = value > now ? resized(search, from, variable, value) : NULL;
        if (!point || point[variable] <= now) continue;
        *is_last = i > 0 || point[variable] < value;
        return point;
    }
    *is_last = true;
    return NULL;
}

// A guard that has stopped a size lets it through again once the guard itself wraps. NULL if none does.
static HostPoint beyond_guard(const HostSearch *search, const Wide *from, uint32_t variable)
{
    HostSpace *space = search->space;
    Wide most = variable_most(&space->variables.items[variable], search->stage);
    Wide value = wide_power(wide_bit_length(from[variable]));
    for (unsigned leap = 0; leap < MOST_LEAPS && value <= most; leap++, value *= 2) {
        HostPoint point = with_size(search, from, variable, value);
        if (!space_meets_conditions(space, point) ||
            (search->goal->needs_sound_launch && !space_is_sound(space, search->goal->looks_past_wraps)))
            continue;
        FOR_EACH (condition, space->conditions)
            if (space->terms[*condition].culprit != NO_TERM) return point;
    }
    return NULL;
}

// A float holds any power of two, so only a size beside one shows that it rounds.
static bool step_fails(HostSearch *search, GrowthStep *step)
{
    if (fails_at(search, step->point)) return true;
    if (!search->has_floats) return false;
    HostPoint ragged = resized(search, step->point, step->variable, step->point[step->variable] + 1);
    if (!fails_at(search, ragged)) return false;
    step->point = ragged;
    return true;
}

typedef enum { GROWTH_GOES_ON, GROWTH_IS_TOO_LARGE, GROWTH_FAILS } GrowthState;

// The step's point has just been evaluated, or is NULL.
static GrowthState take_step(HostSearch *search, GrowthPath *path, GrowthStep step)
{
    HostSpace *space = search->space;
    if (!step.point) return GROWTH_GOES_ON;
    bool is_too_large = space_realism(space, step.point, space_memory(space)) > search->stage;
    bool fails = !search->goal->most_tests && step_fails(search, &step);
    LIST_PUSH(space->arena, *path, step);
    return fails ? GROWTH_FAILS : is_too_large ? GROWTH_IS_TOO_LARGE : GROWTH_GOES_ON;
}

// Doubles the sizes in turn, and ends one step beyond the stage's memory, since less than that step may fail too.
// Returns whether the last step fails.
static bool grow(HostSearch *search, IndexList sizes, GrowthPath *path)
{
    bool *is_done = ARENA_NEW(search->space->arena, bool, sizes.count);
    GrowthState state = GROWTH_GOES_ON;
    for (uint32_t turn = 0, left = sizes.count; state == GROWTH_GOES_ON && left && path->count < MOST_DOUBLINGS;
         turn = (turn + 1) % sizes.count) {
        if (is_done[turn]) continue;
        uint32_t size = sizes.items[turn];
        state = take_step(search, path, (GrowthStep){grown(search, last_point(path), size, &is_done[turn]), size});
        left -= is_done[turn];
        if (is_done[turn] && state == GROWTH_GOES_ON)
            state = take_step(search, path, (GrowthStep){beyond_guard(search, last_point(path), size), size});
    }
    if (!search->goal->most_tests) return state == GROWTH_FAILS;
    return path->count > 1 && fails_at(search, last_point(path));
}

// The first of a path's steps that fails, given that the last does.
static uint32_t first_failing_step(HostSearch *search, GrowthPath path)
{
    uint32_t passing = search->goal->most_tests ? 0 : path.count - 2, failing = path.count - 1;
    while (failing - passing > 1) {
        uint32_t middle = (passing + failing) / 2;
        *(fails_at(search, path.items[middle].point) ? &failing : &passing) = middle;
    }
    return failing;
}

static bool try_smaller(HostSearch *search, const Wide *passing, GrowthStep *failing, Wide value)
{
    if (value <= passing[failing->variable] || !has_tests_left(search)) return false;
    HostPoint point = resized(search, passing, failing->variable, value);
    if (!point || point[failing->variable] >= failing->point[failing->variable] || !fails_at(search, point))
        return false;
    failing->point = point;
    return true;
}

// Most limits are powers of two, so the ends of the step come first. Then it takes off one bit at a time, which keeps
// a size a multiple of what the conditions ask.
static void shrink(HostSearch *search, const Wide *passing, GrowthStep *failing)
{
    Wide low = passing[failing->variable], high = failing->point[failing->variable];
    if (try_smaller(search, passing, failing, low + 1)) return;
    HostPoint nearest = high - 1 > low ? resized(search, passing, failing->variable, high - 1) : NULL;
    if (nearest && nearest[failing->variable] == high - 1 && !fails_at(search, nearest)) return;
    for (unsigned bit = wide_bit_length(high - low); bit-- > 0;)
        try_smaller(search, passing, failing, failing->point[failing->variable] - wide_power(bit));
}

// `(n + 255) / 256` fails for a few sizes only, beyond which `n` itself is too large.
static bool is_at_edge(HostSearch *search, GrowthStep failing, Wide largest_failing)
{
    space_evaluate(search->space, failing.point);
    Wide size = failing.point[failing.variable], beyond = size + wide_power(wide_bit_length(size >> EDGE_SHARE_BITS));
    if (beyond <= largest_failing || !space_is_near_edge(search->space)) return false;
    HostPoint larger = resized(search, failing.point, failing.variable, beyond);
    return !larger || larger[failing.variable] < beyond || !run_test(search, larger);
}

// Returns whether the search can end.
static bool keep(HostSearch *search, HostPoint point, bool is_edge)
{
    if (point != search->last_failing && !run_test(search, point)) return false;
    HostRealism realism = is_edge ? HOST_EXTREME : space_realism(search->space, point, search->failing_memory);
    if (realism < search->stage) realism = search->stage;
    if (!search->best || realism < search->best_realism) search->best = point, search->best_realism = realism;
    return search->best_realism == search->stage;
}

static bool follow(HostSearch *search, const Wide *start, IndexList sizes)
{
    GrowthPath path = {0};
    LIST_PUSH(search->space->arena, path, (GrowthStep){point_copy(search->space, start), NO_INDEX});
    if (!has_tests_left(search) || !grow(search, sizes, &path)) return false;
    uint32_t first = first_failing_step(search, path);
    GrowthStep failing = path.items[first], last = path.items[path.count - 1];
    shrink(search, path.items[first - 1].point, &failing);
    return keep(search, failing.point, is_at_edge(search, failing, last.point[failing.variable]));
}

static IndexList sizes_from(const HostSearch *search, SizeRole least)
{
    IndexList sizes = search->sizes;
    while (sizes.count && search->space->variables.items[sizes.items[sizes.count - 1]].role < least) sizes.count--;
    return sizes;
}

// The outer sizes together, then each size alone, then all together.
static bool follow_directions(HostSearch *search, const Wide *start)
{
    IndexList outer = sizes_from(search, ROLE_TRIP), all = search->sizes;
    if (outer.count > 1 && follow(search, start, outer)) return true;
    for (uint32_t i = 0, tried = 0; i < all.count && tried < MOST_SINGLE_DIRECTIONS; i++) {
        bool was_taken_along = false;
        for (uint32_t k = 0; k < i && search->shares_sides; k++)
            was_taken_along |= is_shared_side(search->space, start, all.items[k], all.items[i]);
        if (was_taken_along) continue;
        tried++;
        if (follow(search, start, (IndexList){&all.items[i], 1, 1})) return true;
    }
    return all.count > 1 && all.count > outer.count && follow(search, start, all);
}

// The start with short rows, which leave more memory to the other sizes. NULL if that changes nothing.
static HostPoint lean_start(const HostSearch *search)
{
    HostSpace *space = search->space;
    HostPoint point = point_copy(space, space->start);
    Wide width = search->stage == HOST_ORDINARY ? ORDINARY_LEAN_WIDTH : role_bounds(ROLE_WIDTH).least;
    for (uint32_t i = 0; i < space->variables.count; i++) {
        const HostVariable *variable = &space->variables.items[i];
        Wide lean = variable->role == ROLE_WIDTH ? width : variable->role == ROLE_MIDDLE ? 1 : point[i];
        point[i] = wide_max(wide_min(point[i], lean), variable->input->range.low);
    }
    bool is_new = space_repair(space, point, NO_INDEX) &&
                  memcmp(point, space->start, space->variables.count * sizeof *point) != 0;
    return is_new ? point : NULL;
}

static bool search_stage(HostSearch *search)
{
    if (search->best && search->best_realism <= search->stage) return true;
    HostPoint start = search->space->start;
    search->shares_sides = true;
    if (search->stage == HOST_ORDINARY && fails_at(search, start)) return keep(search, start, false);
    if (search->stage == HOST_ORDINARY && follow_directions(search, start)) return true;
    HostPoint lean = lean_start(search);
    search->shares_sides = search->stage != HOST_ORDINARY;
    if (!lean && search->stage == HOST_ORDINARY && search->space->tensors.count < 2) return false;
    if (fails_at(search, lean)) return keep(search, lean, false);
    return follow_directions(search, lean ? lean : start);
}

// What a condition undoes, a multiple of 2 or 4 may pass.
static void try_ragged_sizes(HostSearch *search)
{
    HostPoint start = search->space->start;
    search->shares_sides = true;
    if (fails_at(search, start) && keep(search, start, false)) return;
    search->stage = HOST_ODD;
    FOR_EACH (size, search->sizes)
        for (Wide more = 1; more <= MOST_RAGGED_STEP; more *= 2) {
            HostPoint point = resized(search, start, *size, start[*size] + more);
            if (!point || point[*size] != start[*size] + more) continue;
            if (fails_at(search, point) && keep(search, point, false)) return;
            break;
        }
}

static void find_sizes(HostSearch *search)
{
    HostSpace *space = search->space;
    const bool *matters = space_mark_goal(space, search->goal);
    for (uint32_t i = 0; i < space->slice.order.count; i++)
        search->has_floats |= matters[i] && space->nodes[i].node->type.is_float;
    for (SizeRole role = ROLE_COUNT; role > ROLE_NONE; role--)
        for (uint32_t i = 0; i < space->variables.count; i++)
            if (space->variables.items[i].role == role && matters[space->variables.items[i].position])
                LIST_PUSH(space->arena, search->sizes, i);
}

bool host_search(HostSpace *space, const HostGoal *goal, HostWorkload *found)
{
    Arena *arena = space->arena;
    HostSearch search = {space, goal, .values = ARENA_NEW(arena, TermValue, space->values.count)};
    space->work_limit = space->work + WORK_OF_A_SEARCH;
    find_sizes(&search);
    if (goal->tries_ragged_sizes)
        try_ragged_sizes(&search);
    else
        while (!search_stage(&search) && search.stage < goal->furthest) search.stage++;
    if (!search.best || search.best_realism > goal->furthest) return false;
    if (search.best != search.last_failing && !run_test(&search, search.best)) return false;
    *found = workload_at(&search, search.best);
    found->inputs = arena_copy(arena, space->inputs, space->code->terms.inputs.count, sizeof(Wide));
    found->terms = arena_copy(arena, space->terms, space->slice.order.count, sizeof(TermValue));
    found->memory = search.failing_memory;
    found->realism = search.best_realism;
    return true;
}
