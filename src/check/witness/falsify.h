// Spends the search's budget on the obligations that are still open, and turns what replay confirms into findings.
#ifndef CUWIDTH_CHECK_WITNESS_FALSIFY_H
#define CUWIDTH_CHECK_WITNESS_FALSIFY_H

#include "check/rules/rule.h"

// A line that has a finding.
typedef struct {
    Location location;  // with the kernel's own name for the file
    unsigned witnesses; // that have been graded for it
} FaultyLine;

typedef struct {
    Arena *arena; // for the findings
    Search search;
    Obligations *obligations;
    uint64_t memory; // that an ordinary workload may take
    LIST(Finding) findings;
    LIST(FaultyLine) lines; // one for each
    Roles roles;
    Workloads workloads;
    bool has_long_workloads; // replay ran out of steps on one
    unsigned failed_replays; // less one for each finding since
} Falsifier;

// Makes the attempts with these numbers on each open obligation, the first attempt on all before the second on any,
// until `work` values have been computed in vain. What yields a finding is free, so that none hides another.
void falsify_obligations(Falsifier *falsifier, unsigned first_attempt, unsigned end_attempt, uint64_t work);
void falsify_from_seed(Falsifier *falsifier, Obligation *obligation, const Wide *seed);

// grade.c. Takes the search's witness for a site, and returns false if replay accepts none.
bool grade_witness(Falsifier *falsifier, Obligation *obligation, uint32_t site);

// findings.c
Evidence findings_evidence(Falsifier *falsifier, uint32_t site);
// Whether the witness's line has no finding yet, or one that another launch may make graver.
bool findings_may_gain(const Falsifier *falsifier, const Evidence *evidence);
// Settles the site's own obligation, and those on its line or fed by its culprit that the same launch breaks.
void findings_settle(Falsifier *falsifier, const Evidence *evidence);
// Replays the search's launch, and keeps its finding. At the smallest launch a last small addition may be what crosses
// the line, so the overshooting one names the culprit. It stands in, too, where the other is too small to show in
// memory.
bool findings_report(Falsifier *falsifier, uint32_t site, const Choice *overshooting, Grade grade);
bool findings_report_counter(Falsifier *falsifier, Obligation *obligation, uint32_t site, Grade grade);
// On a line that has an error, takes out the negative offsets that are none.
void findings_drop_side_issues(Falsifier *falsifier);

#endif
