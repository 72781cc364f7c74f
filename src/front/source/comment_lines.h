// A file's comments as lines of text, without the marks of their style: `///`, `//!`, `/**`, a star before each line.
// comments.c reads the comments that speak to cuwidth from these lines.
#ifndef CUWIDTH_FRONT_SOURCE_COMMENT_LINES_H
#define CUWIDTH_FRONT_SOURCE_COMMENT_LINES_H

#include "front/source/source_file.h"

typedef struct {
    Span span; // without space around it
    const char *text;
    uint32_t line, column;
    bool opens_comment;
    bool follows_directly; // it is on the line below the one before it, with no code between them
} CommentLine;

typedef LIST(CommentLine) CommentLineList;

CommentLineList comment_lines_find(Arena *arena, const SourceFile *file);

#endif
