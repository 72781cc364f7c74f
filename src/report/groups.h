// The instances of one source expression, which a report shows as one entry. A group is an array of findings, with
// the one that speaks for them first.
#ifndef CUWIDTH_REPORT_GROUPS_H
#define CUWIDTH_REPORT_GROUPS_H

#include "check/result/result.h"
#include "report/fields.h"

// The gravest first; errors by the memory of the smallest workload that reaches them, and the rest by strangeness.
json_t *report_expressions(const json_t *report);
Level group_level(const json_t *group);
size_t group_kernel_count(const json_t *group);

// For each input, the set of targets that it was checked for.
json_t *report_targets(const json_t *report);
// "sm_80, not sm_90", or "" unless the group was found for only some of its inputs' targets.
const char *group_targets_text(Arena *arena, const json_t *group, const json_t *targets);

typedef struct {
    const char *path; // the input's, without line information
    size_t counts[LEVEL_ERROR + 1];
    const char *least_memory; // with which its first error fails, such as "8 GiB"; or ""
} FileSummary;

typedef LIST(FileSummary) FileSummaries;

// In the order of their first entries. None for a report that is short or has one file.
FileSummaries groups_by_file(Arena *arena, const json_t *groups);

#endif
