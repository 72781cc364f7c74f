// The one launch of `run --kernel` or `run --witness`, and what the files that set it up need from each other. Its
// parameters and buffers come from the command line (arguments.c) or from a witness (witness.c).
#ifndef CUWIDTH_RUN_SINGLE_LAUNCH_H
#define CUWIDTH_RUN_SINGLE_LAUNCH_H

#include "check/replay/playback.h"
#include "report/entry.h"
#include "run/single.h"

typedef struct {
    const Allocation *allocation;
    Type type;
} TypedBuffer;

typedef struct {
    Arena *arena;
    SingleJob job;
    const ReportedFinding *finding; // whose witness it launches, or NULL
    Session session;
    GridModule *module;
    Signature signature;
    KernelLaunch launch;
    uint8_t *parameters;
    LIST(TypedBuffer) buffers; // those on the command line
    atomic_bool is_out_of_time;
    SingleResult result;
} SingleLaunch;

// arguments.c
// Fills in the parameters, and allocates the buffers.
bool arguments_read(SingleLaunch *single, Error *error);
// A line for each buffer: its first and last elements.
void arguments_write_buffers(const SingleLaunch *single);

// witness.c
// Returns a finding, where `number` counts those that have a witness from 1; or NULL. It has its kernel's
// target, which older reports give only there.
const ReportedFinding *witness_read(Arena *arena, const char *path, uint32_t number, Error *error);
bool witness_prepare(SingleLaunch *single, Error *error);

// effect.c: reports one diagnostic, which is the witness's effect or a note on why it was not seen.
Playback effect_show(SingleLaunch *single, const Program *program);

#endif
