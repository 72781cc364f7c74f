// Checks a kernel in both builds of its source. The unoptimised one speaks for the source: it has each expression on
// its own line, and casts apart from masks. The optimised one is what runs, and may join accesses.
#ifndef CUWIDTH_CHECK_BUILDS_H
#define CUWIDTH_CHECK_BUILDS_H

#include "check/check.h"

// The request is for the optimised build. If the other lacks the kernel, that one is checked alone.
bool check_both_builds(Arena *arena, const CheckRequest *request, const struct PtxModule *unoptimised,
                       KernelResult *result, Error *error);

#endif
