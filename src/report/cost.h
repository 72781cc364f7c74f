// What `cost` found, with its JSON and its text. docs/cost.md describes them.
// Each pair of figures is for the kernel as it is, and as rewritten; the JSON's key for the second ends in "_narrow".
#ifndef CUWIDTH_REPORT_COST_H
#define CUWIDTH_REPORT_COST_H

#include <stdio.h>

#include "opt/cost/cost.h"
#include "report/entry.h"

typedef struct {
    uint32_t instructions, int64, fp64, mergeable_accesses;
} InstructionCounts;

typedef struct {
    ReportedPlace place;
    const char *source;
    uint32_t loop_depth;
    InstructionCounts counts[VERSIONS];
} CostLine;

typedef struct {
    const char *name, *symbol, *input, *target;
    uint32_t block_threads;
    uint32_t gain_percent;
    const char *left_alone; // why `tune` would leave it as it is, if it would
    bool is_narrowed, is_merged;
    uint32_t registers[VERSIONS], spill_bytes[VERSIONS];
    uint32_t occupancy_percent[VERSIONS]; // NO_INDEX if it is unknown
    InstructionCounts counts[VERSIONS];
    LIST(CostLine) lines; // those that spend anything on width
} CostKernel;

typedef LIST(CostKernel) CostKernelList;

typedef struct {
    uint32_t schema;
    CostKernelList kernels;
    StringList errors;
} CostReport;

extern const Schema COST_REPORT_SCHEMA;

// Appends the kernels of one module, as copies in `arena`.
void cost_add_kernels(Arena *arena, CostKernelList *kernels, const CostRequest *request, KernelCostList costs);
// Puts the kernels with the most to gain first.
void cost_rank(Arena *arena, CostKernelList *kernels);
// Takes a CostReport.
void cost_write_text(FILE *stream, const void *document);

#endif
