// Writes a small stand-alone CUDA program that shows a finding's fault, for a bug report. docs/repro.md describes it.
#ifndef CUWIDTH_REPRO_REPRO_H
#define CUWIDTH_REPRO_REPRO_H

#include "front/load/load.h"
#include "report/entry.h"

typedef struct {
    const char *text;    // which has been compiled
    StringList flags;    // that nvcc needs for it, which its heading names too
    const char *why_ptx; // why it holds the kernel's PTX and not its source, or NULL
} Reproducer;

bool finding_has_reproducer(const ReportedFinding *finding);
// `entry` holds the finding, and came from `unit`. The store may be NULL.
bool reproducer_write(Arena *arena, const Unit *unit, Store *store, const Entry *entry, const ReportedFinding *finding,
                      Reproducer *reproducer, Error *error);

#endif
