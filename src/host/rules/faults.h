// The launch rules: values that host code narrows or wraps on their way to the GPU, and launches that a GPU refuses.
#ifndef CUWIDTH_HOST_RULES_FAULTS_H
#define CUWIDTH_HOST_RULES_FAULTS_H

#include "check/result/result.h"
#include "host/search/witness.h"

typedef struct {
    Finding finding; // its `host.witness` is set, and has been replayed
    const HostCall *call;
    uint32_t value; // that is wrong, among the call's
    Term culprit;   // or NO_TERM, for a launch that is refused
} HostFault;

typedef struct {
    LIST(HostFault) faults; // at most one for each line and rule, with all entries that reach it at its level
    HostGapList gaps;       // the entries whose calls were not all searched, and the calls that could not be
} HostFaults;

// `is_wanted` has an item for each call.
HostFaults host_faults(Arena *arena, const HostCode *code, const bool *is_wanted, uint64_t memory, bool wants_notes);

#endif
