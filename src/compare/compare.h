// Runs two builds of a program, finds the first launch whose results differ, and says why. docs/compare.md has the
// method, and the report's fields.
#ifndef CUWIDTH_COMPARE_COMPARE_H
#define CUWIDTH_COMPARE_COMPARE_H

#include "compare/report.h"
#include "target/arch.h"

typedef struct {
    const char *source;
    StringList arguments;
    const char *builds[2]; // flags for nvcc. With `uses_gpu` only the first counts
    bool uses_gpu;
    Arch gpu;
    double seconds;     // that one run may take, or 0
    const char *folder; // for temporary files
} CompareJob;

// Returns the report, or NULL.
const CompareReport *compare_run(Arena *arena, const CompareJob *job, Error *error);

#endif
