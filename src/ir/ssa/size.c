// Tells how large a kernel will be once its calls are inlined, without doing that.
#include "ir/ssa/builder.h"

typedef struct {
    uint32_t function, next;
} Visit;

static uint32_t callee_of(const Instruction *instruction)
{
    bool is_direct = instruction->operation.op == OP_CALL && instruction->sources[0].kind == OPERAND_FUNCTION;
    return is_direct ? instruction->sources[0].index : NO_INDEX;
}

bool builder_fits_inlined(const Ssa *ssa, uint64_t most_instructions)
{
    const Program *program = ssa->program;
    // A function's size is 0 until it is finished, so a recursive call, which is not inlined, adds nothing.
    uint64_t *sizes = ARENA_NEW(ssa->scratch, uint64_t, program->function_count);
    bool *is_seen = ARENA_NEW(ssa->scratch, bool, program->function_count);
    LIST(Visit) stack = {0};
    LIST_PUSH(ssa->scratch, stack, (Visit){0});
    is_seen[0] = true;
    while (stack.count) {
        Visit *visit = &stack.items[stack.count - 1];
        const Function *function = &program->functions[visit->function];
        if (visit->next < function->instruction_count) {
            uint32_t callee = callee_of(&function->instructions[visit->next++]);
            if (callee == NO_INDEX || is_seen[callee]) continue;
            is_seen[callee] = true;
            LIST_PUSH(ssa->scratch, stack, (Visit){callee, 0});
            continue;
        }
        uint64_t size = function->instruction_count;
        for (uint32_t i = 0; i < function->instruction_count; i++)
            if (callee_of(&function->instructions[i]) != NO_INDEX) size += sizes[callee_of(&function->instructions[i])];
        if (size > most_instructions) return false;
        sizes[visit->function] = size;
        stack.count--;
    }
    return true;
}
