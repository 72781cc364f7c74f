// The part of the driver's API that describes launches. It is declared here, so that building needs no toolkit.
// Only functions that ask are called, and none that changes the program's state.
#ifndef CUWIDTH_WATCH_DRIVER_H
#define CUWIDTH_WATCH_DRIVER_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct {
    uint32_t grid[3], block[3], shared_bytes;
} DriverShape;

// CUDA_KERNEL_NODE_PARAMS, whose first version ends before `kernel`. Plain launches are put in this form too.
typedef struct {
    void *function; // a CUfunction or a CUkernel; if it is NULL, `kernel` counts
    DriverShape shape;
    void **arguments, **extra; // one of the two has the arguments
    void *kernel, *context;
} DriverLaunch;

// CUgraphNodeType
enum { GRAPH_NODE_KERNEL = 0, GRAPH_NODE_CHILD = 4, GRAPH_NODE_CONDITIONAL = 13 };

// X(name, parameters). Each returns 0 for success.
#define DRIVER_QUERIES(X)                                                                                              \
    X(cuFuncGetName, const char **, void *)                                                                            \
    X(cuFuncGetModule, void **, void *)                                                                                \
    X(cuFuncGetParamInfo, void *, size_t, size_t *, size_t *)                                                          \
    X(cuKernelGetName, const char **, void *)                                                                          \
    X(cuKernelGetParamInfo, void *, size_t, size_t *, size_t *)                                                        \
    X(cuPointerGetAttributes, unsigned, const int *, void **, uint64_t)                                                \
    X(cuStreamIsCapturing, void *, int *)                                                                              \
    X(cuGraphGetNodes, void *, void **, size_t *)                                                                      \
    X(cuGraphNodeGetType, void *, int *)                                                                               \
    X(cuGraphKernelNodeGetParams_v2, void *, DriverLaunch *)                                                           \
    X(cuGraphChildGraphNodeGetGraph, void *, void **)

typedef struct {
#define X(name, ...) int (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses): a declarator
    DRIVER_QUERIES(X)
#undef X
    int (*cuKernelGetLibrary)(void **, void *); // NULL before CUDA 12.5
} DriverQueries;

extern DriverQueries cuda;

// Fills in `cuda` from the driver that the process has loaded.
bool queries_load(Error *error);
// The bytes from an address to the end of its allocation, or 0 if it has none. It remembers the allocations that it
// finds.
uint64_t query_extent(uint64_t address);
// For when some may have been freed. It needs no lock.
void queries_forget_allocations(void);
// Whether work that goes to the stream is put in a graph, and not run.
bool query_is_capturing(void *stream, bool default_is_per_thread);

#endif
