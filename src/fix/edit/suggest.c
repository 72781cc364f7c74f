#include "fix/edit/suggest.h"

#include "front/source/tree.h"

// Each finding parses its file anew. Of a longer file it parses only its own function, unless that is longer still.
enum { LONGEST_WHOLE_FILE_BYTES = 16 << 10, LONGEST_FUNCTION_BYTES = 64 << 10 };
enum { MOST_SHOWN_STATEMENTS = 3 };

static bool follows_brace_at_margin(const SourceFile *file, uint32_t at)
{
    return at > 1 && string_after(file->code + at - 2, "\n}");
}

// From one closing brace at the margin to the next, which takes in the macros and typedefs just above the function.
static Span cpp_part(const SourceFile *file, Span part)
{
    if (file->length <= LONGEST_WHOLE_FILE_BYTES) return (Span){0, file->length};
    while (part.start && part.end - part.start <= LONGEST_FUNCTION_BYTES && !follows_brace_at_margin(file, part.start))
        part.start--;
    while (part.end < file->length && part.end - part.start <= LONGEST_FUNCTION_BYTES &&
           !follows_brace_at_margin(file, part.end))
        part.end++;
    return part;
}

TextEditList suggest_edits(Arena *arena, const SourceFile *file, Span statement, Fault fault)
{
    // The compiler often gives the column of a line's first statement, so the fault may be in any that follows.
    statement.end = source_line_code(file, source_line_at(file, statement.start)).end;
    // nvcc rewrites host code before gcc sees it, so its columns mean nothing.
    if (fault.is_in_host) statement = source_line_code(file, source_line_at(file, statement.start));
    fault.statement = (Extent){0, statement.start, statement.end};
    if (file->is_python) {
        Extent function = triton_function_at(file, fault.statement);
        if (function.end - function.start > LONGEST_FUNCTION_BYTES) return (TextEditList){0};
        return propose_triton_edits(arena, file->code, function, &fault, 1).edits;
    }
    Span part = cpp_part(file, statement);
    if (part.end - part.start > LONGEST_FUNCTION_BYTES) return (TextEditList){0};
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    SyntaxFile parsed = {.code = file->code, .part = part, .lacks_headers = file->lacks_headers};
    Syntax syntax = syntax_read(&scratch, &parsed, 1);
    TextEditList edits = propose_edits(arena, &syntax, (ExtentList){0}, &fault, 1).edits;
    arena_release(&scratch);
    return edits;
}

// With its strings, but without its comments, and on one line.
static const char *edited_code(Arena *arena, const SourceFile *file, TextEditList edits, Span span)
{
    Extent part = {0, span.start, span.end};
    const char *text = edits_apply(arena, edits, file->text, part), *code = edits_apply(arena, edits, file->code, part);
    char *shown = ARENA_NEW(arena, char, strlen(code) + 1), *end = shown, quote = 0;
    for (; *code && *text; code++, text++) {
        if (quote ? *code == quote : *code == '"' || *code == '\'') quote = quote ? 0 : *code;
        if (quote || (unsigned char)*code > ' ')
            *end++ = *text;
        else if (end > shown && end[-1] != ' ')
            *end++ = ' ';
    }
    return shown;
}

const char *edited_statements(Arena *arena, const SourceFile *file, TextEditList edits, Span statement)
{
    StringList shown = {0};
    uint32_t count = 0, done = 0;
    FOR_EACH (edit, edits) {
        if (count && edit->extent.end <= done) continue;
        uint32_t line = source_line_at(file, edit->extent.start);
        bool is_own = edit->extent.start >= statement.start && edit->extent.end <= statement.end;
        Span span =
            is_own ? statement : source_statement(file, line, edit->extent.start - source_line(file, line).start + 1);
        done = span.end;
        if (++count > MOST_SHOWN_STATEMENTS) continue;
        // Among several, a statement goes without its semicolon.
        bool is_alone =
            edits.items[0].extent.start >= span.start && edits.items[edits.count - 1].extent.end <= span.end;
        span.end -= !(is_alone && is_own) && span.end > span.start && file->code[span.end - 1] == ';';
        const char *code = edited_code(arena, file, edits, span);
        STRINGS_ADD(arena, shown,
                    is_own || line == source_line_at(file, statement.start)
                        ? code
                        : arena_format(arena, "%s (line %u)", code, line));
    }
    if (count > shown.count) STRINGS_ADD(arena, shown, arena_format(arena, "%u more", count - shown.count));
    return strings_join(arena, shown, ", and ");
}
