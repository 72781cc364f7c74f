// A rule turns a confirmed witness into a finding. The first rule that claims a witness names it, grades it and
// words it. To write another, copy a rule's file, and add it to RULES and to the table in diagnose.c.
#ifndef CUWIDTH_CHECK_RULES_RULE_H
#define CUWIDTH_CHECK_RULES_RULE_H

#include "check/result/result.h"
#include "check/search/workload.h"

// What the search for a graver launch found.
typedef struct {
    const FailingWorkload *workload; // the smallest ordinary one that fails, or NULL
    Obstacle obstacle;               // of a wrap without one
    bool has_small_size;             // a negative offset needs a size below the ordinary
} Grade;

// What is known about a witness.
typedef struct {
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

typedef struct {
    Rule rule;
    bool (*claims)(const Evidence *evidence);
    // Sets the texts, and the oddity of what is no error. The finding has its launch, effect, culprit and width.
    void (*describe)(Evidence *evidence, Finding *finding);
} WitnessRule;

extern const WitnessRule MISALIGNED_ACCESS, POINTER_TRUNCATION, NEGATIVE_OFFSET, INDEX_TRUNCATION, INDEX_OVERFLOW;

// diagnose.c. The search's trial must hold the witness.
Evidence diagnose_evidence(Arena *arena, Search *search, const Obligations *obligations, uint32_t site);
Rule diagnose_rule(const Evidence *evidence);
Location diagnose_location(const Ssa *ssa, uint32_t value);
Location diagnose_place(const Evidence *evidence);
void diagnose_finding(Evidence *evidence, Finding *finding);

// level.c
// The inputs whose values the assumptions or the kernel fix, if any assumption does. Else none.
InputSet level_stated_inputs(const Search *search, const Symbolic *symbolic);
// Whether these fix all that the obligation depends on.
bool level_is_stated(const Search *search, InputSet stated, uint32_t value);
// Gives the finding its level, and says what the witness takes.
void level_finish(const Evidence *evidence, Finding *finding);
// What the two rules about indices share.
void wrap_grade(Evidence *evidence, Finding *finding);
// "widened", "compared" and so on.
const char *wrap_consequence(const Evidence *evidence);

// summary.c
// "524,289 rows of 8,192"
const char *summary_of_sizes(const Evidence *evidence);
void summary_mark_arguments(const Evidence *evidence, Launch *launch);

#endif
