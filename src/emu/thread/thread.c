#include "emu/thread/thread.h"

#include "ir/code/grid_barrier.h"

void thread_fault(const Thread *thread, FaultKind kind)
{
    if (!thread->block->fault.kind) thread->block->fault = (ThreadFault){kind, thread->index, thread->instruction};
}

static uint64_t read_special(const Thread *thread, Special special)
{
    const BlockSetup *setup = &thread->block->setup;
    if (special != SPECIAL_OTHER)
        return special_value(special, setup->grid, setup->block, setup->block_index, thread->index,
                             setup->dynamic_shared_bytes);
    if (!setup->forgiving) thread_fault(thread, FAULT_UNSUPPORTED);
    return 0;
}

uint64_t thread_read_fixed(const Thread *thread, const Operand *operand)
{
    uint64_t half;
    if (thread->block->setup.forgiving && grid_barrier_register(operand, &half)) return half;
    switch (operand->kind) {
    case OPERAND_SPECIAL: return read_special(thread, operand->index);
    case OPERAND_VARIABLE: return variable_address(thread, thread->frame, operand);
    case OPERAND_FUNCTION: return FUNCTION_ADDRESSES + operand->index;
    default: return 0;
    }
}

Shadowed thread_evaluate(const Thread *thread, Operation operation, const Shadowed *sources)
{
    const BlockSetup *setup = &thread->block->setup;
    if (setup->evaluate) return setup->evaluate(setup->context, thread, operation, sources);
    uint64_t bits[MAX_PURE_SOURCES] = {0};
    for (int i = 0; i < OP_FACTS[operation.op].sources; i++) bits[i] = sources[i].bits;
    return shadowed_raw(operation_evaluate(operation, bits));
}
