// Finds repairs for the findings in CUDA sources and recorded Triton builds, and verifies them by compiling and
// checking edited copies. docs/fix.md describes it.
#ifndef CUWIDTH_FIX_FIX_H
#define CUWIDTH_FIX_FIX_H

#include "driver/driver.h"
#include "fix/candidates.h"

typedef struct {
    UnitList units;
    const ProjectFiles *project;
    const CheckOptions *options;
    const Schedule *schedule;
    const Policy *policy; // the findings that it shows are the ones to repair
    EntryList entries;    // of the units as they are
} FixRequest;

typedef struct {
    TextEditList edits;
    CandidateList kept;
    const Outcome *original, *outcome; // of the files without the edits, and with them
    EntryList entries;                 // with them
} FixResult;

// Fails only as mirror_check does.
bool fix_search(Arena *arena, const FixRequest *request, FixResult *result, Error *error);

// Splits the edits into repairs that share no function. Each finding of the request's entries that one of them
// removes gets its index as `repair`.
const ReportedRepairList *fix_describe(Arena *arena, const ProjectFiles *project, const FixResult *result);
// As a unified diff, with the paths that `git apply` and `patch -p1` take.
void fix_write_patch(Arena *arena, FILE *stream, const ProjectFiles *project, TextEditList edits);

#endif
