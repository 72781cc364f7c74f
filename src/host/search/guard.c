// Finds the test that was meant to keep a failing workload from its call: one that wraps, or an upper bound on the
// sizes that matter which is too weak.
#include "host/search/space.h"
#include "target/limits.h"

enum { HAS_SIZE = 1, HAS_BOUND = 2 };

static uint8_t *mark_traits(const HostSpace *space, const bool *matters, Wide least_bound)
{
    uint8_t *traits = ARENA_NEW(space->arena, uint8_t, space->slice.order.count);
    FOR_EACH (variable, space->variables)
        if (variable->role != ROLE_NONE && matters[variable->position]) traits[variable->position] = HAS_SIZE;
    for (uint32_t i = 0; i < space->slice.order.count; i++) {
        const SpaceNode *node = &space->nodes[i];
        if (node->node->is_constant && !node->node->type.is_float && node->node->value >= least_bound)
            traits[i] = HAS_BOUND;
        for (uint32_t k = node->node->op == TERM_SELECT; k < node->operand_count; k++)
            traits[i] |= traits[node->operands[k]];
    }
    return traits;
}

// How much of its bound the size takes, or 0 if the comparison bounds no size from above.
static double share_of_bound(const HostWorkload *workload, const SpaceNode *comparison, const uint8_t *traits)
{
    for (unsigned side = 0; side < 2; side++) {
        uint32_t size = comparison->operands[side], bound = comparison->operands[!side];
        Wide value = workload->terms[size].machine, most = workload->terms[bound].machine;
        bool is_at_bound = value == most && side == 1; // `!(bound < size)` holds, whereas `size < bound` does not
        if (traits[size] & HAS_SIZE && traits[bound] & HAS_BOUND && value > 0 && (value < most || is_at_bound))
            return (double)value / (double)most;
    }
    return 0;
}

uint32_t workload_weak_guard(const HostWorkload *workload, const bool *matters, bool has_small_limit)
{
    const HostSpace *space = workload->space;
    const uint8_t *traits = mark_traits(space, matters, has_small_limit ? WARP_THREADS : MAX_GRID_YZ);
    bool *is_tested = ARENA_NEW(space->arena, bool, space->slice.order.count);
    FOR_EACH (condition, space->conditions) is_tested[*condition] = true;
    space_mark_sources(space, is_tested, true);
    uint32_t weakest = NO_INDEX;
    double largest_share = 0;
    for (uint32_t i = 0; i < space->slice.order.count; i++) {
        const SpaceNode *node = &space->nodes[i];
        if (!is_tested[i] || node->node->op != TERM_LESS || !node->node->place.file || node->node->place.in_toolkit ||
            space->nodes[node->operands[0]].node->type.is_float)
            continue;
        if (workload->terms[i].culprit != NO_TERM) return i;
        double share = share_of_bound(workload, node, traits);
        if (share > largest_share) weakest = i, largest_share = share;
    }
    return weakest;
}
