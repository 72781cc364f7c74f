// Replays witnesses, and keeps the gravest finding for each line.
#include "check/witness/falsify.h"

// A line that has a warning may have several sites, of which another gives an error.
enum { MAX_WITNESSES_PER_LINE = 4 };

static bool same_line(Location a, Location b)
{
    return a.source.line ? a.source.line == b.source.line && a.source.file == b.source.file : a.ptx_line == b.ptx_line;
}

static bool is_about_index(Rule rule)
{
    return rule == RULE_INDEX_OVERFLOW || rule == RULE_INDEX_TRUNCATION;
}

uint32_t findings_find(const Falsifier *falsifier, const Evidence *evidence)
{
    Location place = diagnose_place(evidence);
    Rule rule = diagnose_rule(evidence);
    for (uint32_t i = 0; i < falsifier->findings.count; i++) {
        // A later operation that wraps with the same line's narrowed value is the same fault.
        Rule known = falsifier->findings.items[i].rule;
        bool is_alike = known == rule || (is_about_index(known) && is_about_index(rule));
        if (is_alike && same_line(falsifier->lines.items[i].location, place)) return i;
    }
    return NO_INDEX;
}

bool findings_may_gain(const Falsifier *falsifier, const Evidence *evidence)
{
    uint32_t known = findings_find(falsifier, evidence);
    return known == NO_INDEX || (falsifier->findings.items[known].level != LEVEL_ERROR &&
                                 falsifier->lines.items[known].witnesses < MAX_WITNESSES_PER_LINE);
}

static bool is_broken(const Trial *trial, const Obligation *obligation)
{
    const Value *site = ssa_value(trial->ssa, obligation->value);
    const Shadowed *operand = &trial->values[site->arguments[obligation->argument]];
    if (site->is_counter) return false;
    if (obligation->demand == ALIGNED) return trial_event(trial, obligation->value) != NULL;
    return trial_computed(trial, obligation->value) &&
           (operand->cause || !range_contains(obligation->allowed, range_of_constant(operand->exact)));
}

// `row * cols * 4` wraps at a smaller launch than `row * cols` does, and so deserves a finding of its own.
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

// Gives a finding the obligations that have just been settled.
static void claim_settled(const Falsifier *falsifier, uint32_t finding)
{
    FOR_EACH (obligation, falsifier->obligations->list)
        if (obligation->is_settled && !obligation->finding && finding != NO_INDEX) obligation->finding = finding + 1;
}

void findings_settle(Falsifier *falsifier, const Evidence *evidence)
{
    Search *search = &falsifier->search;
    const Ssa *ssa = search->model->ssa;
    uint32_t site = evidence->event.site;
    bool *is_fed = ARENA_NEW(ssa->arena, bool, ssa->values.count);
    is_fed[evidence->culprit] = true;
    for (uint32_t v = evidence->culprit; v < ssa->values.count; v++)
        for (uint32_t i = 0; i < ssa_value(ssa, v)->argument_count; i++)
            is_fed[v] |= is_fed[ssa_value(ssa, v)->arguments[i]];
    Demand demand = ssa_value(ssa, site)->kind == VALUE_ACCESS ? ALIGNED
                    : evidence->event.divergence.exact < 0     ? NOT_TOO_SMALL
                                                               : NOT_TOO_LARGE;
    Location line = diagnose_location(ssa, site);
    for (uint32_t i = 0; i < falsifier->obligations->list.count; i++) {
        Obligation *other = &falsifier->obligations->list.items[i];
        if (!obligation_is_open(other) || other->demand != demand) continue;
        other->is_settled =
            other->value == site ||
            (is_fed[other->value] && is_broken(&search->trial, other) && !may_break_sooner(evidence, other)) ||
            (demand == ALIGNED && same_line(line, diagnose_location(ssa, other->value)));
        if (other->is_settled) search->is_wanted[other->value] = false;
    }
    search->is_wanted[site] = false;
    claim_settled(falsifier, findings_find(falsifier, evidence));
}

Evidence findings_evidence(Falsifier *falsifier, uint32_t site)
{
    Evidence evidence = diagnose_evidence(falsifier->arena, &falsifier->search, falsifier->obligations, site);
    evidence.memory = falsifier->memory;
    return evidence;
}

static bool is_graver(const Finding *finding, const Finding *other)
{
    // What host code does decides the level, even if the kernel alone fails sooner.
    if (!finding->host.witness != !other->host.witness) return finding->host.witness != NULL;
    if (finding->level != other->level) return finding->level > other->level;
    if (finding->host.reach != other->host.reach) return finding->host.reach > other->host.reach;
    return finding->strangeness < other->strangeness;
}

static void keep_finding(Falsifier *falsifier, Evidence *evidence, Finding *finding, Obligation *counter)
{
    uint32_t known = findings_find(falsifier, evidence);
    const Event *event = &evidence->event;
    uint32_t operand =
        counter ? counter->value : search_value(evidence->search, event->site)->arguments[event->divergence.source];
    FaultyLine line = {
        diagnose_place(evidence), 1, event->site, operand, search_copy_choice(evidence->search), counter};
    diagnose_finding(evidence, finding);
    claim_settled(falsifier, known == NO_INDEX ? falsifier->findings.count : known);
    falsifier->failed_replays -= falsifier->failed_replays > 0;
    if (known == NO_INDEX) {
        LIST_PUSH(falsifier->arena, falsifier->findings, *finding);
        LIST_PUSH(falsifier->search.model->ssa->arena, falsifier->lines, line);
        return;
    }
    line.witnesses = ++falsifier->lines.items[known].witnesses;
    if (!is_graver(finding, &falsifier->findings.items[known])) return;
    falsifier->findings.items[known] = *finding;
    falsifier->lines.items[known] = line;
}

bool findings_report(Falsifier *falsifier, uint32_t site, const Choice *overshooting, Grade grade)
{
    Search *search = &falsifier->search;
    Finding finding = {0};
    Choice smallest = search_copy_choice(search);
    search_take_choice(search, overshooting);
    if (!trial_event(&search->trial, site)) overshooting = &smallest;
    choice_copy(&search->choice, &smallest);
    unsigned unfinished = falsifier->unfinished_replays;
    if (!witness_confirm(falsifier, site, &finding.launch, &finding.effect)) {
        if (falsifier->unfinished_replays > unfinished) return false;
        choice_copy(&search->choice, overshooting);
        if (!witness_confirm(falsifier, site, &finding.launch, &finding.effect)) return false;
    }
    Choice shown = search_copy_choice(search);
    search_take_choice(search, overshooting);
    Evidence blamed = findings_evidence(falsifier, site);
    findings_settle(falsifier, &blamed);
    search_take_choice(search, &shown);
    Evidence evidence = findings_evidence(falsifier, site);
    evidence.culprit = blamed.culprit, evidence.is_given = blamed.is_given, evidence.is_narrowed = blamed.is_narrowed;
    evidence.grade = grade;
    keep_finding(falsifier, &evidence, &finding, NULL);
    return true;
}

bool findings_report_counter(Falsifier *falsifier, Obligation *obligation, uint32_t site, Grade grade)
{
    Finding finding = {0};
    if (site == NO_INDEX || !witness_confirm(falsifier, site, &finding.launch, &finding.effect)) return false;
    Evidence evidence = findings_evidence(falsifier, site);
    evidence.obligation = obligation;
    evidence.culprit = obligation->value;
    evidence.is_given = evidence.is_narrowed = false;
    evidence.grade = grade;
    obligation->is_settled = true;
    keep_finding(falsifier, &evidence, &finding, obligation);
    return true;
}

static bool line_has_error(const Falsifier *falsifier, Location line)
{
    for (uint32_t i = 0; i < falsifier->findings.count; i++)
        if (falsifier->findings.items[i].level == LEVEL_ERROR &&
            location_shares_line(falsifier->findings.items[i].location, line))
            return true;
    return false;
}

void findings_keep_only(Falsifier *falsifier, const bool *stays)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < falsifier->findings.count; i++) {
        FOR_EACH (obligation, falsifier->obligations->list)
            if (obligation->finding == i + 1) obligation->finding = stays[i] ? kept + 1 : 0;
        if (!stays[i]) continue;
        falsifier->findings.items[kept] = falsifier->findings.items[i];
        falsifier->lines.items[kept++] = falsifier->lines.items[i];
    }
    falsifier->findings.count = falsifier->lines.count = kept;
}

void findings_drop_side_issues(Falsifier *falsifier)
{
    bool *stays = ARENA_NEW(falsifier->search.model->ssa->arena, bool, falsifier->findings.count);
    for (uint32_t i = 0; i < falsifier->findings.count; i++) {
        const Finding *finding = &falsifier->findings.items[i];
        stays[i] = finding->rule != RULE_NEGATIVE_OFFSET || finding->level == LEVEL_ERROR ||
                   !line_has_error(falsifier, finding->location);
    }
    findings_keep_only(falsifier, stays);
}
