#include "front/load/database.h"

#include <jansson.h>

#include "base/process.h"
#include "front/load/source.h"

static const char *copy_string(Arena *arena, const json_t *value)
{
    return json_is_string(value) ? arena_text(arena, json_string_value(value), json_string_length(value)) : NULL;
}

static bool read_words(Arena *arena, const json_t *entry, StringList *words, Error *error)
{
    const json_t *arguments = json_object_get(entry, "arguments"), *command = json_object_get(entry, "command");
    for (size_t i = 0; i < json_array_size(arguments); i++) {
        const char *word = copy_string(arena, json_array_get(arguments, i));
        if (!word) return error_set(error, "has an argument that is not a string");
        LIST_PUSH(arena, *words, word);
    }
    if (!words->count && json_is_string(command) && !flags_split(arena, json_string_value(command), words))
        return error_set(error, "has a command in which a quote is not closed");
    return words->count || error_set(error, "has neither \"command\" nor \"arguments\"");
}

// Launchers such as `ccache`, `env X=1` and `cmake -E env` come before the compiler, and the flags after it.
static uint32_t find_compiler(StringList words, const char *file)
{
    uint32_t last = 0;
    for (uint32_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (string_equals(word, "-E") && string_equals(path_name(words.items[last]), "cmake")) continue;
        if (*word == '-' || *word == '@' || string_equals(path_name(word), path_name(file))) break;
        if (strchr(word, '=')) continue;
        last = i;
        if (strstr(path_name(word), "nvcc") || strstr(path_name(word), "clang")) break;
    }
    return last;
}

const char *host_language_of(const char *path)
{
    static const char *const CPP_EXTENSIONS[] = {".cpp", ".cc", ".cxx", ".c++", ".C", NULL};
    return string_ends_with(path, ".c") ? "c" : path_has_any_extension(path, CPP_EXTENSIONS) ? "c++" : NULL;
}

// Returns false for one that is none of CUDA, C and C++.
static bool find_language(Arena *arena, Unit *unit)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    BuildFlags flags;
    Error ignored;
    // Flags that cannot be read are reported when the unit is opened.
    (void)flags_read(&scratch, unit->flags, unit->directory, compiler_takes_clang_flags(unit->compiler), &flags,
                     &ignored);
    const char *language = flags.language;
    if (!language) language = path_has_extension(unit->path, ".cu") ? "cu" : host_language_of(unit->path);
    if (!language) language = "";
    // g++ takes a .c file for C++.
    if (!flags.language && string_equals(language, "c") && strstr(path_name(unit->compiler), "++")) language = "c++";
    bool is_cuda = string_equals(language, "cu") || string_equals(language, "cuda");
    unit->host_language = string_equals(language, "c") ? "c" : string_equals(language, "c++") ? "c++" : NULL;
    arena_release(&scratch);
    return is_cuda || unit->host_language;
}

// Ninja gives a phony step an empty command. A link step's file is its first object.
static bool is_phony_or_link(const json_t *entry, const char *file)
{
    static const char *const LINKED[] = {".o", ".obj", ".a", ".so", NULL};
    const char *command = json_string_value(json_object_get(entry, "command"));
    return (command && !*command && !json_object_get(entry, "arguments")) || path_has_any_extension(file, LINKED);
}

static bool is_separator(const char *word)
{
    return string_equals(word, "&&") || string_equals(word, "||") || string_equals(word, ";");
}

// Whether the words run a compiler, and not a tool that only reads the file.
static bool runs_compiler(StringList words, const char *file)
{
    static const char *const COMPILING[] = {"-c", "--compile", "-dc", "--device-c", NULL};
    const char *program = path_name(words.items[find_compiler(words, file)]);
    if (strstr(program, "nvcc")) return true;
    for (uint32_t i = 1; i < words.count; i++)
        if (string_is_among(words.items[i], COMPILING) || *words.items[i] == '@' ||
            string_after(words.items[i], "--cuda") || string_after(words.items[i], "--offload-arch"))
            return true;
    return false;
}

static bool names_file(StringList words, const char *file)
{
    for (uint32_t i = 0; i < words.count; i++)
        if (string_equals(path_name(words.items[i]), path_name(file)) || *words.items[i] == '@') return true;
    return false;
}

// Ninja lists every step of a build, each as a line for the shell, such as `cd sub && nvcc -c k.cu && touch done`.
// Returns the command in it that compiles the file, or no words.
static StringList compiling_command(Arena *arena, StringList words, const char *file, const char **directory)
{
    for (uint32_t start = 0, end; start < words.count; start = end + 1) {
        for (end = start; end < words.count && !is_separator(words.items[end]);) end++;
        StringList command = {words.items + start, end - start, end - start};
        if (command.count == 2 && string_equals(command.items[0], "cd"))
            *directory = path_join(arena, *directory, command.items[1]);
        else if (command.count && (command.count == words.count || names_file(command, file)) &&
                 runs_compiler(command, file))
            return command;
    }
    return (StringList){0};
}

static bool read_entry(Arena *arena, const char *path, const json_t *entry, UnitList *units, Error *error)
{
    const char *file = copy_string(arena, json_object_get(entry, "file"));
    const char *directory = copy_string(arena, json_object_get(entry, "directory"));
    if (!file || !directory) return error_set(error, "has no \"%s\"", file ? "directory" : "file");
    if (is_phony_or_link(entry, file)) return true;
    StringList words = {0};
    if (!read_words(arena, entry, &words, error)) return false;
    directory = path_join(arena, path_folder(arena, path), directory);
    const char *source = path_for_user(arena, path_join(arena, directory, file));
    if (json_object_get(entry, "output")) words = compiling_command(arena, words, file, &directory);
    if (!words.count) return true;
    uint32_t compiler = find_compiler(words, file);
    Unit unit = {.kind = UNIT_SOURCE, .directory = directory, .compiler = words.items[compiler], .is_listed = true};
    unit.path = source;
    for (uint32_t i = compiler + 1; i < words.count; i++)
        if (!string_equals(words.items[i], file)) LIST_PUSH(arena, unit.flags, words.items[i]);
    if (!find_language(arena, &unit)) return true;
    const char *resolved = path_resolve(arena, directory);
    if (resolved) {
        unit.directory = resolved;
    } else if (!unit.host_language) {
        unit.kind = UNIT_UNREADABLE;
        unit.problem = arena_format(arena, "%s compiles it in %s, which does not exist", path, directory);
    }
    LIST_PUSH(arena, *units, unit);
    return true;
}

void units_add_unreadable(Arena *arena, const char *path, const char *problem, UnitList *units)
{
    LIST_PUSH(arena, *units,
              (Unit){.kind = UNIT_UNREADABLE, .path = path, .problem = arena_format(arena, "%s", problem)});
}

static void read_entries(Arena *arena, const char *path, const json_t *entries, UnitList *units)
{
    uint32_t count_before = units->count;
    Error error;
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (!read_entry(arena, path, json_array_get(entries, i), units, &error))
            units_add_unreadable(arena, path, arena_format(arena, "entry %zu %s", i + 1, error.message), units);
    UnitGroup *group = ARENA_NEW(arena, UnitGroup, 1);
    bool has_input = false;
    group->is_whole = true;
    for (uint32_t i = count_before; i < units->count; i++) {
        Unit *unit = &units->items[i];
        has_input |= !unit->host_language;
        if (unit->kind == UNIT_SOURCE)
            unit->group = group;
        else
            group->is_whole = false;
    }
    if (has_input) return;
    units->count = count_before;
    units_add_unreadable(arena, path,
                         json_is_array(entries) ? "has no entry that compiles CUDA"
                                                : "is not a compilation database, which is a list of commands",
                         units);
}

static bool ask_ninja(Arena *arena, const char *path, Bytes *database, Error *error)
{
    const char *ninja = process_find_program(arena, "ninja");
    if (!ninja)
        return error_set(error, "only ninja can list its commands, and there is none on PATH; activate the environment "
                                "that it was built in, or install ninja");
    Command command = {.directory = path_folder(arena, path)};
    STRINGS_ADD(arena, command.arguments, ninja, "-f", path_name(path), "-t", "compdb", "-x");
    ProcessResult result;
    if (!process_run(arena, &command, &result, error)) return false;
    const char *text = result.output.data;
    if (result.status) return error_set(error, "ninja cannot read it: %.*s", (int)strcspn(text, "\n"), text);
    while (string_after(text, "ninja: ") && strchr(text, '\n')) text = strchr(text, '\n') + 1; // its warnings
    *database = (Bytes){text, strlen(text)};
    return true;
}

// The error does not name the file.
static json_t *load_entries(Arena *arena, const char *path, Error *error)
{
    Bytes text = {0};
    if (path_has_extension(path, ".ninja")) {
        if (!ask_ninja(arena, path, &text, error)) return NULL;
    } else if (!file_read(arena, path, &text, error)) {
        error_set(error, "%s", error->message + strlen(path) + strlen(": "));
        return NULL;
    }
    text = bytes_without_bom(text);
    json_error_t fault;
    json_t *entries = json_loadb(text.data, text.length, 0, &fault);
    if (!entries) error_set(error, "line %d is not valid JSON: %s", fault.line, fault.text);
    return entries;
}

void database_read(Arena *arena, const char *path, UnitList *units)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    Error error;
    json_t *entries = load_entries(&scratch, path, &error);
    arena_release(&scratch);
    if (entries)
        read_entries(arena, path, entries, units);
    else
        units_add_unreadable(arena, path, error.message, units);
    json_decref(entries);
}
