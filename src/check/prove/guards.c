#include "check/prove/guards.h"

// A duplicate child is still right, and only keeps two uses from merging. So a long list is not searched to its end.
enum { CHILDREN_SEARCHED = 16 };

static uint32_t child(Guards *guards, uint32_t parent, GuardKind kind, uint32_t subject)
{
    uint32_t at = guards->nodes.items[parent].first_child;
    for (int i = 0; at && i < CHILDREN_SEARCHED; i++, at = guards->nodes.items[at].next_sibling)
        if (guards->nodes.items[at].kind == kind && guards->nodes.items[at].subject == subject) return at;
    Guard *above = &guards->nodes.items[parent];
    Guard added = {kind, subject, parent, above->depth + 1, 0, above->first_child};
    above->first_child = guards->nodes.count;
    LIST_PUSH(guards->ssa->arena, guards->nodes, added);
    return guards->nodes.count - 1;
}

static uint32_t given(Guards *guards, uint32_t parent, uint32_t predicate, bool holds)
{
    if (value_is_leaf(ssa_value(guards->ssa, predicate))) return parent;
    return child(guards, parent, holds ? GUARD_TRUE : GUARD_FALSE, predicate);
}

static uint32_t guards_of_edge(const Guards *guards, uint32_t from, uint32_t to)
{
    return guards->of_edge[from][ssa_block(guards->ssa, from)->successors[0] != to];
}

static void guard_edges(Guards *guards, uint32_t from)
{
    const Block *block = ssa_block(guards->ssa, from);
    for (unsigned i = 0; i < 2; i++)
        guards->of_edge[from][i] = block->ending == END_BRANCH
                                       ? given(guards, guards->of_block[from], block->condition, i == 0)
                                       : guards->of_block[from];
}

uint32_t guards_common(const Guards *guards, uint32_t a, uint32_t b)
{
    // A child is always added after its parent.
    while (a != b) {
        if (a > b)
            a = guards->nodes.items[a].parent;
        else
            b = guards->nodes.items[b].parent;
    }
    return a;
}

uint32_t guards_at_uses(const Guards *guards, uint32_t value)
{
    const UseGuards *need = &guards->needs[value];
    uint32_t common = need->guards[0];
    for (uint32_t i = 1; i < need->count; i++) common = guards_common(guards, common, need->guards[i]);
    return common;
}

// When the list is full, the new guard is merged with the one that it has most in common with.
static void add_use(Guards *guards, uint32_t value, uint32_t guard)
{
    if (value < guards->ssa->first_computed || ssa_value(guards->ssa, value)->kind == VALUE_ACCESS) return;
    UseGuards *need = &guards->needs[value];
    uint32_t closest = 0, closest_common = 0;
    for (uint32_t i = 0; i < need->count; i++) {
        uint32_t common = guards_common(guards, need->guards[i], guard);
        if (common == need->guards[i]) return;
        if (common == guard) {
            need->guards[i--] = need->guards[--need->count];
        } else if (guards->nodes.items[common].depth >= guards->nodes.items[closest_common].depth) {
            closest = i;
            closest_common = common;
        }
    }
    if (need->count < MAX_USE_GUARDS)
        need->guards[need->count++] = guard;
    else
        need->guards[closest] = closest_common;
}

// What holds on all the back edges into a block, or on all its other edges.
static uint32_t common_to_edges(const Guards *guards, uint32_t b, bool of_back_edges)
{
    const IndexList *before = &ssa_block(guards->ssa, b)->predecessors;
    uint32_t common = NO_INDEX;
    for (uint32_t i = 0; i < before->count; i++) {
        if ((before->items[i] >= b) != of_back_edges) continue;
        uint32_t edge = guards_of_edge(guards, before->items[i], b);
        common = common == NO_INDEX ? edge : guards_common(guards, common, edge);
    }
    return common;
}

static void guard_blocks(Guards *guards)
{
    const Ssa *ssa = guards->ssa;
    for (uint32_t v = 0; v < ssa_block(ssa, 0)->end; v++)
        if (ssa_value(ssa, v)->kind == VALUE_ASSUME) {
            add_use(guards, ssa_value(ssa, v)->arguments[0], guards->of_block[0]);
            guards->of_block[0] = given(guards, guards->of_block[0], ssa_value(ssa, v)->arguments[0], true);
        }
    guard_edges(guards, 0);
    for (uint32_t b = 1; b < ssa->blocks.count; b++) {
        uint32_t common = common_to_edges(guards, b, false);
        guards->of_block[b] = ssa_block(ssa, b)->loop == b ? child(guards, common, GUARD_LOOP, b) : common;
        guard_edges(guards, b);
    }
}

// Unoptimised code copies a struct word by word. Each later access goes under the guard of the first, so that their
// base address has a single guard of use, under which it is known to lie in its buffer. `first_at` has the first.
static uint32_t guard_before_access(Guards *guards, uint32_t v, uint32_t *first_at)
{
    const Ssa *ssa = guards->ssa;
    const Value *access = ssa_value(ssa, v), *address = ssa_argument(ssa, access, 0);
    uint64_t offset;
    uint32_t *first =
        &first_at[value_is_with_constant(ssa, address, OP_ADD, &offset) ? address->arguments[0] : access->arguments[0]];
    const Value *earlier = ssa_value(ssa, *first);
    bool is_plain = value_is_leaf(ssa_argument(ssa, access, 1));
    if (is_plain && earlier->kind == VALUE_ACCESS && earlier->block == access->block)
        return guards->needs[*first].guards[0];
    if (value_is_constant(ssa_argument(ssa, access, 1), 1)) *first = v;
    return given(guards, guards->of_block[access->block], access->arguments[1], true);
}

// The uses that take place whether or not the user's own result is used.
static void add_fixed_uses(Guards *guards, uint32_t v, uint32_t *first_at)
{
    const Ssa *ssa = guards->ssa;
    const Value *user = ssa_value(ssa, v);
    uint32_t here = guards->of_block[user->block];
    if (user->kind == VALUE_PHI) {
        for (uint32_t i = 0; i < user->argument_count; i++)
            add_use(guards, user->arguments[i], guards_of_phi_argument(guards, user, i));
    } else if (user->kind == VALUE_ACCESS) {
        uint32_t made = child(guards, guard_before_access(guards, v, first_at), GUARD_ACCESS, v);
        guards->needs[v] = (UseGuards){{made}, 1};
        add_use(guards, user->arguments[0], made);
        add_use(guards, user->arguments[1], here);
    } else if (user->kind == VALUE_STORE || value_is_atomic_sum(user)) {
        add_use(guards, user->arguments[1], guards->needs[user->arguments[0]].guards[0]);
        // An addition counts whether or not this thread goes on to use the sum.
        if (user->is_counter) add_use(guards, v, guards->needs[user->arguments[0]].guards[0]);
    } else if (user->kind == VALUE_OBSERVED) {
        add_use(guards, user->arguments[0], given(guards, here, user->arguments[1], true));
        add_use(guards, user->arguments[1], here);
    } else if (user->kind == VALUE_SHUFFLE || user->kind == VALUE_UNKNOWN) {
        for (uint32_t i = 0; i < user->argument_count; i++) add_use(guards, user->arguments[i], here);
    }
}

// A pure operation uses its arguments wherever it is used itself, and a select each side only if it chooses that one.
static void pass_uses_on(Guards *guards, uint32_t v)
{
    const Value *user = ssa_value(guards->ssa, v);
    for (uint32_t k = 0; k < guards->needs[v].count; k++)
        for (uint32_t i = 0; i < user->argument_count; i++) {
            uint32_t guard = guards->needs[v].guards[k];
            if (value_is(user, OP_SELECT) && i < 2) guard = given(guards, guard, user->arguments[2], i == 0);
            add_use(guards, user->arguments[i], guard);
        }
}

Guards guards_find(const Ssa *ssa)
{
    Guards guards = {.ssa = ssa,
                     .of_block = ARENA_NEW(ssa->arena, uint32_t, ssa->blocks.count),
                     .of_edge = arena_allocate(ssa->arena, ssa->blocks.count, sizeof *guards.of_edge),
                     .needs = ARENA_NEW(ssa->arena, UseGuards, ssa->values.count)};
    LIST_PUSH(ssa->arena, guards.nodes, (Guard){.kind = GUARD_ROOT});
    guard_blocks(&guards);
    for (uint32_t b = 0; b < ssa->blocks.count; b++)
        if (ssa_block(ssa, b)->ending == END_BRANCH) add_use(&guards, ssa_block(ssa, b)->condition, guards.of_block[b]);
    uint32_t *first_at = ARENA_NEW(ssa->arena, uint32_t, ssa->values.count);
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) add_fixed_uses(&guards, v, first_at);
    for (uint32_t v = ssa->values.count; v-- > ssa->first_computed;)
        if (ssa_value(ssa, v)->kind == VALUE_PURE) pass_uses_on(&guards, v);
    return guards;
}

uint32_t guards_of_latches(const Guards *guards, uint32_t header)
{
    return common_to_edges(guards, header, true);
}

uint32_t guards_of_phi_argument(const Guards *guards, const Value *phi, uint32_t argument)
{
    return guards_of_edge(guards, ssa_block(guards->ssa, phi->block)->predecessors.items[argument], phi->block);
}

uint32_t guards_before_access(const Guards *guards, uint32_t value)
{
    uint32_t guard = guards_at_uses(guards, value);
    return guards->nodes.items[guard].kind == GUARD_ACCESS ? guards->nodes.items[guard].parent : guard;
}
