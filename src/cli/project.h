// The project file, cuwidth.json, which holds options for each command under their long names:
//
//     {"version": 1, "check": {"level": "note", "exclude": ["third_party"]}}
#ifndef CUWIDTH_CLI_PROJECT_H
#define CUWIDTH_CLI_PROJECT_H

#include "cli/command.h"

typedef struct {
    const char *path;   // for messages; NULL if there is no project file
    const char *folder; // its real path, which the paths in the file start from
    CommandLine line;   // "flags" are what is passed on
} Project;

// --config and --no-config, for a command's table. project_read acts on them.
extern const Option PROJECT_OPTIONS[];

// The nearest project file in or above a folder, or NULL.
const char *project_near(Arena *arena, const char *start);
// Reads the file that the command line names, else the nearest one in or above the current folder.
bool project_read(Arena *arena, const Subcommand *command, const CommandLine *line, Project *project, Error *error);

#endif
