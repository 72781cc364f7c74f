// Control dependence: which branches decide whether a block runs.
#ifndef CUWIDTH_IR_SSA_CONTROL_H
#define CUWIDTH_IR_SSA_CONTROL_H

#include "ir/ssa/ssa.h"

typedef struct {
    IndexList *controllers;  // for each block, the blocks whose branches decide directly whether it runs
    uint32_t *postdominator; // the immediate one, or NO_INDEX
} Control;

Control ssa_find_control(Arena *arena, const Ssa *ssa);

#endif
