// A Python script as an input. It is run with no GPU by the package's recorder, which writes a file of launches.
// Only a script that the user names is run, and never one that a folder holds.
#ifndef CUWIDTH_FRONT_LOAD_SCRIPT_H
#define CUWIDTH_FRONT_LOAD_SCRIPT_H

#include "front/load/load.h"

typedef struct {
    const char *path;     // of the script, as the user wrote it
    const char *launches; // the file that was recorded, or NULL
    const char *problem;  // an error that names the script, or NULL; it may have launched kernels before
} ScriptRun;

bool is_script(const char *input);
// The script shares this process's input, and writes to its standard error. The recording is left under $TMPDIR.
ScriptRun script_run(Arena *arena, const char *path, StringList arguments, const LoadOptions *options);

#endif
