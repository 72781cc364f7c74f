// cuwidth nvcc: a drop-in for nvcc that tunes the PTX on the way. Once the compiler is found, nothing here stops the
// build but a bad option on the command line.
#include "cli/nvcc.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/project.h"
#include "cli/scratch.h"
#include "cli/settings.h"
#include "nvcc/launcher.h"
#include "report/terminal.h"

enum { DEFAULT_SECONDS = 600, MOST_SECONDS = 86400 };

typedef struct {
    Settings common; // first, since the options that it shares with `check` are given this struct too
    Tuner tuner;
    Settings check;
} NvccSettings;

static bool add_expectation(void *context, const char *value, Error *error)
{
    Tuner *tuner = &((NvccSettings *)context)->tuner;
    KernelPattern pattern;
    if (!expectation_parse(tuner->arena, value, &pattern, error)) return false;
    pattern.origin = arena_format(tuner->arena, "--expect '%s'", value);
    LIST_PUSH(tuner->arena, tuner->request.expectations, pattern);
    return true;
}

static bool set_widen(void *context, const char *value, Error *error)
{
    (void)value, (void)error;
    return ((NvccSettings *)context)->tuner.request.rework.widens = true;
}

static bool set_demote_fp64(void *context, const char *value, Error *error)
{
    (void)value, (void)error;
    return ((NvccSettings *)context)->tuner.request.rework.demotes_fp64 = true;
}

static bool set_report_folder(void *context, const char *value, Error *error)
{
    NvccSettings *settings = context;
    settings->tuner.report_folder = path_join(settings->tuner.arena, settings->common.project_folder, value);
    return *value || error_set(error, "expected a path");
}

static bool set_verbose(void *context, const char *value, Error *error)
{
    (void)value, (void)error;
    return ((NvccSettings *)context)->tuner.is_verbose = true;
}

static bool set_timeout(void *context, const char *value, Error *error)
{
    return option_set_number(value, 1, MOST_SECONDS, &((NvccSettings *)context)->tuner.seconds, error);
}

#define AS_FOR_CHECK(function, name)                                                                                   \
    static bool function(void *context, const char *value, Error *error)                                               \
    {                                                                                                                  \
        return command_option(&CHECK_COMMAND, name)->apply(context, value, error);                                     \
    }

AS_FOR_CHECK(add_kernel, "kernel")
AS_FOR_CHECK(add_exclusion, "exclude")
AS_FOR_CHECK(set_jobs, "jobs")
AS_FOR_CHECK(set_cache_folder, "cache-dir")
AS_FOR_CHECK(set_no_cache, "no-cache")

// nvcc takes no `--`, so with one, what stands before it is for cuwidth.
static CommandLine split_line(Arena *arena, int argc, char **argv)
{
    bool has_own = argc == 2 && string_equals(argv[1], "--help");
    for (int i = 1; i < argc && string_after(argv[1], "--"); i++) has_own |= string_equals(argv[i], "--");
    if (has_own) return command_parse(arena, &NVCC_COMMAND, argc, argv);
    CommandLine line = {0};
    for (int i = 1; i < argc; i++) LIST_PUSH(arena, line.passed_on, argv[i]);
    return line;
}

static NvccSettings default_settings(Arena *arena)
{
    NvccSettings settings = {.common = settings_default(arena),
                             .tuner = {.arena = arena, .seconds = DEFAULT_SECONDS, .messages = stderr}};
    settings.common.schedule.jobs = 1; // the build runs its own
    return settings;
}

// A build's folder may lie outside its project, so the project file is first sought near the source.
static bool configure(NvccSettings *settings, const CommandLine *line, Error *error)
{
    Tuner *tuner = &settings->tuner;
    Arena *arena = tuner->arena;
    CommandLine seeking = {0};
    const char *near = tuner->sources.count ? project_near(arena, path_folder(arena, tuner->sources.items[0])) : NULL;
    if (near) LIST_PUSH(arena, seeking.options, (GivenOption){command_option(&NVCC_COMMAND, "config"), near});
    for (uint32_t i = 0; i < line->options.count; i++) LIST_PUSH(arena, seeking.options, line->options.items[i]);
    Project project;
    if (!settings_apply_project(&settings->common, &NVCC_COMMAND, &seeking, &project, error)) return false;
    if (project.line.passed_on.count)
        return error_set(error, "%s: \"flags\" has no place under \"nvcc\"; the build gives those", project.path);
    if (!command_apply(line, settings, error)) return false;

    // The findings to widen are those that `check` would report here.
    settings->check = settings_default(arena);
    tuner->request.rework.check = &settings->check.options;
    if (tuner->request.rework.widens &&
        !settings_apply_project(&settings->check, &CHECK_COMMAND, &seeking, &project, error))
        return false;

    // Each file holds only some of the project's kernels.
    tuner->request.kernels = settings->common.options.kernels;
    for (uint32_t i = 0; i < tuner->request.kernels.count; i++) tuner->request.kernels.items[i].must_match = false;
    tuner->request.options.jobs = settings->common.schedule.jobs;
    tuner->cache_folder = settings->common.schedule.cache_folder;
    tuner->check = &settings->common.options;
    return true;
}

static void warn_of_no_tuning(Arena *arena, const char *reason)
{
    (void)fprintf(stderr, "cuwidth: warning: building without tuning: %s\n", terminal_text(arena, reason));
}

// Returns only if the compiler cannot be run. The reason is NULL if there is nothing to tune.
static int become_compiler(Arena *arena, StringList command, const char *reason)
{
    if (reason) warn_of_no_tuning(arena, reason);
    LIST_PUSH(arena, command, NULL);
    execv(command.items[0], (char *const *)command.items);
    return complain("cannot run %s: %s", command.items[0], strerror(errno));
}

static int run_nvcc(Arena *arena, int argc, char **argv)
{
    StringList invocation = {(const char **)argv, (uint32_t)argc, (uint32_t)argc};
    CommandLine line = split_line(arena, argc, argv);
    NvccSettings settings = default_settings(arena), trial = settings;
    Tuner *tuner = &settings.tuner;
    Error error;
    if (line.operands.count) return complain("%s: nvcc's arguments go after the `--`", line.operands.items[0]);
    if (!command_apply(&line, &trial, &error) || !plan_command(arena, line.passed_on, &tuner->command, &error))
        return complain("%s", error.message);
    (void)signal(SIGXFSZ, SIG_DFL);
    const char *compiler = path_name(tuner->command.items[0]);
    if (!strstr(compiler, "nvcc"))
        return become_compiler(arena, tuner->command, arena_format(arena, "%s is not nvcc", compiler));
    BuildPlan plan = plan_build(arena, tuner->command);
    tuner->sources = plan.sources;
    if (!plan.uses_ptx && !plan.ptx.count) return become_compiler(arena, tuner->command, NULL);
    if (!configure(&settings, &line, &error)) return become_compiler(arena, tuner->command, error.message);
    Scratch *scratch = scratch_begin(arena);
    int status;
    bool has_built = launcher_build(tuner, &plan, invocation, &status, &error);
    scratch_end(scratch);
    return has_built ? status : become_compiler(arena, tuner->command, error.message);
}

bool nvcc_started_step(const char *name)
{
    return launcher_started(name);
}

int nvcc_run_step(Arena *arena, int argc, char **argv)
{
    NvccSettings settings = default_settings(arena);
    Tuner *tuner = &settings.tuner;
    StringList invocation = {0}, step = {(const char **)argv, (uint32_t)argc, (uint32_t)argc};
    Error error;
    bool is_configured = launcher_recall(arena, &invocation, &tuner->sources, &error);
    if (is_configured) {
        CommandLine line = split_line(arena, (int)invocation.count, (char **)invocation.items);
        is_configured =
            plan_command(arena, line.passed_on, &tuner->command, &error) && configure(&settings, &line, &error);
    }
    if (!is_configured) warn_of_no_tuning(arena, error.message);
    int status;
    return launcher_step(arena, is_configured ? tuner : NULL, step, &status, &error) ? status
                                                                                     : complain("%s", error.message);
}

static const Option NVCC_OPTIONS[] = {
    {"expect", "'KERNEL: P=V,...'", "specialise for these likely values of its parameters", add_expectation, 0},
    {"widen", NULL, "compute each finding of `check` in 64 bits; this changes results", set_widen, 0},
    {"demote-fp64", NULL, "compute doubles as floats; this changes results", set_demote_fp64, 0},
    {"kernel", "GLOB", "tune only the kernels with such a name", add_kernel, 0},
    {"exclude", "GLOB", "tune nothing in such sources and folders", add_exclusion, 0},
    {"report", "FOLDER", "write a JSON report there for each source and target", set_report_folder, 0},
    {"verbose", NULL, "say what changes in each kernel", set_verbose, 0},
    {"timeout", "SECONDS", "give up tuning a file after this long (default 600)", set_timeout, 0},
    {"jobs", "N", "threads to use for one file (default 1)", set_jobs, 0},
    {"cache-dir", "FOLDER", "keep tuned PTX there (default ~/.cache/cuwidth)", set_cache_folder, 0},
    {"no-cache", NULL, "neither read nor write the cache", set_no_cache, 0},
    {0},
};

const Subcommand NVCC_COMMAND = {
    .name = "nvcc",
    .operands = "[--] [PATH/nvcc] NVCC_ARG...",
    .summary = "Run nvcc, with its PTX tuned on the way",
    .notes = "The options usually stand in cuwidth.json, under \"nvcc\". On the command line, `--` must follow them.\n"
             "For CMake, set CMAKE_CUDA_COMPILER_LAUNCHER to \"cuwidth;nvcc\". The exit status is nvcc's.\n",
    .examples =
        (const Example[]){
            {"Build an object with tuned kernels", "-arch=sm_90 -c kernel.cu"},
            {"The same, and say what changes", "--verbose -- -arch=sm_90 -c kernel.cu"},
            {0},
        },
    .options = (const Option *const[]){NVCC_OPTIONS, PROJECT_OPTIONS, NULL},
    .run = run_nvcc,
};
