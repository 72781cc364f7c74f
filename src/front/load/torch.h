// Asks the installed torch, through the user's Python, how it compiles an extension's CUDA sources.
// torch_flags.py is the script that it runs for `--torch`.
#ifndef CUWIDTH_FRONT_LOAD_TORCH_H
#define CUWIDTH_FRONT_LOAD_TORCH_H

#include "front/load/load.h"

// The flags to put before those of the options, without any that those override.
bool torch_flags(Arena *arena, const LoadOptions *options, StringList *flags, Error *error);

#endif
