#include "check/hunt.h"

#include <string.h>

#include "analysis/plausible.h"
#include "check/witness.h"

enum { MAX_FAILED_REPLAYS = 6, MAX_UNFINISHED_REPLAYS = 2, MAX_ALIKE = 3, ROUND_ATTEMPTS = 4, NEGATIVE_ATTEMPTS = 24 };
// A line that has a warning may have several sites, of which another gives an error.
enum { MAX_WITNESSES_PER_LINE = 4 };

static bool same_line(Location a, Location b)
{
    return a.source.line ? a.source.line == b.source.line && a.source.file == b.source.file : a.ptx_line == b.ptx_line;
}

static uint32_t finding_for(const Hunt *hunt, const Evidence *evidence)
{
    Location place = diagnose_place(evidence);
    Rule rule = diagnose_rule(evidence);
    for (uint32_t i = 0; i < hunt->findings.count; i++) {
        // A later operation that wraps with the same line's narrowed value is the same fault.
        Rule known = hunt->findings.items[i].rule;
        bool is_alike = known == rule || (known <= RULE_INDEX_TRUNCATION && rule <= RULE_INDEX_TRUNCATION);
        if (is_alike && same_line(hunt->lines.items[i].location, place)) return i;
    }
    return NO_INDEX;
}

static bool is_worth_grading(const Hunt *hunt, const Evidence *evidence)
{
    uint32_t known = finding_for(hunt, evidence);
    return known == NO_INDEX || (hunt->findings.items[known].level != LEVEL_ERROR &&
                                 hunt->lines.items[known].witnesses < MAX_WITNESSES_PER_LINE);
}

static bool is_broken(const Trial *trial, const Obligation *obligation)
{
    const Value *site = ssa_value(trial->ssa, obligation->value);
    const Dual *operand = &trial->values[site->arguments[obligation->argument]];
    if (site->is_counter) return false;
    if (obligation->demand == ALIGNED) return trial_event(trial, obligation->value) != NULL;
    return trial_computed(trial, obligation->value) &&
           (operand->cause || !range_contains(obligation->allowed, range_of_constant(operand->exact)));
}

// A value that multiplies the site's further has a lower limit of its own, which deserves a finding.
static bool may_break_sooner(const Evidence *evidence, const Obligation *other)
{
    if (!evidence->obligation || other->demand != NOT_TOO_LARGE) return false;
    const Search *search = evidence->search;
    const Ssa *ssa = search->model->ssa;
    const Influence *of = search->influences->of_value;
    InputSet own = of[ssa_value(ssa, evidence->obligation->value)->arguments[evidence->obligation->argument]].data;
    if (of[ssa_value(ssa, other->value)->arguments[other->argument]].data & ~own) return true;
    Wide reach = symbolic_range(evidence->symbolic, evidence->obligation->subject).high;
    return symbolic_range(evidence->symbolic, other->subject).high / 2 >= reach;
}

// Settles the site's own obligation, and those on its line or fed by its culprit that the same launch breaks.
static void settle(Hunt *hunt, const Evidence *evidence)
{
    Search *search = &hunt->search;
    const Ssa *ssa = search->model->ssa;
    uint32_t site = evidence->event.site;
    bool *is_fed = ARENA_NEW(ssa->arena, bool, ssa->values.count);
    is_fed[evidence->culprit] = true;
    for (uint32_t v = evidence->culprit; v < ssa->values.count; v++)
        for (uint32_t i = 0; i < ssa_value(ssa, v)->argument_count; i++)
            is_fed[v] |= is_fed[ssa_value(ssa, v)->arguments[i]];
    Demand demand = ssa_value(ssa, site)->kind == VALUE_ACCESS ? ALIGNED
                    : evidence->event.parting.exact < 0        ? NOT_TOO_SMALL
                                                               : NOT_TOO_LARGE;
    Location line = diagnose_location(ssa, site);
    for (uint32_t i = 0; i < hunt->obligations->list.count; i++) {
        Obligation *other = &hunt->obligations->list.items[i];
        if (!obligation_is_open(other) || other->demand != demand) continue;
        other->is_settled =
            other->value == site ||
            (is_fed[other->value] && is_broken(&search->trial, other) && !may_break_sooner(evidence, other)) ||
            (demand == ALIGNED && same_line(line, diagnose_location(ssa, other->value)));
        if (other->is_settled) search->is_wanted[other->value] = false;
    }
    search->is_wanted[site] = false;
}

static Choice copy_of_choice(const Search *search)
{
    Choice copy = choice_create(search->model->ssa->arena, search->model);
    choice_copy(&copy, &search->choice);
    return copy;
}

static void take_choice(Search *search, const Choice *choice)
{
    choice_copy(&search->choice, choice);
    trial_run_chosen(&search->trial, &search->choice);
}

// A witness to come back to, if the search for a graver one fails.
typedef struct {
    Choice choice;
    uint32_t aims[MAX_AIMS], aim_count, watched;
} Bookmark;

static Bookmark bookmark(const Search *search)
{
    Bookmark mark = {copy_of_choice(search), .aim_count = search->aim_count, .watched = search->trial.watched};
    memcpy(mark.aims, search->aims, sizeof mark.aims);
    return mark;
}

static void go_back(Search *search, const Bookmark *mark)
{
    memcpy(search->aims, mark->aims, sizeof mark->aims);
    search->aim_count = mark->aim_count;
    search->trial.watched = mark->watched;
    take_choice(search, &mark->choice);
}

static Evidence gather_evidence(Hunt *hunt, uint32_t site)
{
    Evidence evidence = diagnose_evidence(hunt->arena, &hunt->search, hunt->obligations, site);
    evidence.memory = hunt->memory;
    return evidence;
}

static bool confirm(Hunt *hunt, uint32_t site, Finding *finding)
{
    return witness_confirm(hunt->arena, &hunt->search, site, &finding->launch, &finding->effect);
}

static bool is_graver(const Finding *finding, const Finding *other)
{
    return finding->level != other->level ? finding->level > other->level : finding->strangeness < other->strangeness;
}

static void keep_finding(Hunt *hunt, Evidence *evidence, Finding *finding)
{
    uint32_t known = finding_for(hunt, evidence);
    Location place = diagnose_place(evidence);
    diagnose_finding(evidence, finding);
    hunt->failed_replays -= hunt->failed_replays > 0;
    if (known == NO_INDEX) {
        LIST_PUSH(hunt->arena, hunt->findings, *finding);
        LIST_PUSH(hunt->search.model->ssa->arena, hunt->lines, (FaultyLine){place, 1});
        return;
    }
    hunt->lines.items[known].witnesses++;
    if (is_graver(finding, &hunt->findings.items[known])) hunt->findings.items[known] = *finding;
}

// Replays the search's launch, and keeps its finding. At the smallest launch a last small addition may be what crosses
// the line, so the overshooting one names the culprit. It stands in, too, where the other is too small to show in
// memory.
static bool report(Hunt *hunt, uint32_t site, const Choice *overshooting, const Evidence *grade)
{
    Search *search = &hunt->search;
    Finding finding = {0};
    Choice smallest = copy_of_choice(search);
    take_choice(search, overshooting);
    if (!trial_event(&search->trial, site)) overshooting = &smallest;
    choice_copy(&search->choice, &smallest);
    unsigned unfinished = search->unfinished_replays;
    if (!confirm(hunt, site, &finding)) {
        if (search->unfinished_replays > unfinished) return false;
        choice_copy(&search->choice, overshooting);
        if (!confirm(hunt, site, &finding)) return false;
    }
    Choice shown = copy_of_choice(search);
    take_choice(search, overshooting);
    Evidence blamed = gather_evidence(hunt, site);
    settle(hunt, &blamed);
    take_choice(search, &shown);
    Evidence evidence = gather_evidence(hunt, site);
    evidence.culprit = blamed.culprit, evidence.is_given = blamed.is_given, evidence.is_narrowed = blamed.is_narrowed;
    evidence.workload = grade->workload, evidence.oddity = grade->oddity;
    evidence.has_small_size = grade->has_small_size;
    keep_finding(hunt, &evidence, &finding);
    return true;
}

static bool report_counter(Hunt *hunt, Obligation *obligation, uint32_t site, const Evidence *grade)
{
    Finding finding = {0};
    if (site == NO_INDEX || !confirm(hunt, site, &finding)) return false;
    Evidence evidence = gather_evidence(hunt, site);
    evidence.obligation = obligation;
    evidence.culprit = obligation->value;
    evidence.is_given = evidence.is_narrowed = false;
    evidence.workload = grade->workload, evidence.oddity = grade->oddity;
    obligation->is_settled = true;
    keep_finding(hunt, &evidence, &finding);
    return true;
}

typedef enum { WORKLOAD_NONE, WORKLOAD_REPORTED, WORKLOAD_TOO_LONG } WorkloadResult;

static WorkloadResult report_workload(Hunt *hunt, Obligation *obligation, FailingWorkload *workload)
{
    Search *search = &hunt->search;
    Evidence grade = {.workload = workload};
    unsigned unfinished = search->unfinished_replays;
    // A kernel's next workload would be as long as the one that replay could not finish.
    if (hunt->has_long_workloads) return WORKLOAD_TOO_LONG;
    bool is_reported = ssa_value(search->model->ssa, obligation->value)->is_counter
                           ? report_counter(hunt, obligation, counter_show_wrap(search, obligation), &grade)
                           : report(hunt, workload->site, &workload->overshooting, &grade);
    if (is_reported) return WORKLOAD_REPORTED;
    hunt->has_long_workloads = search->unfinished_replays > unfinished;
    search->unfinished_replays = unfinished;
    return hunt->has_long_workloads ? WORKLOAD_TOO_LONG : WORKLOAD_NONE;
}

// Reports the wrap at the smallest ordinary workload that has it. Otherwise leaves the search with its witness, and
// gives the grade for that: why no such workload fails, or one that fails but is too long to replay.
static bool report_ordinary(Hunt *hunt, Obligation *obligation, uint32_t site, Evidence *grade)
{
    Search *search = &hunt->search;
    Bookmark odd = bookmark(search);
    FailingWorkload *workload = ARENA_NEW(search->model->ssa->arena, FailingWorkload, 1);
    *workload = (FailingWorkload){.smallest = copy_of_choice(search), .overshooting = copy_of_choice(search)};
    WorkloadResult result = WORKLOAD_NONE;
    for (int start = 0; start < 2 && result == WORKLOAD_NONE && !workload->has_grown; start++) {
        if (workload_find_failing(&hunt->workloads, obligation, site, start ? &odd.choice : NULL, workload)) {
            workload->is_witness = true;
            result = report_workload(hunt, obligation, workload);
        }
        if (result == WORKLOAD_REPORTED) return true;
        if (hunt->workloads.obstacle > grade->oddity) grade->oddity = hunt->workloads.obstacle;
        go_back(search, &odd);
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

static bool find_with_ordinary_sizes(Search *search, const Obligation *obligation, uint32_t site)
{
    Bookmark witness = bookmark(search);
    Range *limits = ARENA_NEW(search->model->ssa->arena, Range, choice_dial_count(&search->choice));
    bool has_size = false;
    for (uint32_t dial = 0; dial < choice_dial_count(&search->choice); dial++) {
        bool is_size = dial < search->model->inputs.count && search->roles->of_input[dial].role == INPUT_SIZE &&
                       !model_input(search->model, dial)->is_loaded &&
                       search->influences->of_input[dial] & search->influences->of_value[site].data;
        limits[dial] = (Range){is_size ? ORDINARY_SIZE : -RANGE_INFINITY, RANGE_INFINITY};
        has_size |= is_size;
    }
    if (!has_size) return true;
    search->choice.limits = limits;
    return find_again(search, obligation, site, &witness, NEGATIVE_ATTEMPTS);
}

// The one that a witness for a site breaks, which need not be the one that was aimed at.
static Obligation *obligation_of(const Hunt *hunt, const Event *event, Obligation *aimed_at)
{
    for (uint32_t i = 0; i < hunt->obligations->list.count; i++) {
        Obligation *obligation = &hunt->obligations->list.items[i];
        if (obligation->value == event->site && obligation->argument == event->parting.source &&
            obligation->demand == (event->parting.exact < 0 ? NOT_TOO_SMALL : NOT_TOO_LARGE))
            return obligation;
    }
    return aimed_at;
}

static bool report_gravest(Hunt *hunt, Obligation *aimed_at, const Evidence *first)
{
    Search *search = &hunt->search;
    uint32_t site = first->event.site;
    Obligation *obligation = obligation_of(hunt, &first->event, aimed_at);
    Evidence grade = {0};
    Rule rule = diagnose_rule(first);
    bool is_graded =
        search->choice.with_edges || level_is_stated(search, level_stated_inputs(search, first->symbolic), site);
    if (is_graded || rule == RULE_POINTER_TRUNCATION) {
        // Any witness will do.
    } else if (rule == RULE_MISALIGNED_ACCESS) {
        Bookmark witness = bookmark(search);
        search->choice.multiple_of = ROUND_INPUT;
        find_again(search, obligation, site, &witness, ROUND_ATTEMPTS);
    } else if (rule == RULE_NEGATIVE_OFFSET) {
        grade.has_small_size = !find_with_ordinary_sizes(search, obligation, site);
    } else if (report_ordinary(hunt, obligation, site, &grade)) {
        return true;
    }
    Choice overshooting = copy_of_choice(search);
    shrink_witness(search, site);
    return report(hunt, site, &overshooting, &grade);
}

// Most kernels have no witness, and so never need these.
static void prepare_to_grade(Hunt *hunt)
{
    Search *search = &hunt->search;
    if (search->roles) return;
    hunt->roles = roles_find(search->model, search->trial.loops, search->influences);
    search->roles = &hunt->roles;
    hunt->workloads = workloads_create(search);
}

// Returns whether it settled anything.
static bool pursue(Hunt *hunt, Obligation *obligation, unsigned attempt, const Wide *seed)
{
    Search *search = &hunt->search;
    search->choice.multiple_of = 1;
    search->choice.limits = NULL;
    search->allows_negatives = true;
    uint32_t site = search_attempt(search, obligation, attempt, seed);
    if (site == NO_INDEX) return false;
    prepare_to_grade(hunt);
    bool is_reported = true;
    if (ssa_value(search->model->ssa, obligation->value)->is_counter) {
        Evidence grade = {0};
        is_reported = (!search->choice.with_edges && report_ordinary(hunt, obligation, site, &grade)) ||
                      report_counter(hunt, obligation, site, &grade);
    } else {
        Evidence first = gather_evidence(hunt, site);
        if (is_worth_grading(hunt, &first))
            is_reported = report_gravest(hunt, obligation, &first);
        else
            settle(hunt, &first);
    }
    hunt->failed_replays += !is_reported;
    return is_reported;
}

static bool is_worth_trying(const Hunt *hunt, const Obligation *obligation)
{
    return obligation_is_open(obligation) && !obligation->ambiguity && hunt->failed_replays < MAX_FAILED_REPLAYS &&
           hunt->search.unfinished_replays < MAX_UNFINISHED_REPLAYS;
}

// Unrolling and inlining repeat an expression. A few of the copies, other ones at each attempt, stand for all.
static bool stands_for_its_copies(const Hunt *hunt, uint32_t index, unsigned attempt)
{
    const Ssa *ssa = hunt->search.model->ssa;
    const Obligation *all = hunt->obligations->list.items;
    const Value *own = ssa_value(ssa, all[index].value);
    uint32_t before = 0, copies = 0;
    for (uint32_t i = 0; own->shown_at && own->shown_at->place.line && i < hunt->obligations->list.count; i++) {
        const Value *other = ssa_value(ssa, all[i].value);
        if (!obligation_is_open(&all[i]) || all[i].demand != all[index].demand || !other->shown_at ||
            other->operation.op != own->operation.op)
            continue;
        if (other->shown_at->place.line != own->shown_at->place.line ||
            other->shown_at->place.column != own->shown_at->place.column)
            continue;
        copies++;
        before += i < index;
    }
    return copies <= MAX_ALIKE || (before + attempt) % (copies / MAX_ALIKE + 1) == 0;
}

void hunt_obligations(Hunt *hunt, unsigned first_attempt, unsigned end_attempt, uint64_t work)
{
    uint64_t limit = hunt->search.trial.work + work;
    const Ssa *ssa = hunt->search.model->ssa;
    // A float that is too large goes wrong where it is converted, though its users have the obligations.
    for (uint32_t v = 0; v < ssa->values.count; v++)
        hunt->search.is_wanted[v] = value_converts_float(ssa_value(ssa, v));
    for (uint32_t i = 0; i < hunt->obligations->list.count; i++)
        hunt->search.is_wanted[hunt->obligations->list.items[i].value] |=
            obligation_is_open(&hunt->obligations->list.items[i]);
    for (unsigned attempt = first_attempt; attempt < end_attempt; attempt++)
        for (uint32_t i = 0; i < hunt->obligations->list.count && hunt->search.trial.work < limit; i++) {
            Obligation *obligation = &hunt->obligations->list.items[i];
            if (!is_worth_trying(hunt, obligation)) continue;
            uint64_t before = hunt->search.trial.work;
            hunt->search.trial.work += hunt->obligations->list.count / 4;
            if (stands_for_its_copies(hunt, i, attempt) && pursue(hunt, obligation, attempt, NULL))
                limit += hunt->search.trial.work - before;
        }
}

void hunt_from_seed(Hunt *hunt, Obligation *obligation, const Wide *seed)
{
    for (unsigned attempt = 0; attempt < 2 && is_worth_trying(hunt, obligation); attempt++)
        pursue(hunt, obligation, attempt, seed);
}

static bool line_has_error(const Hunt *hunt, Location line)
{
    for (uint32_t i = 0; i < hunt->findings.count; i++)
        if (hunt->findings.items[i].level == LEVEL_ERROR &&
            location_shares_line(hunt->findings.items[i].location, line))
            return true;
    return false;
}

void hunt_drop_side_issues(Hunt *hunt)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < hunt->findings.count; i++) {
        const Finding *finding = &hunt->findings.items[i];
        if (finding->rule != RULE_NEGATIVE_OFFSET || finding->level == LEVEL_ERROR ||
            !line_has_error(hunt, finding->location))
            hunt->findings.items[kept++] = *finding;
    }
    hunt->findings.count = hunt->lines.count = kept;
}
