// Fits what a user has assumed to one kernel, which may lack some of its names.
// For Triton, a constexpr parameter is replaced by the value that the kernel was built with.
#ifndef CUWIDTH_DRIVER_ASSUMPTIONS_H
#define CUWIDTH_DRIVER_ASSUMPTIONS_H

#include "check/check.h"
#include "front/ptx/module.h"
#include "front/source/source_file.h"

typedef struct {
    const PtxFunction *function;
    Signature signature;
    const char *triton_ir;  // NULL unless it is Triton's
    const SourceFile *file; // or NULL
    Span extent;            // of its function in that file; empty if that is unknown
} AssumedKernel;

typedef struct {
    const char *expression; // for the checker; NULL if nothing of it holds here
    const char *remark;     // how that differs from what was stated, or NULL
    const char *lacking;    // why the kernel does not have its names, or NULL
} FittedAssumption;

// A malformed one comes back as it is, for the checker to refuse.
FittedAssumption assumption_fit(Arena *arena, const AssumedKernel *kernel, const char *text);

#endif
