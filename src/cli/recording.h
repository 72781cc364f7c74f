// What `watch` and `run --record` tell the user when the command has ended.
#ifndef CUWIDTH_CLI_RECORDING_H
#define CUWIDTH_CLI_RECORDING_H

#include "base/arena.h"

// Says on standard error how much the file of launches holds, and what it lacks.
void recording_announce(Arena *arena, const char *path, const char *command);

#endif
