// Passes over the blocks start from "nothing runs", and only let edges and loops' phis grow. Once a pass changes
// neither, each such phi holds all that can come to it, so the ranges are true by induction.
#include "opt/tune/ranges.h"

#include "target/limits.h"

enum { MOST_PASSES = 48, MOST_GROWTHS = 5 };

Ranges ranges_create(Arena *arena, KernelForm *form, const PathGuards *guards, const Countdown *countdowns)
{
    uint32_t count = form->ssa.values.count, blocks = form->ssa.blocks.count;
    Ranges ranges = {form,
                     guards,
                     countdowns,
                     count,
                     ARENA_NEW(arena, Range, count),
                     ARENA_NEW(arena, Range, count),
                     ARENA_NEW(arena, uint8_t, count),
                     ARENA_NEW(arena, bool, blocks),
                     arena_allocate(arena, blocks, sizeof *ranges.takes),
                     ARENA_NEW(arena, Wide, blocks)};
    ranges_forget(&ranges);
    return ranges;
}

void ranges_forget(Ranges *ranges)
{
    for (uint32_t i = 0; i < ranges->count; i++) ranges->assumed[i] = RANGE_ALL;
}

void ranges_assume(Ranges *ranges, uint32_t value, uint64_t low, uint64_t high)
{
    ranges->assumed[value] = range_meet(ranges->assumed[value], (Range){low, high});
}

Range range_at(const Ranges *ranges, uint32_t value, GuardPlace place)
{
    const Numbering *values = &ranges->form->values;
    return guards_refine(ranges->guards, ranges->of, place, sum_at(values, value), value_at(values, value)->bits,
                         ranges->of[value]);
}

Range operand_range(const Ranges *ranges, uint32_t statement, uint32_t index)
{
    const KernelForm *form = ranges->form;
    return range_at(ranges, form->statements[statement].operands[index],
                    ranges->guards->in_block[form->statements[statement].block]);
}

static Range range_of_sum(const Ranges *ranges, Sum sum, unsigned bits, GuardPlace place)
{
    Addends addends = sum_addends(&ranges->form->values.sums, sum);
    Range range = range_of_constant(sum.constant);
    FOR_EACH (addend, addends) {
        Range atom = range_at(ranges, (uint32_t)addend->atom, place);
        range = modular_reduce(range_add(range, range_multiply(atom, range_of_constant(addend->factor))), bits);
    }
    return guards_refine(ranges->guards, ranges->of, place, sum, bits, range);
}

static Range range_of_special(Special special)
{
    Wide blocks = max_grid_size(special_axis(special));
    switch (special_family(special)) {
    case FAMILY_THREAD_INDEX: return (Range){0, MAX_BLOCK_THREADS - 1};
    case FAMILY_BLOCK_SIZE: return (Range){1, MAX_BLOCK_THREADS};
    case FAMILY_BLOCK_INDEX: return (Range){0, blocks - 1};
    case FAMILY_GRID_SIZE: return (Range){1, blocks};
    default: return (Range){0, WARP_THREADS - 1};
    }
}

static Range range_of_pure(const Ranges *ranges, uint32_t index, GuardPlace place)
{
    const Numbering *values = &ranges->form->values;
    const Value *value = value_at(values, index);
    Range arguments[MAX_PURE_SOURCES] = {0};
    for (unsigned i = 0; i < value->argument_count; i++) arguments[i] = range_at(ranges, value->arguments[i], place);
    Range range = modular_transfer(value->operation, arguments);
    // Whatever a divisor of zero gives, the 32-bit way gives 32 bits of it.
    if (values->facts.items[index].is_bypassed && modular_is_any(range, 64) && modular_fits(arguments[0], false) &&
        modular_fits(arguments[1], false))
        range = range_of_type(32, false);
    if (sum_as_atom(&values->sums, sum_at(values, index)) == index) return range;
    return modular_meet(range, range_of_sum(ranges, sum_at(values, index), value->bits, place), value->bits);
}

static void evaluate(Ranges *ranges, uint32_t index, GuardPlace place)
{
    const Value *value = value_at(&ranges->form->values, index);
    Range range = value->kind == VALUE_CONSTANT ? range_of_constant(sign_extend(value->constant, value->bits))
                  : value_is_special(value)     ? range_of_special(value->index)
                  : value->kind == VALUE_PURE   ? range_of_pure(ranges, index, place)
                                                : range_of_type(value->bits, true);
    ranges->of[index] =
        ranges->assumed[index].low < 0 ? range : modular_meet(ranges->assumed[index], range, value->bits);
}

static Wide count_repeats(const Ranges *ranges, const Countdown *countdown)
{
    if (!countdown->step) return -1;
    unsigned bits = value_at(&ranges->form->values, countdown->start)->bits;
    Range start = range_at(ranges, countdown->start, countdown->entry);
    Range apart = range_add(range_multiply(start, range_of_constant(countdown->factor)),
                            range_of_sum(ranges, countdown->rest, bits, countdown->entry));
    Range together = range_of_sum(ranges, countdown->distance, bits, countdown->entry);
    Range to_go = modular_read(modular_meet(apart, together, bits), bits, true);
    if (countdown->step > 0) to_go = range_negate(to_go);
    Wide step = wide_abs(countdown->step);
    return to_go.low > -step && to_go.high >= 0 ? to_go.high / step : -1;
}

static Range range_of_inputs(const Ranges *ranges, const Value *phi)
{
    const Ssa *ssa = &ranges->form->ssa;
    IndexList predecessors = ssa_block(ssa, phi->block)->predecessors;
    Range range = {RANGE_INFINITY, -RANGE_INFINITY};
    for (uint32_t i = 0; i < predecessors.count; i++) {
        uint32_t from = predecessors.items[i];
        if (ranges->takes[from][edge_between(ssa, from, phi->block)])
            range = range_join(range,
                               range_at(ranges, phi->arguments[i], guards_between(ranges->guards, from, phi->block)));
    }
    return modular_reduce(range, phi->bits);
}

// A guess at how far the guards of a loop let a phi go. Later passes check it.
static Range likely_limits(const Ranges *ranges, uint32_t index)
{
    Numbering *values = &ranges->form->values;
    const Value *phi = value_at(values, index);
    IndexList predecessors = ssa_block(values->ssa, phi->block)->predecessors;
    Range any = range_of_type(phi->bits, true), limits = any;
    Counter counter;
    for (uint32_t i = 0; i < predecessors.count; i++) {
        if (!ssa_dominates(values->ssa, phi->block, predecessors.items[i])) continue;
        GuardPlace place = guards_between(ranges->guards, predecessors.items[i], phi->block);
        limits = guards_refine(ranges->guards, ranges->of, place, sum_at(values, phi->arguments[i]), phi->bits, any);
        if (!counter_of(values, index, &counter)) continue;
        Range before = guards_refine(ranges->guards, ranges->of, place, sum_at(values, index), phi->bits, any);
        limits = range_meet(limits, range_add(before, range_of_sum(ranges, counter.step, phi->bits, place)));
    }
    return limits;
}

static bool range_of_counter(const Ranges *ranges, uint32_t index, Range *range)
{
    const Value *phi = value_at(&ranges->form->values, index);
    Counter counter;
    if (ranges->repeats[phi->block] < 0 || !counter_of(&ranges->form->values, index, &counter)) return false;
    GuardPlace entry = guards_between(ranges->guards, counter.entry, phi->block);
    Range travel =
        range_multiply(range_of_sum(ranges, counter.step, phi->bits, entry), (Range){0, ranges->repeats[phi->block]});
    *range = modular_reduce(range_add(range_at(ranges, counter.start, entry), travel), phi->bits);
    return !modular_is_any(*range, phi->bits);
}

// Returns whether it grew.
static bool grow_loop_phi(Ranges *ranges, uint32_t index)
{
    const Value *phi = value_at(&ranges->form->values, index);
    Range old = ranges->of[index], range;
    bool is_counted = range_of_counter(ranges, index, &range);
    if (!is_counted) range = range_of_inputs(ranges, phi);
    if (ranges->growths[index]) {
        if (modular_is_any(old, phi->bits) || range_contains(old, range)) return false;
        range = range_join(range, old);
        Range limits = is_counted ? range : range_join(range, likely_limits(ranges, index));
        range = (Range){range.low < old.low ? limits.low : old.low, range.high > old.high ? limits.high : old.high};
    }
    ranges->of[index] = modular_reduce(ranges->growths[index]++ < MOST_GROWTHS ? range : RANGE_ALL, phi->bits);
    return true;
}

// Returns whether an edge or a loop's phi has grown.
static bool visit_block(Ranges *ranges, uint32_t index)
{
    const Numbering *values = &ranges->form->values;
    const Block *block = ssa_block(values->ssa, index);
    bool has_changed = false;
    ranges->repeats[index] = count_repeats(ranges, &ranges->countdowns[index]);
    for (uint32_t v = block->first; v < block->end; v++) {
        const Value *value = value_at(values, v);
        if (value->block != index || is_uniform(values, v)) continue;
        if (value->kind != VALUE_PHI)
            evaluate(ranges, v, ranges->guards->in_block[index]);
        else if (block->loop == index)
            has_changed |= grow_loop_phi(ranges, v);
        else
            ranges->of[v] = range_of_inputs(ranges, value);
    }
    Range condition =
        block->ending == END_BRANCH ? modular_read(ranges->of[block->condition], 1, false) : (Range){1, 1};
    for (unsigned edge = 0; edge < block_successor_count(block); edge++) {
        if (ranges->takes[index][edge] || !range_contains(condition, range_of_constant(edge == 0))) continue;
        ranges->takes[index][edge] = ranges->is_live[block->successors[edge]] = has_changed = true;
    }
    return has_changed;
}

bool ranges_solve(Ranges *ranges)
{
    const Ssa *ssa = &ranges->form->ssa;
    bool has_loops = false;
    for (uint32_t b = 0; b < ssa->blocks.count; b++) {
        ranges->is_live[b] = b == 0;
        ranges->takes[b][0] = ranges->takes[b][1] = false;
        has_loops |= ssa_block(ssa, b)->loop == b;
    }
    for (uint32_t v = 0; v < ranges->count; v++) {
        ranges->growths[v] = 0;
        if (is_uniform(&ranges->form->values, v))
            evaluate(ranges, v, 0);
        else
            ranges->of[v] = range_of_type(ssa_value(ssa, v)->bits, true);
    }
    for (unsigned pass = 0; pass < MOST_PASSES; pass++) {
        bool has_changed = false;
        for (uint32_t b = 0; b < ssa->blocks.count; b++)
            if (ranges->is_live[b]) has_changed |= visit_block(ranges, b);
        if (!has_changed || !has_loops) return true;
    }
    return false;
}
