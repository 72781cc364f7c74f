// What `cost` found, as JSON and as text. docs/cost.md describes them.
#ifndef CUWIDTH_REPORT_COST_H
#define CUWIDTH_REPORT_COST_H

#include <stdio.h>

#include "opt/cost/cost.h"
#include "report/fields.h"

// Appends the kernels of one module to an array.
void cost_add_kernels(Arena *arena, json_t *kernels, const CostRequest *request, KernelCostList costs);
// Ranks the kernels, and takes both references.
json_t *cost_report(json_t *kernels, json_t *errors);
void cost_write_text(FILE *stream, const json_t *report);

#endif
