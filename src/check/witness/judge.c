#include "check/witness/judge.h"

Judgement judge_launch(Search *search, unsigned samples, FaultFinder *find_fault, void *context, uint32_t *site)
{
    for (unsigned sample = 0; sample < samples; sample++) {
        if (!launch_run_sample(search, sample)) continue;
        if (!search->trial.is_plausible) return LAUNCH_IMPOSSIBLE;
        *site = find_fault(context);
        if (*site != NO_INDEX) return LAUNCH_FAILS;
    }
    return LAUNCH_PASSES;
}

static void watch_site(Search *search, uint32_t site)
{
    search->targets.count = 0;
    search->trial.watched = search_value(search, site)->arguments[trial_event(&search->trial, site)->divergence.source];
}

Evidence judge_evidence(Falsifier *falsifier, uint32_t site)
{
    watch_site(&falsifier->search, site);
    return findings_evidence(falsifier, site);
}

Wide judge_bytes(Falsifier *falsifier)
{
    workload_measure_anew(&falsifier->workloads);
    return workload_bytes_touched(&falsifier->workloads);
}

FailingWorkload *judge_keep_workload(Falsifier *falsifier, uint32_t site)
{
    Search *search = &falsifier->search;
    FailingWorkload *workload = ARENA_NEW(search->model->ssa->arena, FailingWorkload, 1);
    if (trial_event(&search->trial, site)) watch_site(search, site); // a counter has none yet, and is watched already
    workload->smallest = search_copy_choice(search);
    workload->overshooting = workload->smallest;
    workload->site = site;
    workload->bytes = judge_bytes(falsifier);
    return workload;
}
