#include "driver/basis.h"

#include <xxhash.h>

#include "base/digest.h"
#include "driver/examine.h"
#include "report/names.h"

// A finding shows fewer lines than this on each side of its own.
enum { SHOWN_LINES = 4 };

static uint64_t hash_span(const char *text, Span span, uint64_t seed)
{
    while (span.end > span.start && (text[span.end - 1] == ' ' || text[span.end - 1] == '\t')) span.end--;
    return XXH3_64bits_withSeed(text + span.start, span.end - span.start, seed);
}

static void mark_assumed_lines(CommentList comments, const SourceFile *file, bool *is_assumed)
{
    for (const Comment *comment = comments.items; comment && comment < comments.items + comments.count; comment++) {
        if (comment->file != file || !comment->is_assumption) continue;
        for (uint32_t line = comment->line; line <= source_line_at(file, comment->span.end); line++)
            is_assumed[line] = true;
    }
}

static uint64_t hash_file(Arena *arena, const Subject *subject, const SourceFile *file, uint64_t hash)
{
    bool *is_assumed = ARENA_NEW(arena, bool, (size_t)file->line_starts.count + 1);
    mark_assumed_lines(subject->comments, file, is_assumed);
    mark_assumed_lines(subject->stray_comments, file, is_assumed);
    for (uint32_t line = 1; line <= file->line_starts.count; line++)
        hash = hash_span(is_assumed[line] ? file->code : file->text, source_line(file, line), hash);
    return hash;
}

const char *basis_of_module(Arena *arena, const Subject *subject)
{
    StringList parts = {0};
    STRINGS_ADD(arena, parts, subject->module.name, arch_name(arena, subject->module.target));
    for (const ModuleFile *file = subject->files; file < subject->files + subject->file_count; file++)
        STRINGS_ADD(arena, parts, file->source.path,
                    wide_text(hash_file(arena, subject, &file->source, file->is_excluded)).text);
    // One of these may share its line with an assumption.
    for (uint32_t i = 0; i < subject->comments.count; i++) {
        const Comment *comment = &subject->comments.items[i];
        if (comment->is_assumption || comment->problem) continue;
        STRINGS_ADD(arena, parts, comment_origin(arena, comment), comment->text);
        strings_append(arena, &parts, comment->rules);
    }
    return digest_of_text(arena, strings_join(arena, parts, "\n"));
}

// The file that a finding is in, or NULL.
static const SourceFile *file_of(const Subject *subject, const json_t *finding)
{
    const SourceFile *found = NULL;
    for (uint32_t i = 0; i < subject->file_count && !found && has_text(finding, "file"); i++) {
        json_t *path = text_value(subject->files[i].source.path);
        if (json_equal(path, json_object_get(finding, "file"))) found = &subject->files[i].source;
        json_decref(path);
    }
    return found;
}

static uint64_t hash_shown_lines(const Subject *subject, const json_t *finding, uint64_t hash)
{
    const SourceFile *file = file_of(subject, finding);
    uint32_t middle = (uint32_t)get_number(finding, "line"), first = middle > SHOWN_LINES ? middle - SHOWN_LINES : 1;
    for (uint32_t line = first; file && line <= middle + SHOWN_LINES; line++) {
        Span span = source_line(file, line);
        hash = XXH3_64bits_withSeed(file->text + span.start, span.end - span.start, hash);
    }
    return hash;
}

// `assumed` is from examine_assumptions.
static const char *digest_premises(Arena *arena, const json_t *entry, const Subject *subject, const char *module_basis,
                                   uint32_t kernel, const char *assumed)
{
    uint64_t shown = 0;
    FOR_EACH_ITEM (finding, json_object_get(entry, "findings")) shown = hash_shown_lines(subject, finding, shown);
    return digest_of_text(arena, arena_format(arena, "%s %s %s\n%s", module_basis,
                                              subject->module.kernels[kernel].symbol, wide_text(shown).text, assumed));
}

static const char *digest_patterns(Arena *arena, const json_t *basis, const CheckOptions *options)
{
    StringList parts = {0};
    for (uint32_t i = 0; i < options->assumptions.count; i++) {
        const KernelPattern *pattern = &options->assumptions.items[i];
        if (kernel_matches(arena, pattern->glob, get_text(basis, "symbol"), get_text(basis, "name")))
            STRINGS_ADD(arena, parts, pattern->origin, pattern->expression, pattern->must_match ? "must" : "may");
    }
    return digest_of_text(arena, strings_join(arena, parts, "\n"));
}

json_t *basis_examine(const Subject *subject, const char *module_basis, uint32_t kernel, json_t *earlier)
{
    Arena arena = {0};
    const char *assumed;
    json_t *entry = examine_assumptions(&arena, subject, kernel, &assumed), *basis = json_object();
    const char *premises = digest_premises(&arena, earlier, subject, module_basis, kernel, assumed);
    if (text_is(json_object_get(earlier, "basis"), "premises", premises)) {
        // An assumption about names that the kernel lacks changes only this.
        json_object_del(earlier, "lacking");
        json_object_update(entry, earlier);
    } else {
        json_decref(entry);
        entry = examine_kernel(subject, kernel);
        premises = digest_premises(&arena, entry, subject, module_basis, kernel, assumed);
    }
    put_text(basis, "symbol", subject->module.kernels[kernel].symbol);
    put_text(basis, "name", subject->module.kernels[kernel].name);
    put_text(basis, "patterns", digest_patterns(&arena, basis, subject->options));
    put_text(basis, "premises", premises);
    json_object_set_new(entry, "basis", basis);
    arena_release(&arena);
    return entry;
}

void basis_detach(json_t *entry)
{
    json_object_del(entry, "basis");
}

bool basis_holds_under(const json_t *entry, const CheckOptions *options)
{
    Arena arena = {0};
    const json_t *basis = json_object_get(entry, "basis");
    bool holds = !basis || text_is(basis, "patterns", digest_patterns(&arena, basis, options));
    arena_release(&arena);
    return holds;
}
