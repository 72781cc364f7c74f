// The reproducer of a finding in host code. A launcher needs its whole project, so this has only its arithmetic: each
// step in the type that it has there, from the witness's inputs on, and then the call.
#ifndef CUWIDTH_REPRO_HOST_H
#define CUWIDTH_REPRO_HOST_H

#include "report/entry.h"

// Returns a text that has been compiled, or NULL.
const char *reproduce_host_fault(Arena *arena, const ReportedFinding *finding, Error *error);

#endif
