#include "ir/code/place.h"

#include "base/file.h"
#include "base/names.h"
#include "base/strings.h"

#include <fnmatch.h>
#include <stdlib.h>

// A project may have a folder of such a name too. Where there is a landmark, the library's own folder holds it.
static const struct {
    const char *folder, *landmark;
} TOOLKIT_FOLDERS[] = {
    {"/usr/include", NULL},
    {"/usr/local/cuda", NULL},
    {"/opt/cuda", NULL},
    {"*-packages/nvidia/*/include", NULL},
    {"*/cuda-[1-9][0-9].[0-9]/include", "cuda_runtime.h"},
    {"*/targets/*-linux/include", "cuda_runtime.h"},
    {"*/bin/../include", "cuda_runtime.h"}, // how nvcc names its own headers
    {"*/bin/..//include", "cuda_runtime.h"},
    {"*/include/cccl", "cub/version.cuh"},
    {"*/include/crt", "host_config.h"},
    {"*/include/cub", "version.cuh"},
    {"*/include/thrust", "version.h"},
    {"*/include/cuda/std", "cstddef"},
    {"*/include/c++/*", "cstddef"},
    {"*/lib/clang/*/include", "stddef.h"},
    {"triton/language", "semantic.py"},
    {"*/triton/language", "semantic.py"},
    {"*/_inductor/runtime", "triton_heuristics.py"},
    {"*/numba/cuda", "dispatcher.py"},
    {"*/warp/native", "builtin.h"},
    {"*/cupy/_core/include", "cupy/carray.cuh"},
};

// Triton's call chains hold only base names, and a file that appears nowhere else has no `.file` to give its folder.
static const char *const TRITON_FILES[] = {"standard.py",  "random.py",         "core.py", "math.py",
                                           "libdevice.py", "triton_helpers.py", NULL};

// A file that is not on this machine is known only by its path.
static bool is_in_folder(const char *path, const char *pattern, const char *landmark)
{
    if (fnmatch(pattern, path, FNM_LEADING_DIR) != 0) return false;
    if (!landmark || !file_exists(path)) return true;
    Arena arena = {0};
    bool is_found = false;
    for (const char *slash = path; !is_found && (slash = strchr(slash + 1, '/'));) {
        const char *folder = arena_text(&arena, path, (size_t)(slash - path));
        is_found = fnmatch(pattern, folder, 0) == 0 && file_exists(path_join(&arena, folder, landmark));
    }
    arena_release(&arena);
    return is_found;
}

bool place_is_in_toolkit(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(TOOLKIT_FOLDERS); i++)
        if (is_in_folder(path, TOOLKIT_FOLDERS[i].folder, TOOLKIT_FOLDERS[i].landmark)) return true;
    return false;
}

static SourcePlace place_of(PlaceFinder *finder, PtxPosition position)
{
    uint32_t *slot = names_slot(finder->arena, &finder->files, &position.file, sizeof position.file);
    if (*slot == NO_INDEX) {
        const char *path = ptx_file_path(finder->module, position.file);
        *slot = finder->places.count;
        LIST_PUSH(finder->arena, finder->places,
                  (SourcePlace){.file = path, .in_toolkit = path && place_is_in_toolkit(path)});
    }
    SourcePlace place = finder->places.items[*slot];
    place.line = position.line;
    place.column = position.column;
    return place;
}

// `entry` is "name.py:line:column".
static SourcePlace place_in_chain(PlaceFinder *finder, char *entry)
{
    SourcePlace place = {0};
    uint32_t *fields[] = {&place.column, &place.line};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        char *colon = strrchr(entry, ':');
        if (!colon) return (SourcePlace){.in_toolkit = true};
        *fields[i] = (uint32_t)strtoul(colon + 1, NULL, 10);
        *colon = 0;
    }
    for (uint32_t i = 0; i < finder->module->files.count; i++) {
        const PtxFile *file = &finder->module->files.items[i];
        if (string_equals(basename(file->path), entry))
            return place_of(finder, (PtxPosition){file->number, place.line, place.column});
    }
    place.file = entry;
    place.in_toolkit = string_is_among(entry, TRITON_FILES);
    return place;
}

// A chain reads "inner @[ caller @[ outer ] ]".
static SourcePlace follow_chain(PlaceFinder *finder, const char *chain)
{
    static const char OPENER[] = "@[ ";
    for (const char *at = strstr(chain, OPENER); at;) {
        const char *entry = at + strlen(OPENER);
        at = strstr(entry, OPENER);
        size_t length = at ? (size_t)(at - entry) : strlen(entry);
        SourcePlace place = place_in_chain(finder, arena_text(finder->arena, entry, length));
        if (!place.in_toolkit) return place;
    }
    return (SourcePlace){.in_toolkit = true};
}

// `inlined_at` names the latest `.loc` with that position, which may be inlined in its turn.
static SourcePlace follow_inlining(PlaceFinder *finder, PtxPosition caller)
{
    uint32_t known = names_find(finder->positions, &caller, sizeof caller);
    return known == NO_INDEX ? place_of(finder, caller) : finder->places.items[known];
}

SourcePlace place_find(PlaceFinder *finder, const PtxLocation *location)
{
    SourcePlace place = place_of(finder, location->position);
    if (!place.in_toolkit) return place;
    SourcePlace outer = location->function.name ? follow_inlining(finder, location->inlined_at) : place;
    if (outer.in_toolkit && location->call_chain) outer = follow_chain(finder, location->call_chain);
    if (!outer.in_toolkit) place = outer;
    uint32_t *slot = names_slot(finder->arena, &finder->positions, &location->position, sizeof location->position);
    if (*slot == NO_INDEX) {
        *slot = finder->places.count;
        LIST_PUSH(finder->arena, finder->places, place);
    }
    finder->places.items[*slot] = place;
    return place;
}
