// Data and control dependences of each value, in both directions: the inputs that it depends on, which the search
// varies to move it, and the buffers whose accesses depend on it.
#ifndef CUWIDTH_CHECK_MODEL_INFLUENCE_H
#define CUWIDTH_CHECK_MODEL_INFLUENCE_H

#include "check/model/model.h"

// A bit for each input that matters. Past 128 of them bits are shared, which only misleads the search.
typedef UnsignedWide InputSet;
// A bit for each buffer or variable in global memory. The last stands for any other, and for an unknown one.
typedef uint64_t BufferSet;

enum { OTHER_BUFFER = 63 };

typedef struct {
    InputSet data;      // the inputs that it depends on through arithmetic alone
    InputSet steering;  // those, and the ones that it depends on through addresses, trip counts and branches
    BufferSet affected; // whose addresses, or whether they are accessed at all, depend on it
    uint8_t block_axes; // a bit for each axis of blockIdx that it depends on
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
// A fault in this value counts only if the grid is no larger than the work on one of these buffers needs; see
// "The grid just covers the work" in docs/launches.md.
BufferSet influences_covered_buffers(const Influences *influences, uint32_t value);

#endif
