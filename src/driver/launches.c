#include "driver/launches.h"

#include "front/load/demangle.h"
#include "report/names.h"

static const char *launched_origin(Arena *arena, const KernelLaunches *recorded)
{
    return arena_format(arena, "launched %s", recorded->launches.items[0]->kernel);
}

HostLaunchRefs subject_launches(Arena *arena, const Subject *subject, uint32_t kernel, NameCounter *used,
                                NamedTextList *lacking)
{
    const LoadedKernel *loaded = &subject->module.kernels[kernel];
    const KernelLaunches *recorded = recordings_of(arena, subject->options->recordings, loaded->symbol);
    HostLaunchRefs own = {0};
    if (!recorded) return own;
    counter_add(arena, used, launched_origin(arena, recorded));
    if (loaded->function == NO_INDEX) return own;
    LaunchedBuild build = launched_build(arena, &subject->module, kernel);
    NameTable *refused = NULL;
    FOR_EACH_POINTER (launch, recorded->launches) {
        // The build that a launch names is an input of its own.
        if (*launch->ptx && !string_equals(launch->ptx, build.ptx)) continue;
        const char *misfit = launch_misfit(arena, launch, &build), *key = launch_build_key(arena, launch);
        if (!misfit) {
            counter_add(arena, used, key);
            LIST_PUSH(arena, own, launch);
        } else if (names_add(arena, &refused, key)) {
            const char *error = arena_format(
                arena, "%s: the launches of %s are of another build than that in %s: %s; record them again",
                recorded->file, loaded->name, subject->module.name, misfit);
            LIST_PUSH(arena, *lacking, (NamedText){key, error});
        }
    }
    return own;
}

const char *launches_digest(Arena *arena, const CheckOptions *options, const char *symbol)
{
    const KernelLaunches *recorded = recordings_of(arena, options->recordings, symbol);
    return recorded ? arena_format(arena, "launches %s", wide_text(recorded->digest).text) : "";
}

void add_launch_remarks(Arena *arena, const Recordings *recordings, uint32_t unit_count, EntryList *entries)
{
    if (!recordings) return;
    Entry entry = {.unit = unit_count, .step = 1};
    FOR_EACH (remark, recordings->remarks) {
        Unchecked unchecked = {path_for_user(arena, remark->site.file), "", remark->text, remark->site.line};
        const char *origin = arena_format(arena, "remark %s:%u %s", unchecked.file, unchecked.line, remark->text);
        LIST_PUSH(arena, entry.unchecked, (PendingUnchecked){origin, unchecked});
    }
    FOR_EACH (recorded, recordings->kernels) {
        if (*recorded->launches.items[0]->ptx) continue;
        // The template arguments of a library's kernel can fill a page.
        const char *name = demangle_name(arena, recorded->launches.items[0]->kernel), *stem = kernel_stem(arena, name);
        Unchecked unchecked = {recorded->file, string_equals(name, stem) ? name : arena_format(arena, "%s<...>", stem),
                               .reason = "it was launched, but no input holds it"};
        LIST_PUSH(arena, entry.unchecked, (PendingUnchecked){launched_origin(arena, recorded), unchecked});
    }
    if (entry.unchecked.count) LIST_PUSH(arena, *entries, *entry_copy(arena, &entry));
}
