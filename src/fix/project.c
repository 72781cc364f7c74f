#include "fix/project.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/output.h"
#include "front/load/recipe.h"
#include "ir/code/place.h"

// The folders whose files may be edited: the current one, and each input's.
static StringList editable_folders(Arena *arena, StringList inputs)
{
    StringList folders = {0};
    STRINGS_ADD(arena, folders, path_resolve(arena, "."));
    for (uint32_t i = 0; i < inputs.count; i++) {
        const char *resolved = path_resolve(arena, inputs.items[i]);
        if (!resolved) continue;
        bool is_file = file_exists(resolved);
        STRINGS_ADD(arena, folders, is_file ? path_folder(arena, resolved) : resolved);
        if (is_file) STRINGS_ADD(arena, folders, path_resolve(arena, path_folder(arena, inputs.items[i])));
    }
    return folders;
}

static bool is_in_any(const char *path, StringList folders)
{
    for (uint32_t i = 0; i < folders.count; i++) {
        const char *rest = string_after(path, folders.items[i]);
        if (rest && (*rest == '/' || rest[-1] == '/')) return true;
    }
    return false;
}

// A virtual environment, with torch's headers or a whole toolkit in it, often lies inside a project's folder.
static bool is_users_own(const char *path, StringList folders, StringList toolkits)
{
    return is_in_any(path, folders) && !is_in_any(path, toolkits) && !place_is_in_toolkit(path) &&
           fnmatch("*/lib*/python*/*-packages/*", path, 0) != 0;
}

static StringList toolkit_folders(Arena *arena, StringList files)
{
    StringList folders = {0};
    FOR_EACH_POINTER (path, files) {
        const char *real = string_equals(path_name(path), "cuda_runtime_api.h") ? path_resolve(arena, path) : NULL;
        if (real) STRINGS_ADD(arena, folders, path_folder(arena, real));
    }
    return folders;
}

static uint32_t add_file(Arena *arena, ProjectFiles *project, const char *path, bool is_editable)
{
    uint32_t index = names_find(project->paths, path, strlen(path));
    ProjectFile file = {.path = path, .is_editable = is_editable && access(path, W_OK) == 0};
    Error unread;
    if (index != NO_INDEX || !file_exists(path) || !file_read(arena, path, &file.bytes, &unread)) return index;
    file.text_start = (uint32_t)(bytes_without_bom(file.bytes).data - file.bytes.data);
    file.source = source_read(arena, path_for_user(arena, path));
    // Such as a file that is too large to be read as text.
    file.is_editable &=
        file.text_start + file.source.length == file.bytes.length && !memchr(file.bytes.data, 0, file.bytes.length);
    *names_slot(arena, &project->paths, path, strlen(path)) = project->files.count;
    LIST_PUSH(arena, project->files, file);
    return project->files.count - 1;
}

typedef struct {
    Arena *arena;
    const CheckOptions *options;
    StringList folders; // whose files may be edited
    ProjectFiles project;
} ProjectReader;

static ExtentList add_source_files(ProjectReader *reader, const char *source, StringList files_read)
{
    Arena *arena = reader->arena;
    StringList toolkits = toolkit_folders(arena, files_read), paths = {0};
    char path[PATH_MAX];
    STRINGS_ADD(arena, paths, source);
    FOR_EACH_POINTER (named, files_read)
        if (realpath(named, path) && is_users_own(path, reader->folders, toolkits))
            STRINGS_ADD(arena, paths, arena_format(arena, "%s", path));
    qsort(paths.items, paths.count, sizeof *paths.items, string_compare);
    ExtentList code = {0};
    for (uint32_t i = 0; i < paths.count; i++) {
        const char *own = paths.items[i];
        if (i && string_equals(own, paths.items[i - 1])) continue;
        bool is_editable =
            is_users_own(own, reader->folders, toolkits) && !options_exclude(arena, reader->options, own);
        uint32_t index = add_file(arena, &reader->project, own, is_editable);
        if (index != NO_INDEX) LIST_PUSH(arena, code, (Extent){index, 0, UINT32_MAX});
    }
    return code;
}

static ExtentList add_triton_functions(ProjectReader *reader, RecipeFunctionList functions)
{
    Arena *arena = reader->arena;
    ExtentList code = {0};
    FOR_EACH (function, functions) {
        const char *path = path_resolve(arena, function->file);
        if (!path) continue;
        bool is_editable =
            is_users_own(path, reader->folders, (StringList){0}) && !options_exclude(arena, reader->options, path);
        uint32_t index = add_file(arena, &reader->project, path, is_editable);
        if (index == NO_INDEX) continue;
        Span span = source_function(&reader->project.files.items[index].source, function->line);
        LIST_PUSH(arena, code, (Extent){index, span.start, span.end});
    }
    return code;
}

ProjectFiles project_files_read(Arena *arena, StringList inputs, UnitList units, const StringList *files_read,
                                const CheckOptions *options, struct timespec checked_at)
{
    ProjectReader reader = {
        arena, options, editable_folders(arena, inputs),
        .project = {.code_of_unit = ARENA_NEW(arena, ExtentList, units.count), .checked_at = checked_at}};
    for (uint32_t u = 0; u < units.count; u++) {
        const Unit *unit = &units.items[u];
        const char *source = unit->kind == UNIT_SOURCE ? path_resolve(arena, unit->path) : NULL;
        reader.project.code_of_unit[u] = source ? add_source_files(&reader, source, files_read[u])
                                                : add_triton_functions(&reader, recipe_functions(arena, unit));
    }
    return reader.project;
}

uint32_t project_file_index(const ProjectFiles *project, const char *path)
{
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? names_find(project->paths, resolved, strlen(resolved)) : NO_INDEX;
}

Bytes project_file_edited(Arena *arena, const ProjectFiles *project, uint32_t file, TextEditList edits)
{
    const ProjectFile *own = &project->files.items[file];
    if (!edits_touch_file(edits, file)) return own->bytes;
    const char *text =
        edits_apply(arena, edits, own->bytes.data + own->text_start, (Extent){file, 0, own->source.length});
    text = arena_format(arena, "%.*s%s", (int)own->text_start, own->bytes.data, text);
    return (Bytes){text, strlen(text)};
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

// Its bytes were read after the first check, so only its time tells of a change during that. A time in the future
// comes from another machine's clock, and tells nothing.
static bool is_unchanged(Arena *arena, const ProjectFiles *project, const ProjectFile *file, Error *error)
{
    Bytes bytes;
    struct stat status;
    struct timespec now;
    if (!file_read(arena, file->path, &bytes, error)) return false;
    clock_gettime(CLOCK_REALTIME, &now);
    bool is_touched = stat(file->path, &status) != 0 ||
                      (is_later(status.st_mtim, project->checked_at) && !is_later(status.st_mtim, now));
    return (!is_touched && bytes.length == file->bytes.length &&
            memcmp(bytes.data, file->bytes.data, bytes.length) == 0) ||
           error_set(error, "%s: changed while it was being checked", file->source.path);
}

static bool prepare_output(Output *output, const ProjectFile *file, Bytes bytes, Error *error)
{
    if (!output_open(output, file->path, error)) return false;
    (void)fwrite(bytes.data, 1, bytes.length, output->stream);
    return output_finish(output, error);
}

bool project_files_write(Arena *arena, const ProjectFiles *project, TextEditList edits, Error *error)
{
    LIST(Output *) outputs = {0};
    bool is_ready = true;
    for (uint32_t i = 0; i < project->files.count && is_ready; i++) {
        if (!edits_touch_file(edits, i)) continue;
        Output *output = ARENA_NEW(arena, Output, 1);
        is_ready =
            prepare_output(output, &project->files.items[i], project_file_edited(arena, project, i, edits), error);
        if (is_ready) LIST_PUSH(arena, outputs, output);
    }
    for (uint32_t i = 0; i < project->files.count && is_ready; i++)
        is_ready = !edits_touch_file(edits, i) || is_unchanged(arena, project, &project->files.items[i], error);
    if (!is_ready) error_set(error, "%s; no file was changed", error->message);
    while (outputs.count--) {
        if (is_ready)
            is_ready = output_place(outputs.items[outputs.count], error);
        else
            output_discard(outputs.items[outputs.count]);
    }
    return is_ready;
}
