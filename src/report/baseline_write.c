// Makes a baseline of a report.
#include <stdlib.h>

#include "base/file.h"
#include "report/baseline.h"
#include "report/baseline_item.h"
#include "report/finding.h"

// The values of an object, in the order of their keys. Frees the object.
static json_t *sorted_values(json_t *object)
{
    Arena arena = {0};
    StringList keys = {0};
    const char *key;
    json_t *value, *values = json_array();
    json_object_foreach (object, key, value) STRINGS_ADD(&arena, keys, key);
    if (keys.count) qsort(keys.items, keys.count, sizeof *keys.items, string_compare);
    for (uint32_t i = 0; i < keys.count; i++) json_array_append(values, json_object_get(object, keys.items[i]));
    json_decref(object);
    arena_release(&arena);
    return values;
}

static const char *json_text(Arena *arena, const json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    const char *copy = arena_format(arena, "%s", text ? text : "");
    free(text);
    return copy;
}

static void add_fault(Arena *arena, json_t *faults, json_t *counts, const json_t *finding)
{
    json_t *item = baseline_item(arena, finding);
    const char *kernel = get_text(finding, "kernel_name"), *build = build_key(arena, finding);
    const char *place = arena_format(arena, "%s\n%s", json_text(arena, item), get_text(finding, "file"));
    if (!json_object_get(item, "statements"))
        place =
            arena_format(arena, "%s\n%lld", place, add_number(counts, arena_format(arena, "%s\n%s", place, build), 1));
    const char *key = arena_format(arena, "%s\n%s", place, kernel);
    if (!json_object_get(faults, key))
        json_object_set_new(faults, key,
                            json_pack("{sO ss ss s{}}", "item", item, "kernel", kernel, "place", place, "builds"));
    add_key(json_object_get(json_object_get(faults, key), "builds"), build);
    json_decref(item);
}

// An object with each of the report's faults: its "item", "kernel", the set of "builds" that have it, and a "place"
// that tells it from faults with an equal item.
static json_t *gather_faults(const json_t *report)
{
    Arena arena = {0};
    json_t *faults = json_object(), *counts = json_object();
    FOR_EACH_ITEM (packed, json_object_get(report, "findings")) {
        json_t *finding = finding_unpacked(packed), *builds = builds_of(finding);
        FOR_EACH_ITEM (build, builds) add_fault(&arena, faults, counts, build);
        json_decref(builds);
        json_decref(finding);
        arena_release(&arena);
    }
    json_decref(counts);
    return faults;
}

// As little of an input's path as tells it from the others', so that the checkout can move.
static const char *telling_tail(const char *input, const json_t *others)
{
    const char *tail = path_name(input);
    FOR_EACH_ITEM (other, others) {
        const char *path = trait_of(other, TRAIT_INPUT);
        while (tail > input && !string_equals(path, input) && is_tail_of(tail, path))
            for (tail--; tail > input && tail[-1] != '/';) tail--;
    }
    return tail;
}

// Lists the trait of the builds that have the fault, if that rules out any of the others. Those are then removed.
static void limit_by_trait(json_t *item, Trait trait, const json_t *faulty, json_t *others)
{
    json_t *set = json_object();
    FOR_EACH_ITEM (build, faulty) {
        const char *value = trait_of(build, trait);
        if (trait == TRAIT_INPUT) value = telling_tail(value, others);
        put_text(set, value, value);
    }
    json_t *values = sorted_values(set);
    for (size_t i = json_array_size(others); i--;) {
        if (has_trait(json_array_get(others, i), trait, values)) continue;
        json_object_set(item, TRAIT_KEYS[trait], values);
        json_array_remove(others, i);
    }
    json_decref(values);
}

static void limit_to_builds(Arena *arena, json_t *item, const json_t *with_fault, const json_t *builds)
{
    json_t *faulty = json_array(), *others = json_array();
    FOR_EACH_ITEM (build, builds)
        json_array_append(json_object_get(with_fault, build_key(arena, build)) ? faulty : others, build);
    for (Trait trait = 0; trait < TRAIT_COUNT && json_array_size(faulty); trait++)
        limit_by_trait(item, trait, faulty, others);
    json_decref(faulty);
    json_decref(others);
}

// Kernels with the same fault share an item.
static json_t *items_of(const json_t *report, const json_t *builds_by_name)
{
    Arena arena = {0};
    json_t *faults = sorted_values(gather_faults(report)), *items = json_object();
    FOR_EACH_ITEM (fault, faults) {
        json_t *item = json_object_get(fault, "item");
        const char *kernel = get_text(fault, "kernel");
        limit_to_builds(&arena, item, json_object_get(fault, "builds"), json_object_get(builds_by_name, kernel));
        const char *key = arena_format(&arena, "%s\n%s", json_text(&arena, item), get_text(fault, "place"));
        if (!json_object_get(items, key)) json_object_set(items, key, item);
        if (*kernel) put_item(json_object_get(items, key), "kernels", text_value(kernel));
        arena_release(&arena);
    }
    json_decref(faults);
    return sorted_values(items);
}

json_t *baseline_of_report(const json_t *report)
{
    json_t *builds_by_name = json_object(), *undecided = json_object();
    FOR_EACH_ITEM (kernel, json_object_get(report, "kernels")) {
        const char *name = get_text(kernel, "name");
        json_t *builds = builds_of(kernel);
        FOR_EACH_ITEM (build, builds) put_item(builds_by_name, name, json_incref(build));
        json_decref(builds);
        if (text_is(kernel, "verdict", "undecided") || text_is(kernel, "verdict", "skipped"))
            put_text(undecided, name, name);
    }
    json_t *baseline = json_pack("{si so so}", "baseline", BASELINE_VERSION, "findings",
                                 items_of(report, builds_by_name), "undecided", sorted_values(undecided));
    json_decref(builds_by_name);
    return baseline;
}
