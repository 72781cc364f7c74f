#include "opt/tune/guards.h"

enum { DEEPEST_LOGIC = 8, MOST_PER_BRANCH = 32, MOST_LOOKED_AT = 96, MOST_APPLIED = 12 };

static GuardPlace add_comparison(PathGuards *guards, Numbering *values, GuardPlace place, const Value *value,
                                 bool holds)
{
    Comparison comparison = holds ? value->operation.mode : comparison_opposite(value->operation.mode);
    bool swaps = comparison == COMPARE_GT || comparison == COMPARE_GE;
    if (swaps) comparison = comparison == COMPARE_GT ? COMPARE_LT : COMPARE_LE;
    PathGuard guard = {.sides = {value->arguments[swaps], value->arguments[!swaps]},
                       .comparison = comparison,
                       .is_signed = value_reads_signed(value),
                       .before = place};
    for (int i = 0; i < 2; i++)
        guard.differences[i] = sum_combine(&values->sums, sum_at(values, guard.sides[i]), -1,
                                           sum_at(values, guard.sides[!i]), type_bits(value->operation.from));
    LIST_PUSH(values->ssa->arena, guards->all, guard);
    return guards->all.count - 1;
}

typedef struct {
    PathGuards *guards;
    Numbering *values;
    GuardPlace place;
    unsigned room;
} Edge;

static void add_predicate(Edge *edge, uint32_t predicate, bool holds, unsigned depth)
{
    const Value *value = value_at(edge->values, predicate);
    uint64_t flips;
    if (depth > DEEPEST_LOGIC || !edge->room) return;
    if (value_is(value, OP_COMPARE)) {
        edge->place = add_comparison(edge->guards, edge->values, edge->place, value, holds);
        edge->room--;
    } else if (value_is_with_constant(edge->values->ssa, value, OP_XOR, &flips)) {
        add_predicate(edge, value->arguments[0], holds != flips, depth + 1);
    } else if (value_is(value, holds ? OP_AND : OP_OR)) {
        for (int i = 0; i < 2; i++) add_predicate(edge, value->arguments[i], holds, depth + 1);
    }
}

// The edge by which a block is first entered, if there is only one; else what holds in its dominator.
static GuardPlace place_of_block(const PathGuards *guards, uint32_t index)
{
    const Ssa *ssa = &guards->form->ssa;
    const Block *block = ssa_block(ssa, index);
    uint32_t entries = 0;
    for (uint32_t i = 0; i < block->predecessors.count; i++)
        entries += !ssa_dominates(ssa, index, block->predecessors.items[i]);
    if (!entries) return 0;
    return entries == 1 ? guards_between(guards, block->dominator, index) : guards->in_block[block->dominator];
}

PathGuards path_guards_find(Arena *arena, KernelForm *form)
{
    const Ssa *ssa = &form->ssa;
    PathGuards guards = {.form = form,
                         .in_block = ARENA_NEW(arena, GuardPlace, ssa->blocks.count),
                         .on_edge = arena_allocate(arena, ssa->blocks.count, sizeof *guards.on_edge)};
    LIST_PUSH(arena, guards.all, (PathGuard){0});
    for (uint32_t b = 0; b < ssa->blocks.count; b++) {
        const Block *block = ssa_block(ssa, b);
        guards.in_block[b] = place_of_block(&guards, b);
        for (unsigned successor = 0; successor < block_successor_count(block); successor++) {
            Edge edge = {&guards, &form->values, guards.in_block[b], MOST_PER_BRANCH};
            if (block->ending == END_BRANCH) add_predicate(&edge, block->condition, successor == 0, 0);
            guards.on_edge[b][successor] = edge.place;
        }
    }
    guards.shape_count = form->values.sums.shapes.count + 1;
    guards.speaks_of = ARENA_NEW(arena, bool, guards.shape_count);
    for (const PathGuard *guard = guards.all.items + 1; guard < guards.all.items + guards.all.count; guard++)
        for (int i = 0; i < 2; i++) {
            guards.speaks_of[sum_at(&form->values, guard->sides[i]).shape] = true;
            if (guard->differences[i].shape != NO_INDEX) guards.speaks_of[guard->differences[i].shape] = true;
        }
    return guards;
}

static Range shifted(Range range, Wide by)
{
    return (Range){range.low + by, range.high + by};
}

static Range apply(const PathGuards *guards, const Range *ranges, const PathGuard *guard, Sum sum, unsigned bits,
                   Range range)
{
    for (int side = 0; side < 2; side++) {
        Sum own_sum = sum_at(&guards->form->values, guard->sides[side]);
        Range other = modular_read(ranges[guard->sides[!side]], bits, guard->is_signed);
        if (own_sum.shape == sum.shape) {
            Wide distance = (Wide)sum.constant - own_sum.constant;
            Range own = modular_read(shifted(range, -distance), bits, guard->is_signed);
            range = modular_meet(range, shifted(range_under_comparison(guard->comparison, side, own, other), distance),
                                 bits);
        }
        if (guard->differences[side].shape == sum.shape) {
            Range own = modular_read(ranges[guard->sides[side]], bits, guard->is_signed);
            Range difference =
                range_under_comparison(guard->comparison, side, range_add(own, range_negate(other)), (Range){0, 0});
            range =
                modular_meet(range, shifted(difference, (Wide)sum.constant - guard->differences[side].constant), bits);
        }
    }
    return range;
}

Range guards_refine(const PathGuards *guards, const Range *ranges, GuardPlace place, Sum sum, unsigned bits,
                    Range range)
{
    if (!sum.shape || sum.shape >= guards->shape_count || !guards->speaks_of[sum.shape]) return range;
    const Numbering *values = &guards->form->values;
    const PathGuard *found[MOST_APPLIED];
    unsigned count = 0;
    for (unsigned steps = 0; place && steps < MOST_LOOKED_AT && count < MOST_APPLIED; steps++) {
        const PathGuard *guard = &guards->all.items[place];
        bool applies = false;
        for (int i = 0; i < 2; i++)
            applies |= sum_at(values, guard->sides[i]).shape == sum.shape || guard->differences[i].shape == sum.shape;
        if (applies) found[count++] = guard;
        place = guard->before;
    }
    // The earliest first, since a later one often relies on it: `n - 1 >= 3` as unsigned, after `n >= 1`.
    while (count) range = apply(guards, ranges, found[--count], sum, bits, range);
    return range;
}
