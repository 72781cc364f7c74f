#include "opt/tune/limits.h"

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

typedef enum { UNSEEN, AS_POINTER, AS_INDEX } Use;

typedef struct {
    Arena *arena;
    Nodes *nodes;
    uint8_t *uses;
    IndexList pending[3]; // by Use
    Limits limits;
} Finder;

static void note(Finder *finder, uint32_t node, Use use)
{
    if (finder->uses[node]) return;
    finder->uses[node] = (uint8_t)use;
    LIST_PUSH(finder->arena, finder->pending[use], node);
}

static void note_arguments(Finder *finder, const Node *node, Use use)
{
    uint32_t inputs = node->kind == NODE_PHI ? flow_block(finder->nodes->flow, node->block)->predecessors.count : 0;
    for (uint32_t i = 0; i < inputs; i++) note(finder, node->inputs[i], use);
    for (unsigned i = 0; i < 2 && node->arguments[i] != NO_INDEX; i++) note(finder, node->arguments[i], use);
}

// Beside a converted pointer, every other part of an address is an index. Without one, any may be the pointer.
static void follow_pointer(Finder *finder, uint32_t index)
{
    const Node *node = node_at(finder->nodes, index);
    if (node->kind == NODE_PHI || node_is(node, OP_SELECT) || node_is(node, OP_FROM_GENERIC))
        note_arguments(finder, node, AS_POINTER);
    Addends addends = sum_addends(&finder->nodes->sums, node->sum);
    bool has_base = false;
    for (uint32_t i = 0; i < addends.count; i++)
        has_base |= node_is(node_at(finder->nodes, (uint32_t)addends.items[i].atom), OP_FROM_GENERIC);
    for (const Addend *addend = addends.items; addend < addends.items + addends.count; addend++) {
        const Node *atom = node_at(finder->nodes, (uint32_t)addend->atom);
        bool may_point = addend->factor == 1 && !has_base && (atom->kind != NODE_PURE || node_is(atom, OP_SELECT));
        if (may_point || node_is(atom, OP_FROM_GENERIC))
            note(finder, (uint32_t)addend->atom, AS_POINTER);
        else
            LIST_PUSH(finder->arena, finder->pending[UNSEEN], (uint32_t)addend->atom);
    }
}

static Limit *limit_on(Finder *finder, uint32_t subject)
{
    for (uint32_t i = 0; i < finder->limits.count; i++)
        if (finder->limits.items[i].subject == subject) return &finder->limits.items[i];
    if (finder->limits.count == MOST_LIMITS || node_at(finder->nodes, subject)->kind == NODE_CONSTANT) return NULL;
    LIST_PUSH(finder->arena, finder->limits, (Limit){.subject = subject});
    return &finder->limits.items[finder->limits.count - 1];
}

static void limit_by_ceiling(Finder *finder, uint32_t node)
{
    Conditions needs = {0};
    uint32_t ceiling = ceiling_of(finder->nodes, node, &needs);
    Limit *limit = ceiling == NO_INDEX ? NULL : limit_on(finder, ceiling);
    if (!limit) return;
    LIST_PUSH(finder->arena, limit->below, node);
    conditions_add_all(finder->arena, &limit->needs, needs);
}

// It stops at what mixes bits, since the input of a hash is seldom small.
static void follow_index(Finder *finder, uint32_t index)
{
    Node node = *node_at(finder->nodes, index);
    uint64_t constant;
    bool is_hash =
        node_is_with_constant(finder->nodes, &node, OP_MUL, &constant) && !fits_32_bits(constant) && node.bits == 64;
    if (is_hash || node_is(&node, OP_XOR) || node_is(&node, OP_FROM_GENERIC) || node_is(&node, OP_NARROW)) return;
    note_arguments(finder, &node, AS_INDEX);
    if (node.bits < 32 || (node.kind != NODE_PARAMETER && !node_is(&node, OP_MUL))) return;
    if (node.is_uniform)
        limit_on(finder, index);
    else
        limit_by_ceiling(finder, index);
}

static bool holds_pointer(const Finder *finder, const Node *node)
{
    Addends addends = sum_addends(&finder->nodes->sums, node->sum);
    for (uint32_t i = 0; i < addends.count; i++)
        if (finder->uses[addends.items[i].atom] == AS_POINTER) return true;
    return false;
}

static void note_division(Finder *finder, const Node *division)
{
    note_arguments(finder, division, AS_INDEX);
    uint32_t divisor = division->arguments[1];
    const Node *node = node_at(finder->nodes, divisor);
    if (node_is(node, OP_WIDEN) || (node_is(node, OP_NARROW) && finder->uses[node->arguments[0]] == AS_INDEX))
        divisor = node->arguments[0];
    Limit *limit = node->is_uniform ? limit_on(finder, divisor) : NULL;
    if (limit) limit->is_divisor = true;
}

Limits limits_find(Arena *arena, Trace *trace)
{
    Nodes *nodes = &trace->nodes;
    uint32_t count = nodes->all.count;
    Finder finder = {.arena = arena, .nodes = nodes, .uses = ARENA_NEW(arena, uint8_t, count)};
    IndexList *pointers = &finder.pending[AS_POINTER], *indices = &finder.pending[AS_INDEX];
    for (uint32_t i = 0; i < trace->body.count; i++) {
        uint32_t address = trace_address(trace, i);
        if (address != NO_INDEX && node_at(nodes, address)->bits == 64) note(&finder, address, AS_POINTER);
    }
    while (pointers->count) follow_pointer(&finder, pointers->items[--pointers->count]);
    for (int bits = 64; bits >= 32; bits /= 2)
        for (const Node *node = nodes->all.items; node < nodes->all.items + count; node++)
            if ((node_is(node, OP_DIV) || node_is(node, OP_REM)) && node->bits == bits) note_division(&finder, node);
    for (const Node *node = nodes->all.items; node < nodes->all.items + count; node++)
        if (node_is(node, OP_COMPARE) && node->operation.mode > COMPARE_NE && type_bits(node->operation.from) >= 32 &&
            !holds_pointer(&finder, node_argument(nodes, node, 0)) &&
            !holds_pointer(&finder, node_argument(nodes, node, 1)))
            note_arguments(&finder, node, AS_INDEX);
    for (uint32_t i = 0; i < finder.pending[UNSEEN].count; i++)
        note(&finder, finder.pending[UNSEEN].items[i], AS_INDEX);
    for (uint32_t i = 0; i < indices->count; i++) follow_index(&finder, indices->items[i]);
    return finder.limits;
}

typedef struct {
    Arena *arena;
    Limits limits;
    Ranges *ranges;
    Conditions given, conditions;
    uint8_t levels[MOST_LIMITS];
    double stake;       // what a launch beyond a limit loses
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
    for (const Condition *at = search->conditions.items; at < search->conditions.items + search->conditions.count; at++)
        ranges_assume(search->ranges, at->node, at->low, at->high);
    return ranges_solve(search->ranges);
}

static double score_of(const Search *search, double body)
{
    double score = body + launch_test_cost(&search->ranges->trace->nodes, search->conditions);
    for (uint32_t i = 0; i < search->limits.count; i++)
        if (search->levels[i] != UNLIMITED) score += search->stake * LEVELS[search->levels[i]].risk;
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
    search->stake = gain;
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
