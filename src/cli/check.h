// The first steps of `cuwidth check`, which `cuwidth repro` takes too: from a command line to entries.
#ifndef CUWIDTH_CLI_CHECK_H
#define CUWIDTH_CLI_CHECK_H

#include <time.h>

#include "cli/scripts.h"

// A check of the files as they are.
typedef struct {
    UnitList units;
    struct timespec started;
    StringList *files; // see Schedule
    EntryList entries; // --fix replaces them by those of the repaired files
} FirstCheck;

// Applies the project file's options for `check`, and then the command line, which so wins.
bool check_configure(Settings *settings, const CommandLine *line, Error *error);
FirstCheck check_with_progress(const Settings *settings, StringList inputs, bool wants_files);

#endif
