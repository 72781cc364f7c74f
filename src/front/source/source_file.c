#include "front/source/source_file.h"

#include <sys/stat.h>

enum { LARGEST_SOURCE_BYTES = 64 << 20, LONGEST_STATEMENT_BYTES = 2000 };

SourceFile source_parse(Arena *arena, const char *path, const char *text, uint32_t length)
{
    SourceFile file = {.path = path, .text = text, .length = length};
    file.is_python = string_ends_with(path, ".py");
    char *code = arena_text(arena, file.text, file.length);
    for (CommentOrString found = {0};
         comment_or_string_find((Bytes){code, length}, found.end, file.is_python, &found);) {
        Span inside = {(uint32_t)found.inner_start, (uint32_t)found.inner_end};
        Span blanked = found.is_comment ? (Span){(uint32_t)found.start, (uint32_t)found.end} : inside;
        if (found.is_comment) LIST_PUSH(arena, file.comments, inside);
        for (uint32_t at = blanked.start; at < blanked.end; at++)
            if (code[at] != '\n') code[at] = ' ';
    }
    file.code = code;
    for (const char *line = text, *end; line < text + length; line = end + 1) {
        LIST_PUSH(arena, file.line_starts, (uint32_t)(line - text));
        if (!(end = memchr(line, '\n', length - (size_t)(line - text)))) break;
    }
    return file;
}

SourceFile source_read(Arena *arena, const char *path)
{
    struct stat status;
    Bytes contents;
    Error unread;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > LARGEST_SOURCE_BYTES ||
        !file_read_text(arena, path, &contents, &unread))
        contents = (Bytes){"", 0};
    return source_parse(arena, path, contents.data, (uint32_t)contents.length);
}

Span source_line(const SourceFile *file, uint32_t line)
{
    if (!line || line > file->line_starts.count) return (Span){0};
    Span span = {.start = file->line_starts.items[line - 1]};
    span.end = line < file->line_starts.count ? file->line_starts.items[line] : file->length;
    while (span.end > span.start && (file->text[span.end - 1] == '\n' || file->text[span.end - 1] == '\r')) span.end--;
    return span;
}

uint32_t source_line_at(const SourceFile *file, uint32_t offset)
{
    uint32_t low = 0, high = file->line_starts.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (file->line_starts.items[middle] <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Span span_trimmed(const char *text, Span span)
{
    while (span.start < span.end && isspace((unsigned char)text[span.start])) span.start++;
    while (span.start < span.end && isspace((unsigned char)text[span.end - 1])) span.end--;
    return span;
}

Span source_line_code(const SourceFile *file, uint32_t line)
{
    return span_trimmed(file->code, source_line(file, line));
}

static uint32_t offset_of(const SourceFile *file, Lexeme lexeme)
{
    return (uint32_t)(lexeme.text - file->code);
}

static Lexeme first_of_statement(const SourceFile *file, uint32_t start)
{
    uint32_t limit = start + LONGEST_STATEMENT_BYTES;
    return source_first_lexeme(file, (Span){start, limit < file->length ? limit : file->length});
}

// Where a line such as `UNARY_OP(float, exp)` ends, which needs no semicolon; or 0 if none starts here.
static uint32_t macro_call_end(const SourceFile *file, uint32_t start)
{
    size_t length = strspn(file->code + start, MACRO_NAME_CHARACTERS);
    if (file->is_python || !length || file->code[start + length] != '(') return 0;
    int depth = 0;
    for (Lexeme at = lexeme_next(first_of_statement(file, start)); at.length; at = lexeme_next(at)) {
        if ((depth += lexeme_is(at, "(") - lexeme_is(at, ")"))) continue;
        uint32_t end = offset_of(file, at) + 1;
        Lexeme next = source_first_lexeme(file, (Span){end, file->length});
        bool is_on_later_line = source_line_at(file, offset_of(file, next)) > source_line_at(file, end - 1);
        return !next.length || (is_on_later_line && (next.kind == LEXEME_NAME || lexeme_is_any(next, "#}"))) ? end : 0;
    }
    return 0;
}

static uint32_t statement_end(const SourceFile *file, uint32_t start)
{
    uint32_t macro_end = macro_call_end(file, start);
    if (macro_end) return macro_end;
    Lexeme at = first_of_statement(file, start);
    if (!file->is_python && (lexeme_is(at, "else") || lexeme_is_any(at, "{}")))
        return offset_of(file, at) + (uint32_t)at.length;
    bool has_head = !file->is_python &&
                    (lexeme_is(at, "if") || lexeme_is(at, "for") || lexeme_is(at, "while") || lexeme_is(at, "switch"));
    bool has_value = lexeme_is(at, "return"); // so that a brace opens a list, not a block
    int depth = 0;
    for (Lexeme previous = at; at.length; previous = at, at = lexeme_next(at)) {
        if (depth <= 0 && file->is_python && memchr(previous.text, '\n', (size_t)(at.text - previous.text))) break;
        if (depth <= 0 && !file->is_python && lexeme_is(at, ";")) return offset_of(file, at) + 1;
        if (depth <= 0 && lexeme_is_any(at, has_value ? "}" : "{}")) break;
        has_value |= depth == 0 && at.text[at.length - 1] == '=';
        depth += lexeme_nesting(at);
        if (has_head && depth == 0 && lexeme_is(at, ")")) return offset_of(file, at) + 1;
    }
    return offset_of(file, at) > start ? offset_of(file, at) : start + 1;
}

Span source_statement(const SourceFile *file, uint32_t line, uint32_t column)
{
    Span code = source_line_code(file, line), statement = {code.start, code.start};
    uint32_t place = source_line(file, line).start + (column ? column - 1 : 0);
    while (statement.end < code.end) {
        statement.start = span_trimmed(file->code, (Span){statement.end, code.end}).start;
        statement.end = statement_end(file, statement.start);
        if (statement.end > place) break;
    }
    return span_trimmed(file->code, statement);
}

static bool is_outdented(const SourceFile *file, uint32_t line, uint32_t indent)
{
    Span code = source_line_code(file, line);
    return code.start < code.end && code.start - source_line(file, line).start <= indent;
}

static Span python_function(const SourceFile *file, uint32_t line)
{
    uint32_t count = file->line_starts.count, first = line, last = line;
    uint32_t indent = source_line_code(file, line).start - source_line(file, line).start;
    for (; first > 1; first--) {
        Span above = source_line_code(file, first - 1);
        if (above.start < above.end && file->code[above.start] != '@') break;
    }
    while (last < count && file->code[source_line_code(file, last).start] == '@') last++;
    last = source_line_at(file, source_statement(file, last, 0).end);
    for (uint32_t next = last + 1; next <= count && !is_outdented(file, next, indent); next++)
        if (is_outdented(file, next, UINT32_MAX)) last = next;
    return (Span){source_line(file, first).start, source_line(file, last).end};
}

Span source_function(const SourceFile *file, uint32_t line)
{
    if (!line || line > file->line_starts.count) return (Span){0};
    if (file->is_python) return python_function(file, line);
    uint32_t first = line, macro_end = macro_call_end(file, source_line_code(file, line).start);
    for (; first > 1; first--) {
        Span above = source_line_code(file, first - 1), own = source_line_code(file, first);
        if (above.start >= above.end) continue;
        // A macro just above a function gives it an attribute. One that stands apart defines something else.
        bool is_apart = macro_end || (own.start >= own.end && file->code[above.end - 1] == ')');
        if (strchr(";{}", file->code[above.end - 1]) || (is_apart && file->code[above.start] != '#')) break;
    }
    if (macro_end)
        return (Span){source_line(file, first).start, source_line(file, source_line_at(file, macro_end)).end};
    int parentheses = 0, braces = 0;
    Lexeme at = source_first_lexeme(file, (Span){source_line(file, line).start, file->length});
    for (; at.length; at = lexeme_next(at)) {
        parentheses += lexeme_is(at, "(") - lexeme_is(at, ")");
        braces += lexeme_is(at, "{") - lexeme_is(at, "}");
        if (parentheses <= 0 && braces <= 0 && lexeme_is_any(at, "};")) break;
    }
    return (Span){source_line(file, first).start, source_line(file, source_line_at(file, offset_of(file, at))).end};
}

uint32_t source_def_line(const SourceFile *file, uint32_t line)
{
    while (line && !string_after(file->code + source_line_code(file, line).start, "def ")) line--;
    return line;
}

uint32_t source_first_kernel_line(const SourceFile *file)
{
    for (Lexeme at = source_first_lexeme(file, (Span){0, file->length}); at.length; at = lexeme_next(at)) {
        if (!lexeme_is(at, "__global__")) continue;
        uint32_t line = source_line_at(file, offset_of(file, at));
        if (file->code[source_line_code(file, line).start] == '#') continue;
        if (lexeme_is(at = lexeme_head_end(at), "{")) return line;
    }
    return 0;
}

const char *source_squeezed(Arena *arena, const SourceFile *file, Span span)
{
    span = span_trimmed(file->code, span);
    char *text = arena_allocate(arena, span.end - span.start + 1, 1), *end = text;
    for (uint32_t at = span.start; at < span.end; at++)
        if (!isspace((unsigned char)file->code[at]))
            *end++ = file->code[at];
        else if (end[-1] != ' ')
            *end++ = ' ';
    return text;
}
