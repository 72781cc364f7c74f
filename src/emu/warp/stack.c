// How much local memory a thread needs for the longest chain of calls, and whether there is a longest.
#include "emu/warp/plan.h"

// The function that an instruction calls by name, or NO_INDEX.
static uint32_t callee_of(const Instruction *instruction)
{
    bool is_direct = instruction->operation.op == OP_CALL && instruction->sources[0].kind == OPERAND_FUNCTION;
    return is_direct ? instruction->sources[0].index : NO_INDEX;
}

// Takes each function after all of its callers. Those in a cycle are never taken.
void measure_stack(Arena *arena, Plan *plan)
{
    const Program *program = plan->program;
    uint32_t *calls = ARENA_NEW(arena, uint32_t, program->function_count);
    uint64_t *bases = ARENA_NEW(arena, uint64_t, program->function_count), total = 0;
    for (uint32_t i = 0; i < program->function_count; i++) {
        total += plan->routines[i].local_bytes;
        for (uint32_t j = 0; j < program->functions[i].instruction_count; j++) {
            const Instruction *instruction = &program->functions[i].instructions[j];
            if (callee_of(instruction) != NO_INDEX) calls[callee_of(instruction)]++;
            plan->may_recurse |= instruction->operation.op == OP_CALL && callee_of(instruction) == NO_INDEX;
        }
    }
    IndexList order = {0};
    for (uint32_t i = 0; i < program->function_count; i++)
        if (!calls[i]) LIST_PUSH(arena, order, i);
    for (uint32_t i = 0; i < order.count; i++) {
        const Function *function = &program->functions[order.items[i]];
        uint64_t top = bases[order.items[i]] + plan->routines[order.items[i]].local_bytes;
        if (top > plan->stack_bytes) plan->stack_bytes = top;
        for (uint32_t j = 0; j < function->instruction_count; j++) {
            uint32_t callee = callee_of(&function->instructions[j]);
            if (callee == NO_INDEX) continue;
            if (top > bases[callee]) bases[callee] = top;
            if (!--calls[callee]) LIST_PUSH(arena, order, callee);
        }
    }
    plan->may_recurse |= order.count < program->function_count;
    if (plan->may_recurse) plan->stack_bytes = total;
}
