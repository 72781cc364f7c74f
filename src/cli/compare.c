// cuwidth compare: where two builds of a program part, and why.
#include "compare/compare.h"
#include "base/file.h"
#include "cli/scratch.h"
#include "cli/settings.h"
#include "gpu/gpu.h"
#include "run/channel.h"

static bool add_build(const OptionUse *use)
{
    LIST_PUSH(use->settings->arena, use->settings->builds, use->value);
    return use->settings->builds.count <= 2 || error_set(use->error, "only two builds can be compared");
}

static bool choose_gpu(const Settings *settings, Arch *gpu, Error *error)
{
    Arch named = settings->run.load.arch;
    uint32_t number = settings->uses_gpu ? gpu_present() : DEFAULT_GPU;
    *gpu = named.number ? named : (Arch){number, 0};
    if (!number) return error_set(error, "--gpu needs an NVIDIA GPU and its driver, and there is none");
    return !settings->uses_gpu || gpu->number == number ||
           error_set(error, "the GPU is sm_%u, and --arch names another", number);
}

static bool plan(const Settings *settings, StringList words, CompareJob *job, Error *error)
{
    StringList builds = settings->builds;
    if (!words.count || !path_has_extension(words.items[0], ".cu"))
        return error_set(error, "name the .cu file to build, after the options; see `cuwidth compare --help`");
    if (settings->uses_gpu && builds.count > 1)
        return error_set(error, "--gpu compares one build with itself on the GPU");
    *job = (CompareJob){
        .source = words.items[0],
        .arguments = {words.items + 1, words.count - 1, words.count - 1},
        .builds = {builds.count == 2 ? builds.items[0] : "-G", builds.count ? builds.items[builds.count - 1] : "-O3"},
        .uses_gpu = settings->uses_gpu,
        .seconds = settings->run.seconds,
    };
    if (job->uses_gpu) job->builds[0] = job->builds[1];
    return choose_gpu(settings, &job->gpu, error) && (job->folder = folder_make_temporary(settings->arena, error));
}

static int run_compare(Arena *arena, int argc, char **argv)
{
    CommandLine line = command_parse(arena, &COMPARE_COMMAND, argc, argv);
    Settings settings = settings_default(arena);
    Error error;
    if (!settings_apply(&settings, &line, &error)) return complain("%s", error.message);
    Scratch *scratch = scratch_begin(arena);
    CompareJob job;
    const CompareReport *report =
        plan(&settings, line.passed_on, &job, &error) ? compare_run(arena, &job, &error) : NULL;
    scratch_end(scratch);
    if (!report) return complain("%s", error.message);
    int status = deliver_document(&settings, &COMPARE_REPORT_SCHEMA, report, compare_write_text);
    return status == STATUS_CLEAN && report->difference ? STATUS_FINDINGS : status;
}

static const Option COMPARE_OPTIONS[] = {
    {"build", "'FLAGS'", "flags for nvcc; give it twice (default: -G and -O3), or once to compare with -G",
     .apply = add_build},
    {"gpu", NULL, "compare one build on the emulator with the same on the real GPU", SWITCH(uses_gpu)},
    {0},
};

const Subcommand COMPARE_COMMAND = {
    .name = "compare",
    .operands = "PROGRAM.cu [ARG...]",
    .summary = "Tell where two builds of a program first differ, and why",
    .notes = "Options come before the program. Exit status: 0 if the builds agree, 1 if they differ, 2 for trouble.\n",
    .examples =
        (const Example[]){
            {"Compare the default build with one that trades accuracy for speed",
             "--build=-O3 --build='-O3 --use_fast_math' program.cu"},
            {0},
        },
    .options = (const Option *const[]){COMPARE_OPTIONS, EMULATION_OPTIONS, FORMAT_OPTIONS, NULL},
    .run = run_compare,
    .takes_program = true,
};
