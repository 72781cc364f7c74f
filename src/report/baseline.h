// The findings that a project has accepted; docs/baselines.md gives the format. One is known by its kernel, rule, file
// name, function and statement, and never by a line, a folder or a witness, so it stays accepted when code moves.
#ifndef CUWIDTH_REPORT_BASELINE_H
#define CUWIDTH_REPORT_BASELINE_H

#include "report/fields.h"

// Reads either format.
json_t *baseline_read(const char *path, Error *error);
// Accepts a report's findings, and the kernels that it did not decide.
json_t *baseline_of_report(const json_t *report);

// Moves the report's findings that the baseline holds to its accepted ones, and counts them in its summary.
void baseline_apply(const json_t *baseline, json_t *report);
bool baseline_has_undecided(const json_t *baseline, const json_t *kernel);

// What stays the same about a finding in all instances of a template, as text.
const char *finding_fingerprint(Arena *arena, json_t *finding);

#endif
