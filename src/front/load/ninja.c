#include "front/load/ninja.h"

#include "base/names.h"
#include "base/process.h"
#include "front/load/database.h"

// setup.py compiles in build/temp.PLATFORM, and links in build/lib.PLATFORM.
static bool is_setup_folder(const char *folder)
{
    return folder && string_after(path_name(folder), "temp.");
}

static const char *build_folder(Arena *arena, const char *build)
{
    return path_resolve(arena, path_folder(arena, build));
}

bool ninja_is_torch_build(Arena *arena, const char *path)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    Bytes text;
    Error unread;
    bool is_torch = file_exists(path) && file_read(&scratch, path, &text, &unread) &&
                    (bytes_contain(text, "cuda_post_cflags =") ||
                     (bytes_contain(text, ": CUDA_COMPILER_") && is_setup_folder(build_folder(&scratch, path))));
    arena_release(&scratch);
    return is_torch;
}

static bool list_commands(Arena *arena, const char *path, Bytes *database, Error *error)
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

void ninja_read(Arena *arena, const char *path, UnitList *units)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    Bytes database = {0};
    Error error;
    if (list_commands(&scratch, path, &database, &error))
        database_parse(arena, path, database, units);
    else
        LIST_PUSH(arena, *units, unit_unreadable(arena, path, error.message));
    arena_release(&scratch);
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

UnitList ninja_prefer_builds(Arena *arena, StringList builds, UnitList walked)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    UnitList units = {0};
    NameTable *covered = NULL, *libraries = NULL; // the latter by name, since `--inplace` copies them
    for (uint32_t i = 0; i < builds.count; i++) {
        ninja_read(arena, builds.items[i], &units);
        const char *folder = build_folder(&scratch, builds.items[i]);
        for (const Unit *unit = walked.items; folder && unit < walked.items + walked.count; unit++) {
            if (is_linked_in(&scratch, unit->path, folder)) names_add(&scratch, &libraries, path_name(unit->path));
            // A source in there counts only if the build compiles it: CMake fetches whole projects.
            if (unit->kind == UNIT_SOURCE && path_is_inside(&scratch, unit->path, folder))
                add_path(&scratch, &covered, unit->path);
        }
    }
    for (const Unit *unit = units.items; unit < units.items + units.count; unit++) {
        add_path(&scratch, &covered, unit->path);
        for (uint32_t i = 1; i < unit->flags.count; i++)
            if (string_equals(unit->flags.items[i - 1], "-o"))
                add_path(&scratch, &covered, path_join(&scratch, unit->directory, unit->flags.items[i]));
    }
    // setup.py writes build.ninja anew for each extension, so all but the last are left only as objects. Those stay.
    for (const Unit *unit = walked.items; unit < walked.items + walked.count; unit++)
        if (!holds(covered, path_resolve(&scratch, unit->path)) && !holds(libraries, path_name(unit->path)))
            LIST_PUSH(arena, units, *unit);
    arena_release(&scratch);
    return units;
}
