// Expands what the user names into units.
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/names.h"
#include "front/load/binary.h"
#include "front/load/database.h"
#include "front/load/source.h"
#include "front/load/torch.h"

static const char *const SOURCE_EXTENSIONS[] = {".cu", ".cuh", ".cpp", ".cc", ".cxx", ".c", ".h", ".hpp", NULL};
static const char *const HEADER_EXTENSIONS[] = {".cuh", ".h", ".hpp", NULL};
static const char *const BINARY_EXTENSIONS[] = {".o", ".a", ".so", ".fatbin", ".whl", NULL};

// libcudart.so.13 too.
static bool has_binary_name(const char *path)
{
    const char *version = strstr(path_name(path), ".so.");
    if (version && !version[strlen(".so.") + strspn(version + strlen(".so."), "0123456789.")]) return true;
    return path_has_any_extension(path, BINARY_EXTENSIONS);
}

static void add_named_file(Arena *arena, const char *path, bool is_pipe, UnitList *units)
{
    if (path_has_extension(path, ".json") || path_has_extension(path, ".ninja"))
        database_read(arena, path, units);
    else if (path_has_any_extension(path, SOURCE_EXTENSIONS))
        LIST_PUSH(arena, *units, (Unit){.kind = UNIT_SOURCE, .path = path});
    else if (is_pipe || path_has_extension(path, ".ptx"))
        LIST_PUSH(arena, *units, (Unit){.kind = UNIT_PTX, .path = path});
    else if (has_binary_name(path) || binary_is_recognised(path))
        LIST_PUSH(arena, *units, (Unit){.kind = UNIT_BINARY, .path = path});
    else
        units_add_unreadable(arena, path,
                             "is not a .cu or .ptx file, a compilation database, or a binary with CUDA code", units);
}

static void add_listed_file(Arena *arena, const char *path, UnitList *units)
{
    Unit unit = {.path = path, .is_listed = true};
    if (path_has_extension(path, ".cu"))
        unit.kind = UNIT_SOURCE;
    else if (path_has_extension(path, ".ptx"))
        unit.kind = UNIT_PTX;
    else if (has_binary_name(path) && binary_is_recognised(path))
        unit.kind = UNIT_BINARY;
    else
        return;
    LIST_PUSH(arena, *units, unit);
}

// Hidden entries, and CMake's own trial programs, are left out.
static int is_wanted(const struct dirent *entry)
{
    return *entry->d_name != '.' && !string_equals(entry->d_name, "CMakeFiles");
}

// Bytewise and backward, since they go on a stack.
static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*b)->d_name, (*a)->d_name);
}

static void push_entries(Arena *arena, const char *folder, StringList *pending, UnitList *units)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_wanted, compare_entries);
    if (count < 0) {
        units_add_unreadable(arena, folder, strerror(errno), units);
        return;
    }
    for (int i = 0; i < count; i++) {
        LIST_PUSH(arena, *pending, path_join(arena, folder, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
}

// The next entry that is no folder, or NULL. Links to folders are not followed, so the walk ends.
static const char *next_file(Arena *arena, StringList *pending, UnitList *units)
{
    while (pending->count) {
        const char *path = pending->items[--pending->count];
        struct stat status;
        if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode)) return path;
        push_entries(arena, path, pending, units);
    }
    return NULL;
}

StringList folders_headers(Arena *arena, StringList inputs)
{
    StringList headers = {0}, pending = {0};
    UnitList unreadable = {0}; // which units_expand reports
    for (uint32_t i = 0; i < inputs.count; i++) {
        if (file_exists(path_join(arena, inputs.items[i], DATABASE_NAME))) continue;
        push_entries(arena, inputs.items[i], &pending, &unreadable);
        for (const char *path; (path = next_file(arena, &pending, &unreadable));)
            if (path_has_any_extension(path, HEADER_EXTENSIONS)) LIST_PUSH(arena, headers, path);
    }
    return headers;
}

static void add_folder(Arena *arena, const char *folder, UnitList *units)
{
    const char *database = path_join(arena, folder, DATABASE_NAME);
    if (file_exists(database)) {
        database_read(arena, database, units);
        return;
    }
    UnitList found = {0};
    StringList pending = {0}, torch_builds = {0};
    push_entries(arena, folder, &pending, &found);
    for (const char *path; (path = next_file(arena, &pending, &found));) {
        if (string_equals(path_name(path), NINJA_NAME) && torch_is_build(arena, path))
            LIST_PUSH(arena, torch_builds, path);
        else if (file_exists(path))
            add_listed_file(arena, path, &found);
    }
    if (torch_builds.count) found = torch_prefer_builds(arena, torch_builds, found);
    const char *other_build = path_join(arena, folder, NINJA_NAME);
    if (!found.count && file_exists(other_build)) database_read(arena, other_build, &found);
    for (uint32_t i = 0; i < found.count; i++) LIST_PUSH(arena, *units, found.items[i]);
    if (!found.count)
        units_add_unreadable(arena, folder, "holds no .cu or .ptx file, library, " NINJA_NAME " or " DATABASE_NAME,
                             units);
}

static void add_input(Arena *arena, const char *path, UnitList *units)
{
    struct stat status;
    if (stat(path, &status) != 0)
        units_add_unreadable(arena, path, strerror(errno), units);
    else if (S_ISDIR(status.st_mode))
        add_folder(arena, path, units);
    else if (S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode))
        add_named_file(arena, path, S_ISFIFO(status.st_mode), units);
    else
        units_add_unreadable(arena, path, "is not a file or a folder", units);
}

// A build may compile one file twice with different macros, and then both count.
static const char *unit_key(Arena *arena, const Unit *unit)
{
    const char *resolved = path_resolve(arena, unit->path);
    const char *variant = unit->kind == UNIT_UNREADABLE ? unit->problem : "";
    if (unit->kind == UNIT_SOURCE && unit->compiler) variant = unit_identity(arena, unit);
    return arena_format(arena, "%s\n%s", resolved ? resolved : unit->path, variant);
}

// If torch cannot be asked, each source that needs it gives way to the same error, which is then shown once.
static void add_torch_flags(Arena *arena, UnitList *units, const LoadOptions *options)
{
    StringList flags = {0};
    Error error;
    bool is_asked = false, is_answered = false;
    FOR_EACH (unit, *units) {
        if (unit->kind != UNIT_SOURCE || unit->compiler) continue; // a source that a build lists has its flags already
        if (!is_asked) is_answered = torch_flags(arena, options, &flags, &error);
        is_asked = true;
        if (is_answered)
            strings_append(arena, &unit->flags, flags);
        else
            *unit = (Unit){UNIT_UNREADABLE, "--torch", .problem = arena_format(arena, "%s", error.message)};
    }
}

static bool is_named_source(const Unit *unit)
{
    return unit->kind == UNIT_SOURCE && !unit->is_listed;
}

static bool has_kernel_or_launch(Arena *arena, const char *path)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    bool has_one = text_has_kernel_or_launch(file_contents(&scratch, path));
    arena_release(&scratch);
    return has_one;
}

// The sources that the user names may call each other. Beside a .cu file, a C or C++ one is what its name says, unless
// its text or -x shows that it is CUDA.
static void group_named_sources(Arena *arena, UnitList units, StringList flags)
{
    BuildFlags read;
    Error ignored; // shows when a unit is opened
    (void)flags_read(arena, flags, NULL, false, &read, &ignored);
    bool has_cuda_file = false;
    FOR_EACH (unit, units) has_cuda_file |= is_named_source(unit) && path_has_extension(unit->path, ".cu");
    UnitGroup *group = ARENA_NEW(arena, UnitGroup, 1);
    FOR_EACH (unit, units) {
        if (!is_named_source(unit)) continue;
        unit->group = group;
        const char *language = has_cuda_file && !read.language ? host_language_of(unit->path) : NULL;
        if (language && !has_kernel_or_launch(arena, unit->path)) unit->host_language = language;
    }
}

static void apply_options(Arena *arena, Unit *unit, const LoadOptions *options)
{
    unit->arch = options->arch;
    bool takes_nvcc_flags = !unit->host_language || !compiler_takes_clang_flags(unit->compiler);
    if (unit->kind == UNIT_SOURCE && takes_nvcc_flags) strings_append(arena, &unit->flags, options->flags);
}

UnitList units_expand(Arena *arena, StringList inputs, const LoadOptions *options)
{
    UnitList found = {0}, units = {0};
    for (uint32_t i = 0; i < inputs.count; i++) add_input(arena, inputs.items[i], &found);
    group_named_sources(arena, found, options->flags);
    if (options->asks_torch) add_torch_flags(arena, &found, options);
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    NameTable *seen = NULL;
    FOR_EACH (unit, found) {
        apply_options(arena, unit, options);
        // A build's member counts even if another input has it too. To compare its C and C++ sources would be slow.
        bool is_new = (unit->host_language && unit->is_listed) || names_add(&scratch, &seen, unit_key(&scratch, unit));
        if (unit->group && (is_new || unit->is_listed)) {
            unit->member = unit->group->members.count;
            LIST_PUSH(arena, unit->group->members, *unit);
        }
        if (is_new && !unit->host_language) LIST_PUSH(arena, units, *unit);
    }
    arena_release(&scratch);
    return units;
}
