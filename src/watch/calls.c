// CUPTI gives a call's parameters as a struct with one member for each. The structs here have as many as are read.
#include "watch/calls.h"

#include "base/strings.h"
#include "watch/graphs.h"
#include "watch/kernels.h"

typedef struct {
    Journal *journal;
    const void *parameters;
    bool is_per_thread; // its name ends with _ptsz, and its null stream is the thread's own
} DriverCall;

static void add_launch(DriverCall call, const DriverLaunch *given, void *stream)
{
    // A captured launch counts each time that its graph runs.
    if (query_is_capturing(stream, call.is_per_thread)) return;
    SeenLaunch launch;
    JournalKernel *kernel = kernels_read_launch(call.journal, given, &launch);
    if (kernel) journal_add(call.journal, kernel, &launch);
}

typedef struct {
    void *function;
    DriverShape shape;
    void *stream, **arguments, **extra; // a cooperative launch has no `extra`
} LaunchParameters;

static void on_launch(DriverCall call)
{
    const LaunchParameters *given = call.parameters;
    add_launch(call, &(DriverLaunch){given->function, given->shape, given->arguments, .extra = given->extra},
               given->stream);
}

static void on_cooperative_launch(DriverCall call)
{
    LaunchParameters given = {0};
    memcpy(&given, call.parameters, offsetof(LaunchParameters, extra));
    call.parameters = &given;
    on_launch(call);
}

static void on_configured_launch(DriverCall call)
{
    const struct {
        const struct {
            DriverShape shape;
            void *stream;
        } * configuration;
        void *function, **arguments, **extra;
    } *given = call.parameters;
    add_launch(call,
               &(DriverLaunch){given->function, given->configuration->shape, given->arguments, .extra = given->extra},
               given->configuration->stream);
}

static void on_obsolete_launch(DriverCall call)
{
    journal_remark(call.journal, "launches through cuLaunch, cuLaunchGrid and cuLaunchCooperativeKernelMultiDevice are "
                                 "missing, since these obsolete functions are not followed");
}

typedef struct {
    void **made, *source;
} MakingParameters;

static void on_load_image(DriverCall call)
{
    const MakingParameters *given = call.parameters;
    kernels_note_image(call.journal->arena, *given->made, given->source);
}

static void on_load_file(DriverCall call)
{
    const MakingParameters *given = call.parameters;
    kernels_note_file(call.journal->arena, *given->made, given->source);
}

// For a function whose parameters are all handles.
static void *handle_at(DriverCall call, int position)
{
    return ((void *const *)call.parameters)[position];
}

static void on_unload(DriverCall call)
{
    kernels_note_image(call.journal->arena, handle_at(call, 0), NULL);
    kernels_forget_handles();
}

static void on_free(DriverCall call)
{
    (void)call;
    queries_forget_allocations();
}

static void on_instantiate(DriverCall call)
{
    const MakingParameters *given = call.parameters;
    graphs_instantiate(call.journal, *given->made, given->source);
}

static void on_graph_destroy(DriverCall call)
{
    graphs_destroy(handle_at(call, 0));
}

static void on_graph_launch(DriverCall call)
{
    graphs_launch(call.journal, handle_at(call, 0));
    on_free(call); // a graph can have nodes that free
}

static void on_graph_update(DriverCall call)
{
    graphs_update(call.journal, handle_at(call, 0), NULL, handle_at(call, 1));
}

static void on_set_child(DriverCall call)
{
    graphs_update(call.journal, handle_at(call, 0), handle_at(call, 1), handle_at(call, 2));
}

static void on_set_kernel(DriverCall call)
{
    graphs_set_launch(call.journal, handle_at(call, 0), handle_at(call, 1), handle_at(call, 2));
}

static void on_set_node(DriverCall call)
{
    const struct { // CUgraphNodeParams
        int type, reserved[3];
        union {
            DriverLaunch launch;
            void *child;
        };
    } *node = handle_at(call, 2);
    if (node->type == GRAPH_NODE_KERNEL)
        graphs_set_launch(call.journal, handle_at(call, 0), handle_at(call, 1), &node->launch);
    if (node->type == GRAPH_NODE_CHILD)
        graphs_update(call.journal, handle_at(call, 0), handle_at(call, 1), node->child);
}

static void on_set_enabled(DriverCall call)
{
    const struct {
        void *executable, *node;
        unsigned is_enabled;
    } *given = call.parameters;
    graphs_set_enabled(given->executable, given->node, given->is_enabled);
}

static const struct {
    const char *function;
    void (*note)(DriverCall call);
} WATCHED[] = {
    {"cuLaunchKernel", on_launch},
    {"cuLaunchKernelEx", on_configured_launch},
    {"cuLaunchCooperativeKernel", on_cooperative_launch},
    {"cuLaunch", on_obsolete_launch},
    {"cuLaunchGrid", on_obsolete_launch},
    {"cuLaunchGridAsync", on_obsolete_launch},
    {"cuLaunchCooperativeKernelMultiDevice", on_obsolete_launch},
    {"cuModuleLoad", on_load_file},
    {"cuModuleLoadData", on_load_image},
    {"cuModuleLoadDataEx", on_load_image},
    {"cuModuleLoadFatBinary", on_load_image},
    {"cuModuleUnload", on_unload},
    {"cuLibraryLoadFromFile", on_load_file},
    {"cuLibraryLoadData", on_load_image},
    {"cuLibraryUnload", on_unload},
    {"cuMemFree_v2", on_free},
    {"cuMemFreeAsync", on_free},
    {"cuMemFreeHost", on_free},
    {"cuMemAddressFree", on_free},
    {"cuMemHostUnregister", on_free},
    {"cuIpcCloseMemHandle", on_free},
    {"cuGraphInstantiate", on_instantiate},
    {"cuGraphInstantiate_v2", on_instantiate},
    {"cuGraphInstantiateWithFlags", on_instantiate},
    {"cuGraphInstantiateWithParams", on_instantiate},
    {"cuGraphExecDestroy", on_graph_destroy},
    {"cuGraphLaunch", on_graph_launch},
    {"cuGraphExecUpdate", on_graph_update},
    {"cuGraphExecUpdate_v2", on_graph_update},
    {"cuGraphExecChildGraphNodeSetParams", on_set_child},
    {"cuGraphExecKernelNodeSetParams", on_set_kernel},
    {"cuGraphExecKernelNodeSetParams_v2", on_set_kernel},
    {"cuGraphExecNodeSetParams", on_set_node},
    {"cuGraphNodeSetEnabled", on_set_enabled},
};

// Each row has two numbers, of which the odd one is for its _ptsz form.
uint32_t calls_choose(const char *function)
{
    for (uint32_t i = 0; i < COUNT_OF(WATCHED); i++) {
        const char *suffix = string_after(function, WATCHED[i].function);
        if (suffix && (!*suffix || string_equals(suffix, "_ptsz"))) return 2 * i + (*suffix != '\0');
    }
    return NO_INDEX;
}

void calls_note_unloading(void)
{
    kernels_forget_handles();
    queries_forget_allocations();
}

void calls_note(Journal *journal, uint32_t chosen, const void *parameters)
{
    WATCHED[chosen / 2].note((DriverCall){journal, parameters, chosen % 2});
}
