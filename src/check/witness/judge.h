// Judges a launch that a host makes, whether it was recorded or read from host code, by the threads at its corners.
#ifndef CUWIDTH_CHECK_WITNESS_JUDGE_H
#define CUWIDTH_CHECK_WITNESS_JUDGE_H

#include "check/witness/falsify.h"

typedef enum { LAUNCH_PASSES, LAUNCH_FAILS, LAUNCH_IMPOSSIBLE } Judgement;

// The site of a fault in the search's latest run that the caller wants, or NO_INDEX.
typedef uint32_t FaultFinder(void *context);

// Takes the search's launch, and leaves the search with the thread that fails.
Judgement judge_launch(Search *search, unsigned samples, FaultFinder *find_fault, void *context, uint32_t *site);
// Has the search watch a site that went wrong in its latest run, and gives what is known of that.
Evidence judge_evidence(Falsifier *falsifier, uint32_t site);
// What the search's launch touches, as far as a sample of its threads shows.
Wide judge_bytes(Falsifier *falsifier);
// The search's launch as a workload that fails at the site.
FailingWorkload *judge_keep_workload(Falsifier *falsifier, uint32_t site);

#endif
