// The steps that nvcc would take, as its --dryrun prints them.
// Knowing them, cuwidth can run one step on text that is preprocessed already, and can tell what a build uses.
#ifndef CUWIDTH_FRONT_TOOLKIT_STEPS_H
#define CUWIDTH_FRONT_TOOLKIT_STEPS_H

#include "base/process.h"

#define VARIABLE_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

typedef struct {
    StringList settings;       // "NAME=value": the last that it gives each variable of the environment
    LIST(StringList) commands; // the words of each, with nothing expanded
} NvccSteps;

NvccSteps steps_read(Arena *arena, const char *printed);
// The value of a variable, or an empty one. `prefix` is such as "PATH=".
const char *steps_value(NvccSteps steps, const char *prefix);
// The path of cicc, or NULL.
const char *steps_cicc_program(Arena *arena, NvccSteps steps);

// The call of cicc, which turns preprocessed text into PTX, with `input` in place of the text that nvcc would make.
// `module_id_file`, unless NULL, holds the part of internal symbols that cicc would otherwise make up. Returns false if
// there is no such call that can be made without a shell.
bool steps_find_cicc(Arena *arena, NvccSteps steps, const char *input, const char *module_id_file, Command *command);

// The call of cudafe++, which takes the device's code out of the host's text, likewise. `stub` is the file that its
// output includes, and that cicc would have written.
bool steps_find_cudafe(Arena *arena, NvccSteps steps, const char *input, Command *command, const char **stub);
// The call of the host compiler that makes the object, which is the last step.
bool steps_find_host_compiler(Arena *arena, NvccSteps steps, Command *command);

// That part of the internal symbols in some PTX, or NULL if it has none. Before CUDA 12.9 it can end with the
// compiler's process id, so that two builds agree on it only if the second is told.
const char *steps_module_id(Arena *arena, const char *ptx);

#endif
