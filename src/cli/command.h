// The program's commands, and how a command line is parsed by a command's tables of options. Help, the man page and
// completion come from the same tables. To add a command, define it in a file of its own and add it to SUBCOMMANDS.
#ifndef CUWIDTH_CLI_COMMAND_H
#define CUWIDTH_CLI_COMMAND_H

#include <stdio.h>

#include "base/error.h"
#include "base/strings.h"

struct OptionUse;

// The macros of cli/settings.h fill in all from `apply` to `choices`.
typedef struct {
    const char *name;
    const char *value; // how help names its value, such as "FILE"; NULL for a switch
    const char *help;
    bool (*apply)(const struct OptionUse *use); // NULL for --config and --no-config, which project_read acts on
    size_t offset;                              // of the member of Settings that it sets
    uint32_t least, most;                       // of a number
    const char *const *choices;                 // of a word; ends with NULL
    char letter;                                // of its short form, or 0
} Option;

// The tests run each one.
typedef struct {
    const char *purpose;
    const char *arguments; // after the command's name, as a shell takes them
} Example;

typedef struct Subcommand {
    const char *name;
    const char *operands; // as the usage line shows them
    const char *summary;
    const char *notes;            // for the end of its help, or NULL
    const Example *examples;      // ends with an empty one
    const Option *const *options; // tables that each end with a nameless option, then NULL
    // argv[0] is the command's name. Returns the exit status.
    int (*run)(Arena *arena, int argc, char **argv);
    // In place of `run`, for a command that describes them all. Their list ends with NULL.
    int (*describe)(Arena *arena, const struct Subcommand *const *commands, int argc, char **argv);
    bool takes_program; // the options end at the first operand, and all from there on is passed on
    int usage_status;   // for bad usage, if it is not the usual one
} Subcommand;

// X(definition, name), in the order of the help.
#define SUBCOMMANDS(X)                                                                                                 \
    X(CHECK_COMMAND, "check")                                                                                          \
    X(MERGE_COMMAND, "merge")                                                                                          \
    X(EXPLAIN_COMMAND, "explain")                                                                                      \
    X(REPRO_COMMAND, "repro")                                                                                          \
    X(RUN_COMMAND, "run")                                                                                              \
    X(WATCH_COMMAND, "watch")                                                                                          \
    X(COMPARE_COMMAND, "compare")                                                                                      \
    X(PROBE_COMMAND, "probe")                                                                                          \
    X(COST_COMMAND, "cost")                                                                                            \
    X(TUNE_COMMAND, "tune")                                                                                            \
    X(NVCC_COMMAND, "nvcc")                                                                                            \
    X(COMPLETION_COMMAND, "completion")                                                                                \
    X(MANUAL_COMMAND, "manual")

#define X(definition, name) extern const Subcommand definition;
SUBCOMMANDS(X)
#undef X

// `cuwidth nvcc` again, where nvcc runs this program as one of its steps. The arguments are then the step's.
int nvcc_run_step(Arena *arena, int argc, char **argv);

#define PROGRAM_SUMMARY "Finds 32/64-bit width faults in CUDA and Triton kernels, without a GPU"

// Returns NULL for an unknown name.
const Subcommand *command_named(const Subcommand *const *commands, const char *name);

typedef struct {
    const Option *option;
    const char *value;
} GivenOption;

typedef struct {
    LIST(GivenOption) options;
    StringList operands;
    StringList passed_on; // what follows `--`
} CommandLine;

// Exits after printing the help, or what is wrong with the usage.
CommandLine command_parse(Arena *arena, const Subcommand *command, int argc, char **argv);

typedef LIST(const Option *) OptionList;

// With --help at the end.
OptionList command_options(Arena *arena, const Subcommand *command);
// Returns NULL if the command has no option of that name.
const Option *command_option(const Subcommand *command, const char *name);

// Prints to standard error, and returns the exit status for trouble.
int complain(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Whether the stream is a terminal that takes escape sequences.
bool is_terminal(FILE *stream);

#endif
