// A part of some C++ or Python as tokens, with the types that its declarations spell.
#ifndef CUWIDTH_REPORT_STATEMENT_H
#define CUWIDTH_REPORT_STATEMENT_H

#include "report/source.h"

typedef struct {
    Span span;
    const char *text;
    uint32_t partner; // of an opening bracket: the closing one
} Token;

typedef enum { BREADTH_ABSENT, BREADTH_NARROW, BREADTH_WIDE, BREADTH_POINTER, BREADTH_OTHER } Breadth;

typedef struct {
    const SourceFile *file;
    Span span;
    LIST(Token) tokens; // ends with an empty one
} Statement;

Statement statement_parse(Arena *arena, const SourceFile *file, Span span);

// "" past either end.
const char *token_text(const Statement *statement, uint32_t token);
bool token_is(const Statement *statement, uint32_t token, const char *text);
// Of the type that ends just before a token.
Breadth breadth_before(const Statement *statement, uint32_t token);

#endif
