#include "watch/graphs.h"

#include <string.h>

#include "watch/kernels.h"

typedef struct {
    JournalKernel *kernel; // NULL for a node of another kind
    bool is_disabled;
    bool is_added; // the journal has seen this very launch
    SeenLaunch launch;
    uint8_t *parameters;
    uint32_t room; // for those
} GraphNode;

// A child graph's nodes come right after the node that holds it.
typedef struct {
    Arena arena;
    LIST(GraphNode) nodes;
    NameTable *positions; // by the nodes' handles in the first graph, which go on naming them after an update
    bool has_condition;
} ExecutableGraph;

static NameTable *graph_indices;
static LIST(ExecutableGraph *) graphs;

static ExecutableGraph *find_graph(void *executable)
{
    uint32_t index = names_find(graph_indices, &executable, sizeof executable);
    return index == NO_INDEX ? NULL : graphs.items[index];
}

static GraphNode *find_node(const ExecutableGraph *graph, void *node)
{
    uint32_t position = graph ? names_find(graph->positions, &node, sizeof node) : NO_INDEX;
    return position == NO_INDEX ? NULL : &graph->nodes.items[position];
}

static void copy_launch(Journal *journal, ExecutableGraph *graph, GraphNode *node, const DriverLaunch *given)
{
    node->is_added = false;
    if (!(node->kernel = kernels_read_launch(journal, given, &node->launch))) return;
    uint32_t bytes = seen_parameter_bytes(journal_build(node->kernel));
    if (bytes > node->room) {
        node->parameters = ARENA_NEW(&graph->arena, uint8_t, bytes);
        node->room = bytes;
    }
    if (bytes) memcpy(node->parameters, node->launch.parameters, bytes);
    node->launch.parameters = node->parameters;
}

typedef LIST(void *) NodeStack;

// The first of them ends up on top.
static void push_nodes(Arena *arena, NodeStack *stack, void *graph)
{
    size_t count = 0;
    if (cuda.cuGraphGetNodes(graph, NULL, &count) != 0 || !count) return;
    void **nodes = ARENA_NEW(arena, void *, count);
    if (cuda.cuGraphGetNodes(graph, nodes, &count) != 0) return;
    while (count--) LIST_PUSH(arena, *stack, nodes[count]);
}

// Overwrites the nodes from a position on, or adds them at the end.
static void copy_nodes(Journal *journal, ExecutableGraph *graph, uint32_t position, void *source)
{
    Arena scratch = {.out_of_memory = graph->arena.out_of_memory};
    NodeStack stack = {0};
    for (push_nodes(&scratch, &stack, source); stack.count; position++) {
        void *handle = stack.items[--stack.count], *child;
        if (position == graph->nodes.count) {
            LIST_PUSH(&graph->arena, graph->nodes, (GraphNode){0});
            *names_slot(&graph->arena, &graph->positions, &handle, sizeof handle) = position;
        }
        GraphNode *node = &graph->nodes.items[position];
        node->kernel = NULL;
        DriverLaunch launch = {0};
        int type;
        if (cuda.cuGraphNodeGetType(handle, &type) != 0) continue;
        graph->has_condition |= type == GRAPH_NODE_CONDITIONAL;
        if (type == GRAPH_NODE_CHILD && cuda.cuGraphChildGraphNodeGetGraph(handle, &child) == 0)
            push_nodes(&scratch, &stack, child);
        if (type != GRAPH_NODE_KERNEL) continue;
        if (cuda.cuGraphKernelNodeGetParams_v2(handle, &launch) == 0)
            copy_launch(journal, graph, node, &launch);
        else
            journal_remark(journal, "some launches are missing, since the driver would not describe a graph's nodes");
    }
    arena_release(&scratch);
}

void graphs_instantiate(Journal *journal, void *executable, void *graph)
{
    uint32_t *index = names_slot(journal->arena, &graph_indices, &executable, sizeof executable);
    if (*index == NO_INDEX) {
        ExecutableGraph *fresh = ARENA_NEW(journal->arena, ExecutableGraph, 1);
        fresh->arena.out_of_memory = journal->arena->out_of_memory;
        LIST_PUSH(journal->arena, graphs, fresh);
        *index = graphs.count - 1;
    }
    // One that had this handle may have gone with its context.
    graphs_destroy(executable);
    copy_nodes(journal, graphs.items[*index], 0, graph);
}

void graphs_destroy(void *executable)
{
    ExecutableGraph *graph = find_graph(executable);
    if (!graph) return;
    arena_release(&graph->arena);
    *graph = (ExecutableGraph){.arena = graph->arena};
}

void graphs_launch(Journal *journal, void *executable)
{
    ExecutableGraph *graph = find_graph(executable);
    if (!graph) return;
    if (graph->has_condition)
        journal_remark(journal,
                       "the launches inside a graph's conditional nodes are missing, since the GPU decides on them");
    FOR_EACH (node, graph->nodes) {
        if (!node->kernel || node->is_disabled) continue;
        if (node->is_added)
            journal_repeat(node->kernel);
        else
            journal_add(journal, node->kernel, &node->launch);
        node->is_added = true;
    }
}

void graphs_update(Journal *journal, void *executable, void *node, void *graph)
{
    ExecutableGraph *known = find_graph(executable);
    const GraphNode *parent = find_node(known, node);
    if (parent)
        copy_nodes(journal, known, (uint32_t)(parent - known->nodes.items) + 1, graph);
    else if (known && !node)
        copy_nodes(journal, known, 0, graph);
}

void graphs_set_launch(Journal *journal, void *executable, void *node, const DriverLaunch *launch)
{
    ExecutableGraph *graph = find_graph(executable);
    GraphNode *known = find_node(graph, node);
    if (known) copy_launch(journal, graph, known, launch);
}

void graphs_set_enabled(void *executable, void *node, bool is_enabled)
{
    GraphNode *known = find_node(find_graph(executable), node);
    if (known) known->is_disabled = !is_enabled;
}
