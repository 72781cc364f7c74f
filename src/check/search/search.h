// Looks for a launch that breaks an obligation. An attempt starts from a small launch that reaches the operation in
// question, then grows the inputs that move its operand towards the limit, and repairs each guard that a step breaks.
// The files are listed from the bottom up: each calls only those before it.
#ifndef CUWIDTH_CHECK_SEARCH_SEARCH_H
#define CUWIDTH_CHECK_SEARCH_SEARCH_H

#include "check/model/roles.h"
#include "check/prove/obligations.h"
#include "check/search/strategy.h"
#include "check/search/trial.h"

enum { USUAL_BLOCK = 256, MAX_VARIABLES = 64 };

// The guards that the thread must pass: that of a use of the value, that of an access which the value bears on, and
// for a workload that of a store.
typedef struct {
    uint32_t guards[3];
    uint32_t count;
} Targets;

typedef struct {
    const Model *model;
    const Guards *guards;
    const Influences *influences;
    const Roles *roles; // NULL until a witness has been found
    Trial trial;        // holds the run of `choice` whenever a function here returns true
    Choice choice;
    Choice before_step, before_repair, before_stage; // for undoing: a stage has steps, and a step has repairs
    Targets targets;
    uint64_t random;
    uint64_t work_limit; // once the trial has done this much, every step fails
    bool loop_tests_data;
    uint8_t reversed_axes; // a bit for each on which the block's index is subtracted
    bool knows_row_width, needs_wide_rows;
    IndexList accesses;
    bool *is_wanted;       // for each site: it has an obligation that is open
    InputSet queue_bounds; // the obligation's
} Search;

// search.c
void search_create(Search *search, const Model *model, const Guards *guards, const Loops *loops,
                   const Influences *influences);
Choice search_copy_choice(const Search *search);
// Copies the choice into the search, and runs its thread.
void search_take_choice(Search *search, const Choice *choice);
// A number below `limit`.
uint64_t search_random(Search *search, uint64_t limit);
// Lists the free variables of a set of inputs, at most MAX_VARIABLES, and returns how many.
uint32_t search_variables(const Search *search, InputSet inputs, uint32_t *variables);
// The inputs that decide whether the thread passes a guard and all that lead to it.
InputSet search_guard_inputs(const Search *search, uint32_t guard);
InputSet search_target_inputs(const Search *search);
// False for a value that only just passes its range, unless such edges are what is looked for.
bool search_event_is_clear(const Search *search, const Event *event);
// What to try next in bisecting. Boundaries are mostly at powers of two, or just past them.
Wide search_probe_between(Wide low, Wide high);

// steer.c
// Changes any variable but `frozen`, which may be NO_INDEX, until the thread passes the targets in a plausible run.
bool steer_to_targets(Search *search, uint32_t frozen);
// The first predicate on the way to the targets that the latest run failed, or NO_INDEX.
uint32_t steer_unmet_predicate(const Search *search);

// plausibility.c
// Whether the whole launch stays within its buffers, and its grid just covers one of those that the site bears on.
// Leaves the trial with the chosen thread's run. `covered` may be NULL.
bool launch_is_plausible(Search *search, uint32_t site, BufferSet *covered);
// Makes the block squarer, and then smaller, until its last thread stays within the shared arrays, if that helps.
void fit_block_to_tiles(Search *search);
// The bytes of each region that the launch touches, as far as a sample of its threads shows.
Range *launch_extents(Search *search);

// search_counter.c: for a watched value that is an atomic counter. These leave the trial with the chosen thread's run.
enum { COUNTER_SAMPLES = 24 }; // about how many runs an estimate takes
// The inputs that decide how much is added.
InputSet counter_inputs(const Search *search);
// A low estimate of what the launch adds to the counter that the chosen thread adds to.
Wide counter_total(Search *search);
// Starts the counter where the other threads leave it, and returns the site at which the thread then goes wrong.
uint32_t counter_show_wrap(Search *search, const Obligation *obligation);

// grow.c
// How far the watched value has gone in the direction that breaks the obligation.
Wide search_progress(Search *search, const Obligation *obligation);
// The inputs that may move the watched value.
InputSet search_moving_inputs(const Search *search);
// Goes on from a launch that passes the targets. Returns the site at which a run went wrong, or NO_INDEX.
uint32_t grow_until_broken(Search *search, const Obligation *obligation, const Strategy *strategy);

// attempt.c
// Makes ATTEMPTS[number]. `seed` is NULL or a model from Z3: a value for each input, or RANGE_INFINITY for none.
// Returns the site of a witness, which may be that of another open obligation, or NO_INDEX.
uint32_t search_attempt(Search *search, const Obligation *obligation, unsigned number, bool allows_negatives,
                        const Wide *seed);
// Finds the plainest small launch that reaches the obligation.
bool search_reach_plainly(Search *search, const Obligation *obligation);
// Whether any launch could be found that meets the assumptions.
bool search_meets_assumptions(Search *search);

// shrink.c: turns a witness for a site into the one that a person would write.
void shrink_witness(Search *search, uint32_t site);

static inline const Value *search_value(const Search *search, uint32_t value)
{
    return ssa_value(search->model->ssa, value);
}

static inline const Influence *search_influence(const Search *search, uint32_t value)
{
    return &search->influences->of_value[value];
}

// Whether the variable is the value or the step of one of these inputs.
static inline bool search_is_among(const Search *search, uint32_t variable, InputSet inputs)
{
    return (search->influences->of_input[choice_input_of(&search->choice, variable)] & inputs) != 0;
}

// Runs the chosen thread of the chosen block.
static inline void search_run(Search *search)
{
    trial_run(&search->trial, &search->choice, choice_thread_index(&search->choice),
              choice_block_index(&search->choice));
}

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
    return event->divergence.zero_extended && event->divergence.exact < 0;
}

#endif
