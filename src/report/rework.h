// What `tune --widen` and `tune --demote-fp64` did, as JSON and as text. docs/rework.md describes them.
#ifndef CUWIDTH_REPORT_REWORK_H
#define CUWIDTH_REPORT_REWORK_H

#include <stdio.h>

#include "check/result/result.h"
#include "front/load/load.h"
#include "opt/demote.h"
#include "opt/widen.h"
#include "report/fields.h"

// Returns the kernel's entry, which the report owns.
json_t *rework_add_kernel(json_t *report, const LoadedKernel *kernel);
// Lists a finding under "widened" or "remaining", once. One that remains is no longer among the widened.
void rework_add_finding(json_t *entry, const char *key, const Finding *finding, const char *path);
// These two add up over a kernel's functions.
void rework_add_widened(Arena *arena, json_t *entry, const Widened *widened);
void rework_add_demoted(json_t *entry, Demotion demotion);
void rework_add_obstacle(json_t *entry, const char *reason);
void rework_add_verdict(json_t *entry, const KernelResult *result);

bool rework_has_changed(const json_t *report);
bool rework_leaves_findings(const json_t *report);
// Writes nothing for a report of neither rewrite.
void rework_write_text(FILE *stream, const json_t *report);

#endif
