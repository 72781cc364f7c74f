// The control flow of a body's statements: its basic blocks, their dominators, and its loops.
#ifndef CUWIDTH_OPT_TUNE_FLOW_H
#define CUWIDTH_OPT_TUNE_FLOW_H

#include "front/ptx/body.h"

enum { FALLS_THROUGH, JUMPS };

typedef struct {
    uint32_t first, end;    // its statements
    uint32_t branch;        // the `bra` that ends it, or NO_INDEX
    uint32_t successors[2]; // by FALLS_THROUGH and JUMPS; different from each other, or NO_INDEX
    IndexList predecessors; // those that the entry reaches
    bool is_reached;
    uint32_t dominator;    // the immediate one; NO_INDEX for the entry
    uint32_t enter, leave; // its span in a walk of the dominator tree
    uint32_t loop;         // the header of the innermost loop that holds it, or NO_INDEX
    uint32_t outer_loop;   // of a header: the loop around its own
} BasicBlock;

typedef struct {
    LIST(BasicBlock) blocks; // in the body's order; the first is the entry, and has no predecessor
    IndexList order;         // those that are reached, in reverse postorder
    uint32_t *block_of;      // for each statement
} Flow;

// Returns what keeps the flow from being known, or NULL.
const char *flow_find(Arena *arena, PtxBody body, Flow *flow);

// Whether the instruction's mnemonic is `name`, with or without modifiers.
bool opcode_is(const PtxInstruction *instruction, const char *name);
// Likewise for any of a table that ends with NULL.
bool opcode_is_among(const PtxInstruction *instruction, const char *const *names);

static inline const BasicBlock *flow_block(const Flow *flow, uint32_t block)
{
    return &flow->blocks.items[block];
}

static inline bool flow_dominates(const Flow *flow, uint32_t a, uint32_t b)
{
    return flow_block(flow, a)->enter <= flow_block(flow, b)->enter &&
           flow_block(flow, b)->leave <= flow_block(flow, a)->leave;
}

static inline bool flow_is_in_loop(const Flow *flow, uint32_t block, uint32_t header)
{
    uint32_t loop = flow_block(flow, block)->loop;
    while (loop != NO_INDEX && loop != header) loop = flow_block(flow, loop)->outer_loop;
    return loop == header;
}

static inline bool block_is_conditional(const BasicBlock *block)
{
    return block->successors[FALLS_THROUGH] != NO_INDEX && block->successors[JUMPS] != NO_INDEX;
}

#endif
