// Checks one kernel for width faults. passes.c prepares it, check/prove proves what it can, and check/witness searches
// for launches that break the rest and has them replayed.
#ifndef CUWIDTH_CHECK_CHECK_H
#define CUWIDTH_CHECK_CHECK_H

#include "check/result/request.h"
#include "check/result/result.h"

// The result lives in the arena, and points to nothing in the request but its launches and host code. Fails on a body
// that does not parse and on an assumption that is malformed, names something unknown or cannot hold. Threads may check
// kernels at once.
bool check_kernel(Arena *arena, const CheckRequest *request, KernelResult *result, Error *error);

// Puts the gravest first.
void check_sort_findings(KernelResult *result);

// The passes that `dump_after` can name, in order, then NULL.
extern const char *const CHECK_PASS_NAMES[];
// The first of those is the reading of host code, which the caller does, and prints.
#define HOST_PASS "host"

#endif
