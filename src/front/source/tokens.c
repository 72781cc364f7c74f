#include "front/source/tokens.h"

enum { MOST_TEMPLATE_TOKENS = 400 };

typedef struct {
    Arena *arena;
    const char *code;
    Tokens tokens;
    IndexList open;       // brackets
    IndexList conditions; // for each `#if` that is open, how many brackets were
    uint32_t skipped;     // the depth of the condition whose branch is being left out, or 0
} Scanner;

static Span span_between(const Scanner *scanner, const char *start, const char *end)
{
    return (Span){(uint32_t)(start - scanner->code), (uint32_t)(end - scanner->code)};
}

// With `#if A` / `void f(int a) {` / `#else` / `void f() {` / `#endif`, reading both branches would open two braces.
static void follow_directive(Scanner *scanner, CppDirective directive)
{
    IndexList *conditions = &scanner->conditions;
    Lexeme name = directive.name;
    if (directive.kind == DIRECTIVE_DEFINE) {
        LIST_PUSH(scanner->arena, scanner->tokens.macros, span_between(scanner, name.text + name.length, name.limit));
    } else if (directive.kind == DIRECTIVE_IF) {
        LIST_PUSH(scanner->arena, *conditions, scanner->open.count);
    } else if (directive.kind == DIRECTIVE_ELSE && conditions->count && !scanner->skipped) {
        if (conditions->items[conditions->count - 1] != scanner->open.count) scanner->skipped = conditions->count;
    } else if (directive.kind == DIRECTIVE_ENDIF && conditions->count) {
        if (scanner->skipped == conditions->count--) scanner->skipped = 0;
    }
}

static void add_token(Scanner *scanner, Lexeme lexeme)
{
    Tokens *tokens = &scanner->tokens;
    uint32_t index = tokens->list.count;
    Span span = span_between(scanner, lexeme.text, lexeme.text + lexeme.length);
    const char *text = arena_text(scanner->arena, lexeme.text, lexeme.length);
    LIST_PUSH(scanner->arena, tokens->list, (SourceToken){lexeme.kind, span.start, span.end, text, index});
    if (lexeme_nesting(lexeme) > 0) LIST_PUSH(scanner->arena, scanner->open, index);
    if (lexeme_nesting(lexeme) < 0 && scanner->open.count)
        tokens->list.items[scanner->open.items[--scanner->open.count]].partner = index;
}

static Tokens close_brackets(Scanner *scanner)
{
    FOR_EACH (open, scanner->open) scanner->tokens.list.items[*open].partner = scanner->tokens.list.count - 1;
    return scanner->tokens;
}

Tokens tokens_read(Arena *arena, const char *code, Span span)
{
    Scanner scanner = {.arena = arena, .code = code};
    Lexeme previous = {.text = code + span.start, .limit = code + span.end};
    for (Lexeme at; (at = lexeme_next_joined(previous)).length; previous = at) {
        bool starts_line =
            (!span.start && !previous.length) || memchr(previous.text, '\n', (size_t)(at.text - previous.text));
        if (starts_line && lexeme_is(at, "#")) {
            CppDirective directive = cpp_directive_at(at);
            follow_directive(&scanner, directive);
            at.length = (size_t)(directive.name.limit - at.text);
        } else if (!scanner.skipped) {
            add_token(&scanner, at);
        }
    }
    return close_brackets(&scanner);
}

Tokens tokens_read_verbatim(Arena *arena, const char *code, Span span)
{
    Scanner scanner = {.arena = arena, .code = code};
    for (Lexeme at = lexeme_first(code + span.start, code + span.end); at.length; at = lexeme_next(at)) {
        if (at.text + 1 < at.limit && string_after(at.text, "**")) at.length = 2;
        add_token(&scanner, at);
    }
    return close_brackets(&scanner);
}

const char *tokens_text(const Tokens *tokens, uint32_t token)
{
    return token < tokens->list.count ? tokens->list.items[token].text : "";
}

bool tokens_match(const Tokens *tokens, uint32_t token, const char *text)
{
    return string_equals(tokens_text(tokens, token), text);
}

bool tokens_match_any(const Tokens *tokens, uint32_t token, const char *characters)
{
    const char *text = tokens_text(tokens, token);
    return *text && !text[1] && strchr(characters, *text);
}

bool tokens_match_name(const Tokens *tokens, uint32_t token)
{
    return token < tokens->list.count && tokens->list.items[token].kind == LEXEME_NAME;
}

uint32_t tokens_after(const Tokens *tokens, uint32_t token)
{
    return (token < tokens->list.count ? tokens->list.items[token].partner : token) + 1;
}

uint32_t tokens_after_angles(const Tokens *tokens, uint32_t token)
{
    if (!tokens_match(tokens, token, "<")) return NO_INDEX;
    int depth = 0;
    for (uint32_t at = token; at < tokens->list.count && at - token < MOST_TEMPLATE_TOKENS;
         at = tokens_after(tokens, at)) {
        if (tokens_match_any(tokens, at, ";{})]")) break;
        depth += tokens_match(tokens, at, "<") - tokens_match(tokens, at, ">") - 2 * tokens_match(tokens, at, ">>");
        if (depth <= 0) return at + 1;
    }
    return NO_INDEX;
}

uint32_t tokens_after_python_statement(const Tokens *tokens, const char *code, uint32_t token)
{
    while ((token = tokens_after(tokens, token)) < tokens->list.count) {
        uint32_t last = tokens->list.items[token - 1].start, length = tokens->list.items[token].start - last;
        if (memchr(code + last, '\n', length) && !memchr(code + last, '\\', length)) break;
    }
    return token;
}
