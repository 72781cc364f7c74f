// A libcuda.so.1 for the tests of `watch`. It runs nothing, but has the kernels of kernels.cu, graphs and one buffer,
// loads the injected library, and reports calls as CUPTI would see them. The tests run on a real GPU too, which keeps
// it honest.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-non-const-parameter): as cuda.h has them
#include <cuda.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "mock.h"

enum { MOST_OBJECTS = 64, MOST_PARAMETERS = 3, MOST_NODES = 4 };
#define BUFFER_ADDRESS 0x7f0000200000ULL

typedef struct {
    const char *name;
    size_t offsets[MOST_PARAMETERS], sizes[MOST_PARAMETERS];
} MockKernel;

static const MockKernel KERNELS[] = {{"add", {0, 8, 16}, {8, 4, 8}}, {"view", {0, 8}, {1, 24}}, {.name = "nothing"}};

// Every handle points to one of these. One that is given back is the next to be handed out.
typedef struct Object {
    bool is_used, is_of_library;
    const MockKernel *kernel; // of a function
    struct Object *owner;     // its module, a stream's capture, or a node's child graph
    struct Object *nodes[MOST_NODES];
    size_t node_count;
    CUDA_KERNEL_NODE_PARAMS launch;
    char values[MOST_PARAMETERS][24];
    void *pointers[MOST_PARAMETERS];
} Object;

void (*mock_report)(const char *function, const void *parameters, const int *result);
static Object objects[MOST_OBJECTS];
static size_t buffer_bytes;

static void *make(Object object)
{
    Object *slot = objects;
    while (slot->is_used) slot++;
    *slot = object;
    slot->is_used = true;
    return slot;
}

static Object *of(const void *handle)
{
    return (Object *)handle;
}

static CUresult report(const char *function, const void *parameters, int result)
{
    if (mock_report) mock_report(function, parameters, NULL);
    if (mock_report) mock_report(function, parameters, &result);
    return (CUresult)result;
}

// For a call that succeeds, and whose parameters each take 8 bytes.
#define REPORT(...) report(__func__, (const void *[]){__VA_ARGS__}, CUDA_SUCCESS)
#define ANSWER(pointer, value) (*(pointer) = (value), CUDA_SUCCESS)

CUresult cuInit(unsigned flags)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*initialize)(void) = library ? dlsym(library, "InitializeInjection") : NULL;
    return !path || (initialize && initialize()) ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}

static CUresult get_function(void *function, void *module, const char *name, bool is_of_library)
{
    const MockKernel *kernel = KERNELS;
    while (strcmp(kernel->name, name) != 0) kernel++;
    return ANSWER((void **)function, make((Object){.is_of_library = is_of_library, .kernel = kernel, .owner = module}));
}

static CUresult get_name(const char **name, const void *function, bool is_of_library)
{
    if (of(function)->is_of_library != is_of_library) return CUDA_ERROR_INVALID_HANDLE;
    return ANSWER(name, of(function)->kernel->name);
}

static CUresult get_parameter(const void *function, size_t index, size_t *offset, size_t *size, bool is_of_library)
{
    const MockKernel *kernel = of(function)->kernel;
    if (index >= MOST_PARAMETERS || !kernel->sizes[index]) return CUDA_ERROR_INVALID_VALUE;
    *offset = kernel->offsets[index];
    if (of(function)->is_of_library != is_of_library) return CUDA_ERROR_INVALID_HANDLE;
    return ANSWER(size, kernel->sizes[index]);
}

CUresult cuModuleUnload(CUmodule module)
{
    for (Object *object = objects; object < objects + MOST_OBJECTS; object++)
        if (object == of(module) || object->owner == of(module)) object->is_used = false;
    return REPORT(module);
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **data, CUdeviceptr address)
{
    bool is_inside = address - BUFFER_ADDRESS < buffer_bytes;
    for (unsigned i = 0; i < count; i++) {
        if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
            *(CUdeviceptr *)data[i] = is_inside * BUFFER_ADDRESS;
        if (attributes[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE) *(size_t *)data[i] = is_inside * buffer_bytes;
    }
    return CUDA_SUCCESS;
}

static Object *add_node(void *graph, Object node)
{
    return of(graph)->nodes[of(graph)->node_count++] = make(node);
}

CUresult cuGraphAddKernelNode(CUgraphNode *made, CUgraph graph, const CUgraphNode *after, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS *launch)
{
    Object *node = add_node(graph, (Object){.launch = *launch});
    const size_t *sizes = of(launch->func)->kernel->sizes;
    for (size_t i = 0; i < MOST_PARAMETERS && sizes[i]; i++)
        node->pointers[i] = memcpy(node->values[i], launch->kernelParams[i], sizes[i]);
    node->launch.kernelParams = node->pointers;
    return ANSWER(made, (CUgraphNode)node);
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    if (nodes) memcpy(nodes, of(graph)->nodes, *count * sizeof *nodes);
    return ANSWER(count, of(graph)->node_count);
}

CUresult cuGraphDestroy(CUgraph graph)
{
    for (size_t i = 0; i < of(graph)->node_count; i++) *of(graph)->nodes[i] = (Object){0};
    return ANSWER(of(graph), (Object){0});
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    *graph = (CUgraph)of(stream)->owner;
    return ANSWER(&of(stream)->owner, NULL);
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    bool is_capturing = stream != CU_STREAM_PER_THREAD && of(stream)->owner;
    return ANSWER(status, is_capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE);
}

typedef struct {
    CUfunction function;
    unsigned x, y, z, block_x, block_y, block_z, shared_bytes;
    CUstream stream;
    void **arguments, **extra;
} LaunchCall;

static CUresult launch(const char *name, LaunchCall call)
{
    CUgraphNode node;
    if (call.stream && of(call.stream)->owner)
        cuGraphAddKernelNode(&node, (CUgraph)of(call.stream)->owner, NULL, 0,
                             &(CUDA_KERNEL_NODE_PARAMS){call.function, call.x, call.y, call.z, call.block_x,
                                                        call.block_y, call.block_z, .kernelParams = call.arguments});
    return report(name, &call, call.x ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE);
}

// The rest only answer or report.
// clang-format off
#define SHAPE CUfunction f, unsigned x, unsigned y, unsigned z, unsigned u, unsigned v, unsigned w, unsigned shared
#define LAUNCHES(suffix) \
    CUresult cuLaunchKernel##suffix(SHAPE, CUstream stream, void **arguments, void **extra) \
        { return launch(__func__, (LaunchCall){f, x, y, z, u, v, w, shared, stream, arguments, extra}); } \
    CUresult cuLaunchCooperativeKernel##suffix(SHAPE, CUstream stream, void **arguments) \
        { return launch(__func__, (LaunchCall){f, x, y, z, u, v, w, shared, stream, arguments, NULL}); } \
    CUresult cuLaunchKernelEx##suffix(const CUlaunchConfig *shape, CUfunction f, void **arguments, void **extra) \
        { return REPORT(shape, f, arguments, extra); } \
    CUresult cuGraphLaunch##suffix(CUgraphExec executable, CUstream stream) { return REPORT(executable, stream); }
LAUNCHES()
LAUNCHES(_ptsz)

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) { return ANSWER(context, make((Object){0})); }
CUresult cuCtxSetCurrent(CUcontext context) { return CUDA_SUCCESS; }
CUresult cuCtxSynchronize(void) { return CUDA_SUCCESS; }
CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) { buffer_bytes = bytes; return ANSWER(address, BUFFER_ADDRESS); }
CUresult cuMemFree(CUdeviceptr address) { buffer_bytes = 0; return report(__func__, &address, CUDA_SUCCESS); }
CUresult cuMemsetD8(CUdeviceptr address, unsigned char value, size_t bytes) { return CUDA_SUCCESS; }
CUresult cuMemcpyDtoH(void *host, CUdeviceptr address, size_t bytes) { memset(host, 0, bytes); return CUDA_SUCCESS; }

CUresult cuModuleLoad(CUmodule *module, const char *path) { *module = make((Object){0}); return REPORT(module, path); }
CUresult cuModuleLoadData(CUmodule *module, const void *code) { *module = make((Object){0}); return REPORT(module, code); }
CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *jit_options, void **jit_values,
                           unsigned jit_count, CUlibraryOption *options, void **values, unsigned count)
    { *library = make((Object){0}); return REPORT(library, code); }
CUresult cuModuleGetFunction(CUfunction *f, CUmodule module, const char *name)
    { get_function(f, module, name, false); return REPORT(f, module, name); }
CUresult cuLibraryGetKernel(CUkernel *k, CUlibrary library, const char *name) { return get_function(k, library, name, true); }
CUresult cuFuncGetName(const char **name, CUfunction f) { return get_name(name, f, false); }
CUresult cuKernelGetName(const char **name, CUkernel k) { return get_name(name, k, true); }
CUresult cuFuncGetModule(CUmodule *module, CUfunction f) { return ANSWER(module, (CUmodule)of(f)->owner); }
CUresult cuKernelGetLibrary(CUlibrary *library, CUkernel k) { return ANSWER(library, (CUlibrary)of(k)->owner); }
CUresult cuFuncGetParamInfo(CUfunction f, size_t i, size_t *offset, size_t *size) { return get_parameter(f, i, offset, size, false); }
CUresult cuKernelGetParamInfo(CUkernel k, size_t i, size_t *offset, size_t *size) { return get_parameter(k, i, offset, size, true); }

CUresult cuStreamCreate(CUstream *stream, unsigned flags) { return ANSWER(stream, make((Object){0})); }
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) { return ANSWER(&of(stream)->owner, make((Object){0})); }
CUresult cuGraphCreate(CUgraph *graph, unsigned flags) { return ANSWER(graph, make((Object){0})); }
CUresult cuGraphAddChildGraphNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, CUgraph child)
    { return ANSWER(node, (CUgraphNode)add_node(graph, (Object){.owner = of(child)})); }
CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type)
    { return ANSWER(type, of(node)->owner ? CU_GRAPH_NODE_TYPE_GRAPH : CU_GRAPH_NODE_TYPE_KERNEL); }
CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *out) { return ANSWER(out, of(node)->launch); }
CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph *child) { return ANSWER(child, (CUgraph)of(node)->owner); }
CUresult cuGraphInstantiate(CUgraphExec *e, CUgraph graph, unsigned long long flags) { *e = make((Object){0}); return REPORT(e, graph); }
CUresult cuGraphExecDestroy(CUgraphExec e) { of(e)->is_used = false; return REPORT(e); }
CUresult cuGraphExecUpdate(CUgraphExec e, CUgraph graph, CUgraphExecUpdateResultInfo *out) { return REPORT(e, graph, out); }
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec e, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *to) { return REPORT(e, node, to); }
CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec e, CUgraphNode node, CUgraph to) { return REPORT(e, node, to); }
CUresult cuGraphExecNodeSetParams(CUgraphExec e, CUgraphNode node, CUgraphNodeParams *to) { return REPORT(e, node, to); }
CUresult cuGraphNodeSetEnabled(CUgraphExec e, CUgraphNode node, unsigned is_enabled) { return REPORT(e, node, (void *)(size_t)is_enabled); }
// clang-format on
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-non-const-parameter)
