#include "cli/settings.h"

#include <ctype.h>
#include <sched.h>
#include <stdlib.h>
#include <strings.h>

#include "base/file.h"
#include "check/check.h"
#include "front/toolkit/disassemble.h"
#include "report/baseline.h"
#include "report/rules.h"

enum { MOST_SHARDS = 100000, DEFAULT_CONFIRM_SECONDS = 20, DEFAULT_TUNING_SECONDS = 600, DEFAULT_BLOCK_THREADS = 256 };

static const char *default_cache_folder(Arena *arena)
{
    const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (caches && *caches) return path_join(arena, caches, "cuwidth");
    return home && *home ? path_join(arena, home, ".cache/cuwidth") : NULL;
}

Settings settings_default(Arena *arena)
{
    cpu_set_t cores;
    return (Settings){
        .arena = arena,
        .options = {.max_buffer = DEFAULT_MAX_BUFFER, .memory = DEFAULT_MEMORY, .dump = stderr},
        .schedule.jobs = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 1,
        .schedule.cache_folder = default_cache_folder(arena),
        .policy = {.level = LEVEL_WARNING, .fail_on = LEVEL_ERROR},
        .confirm_seconds = DEFAULT_CONFIRM_SECONDS,
        .tuning_seconds = DEFAULT_TUNING_SECONDS,
        .run = {.grid = {1, 1, 1}, .block = {1, 1, 1}, .output = stdout, .errors = stderr},
        .nvcc_flags = "",
        .block_threads = DEFAULT_BLOCK_THREADS,
    };
}

bool settings_apply(Settings *settings, const CommandLine *line, Error *error)
{
    FOR_EACH (given, line->options) {
        const Option *option = given->option;
        OptionUse use = {settings, option, given->value, (char *)settings + option->offset, error};
        if (option->apply && !option->apply(&use))
            return error_set(error, "--%s '%s': %s", option->name, use.value ? use.value : "", error->message);
    }
    return true;
}

bool settings_apply_project(Settings *settings, const Subcommand *command, const CommandLine *line, Project *project,
                            Error *error)
{
    if (!project_read(settings->arena, command, line, project, error)) return false;
    settings->project_folder = project->folder;
    bool is_applied = settings_apply(settings, &project->line, error);
    settings->project_folder = NULL;
    return is_applied || error_set(error, "%s: %s", project->path, error->message);
}

bool settings_read_baseline(Settings *settings, Error *error)
{
    if (!settings->baseline || settings->new_baseline) return true;
    settings->policy.baseline = baseline_read(settings->arena, settings->baseline, error);
    return settings->policy.baseline;
}

bool option_switch(const OptionUse *use)
{
    return *(bool *)use->member = true;
}

const char *option_read_number(const char *text, uint32_t least, uint32_t most, uint32_t *number)
{
    char *end;
    unsigned long long value = strtoull(text, &end, 10);
    *number = (uint32_t)value;
    return isdigit((unsigned char)*text) && value >= least && value <= most ? end : NULL;
}

bool option_number(const OptionUse *use)
{
    const Option *option = use->option;
    const char *end = option_read_number(use->value, option->least, option->most, use->member);
    return (end && !*end) || error_set(use->error, "expected a number from %u to %u", option->least, option->most);
}

bool option_path(const OptionUse *use)
{
    *(const char **)use->member = path_join(use->settings->arena, use->settings->project_folder, use->value);
    return *use->value || error_set(use->error, "expected a path");
}

static bool find_choice(const OptionUse *use, unsigned *place)
{
    const char **choices = (const char **)use->option->choices;
    for (*place = 0; choices[*place]; ++*place)
        if (string_equals(use->value, choices[*place])) return true;
    StringList all = {choices, .count = *place};
    return error_set(use->error, "expected one of %s", strings_join(use->settings->arena, all, ", "));
}

bool option_choice(const OptionUse *use)
{
    return find_choice(use, use->member);
}

bool option_word(const OptionUse *use)
{
    *(const char **)use->member = use->value;
    return find_choice(use, &(unsigned){0});
}

static bool add_pattern(const OptionUse *use, KernelPatternList *patterns, KernelPattern pattern, bool must_match)
{
    pattern.origin = arena_format(use->settings->arena, "--%s '%s'", use->option->name, use->value);
    pattern.must_match = must_match;
    LIST_PUSH(use->settings->arena, *patterns, pattern);
    return true;
}

bool option_kernel(const OptionUse *use)
{
    if (!*use->value) return error_set(use->error, "expected a kernel's name, or a glob");
    return add_pattern(use, &use->settings->options.kernels, (KernelPattern){.glob = use->value}, true);
}

// One from the project file need not match, since a run may check only a part of the project.
bool option_assume(const OptionUse *use)
{
    KernelPattern pattern;
    return assumption_parse(use->settings->arena, use->value, &pattern, use->error) &&
           add_pattern(use, &use->settings->options.assumptions, pattern, !use->settings->project_folder);
}

bool option_expect(const OptionUse *use)
{
    KernelPattern pattern;
    return expectation_parse(use->settings->arena, use->value, &pattern, use->error) &&
           add_pattern(use, &use->settings->tune.expectations, pattern, true);
}

bool settings_add_launches(Settings *settings, const char *path, Error *error)
{
    settings->options.recordings = &settings->recordings;
    return recordings_read(settings->arena, &settings->recordings, path, error);
}

bool option_launches(const OptionUse *use)
{
    Settings *settings = use->settings;
    if (!*use->value) return error_set(use->error, "expected a path");
    return settings_add_launches(settings, path_join(settings->arena, settings->project_folder, use->value),
                                 use->error);
}

bool option_exclude(const OptionUse *use)
{
    Settings *settings = use->settings;
    const char *root = settings->project_folder ? settings->project_folder : path_resolve(settings->arena, ".");
    LIST_PUSH(settings->arena, settings->options.exclusions, (Exclusion){root ? root : "/", use->value});
    return *use->value || error_set(use->error, "expected a path, or a glob");
}

bool option_no_cache(const OptionUse *use)
{
    use->settings->schedule.cache_folder = NULL;
    return true;
}

bool option_assembler_target(const OptionUse *use)
{
    return assembler_target_named(use->settings->arena, use->value, &use->settings->options.load.arch, use->error);
}

static bool set_arch(const OptionUse *use)
{
    return arch_parse(use->value, &use->settings->options.load.arch) ||
           error_set(use->error, "expected a target such as sm_90");
}

static bool set_gpu(const OptionUse *use)
{
    return arch_parse(use->value, &use->settings->run.load.arch) ||
           error_set(use->error, "expected a GPU such as sm_90");
}

static bool set_timeout(const OptionUse *use)
{
    static const double LONGEST = 1e9;
    char *end;
    double seconds = use->settings->run.seconds = strtod(use->value, &end);
    return (!*end && seconds > 0 && seconds < LONGEST) || error_set(use->error, "expected a number of seconds above 0");
}

static bool set_size(const OptionUse *use)
{
    static const char PREFIXES[] = "KMGT";
    char *unit;
    double size = strtod(use->value, &unit);
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(PREFIXES, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        double base = strcasecmp(++unit, "B") == 0 ? 1000 : 1024;
        for (const char *at = PREFIXES; at <= prefix; at++) size *= base;
    }
    bool has_unit = !*unit || strcasecmp(unit, "B") == 0 || (prefix && strcasecmp(unit, "iB") == 0);
    if (!isdigit((unsigned char)*use->value) || !has_unit || size < 1 || size > (double)LARGEST_MAX_BUFFER)
        return error_set(use->error, "expected a size such as 80GiB, of at most %d TiB",
                         (int)(LARGEST_MAX_BUFFER >> 40));
    *(uint64_t *)use->member = (uint64_t)size;
    return true;
}

static bool set_shard(const OptionUse *use)
{
    CheckOptions *options = &use->settings->options;
    uint32_t number;
    const char *rest = option_read_number(use->value, 1, MOST_SHARDS, &number);
    rest = rest && *rest == '/' ? option_read_number(rest + 1, 1, MOST_SHARDS, &options->shard_count) : NULL;
    options->shard = number - 1;
    return (rest && !*rest && number <= options->shard_count) ||
           error_set(use->error, "expected I/N, with I from 1 to N");
}

static bool set_price(const OptionUse *use)
{
    use->settings->options.wants_prices = true;
    return machine_code_is_readable(use->settings->arena, use->error);
}

static bool set_repair(const OptionUse *use)
{
    Settings *settings = use->settings;
    RepairMode repair = string_equals(use->option->name, "fix") ? REPAIR_FILES : REPAIR_AS_DIFF;
    // A plain `check` of someone else's project must not change its files.
    if (settings->project_folder) return error_set(use->error, "can be given only on the command line");
    if (settings->repair != REPAIR_NOTHING && settings->repair != repair)
        return error_set(use->error, "give --fix to change the files or --diff to leave them, but not both");
    settings->repair = repair;
    return true;
}

bool option_level(const OptionUse *use)
{
    return (option_choice(use) && use->settings->policy.level != LEVEL_NEVER) ||
           error_set(use->error, "expected one of error, warning, note");
}

static bool set_fail_on(const OptionUse *use)
{
    return option_choice(use) || error_set(use->error, "expected one of error, warning, note, never");
}

bool option_output(const OptionUse *use)
{
    use->settings->output = NULL;
    return string_equals(use->value, "-") || option_path(use);
}

static bool add_further_report(const OptionUse *use)
{
    static const char *const ENDINGS[] = {
        [FORMAT_TEXT] = ".txt", [FORMAT_JSON] = ".json", [FORMAT_SARIF] = ".sarif", [FORMAT_HTML] = ".html"};
    Settings *settings = use->settings;
    for (Format format = 0; format < COUNT_OF(ENDINGS); format++) {
        if (!string_ends_with(use->value, ENDINGS[format])) continue;
        const char *path = path_join(settings->arena, settings->project_folder, use->value);
        LIST_PUSH(settings->arena, settings->further_reports, (ReportFile){path, format});
        return true;
    }
    return error_set(use->error, "expected a name that ends with .txt, .json, .sarif or .html");
}

const char *const TEXT_OR_JSON[] = {[FORMAT_TEXT] = "text", [FORMAT_JSON] = "json", NULL};
static const char *const COLOUR_NAMES[] = {
    [COLOUR_AUTO] = "auto", [COLOUR_ALWAYS] = "always", [COLOUR_NEVER] = "never", NULL};

const Option TABLE_OPTIONS[] = {
    {"jobs", "N", "threads to use (default: one for each core)", NUMBER(schedule.jobs, 1, MOST_JOBS), .letter = 'j'},
    {"format", "FORMAT", "text (default) or json", CHOICE(format, TEXT_OR_JSON)},
    {"output", "FILE", "write the report there", OUTPUT, .letter = 'o'},
    {0},
};

const Option INPUT_OPTIONS[] = {
    {"arch", "sm_NN", "the target GPU (default: that of the flags, else sm_90)", .apply = set_arch},
    {"torch", NULL, "compile sources as PyTorch extensions, with the installed torch's flags",
     SWITCH(options.load.asks_torch)},
    {"assume", "'KERNEL: EXPR'", "take a C expression over the kernel's parameters as true", .apply = option_assume},
    {"kernel", "GLOB", "check only the kernels with such a name", .apply = option_kernel},
    {"launches", "FILE", "recorded launches of the kernels; may be repeated", .apply = option_launches},
    {"exclude", "GLOB", "leave out such files and folders", .apply = option_exclude},
    {"memory", "SIZE", "what the buffers of an ordinary workload may take together (default 80GiB)", .apply = set_size,
     MEMBER(uint64_t, options.memory)},
    {"max-buffer", "SIZE", "the largest buffer to consider (default 256GiB)", .apply = set_size,
     MEMBER(uint64_t, options.max_buffer)},
    {"jobs", "N", "threads to use (default: one for each core)", NUMBER(schedule.jobs, 1, MOST_JOBS), .letter = 'j'},
    {"no-host", NULL, "do not read host code", SWITCH(options.skips_host)},
    {"cache-dir", "FOLDER", "keep results there (default ~/.cache/cuwidth)", PATH(schedule.cache_folder)},
    {"no-cache", NULL, "neither read nor write the cache", .apply = option_no_cache},
    {0},
};

const Option CHECK_OPTIONS[] = {
    {"fix", NULL, "apply the repairs that compile and help, and report on the repaired files", .apply = set_repair},
    {"diff", NULL, "print those repairs as a patch, and change nothing", .apply = set_repair},
    {"price", NULL, "say what widening each finding costs in registers and instructions", .apply = set_price},
    {"confirm", NULL, "also launch each witness on the GPU", SWITCH(confirms)},
    {"confirm-timeout", "SECONDS", "how long such a launch may run (default 20)",
     NUMBER(confirm_seconds, 1, MOST_SECONDS)},
    {"shard", "I/N", "check only the I-th of N parts; see `cuwidth merge`", .apply = set_shard},
    {"dump", "PASS", "print each kernel to standard error after that pass",
     ONE_OF(options.dump_after, CHECK_PASS_NAMES)},
    {0},
};

const Option REPORT_OPTIONS[] = {
    {"level", "LEVEL", "the lowest level shown: error, warning (default) or note", .apply = option_level,
     MEMBER(Level, policy.level), .choices = LEVEL_NAMES},
    {"fail-on", "LEVEL", "the lowest level that fails: error (default), warning, note or never", .apply = set_fail_on,
     MEMBER(Level, policy.fail_on), .choices = LEVEL_NAMES},
    {"fail-on-undecided", NULL, "an undecided kernel fails too", SWITCH(policy.fail_on_undecided)},
    {"show-toolkit", NULL, "show findings inside the CUDA toolkit's own headers", SWITCH(policy.shows_toolkit)},
    {"baseline", "FILE", "report only the findings that are not in this file", PATH(baseline)},
    {"write-baseline", "FILE", "accept today's findings, and write them there", PATH(new_baseline)},
    {"format", "FORMAT", "text (default), json, sarif or html", CHOICE(format, FORMAT_NAMES)},
    {"also-write", "FILE", "write the report there too, in the format of the name's ending",
     .apply = add_further_report},
    {"color", "WHEN", "auto (default), always or never", CHOICE(colour, COLOUR_NAMES)},
    {"output", "FILE", "write the report there", OUTPUT, .letter = 'o'},
    {0},
};

const Option EMULATION_OPTIONS[] = {
    {"arch", "sm_NN", "the emulated GPU, and the target unless the flags name one (default: sm_90)", .apply = set_gpu},
    {"timeout", "SECONDS", "stop a run after this long, and say where it was", .apply = set_timeout},
    {0},
};
