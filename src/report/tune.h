// What `tune` changed, as JSON and as text. docs/tune.md describes them.
// It includes what --widen and --demote-fp64 did, from report/rework.h.
#ifndef CUWIDTH_REPORT_TUNE_H
#define CUWIDTH_REPORT_TUNE_H

#include <stdio.h>

#include "front/ptx/signature.h"
#include "opt/tune/tune.h"
#include "report/rework.h"

typedef struct {
    uint32_t narrowed, divisions, merged, merged_into, pinned, registers, registers_before;
    StringList expected, test, second_test;
} TuneChanges;

typedef struct {
    const char *name, *symbol;
    bool is_changed;
    const char *reason;   // why it is not
    TuneChanges *changes; // if it is
} TuneReportKernel;

typedef struct {
    uint32_t schema, changed;
    LIST(TuneReportKernel) kernels;
    ReworkedList reworked;
    const char *input, *target; // only in the reports of `cuwidth nvcc`
} TuneReport;

extern const Schema TUNE_REPORT_SCHEMA;

// The signature gives names to the parameters in the test.
TuneReportKernel tune_describe_kernel(Arena *arena, const TunedKernel *kernel, const char *name, Signature signature);
// Takes a TuneReport that is a schema_copy.
void tune_write_text(FILE *stream, const void *document);

#endif
