#include "opt/tune/flow.h"

#include "base/names.h"
#include "base/strings.h"
#include "ir/cfg/graph.h"

bool opcode_is(const PtxInstruction *instruction, const char *name)
{
    const char *rest = string_after(instruction->mnemonic, name);
    return rest && (*rest == '\0' || *rest == '.');
}

bool opcode_is_among(const PtxInstruction *instruction, const char *const *names)
{
    for (; *names; names++)
        if (**names == *instruction->mnemonic && opcode_is(instruction, *names)) return true;
    return false;
}

static bool ends_thread(const PtxInstruction *instruction)
{
    return !instruction->guard && opcode_is_among(instruction, (const char *const[]){"ret", "exit", "trap", NULL});
}

static const char *cut_blocks(Arena *arena, PtxBody body, Flow *flow, NameTable **labels)
{
    bool is_ended = true;
    for (uint32_t i = 0; i < body.count; i++) {
        const PtxStatement *statement = &body.items[i];
        if (is_ended || statement->kind == PTX_LABEL)
            LIST_PUSH(arena, flow->blocks,
                      (BasicBlock){.first = i,
                                   .branch = NO_INDEX,
                                   .successors = {flow->blocks.count + 1, NO_INDEX},
                                   .loop = NO_INDEX,
                                   .outer_loop = NO_INDEX});
        flow->block_of[i] = flow->blocks.count - 1;
        BasicBlock *block = &flow->blocks.items[flow->block_of[i]];
        block->end = i + 1;
        is_ended = false;
        if (statement->kind == PTX_LABEL) {
            uint32_t *slot = names_slot(arena, labels, statement->label, strlen(statement->label));
            if (*slot != NO_INDEX) return "it uses one label in several scopes";
            *slot = flow->block_of[i];
        }
        if (statement->kind != PTX_INSTRUCTION) continue;
        const PtxInstruction *instruction = &statement->instruction;
        if (opcode_is(instruction, "brx")) return "it jumps through a table";
        if (opcode_is(instruction, "bra")) block->branch = i;
        is_ended = block->branch == i || ends_thread(instruction);
        if (is_ended && !instruction->guard) block->successors[FALLS_THROUGH] = NO_INDEX;
    }
    flow->blocks.items[flow->blocks.count - 1].successors[FALLS_THROUGH] = NO_INDEX;
    return NULL;
}

static bool link_blocks(Arena *arena, PtxBody body, Flow *flow, const NameTable *labels, Graph *graph)
{
    for (uint32_t b = 0; b < flow->blocks.count; b++) {
        BasicBlock *block = &flow->blocks.items[b];
        if (block->branch != NO_INDEX) {
            const PtxInstruction *branch = &body.items[block->branch].instruction;
            if (branch->operand_count != 1 || branch->operands->kind != PTX_NAME) return false;
            uint32_t target = names_find(labels, branch->operands->name, strlen(branch->operands->name));
            if (target == NO_INDEX) return false;
            if (target != block->successors[FALLS_THROUGH]) block->successors[JUMPS] = target;
        }
        for (int way = FALLS_THROUGH; way <= JUMPS; way++)
            if (block->successors[way] != NO_INDEX) graph_connect(arena, graph, b, block->successors[way]);
    }
    return true;
}

static void number_dominator_tree(Arena *arena, Flow *flow, const uint32_t *dominators)
{
    BasicBlock *blocks = flow->blocks.items;
    uint32_t *below = ARENA_NEW(arena, uint32_t, flow->blocks.count);
    uint32_t *next = ARENA_NEW(arena, uint32_t, flow->blocks.count);
    for (uint32_t i = flow->order.count; i-- > 1;)
        below[dominators[flow->order.items[i]]] += below[flow->order.items[i]] + 1;
    for (uint32_t i = 0; i < flow->order.count; i++) {
        uint32_t b = flow->order.items[i], parent = dominators[b];
        blocks[b].is_reached = true;
        blocks[b].dominator = parent;
        if (i) {
            blocks[b].enter = next[parent];
            next[parent] += below[b] + 1;
        }
        blocks[b].leave = blocks[b].enter + below[b];
        next[b] = blocks[b].enter + 1;
    }
}

// Outer loops must be marked first.
static void mark_loop(Arena *arena, Flow *flow, uint32_t header, IndexList *pending)
{
    BasicBlock *blocks = flow->blocks.items;
    blocks[header].outer_loop = blocks[header].loop;
    blocks[header].loop = header;
    while (pending->count) {
        BasicBlock *block = &blocks[pending->items[--pending->count]];
        if (block->loop == header) continue;
        block->loop = header;
        for (uint32_t i = 0; i < block->predecessors.count; i++)
            LIST_PUSH(arena, *pending, block->predecessors.items[i]);
    }
}

static bool find_loops(Arena *arena, Flow *flow, const uint32_t *ranks)
{
    IndexList latches = {0};
    for (uint32_t i = 0; i < flow->order.count; i++) {
        uint32_t header = flow->order.items[i];
        IndexList predecessors = flow_block(flow, header)->predecessors;
        for (uint32_t k = 0; k < predecessors.count; k++) {
            if (ranks[predecessors.items[k]] < i) continue;
            if (!flow_dominates(flow, header, predecessors.items[k])) return false;
            LIST_PUSH(arena, latches, predecessors.items[k]);
        }
        if (latches.count) mark_loop(arena, flow, header, &latches);
    }
    return true;
}

const char *flow_find(Arena *arena, PtxBody body, Flow *flow)
{
    *flow = (Flow){.block_of = ARENA_NEW(arena, uint32_t, body.count)};
    NameTable *labels = NULL;
    const char *obstacle = cut_blocks(arena, body, flow, &labels);
    if (obstacle) return obstacle;
    Graph graph = graph_create(arena, flow->blocks.count);
    if (!link_blocks(arena, body, flow, labels, &graph)) return "it jumps to an unknown label";
    Dominators found = graph_dominators(arena, &graph, 0);
    flow->order = found.order;
    number_dominator_tree(arena, flow, found.dominator);
    for (uint32_t b = 0; b < flow->blocks.count; b++)
        for (uint32_t i = 0; i < graph.predecessors[b].count; i++)
            if (flow_block(flow, graph.predecessors[b].items[i])->is_reached)
                LIST_PUSH(arena, flow->blocks.items[b].predecessors, graph.predecessors[b].items[i]);
    return find_loops(arena, flow, found.rank) ? NULL : "it has a loop with several entries";
}
