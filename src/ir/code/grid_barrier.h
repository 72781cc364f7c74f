// `grid.sync()` finds its barrier through two special registers, adds to it, and spins until its sign has changed.
// The checker looks at one block, so it takes all other blocks to have arrived.
#ifndef CUWIDTH_IR_CODE_GRID_BARRIER_H
#define CUWIDTH_IR_CODE_GRID_BARRIER_H

#include "ir/code/code.h"

#define GRID_BARRIER UINT64_C(0x7e6b00000000)

// Whether the operand is half of the barrier's address, which is then stored.
static inline bool grid_barrier_register(const Operand *operand, uint64_t *half)
{
    *half = operand->value == OTHER_WORKSPACE_HIGH ? GRID_BARRIER >> 32 : (uint32_t)GRID_BARRIER;
    return operand->kind == OPERAND_SPECIAL && operand->index == SPECIAL_OTHER &&
           (operand->value == OTHER_WORKSPACE_HIGH || operand->value == OTHER_WORKSPACE_LOW);
}

static inline bool grid_barrier_holds(uint64_t address)
{
    return address - GRID_BARRIER < WINDOW_BYTES;
}

// What an atomic or a load finds there.
static inline uint64_t grid_barrier_value(Op op)
{
    return op == OP_ATOMIC ? 0 : UINT32_C(1) << 31;
}

#endif
