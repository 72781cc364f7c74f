#include "front/toolkit/toolkit.h"

#include <stdlib.h>

enum { MOST_MESSAGE_BYTES = 2000 };

static const char *find_beside(Arena *arena, const char *nvcc, const char *program, Error *error)
{
    const char *found = process_find_program(arena, nvcc);
    if (found && !string_equals(program, "nvcc"))
        found = process_find_program(arena, path_join(arena, path_folder(arena, found), program));
    if (!found) error_set(error, "CUWIDTH_NVCC is %s, and there is no %s there", nvcc, program);
    return found;
}

static const char *find_installed(Arena *arena, const char *program)
{
    // From this program's folder: where tools/setup puts NVIDIA's wheels, and where pip does.
    static const char *const OWN_ROOTS[] = {"cuda", "cuda-tools", "../../nvidia/cu13"};
    static const char *const VARIABLES[] = {"CUDA_HOME", "CUDA_PATH"};
    StringList roots = {0};
    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++) STRINGS_ADD(arena, roots, getenv(VARIABLES[i]));
    const char *self = path_resolve(arena, "/proc/self/exe");
    for (size_t i = 0; self && i < COUNT_OF(OWN_ROOTS); i++)
        STRINGS_ADD(arena, roots, path_join(arena, path_folder(arena, self), OWN_ROOTS[i]));
    const char *found = process_find_program(arena, program);
    for (uint32_t i = 0; i < roots.count && !found; i++)
        if (*roots.items[i])
            found = process_find_program(arena, arena_format(arena, "%s/bin/%s", roots.items[i], program));
    return found;
}

const char *toolkit_find(Arena *arena, const char *program, Error *error)
{
    const char *chosen = getenv("CUWIDTH_NVCC"), *found;
    bool is_optional = string_equals(program, "nvdisasm");
    if (chosen && *chosen && ((found = find_beside(arena, chosen, program, error)) || !is_optional)) return found;
    if ((found = find_installed(arena, program))) return found;
    if (is_optional)
        error_set(error, "nvdisasm was not found. Install the toolkit's package cuda-nvdisasm, or NVIDIA's wheel "
                         "nvidia-cuda-nvdisasm, and put its bin folder on PATH; `tools/setup build` in cuwidth's "
                         "source folder installs it for cuwidth alone");
    else
        error_set(error,
                  "%s was not found. Install the CUDA toolkit (no GPU is needed) and put its bin folder on PATH, or "
                  "set CUDA_HOME or CUWIDTH_NVCC. For cuwidth alone, its wheel's extra [cuda] brings one, and so does "
                  "`make demo` in its source folder",
                  program);
    return NULL;
}

bool toolkit_run(Arena *arena, const char *program, StringList arguments, const char *directory, Bytes *output,
                 Error *error)
{
    const char *path = toolkit_find(arena, program, error);
    if (!path) return false;
    Command command = {.directory = directory};
    LIST_PUSH(arena, command.arguments, path);
    strings_append(arena, &command.arguments, arguments);
    ProcessResult result;
    if (!process_run(arena, &command, &result, error)) return false;
    *output = result.output;
    if (result.status == 0) return true;
    size_t length = output->length < MOST_MESSAGE_BYTES ? output->length : MOST_MESSAGE_BYTES;
    while (length && output->data[length - 1] == '\n') length--;
    return error_set(error, "%s failed (status %d)%s%.*s", program, result.status, length ? ":\n" : "", (int)length,
                     output->data);
}
