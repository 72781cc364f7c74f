// The hardware's rules for threads, warps and addresses, which the two emulators share: emu/thread follows the
// threads of one block for replay, and emu/warp runs whole grids for `cuwidth run`.
#ifndef CUWIDTH_EMU_HARDWARE_H
#define CUWIDTH_EMU_HARDWARE_H

#include "ir/code/code.h"
#include "target/limits.h"

#define FOR_EACH_LANE(lane, mask)                                                                                      \
    for (uint32_t lanes_left = (mask), lane; lanes_left && ((lane) = (uint32_t)__builtin_ctz(lanes_left), true);       \
         lanes_left &= lanes_left - 1)

// One coordinate of the thread or block with this number, where x varies fastest.
static inline uint32_t coordinate(uint64_t number, const uint32_t shape[3], unsigned axis)
{
    if (axis > 0) number /= shape[0];
    return (uint32_t)(axis == 2 ? number / shape[1] : number % shape[axis]);
}

// For any special register but SPECIAL_OTHER.
static inline uint64_t special_value(Special special, const uint32_t grid[3], const uint32_t block[3],
                                     const uint32_t block_index[3], uint32_t thread, uint64_t dynamic_shared_bytes)
{
    switch (special_family(special)) {
    case FAMILY_THREAD_INDEX: return coordinate(thread, block, special_axis(special));
    case FAMILY_BLOCK_SIZE: return block[special_axis(special)];
    case FAMILY_BLOCK_INDEX: return block_index[special_axis(special)];
    case FAMILY_GRID_SIZE: return grid[special_axis(special)];
    case FAMILY_NONE: break;
    }
    if (special == SPECIAL_LANEID) return thread % WARP_THREADS;
    return special == SPECIAL_WARPID ? thread / WARP_THREADS : dynamic_shared_bytes;
}

// Returns the space that an access really is in, never generic or constant, and makes the address one of that space.
static inline Space resolve_space(Space space, uint64_t *address)
{
    static const struct {
        Space space;
        uint64_t start;
    } WINDOWS[] = {{SPACE_SHARED, SHARED_WINDOW}, {SPACE_LOCAL, LOCAL_WINDOW}, {SPACE_KERNEL, KERNEL_WINDOW}};
    // The parameters' window lies within global memory.
    if (space == SPACE_GLOBAL && *address - KERNEL_WINDOW < WINDOW_BYTES) space = SPACE_GENERIC;
    for (size_t i = 0; i < COUNT_OF(WINDOWS) && space == SPACE_GENERIC; i++) {
        if (*address - WINDOWS[i].start >= WINDOW_BYTES) continue;
        space = WINDOWS[i].space;
        *address -= WINDOWS[i].start;
    }
    if (space == SPACE_GENERIC || space == SPACE_CONSTANT) space = SPACE_GLOBAL;
    // The hardware has 32 bits for an address in the other spaces, however wide the register.
    if (space != SPACE_GLOBAL) *address &= UINT32_MAX;
    return space;
}

// Finds the lane that a shuffle reads, and returns whether it is in range (PTX ISA, "shfl.sync").
static inline bool shuffle_lane(ShuffleMode mode, uint32_t lane, uint64_t choice, uint64_t control, uint32_t *source)
{
    int own = (int)lane, operand = choice & 31, segment = control >> 8 & 31, other;
    int first = own & segment, bound = first | ((int)(control & 31) & ~segment);
    switch (mode) {
    case SHUFFLE_UP: other = own - operand; break;
    case SHUFFLE_DOWN: other = own + operand; break;
    case SHUFFLE_BUTTERFLY: other = own ^ operand; break;
    default: other = first | (operand & ~segment); break;
    }
    bool in_range = mode == SHUFFLE_UP ? other >= bound : other <= bound;
    *source = in_range ? (uint32_t)other : lane;
    return in_range;
}

// The result of a vote or a match in which `all` take part, and `lanes` say yes or have the same value.
static inline uint64_t tally_lanes(Operation operation, uint64_t lanes, uint32_t all)
{
    if (operation.op == OP_MATCH) return operation.mode == MATCH_ANY || lanes == all ? lanes : 0;
    switch (operation.mode) {
    case VOTE_ALL: return lanes == all;
    case VOTE_ANY: return lanes != 0;
    case VOTE_UNIFORM: return lanes == all || lanes == 0;
    default: return lanes;
    }
}

#endif
