// A failing workload in the host's own terms, once replay has confirmed that it makes the call.
// It refers to no term, so it outlives the host code's table, but for the names in that.
#ifndef CUWIDTH_HOST_SEARCH_WITNESS_H
#define CUWIDTH_HOST_SEARCH_WITNESS_H

#include "host/search/search.h"

typedef struct {
    const char *name, *text; // "rows" and "65536", or "input" and "524,288 x 4096"
} HostBinding;

typedef LIST(HostBinding) HostBindingList;

// An integer that the call gets.
typedef struct {
    const char *name; // as in HostValue
    const char *type; // "int32_t"
    Wide exact, actual;
} HostPassed;

typedef struct HostWitness {
    StringList entries; // the first is the one that these inputs are for; a caller adds the others
    SourcePlace site;
    HostCallKind kind;
    const char *callee;
    HostBindingList inputs, tensors; // those that matter come first
    LIST(HostPassed) values;
    uint64_t memory;
    HostRealism realism;
    SourcePlace guard;      // a test of these sizes that lets them through; it has no file if there is none
    const char *guard_text; // "`rows <= 2147483647` lets it through"
    const char *text;       // "`rms_norm(input)` with `input` of 1,048,577 x 4096 fails"
    const char *sizes;      // "`input` of 1,048,577 x 4096"
    const char *faulty; // the name of the value that a launch rule finds wrong, or NULL
} HostWitness;

// NULL unless host_replay makes the call with the workload's values. The goal is the one that it was found for.
HostWitness *host_witness(Arena *arena, const HostWorkload *workload, const HostGoal *goal);

#endif
