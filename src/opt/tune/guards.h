// The comparisons that are known to hold at each place, because of the branches that lead there.
#ifndef CUWIDTH_OPT_TUNE_GUARDS_H
#define CUWIDTH_OPT_TUNE_GUARDS_H

#include "domain/modular.h"
#include "opt/tune/form.h"

// A place is known by the latest of its guards, each of which names the one before. 0 has none.
typedef uint32_t GuardPlace;

typedef struct {
    uint32_t sides[2];
    Comparison comparison; // EQ, NE, LT or LE
    bool is_signed;
    Sum differences[2]; // each side less the other
    GuardPlace before;
} PathGuard;

typedef struct {
    const KernelForm *form;
    LIST(PathGuard) all;
    GuardPlace *in_block;
    GuardPlace (*on_edge)[2]; // by block, and by successor
    bool *speaks_of;          // for each shape of a sum so far: whether any guard has it
    uint32_t shape_count;
} PathGuards;

PathGuards path_guards_find(Arena *arena, KernelForm *form);
// Narrows the range of a sum by the guards at a place. `ranges` has one for each value.
Range guards_refine(const PathGuards *guards, const Range *ranges, GuardPlace place, Sum sum, unsigned bits,
                    Range range);

static inline GuardPlace guards_between(const PathGuards *guards, uint32_t from, uint32_t to)
{
    return guards->on_edge[from][edge_between(&guards->form->ssa, from, to)];
}

#endif
