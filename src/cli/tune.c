// cuwidth tune: PTX in which a test of the launch picks a faster body.
#include "driver/tune.h"

#include "base/output.h"
#include "cli/project.h"
#include "cli/scratch.h"
#include "cli/settings.h"
#include "front/ptx/print.h"
#include "front/toolkit/assemble.h"
#include "report/rework.h"
#include "report/tune.h"

typedef struct {
    Settings common; // first, since the options that it shares with other commands are given this struct too
    KernelPatternList expectations;
    const char *ptx_path;
    ReworkOptions rework;
    const char *dump_after;
} TuneSettings;

static bool set_arch(void *context, const char *value, Error *error)
{
    return command_option(&COST_COMMAND, "arch")->apply(context, value, error);
}

static bool add_kernel(void *context, const char *value, Error *error)
{
    return command_option(&CHECK_COMMAND, "kernel")->apply(context, value, error);
}

static bool set_jobs(void *context, const char *value, Error *error)
{
    return command_option(&CHECK_COMMAND, "jobs")->apply(context, value, error);
}

static bool set_format(void *context, const char *value, Error *error)
{
    return command_option(&COST_COMMAND, "format")->apply(context, value, error);
}

static bool set_report(void *context, const char *value, Error *error)
{
    return command_option(&COST_COMMAND, "output")->apply(context, value, error);
}

static bool set_output(void *context, const char *value, Error *error)
{
    ((TuneSettings *)context)->ptx_path = value;
    return *value || error_set(error, "expected a file's name");
}

static bool add_expectation(void *context, const char *value, Error *error)
{
    TuneSettings *settings = context;
    Arena *arena = settings->common.arena;
    KernelPattern pattern;
    if (!expectation_parse(arena, value, &pattern, error)) return false;
    pattern.origin = arena_format(arena, "--expect '%s'", value);
    pattern.must_match = true;
    LIST_PUSH(arena, settings->expectations, pattern);
    return true;
}

static bool set_dump(void *context, const char *value, Error *error)
{
    TuneSettings *settings = context;
    settings->dump_after = value;
    return settings_choose(&settings->common, value, TUNE_PASS_NAMES, error) >= 0;
}

static bool widen(void *context, const char *value, Error *error)
{
    (void)value, (void)error;
    return ((TuneSettings *)context)->rework.widens = true;
}

static bool demote_fp64(void *context, const char *value, Error *error)
{
    (void)value, (void)error;
    return ((TuneSettings *)context)->rework.demotes_fp64 = true;
}

static bool add_assumption(void *context, const char *value, Error *error)
{
    return command_option(&CHECK_COMMAND, "assume")->apply(context, value, error);
}

// The findings to widen are those that `check` would report here.
static bool read_check_options(const TuneSettings *settings, const CommandLine *line, Settings *check, Error *error)
{
    Project project;
    if (!settings_apply_project(check, &CHECK_COMMAND, line, &project, error)) return false;
    KernelPatternList own = settings->common.options.assumptions;
    for (uint32_t i = 0; i < own.count; i++) LIST_PUSH(check->arena, check->options.assumptions, own.items[i]);
    return true;
}

static bool write_ptx(const char *path, Bytes ptx, Error *error)
{
    Output output;
    if (!output_open(&output, path, error)) return false;
    (void)fwrite(ptx.data, 1, ptx.length, output.stream); // committing checks the stream
    return output_commit(&output, error);
}

static bool tune_unit(Arena *arena, const TuneSettings *settings, const Unit *unit, OpenUnit *open, TuneReport *report,
                      Error *error)
{
    LoadedModule module;
    if (unit_next_module(open, arena, &module, error) != NEXT_MODULE) return false;
    const CheckOptions *options = &settings->common.options;
    TuneRequest request = {{.arch = options->load.arch,
                            .jobs = settings->common.schedule.jobs,
                            .dump_after = settings->dump_after,
                            .dump = stderr},
                           options->kernels,
                           settings->expectations,
                           settings->rework};
    if (!assembler_flags_of_build(arena, unit->kind == UNIT_SOURCE ? unit->flags : options->load.flags, unit->directory,
                                  &request.options.assembler_flags, &request.options.is_relocatable, error))
        return false;
    Bytes ptx;
    TunedModule tuned;
    return ptx_text(arena, module.ptx, NULL, &ptx, error) &&
           tune_loaded(arena, &module, ptx, &request, &tuned, report, error) &&
           write_ptx(settings->ptx_path, tuned.ptx, error);
}

static int run_tune(Arena *arena, int argc, char **argv)
{
    CommandLine line = command_parse(arena, &TUNE_COMMAND, argc, argv);
    TuneSettings settings = {.common = settings_default(arena)};
    Error error;
    if (!command_apply(&line, &settings, &error)) return complain("%s", error.message);
    if (line.operands.count != 1) return complain("name one .cu or .ptx file; see `cuwidth tune --help`");
    if (!settings.ptx_path) return complain("say where the PTX goes, with -o OUT.ptx");
    Settings check = settings_default(arena);
    settings.rework.check = &check.options;
    if (settings.rework.widens && !read_check_options(&settings, &line, &check, &error))
        return complain("%s", error.message);
    settings.common.options.load.flags = line.passed_on;
    UnitList units = units_expand(arena, line.operands, &settings.common.options.load);
    if (units.count != 1 || units.items->kind == UNIT_BINARY || units.items->is_listed)
        return complain("%s: is not a .cu or .ptx file; `cuwidth nvcc` tunes a whole build", line.operands.items[0]);
    Scratch *scratch = scratch_begin(arena);
    OpenUnit *open = unit_open(units.items, &error);
    TuneReport report;
    bool is_tuned = open && tune_unit(arena, &settings, units.items, open, &report, &error);
    unit_close(open);
    scratch_end(scratch);
    if (is_tuned) {
        bool has_findings = rework_leaves_findings(report.reworked);
        int status = deliver_document(&settings.common, &TUNE_REPORT_SCHEMA, &report, tune_write_text);
        return status == STATUS_CLEAN && has_findings ? STATUS_FINDINGS : status;
    }
    return complain("%s", error.message);
}

static const Option TUNE_OPTIONS[] = {
    {"output", "OUT.ptx", "write the tuned PTX there", set_output, 'o'},
    {"expect", "'KERNEL: P=V,...'", "specialise for these likely values of its parameters", add_expectation, 0},
    {"widen", NULL, "compute each finding of `check` in 64 bits; this changes results", widen, 0},
    {"assume", "'KERNEL: EXPR'", "a precondition for --widen, as for `check`", add_assumption, 0},
    {"demote-fp64", NULL, "compute doubles as floats; this changes results", demote_fp64, 0},
    {"arch", "sm_NN", "the target GPU (default: that of the input or the flags, else sm_90)", set_arch, 0},
    {"kernel", "GLOB", "tune only the kernels with such a name", add_kernel, 0},
    {"jobs", "N", "threads to use (default: one for each core)", set_jobs, 'j'},
    {"format", "FORMAT", "of the report: text (default) or json", set_format, 0},
    {"report", "FILE", "write the report there", set_report, 0},
    {"dump", "PASS", "print each kernel to standard error after that pass", set_dump, 0},
    {0},
};

const Subcommand TUNE_COMMAND = {
    .name = "tune",
    .operands = "INPUT -o OUT.ptx [-- NVCC_FLAG...]",
    .summary = "Give kernels a faster body with the same results, behind a test of the launch",
    .notes = "INPUT is a .cu or .ptx file. It needs ptxas and nvdisasm, but no GPU.\n",
    .examples =
        (const Example[]){
            {"Tune a module, for rows that usually have 1024 columns",
             "kernel.ptx -o tuned.ptx --expect 'sum_rows: cols=1024'"},
            {0},
        },
    .options = (const Option *const[]){TUNE_OPTIONS, PROJECT_OPTIONS, NULL},
    .run = run_tune,
};
