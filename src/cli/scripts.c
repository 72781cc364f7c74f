#include "cli/scripts.h"

#include "base/file.h"

bool scripts_are_among(StringList inputs)
{
    FOR_EACH_POINTER (input, inputs)
        if (is_script(input)) return true;
    return false;
}

static uint64_t count_launches(const Recordings *recordings)
{
    uint64_t count = 0;
    FOR_EACH (kernel, recordings->kernels) count += kernel->launches.count;
    return count;
}

static void name_builds(Arena *arena, Scripts *scripts, const char *script, StringList builds, uint32_t first)
{
    NameCounter seen = {0};
    for (uint32_t i = first; i < builds.count; i++) {
        const char *file = path_name(builds.items[i]);
        const char *name = arena_format(arena, "%s(%.*s)", script, (int)(path_extension(file) - file), file);
        counter_add(arena, &scripts->builds, builds.items[i]);
        STRINGS_ADD(arena, scripts->build_names, arena_format(arena, "%s#%u", name, counter_next(arena, &seen, name)));
    }
}

static void read_launches(Settings *settings, Scripts *scripts, ScriptRun *run)
{
    Arena *arena = settings->arena;
    const Recordings *recordings = &settings->recordings;
    Error error;
    uint64_t launches = count_launches(recordings);
    uint32_t builds = recordings->builds.names.count;
    bool is_read = settings_add_launches(settings, run->launches, &error);
    name_builds(arena, scripts, run->path, recordings->builds.names, builds);
    if (run->problem) return;
    if (!is_read)
        run->problem = arena_format(arena, "%s: its recording cannot be read: %s", run->path, error.message);
    else if (count_launches(recordings) == launches)
        run->problem = arena_format(arena, "%s: launched no Triton kernel; name a script that calls one", run->path);
}

Scripts scripts_record(Settings *settings, const CommandLine *line)
{
    Arena *arena = settings->arena;
    Scripts scripts = {0};
    NameTable *seen = NULL;
    FOR_EACH_POINTER (input, line->operands) {
        const char *script = is_script(input) ? path_resolve(arena, input) : NULL;
        if (!script) STRINGS_ADD(arena, scripts.other_inputs, input);
        if (!script || options_exclude(arena, &settings->options, script) || !names_add(arena, &seen, script)) continue;
        ScriptRun run = script_run(arena, input, line->passed_on, &settings->options.load);
        if (run.launches) read_launches(settings, &scripts, &run);
        LIST_PUSH(arena, scripts.runs, run);
    }
    return scripts;
}

static void rename_build(Arena *arena, const Scripts *scripts, const Unit *unit, Entry *entry)
{
    const char *path = path_resolve(arena, unit->path);
    uint32_t build = path ? counter_find(&scripts->builds, path) : NO_INDEX;
    if (build != NO_INDEX) *entry = entry_replacing(arena, entry, unit->path, scripts->build_names.items[build]);
}

void scripts_describe(Arena *arena, const Scripts *scripts, UnitList units, EntryList *entries)
{
    if (!scripts->runs.count) return;
    FOR_EACH (entry, *entries) {
        if (entry->unit < units.count) {
            rename_build(arena, scripts, &units.items[entry->unit], entry);
            continue;
        }
        // A remark without a site of its own stands in the file of launches.
        FOR_EACH (run, scripts->runs)
            if (run->launches) *entry = entry_replacing(arena, entry, path_for_user(arena, run->launches), run->path);
    }
    FOR_EACH (run, scripts->runs) {
        if (!run->problem) continue;
        Entry *entry = error_entry(arena, run->problem);
        entry->unit = units.count;
        LIST_PUSH(arena, *entries, *entry);
    }
}
