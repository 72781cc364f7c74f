#include "fix/rebuild.h"

#include "front/load/python.h"

static bool run_compiler(Arena *arena, const char *mirror_root, const char *output, StringList builds, Error *error)
{
    Command command = {0};
    ProcessResult result;
    if (!python_command(arena, "rebuild/script.py", "to compile Triton's kernels again", &command, error)) return false;
    STRINGS_ADD(arena, command.arguments, mirror_root, output);
    strings_append(arena, &command.arguments, builds);
    if (!process_run(arena, &command, &result, error)) return false;
    StringList said = string_split(arena, result.output.data, "\r\n");
    return !result.status ||
           error_set(error, "%s could not compile the repairs: %s", command.arguments.items[0],
                     said.count ? said.items[said.count - 1] : arena_format(arena, "status %d", result.status));
}

bool rebuild_units(Arena *arena, const char *mirror_root, const char *output, UnitList units, Error *error)
{
    StringList builds = {0};
    FOR_EACH (unit, units)
        if (unit->kind == UNIT_PTX) STRINGS_ADD(arena, builds, unit->path);
    if (builds.count && !run_compiler(arena, mirror_root, output, builds, error)) return false;
    uint32_t place = 0;
    FOR_EACH (unit, units) {
        if (unit->kind != UNIT_PTX) continue;
        unit->build = path_resolve(arena, unit->path);
        unit->path = arena_format(arena, "%s/%u/build.ptx", output, place);
        unit->problem = file_contents(arena, arena_format(arena, "%s/%u/error", output, place++)).data;
        if (unit->problem) unit->kind = UNIT_UNREADABLE;
    }
    return true;
}
