#include "report/groups.h"

#include <stdlib.h>

#include "report/names.h"
#include "report/rules.h"

enum { MOST_ENTRIES_WITHOUT_SUMMARY = 8, RANK_KEYS = 5 };

const char *finding_group_key(Arena *arena, const ReportedFinding *finding)
{
    const char *rule = rule_name(finding->rule), *input = finding->input, *message = finding->message;
    const ReportedPlace *place = &finding->place;
    // This one is about a whole binary, whose modules are named "FILE#N".
    if (finding->rule == RULE_ARCH_MISMATCH)
        return arena_format(arena, "%.*s %s", (int)strcspn(input, "#"), input, message);
    if (*finding->macro) return arena_format(arena, "%s %s %s %s", rule, place->file, finding->macro, message);
    if (*place->file) return arena_format(arena, "%s %s:%u:%u", rule, place->file, place->line, place->column);
    // Without lines, the instances of a template are told apart by what they say.
    const char *stem = kernel_stem(arena, finding->kernel_name);
    return arena_format(arena, "%s %s %s", rule, *stem ? stem : input, message);
}

typedef struct {
    ReportedFinding *finding;
    const char *expression;
    Wide rank[RANK_KEYS];
} RankedFinding;

// An error that needs no workload, such as a cut pointer, is met by any launch. A warning's workload may be small only
// because its arguments are absurd, so warnings go by the strangeness of their witnesses.
static Wide memory_needed(const ReportedFinding *finding)
{
    return finding->level == LEVEL_ERROR ? finding->workload_bytes : 0;
}

static bool is_met(const ReportedFinding *finding)
{
    return finding->host && finding->host->reach == REACH_RECORDED;
}

static int compare_ranks(const void *a, const void *b)
{
    const Wide *left = ((const RankedFinding *)a)->rank, *right = ((const RankedFinding *)b)->rank;
    for (size_t i = 0; i < RANK_KEYS; i++)
        if (left[i] != right[i]) return left[i] < right[i] ? -1 : 1;
    return 0;
}

// Without lines, findings are known by what they say, so those of one kernel that say the same are numbered.
static const char *expression_key(Arena *arena, const ReportedFinding *finding, NameCounter *repeats)
{
    const char *key = finding_group_key(arena, finding);
    if (*finding->place.file || !finding->witness) return key;
    const char *instance = arena_format(arena, "%s\n%s\n%s\n%s", key, finding->kernel, finding->input, finding->target);
    return arena_format(arena, "%s\n%u", key, counter_next(arena, repeats, instance));
}

FindingGroups report_groups(Arena *arena, const Report *report)
{
    NameCounter repeats = {0}, expressions = {0};
    uint32_t count = report->findings.count;
    RankedFinding *ranked = ARENA_NEW(arena, RankedFinding, count);
    for (uint32_t i = 0; i < count; i++) {
        ReportedFinding *finding = report->findings.items[i];
        ranked[i] =
            (RankedFinding){finding,
                            expression_key(arena, finding, &repeats),
                            {-(Wide)finding->level, !is_met(finding), memory_needed(finding), finding->strangeness, i}};
    }
    if (count) qsort(ranked, count, sizeof *ranked, compare_ranks);
    FindingGroups groups = {ARENA_NEW(arena, FindingRefs, count), .capacity = count};
    for (uint32_t i = 0; i < count; i++) {
        FindingRefs *group = &groups.items[counter_add(arena, &expressions, ranked[i].expression)];
        LIST_PUSH(arena, *group, ranked[i].finding);
    }
    groups.count = expressions.names.count;
    return groups;
}

void groups_count_levels(FindingGroups groups, size_t counts[LEVEL_ERROR + 1])
{
    FOR_EACH (group, groups) counts[group->items[0]->level]++;
}

FindingRefs group_kernels(Arena *arena, FindingRefs group)
{
    NameTable *symbols = NULL;
    FindingRefs firsts = {0};
    FOR_EACH_POINTER (finding, group)
        if (names_add(arena, &symbols, finding->kernel)) LIST_PUSH(arena, firsts, finding);
    return firsts;
}

InputTargets report_targets(Arena *arena, const Report *report)
{
    InputTargets all = {.targets = ARENA_NEW(arena, NameCounter, report->kernels.count)};
    FOR_EACH_POINTER (kernel, report->kernels)
        counter_add_all(arena, &all.targets[counter_add(arena, &all.inputs, kernel->input)], kernel->targets);
    return all;
}

StringList targets_of_input(const InputTargets *targets, const char *input)
{
    uint32_t position = counter_find(&targets->inputs, input);
    return position == NO_INDEX ? (StringList){0} : targets->targets[position].names;
}

const char *group_targets_text(Arena *arena, FindingRefs group, const InputTargets *targets)
{
    NameCounter failing = {0}, checked = {0};
    FOR_EACH_POINTER (finding, group) {
        counter_add_all(arena, &failing, finding->targets);
        counter_add_all(arena, &checked, targets_of_input(targets, finding->input));
    }
    StringList found = {0}, spared = {0};
    FOR_EACH_POINTER (target, checked.names) {
        StringList *list = counter_find(&failing, target) == NO_INDEX ? &spared : &found;
        LIST_PUSH(arena, *list, target);
    }
    if (!found.count || !spared.count) return "";
    return arena_format(arena, "%s, not %s", strings_join(arena, found, " and "), strings_join(arena, spared, " or "));
}

FileSummaries groups_by_file(Arena *arena, FindingGroups groups)
{
    FileSummaries files = {0};
    NameCounter paths = {0};
    FOR_EACH (group, groups) {
        const ReportedFinding *first = group->items[0];
        const char *path = first->place.file, *input = first->input;
        if (!*path) path = arena_text(arena, input, strcspn(input, "#")); // a binary's modules are "FILE#N"
        uint32_t position = counter_add(arena, &paths, path);
        if (position == files.count) {
            const char *workload = first->level == LEVEL_ERROR ? first->workload : "";
            LIST_PUSH(arena, files,
                      (FileSummary){path, .least_memory = arena_text(arena, workload, strcspn(workload, ":"))});
        }
        files.items[position].counts[first->level]++;
    }
    return files.count > 1 && groups.count > MOST_ENTRIES_WITHOUT_SUMMARY ? files : (FileSummaries){0};
}
