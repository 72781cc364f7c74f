#include "front/toolkit/steps.h"

#include <ctype.h>
#include <stdlib.h>

#include "front/toolkit/flags.h"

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

static const StringList *find_cicc_step(NvccSteps steps)
{
    for (uint32_t i = 0; i < steps.commands.count; i++)
        if (string_equals(path_name(steps.commands.items[i].items[0]), "cicc")) return &steps.commands.items[i];
    return NULL;
}

// Newer toolkits call it "$CICC_PATH/cicc", and older ones leave it to the PATH that they set.
const char *steps_cicc_program(Arena *arena, NvccSteps steps)
{
    const StringList *step = find_cicc_step(steps);
    const char *spelt = step ? step->items[0] : "";
    StringList folders = {0};
    if (string_equals(spelt, "$CICC_PATH/cicc")) STRINGS_ADD(arena, folders, steps_value(steps, "CICC_PATH="));
    if (string_equals(spelt, "cicc")) folders = string_split(arena, steps_value(steps, "PATH="), ":");
    for (uint32_t i = 0; i < folders.count; i++) {
        const char *path = path_join(arena, folders.items[i], "cicc");
        if (*folders.items[i] == '/' && file_is_program(path)) return path;
    }
    return NULL;
}

static bool copy_arguments(Arena *arena, StringList words, const char *input, const char *module_id_file,
                           StringList *arguments)
{
    uint32_t inputs = 0;
    for (uint32_t i = 1; i < words.count; i++) {
        const char *word = words.items[i];
        if (strpbrk(word, "$`")) return false;
        if (module_id_file && string_equals(word, "--gen_module_id_file")) continue;
        if (module_id_file && string_equals(words.items[i - 1], "--module_id_file_name")) word = module_id_file;
        bool is_input = string_ends_with(word, ".cpp1.ii");
        inputs += is_input;
        LIST_PUSH(arena, *arguments, is_input ? input : word);
    }
    return inputs == 1;
}

bool steps_find_cicc(Arena *arena, NvccSteps steps, const char *input, const char *module_id_file, Command *command)
{
    static const char *const NEEDED[] = {"NVVMIR_LIBRARY_DIR=", "LD_LIBRARY_PATH="};
    const char *program = steps_cicc_program(arena, steps);
    if (!program) return false;
    *command = (Command){0};
    for (size_t i = 0; i < COUNT_OF(NEEDED); i++) {
        const char *value = steps_value(steps, NEEDED[i]);
        if (*value) LIST_PUSH(arena, command->environment, arena_format(arena, "%s%s", NEEDED[i], value));
    }
    LIST_PUSH(arena, command->arguments, program);
    return copy_arguments(arena, *find_cicc_step(steps), input, module_id_file, &command->arguments);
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
