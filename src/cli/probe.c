// cuwidth probe: how wide a GPU is, and what each operation takes on it.
#include "probe/probe.h"
#include "cli/scratch.h"
#include "cli/settings.h"

static void add_once(Settings *settings, Arch arch)
{
    FOR_EACH (other, settings->archs)
        if (arch_equals(*other, arch)) return;
    LIST_PUSH(settings->arena, settings->archs, arch);
}

static bool add_archs(const OptionUse *use)
{
    Arena *arena = use->settings->arena;
    if (string_equals(use->value, "all")) {
        ArchList known;
        if (!assembler_targets(arena, &known, use->error)) return false;
        FOR_EACH (arch, known) add_once(use->settings, (Arch){arch->number, 0});
        return true;
    }
    StringList names = string_split(arena, use->value, ", ");
    if (!names.count) STRINGS_ADD(arena, names, "");
    FOR_EACH_POINTER (name, names) {
        Arch arch;
        if (!assembler_target_named(arena, name, &arch, use->error)) return false;
        add_once(use->settings, arch);
    }
    return true;
}

static int run_probe(Arena *arena, int argc, char **argv)
{
    CommandLine line = command_parse(arena, &PROBE_COMMAND, argc, argv);
    Settings settings = settings_default(arena);
    Error error;
    if (line.operands.count || line.passed_on.count)
        return complain("probe takes only options; name a GPU with --arch sm_NN");
    if (!settings_apply(&settings, &line, &error)) return complain("%s", error.message);
    Scratch *scratch = scratch_begin(arena);
    Probe probe;
    bool is_done = probe_run(arena, settings.archs, !settings.skips_gpu, settings.schedule.jobs, &probe, &error);
    scratch_end(scratch);
    if (!is_done) return complain("%s", error.message);
    return deliver_document(&settings, &PROBE_SCHEMA, &probe, probe_write_text);
}

static const Option PROBE_OPTIONS[] = {
    {"arch", "sm_NN,...", "the GPUs to describe, or `all` (default: the one present, else sm_90)", .apply = add_archs},
    {"no-measure", NULL, "time nothing, even if a GPU is present", SWITCH(skips_gpu)},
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
