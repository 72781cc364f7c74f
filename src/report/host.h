// How host code reaches a finding, or what that has to do with the launches that were recorded, in the host's own
// terms.
#ifndef CUWIDTH_REPORT_HOST_H
#define CUWIDTH_REPORT_HOST_H

#include "check/result/result.h"
#include "host/search/witness.h"
#include "report/schema.h"

typedef struct {
    const char *file;
    uint32_t line;
    const char *text;
} ReportedGuard;

typedef struct {
    CallSite site;
    NamedTextList inputs;  // the values that show the fault
    NamedTextList tensors; // "64 x 4096", or as they were recorded: "bfloat16[64, 4096]"
    HostReach reach;
    double growth;    // of the nearest failing launch over the recorded one, or 0
    const char *text; // all of this in words

    // These are as in HostWitness, and empty for a recorded launch.
    const char *callee, *faulty;
    HostCallKind call;
    HostPassedList values;
    HostStepList steps;
    ReportedGuard *guard; // or NULL
} ReportedHost;

extern const Schema HOST_SCHEMA;

// NULL if neither host code nor a recording says anything of the finding.
ReportedHost *host_describe(Arena *arena, const Finding *finding);
// "<<<8388608, 256>>> with n = -2147483648", or "cudaMalloc with bytes = 0"
const char *host_call_text(Arena *arena, const ReportedHost *host);
// What every format says of it, each under its label. `host` may be NULL.
NamedTextList host_remarks(Arena *arena, const ReportedHost *host);

#endif
