// What a caller asks of the checker: which kernel, under which assumptions, and how much memory a launch may take.
// It lies below the passes and the rules, which read it.
#ifndef CUWIDTH_CHECK_RESULT_REQUEST_H
#define CUWIDTH_CHECK_RESULT_REQUEST_H

#include <stdio.h>

#include "check/result/host_launch.h"
#include "front/ptx/signature.h"
#include "host/terms/calls.h"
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
    HostLaunchRefs launches; // that were recorded of this build
    const HostCode *host;    // of the kernel's source, or NULL if it was not read
    uint32_t host_kernel;    // the `kernel` of its launches among the host's calls
    bool has_all_launches;   // no other code can launch it, and `host->incomplete` has no doubt of that which was read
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

#endif
