#include "opt/tune/limits.h"

#include "ir/idioms/pointers.h"
#include "opt/tune/launch_test.h"
#include "opt/tune/methods.h"

enum { MOST_LIMITS = 64, MOST_WORK = 4000000 };

// `risk` is the share of launches that are guessed to pass the limit, and so to lose the gain.
static const struct {
    uint64_t high;
    double risk;
} LEVELS[] = {
    {(1U << 27) - 1, 0.12},     {(1U << 28) - 1, 0.07}, {(1U << 29) - 1, 0.04}, {(1U << 30) - 1, 0.015},
    {INT32_MAX - 65535, 0.003}, {INT32_MAX, 0.002},     {UINT32_MAX, 0.001},
};

enum { UNLIMITED = COUNT_OF(LEVELS) };

typedef struct {
    Arena *arena;
    Numbering *values;
    Pointers pointers;
    bool *is_index;
    IndexList indices; // in the order in which they were found
    IndexList offsets; // what is added to a pointer; they become indices last
    Limits limits;
} Finder;

static void note_index(Finder *finder, uint32_t value)
{
    if (finder->is_index[value] || finder->pointers.is_pointer[value]) return;
    finder->is_index[value] = true;
    LIST_PUSH(finder->arena, finder->indices, value);
}

static void note_arguments(Finder *finder, const Value *value)
{
    uint32_t count = value->kind == VALUE_PHI || value->argument_count < 2 ? value->argument_count : 2;
    for (uint32_t i = 0; i < count; i++) note_index(finder, value->arguments[i]);
}

// A limit on a pointer would turn every launch away. So where two terms of an address are equally likely to be its
// base, as with untyped parameters, both are taken for pointers.
static void follow_pointer(Finder *finder, uint32_t index)
{
    const Value *value = value_at(finder->values, index);
    const Likelihood *likelihood = finder->pointers.likelihood;
    bool passes_on = value->kind == VALUE_PHI || value_is(value, OP_SELECT) || value_is(value, OP_FROM_GENERIC);
    for (uint32_t i = 0; passes_on && i < pointer_arguments(finder->values->ssa, value); i++)
        pointers_mark(&finder->pointers, value->arguments[i]);
    Addends terms = sum_addends(&finder->values->sums, sum_at(finder->values, index));
    Likelihood of_base = UNTYPED;
    FOR_EACH (term, terms)
        if (term->factor == 1 && likelihood[term->atom] > of_base) of_base = likelihood[term->atom];
    FOR_EACH (term, terms) {
        if (term->factor == 1 && likelihood[term->atom] == of_base)
            pointers_mark(&finder->pointers, (uint32_t)term->atom);
        else
            LIST_PUSH(finder->arena, finder->offsets, (uint32_t)term->atom);
    }
}

static Limit *limit_on(Finder *finder, uint32_t subject)
{
    for (uint32_t i = 0; i < finder->limits.count; i++)
        if (finder->limits.items[i].subject == subject) return &finder->limits.items[i];
    if (finder->limits.count == MOST_LIMITS || value_at(finder->values, subject)->kind == VALUE_CONSTANT) return NULL;
    LIST_PUSH(finder->arena, finder->limits, (Limit){.subject = subject});
    return &finder->limits.items[finder->limits.count - 1];
}

static void limit_by_ceiling(Finder *finder, uint32_t value)
{
    Conditions needs = {0};
    uint32_t ceiling = ceiling_of(finder->values, value, &needs);
    Limit *limit = ceiling == NO_INDEX ? NULL : limit_on(finder, ceiling);
    if (!limit) return;
    LIST_PUSH(finder->arena, limit->below, value);
    conditions_add_all(finder->arena, &limit->needs, needs);
}

// It stops at what mixes bits, since the input of a hash is seldom small.
static void follow_index(Finder *finder, uint32_t index)
{
    Value value = *value_at(finder->values, index);
    uint64_t factor;
    bool is_hash = value.bits == 64 && is_with_constant(finder->values, index, OP_MUL, &factor) &&
                   (int64_t)factor != (int32_t)factor;
    if (is_hash || value_is(&value, OP_XOR) || value_is(&value, OP_FROM_GENERIC) || value_is(&value, OP_NARROW)) return;
    note_arguments(finder, &value);
    if (value.bits < 32 || (value_parameter(&value) == NO_INDEX && !value_is(&value, OP_MUL))) return;
    if (is_uniform(finder->values, index))
        limit_on(finder, index);
    else
        limit_by_ceiling(finder, index);
}

static bool holds_pointer(const Finder *finder, uint32_t value)
{
    Addends addends = sum_addends(&finder->values->sums, sum_at(finder->values, value));
    for (uint32_t i = 0; i < addends.count; i++)
        if (finder->pointers.is_pointer[addends.items[i].atom]) return true;
    return false;
}

static bool compares_sizes(const Finder *finder, const Value *value)
{
    return value_is(value, OP_COMPARE) && !comparison_is_equality(value->operation.mode) &&
           type_bits(value->operation.from) >= 32 && !holds_pointer(finder, value->arguments[0]) &&
           !holds_pointer(finder, value->arguments[1]);
}

static void note_division(Finder *finder, const Value *division)
{
    note_arguments(finder, division);
    uint32_t divisor = division->arguments[1];
    if (!is_uniform(finder->values, divisor)) return;
    const Value *value = value_at(finder->values, divisor);
    if (value_is(value, OP_WIDEN) || (value_is(value, OP_NARROW) && finder->is_index[value->arguments[0]]))
        divisor = value->arguments[0];
    Limit *limit = limit_on(finder, divisor);
    if (limit) limit->is_divisor = true;
}

// The indices are what is divided, compared with a size or added to a pointer, and all that those are made of.
Limits limits_find(Arena *arena, KernelForm *form)
{
    const Ssa *ssa = &form->ssa;
    uint32_t count = ssa->values.count;
    Finder finder = {arena, &form->values, pointers_estimate(arena, ssa, NULL, NULL),
                     .is_index = ARENA_NEW(arena, bool, count)};
    for (uint32_t i = 0; i < form->body.count; i++) {
        uint32_t address = form->statements[i].address;
        if (address != NO_INDEX && ssa_value(ssa, address)->bits == 64) pointers_mark(&finder.pointers, address);
    }
    for (IndexList *pending = &finder.pointers.pending; pending->count;)
        follow_pointer(&finder, pending->items[--pending->count]);
    for (unsigned bits = 64; bits >= 32; bits /= 2)
        for (uint32_t v = 0; v < count; v++)
            if (value_divides(ssa_value(ssa, v)) && ssa_value(ssa, v)->bits == bits)
                note_division(&finder, ssa_value(ssa, v));
    for (uint32_t v = 0; v < count; v++)
        if (compares_sizes(&finder, ssa_value(ssa, v))) note_arguments(&finder, ssa_value(ssa, v));
    for (uint32_t i = 0; i < finder.offsets.count; i++) note_index(&finder, finder.offsets.items[i]);
    for (uint32_t i = 0; i < finder.indices.count; i++) follow_index(&finder, finder.indices.items[i]);
    return finder.limits;
}

typedef struct {
    Arena *arena;
    Limits limits;
    Ranges *ranges;
    Conditions given, conditions;
    uint8_t levels[MOST_LIMITS];
    double gain;        // which a launch beyond a limit loses
    double body, score; // of the current choice
} Search;

static bool solve(Search *search)
{
    search->conditions.count = 0;
    conditions_add_all(search->arena, &search->conditions, search->given);
    ranges_forget(search->ranges);
    for (uint32_t i = 0; i < search->limits.count; i++) {
        if (search->levels[i] == UNLIMITED) continue;
        const Limit *limit = &search->limits.items[i];
        uint64_t high = LEVELS[search->levels[i]].high;
        conditions_add(search->arena, &search->conditions, condition_within(limit->subject, limit->is_divisor, high));
        conditions_add_all(search->arena, &search->conditions, limit->needs);
        for (uint32_t k = 0; k < limit->below.count; k++) ranges_assume(search->ranges, limit->below.items[k], 0, high);
    }
    FOR_EACH (at, search->conditions) ranges_assume(search->ranges, at->value, at->low, at->high);
    return ranges_solve(search->ranges);
}

static double score_of(const Search *search, double body)
{
    double score = body + launch_test_cost(&search->ranges->form->values, search->conditions);
    for (uint32_t i = 0; i < search->limits.count; i++)
        if (search->levels[i] != UNLIMITED) score += search->gain * LEVELS[search->levels[i]].risk;
    return score;
}

static void try_level(Search *search, uint32_t limit, uint8_t level)
{
    uint8_t before = search->levels[limit];
    if (before >= level) return;
    search->levels[limit] = level;
    double body = solve(search) ? estimate_cost(search->ranges) : -1, score = score_of(search, body);
    if (body >= 0 && score <= search->score) {
        search->body = body;
        search->score = score;
    } else {
        search->levels[limit] = before;
    }
}

// All limits start tight. Those that do not pay even so go first. The rest loosen in turns, so that none takes the room
// that another needs more.
static void loosen(Search *search, double gain)
{
    search->score = score_of(search, search->body);
    for (uint32_t i = search->limits.count; i-- > 0;) try_level(search, i, UNLIMITED);
    search->gain = gain;
    (void)solve(search); // it settled before, and gives the conditions that are left
    search->score = score_of(search, search->body);
    for (unsigned level = 1; level <= UNLIMITED; level++)
        for (uint32_t i = search->limits.count; i-- > 0;) try_level(search, i, (uint8_t)level);
}

bool limits_choose(Arena *arena, Limits limits, Ranges *ranges, double bar, Conditions *conditions)
{
    Search search = {.arena = arena, .ranges = ranges, .given = *conditions};
    if (!solve(&search)) return false;
    double unlimited = estimate_cost(ranges), plain_score = score_of(&search, unlimited);
    search.limits = limits;
    if (limits.count && (uint64_t)limits.count * UNLIMITED * ranges->count <= MOST_WORK && solve(&search))
        search.body = estimate_cost(ranges);
    bool is_promising = search.body > 0 && search.body < bar && search.body < unlimited;
    if (is_promising) loosen(&search, unlimited - search.body);
    if (!is_promising || search.score >= plain_score) search.limits.count = 0;
    bool is_solved = solve(&search);
    *conditions = search.conditions;
    return is_solved;
}
