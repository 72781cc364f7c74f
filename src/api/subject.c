#include "api/subject.h"

#include "base/file.h"
#include "code/place.h"
#include "ptx/module.h"
#include "report/division.h"
#include "report/finding.h"
#include "report/masks.h"

json_t *error_entry(const char *message)
{
    json_t *entry = json_object();
    put_text(entry, "error", message);
    return entry;
}

static SourceFile read_source(Arena *arena, const Subject *subject, const char *name)
{
    const CheckOptions *options = subject->options;
    if (options->source && string_equals(path_name(name), path_name(options->source_name)))
        return source_parse(arena, options->source_name, options->source, (uint32_t)strlen(options->source));
    return source_read(arena, module_source_path(arena, &subject->module, name));
}

static void add_file(Arena *arena, Subject *subject, const char *name)
{
    ModuleFile *file = &subject->files[subject->file_count++];
    file->name = name;
    file->source = read_source(arena, subject, name);
    file->is_excluded = options_exclude(arena, subject->options, file->source.path);
    if (!file->is_excluded) comments_collect(arena, &file->source, &subject->comments);
}

void subject_prepare(Arena *arena, Subject *subject, const PtxModule *unoptimised)
{
    const PtxModule *ptx = subject->module.ptx;
    uint32_t own = ptx ? ptx->files.count : 0, more = unoptimised ? unoptimised->files.count : 0;
    subject->file_count = 0;
    subject->files = ARENA_NEW(arena, ModuleFile, (size_t)own + more);
    for (uint32_t i = 0; i < own; i++) add_file(arena, subject, ptx->files.items[i].path);
    // The optimiser may have left no line of a small helper.
    for (uint32_t i = 0; i < more; i++) {
        const char *name = unoptimised->files.items[i].path;
        if (!place_is_in_toolkit(name) && !subject_file(subject, name)) add_file(arena, subject, name);
    }
}

const char *comment_origin(Arena *arena, const Comment *comment)
{
    return arena_format(arena, "%s:%u", comment->file->path, comment->line);
}

json_t *examine_module(Arena *arena, const Subject *subject)
{
    json_t *entry = json_object(), *comments = json_object();
    StringList problems = {0};
    for (uint32_t i = 0; i < subject->comments.count; i++) {
        const Comment *comment = &subject->comments.items[i];
        const char *origin = comment_origin(arena, comment);
        if (comment->problem)
            STRINGS_ADD(arena, problems, arena_format(arena, "%s: %s", origin, comment->problem));
        else
            json_object_set_new(comments, origin, unused_comment_json(arena, comment));
    }
    if (problems.count) put_text(entry, "error", strings_join(arena, problems, "\n"));
    if (json_object_size(comments)) json_object_set(entry, "comments", comments);
    json_decref(comments);
    return entry;
}

const ModuleFile *subject_file(const Subject *subject, const char *name)
{
    for (uint32_t i = 0; name && i < subject->file_count; i++)
        if (string_equals(subject->files[i].name, name)) return &subject->files[i];
    return NULL;
}

static uint32_t find_division(const void *subject, SourcePlace use, const char *divisor)
{
    const ModuleFile *file = subject_file(subject, use.file);
    return file ? source_find_division(&file->source, use.line, divisor) : 0;
}

DivisionFinder subject_division_finder(const Subject *subject)
{
    return (DivisionFinder){find_division, subject};
}

static StatementMasks find_masks(const void *subject, SourcePlace place)
{
    const ModuleFile *file = subject_file(subject, place.file);
    return file ? source_find_masks(&file->source, place.line, place.column) : (StatementMasks){0};
}

MaskReader subject_mask_reader(const Subject *subject)
{
    return (MaskReader){find_masks, subject};
}
