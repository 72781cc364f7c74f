// Turns PTX text into tokens, with one token of lookahead. Private to src/front/ptx.
// A syntax error fills in the Error and jumps to `failure`, which each entry point sets.
#ifndef CUWIDTH_FRONT_PTX_LEXER_H
#define CUWIDTH_FRONT_PTX_LEXER_H

#include "front/ptx/module.h"

#include <string.h>

// The kind of a punctuator is its character, or its two characters side by side.
#define TOKEN_PAIR(first, second) ((first) << 8 | (second))

enum {
    TOKEN_END = 256,
    TOKEN_WORD,   // a name or a mnemonic, with the dots inside it
    TOKEN_DOTTED, // a directive, or one modifier
    TOKEN_INTEGER,
    TOKEN_SINGLE,
    TOKEN_DOUBLE,
    TOKEN_STRING,
    TOKEN_SHIFT_LEFT = TOKEN_PAIR('<', '<'),
    TOKEN_SHIFT_RIGHT = TOKEN_PAIR('>', '>'),
    TOKEN_LESS_EQUAL = TOKEN_PAIR('<', '='),
    TOKEN_GREATER_EQUAL = TOKEN_PAIR('>', '='),
    TOKEN_EQUAL = TOKEN_PAIR('=', '='),
    TOKEN_NOT_EQUAL = TOKEN_PAIR('!', '='),
    TOKEN_AND = TOKEN_PAIR('&', '&'),
    TOKEN_OR = TOKEN_PAIR('|', '|'),
};

typedef struct {
    int kind;
    uint32_t line;
    const char *text;
    size_t length;
    uint64_t value; // of a number; a float's bits
    bool is_unsigned;
} Token;

typedef struct {
    Arena *arena;
    const char *path;
    Error *error;
    jmp_buf failure;
    const char *next, *end;
    uint32_t line;
    Token token;
    const char *previous_end;  // of the token before
    unsigned depth;            // of the operand or expression being parsed
    bool has_skipped_location; // lexer_skip_braces has passed a .loc
} Lexer;

// It stands before the first token. Set `failure`, and then advance.
Lexer lexer_new(Arena *arena, const char *path, PtxSpan span, Error *error);
void lexer_advance(Lexer *lexer);
// Passes over the braces that open at the current token, much faster than token by token.
PtxSpan lexer_skip_braces(Lexer *lexer);
// The `//` comment on the line of the previous token, if nothing else follows that token.
PtxSpan lexer_trailing_comment(const Lexer *lexer);

_Noreturn void lexer_fail(Lexer *lexer, const char *format, ...) __attribute__((format(printf, 2, 3)));
_Noreturn void lexer_fail_expecting(Lexer *lexer, const char *expected);

// These consume the current token, and fail if it is of another kind.
void lexer_expect(Lexer *lexer, char punctuation);
const char *lexer_take(Lexer *lexer, int kind, const char *expected);
uint64_t lexer_take_integer(Lexer *lexer, uint64_t limit);

static inline bool lexer_at(const Lexer *lexer, const char *text)
{
    return lexer->token.length == strlen(text) && !memcmp(lexer->token.text, text, lexer->token.length);
}

static inline bool lexer_accept(Lexer *lexer, int kind)
{
    if (lexer->token.kind != kind) return false;
    lexer_advance(lexer);
    return true;
}

static inline bool lexer_accept_text(Lexer *lexer, const char *text)
{
    return lexer_at(lexer, text) && lexer_accept(lexer, lexer->token.kind);
}

#endif
