// Adds two things to a witness's kernel, and leaves its arithmetic as it is. A probe reports what the witness's thread
// does at the predicted access. A shield skips any other access that would fault, since the first fault
// ends the whole launch.
#ifndef CUWIDTH_CONFIRM_INSTRUMENT_H
#define CUWIDTH_CONFIRM_INSTRUMENT_H

#include "check/replay/playback.h"
#include "confirm/buffers.h"

enum { MOST_SEEN_VALUES = 8 };

// What the witness's thread has done so far, in memory that the host can read. It sets each flag to 1.
typedef struct {
    uint32_t started, finished;
    uint32_t did_actual;         // what replay predicts: made the access, stored the pointer, or outstayed the loop
    uint32_t did_exact;          // what exact arithmetic does in its place
    uint32_t reached_fault;      // came to the predicted access, which is outside the buffers or misaligned
    uint32_t was_shielded;       // came to another such access, which was skipped
    uint32_t lacked_handle;      // came to a use of a tensor map, a surface or a texture, which was skipped
    uint32_t counter_is_reached; // by the other threads' additions
    uint32_t has_values;         // came to the place of a wrong value, and the bits that it had there follow
    uint64_t values[MOST_SEEN_VALUES]; // the one that it stored, or all that it handed on
    uint64_t trips;                    // of the playback's long loop
} Observations;

// What the added code keeps in the GPU's own memory. It starts as zeros.
typedef struct {
    uint64_t arrivals;               // at the probe, between the calls of a function that holds it
    uint64_t trips;                  // of the long loop, likewise
    uint64_t anchor, generic_anchor; // the address of the variable in shared or local memory that the effect is in
    _Alignas(128) uint64_t tally;    // how far the other threads have taken a preset counter
} DeviceState;

typedef struct {
    const Playback *playback; // which must have found the predicted instruction
    uint64_t seen, state;     // the addresses of the Observations and the DeviceState on the GPU
    bool runs_alone;          // every other block returns at once
} Instrumentation;

// A loop counts as endless on the GPU after this many trips, given those that replay needed to see it repeat.
static inline uint64_t endless_trips(uint64_t repeated_after)
{
    enum { FACTOR = 2, MARGIN = 1024 };
    return FACTOR * repeated_after + MARGIN;
}

bool instrument(const Buffers *buffers, Instrumentation setup, Bytes *ptx, Error *error);

#endif
