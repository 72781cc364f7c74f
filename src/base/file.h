// Files and paths. Errors name the file.
// What a function reads or builds lives in the caller's arena.
#ifndef CUWIDTH_BASE_FILE_H
#define CUWIDTH_BASE_FILE_H

#include "base/arena.h"
#include "base/error.h"

typedef struct {
    const char *data;
    size_t length;
} Bytes;

// Reads a regular file or a pipe. A NUL follows the contents.
bool file_read(Arena *arena, const char *path, Bytes *contents, Error *error);
// Likewise, from where an open file stands. `name` is for errors.
bool file_read_descriptor(Arena *arena, int descriptor, const char *name, Bytes *contents, Error *error);
// Like file_read, but drops a byte order mark, and makes an LF of a CR that stands alone, as compilers do.
bool file_read_text(Arena *arena, const char *path, Bytes *text, Error *error);
// For a file that may well be missing: the data is NULL for what is not a readable, regular file.
Bytes file_contents(Arena *arena, const char *path);
bool file_write(const char *path, Bytes contents, Error *error);
bool file_exists(const char *path);
bool file_is_program(const char *path);

// Drops a UTF-8 byte order mark.
Bytes bytes_without_bom(Bytes text);
bool bytes_start_with(Bytes bytes, const char *text);
bool bytes_contain(Bytes bytes, const char *text);

// `path` itself if it is absolute or `folder` is NULL.
const char *path_join(Arena *arena, const char *folder, const char *path);
const char *path_folder(Arena *arena, const char *path);
const char *path_name(const char *path);
// With its dot; empty if there is none.
const char *path_extension(const char *path);
// In either case. The table ends with NULL.
bool path_has_extension(const char *path, const char *extension);
bool path_has_any_extension(const char *path, const char *const *table);
// Absolute and without links; NULL if the file does not exist.
const char *path_resolve(Arena *arena, const char *path);
// Whether a file, once resolved, lies below a folder that is resolved already.
bool path_is_inside(Arena *arena, const char *path, const char *folder);
// The resolved path, relative to the current folder if it is inside it; `path` itself if the file does not exist.
const char *path_for_user(Arena *arena, const char *path);

// With the folders above it. A failure shows when it is written to.
void folder_make(Arena *arena, const char *path);
// Makes a private folder under $TMPDIR.
const char *folder_make_temporary(Arena *arena, Error *error);
// Removes a folder with all that it holds, and follows no link.
void folder_remove(const char *path);

#endif
