// Reads compile_commands.json, as CMake, Meson, bear and ninja write it.
// Each entry that compiles CUDA becomes a unit with that entry's compiler, folder and flags.
#ifndef CUWIDTH_FRONT_LOAD_DATABASE_H
#define CUWIDTH_FRONT_LOAD_DATABASE_H

#include "base/file.h"
#include "front/load/load.h"

#define DATABASE_NAME "compile_commands.json"

// Appends a unit for each entry that compiles CUDA, with the entry's flags alone. An entry that is damaged becomes an
// unreadable unit, and so does a database that is damaged or has no CUDA in it.
void database_read(Arena *arena, const char *path, UnitList *units);
// Likewise from its text. Messages name `path`.
void database_parse(Arena *arena, const char *path, Bytes text, UnitList *units);

// Copies the problem.
Unit unit_unreadable(Arena *arena, const char *path, const char *problem);

#endif
