// Follows a kernel's registers through its statements, and gives each operand the node that it holds there.
// Only plain integer statements have a meaning; any other gives unknown values, so it needs no model to be safe.
#ifndef CUWIDTH_OPT_TUNE_TRACE_H
#define CUWIDTH_OPT_TUNE_TRACE_H

#include "opt/editor.h"
#include "opt/integer.h"
#include "opt/tune/nodes.h"

enum { TRACED_OPERANDS = 4 };

typedef struct {
    // Its op is OP_UNKNOWN unless the statement is unguarded, and has only constants and registers of the types'
    // widths.
    IntegerStatement integer;
    // A node for each register, constant or address; the first is the result's, if it writes one. Or else NO_INDEX.
    uint32_t operands[TRACED_OPERANDS];
} Traced;

typedef struct {
    IndexList nodes;    // that it computes, in order, but for the uniform ones
    uint32_t condition; // the predicate of a conditional branch
    bool jumps_if;      // that has this value
    bool is_bypassed;   // it only divides numbers beyond 32 bits
} TracedBlock;

// Its parts point to each other, so it must stay where it is.
typedef struct {
    const PtxFunction *function;
    PtxBody body;
    Registers registers;
    Flow flow;
    Nodes nodes;
    Traced *statements;
    TracedBlock *blocks;
} Trace;

// Returns why the kernel cannot be followed, or NULL.
const char *trace_kernel(Arena *arena, const PtxFunction *function, PtxBody body, Trace *trace);

// NULL unless that statement is an instruction.
static inline const PtxInstruction *trace_instruction(const Trace *trace, uint32_t statement)
{
    const PtxStatement *found = &trace->body.items[statement];
    return found->kind == PTX_INSTRUCTION ? &found->instruction : NULL;
}

// The node of the address that a statement accesses, or NO_INDEX.
uint32_t trace_address(const Trace *trace, uint32_t statement);
// Adds the tracked registers that the instruction may write.
void registers_written(Arena *arena, const Registers *registers, const PtxInstruction *instruction, IndexList *written);

// By Special, up to SPECIAL_LANEID.
extern const char *const SPECIAL_REGISTERS[];

#endif
