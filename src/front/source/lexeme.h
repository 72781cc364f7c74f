// Finds the comments and the strings in C++ or Python, which is what it takes to tell them from code.
#ifndef CUWIDTH_FRONT_SOURCE_LEXEME_H
#define CUWIDTH_FRONT_SOURCE_LEXEME_H

#include "base/file.h"

typedef struct {
    bool is_comment;               // else a string
    size_t start, end;             // with its delimiters
    size_t inner_start, inner_end; // without them; but Python's triple quotes count as inside
} Lexeme;

// The first one from an offset in code on. A NUL must follow the text.
bool lexeme_find(Bytes text, size_t from, bool is_python, Lexeme *lexeme);

// C++ without what its comments say. All else is on the same line and in the same column, and a NUL follows.
Bytes code_without_comments(Arena *arena, Bytes text);

#endif
