// The special registers, such as %tid.x: which there are, and what each says about a thread and its launch.
#ifndef CUWIDTH_IR_CODE_SPECIAL_H
#define CUWIDTH_IR_CODE_SPECIAL_H

#include <stdbool.h>
#include <stdint.h>

// The four that CUDA calls threadIdx, blockDim, blockIdx and gridDim have three axes each.
typedef enum {
    FAMILY_NONE,
    FAMILY_THREAD_INDEX,
    FAMILY_BLOCK_SIZE,
    FAMILY_BLOCK_INDEX,
    FAMILY_GRID_SIZE
} SpecialFamily;

// X(name, spelling, family, axis)
#define SPECIALS(X)                                                                                                    \
    X(TID_X, "%tid.x", THREAD_INDEX, 0)                                                                                \
    X(TID_Y, "%tid.y", THREAD_INDEX, 1)                                                                                \
    X(TID_Z, "%tid.z", THREAD_INDEX, 2)                                                                                \
    X(NTID_X, "%ntid.x", BLOCK_SIZE, 0)                                                                                \
    X(NTID_Y, "%ntid.y", BLOCK_SIZE, 1)                                                                                \
    X(NTID_Z, "%ntid.z", BLOCK_SIZE, 2)                                                                                \
    X(CTAID_X, "%ctaid.x", BLOCK_INDEX, 0)                                                                             \
    X(CTAID_Y, "%ctaid.y", BLOCK_INDEX, 1)                                                                             \
    X(CTAID_Z, "%ctaid.z", BLOCK_INDEX, 2)                                                                             \
    X(NCTAID_X, "%nctaid.x", GRID_SIZE, 0)                                                                             \
    X(NCTAID_Y, "%nctaid.y", GRID_SIZE, 1)                                                                             \
    X(NCTAID_Z, "%nctaid.z", GRID_SIZE, 2)                                                                             \
    X(LANEID, "%laneid", NONE, 0)                                                                                      \
    X(WARPID, "%warpid", NONE, 0)                                                                                      \
    X(DYNAMIC_SHARED_BYTES, "%dynamic_smem_size", NONE, 0)                                                             \
    X(OTHER, "%other", NONE, 0) /* see OtherSpecial */

typedef enum {
#define X(name, spelling, family, axis) SPECIAL_##name,
    SPECIALS(X)
#undef X
        SPECIAL_COUNT
} Special;

static const struct {
    const char *spelling;
    uint8_t family, axis;
} SPECIAL_FACTS[SPECIAL_COUNT] = {
#define X(name, spelling, family, axis) {spelling, FAMILY_##family, axis},
    SPECIALS(X)
#undef X
};

// It takes any number, since the analyses number their other inputs after the special registers.
static inline SpecialFamily special_family(uint32_t special)
{
    return special < SPECIAL_COUNT ? SPECIAL_FACTS[special].family : FAMILY_NONE;
}

// 0 for x, 1 for y and 2 for z.
static inline unsigned special_axis(uint32_t special)
{
    return SPECIAL_FACTS[special].axis;
}

static inline Special special_on_axis(SpecialFamily family, unsigned axis)
{
    static const uint8_t MEMBERS[][3] = {[FAMILY_THREAD_INDEX] = {SPECIAL_TID_X, SPECIAL_TID_Y, SPECIAL_TID_Z},
                                         [FAMILY_BLOCK_SIZE] = {SPECIAL_NTID_X, SPECIAL_NTID_Y, SPECIAL_NTID_Z},
                                         [FAMILY_BLOCK_INDEX] = {SPECIAL_CTAID_X, SPECIAL_CTAID_Y, SPECIAL_CTAID_Z},
                                         [FAMILY_GRID_SIZE] = {SPECIAL_NCTAID_X, SPECIAL_NCTAID_Y, SPECIAL_NCTAID_Z}};
    return MEMBERS[family][axis];
}

// The size that an index stays below: blockDim.y for threadIdx.y, and gridDim.x for blockIdx.x.
static inline Special special_size_of(uint32_t index)
{
    return special_on_axis(special_family(index) == FAMILY_THREAD_INDEX ? FAMILY_BLOCK_SIZE : FAMILY_GRID_SIZE,
                           special_axis(index));
}

// Whether it says where a thread is, as threadIdx does, rather than how large the launch is.
static inline bool special_is_position(uint32_t special)
{
    return special_family(special) == FAMILY_THREAD_INDEX || special_family(special) == FAMILY_BLOCK_INDEX ||
           special == SPECIAL_LANEID;
}

static inline bool special_is_size(uint32_t special)
{
    return special_family(special) == FAMILY_BLOCK_SIZE || special_family(special) == FAMILY_GRID_SIZE;
}

// The `value` of an operand that is SPECIAL_OTHER.
typedef enum {
    OTHER_UNKNOWN,
    OTHER_ZERO,
    OTHER_ONE,
    OTHER_CLOCK,
    OTHER_MULTIPROCESSOR,
    OTHER_MULTIPROCESSOR_COUNT,
    OTHER_WARP_COUNT,
    OTHER_GRID_NUMBER,
    OTHER_SHARED_BYTES,
    OTHER_ALL_SHARED_BYTES, // with what the system reserves
    OTHER_WORKSPACE_HIGH,   // the two halves of an address, where a cooperative launch keeps its barrier
    OTHER_WORKSPACE_LOW,
} OtherSpecial;

#endif
