#include "driver/cost.h"

#include "base/parallel.h"
#include "driver/examine.h"

typedef struct {
    Arena *arena; // of the thread that works on the unit
    CostKernelList kernels;
    StringList errors, used; // the latter are the origins of the patterns that matched
} Outcome;

typedef struct {
    UnitList units;
    const CheckOptions *options;
    uint32_t block_threads, jobs_for_each;
    Outcome *outcomes; // for each unit
} Survey;

// Returns NULL if none is.
static bool *find_wanted(Arena *arena, const LoadedModule *module, KernelPatternList patterns, Outcome *outcome)
{
    bool *is_wanted = ARENA_NEW(arena, bool, module->kernel_count), wants_any = false;
    for (uint32_t i = 0; i < module->kernel_count; i++) {
        StringList origins = patterns_matching(arena, patterns, &module->kernels[i]);
        strings_append(outcome->arena, &outcome->used, origins);
        is_wanted[i] = origins.count || !patterns.count;
        wants_any |= is_wanted[i];
    }
    return wants_any ? is_wanted : NULL;
}

static bool survey_module(Arena *arena, const Survey *survey, const LoadedModule *module, Outcome *outcome,
                          Error *error)
{
    CostRequest request = {.module = module,
                           .is_wanted = find_wanted(arena, module, survey->options->kernels, outcome),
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
    cost_add_kernels(outcome->arena, &outcome->kernels, &request, costs);
    return true;
}

static bool survey_unit(Arena *arena, void *context, uint32_t index, Error *error)
{
    const Survey *survey = context;
    Outcome *outcome = &survey->outcomes[index];
    outcome->arena = arena;
    OpenUnit *unit = unit_open(&survey->units.items[index], error);
    if (!unit) LIST_PUSH(arena, outcome->errors, arena_format(arena, "%s", error->message));
    for (NextModule next = unit ? NEXT_MODULE : NEXT_END; next != NEXT_END;) {
        Arena scratch = {.out_of_memory = arena->out_of_memory};
        LoadedModule module;
        next = unit_next_module(unit, &scratch, &module, error);
        if (next == NEXT_DAMAGED || (next == NEXT_MODULE && !survey_module(&scratch, survey, &module, outcome, error)))
            LIST_PUSH(arena, outcome->errors, arena_format(arena, "%s", error->message));
        arena_release(&scratch);
    }
    unit_close(unit);
    return true;
}

CostReport cost_units(Arena *arena, UnitList units, const CheckOptions *options, uint32_t block_threads, uint32_t jobs)
{
    Survey survey = {units, options, block_threads, units.count && units.count < jobs ? jobs / units.count : 1,
                     ARENA_NEW(arena, Outcome, units.count)};
    CostReport report = {.schema = REPORT_SCHEMA};
    Error error;
    if (!parallel_for(arena, units.count, jobs, survey_unit, &survey, &error))
        LIST_PUSH(arena, report.errors, arena_format(arena, "%s", error.message));
    NameTable *used = NULL;
    for (const Outcome *outcome = survey.outcomes; outcome < survey.outcomes + units.count; outcome++) {
        FOR_EACH (kernel, outcome->kernels) LIST_PUSH(arena, report.kernels, *kernel);
        strings_append(arena, &report.errors, outcome->errors);
        FOR_EACH_POINTER (origin, outcome->used) names_add(arena, &used, origin);
    }
    FOR_EACH (pattern, options->kernels)
        if (!names_has(used, pattern->origin))
            LIST_PUSH(arena, report.errors, arena_format(arena, "%s matches no kernel", pattern->origin));
    if (!report.kernels.count && !report.errors.count)
        LIST_PUSH(arena, report.errors, "the inputs have no kernel with PTX");
    cost_rank(arena, &report.kernels);
    return report;
}
