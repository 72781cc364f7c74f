// C++ or Python as tokens, with each bracket's partner. The code must have its comments and strings blanked.
#ifndef CUWIDTH_FRONT_SOURCE_TOKENS_H
#define CUWIDTH_FRONT_SOURCE_TOKENS_H

#include "base/strings.h"

typedef struct {
    uint32_t start, end; // offsets into the code
    const char *text;
    uint32_t partner; // of an opening bracket: the closing one, or the last token if it has none
} SourceToken;

typedef struct {
    LIST(SourceToken) list;
    IndexList definitions; // for each `#define`, the offsets of its name and of its end
} Tokens;

// Leaves out the preprocessor's lines, and an `#else` whose `#if` left a bracket open.
Tokens tokens_read(Arena *arena, const char *code, uint32_t start, uint32_t end);

// "" past either end.
const char *tokens_text(const Tokens *tokens, uint32_t token);
bool tokens_match(const Tokens *tokens, uint32_t token, const char *text);
// Whether it is one of these characters, alone.
bool tokens_match_any(const Tokens *tokens, uint32_t token, const char *characters);
bool tokens_match_word(const Tokens *tokens, uint32_t token);
// The next token, or the one after a whole bracket.
uint32_t tokens_after(const Tokens *tokens, uint32_t token);
// The token after `<...>`, or NO_INDEX if these cannot be a template's arguments.
uint32_t tokens_after_angles(const Tokens *tokens, uint32_t token);

#endif
