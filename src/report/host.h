// What a finding has to do with the launches that were recorded, in the host's own terms.
#ifndef CUWIDTH_REPORT_HOST_H
#define CUWIDTH_REPORT_HOST_H

#include "check/result/result.h"
#include "report/schema.h"

typedef struct {
    CallSite site;
    NamedTextList inputs;  // the values that show the fault
    NamedTextList tensors; // as they were recorded, such as "bfloat16[64, 4096]"
    HostReach reach;
    double growth;    // of the nearest failing launch over the recorded one, or 0
    const char *text; // all of this in words
} ReportedHost;

extern const Schema HOST_SCHEMA;

// NULL if the finding's kernel has no launches.
ReportedHost *host_describe(Arena *arena, const Finding *finding);

#endif
