#include "report/statement.h"

#include <ctype.h>

#include "base/strings.h"

static const char *const PAIRS[] = {"<<", ">>", "->", "::", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=",
                                    "|=", "^=", "==", "!=", "<=", ">=", "&&", "||", "//", "**", NULL};
static const char *const KEYWORDS[] = {"return", "if", "elif", "else", "for", "while", "in", "and", "or", "not", NULL};
static const char *const QUALIFIERS[] = {"const", "volatile", "constexpr", "static", "register", "__shared__", NULL};
static const char *const NARROW_WORDS[] = {"int", "unsigned", "signed", "short", "int32_t", "uint32_t", "uint", NULL};
static const char *const WIDE_WORDS[] = {"long",      "size_t",    "int64_t",  "uint64_t",
                                         "ptrdiff_t", "uintptr_t", "intptr_t", NULL};

const char *token_text(const Statement *statement, uint32_t token)
{
    return token < statement->tokens.count ? statement->tokens.items[token].text : "";
}

bool token_is(const Statement *statement, uint32_t token, const char *text)
{
    return string_equals(token_text(statement, token), text);
}

static bool is_word(const Statement *statement, uint32_t token)
{
    const char *text = token_text(statement, token);
    return is_in_name(*text) && !string_is_among(text, KEYWORDS);
}

static bool is_one_of(const Statement *statement, uint32_t token, const char *characters)
{
    const char *text = token_text(statement, token);
    return *text && !text[1] && strchr(characters, *text);
}

static uint32_t token_end(const char *code, uint32_t at, uint32_t limit)
{
    bool is_number = isdigit((unsigned char)code[at]);
    if (!is_in_name(code[at]))
        return at + 1 + (at + 1 < limit && string_is_among((const char[]){code[at], code[at + 1], 0}, PAIRS));
    while (at < limit && (is_in_name(code[at]) || (is_number && (code[at] == '.' || code[at] == '\'')))) at++;
    return at;
}

static void read_tokens(Arena *arena, Statement *statement)
{
    const char *code = statement->file->code;
    IndexList open = {0};
    for (uint32_t at = statement->span.start; at < statement->span.end;) {
        Span span = {at, token_end(code, at, statement->span.end)};
        at = span.end;
        if ((unsigned char)code[span.start] <= ' ') continue;
        uint32_t index = statement->tokens.count;
        LIST_PUSH(arena, statement->tokens, (Token){span, arena_text(arena, code + span.start, at - span.start), 0});
        if (is_one_of(statement, index, "([{")) LIST_PUSH(arena, open, index);
        if (is_one_of(statement, index, ")]}") && open.count)
            statement->tokens.items[open.items[--open.count]].partner = index;
    }
    while (open.count) statement->tokens.items[open.items[--open.count]].partner = statement->tokens.count - 1;
    LIST_PUSH(arena, statement->tokens, (Token){{statement->span.end, statement->span.end}, "", 0});
}

Breadth breadth_before(const Statement *statement, uint32_t token)
{
    Breadth widest = BREADTH_ABSENT;
    for (uint32_t at = token - 1; is_word(statement, at) || is_one_of(statement, at, "*&"); at--) {
        const char *word = token_text(statement, at);
        if (string_is_among(word, QUALIFIERS)) continue;
        if (!is_word(statement, at)) return *word == '*' ? BREADTH_POINTER : BREADTH_OTHER;
        Breadth breadth = string_is_among(word, WIDE_WORDS)     ? BREADTH_WIDE
                          : string_is_among(word, NARROW_WORDS) ? BREADTH_NARROW
                                                                : BREADTH_OTHER;
        if (breadth > widest) widest = breadth;
    }
    return widest;
}

Statement statement_parse(Arena *arena, const SourceFile *file, Span span)
{
    Statement statement = {.file = file, .span = span};
    read_tokens(arena, &statement);
    return statement;
}
