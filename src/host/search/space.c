// Finds where every search at a call starts: inputs that meet its conditions, as near as can be to a real model's.
#include "host/search/space.h"

// Each round settles the ranks, which decide what a tensor's sides stand for in the next.
enum { START_ROUNDS = 3 };

static bool restart(HostSpace *space, HostPoint point, bool keeps_settings)
{
    bool has_changed = !keeps_settings;
    Wide *roles = ARENA_NEW(space->arena, Wide, space->variables.count);
    for (uint32_t i = 0; i < space->variables.count; i++) roles[i] = space->variables.items[i].role;
    space_assign_roles(space);
    for (uint32_t i = 0; i < space->variables.count; i++) {
        const HostVariable *variable = &space->variables.items[i];
        has_changed |= variable->role != roles[i];
        bool is_setting = variable->role == ROLE_NONE && variable->input->kind != HOST_SIDE;
        if (!keeps_settings || !is_setting) point[i] = variable->start;
    }
    return has_changed;
}

HostSpace *host_space(Arena *arena, const HostCode *code, const HostCall *call, uint64_t memory)
{
    HostSpace *space = ARENA_NEW(arena, HostSpace, 1);
    *space = (HostSpace){.arena = arena, .code = code, .call = call, .memory = memory};
    space_build(space);
    HostPoint point = ARENA_NEW(arena, Wide, space->variables.count);
    space_evaluate(space, point);
    restart(space, point, false);
    space_evaluate(space, point);
    restart(space, point, false);
    for (unsigned round = 0; round < START_ROUNDS; round++) {
        if (space_repair(space, point, NO_INDEX)) space->start = point_copy(space, point);
        if (!restart(space, point, true)) break;
    }
    return space->start ? space : NULL;
}

const TermValue *host_workload_term(const HostWorkload *workload, Term term)
{
    uint32_t position = slice_position(&workload->space->slice, term);
    return position == NO_INDEX ? NULL : &workload->terms[position];
}
