// The options of `check` and `merge`, and what they set.
// Other commands share some of them, by starting their own settings with a Settings.
#ifndef CUWIDTH_CLI_SETTINGS_H
#define CUWIDTH_CLI_SETTINGS_H

#include "cli/project.h"
#include "driver/driver.h"
#include "report/formats.h"

typedef enum { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER } Colour;
typedef enum { REPAIR_NOTHING, REPAIR_FILES, REPAIR_AS_DIFF } RepairMode;

typedef struct {
    Arena *arena;
    CheckOptions options;
    Schedule schedule;
    Policy policy;
    bool confirms;
    uint32_t confirm_seconds;
    RepairMode repair;
    const ReportedRepairList *repairs; // for the report, once they have been found
    Format format;
    Colour colour;
    const char *output, *baseline, *new_baseline;
    const char *project_folder; // while a project file's options are applied, else NULL
} Settings;

Settings settings_default(Arena *arena);
// The place of an option's value in a table that ends with NULL, or -1 with an error that lists the choices.
int settings_choose(const Settings *settings, const char *value, const char *const *choices, Error *error);
// Reads a command's section of the project file, and applies it. The command's own settings must start with these.
bool settings_apply_project(Settings *settings, const Subcommand *command, const CommandLine *line, Project *project,
                            Error *error);
// Reads the baseline that the options name, if any, into the policy.
bool settings_read_baseline(Settings *settings, Error *error);

// With another format, --diff gives that report with the repairs in it.
static inline bool settings_want_patch(const Settings *settings)
{
    return settings->repair == REPAIR_AS_DIFF && settings->format == FORMAT_TEXT;
}

// What to check, and what to make of the results.
extern const Option CHECK_OPTIONS[], REPORT_OPTIONS[];
// For the commands whose report is a table, and not findings.
extern const Option TABLE_OPTIONS[];
// The same without --jobs, which comes first.
#define FORMAT_OPTIONS (TABLE_OPTIONS + 1)

// Writes the report, prints its errors, and returns the exit status.
int deliver_report(const Settings *settings, Report report);
// Likewise for the report of the entries, after writing a new baseline if one is asked for.
int deliver_entries(const Settings *settings, EntryList entries);
// Writes a report of TABLE_OPTIONS, as JSON or as text, and returns the exit status.
int deliver_document(const Settings *settings, const Schema *schema, const void *document,
                     void (*write_text)(FILE *stream, const void *document));

#endif
