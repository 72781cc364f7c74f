// Writes a file whole or not at all: a kill or a full disk leaves the old one in place.
// The text goes to a temporary file beside the target, which is renamed once every write has succeeded.
#ifndef CUWIDTH_BASE_OUTPUT_H
#define CUWIDTH_BASE_OUTPUT_H

#include <limits.h>
#include <signal.h>
#include <stdio.h>

#include "base/error.h"

typedef struct {
    FILE *stream;
    const char *path;
    char target[PATH_MAX];         // the path, with links followed
    char temporary[PATH_MAX + 64]; // empty for a device or a pipe, which is written directly
    bool is_disposable;            // its reader can tell damage, so it need not wait for the disk
    sigset_t old_mask;
} Output;

// A NULL path stands for standard output.
bool output_open(Output *output, const char *path, Error *error);
// Puts the file in place if every write succeeded.
bool output_commit(Output *output, Error *error);

// The two halves of that, for several files that must change together. Each that was finished must be placed or
// discarded, the last opened first.
bool output_finish(Output *output, Error *error);
bool output_place(Output *output, Error *error);
void output_discard(Output *output);

#endif
