#include "front/toolkit/steps.h"

#include <ctype.h>
#include <stdlib.h>

#include "front/toolkit/flags.h"

#define MAKES_MODULE_ID "--gen_module_id_file"

static void add_setting(Arena *arena, StringList *settings, const char *setting)
{
    size_t name_length = strcspn(setting, "=") + 1;
    for (uint32_t i = 0; i < settings->count; i++)
        if (strncmp(settings->items[i], setting, name_length) == 0)
            settings->items[i] = settings->items[--settings->count];
    LIST_PUSH(arena, *settings, setting);
}

NvccSteps steps_read(Arena *arena, const char *printed)
{
    NvccSteps steps = {0};
    StringList lines = string_split(arena, printed, "\n");
    for (uint32_t i = 0; i < lines.count; i++) {
        const char *step = string_after(lines.items[i], "#$ ");
        StringList words = {0};
        if (step && step[strspn(step, VARIABLE_CHARACTERS)] == '=')
            add_setting(arena, &steps.settings, step);
        else if (step && flags_split(arena, step, &words) && words.count)
            LIST_PUSH(arena, steps.commands, words);
    }
    return steps;
}

const char *steps_value(NvccSteps steps, const char *prefix)
{
    for (uint32_t i = 0; i < steps.settings.count; i++) {
        const char *value = string_after(steps.settings.items[i], prefix);
        if (value) return value;
    }
    return "";
}

static const StringList *find_step(NvccSteps steps, const char *program)
{
    for (uint32_t i = 0; i < steps.commands.count; i++)
        if (string_equals(path_name(steps.commands.items[i].items[0]), program)) return &steps.commands.items[i];
    return NULL;
}

// Newer toolkits call cicc "$CICC_PATH/cicc". Other programs are left to the PATH that nvcc sets.
static const char *find_program(Arena *arena, NvccSteps steps, const char *spelt)
{
    StringList folders =
        string_split(arena, steps_value(steps, string_after(spelt, "$CICC_PATH/") ? "CICC_PATH=" : "PATH="), ":");
    if (strchr(spelt, '/') && *spelt != '$') return spelt;
    FOR_EACH_POINTER (folder, folders) {
        const char *path = path_join(arena, folder, path_name(spelt));
        if (*folder == '/' && file_is_program(path)) return path;
    }
    return NULL;
}

const char *steps_cicc_program(Arena *arena, NvccSteps steps)
{
    const StringList *step = find_step(steps, "cicc");
    return step ? find_program(arena, steps, step->items[0]) : NULL;
}

// Fails for a step that is NULL, or needs a shell.
static bool make_command(Arena *arena, NvccSteps steps, const StringList *step, Command *command)
{
    static const char *const NEEDED[] = {"NVVMIR_LIBRARY_DIR=", "LD_LIBRARY_PATH=", "PATH="};
    const char *program = step ? find_program(arena, steps, step->items[0]) : NULL;
    if (!program) return false;
    *command = (Command){0};
    for (size_t i = 0; i < COUNT_OF(NEEDED); i++) {
        const char *value = steps_value(steps, NEEDED[i]);
        if (*value) LIST_PUSH(arena, command->environment, arena_format(arena, "%s%s", NEEDED[i], value));
    }
    LIST_PUSH(arena, command->arguments, program);
    for (uint32_t i = 1; i < step->count; i++) {
        if (strpbrk(step->items[i], "$`")) return false;
        LIST_PUSH(arena, command->arguments, step->items[i]);
    }
    return true;
}

// The one argument that ends so, or NULL.
static const char **find_argument(const Command *command, const char *ending)
{
    const char **found = NULL;
    FOR_EACH (argument, command->arguments) {
        if (!string_ends_with(*argument, ending)) continue;
        if (found) return NULL;
        found = argument;
    }
    return found;
}

static bool replace_argument(const Command *command, const char *ending, const char *replacement)
{
    const char **argument = find_argument(command, ending);
    if (argument) *argument = replacement;
    return argument;
}

bool steps_find_cicc(Arena *arena, NvccSteps steps, const char *input, const char *module_id_file, Command *command)
{
    if (!make_command(arena, steps, find_step(steps, "cicc"), command)) return false;
    if (module_id_file && replace_argument(command, ".module_id", module_id_file)) {
        uint32_t kept = 0;
        FOR_EACH_POINTER (argument, command->arguments)
            if (!string_equals(argument, MAKES_MODULE_ID)) command->arguments.items[kept++] = argument;
        command->arguments.count = kept;
    }
    return replace_argument(command, ".cpp1.ii", input);
}

bool steps_find_cudafe(Arena *arena, NvccSteps steps, const char *input, Command *command, const char **stub)
{
    if (!make_command(arena, steps, find_step(steps, "cudafe++"), command)) return false;
    // Older toolkits have cicc come first, and make it.
    if (!find_argument(command, MAKES_MODULE_ID)) STRINGS_ADD(arena, command->arguments, MAKES_MODULE_ID);
    const char **name = find_argument(command, ".stub.c");
    *stub = name ? path_name(*name) : NULL;
    return name && replace_argument(command, ".cpp4.ii", input);
}

bool steps_find_host_compiler(Arena *arena, NvccSteps steps, Command *command)
{
    return steps.commands.count && make_command(arena, steps, &steps.commands.items[steps.commands.count - 1], command);
}

// An id is a hash, the length of the file's name, that name, and more: "_d34491ab_5_an_cu_489ccc4c_19402".
// Returns how long it is at least, or 0 if the text does not start with one.
static size_t least_id_length(const char *text)
{
    enum { HASH_BYTES = 10 }; // with an underscore on each side
    if (strspn(text, "_0123456789abcdef") <= HASH_BYTES || *text != '_') return 0;
    return HASH_BYTES + strtoul(text + HASH_BYTES, NULL, 10);
}

// In a mangled name, the length of `mark` and the id together comes first. The name before may end with a digit too,
// so the length is the fewest digits that leave room for the id.
static const char *id_in_namespace(Arena *arena, const char *ptx, const char *mark)
{
    const char *start = strstr(ptx, mark), *id = start ? start + strlen(mark) : "";
    size_t least = least_id_length(id);
    for (const char *digits = start; least && digits > ptx && isdigit((unsigned char)digits[-1]); digits--) {
        size_t length = strtoul(digits - 1, NULL, 10);
        if (length > strlen(mark) + least) return arena_text(arena, id, strnlen(id, length - strlen(mark)));
    }
    return NULL;
}

const char *steps_module_id(Arena *arena, const char *ptx)
{
    static const char RELOCATABLE[] = "__nv_static_"; // then the id's length, "_" and the id
    const char *mark = strstr(ptx, RELOCATABLE);
    char *end = NULL;
    size_t length = mark ? strtoul(mark + strlen(RELOCATABLE), &end, 10) : 0;
    if (length && *end == '_' && least_id_length(end + 1)) return arena_text(arena, end + 1, strnlen(end + 1, length));
    const char *id = id_in_namespace(arena, ptx, "_GLOBAL__N_");
    return id ? id : id_in_namespace(arena, ptx, "_INTERNAL");
}
