// The lexemes of some C++ or Python in an array, with each bracket's partner, for readers that look ahead and back.
// The code must have its comments and strings blanked.
#ifndef CUWIDTH_FRONT_SOURCE_TOKENS_H
#define CUWIDTH_FRONT_SOURCE_TOKENS_H

#include "base/counter.h"
#include "front/source/source_file.h"

typedef struct {
    LexemeKind kind;
    uint32_t start, end; // offsets into the code
    const char *text;
    uint32_t partner; // of an opening bracket: the closing one, or the last token if it has none
} SourceToken;

typedef struct {
    LIST(SourceToken) list;
    LIST(Span) macros; // for each `#define`, all that follows that word
} Tokens;

// For parsing: leaves out backslashes, the preprocessor's lines, and an `#else` whose `#if` left a bracket open.
Tokens tokens_read(Arena *arena, const char *code, Span span);
// Leaves nothing out. `**` is one token here even in C++, since the names that baselines store depend on it.
Tokens tokens_read_verbatim(Arena *arena, const char *code, Span span);

// "" past either end.
const char *tokens_text(const Tokens *tokens, uint32_t token);
bool tokens_match(const Tokens *tokens, uint32_t token, const char *text);
// Whether it is one of these characters, alone.
bool tokens_match_any(const Tokens *tokens, uint32_t token, const char *characters);
bool tokens_match_name(const Tokens *tokens, uint32_t token);
// The next token, or the one after a whole bracket.
uint32_t tokens_after(const Tokens *tokens, uint32_t token);
// The token after `<...>`, or NO_INDEX if these cannot be a template's arguments.
uint32_t tokens_after_angles(const Tokens *tokens, uint32_t token);
// A statement of Python ends with its line, unless a bracket or a backslash carries it on.
uint32_t tokens_after_python_statement(const Tokens *tokens, const char *code, uint32_t token);

#endif
