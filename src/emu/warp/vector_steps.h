// All the steps that use vectors. One file includes this for each kind of vector, and is compiled for that kind.
#ifndef CUWIDTH_EMU_WARP_VECTOR_STEPS_H
#define CUWIDTH_EMU_WARP_VECTOR_STEPS_H

#include "emu/warp/vector_access.h"
#include "emu/warp/vector_pure.h"

// With the whole warp there, no lane waits.
static ALWAYS_INLINE const Step *shuffle(Warp *warp, const Step *step, ShuffleMode mode)
{
    if (warp->active != ALL_LANES) return run_collective(warp, step);
    const uint32_t *choices = place_at(warp, step->source[1]), *controls = place_at(warp, step->source[2]);
    uint32_t sources[WARP_THREADS];
    Lanes values, in_range;
    EACH_LANE (lane) in_range.narrow[lane] = shuffle_lane(mode, lane, choices[lane], controls[lane], &sources[lane]);
    pick_lanes(values.narrow, place_at(warp, step->source[0]), sources);
    commit_lanes(warp, step->result, 32, &values);
    if (step->instruction->result_count > 1) commit_lanes(warp, step->results[1], 1, &in_range);
    return step + 1;
}

#define SHUFFLE_STEP(name, mode)                                                                                       \
    static const Step *warp_##name(Warp *warp, const Step *step)                                                       \
    {                                                                                                                  \
        return shuffle(warp, step, mode);                                                                              \
    }                                                                                                                  \
    GANG_FUNCTION(name, warp_##name)
SHUFFLE_STEP(shuffle_by_index, SHUFFLE_INDEX)
SHUFFLE_STEP(shuffle_up, SHUFFLE_UP)
SHUFFLE_STEP(shuffle_down, SHUFFLE_DOWN)
SHUFFLE_STEP(shuffle_across, SHUFFLE_BUTTERFLY)

static const Step *vote(Warp *warp, const Step *step)
{
    const uint32_t *members = place_at(warp, step->source[1]);
    uint32_t common = warp->active;
    EACH_LANE (lane) common &= members[lane];
    if (common != ALL_LANES) return run_collective(warp, step);
    uint64_t result = tally_lanes(step->instruction->operation, *mask_at(warp, step->source[0]), ALL_LANES);
    fill_lanes(place_at(warp, step->result), step->result.bits, result);
    return step + 1;
}

static const Step *synchronise_warp(Warp *warp, const Step *step)
{
    return warp->active == warp->live ? step + 1 : run_collective(warp, step);
}

// Moving an address to or from the generic space adds a constant.
static const Step *move_address(Warp *warp, const Step *step)
{
    const uint64_t *addresses = place_at(warp, step->source[0]);
    uint64_t shift = operation_evaluate(step->instruction->operation, (uint64_t[MAX_PURE_SOURCES]){0});
    Lanes moved;
    EACH_LANE (lane) moved.wide[lane] = addresses[lane] + shift;
    commit_lanes(warp, step->result, 64, &moved);
    return step + 1;
}

GANG_FUNCTION(vote_in_each, vote)
GANG_FUNCTION(synchronise_each, synchronise_warp)
GANG_FUNCTION(move_each_address, move_address)

static GangFunction *find_vector_step(const Step *step)
{
    static GangFunction *const SHUFFLES[] = {[SHUFFLE_INDEX] = shuffle_by_index,
                                             [SHUFFLE_UP] = shuffle_up,
                                             [SHUFFLE_DOWN] = shuffle_down,
                                             [SHUFFLE_BUTTERFLY] = shuffle_across};
    Operation operation = step->instruction->operation;
    switch (operation.op) {
    case OP_SHUFFLE: return SHUFFLES[operation.mode];
    case OP_VOTE: return vote_in_each;
    case OP_BARRIER: return operation.mode == BARRIER_WARP ? synchronise_each : NULL;
    case OP_TO_GENERIC:
    case OP_FROM_GENERIC: return move_each_address;
    default: break;
    }
    Role role = OP_FACTS[operation.op].role;
    return role == ROLE_PURE ? pure_step(step) : role == ROLE_MEMORY ? access_step(step) : NULL;
}

#endif
