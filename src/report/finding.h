// Turns the checker's finding into the one that is reported, by adding what the source's text gives: the lines around
// it, its site for baselines, and the edits that would repair it.
#ifndef CUWIDTH_REPORT_FINDING_H
#define CUWIDTH_REPORT_FINDING_H

#include <pthread.h>

#include "front/load/load.h"
#include "front/source/comments.h"
#include "report/entry.h"

// What has been read from a module's sources. A template's instances have their faults on the same lines, and parsing
// those anew for each would take as long as finding them. Threads may share it.
typedef struct {
    pthread_mutex_t lock;
    Arena arena;
    NameTable *positions; // among the readings
    FindingRefs readings;
} SourceMemo;

// `file` is NULL without line information. The result points into the memo and into the other arguments.
ReportedFinding finding_describe(Arena *arena, const Finding *finding, const ReportedKernel *kernel,
                                 const SourceFile *file, SourceMemo *memo);
// The finding to report if the comment turns out to have no effect.
ReportedFinding unused_comment_finding(Arena *arena, const Comment *comment);
// Whether checking that module of the finding's input gave it.
bool finding_is_from_module(Arena *arena, const ReportedFinding *finding, const LoadedModule *module);
ReportedPlace reported_place(const SourceFile *file, Location location);

#endif
