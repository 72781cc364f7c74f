// Runs one kernel with no host program: with arguments from the command line, or with those of a finding's witness.
// This is `run --kernel` and `run --witness`.
#ifndef CUWIDTH_RUN_SINGLE_H
#define CUWIDTH_RUN_SINGLE_H

#include "front/load/load.h"
#include "run/channel.h"
#include "run/session.h"

typedef struct {
    const char *input; // anything that `check` reads; NULL for the one that the witness names
    LoadOptions load;
    const char *kernel; // its name or symbol; NULL if the input has only one, or for the witness's
    StringList arguments;
    uint32_t grid[3], block[3];
    uint64_t dynamic_shared_bytes;
    const char *witness;  // a JSON report of `check`, or NULL
    uint32_t finding;     // among those that have a witness, from 1
    bool runs_whole_grid; // and not only the witness's block
    bool checks;
    uint32_t workers;
    double seconds; // that the launch may take, or 0
    FILE *output, *errors;
} SingleJob;

typedef struct {
    FaultKind fault;
    bool has_diagnostics;
} SingleResult;

bool single_run(Arena *arena, const SingleJob *job, SingleResult *result, Error *error);

#endif
