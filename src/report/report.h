// The report of `check`, which every format is rendered from. It is built from the entries and a policy, which says
// what is shown and what fails the run. docs/json.md describes its JSON.
#ifndef CUWIDTH_REPORT_REPORT_H
#define CUWIDTH_REPORT_REPORT_H

#include <stdio.h>

#include "report/entry.h"

enum { REPORT_SCHEMA = 1 }; // the version of the JSON, for every command

typedef enum { STATUS_CLEAN, STATUS_FINDINGS, STATUS_TROUBLE } Status;

// A --kernel or an --assume, which is an error or worth a note if no kernel has the name.
typedef struct {
    const char *origin;
    bool must_match;
} ExpectedPattern;

typedef LIST(ExpectedPattern) ExpectedPatternList;

// Which findings are shown, and which fail. None of it changes the entries.
typedef struct {
    Level level, fail_on;
    bool fail_on_undecided;
    bool shows_toolkit;
    const struct Baseline *baseline; // or NULL
    // Set for a whole run, where what nothing used can be told.
    bool reports_unused_comments;
    ExpectedPatternList patterns;
    bool is_shard; // which may well have nothing to check
} Policy;

static inline bool policy_wants_notes(const Policy *policy)
{
    return policy->level == LEVEL_NOTE || policy->fail_on == LEVEL_NOTE;
}

typedef struct {
    ConfirmStatus status;
    uint32_t count;
} ConfirmationCount;

typedef struct {
    uint32_t verdicts[VERDICT_SKIPPED + 1];                           // kernels
    uint32_t ignored, in_baseline, excluded, in_toolkit, below_level; // findings that are not shown
    LIST(ConfirmationCount) confirmations;                            // in the order of their first findings
} ReportSummary;

// In characters, as SARIF counts columns.
typedef struct {
    uint32_t start_line, start_column, end_line, end_column;
} EditRegion;

typedef struct {
    const char *file;
    ReportedEdit edit;
    EditRegion region;
} RepairEdit;

// Edits that were verified together, in the order of their files.
typedef struct {
    LIST(RepairEdit) edits;
} ReportedRepair;

typedef LIST(ReportedRepair) ReportedRepairList;

// The options that all shards of one run must agree on.
typedef struct {
    const char *version;
    uint32_t count;
    bool has_notes;
    Policy policy; // of the whole run
    uint64_t max_buffer, memory;
    uint32_t arch;
    StringList inputs; // by their last names, since checkouts can be in different places
} ShardedRun;

// What `merge` needs to build the very report of a whole run.
typedef struct {
    uint32_t number; // from 1
    ShardedRun run;
    EntryList entries;
} Shard;

typedef struct {
    uint32_t schema;
    const char *version;
    LIST(const ReportedKernel *) kernels;
    FindingRefs findings, accepted; // the latter by a comment or the baseline
    StringList errors;
    ReportSummary summary;
    LIST(Unchecked) unchecked;
    StringList unused_assumptions;
    Status status;
    Shard *shard;                      // or NULL
    const ReportedRepairList *repairs; // NULL unless they were asked for
} Report;

// It points into the entries.
Report report_build(Arena *arena, EntryList entries, const Policy *policy);
uint32_t summary_confirmations(const ReportSummary *summary, ConfirmStatus status);

#endif
