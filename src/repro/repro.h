// Writes a small stand-alone CUDA program that shows a finding's fault, for a bug report. docs/repro.md describes it.
#ifndef CUWIDTH_REPRO_REPRO_H
#define CUWIDTH_REPRO_REPRO_H

#include "front/load/load.h"
#include "report/entry.h"

typedef struct {
    UnitList units;
    EntryList entries;
    Store *store; // that holds the units' compiles, or NULL
} Checked;

typedef struct {
    const char *text;    // which has been compiled
    StringList flags;    // that nvcc needs for it, which its heading names too
    const char *why_ptx; // why it holds the kernel's PTX and not its source, or NULL
} Reproducer;

bool finding_has_reproducer(const ReportedFinding *finding);
// The finding is one of a report that was built from the entries.
bool reproducer_write(Arena *arena, const Checked *checked, const ReportedFinding *finding, Reproducer *reproducer,
                      Error *error);

#endif
