// Finds where every search at a call starts: inputs that meet its conditions, as near as can be to a real model's.
#include "host/search/space.h"

enum { START_ROUNDS = 3, TOLERATED_DEVIATION = 8, MOST_RANKS_TRIED = 12 };

// Sets sizes to the starts of their roles, which follow from the point's ranks. Returns whether a role has changed.
static bool restart(HostSpace *space, HostPoint point)
{
    HostVariable *before = arena_copy(space->arena, space->variables.items, space->variables.count, sizeof *before);
    space_evaluate(space, point);
    space_assign_roles(space);
    bool has_changed = false;
    for (uint32_t i = 0; i < space->variables.count; i++) {
        const HostVariable *variable = &space->variables.items[i];
        has_changed |= variable->role != before[i].role || variable->start != before[i].start;
        if (variable->role != ROLE_NONE || variable->input->kind == HOST_SIDE) point[i] = variable->start;
    }
    return has_changed;
}

// Meeting the conditions may change ranks, and so what the sides stand for. NULL if they cannot be met.
static HostPoint settle(HostSpace *space, HostPoint point)
{
    HostPoint settled = NULL;
    restart(space, point);
    restart(space, point); // only now are there rows to measure
    for (unsigned round = 0; round < START_ROUNDS; round++) {
        if (space_repair(space, point, NO_INDEX)) settled = point_copy(space, point);
        if (!restart(space, point)) break;
    }
    return settled;
}

// How far the conditions have pushed the inner sizes from a model's. It leaves the variables with the point's roles.
static uint32_t deviation(HostSpace *space, const Wide *point)
{
    if (!point) return UINT32_MAX;
    space_evaluate(space, point);
    space_assign_roles(space);
    uint32_t total = 0;
    for (uint32_t i = 0; i < space->variables.count; i++) {
        const HostVariable *variable = &space->variables.items[i];
        if (variable->role != ROLE_NONE && variable->role < ROLE_ROWS)
            total += change_cost(variable, variable->start, point[i]);
    }
    return total;
}

// Taking a vector of positions for a matrix, say, forces absurd shapes on the tensors that must agree with it.
static HostPoint try_other_ranks(HostSpace *space, HostPoint best)
{
    uint32_t least = deviation(space, best), tries = 0;
    for (uint32_t i = 0; i < space->variables.count && least > TOLERATED_DEVIATION; i++) {
        const HostVariable *variable = &space->variables.items[i];
        if (variable->input->kind != HOST_RANK || !variable->is_asked || best[i] != variable->start) continue;
        for (Wide rank = best[i] - 1; rank <= variable->start + 1 && tries < MOST_RANKS_TRIED; rank += 2, tries++) {
            HostPoint point = point_copy(space, best);
            point[i] = rank;
            point = settle(space, point);
            uint32_t own = deviation(space, point);
            if (own < least) best = point, least = own;
        }
    }
    deviation(space, best);
    return best;
}

HostSpace *host_space(Arena *arena, const HostCode *code, const HostCall *call, uint64_t memory)
{
    HostSpace *space = ARENA_NEW(arena, HostSpace, 1);
    *space = (HostSpace){.arena = arena, .code = code, .call = call, .memory = memory, .work_limit = WORK_OF_A_SEARCH};
    space_build(space);
    space_assign_roles(space);
    HostPoint point = ARENA_NEW(arena, Wide, space->variables.count);
    for (uint32_t i = 0; i < space->variables.count; i++) point[i] = space->variables.items[i].start;
    point = settle(space, point);
    if (!point) return NULL;
    space->start = try_other_ranks(space, point);
    return space;
}

uint64_t host_space_work(const HostSpace *space)
{
    return space ? space->work : WORK_OF_A_SEARCH / 64;
}

const TermValue *host_workload_term(const HostWorkload *workload, Term term)
{
    uint32_t position = slice_position(&workload->space->slice, term);
    return position == NO_INDEX ? NULL : &workload->terms[position];
}
