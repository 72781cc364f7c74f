#include "driver/basis.h"

#include <xxhash.h>

#include "base/digest.h"
#include "driver/examine.h"
#include "driver/launches.h"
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
    FOR_EACH (comment, comments) {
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
    FOR_EACH (comment, subject->comments) {
        if (comment->is_assumption || comment->problem) continue;
        STRINGS_ADD(arena, parts, comment_origin(arena, comment), comment->text);
        strings_append(arena, &parts, comment->rules);
    }
    return digest_of_text(arena, strings_join(arena, parts, "\n"));
}

// The file that a finding is in, or NULL.
static const SourceFile *file_of(Arena *arena, const Subject *subject, const ReportedFinding *finding)
{
    for (const ModuleFile *file = subject->files; file < subject->files + subject->file_count; file++)
        if (*finding->place.file && string_equals(valid_text(arena, file->source.path), finding->place.file))
            return &file->source;
    return NULL;
}

static uint64_t hash_shown_lines(Arena *arena, const Subject *subject, const ReportedFinding *finding, uint64_t hash)
{
    const SourceFile *file = file_of(arena, subject, finding);
    uint32_t middle = finding->place.line, first = middle > SHOWN_LINES ? middle - SHOWN_LINES : 1;
    for (uint32_t line = first; file && line <= middle + SHOWN_LINES; line++) {
        Span span = source_line(file, line);
        hash = XXH3_64bits_withSeed(file->text + span.start, span.end - span.start, hash);
    }
    return hash;
}

// `assumed` is from examine_assumptions.
static const char *digest_premises(Arena *arena, const Entry *entry, const Subject *subject, const char *module_basis,
                                   uint32_t kernel, const char *assumed)
{
    uint64_t shown = 0;
    FOR_EACH (finding, entry->findings) shown = hash_shown_lines(arena, subject, finding, shown);
    return digest_of_text(arena, arena_format(arena, "%s %s %s\n%s", module_basis,
                                              subject->module.kernels[kernel].symbol, wide_text(shown).text, assumed));
}

static const char *digest_patterns(Arena *arena, const EntryBasis *basis, const CheckOptions *options)
{
    StringList parts = {0};
    STRINGS_ADD(arena, parts, launches_digest(arena, options, basis->symbol));
    FOR_EACH (pattern, options->assumptions)
        if (kernel_matches(arena, pattern->glob, basis->symbol, basis->name))
            STRINGS_ADD(arena, parts, pattern->origin, pattern->expression, pattern->must_match ? "must" : "may");
    return digest_of_text(arena, strings_join(arena, parts, "\n"));
}

Entry *basis_examine(Arena *arena, const Subject *subject, const char *module_basis, uint32_t kernel,
                     const Entry *earlier)
{
    const char *assumed;
    NamedTextList lacking = examine_assumptions(arena, subject, kernel, &assumed);
    Entry *entry;
    if (earlier && earlier->basis &&
        string_equals(earlier->basis->premises,
                      digest_premises(arena, earlier, subject, module_basis, kernel, assumed))) {
        entry = arena_copy(arena, earlier, 1, sizeof *entry);
        entry->lacking = lacking; // an assumption about names that the kernel lacks changes only this
    } else {
        entry = examine_kernel(arena, subject, kernel);
    }
    EntryBasis *basis = entry->basis = ARENA_NEW(arena, EntryBasis, 1);
    basis->symbol = valid_text(arena, subject->module.kernels[kernel].symbol);
    basis->name = valid_text(arena, subject->module.kernels[kernel].name);
    basis->patterns = digest_patterns(arena, basis, subject->options);
    basis->premises = digest_premises(arena, entry, subject, module_basis, kernel, assumed);
    return entry;
}

bool basis_holds_under(const Entry *entry, const CheckOptions *options)
{
    Arena arena = {0};
    const EntryBasis *basis = entry->basis;
    bool holds = !basis || string_equals(basis->patterns, digest_patterns(&arena, basis, options));
    arena_release(&arena);
    return holds;
}
