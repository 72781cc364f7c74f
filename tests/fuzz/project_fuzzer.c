// The project file, and with it the value of each of check's options.
#include "cli/project.h"
#include "cli/settings.h"
#include "fuzzer.h"

void fuzz(Arena *arena, Bytes input)
{
    const char *path = path_holding(input);
    CommandLine line = {0};
    LIST_PUSH(arena, line.options, (GivenOption){command_option(&CHECK_COMMAND, "config"), path});
    Project project;
    Error error;
    if (!project_read(arena, &CHECK_COMMAND, &line, &project, &error)) {
        require(string_after(error.message, path), error.message);
        return;
    }
    Settings settings = settings_default(arena);
    settings.project_folder = project.folder;
    if (settings_apply(&settings, &project.line, &error)) options_exclude(arena, &settings.options, path);
}
