// Looks for a witness directly. It starts from a small launch that reaches the operation in question, then grows the
// inputs that move its operand towards the boundary, mending each guard that a step breaks.
#ifndef CUWIDTH_CHECK_SEARCH_SEARCH_H
#define CUWIDTH_CHECK_SEARCH_SEARCH_H

#include "check/model/roles.h"
#include "check/prove/obligations.h"
#include "check/search/trial.h"

enum { MAX_AIMS = 3 };

typedef struct {
    const Model *model;
    const Guards *guards;
    const Influences *influences;
    const Roles *roles; // once a witness has been found
    Trial trial;        // holds the run of `choice` whenever a function here returns true
    Choice choice;
    Choice saved[3]; // for undoing a step: one for growing or shrinking, one for mending, one for a whole stage
    uint64_t random;
    uint64_t work_limit; // once the trial has done this much, every step fails
    bool allows_negatives;
    bool loop_tests_data;
    uint8_t reversed_axes; // those on which the block's index is subtracted
    bool knows_row_width, needs_wide_rows;
    uint32_t aims[MAX_AIMS]; // guards that the thread must pass
    uint32_t aim_count;
    IndexList accesses;
    bool *is_wanted;       // for each site: it has an obligation that is open
    InputSet queue_bounds; // the obligation's
    unsigned unfinished_replays;
} Search;

void search_create(Search *search, const Model *model, const Guards *guards, const Loops *loops,
                   const Influences *influences);
// Makes one attempt; each number gives another. `seed`, if any, has a value for each input, or RANGE_INFINITY.
// Returns the site of a witness above note level, which may be another's, or NO_INDEX.
uint32_t search_attempt(Search *search, const Obligation *obligation, unsigned attempt, const Wide *seed);
// Finds the plainest small launch that reaches the obligation.
bool search_start_plainly(Search *search, const Obligation *obligation);
// How far the watched value has gone in the direction that breaks the obligation.
Wide search_progress(Search *search, const Obligation *obligation);
// The inputs that may move the watched value, and those that decide whether the thread passes the aims.
InputSet search_moving_inputs(const Search *search);
InputSet search_aimed_inputs(const Search *search);
// Those that decide whether it passes one guard and all that lead to it.
InputSet search_guard_inputs(const Search *search, uint32_t guard);
// Whether it is more than an edge.
bool search_event_is_grave(const Search *search, const Event *event);
// What to try next in bisecting. Boundaries are mostly at powers of two, or just past them.
Wide search_probe_between(Wide low, Wide high);
// Whether any launch could be found that meets the assumptions.
bool search_meets_assumptions(Search *search);

Choice search_copy_choice(const Search *search);
// Makes it the search's, and runs it.
void search_take_choice(Search *search, const Choice *choice);
uint64_t search_random(Search *search, uint64_t limit);
// Lists the free dials of a set of inputs, and returns how many. `dials` has room for MAX_DIALS.
enum { MAX_DIALS = 64 };
uint32_t search_dials(const Search *search, InputSet inputs, uint32_t *dials);

// steer.c: changes any dial but `frozen` until the thread passes the aims in a plausible run.
bool steer_to_aims(Search *search, uint32_t frozen);
// The first predicate on the way to the aims that the latest run failed, or NO_INDEX.
uint32_t steer_unmet_predicate(const Search *search);

// plausibility.c: whether the whole launch fits, and its grid just covers one of the buffers in question.
// Leaves the trial with the chosen thread's run. `covered` may be NULL.
bool launch_is_plausible(Search *search, uint32_t site, BufferSet *covered);
// Makes the block squarer, and then smaller, until its last thread stays within the shared arrays, if that helps.
void fit_block_to_tiles(Search *search);
// The bytes of each region that the launch touches, as far as a sample of its threads shows.
TouchedBytes *launch_extents(Search *search);

// search_counter.c: for a watched value that is an atomic counter. These leave the trial with the chosen thread's run.
enum { COUNTER_SAMPLES = 24 }; // about how many runs an estimate takes
// The inputs that decide how much is added.
InputSet counter_inputs(const Search *search);
// A low estimate of what the launch adds to the counter that the chosen thread adds to.
Wide counter_total(Search *search);
bool counter_passes(Search *search, const Obligation *obligation);
// Starts the counter where the other threads leave it, and returns the site at which the thread then goes wrong.
uint32_t counter_show_wrap(Search *search, const Obligation *obligation);

// shrink.c: turns a witness for a site into the one that a person would write.
void shrink_witness(Search *search, uint32_t site);

static inline bool search_is_exhausted(const Search *search)
{
    return search->trial.work >= search->work_limit;
}

// Allows as much work as this many runs through every value, and some for a small kernel's loops.
static inline void search_allow(Search *search, uint64_t runs)
{
    enum { SMALL_KERNEL = 200 };
    search->work_limit = search->trial.work + runs * (search->model->ssa->values.count + SMALL_KERNEL);
}

static inline bool event_is_negative_offset(const Event *event)
{
    return event->parting.zero_extended && event->parting.exact < 0;
}

#endif
