#include "driver/confirm.h"

#include "confirm/confirm.h"
#include "front/ptx/module.h"
#include "report/finding.h"

typedef struct {
    Arena *results;
    uint32_t seconds, witness_count;
    const Schedule *schedule;
    Store *store;
    Progress progress;
} Confirmer;

static void set_confirmation(Arena *arena, ReportedFinding *finding, const Confirmation *confirmation)
{
    static const char *const WORDS[] = {[CONFIRM_NOT_TRIED] = "not tried",
                                        [CONFIRM_NOT_CONFIRMED] = "not confirmed",
                                        [CONFIRM_CONFIRMED] = "confirmed"};
    ReportedConfirmation given = {confirmation->status, confirmation->reason.message, confirmation->device,
                                  confirmation->ran_alone};
    const ReportedConfirmation *kept = finding->confirmation = schema_copy(arena, &CONFIRMATION_SCHEMA, &given);
    finding->gpu =
        arena_format(arena, "%s%s%s: %s", WORDS[kept->status], *kept->device ? " on " : "", kept->device, kept->reason);
}

static void confirm_finding(Confirmer *confirmer, const LoadedModule *module, ReportedFinding *finding)
{
    const PtxModule *ptx = finding->is_unoptimised ? module_unoptimised(module) : module->ptx;
    uint32_t kernel = ptx ? ptx_find_function(ptx, finding->kernel) : NO_INDEX;
    if (kernel == NO_INDEX) return;
    Progress *progress = &confirmer->progress;
    progress->share_done = (double)progress->kernels_done / confirmer->witness_count;
    if (confirmer->schedule->on_progress) confirmer->schedule->on_progress(confirmer->schedule->context, progress);
    const ReportedWitness *stored = finding->witness;
    Witness witness = {
        ptx, kernel, stored->launch, stored->effect, stored->exact_place, stored->actual_place, effect_value_text};
    Confirmation confirmation;
    confirm_witness(&witness, confirmer->seconds, &confirmation);
    set_confirmation(confirmer->results, finding, &confirmation);
    progress->kernels_done++;
}

// Returns false at the unit's end.
static bool confirm_next_module(Confirmer *confirmer, Arena *arena, OpenUnit *open, FindingRefs findings, Error *error)
{
    jmp_buf out_of_memory;
    if (setjmp(out_of_memory)) return error_set(error, "out of memory");
    arena->out_of_memory = &out_of_memory;
    LoadedModule module;
    NextModule next = unit_next_module(open, arena, &module, error);
    FOR_EACH_POINTER (finding, findings) {
        if (next != NEXT_MODULE || !module.ptx) break;
        if (finding_is_from_module(arena, finding, &module)) confirm_finding(confirmer, &module, finding);
    }
    return next != NEXT_END;
}

static void confirm_unit(Confirmer *confirmer, const Unit *unit, FindingRefs findings)
{
    Confirmation untried = {0};
    error_set(&untried.reason, "the input has changed since it was checked");
    confirmer->progress.path = unit->path;
    OpenUnit *open = unit_open_with(unit, (UnitAccess){confirmer->store, .wants_each_target = true}, &untried.reason);
    for (bool has_more = open; has_more;) {
        Arena arena = {0};
        has_more = confirm_next_module(confirmer, &arena, open, findings, &untried.reason);
        arena_release(&arena);
    }
    unit_close(open);
    confirmer->progress.units_done++;
    FOR_EACH_POINTER (finding, findings)
        if (!*finding->gpu) set_confirmation(confirmer->results, finding, &untried);
}

// Returns a list for each unit.
static FindingRefs *find_shown_witnesses(Arena *arena, UnitList units, EntryList entries, const Policy *policy)
{
    Report report = report_build(arena, entries, policy);
    NameTable *shown = NULL; // by their addresses, since a report points into the entries
    FOR_EACH_POINTER (finding, report.findings)
        if (finding->witness) *names_slot(arena, &shown, (const void *)&finding, sizeof(void *)) = 0;
    FindingRefs *by_unit = ARENA_NEW(arena, FindingRefs, units.count);
    FOR_EACH (entry, entries)
        FOR_EACH (finding, entry->findings)
            if (names_find(shown, (const void *)&finding, sizeof(void *)) != NO_INDEX)
                LIST_PUSH(arena, by_unit[entry->unit], finding);
    return by_unit;
}

void confirm_entries(Arena *arena, UnitList units, EntryList entries, const Policy *policy, uint32_t seconds,
                     const Schedule *schedule)
{
    Confirmer confirmer = {.results = arena,
                           .seconds = seconds,
                           .schedule = schedule,
                           .store = store_open(arena, schedule->cache_folder),
                           .progress.may_pause = true};
    const FindingRefs *by_unit = find_shown_witnesses(arena, units, entries, policy);
    for (uint32_t i = 0; i < units.count; i++) {
        confirmer.witness_count += by_unit[i].count;
        confirmer.progress.unit_count += by_unit[i].count != 0;
    }
    Confirmation refusal = {0};
    bool is_possible = confirmer.witness_count && confirm_is_possible(&refusal);
    for (uint32_t i = 0; i < units.count; i++) {
        if (!is_possible)
            FOR_EACH_POINTER (finding, by_unit[i]) set_confirmation(arena, finding, &refusal);
        else if (by_unit[i].count)
            confirm_unit(&confirmer, &units.items[i], by_unit[i]);
    }
}
