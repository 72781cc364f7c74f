#include "opt/tune/counters.h"

#include "opt/tune/residues.h"

enum { LARGEST_STEP = 1 << 16, MOST_GUARDS = 16 };

static bool is_invariant(const Numbering *values, Sum sum, uint32_t header)
{
    if (sum.shape == NO_INDEX) return false;
    Addends addends = sum_addends(&values->sums, sum);
    for (uint32_t i = 0; i < addends.count; i++) {
        uint32_t home = value_at(values, (uint32_t)addends.items[i].atom)->block;
        if (home == header || !ssa_dominates(values->ssa, home, header)) return false;
    }
    return true;
}

bool counter_of(Numbering *values, uint32_t phi, Counter *counter)
{
    const Value *value = value_at(values, phi);
    const Block *header = ssa_block(values->ssa, value->block);
    if (value->kind != VALUE_PHI || header->loop != value->block || header->predecessors.count != 2) return false;
    int back = ssa_dominates(values->ssa, value->block, header->predecessors.items[1]);
    *counter = (Counter){
        header->predecessors.items[!back], header->predecessors.items[back], value->arguments[!back],
        sum_combine(&values->sums, sum_at(values, value->arguments[back]), -1, sum_at(values, phi), value->bits)};
    return is_invariant(values, counter->step, value->block);
}

static bool counts_down(Numbering *values, const PathGuards *guards, uint32_t header, Sum distance, Addend addend,
                        Countdown *found)
{
    const Value *phi = value_at(values, (uint32_t)addend.atom);
    Counter counter;
    if (phi->block != header || !counter_of(values, (uint32_t)addend.atom, &counter) || counter.step.shape ||
        wide_abs(addend.factor) != 1)
        return false;
    Wide step = (Wide)counter.step.constant * addend.factor, size = wide_abs(step);
    Sum rest = sum_combine(&values->sums, distance, -addend.factor, sum_at(values, (uint32_t)addend.atom), phi->bits);
    Sum first = sum_combine(&values->sums, rest, addend.factor, sum_at(values, counter.start), phi->bits);
    uint64_t residue;
    if (!size || size > LARGEST_STEP || size & (size - 1) || !is_invariant(values, rest, header) ||
        first.shape == NO_INDEX ||
        !residue_of_sum(&(Residues){.values = values}, first, phi->bits, wide_bit_length(size - 1), &residue) ||
        residue)
        return false;
    *found = (Countdown){counter.start, addend.factor, rest,
                         first,         (int64_t)step, guards_between(guards, counter.entry, header)};
    return true;
}

static Countdown countdown_of(KernelForm *form, const PathGuards *guards, uint32_t header)
{
    Countdown found = {0};
    const Block *block = ssa_block(&form->ssa, header);
    if (block->loop != header || block->predecessors.count != 2) return found;
    uint32_t latch = block->predecessors.items[ssa_dominates(&form->ssa, header, block->predecessors.items[1])];
    GuardPlace place = guards_between(guards, latch, header);
    for (unsigned steps = 0; place && steps < MOST_GUARDS; steps++, place = guards->all.items[place].before) {
        Sum distance = guards->all.items[place].differences[0];
        if (guards->all.items[place].comparison != COMPARE_NE || distance.shape == NO_INDEX) continue;
        Addends addends = sum_addends(&form->values.sums, distance);
        for (uint32_t i = 0; i < addends.count; i++)
            if (counts_down(&form->values, guards, header, distance, addends.items[i], &found)) return found;
    }
    return found;
}

Countdown *countdowns_find(Arena *arena, KernelForm *form, const PathGuards *guards)
{
    Countdown *countdowns = ARENA_NEW(arena, Countdown, form->ssa.blocks.count);
    for (uint32_t i = 0; i < form->ssa.blocks.count; i++) countdowns[i] = countdown_of(form, guards, i);
    return countdowns;
}
