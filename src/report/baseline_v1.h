// Matches findings with a baseline of format 1, which names a kernel without its template arguments, and a statement
// without its function. Its levels were given by other rules, and are not read.
#ifndef CUWIDTH_REPORT_BASELINE_V1_H
#define CUWIDTH_REPORT_BASELINE_V1_H

#include "report/baseline_item.h"

// Sets `is_accepted` for each of the findings that the baseline's items name.
void baseline_v1_match(BaselineItemList items, FindingRefs findings, bool *is_accepted);
// What stays the same about a finding in all instances of a template, as text. SARIF's fingerprints hash it.
const char *finding_fingerprint(Arena *arena, const ReportedFinding *finding);

#endif
