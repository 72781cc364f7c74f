// The two rewrites that change results: widening what `check` finds, and computing doubles as floats.
// They run on request, before the rewrites of `tune` that keep every bit.
#ifndef CUWIDTH_DRIVER_REWORK_H
#define CUWIDTH_DRIVER_REWORK_H

#include "base/file.h"
#include "driver/examine.h"
#include "report/tune.h"

typedef struct {
    bool widens, demotes_fp64;
    const CheckOptions *check; // the assumptions and limits under which findings are sought
} ReworkOptions;

// Replaces `ptx`, a copy of the module's, if it changes anything. `symbols` are the kernels to take, or empty for all.
// What was done to each is added to `report`.
bool rework_module(Arena *arena, const LoadedModule *module, StringList symbols, ReworkOptions options, uint32_t jobs,
                   PtxModule *ptx, ReworkedList *report, Error *error);

#endif
