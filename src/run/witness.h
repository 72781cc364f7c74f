// Sets a launch up from a witness in the JSON of `check`, with its buffers at their true size. docs/json.md has the
// form.
#ifndef CUWIDTH_RUN_WITNESS_H
#define CUWIDTH_RUN_WITNESS_H

#include "report/entry.h"
#include "run/single_launch.h"

// Returns a finding, where `number` counts those that have a witness from 1; or NULL. It has its kernel's
// target, which older reports give only there.
const ReportedFinding *witness_read(Arena *arena, const char *path, uint32_t number, Error *error);
// The witness must outlive the launch.
bool witness_prepare(SingleLaunch *single, const ReportedWitness *witness, bool runs_whole_grid, Error *error);

#endif
