#include "opt/tune/plan.h"

#include "ir/code/tuned.h"
#include "opt/tune/launch_test.h"
#include "opt/tune/limits.h"
#include "opt/tune/methods.h"
#include "opt/tune/runs.h"
#include "opt/tune/shorten.h"
#include "opt/tune/unroll.h"

// A body must cost less than this share of the next best. The estimate counts instructions, which memory often hides.
static const double WORTHWHILE = 0.85, WORTH_EXPECTING = 0.95, WORTH_MERGING = 0.95;

// What all plans for one trace share.
typedef struct {
    Arena *arena;
    Trace *trace;
    Guards guards;
    const Countdown *countdowns;
    Limits limits;
    double cost; // of the original
} Study;

typedef struct {
    Ranges ranges;
    Conditions conditions;
    Runs runs;
    StringList expected;
    double cost;
} Plan;

static Ranges new_ranges(Study *study)
{
    return ranges_create(study->arena, study->trace, &study->guards, study->countdowns);
}

static bool begin_study(Arena *arena, Trace *trace, Study *study)
{
    *study = (Study){.arena = arena, .trace = trace, .guards = guards_of_trace(arena, trace)};
    study->countdowns = countdowns_find(arena, trace, &study->guards);
    study->limits = limits_find(arena, trace);
    Ranges ranges = new_ranges(study);
    if (!ranges_solve(&ranges)) return false;
    study->cost = estimate_cost(&ranges);
    return true;
}

// The kernel may load a parameter in several pieces, or not at all.
static void expect(const Study *study, const Expectation *expectation, Plan *plan)
{
    const Nodes *nodes = &study->trace->nodes;
    bool is_used = false;
    for (uint32_t i = 0; i < nodes->all.count; i++) {
        const Node *node = node_at(nodes, i);
        if (node->kind != NODE_PARAMETER || node->index != expectation->parameter ||
            node->constant < expectation->offset ||
            node->constant + node->bits / 8 > expectation->offset + expectation->bytes)
            continue;
        uint64_t value = expectation->value >> 8 * (node->constant - expectation->offset) & low_mask(node->bits);
        conditions_add(study->arena, &plan->conditions, condition_within(i, value, value));
        is_used = true;
    }
    if (is_used) LIST_PUSH(study->arena, plan->expected, expectation->text);
}

// Starts from the plan's conditions. A plan that fails costs as much as the original.
static void choose_limits(Study *study, Plan *plan)
{
    plan->ranges = new_ranges(study);
    plan->cost = study->cost;
    double bar = plan->expected.count ? study->cost : WORTHWHILE * study->cost;
    if (limits_choose(study->arena, study->limits, &plan->ranges, bar, &plan->conditions))
        plan->cost = estimate_cost(&plan->ranges) + launch_test_cost(&study->trace->nodes, plan->conditions);
    else
        plan->ranges.trace = NULL;
}

// Runs that save little are not worth the launches that their conditions would turn away.
static Plan with_runs(const Study *study, Plan plan, Assuming assuming)
{
    if (!plan.ranges.trace) return plan;
    Plan merged = plan;
    merged.runs = runs_find(study->arena, &plan.ranges, assuming);
    merged.conditions = (Conditions){0};
    conditions_add_all(study->arena, &merged.conditions, plan.conditions);
    conditions_add_all(study->arena, &merged.conditions, merged.runs.conditions);
    merged.cost += launch_test_cost(&study->trace->nodes, merged.conditions) -
                   launch_test_cost(&study->trace->nodes, plan.conditions) - merged.runs.saving;
    return merged.cost < WORTH_MERGING * plan.cost ? merged : plan;
}

typedef struct {
    Plan items[2];
    uint32_t count;
} Plans;

static Plans make_plans(Study *study, const TuneOptions *options)
{
    Plan limited = {0}, expecting = {0};
    choose_limits(study, &limited);
    for (uint32_t i = 0; i < options->expectations.count; i++)
        if (string_equals(options->expectations.items[i].symbol, study->trace->function->name))
            expect(study, &options->expectations.items[i], &expecting);
    if (expecting.expected.count) choose_limits(study, &expecting);
    Plan general = with_runs(study, limited, ASSUME_POINTERS);
    Plan special = with_runs(study, expecting.expected.count ? expecting : limited, ASSUME_SIZES);
    bool has_general = general.cost < WORTHWHILE * study->cost;
    double share = special.expected.count ? WORTH_EXPECTING : WORTHWHILE;
    Plans plans = {0};
    bool differs = special.expected.count || special.runs.members > general.runs.members;
    if (differs && special.cost < share * (has_general ? general.cost : study->cost))
        plans.items[plans.count++] = special;
    if (has_general) plans.items[plans.count++] = general;
    return plans;
}

const char *plan_label(Arena *arena, uint32_t body, uint32_t count)
{
    return body + 1 == count ? ORIGINAL_BODY_LABEL : arena_format(arena, "$cuwidth_test_%u", body + 2);
}

static FastBodies build_bodies(Arena *arena, const Plans *plans, bool is_unrolled, TunedKernel *report)
{
    FastBodies bodies = {0};
    for (uint32_t i = 0; i < plans->count; i++) {
        const Plan *plan = &plans->items[i];
        const Trace *trace = plan->ranges.trace;
        Shortened shortened = shorten(arena, &plan->ranges, plan->conditions);
        LIST_PUSH(arena, bodies,
                  (FastBody){launch_test_build(arena, trace, plan->conditions, plan_label(arena, i, plans->count)),
                             runs_merge(arena, shortened.body, &plan->runs, shortened.positions),
                             !plan->conditions.count,
                             is_unrolled || plan->expected.count || shortened.reveals_constants});
        *(i ? &report->fallback : &report->conditions) = launch_test_words(arena, trace, plan->conditions);
        if (i) continue;
        report->narrowed = shortened.narrowed;
        report->divisions = shortened.divisions;
        report->merged = plan->runs.members;
        report->merged_into = plan->runs.all.count;
        report->expected = plan->expected;
    }
    return bodies;
}

FastBodies plan_kernel(Arena *arena, Trace *trace, const TuneOptions *options, TunedKernel *report)
{
    Study study;
    Trace unrolled;
    PtxBody body;
    Plans plans = {0};
    if (unroll_copies(arena, trace, &body) && !trace_kernel(arena, trace->function, body, &unrolled) &&
        begin_study(arena, &unrolled, &study))
        plans = make_plans(&study, options);
    bool is_unrolled = plans.count && plans.items->runs.members;
    if (!is_unrolled) plans = begin_study(arena, trace, &study) ? make_plans(&study, options) : (Plans){0};
    return build_bodies(arena, &plans, is_unrolled, report);
}
