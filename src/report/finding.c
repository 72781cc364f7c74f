#include "report/finding.h"

#include "front/source/site.h"
#include "report/fix.h"

enum { CONTEXT_LINES = 2, LONGEST_LINE_BYTES = 400, USUAL_BITS = 32 };

static uint32_t character_start(const SourceFile *file, uint32_t at)
{
    while (at && (file->text[at] & 0xC0) == 0x80) at--;
    return at;
}

// Generated code can have lines of any length. What is kept of one includes the focus.
static Span clipped_line(const SourceFile *file, uint32_t line, uint32_t focus)
{
    Span span = source_line(file, line);
    if (span.end - span.start <= LONGEST_LINE_BYTES) return span;
    if (focus > span.start + LONGEST_LINE_BYTES / 2) span.start = character_start(file, focus);
    if (span.end - span.start > LONGEST_LINE_BYTES) span.end = character_start(file, span.start + LONGEST_LINE_BYTES);
    return span;
}

static const char *span_text(Arena *arena, const SourceFile *file, Span span)
{
    size_t length = span.end > span.start ? span.end - span.start : 0;
    char *text = arena_text(arena, file->text + span.start, length);
    for (size_t i = 0; i < length; i++)
        if (!text[i]) text[i] = ' ';
    return text;
}

static Excerpt *read_excerpt(Arena *arena, const SourceFile *file, Span statement)
{
    uint32_t line = source_line_at(file, statement.start), first = line > CONTEXT_LINES ? line - CONTEXT_LINES : 1;
    Span shown = clipped_line(file, line, statement.start), code = source_line_code(file, line);
    Excerpt *excerpt = ARENA_NEW(arena, Excerpt, 1);
    excerpt->statement = source_squeezed(arena, file, statement);
    if (statement.end > code.end && statement.start < code.end) statement.end = code.end;
    if (statement.end > shown.end) statement.end = shown.end;
    StringList before = {0}, after = {0};
    for (uint32_t i = first; i < line; i++)
        STRINGS_ADD(arena, before, span_text(arena, file, clipped_line(file, i, 0)));
    STRINGS_ADD(arena, before, span_text(arena, file, (Span){shown.start, statement.start}));
    STRINGS_ADD(arena, after, span_text(arena, file, (Span){statement.end, shown.end}));
    for (uint32_t i = line + 1; i <= line + CONTEXT_LINES && i <= file->line_starts.count; i++)
        STRINGS_ADD(arena, after, span_text(arena, file, clipped_line(file, i, 0)));
    excerpt->before = strings_join(arena, before, "\n");
    excerpt->marked = span_text(arena, file, statement);
    excerpt->after = strings_join(arena, after, "\n");
    return excerpt;
}

ReportedPlace reported_place(const SourceFile *file, Location location)
{
    if (!file || !location.source.line) return (ReportedPlace){"", .ptx_line = location.ptx_line};
    return (ReportedPlace){file->path, location.source.line, location.source.column, location.ptx_line};
}

static void add_failure(Arena *arena, ReportedFinding *reported, const Finding *finding)
{
    if (finding->effect.exact != finding->effect.actual)
        reported->value = arena_format(arena, "is %s, should be %s", wide_text(finding->effect.actual).text,
                                       wide_text(finding->effect.exact).text);
    reported->workload = finding->workload;
    reported->workload_bytes = finding->workload ? finding->workload_bytes : 0;
    reported->oddity = finding->oddity;
    reported->strangeness = finding->strangeness;
    reported->host = host_describe(arena, finding);
    if (!finding->launch.grid[0]) {
        reported->launch = host_call_text(arena, reported->host);
        return;
    }
    reported->launch = witness_launch_text(arena, finding);
    reported->witness = ARENA_NEW(arena, ReportedWitness, 1);
    *reported->witness = witness_describe(arena, finding);
    reported->effect = witness_effect_text(arena, finding, reported->witness);
}

static ReportedSite *read_site(Arena *arena, const SourceFile *file, const Finding *finding)
{
    Arena scratch = {0};
    SourceSite site = site_at(&scratch, file, finding->location.source.line);
    ReportedSite *reported = schema_copy(arena, &SITE_SCHEMA,
                                         &(ReportedSite){.function = site.function,
                                                         .statements = site.statements,
                                                         .copy = site.copies > 1 ? site.copy : 0,
                                                         .copies = site.copies > 1 ? site.copies : 0,
                                                         .narrow = site.narrow_names,
                                                         .wide = site.wide_names,
                                                         .bits = finding->bits == USUAL_BITS ? 0 : finding->bits});
    arena_release(&scratch);
    return reported;
}

// All code of a kernel that a macro defines has the line of the call. NULL if the statement is no such call.
static const char *macro_called(Arena *arena, const SourceFile *file, Span statement)
{
    const char *name = file->code + statement.start;
    size_t length = strspn(name, MACRO_NAME_CHARACTERS);
    return length && name[length] == '(' && !file->is_python ? arena_text(arena, name, length) : NULL;
}

// Has only the fields that come from the source's text: the repair, the excerpt and the site.
static ReportedFinding read_source(Arena *arena, const Finding *finding, Dialect dialect, const SourceFile *file,
                                   Span statement)
{
    Fix fix = fix_suggest(arena, finding, dialect, file, statement);
    ReportedFinding reading = {.cause = fix.cause, .fix = fix.advice};
    FOR_EACH (edit, fix.edits) LIST_PUSH(arena, reading.edits, reported_edit(file, *edit));
    if (statement.start < statement.end) {
        reading.source = read_excerpt(arena, file, statement);
        reading.site = read_site(arena, file, finding);
    }
    return reading;
}

static ReportedFinding recall_source(Arena *arena, const Finding *finding, Dialect dialect, const SourceFile *file,
                                     Span statement, SourceMemo *memo)
{
    if (!file || finding->fix || dialect != DIALECT_PLAIN) return read_source(arena, finding, dialect, file, statement);
    const char *const *operands = finding->operands;
    const char *key =
        arena_format(arena, "%p %u %u %d %d %u %u %s\n%s", (const void *)file, finding->location.source.line,
                     statement.start, finding->rule, finding->culprit, finding->bits, finding->effect.access_bytes,
                     operands[0] ? operands[0] : "", operands[1] ? operands[1] : "");
    pthread_mutex_lock(&memo->lock);
    uint32_t position = names_find(memo->positions, key, strlen(key));
    const ReportedFinding *known = position == NO_INDEX ? NULL : memo->readings.items[position];
    pthread_mutex_unlock(&memo->lock);
    if (known) return *known;
    ReportedFinding reading = read_source(arena, finding, dialect, file, statement);
    pthread_mutex_lock(&memo->lock);
    *names_slot(&memo->arena, &memo->positions, key, strlen(key)) = memo->readings.count;
    LIST_PUSH(&memo->arena, memo->readings, schema_copy(&memo->arena, &FINDING_SCHEMA, &reading));
    pthread_mutex_unlock(&memo->lock);
    return reading;
}

ReportedFinding finding_describe(Arena *arena, const Finding *finding, const ReportedKernel *kernel,
                                 const SourceFile *file, SourceMemo *memo)
{
    const SourcePlace *place = &finding->location.source;
    Span statement = file ? source_statement(file, place->line, place->column) : (Span){0};
    Dialect dialect = dialect_of(kernel->symbol);
    ReportedFinding reported = recall_source(arena, finding, dialect, file, statement, memo);
    reported.rule = finding->rule;
    reported.level = finding->level;
    reported.kernel = kernel->symbol;
    reported.kernel_name = kernel->name;
    reported.declaration = kernel->declaration;
    reported.input = kernel->input;
    reported.target = kernel->target;
    reported.digest = kernel->digest;
    reported.place = reported_place(file, finding->location);
    // Numba gives every line column 1, and Warp gives the column in the C++ that it generated.
    if (dialect != DIALECT_PLAIN && statement.start < statement.end)
        reported.place.column = statement.start - source_line(file, place->line).start + 1;
    if (file && kernel->place && place->line == kernel->place->line && string_equals(kernel->place->file, file->path))
        reported.macro = macro_called(arena, file, statement);
    reported.message = finding->message;
    reported.details = finding->details;
    reported.limit = finding->limit;
    reported.assumption = finding->assumption;
    reported.is_unoptimised = finding->is_unoptimised;
    reported.repair = NO_INDEX;
    if (finding->launch.grid[0] || finding->host.witness) add_failure(arena, &reported, finding);
    return reported;
}

ReportedFinding unused_comment_finding(Arena *arena, const Comment *comment)
{
    const SourceFile *file = comment->file;
    Span marked = comment->span;
    marked.start += (uint32_t)strspn(file->text + marked.start, " \t");
    return (ReportedFinding){
        .rule = RULE_UNUSED_COMMENT,
        .level = LEVEL_WARNING,
        .place = {file->path, comment->line, .column = marked.start - source_line(file, comment->line).start + 1},
        .message = comment->is_assumption ? "this assumption belongs to no kernel that was checked"
                                          : "this comment ignores no finding",
        .cause = CAUSE_NONE,
        .fix = comment->is_assumption ? "move it just above its kernel, or remove it" : "remove it",
        .source = read_excerpt(arena, file, marked),
        .repair = NO_INDEX,
    };
}

bool finding_is_from_module(Arena *arena, const ReportedFinding *finding, const LoadedModule *module)
{
    return string_equals(finding->input, valid_text(arena, module->name)) &&
           (!module->has_other_targets || string_equals(finding->target, arch_name(arena, module->target)));
}
