// Ninja's builds, and those among them that PyTorch writes for an extension. Ninja itself lists their commands.
// The list is a compilation database, which database.c then reads.
#ifndef CUWIDTH_FRONT_LOAD_NINJA_H
#define CUWIDTH_FRONT_LOAD_NINJA_H

#include "front/load/load.h"

#define NINJA_NAME "build.ninja"

// Whether the file builds an extension's CUDA sources: torch wrote it, or CMake did in setup.py's build folder.
bool ninja_is_torch_build(Arena *arena, const char *path);

// Like database_read. It builds nothing.
void ninja_read(Arena *arena, const char *path, UnitList *units);

// Replaces what a folder's walk found by the units of the torch builds that it met, and keeps what those do not cover.
UnitList ninja_prefer_builds(Arena *arena, StringList builds, UnitList walked);

#endif
