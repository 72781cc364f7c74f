#include "check/hunt.h"

#include <string.h>

#include "analysis/plausible.h"
#include "check/witness.h"

// More findings than this in one kernel tell its author nothing new, unless they are graver.
enum { MAX_FINDINGS = 4, MAX_FAILED_REPLAYS = 6, MAX_UNFINISHED_REPLAYS = 2, MAX_ALIKE = 3, GRAVER_ATTEMPTS = 4 };

static int gravest_level(const Hunt *hunt)
{
    int level = -1;
    for (uint32_t i = 0; i < hunt->findings.count; i++)
        if ((int)hunt->findings.items[i].level > level) level = (int)hunt->findings.items[i].level;
    return level;
}

static bool has_negative_offset(const Hunt *hunt)
{
    for (uint32_t i = 0; i < hunt->findings.count; i++)
        if (hunt->findings.items[i].rule == RULE_NEGATIVE_OFFSET) return true;
    return false;
}

bool hunt_could_gain(const Hunt *hunt, const Obligation *obligation)
{
    int gravest = gravest_level(hunt);
    if (gravest != LEVEL_WARNING) return gravest < LEVEL_WARNING;
    const Value *site = ssa_value(hunt->search.model->ssa, obligation->value);
    return obligation->demand != NOT_TOO_LARGE || site->is_counter ||
           wrap_meets_wide_input(&hunt->search, obligation->value, site->arguments[obligation->argument]);
}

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
        if (is_alike && same_line(hunt->places.items[i], place)) return i;
    }
    return NO_INDEX;
}

// Whether it could make an error of the warning that its line already has.
static bool may_be_graver(const Hunt *hunt, const Evidence *evidence)
{
    const Value *site = ssa_value(hunt->search.model->ssa, evidence->event.site);
    return hunt->findings.items[finding_for(hunt, evidence)].level == LEVEL_WARNING &&
           evidence->event.parting.exact > 0 && site->kind == VALUE_PURE &&
           wrap_meets_wide_input(&hunt->search, evidence->event.site, site->arguments[evidence->event.parting.source]);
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
    is_fed[evidence->culprit] = !wrap_is_graver_on_modest_grid(search, site, evidence->event.parting.source);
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

static bool confirm(Hunt *hunt, uint32_t site, Finding *finding)
{
    Search *search = &hunt->search;
    Choice found = choice_create(search->model->ssa->arena, search->model);
    choice_copy(&found, &search->choice);
    shrink_witness(search, site);
    if (witness_confirm(hunt->arena, search, site, &finding->launch, &finding->effect)) return true;
    // The smallest launch at which a branch goes the other way may be too small for memory to show it.
    choice_copy(&search->choice, &found);
    return witness_confirm(hunt->arena, search, site, &finding->launch, &finding->effect);
}

// Looks for the same fault under a restriction that would make it an error, and keeps that launch if there is one.
static void prefer_graver_launch(Search *search, const Obligation *obligation)
{
    uint32_t site = obligation->value;
    bool is_alignment = obligation->demand == ALIGNED;
    if (is_alignment ? search->choice.multiple_of > 1
                     : !wrap_is_graver_on_modest_grid(search, site, obligation->argument))
        return;
    Choice found = choice_create(search->model->ssa->arena, search->model);
    uint32_t aims[MAX_AIMS], aim_count = search->aim_count;
    memcpy(aims, search->aims, sizeof aims);
    choice_copy(&found, &search->choice);
    if (is_alignment)
        search->choice.multiple_of = ROUND_INPUT;
    else
        search->choice.max_threads = MODEST_GRID_THREADS;
    for (unsigned attempt = 0; attempt < GRAVER_ATTEMPTS; attempt++)
        if (search_attempt(search, obligation, attempt, NULL) == site) return;
    memcpy(search->aims, aims, sizeof aims);
    search->aim_count = aim_count;
    choice_copy(&search->choice, &found);
    trial_run_chosen(&search->trial, &search->choice);
}

static void keep_finding(Hunt *hunt, Evidence *evidence, Finding *finding)
{
    uint32_t known = finding_for(hunt, evidence);
    Location place = diagnose_place(evidence);
    diagnose_finding(evidence, finding);
    if (known == NO_INDEX) {
        LIST_PUSH(hunt->arena, hunt->findings, *finding);
        LIST_PUSH(hunt->search.model->ssa->arena, hunt->places, place);
    } else if (finding->level > hunt->findings.items[known].level) {
        hunt->findings.items[known] = *finding;
    }
}

// The launch is not shrunk, since a smaller one would not take the counter that far.
static void report_counter(Hunt *hunt, Obligation *obligation, uint32_t site)
{
    Search *search = &hunt->search;
    Finding finding = {0};
    if (!witness_confirm(hunt->arena, search, site, &finding.launch, &finding.effect)) {
        hunt->failed_replays++;
        return;
    }
    Evidence evidence = diagnose_evidence(hunt->arena, search, hunt->obligations, site);
    evidence.obligation = obligation;
    evidence.culprit = obligation->value;
    evidence.is_given = evidence.is_narrowed = false;
    obligation->is_settled = true;
    keep_finding(hunt, &evidence, &finding);
}

static void pursue(Hunt *hunt, Obligation *obligation, unsigned attempt, const Wide *seed)
{
    Search *search = &hunt->search;
    Arena *working = search->model->ssa->arena;
    uint32_t site = search_attempt(search, obligation, attempt, seed);
    if (site == NO_INDEX) return;
    if (ssa_value(search->model->ssa, obligation->value)->is_counter) {
        report_counter(hunt, obligation, site);
        return;
    }
    if (site == obligation->value) prefer_graver_launch(search, obligation);
    Evidence first = diagnose_evidence(hunt->arena, search, hunt->obligations, site);
    bool needs_huge_grid = wrap_needs_huge_grid(search, site);
    if (finding_for(hunt, &first) != NO_INDEX && (needs_huge_grid || !may_be_graver(hunt, &first))) {
        settle(hunt, &first);
        return;
    }
    Choice overshooting = choice_create(working, search->model), shown = choice_create(working, search->model);
    choice_copy(&overshooting, &search->choice);
    Finding finding = {0};
    if (!confirm(hunt, site, &finding)) {
        hunt->failed_replays++;
        return;
    }
    choice_copy(&shown, &search->choice);
    choice_copy(&search->choice, &overshooting);
    trial_run_chosen(&search->trial, &search->choice);
    settle(hunt, &first);
    choice_copy(&search->choice, &shown);
    trial_run_chosen(&search->trial, &search->choice);
    Evidence evidence = diagnose_evidence(hunt->arena, search, hunt->obligations, site);
    // At the smallest launch a last small addition may be what crosses the line; the larger shows the real culprit.
    if (needs_huge_grid == wrap_needs_huge_grid(search, site))
        evidence.culprit = first.culprit, evidence.is_given = first.is_given, evidence.is_narrowed = first.is_narrowed;
    keep_finding(hunt, &evidence, &finding);
}

static bool is_worth_trying(const Hunt *hunt, const Obligation *obligation)
{
    return obligation_is_open(obligation) && !obligation->ambiguity && hunt->failed_replays < MAX_FAILED_REPLAYS &&
           hunt->search.unfinished_replays < MAX_UNFINISHED_REPLAYS &&
           (hunt->findings.count < MAX_FINDINGS || hunt_could_gain(hunt, obligation));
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
            if (!is_worth_trying(hunt, obligation) ||
                (first_attempt && hunt->findings.count && !hunt_could_gain(hunt, obligation)))
                continue;
            hunt->search.trial.work += hunt->obligations->list.count / 4;
            if (!stands_for_its_copies(hunt, i, attempt)) continue;
            // With warnings enough, only a launch that would make an error is of interest.
            bool wants_error = hunt->findings.count >= (first_attempt ? 1 : MAX_FINDINGS);
            hunt->search.choice.multiple_of = wants_error && obligation->demand == ALIGNED ? ROUND_INPUT : 1;
            hunt->search.choice.max_threads = wants_error && attempt % 2 ? MODEST_GRID_THREADS : 0;
            hunt->search.allows_negatives = !wants_error || (attempt % 2 == 0 && !has_negative_offset(hunt));
            pursue(hunt, obligation, attempt, NULL);
        }
}

void hunt_from_seed(Hunt *hunt, Obligation *obligation, const Wide *seed)
{
    for (unsigned attempt = 0; attempt < 2 && is_worth_trying(hunt, obligation); attempt++) {
        hunt->search.choice.multiple_of = 1;
        hunt->search.choice.max_threads = 0;
        pursue(hunt, obligation, attempt, seed);
    }
}
