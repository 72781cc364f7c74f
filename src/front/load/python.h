// The user's Python, and the programs of cuwidth's package that it is given to run.
#ifndef CUWIDTH_FRONT_LOAD_PYTHON_H
#define CUWIDTH_FRONT_LOAD_PYTHON_H

#include "base/process.h"

// $CUWIDTH_PYTHON, python3 or python. `purpose` goes into the error, as in "to run a script".
const char *python_find(Arena *arena, const char *purpose, Error *error);
// Starts a command that runs a file of the package, such as "recording/script.py".
bool python_command(Arena *arena, const char *file, const char *purpose, Command *command, Error *error);

#endif
