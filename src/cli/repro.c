// cuwidth repro: checks the inputs, picks one finding, and writes a program that shows it.
#include "repro/repro.h"

#include "base/output.h"
#include "cli/check.h"
#include "cli/scratch.h"
#include "report/groups.h"
#include "report/phrases.h"
#include "report/rules.h"
#include "report/terminal.h"

// One for each expression, in the order of the text report.
static FindingRefs reproducible_findings(Arena *arena, const Report *report)
{
    FindingRefs findings = {0};
    FindingGroups groups = report_groups(arena, report);
    FOR_EACH (group, groups)
        if (finding_has_reproducer(group->items[0])) LIST_PUSH(arena, findings, group->items[0]);
    return findings;
}

static const char *finding_title(Arena *arena, const ReportedFinding *finding)
{
    return terminal_text(arena,
                         arena_format(arena, "%s[%s] %s%s%s", level_name(finding->level), rule_name(finding->rule),
                                      place_text(arena, &finding->place, finding->input),
                                      *finding->kernel_name ? ", in " : "", finding->kernel_name));
}

static void list_findings(Arena *arena, FILE *stream, FindingRefs findings)
{
    for (uint32_t i = 0; i < findings.count; i++)
        (void)fprintf(stream, "%3u  %s\n", i + 1, finding_title(arena, findings.items[i]));
}

// `wanted` is FILE:LINE or FILE:LINE:COLUMN, and may leave out any of the path's first folders.
static bool is_at(Arena *arena, const ReportedFinding *finding, const char *wanted)
{
    const ReportedPlace *place = &finding->place;
    const char *file = path_resolve(arena, place->file),
               *tail = arena_format(arena, "%s%s", *wanted == '/' ? "" : "/", wanted);
    const char *files[] = {place->file, file ? file : place->file};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const char *line = arena_format(arena, "/%s:%u", files[i], place->line);
        if (string_ends_with(line, tail) || string_ends_with(arena_format(arena, "%s:%u", line, place->column), tail))
            return true;
    }
    return false;
}

static const ReportedFinding *pick(Arena *arena, FindingRefs findings, const char *wanted)
{
    uint32_t number = 1;
    const char *rest = wanted ? option_read_number(wanted, 1, findings.count, &number) : "";
    if (rest && !*rest) return findings.items[number - 1];
    while (string_after(wanted, "./")) wanted += strlen("./");
    FOR_EACH_POINTER (finding, findings)
        if (is_at(arena, finding, wanted)) return finding;
    return NULL;
}

static int write_reproducer(const Settings *settings, const FirstCheck *check, const ReportedFinding *finding)
{
    Arena *arena = settings->arena;
    const char *title = finding_title(arena, finding);
    Reproducer reproducer;
    Output output;
    Error error;
    Checked checked = {check->units, check->entries, store_open(arena, settings->schedule.cache_folder)};
    if (!reproducer_write(arena, &checked, finding, &reproducer, &error))
        return complain("no reproducer for %s: %s", title, error.message);
    if (!output_open(&output, settings->output, &error)) return complain("%s", error.message);
    (void)fputs(reproducer.text, output.stream);
    if (!output_commit(&output, &error)) return complain("%s", error.message);
    (void)fprintf(stderr, "cuwidth: wrote a reproducer of %s\n", title);
    if (reproducer.flags.count)
        (void)fprintf(stderr, "cuwidth: nvcc needs %s for it\n", strings_join(arena, reproducer.flags, " "));
    if (reproducer.why_ptx)
        (void)fprintf(stderr,
                      "cuwidth: it holds the kernel's PTX, and so needs a GPU. The source could not be used: %s\n",
                      terminal_text(arena, reproducer.why_ptx));
    return STATUS_CLEAN;
}

static int reproduce(const Settings *settings, const FirstCheck *check)
{
    Arena *arena = settings->arena;
    Report report = report_build(arena, check->entries, &settings->policy);
    FOR_EACH_POINTER (message, report.errors) complain("%s", message);
    FindingRefs findings = reproducible_findings(arena, &report);
    if (!findings.count) return report.errors.count ? STATUS_TROUBLE : complain("there is no finding with a witness");
    if (settings->lists_findings) {
        list_findings(arena, stdout, findings);
        return STATUS_CLEAN;
    }
    const ReportedFinding *finding = pick(arena, findings, settings->wanted_finding);
    if (!finding) {
        complain("--finding %s: expected the number or the FILE:LINE of one of these:", settings->wanted_finding);
        list_findings(arena, stderr, findings);
        return STATUS_TROUBLE;
    }
    if (!settings->wanted_finding && findings.count > 1)
        (void)fprintf(stderr, "cuwidth: taking the first of %u findings; --list shows them, and --finding picks one\n",
                      findings.count);
    return write_reproducer(settings, check, finding);
}

// As after `cuwidth repro *.cu -o kernel.cu`.
static bool would_replace_input(const Settings *settings, StringList inputs)
{
    const char *output = settings->output ? path_resolve(settings->arena, settings->output) : NULL;
    FOR_EACH_POINTER (input, inputs) {
        const char *resolved = path_resolve(settings->arena, input);
        if (output && resolved && string_equals(output, resolved)) return true;
    }
    return false;
}

static int run_repro(Arena *arena, int argc, char **argv)
{
    CommandLine line = command_parse(arena, &REPRO_COMMAND, argc, argv);
    Settings settings = settings_default(arena);
    Error error;
    if (!line.operands.count && !line.options.count)
        return complain("name the files or folders that have the finding; see `cuwidth repro --help`");
    if (!check_configure(&settings, &line, &error)) return complain("%s", error.message);
    // The project file's `output` is that of its report.
    settings.output = settings.reproducer_path;
    if (would_replace_input(&settings, line.operands))
        return complain("%s is an input; give -o another file", settings.output);
    settings.policy.patterns = options_patterns(arena, &settings.options);
    Scratch *scratch = scratch_begin(arena);
    Scripts scripts = scripts_record(&settings, &line);
    FirstCheck check = check_with_progress(&settings, scripts.other_inputs, false);
    FOR_EACH (run, scripts.runs)
        if (run->problem) complain("%s", run->problem);
    int status = reproduce(&settings, &check);
    scratch_end(scratch);
    return status;
}

static bool set_wanted_finding(const OptionUse *use)
{
    use->settings->wanted_finding = use->value;
    return true;
}

static bool set_reproducer_path(const OptionUse *use)
{
    use->settings->reproducer_path = string_equals(use->value, "-") ? NULL : use->value;
    return true;
}

static const Option REPRO_OPTIONS[] = {
    {"finding", "N|FILE:LINE", "the finding, by its number in --list or its place (default: the first)",
     .apply = set_wanted_finding},
    {"list", NULL, "only list the findings that can be picked", SWITCH(lists_findings)},
    {"level", "LEVEL", "the lowest level to pick from: error, warning (default) or note", .apply = option_level,
     MEMBER(Level, policy.level), .choices = LEVEL_NAMES},
    {"output", "FILE", "write the program there (default: standard output)", .apply = set_reproducer_path,
     .letter = 'o'},
    {0},
};

const Subcommand REPRO_COMMAND = {
    .name = "repro",
    .operands = "INPUT... [-- NVCC_FLAG...]",
    .summary = "Write a stand-alone .cu file that shows a finding, for a bug report",
    .notes = "It takes the inputs that `check` takes, and the project file's options for `check`.\n"
             "The program runs on a GPU or under `cuwidth run`, and exits with 1 if the fault shows.\n"
             "Exit status: 0 if it was written, 2 if not.\n",
    .examples =
        (const Example[]){
            {"Write a program that shows the gravest finding", "kernel.cu -o repro.cu"},
            {"See which findings there are, to pick one with --finding", "kernel.cu --list"},
            {0},
        },
    .options = (const Option *const[]){REPRO_OPTIONS, INPUT_OPTIONS, PROJECT_OPTIONS, NULL},
    .run = run_repro,
};
