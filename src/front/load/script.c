#include "front/load/script.h"

#include "front/load/python.h"

// The recorder's, and then a shell's for a signal.
enum { STATUS_NOT_STARTED = 2, SIGNAL_STATUS_BASE = 128 };

bool is_script(const char *input)
{
    return path_has_extension(input, ".py") && file_exists(input);
}

static bool call_recorder(Arena *arena, ScriptRun *run, StringList arguments, const LoadOptions *options, Error *error)
{
    Command command = {0};
    if (!python_command(arena, "recording/script.py", "to run it", &command, error)) return false;
    const char *folder = folder_make_temporary(arena, error);
    if (!folder) return false;
    STRINGS_ADD(arena, command.arguments, "--output", folder);
    if (options->arch.number) STRINGS_ADD(arena, command.arguments, "--arch", arch_name(arena, options->arch));
    if (options->cache_folder && *options->cache_folder)
        STRINGS_ADD(arena, command.arguments, "--cache-dir", options->cache_folder);
    STRINGS_ADD(arena, command.arguments, "--", run->path);
    strings_append(arena, &command.arguments, arguments);
    int status;
    if (!process_call(arena, &command, &status, error)) return false;
    const char *launches = path_join(arena, folder, "launches.jsonl");
    run->launches = file_exists(launches) ? launches : NULL;
    if (status > SIGNAL_STATUS_BASE)
        return error_set(error, "ended early (%s); only the launches before that are checked",
                         strsignal(status - SIGNAL_STATUS_BASE));
    if (!run->launches || status == STATUS_NOT_STARTED)
        return error_set(error, "could not be recorded with %s, for the reason above", command.arguments.items[0]);
    return !status || error_set(error, "failed, as shown above; only the launches before that are checked");
}

ScriptRun script_run(Arena *arena, const char *path, StringList arguments, const LoadOptions *options)
{
    ScriptRun run = {.path = path};
    Error error;
    if (!call_recorder(arena, &run, arguments, options, &error))
        run.problem = arena_format(arena, "%s: %s", path, error.message);
    return run;
}
