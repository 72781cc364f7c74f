// Runs another program, from an argument vector and without a shell. Threads may do so at once.
// It can also run a function in a forked child, for work that may crash or hang, such as a call to the GPU's driver.
#ifndef CUWIDTH_BASE_PROCESS_H
#define CUWIDTH_BASE_PROCESS_H

#include "base/file.h"
#include "base/strings.h"

typedef struct {
    StringList arguments;   // the first is the program's path
    const char *directory;  // NULL for the current one
    StringList environment; // "NAME=value", on top of this process's own
} Command;

typedef struct {
    int status;   // the exit status, or 128 plus the signal that ended it
    Bytes output; // standard output and standard error together, with a NUL after them
} ProcessResult;

// Waits for the program. Fails only if it could not be run.
bool process_run(Arena *arena, const Command *command, ProcessResult *result, Error *error);
// Likewise, but the program shares this process's input and output.
bool process_call(Arena *arena, const Command *command, int *status, Error *error);

// Runs a job in a forked child, so that neither its crash nor its taking longer than `seconds` harms this process. The
// job changes a copy of `state`, which replaces the original only if the job returns. Threads must be at rest.
bool process_apart(void (*job)(void *state), void *state, size_t bytes, unsigned seconds, Error *error);

// For a caller that starts a process in its own way: a list with NULL after it, this process's environment with
// settings on top, and a ProcessResult's status from that of waitpid.
char *const *process_vector(Arena *arena, StringList list);
char *const *process_environment(Arena *arena, StringList settings);
int process_status(int waited);

// The absolute path of a program, looked up on PATH unless its name has a slash; or NULL.
const char *process_find_program(Arena *arena, const char *name);

#endif
