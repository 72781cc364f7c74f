// What `tune --widen` and `tune --demote-fp64` did to each kernel, with its JSON and its text.
// docs/rework.md describes them.
#ifndef CUWIDTH_REPORT_REWORK_H
#define CUWIDTH_REPORT_REWORK_H

#include <stdio.h>

#include "report/entry.h"

typedef struct {
    Rule rule;
    const char *message;
    uint32_t ptx_line;
    const char *file; // "" without line information
    uint32_t line;
} ReworkFinding;

typedef LIST(ReworkFinding) ReworkFindingList;

typedef struct {
    uint32_t wide_operations;
    StringList doubled_arrays;
    Verdict verdict; // once it is widened
    const char *reason;
} WideningOutcome;

typedef struct {
    uint32_t demoted, kept; // operations
} DemotionOutcome;

typedef struct {
    const char *name, *symbol;
    const char *left_alone; // why it may not be rewritten
    bool had_widened;       // though that list may have lost them all to the next
    ReworkFindingList widened, remaining;
    WideningOutcome *widening; // NULL unless that was asked for
    DemotionOutcome *demotion; // likewise, and for a kernel that is left alone
} ReworkedKernel;

typedef LIST(ReworkedKernel) ReworkedList;

extern const Schema REWORKED_KERNEL_SCHEMA;

// Lists a finding once, as widened or as remaining. One that remains is no longer among the widened.
void rework_add_finding(Arena *arena, ReworkedKernel *kernel, const Finding *finding, const char *path, bool remains);

bool rework_has_changed(ReworkedList kernels);
bool rework_leaves_findings(ReworkedList kernels);
// The list must be a schema_copy, so that no text is NULL. Writes nothing for an empty one.
void rework_write_text(FILE *stream, ReworkedList kernels);

#endif
