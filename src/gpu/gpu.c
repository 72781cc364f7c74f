#include "gpu/gpu.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// The part of the driver's API that is used is declared here, so that building needs no toolkit.

// CUdevice_attribute
enum { COMPUTE_CAPABILITY_MAJOR = 75, COMPUTE_CAPABILITY_MINOR = 76 };

// CUjit_option
enum { JIT_ERROR_LOG = 5, JIT_ERROR_LOG_BYTES = 6 };

// CUresult
enum { NOT_READY = 600, MISALIGNED_ADDRESS = 716 };

// CUfunction_attribute and CUlimit
enum { MAX_DYNAMIC_SHARED_BYTES = 8, STACK_LIMIT = 0 };

// CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_LOCATION_TYPE_DEVICE, CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
// CU_MEM_ALLOC_GRANULARITY_MINIMUM and CU_MEMHOSTALLOC_DEVICEMAP
enum { PINNED = 1, ON_DEVICE = 1, READ_WRITE = 3, LEAST_GRANULE = 0, DEVICE_MAP = 2 };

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

static bool driver_succeeded(const GpuState *state, int status, const char *function, Error *error)
{
    const char *reason = status == NO_SUCH_FUNCTION ? "the driver lacks it" : NULL;
    if (status > 0 && state->cuGetErrorString) state->cuGetErrorString(status, &reason);
    return !status || error_set(error, "%s failed: %s", function, reason ? reason : "unknown error");
}

#define CALL(state, function, ...)                                                                                     \
    driver_succeeded(state, (state)->function ? (state)->function(__VA_ARGS__) : NO_SUCH_FUNCTION, #function, error)

static bool find_device(GpuState *state, uint32_t *architecture, Error *error)
{
    // It is never closed, since the driver starts threads of its own.
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!driver) return error_set(error, "there is no NVIDIA driver (libcuda.so.1)");
#define X(name, ...) state->name = dlsym(driver, #name);
    DRIVER_FUNCTIONS(X)
#undef X
    int major = 0, minor = 0;
    if (!CALL(state, cuInit, 0) || !CALL(state, cuDeviceGet, &state->device, 0) ||
        !CALL(state, cuDeviceGetAttribute, &major, COMPUTE_CAPABILITY_MAJOR, state->device) ||
        !CALL(state, cuDeviceGetAttribute, &minor, COMPUTE_CAPABILITY_MINOR, state->device))
        return false;
    *architecture = (uint32_t)(10 * major + minor);
    return true;
}

uint32_t gpu_present(void)
{
    GpuState state;
    Error error;
    uint32_t architecture = 0;
    find_device(&state, &architecture, &error);
    return architecture;
}

uint32_t gpu_present_apart(void)
{
    pid_t child = fork();
    if (child == 0) _exit((int)gpu_present());
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) ? (uint32_t)WEXITSTATUS(status) : 0;
}

bool gpu_open(Arena *arena, Gpu *gpu, Error *error)
{
    GpuState *state = ARENA_NEW(arena, GpuState, 1);
    *gpu = (Gpu){.state = state};
    char name[256] = "";
    size_t free_bytes = 0, all_bytes;
    if (!find_device(state, &gpu->architecture, error) ||
        !CALL(state, cuDeviceGetName, name, sizeof name, state->device) ||
        !CALL(state, cuCtxCreate_v2, &state->context, 0, state->device) ||
        !CALL(state, cuMemGetInfo_v2, &free_bytes, &all_bytes) || !CALL(state, cuEventCreate, &state->start, 0) ||
        !CALL(state, cuEventCreate, &state->stop, 0)) {
        gpu_close(gpu);
        return false;
    }
    gpu->name = arena_format(arena, "%s", name);
    gpu->free_bytes = free_bytes;
    return true;
}

void gpu_close(Gpu *gpu)
{
    if (gpu->state->context) gpu->state->cuCtxDestroy_v2(gpu->state->context);
    gpu->state->context = NULL;
}

bool gpu_attach(Gpu *gpu, Error *error)
{
    return CALL(gpu->state, cuCtxSetCurrent, gpu->state->context);
}

bool gpu_load(Gpu *gpu, Bytes cubin, Error *error)
{
    if (gpu->state->module && !CALL(gpu->state, cuModuleUnload, gpu->state->module)) return false;
    gpu->state->module = NULL;
    return CALL(gpu->state, cuModuleLoadData, &gpu->state->module, cubin.data);
}

bool gpu_compile(Gpu *gpu, Bytes ptx, Error *error)
{
    char log[1024] = "";
    int options[] = {JIT_ERROR_LOG, JIT_ERROR_LOG_BYTES};
    void *values[] = {log, (void *)sizeof log}; // NOLINT(performance-no-int-to-ptr): as the driver wants it
    if (CALL(gpu->state, cuModuleLoadDataEx, &gpu->state->module, ptx.data, COUNT_OF(options), options, values))
        return true;
    return error_set(error, "%s%s%.*s", error->message, *log ? ": " : "", (int)strcspn(log, "\n"), log);
}

bool gpu_allocate(Gpu *gpu, uint64_t bytes, uint64_t *address, Error *error)
{
    return CALL(gpu->state, cuMemAlloc_v2, address, bytes) && gpu_zero(gpu, *address, bytes, error);
}

bool gpu_read(Gpu *gpu, uint64_t address, void *into, size_t bytes, Error *error)
{
    return CALL(gpu->state, cuMemcpyDtoH_v2, into, address, bytes);
}

bool gpu_write(Gpu *gpu, uint64_t address, const void *from, size_t bytes, Error *error)
{
    return CALL(gpu->state, cuMemcpyHtoD_v2, address, from, bytes);
}

void gpu_free(Gpu *gpu, uint64_t address)
{
    gpu->state->cuMemFree_v2(address);
}

uint64_t gpu_variable(Gpu *gpu, const char *name)
{
    uint64_t address;
    return gpu->state->cuModuleGetGlobal_v2(&address, NULL, gpu->state->module, name) ? 0 : address;
}

bool gpu_start(Gpu *gpu, GpuGrid launch, Error *error)
{
    const GpuState *state = gpu->state;
    const uint32_t *grid = launch.grid, *block = launch.block, shared = launch.dynamic_shared_bytes;
    void *kernel = NULL;
    return (!launch.stack_bytes || CALL(state, cuCtxSetLimit, STACK_LIMIT, launch.stack_bytes)) &&
           CALL(state, cuModuleGetFunction, &kernel, state->module, launch.kernel) &&
           CALL(state, cuFuncSetAttribute, kernel, MAX_DYNAMIC_SHARED_BYTES, (int)shared) &&
           (launch.is_cooperative ? CALL(state, cuLaunchCooperativeKernel, kernel, grid[0], grid[1], grid[2], block[0],
                                         block[1], block[2], shared, NULL, launch.arguments)
                                  : CALL(state, cuLaunchKernel, kernel, grid[0], grid[1], grid[2], block[0], block[1],
                                         block[2], shared, NULL, launch.arguments, NULL));
}

bool gpu_run(Gpu *gpu, GpuGrid launch, Error *error)
{
    return gpu_start(gpu, launch, error) &&
           driver_succeeded(gpu->state, gpu->state->cuCtxSynchronize(), "the kernel", error);
}

GpuProgress gpu_progress(Gpu *gpu, Error *error)
{
    int status = gpu->state->cuStreamQuery ? gpu->state->cuStreamQuery(NULL) : NO_SUCH_FUNCTION;
    if (status == NOT_READY) return GPU_RUNNING;
    if (driver_succeeded(gpu->state, status, "the launch", error)) return GPU_FINISHED;
    return status == MISALIGNED_ADDRESS ? GPU_MISALIGNED : GPU_FAULTED;
}

bool gpu_launch(Gpu *gpu, GpuLaunch launch, double *seconds, Error *error)
{
    const GpuState *state = gpu->state;
    void *kernel = NULL;
    float milliseconds = 0;
    bool has_run = CALL(state, cuModuleGetFunction, &kernel, state->module, launch.kernel) &&
                   CALL(state, cuEventRecord, state->start, NULL) &&
                   CALL(state, cuLaunchKernel, kernel, launch.blocks, 1, 1, launch.threads, 1, 1, 0, NULL,
                        launch.arguments, NULL) &&
                   CALL(state, cuEventRecord, state->stop, NULL) && CALL(state, cuEventSynchronize, state->stop) &&
                   CALL(state, cuEventElapsedTime, &milliseconds, state->start, state->stop);
    *seconds = milliseconds / 1000.0;
    return has_run;
}

static PageProperties properties_of(const Gpu *gpu)
{
    return (PageProperties){.type = PINNED, .location_type = ON_DEVICE, .device = gpu->state->device};
}

bool gpu_page_granule(Gpu *gpu, uint64_t *bytes, Error *error)
{
    PageProperties properties = properties_of(gpu);
    return CALL(gpu->state, cuMemGetAllocationGranularity, bytes, &properties, LEAST_GRANULE);
}

bool gpu_reserve(Gpu *gpu, uint64_t bytes, uint64_t *address, Error *error)
{
    return CALL(gpu->state, cuMemAddressReserve, address, bytes, 0, 0, 0);
}

bool gpu_create_page(Gpu *gpu, uint64_t bytes, GpuPage *page, Error *error)
{
    PageProperties properties = properties_of(gpu);
    page->bytes = bytes;
    return CALL(gpu->state, cuMemCreate, &page->handle, bytes, &properties, 0);
}

bool gpu_map(Gpu *gpu, uint64_t address, GpuPage page, Error *error)
{
    return CALL(gpu->state, cuMemMap, address, page.bytes, 0, page.handle, 0);
}

bool gpu_allow(Gpu *gpu, uint64_t address, uint64_t bytes, Error *error)
{
    PageAccess access = {ON_DEVICE, gpu->state->device, READ_WRITE};
    return CALL(gpu->state, cuMemSetAccess, address, bytes, &access, 1);
}

bool gpu_zero(Gpu *gpu, uint64_t address, uint64_t bytes, Error *error)
{
    return CALL(gpu->state, cuMemsetD8_v2, address, 0, bytes);
}

bool gpu_share(Gpu *gpu, size_t bytes, void **host, uint64_t *address, Error *error)
{
    if (!CALL(gpu->state, cuMemHostAlloc, host, bytes, DEVICE_MAP)) return false;
    memset(*host, 0, bytes);
    return CALL(gpu->state, cuMemHostGetDevicePointer_v2, address, *host, 0);
}
