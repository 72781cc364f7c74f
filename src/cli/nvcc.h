// The way into `cuwidth nvcc` that nvcc itself takes, when it runs this program as one of its steps.
// main() must test for this before it reads a command, since the arguments are then the step's.
#ifndef CUWIDTH_CLI_NVCC_H
#define CUWIDTH_CLI_NVCC_H

#include <stdbool.h>

#include "base/arena.h"

// `name` is the one that this process was started under.
bool nvcc_started_step(const char *name);
// Returns the exit status.
int nvcc_run_step(Arena *arena, int argc, char **argv);

#endif
