#include "front/ptx/lexer.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_QUOTE = 60 };

void lexer_fail(Lexer *lexer, const char *format, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_set(lexer->error, "%s:%u: %s", lexer->path, lexer->token.line, message);
    longjmp(lexer->failure, 1);
}

void lexer_fail_expecting(Lexer *lexer, const char *expected)
{
    const Token *token = &lexer->token;
    if (token->kind == TOKEN_END) lexer_fail(lexer, "the file is cut off: it ends where %s should follow", expected);
    int length = token->length < LONGEST_QUOTE ? (int)token->length : LONGEST_QUOTE;
    lexer_fail(lexer, "expected %s, found '%.*s'", expected, length, token->text);
}

static _Noreturn void fail_at_byte(Lexer *lexer, char byte)
{
    lexer->token.line = lexer->line;
    if (byte > ' ' && byte <= '~') lexer_fail(lexer, "this is not PTX: unexpected '%c'", byte);
    lexer_fail(lexer, "this is not PTX text: it holds the binary byte 0x%02x", (unsigned char)byte);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_name_character(char c)
{
    return (unsigned char)((c | 0x20) - 'a') < 26 || is_digit(c) || c == '_' || c == '$';
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\v';
}

// The character at `at`, or NUL past the end.
static char peek(const Lexer *lexer, const char *at)
{
    return (char)(at < lexer->end ? *at : 0);
}

static const char *end_of_line(const Lexer *lexer, const char *at)
{
    const char *newline = memchr(at, '\n', (size_t)(lexer->end - at));
    return newline ? newline : lexer->end;
}

// Returns `at` if no comment starts at that slash.
static const char *skip_comment(Lexer *lexer, const char *at)
{
    if (peek(lexer, at + 1) == '/') return end_of_line(lexer, at);
    if (peek(lexer, at + 1) != '*') return at;
    lexer->token.line = lexer->line;
    for (at += 2; at < lexer->end; at++) {
        if (*at == '*' && peek(lexer, at + 1) == '/') return at + 2;
        lexer->line += *at == '\n';
    }
    lexer_fail(lexer, "the file is cut off: this comment is never closed");
}

static const char *skip_space(Lexer *lexer, const char *at)
{
    while (at < lexer->end) {
        if (*at == '\n' || is_blank(*at)) {
            lexer->line += *at++ == '\n';
            continue;
        }
        const char *after = *at == '/' ? skip_comment(lexer, at) : at;
        if (after == at) break;
        at = after;
    }
    return at;
}

static const char *skip_string(Lexer *lexer, const char *at)
{
    for (at++; at < lexer->end && *at != '\n'; at++) {
        if (*at == '"') return at + 1;
        if (!*at) fail_at_byte(lexer, *at);
        if (*at == '\\' && (peek(lexer, at + 1) == '"' || peek(lexer, at + 1) == '\\')) at++;
    }
    lexer->token.line = lexer->line;
    lexer_fail(lexer, "%sthis string is never closed", at < lexer->end ? "" : "the file is cut off: ");
}

// Modifiers such as .shared::cta have `::` inside, and .sp::2:4 has a `:` between digits too.
static const char *skip_name(const Lexer *lexer, const char *at, bool takes_dots)
{
    for (;;) {
        while (at < lexer->end && is_name_character(*at)) at++;
        if (takes_dots && peek(lexer, at) == '.' && is_name_character(peek(lexer, at + 1)))
            at++;
        else if (peek(lexer, at) == ':' && peek(lexer, at + 1) == ':')
            at += 2;
        else if (peek(lexer, at) == ':' && is_digit(at[-1]) && is_digit(peek(lexer, at + 1)))
            at++;
        else
            return at;
    }
}

static const char *read_digits(Lexer *lexer, const char *at, unsigned base)
{
    Token *token = &lexer->token;
    for (token->value = 0; at < lexer->end; at++) {
        unsigned letter = (unsigned char)((*at | 0x20) - 'a');
        unsigned digit = is_digit(*at) ? (unsigned)(*at - '0') : letter + 10;
        if (digit >= base) break;
        if (__builtin_mul_overflow(token->value, base, &token->value) ||
            __builtin_add_overflow(token->value, digit, &token->value))
            lexer_fail(lexer, "this number does not fit in 64 bits");
    }
    return at;
}

static const char *read_decimal_float(Lexer *lexer, const char *start)
{
    const char *at = start;
    while (is_digit(peek(lexer, at)) || peek(lexer, at) == '.') at++;
    if ((peek(lexer, at) | 0x20) == 'e') {
        at += peek(lexer, at + 1) == '+' || peek(lexer, at + 1) == '-' ? 2 : 1;
        while (is_digit(peek(lexer, at))) at++;
    }
    char *rest, *text = arena_text(lexer->arena, start, (size_t)(at - start));
    // A program that embeds the library may have set a locale with a decimal comma.
    locale_t locale = newlocale(LC_ALL_MASK, "C", NULL);
    double value = strtod_l(text, &rest, locale);
    freelocale(locale);
    if (*rest) lexer_fail(lexer, "this number is malformed");
    lexer->token.kind = TOKEN_DOUBLE;
    memcpy(&lexer->token.value, &value, sizeof value);
    return at;
}

// 0x1F, 0b101, 017 and 15, each perhaps with a U; the bits of a float, as 0f3F800000 or 0d and 16 digits; or 1.5e3.
static const char *read_number(Lexer *lexer, const char *start)
{
    Token *token = &lexer->token;
    int prefix = *start == '0' ? peek(lexer, start + 1) | 0x20 : 0;
    const char *at = start;
    token->kind = prefix == 'f' ? TOKEN_SINGLE : prefix == 'd' ? TOKEN_DOUBLE : TOKEN_INTEGER;
    bool has_its_digits = true;
    if (prefix == 'x' || prefix == 'b' || token->kind != TOKEN_INTEGER) {
        at = read_digits(lexer, start + 2, prefix == 'b' ? 2 : 16);
        ptrdiff_t digits = at - start - 2;
        has_its_digits = prefix == 'f' ? digits == 8 : prefix == 'd' ? digits == 16 : digits > 0;
    } else {
        while (is_digit(peek(lexer, at))) at++;
        bool is_float = peek(lexer, at) == '.' || (peek(lexer, at) | 0x20) == 'e';
        at = is_float ? read_decimal_float(lexer, start) : read_digits(lexer, start, *start == '0' ? 8 : 10);
    }
    bool has_suffix = token->kind == TOKEN_INTEGER && peek(lexer, at) == 'U';
    at += has_suffix;
    token->is_unsigned = has_suffix || token->value > INT64_MAX;
    if (!has_its_digits || is_name_character(peek(lexer, at))) lexer_fail(lexer, "this number is malformed");
    return at;
}

static const char *read_punctuation(Lexer *lexer, const char *at)
{
    static const char PAIRS[][3] = {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
    lexer->token.kind = (unsigned char)*at;
    if (*at == ',' || *at == ';') return at + 1; // the commonest, and in no pair
    for (unsigned i = 0; i < COUNT_OF(PAIRS); i++) {
        if (*at != PAIRS[i][0] || peek(lexer, at + 1) != PAIRS[i][1]) continue;
        lexer->token.kind = TOKEN_PAIR(at[0], at[1]);
        return at + 2;
    }
    if (!*at || !strchr("[]{}()<>+-*/%&|^~!?:=@", *at)) fail_at_byte(lexer, *at);
    return at + 1;
}

// Tells the number .5 from the modifier .2d.
static bool starts_fraction(const Lexer *lexer, const char *dot)
{
    const char *at = dot + 1;
    while (is_digit(peek(lexer, at))) at++;
    return at > dot + 1 && (!is_name_character(peek(lexer, at)) || (*at | 0x20) == 'e');
}

static const char *read_token(Lexer *lexer, const char *at)
{
    char following = peek(lexer, at + 1);
    if (is_digit(*at) || (*at == '.' && starts_fraction(lexer, at))) return read_number(lexer, at);
    if (is_name_character(*at) || ((*at == '%' || *at == '.') && is_name_character(following))) {
        lexer->token.kind = *at == '.' ? TOKEN_DOTTED : TOKEN_WORD;
        return skip_name(lexer, at + 1, *at != '.');
    }
    if (*at != '"') return read_punctuation(lexer, at);
    lexer->token.kind = TOKEN_STRING;
    return skip_string(lexer, at);
}

void lexer_advance(Lexer *lexer)
{
    uint32_t previous_line = lexer->line;
    lexer->previous_end = lexer->next;
    const char *at = skip_space(lexer, lexer->next);
    lexer->token = (Token){.kind = TOKEN_END, .line = at < lexer->end ? lexer->line : previous_line, .text = at};
    lexer->next = at < lexer->end ? read_token(lexer, at) : at;
    lexer->token.length = (size_t)(lexer->next - at);
}

Lexer lexer_new(Arena *arena, const char *path, PtxSpan span, Error *error)
{
    return (Lexer){arena, path, error, .next = span.text, .end = span.text + span.length, .line = span.line};
}

// In .nv_intermediate_source_section, any text at all stands between these two marks. Returns `at` if none starts
// there.
static const char *skip_source(Lexer *lexer, const char *at)
{
    static const char BEGIN[] = ".source_begin", END[] = ".source_end";
    size_t left = (size_t)(lexer->end - at);
    if (left < strlen(BEGIN) || memcmp(at, BEGIN, strlen(BEGIN)) != 0) return at;
    const char *end = memmem(at, left, END, strlen(END));
    if (!end) end = lexer->end;
    for (; at < end; at++) lexer->line += *at == '\n';
    return end;
}

// A tab or a printable character that starts nothing which matters to lexer_skip_braces. Ranges make this quick.
static bool is_skipped_at_once(char c)
{
    return (c > '/' && c < '{') || (c >= ' ' && c < '.' && c != '"') || c == '\t';
}

PtxSpan lexer_skip_braces(Lexer *lexer)
{
    if (lexer->token.kind != '{') lexer_fail_expecting(lexer, "'{'");
    PtxSpan span = {.text = lexer->token.text, .line = lexer->token.line};
    const char *at = lexer->next, *end = lexer->end;
    for (size_t depth = 1; depth;) {
        while (at < end && is_skipped_at_once(*at)) at++;
        if (at == end) {
            lexer->token.line = lexer->line - (at[-1] == '\n');
            lexer_fail(lexer, "the file is cut off: the '{' on line %u is never closed", span.line);
        }
        const char *after = at + 1;
        switch (*at) {
        case '\n': lexer->line++; break;
        case '{': depth++; break;
        case '}': depth--; break;
        case '"': after = skip_string(lexer, at); break;
        case '/': after = skip_comment(lexer, at); break;
        case '.':
            lexer->has_skipped_location |= end - at > 4 && !memcmp(at, ".loc", 4) && (is_blank(at[4]) || at[4] == '\n');
            if (end - at > 2 && at[1] == 's' && at[2] == 'o') after = skip_source(lexer, at);
            break;
        default:
            if (!is_blank(*at) && *at != '|' && *at != '~') fail_at_byte(lexer, *at);
        }
        at = after > at ? after : at + 1;
    }
    span.length = (size_t)(at - span.text);
    lexer->next = at;
    lexer_advance(lexer);
    return span;
}

PtxSpan lexer_trailing_comment(const Lexer *lexer)
{
    const char *at = lexer->previous_end;
    while (is_blank(peek(lexer, at))) at++;
    if (peek(lexer, at) != '/' || peek(lexer, at + 1) != '/') return (PtxSpan){0};
    const char *end = end_of_line(lexer, at);
    for (at += 2; at < end && is_blank(*at);) at++;
    while (end > at && is_blank(end[-1])) end--;
    return (PtxSpan){.text = at, .length = (size_t)(end - at)};
}

void lexer_expect(Lexer *lexer, char punctuation)
{
    if (!lexer_accept(lexer, punctuation)) lexer_fail_expecting(lexer, (char[]){'\'', punctuation, '\'', 0});
}

const char *lexer_take(Lexer *lexer, int kind, const char *expected)
{
    if (lexer->token.kind != kind || kind == TOKEN_END) lexer_fail_expecting(lexer, expected);
    const char *text = arena_text(lexer->arena, lexer->token.text, lexer->token.length);
    lexer_advance(lexer);
    return text;
}

uint64_t lexer_take_integer(Lexer *lexer, uint64_t limit)
{
    if (lexer->token.kind != TOKEN_INTEGER) lexer_fail_expecting(lexer, "an integer");
    uint64_t value = lexer->token.value;
    if (value > limit) lexer_fail(lexer, "this number is too large here");
    lexer_advance(lexer);
    return value;
}
