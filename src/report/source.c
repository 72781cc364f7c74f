#include "report/source.h"

#include <ctype.h>
#include <sys/stat.h>

#include "base/strings.h"
#include "front/source/lexeme.h"

enum { LARGEST_SOURCE_BYTES = 64 << 20, LONGEST_STATEMENT_BYTES = 2000 };

static bool is_space(char c)
{
    return isspace((unsigned char)c);
}

static uint32_t find_or_end(const SourceFile *file, uint32_t from, const char *mark)
{
    const char *found = memmem(file->text + from, file->length - from, mark, strlen(mark));
    return found ? (uint32_t)(found - file->text) : file->length;
}

SourceFile source_parse(Arena *arena, const char *path, const char *text, uint32_t length)
{
    SourceFile file = {.path = path, .text = text, .length = length};
    file.is_python = string_ends_with(path, ".py");
    char *code = arena_text(arena, file.text, file.length);
    for (Lexeme lexeme = {0}; lexeme_find((Bytes){code, length}, lexeme.end, file.is_python, &lexeme);) {
        Span inside = {(uint32_t)lexeme.inner_start, (uint32_t)lexeme.inner_end};
        Span blanked = lexeme.is_comment ? (Span){(uint32_t)lexeme.start, (uint32_t)lexeme.end} : inside;
        if (lexeme.is_comment) LIST_PUSH(arena, file.comments, inside);
        for (uint32_t at = blanked.start; at < blanked.end; at++)
            if (code[at] != '\n') code[at] = ' ';
    }
    file.code = code;
    for (uint32_t at = 0; at < file.length; at = find_or_end(&file, at, "\n") + 1)
        LIST_PUSH(arena, file.line_starts, at);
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

static Span trimmed(const SourceFile *file, Span span)
{
    while (span.start < span.end && is_space(file->code[span.start])) span.start++;
    while (span.start < span.end && is_space(file->code[span.end - 1])) span.end--;
    return span;
}

Span source_line_code(const SourceFile *file, uint32_t line)
{
    return trimmed(file, source_line(file, line));
}

static bool starts_with_keyword(const char *code, const char *keyword)
{
    const char *rest = string_after(code, keyword);
    return rest && !isalnum((unsigned char)*rest) && *rest != '_';
}

// Where a line such as `UNARY_OP(float, exp)` ends, which needs no semicolon; or 0 if none starts here.
static uint32_t macro_call_end(const SourceFile *file, uint32_t start)
{
    const char *code = file->code;
    uint32_t at = start + (uint32_t)strspn(code + start, MACRO_NAME_CHARACTERS);
    if (file->is_python || at == start || code[at] != '(') return 0;
    for (int depth = 0; at < file->length && at - start < LONGEST_STATEMENT_BYTES; at++) {
        depth += (code[at] == '(') - (code[at] == ')');
        if (depth) continue;
        uint32_t next = trimmed(file, (Span){++at, file->length}).start;
        bool stands_alone = next >= file->length || (source_line_at(file, next) > source_line_at(file, at - 1) &&
                                                     (isalpha((unsigned char)code[next]) || strchr("_#}", code[next])));
        return stands_alone ? at : 0;
    }
    return 0;
}

static uint32_t statement_end(const SourceFile *file, uint32_t start)
{
    uint32_t macro_end = macro_call_end(file, start);
    if (macro_end) return macro_end;
    const char *code = file->code + start;
    bool has_head = false;
    if (!file->is_python) {
        if (starts_with_keyword(code, "else")) return start + 4;
        if (*code == '{' || *code == '}') return start + 1;
        has_head = starts_with_keyword(code, "if") || starts_with_keyword(code, "for") ||
                   starts_with_keyword(code, "while") || starts_with_keyword(code, "switch");
    }
    bool has_value = starts_with_keyword(code, "return"); // so that a brace opens a list, not a block
    int depth = 0;
    uint32_t at = start;
    for (; at < file->length && at - start < LONGEST_STATEMENT_BYTES; at++) {
        char c = file->code[at];
        if (depth <= 0 && c == (file->is_python ? '\n' : ';')) return at + 1;
        if (depth <= 0 && ((c == '{' && !has_value) || c == '}')) break;
        has_value |= depth == 0 && c == '=';
        depth += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
        if (has_head && c == ')' && depth == 0) return at + 1;
    }
    return at > start ? at : start + 1;
}

Span source_statement(const SourceFile *file, uint32_t line, uint32_t column)
{
    Span code = source_line_code(file, line), statement = {code.start, code.start};
    uint32_t place = source_line(file, line).start + (column ? column - 1 : 0);
    while (statement.end < code.end) {
        statement.start = trimmed(file, (Span){statement.end, code.end}).start;
        statement.end = statement_end(file, statement.start);
        if (statement.end > place) break;
    }
    return trimmed(file, statement);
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
    uint32_t at = source_line(file, line).start;
    for (; at < file->length; at++) {
        char c = file->code[at];
        parentheses += (c == '(') - (c == ')');
        braces += (c == '{') - (c == '}');
        if (parentheses <= 0 && braces <= 0 && (c == '}' || c == ';')) break;
    }
    return (Span){source_line(file, first).start, source_line(file, source_line_at(file, at)).end};
}

const char *source_squeezed(Arena *arena, const SourceFile *file, Span span)
{
    span = trimmed(file, span);
    char *text = arena_allocate(arena, span.end - span.start + 1, 1), *end = text;
    for (uint32_t at = span.start; at < span.end; at++)
        if (!is_space(file->code[at]))
            *end++ = file->code[at];
        else if (end[-1] != ' ')
            *end++ = ' ';
    return text;
}
