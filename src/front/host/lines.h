// The dump's lines and words. A line is first rid of what can hold any character, its locations and strings, so that
// the readers of statements meet only gcc's own syntax.
#ifndef CUWIDTH_FRONT_HOST_LINES_H
#define CUWIDTH_FRONT_HOST_LINES_H

#include "base/names.h"
#include "front/host/gimple.h"

// The files that locations name, each kept once.
typedef struct {
    Arena *arena;
    NameTable *by_path;
    StringList paths;
} DumpFiles;

typedef struct {
    char *text;           // without indentation, locations and `[LP n]`, and with `""` for each string
    GimplePlace place;    // the first location
    uint32_t landing_pad; // that the statement throws to or that the label is, or 0
} DumpLine;

// Takes a line off `rest`, without its newline.
Bytes dump_take_line(Bytes *rest);
// Likewise, but an `asm`, whose template is printed with its newlines, is one line. The text is written to `buffer`,
// which has room for all of `rest` and a NUL.
DumpLine dump_take_statement(Bytes *rest, DumpFiles *files, char *buffer);
// What follows the first occurrence of `text`. Its data is NULL if there is none.
Bytes dump_after(Bytes bytes, const char *text);

// `sizeD.2041` is a declaration and has a number. `size_7` and `size.3_7(D)` are SSA names.
typedef struct {
    Bytes whole;
    Bytes name; // without the number
    bool is_numbered;
} DumpWord;

// These move the cursor past what they read.
DumpWord dump_take_word(const char **at);
bool dump_take(const char **at, const char *text);
// From an opening bracket of any kind to after the one that matches it, or to the end.
void dump_skip_brackets(const char **at);

bool dump_is(Bytes bytes, const char *text);

#endif
