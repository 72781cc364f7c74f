// Writes the file of launches of docs/recordings.md. Any number of processes may add to one file, a whole line at a
// time.
#ifndef CUWIDTH_RECORD_LINES_H
#define CUWIDTH_RECORD_LINES_H

#include "base/error.h"
#include "ir/code/code.h"
#include "record/seen.h"

// Starts the file anew. Returns its absolute path, for processes that change their folder; or NULL.
const char *lines_create(Arena *arena, const char *path, Error *error);

// The launch needs its extents. The site's file may be NULL. Returns the line's length, or 0 if it fails.
size_t lines_add_launch(const char *path, const SeenKernel *build, const SeenLaunch *launch, SourcePlace site,
                        uint64_t count, Error *error);
bool lines_add_remark(const char *path, const char *remark, Error *error);

#endif
