// The instances of one source expression, which a report shows as one entry. A group is a list of findings, with
// the one that is shown first.
#ifndef CUWIDTH_REPORT_GROUPS_H
#define CUWIDTH_REPORT_GROUPS_H

#include "report/report.h"

typedef LIST(FindingRefs) FindingGroups;

// Equal for the instances of one source expression.
const char *finding_group_key(Arena *arena, const ReportedFinding *finding);

// The gravest first; errors by the memory of the smallest workload that reaches them, and the rest by strangeness.
FindingGroups report_groups(Arena *arena, const Report *report);
// Adds each group to the count of its level.
void groups_count_levels(FindingGroups groups, size_t counts[LEVEL_ERROR + 1]);
// One finding for each of the group's kernels.
FindingRefs group_kernels(Arena *arena, FindingRefs group);

// The targets that each input was checked for, where it has several.
typedef struct {
    NameCounter inputs;
    NameCounter *targets; // for each of those
} InputTargets;

InputTargets report_targets(Arena *arena, const Report *report);
StringList targets_of_input(const InputTargets *targets, const char *input);
// "sm_80, not sm_90", or "" unless the group was found for only some of its inputs' targets.
const char *group_targets_text(Arena *arena, FindingRefs group, const InputTargets *targets);

typedef struct {
    const char *path; // the input's, without line information
    size_t counts[LEVEL_ERROR + 1];
    const char *least_memory; // with which its first error fails, such as "8 GiB"; or ""
} FileSummary;

typedef LIST(FileSummary) FileSummaries;

// In the order of their first entries. None for a report that is short or has one file.
FileSummaries groups_by_file(Arena *arena, FindingGroups groups);

#endif
