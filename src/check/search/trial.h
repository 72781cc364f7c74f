// The search's interpreter. It runs one thread over the sliced SSA, in exact arithmetic with the machine's bits beside
// it. It jumps over the middle of counted loops, and uses its own values for those of other threads, so what it sees
// is only a proposal until replay confirms it.
#ifndef CUWIDTH_CHECK_SEARCH_TRIAL_H
#define CUWIDTH_CHECK_SEARCH_TRIAL_H

#include "check/model/induction.h"
#include "check/model/influence.h"
#include "check/search/choice.h"
#include "ir/code/exact.h"

// The machine treats memory differently because of a site, or an access is misaligned.
typedef struct {
    uint32_t site; // the operation at which exact and machine values diverge, or the access
    Divergence divergence;
    uint64_t diverged_at; // the tick
    bool cuts_pointer;
} Event;

typedef struct {
    uint32_t event_run;    // the latest in which the value had an event
    Divergence divergence; // the latest
    uint64_t diverged_at;
} ValueHistory;

// What a run needs of most values, in far fewer bytes than a Value has.
typedef struct {
    uint8_t form, mode;   // the fast path that computes it, and its operation's mode
    uint32_t first, last; // of its arguments
    uint32_t seen_in[2];  // the latest runs in which it was false, and true or, for an access, made
} TrialStep;

// What the thread has stored in shared or local memory.
typedef struct {
    Shadowed value;
    uint64_t address;
    uint32_t store, region, bits;
} Cell;

enum { WRITTEN_WORDS = 1024, SAMPLED_TRIPS = 2 };

typedef struct {
    uint64_t trip;      // the current one
    uint32_t trips_run; // not counting those that were jumped over
    uint64_t longest;   // the highest trip number in this run
    Wide *first_sides;  // of its tests, on the first trip
    Shadowed *before;   // its phis, a trip ago
    Wide added_before;  // to the watched counter, likewise
    uint32_t run;       // the latest that entered the loop
} LoopState;

typedef struct {
    const Model *model;
    const Ssa *ssa;
    const Loops *loops;
    const Influences *influences;
    const Choice *choice;
    IndexList outside_frames; // the regions in global and shared memory
    Wide *region_starts;
    bool has_misaligned_buffer;
    Shadowed *values, *incoming; // by value, and by phi of the block being entered
    TrialStep *steps;
    ValueHistory *histories;
    LoopState *loop_states;
    IndexList input_values;
    LIST(Cell) cells;
    uint32_t written_words[WRITTEN_WORDS]; // by a hash of the address: the latest run that made a cell there
    uint64_t work;                         // values computed, in all runs
    // To be set before a run.
    uint32_t watched; // the value that the search tries to move, or NO_INDEX
    uint64_t stop_at; // a tick, or 0
    Range *extents;   // NULL, or for each region the offsets touched in all runs; `high` is past the last byte
    // What the latest run saw.
    uint32_t run;  // its number
    uint64_t tick; // counts the values that it has computed

    bool is_plausible, overruns_shared, is_endless;
    uint32_t trap;        // the block, or NO_INDEX
    uint32_t underrun;    // an access that was too far before its buffer, or NO_INDEX
    uint32_t split_by;    // the cause of the first branch that the machine takes the other way, or 0
    Range watched_range;  // low > high if it was not computed
    Wide added, added_at; // to the watched value, if that is an atomic counter; and at which address it first did
    Wide *late_from;      // for each input, the first record that held its late value, or 0
    BufferSet touched, follows_block[3]; // the latter at an address that depends on blockIdx.x, y or z
    LIST(Event) events;                  // one for each site, the one with the largest overshoot
    bool counts_down;                    // the watched counter
} Trial;

void trial_create(Trial *trial, const Model *model, const Loops *loops, const Influences *influences);
// `thread` and `block` have three entries each.
void trial_run(Trial *trial, const Choice *choice, const Wide *thread, const Wide *block);

static inline bool trial_computed(const Trial *trial, uint32_t value)
{
    const uint32_t *seen_in = trial->steps[value].seen_in;
    return seen_in[false] == trial->run || seen_in[true] == trial->run || value < trial->ssa->first_computed;
}

static inline bool trial_saw(const Trial *trial, uint32_t value, bool holds)
{
    if (value < trial->ssa->first_computed) return (trial->values[value].exact != 0) == holds;
    return trial->steps[value].seen_in[holds] == trial->run;
}

// How many trips the longest visit to a loop made in the latest run, those that were jumped over included.
static inline uint64_t trial_trips(const Trial *trial, uint32_t header)
{
    return trial->loop_states[header].run == trial->run ? trial->loop_states[header].longest + 1 : 0;
}

// The number that a comparison takes an operand for. A constant or loaded bits have no sign of their own.
static inline Wide compared_number(const Shadowed *operand, bool is_unsigned)
{
    return operand->flags & SHADOW_RAW && is_unsigned ? (Wide)operand->bits : operand->exact;
}

// What holds between the sides of an integer comparison that has this result.
static inline Comparison comparison_with_result(const Value *comparison, bool result)
{
    return result ? comparison->operation.mode : comparison_opposite(comparison->operation.mode);
}

static inline uint32_t flag_of_block_axis(uint32_t axis)
{
    return (uint32_t)SHADOW_BLOCK_X << axis;
}

// trial_events.c
// NULL if the latest run did not go wrong at that site.
const Event *trial_event(const Trial *trial, uint32_t site);
// A value that the machine has wrong has reached an address, a branch or a result. Its cause gets an event.
void trial_note_divergence(Trial *trial, const Shadowed *differing, bool is_address);

// trial_memory.c
void trial_place_regions(Trial *trial);
// Starts each buffer as far past an aligned address as the choice has its pointer.
void trial_misalign_buffers(Trial *trial);
Shadowed trial_input(const Trial *trial, uint32_t number, Wide record);
void trial_access(Trial *trial, uint32_t value);
Shadowed trial_load(Trial *trial, const Value *load);
void trial_store(Trial *trial, uint32_t value);

// trial_loops.c
// Gives a block's phis their values. Returns false if a loop goes on for too long to follow.
bool trial_enter_block(Trial *trial, uint32_t from, uint32_t to);

#endif
