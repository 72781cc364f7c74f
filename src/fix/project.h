// The user's own files that some units read, as they were before any repair, and which of them may be edited.
// It also writes the edited files, all or none.
#ifndef CUWIDTH_FIX_PROJECT_H
#define CUWIDTH_FIX_PROJECT_H

#include <time.h>

#include "driver/options.h"
#include "fix/edit/propose.h"

typedef struct {
    const char *path; // resolved
    Bytes bytes;
    uint32_t text_start; // among those: after a byte order mark
    SourceFile source;   // its path is the one to show
    bool is_editable;
} ProjectFile;

typedef struct {
    LIST(ProjectFile) files;
    NameTable *paths;
    ExtentList *code_of_unit; // what it is compiled from: whole files, or the functions of a Triton build
    struct timespec checked_at;
} ProjectFiles;

// `inputs` are as the user named them. `files_read` is what Schedule.files received, in a check begun at `checked_at`.
ProjectFiles project_files_read(Arena *arena, StringList inputs, UnitList units, const StringList *files_read,
                                const CheckOptions *options, struct timespec checked_at);
// Returns NO_INDEX for any other file.
uint32_t project_file_index(const ProjectFiles *project, const char *path);
// The whole of a file's bytes, with its edits made.
Bytes project_file_edited(Arena *arena, const ProjectFiles *project, uint32_t file, TextEditList edits);
// Writes all the edited files, or none if one has changed since it was checked or cannot be written.
bool project_files_write(Arena *arena, const ProjectFiles *project, TextEditList edits, Error *error);

#endif
