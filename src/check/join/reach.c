// Searches each launch for the smallest workload of the host that has a finding's fault, and makes the smallest of all
// that finding's witness.
#include "check/join/fault_test.h"
#include "check/witness/judge.h"

// For one fault: how many searches are made, and how many values their trials compute.
enum { MAX_SEARCHES = 32, MAX_WORK = 5000000 };
enum { MAX_NEW_FINDINGS = 3 };
// A search that finds nothing evaluates the launch's conditions thousands of times, and deep in a program they have
// thousands of terms. For one fault, such searches end once their launches have had this many terms together.
enum { MAX_FRUITLESS_TERMS = 3000 };
// A 32-bit value is far from its limit if it stays below 2^30.
enum { FAR_OFF_BITS = 2 };

// A workload that fails, and that replay of the host's code has confirmed.
typedef struct {
    HostWitness *witness;
    FailingWorkload *workload; // as the kernel sees it
} Reached;

// What the launches come to for one fault.
typedef struct {
    Reached best;
    StringList entries;
    bool is_exhaustive; // each launch is followed, ran the finding's site, and kept its value far from the limit
} Survey;

static HostSpace *space_of(const Join *join, JoinedLaunch *launch)
{
    if (!launch->has_been_solved)
        launch->space = host_space(join->arena, join->request->host, launch->call, join->request->memory);
    launch->has_been_solved = true;
    return launch->space;
}

static void want_unproved_sites(Falsifier *falsifier)
{
    falsify_want_open_sites(falsifier);
    FOR_EACH (obligation, falsifier->obligations->list)
        falsifier->search.is_wanted[obligation->value] |= !obligation->is_proved && !obligation->ambiguity;
}

// Where a test of the host's holds the value close to its limit, a workload that the search missed may well pass it.
// So may one on the other side of a choice, such as `is_small || n < 4096`.
static bool stays_far_off(const FaultTest *test)
{
    const JoinedLaunch *launch = test->launch;
    if (!test->furthest || test->line.counter || join_is_exhausted(test->join) ||
        test->furthest >= wide_power(test->join->falsifier->findings.items[test->finding].bits - FAR_OFF_BITS))
        return false;
    FOR_EACH (term, launch->terms.used) {
        const HostInput *input = host_input_of(&launch->terms.code->terms, *term);
        const TermNode *node = term_node(&launch->terms.code->terms, *term);
        bool is_choice =
            node->op == TERM_SELECT || (node->type.bits == 1 && (node->op == TERM_AND || node->op == TERM_OR));
        if (is_choice || (input && input->kind == HOST_UNKNOWN)) return false;
    }
    return true;
}

static bool is_smaller(const HostWitness *a, const HostWitness *b)
{
    return a->realism != b->realism ? a->realism < b->realism : a->memory < b->memory;
}

// A misalignment shows at round sizes or at none, unless the workload is ragged.
static bool has_round_sizes(const JoinedLaunch *launch, const HostWorkload *workload)
{
    const Terms *terms = &workload->code->terms;
    FOR_EACH (term, launch->terms.used) {
        const HostInput *input = host_input_of(terms, *term);
        if (input && (input->kind == HOST_ARGUMENT || input->kind == HOST_SIDE || input->kind == HOST_DERIVED) &&
            workload->inputs[term_node(terms, *term)->index] % ROUND_INPUT)
            return false;
    }
    return true;
}

static bool find_workload(FaultTest *test, HostGoal *goal, HostWorkload *found)
{
    if (host_search(test->launch->space, goal, found)) return true;
    if (test->finding == NO_INDEX ||
        test->join->falsifier->findings.items[test->finding].rule != RULE_MISALIGNED_ACCESS)
        return false;
    goal->tries_ragged_sizes = true;
    return host_search(test->launch->space, goal, found);
}

// A summary names the sizes that a workload has chosen, and here the grid's long sides are among those.
static void choose_long_sides(FailingWorkload *workload)
{
    for (uint32_t axis = 0; axis < 3; axis++)
        if (choice_grid_size(&workload->smallest)[axis] > ORDINARY_SIZE)
            workload->sizes.items[workload->sizes.count++].variable = special_on_axis(FAMILY_GRID_SIZE, axis);
}

static void search_launch(FaultTest *test, Survey *survey)
{
    Falsifier *falsifier = test->join->falsifier;
    HostGoal goal = fault_test_goal(test);
    HostWorkload found;
    if (!find_workload(test, &goal, &found)) {
        survey->is_exhaustive &= stays_far_off(test);
        return;
    }
    survey->is_exhaustive = false;
    if (test->line.choice.multiple_of == ROUND_INPUT || has_round_sizes(test->launch, &found))
        test->failing->smallest.multiple_of = test->failing->overshooting.multiple_of = ROUND_INPUT;
    choose_long_sides(test->failing);
    Reached reached = {host_witness(falsifier->arena, &found, &goal), test->failing};
    if (!reached.witness) return;
    const char *entry = reached.witness->entries.items[0];
    if (!strings_contain(survey->entries, entry)) STRINGS_ADD(falsifier->arena, survey->entries, entry);
    if (!survey->best.witness || is_smaller(reached.witness, survey->best.witness)) survey->best = reached;
}

// Whether a launch has nothing to add: it is an example of what is reached already, an earlier one is alike, or its
// entry reaches the fault at ordinary sizes.
static bool is_covered(const Join *join, uint32_t number, const Survey *survey)
{
    const JoinedLaunch *launch = &join->launches.items[number];
    if (survey->best.witness && join_is_example(join, launch->call)) return true;
    for (uint32_t i = launch->first_alike; i < number; i++) {
        const JoinedLaunch *other = &join->launches.items[i];
        if (other->first_alike == launch->first_alike && other->space && other->call->entry == launch->call->entry)
            return true;
    }
    return survey->best.witness && survey->best.witness->realism == HOST_ORDINARY &&
           strings_contain(survey->entries, join->request->host->entries.items[launch->call->entry].name);
}

static uint32_t term_count(const Join *join, const HostCall *call)
{
    return terms_within(join->arena, &join->request->host->terms, call->conditions.items, call->conditions.count).count;
}

static Survey survey_launches(Join *join, uint32_t finding, bool looks_past_wraps)
{
    Falsifier *falsifier = join->falsifier;
    Survey survey = {.is_exhaustive = true};
    want_unproved_sites(falsifier);
    join->work_limit = falsifier->search.trial.work + MAX_WORK;
    for (uint32_t i = 0, searches = 0, fruitless = 0; i < join->launches.count; i++) {
        JoinedLaunch *launch = &join->launches.items[i];
        if (is_covered(join, i, &survey)) continue;
        bool is_affordable = fruitless < MAX_FRUITLESS_TERMS && searches++ < MAX_SEARCHES && !join_is_exhausted(join);
        FaultTest test = {join, launch, .finding = finding, .looks_past_wraps = looks_past_wraps};
        if (finding != NO_INDEX) test.line = falsifier->lines.items[finding];
        if (is_affordable && space_of(join, launch))
            search_launch(&test, &survey);
        else
            survey.is_exhaustive = false;
        if (is_affordable && !test.failing) fruitless += term_count(join, launch->call);
    }
    return survey;
}

// The host's sizes make no odd entry of a buffer an ordinary one.
static const char *oddity_of(const Falsifier *falsifier, uint32_t finding, const Reached *reached)
{
    const Search *search = &falsifier->search;
    for (uint32_t i = SPECIAL_INPUTS; finding != NO_INDEX && i < search->model->inputs.count; i++)
        if (model_input(search->model, i)->is_loaded && reached->workload->smallest.values[i] >= ORDINARY_ENTRY &&
            search_is_among(search, i, search_influence(search, reached->workload->site)->data) &&
            falsifier->findings.items[finding].oddity)
            return falsifier->findings.items[finding].oddity;
    return reached->witness->realism == HOST_ORDINARY ? NULL : "the host code reaches it only with an odd shape";
}

// If the workload is too long to replay, the kernel's own witness goes on showing the fault.
static void report(Falsifier *falsifier, uint32_t finding, const Survey *survey)
{
    const Reached *best = &survey->best;
    FOR_EACH_POINTER (entry, survey->entries)
        if (!strings_contain(best->witness->entries, entry))
            STRINGS_ADD(falsifier->arena, best->witness->entries, entry);
    Grade grade = {best->workload, .host.witness = best->witness, .oddity = oddity_of(falsifier, finding, best)};
    FaultyLine line = finding == NO_INDEX ? (FaultyLine){0} : falsifier->lines.items[finding];
    Search *search = &falsifier->search;
    search->targets.count = 0;
    search->trial.watched = best->workload->site;
    search_take_choice(search, &best->workload->smallest);
    if (!line.counter) judge_evidence(falsifier, best->workload->site);
    falsifier->has_long_workloads = false;
    if (report_workload(falsifier, line.counter, grade) || !falsifier->has_long_workloads || finding == NO_INDEX)
        return;
    search_take_choice(search, &line.choice);
    if (line.counter) {
        findings_report_counter(falsifier, line.counter, line.site, grade);
    } else if (trial_event(&search->trial, line.site)) {
        judge_evidence(falsifier, line.site);
        findings_report(falsifier, line.site, &line.choice, grade);
    }
}

// Only a wrap that grows with the host's sizes alone is one that the search would have met.
static void lower_unreached(Falsifier *falsifier, uint32_t number)
{
    Finding *finding = &falsifier->findings.items[number];
    const Search *search = &falsifier->search;
    InputSet inputs = search_influence(search, falsifier->lines.items[number].site)->steering;
    if (finding->level != LEVEL_ERROR || rule_definition(finding->rule)->error_launch != ERROR_IN_ORDINARY_WORKLOAD)
        return;
    for (uint32_t i = SPECIAL_INPUTS; i < search->model->inputs.count; i++)
        if (model_input(search->model, i)->is_loaded && search_is_among(search, i, inputs)) return;
    finding->level = LEVEL_WARNING;
    finding->oddity = "none of the host code's workloads that were tried reaches it, though that is not proved";
}

// `int n = B * T * C` in the launcher often wraps at the same size as the kernel's own product does. Whoever repairs
// the first meets the second, and wants its shape too.
void join_reach_past_wraps(Join *join)
{
    Falsifier *falsifier = join->falsifier;
    Choice before = search_copy_choice(&falsifier->search);
    for (uint32_t i = 0, known = falsifier->findings.count; i < known; i++) {
        if (falsifier->findings.items[i].level != LEVEL_ERROR || falsifier->findings.items[i].host.witness) continue;
        Survey survey = survey_launches(join, i, true);
        if (survey.best.witness) report(falsifier, i, &survey);
    }
    choice_copy(&falsifier->search.choice, &before);
}

static bool has_open_obligation(const Falsifier *falsifier)
{
    FOR_EACH (obligation, falsifier->obligations->list)
        if (obligation_is_open(obligation) && !obligation->ambiguity) return true;
    return false;
}

void join_reach(Join *join)
{
    Falsifier *falsifier = join->falsifier;
    Choice before = search_copy_choice(&falsifier->search);
    uint32_t known = falsifier->findings.count, reached = 0;
    prepare_to_grade(falsifier);
    for (uint32_t i = 0; i < known; i++) {
        Survey survey = survey_launches(join, i, false);
        if (survey.best.witness) report(falsifier, i, &survey);
        if (survey.is_exhaustive && join->are_all && !join->has_example) lower_unreached(falsifier, i);
        reached += survey.best.witness != NULL;
    }
    // Where a finding is not reached, the host's launches may go wrong a line later.
    for (uint32_t count = known; count == falsifier->findings.count && count < known + MAX_NEW_FINDINGS; count++) {
        if (reached == known && (known || !has_open_obligation(falsifier))) break;
        Survey survey = survey_launches(join, NO_INDEX, false);
        if (survey.best.witness) report(falsifier, NO_INDEX, &survey);
    }
    choice_copy(&falsifier->search.choice, &before);
}
