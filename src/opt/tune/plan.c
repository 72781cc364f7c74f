#include "opt/tune/plan.h"

#include "opt/tune/launch_test.h"
#include "opt/tune/limits.h"
#include "opt/tune/methods.h"

// A body must cost less than this share of the next best. The estimate counts instructions, which memory often hides.
static const double WORTHWHILE = 0.85, WORTH_EXPECTING = 0.95, WORTH_MERGING = 0.95;

// What all plans for one form share.
typedef struct {
    Arena *arena;
    KernelForm *form;
    PathGuards guards;
    const Countdown *countdowns;
    Limits limits;
    double cost; // of the original
    bool ignores_variables;
} Study;

static Ranges new_ranges(Study *study)
{
    return ranges_create(study->arena, study->form, &study->guards, study->countdowns);
}

static bool begin_study(Arena *arena, KernelForm *form, Study *study)
{
    *study = (Study){.arena = arena, .form = form, .guards = path_guards_find(arena, form)};
    study->countdowns = countdowns_find(arena, form, &study->guards);
    study->limits = limits_find(arena, form);
    Ranges ranges = new_ranges(study);
    if (!ranges_solve(&ranges)) return false;
    study->cost = estimate_cost(&ranges);
    return true;
}

// The kernel may load a parameter in several pieces, or not at all.
static void expect(const Study *study, const Expectation *expectation, BodyPlan *plan)
{
    const Numbering *values = &study->form->values;
    bool is_used = false;
    for (uint32_t i = 0; i < values->ssa->values.count; i++) {
        const Value *value = value_at(values, i);
        if (value_parameter(value) != expectation->parameter || value->constant < expectation->offset ||
            value->constant + value->bits / 8 > expectation->offset + expectation->bytes)
            continue;
        uint64_t piece = expectation->value >> 8 * (value->constant - expectation->offset) & low_mask(value->bits);
        conditions_add(study->arena, &plan->conditions, condition_within(i, piece, piece));
        is_used = true;
    }
    if (is_used) LIST_PUSH(study->arena, plan->expected, expectation->text);
}

// Starts from the plan's conditions. A plan that fails costs as much as the original.
static void choose_limits(Study *study, BodyPlan *plan)
{
    plan->ranges = new_ranges(study);
    plan->cost = study->cost;
    double bar = plan->expected.count ? study->cost : WORTHWHILE * study->cost;
    if (limits_choose(study->arena, study->limits, &plan->ranges, bar, &plan->conditions))
        plan->cost = estimate_cost(&plan->ranges) + launch_test_cost(&study->form->values, plan->conditions);
    else
        plan->ranges.form = NULL;
}

// Chains that save little are not worth the launches that their conditions would turn away.
static BodyPlan with_chains(const Study *study, BodyPlan plan, Assuming assuming)
{
    if (!plan.ranges.form) return plan;
    BodyPlan merged = plan;
    merged.chains = chains_find(study->arena, &plan.ranges, assuming, study->ignores_variables);
    merged.conditions = (Conditions){0};
    conditions_add_all(study->arena, &merged.conditions, plan.conditions);
    conditions_add_all(study->arena, &merged.conditions, merged.chains.conditions);
    merged.cost += launch_test_cost(&study->form->values, merged.conditions) -
                   launch_test_cost(&study->form->values, plan.conditions) - merged.chains.saving;
    return merged.cost < WORTH_MERGING * plan.cost ? merged : plan;
}

BodyPlans plans_make(Arena *arena, KernelForm *form, const TuneOptions *options, bool ignores_variables)
{
    Study *study = ARENA_NEW(arena, Study, 1); // the ranges point into it
    if (!begin_study(arena, form, study)) return (BodyPlans){0};
    study->ignores_variables = ignores_variables;
    BodyPlan limited = {0}, expecting = {0};
    choose_limits(study, &limited);
    for (uint32_t i = 0; i < options->expectations.count; i++)
        if (string_equals(options->expectations.items[i].symbol, study->form->function->name))
            expect(study, &options->expectations.items[i], &expecting);
    if (expecting.expected.count) choose_limits(study, &expecting);
    BodyPlan general = with_chains(study, limited, ASSUME_POINTERS);
    BodyPlan special = with_chains(study, expecting.expected.count ? expecting : limited, ASSUME_SIZES);
    bool has_general = general.cost < WORTHWHILE * study->cost;
    double share = special.expected.count ? WORTH_EXPECTING : WORTHWHILE;
    BodyPlans plans = {0};
    bool differs = special.expected.count || special.chains.links > general.chains.links;
    if (differs && special.cost < share * (has_general ? general.cost : study->cost))
        plans.items[plans.count++] = special;
    if (has_general) plans.items[plans.count++] = general;
    for (uint32_t i = 0; i < plans.count; i++)
        plans.items[i].saving = (study->cost - plans.items[i].cost) / (study->cost + plans.items[i].chains.surcharge);
    return plans;
}
