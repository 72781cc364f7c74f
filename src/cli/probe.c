// cuwidth probe: how wide a GPU is, and what each operation takes on it.
#include "report/probe.h"
#include "cli/scratch.h"
#include "cli/settings.h"

typedef struct {
    Settings common; // first, since TABLE_OPTIONS are given this struct too
    ArchList archs;
    bool skips_gpu;
} ProbeSettings;

static void add_once(ProbeSettings *settings, Arch arch)
{
    for (uint32_t i = 0; i < settings->archs.count; i++)
        if (arch_equals(settings->archs.items[i], arch)) return;
    LIST_PUSH(settings->common.arena, settings->archs, arch);
}

static bool add_archs(void *context, const char *value, Error *error)
{
    ProbeSettings *settings = context;
    Arena *arena = settings->common.arena;
    if (string_equals(value, "all")) {
        ArchList known;
        if (!assembler_targets(arena, &known, error)) return false;
        for (uint32_t i = 0; i < known.count; i++) add_once(settings, (Arch){known.items[i].number, 0});
        return true;
    }
    StringList names = string_split(arena, value, ", ");
    if (!names.count) STRINGS_ADD(arena, names, "");
    for (uint32_t i = 0; i < names.count; i++) {
        Arch arch;
        if (!assembler_target_named(arena, names.items[i], &arch, error)) return false;
        add_once(settings, arch);
    }
    return true;
}

static bool skip_gpu(void *context, const char *value, Error *error)
{
    (void)value, (void)error;
    return ((ProbeSettings *)context)->skips_gpu = true;
}

static int run_probe(Arena *arena, int argc, char **argv)
{
    CommandLine line = command_parse(arena, &PROBE_COMMAND, argc, argv);
    ProbeSettings settings = {.common = settings_default(arena)};
    Error error;
    if (line.operands.count || line.passed_on.count)
        return complain("probe takes only options; name a GPU with --arch sm_NN");
    if (!command_apply(&line, &settings, &error)) return complain("%s", error.message);
    Scratch *scratch = scratch_begin(arena);
    Probe probe;
    bool is_done = probe_run(arena, settings.archs, !settings.skips_gpu, settings.common.schedule.jobs, &probe, &error);
    scratch_end(scratch);
    if (!is_done) return complain("%s", error.message);
    ProbeReport report = probe_report(arena, &probe);
    return deliver_document(&settings.common, &PROBE_REPORT_SCHEMA, &report, probe_write_text);
}

static const Option PROBE_OPTIONS[] = {
    {"arch", "sm_NN,...", "the GPUs to describe, or `all` (default: the one present, else sm_90)", add_archs, 0},
    {"no-measure", NULL, "time nothing, even if a GPU is present", skip_gpu, 0},
    {0},
};

const Subcommand PROBE_COMMAND = {
    .name = "probe",
    .operands = "",
    .summary = "Tell how wide a GPU is, and which operations it emulates",
    .notes = "It needs ptxas and nvdisasm. With a GPU, it also measures throughput, latency and bandwidth.\n",
    .examples =
        (const Example[]){
            {"Set two GPUs side by side", "--arch sm_90,sm_120 --no-measure"},
            {0},
        },
    .options = (const Option *const[]){PROBE_OPTIONS, TABLE_OPTIONS, NULL},
    .run = run_probe,
};
