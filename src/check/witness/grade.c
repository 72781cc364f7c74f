// Given a witness, looks for the launch at which users would meet the same fault soonest.

#include "check/model/plausible.h"
#include "check/witness/falsify.h"

enum { ROUND_ATTEMPTS = 4 };

// A witness to come back to, if the search for a graver one fails.
typedef struct {
    Choice choice;
    Targets targets;
    uint32_t watched;
} Bookmark;

static Bookmark bookmark(const Search *search)
{
    return (Bookmark){search_copy_choice(search), search->targets, search->trial.watched};
}

static void go_back(Search *search, const Bookmark *mark)
{
    search->targets = mark->targets;
    search->trial.watched = mark->watched;
    search_take_choice(search, &mark->choice);
}

typedef enum { WORKLOAD_NONE, WORKLOAD_REPORTED, WORKLOAD_TOO_LONG } WorkloadResult;

static WorkloadResult report_workload(Falsifier *falsifier, Obligation *obligation, FailingWorkload *workload)
{
    Search *search = &falsifier->search;
    Grade grade = {.workload = workload};
    unsigned unfinished = search->unfinished_replays;
    // A kernel's next workload would be as long as the one that replay could not finish.
    if (falsifier->has_long_workloads) return WORKLOAD_TOO_LONG;
    bool is_reported =
        search_value(search, obligation->value)->is_counter
            ? findings_report_counter(falsifier, obligation, counter_show_wrap(search, obligation), grade)
            : findings_report(falsifier, workload->site, &workload->overshooting, grade);
    if (is_reported) return WORKLOAD_REPORTED;
    falsifier->has_long_workloads = search->unfinished_replays > unfinished;
    search->unfinished_replays = unfinished;
    return falsifier->has_long_workloads ? WORKLOAD_TOO_LONG : WORKLOAD_NONE;
}

// Reports the wrap at the smallest ordinary workload that has it. Otherwise leaves the search with its witness, and
// gives the grade for that: why no such workload fails, or one that fails but is too long to replay.
static bool report_ordinary(Falsifier *falsifier, Obligation *obligation, uint32_t site, Grade *grade)
{
    Search *search = &falsifier->search;
    Bookmark witness = bookmark(search);
    FailingWorkload *workload = ARENA_NEW(search->model->ssa->arena, FailingWorkload, 1);
    *workload = (FailingWorkload){.smallest = search_copy_choice(search), .overshooting = search_copy_choice(search)};
    WorkloadResult result = WORKLOAD_NONE;
    // From the plainest launch, and then from the witness, which may have a flag that leads to the site.
    const Choice *starts[] = {NULL, &witness.choice};
    for (size_t i = 0; i < COUNT_OF(starts) && result == WORKLOAD_NONE && !workload->has_grown; i++) {
        if (workload_find_failing(&falsifier->workloads, obligation, site, starts[i], workload)) {
            workload->is_witness = true;
            result = report_workload(falsifier, obligation, workload);
        }
        if (result == WORKLOAD_REPORTED) return true;
        grade->obstacle = obstacle_to_report(grade->obstacle, falsifier->workloads.obstacle);
        go_back(search, &witness);
    }
    workload->is_witness = false;
    if (result == WORKLOAD_TOO_LONG) grade->workload = workload;
    return false;
}

// Looks for the same fault under the restrictions now in the choice, and goes back to the witness if there is none.
static bool find_again(Search *search, const Obligation *obligation, uint32_t site, const Bookmark *witness,
                       unsigned attempts)
{
    search->allows_negatives = false;
    for (unsigned attempt = 0; attempt < attempts; attempt++)
        if (search_attempt(search, obligation, attempt, NULL) == site) return true;
    go_back(search, witness);
    return false;
}

static void find_with_round_inputs(Search *search, const Obligation *obligation, uint32_t site)
{
    Bookmark witness = bookmark(search);
    search->choice.multiple_of = ROUND_INPUT;
    find_again(search, obligation, site, &witness, ROUND_ATTEMPTS);
}

static bool find_with_ordinary_sizes(Search *search, const Obligation *obligation, uint32_t site)
{
    Bookmark witness = bookmark(search);
    Range *limits = ARENA_NEW(search->model->ssa->arena, Range, choice_variable_count(&search->choice));
    bool has_size = false;
    for (uint32_t variable = 0; variable < choice_variable_count(&search->choice); variable++) {
        InputRole role =
            choice_is_step(&search->choice, variable) ? INPUT_SETTING : search->roles->of_input[variable].role;
        bool is_size = (role == INPUT_SIZE || role == INPUT_STRIDE) &&
                       !model_input(search->model, variable)->is_loaded &&
                       search->influences->of_input[variable] & search->influences->of_value[site].data;
        limits[variable] = (Range){is_size ? ORDINARY_SIZE : -RANGE_INFINITY, RANGE_INFINITY};
        has_size |= is_size;
    }
    if (!has_size) return true;
    search->choice.limits = limits;
    return find_again(search, obligation, site, &witness, SEARCH_ATTEMPTS);
}

// The obligation that an event breaks, which need not be the one that was targeted.
static Obligation *obligation_of(const Falsifier *falsifier, const Event *event, Obligation *targeted)
{
    for (uint32_t i = 0; i < falsifier->obligations->list.count; i++) {
        Obligation *obligation = &falsifier->obligations->list.items[i];
        if (obligation->value == event->site && obligation->argument == event->divergence.source &&
            obligation->demand == (event->divergence.exact < 0 ? NOT_TOO_SMALL : NOT_TOO_LARGE))
            return obligation;
    }
    return targeted;
}

static bool report_gravest(Falsifier *falsifier, Obligation *targeted, const Evidence *first)
{
    Search *search = &falsifier->search;
    uint32_t site = first->event.site;
    Obligation *obligation = obligation_of(falsifier, &first->event, targeted);
    Grade grade = {0};
    // An edge is a note in any case, and a launch that the assumptions state is an error.
    bool is_graded =
        search->choice.with_edges || level_is_stated(search, level_stated_inputs(search, first->symbolic), site);
    switch (is_graded ? ERROR_IN_ANY_LAUNCH : rule_definition(diagnose_rule(first))->error_launch) {
    case ERROR_IN_ORDINARY_WORKLOAD:
        if (report_ordinary(falsifier, obligation, site, &grade)) return true;
        break;
    case ERROR_IN_ORDINARY_SIZES: grade.has_small_size = !find_with_ordinary_sizes(search, obligation, site); break;
    case ERROR_IN_ROUND_INPUTS: find_with_round_inputs(search, obligation, site); break;
    case ERROR_IN_ANY_LAUNCH: break;
    }
    Choice overshooting = search_copy_choice(search);
    shrink_witness(search, site);
    return findings_report(falsifier, site, &overshooting, grade);
}

// Most kernels have no witness, and so never need these.
static void prepare_to_grade(Falsifier *falsifier)
{
    Search *search = &falsifier->search;
    if (search->roles) return;
    falsifier->roles = roles_find(search->model, search->trial.loops, search->influences);
    search->roles = &falsifier->roles;
    falsifier->workloads = workloads_create(search);
}

bool grade_witness(Falsifier *falsifier, Obligation *obligation, uint32_t site)
{
    prepare_to_grade(falsifier);
    if (search_value(&falsifier->search, obligation->value)->is_counter) {
        Grade grade = {0};
        return (!falsifier->search.choice.with_edges && report_ordinary(falsifier, obligation, site, &grade)) ||
               findings_report_counter(falsifier, obligation, site, grade);
    }
    Evidence first = findings_evidence(falsifier, site);
    if (findings_may_gain(falsifier, &first)) return report_gravest(falsifier, obligation, &first);
    findings_settle(falsifier, &first);
    return true;
}
