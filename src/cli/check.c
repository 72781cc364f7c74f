// cuwidth check: from the inputs to a report and an exit status.
#include "cli/check.h"

#include "base/output.h"
#include "cli/progress.h"
#include "cli/scratch.h"
#include "driver/confirm.h"
#include "driver/launches.h"
#include "driver/shard.h"
#include "driver/unchecked.h"
#include "fix/fix.h"
#include "gpu/gpu.h"
#include "report/phrases.h"

// Include paths in a project file start from its folder, like its other paths.
static void add_project_flags(Settings *settings, const Project *project)
{
    static const char *const TAKING_PATHS[] = {"-I", "-isystem", "-include", NULL};
    Arena *arena = settings->arena;
    StringList flags = project->line.passed_on;
    for (uint32_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i], *folder = string_after(flag, "-I");
        if (i && string_is_among(flags.items[i - 1], TAKING_PATHS))
            flag = path_join(arena, project->folder, flag);
        else if (folder && *folder)
            flag = arena_format(arena, "-I%s", path_join(arena, project->folder, folder));
        LIST_PUSH(arena, settings->options.load.flags, flag);
    }
}

bool check_configure(Settings *settings, const CommandLine *line, Error *error)
{
    Project project;
    if (!settings_apply_project(settings, &CHECK_COMMAND, line, &project, error)) return false;
    add_project_flags(settings, &project);
    if (!settings_apply(settings, line, error)) return false;

    CheckOptions *options = &settings->options;
    if (!scripts_are_among(line->operands)) strings_append(settings->arena, &options->load.flags, line->passed_on);
    if (!line->operands.count && options->recordings && !settings->recordings.builds.names.count)
        return error_set(error, settings->recordings.kernels.count
                                    ? "name the sources, builds or caches that hold the launched kernels"
                                    : "the recording has no launch");
    if (!line->operands.count && !options->recordings)
        return error_set(error, "name the files or folders to check; see `cuwidth check --help`");
    if (options->shard_count && settings->new_baseline)
        return error_set(error, "a shard has only some of the findings; give --write-baseline to `cuwidth merge`");
    if (options->shard_count && settings->repair)
        return error_set(error,
                         "a repair must be verified for every input, which a shard cannot do; leave out --shard");
    options->wants_notes = policy_wants_notes(&settings->policy);
    if (options->dump_after) settings->schedule = (Schedule){.jobs = 1};
    options->load.cache_folder = settings->schedule.cache_folder;
    settings->policy.reports_unused_comments = !options->kernels.count;
    return settings_read_baseline(settings, error);
}

bool settings_read_check_options(Settings *settings, const CommandLine *line, Error *error)
{
    Settings *check = ARENA_NEW(settings->arena, Settings, 1);
    *check = settings_default(settings->arena);
    settings->tune.rework.check = &check->options;
    if (settings->tune.rework.widens && !settings_apply_project(check, &CHECK_COMMAND, line, &(Project){0}, error))
        return false;
    FOR_EACH (own, settings->options.assumptions) LIST_PUSH(settings->arena, check->options.assumptions, *own);
    return true;
}

static UnitList find_units(const Settings *settings, StringList inputs)
{
    StringList paths = {0};
    strings_append(settings->arena, &paths, inputs);
    FOR_EACH_POINTER (build, settings->recordings.builds.names)
        STRINGS_ADD(settings->arena, paths, path_for_user(settings->arena, build));
    UnitList all = units_expand(settings->arena, paths, &settings->options.load), kept = {0};
    FOR_EACH (unit, all)
        if (!options_exclude(settings->arena, &settings->options, unit->path)) LIST_PUSH(settings->arena, kept, *unit);
    return kept;
}

FirstCheck check_with_progress(const Settings *settings, StringList inputs, bool wants_files)
{
    FirstCheck check = {.units = find_units(settings, inputs)};
    if (wants_files) check.files = ARENA_NEW(settings->arena, StringList, check.units.count);
    clock_gettime(CLOCK_REALTIME, &check.started);
    ProgressBar bar = {0};
    Schedule schedule = settings->schedule;
    if (is_terminal(stderr) && !settings->options.dump_after) schedule.on_progress = progress_draw;
    schedule.context = &bar;
    schedule.files = check.files;
    check.entries = check_units(settings->arena, check.units, &settings->options, &schedule);
    progress_erase(&bar);
    return check;
}

static void confirm_with_progress(const Settings *settings, UnitList units, EntryList entries)
{
    ProgressBar bar = {0};
    Schedule schedule = {.on_progress = is_terminal(stderr) ? progress_draw : NULL,
                         .context = &bar,
                         .cache_folder = settings->schedule.cache_folder};
    confirm_entries(settings->arena, units, entries, &settings->policy, settings->confirm_seconds, &schedule);
    progress_erase(&bar);
}

static bool search_with_progress(const Settings *settings, const FirstCheck *check, const ProjectFiles *project,
                                 FixResult *result, Error *error)
{
    ProgressBar bar = {0};
    Schedule schedule = {.jobs = settings->schedule.jobs,
                         .cache_folder = settings->schedule.cache_folder,
                         .on_progress = is_terminal(stderr) ? progress_draw : NULL,
                         .context = &bar};
    FixRequest request = {check->units, project, &settings->options, &schedule, &settings->policy, check->entries};
    bool is_done = fix_search(settings->arena, &request, result, error);
    progress_erase(&bar);
    return is_done;
}

static bool write_patch(const Settings *settings, const ProjectFiles *project, TextEditList edits, Error *error)
{
    Output output;
    if (!output_open(&output, settings->output, error)) return false;
    fix_write_patch(settings->arena, output.stream, project, edits);
    return output_commit(&output, error);
}

// Why a finding was not even tried, or why one of the host's is left; else NULL.
static const char *obstacle(const ProjectFiles *project, const Symptom *symptom)
{
    if (!project->code_of_unit[symptom->unit].count)
        return "only CUDA sources and the Triton builds of a script or a recording can be compiled again, so the edits "
               "for other inputs stay advice";
    uint32_t file = symptom->statement.file;
    bool is_free = symptom->cause == CAUSE_NONE || (file != NO_INDEX && project->files.items[file].is_editable);
    if (is_free && symptom_is_in_host(symptom))
        return "host code is repaired only where a cast or a local variable is enough, and not where it takes another "
               "parameter, struct member, library call or shape of launch";
    if (is_free) return NULL;
    return "a file is left as it is if it is read-only, installed, or under neither the current folder nor an input's";
}

static void summarise(const Settings *settings, const ProjectFiles *project, const FixResult *result)
{
    Arena *arena = settings->arena;
    NameTable *all = NULL, *left = NULL, *said = NULL;
    uint32_t count = 0, left_count = 0, proved = 0;
    FOR_EACH (symptom, result->original->symptoms) {
        proved += !symptom->finding && outcome_proves(result->outcome, symptom->kernel);
        if (!symptom->is_shown || symptom->level == LEVEL_NOTE) continue;
        const char *place = arena_format(arena, "%s:%u", symptom->finding->place.file, symptom->finding->place.line);
        count += names_add(arena, &all, place);
        if (!outcome_has(result->outcome, symptom)) continue;
        left_count += names_add(arena, &left, place);
        const char *reason = obstacle(project, symptom);
        if (reason && names_add(arena, &said, reason)) (void)fprintf(stderr, "cuwidth: %s\n", reason);
    }
    StringList files = {0};
    for (uint32_t i = 0; i < project->files.count; i++)
        if (edits_touch_file(result->edits, i)) STRINGS_ADD(arena, files, project->files.items[i].source.path);
    if (files.count && !count && proved)
        (void)fprintf(stderr, "cuwidth: %s %u undecided kernel%s, by edits in %s\n",
                      settings->repair == REPAIR_FILES ? "proved" : "can prove", proved, plural(proved),
                      strings_join(arena, files, ", "));
    else if (files.count)
        (void)fprintf(stderr, "cuwidth: %s %u of %u faulty line%s, in %s\n",
                      settings->repair == REPAIR_FILES ? "repaired" : "can repair", count - left_count, count,
                      plural(count), strings_join(arena, files, ", "));
    else
        (void)fprintf(stderr, "cuwidth: %s\n", count ? "no repair was verified" : "nothing to repair");
}

// For --fix and --diff: finds the repairs, and writes the files or the patch.
static bool fix_inputs(Settings *settings, StringList inputs, FirstCheck *check, Error *error)
{
    Arena *arena = settings->arena;
    ProjectFiles project =
        project_files_read(arena, inputs, check->units, check->files, &settings->options, check->started);
    FixResult result;
    if (!search_with_progress(settings, check, &project, &result, error)) return false;
    if (settings->repair == REPAIR_FILES && !project_files_write(arena, &project, result.edits, error)) return false;
    if (settings_want_patch(settings) && !write_patch(settings, &project, result.edits, error)) return false;
    settings->repairs = fix_describe(arena, &project, &result);
    summarise(settings, &project, &result);
    if (settings->repair == REPAIR_FILES) check->entries = result.entries;
    return true;
}

// Whether a comment or a pattern went unused can be told only after merging.
static int deliver_shard(const Settings *settings, UnitList units, EntryList entries)
{
    Policy partial = settings->policy;
    partial.is_shard = true;
    partial.patterns.count = 0;
    partial.reports_unused_comments = false;
    Shard shard = shard_describe(settings->arena, units, &settings->options, &settings->policy, entries);
    Report report = report_build(settings->arena, entries, &partial);
    report.shard = &shard;
    return deliver_report(settings, report);
}

static int run_check(Arena *arena, int argc, char **argv)
{
    CommandLine line = command_parse(arena, &CHECK_COMMAND, argc, argv);
    Settings settings = settings_default(arena);
    Error error;
    if (!check_configure(&settings, &line, &error)) return complain("%s", error.message);
    settings.policy.patterns = options_patterns(arena, &settings.options);
    Scratch *scratch = scratch_begin(arena); // before the GPU's driver starts threads
    settings.options.gpu = settings.options.load.arch;
    if (!settings.options.gpu.number)
        settings.options.gpu.number = settings.confirms ? gpu_present_apart() : gpu_present();
    Scripts scripts = scripts_record(&settings, &line);
    KernelHeaderList headers = kernel_headers_find(arena, scripts.other_inputs, &settings.options);
    FirstCheck check = check_with_progress(&settings, scripts.other_inputs, settings.repair || headers.count);
    bool has_failed = settings.repair && !fix_inputs(&settings, line.operands, &check, &error);
    if (has_failed) complain("%s", error.message);
    if (settings.confirms) confirm_with_progress(&settings, check.units, check.entries);
    add_unread_headers(arena, headers, check.files, check.units.count, &check.entries);
    add_launch_remarks(arena, settings.options.recordings, check.units.count, &check.entries);
    scripts_describe(arena, &scripts, check.units, &check.entries);
    scratch_end(scratch);
    if (has_failed) return STATUS_TROUBLE;
    return settings.options.shard_count ? deliver_shard(&settings, check.units, check.entries)
                                        : deliver_entries(&settings, check.entries);
}

const Subcommand CHECK_COMMAND = {
    .name = "check",
    .operands = "INPUT... [-- NVCC_FLAG...]",
    .summary = "Find width faults in kernels, each with a launch that shows it",
    .notes =
        "An input is a .cu or .ptx file, a Triton cache, a compile_commands.json, a binary, a wheel, or a folder.\n"
        "A .py file that you name is run with no GPU, with the words after -- as its arguments.\n"
        "Exit status: 0 if nothing fails, 1 for findings, 2 for bad usage or input.\n",
    .examples =
        (const Example[]){
            {"Check a source, with flags for nvcc", "kernel.cu -- -Iinclude -DUSE_FP16"},
            {"Run a script with no GPU, and check the Triton kernels that it launches", "train.py -- --batch 64"},
            {"State what the host guarantees", "kernel.ptx --assume 'sum_rows: cols <= 4096 && gridDim.x <= 65536'"},
            {"Ask whether a program's own launches fail", "build --launches launches.jsonl"},
            {"See the repairs that --fix would make", "kernel.cu --diff"},
            {"Accept a build's findings today, and from then on fail only on new ones",
             "build --write-baseline baseline.json"},
            {"In CI", "build --baseline baseline.json --format sarif -o cuwidth.sarif"},
            {0},
        },
    .options = (const Option *const[]){INPUT_OPTIONS, CHECK_OPTIONS, REPORT_OPTIONS, PROJECT_OPTIONS, NULL},
    .run = run_check,
};
