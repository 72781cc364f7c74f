// A source file in C++ or Python, read just well enough to find its lines, statements, functions and comments.
// Most readers work on its `code`, in which no comment or string can be mistaken for code.
#ifndef CUWIDTH_FRONT_SOURCE_SOURCE_FILE_H
#define CUWIDTH_FRONT_SOURCE_SOURCE_FILE_H

#include "front/source/lexer.h"

#define MACRO_NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define LOWER_CASE_LETTERS "abcdefghijklmnopqrstuvwxyz"

// Offsets into a file's text.
typedef struct {
    uint32_t start, end;
} Span;

typedef struct {
    const char *path;
    const char *text; // without a byte order mark; empty if the file cannot be read
    const char *code; // the same, with comments and the insides of strings blanked
    uint32_t length;
    bool is_python;
    bool lacks_headers; // as for NVRTC, which knows `size_t` and no other name for an integer
    IndexList line_starts;
    LIST(Span) comments; // without their delimiters
} SourceFile;

// A file that is missing, huge or no plain file has no lines.
SourceFile source_read(Arena *arena, const char *path);
SourceFile source_parse(Arena *arena, const char *path, const char *text, uint32_t length);

static inline Lexeme source_first_lexeme(const SourceFile *file, Span span)
{
    return lexeme_first(file->code + span.start, file->code + span.end);
}

// Without the space at either end.
Span span_trimmed(const char *text, Span span);
// Lines count from 1. The span leaves the line's ending out, and is empty for a line that does not exist.
Span source_line(const SourceFile *file, uint32_t line);
uint32_t source_line_at(const SourceFile *file, uint32_t offset);
// The line's code, without the space and comments around it.
Span source_line_code(const SourceFile *file, uint32_t line);
// The statement at a place, or the head of an `if` or a loop. It starts on that line, and may go on over others.
Span source_statement(const SourceFile *file, uint32_t line, uint32_t column);
// The function that is declared on a line, with the comments above it.
Span source_function(const SourceFile *file, uint32_t line);
// In Python, the nearest line from this one upwards that starts with `def`, or 0.
uint32_t source_def_line(const SourceFile *file, uint32_t line);
// The line of the first `__global__` function that has a body, or 0.
uint32_t source_first_kernel_line(const SourceFile *file);
// The span's code, with each run of space as one blank.
const char *source_squeezed(Arena *arena, const SourceFile *file, Span span);

#endif
