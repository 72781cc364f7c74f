// The test that the host's search makes of each workload: whether the launch that it makes has a given fault.
#ifndef CUWIDTH_CHECK_JOIN_FAULT_TEST_H
#define CUWIDTH_CHECK_JOIN_FAULT_TEST_H

#include "check/join/launches.h"

typedef struct {
    Join *join;
    const JoinedLaunch *launch;
    uint32_t finding;         // whose fault is sought, or NO_INDEX for any that has no finding
    FaultyLine line;          // of that finding, when the kernel was checked alone
    bool looks_past_wraps;    // of the host's, as in HostGoal
                              // The test sets these.
    InputSet guessed;         // what the host does not tell of the latest workload
    FailingWorkload *failing; // the latest that failed, as the kernel sees it
    Wide furthest;            // the most that the finding's value came to in any, or 0 if none ran its site
} FaultTest;

// A goal that has the test as its context.
HostGoal fault_test_goal(FaultTest *test);

#endif
