// The order in which a kernel is decided: cheap proofs, a short search, dearer proofs, a longer search, and Z3.
#include "check/check.h"

#include <stdlib.h>
#include <string.h>

#include "check/join/join.h"
#include "check/passes.h"
#include "check/prove/suggest.h"
#include "check/witness/falsify.h"

// Budgets count steps, so that a result is the same on any machine. Those for work grow with the kernel's length.
enum {
    SHORT_ATTEMPTS = 3,
    BASE_WORK = 100000,
    WORK_PER_INSTRUCTION = 500,
    LONGEST_COUNTED = 4000, // beyond which a kernel only repeats itself, unrolled
    BASE_PROOF_STEPS = 50000,
    PROOF_STEPS_PER_INSTRUCTION = 100,
    MAX_FAILED_PROOFS = 6,
    MAX_SOLVER_CALLS = 12,
};

typedef struct {
    Arena *results;
    Arena kernel, scratch, symbols, joined_symbols;
    Solver solver;
    PreparedKernel prepared;
    Guards guards;
    Loops loops;
    Influences influences;
    Symbolic symbolic;
    Obligations obligations;
    Falsifier falsifier;
    uint64_t length; // in instructions
} Checker;

static const char *reason_to_skip(const Ssa *ssa)
{
    bool returns = false;
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (value->kind == VALUE_ACCESS || (value->kind == VALUE_OBSERVED && value->constant == OBSERVER_COORDINATE))
            return NULL;
    }
    for (uint32_t b = 0; b < ssa->blocks.count; b++) returns |= ssa_block(ssa, b)->ending == END_EXIT;
    if (!returns) return "its body only traps on this target";
    return ssa->unmodelled ? NULL : "its body is empty on this target, or makes no access to memory";
}

static void find_obligations(Checker *checker, bool with_edges)
{
    checker->symbolic = (Symbolic){&checker->symbols, &checker->prepared.model, &checker->prepared.ssa,
                                   &checker->guards,  &checker->loops,          .with_edges = with_edges};
    symbolic_evaluate(&checker->symbolic);
    checker->obligations = obligations_find(&checker->symbolic, &checker->influences);
    checker->falsifier.search.choice.with_edges = with_edges;
}

static void prove_obligations(Checker *checker, Effort effort, unsigned max_failures)
{
    const Prover *prover = checker->symbolic.prover;
    uint64_t limit = prover->steps + BASE_PROOF_STEPS + PROOF_STEPS_PER_INSTRUCTION * checker->length;
    for (uint32_t i = 0, failures = 0;
         i < checker->obligations.list.count && failures < max_failures && prover->steps < limit; i++) {
        Obligation *obligation = &checker->obligations.list.items[i];
        if (!obligation_is_open(obligation)) continue;
        obligation_prove(&checker->obligations, obligation, effort);
        failures += !obligation->is_proved;
    }
}

// One claim that Z3 cannot settle leaves the kernel undecided, so it is asked no more.
static void ask_solver(Checker *checker)
{
    const Model *model = &checker->prepared.model;
    Wide *seed = ARENA_NEW(&checker->kernel, Wide, model->inputs.count);
    for (uint32_t i = 0, calls = 0; i < checker->obligations.list.count && calls < MAX_SOLVER_CALLS; i++) {
        Obligation *obligation = &checker->obligations.list.items[i];
        if (!obligation_is_open(obligation)) continue;
        // A mask that the prover left open does cut something, and a launch that shows it would prove no fault.
        if (obligation->ambiguity == AMBIGUOUS_MASK) return;
        for (uint32_t k = 0; k < model->inputs.count; k++) seed[k] = RANGE_INFINITY;
        calls++;
        Answer answer = obligation_ask_solver(&checker->obligations, obligation, &checker->solver, seed);
        if (answer == CLAIM_MAY_FAIL) falsify_from_seed(&checker->falsifier, obligation, seed);
        if (answer != CLAIM_HOLDS) return;
    }
}

static void decide(Checker *checker, const CheckRequest *request)
{
    uint64_t work = BASE_WORK + WORK_PER_INSTRUCTION * (uint64_t)wide_min(checker->length, LONGEST_COUNTED);
    prove_obligations(checker, EFFORT_QUICK, UINT32_MAX);
    if (request->only_proves) {
        prove_obligations(checker, EFFORT_FULL, 1);
        return;
    }
    if (request->launches.count)
        falsify_recorded(&checker->falsifier, request->launches, request->checks_only_alignment);
    falsify_obligations(&checker->falsifier, 0, SHORT_ATTEMPTS, work);
    if (!checker->falsifier.findings.count) prove_obligations(checker, EFFORT_FULL, MAX_FAILED_PROOFS);
    falsify_obligations(&checker->falsifier, SHORT_ATTEMPTS, SEARCH_ATTEMPTS,
                        checker->falsifier.findings.count ? work / 4 : work);
    if (!checker->falsifier.findings.count) ask_solver(checker);
}

static Location keep_location(Checker *checker, Location location)
{
    if (location.source.file) location.source.file = arena_format(checker->results, "%s", location.source.file);
    return location;
}

static const char *reason_for(const Checker *checker, const Obligation *obligation)
{
    static const char *const AMBIGUITIES[] = {
        [AMBIGUOUS_MASK] = "a mask may be the programmer's or a cast, and only the source can tell",
        [AMBIGUOUS_FIELD] = "dropping upper bits may take a field or cut an index short; a mask would say which",
        [AMBIGUOUS_HALVES] = "a low half may be joined to its upper half with its sign, and only the source can tell",
        [AMBIGUOUS_RING] = "a value wraps before its remainder is taken, which may or may not be meant",
        [AMBIGUOUS_SIGN] = "a stored value fits only if its type is unsigned, and the type is not known",
        [AMBIGUOUS_BITS] = "a value may wrap before an instruction takes it as bits, which may or may not be meant"};
    static const char *const DEMANDS[] = {
        [NOT_TOO_LARGE] = "an index could not be shown to fit, and no launch was found that breaks it",
        [NOT_TOO_SMALL] =
            "an index could not be shown to stay in range from below, and no launch was found that breaks it",
        [ALIGNED] = "an access could not be shown to be aligned, and no launch was found that misaligns it"};
    if (obligation->ambiguity) return AMBIGUITIES[obligation->ambiguity];
    const char *unusable = model_unusable_assumption(checker->results, &checker->prepared.model);
    if (unusable) return unusable;
    if (ssa_value(&checker->prepared.ssa, obligation->value)->is_counter)
        return "an atomic counter could not be shown to fit, and no launch was found that makes it wrap";
    return DEMANDS[obligation->demand];
}

static void give_verdict(Checker *checker, KernelResult *result)
{
    const Ssa *ssa = &checker->prepared.ssa;
    result->verdict = checker->falsifier.findings.count ? VERDICT_FINDING : VERDICT_PROVED;
    for (uint32_t i = 0; i < checker->obligations.list.count; i++) {
        const Obligation *obligation = &checker->obligations.list.items[i];
        result->has_open_wrap |=
            !obligation->is_proved && obligation->demand != ALIGNED && !checker->prepared.model.has_stray_access;
        if (obligation->is_proved || result->verdict != VERDICT_PROVED) continue;
        result->verdict = VERDICT_UNDECIDED;
        result->reason = reason_for(checker, obligation);
        result->undecided_at = keep_location(checker, diagnose_location(ssa, obligation->value));
    }
    if (result->verdict == VERDICT_UNDECIDED && !ssa->unmodelled)
        result->settled_by = suggest_for_undecided(checker->results, &checker->obligations);
    if (result->verdict == VERDICT_FINDING || !ssa->unmodelled) return;
    result->verdict = VERDICT_UNDECIDED;
    result->reason = arena_format(checker->results, "%s", ssa->unmodelled);
    result->undecided_at =
        ssa->unmodelled_at ? keep_location(checker, instruction_location(ssa->unmodelled_at)) : (Location){0};
}

static void list_deliberate_wraps(Checker *checker, KernelResult *result)
{
    enum { MAX_LISTED = 64 };
    const Ssa *ssa = &checker->prepared.ssa;
    LIST(Location) places = {0};
    for (uint32_t v = ssa->first_computed; v < ssa->values.count && places.count < MAX_LISTED; v++) {
        if (!ssa_value(ssa, v)->is_deliberate || !checker->symbolic.symbols[v].may_wrap) continue;
        Location place = diagnose_location(ssa, v);
        bool is_new = true;
        for (uint32_t i = 0; place.source.file && i < places.count; i++)
            is_new &=
                places.items[i].source.line != place.source.line || places.items[i].source.file != place.source.file;
        if (is_new) LIST_PUSH(checker->results, places, place);
    }
    for (uint32_t i = 0; i < places.count; i++) places.items[i] = keep_location(checker, places.items[i]);
    result->deliberate_wraps = places.items;
    result->deliberate_wrap_count = places.count;
}

static bool lacks_a_multiple(const Model *model)
{
    FOR_EACH (input, model->inputs)
        if (input->multiple_of > 1 &&
            wide_ceiling_divide(input->full_range.low, input->multiple_of) * input->multiple_of >
                input->full_range.high)
            return true;
    return false;
}

static bool assumptions_can_hold(Checker *checker, const CheckRequest *request, Error *error)
{
    if (!request->assumption_count || search_meets_assumptions(&checker->falsifier.search)) return true;
    find_obligations(checker, true);
    Claim nothing_runs = {.guard = checker->guards.of_block[0], .allowed = {1, 1}};
    bool is_contradictory = lacks_a_multiple(&checker->prepared.model);
    const Ssa *ssa = &checker->prepared.ssa;
    for (uint32_t v = 0; v < ssa_block(ssa, 0)->end; v++)
        is_contradictory |=
            ssa_value(ssa, v)->kind == VALUE_ASSUME && value_is_constant(ssa_argument(ssa, ssa_value(ssa, v), 0), 0);
    if (!is_contradictory && solver_decide(&checker->solver, &checker->symbolic, &nothing_runs, NULL) != CLAIM_HOLDS)
        return true;
    const char *origins = request->assumptions[0].origin;
    for (uint32_t i = 1; i < request->assumption_count; i++)
        origins = arena_format(&checker->kernel, "%s and %s", origins, request->assumptions[i].origin);
    return error_set(
        error,
        "%s: no launch meets %s; the conditions contradict each other, the parameters' types or the hardware's limits",
        origins, request->assumption_count > 1 ? "these assumptions" : "this assumption");
}

static int compare_findings(const void *left, const void *right)
{
    const Finding *a = left, *b = right;
    if (a->level != b->level) return a->level > b->level ? -1 : 1;
    if (a->level == LEVEL_ERROR && a->workload_bytes != b->workload_bytes)
        return a->workload_bytes < b->workload_bytes ? -1 : 1;
    if (a->strangeness != b->strangeness) return a->strangeness < b->strangeness ? -1 : 1;
    if (a->location.ptx_line != b->location.ptx_line) return a->location.ptx_line < b->location.ptx_line ? -1 : 1;
    return (int)a->rule - (int)b->rule;
}

void check_sort_findings(KernelResult *result)
{
    if (result->finding_count) qsort(result->findings, result->finding_count, sizeof(Finding), compare_findings);
}

// A launch that the assumptions state is the user's word, whatever the host code does.
static CallSites join_unless_stated(Checker *checker, const CheckRequest *request)
{
    if (!request->host || level_stated_inputs(&checker->falsifier.search, &checker->symbolic)) return (CallSites){0};
    return join_host(&checker->falsifier, request, &checker->solver, &checker->joined_symbols);
}

// A value that only just passes its range is a note, unless the assumptions state that very launch.
static void check_edges(Checker *checker, const CheckRequest *request, KernelResult *result)
{
    Falsifier *falsifier = &checker->falsifier;
    InputSet stated = level_stated_inputs(&falsifier->search, &checker->symbolic);
    uint32_t known = falsifier->findings.count;
    bool wants_notes = request->wants_notes && !known;
    if (!wants_notes && !stated) return;
    find_obligations(checker, true);
    for (uint32_t i = 0; i < checker->obligations.list.count && !wants_notes; i++)
        checker->obligations.list.items[i].is_proved =
            !level_is_stated(&falsifier->search, stated, checker->obligations.list.items[i].value);
    prove_obligations(checker, EFFORT_QUICK, UINT32_MAX);
    falsify_obligations(falsifier, 0, SHORT_ATTEMPTS, BASE_WORK);
    // `n + 255` wraps only for the last 255 values of n. Growing by factors steps over those, and Z3 does not.
    if (!falsifier->findings.count) ask_solver(checker);
    if (falsifier->findings.count) join_unless_stated(checker, request);
    // The kernel's own witnesses are then those that the launches were shown to rule out.
    if (result->launch_site_count) join_drop_unreached(falsifier);
    for (uint32_t i = known; i < falsifier->findings.count; i++)
        if (falsifier->findings.items[i].level > LEVEL_NOTE) result->verdict = VERDICT_FINDING;
}

static bool check_prepared(Checker *checker, const CheckRequest *request, KernelResult *result, Error *error)
{
    Model *model = &checker->prepared.model;
    for (uint32_t f = 0; f < checker->prepared.program.function_count; f++)
        checker->length += checker->prepared.program.functions[f].instruction_count;
    checker->guards = guards_find(model->ssa);
    checker->loops = loops_find(model->ssa);
    checker->influences = influences_find(model);
    checker->falsifier =
        (Falsifier){.arena = checker->results, .obligations = &checker->obligations, .memory = request->memory};
    search_create(&checker->falsifier.search, model, &checker->guards, &checker->loops, &checker->influences);
    if (!assumptions_can_hold(checker, request, error)) return false;
    result->reason = reason_to_skip(model->ssa);
    if (result->reason) {
        result->verdict = VERDICT_SKIPPED;
        return true;
    }
    find_obligations(checker, false);
    for (uint32_t i = 0; request->checks_only_alignment && i < checker->obligations.list.count; i++)
        checker->obligations.list.items[i].is_proved = checker->obligations.list.items[i].demand != ALIGNED;
    decide(checker, request);
    CallSites sites = join_unless_stated(checker, request);
    if (request->dump_after && strcmp(request->dump_after, LAST_PASS) == 0) {
        model_print(request->dump, model);
        obligations_print(request->dump, &checker->obligations);
    }
    give_verdict(checker, result);
    result->launch_sites = sites.items;
    result->launch_site_count = sites.count;
    list_deliberate_wraps(checker, result);
    if (!request->checks_only_alignment) check_edges(checker, request, result);
    findings_drop_side_issues(&checker->falsifier);
    result->findings = checker->falsifier.findings.items;
    result->finding_count = checker->falsifier.findings.count;
    result->passed_over = checker->falsifier.passed_over;
    result->broken_assumption = checker->falsifier.broken_assumption;
    result->wants_types = model->wants_types;
    check_sort_findings(result);
    return true;
}

static bool check_within_memory(Checker *checker, const CheckRequest *request, KernelResult *result, Error *error)
{
    jmp_buf out_of_memory;
    if (setjmp(out_of_memory)) return error_set(error, "out of memory while checking a kernel");
    checker->results->out_of_memory = checker->kernel.out_of_memory = checker->scratch.out_of_memory =
        checker->symbols.out_of_memory = checker->joined_symbols.out_of_memory = &out_of_memory;
    if (!prepare_kernel(&checker->kernel, &checker->scratch, request, &checker->prepared, error)) return false;
    if (request->unrolls_loops && !checker->prepared.is_unrolled) return false;
    if (!checker->prepared.is_too_large) return check_prepared(checker, request, result, error);
    *result = (KernelResult){.verdict = VERDICT_UNDECIDED,
                             .is_too_large = true,
                             .reason = "with its calls inlined it passes the limit of 2 million operations"};
    return true;
}

static bool check_once(Arena *arena, const CheckRequest *request, KernelResult *result, Error *error)
{
    Checker checker = {.results = arena};
    jmp_buf *outer = arena->out_of_memory;
    *result = (KernelResult){0};
    bool is_checked = check_within_memory(&checker, request, result, error);
    arena->out_of_memory = outer;
    solver_release(&checker.solver);
    arena_release(&checker.kernel);
    arena_release(&checker.scratch);
    arena_release(&checker.symbols);
    arena_release(&checker.joined_symbols);
    return is_checked;
}

bool check_kernel(Arena *arena, const CheckRequest *request, KernelResult *result, Error *error)
{
    if (!check_once(arena, request, result, error)) return false;
    if (result->verdict != VERDICT_UNDECIDED || !result->has_open_wrap || result->finding_count) return true;
    CheckRequest unrolled = *request;
    unrolled.unrolls_loops = unrolled.only_proves = true;
    unrolled.wants_notes = false;
    KernelResult second;
    if (check_once(arena, &unrolled, &second, &(Error){0}) && second.verdict == VERDICT_PROVED) {
        second.passed_over = result->passed_over;
        second.broken_assumption = result->broken_assumption;
        *result = second;
    }
    return true;
}
