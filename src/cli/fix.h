// `check --fix` and `check --diff`: what comes between the check and its report.
// The search for repairs itself is in src/fix.
#ifndef CUWIDTH_CLI_FIX_H
#define CUWIDTH_CLI_FIX_H

#include <time.h>

#include "cli/settings.h"

// A check of the files as they are.
typedef struct {
    StringList inputs;
    UnitList units;
    struct timespec started;
    StringList *files; // see Schedule
    EntryList entries; // --fix replaces them by those of the repaired files
} FirstCheck;

// Finds the repairs, writes the files or the patch, and gives the settings their `repairs`. Says what it did on
// standard error, and returns false after complaining.
bool fix_inputs(Settings *settings, FirstCheck *check);

#endif
