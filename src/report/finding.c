#include "report/finding.h"

#include <stdlib.h>

#include "front/source/site.h"
#include "report/fix.h"
#include "report/names.h"
#include "report/rules.h"
#include "report/witness.h"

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

// The lines around a statement, cut where its first line's part of it starts and ends.
static json_t *excerpt_json(Arena *arena, const SourceFile *file, Span statement)
{
    uint32_t line = source_line_at(file, statement.start), first = line > CONTEXT_LINES ? line - CONTEXT_LINES : 1;
    Span shown = clipped_line(file, line, statement.start), code = source_line_code(file, line);
    json_t *json = json_object();
    put_text(json, "statement", source_squeezed(arena, file, statement));
    if (statement.end > code.end && statement.start < code.end) statement.end = code.end;
    if (statement.end > shown.end) statement.end = shown.end;
    StringList before = {0}, after = {0};
    for (uint32_t i = first; i < line; i++)
        STRINGS_ADD(arena, before, span_text(arena, file, clipped_line(file, i, 0)));
    STRINGS_ADD(arena, before, span_text(arena, file, (Span){shown.start, statement.start}));
    STRINGS_ADD(arena, after, span_text(arena, file, (Span){statement.end, shown.end}));
    for (uint32_t i = line + 1; i <= line + CONTEXT_LINES && i <= file->line_starts.count; i++)
        STRINGS_ADD(arena, after, span_text(arena, file, clipped_line(file, i, 0)));
    put_text(json, "before", strings_join(arena, before, "\n"));
    put_text(json, "marked", span_text(arena, file, statement));
    put_text(json, "after", strings_join(arena, after, "\n"));
    return json;
}

void put_location(json_t *object, const SourceFile *file, Location location)
{
    bool is_known = file && location.source.line;
    json_object_set_new(object, "file", text_value(is_known ? file->path : NULL));
    json_object_set_new(object, "line", is_known ? json_integer(location.source.line) : json_null());
    if (is_known && location.source.column) put_number(object, "column", location.source.column);
    if (location.ptx_line) put_number(object, "ptx_line", location.ptx_line);
}

static void put_witness(Arena *arena, json_t *json, const Finding *finding)
{
    if (finding->effect.exact != finding->effect.actual)
        put_text(json, "value",
                 arena_format(arena, "is %s, should be %s", wide_text(finding->effect.actual).text,
                              wide_text(finding->effect.exact).text));
    put_text(json, "launch", witness_launch_text(arena, finding));
    put_text(json, "effect", witness_effect_text(arena, finding));
    put_text(json, "workload", finding->workload);
    if (finding->workload) put_wide(json, "workload_bytes", finding->workload_bytes);
    put_text(json, "oddity", finding->oddity);
    put_number(json, "strangeness", finding->strangeness);
    json_object_set_new(json, "witness", witness_json(arena, finding));
}

static void put_texts(json_t *object, const char *key, StringList texts)
{
    for (uint32_t i = 0; i < texts.count; i++) put_item(object, key, text_value(texts.items[i]));
}

static json_t *site_json(const SourceFile *file, const Finding *finding)
{
    Arena scratch = {0};
    SourceSite site = site_at(&scratch, file, finding->location.source.line);
    json_t *json = json_object();
    put_text(json, "function", site.function);
    put_texts(json, "statements", site.statements);
    if (site.copies > 1) put_number(json, "copy", site.copy);
    if (site.copies > 1) put_number(json, "copies", site.copies);
    put_texts(json, "narrow", site.narrow_names);
    put_texts(json, "wide", site.wide_names);
    if (finding->bits && finding->bits != USUAL_BITS) put_number(json, "bits", finding->bits);
    arena_release(&scratch);
    return json;
}

// Returns a copy in which all that only showing the finding needs is one string. Frees the original.
static json_t *packed(json_t *finding)
{
    static const char *const BULK[] = {"details", "fix",    "edits",   "limit",       "assumption", "source", "value",
                                       "launch",  "effect", "witness", "declaration", "site",       NULL};
    json_t *kept = json_object(), *bulk = json_object(), *value;
    const char *key;
    json_object_foreach (finding, key, value) json_object_set(string_is_among(key, BULK) ? bulk : kept, key, value);
    char *text = json_dumps(bulk, JSON_COMPACT);
    put_text(kept, "packed", text);
    free(text);
    json_decref(bulk);
    json_decref(finding);
    return kept;
}

// All code of a kernel that a macro defines has the line of the call. NULL if the statement is no such call.
static const char *macro_called(Arena *arena, const SourceFile *file, Span statement)
{
    const char *name = file->code + statement.start;
    size_t length = strspn(name, MACRO_NAME_CHARACTERS);
    return length && name[length] == '(' && !file->is_python ? arena_text(arena, name, length) : NULL;
}

// The fields that come from the source's text: the repair, the excerpt and the site.
static json_t *read_source(Arena *arena, const Finding *finding, const SourceFile *file, Span statement)
{
    json_t *json = json_object();
    put_fix(arena, json, finding, file, statement);
    if (statement.start < statement.end) json_object_set_new(json, "source", excerpt_json(arena, file, statement));
    if (statement.start < statement.end) json_object_set_new(json, "site", site_json(file, finding));
    return json;
}

static json_t *recall_source(Arena *arena, const Finding *finding, const SourceFile *file, Span statement,
                             SourceMemo *memo)
{
    if (!file || finding->fix) return read_source(arena, finding, file, statement);
    const char *const *operands = finding->operands;
    const char *key =
        arena_format(arena, "%p %u %u %d %d %u %u %s\n%s", (const void *)file, finding->location.source.line,
                     statement.start, finding->rule, finding->culprit, finding->bits, finding->effect.access_bytes,
                     operands[0] ? operands[0] : "", operands[1] ? operands[1] : "");
    pthread_mutex_lock(&memo->lock);
    json_t *reading = json_deep_copy(json_object_get(memo->readings, key));
    pthread_mutex_unlock(&memo->lock);
    if (reading) return reading;
    reading = read_source(arena, finding, file, statement);
    pthread_mutex_lock(&memo->lock);
    if (!memo->readings) memo->readings = json_object();
    json_object_set_new_nocheck(memo->readings, key, json_deep_copy(reading));
    pthread_mutex_unlock(&memo->lock);
    return reading;
}

json_t *finding_json(Arena *arena, const Finding *finding, const json_t *kernel, const SourceFile *file,
                     SourceMemo *memo)
{
    const SourcePlace *place = &finding->location.source;
    Span statement = file ? source_statement(file, place->line, place->column) : (Span){0};
    json_t *json = json_object();
    put_text(json, "rule", rule_name(finding->rule));
    put_text(json, "level", level_name(finding->level));
    put_shared(json, "kernel", kernel, "symbol");
    put_shared(json, "kernel_name", kernel, "name");
    put_shared(json, "declaration", kernel, "declaration");
    put_shared(json, "input", kernel, "input");
    put_shared(json, "target", kernel, "target");
    put_shared(json, "digest", kernel, "digest");
    put_location(json, file, finding->location);
    if (file && place->line == get_number(kernel, "line") && text_is(kernel, "file", file->path))
        put_text(json, "macro", macro_called(arena, file, statement));
    put_text(json, "message", finding->message);
    put_text(json, "details", finding->details);
    json_object_update_new(json, recall_source(arena, finding, file, statement, memo));
    put_text(json, "limit", finding->limit);
    put_text(json, "assumption", finding->assumption);
    if (finding->launch.grid[0]) put_witness(arena, json, finding);
    if (finding->is_unoptimised) json_object_set_new(json, "unoptimised", json_true());
    return packed(json);
}

json_t *unused_comment_json(Arena *arena, const Comment *comment)
{
    const SourceFile *file = comment->file;
    Span marked = comment->span;
    marked.start += (uint32_t)strspn(file->text + marked.start, " \t");
    json_t *json = json_pack("{ss ss sn}", "rule", "unused-comment", "level", "warning", "kernel");
    uint32_t column = marked.start - source_line(file, comment->line).start + 1;
    put_location(json, file, (Location){.source = {.line = comment->line, .column = column}});
    put_text(json, "message",
             comment->is_assumption ? "this assumption belongs to no kernel that was checked"
                                    : "this comment ignores no finding");
    put_text(json, "fix", comment->is_assumption ? "move it just above its kernel, or remove it" : "remove it");
    json_object_set_new(json, "source", excerpt_json(arena, file, marked));
    return json;
}

json_t *finding_unpacked(json_t *finding)
{
    if (!has_text(finding, "packed")) return json_incref(finding);
    json_t *copy = json_copy(finding);
    json_object_del(copy, "packed");
    json_object_update_new(copy, json_loads(get_text(finding, "packed"), 0, NULL));
    return copy;
}

Level finding_level(const json_t *finding)
{
    Level level;
    return level_parse(get_text(finding, "level"), &level) && level != LEVEL_NEVER ? level : LEVEL_ERROR;
}

const char *finding_group_key(Arena *arena, const json_t *finding)
{
    const char *rule = get_text(finding, "rule");
    const char *input = get_text(finding, "input"), *message = get_text(finding, "message");
    // This one is about a whole binary, whose modules are named "FILE#N".
    if (string_equals(rule, rule_name(RULE_ARCH_MISMATCH)))
        return arena_format(arena, "%.*s %s", (int)strcspn(input, "#"), input, message);
    if (has_text(finding, "macro"))
        return arena_format(arena, "%s %s %s %s", rule, get_text(finding, "file"), get_text(finding, "macro"), message);
    if (has_text(finding, "file"))
        return arena_format(arena, "%s %s:%lld:%lld", rule, get_text(finding, "file"), get_number(finding, "line"),
                            get_number(finding, "column"));
    // Without lines, the instances of a template are told apart by what they say.
    const char *stem = kernel_stem(arena, get_text(finding, "kernel_name"));
    return arena_format(arena, "%s %s %s", rule, *stem ? stem : input, message);
}

bool finding_has_witness(const json_t *finding)
{
    return json_object_get(finding, "strangeness");
}
