// What `tune` changed, as JSON and as text; docs/tune.md describes them. It includes what --widen and --demote-fp64
// did, which is called reworking, and is described in docs/rework.md.
#ifndef CUWIDTH_REPORT_TUNE_H
#define CUWIDTH_REPORT_TUNE_H

#include <stdio.h>

#include "front/ptx/signature.h"
#include "opt/demote.h"
#include "opt/tune/tune.h"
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
    const char *name, *symbol;
    const char *left_alone;     // why it may not be rewritten
    ReworkFindingList *widened; // NULL if there never was one; empty if all came back among the remaining
    ReworkFindingList remaining;
    WideningOutcome *widening; // NULL unless that was asked for
    Demotion *demotion;        // likewise, and for a kernel that is left alone
} ReworkedKernel;

typedef LIST(ReworkedKernel) ReworkedList;

typedef struct {
    const char *name, *symbol;
    bool is_changed;
    const char *reason;   // why it is not
    TunedKernel *changes; // if it is, with the parameters in its tests named
} TuneReportKernel;

typedef struct {
    uint32_t schema, changed;
    LIST(TuneReportKernel) kernels;
    ReworkedList reworked;
    const char *input, *target; // only in the reports of `cuwidth nvcc`
} TuneReport;

extern const Schema TUNE_REPORT_SCHEMA;

// Lists a finding once, as widened or as remaining. One that remains is no longer among the widened.
void rework_add_finding(Arena *arena, ReworkedKernel *kernel, const Finding *finding, const char *path, bool remains);

bool rework_has_changed(ReworkedList kernels);
bool rework_leaves_findings(ReworkedList kernels);
// The list must be a schema_copy, so that no text is NULL. Writes nothing for an empty one.
void rework_write_text(FILE *stream, ReworkedList kernels);

// The signature gives names to the parameters in the test.
TuneReportKernel tune_describe_kernel(Arena *arena, const TunedKernel *kernel, const char *name, Signature signature);
// Takes a TuneReport that is a schema_copy.
void tune_write_text(FILE *stream, const void *document);

#endif
