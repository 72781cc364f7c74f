// The branches of a C++ file's #if directives, and which of them are known to have been compiled. A comment to
// cuwidth counts only in a branch that was.
#ifndef CUWIDTH_FRONT_SOURCE_BRANCHES_H
#define CUWIDTH_FRONT_SOURCE_BRANCHES_H

#include "front/source/source_file.h"

typedef struct {
    uint32_t parent;  // the first branch is the whole file, and its own parent
    bool is_disabled; // by `#if 0`
    bool has_code;    // of its own, beside directives and comments
    bool is_compiled;
} Branch;

typedef struct {
    LIST(Branch) list;
    IndexList of_line; // the innermost, by the line's number
} Branches;

Branches branches_find(Arena *arena, const SourceFile *file);
// Marks the branches around each line as compiled.
void branches_mark(Branches *branches, IndexList compiled_lines);

typedef enum {
    LINE_COMPILED,
    LINE_DISABLED,    // by an `#if 0` around it
    LINE_PASSED_OVER, // a branch around it has code, none of which was marked
    LINE_UNKNOWN,     // there is no such code to tell by
} LineState;

LineState branches_state(const Branches *branches, uint32_t line);

#endif
