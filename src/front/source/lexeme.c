#include "front/source/lexeme.h"

#include <ctype.h>

#include "base/strings.h"

enum { LONGEST_RAW_DELIMITER = 16 };

// It runs to the end of the text if the closing mark never comes.
static Lexeme enclosed(Bytes text, size_t start, size_t opener_length, const char *closer, size_t closer_length)
{
    size_t inside = start + opener_length;
    const char *found = memmem(text.data + inside, text.length - inside, closer, closer_length);
    size_t inner_end = found ? (size_t)(found - text.data) : text.length;
    return (Lexeme){false, start, found ? inner_end + closer_length : inner_end, inside, inner_end};
}

static bool ends_line(char c)
{
    return c == '\n' || c == '\r';
}

// How long the backslash at an offset is together with what it escapes.
static size_t escape_length(Bytes text, size_t at)
{
    return string_after(text.data + at, "\\\r\n") ? 3 : at + 1 < text.length ? 2 : 1;
}

// In C++, a backslash at the end of its line carries it over to the next.
static Lexeme line_comment(Bytes text, size_t start, bool is_python)
{
    size_t inside = start + (is_python ? 1 : 2), at = inside;
    while (at < text.length && !ends_line(text.data[at]))
        at += !is_python && text.data[at] == '\\' && ends_line(text.data[at + 1]) ? escape_length(text, at) : 1;
    return (Lexeme){true, start, at, inside, at};
}

static Lexeme quoted(Bytes text, size_t start)
{
    size_t at = start + 1;
    while (at < text.length && text.data[at] != text.data[start] && !ends_line(text.data[at]))
        at += text.data[at] == '\\' ? escape_length(text, at) : 1;
    return (Lexeme){false, start, at + (at < text.length && !ends_line(text.data[at])), start + 1, at};
}

// R"tag(...)tag"
static bool find_raw_string(Bytes text, size_t quote, Lexeme *lexeme)
{
    const char *tag = text.data + quote + 1;
    size_t length = quote && tag[-2] == 'R' ? strcspn(tag, "()\\\" \t\r\n") : SIZE_MAX;
    if (length > LONGEST_RAW_DELIMITER || tag[length] != '(') return false;
    char closer[LONGEST_RAW_DELIMITER + 2] = ")";
    memcpy(closer + 1, tag, length);
    closer[length + 1] = '"';
    *lexeme = enclosed(text, quote, 1, closer, length + 2);
    if (lexeme->end > lexeme->inner_end) lexeme->inner_end = lexeme->end - 1;
    return true;
}

static bool find_string(Bytes text, size_t at, bool is_python, Lexeme *lexeme)
{
    const char *here = text.data + at;
    if (is_python && here[1] == *here && here[2] == *here) {
        size_t end = enclosed(text, at, 3, here, 3).end;
        *lexeme = (Lexeme){false, at, end, at, end};
        return true;
    }
    if (!is_python && *here == '"' && find_raw_string(text, at, lexeme)) return true;
    bool separates_digits =
        *here == '\'' && at && isxdigit((unsigned char)here[-1]) && isxdigit((unsigned char)here[1]);
    if (!separates_digits) *lexeme = quoted(text, at);
    return !separates_digits;
}

bool lexeme_find(Bytes text, size_t from, bool is_python, Lexeme *lexeme)
{
    for (size_t at = from; at < text.length; at++) {
        at += strcspn(text.data + at, is_python ? "#\"'" : "/\"'");
        const char *here = text.data + at;
        if (at >= text.length) break;
        if (*here == '#' || (*here == '/' && here[1] == '/')) {
            *lexeme = line_comment(text, at, is_python);
            return true;
        }
        if (*here == '/' && here[1] == '*') {
            *lexeme = enclosed(text, at, 2, "*/", 2);
            lexeme->is_comment = true;
            return true;
        }
        if ((*here == '"' || *here == '\'') && find_string(text, at, is_python, lexeme)) return true;
    }
    return false;
}

// Writes what is left of a comment: its line breaks, and its width if code follows on its last line.
static char *put_empty_comment(const char *start, char *out, Bytes text, Lexeme comment)
{
    const char *rest = text.data + comment.end, *last_line = text.data + comment.start;
    rest += strspn(rest, " \t");
    bool ends_its_line = !*rest || ends_line(*rest);
    while (ends_its_line && out > start && (out[-1] == ' ' || out[-1] == '\t')) out--;
    for (const char *at = last_line; at < text.data + comment.end; at++) {
        if (!ends_line(*at)) continue;
        // In a directive, this line break would not have ended it.
        if (at > last_line && at[-1] != '\r') *out++ = '\\';
        *out++ = *at;
        last_line = at + 1;
    }
    size_t width = ends_its_line ? 0 : (size_t)(text.data + comment.end - last_line);
    return (char *)memset(out, ' ', width) + width;
}

Bytes code_without_comments(Arena *arena, Bytes text)
{
    char *code = ARENA_NEW(arena, char, text.length + 1), *out = code;
    size_t copied = 0;
    for (Lexeme lexeme = {0}; lexeme_find(text, lexeme.end, false, &lexeme);) {
        if (!lexeme.is_comment) continue;
        out = put_empty_comment(code, mempcpy(out, text.data + copied, lexeme.start - copied), text, lexeme);
        copied = lexeme.end;
    }
    out = mempcpy(out, text.data + copied, text.length - copied);
    *out = '\0';
    return (Bytes){code, (size_t)(out - code)};
}
