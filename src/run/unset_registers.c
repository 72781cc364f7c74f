// Finds a use of a variable that was never set, in the thread in focus. In a -G build that is a register which no
// instruction has written, or a copy of one.
#include "run/watch.h"

// By function, then by register. One that anything but a pure instruction writes counts as set from the start.
static bool **make_states(Watch *watch)
{
    bool **states = ARENA_NEW(watch->arena, bool *, watch->program->function_count);
    for (uint32_t f = 0; f < watch->program->function_count; f++) {
        const Function *function = &watch->program->functions[f];
        bool *is_set = states[f] = ARENA_NEW(watch->arena, bool, function->register_count);
        for (uint32_t i = 0; i < function->parameter_count; i++)
            if (function->parameters[i].kind == OPERAND_REGISTER) is_set[function->parameters[i].index] = true;
        for (const Instruction *at = function->instructions; at < function->instructions + function->instruction_count;
             at++)
            for (unsigned i = 0; OP_FACTS[at->operation.op].role != ROLE_PURE && i < at->result_count; i++)
                if (at->results[i].kind == OPERAND_REGISTER) is_set[at->results[i].index] = true;
    }
    return states;
}

void unset_registers_step(Watch *watch, const ThreadPlace *place, const Instruction *instruction)
{
    if (!watch_is_focus(watch, place) || !watch->launch->focus->is_debug) return;
    if (!watch->set_registers) watch->set_registers = make_states(watch);
    bool *is_set = watch->set_registers[program_function_of(watch->program, instruction) - watch->program->functions];
    bool are_set = true;
    for (unsigned i = 0; i < instruction->source_count; i++)
        are_set &= instruction->sources[i].kind != OPERAND_REGISTER || is_set[instruction->sources[i].index];
    Op op = instruction->operation.op;
    if (instruction->result_count && instruction->results->kind == OPERAND_REGISTER)
        is_set[instruction->results->index] = are_set || op != OP_MOV;
    bool only_moves = op == OP_MOV || op == OP_SELECT || op == OP_PACK;
    if (!are_set && !only_moves && watch_is_new(watch, DIAGNOSTIC_UNINITIALISED, instruction))
        watch_report(watch, DIAGNOSTIC_UNINITIALISED, instruction, place, NULL, "a variable is used before it is set",
                     NULL);
}
