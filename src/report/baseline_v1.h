// Matches findings with a baseline of format 1, which names a kernel without its template arguments, and a statement
// without its function. Its levels were given by other rules, and are not read.
#ifndef CUWIDTH_REPORT_BASELINE_V1_H
#define CUWIDTH_REPORT_BASELINE_V1_H

#include "report/fields.h"

// Sets `is_accepted` for each of the findings that the baseline's items name.
void baseline_v1_match(const json_t *items, const json_t *findings, bool *is_accepted);

#endif
