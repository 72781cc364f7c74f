// What is known of the uses of local memory, for the passes that take values out of it.
#ifndef CUWIDTH_CHECK_LOWER_FRAMES_H
#define CUWIDTH_CHECK_LOWER_FRAMES_H

#include "ir/ssa/ssa.h"

#define MANY_OBJECTS (NO_INDEX - 1)

typedef struct {
    uint32_t object, value; // a load or a store
    int64_t offset;
    unsigned bytes;
} SlotUse;

typedef struct {
    bool escapes; // its address is somewhere that is not followed
    bool is_indexed_by_store, is_indexed_by_load;
} ObjectState;

typedef struct {
    Ssa *ssa;
    uint32_t *root; // for each value, the local object that it points into, NO_INDEX or MANY_OBJECTS
    ObjectState *objects;
    LIST(SlotUse) uses; // at known offsets, in order of object and offset
    // Slots that were promoted while their object escaped, on the bet that no hidden store changes them.
    LIST(SlotUse) bets;
} Frames;

// parameter_copies.c
void frames_read_parameters_in_place(const Frames *frames);

#endif
