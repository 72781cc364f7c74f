#include "front/source/lexer.h"

#include <ctype.h>

enum { LONGEST_RAW_DELIMITER = 16 };

// Those of more than one character, the longest first. `//` is Python's.
static const char *const OPERATORS[] = {"<<=", ">>=", "...", "<<", ">>", "->", "::", "++", "--", "+=", "-=", "*=", "/=",
                                        "%=",  "&=",  "|=",  "^=", "==", "!=", "<=", ">=", "&&", "||", "//", NULL};

static const struct {
    const char *prefix;
    DirectiveKind kind;
} DIRECTIVES[] = {{"if", DIRECTIVE_IF},         {"el", DIRECTIVE_ELSE},         {"endif", DIRECTIVE_ENDIF},
                  {"define", DIRECTIVE_DEFINE}, {"include", DIRECTIVE_INCLUDE}, {"import", DIRECTIVE_INCLUDE}};

// It runs to the end of the text if the closing mark never comes.
static CommentOrString enclosed(Bytes text, size_t start, size_t opener_length, const char *closer,
                                size_t closer_length)
{
    size_t inside = start + opener_length;
    const char *mark = memmem(text.data + inside, text.length - inside, closer, closer_length);
    size_t inner_end = mark ? (size_t)(mark - text.data) : text.length;
    return (CommentOrString){false, start, mark ? inner_end + closer_length : inner_end, inside, inner_end};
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
static CommentOrString line_comment(Bytes text, size_t start, bool is_python)
{
    size_t inside = start + (is_python ? 1 : 2), at = inside;
    while (at < text.length && !ends_line(text.data[at]))
        at += !is_python && text.data[at] == '\\' && ends_line(text.data[at + 1]) ? escape_length(text, at) : 1;
    return (CommentOrString){true, start, at, inside, at};
}

static CommentOrString quoted(Bytes text, size_t start)
{
    size_t at = start + 1;
    while (at < text.length && text.data[at] != text.data[start] && !ends_line(text.data[at]))
        at += text.data[at] == '\\' ? escape_length(text, at) : 1;
    return (CommentOrString){false, start, at + (at < text.length && !ends_line(text.data[at])), start + 1, at};
}

// R"tag(...)tag"
static bool find_raw_string(Bytes text, size_t quote, CommentOrString *found)
{
    const char *tag = text.data + quote + 1;
    size_t length = quote && tag[-2] == 'R' ? strcspn(tag, "()\\\" \t\r\n") : SIZE_MAX;
    if (length > LONGEST_RAW_DELIMITER || tag[length] != '(') return false;
    char closer[LONGEST_RAW_DELIMITER + 2] = ")";
    memcpy(closer + 1, tag, length);
    closer[length + 1] = '"';
    *found = enclosed(text, quote, 1, closer, length + 2);
    if (found->end > found->inner_end) found->inner_end = found->end - 1;
    return true;
}

static bool find_string(Bytes text, size_t at, bool is_python, CommentOrString *found)
{
    const char *here = text.data + at;
    if (is_python && here[1] == *here && here[2] == *here) {
        size_t end = enclosed(text, at, 3, here, 3).end;
        *found = (CommentOrString){false, at, end, at, end};
        return true;
    }
    if (!is_python && *here == '"' && find_raw_string(text, at, found)) return true;
    bool separates_digits =
        *here == '\'' && at && isxdigit((unsigned char)here[-1]) && isxdigit((unsigned char)here[1]);
    if (!separates_digits) *found = quoted(text, at);
    return !separates_digits;
}

bool comment_or_string_find(Bytes text, size_t from, bool is_python, CommentOrString *found)
{
    for (size_t at = from; at < text.length; at++) {
        at += strcspn(text.data + at, is_python ? "#\"'" : "/\"'");
        const char *here = text.data + at;
        if (at >= text.length) break;
        if (*here == '#' || (*here == '/' && here[1] == '/')) {
            *found = line_comment(text, at, is_python);
            return true;
        }
        if (*here == '/' && here[1] == '*') {
            *found = enclosed(text, at, 2, "*/", 2);
            found->is_comment = true;
            return true;
        }
        if ((*here == '"' || *here == '\'') && find_string(text, at, is_python, found)) return true;
    }
    return false;
}

// Writes what is left of a comment: its line breaks, and its width if code follows on its last line.
static char *put_empty_comment(const char *start, char *out, Bytes text, CommentOrString comment)
{
    const char *rest = text.data + comment.end, *last_line = text.data + comment.start;
    rest += strspn(rest, " \t");
    bool ends_its_line = !*rest || ends_line(*rest);
    while (ends_its_line && out > start && (out[-1] == ' ' || out[-1] == '\t')) out--;
    for (const char *at = last_line; at < text.data + comment.end; at++) {
        if (!ends_line(*at)) continue;
        // A line break inside a comment does not end a directive, so it gets a backslash.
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
    for (CommentOrString found = {0}; comment_or_string_find(text, found.end, false, &found);) {
        if (!found.is_comment) continue;
        out = put_empty_comment(code, mempcpy(out, text.data + copied, found.start - copied), text, found);
        copied = found.end;
    }
    out = mempcpy(out, text.data + copied, text.length - copied);
    *out = '\0';
    return (Bytes){code, (size_t)(out - code)};
}

static size_t punctuator_length(const char *text)
{
    for (const char *const *spelling = OPERATORS; *spelling; spelling++)
        if (**spelling == *text && string_after(text, *spelling)) return strlen(*spelling);
    return 1;
}

Lexeme lexeme_first(const char *code, const char *limit)
{
    while (code < limit && (unsigned char)*code <= ' ') code++;
    if (code >= limit) return (Lexeme){LEXEME_END, limit, 0, limit};
    bool is_number = isdigit((unsigned char)code[*code == '.']);
    const char *end = code;
    while (is_in_name(*end) || (is_number && (*end == '.' || *end == '\''))) end++;
    LexemeKind kind = is_number ? LEXEME_NUMBER : end > code ? LEXEME_NAME : LEXEME_PUNCTUATOR;
    if (kind == LEXEME_PUNCTUATOR) end += punctuator_length(code);
    return (Lexeme){kind, code, (size_t)((end < limit ? end : limit) - code), limit};
}

Lexeme lexeme_next_joined(Lexeme lexeme)
{
    do lexeme = lexeme_next(lexeme);
    while (lexeme_is(lexeme, "\\"));
    return lexeme;
}

Lexeme lexeme_head_end(Lexeme lexeme)
{
    while (lexeme.length && !lexeme_is_any(lexeme, "{};")) lexeme = lexeme_next(lexeme);
    return lexeme;
}

Lexeme lexeme_split(Lexeme lexeme)
{
    if (lexeme.kind == LEXEME_PUNCTUATOR && !lexeme_is(lexeme, "::") && !lexeme_is(lexeme, "->")) lexeme.length = 1;
    return lexeme;
}

Lexeme lexeme_whole_string(Bytes text, Lexeme quote)
{
    CommentOrString string;
    if (find_string(text, (size_t)(quote.text - text.data), false, &string)) quote.length = string.end - string.start;
    return quote;
}

// Of the line and those that backslashes join to it. `inside` is past the line's first character.
static const char *logical_line_end(const char *inside, const char *limit)
{
    const char *end = inside;
    while ((end += strcspn(end, "\r\n")) < limit && (!*end || end[-1] == '\\'))
        end += string_after(end, "\r\n") ? 2 : 1;
    return end < limit ? end : limit;
}

CppDirective cpp_directive_at(Lexeme hash)
{
    hash.limit = logical_line_end(hash.text + 1, hash.limit);
    Lexeme name = lexeme_next_joined(hash);
    for (size_t i = 0; name.length && i < COUNT_OF(DIRECTIVES); i++)
        if (string_after(name.text, DIRECTIVES[i].prefix)) return (CppDirective){DIRECTIVES[i].kind, name};
    return (CppDirective){DIRECTIVE_OTHER, name};
}

bool cpp_directive_find(const char *line, const char *limit, CppDirective *found)
{
    Lexeme first;
    while ((first = lexeme_next_joined((Lexeme){.text = line, .limit = limit})).length && !lexeme_is(first, "#"))
        line = logical_line_end(first.text + 1, limit);
    if (first.length) *found = cpp_directive_at(first);
    return first.length;
}

const char *cpp_header_name(Arena *arena, Lexeme opener)
{
    if (!lexeme_is_any(opener, "\"<")) return NULL;
    const char *name = opener.text + 1,
               *end = memchr(name, *opener.text == '<' ? '>' : '"', (size_t)(opener.limit - name));
    return end && end > name ? arena_text(arena, name, (size_t)(end - name)) : NULL;
}
