// Finds the kernel's values that need not be computed by every warp: those that follow from its parameters, and
// from either the thread's index or the block's. Pure operations cannot fault, so computing one early does no harm.
#include "emu/warp/plan.h"

// Each takes a place of its own, and a block's warps should fit in the cache together.
enum { MAX_HOISTED = 192, MAX_HOISTED_BY_THREAD = 48 };

Variance operand_variance(const Operand *operand)
{
    if (operand->kind != OPERAND_SPECIAL) return VARIES_NEVER;
    if (operand->index == SPECIAL_OTHER) {
        if (operand->value == OTHER_UNKNOWN || operand->value == OTHER_CLOCK) return VARIES_FREELY;
        return operand->value == OTHER_MULTIPROCESSOR ? VARIES_BY_BLOCK : VARIES_NEVER;
    }
    SpecialFamily family = special_family(operand->index);
    if (family == FAMILY_THREAD_INDEX || operand->index == SPECIAL_LANEID || operand->index == SPECIAL_WARPID)
        return VARIES_BY_THREAD;
    return family == FAMILY_BLOCK_INDEX ? VARIES_BY_BLOCK : VARIES_NEVER;
}

static bool loads_parameter(const Program *program, const Instruction *instruction)
{
    const Operand *base = instruction->sources;
    if (instruction->operation.op != OP_LOAD || instruction->operation.space != SPACE_KERNEL) return false;
    if (base->kind != OPERAND_VARIABLE) return false;
    uint64_t address = program->variables[base->index].address + base->value + (uint64_t)instruction->offset;
    return address < program->parameter_bytes && address + instruction->access_bytes <= program->parameter_bytes &&
           address % instruction->access_bytes == 0;
}

static Variance instruction_variance(const Program *program, const Instruction *instruction, const uint8_t *variances,
                                     const Layout *layout)
{
    bool is_pure = OP_FACTS[instruction->operation.op].role == ROLE_PURE || loads_parameter(program, instruction);
    // In `int x; if (c) x = n;` the copy is x's one definition. Hoisted, it would also set x where c is false.
    bool copies = instruction->operation.op == OP_MOV && instruction->sources->kind == OPERAND_REGISTER;
    if (!is_pure || copies || instruction->guard != NO_INDEX) return VARIES_FREELY;
    for (unsigned i = 0; i < instruction->result_count; i++)
        if (layout->is_reassigned[instruction->results[i].index]) return VARIES_FREELY;
    unsigned variance = VARIES_NEVER;
    for (unsigned i = 0; i < instruction->source_count; i++) {
        const Operand *source = &instruction->sources[i];
        variance |= source->kind == OPERAND_REGISTER ? variances[source->index] : operand_variance(source);
    }
    return variance;
}

uint8_t *find_variances(Arena *arena, const Program *program, const Layout *layout)
{
    const Function *kernel = &program->functions[0];
    uint8_t *variances = ARENA_NEW(arena, uint8_t, kernel->register_count);
    for (uint32_t i = 0; i < kernel->register_count; i++) variances[i] = VARIES_FREELY;
    uint32_t room[] = {[VARIES_NEVER] = MAX_HOISTED,
                       [VARIES_BY_THREAD] = MAX_HOISTED_BY_THREAD,
                       [VARIES_BY_BLOCK] = MAX_HOISTED,
                       [VARIES_FREELY] = 0};
    for (uint32_t i = 0; i < kernel->instruction_count; i++) {
        const Instruction *instruction = &kernel->instructions[i];
        Variance variance = instruction_variance(program, instruction, variances, layout);
        if (!room[variance]) continue;
        room[variance]--;
        for (unsigned j = 0; j < instruction->result_count; j++)
            variances[instruction->results[j].index] = (uint8_t)variance;
    }
    return variances;
}
