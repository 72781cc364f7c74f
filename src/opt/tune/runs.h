// Finds the accesses that can be made as one without changing what any launch that passes the test does.
#ifndef CUWIDTH_OPT_TUNE_RUNS_H
#define CUWIDTH_OPT_TUNE_RUNS_H

#include "opt/tune/accesses.h"
#include "opt/tune/residues.h"

// Loads that can all be made where the first is, or stores where the last is. They cover aligned bytes once each.
typedef struct {
    LIST(struct Member {
        Access access;
        unsigned offset;
    })
    members; // in the order of the code
    unsigned bytes;
} ProvedRun;

typedef struct {
    LIST(ProvedRun) all;
    Conditions conditions; // that they need
    uint32_t members;
    double saving; // in the units of estimate_cost
} Runs;

Runs runs_find(Arena *arena, const Ranges *ranges, Assuming assuming);
// `positions` tells where each of the trace's statements stands in the body.
PtxBody runs_merge(Arena *arena, PtxBody body, const Runs *runs, const uint32_t *positions);

#endif
