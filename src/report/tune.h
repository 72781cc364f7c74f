// What `tune` changed, as JSON and as text. docs/tune.md describes them.
#ifndef CUWIDTH_REPORT_TUNE_H
#define CUWIDTH_REPORT_TUNE_H

#include <stdio.h>

#include "front/ptx/signature.h"
#include "opt/tune/tune.h"
#include "report/fields.h"

// Without its kernels.
json_t *tune_report(const TunedModule *module);
// The signature gives names to the parameters in the test.
void tune_add_kernel(Arena *arena, json_t *report, const TunedKernel *kernel, const char *name, Signature signature);
void tune_write_text(FILE *stream, const json_t *report);

#endif
