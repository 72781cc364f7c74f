#include "driver/host_findings.h"

#include "base/digest.h"
#include "front/load/demangle.h"
#include "host/rules/faults.h"
#include "report/rules.h"

// The one that the faulty call launches; it has no name if there is none.
static ReportedKernel kernel_of(Arena *arena, const Subject *subject, const HostKernel *kernels, const HostCall *call)
{
    ReportedKernel kernel = {.name = "", .symbol = "", .input = subject->module.name};
    if (call->kernel == NO_INDEX) return kernel;
    kernel.symbol = kernels[call->kernel].symbol;
    kernel.name = demangle(arena, kernel.symbol);
    for (uint32_t i = 0; i < subject->module.kernel_count; i++)
        if (string_equals(subject->module.kernels[i].symbol, kernel.symbol))
            kernel.name = subject->module.kernels[i].name;
    return kernel;
}

// With --kernel, the user has asked about those kernels' launches alone.
static const bool *select_calls(Arena *arena, const Subject *subject, const HostCode *code, const HostKernel *kernels)
{
    KernelPatternList patterns = subject->options->kernels;
    bool *is_selected = ARENA_NEW(arena, bool, code->calls.count);
    for (uint32_t i = 0; i < code->calls.count; i++) {
        is_selected[i] = !patterns.count;
        if (!patterns.count || code->calls.items[i].kernel == NO_INDEX) continue;
        ReportedKernel kernel = kernel_of(arena, subject, kernels, &code->calls.items[i]);
        is_selected[i] =
            patterns_matching(arena, patterns, &(LoadedKernel){.name = kernel.name, .symbol = kernel.symbol}).count;
    }
    return is_selected;
}

static void add_fault(Arena *arena, const Subject *subject, const ReportedKernel *kernel, const Finding *finding,
                      Entry *entry)
{
    const SourcePlace *place = &finding->location.source;
    const ModuleFile *file = subject_file(subject, place->file);
    const SourceFile *source = file ? &file->source : NULL;
    ReportedFinding reported = finding_describe(arena, finding, kernel, source, subject->memo);
    // Columns in a .cu file are those of the text that nvcc rewrote for the host compiler.
    reported.place.column = 0;
    if (!file) reported.place = (ReportedPlace){path_for_user(arena, place->file), .line = place->line};
    if (place->in_toolkit) reported.hidden = HIDDEN_IN_TOOLKIT;
    if (file && file->is_excluded) reported.hidden = HIDDEN_EXCLUDED;
    FOR_EACH (comment, subject->comments) {
        if (!comment_ignores(comment, rule_name(finding->rule), source, place->line)) continue;
        reported.ignored_because = comment->text;
        LIST_PUSH(arena, entry->used, comment_origin(arena, comment));
    }
    LIST_PUSH(arena, entry->findings, reported);
}

static void add_gap(Arena *arena, const Subject *subject, const HostGap *gap, Entry *entry)
{
    const ModuleFile *file = subject_file(subject, gap->place.file);
    if (gap->place.in_toolkit || (file && file->is_excluded)) return;
    const char *path = file              ? file->source.path
                       : gap->place.file ? path_for_user(arena, gap->place.file)
                                         : subject->module.name;
    const char *key = arena_format(arena, "host %s:%u: %s: %s", path, gap->place.line, gap->what, gap->reason);
    LIST_PUSH(arena, entry->unchecked,
              (PendingUnchecked){digest_of_text(arena, key), {path, gap->what, gap->reason, gap->place.line}});
}

Entry *host_findings_entry(Arena *arena, const Subject *subject, const HostCode *code, const HostKernel *kernels)
{
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    Entry entry = {0};
    HostFaults found = host_faults(&scratch, code, select_calls(&scratch, subject, code, kernels),
                                   subject->options->memory, subject->options->wants_notes);
    FOR_EACH (fault, found.faults) {
        ReportedKernel kernel = kernel_of(&scratch, subject, kernels, fault->call);
        add_fault(&scratch, subject, &kernel, &fault->finding, &entry);
    }
    FOR_EACH (gap, code->gaps) add_gap(&scratch, subject, gap, &entry);
    FOR_EACH (gap, found.gaps) add_gap(&scratch, subject, gap, &entry);
    Entry *copy = entry_copy(arena, &entry);
    arena_release(&scratch);
    return copy;
}
