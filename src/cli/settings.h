// What the options of all commands set, and the kinds of option. A row of a command's table names a kind and a member:
//
//     {"jobs", "N", "threads to use", NUMBER(schedule.jobs, 1, MOST_JOBS), .letter = 'j'}
#ifndef CUWIDTH_CLI_SETTINGS_H
#define CUWIDTH_CLI_SETTINGS_H

#include "cli/project.h"
#include "driver/driver.h"
#include "driver/tune.h"
#include "front/toolkit/assemble.h"
#include "report/formats.h"
#include "run/single.h"

enum { MOST_JOBS = 1024, MOST_SECONDS = 86400 };

typedef enum { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER } Colour;
typedef enum { REPAIR_NOTHING, REPAIR_FILES, REPAIR_AS_DIFF } RepairMode;

typedef struct {
    const char *path;
    Format format;
} ReportFile;

typedef struct {
    Arena *arena;
    const char *project_folder; // while a project file's options are applied, else NULL
    CheckOptions options;
    Recordings recordings; // of --launches, which the options point to if there are any
    Schedule schedule;
    Format format;
    const char *output;

    // check and merge
    Policy policy;
    bool confirms;
    uint32_t confirm_seconds;
    RepairMode repair;
    const ReportedRepairList *repairs; // for the report, once they have been found
    Colour colour;
    LIST(ReportFile) further_reports; // beside the one that `format` and `output` give
    const char *baseline, *new_baseline;

    // repro
    const char *wanted_finding, *reproducer_path;
    bool lists_findings;

    // tune and nvcc
    TuneRequest tune;
    const char *ptx_path, *report_folder;
    uint32_t tuning_seconds;
    bool is_verbose;

    // run and compare
    SingleJob run;
    const char *nvcc_flags;
    const char *recording; // the file of launches to write, which `watch` has too
    uint32_t error_status; // 0 unless a diagnostic is to fail the run
    uint32_t shared_bytes;
    bool has_shape, uses_gpu;
    StringList builds;

    uint32_t block_threads; // cost
    ArchList archs;         // probe
    bool skips_gpu;         // probe
    bool wants_next_word;   // completion
} Settings;

Settings settings_default(Arena *arena);
bool settings_apply(Settings *settings, const CommandLine *line, Error *error);
// Reads a command's section of the project file, and applies it.
bool settings_apply_project(Settings *settings, const Subcommand *command, const CommandLine *line, Project *project,
                            Error *error);
// Adds a file of launches to the recordings.
bool settings_add_launches(Settings *settings, const char *path, Error *error);
// Reads the baseline that the options name, if any, into the policy.
bool settings_read_baseline(Settings *settings, Error *error);
// Sets `tune.rework.check`, so that --widen widens the findings that `check` would report here.
bool settings_read_check_options(Settings *settings, const CommandLine *line, Error *error);

// With another format, --diff gives that report with the repairs in it.
static inline bool settings_want_patch(const Settings *settings)
{
    return settings->repair == REPAIR_AS_DIFF && settings->format == FORMAT_TEXT;
}

// What an option's handler is given. Its error need not name the option.
typedef struct OptionUse {
    Settings *settings;
    const Option *option;
    const char *value; // NULL for a switch
    void *member;      // of the settings, at the option's offset
    Error *error;
} OptionUse;

typedef bool OptionHandler(const OptionUse *use);

OptionHandler option_switch, option_number, option_path, option_output, option_choice, option_word;
OptionHandler option_kernel, option_assume, option_expect, option_exclude, option_no_cache, option_assembler_target;
OptionHandler option_launches, option_level;

// Does not compile unless the member has the type that the handler takes it for.
// NOLINTNEXTLINE(bugprone-macro-parentheses): a type
#define MEMBER(Type, name) .offset = _Generic(((Settings *)0)->name, Type : offsetof(Settings, name))
#define SWITCH(name) .apply = option_switch, MEMBER(bool, name)
#define NUMBER(name, from, to) .apply = option_number, MEMBER(uint32_t, name), .least = (from), .most = (to)
#define PATH(name) .apply = option_path, MEMBER(const char *, name)
#define OUTPUT .apply = option_output, MEMBER(const char *, output) // a path, or "-"
// The first stores the word's place in the table, as an enum, and the second the word itself.
#define CHOICE(name, table) .apply = option_choice, MEMBER(unsigned, name), .choices = (table)
#define ONE_OF(name, table) .apply = option_word, MEMBER(const char *, name), .choices = (table)

// Reads a decimal number in a range. Returns what follows it, or NULL.
const char *option_read_number(const char *text, uint32_t least, uint32_t most, uint32_t *number);

extern const char *const TEXT_OR_JSON[];
// What to check, what else `check` can do, what to make of the results, and what `run` and `compare` share.
extern const Option INPUT_OPTIONS[], CHECK_OPTIONS[], REPORT_OPTIONS[], EMULATION_OPTIONS[];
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
