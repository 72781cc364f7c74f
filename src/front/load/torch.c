#include "front/load/torch.h"

#include <jansson.h>

#include "base/digest.h"
#include "front/load/database.h"
#include "front/load/python.h"
#include "front/toolkit/flags.h"

static const char SCRIPT[] = {
#include <torch_flags.py.inc>
};

static const char ANSWER_START[] = "\n{\"torch_flags\"";

// As with torch, the user's own flag of such a kind takes the place of torch's, which is the first here.
static const char *const OVERRIDES[][6] = {
    {"-gencode", "--generate-code", "-arch", "--gpu-architecture"},
    {"-std", "--std"},
    {"-ccbin", "--compiler-bindir"},
    {"-DTORCH_EXTENSION_NAME"},
};

static bool ask_python(Arena *arena, const LoadOptions *options, StringList *words, Error *error)
{
    const char *python = python_find(arena, "to ask for torch's flags", error);
    if (!python) return false;
    Command command = {0};
    STRINGS_ADD(arena, command.arguments, python, "-c", SCRIPT, options->cache_folder ? options->cache_folder : "",
                digest_of_text(arena, SCRIPT));
    ProcessResult result;
    if (!process_run(arena, &command, &result, error)) return false;
    // Importing torch may print warnings, before the answer or after it.
    const char *line = result.status ? NULL : strstr(result.output.data, ANSWER_START);
    json_t *answer = line ? json_loads(line, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    const char *text = json_string_value(json_object_get(answer, "torch_flags"));
    bool is_read = text && flags_split(arena, text, words);
    json_decref(answer);
    if (is_read) return true;
    StringList said = string_split(arena, result.output.data, "\r\n");
    return error_set(error,
                     "%s gave no flags: %s\nActivate the environment that the extension is built in, or set "
                     "CUWIDTH_PYTHON to its Python",
                     python, said.count ? said.items[said.count - 1] : "it printed nothing");
}

static bool is_flag(const char *word, const char *name)
{
    const char *rest = string_after(word, name);
    return rest && (!*rest || *rest == '=');
}

static bool is_overridden(const char *word, StringList own)
{
    for (size_t kind = 0; kind < COUNT_OF(OVERRIDES); kind++)
        for (const char *const *name = OVERRIDES[kind]; *name && is_flag(word, OVERRIDES[kind][0]); name++)
            for (uint32_t i = 0; i < own.count; i++)
                if (is_flag(own.items[i], *name)) return true;
    return false;
}

bool torch_flags(Arena *arena, const LoadOptions *options, StringList *flags, Error *error)
{
    StringList words = {0};
    if (!ask_python(arena, options, &words, error)) return false;
    for (uint32_t i = 0; i < words.count; i++)
        if (!is_overridden(words.items[i], options->flags))
            LIST_PUSH(arena, *flags, words.items[i]);
        else if (!strchr(words.items[i], '='))
            i++; // its value
    return true;
}

// setup.py compiles in build/temp.PLATFORM, and links in build/lib.PLATFORM.
static bool is_setup_folder(const char *folder)
{
    return folder && string_after(path_name(folder), "temp.");
}

static const char *build_folder(Arena *arena, const char *build)
{
    return path_resolve(arena, path_folder(arena, build));
}

bool torch_is_build(Arena *arena, const char *path)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    Bytes text = file_contents(&scratch, path);
    bool is_torch = bytes_contain(text, "cuda_post_cflags =") ||
                    (bytes_contain(text, ": CUDA_COMPILER_") && is_setup_folder(build_folder(&scratch, path)));
    arena_release(&scratch);
    return is_torch;
}

static void add_path(Arena *arena, NameTable **set, const char *path)
{
    const char *resolved = path_resolve(arena, path);
    if (resolved) names_add(arena, set, resolved);
}

static bool holds(const NameTable *set, const char *name)
{
    return name && names_has(set, name);
}

static bool is_linked_in(Arena *arena, const char *library, const char *folder)
{
    const char *resolved = path_resolve(arena, library);
    if (!resolved || !path_has_extension(library, ".so")) return false;
    return path_is_inside(arena, library, folder) ||
           (is_setup_folder(folder) && string_after(resolved, path_join(arena, path_folder(arena, folder), "lib.")));
}

UnitList torch_prefer_builds(Arena *arena, StringList builds, UnitList walked)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    UnitList units = {0};
    NameTable *covered = NULL, *libraries = NULL; // the latter by name, since `--inplace` copies them
    for (uint32_t i = 0; i < builds.count; i++) {
        database_read(arena, builds.items[i], &units);
        const char *folder = build_folder(&scratch, builds.items[i]);
        for (const Unit *unit = walked.items; folder && unit < walked.items + walked.count; unit++) {
            if (is_linked_in(&scratch, unit->path, folder)) names_add(&scratch, &libraries, path_name(unit->path));
            // A source in there counts only if the build compiles it: CMake fetches whole projects.
            if (unit->kind == UNIT_SOURCE && path_is_inside(&scratch, unit->path, folder))
                add_path(&scratch, &covered, unit->path);
        }
    }
    FOR_EACH (unit, units) {
        add_path(&scratch, &covered, unit->path);
        for (uint32_t i = 1; i < unit->flags.count; i++)
            if (string_equals(unit->flags.items[i - 1], "-o"))
                add_path(&scratch, &covered, path_join(&scratch, unit->directory, unit->flags.items[i]));
    }
    // setup.py writes build.ninja anew for each extension, so all but the last are left only as objects. Those stay.
    FOR_EACH (unit, walked)
        if (!holds(covered, path_resolve(&scratch, unit->path)) && !holds(libraries, path_name(unit->path)))
            LIST_PUSH(arena, units, *unit);
    arena_release(&scratch);
    return units;
}
