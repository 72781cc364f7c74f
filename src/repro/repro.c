#include "repro/repro.h"

#include "front/ptx/module.h"
#include "report/finding.h"
#include "repro/host.h"
#include "repro/kernel.h"

bool finding_has_reproducer(const ReportedFinding *finding)
{
    return finding->witness || (finding->host && finding->host->steps.count);
}

// A compiler's first error is enough to tell why, and its file is gone.
static const char *briefly(Arena *arena, const char *message)
{
    const char *error = strstr(message, "error");
    if (!error) return arena_text(arena, message, strcspn(message, "\n"));
    return arena_format(arena, "it does not compile on its own (%.*s)", (int)strcspn(error, "\n"), error);
}

static bool reproduce_in_module(Arena *arena, const LoadedModule *module, const Entry *entry,
                                const ReportedFinding *finding, Reproducer *reproducer, Error *error)
{
    KernelCase subject = {finding, module, .ptx = finding->is_unoptimised ? module_unoptimised(module) : module->ptx};
    uint32_t kernel = subject.ptx ? ptx_find_function(subject.ptx, finding->kernel) : NO_INDEX;
    if (kernel == NO_INDEX) return error_set(error, "the input has changed since it was checked");
    if (!code_decode(arena, subject.ptx, kernel, &subject.program, error) ||
        !experiment_design(arena, &subject.program, finding, entry->kernel, &subject.experiment, error))
        return false;
    if ((reproducer->text = reproduce_from_source(arena, &subject, &reproducer->flags, error))) return true;
    *reproducer = (Reproducer){.why_ptx = briefly(arena, error->message)};
    return (reproducer->text = reproduce_from_ptx(arena, &subject, error));
}

// A report may hold a copy of a finding, but not of its witness.
static const Entry *entry_with(EntryList entries, const ReportedWitness *witness)
{
    FOR_EACH (entry, entries)
        FOR_EACH (finding, entry->findings)
            if (finding->witness == witness) return entry;
    return NULL;
}

bool reproducer_write(Arena *arena, const Checked *checked, const ReportedFinding *finding, Reproducer *reproducer,
                      Error *error)
{
    *reproducer = (Reproducer){0};
    if (!finding->witness) return (reproducer->text = reproduce_host_fault(arena, finding, error));
    const Entry *entry = entry_with(checked->entries, finding->witness);
    const Unit *unit = &checked->units.items[entry->unit];
    OpenUnit *open = unit_open_with(unit, (UnitAccess){.store = checked->store, .wants_each_target = true}, error);
    if (!open) return false;
    LoadedModule module;
    NextModule next;
    do {
        next = unit_next_module(open, arena, &module, error);
    } while (next != NEXT_END && !(next == NEXT_MODULE && finding_is_from_module(arena, finding, &module)));
    bool is_written = next == NEXT_END ? error_set(error, "the input has changed since it was checked")
                                       : reproduce_in_module(arena, &module, entry, finding, reproducer, error);
    unit_close(open);
    return is_written;
}
