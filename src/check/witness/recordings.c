// Looks for faults in the launches that were recorded, and then in the nearest larger ones of the same widths.
#include "check/witness/judge.h"

// Only a few launches are grown: the largest, and then those that set the kernel's flags otherwise.
enum { MOST_GROWN = 3 };
// A step multiplies the size by 4. Near a limit it falls to 2, 1.5 and so on, and the last is by 1 + 2^-3.
enum { LONGEST_STEP = 4, FINEST_STEP_BITS = 3, PRECISION_BITS = 6 };

typedef struct {
    Falsifier *falsifier;
    Search *search;
    const RecordedLaunch *recorded;
    bool is_grown;    // the search holds a larger launch, and not the recorded one
    bool takes_edges; // a value that only just passes its range fails too
    bool only_wanted; // of the sites: the others were proved, or are another build's to judge
    uint32_t site;    // at which the latest launch failed
} Judge;

static bool is_fault(const Judge *judge, const Event *event)
{
    const Search *search = judge->search;
    const Value *site = search_value(search, event->site);
    if (judge->falsifier->recorded_grades[event->site].host.launch) return false;
    if (judge->only_wanted && !search->is_wanted[event->site]) return false;
    if (site->kind != VALUE_ACCESS && event->divergence.exact >= 0)
        return judge->takes_edges || search_event_is_clear(search, event);
    // A guessed value is small, which may itself make an offset negative or odd.
    return !judge->is_grown && !(search_influence(search, event->site)->data & judge->recorded->guessed);
}

// The first fault of the latest run whose line may gain a finding, or NO_INDEX. Settles those that it passes over.
static uint32_t find_fault(void *context)
{
    const Judge *judge = context;
    const Trial *trial = &judge->search->trial;
    for (uint32_t i = 0; i < trial->events.count; i++) {
        if (!is_fault(judge, &trial->events.items[i])) continue;
        Evidence evidence = judge_evidence(judge->falsifier, trial->events.items[i].site);
        if (findings_may_gain(judge->falsifier, &evidence)) return evidence.event.site;
        findings_settle(judge->falsifier, &evidence);
    }
    return NO_INDEX;
}

static Judgement judge_recorded(Judge *judge)
{
    return judge_launch(judge->search, judge->is_grown ? QUICK_SAMPLES : ALL_SAMPLES, find_fault, judge, &judge->site);
}

// The grade is kept for the site, so that a witness from the general search gets it if replay accepts none here.
static void report(const Judge *judge, const Choice *overshooting, uint32_t lead, HostFinding host)
{
    Falsifier *falsifier = judge->falsifier;
    FailingWorkload *workload = judge_keep_workload(falsifier, judge->site);
    if (overshooting) workload->overshooting = *overshooting;
    workload->sizes = (FreeSizes){{{.variable = lead}}, lead != NO_INDEX};
    falsifier->recorded_grades[judge->site] = (Grade){workload, .host = host};
    report_workload(falsifier, NULL, falsifier->recorded_grades[judge->site]);
}

static void report_recorded_faults(Judge *judge)
{
    while (judge_recorded(judge) == LAUNCH_FAILS)
        report(judge, NULL, NO_INDEX, (HostFinding){.launch = judge->recorded->host, .reach = REACH_RECORDED});
}

static Judgement judge_size(Judge *judge, const Directions *all, const Direction *direction, Wide size)
{
    return direction_follow(all, direction, size) ? judge_recorded(judge) : LAUNCH_IMPOSSIBLE;
}

// The search holds a launch that clearly fails. Reports the smallest above `passing` that fails at all.
static void report_nearest(Judge *judge, const Directions *all, const Direction *direction, Wide passing, Wide failing)
{
    Search *search = judge->search;
    Choice overshooting = search_copy_choice(search), smallest = search_copy_choice(search);
    uint32_t site = judge->site;
    // A value that passes its range only at the edge of a type is no fault, so only a site that clearly fails counts.
    bool *wanted = search->is_wanted;
    search->is_wanted = ARENA_NEW(search->model->ssa->arena, bool, search->model->ssa->values.count);
    FOR_EACH (event, search->trial.events)
        search->is_wanted[event->site] = wanted[event->site] && search_event_is_clear(search, event);
    judge->takes_edges = true;
    while (failing - passing > wide_max(passing >> PRECISION_BITS, 1)) {
        Wide middle = search_probe_between(passing, failing);
        if (judge_size(judge, all, direction, middle) != LAUNCH_FAILS) {
            passing = middle;
            continue;
        }
        failing = middle, site = judge->site;
        choice_copy(&smallest, &search->choice);
    }
    judge->takes_edges = false;
    judge->site = site;
    search->is_wanted = wanted;
    search_take_choice(search, &smallest);
    double growth = (double)smallest.values[direction->lead] / (double)direction_start(all, direction);
    const char *name = summary_size_name(judge->falsifier->arena, &smallest, direction->lead);
    report(judge, &overshooting, direction->lead,
           (HostFinding){.launch = judge->recorded->host, REACH_GROWN, growth, name});
}

static bool has_open_obligation(const Falsifier *falsifier)
{
    FOR_EACH (obligation, falsifier->obligations->list)
        if (obligation_is_open(obligation) && obligation->demand == NOT_TOO_LARGE) return true;
    return false;
}

// How far a direction has been followed.
typedef struct {
    const Direction *direction;
    Wide passing;      // the largest size that is known to pass
    unsigned fineness; // 0 until a step was too long
} Walk;

static Wide next_size(const Walk *walk)
{
    Wide step =
        walk->fineness ? wide_max(walk->passing >> (walk->fineness - 1), 1) : (LONGEST_STEP - 1) * walk->passing;
    return wide_min(walk->passing + step, walk->direction->longest);
}

static void take_step(Judge *judge, const Directions *all, Walk *walk)
{
    Wide size = next_size(walk);
    switch (judge_size(judge, all, walk->direction, size)) {
    case LAUNCH_PASSES: walk->passing = size, walk->fineness += walk->fineness > 0; break;
    case LAUNCH_FAILS:
        // At the previous step a value may have been just past its range already.
        report_nearest(judge, all, walk->direction, wide_max(walk->passing / 2, direction_start(all, walk->direction)),
                       size);
        break;
    case LAUNCH_IMPOSSIBLE: walk->fineness++; break;
    }
}

// The one that has grown least goes on, so that each fault is met in the direction where it is nearest.
static Walk *next_walk(const Directions *all, Walk *walks)
{
    Walk *next = NULL;
    double least = 0;
    for (Walk *walk = walks; walk < walks + all->directions.count; walk++) {
        if (walk->direction->is_width || walk->passing >= walk->direction->longest ||
            walk->fineness > FINEST_STEP_BITS + 1)
            continue;
        double growth = (double)next_size(walk) / (double)direction_start(all, walk->direction);
        if (!next || growth < least) next = walk, least = growth;
    }
    return next;
}

static void follow_directions(Judge *judge, const Directions *all)
{
    Walk *walks = ARENA_NEW(judge->search->model->ssa->arena, Walk, all->directions.count);
    for (uint32_t i = 0; i < all->directions.count; i++)
        walks[i] = (Walk){&all->directions.items[i], .passing = direction_start(all, &all->directions.items[i])};
    for (Walk *walk; has_open_obligation(judge->falsifier) && (walk = next_walk(all, walks));)
        take_step(judge, all, walk);
}

static bool has_same_settings(const Workloads *workloads, const Choice *a, const Choice *b)
{
    for (uint32_t i = SPECIAL_INPUTS; i < a->model->inputs.count; i++)
        if (model_input(a->model, i)->matters && has_role(workloads, i, INPUT_SETTING) &&
            (a->values[i] == 0) != (b->values[i] == 0))
            return false;
    return true;
}

typedef struct {
    RecordedLaunch items[MOST_GROWN]; // the largest first
    uint32_t count;
} LargestLaunches;

static void keep_if_largest(const Workloads *workloads, LargestLaunches *largest, const RecordedLaunch *recorded)
{
    uint32_t at = 0;
    while (at < largest->count && !has_same_settings(workloads, &largest->items[at].choice, &recorded->choice)) at++;
    if (at == MOST_GROWN) at--;
    if (at < largest->count && largest->items[at].bytes >= recorded->bytes) return;
    largest->count += at == largest->count;
    for (; at && largest->items[at - 1].bytes < recorded->bytes; at--) largest->items[at] = largest->items[at - 1];
    largest->items[at] = *recorded;
}

static void grow_launches(Falsifier *falsifier, const LargestLaunches *largest)
{
    FOR_EACH (recorded, *largest) {
        if (!has_open_obligation(falsifier)) return;
        Judge judge = {falsifier, &falsifier->search, recorded, .is_grown = true, .only_wanted = true};
        Directions all = directions_find(&falsifier->workloads, recorded);
        if (recorded == largest->items) directions_restrict_workloads(&all);
        follow_directions(&judge, &all);
    }
}

// Takes the latest run. An assumption about what had to be guessed is not the launch's to break.
static void note_broken_assumption(Falsifier *falsifier, const RecordedLaunch *recorded)
{
    const Search *search = &falsifier->search;
    for (uint32_t v = 0; v < ssa_block(search->model->ssa, 0)->end && !falsifier->passed_over; v++) {
        const Value *value = search_value(search, v);
        if (value->kind != VALUE_ASSUME || search->trial.values[value->arguments[0]].exact ||
            search_influence(search, value->arguments[0])->data & recorded->guessed)
            continue;
        falsifier->passed_over = recorded->host;
        falsifier->broken_assumption = value->index;
    }
}

void falsify_recorded(Falsifier *falsifier, HostLaunchRefs launches, bool only_open)
{
    Search *search = &falsifier->search;
    const Ssa *ssa = search->model->ssa;
    Choice before = search_copy_choice(search);
    LargestLaunches largest = {0};
    prepare_to_grade(falsifier);
    falsify_want_open_sites(falsifier);
    falsifier->recorded_grades = ARENA_NEW(ssa->arena, Grade, ssa->values.count);
    FOR_EACH_POINTER (host, launches) {
        RecordedLaunch recorded;
        if (!recorded_launch_read(search, host, &recorded)) continue;
        Judge judge = {falsifier, search, &recorded, .takes_edges = true, .only_wanted = only_open};
        choice_copy(&search->choice, &recorded.choice);
        // A widened launch did not happen, and only shows the widths from which larger ones grow.
        if (!host->is_widened) report_recorded_faults(&judge);
        launch_run_sample(search, 0);
        note_broken_assumption(falsifier, &recorded);
        recorded.bytes = judge_bytes(falsifier);
        keep_if_largest(&falsifier->workloads, &largest, &recorded);
    }
    if (largest.count) falsifier->largest_recorded = largest.items[0];
    grow_launches(falsifier, &largest);
    choice_copy(&search->choice, &before);
}
