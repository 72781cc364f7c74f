#include "report/groups.h"

#include <stdlib.h>

#include "report/finding.h"

enum { MOST_ENTRIES_WITHOUT_SUMMARY = 8, RANK_KEYS = 4 };

typedef struct {
    json_t *finding;
    const char *expression;
    Wide rank[RANK_KEYS];
} RankedFinding;

// An error that needs no workload, such as a cut pointer, is met by any launch. A warning's workload may be small only
// because its arguments are absurd, so warnings go by the strangeness of their witnesses.
static Wide memory_needed(const json_t *finding)
{
    return finding_level(finding) == LEVEL_ERROR ? get_wide(finding, "workload_bytes") : 0;
}

static int compare_ranks(const void *a, const void *b)
{
    const Wide *left = ((const RankedFinding *)a)->rank, *right = ((const RankedFinding *)b)->rank;
    for (size_t i = 0; i < RANK_KEYS; i++)
        if (left[i] != right[i]) return left[i] < right[i] ? -1 : 1;
    return 0;
}

// Without lines, findings are known by what they say, so those of one kernel that say the same are numbered.
static const char *expression_key(Arena *arena, const json_t *finding, json_t *repeats)
{
    const char *key = finding_group_key(arena, finding);
    if (has_text(finding, "file") || !finding_has_witness(finding)) return key;
    const char *instance = arena_format(arena, "%s\n%s\n%s\n%s", key, get_text(finding, "kernel"),
                                        get_text(finding, "input"), get_text(finding, "target"));
    return arena_format(arena, "%s\n%lld", key, add_number(repeats, instance, 1));
}

json_t *report_expressions(const json_t *report)
{
    Arena arena = {0};
    json_t *findings = json_object_get(report, "findings"), *repeats = json_object();
    size_t count = json_array_size(findings);
    RankedFinding *ranked = ARENA_NEW(&arena, RankedFinding, count);
    FOR_EACH_ITEM (finding, findings)
        ranked[finding_index] = (RankedFinding){
            finding,
            expression_key(&arena, finding, repeats),
            {-(Wide)finding_level(finding), memory_needed(finding), get_number(finding, "strangeness"), finding_index}};
    if (count) qsort(ranked, count, sizeof *ranked, compare_ranks);
    json_t *by_expression = json_object(), *groups = json_array();
    for (size_t i = 0; i < count; i++) {
        put_item(by_expression, ranked[i].expression, json_incref(ranked[i].finding));
        json_t *group = json_object_get(by_expression, ranked[i].expression);
        if (json_array_size(group) == 1) json_array_append(groups, group);
    }
    json_decref(by_expression);
    json_decref(repeats);
    arena_release(&arena);
    return groups;
}

Level group_level(const json_t *group)
{
    return finding_level(json_array_get(group, 0));
}

size_t group_kernel_count(const json_t *group)
{
    json_t *symbols = json_object();
    FOR_EACH_ITEM (finding, group) add_key(symbols, get_text(finding, "kernel"));
    size_t count = json_object_size(symbols);
    json_decref(symbols);
    return count;
}

// Only what comes from a module with several targets lists them.
static void add_targets(json_t *set, const json_t *item)
{
    FOR_EACH_ITEM (target, json_object_get(item, "targets"))
        if (json_is_string(target)) add_key(set, json_string_value(target));
}

json_t *report_targets(const json_t *report)
{
    json_t *targets = json_object();
    FOR_EACH_ITEM (kernel, json_object_get(report, "kernels")) {
        const char *input = get_text(kernel, "input");
        add_targets(inner_object(targets, input), kernel);
    }
    return targets;
}

const char *group_targets_text(Arena *arena, const json_t *group, const json_t *targets)
{
    json_t *failing = json_object(), *checked = json_object(), *value;
    FOR_EACH_ITEM (finding, group) {
        add_targets(failing, finding);
        json_object_update(checked, json_object_get(targets, get_text(finding, "input")));
    }
    StringList found = {0}, spared = {0};
    const char *target;
    json_object_foreach (checked, target, value)
        strings_append_table(arena, json_object_get(failing, target) ? &found : &spared,
                             (const char *[]){target, NULL});
    const char *text = found.count && spared.count
                           ? arena_format(arena, "%s, not %s", strings_join(arena, found, " and "),
                                          strings_join(arena, spared, " or "))
                           : "";
    json_decref(failing);
    json_decref(checked);
    return text;
}

FileSummaries groups_by_file(Arena *arena, const json_t *groups)
{
    FileSummaries files = {0};
    json_t *numbers = json_object(); // of the files, from 1
    FOR_EACH_ITEM (group, groups) {
        const json_t *first = json_array_get(group, 0);
        const char *path = get_text(first, "file"), *input = get_text(first, "input");
        if (!*path) path = arena_text(arena, input, strcspn(input, "#")); // a binary's modules are "FILE#N"
        if (!get_number(numbers, path)) {
            const char *workload = group_level(group) == LEVEL_ERROR ? get_text(first, "workload") : "";
            LIST_PUSH(arena, files,
                      (FileSummary){path, .least_memory = arena_text(arena, workload, strcspn(workload, ":"))});
            add_number(numbers, path, files.count);
        }
        files.items[get_number(numbers, path) - 1].counts[group_level(group)]++;
    }
    json_decref(numbers);
    return files.count > 1 && json_array_size(groups) > MOST_ENTRIES_WITHOUT_SUMMARY ? files : (FileSummaries){0};
}
