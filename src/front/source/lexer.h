// The one lexer of C++ and Python text. It works in two steps, as a compiler does: the first finds the comments and
// strings, and the second splits the code between them into names, numbers and punctuators. Nothing is allocated, and
// a NUL must follow every text.
#ifndef CUWIDTH_FRONT_SOURCE_LEXER_H
#define CUWIDTH_FRONT_SOURCE_LEXER_H

#include "base/file.h"
#include "base/strings.h"

typedef struct {
    bool is_comment;
    size_t start, end;             // with its delimiters
    size_t inner_start, inner_end; // without them; but Python's triple quotes count as inside
} CommentOrString;

// The first one at or after `from`, which must not be inside another.
bool comment_or_string_find(Bytes text, size_t from, bool is_python, CommentOrString *found);

// C++ without what its comments say. All else is on the same line and in the same column.
Bytes code_without_comments(Arena *arena, Bytes text);

typedef enum { LEXEME_END, LEXEME_NAME, LEXEME_NUMBER, LEXEME_PUNCTUATOR } LexemeKind;

// A piece of code that has no comments. A quote and a backslash are each a punctuator, so a string whose inside has
// been blanked is two lexemes.
typedef struct {
    LexemeKind kind;
    const char *text;  // not ended by a NUL
    size_t length;     // 0 for LEXEME_END, whose text is the limit
    const char *limit; // where the code to be read ends
} Lexeme;

Lexeme lexeme_first(const char *code, const char *limit);

static inline Lexeme lexeme_next(Lexeme lexeme)
{
    return lexeme_first(lexeme.text + lexeme.length, lexeme.limit);
}

static inline bool lexeme_is(Lexeme lexeme, const char *text)
{
    return lexeme.length == strlen(text) && memcmp(lexeme.text, text, lexeme.length) == 0;
}

// Whether it is one of these characters, alone.
static inline bool lexeme_is_any(Lexeme lexeme, const char *characters)
{
    return lexeme.length == 1 && strchr(characters, *lexeme.text);
}

// A name or a number.
static inline bool lexeme_is_word(Lexeme lexeme)
{
    return lexeme.kind == LEXEME_NAME || lexeme.kind == LEXEME_NUMBER;
}

// 1 for `(`, `[` and `{`, -1 for their partners, else 0.
static inline int lexeme_nesting(Lexeme lexeme)
{
    return lexeme_is_any(lexeme, "([{") - lexeme_is_any(lexeme, ")]}");
}

// The next one that is not a backslash, which only joins lines.
Lexeme lexeme_next_joined(Lexeme lexeme);
// The first `{`, `}` or `;` from this one on, which is where a declaration's head ends.
Lexeme lexeme_head_end(Lexeme lexeme);
// Cuts an operator down to its first character, since the `>>` of `A<B<int>>` closes two lists. `::` and `->` stay.
Lexeme lexeme_split(Lexeme lexeme);
// Extends an opening quote over its whole string, in C++ that has not been blanked.
Lexeme lexeme_whole_string(Bytes text, Lexeme quote);

typedef enum {
    DIRECTIVE_IF,   // also #ifdef and #ifndef
    DIRECTIVE_ELSE, // also #elif
    DIRECTIVE_ENDIF,
    DIRECTIVE_DEFINE,
    DIRECTIVE_INCLUDE, // also #include_next and #import
    DIRECTIVE_OTHER,
} DirectiveKind;

typedef struct {
    DirectiveKind kind;
    Lexeme name; // its limit is the directive's end, after any lines that backslashes join to it
} CppDirective;

CppDirective cpp_directive_at(Lexeme hash);
// The first one in C++ that has no comments. `line` is the start or the end of a line.
bool cpp_directive_find(const char *line, const char *limit, CppDirective *found);
// The name in "a.h" or <a.h>; NULL for other text.
const char *cpp_header_name(Arena *arena, Lexeme opener);

#endif
