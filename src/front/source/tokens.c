#include "front/source/tokens.h"

#include <ctype.h>

enum { MOST_TEMPLATE_TOKENS = 400 };

static const char *const OPERATORS[] = {"<<=", ">>=", "...", "<<", ">>", "->", "::", "++", "--", "+=", "-=", "*=", "/=",
                                        "%=",  "&=",  "|=",  "^=", "==", "!=", "<=", ">=", "&&", "||", "//", NULL};

typedef struct {
    Arena *arena;
    const char *code;
    uint32_t end;
    Tokens tokens;
    IndexList open;       // brackets
    IndexList conditions; // for each `#if` that is open, how many brackets were
    uint32_t skipped;     // the depth of the condition whose branch is being left out, or 0
} Scanner;

static uint32_t token_end(const char *code, uint32_t at, uint32_t limit)
{
    char first = code[at];
    if (first == '"' || first == '\'') {
        while (++at < limit && code[at] != first && code[at] != '\n') continue;
        return at + (at < limit);
    }
    bool is_number = isdigit((unsigned char)code[at + (first == '.')]);
    if (is_number || is_in_name(first)) {
        while (at < limit && (is_in_name(code[at]) || (is_number && (code[at] == '.' || code[at] == '\'')))) at++;
        return at;
    }
    for (const char *const *spelling = OPERATORS; *spelling; spelling++)
        if (**spelling == first && string_after(code + at, *spelling) && at + strlen(*spelling) <= limit)
            return at + (uint32_t)strlen(*spelling);
    return at + 1;
}

// Returns where the line that starts with `#` ends, with its continuations.
static uint32_t read_directive(Scanner *scanner, uint32_t start)
{
    const char *code = scanner->code, *word = code + start + 1 + strspn(code + start + 1, " \t");
    uint32_t end = start;
    while (end < scanner->end && (code[end] != '\n' || code[end - 1 - (code[end - 1] == '\r')] == '\\')) end++;
    IndexList *conditions = &scanner->conditions;
    if (string_after(word, "define") && word + strlen("define") < code + end) {
        LIST_PUSH(scanner->arena, scanner->tokens.definitions, (uint32_t)(word + strlen("define") - code));
        LIST_PUSH(scanner->arena, scanner->tokens.definitions, end);
    } else if (string_after(word, "if")) {
        LIST_PUSH(scanner->arena, *conditions, scanner->open.count);
    } else if (string_after(word, "el") && conditions->count && !scanner->skipped) {
        if (conditions->items[conditions->count - 1] != scanner->open.count) scanner->skipped = conditions->count;
    } else if (string_after(word, "endif") && conditions->count) {
        if (scanner->skipped == conditions->count--) scanner->skipped = 0;
    }
    return end;
}

static void add_token(Scanner *scanner, uint32_t start, uint32_t end)
{
    Tokens *tokens = &scanner->tokens;
    uint32_t index = tokens->list.count;
    const char *text = arena_text(scanner->arena, scanner->code + start, end - start);
    LIST_PUSH(scanner->arena, tokens->list, (SourceToken){start, end, text, index});
    if (tokens_match_any(tokens, index, "([{")) LIST_PUSH(scanner->arena, scanner->open, index);
    if (tokens_match_any(tokens, index, ")]}") && scanner->open.count)
        tokens->list.items[scanner->open.items[--scanner->open.count]].partner = index;
}

Tokens tokens_read(Arena *arena, const char *code, uint32_t start, uint32_t end)
{
    Scanner scanner = {.arena = arena, .code = code, .end = end};
    bool starts_line = !start;
    for (uint32_t at = start, next; at < end; at = next) {
        next = at + 1;
        starts_line |= code[at] == '\n';
        if ((unsigned char)code[at] <= ' ' || code[at] == '\\') continue;
        bool is_directive = starts_line && code[at] == '#';
        next = is_directive ? read_directive(&scanner, at) : token_end(code, at, end);
        if (!is_directive && !scanner.skipped) add_token(&scanner, at, next);
        starts_line = false;
    }
    while (scanner.open.count)
        scanner.tokens.list.items[scanner.open.items[--scanner.open.count]].partner = scanner.tokens.list.count - 1;
    return scanner.tokens;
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

bool tokens_match_word(const Tokens *tokens, uint32_t token)
{
    char first = *tokens_text(tokens, token);
    return is_in_name(first) && !isdigit((unsigned char)first);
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
