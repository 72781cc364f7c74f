// cuwidth cost: what 64-bit integers, doubles and narrow accesses cost each kernel.
#include "driver/cost.h"

#include <stdlib.h>

#include "cli/scratch.h"
#include "cli/settings.h"
#include "report/cost.h"
#include "target/limits.h"

static bool set_block(const OptionUse *use)
{
    char *rest;
    long threads = strtol(use->value, &rest, 10);
    use->settings->block_threads = (uint32_t)threads;
    return (!*rest && threads >= 1 && threads <= MAX_BLOCK_THREADS) ||
           error_set(use->error, "expected a number from 1 to %d", MAX_BLOCK_THREADS);
}

static int run_cost(Arena *arena, int argc, char **argv)
{
    CommandLine line = command_parse(arena, &COST_COMMAND, argc, argv);
    Settings settings = settings_default(arena);
    CheckOptions *options = &settings.options;
    Error error;
    if (!line.operands.count) return complain("name the files or folders to look at; see `cuwidth cost --help`");
    if (!settings_apply(&settings, &line, &error) || !machine_code_is_readable(arena, &error))
        return complain("%s", error.message);
    options->load.flags = line.passed_on;
    Scratch *scratch = scratch_begin(arena);
    CostReport report = cost_units(arena, units_expand(arena, line.operands, &options->load), options,
                                   settings.block_threads, settings.schedule.jobs);
    scratch_end(scratch);
    FOR_EACH_POINTER (message, report.errors) complain("%s", message);
    int status = deliver_document(&settings, &COST_REPORT_SCHEMA, &report, cost_write_text);
    return report.errors.count ? STATUS_TROUBLE : status;
}

static const Option COST_OPTIONS[] = {
    {"arch", "sm_NN", "the target GPU (default: that of the input or the flags, else sm_90)",
     .apply = option_assembler_target},
    {"kernel", "GLOB", "look only at the kernels with such a name", .apply = option_kernel},
    {"block", "THREADS", "for occupancy, where a kernel states no block size (default 256)", .apply = set_block},
    {0},
};

const Subcommand COST_COMMAND = {
    .name = "cost",
    .operands = "INPUT... [-- NVCC_FLAG...]",
    .summary = "Rank kernels by what 32-bit indices and merged accesses would save",
    .notes = "It takes the inputs that `check` takes, and needs ptxas and nvdisasm, but no GPU.\n",
    .examples =
        (const Example[]){
            {"Rank the kernels of a module", "kernel.ptx"},
            {0},
        },
    .options = (const Option *const[]){COST_OPTIONS, TABLE_OPTIONS, NULL},
    .run = run_cost,
};
