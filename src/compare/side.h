// One of the two things that are compared: a build of the program, on the emulator or on the GPU.
// A side can be run to its end, or paused before a launch so that trials of that launch can be run.
#ifndef CUWIDTH_COMPARE_SIDE_H
#define CUWIDTH_COMPARE_SIDE_H

#include "compare/trace.h"
#include "run/program.h"

#define NO_FLAGS "no flags"

typedef struct {
    LaunchRecordList launches;
    Bytes output;
    int status;
} SideRun;

typedef struct {
    const char *name;   // its flags, or "the GPU"
    const char *folder; // for its files
    ProgramRun program;
    double seconds; // that a run may take, or 0
    SideRun first;
    pid_t paused; // 0 unless a run is waiting for trials
    int socket;
} Side;

// Runs the program to its end. Fails if the emulator stops it, but for a deadlock.
bool side_run(Arena *arena, const Side *side, SideRun *run, Error *error);
// Runs it up to a launch, and gives the launches before that. It is not paused if it ends without running that one.
bool side_pause(Arena *arena, Side *side, uint64_t launch, LaunchRecordList *launches, Error *error);
// The answer may have only a `failure`.
const LaunchRecord *side_trial(Arena *arena, const Side *side, TrialRequest request);
// Ends a run that is paused.
void side_release(Side *side);

#endif
