// Checks one kernel for width faults: proves what it can, searches for witnesses to the rest, and replays them.
#ifndef CUWIDTH_CHECK_CHECK_H
#define CUWIDTH_CHECK_CHECK_H

#include <stdio.h>

#include "check/result/result.h"
#include "front/ptx/signature.h"
#include "ir/code/narrowings.h"

#define DEFAULT_MAX_BUFFER (UINT64_C(256) << 30)
#define DEFAULT_MEMORY (UINT64_C(80) << 30)
#define LARGEST_MAX_BUFFER (UINT64_C(4) << 40)

typedef struct {
    const char *expression; // in C, over the parameters, gridDim and blockDim
    const char *origin;     // for messages: "--assume 'k: n > 0'", or a file and line
} Assumption;

typedef struct {
    const struct PtxModule *module;
    uint32_t kernel; // among the module's functions
    Signature signature;
    const Assumption *assumptions;
    uint32_t assumption_count;
    uint64_t max_buffer;
    uint64_t memory; // that the buffers of an ordinary workload may take together
    bool wants_notes;
    MaskReader source;
    bool checks_only_alignment;
    bool only_proves;        // by cheap means, and looks for no witness
    bool unrolls_loops;      // those that are short; it is then checked only if it has any
    uint32_t max_operations; // with its calls inlined, if fewer than any kernel may have
    const char *dump_after;  // the name of a pass, or NULL
    FILE *dump;
} CheckRequest;

// The result lives in the arena, and holds no pointer into the request. Fails on a body that does not parse and on
// an assumption that is malformed, names something unknown or cannot hold. Threads may check kernels at once.
bool check_kernel(Arena *arena, const CheckRequest *request, KernelResult *result, Error *error);

// Puts the gravest first.
void check_sort_findings(KernelResult *result);

// The passes that `dump_after` can name, in order, then NULL.
extern const char *const CHECK_PASS_NAMES[];

#endif
