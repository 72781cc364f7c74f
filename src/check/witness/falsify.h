// Tries to falsify the obligations that the prover left open. falsify.c spends the search's budget on them, grade.c
// looks for the gravest launch with each fault, and findings.c keeps those that replay confirms.
#ifndef CUWIDTH_CHECK_WITNESS_FALSIFY_H
#define CUWIDTH_CHECK_WITNESS_FALSIFY_H

#include "check/rules/rule.h"

// A line that has a finding.
typedef struct {
    Location location;  // with the kernel's own name for the file
    unsigned witnesses; // that have been graded for it
    // Of the witness that the finding has.
    uint32_t site, operand; // the latter is what does not fit there
    Choice choice;
    Obligation *counter; // NULL unless it is an atomic counter that wraps
} FaultyLine;

typedef struct {
    Arena *arena; // for the findings
    Search search;
    Obligations *obligations;
    uint64_t memory; // that an ordinary workload may take
    LIST(Finding) findings;
    LIST(FaultyLine) lines; // one for each finding
    Roles roles;
    Workloads workloads;
    bool has_long_workloads;         // replay ran out of steps on one
    unsigned unfinished_replays;     // of other witnesses, on which it did
    unsigned failed_replays;         // each finding takes one off
    RecordedLaunch largest_recorded; // its `host` is NULL if the kernel has no launches
    Grade *recorded_grades;          // then NULL; else for each site at which one of them fails, or a larger one
    const HostLaunch *passed_over;   // as in KernelResult, and so is the next
    uint32_t broken_assumption;
} Falsifier;

// Makes the attempts with these numbers on each open obligation, the first attempt on all before the second on any,
// until trials have computed `work` values. An attempt that yields a finding costs nothing, so no fault hides another.
void falsify_obligations(Falsifier *falsifier, unsigned first_attempt, unsigned end_attempt, uint64_t work);
// Starts from Z3's model: a value for each input, or RANGE_INFINITY for none.
void falsify_from_seed(Falsifier *falsifier, Obligation *obligation, const Wide *seed);

// Has the search look out for the sites of the open obligations.
void falsify_want_open_sites(Falsifier *falsifier);

// recordings.c. Comes before the search, which then grades by these launches too. A recorded launch can fail at the
// edge of a type, where the obligations do not look; `only_open` leaves that out.
void falsify_recorded(Falsifier *falsifier, HostLaunchRefs launches, bool only_open);

// grade.c
void prepare_to_grade(Falsifier *falsifier);
// Replays the grade's workload, which the search holds, and keeps its finding. `counter` is the obligation of an atomic
// counter, or else NULL. Sets `has_long_workloads` if replay runs out of steps.
bool report_workload(Falsifier *falsifier, Obligation *counter, Grade grade);
// Takes the search's witness for a site, and returns false if replay accepts none.
bool grade_witness(Falsifier *falsifier, Obligation *obligation, uint32_t site);

// witness.c. Returns false unless replay shows that the site makes the search's thread treat memory differently, in a
// buffer that the grid covers.
bool witness_confirm(Falsifier *falsifier, uint32_t site, Launch *launch, Effect *effect);

// findings.c
Evidence findings_evidence(Falsifier *falsifier, uint32_t site);
// The number of the finding for the witness's line, or NO_INDEX.
uint32_t findings_find(const Falsifier *falsifier, const Evidence *evidence);
// Whether the witness's line has no finding yet, or one that another launch may make graver.
bool findings_may_gain(const Falsifier *falsifier, const Evidence *evidence);
// Settles the site's own obligation, and those on its line or fed by its culprit that the same launch breaks.
void findings_settle(Falsifier *falsifier, const Evidence *evidence);
// Replays the search's launch, and keeps its finding. At the smallest launch `row * cols + i` may wrap only in the sum,
// so a launch that overshoots names the culprit. That one is also the witness if replay sees no effect in the smaller.
bool findings_report(Falsifier *falsifier, uint32_t site, const Choice *overshooting, Grade grade);
bool findings_report_counter(Falsifier *falsifier, Obligation *obligation, uint32_t site, Grade grade);
// `stays` has an item for each finding.
void findings_keep_only(Falsifier *falsifier, const bool *stays);
// On a line that has an error, takes out the negative offsets that are only warnings or notes.
void findings_drop_side_issues(Falsifier *falsifier);

#endif
