// Makes a baseline of a report. Its items and their lists are sorted, so that the file changes only with the findings.
#include <stdlib.h>

#include "report/baseline.h"

static StringList sorted_names(Arena *arena, const NameCounter *counter)
{
    StringList names = {0};
    strings_append(arena, &names, counter->names);
    if (names.count) qsort(names.items, names.count, sizeof *names.items, string_compare);
    return names;
}

// A finding in one kernel, whichever of that kernel's builds have it.
typedef struct {
    BaselineItem item;
    const char *kernel;
    const char *place; // tells it from others with an equal item
    NameTable *builds; // the keys of those that have it
} KernelFault;

typedef struct {
    NameCounter keys;
    LIST(KernelFault) list; // one for each key
    NameCounter repeats;    // of findings without statements, which can only be numbered
} KernelFaults;

static void add_fault(Arena *arena, KernelFaults *faults, const ReportedFinding *finding, const KernelBuild *build)
{
    BaselineItem item = baseline_item(arena, finding);
    const char *place =
        arena_format(arena, "%s\n%s", schema_text(arena, &BASELINE_ITEM_SCHEMA, &item), finding->place.file);
    if (!item.site.statements.count) {
        uint32_t number = counter_next(arena, &faults->repeats, arena_format(arena, "%s\n%s", place, build->key));
        place = arena_format(arena, "%s\n%u", place, number);
    }
    const char *kernel = baseline_kernel_name(finding);
    uint32_t position = counter_add(arena, &faults->keys, arena_format(arena, "%s\n%s", place, kernel));
    if (position == faults->list.count) LIST_PUSH(arena, faults->list, (KernelFault){item, kernel, place, NULL});
    names_add(arena, &faults->list.items[position].builds, build->key);
}

// The shortest tail of an input's path that no other input has, such as "b/k.cu", so that the checkout can move.
static const char *distinguishing_tail(const char *input, KernelBuildList others)
{
    const char *tail = path_name(input);
    FOR_EACH (other, others) {
        const char *path = other->traits[BUILD_INPUT];
        while (tail > input && !string_equals(path, input) && is_tail_of(tail, path))
            for (tail--; tail > input && tail[-1] != '/';) tail--;
    }
    return tail;
}

// Lists the trait of the builds that have the fault, if that rules out any of the others. Those are then removed.
static void limit_by_trait(Arena *arena, BaselineItem *item, BuildTrait trait, KernelBuildList faulty,
                           KernelBuildList *others)
{
    NameCounter set = {0};
    FOR_EACH (build, faulty)
        counter_add(arena, &set,
                    trait == BUILD_INPUT ? distinguishing_tail(build->traits[trait], *others) : build->traits[trait]);
    StringList values = sorted_names(arena, &set);
    uint32_t kept = 0;
    FOR_EACH (other, *others)
        if (build_has_trait(other, trait, values)) others->items[kept++] = *other;
    if (kept < others->count) item->traits[trait] = values;
    others->count = kept;
}

static void limit_to_builds(Arena *arena, KernelFault *fault, KernelBuildList builds)
{
    KernelBuildList faulty = {0}, others = {0};
    FOR_EACH (build, builds) {
        KernelBuildList *list = names_has(fault->builds, build->key) ? &faulty : &others;
        LIST_PUSH(arena, *list, *build);
    }
    for (BuildTrait trait = 0; trait < BUILD_TRAITS && faulty.count; trait++)
        limit_by_trait(arena, &fault->item, trait, faulty, &others);
}

static void limit_all_to_builds(Arena *arena, KernelFaults *faults, const Report *report)
{
    NameCounter names = {0};
    KernelBuildList *with_name = ARENA_NEW(arena, KernelBuildList, report->kernels.count);
    FOR_EACH_POINTER (kernel, report->kernels) {
        KernelBuildList own = builds_of_kernel(arena, kernel),
                        *all = &with_name[counter_add(arena, &names, kernel->name)];
        FOR_EACH (build, own) LIST_PUSH(arena, *all, *build);
    }
    FOR_EACH (fault, faults->list) {
        uint32_t position = counter_find(&names, fault->kernel);
        if (position != NO_INDEX) limit_to_builds(arena, fault, with_name[position]);
    }
}

// Kernels with the same fault share an item.
static BaselineItemList items_of(Arena *arena, const KernelFaults *faults)
{
    NameCounter keys = {0};
    BaselineItemList items = {0}, sorted = {0};
    StringList order = sorted_names(arena, &faults->keys);
    FOR_EACH_POINTER (key, order) {
        const KernelFault *fault = &faults->list.items[counter_find(&faults->keys, key)];
        const char *text = schema_text(arena, &BASELINE_ITEM_SCHEMA, &fault->item);
        uint32_t position = counter_add(arena, &keys, arena_format(arena, "%s\n%s", text, fault->place));
        if (position == items.count) LIST_PUSH(arena, items, fault->item);
        if (*fault->kernel) LIST_PUSH(arena, items.items[position].kernels, fault->kernel);
    }
    order = sorted_names(arena, &keys);
    FOR_EACH_POINTER (key, order) LIST_PUSH(arena, sorted, items.items[counter_find(&keys, key)]);
    return sorted;
}

const Baseline *baseline_of_report(Arena *arena, const Report *report)
{
    Arena scratch = {0};
    KernelFaults faults = {0};
    FOR_EACH_POINTER (finding, report->findings) {
        KernelBuildList builds = builds_of_finding(&scratch, finding);
        FOR_EACH (build, builds) add_fault(&scratch, &faults, finding, build);
    }
    limit_all_to_builds(&scratch, &faults, report);
    NameCounter undecided = {0};
    FOR_EACH_POINTER (kernel, report->kernels)
        if (kernel->verdict == VERDICT_UNDECIDED || kernel->verdict == VERDICT_SKIPPED)
            counter_add(&scratch, &undecided, kernel->name);
    const Baseline *baseline =
        schema_copy(arena, &BASELINE_SCHEMA,
                    &(Baseline){BASELINE_VERSION, items_of(&scratch, &faults), sorted_names(&scratch, &undecided)});
    arena_release(&scratch);
    return baseline;
}
