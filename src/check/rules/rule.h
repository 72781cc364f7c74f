// What a rule with a witness is given, and the helpers that such rules share. The search and replay have shown that
// a value wraps or an access is misaligned; the rule that claims the witness names the fault and words it.
#ifndef CUWIDTH_CHECK_RULES_RULE_H
#define CUWIDTH_CHECK_RULES_RULE_H

#include "check/rules/definition.h"
#include "check/search/recorded.h"

// What came of the search for a launch that makes the fault an error.
typedef struct {
    const FailingWorkload *workload; // the smallest ordinary one that fails, or NULL
    bool workload_is_witness;        // false if it is too long to replay, so that another launch shows the fault
    Obstacle obstacle;               // why a wrap has none
    bool has_small_size;             // a negative offset needs a size below the ordinary
    HostFinding host;
    const char *oddity; // why the workload that host code makes is no ordinary one, or NULL
} Grade;

// What is known about a witness.
typedef struct Evidence {
    Arena *arena; // for the finding's text
    Search *search;
    Symbolic *symbolic;
    const Obligation *obligation; // at the site; NULL if it has none
    Event event;
    uint32_t culprit;    // the value that first left its range
    bool is_given;       // the culprit is an input
    bool is_narrowed;    // a 64-bit value was narrowed on the way to the site
    bool needs_negative; // an argument is negative
    Grade grade;
    Wide memory; // that an ordinary workload may take
} Evidence;

// diagnose.c. The search's trial must hold the witness.
Evidence diagnose_evidence(Arena *arena, Search *search, const Obligations *obligations, uint32_t site);
Rule diagnose_rule(const Evidence *evidence);
// The line to show for a value.
Location diagnose_location(const Ssa *ssa, uint32_t value);
// The line to show for a fault, which is its culprit's.
Location diagnose_place(const Evidence *evidence);
// Fills in a finding that has its launch and its effect.
void diagnose_finding(Evidence *evidence, Finding *finding);

// level.c
// The inputs that assumptions such as `n == 1024` fix, with those that can have only one value. None if no assumption
// fixes any.
InputSet level_stated_inputs(const Search *search, const Symbolic *symbolic);
// Whether these fix all that the value depends on, so that the user has stated the very launch that fails.
bool level_is_stated(const Search *search, InputSet stated, uint32_t value);
// Gives the finding its level, and says what the witness takes.
void level_finish(const Evidence *evidence, Finding *finding);
// Sets the limit, the assumption and the oddity of a value that is too large for its type.
void level_grade_wrap(const Evidence *evidence, Finding *finding);
// "widened", "compared" and so on.
const char *wrap_consequence(const Evidence *evidence);

// summary.c
// "524,289 rows of 8,192"
const char *summary_of_sizes(const Evidence *evidence);
// "cols", or "an entry of rows"
const char *summary_size_name(Arena *arena, const Choice *choice, uint32_t variable);
void summary_mark_arguments(const Evidence *evidence, Launch *launch);

#endif
