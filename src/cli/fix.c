#include "cli/fix.h"

#include "base/output.h"
#include "cli/progress.h"
#include "fix/fix.h"
#include "report/phrases.h"

static bool search_with_progress(const Settings *settings, const FirstCheck *check, const ProjectFiles *project,
                                 FixResult *result, Error *error)
{
    ProgressBar bar = {0};
    Schedule schedule = {
        .jobs = settings->schedule.jobs, .on_progress = is_terminal(stderr) ? progress_draw : NULL, .context = &bar};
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

// Why a finding was not even tried, or NULL.
static const char *obstacle(const FirstCheck *check, const ProjectFiles *project, const Symptom *symptom)
{
    if (check->units.items[symptom->unit].kind != UNIT_SOURCE)
        return "only CUDA sources can be compiled again, so the edits for other inputs stay advice";
    uint32_t file = symptom->statement.file;
    if (symptom->cause == CAUSE_NONE || (file != NO_INDEX && project->files.items[file].is_editable)) return NULL;
    return "a file is left as it is if it is read-only, installed, or under neither the current folder nor an input's";
}

static void summarise(const Settings *settings, const FirstCheck *check, const ProjectFiles *project,
                      const FixResult *result)
{
    Arena *arena = settings->arena;
    NameTable *all = NULL, *left = NULL, *said = NULL;
    uint32_t count = 0, left_count = 0;
    for (uint32_t i = 0; i < result->original->symptoms.count; i++) {
        const Symptom *symptom = &result->original->symptoms.items[i];
        if (!symptom->is_shown || symptom->level == LEVEL_NOTE) continue;
        const char *place = arena_format(arena, "%s:%u", symptom->finding->place.file, symptom->finding->place.line);
        count += names_add(arena, &all, place);
        if (!outcome_has(result->outcome, symptom)) continue;
        left_count += names_add(arena, &left, place);
        const char *reason = obstacle(check, project, symptom);
        if (reason && names_add(arena, &said, reason)) (void)fprintf(stderr, "cuwidth: %s\n", reason);
    }
    StringList files = {0};
    for (uint32_t i = 0; i < project->files.count; i++)
        if (edits_touch_file(result->edits, i)) STRINGS_ADD(arena, files, project->files.items[i].source.path);
    if (files.count)
        (void)fprintf(stderr, "cuwidth: %s %u of %u faulty line%s, in %s\n",
                      settings->repair == REPAIR_FILES ? "repaired" : "can repair", count - left_count, count,
                      plural(count), strings_join(arena, files, ", "));
    else
        (void)fprintf(stderr, "cuwidth: %s\n", count ? "no repair was verified" : "nothing to repair");
}

bool fix_inputs(Settings *settings, FirstCheck *check)
{
    Arena *arena = settings->arena;
    ProjectFiles project =
        project_files_read(arena, check->inputs, check->units, check->files, &settings->options, check->started);
    FixResult result;
    Error error;
    bool is_done = search_with_progress(settings, check, &project, &result, &error);
    if (is_done && settings->repair == REPAIR_FILES)
        is_done = project_files_write(arena, &project, result.edits, &error);
    if (is_done && settings_want_patch(settings)) is_done = write_patch(settings, &project, result.edits, &error);
    if (is_done) {
        settings->repairs = fix_describe(arena, &project, &result);
        summarise(settings, check, &project, &result);
    } else {
        complain("%s", error.message);
    }
    if (is_done && settings->repair == REPAIR_FILES) check->entries = result.entries;
    return is_done;
}
