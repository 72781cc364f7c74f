// cuwidth nvcc: a drop-in for nvcc that tunes the PTX on the way. Once the compiler is found, nothing here stops the
// build but a bad option on the command line.
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/scratch.h"
#include "cli/settings.h"
#include "nvcc/launcher.h"
#include "report/terminal.h"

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

// A build's folder may lie outside its project, so the project file is first sought near the source.
static bool configure(Tuner *tuner, const CommandLine *line, Error *error)
{
    Arena *arena = tuner->arena;
    Settings *settings = ARENA_NEW(arena, Settings, 1);
    *settings = settings_default(arena);
    settings->schedule.jobs = 1; // the build runs its own
    CommandLine seeking = {0};
    const char *near = tuner->sources.count ? project_near(arena, path_folder(arena, tuner->sources.items[0])) : NULL;
    if (near) LIST_PUSH(arena, seeking.options, (GivenOption){command_option(&NVCC_COMMAND, "config"), near});
    FOR_EACH (given, line->options) LIST_PUSH(arena, seeking.options, *given);
    Project project;
    if (!settings_apply_project(settings, &NVCC_COMMAND, &seeking, &project, error)) return false;
    if (project.line.passed_on.count)
        return error_set(error, "%s: \"flags\" has no place under \"nvcc\"; the build gives those", project.path);
    if (!settings_apply(settings, line, error) || !settings_read_check_options(settings, &seeking, error)) return false;

    tuner->request = settings->tune;
    tuner->request.kernels = settings->options.kernels;
    tuner->request.options.jobs = settings->schedule.jobs;
    // Each file holds only some of the project's kernels.
    FOR_EACH (pattern, tuner->request.kernels) pattern->must_match = false;
    FOR_EACH (pattern, tuner->request.expectations) pattern->must_match = false;
    tuner->check = &settings->options;
    tuner->cache_folder = settings->schedule.cache_folder;
    tuner->report_folder = settings->report_folder;
    tuner->seconds = settings->tuning_seconds;
    tuner->is_verbose = settings->is_verbose;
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
    Settings trial = settings_default(arena); // a bad option stops the build, and a bad project file does not
    Tuner *tuner = &(Tuner){.arena = arena, .messages = stderr};
    Error error;
    if (line.operands.count) return complain("%s: nvcc's arguments go after the `--`", line.operands.items[0]);
    if (!settings_apply(&trial, &line, &error) || !plan_command(arena, line.passed_on, &tuner->command, &error))
        return complain("%s", error.message);
    (void)signal(SIGXFSZ, SIG_DFL);
    const char *compiler = path_name(tuner->command.items[0]);
    if (!strstr(compiler, "nvcc"))
        return become_compiler(arena, tuner->command, arena_format(arena, "%s is not nvcc", compiler));
    BuildPlan plan = plan_build(arena, tuner->command);
    tuner->sources = plan.sources;
    if (!plan.uses_ptx && !plan.ptx.count) return become_compiler(arena, tuner->command, NULL);
    if (!configure(tuner, &line, &error)) return become_compiler(arena, tuner->command, error.message);
    Scratch *scratch = scratch_begin(arena);
    int status;
    bool has_built = launcher_build(tuner, &plan, invocation, &status, &error);
    scratch_end(scratch);
    return has_built ? status : become_compiler(arena, tuner->command, error.message);
}

int nvcc_run_step(Arena *arena, int argc, char **argv)
{
    Tuner *tuner = &(Tuner){.arena = arena, .messages = stderr};
    StringList invocation = {0}, step = {(const char **)argv, (uint32_t)argc, (uint32_t)argc};
    Error error;
    bool is_configured = launcher_recall(arena, &invocation, &tuner->sources, &error);
    if (is_configured) {
        CommandLine line = split_line(arena, (int)invocation.count, (char **)invocation.items);
        is_configured = plan_command(arena, line.passed_on, &tuner->command, &error) && configure(tuner, &line, &error);
    }
    if (!is_configured) warn_of_no_tuning(arena, error.message);
    int status;
    return launcher_step(arena, is_configured ? tuner : NULL, step, &status, &error) ? status
                                                                                     : complain("%s", error.message);
}

static const Option NVCC_OPTIONS[] = {
    {"expect", "'KERNEL: P=V,...'", "specialise for these likely values of its parameters", .apply = option_expect},
    {"widen", NULL, "compute each finding of `check` in 64 bits; this changes results", SWITCH(tune.rework.widens)},
    {"demote-fp64", NULL, "compute doubles as floats; this changes results", SWITCH(tune.rework.demotes_fp64)},
    {"kernel", "GLOB", "tune only the kernels with such a name", .apply = option_kernel},
    {"exclude", "GLOB", "tune nothing in such sources and folders", .apply = option_exclude},
    {"report", "FOLDER", "write a JSON report there for each source and target", PATH(report_folder)},
    {"verbose", NULL, "say what changes in each kernel", SWITCH(is_verbose)},
    {"timeout", "SECONDS", "give up tuning a file after this long (default 600)",
     NUMBER(tuning_seconds, 1, MOST_SECONDS)},
    {"jobs", "N", "threads to use for one file (default 1)", NUMBER(schedule.jobs, 1, MOST_JOBS)},
    {"cache-dir", "FOLDER", "keep tuned PTX there (default ~/.cache/cuwidth)", PATH(schedule.cache_folder)},
    {"no-cache", NULL, "neither read nor write the cache", .apply = option_no_cache},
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
