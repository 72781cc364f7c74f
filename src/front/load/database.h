// Reads compile_commands.json, as CMake, Meson and bear write it, or has ninja list the same for a build.ninja.
// Each entry that compiles CUDA, C or C++ becomes a unit with that entry's compiler, folder and flags.
#ifndef CUWIDTH_FRONT_LOAD_DATABASE_H
#define CUWIDTH_FRONT_LOAD_DATABASE_H

#include "base/file.h"
#include "front/load/load.h"

#define DATABASE_NAME "compile_commands.json"
#define NINJA_NAME "build.ninja"

// Appends a unit for each such entry, with the entry's flags alone, and a group that has no members yet. An entry that
// is damaged becomes an unreadable unit, and so does a database that is damaged or has no CUDA in it. Nothing is built.
void database_read(Arena *arena, const char *path, UnitList *units);

// The value of Unit.host_language that a file's name stands for.
const char *host_language_of(const char *path);
// Copies the problem.
void units_add_unreadable(Arena *arena, const char *path, const char *problem, UnitList *units);

#endif
