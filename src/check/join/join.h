// Joins a kernel's check with the launches that host code makes of it, once the kernel has been checked alone.
// reach.c looks for workloads of the host that have each fault, and rule_out.c proves what no launch can break.
#ifndef CUWIDTH_CHECK_JOIN_JOIN_H
#define CUWIDTH_CHECK_JOIN_JOIN_H

#include "check/result/request.h"
#include "check/witness/falsify.h"

typedef struct {
    CallSite *items; // in the falsifier's arena
    uint32_t count, capacity;
} CallSites;

// Regrades, adds and drops findings, and proves obligations. Returns the launches' sites if they ruled anything out.
// `symbols` is emptied for each launch.
CallSites join_host(Falsifier *falsifier, const CheckRequest *request, Solver *solver, Arena *symbols);
// Keeps only the findings that host code was seen to reach.
void join_drop_unreached(Falsifier *falsifier);

#endif
