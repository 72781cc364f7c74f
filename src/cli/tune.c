// cuwidth tune: PTX in which a test of the launch picks a faster body.
#include "driver/tune.h"

#include "base/output.h"
#include "cli/scratch.h"
#include "cli/settings.h"

static bool set_ptx_path(const OptionUse *use)
{
    use->settings->ptx_path = use->value;
    return *use->value || error_set(use->error, "expected a file's name");
}

static bool write_ptx(const char *path, Bytes ptx, Error *error)
{
    Output output;
    if (!output_open(&output, path, error)) return false;
    (void)fwrite(ptx.data, 1, ptx.length, output.stream); // committing checks the stream
    return output_commit(&output, error);
}

static bool tune_unit(Arena *arena, const Settings *settings, const Unit *unit, OpenUnit *open, TuneReport *report,
                      Error *error)
{
    LoadedModule module;
    if (unit_next_module(open, arena, &module, error) != NEXT_MODULE) return false;
    const CheckOptions *options = &settings->options;
    TuneRequest request = settings->tune;
    request.kernels = options->kernels;
    request.recordings = options->recordings;
    request.options.arch = options->load.arch;
    request.options.jobs = settings->schedule.jobs;
    request.options.dump = stderr;
    if (!assembler_flags_of_build(arena, unit->kind == UNIT_SOURCE ? unit->flags : options->load.flags, unit->directory,
                                  &request.options.assembler_flags, &request.options.is_relocatable, error))
        return false;
    Bytes ptx;
    return tune_loaded(arena, &module, NULL, &request, &ptx, report, error) &&
           write_ptx(settings->ptx_path, ptx, error);
}

static int run_tune(Arena *arena, int argc, char **argv)
{
    CommandLine line = command_parse(arena, &TUNE_COMMAND, argc, argv);
    Settings settings = settings_default(arena);
    Error error;
    if (!settings_apply(&settings, &line, &error)) return complain("%s", error.message);
    if (line.operands.count != 1) return complain("name one .cu or .ptx file; see `cuwidth tune --help`");
    if (!settings.ptx_path) return complain("say where the PTX goes, with -o OUT.ptx");
    if (!settings_read_check_options(&settings, &line, &error)) return complain("%s", error.message);
    settings.options.load.flags = line.passed_on;
    UnitList units = units_expand(arena, line.operands, &settings.options.load);
    if (units.count != 1 || units.items->kind == UNIT_BINARY || units.items->is_listed)
        return complain("%s: is not a .cu or .ptx file; `cuwidth nvcc` tunes a whole build", line.operands.items[0]);
    Scratch *scratch = scratch_begin(arena);
    OpenUnit *open = unit_open(units.items, &error);
    TuneReport report;
    bool is_tuned = open && tune_unit(arena, &settings, units.items, open, &report, &error);
    unit_close(open);
    scratch_end(scratch);
    if (!is_tuned) return complain("%s", error.message);
    int status = deliver_document(&settings, &TUNE_REPORT_SCHEMA, &report, tune_write_text);
    return status == STATUS_CLEAN && rework_leaves_findings(report.reworked) ? STATUS_FINDINGS : status;
}

static const Option TUNE_OPTIONS[] = {
    {"output", "OUT.ptx", "write the tuned PTX there", .apply = set_ptx_path, .letter = 'o'},
    {"expect", "'KERNEL: P=V,...'", "specialise for these likely values of its parameters", .apply = option_expect},
    {"launches", "FILE", "specialise for the integers that these recorded launches all pass", .apply = option_launches},
    {"widen", NULL, "compute each finding of `check` in 64 bits; this changes results", SWITCH(tune.rework.widens)},
    {"assume", "'KERNEL: EXPR'", "a precondition for --widen, as for `check`", .apply = option_assume},
    {"demote-fp64", NULL, "compute doubles as floats; this changes results", SWITCH(tune.rework.demotes_fp64)},
    {"arch", "sm_NN", "the target GPU (default: that of the input or the flags, else sm_90)",
     .apply = option_assembler_target},
    {"kernel", "GLOB", "tune only the kernels with such a name", .apply = option_kernel},
    {"jobs", "N", "threads to use (default: one for each core)", NUMBER(schedule.jobs, 1, MOST_JOBS), .letter = 'j'},
    {"format", "FORMAT", "of the report: text (default) or json", CHOICE(format, TEXT_OR_JSON)},
    {"report", "FILE", "write the report there", OUTPUT},
    {"dump", "PASS", "print each kernel to standard error after that pass",
     ONE_OF(tune.options.dump_after, TUNE_PASS_NAMES)},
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
