// The launches of one kernel in host code, and the steps of a join.
#ifndef CUWIDTH_CHECK_JOIN_LAUNCHES_H
#define CUWIDTH_CHECK_JOIN_LAUNCHES_H

#include "check/join/join.h"
#include "host/search/witness.h"

typedef struct {
    const HostCall *call;
    LaunchTerms terms;
    uint32_t first_alike; // the first launch that gives the kernel the same terms, which may be this one
    HostSpace *space;     // NULL until it is asked for, and if no inputs were found that make the launch
    bool has_been_solved;
} JoinedLaunch;

typedef struct {
    Arena *arena; // lasts as long as the kernel's check
    Falsifier *falsifier;
    const CheckRequest *request;
    LIST(JoinedLaunch) launches;
    bool are_all;        // the kernel has no other launch
    bool has_example;    // one of them is made under `main`, whose constants excuse nothing
    uint64_t work_limit; // for the trials that look for one fault
} Join;

static inline bool join_is_example(const Join *join, const HostCall *call)
{
    return join->request->host->entries.items[call->entry].is_main;
}

static inline bool join_is_exhausted(const Join *join)
{
    return join->falsifier->search.trial.work >= join->work_limit;
}

// reach.c. Gives each finding that a workload of the host reaches its witness and level, and adds the faults that such
// workloads have in obligations that are open.
void join_reach(Join *join);
// Likewise for the errors that are left, as if the host's own values did not wrap.
void join_reach_past_wraps(Join *join);
// rule_out.c. Proves the obligations that every launch meets, and drops the findings that rest on those alone. Returns
// whether a launch's facts were needed for any of that. It only makes warnings of those findings if there is an
// example, or if the kernel would be left undecided.
bool join_rule_out(Join *join, Solver *solver, Arena *symbols);

#endif
