// The pass that turns the form of ssa_build_for_rewriting into a numbered one, and tells each instruction its values.
// It follows integer arithmetic and loads of parameters. All else gives unknown values, and so needs no model.
#ifndef CUWIDTH_IR_NUMBERING_RENUMBER_H
#define CUWIDTH_IR_NUMBERING_RENUMBER_H

#include "ir/numbering/numbering.h"

typedef struct {
    uint32_t block;   // NO_INDEX if nothing leads to the instruction, which then has no values
    uint32_t address; // that it accesses, or NO_INDEX
    uint32_t *sources, *results;
} InstructionValues;

// The form must have been promoted. Returns an entry for each of the kernel's instructions.
// A branch's first successor is now the one for which its predicate holds, even if the branch is taken otherwise.
InstructionValues *ssa_number_values(Ssa *ssa, Numbering *numbering);

#endif
