// How PyTorch compiles an extension's CUDA sources. `--torch` asks the installed torch, by running torch_flags.py in
// the user's Python. In a folder, the build.ninja of an earlier build tells the same.
#ifndef CUWIDTH_FRONT_LOAD_TORCH_H
#define CUWIDTH_FRONT_LOAD_TORCH_H

#include "front/load/load.h"

// The flags to put before those of the options, without any that those override.
bool torch_flags(Arena *arena, const LoadOptions *options, StringList *flags, Error *error);

// Whether a build.ninja builds an extension's CUDA sources: torch wrote it, or CMake did in setup.py's build folder.
bool torch_is_build(Arena *arena, const char *path);
// Replaces what a folder's walk found by the units of the torch builds that it met, and keeps what those do not cover.
UnitList torch_prefer_builds(Arena *arena, StringList builds, UnitList walked);

#endif
