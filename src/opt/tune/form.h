// A kernel as the passes of `tune` read it: the faithful SSA form with its values numbered, and for each PTX statement
// the values of its operands. The passes decide by the values, and edit the statements.
#ifndef CUWIDTH_OPT_TUNE_FORM_H
#define CUWIDTH_OPT_TUNE_FORM_H

#include "ir/numbering/renumber.h"
#include "opt/editor.h"
#include "opt/integer.h"

enum { MOST_FORM_STATEMENTS = 100000, MOST_INTEGER_OPERANDS = 4 };

typedef struct {
    const Mnemonic *mnemonic;
    // Its op is OP_UNKNOWN unless the statement is unguarded, and has only constants and registers of the types'
    // widths.
    IntegerStatement integer;
    uint32_t block;   // NO_INDEX if nothing leads to it. A label or the like is in that of the next instruction.
    uint32_t address; // that it accesses, or NO_INDEX
    // The value of its result, if that is a single register, then of each source of a single operation; or NO_INDEX.
    uint32_t operands[MOST_INTEGER_OPERANDS];
} StatementValues;

// Its parts point to each other, so it must stay where it is.
typedef struct {
    const PtxFunction *function;
    PtxBody body;
    Registers registers;
    Program program;
    Ssa ssa;
    Numbering values;
    InstructionValues *instructions;
    StatementValues *statements;
} KernelForm;

// The three steps that make it, in order. The first two return why the kernel cannot be followed, or NULL.
const char *form_decode(Arena *arena, const PtxModule *module, uint32_t kernel, PtxBody body, KernelForm *form);
const char *form_build_ssa(Arena *arena, Arena *scratch, KernelForm *form);
void form_number_values(KernelForm *form);

// NULL unless that statement is an instruction.
static inline const PtxInstruction *form_instruction(const KernelForm *form, uint32_t statement)
{
    const PtxStatement *found = &form->body.items[statement];
    return found->kind == PTX_INSTRUCTION ? &found->instruction : NULL;
}

// Which of a block's successors the other is: 0 or 1.
static inline unsigned edge_between(const Ssa *ssa, uint32_t from, uint32_t to)
{
    return ssa_block(ssa, from)->successors[0] != to;
}

// Whether the block is a whole loop, which it leaves by a branch.
static inline bool block_loops_alone(const Ssa *ssa, uint32_t index)
{
    const Block *block = ssa_block(ssa, index);
    return block->ending == END_BRANCH && block->last_instruction->operation.op == OP_BRANCH &&
           block->successors[block->last_instruction->guard_negated] == index;
}

#endif
