#include "opt/tune/form.h"

#include "opt/obstacle.h"

// As in "%r1.b0". Such a name would hide a use or a write of the register.
static bool selects_part(const Registers *registers, const PtxOperand *operand)
{
    const char *dot = operand->kind == PTX_NAME ? strchr(operand->name, '.') : NULL;
    if (dot && names_find(registers->numbers, operand->name, (size_t)(dot - operand->name)) != NO_INDEX) return true;
    for (uint32_t i = 0; i < operand->part_count; i++)
        if (selects_part(registers, &operand->parts[i])) return true;
    return false;
}

// New code names parameters and variables, in whichever scope it is put.
static const char *obstacle_in_names(Arena *arena, const KernelForm *form)
{
    NameTable *names = NULL;
    for (uint32_t i = 0; i < form->program.variable_count; i++) {
        const Variable *variable = &form->program.variables[i];
        if (variable->space == SPACE_KERNEL || variable->space == SPACE_GLOBAL)
            names_add(arena, &names, variable->name);
    }
    FOR_EACH (at, form->body) {
        if (at->kind == PTX_DECLARATION && at->variable->space != PTX_GLOBAL && names_has(names, at->variable->name))
            return "it declares the name of a parameter or a variable again";
        for (uint32_t i = 0; at->kind == PTX_INSTRUCTION && i < at->instruction.operand_count; i++)
            if (selects_part(&form->registers, &at->instruction.operands[i])) return "it names a part of a register";
    }
    return NULL;
}

const char *form_decode(Arena *arena, const PtxModule *module, uint32_t kernel, PtxBody body, KernelForm *form)
{
    *form = (KernelForm){&module->functions.items[kernel], body, .registers = registers_of(arena, body)};
    Error error;
    if (!code_decode_edited(arena, module, kernel, body, &form->program, &error))
        return arena_text(arena, error.message, strlen(error.message));
    if (body.count > MOST_FORM_STATEMENTS) return "it is too large";
    const char *obstacle = rewriting_obstacle(arena, module, form->program.functions);
    return obstacle ? obstacle : obstacle_in_names(arena, form);
}

const char *form_build_ssa(Arena *arena, Arena *scratch, KernelForm *form)
{
    const Function *kernel = form->program.functions;
    for (uint32_t i = 0; i < kernel->instruction_count; i++)
        if (kernel->instructions[i].operation.op == OP_BRANCH_TABLE) return "it jumps through a table";
    form->ssa = (Ssa){.arena = arena, .scratch = scratch, .program = &form->program};
    if (!ssa_build_for_rewriting(&form->ssa, SSA_MAX_VALUES)) return "it is too large";
    if (ssa_find_irreducible_entry(&form->ssa) != NO_INDEX) return "it has a loop with several entries";
    ssa_promote_variables(&form->ssa);
    return NULL;
}

// The decoder adds instructions to a statement whose registers are wider than its types.
static IntegerStatement plain_integer(const KernelForm *form, const PtxInstruction *statement, const Mnemonic *mnemonic)
{
    IntegerStatement integer = integer_statement(statement, mnemonic);
    bool is_plain = !statement->guard && integer.bits != 8 && integer.result_bits != 8;
    for (uint32_t i = 0; i < statement->operand_count; i++) {
        const Register *held = register_at(&form->registers, &statement->operands[i]);
        is_plain &= held ? !held->is_float : statement->operands[i].kind == PTX_INTEGER;
    }
    return is_plain ? integer : (IntegerStatement){.op = OP_UNKNOWN};
}

// For a statement that was decoded to the instructions from `first` to `last`.
static void describe_statement(KernelForm *form, uint32_t first, uint32_t last)
{
    const Instruction *instruction = &form->program.functions->instructions[last];
    const PtxInstruction *statement = form_instruction(form, instruction->statement);
    StatementValues *values = &form->statements[instruction->statement];
    if (!statement || (values->block = form->instructions[first].block) == NO_INDEX) return;
    for (uint32_t i = first; i <= last; i++)
        if (values->address == NO_INDEX) values->address = form->instructions[i].address;
    if (instruction->result_count == 1 && register_at(&form->registers, statement->operands))
        values->operands[0] = form->instructions[last].results[0];
    if (first != last || OP_FACTS[instruction->operation.op].role != ROLE_PURE) return;
    for (uint32_t i = 0; i < instruction->source_count && i + 1 < MOST_INTEGER_OPERANDS; i++)
        values->operands[i + 1] = form->instructions[last].sources[i];
    values->integer = plain_integer(form, statement, values->mnemonic);
}

void form_number_values(KernelForm *form)
{
    Arena *arena = form->ssa.arena;
    const Function *kernel = form->program.functions;
    const Mnemonic **mnemonics = mnemonics_of_body(arena, form->body);
    form->instructions = ssa_number_values(&form->ssa, &form->values);
    form->statements = ARENA_NEW(arena, StatementValues, form->body.count);
    for (uint32_t i = 0; i < form->body.count; i++)
        form->statements[i] = (StatementValues){
            mnemonics[i], {.op = OP_UNKNOWN}, NO_INDEX, NO_INDEX, {NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX}};
    for (uint32_t first = 0, last = 0; last < kernel->instruction_count; last++) {
        bool ends_statement = last + 1 == kernel->instruction_count ||
                              kernel->instructions[last + 1].statement != kernel->instructions[last].statement;
        if (!ends_statement) continue;
        describe_statement(form, first, last);
        first = last + 1;
    }
    for (uint32_t i = form->body.count - 1; i-- > 0;)
        if (!form_instruction(form, i)) form->statements[i].block = form->statements[i + 1].block;
}
