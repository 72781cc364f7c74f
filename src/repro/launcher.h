// Writes the host's side of a kernel's reproducer: it sets the buffers up, launches, and says what came of it.
#ifndef CUWIDTH_REPRO_LAUNCHER_H
#define CUWIDTH_REPRO_LAUNCHER_H

#include "repro/experiment.h"
#include "repro/listing.h"

typedef enum {
    GRID_WHOLE,
    GRID_ONE_BLOCK, // which the kernel takes for the witness's
    GRID_EITHER,    // one block, unless the macro WHOLE_GRID is defined
} GridChoice;

typedef struct {
    const Launch *launch;
    const Program *program;
    const Experiment *experiment;
    const char *kernel; // an expression for it; NULL if it is in the string `ptx`
    GridChoice grid;
} LauncherRequest;

// Adds the helpers that it needs, and `main`.
void launcher_write(Listing *listing, const LauncherRequest *request);

#endif
