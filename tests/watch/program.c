// A user of the driver's API, for `cuwidth watch` to record on a GPU or on the mock: program CUBIN SCENARIO [COUNT]
// A launch of `add` is told apart by its n. Unless a scenario is about extremes, n rises, so that each one is kept.
#include <cuda.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// cuda.h gives these names to the plain functions only if all of a program is to use them.
__typeof__(cuLaunchKernel) cuLaunchKernel_ptsz;
__typeof__(cuLaunchKernelEx) cuLaunchKernelEx_ptsz;
__typeof__(cuLaunchCooperativeKernel) cuLaunchCooperativeKernel_ptsz;
__typeof__(cuGraphLaunch) cuGraphLaunch_ptsz;

enum { BUFFER_BYTES = 4096, THREADS = 4 };

#define MUST(call) must(call, #call)

typedef struct {
    CUdeviceptr sum;
    int n;
    long long stride;
} AddArguments;

static char image[1 << 20];
static const char *cubin;
static int count;
static CUcontext context;
static CUmodule module;
static CUfunction add;
static CUdeviceptr buffer;
static _Thread_local AddArguments given;

static void must(CUresult status, const char *call)
{
    if (status == CUDA_SUCCESS) return;
    printf("%s gave %d\n", call, status);
    exit(EXIT_FAILURE);
}

static void **with(int n)
{
    static _Thread_local void *pointers[3];
    given.sum = buffer;
    given.n = n;
    return memcpy(pointers, (void *[]){&given.sum, &given.n, &given.stride}, sizeof pointers);
}

static void launch(unsigned blocks, int n, CUstream stream)
{
    MUST(cuLaunchKernel(add, blocks, 1, 1, 32, 1, 1, 0, stream, with(n), NULL)); // site: launch
}

static void forms(void)
{
    CUlaunchConfig configuration = {2, 3, 4, 8, 4, 2, .sharedMemBytes = 64};
    size_t bytes = sizeof given;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &given, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
    given.stride = -(1LL << 60);
    launch(1, 1, NULL);
    MUST(cuLaunchKernel_ptsz(add, 2, 3, 4, 8, 4, 2, 64, NULL, with(2), NULL));
    MUST(cuLaunchKernelEx(&configuration, add, with(3), NULL));
    MUST(cuLaunchKernelEx_ptsz(&configuration, add, with(4), NULL));
    MUST(cuLaunchCooperativeKernel(add, 2, 3, 4, 8, 4, 2, 64, NULL, with(5)));
    MUST(cuLaunchCooperativeKernel_ptsz(add, 2, 3, 4, 8, 4, 2, 64, NULL, with(6)));
    with(7);
    MUST(cuLaunchKernel(add, 2, 3, 4, 8, 4, 2, 64, NULL, NULL, extra));
    with(8);
    MUST(cuLaunchKernelEx(&configuration, add, NULL, extra));
    if (cuLaunchKernel(add, 0, 1, 1, 1, 1, 1, 0, NULL, with(9), NULL) == CUDA_SUCCESS) exit(EXIT_FAILURE);
}

static void structs(void)
{
    CUfunction view, nothing;
    char flag = -3;
    struct {
        int rows, cols;
        CUdeviceptr data;
        long long stride;
    } value = {5, 0x7f00, buffer + 96, 7};
    MUST(cuModuleGetFunction(&view, module, "view"));
    MUST(cuModuleGetFunction(&nothing, module, "nothing"));
    for (int i = 0; i < 3; i++) {
        value.data -= 16;
        MUST(cuLaunchKernel(view, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&flag, &value}, NULL));
    }
    value.cols++;
    MUST(cuLaunchKernel(view, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&flag, &value}, NULL));
    MUST(cuLaunchKernel(nothing, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
}

// The handle of what is unloaded may come back for another kernel.
static void reloads(void)
{
    CUlibrary library;
    CUkernel kernel;
    launch(1, 1, NULL);
    MUST(cuCtxSynchronize());
    MUST(cuModuleUnload(module));
    MUST(cuModuleLoad(&module, cubin));
    MUST(cuModuleGetFunction(&add, module, "nothing"));
    MUST(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    MUST(cuLibraryLoadData(&library, image, NULL, NULL, 0, NULL, NULL, 0));
    MUST(cuLibraryGetKernel(&kernel, library, "add"));
    add = (CUfunction)kernel;
    launch(1, 2, NULL);
}

static CUDA_KERNEL_NODE_PARAMS *node_with(int n)
{
    static CUDA_KERNEL_NODE_PARAMS node;
    node = (CUDA_KERNEL_NODE_PARAMS){add, 1, 1, 1, 32, 1, 1, .kernelParams = with(n)};
    return &node;
}

static CUgraph graph_with(int n, CUgraphNode *node)
{
    CUgraph graph;
    MUST(cuGraphCreate(&graph, 0));
    MUST(cuGraphAddKernelNode(node, graph, NULL, 0, node_with(n)));
    return graph;
}

static void captures(void)
{
    CUstream stream;
    CUgraph graph;
    CUgraphExec executable;
    MUST(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    for (int n = 100; n > 0; n -= 99) { // the first graph is never launched
        MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
        launch(1, n, stream);
        launch(1, n + 1, stream);
        MUST(cuStreamEndCapture(stream, &graph));
        MUST(cuGraphInstantiate(&executable, graph, 0));
        MUST(cuGraphDestroy(graph));
    }
    for (int i = 0; i < 5; i++) MUST(cuGraphLaunch(executable, stream));
    MUST(cuGraphExecDestroy(executable));
    launch(1, 3, stream);
}

static void updates(void)
{
    CUgraphNode node, child, other;
    CUgraphExec executable;
    CUgraphExecUpdateResultInfo result;
    CUgraph graph = graph_with(1, &node);
    MUST(cuGraphAddChildGraphNode(&child, graph, &node, 1, graph_with(2, &other)));
    MUST(cuGraphInstantiate(&executable, graph, 0));
    MUST(cuGraphLaunch(executable, NULL)); // 1 2
    MUST(cuGraphExecKernelNodeSetParams(executable, node, node_with(3)));
    MUST(cuGraphExecChildGraphNodeSetParams(executable, child, graph_with(4, &other)));
    MUST(cuGraphLaunch_ptsz(executable, NULL)); // 3 4
    CUgraph update = graph_with(5, &other);
    MUST(cuGraphAddChildGraphNode(&child, update, &other, 1, graph_with(6, &child)));
    MUST(cuGraphExecUpdate(executable, update, &result));
    MUST(cuGraphLaunch(executable, NULL)); // 5 6
    CUgraphNodeParams general = {CU_GRAPH_NODE_TYPE_KERNEL,
                                 .kernel = {add, 1, 1, 1, 32, 1, 1, .kernelParams = with(7)}};
    MUST(cuGraphExecNodeSetParams(executable, node, &general));
    MUST(cuGraphNodeSetEnabled(executable, node, 0));
    MUST(cuGraphLaunch(executable, NULL)); // 6
    MUST(cuGraphNodeSetEnabled(executable, node, 1));
    MUST(cuGraphLaunch(executable, NULL)); // 7 6
}

// The launch in the middle has the greatest product, and neither the most blocks nor the greatest n.
static void varies(void)
{
    unsigned seed = 1;
    for (int i = 0; i < count; i++) {
        unsigned blocks = 1 + (unsigned)rand_r(&seed) % 1000;
        launch(i == count / 2 ? 700 : blocks, i == count / 2 ? 700 : 1001 - (int)blocks, NULL);
    }
}

// Two sizes creep upwards in turn.
static void creeps(void)
{
    for (int i = 1; i <= count; i++) {
        given.stride = i % 2 ? i : 0;
        launch(1, i % 2 ? 0 : i, NULL);
    }
}

// The address of what is freed may come back for a larger buffer.
static void regrows(void)
{
    for (int i = 1; i <= count; i++) {
        MUST(cuMemFree(buffer));
        MUST(cuMemAlloc(&buffer, (size_t)i * BUFFER_BYTES));
        launch(1, i, NULL);
    }
}

static void dies(void)
{
    given.stride = (1LL << 31) - count;
    for (int i = 0; i <= count; i++, given.stride++) launch(1, 1, NULL);
    (void)raise(SIGKILL);
}

static void *in_thread(void *unused)
{
    MUST(cuCtxSetCurrent(context));
    creeps();
    return NULL;
}

static void threads(void)
{
    pthread_t started[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(&started[i], NULL, in_thread, NULL);
    for (int i = 0; i < THREADS; i++) pthread_join(started[i], NULL);
}

// The child's exit handlers must not count the parent's launches again.
static void forks(void)
{
    for (int i = 0; i < 5; i++) launch(1, 1, NULL);
    if (fork() == 0) exit(EXIT_SUCCESS);
    wait(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } SCENARIOS[] = {{"forms", forms},     {"structs", structs}, {"reloads", reloads}, {"captures", captures},
                     {"updates", updates}, {"varies", varies},   {"creeps", creeps},   {"dies", dies},
                     {"threads", threads}, {"forks", forks},     {"regrows", regrows}};
    FILE *file = argc > 2 ? fopen(cubin = argv[1], "rb") : NULL;
    if (!file || !fread(image, 1, sizeof image, file) || fclose(file) != 0) return EXIT_FAILURE;
    count = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 0;
    MUST(cuInit(0));
    if (chdir("/") != 0) return EXIT_FAILURE;
    MUST(cuDevicePrimaryCtxRetain(&context, 0));
    MUST(cuCtxSetCurrent(context));
    MUST(cuModuleLoadData(&module, image));
    MUST(cuModuleGetFunction(&add, module, "add"));
    MUST(cuMemAlloc(&buffer, BUFFER_BYTES));
    MUST(cuMemsetD8(buffer, 0, BUFFER_BYTES));
    MUST(cuCtxSynchronize());
    for (size_t i = 0; i < sizeof SCENARIOS / sizeof *SCENARIOS; i++)
        if (strcmp(argv[2], SCENARIOS[i].name) == 0) SCENARIOS[i].run();
    int sum;
    MUST(cuCtxSynchronize());
    MUST(cuMemcpyDtoH(&sum, buffer, sizeof sum));
    printf("%d\n", sum);
    return EXIT_SUCCESS;
}
