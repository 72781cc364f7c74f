// Finds the function that a line of C++ or Python is in. It reads only around that line, so the cost does not grow with
// the functions below it.
#ifndef CUWIDTH_FRONT_SOURCE_FUNCTION_H
#define CUWIDTH_FRONT_SOURCE_FUNCTION_H

#include "front/source/tokens.h"

typedef struct {
    const char *name; // with its classes, as in "Tile::offset"; NULL outside any function, and then the rest is 0
    Span span;        // from the comments or decorators above it to its end
    uint32_t body;    // in C++, the offset of its opening brace
    uint32_t def;     // in Python, the offset of that word
} SourceFunction;

// A lambda counts as a part of the function that holds it.
SourceFunction function_around(Arena *arena, const SourceFile *file, uint32_t line);

// The keywords that start a block which is no function: `if (...) {`, and `else {`. Both end with NULL.
extern const char *const KEYWORDS_WITH_HEAD[], *const KEYWORDS_WITHOUT_HEAD[];

#endif
