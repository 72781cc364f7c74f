// The part of the driver's API that is used, declared here so that building needs no toolkit.
// Private to gpu/, which finds each function with dlsym.
#ifndef CUWIDTH_GPU_DRIVER_H
#define CUWIDTH_GPU_DRIVER_H

#include "gpu/gpu.h"

// CUmemAllocationProp
typedef struct {
    int type, handle_types;
    int location_type, device;
    void *unused[2];
} PageProperties;

// CUmemAccessDesc
typedef struct {
    int location_type, device;
    int flags;
} PageAccess;

// X(name, parameters). Each returns 0 for success.
#define DRIVER_FUNCTIONS(X)                                                                                            \
    X(cuInit, unsigned)                                                                                                \
    X(cuGetErrorString, int, const char **)                                                                            \
    X(cuDeviceGet, int *, int)                                                                                         \
    X(cuDeviceGetAttribute, int *, int, int)                                                                           \
    X(cuDeviceGetName, char *, int, int)                                                                               \
    X(cuCtxCreate_v2, void **, unsigned, int)                                                                          \
    X(cuCtxDestroy_v2, void *)                                                                                         \
    X(cuModuleLoadData, void **, const void *)                                                                         \
    X(cuModuleLoadDataEx, void **, const void *, unsigned, int *, void **)                                             \
    X(cuModuleUnload, void *)                                                                                          \
    X(cuModuleGetFunction, void **, void *, const char *)                                                              \
    X(cuMemGetInfo_v2, size_t *, size_t *)                                                                             \
    X(cuMemAlloc_v2, uint64_t *, size_t)                                                                               \
    X(cuMemsetD8_v2, uint64_t, unsigned char, size_t)                                                                  \
    X(cuMemcpyDtoH_v2, void *, uint64_t, size_t)                                                                       \
    X(cuMemcpyHtoD_v2, uint64_t, const void *, size_t)                                                                 \
    X(cuMemFree_v2, uint64_t)                                                                                          \
    X(cuMemHostAlloc, void **, size_t, unsigned)                                                                       \
    X(cuMemHostGetDevicePointer_v2, uint64_t *, void *, unsigned)                                                      \
    X(cuMemGetAllocationGranularity, size_t *, const PageProperties *, int)                                            \
    X(cuMemAddressReserve, uint64_t *, size_t, size_t, uint64_t, uint64_t)                                             \
    X(cuMemCreate, uint64_t *, size_t, const PageProperties *, uint64_t)                                               \
    X(cuMemMap, uint64_t, size_t, size_t, uint64_t, uint64_t)                                                          \
    X(cuMemSetAccess, uint64_t, size_t, const PageAccess *, size_t)                                                    \
    X(cuModuleGetGlobal_v2, uint64_t *, size_t *, void *, const char *)                                                \
    X(cuFuncSetAttribute, void *, int, int)                                                                            \
    X(cuCtxSetLimit, int, size_t)                                                                                      \
    X(cuCtxSetCurrent, void *)                                                                                         \
    X(cuCtxSynchronize, void)                                                                                          \
    X(cuStreamQuery, void *)                                                                                           \
    X(cuLaunchCooperativeKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, \
      void **)                                                                                                         \
    X(cuEventCreate, void **, unsigned)                                                                                \
    X(cuEventRecord, void *, void *)                                                                                   \
    X(cuEventSynchronize, void *)                                                                                      \
    X(cuEventElapsedTime, float *, void *, void *)                                                                     \
    X(cuLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **,   \
      void **)

typedef struct GpuState {
#define X(name, ...) int (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses): a declarator
    DRIVER_FUNCTIONS(X)
#undef X
    int device;
    void *context, *module, *start, *stop;
} GpuState;

enum { NO_SUCH_FUNCTION = -1 };

bool driver_succeeded(const GpuState *state, int status, const char *function, Error *error);

#define CALL(state, function, ...)                                                                                     \
    driver_succeeded(state, (state)->function ? (state)->function(__VA_ARGS__) : NO_SUCH_FUNCTION, #function, error)

#endif
