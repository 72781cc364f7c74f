#include "front/load/python.h"

#include <stdlib.h>

const char *python_find(Arena *arena, const char *purpose, Error *error)
{
    const char *chosen = getenv("CUWIDTH_PYTHON"), *python;
    if (chosen && *chosen) {
        python = process_find_program(arena, chosen);
        if (!python) error_set(error, "CUWIDTH_PYTHON is %s, which is not a program", chosen);
        return python;
    }
    python = process_find_program(arena, "python3");
    if (!python) python = process_find_program(arena, "python");
    if (!python) error_set(error, "there is no python3 or python on PATH %s; set CUWIDTH_PYTHON", purpose);
    return python;
}

static const char *find_package_file(Arena *arena, const char *file, Error *error)
{
    // From the program's folder: in a build, in a prefix and in the wheel.
    static const char *const FOLDERS[] = {"python/cuwidth", "../lib/cuwidth/python/cuwidth", ".."};
    const char *self = path_resolve(arena, "/proc/self/exe");
    for (size_t i = 0; self && i < COUNT_OF(FOLDERS); i++) {
        const char *path =
            path_resolve(arena, arena_format(arena, "%s/%s/%s", path_folder(arena, self), FOLDERS[i], file));
        if (path) return path;
    }
    error_set(error, "%s of cuwidth's Python package is not beside the program; install cuwidth again", file);
    return NULL;
}

bool python_command(Arena *arena, const char *file, const char *purpose, Command *command, Error *error)
{
    const char *python = python_find(arena, purpose, error);
    const char *path = python ? find_package_file(arena, file, error) : NULL;
    if (path) STRINGS_ADD(arena, command->arguments, python, path);
    return path;
}
