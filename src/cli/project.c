#include "cli/project.h"

#include "report/schema.h"

enum { PROJECT_VERSION = 1 };

#define X(definition, name) name,
static const char *const SECTIONS[] = {SUBCOMMANDS(X) NULL};
#undef X

const Option PROJECT_OPTIONS[] = {
    {"config", "FILE", "the project file (default: the nearest cuwidth.json)", .apply = NULL},
    {"no-config", NULL, "read no project file", .apply = NULL},
    {0},
};

const char *project_near(Arena *arena, const char *start)
{
    for (const char *folder = path_resolve(arena, start); folder; folder = path_folder(arena, folder)) {
        const char *path = path_join(arena, folder, "cuwidth.json");
        if (file_exists(path)) return path_for_user(arena, path);
        if (string_equals(folder, "/")) break;
    }
    return NULL;
}

static const char *find_project(Arena *arena, const CommandLine *line)
{
    for (uint32_t i = line->options.count; i--;)
        if (!line->options.items[i].option->apply) return line->options.items[i].value;
    return project_near(arena, ".");
}

// Returns NULL for what is neither a string nor a whole number.
static const char *value_text(Arena *arena, const json_t *value)
{
    if (json_is_integer(value)) return arena_format(arena, "%lld", json_integer_value(value));
    return json_is_string(value) ? arena_format(arena, "%s", json_string_value(value)) : NULL;
}

static bool read_value(Arena *arena, const Option *option, const json_t *value, CommandLine *line, Error *error)
{
    if (option && !option->value) {
        if (json_is_true(value)) LIST_PUSH(arena, line->options, (GivenOption){option, NULL});
        return json_is_boolean(value) || error_set(error, "must be true or false");
    }
    const char *text = value_text(arena, value);
    if (!text) return error_set(error, "must be a string, or a list of strings");
    if (option)
        LIST_PUSH(arena, line->options, (GivenOption){option, text});
    else
        LIST_PUSH(arena, line->passed_on, text);
    return true;
}

static bool read_setting(Arena *arena, const Subcommand *command, const char *name, const json_t *value,
                         CommandLine *line, Error *error)
{
    const Option *option = command_option(command, name);
    if (option ? !option->apply : !string_equals(name, "flags"))
        return error_set(error, "is not an option; see `cuwidth %s --help`", command->name);
    if (!json_is_array(value)) return read_value(arena, option, value, line, error);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!read_value(arena, option, json_array_get(value, i), line, error)) return false;
    return true;
}

static bool read_sections(Arena *arena, const Subcommand *command, json_t *file, Project *project, Error *error)
{
    static const char *const HEADINGS[] = {"version", "$schema", NULL}; // editors read the second
    const char *name;
    json_t *value;
    json_object_foreach (file, name, value) {
        if (!string_is_among(name, HEADINGS) && (!string_is_among(name, SECTIONS) || !json_is_object(value)))
            return error_set(error, "%s: \"%s\" is not a command's section, as in \"check\": {\"level\": \"note\"}",
                             project->path, name);
    }
    json_object_foreach (json_object_get(file, command->name), name, value) {
        if (!read_setting(arena, command, name, value, &project->line, error))
            return error_set(error, "%s: \"%s\" %s", project->path, name, error->message);
    }
    return true;
}

bool project_read(Arena *arena, const Subcommand *command, const CommandLine *line, Project *project, Error *error)
{
    *project = (Project){.path = find_project(arena, line)};
    if (!project->path) return true;
    project->folder = path_resolve(arena, path_folder(arena, project->path));
    json_auto_t *file = versioned_file_read(project->path, "project file", "version", PROJECT_VERSION, error);
    return file && read_sections(arena, command, file, project, error);
}
