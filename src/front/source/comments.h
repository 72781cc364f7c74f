// Comments that speak to cuwidth, in any style and over any number of lines:
//
//     // cuwidth: ignore[RULE, ...] REASON    on or above a statement, or above a kernel
//     // cuwidth: assume EXPRESSION           above a kernel or inside it
#ifndef CUWIDTH_FRONT_SOURCE_COMMENTS_H
#define CUWIDTH_FRONT_SOURCE_COMMENTS_H

#include "front/source/source_file.h"

typedef struct {
    const SourceFile *file;
    Span span;
    uint32_t line;
    uint32_t first_line, last_line; // of the code that it stands on or above
    bool is_assumption;
    bool is_left_over; // from code that was commented out or removed
    StringList rules;
    const char *text;    // the reason, or the expression
    const char *problem; // if it is malformed
} Comment;

typedef LIST(Comment) CommentList;

typedef bool RuleNameTest(const char *name);

// Appends the file's. An `ignore` of a name that fails the test is malformed.
void comments_collect(Arena *arena, const SourceFile *file, RuleNameTest *is_rule, CommentList *comments);

// Whether it is a well-formed `ignore` of the rule, for the code on that line.
bool comment_ignores(const Comment *comment, const char *rule, const SourceFile *file, uint32_t line);

#endif
