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

enum { MOST_JOBS = 1024, MOST_SHARDS = 100000, DEFAULT_CONFIRM_SECONDS = 20, MOST_CONFIRM_SECONDS = 86400 };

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
        .options.max_buffer = DEFAULT_MAX_BUFFER,
        .options.memory = DEFAULT_MEMORY,
        .schedule.jobs = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint32_t)CPU_COUNT(&cores) : 1,
        .schedule.cache_folder = default_cache_folder(arena),
        .policy = {.level = LEVEL_WARNING, .fail_on = LEVEL_ERROR},
        .confirm_seconds = DEFAULT_CONFIRM_SECONDS,
    };
}

bool settings_apply_project(Settings *settings, const Subcommand *command, const CommandLine *line, Project *project,
                            Error *error)
{
    if (!project_read(settings->arena, command, line, project, error)) return false;
    settings->project_folder = project->folder;
    bool is_applied = command_apply(&project->line, settings, error);
    settings->project_folder = NULL;
    return is_applied || error_set(error, "%s: %s", project->path, error->message);
}

bool settings_read_baseline(Settings *settings, Error *error)
{
    if (!settings->baseline || settings->new_baseline) return true;
    settings->policy.baseline = baseline_read(settings->arena, settings->baseline, error);
    return settings->policy.baseline;
}

static bool read_path(const Settings *settings, const char *value, const char **path, Error *error)
{
    *path = path_join(settings->arena, settings->project_folder, value);
    return *value || error_set(error, "expected a path");
}

// Returns the value's place in a table that ends with NULL, or -1.
int settings_choose(const Settings *settings, const char *value, const char *const *choices, Error *error)
{
    for (int i = 0; choices[i]; i++)
        if (string_equals(value, choices[i])) return i;
    StringList list = {0};
    strings_append_table(settings->arena, &list, choices);
    error_set(error, "expected one of %s", strings_join(settings->arena, list, ", "));
    return -1;
}

static const char *origin_of(const Settings *settings, const char *option, const char *value)
{
    return arena_format(settings->arena, "--%s '%s'", option, value);
}

static bool set_arch(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    return arch_parse(value, &settings->options.load.arch) || error_set(error, "expected a target such as sm_90");
}

static bool add_assumption(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    KernelPattern pattern;
    if (!assumption_parse(settings->arena, value, &pattern, error)) return false;
    pattern.origin = origin_of(settings, "assume", value);
    pattern.must_match = !settings->project_folder; // a run may well check only a part of the project
    LIST_PUSH(settings->arena, settings->options.assumptions, pattern);
    return true;
}

static bool add_kernel(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    KernelPattern pattern = {.glob = value, .origin = origin_of(settings, "kernel", value), .must_match = true};
    LIST_PUSH(settings->arena, settings->options.kernels, pattern);
    return *value || error_set(error, "expected a kernel's name, or a glob");
}

static bool read_size(const char *value, uint64_t *bytes, Error *error)
{
    static const char PREFIXES[] = "KMGT";
    char *unit;
    double size = strtod(value, &unit);
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(PREFIXES, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        double base = strcasecmp(++unit, "B") == 0 ? 1000 : 1024;
        for (const char *at = PREFIXES; at <= prefix; at++) size *= base;
    }
    bool has_unit = !*unit || strcasecmp(unit, "B") == 0 || (prefix && strcasecmp(unit, "iB") == 0);
    if (!isdigit((unsigned char)*value) || !has_unit || size < 1 || size > (double)LARGEST_MAX_BUFFER)
        return error_set(error, "expected a size such as 80GiB, of at most %d TiB", (int)(LARGEST_MAX_BUFFER >> 40));
    *bytes = (uint64_t)size;
    return true;
}

static bool set_max_buffer(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    return read_size(value, &settings->options.max_buffer, error);
}

static bool set_memory(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    return read_size(value, &settings->options.memory, error);
}

static bool set_torch(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    (void)value, (void)error;
    return settings->options.load.asks_torch = true;
}

static bool set_jobs(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    return option_set_number(value, 1, MOST_JOBS, &settings->schedule.jobs, error);
}

static bool add_exclusion(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    const char *root = settings->project_folder ? settings->project_folder : path_resolve(settings->arena, ".");
    LIST_PUSH(settings->arena, settings->options.exclusions, (Exclusion){root ? root : "/", value});
    return *value || error_set(error, "expected a path, or a glob");
}

static bool set_shard(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    CheckOptions *options = &settings->options;
    uint32_t number;
    const char *rest = option_read_number(value, 1, MOST_SHARDS, &number);
    rest = rest && *rest == '/' ? option_read_number(rest + 1, 1, MOST_SHARDS, &options->shard_count) : NULL;
    options->shard = number - 1;
    return (rest && !*rest && number <= options->shard_count) || error_set(error, "expected I/N, with I from 1 to N");
}

static bool set_cache_folder(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    return read_path(settings, value, &settings->schedule.cache_folder, error);
}

static bool set_price(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    (void)value;
    settings->options.wants_prices = true;
    return machine_code_is_readable(settings->arena, error);
}

static bool set_confirm(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    (void)value, (void)error;
    return settings->confirms = true;
}

static bool set_confirm_timeout(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    return option_set_number(value, 1, MOST_CONFIRM_SECONDS, &settings->confirm_seconds, error);
}

static bool set_repair(Settings *settings, RepairMode repair, Error *error)
{
    // A plain `check` of someone else's project must not change its files.
    if (settings->project_folder) return error_set(error, "can be given only on the command line");
    if (settings->repair != REPAIR_NOTHING && settings->repair != repair)
        return error_set(error, "give --fix to change the files or --diff to leave them, but not both");
    settings->repair = repair;
    return true;
}

static bool set_fix(void *context, const char *value, Error *error)
{
    (void)value;
    return set_repair(context, REPAIR_FILES, error);
}

static bool set_diff(void *context, const char *value, Error *error)
{
    (void)value;
    return set_repair(context, REPAIR_AS_DIFF, error);
}

static bool set_no_cache(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    (void)value, (void)error;
    settings->schedule.cache_folder = NULL;
    return true;
}

static bool set_dump(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    settings->options.dump_after = value;
    settings->options.dump = stderr;
    return settings_choose(settings, value, CHECK_PASS_NAMES, error) >= 0;
}

static bool set_level(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    return (level_parse(value, &settings->policy.level) && settings->policy.level != LEVEL_NEVER) ||
           error_set(error, "expected one of error, warning, note");
}

static bool set_fail_on(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    return level_parse(value, &settings->policy.fail_on) ||
           error_set(error, "expected one of error, warning, note, never");
}

static bool set_fail_on_undecided(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    (void)value, (void)error;
    return settings->policy.fail_on_undecided = true;
}

static bool set_show_toolkit(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    (void)value, (void)error;
    return settings->policy.shows_toolkit = true;
}

static bool set_baseline(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    return read_path(settings, value, &settings->baseline, error);
}

static bool set_new_baseline(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    return read_path(settings, value, &settings->new_baseline, error);
}

static bool set_format(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    int choice = settings_choose(settings, value, FORMAT_NAMES, error);
    settings->format = (Format)choice;
    return choice >= 0;
}

static bool set_colour(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    static const char *const NAMES[] = {
        [COLOUR_AUTO] = "auto", [COLOUR_ALWAYS] = "always", [COLOUR_NEVER] = "never", NULL};
    int choice = settings_choose(settings, value, NAMES, error);
    settings->colour = (Colour)choice;
    return choice >= 0;
}

static bool set_output(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    settings->output = NULL;
    return string_equals(value, "-") || read_path(settings, value, &settings->output, error);
}

static bool set_text_or_json(void *context, const char *value, Error *error)
{
    Settings *settings = context;
    int choice = settings_choose(settings, value, (const char *const[]){"text", "json", NULL}, error);
    settings->format = choice ? FORMAT_JSON : FORMAT_TEXT;
    return choice >= 0;
}

const Option TABLE_OPTIONS[] = {
    {"jobs", "N", "threads to use (default: one for each core)", set_jobs, 'j'},
    {"format", "FORMAT", "text (default) or json", set_text_or_json, 0},
    {"output", "FILE", "write the report there", set_output, 'o'},
    {0},
};

const Option CHECK_OPTIONS[] = {
    {"arch", "sm_NN", "the target GPU (default: that of the flags, else sm_90)", set_arch, 0},
    {"torch", NULL, "compile sources as PyTorch extensions, with the installed torch's flags", set_torch, 0},
    {"assume", "'KERNEL: EXPR'", "take a C expression over the kernel's parameters as true", add_assumption, 0},
    {"kernel", "GLOB", "check only the kernels with such a name", add_kernel, 0},
    {"exclude", "GLOB", "leave out such files and folders", add_exclusion, 0},
    {"memory", "SIZE", "what the buffers of an ordinary workload may take together (default 80GiB)", set_memory, 0},
    {"max-buffer", "SIZE", "the largest buffer to consider (default 256GiB)", set_max_buffer, 0},
    {"fix", NULL, "apply the repairs that compile and help, and report on the repaired files", set_fix, 0},
    {"diff", NULL, "print those repairs as a patch, and change nothing", set_diff, 0},
    {"price", NULL, "say what widening each finding costs in registers and instructions", set_price, 0},
    {"confirm", NULL, "also launch each witness on the GPU", set_confirm, 0},
    {"confirm-timeout", "SECONDS", "how long such a launch may run (default 20)", set_confirm_timeout, 0},
    {"jobs", "N", "threads to use (default: one for each core)", set_jobs, 'j'},
    {"shard", "I/N", "check only the I-th of N parts; see `cuwidth merge`", set_shard, 0},
    {"cache-dir", "FOLDER", "keep results there (default ~/.cache/cuwidth)", set_cache_folder, 0},
    {"no-cache", NULL, "neither read nor write the cache", set_no_cache, 0},
    {"dump", "PASS", "print each kernel to standard error after that pass", set_dump, 0},
    {0},
};

const Option REPORT_OPTIONS[] = {
    {"level", "LEVEL", "the lowest level shown: error, warning (default) or note", set_level, 0},
    {"fail-on", "LEVEL", "the lowest level that fails: error (default), warning, note or never", set_fail_on, 0},
    {"fail-on-undecided", NULL, "an undecided kernel fails too", set_fail_on_undecided, 0},
    {"show-toolkit", NULL, "show findings inside the CUDA toolkit's own headers", set_show_toolkit, 0},
    {"baseline", "FILE", "report only the findings that are not in this file", set_baseline, 0},
    {"write-baseline", "FILE", "accept today's findings, and write them there", set_new_baseline, 0},
    {"format", "FORMAT", "text (default), json, sarif or html", set_format, 0},
    {"color", "WHEN", "auto (default), always or never", set_colour, 0},
    {"output", "FILE", "write the report there", set_output, 'o'},
    {0},
};
