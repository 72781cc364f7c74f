#include "opt/editor.h"

#include <ctype.h>

#include "base/strings.h"
#include "front/ptx/print.h"

static void declare(Registers *registers, const PtxVariable *variable, bool is_outermost)
{
    uint32_t *slot = names_slot(registers->arena, variable->is_run ? &registers->runs : &registers->singles,
                                variable->name, strlen(variable->name));
    bool is_plain = variable->space == PTX_REG && variable->lanes == 1 && !variable->dimensions.count;
    LIST_PUSH(registers->arena, registers->declarations,
              is_outermost && is_plain && *slot == NO_INDEX ? variable : NULL);
    *slot = registers->declarations.count - 1;
}

static uint32_t find_declaration(const Registers *registers, const char *name)
{
    size_t length = strlen(name);
    uint32_t found = names_find(registers->singles, name, length);
    while (found == NO_INDEX && length && isdigit((unsigned char)name[length - 1]))
        found = names_find(registers->runs, name, --length);
    return found;
}

static void number(Registers *registers, const PtxOperand *operand)
{
    for (uint32_t i = 0; i < operand->part_count; i++) number(registers, &operand->parts[i]);
    if (operand->kind != PTX_NAME || register_number(registers, operand) != NO_INDEX) return;
    uint32_t found = find_declaration(registers, operand->name);
    const PtxVariable *variable = found == NO_INDEX ? NULL : registers->declarations.items[found];
    if (!variable) return;
    *names_slot(registers->arena, &registers->numbers, operand->name, strlen(operand->name)) = registers->all.count;
    LIST_PUSH(registers->arena, registers->all,
              (Register){operand->name, 8 * variable->type_bytes, variable->type[0] == 'f', variable->type[0] == 'p'});
}

Registers registers_of(Arena *arena, PtxBody body)
{
    Registers registers = {.arena = arena};
    uint32_t depth = 0;
    for (uint32_t i = 0; i < body.count; i++) {
        depth += body.items[i].kind == PTX_OPEN_SCOPE;
        depth -= body.items[i].kind == PTX_CLOSE_SCOPE;
        if (body.items[i].kind == PTX_DECLARATION) declare(&registers, body.items[i].variable, depth == 1);
    }
    for (uint32_t i = 0; i < body.count; i++) {
        const PtxInstruction *instruction = &body.items[i].instruction;
        for (uint32_t k = 0; body.items[i].kind == PTX_INSTRUCTION && k < instruction->operand_count; k++)
            number(&registers, &instruction->operands[k]);
    }
    return registers;
}

uint32_t register_number(const Registers *registers, const PtxOperand *operand)
{
    return operand->kind == PTX_NAME ? names_find(registers->numbers, operand->name, strlen(operand->name)) : NO_INDEX;
}

const Register *register_at(const Registers *registers, const PtxOperand *operand)
{
    uint32_t number = register_number(registers, operand);
    return number == NO_INDEX ? NULL : &registers->all.items[number];
}

static void add_registers(Arena *arena, const Registers *registers, const PtxOperand *operand, IndexList *found)
{
    uint32_t number = register_number(registers, operand);
    if (number != NO_INDEX) LIST_PUSH(arena, *found, number);
    for (uint32_t i = 0; i < operand->part_count; i++) add_registers(arena, registers, &operand->parts[i], found);
}

void registers_written(Arena *arena, const Registers *registers, const PtxInstruction *instruction, IndexList *written)
{
    if (instruction->operand_count && may_write(instruction, 0))
        add_registers(arena, registers, instruction->operands, written);
}

const PtxInstruction *editor_next(Editor *editor)
{
    for (uint32_t i = editor->current ? editor_position(editor) + 1 : 0; i < editor->source.count; i++) {
        editor->current = &editor->source.items[i];
        if (editor->current->kind == PTX_INSTRUCTION) return &editor->current->instruction;
        editor_keep(editor);
    }
    return NULL;
}

uint32_t editor_position(const Editor *editor)
{
    return (uint32_t)(editor->current - editor->source.items);
}

// It says which bytes of the next load are needed (PTX ISA 12.2), and after an edit that may be another load, or a
// wider one. A load without it gives all of its bytes.
static bool is_mask_of_used_bytes(const PtxStatement *statement)
{
    for (uint32_t i = 0; statement->kind == PTX_DIRECTIVE && i < statement->directive->words.count; i++)
        if (string_after(statement->directive->words.items[i], "\"used_bytes_mask")) return true;
    return false;
}

void editor_keep(Editor *editor)
{
    if (!is_mask_of_used_bytes(editor->current)) LIST_PUSH(editor->arena, editor->edited, *editor->current);
}

PtxInstruction *editor_add(Editor *editor, const char *mnemonic, const PtxOperand *operands, uint32_t count)
{
    PtxInstruction instruction = {.mnemonic = mnemonic,
                                  .operand_count = count,
                                  .operands = arena_copy(editor->arena, operands, count, sizeof *operands)};
    LIST_PUSH(editor->arena, editor->edited,
              (PtxStatement){.kind = PTX_INSTRUCTION, .line = editor->current->line, .instruction = instruction});
    return &editor->edited.items[editor->edited.count - 1].instruction;
}

void editor_add_guarded(Editor *editor, const char *mnemonic, const PtxOperand *operands, uint32_t count)
{
    PtxInstruction *added = editor_add(editor, mnemonic, operands, count);
    added->guard = editor->current->instruction.guard;
    added->guard_negated = editor->current->instruction.guard_negated;
}

PtxOperand editor_temporary(Editor *editor, unsigned bits)
{
    uint32_t *count = &editor->temporaries[bits == 1 ? 3 : bits / 32];
    return name_operand(arena_format(editor->arena, "%%%s%u_%u", editor->tag, bits, (*count)++));
}

PtxOperand editor_compute(Editor *editor, unsigned bits, const char *mnemonic, const PtxOperand *sources,
                          uint32_t count)
{
    PtxOperand *operands = ARENA_NEW(editor->arena, PtxOperand, count + 1);
    operands[0] = editor_temporary(editor, bits);
    memcpy(operands + 1, sources, count * sizeof *sources);
    editor_add(editor, mnemonic, operands, count + 1);
    return operands[0];
}

PtxBody editor_finish(Editor *editor)
{
    Arena *arena = editor->arena;
    PtxBody body = {.capacity = editor->edited.count + COUNT_OF(editor->temporaries)};
    body.items = ARENA_NEW(arena, PtxStatement, body.capacity);
    body.items[body.count++] = editor->edited.items[0];
    for (unsigned i = 0; i < COUNT_OF(editor->temporaries); i++) {
        unsigned bits = i == 3 ? 1 : 16U << i;
        PtxVariable run = {.name = arena_format(arena, "%%%s%u_", editor->tag, bits),
                           .type = bits == 1 ? "pred" : arena_format(arena, "b%u", bits),
                           .type_bytes = (bits + 7) / 8,
                           .lanes = 1,
                           .is_run = true,
                           .run_length = editor->temporaries[i]};
        if (run.run_length)
            body.items[body.count++] = (PtxStatement){.kind = PTX_DECLARATION,
                                                      .line = body.items[0].line,
                                                      .variable = arena_copy(arena, &run, 1, sizeof run)};
    }
    for (uint32_t i = 1; i < editor->edited.count; i++) body.items[body.count++] = editor->edited.items[i];
    return body;
}

bool module_apply_edits(Arena *arena, PtxModule *module, const PtxBody **edited, Error *error)
{
    PtxSpan original = module->text;
    Bytes text;
    bool is_parsed = ptx_text(arena, module, edited, &text, error) &&
                     ptx_parse(arena, module->path, text.data, text.length, module, error);
    module->text = original;
    return is_parsed;
}
