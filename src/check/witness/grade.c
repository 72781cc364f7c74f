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

// Tells how a workload that keeps the recorded widths, or the lack of one, stands to the recorded launches.
static Grade grade_of(const Falsifier *falsifier, const FailingWorkload *workload)
{
    const RecordedLaunch *recorded = &falsifier->largest_recorded;
    Grade grade = {workload, .host.launch = recorded->host};
    if (!workload || !recorded->host) return grade;
    grade.host.growth = (double)workload->bytes / (double)wide_max(recorded->bytes, 1);
    grade.host.reach = grade.host.growth > 1 ? REACH_GROWN : REACH_RESHAPED;
    return grade;
}

bool report_workload(Falsifier *falsifier, Obligation *counter, Grade grade)
{
    Search *search = &falsifier->search;
    const FailingWorkload *workload = grade.workload;
    // A kernel's next workload would be as long as one that replay could not finish.
    if (falsifier->has_long_workloads) return false;
    grade.workload_is_witness = true;
    unsigned unfinished = falsifier->unfinished_replays;
    bool is_reported = counter ? findings_report_counter(falsifier, counter, counter_show_wrap(search, counter), grade)
                               : findings_report(falsifier, workload->site, &workload->overshooting, grade);
    falsifier->has_long_workloads = falsifier->unfinished_replays > unfinished;
    falsifier->unfinished_replays = unfinished;
    return is_reported;
}

// Reports the wrap at the smallest ordinary workload that has it. Otherwise leaves the search with its witness, and
// gives the grade for that: why no such workload fails, or one that fails but is too long to replay.
static bool report_ordinary(Falsifier *falsifier, Obligation *obligation, uint32_t site, Grade *grade)
{
    Search *search = &falsifier->search;
    Obligation *counter = search_value(search, obligation->value)->is_counter ? obligation : NULL;
    Bookmark witness = bookmark(search);
    FailingWorkload *workload = ARENA_NEW(search->model->ssa->arena, FailingWorkload, 1);
    *workload = (FailingWorkload){.smallest = search_copy_choice(search), .overshooting = search_copy_choice(search)};
    // From the plainest launch, and then from the witness, which may have a flag that leads to the site.
    const Choice *starts[] = {NULL, &witness.choice};
    for (size_t i = 0; i < COUNT_OF(starts) && !grade->workload && !workload->has_grown; i++) {
        if (workload_find_failing(&falsifier->workloads, obligation, site, starts[i], workload)) {
            if (report_workload(falsifier, counter, grade_of(falsifier, workload))) return true;
            if (falsifier->has_long_workloads) *grade = grade_of(falsifier, workload);
        }
        grade->obstacle = obstacle_to_report(grade->obstacle, falsifier->workloads.obstacle);
        go_back(search, &witness);
    }
    return false;
}

// Looks for the same fault under these restrictions on the choice, and goes back to the witness if there is none.
static bool find_again(Search *search, const Obligation *obligation, uint32_t site, Wide multiple_of,
                       const Range *limits, unsigned attempts)
{
    Bookmark witness = bookmark(search);
    search->choice.multiple_of = multiple_of;
    search->choice.limits = limits;
    for (unsigned attempt = 0; attempt < attempts; attempt++)
        if (search_attempt(search, obligation, attempt, false, NULL) == site) return true;
    go_back(search, &witness);
    return false;
}

static bool find_with_ordinary_sizes(Search *search, const Obligation *obligation, uint32_t site)
{
    Range *limits = ARENA_NEW(search->model->ssa->arena, Range, choice_variable_count(&search->choice));
    bool has_size = false;
    for (uint32_t variable = 0; variable < choice_variable_count(&search->choice); variable++) {
        InputRole role =
            choice_is_step(&search->choice, variable) ? INPUT_SETTING : search->roles->of_input[variable].role;
        bool is_size = (role == INPUT_SIZE || role == INPUT_STRIDE) &&
                       !model_input(search->model, variable)->is_loaded &&
                       search_is_among(search, variable, search_influence(search, site)->data);
        limits[variable] = (Range){is_size ? ORDINARY_SIZE : -RANGE_INFINITY, RANGE_INFINITY};
        has_size |= is_size;
    }
    return !has_size || find_again(search, obligation, site, 1, limits, SEARCH_ATTEMPTS);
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
    bool has_recorded_grade = falsifier->recorded_grades && falsifier->recorded_grades[site].workload;
    Grade grade = has_recorded_grade ? falsifier->recorded_grades[site] : grade_of(falsifier, NULL);
    // An edge is a note in any case, and a launch that the assumptions state is an error.
    bool is_graded = has_recorded_grade || search->choice.with_edges ||
                     level_is_stated(search, level_stated_inputs(search, first->symbolic), site);
    switch (is_graded ? ERROR_IN_ANY_LAUNCH : rule_definition(diagnose_rule(first))->error_launch) {
    case ERROR_IN_ORDINARY_WORKLOAD:
        if (report_ordinary(falsifier, obligation, site, &grade)) return true;
        break;
    case ERROR_IN_ORDINARY_SIZES: grade.has_small_size = !find_with_ordinary_sizes(search, obligation, site); break;
    case ERROR_IN_ROUND_INPUTS: find_again(search, obligation, site, ROUND_INPUT, NULL, ROUND_ATTEMPTS); break;
    case ERROR_IN_ANY_LAUNCH: break;
    }
    Choice overshooting = search_copy_choice(search);
    shrink_witness(search, site);
    return findings_report(falsifier, site, &overshooting, grade);
}

// Most kernels have neither a witness nor a recorded launch, and so never need these.
void prepare_to_grade(Falsifier *falsifier)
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
        Grade grade = grade_of(falsifier, NULL);
        return (!falsifier->search.choice.with_edges && report_ordinary(falsifier, obligation, site, &grade)) ||
               findings_report_counter(falsifier, obligation, site, grade);
    }
    Evidence first = findings_evidence(falsifier, site);
    if (findings_may_gain(falsifier, &first)) return report_gravest(falsifier, obligation, &first);
    findings_settle(falsifier, &first);
    return true;
}
