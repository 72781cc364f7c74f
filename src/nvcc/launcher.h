// nvcc, with its PTX tuned on the way. The real nvcc runs the whole build, so every flag, message and status is its
// own. It only finds this program first on PATH under the names of two of its steps: ptxas, which is then given tuned
// PTX, and fatbinary, which is then given the same to embed.
#ifndef CUWIDTH_NVCC_LAUNCHER_H
#define CUWIDTH_NVCC_LAUNCHER_H

#include "nvcc/plan.h"
#include "nvcc/tuner.h"

// Runs the tuner's command, with $TMPDIR a folder of this call's own. `invocation` is handed on to each step. Fails
// only before nvcc has started.
bool launcher_build(const Tuner *tuner, const BuildPlan *plan, StringList invocation, int *status, Error *error);

// Whether nvcc has started this process, whose name is given, as one of those steps.
bool launcher_started(const char *name);
// What launcher_build was given.
bool launcher_recall(Arena *arena, StringList *invocation, StringList *sources, Error *error);
// `step` is the step's name and arguments. With a NULL tuner, it runs as it is. Fails if the real program cannot be
// run.
bool launcher_step(Arena *arena, const Tuner *tuner, StringList step, int *status, Error *error);

#endif
