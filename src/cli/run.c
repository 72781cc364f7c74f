// cuwidth run: a program, or one kernel, on the emulator.
#include "cli/recording.h"
#include "cli/scratch.h"
#include "cli/settings.h"
#include "front/toolkit/flags.h"
#include "record/lines.h"
#include "run/program.h"

enum { STATUS_KERNEL_FAILED = 1 };

static bool set_shape(const OptionUse *use)
{
    use->settings->has_shape = true;
    uint32_t *sizes = use->member;
    const char *text = use->value;
    for (int i = 0; i < 3 && (text = option_read_number(text, 1, UINT32_MAX, &sizes[i])); i++) {
        if (!*text) return true;
        if (*text++ != ',') break;
    }
    return error_set(use->error, "expected X, X,Y or X,Y,Z, each at least 1");
}

static bool set_shared(const OptionUse *use)
{
    use->settings->has_shape = true;
    return option_number(use);
}

static bool add_flags(const OptionUse *use)
{
    Settings *settings = use->settings;
    settings->nvcc_flags = arena_format(settings->arena, "%s %s", settings->nvcc_flags, use->value);
    return flags_split(settings->arena, use->value, &settings->run.load.flags) ||
           error_set(use->error, "a quote is left open");
}

static bool set_kernel(const OptionUse *use)
{
    use->settings->run.kernel = use->value;
    return *use->value || error_set(use->error, "expected a kernel's name");
}

static int fail(const Error *error)
{
    complain("%s", error->message);
    return RUN_STATUS_FAILED;
}

static int final_status(const Settings *settings, int status, bool has_diagnostics)
{
    return settings->error_status && has_diagnostics && status != RUN_STATUS_FAILED ? (int)settings->error_status
                                                                                    : status;
}

static int run_kernel(Arena *arena, Settings *settings)
{
    SingleJob *job = &settings->run;
    job->dynamic_shared_bytes = settings->shared_bytes;
    if (!job->finding) job->finding = 1;
    SingleResult result;
    Error error;
    if (!single_run(arena, job, &result, &error)) return fail(&error);
    int status = result.fault ? STATUS_KERNEL_FAILED : 0;
    if (result.fault == FAULT_DEADLOCK || result.fault == FAULT_STOPPED) status = RUN_STATUS_NEVER_ENDS;
    if (result.fault == FAULT_UNSUPPORTED || result.fault == FAULT_NO_ROOM) status = RUN_STATUS_FAILED;
    return final_status(settings, status, result.has_diagnostics);
}

static int run_program(Arena *arena, const Settings *settings, const Scratch *scratch)
{
    const SingleJob *given = &settings->run;
    Error error;
    const char *folder = folder_make_temporary(arena, &error);
    if (!folder) return fail(&error);
    ProgramRun run = {
        .arguments = given->arguments,
        .options = {.gpu = given->load.arch.number ? given->load.arch : (Arch){DEFAULT_GPU, 0},
                    .checks = given->checks,
                    .workers = given->workers,
                    .notice = path_join(arena, folder, "notice")},
    };
    bool is_source = path_has_extension(given->input, ".cu");
    if (!is_source && *settings->nvcc_flags) {
        error_set(&error, "--nvcc is for a .cu file, and %s is not one", given->input);
        return fail(&error);
    }
    if (is_source ? !program_build(arena, given->input, settings->nvcc_flags, false, folder, &run, &error)
                  : !program_adopt(arena, given->input, &run, &error))
        return fail(&error);
    // What the program leaves there is its own.
    if (scratch) STRINGS_ADD(arena, run.environment, arena_format(arena, "TMPDIR=%s", scratch_parent(scratch)));
    if (settings->recording && !(run.options.record = lines_create(arena, settings->recording, &error)))
        return fail(&error);
    if (given->seconds > 0) run.options.deadline = seconds_now() + given->seconds;
    pid_t child;
    if (!program_start(arena, &run, &child, &error)) return fail(&error);
    int status = program_wait(child);
    if (settings->recording) recording_announce(arena, settings->recording, given->input);
    return final_status(settings, status, file_exists(run.options.notice));
}

static bool configure(Settings *settings, const CommandLine *line, Error *error)
{
    SingleJob *job = &settings->run;
    if (!settings_apply(settings, line, error)) return false;
    StringList words = line->passed_on;
    if (words.count) {
        job->input = words.items[0];
        job->arguments = (StringList){words.items + 1, words.count - 1, words.count - 1};
    }
    if (job->witness)
        return (!job->arguments.count && !settings->has_shape) ||
               error_set(error, "a witness has its own launch and arguments");
    if (job->finding || job->runs_whole_grid) return error_set(error, "--finding and --whole-grid go with --witness");
    return job->input || error_set(error, "name the program to run; see `cuwidth run --help`");
}

static int run_run(Arena *arena, int argc, char **argv)
{
    CommandLine line = command_parse(arena, &RUN_COMMAND, argc, argv);
    Settings settings = settings_default(arena);
    Error error;
    if (!configure(&settings, &line, &error)) return fail(&error);
    const SingleJob *job = &settings.run;
    bool is_kernel = job->witness || job->kernel || settings.has_shape || path_has_extension(job->input, ".ptx");
    if (is_kernel && settings.recording) {
        error_set(&error, "--record is for a program, and not for one kernel or a witness");
        return fail(&error);
    }
    Scratch *scratch = scratch_begin(arena);
    int status = is_kernel ? run_kernel(arena, &settings) : run_program(arena, &settings, scratch);
    scratch_end(scratch);
    return status;
}

static const Option RUN_OPTIONS[] = {
    {"nvcc", "'FLAGS'", "flags to build a .cu file with", .apply = add_flags},
    {"check", NULL, "also look for index wraps, races and uninitialised reads", SWITCH(run.checks)},
    {"error-exitcode", "N", "exit with N if there is a diagnostic", NUMBER(error_status, 1, UINT8_MAX)},
    {"jobs", "N", "threads for a launch (default: one for each core); 1 makes runs repeatable",
     NUMBER(run.workers, 1, MOST_JOBS), .letter = 'j'},
    {"record", "FILE", "write the program's launches there, for `cuwidth check --launches`", PATH(recording)},
    {"kernel", "NAME", "run this kernel alone, with ARGs as its arguments", .apply = set_kernel},
    {"grid", "X[,Y[,Z]]", "its blocks (default: 1)", .apply = set_shape, MEMBER(uint32_t *, run.grid)},
    {"block", "X[,Y[,Z]]", "its threads in a block (default: 1)", .apply = set_shape, MEMBER(uint32_t *, run.block)},
    {"shared", "BYTES", "its dynamic shared memory", .apply = set_shared, MEMBER(uint32_t, shared_bytes),
     .most = INT32_MAX},
    {"witness", "REPORT.json", "launch a witness from `cuwidth check --format json`", PATH(run.witness)},
    {"finding", "N", "which one, among the findings that have one (default: 1)", NUMBER(run.finding, 1, INT32_MAX)},
    {"whole-grid", NULL, "run all its blocks, and not only the one that goes wrong", SWITCH(run.runs_whole_grid)},
    {0},
};

const Subcommand RUN_COMMAND = {
    .name = "run",
    .operands = "PROGRAM [ARG...]",
    .summary = "Run a CUDA program, or one kernel, on the CPU",
    .notes = "A program is a .cu file, or an executable linked with -cudart shared. Options come before it.\n"
             "A kernel's ARG is a number, a buffer such as 'f32[256]', 'f32[256]=1,2' or 's32[256]=index', or a struct "
             "such\n"
             "as '{s32:1 f32[4]}'.\n"
             "Exit status: the program's own; 124 for a timeout or a deadlock; 125 if cuwidth cannot run it.\n",
    .examples =
        (const Example[]){
            {"Build a program and run it, looking for wraps and races too", "--check program.cu"},
            {"Run one kernel, and print its buffers", "--kernel scale --block 4 kernel.ptx 'f32[4]=index' 2.5 4"},
            {"Watch the first finding of a report go wrong", "--witness report.json"},
            {0},
        },
    .options = (const Option *const[]){EMULATION_OPTIONS, RUN_OPTIONS, NULL},
    .run = run_run,
    .takes_program = true,
    .usage_status = RUN_STATUS_FAILED,
};
