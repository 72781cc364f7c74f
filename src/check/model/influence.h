// What each value is made from and what it has a bearing on: the inputs to vary to move it, and the buffers whose
// accesses it can change.
#ifndef CUWIDTH_CHECK_MODEL_INFLUENCE_H
#define CUWIDTH_CHECK_MODEL_INFLUENCE_H

#include "check/model/model.h"

// A bit for each input that matters. Past 128 of them bits are shared, which only misleads the search.
typedef UnsignedWide InputSet;
// A bit for each buffer or variable in global memory. The last stands for any other, and for an unknown one.
typedef uint64_t BufferSet;

enum { OTHER_BUFFER = 63 };

typedef struct {
    InputSet data;     // through arithmetic alone
    InputSet steering; // through addresses, trip counts and the choice at a phi too
    BufferSet affected;
    uint8_t block_axes; // a bit for each part of the block's index that it depends on
} Influence;

typedef struct {
    Influence *of_value;
    InputSet *of_input; // its own bit, or none
    uint8_t *buffer_of_region;
    uint8_t block_axes[OTHER_BUFFER + 1]; // that the addresses in each buffer depend on
    BufferSet per_thread;                 // those whose addresses depend on the thread's index too
    InputSet wide;                        // the 64-bit integers
} Influences;

Influences influences_find(const Model *model);
// The number of the buffer that an access is to, or NO_INDEX for private memory.
uint32_t influences_buffer_of(const Influences *influences, const Model *model, const Value *access);
// The buffers of which a plausible grid must just cover one, for a fault in this value to count.
BufferSet influences_buffers_in_question(const Influences *influences, uint32_t value);

#endif
