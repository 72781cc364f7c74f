#include "driver/subject.h"

#include "base/file.h"
#include "driver/host_reading.h"
#include "front/ptx/module.h"
#include "front/source/branches.h"
#include "front/source/division.h"
#include "front/source/masks.h"
#include "ir/code/place.h"
#include "report/rules.h"

// The file that a source without a name stands for, or NULL. Among the user's files, it is the first that cannot be
// read, or else the only one. Headers that it includes may come before it.
static const char *unnamed_source(Arena *arena, const LoadedModule *module)
{
    StringList own = {0};
    FOR_EACH (file, module->ptx->files)
        if (!place_is_in_toolkit(file->path)) STRINGS_ADD(arena, own, file->path);
    FOR_EACH_POINTER (name, own)
        if (own.count == 1 || !file_exists(module_source_path(arena, module, name))) return name;
    return NULL;
}

static SourceFile read_source(Arena *arena, const Subject *subject, const char *name)
{
    const CheckOptions *options = subject->options;
    const char *path = module_source_path(arena, &subject->module, name), *given = options->source_name;
    if (!options->source) return source_read(arena, path);
    bool is_given =
        given ? string_equals(path_name(name), path_name(given)) : name == unnamed_source(arena, &subject->module);
    if (!is_given) return source_read(arena, path);
    SourceFile source = source_parse(arena, given ? given : path, options->source, (uint32_t)strlen(options->source));
    source.lacks_headers = !strstr(source.code, "int64_t");
    return source;
}

static bool has_comment_in_state(CommentList comments, const Branches *branches, LineState state)
{
    for (uint32_t i = 0; i < comments.count; i++)
        if (branches_state(branches, comments.items[i].line) == state) return true;
    return false;
}

// Finds which #if branches were compiled. It runs the preprocessor again only if a comment's branch is still unknown.
static Branches find_compiled_branches(Arena *arena, const Subject *subject, const ModuleFile *file,
                                       CommentList comments)
{
    const LoadedModule *module = &subject->module;
    Branches branches = branches_find(arena, &file->source);
    uint32_t in_host = subject->host ? counter_find(&subject->host->files, file->name) : NO_INDEX;
    if (in_host != NO_INDEX) branches_mark(&branches, subject->host->lines.items[in_host]);
    if (has_comment_in_state(comments, &branches, LINE_PASSED_OVER) ||
        has_comment_in_state(comments, &branches, LINE_UNKNOWN))
        branches_mark(&branches, module_compiled_lines(arena, module, file->name, false));
    if (module_is_preprocessed(module) && has_comment_in_state(comments, &branches, LINE_UNKNOWN))
        branches_mark(&branches, module_compiled_lines(arena, module, file->name, true));
    return branches;
}

// A header that is included twice may take the comment's branch only once, and both copies of its code have one line.
static bool may_miss_a_copy(Arena *arena, const Subject *subject, const ModuleFile *file, const Branches *branches,
                            const Comment *comment)
{
    if (!module_is_preprocessed(&subject->module) || comment->first_line >= branches->of_line.count) return false;
    uint32_t own = branches->of_line.items[comment->line], around = branches->of_line.items[comment->first_line];
    while (around && around != own) around = branches->list.items[around].parent;
    if (around == own) return false;
    IndexList lines = module_compiled_lines(arena, &subject->module, file->name, false);
    uint32_t copies = 0;
    for (uint32_t i = 0; i < lines.count; i++)
        copies += lines.items[i] == comment->first_line && (!i || lines.items[i - 1] != comment->first_line);
    return copies > 1;
}

// Given only PTX, an #if branch without a `.loc` may or may not have been compiled. Its comments then do not count, and
// are reported as unused.
static void add_comments(Arena *arena, Subject *subject, const ModuleFile *file)
{
    CommentList found = {0};
    comments_collect(arena, &file->source, is_rule_name, &found);
    if (!found.count) return;
    Branches branches = find_compiled_branches(arena, subject, file, found);
    FOR_EACH (comment, found) {
        LineState state = branches_state(&branches, comment->line);
        if (state == LINE_COMPILED && !comment->is_left_over &&
            !may_miss_a_copy(arena, subject, file, &branches, comment))
            LIST_PUSH(arena, subject->comments, *comment);
        else if (state == LINE_COMPILED || (state != LINE_DISABLED && !module_is_preprocessed(&subject->module)))
            LIST_PUSH(arena, subject->stray_comments, *comment);
    }
}

static void add_file(Arena *arena, Subject *subject, const char *name)
{
    ModuleFile *file = &subject->files[subject->file_count++];
    file->name = name;
    file->source = read_source(arena, subject, name);
    file->is_excluded = options_exclude(arena, subject->options, file->source.path);
    if (!file->is_excluded) add_comments(arena, subject, file);
}

void subject_prepare(Arena *arena, Subject *subject, const PtxModule *unoptimised)
{
    const PtxModule *ptx = subject->module.ptx;
    uint32_t own = ptx ? ptx->files.count : 0, more = unoptimised ? unoptimised->files.count : 0;
    StringList in_host = subject->host ? subject->host->files.names : (StringList){0};
    subject->file_count = 0;
    subject->files = ARENA_NEW(arena, ModuleFile, (size_t)own + more + in_host.count);
    for (uint32_t i = 0; i < own; i++) add_file(arena, subject, ptx->files.items[i].path);
    // The optimiser may have left no line of a small helper.
    for (uint32_t i = 0; i < more; i++) {
        const char *name = unoptimised->files.items[i].path;
        if (!place_is_in_toolkit(name) && !subject_file(subject, name)) add_file(arena, subject, name);
    }
    FOR_EACH_POINTER (name, in_host)
        if (!subject_file(subject, name)) add_file(arena, subject, name);
}

const char *comment_origin(Arena *arena, const Comment *comment)
{
    return arena_format(arena, "%s:%u", comment->file->path, comment->line);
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
