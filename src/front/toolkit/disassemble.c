#include "front/toolkit/disassemble.h"

#include <stdlib.h>

#include "base/names.h"
#include "front/toolkit/toolkit.h"

#define BLANKS " \t"

typedef struct {
    Arena *arena;
    MachineCode code;
    MachineFunction *function; // being read, or NULL
    NameTable *labels;         // of that function
    uint32_t ptx_line;
} Reader;

static void finish_function(Reader *reader)
{
    MachineFunction *function = reader->function;
    if (!function) return;
    MachineInstruction *instructions = function->instructions.items;
    uint32_t count = function->instructions.count;
    for (uint32_t i = 0; i < count; i++) {
        const char *label = strstr(instructions[i].operands, "`(");
        if (label) instructions[i].target = names_find(reader->labels, label + 2, strcspn(label + 2, ")"));
    }
    // The padding is a branch to itself, then NOPs.
    while (count && machine_is(&instructions[count - 1], "NOP")) count--;
    if (count && instructions[count - 1].target == count - 1) count--;
    function->instructions.count = count;
    if (function->own_count > count) function->own_count = count;
    reader->function = NULL;
}

static void start_function(Reader *reader, const char *name)
{
    finish_function(reader);
    size_t length = strcspn(name, ",");
    MachineCode *code = &reader->code;
    *names_slot(reader->arena, &code->symbols, name, length) = code->functions.count;
    LIST_PUSH(reader->arena, code->functions,
              (MachineFunction){.symbol = arena_text(reader->arena, name, length), .own_count = UINT32_MAX});
    reader->function = &code->functions.items[code->functions.count - 1];
    reader->labels = NULL;
    reader->ptx_line = 0;
}

static void read_label(Reader *reader, const char *label, size_t length)
{
    MachineFunction *function = reader->function;
    uint32_t here = function->instructions.count;
    *names_slot(reader->arena, &reader->labels, label, length) = here;
    if (*label != '$' || !here) return;
    if (function->own_count > here) function->own_count = here;
    reader->ptx_line = 0;
}

// `text` follows the address: "@!P0 IMAD.WIDE R4, R11, 0x4, R4 ;". It is cut in place.
static void read_instruction(Reader *reader, char *text)
{
    text += strspn(text, BLANKS);
    bool is_guarded = *text == '@';
    if (is_guarded) {
        text += strcspn(text, BLANKS);
        text += strspn(text, BLANKS);
    }
    char *end = text + strcspn(text, ";");
    while (end > text && end[-1] == ' ') end--;
    *end = '\0';
    char *operands = text + strcspn(text, BLANKS);
    if (*operands) *operands++ = '\0';
    LIST_PUSH(reader->arena, reader->function->instructions,
              (MachineInstruction){text, operands, is_guarded, reader->ptx_line, NO_INDEX});
}

static void read_line(Reader *reader, char *line)
{
    line += strspn(line, BLANKS);
    const char *rest = string_after(line, ".section\t");
    if (rest) {
        const char *name = string_after(rest + strspn(rest, BLANKS), ".text.");
        if (name)
            start_function(reader, name);
        else
            finish_function(reader);
    }
    if (rest || !reader->function) return;
    char *address_end = string_after(line, "/*") ? strstr(line, "*/") : NULL;
    if (address_end)
        read_instruction(reader, address_end + 2);
    else if (string_after(line, "//## File") && (rest = strstr(line, ", line ")))
        reader->ptx_line = (uint32_t)strtoul(rest + strlen(", line "), NULL, 10);
    else if (string_ends_with(line, ":"))
        read_label(reader, line, strlen(line) - 1);
}

static MachineCode parse_in_place(Arena *arena, char *listing)
{
    Reader reader = {.arena = arena};
    for (char *line; (line = strsep(&listing, "\n"));) read_line(&reader, line);
    finish_function(&reader);
    return reader.code;
}

bool machine_code_is_readable(Arena *arena, Error *error)
{
    return toolkit_find(arena, "ptxas", error) && toolkit_find(arena, "nvdisasm", error);
}

bool disassemble(Arena *arena, Bytes cubin, MachineCode *code, Error *error)
{
    const char *folder = folder_make_temporary(arena, error);
    if (!folder) return false;
    StringList arguments = {0};
    STRINGS_ADD(arena, arguments, "-c", "-gp", "-ndf", "module.cubin");
    Bytes listing;
    bool is_listed = file_write(path_join(arena, folder, "module.cubin"), cubin, error) &&
                     toolkit_run(arena, "nvdisasm", arguments, folder, &listing, error);
    folder_remove(folder);
    if (is_listed) *code = parse_in_place(arena, (char *)listing.data);
    return is_listed;
}

const MachineFunction *machine_code_find(const MachineCode *code, const char *symbol)
{
    uint32_t index = names_find(code->symbols, symbol, strlen(symbol));
    return index == NO_INDEX ? NULL : &code->functions.items[index];
}

bool machine_is(const MachineInstruction *instruction, const char *name)
{
    const char *rest = string_after(instruction->opcode, name);
    return rest && (*rest == '\0' || *rest == '.');
}

uint32_t machine_callee_length(const MachineFunction *function, const MachineInstruction *call)
{
    if (!machine_is(call, "CALL") || call->target < function->own_count) return 0;
    for (uint32_t i = call->target; i < function->instructions.count; i++)
        if (machine_is(&function->instructions.items[i], "RET") && !function->instructions.items[i].is_guarded)
            return i - call->target + 1;
    return 0;
}
