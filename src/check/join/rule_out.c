// Evaluates the kernel once more for each launch, with the host's terms in place of its inputs, and proves there what
// was left open. An obligation is the same in both evaluations if it makes the same demand of the same operand.
#include "check/join/launches.h"

// For all of a kernel's launches together.
enum { MAX_EVALUATIONS = 32, MAX_PROOF_STEPS = 400000, MAX_SOLVER_CALLS = 24 };

typedef struct {
    Join *join;
    Obligations *alone;
    Solver *solver;
    Arena *symbols;
    bool *is_candidate; // by obligation: each launch so far meets it, and that may still help
    bool *stays;        // by finding
    uint64_t steps;
    unsigned solver_calls;
} Exclusion;

// Its proof is needed to drop the finding: that accounts for it, or it is of that kind and on that line.
static bool belongs_to(const Exclusion *exclusion, const Obligation *obligation, uint32_t finding)
{
    const Falsifier *falsifier = exclusion->join->falsifier;
    const FaultyLine *line = &falsifier->lines.items[finding];
    if (obligation->is_proved) return false;
    if (obligation->finding == finding + 1 || obligation->value == line->site) return true;
    return (obligation->demand == ALIGNED) == (falsifier->findings.items[finding].rule == RULE_MISALIGNED_ACCESS) &&
           location_shares_line(diagnose_location(falsifier->search.model->ssa, obligation->value), line->location);
}

// While a finding stays, so does the verdict, and only the obligations of the other findings are worth a proof.
static bool may_help(const Exclusion *exclusion, const Obligation *obligation, bool may_prove_all)
{
    for (uint32_t i = 0; i < exclusion->join->falsifier->findings.count; i++) {
        if (!exclusion->stays[i] && belongs_to(exclusion, obligation, i)) return true;
        may_prove_all &= !exclusion->stays[i];
    }
    return may_prove_all && !exclusion->join->has_example;
}

static void give_up(Exclusion *exclusion, uint32_t failed)
{
    const Obligation *all = exclusion->alone->list.items;
    for (uint32_t i = 0; i < exclusion->join->falsifier->findings.count; i++)
        exclusion->stays[i] |= belongs_to(exclusion, &all[failed], i);
    exclusion->is_candidate[failed] = false;
    // The earlier ones go on, so that an undecided verdict names an obligation that did fail.
    for (uint32_t i = 0; i < exclusion->alone->list.count; i++)
        exclusion->is_candidate[i] = exclusion->is_candidate[i] && may_help(exclusion, &all[i], i < failed);
}

static bool prove(Exclusion *exclusion, Obligations *all, Obligation *obligation)
{
    const Prover *prover = all->symbolic->prover;
    uint64_t before = prover->steps;
    for (Effort effort = EFFORT_QUICK; effort <= EFFORT_FULL; effort++)
        if (!obligation->is_proved && exclusion->steps < MAX_PROOF_STEPS) obligation_prove(all, obligation, effort);
    exclusion->steps += prover->steps - before;
    if (obligation->is_proved || exclusion->solver_calls++ >= MAX_SOLVER_CALLS) return obligation->is_proved;
    // Z3 takes longest over what it cannot settle, so after one such claim it is asked no more.
    if (obligation_ask_solver(all, obligation, exclusion->solver, NULL) != CLAIM_HOLDS)
        exclusion->solver_calls = MAX_SOLVER_CALLS;
    return obligation->is_proved;
}

static bool holds_in(Exclusion *exclusion, Obligations *joined, const Obligation *wanted)
{
    FOR_EACH (obligation, joined->list)
        if (obligation->value == wanted->value && obligation->argument == wanted->argument &&
            obligation->demand == wanted->demand && !prove(exclusion, joined, obligation))
            return false;
    return true;
}

// Returns false if the launch proves nothing.
static bool try_launch(Exclusion *exclusion, const LaunchTerms *launch)
{
    const Symbolic *alone = exclusion->alone->symbolic;
    Symbolic symbolic = {exclusion->symbols, alone->model,      alone->ssa,      alone->guards,
                         alone->loops,       alone->with_edges, .launch = launch};
    symbolic_evaluate(&symbolic);
    if (symbolic.is_contradictory) return false;
    Obligations joined = obligations_find(&symbolic, exclusion->alone->influences);
    for (uint32_t i = 0; i < exclusion->alone->list.count; i++)
        if (exclusion->is_candidate[i] && !holds_in(exclusion, &joined, &exclusion->alone->list.items[i]))
            give_up(exclusion, i);
    return true;
}

static bool has_candidate(const Exclusion *exclusion)
{
    return memchr(exclusion->is_candidate, true, exclusion->alone->list.count) != NULL;
}

static bool has_own_obligation(const Exclusion *exclusion, uint32_t finding)
{
    FOR_EACH (obligation, exclusion->alone->list)
        if (obligation->finding == finding + 1) return true;
    return false;
}

// Once the kernel had a finding, its other obligations got only a quick proof.
static void choose_candidates(Exclusion *exclusion)
{
    const Falsifier *falsifier = exclusion->join->falsifier;
    for (uint32_t i = 0; i < falsifier->findings.count; i++) {
        const HostFinding *host = &falsifier->findings.items[i].host;
        exclusion->stays[i] = host->witness || host->reach == REACH_RECORDED || !has_own_obligation(exclusion, i) ||
                              (exclusion->join->has_example && falsifier->findings.items[i].level != LEVEL_ERROR);
    }
    const Prover *prover = exclusion->alone->symbolic->prover;
    uint64_t limit = prover->steps + MAX_PROOF_STEPS / 4;
    for (uint32_t i = 0; i < exclusion->alone->list.count; i++) {
        Obligation *obligation = &exclusion->alone->list.items[i];
        if (obligation->is_proved || !may_help(exclusion, obligation, true)) continue;
        if (falsifier->findings.count && !obligation->is_settled && prover->steps < limit)
            obligation_prove(exclusion->alone, obligation, EFFORT_FULL);
        exclusion->is_candidate[i] = !obligation->is_proved;
    }
}

static void lower_findings(const Exclusion *exclusion, const char *oddity)
{
    Finding *all = exclusion->join->falsifier->findings.items;
    for (uint32_t i = 0; i < exclusion->join->falsifier->findings.count; i++) {
        if (exclusion->stays[i]) continue;
        all[i].level = LEVEL_WARNING;
        all[i].oddity = oddity;
    }
}

// The search stops short once it has findings, so what is left open may hide a fault that they stand for.
static bool would_leave_undecided(const Exclusion *exclusion)
{
    uint32_t findings = exclusion->join->falsifier->findings.count;
    if (!findings || memchr(exclusion->stays, true, findings) || exclusion->alone->symbolic->with_edges) return false;
    for (uint32_t i = 0; i < exclusion->alone->list.count; i++)
        if (!exclusion->alone->list.items[i].is_proved && !exclusion->is_candidate[i]) return true;
    return false;
}

bool join_rule_out(Join *join, Solver *solver, Arena *symbols)
{
    Falsifier *falsifier = join->falsifier;
    const Ssa *ssa = falsifier->search.model->ssa;
    Obligations *alone = falsifier->obligations;
    if (ssa->unmodelled) return false;
    Exclusion exclusion = {join,
                           alone,
                           solver,
                           symbols,
                           ARENA_NEW(join->arena, bool, alone->list.count),
                           .stays = ARENA_NEW(join->arena, bool, falsifier->findings.count)};
    choose_candidates(&exclusion);
    for (uint32_t i = 0, evaluations = 0; i < join->launches.count && has_candidate(&exclusion); i++) {
        if (join->launches.items[i].first_alike != i || join_is_example(join, join->launches.items[i].call)) continue;
        if (evaluations++ == MAX_EVALUATIONS || !try_launch(&exclusion, &join->launches.items[i].terms)) return false;
    }
    if (!has_candidate(&exclusion)) return false;
    if (join->has_example || would_leave_undecided(&exclusion)) {
        lower_findings(&exclusion,
                       join->has_example
                           ? "each function that launches it, but for `main`, rules this out or wraps first itself"
                           : "its launches rule this out or wrap first themselves, but the kernel is not proved");
        return false;
    }
    for (uint32_t i = 0; i < alone->list.count; i++) alone->list.items[i].is_proved |= exclusion.is_candidate[i];
    findings_keep_only(falsifier, exclusion.stays);
    return true;
}
