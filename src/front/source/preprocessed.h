// Reads a preprocessor's output, in which markers such as `# 12 "a.h" 2` tell where the lines below them come from.
// It tells which files and lines went into a compile, and whether two targets were given the same text.
#ifndef CUWIDTH_FRONT_SOURCE_PREPROCESSED_H
#define CUWIDTH_FRONT_SOURCE_PREPROCESSED_H

#include "base/file.h"
#include "base/names.h"
#include "base/strings.h"

// The lines between two markers.
typedef struct {
    uint32_t file; // among the text's files
    uint32_t line; // of the first
    Bytes text;
} Passage;

typedef struct {
    StringList files; // every one that a marker names, in order; some, such as "<built-in>", do not exist
    LIST(Passage) passages;
} Preprocessed;

// The name in a line that is a marker; NULL for any other line.
const char *line_marker_file(Arena *arena, const char *line);

// Relative names count from `directory`, which may be NULL. The passages point into the text.
Preprocessed preprocessed_read(Arena *arena, Bytes text, const char *directory);
// Those of its files that exist.
StringList preprocessed_files(Arena *arena, const Preprocessed *preprocessed);
// The lines of a file that gave any text, once for each time that it was included.
IndexList preprocessed_lines(Arena *arena, const Preprocessed *preprocessed, const char *path);
// The resolved folder of the toolkit's own headers, or NULL.
const char *preprocessed_toolkit_folder(Arena *arena, const Preprocessed *preprocessed);
// A digest of the text that comes from outside that folder, with its lines.
const char *preprocessed_own_digest(Arena *arena, const Preprocessed *preprocessed);

#endif
