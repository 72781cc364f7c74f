// Checks units on several threads. Each thread takes a unit of its own while there are any, then helps with the
// others' compiles and kernels. Memory is freed a kernel and a module at a time, and the result does not depend on the
// threads.
#ifndef CUWIDTH_DRIVER_DRIVER_H
#define CUWIDTH_DRIVER_DRIVER_H

#include "driver/options.h"

typedef struct {
    uint32_t units_done, unit_count;
    uint64_t kernels_done;
    double share_done; // from 0 to 1
    const char *path;  // of the unit that was last worked on
    bool may_pause;    // a compiler is about to run
} Progress;

typedef struct {
    uint32_t jobs;
    const char *cache_folder;                                     // or NULL
    void (*on_progress)(void *context, const Progress *progress); // or NULL; called by one thread at a time
    void *context;
    StringList *files; // NULL, or a list for each unit, which is given the files that the unit reads
} Schedule;

// Returns the entries that report_build takes, in the order of the units and of their kernels.
EntryList check_units(Arena *arena, UnitList units, const CheckOptions *options, const Schedule *schedule);

#endif
