#include "driver/cost.h"

#include "base/parallel.h"
#include "driver/examine.h"
#include "report/cost.h"
#include "report/names.h"

typedef struct {
    json_t *kernels, *errors, *used;
} Outcome;

typedef struct {
    UnitList units;
    const CheckOptions *options;
    uint32_t block_threads, jobs_for_each;
    Outcome *outcomes; // for each unit
} Survey;

// Returns NULL if none is.
static bool *find_wanted(Arena *arena, const LoadedModule *module, KernelPatternList patterns, json_t *used)
{
    bool *is_wanted = ARENA_NEW(arena, bool, module->kernel_count), wants_any = false;
    for (uint32_t i = 0; i < module->kernel_count; i++) {
        is_wanted[i] = !patterns.count;
        for (uint32_t k = 0; k < patterns.count; k++) {
            if (!kernel_matches(arena, patterns.items[k].glob, module->kernels[i].symbol, module->kernels[i].name))
                continue;
            is_wanted[i] = true;
            add_key(used, patterns.items[k].origin);
        }
        wants_any |= is_wanted[i];
    }
    return wants_any ? is_wanted : NULL;
}

static bool survey_module(Arena *arena, const Survey *survey, const LoadedModule *module, Outcome *outcome,
                          Error *error)
{
    CostRequest request = {.module = module,
                           .is_wanted = find_wanted(arena, module, survey->options->kernels, outcome->used),
                           .block_threads = survey->block_threads,
                           .jobs = survey->jobs_for_each};
    if (!request.is_wanted || !module->ptx) return true;
    Subject subject = {.options = survey->options, .module = *module};
    subject_prepare(arena, &subject, NULL);
    Signature *signatures = ARENA_NEW(arena, Signature, module->kernel_count);
    for (uint32_t i = 0; i < module->kernel_count; i++)
        if (request.is_wanted[i]) signatures[i] = subject_signature(arena, &subject, i);
    request.signatures = signatures;
    request.finder = subject_division_finder(&subject);
    KernelCostList costs;
    if (!assembler_for(arena, module, survey->options->load.arch, &request.assembler, error) ||
        !cost_module(arena, &request, &costs, error))
        return string_after(error->message, module->name) ? false
                                                          : error_set(error, "%s: %s", module->name, error->message);
    cost_add_kernels(arena, outcome->kernels, &request, costs);
    return true;
}

static bool survey_unit(Arena *arena, void *context, uint32_t index, Error *error)
{
    const Survey *survey = context;
    Outcome *outcome = &survey->outcomes[index];
    OpenUnit *unit = unit_open(&survey->units.items[index], error);
    if (!unit) json_array_append_new(outcome->errors, text_value(error->message));
    for (NextModule next = unit ? NEXT_MODULE : NEXT_END; next != NEXT_END;) {
        Arena scratch = {.out_of_memory = arena->out_of_memory};
        LoadedModule module;
        next = unit_next_module(unit, &scratch, &module, error);
        if (next == NEXT_DAMAGED || (next == NEXT_MODULE && !survey_module(&scratch, survey, &module, outcome, error)))
            json_array_append_new(outcome->errors, text_value(error->message));
        arena_release(&scratch);
    }
    if (unit) unit_close(unit);
    return true;
}

json_t *cost_units(Arena *arena, UnitList units, const CheckOptions *options, uint32_t block_threads, uint32_t jobs)
{
    Survey survey = {units, options, block_threads, units.count && units.count < jobs ? jobs / units.count : 1,
                     ARENA_NEW(arena, Outcome, units.count)};
    for (uint32_t i = 0; i < units.count; i++)
        survey.outcomes[i] = (Outcome){json_array(), json_array(), json_object()};
    Outcome all = {json_array(), json_array(), json_object()};
    Error error;
    if (!parallel_for(arena, units.count, jobs, survey_unit, &survey, &error))
        json_array_append_new(all.errors, text_value(error.message));
    for (const Outcome *outcome = survey.outcomes; outcome < survey.outcomes + units.count; outcome++) {
        json_array_extend(all.kernels, outcome->kernels);
        json_array_extend(all.errors, outcome->errors);
        json_object_update_new(all.used, outcome->used);
        json_decref(outcome->kernels);
        json_decref(outcome->errors);
    }
    for (uint32_t i = 0; i < options->kernels.count; i++)
        if (!json_object_get(all.used, options->kernels.items[i].origin))
            json_array_append_new(
                all.errors, text_value(arena_format(arena, "%s matches no kernel", options->kernels.items[i].origin)));
    if (!json_array_size(all.kernels) && !json_array_size(all.errors))
        json_array_append_new(all.errors, text_value("the inputs have no kernel with PTX"));
    json_decref(all.used);
    return cost_report(all.kernels, all.errors);
}
