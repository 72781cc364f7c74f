#include "driver/confirm.h"

#include "confirm/confirm.h"
#include "front/ptx/module.h"
#include "report/finding.h"
#include "report/witness.h"

typedef struct {
    uint32_t seconds, witness_count;
    const Schedule *schedule;
    Store *store;
    Progress progress;
} Confirmer;

static void put_confirmation(json_t *finding, const Confirmation *confirmation)
{
    static const char *const NAMES[][2] = {[CONFIRM_NOT_TRIED] = {"not_tried", "not tried"},
                                           [CONFIRM_NOT_CONFIRMED] = {"not_confirmed", "not confirmed"},
                                           [CONFIRM_CONFIRMED] = {"confirmed", "confirmed"}};
    const char *device = confirmation->device, *reason = confirmation->reason.message;
    json_t *json = json_object();
    put_text(json, "status", NAMES[confirmation->status][0]);
    put_text(json, "reason", reason);
    put_text(json, "device", *device ? device : NULL);
    if (confirmation->ran_alone) json_object_set_new(json, "ran_alone", json_true());
    json_object_set_new(finding, "confirmation", json);
    Error line;
    error_set(&line, "%s%s%s: %s", NAMES[confirmation->status][1], *device ? " on " : "", device, reason);
    put_text(finding, "gpu", line.message);
}

static void confirm_finding(Confirmer *confirmer, Arena *arena, const LoadedModule *module, json_t *finding)
{
    const PtxModule *ptx = json_object_get(finding, "unoptimised") ? module_unoptimised(module) : module->ptx;
    uint32_t kernel = ptx ? ptx_find_function(ptx, get_text(finding, "kernel")) : NO_INDEX;
    if (kernel == NO_INDEX) return;
    Progress *progress = &confirmer->progress;
    progress->share_done = (double)progress->kernels_done / confirmer->witness_count;
    if (confirmer->schedule->on_progress) confirmer->schedule->on_progress(confirmer->schedule->context, progress);
    json_t *unpacked = finding_unpacked(finding);
    const json_t *json = json_object_get(unpacked, "witness"), *access = json_object_get(json, "access");
    Witness witness = {ptx,
                       kernel,
                       launch_from_json(arena, json),
                       effect_from_json(json),
                       get_text(access, "exact_place"),
                       get_text(access, "actual_place"),
                       effect_value_text};
    Confirmation confirmation;
    confirm_witness(&witness, confirmer->seconds, &confirmation);
    put_confirmation(finding, &confirmation);
    json_decref(unpacked);
    progress->kernels_done++;
}

// Returns false at the unit's end.
static bool confirm_next_module(Confirmer *confirmer, Arena *arena, OpenUnit *open, json_t *findings, Error *error)
{
    jmp_buf out_of_memory;
    if (setjmp(out_of_memory)) return error_set(error, "out of memory");
    arena->out_of_memory = &out_of_memory;
    LoadedModule module;
    NextModule next = unit_next_module(open, arena, &module, error);
    FOR_EACH_ITEM (finding, findings) {
        if (next != NEXT_MODULE || !module.ptx) break;
        json_t *name = text_value(module.name);
        bool is_here = json_equal(name, json_object_get(finding, "input")) &&
                       (!module.has_other_targets || text_is(finding, "target", arch_name(arena, module.target)));
        json_decref(name);
        if (is_here) confirm_finding(confirmer, arena, &module, finding);
    }
    return next != NEXT_END;
}

static void confirm_unit(Confirmer *confirmer, const Unit *unit, json_t *findings)
{
    Confirmation untried = {0};
    error_set(&untried.reason, "the input has changed since it was checked");
    confirmer->progress.path = unit->path;
    OpenUnit *open = unit_open_with(unit, (UnitAccess){confirmer->store, true}, &untried.reason);
    for (bool has_more = open; has_more;) {
        Arena arena = {0};
        has_more = confirm_next_module(confirmer, &arena, open, findings, &untried.reason);
        arena_release(&arena);
    }
    unit_close(open);
    confirmer->progress.units_done++;
    FOR_EACH_ITEM (finding, findings)
        if (!has_text(finding, "gpu")) put_confirmation(finding, &untried);
}

// A list for each unit. A report shares its findings with the entries.
static json_t *find_shown_witnesses(UnitList units, json_t *entries, const Policy *policy, uint32_t *count)
{
    json_t *report = report_build(entries, policy), *by_unit = json_array();
    FOR_EACH_ITEM (finding, json_object_get(report, "findings"))
        if (finding_has_witness(finding)) json_object_set_new(finding, "confirmation", json_null());
    json_decref(report);
    for (uint32_t i = 0; i < units.count; i++) json_array_append_new(by_unit, json_array());
    FOR_EACH_ITEM (entry, entries)
        FOR_EACH_ITEM (finding, json_object_get(entry, "findings")) {
            if (!json_object_get(finding, "confirmation")) continue;
            json_array_append(json_array_get(by_unit, (size_t)get_number(entry, "unit")), finding);
            ++*count;
        }
    return by_unit;
}

void confirm_entries(UnitList units, json_t *entries, const Policy *policy, uint32_t seconds, const Schedule *schedule)
{
    Arena arena = {0};
    Confirmer confirmer = {.seconds = seconds,
                           .schedule = schedule,
                           .store = store_open(&arena, schedule->cache_folder),
                           .progress.may_pause = true};
    json_t *by_unit = find_shown_witnesses(units, entries, policy, &confirmer.witness_count);
    FOR_EACH_ITEM (findings, by_unit) confirmer.progress.unit_count += json_array_size(findings) != 0;
    Confirmation refusal = {0};
    bool is_possible = confirmer.witness_count && confirm_is_possible(&refusal);
    FOR_EACH_ITEM (findings, by_unit) {
        if (is_possible && json_array_size(findings)) confirm_unit(&confirmer, &units.items[findings_index], findings);
        FOR_EACH_ITEM (finding, is_possible ? NULL : findings) put_confirmation(finding, &refusal);
    }
    json_decref(by_unit);
    arena_release(&arena);
}
