// The findings that a project has accepted; docs/baselines.md gives the format. One is known by its kernel, rule, file
// name, function and statement, and never by a line, a folder or a witness, so it stays accepted when code moves.
#ifndef CUWIDTH_REPORT_BASELINE_H
#define CUWIDTH_REPORT_BASELINE_H

#include "report/baseline_item.h"

enum { BASELINE_VERSION = 2 };

typedef struct Baseline {
    uint32_t version;
    BaselineItemList items;
    StringList undecided; // the names of kernels that were undecided or skipped
} Baseline;

extern const Schema BASELINE_SCHEMA;

// Reads either format. Returns NULL if the file is bad.
const Baseline *baseline_read(Arena *arena, const char *path, Error *error);
// Accepts a report's findings, and the kernels that it did not decide.
const Baseline *baseline_of_report(Arena *arena, const Report *report);

// Moves the report's findings that the baseline holds to its accepted ones, and counts them in its summary.
void baseline_apply(Arena *arena, const Baseline *baseline, Report *report);
// The baseline may be NULL.
bool baseline_has_undecided(const Baseline *baseline, const ReportedKernel *kernel);

#endif
