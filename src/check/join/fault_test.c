#include "check/join/fault_test.h"

#include "check/join/concrete.h"
#include "check/join/entries.h"
#include "check/witness/judge.h"

static Search *search_of(const FaultTest *test)
{
    return &test->join->falsifier->search;
}

// Whether the site depends on an argument that had to be guessed. A float that only decides a branch may be.
static bool rests_on_guess(const FaultTest *test, uint32_t site)
{
    const Search *search = search_of(test);
    const Influence *influence = search_influence(search, site);
    for (uint32_t i = 0; i < search->model->inputs.count; i++) {
        const Input *input = model_input(search->model, i);
        InputSet bearing = input_is_integer(input) ? influence->steering : influence->data;
        if (!input->is_loaded && !input->magic && input->kind != SOURCE_POINTER &&
            search_is_among(search, i, bearing & test->guessed))
            return true;
    }
    return false;
}

static bool is_sought(const FaultTest *test, Event event)
{
    Falsifier *falsifier = test->join->falsifier;
    const Search *search = &falsifier->search;
    if (!search->is_wanted[event.site] || !search_event_is_clear(search, &event) || rests_on_guess(test, event.site))
        return false;
    // With no witness to go by, entries are small, which may itself make an offset negative or odd.
    bool is_too_large = search_value(search, event.site)->kind != VALUE_ACCESS && event.divergence.exact >= 0;
    if (test->finding == NO_INDEX && !is_too_large && search_influence(search, event.site)->data & test->guessed)
        return false;
    Evidence evidence = judge_evidence(falsifier, event.site);
    return findings_find(falsifier, &evidence) == test->finding;
}

static uint32_t find_overflowing_counter(const FaultTest *test)
{
    Search *search = search_of(test);
    const Obligation *counter = test->line.counter;
    bool overflows = !rests_on_guess(test, counter->value) && counter_total(search) > counter->allowed.high;
    return overflows ? counter->value : NO_INDEX;
}

static void note_progress(FaultTest *test)
{
    const Trial *trial = &search_of(test)->trial;
    if (trial_computed(trial, test->line.site) && trial->watched_range.low <= trial->watched_range.high)
        test->furthest = wide_max(test->furthest, wide_max(trial->watched_range.high, 1));
}

static uint32_t find_fault(void *context)
{
    FaultTest *test = context;
    const Trial *trial = &search_of(test)->trial;
    if (test->finding != NO_INDEX) note_progress(test);
    if (test->line.counter) return find_overflowing_counter(test);
    for (uint32_t i = 0; i < trial->events.count; i++)
        if (is_sought(test, trial->events.items[i])) return trial->events.items[i].site;
    return NO_INDEX;
}

static bool take_launch(FaultTest *test, const HostWorkload *workload)
{
    Search *search = search_of(test);
    HostLaunch launch = concrete_launch(test->join->arena, search->model, workload);
    RecordedLaunch made;
    if (!recorded_launch_read(search, &launch, &made)) return false;
    made.choice.with_edges = search->choice.with_edges;
    choice_copy(&search->choice, &made.choice);
    test->guessed = made.guessed;
    for (uint32_t i = 0; i < SPECIAL_INPUTS; i++)
        if (special_is_size(i) && host_workload_term(workload, test->launch->terms.of_input[i])->is_unknown)
            test->guessed |= search->influences->of_input[i];
    if (test->finding == NO_INDEX) return true;
    search->trial.watched = test->line.operand;
    if (test->line.counter) search->queue_bounds = test->line.counter->queue_bounds;
    entries_take(test->join->falsifier, test->finding);
    return true;
}

// The tensor that a pointer points into, if a large entry leads to the fault there; else NULL. It must hold what that
// entry selects, though no argument says how large it is.
static const HostTensor *indexed_table(const FaultTest *test, uint32_t pointer)
{
    const Search *search = search_of(test);
    const Input *input = model_input(search->model, pointer);
    if (test->finding == NO_INDEX || input->kind != SOURCE_POINTER || input->pointee == NO_INDEX) return NULL;
    const HostValue *value = launch_value_of(search->model, test->launch->call, pointer);
    BufferSet affected = search_influence(search, test->line.site)->affected;
    if (!value || value->tensor == NO_INDEX ||
        !(affected >> search->influences->buffer_of_region[input->pointee] & 1) ||
        !entries_are_large(test->join->falsifier, test->finding))
        return NULL;
    return &test->join->request->host->tensors.items[value->tensor];
}

// Takes the latest measurement of the launch.
static bool tables_suffice(const FaultTest *test, const HostWorkload *workload)
{
    const Model *model = search_of(test)->model;
    for (uint32_t i = SPECIAL_INPUTS; i < model->inputs.count; i++) {
        const HostTensor *table = indexed_table(test, i);
        const TermValue *elements = table ? host_workload_term(workload, table->elements) : NULL;
        const TermValue *bytes = table ? host_workload_term(workload, table->element_bytes) : NULL;
        if (elements && bytes &&
            bound_multiply(elements->exact, bytes->exact) <
                test->join->falsifier->workloads.extents[model_input(model, i)->pointee].high)
            return false;
    }
    return true;
}

static bool fails(void *context, HostWorkload *workload)
{
    FaultTest *test = context;
    Falsifier *falsifier = test->join->falsifier;
    uint32_t site;
    if (join_is_exhausted(test->join) || !take_launch(test, workload) ||
        judge_launch(&falsifier->search, QUICK_SAMPLES, find_fault, test, &site) != LAUNCH_FAILS)
        return false;
    FailingWorkload *failing = judge_keep_workload(falsifier, site);
    if (!tables_suffice(test, workload)) return false;
    test->failing = failing;
    test->failing->bytes = wide_max(test->failing->bytes, workload->memory);
    workload->memory = (uint64_t)wide_min(test->failing->bytes, INT64_MAX);
    return true;
}

static InputSet inputs_in_question(const FaultTest *test)
{
    const Search *search = search_of(test);
    InputSet inputs = test->finding == NO_INDEX ? 0 : search_influence(search, test->line.site)->steering;
    FOR_EACH (obligation, test->join->falsifier->obligations->list) {
        bool is_own =
            test->finding == NO_INDEX ? obligation_is_open(obligation) : obligation->finding == test->finding + 1;
        if (is_own)
            inputs |= search_influence(search, obligation->value)->steering |
                      search_guard_inputs(search, guards_at_uses(search->guards, obligation->value));
    }
    return inputs;
}

// An index bears on the fault through its size, and all the threads do on a counter.
static bool matters(const FaultTest *test, uint32_t input, InputSet in_question)
{
    const Search *search = search_of(test);
    if (input_is_passed(input))
        return input_is_integer(model_input(search->model, input)) && search_is_among(search, input, in_question);
    SpecialFamily indices = special_family(input) == FAMILY_GRID_SIZE ? FAMILY_BLOCK_INDEX : FAMILY_THREAD_INDEX;
    return test->line.counter || search_is_among(search, input, in_question) ||
           search_is_among(search, special_on_axis(indices, special_axis(input)), in_question);
}

HostGoal fault_test_goal(FaultTest *test)
{
    const Search *search = search_of(test);
    InputSet in_question = inputs_in_question(test);
    IndexList terms = {0};
    for (uint32_t i = 0; i < search->model->inputs.count; i++)
        if (test->launch->terms.of_input[i] != NO_TERM && matters(test, i, in_question))
            LIST_PUSH(test->join->arena, terms, test->launch->terms.of_input[i]);
    for (uint32_t i = SPECIAL_INPUTS; i < search->model->inputs.count; i++)
        if (indexed_table(test, i)) LIST_PUSH(test->join->arena, terms, indexed_table(test, i)->elements);
    return (HostGoal){fails,
                      test,
                      terms.items,
                      terms.count,
                      .needs_sound_launch = true,
                      .looks_past_wraps = test->looks_past_wraps,
                      .furthest = test->looks_past_wraps      ? HOST_ORDINARY
                                  : search->choice.with_edges ? HOST_EXTREME
                                                              : HOST_ODD};
}
