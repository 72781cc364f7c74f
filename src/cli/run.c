// cuwidth run: a program, or one kernel, on the emulator.
#include "cli/emulation.h"
#include "cli/scratch.h"
#include "front/toolkit/flags.h"
#include "run/program.h"
#include "run/single.h"

enum { MOST_WORKERS = 1024, STATUS_KERNEL_FAILED = 1 };

typedef struct {
    EmulationSettings shared;
    const char *flags;
    uint32_t error_status; // 0 unless a diagnostic is to fail the run
    SingleJob single;
    bool has_shape;
} RunSettings;

static bool set_triple(RunSettings *settings, const char *text, uint32_t triple[3], Error *error)
{
    settings->has_shape = true;
    for (int i = 0; i < 3 && (text = option_read_number(text, 1, UINT32_MAX, &triple[i])); i++) {
        if (!*text) return true;
        if (*text++ != ',') break;
    }
    return error_set(error, "expected X, X,Y or X,Y,Z, each at least 1");
}

static bool add_flags(void *context, const char *value, Error *error)
{
    RunSettings *settings = context;
    Arena *arena = settings->shared.common.arena;
    settings->flags = arena_format(arena, "%s %s", settings->flags, value);
    return flags_split(arena, value, &settings->single.load.flags) || error_set(error, "a quote is left open");
}

static bool set_check(void *context, const char *value, Error *error)
{
    (void)value, (void)error;
    return ((RunSettings *)context)->single.checks = true;
}

static bool set_error_status(void *context, const char *value, Error *error)
{
    return option_set_number(value, 1, UINT8_MAX, &((RunSettings *)context)->error_status, error);
}

static bool set_workers(void *context, const char *value, Error *error)
{
    return option_set_number(value, 1, MOST_WORKERS, &((RunSettings *)context)->single.workers, error);
}

static bool set_kernel(void *context, const char *value, Error *error)
{
    ((RunSettings *)context)->single.kernel = value;
    return *value || error_set(error, "expected a kernel's name");
}

static bool set_grid(void *context, const char *value, Error *error)
{
    return set_triple(context, value, ((RunSettings *)context)->single.grid, error);
}

static bool set_block(void *context, const char *value, Error *error)
{
    return set_triple(context, value, ((RunSettings *)context)->single.block, error);
}

static bool set_shared(void *context, const char *value, Error *error)
{
    RunSettings *settings = context;
    uint32_t bytes;
    settings->has_shape = option_set_number(value, 0, INT32_MAX, &bytes, error);
    settings->single.dynamic_shared_bytes = bytes;
    return settings->has_shape;
}

static bool set_witness(void *context, const char *value, Error *error)
{
    ((RunSettings *)context)->single.witness = value;
    return *value || error_set(error, "expected a path");
}

static bool set_finding(void *context, const char *value, Error *error)
{
    return option_set_number(value, 1, INT32_MAX, &((RunSettings *)context)->single.finding, error);
}

static bool set_whole_grid(void *context, const char *value, Error *error)
{
    (void)value, (void)error;
    return ((RunSettings *)context)->single.runs_whole_grid = true;
}

static int fail(const Error *error)
{
    complain("%s", error->message);
    return RUN_STATUS_FAILED;
}

static int final_status(const RunSettings *settings, int status, bool has_diagnostics)
{
    return settings->error_status && has_diagnostics && status != RUN_STATUS_FAILED ? (int)settings->error_status
                                                                                    : status;
}

static int run_kernel(Arena *arena, RunSettings *settings)
{
    SingleJob *job = &settings->single;
    job->load.arch = settings->shared.gpu;
    job->seconds = settings->shared.seconds;
    job->output = stdout;
    job->errors = stderr;
    if (!job->finding) job->finding = 1;
    SingleResult result;
    Error error;
    if (!single_run(arena, job, &result, &error)) return fail(&error);
    int status = result.fault ? STATUS_KERNEL_FAILED : 0;
    if (result.fault == FAULT_DEADLOCK || result.fault == FAULT_STOPPED) status = RUN_STATUS_NEVER_ENDS;
    if (result.fault == FAULT_UNSUPPORTED || result.fault == FAULT_NO_ROOM) status = RUN_STATUS_FAILED;
    return final_status(settings, status, result.has_diagnostics);
}

static int run_program(Arena *arena, const RunSettings *settings, const Scratch *scratch)
{
    const SingleJob *given = &settings->single;
    Error error;
    const char *folder = folder_make_temporary(arena, &error);
    if (!folder) return fail(&error);
    ProgramRun run = {
        .arguments = given->arguments,
        .options = {.gpu = settings->shared.gpu.number ? settings->shared.gpu : (Arch){DEFAULT_GPU, 0},
                    .checks = given->checks,
                    .workers = given->workers,
                    .notice = path_join(arena, folder, "notice")},
    };
    bool is_source = path_has_extension(given->input, ".cu");
    if (!is_source && *settings->flags) {
        error_set(&error, "--nvcc is for a .cu file, and %s is not one", given->input);
        return fail(&error);
    }
    if (is_source ? !program_build(arena, given->input, settings->flags, false, folder, &run, &error)
                  : !program_adopt(arena, given->input, &run, &error))
        return fail(&error);
    // What the program leaves there is its own.
    if (scratch) STRINGS_ADD(arena, run.environment, arena_format(arena, "TMPDIR=%s", scratch_parent(scratch)));
    if (settings->shared.seconds > 0) run.options.deadline = seconds_now() + settings->shared.seconds;
    pid_t child;
    if (!program_start(arena, &run, &child, &error)) return fail(&error);
    int status = program_wait(child);
    return final_status(settings, status, file_exists(run.options.notice));
}

static bool configure(RunSettings *settings, const CommandLine *line, Error *error)
{
    SingleJob *job = &settings->single;
    if (!command_apply(line, settings, error)) return false;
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
    RunSettings settings = {
        .shared.common = settings_default(arena), .flags = "", .single = {.grid = {1, 1, 1}, .block = {1, 1, 1}}};
    Error error;
    if (!configure(&settings, &line, &error)) return fail(&error);
    const SingleJob *job = &settings.single;
    bool is_kernel = job->witness || job->kernel || settings.has_shape || path_has_extension(job->input, ".ptx");
    Scratch *scratch = scratch_begin(arena);
    int status = is_kernel ? run_kernel(arena, &settings) : run_program(arena, &settings, scratch);
    scratch_end(scratch);
    return status;
}

static const Option RUN_OPTIONS[] = {
    {"nvcc", "'FLAGS'", "flags to build a .cu file with", add_flags, 0},
    {"check", NULL, "also look for index wraps, races and uninitialised reads", set_check, 0},
    {"error-exitcode", "N", "exit with N if there is a diagnostic", set_error_status, 0},
    {"jobs", "N", "threads for a launch (default: one for each core); 1 makes runs repeatable", set_workers, 'j'},
    {"kernel", "NAME", "run this kernel alone, with ARGs as its arguments", set_kernel, 0},
    {"grid", "X[,Y[,Z]]", "its blocks (default: 1)", set_grid, 0},
    {"block", "X[,Y[,Z]]", "its threads in a block (default: 1)", set_block, 0},
    {"shared", "BYTES", "its dynamic shared memory", set_shared, 0},
    {"witness", "REPORT.json", "launch a witness from `cuwidth check --format json`", set_witness, 0},
    {"finding", "N", "which one, among the findings that have one (default: 1)", set_finding, 0},
    {"whole-grid", NULL, "run all its blocks, and not only the one that goes wrong", set_whole_grid, 0},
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
