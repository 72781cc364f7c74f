// Builds a CUDA program, or makes sure that one which is built can run, and starts it on the runtime library.
// That library stands in for CUDA's, and runs each launch on the emulator.
#ifndef CUWIDTH_RUN_PROGRAM_H
#define CUWIDTH_RUN_PROGRAM_H

#include <sys/types.h>

#include "base/file.h"
#include "base/strings.h"
#include "run/channel.h"

typedef struct {
    StringList arguments; // without the program's name
    RuntimeOptions options;
    const char *output, *errors; // files for its streams, and then it reads nothing; or NULL for this process's own
    // What the next two functions set:
    const char *path, *name;
    StringList environment;
} ProgramRun;

// The path of one of the libraries that cuwidth loads into programs, or NULL if it is missing.
const char *program_own_library(Arena *arena, const char *name);

// Builds in the folder, for options.gpu unless the flags name a target. Machine code is left out unless it is wanted.
bool program_build(Arena *arena, const char *source, const char *flags, bool wants_machine_code, const char *folder,
                   ProgramRun *run, Error *error);
// Takes an executable. The error says how to build it so that it can run.
bool program_adopt(Arena *arena, const char *name, ProgramRun *run, Error *error);

// The program ends if this process does.
bool program_start(Arena *arena, const ProgramRun *run, pid_t *child, Error *error);
// Returns the exit status, or 128 plus the signal that ended it.
int program_wait(pid_t child);

#endif
