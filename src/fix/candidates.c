#include "fix/candidates.h"

typedef struct {
    Candidates *candidates;
    const Outcome *outcome;
    Strictness strictness;
    CandidateList tried;  // those whose edits the outcome is of
    NameTable *unsettled; // the kernels that get further edits, and so are judged later
    NameTable *failed;    // the units that did not compile
    bool has_changed;
} Judge;

CandidateList candidates_standing(Arena *arena, const Candidates *candidates)
{
    CandidateList list = {0};
    FOR_EACH_POINTER (candidate, candidates->all)
        if (!candidate->is_dropped) LIST_PUSH(arena, list, candidate);
    return list;
}

static void add_proposal(Arena *arena, Proposal *all, Proposal part)
{
    FOR_EACH (edit, part.edits) LIST_PUSH(arena, all->edits, *edit);
    FOR_EACH (statement, part.statements) LIST_PUSH(arena, all->statements, *statement);
    FOR_EACH (function, part.functions) LIST_PUSH(arena, all->functions, *function);
}

// C++ is edited as a whole, and Python a function at a time.
static Proposal propose(Arena *arena, const Candidates *candidates, const Fault *faults, uint32_t count)
{
    Proposal proposal = propose_edits(arena, &candidates->syntax, candidates->wrapping, faults, count);
    ExtentList done = {0};
    for (const Fault *fault = faults; fault < faults + count; fault++) {
        const SourceFile *file = &candidates->project->files.items[fault->statement.file].source;
        if (!file->is_python || extents_overlap_any(done, fault->statement)) continue;
        Extent function = triton_function_at(file, fault->statement);
        LIST_PUSH(arena, done, function);
        add_proposal(arena, &proposal, propose_triton_edits(arena, file->code, function, faults, count));
    }
    edits_normalise(arena, &proposal.edits);
    return proposal;
}

TextEditList candidates_edits(Arena *arena, const Candidates *candidates)
{
    CandidateList list = candidates_standing(arena, candidates);
    Fault *faults = ARENA_NEW(arena, Fault, list.count);
    for (uint32_t i = 0; i < list.count; i++) faults[i] = list.items[i]->fault;
    return propose(arena, candidates, faults, list.count).edits;
}

static bool edits_are_equal(TextEditList a, TextEditList b)
{
    for (uint32_t i = 0; i < a.count && a.count == b.count; i++)
        if (memcmp(&a.items[i].extent, &b.items[i].extent, sizeof(Extent)) != 0 ||
            !string_equals(a.items[i].text, b.items[i].text))
            return false;
    return a.count == b.count;
}

// Returns whether its edits differ.
static bool change_fault(const Candidates *candidates, Candidate *candidate, Fault fault)
{
    TextEditList old = candidate->alone.edits;
    candidate->fault = fault;
    candidate->alone = propose(candidates->arena, candidates, &fault, 1);
    return !edits_are_equal(old, candidate->alone.edits);
}

static bool set_thorough(const Candidates *candidates, Candidate *candidate, bool is_thorough)
{
    Fault fault = candidate->fault;
    fault.is_thorough = is_thorough;
    return change_fault(candidates, candidate, fault);
}

static Candidate *candidate_for(const Candidates *candidates, const Symptom *symptom)
{
    FOR_EACH_POINTER (candidate, candidates->all)
        if (candidate->fault.cause == symptom->cause && candidate->fault.is_in_host == symptom_is_in_host(symptom) &&
            memcmp(&candidate->fault.statement, &symptom->statement, sizeof(Extent)) == 0)
            return candidate;
    return NULL;
}

static void add_symptom(const Candidates *candidates, Candidate *candidate, const Symptom *symptom)
{
    for (uint32_t i = 0; i < candidate->symptoms.count; i++)
        if (string_equals(candidate->symptoms.items[i].key, symptom->key)) return;
    LIST_PUSH(candidates->arena, candidate->symptoms, *symptom);
}

// One that has no edits is dropped from the start.
static Candidate *add_candidate(Candidates *candidates, const Symptom *symptom, bool is_sweeping)
{
    Candidate *candidate = ARENA_NEW(candidates->arena, Candidate, 1);
    bool is_in_host = symptom_is_in_host(symptom);
    Fault fault = {symptom->statement, symptom->cause, is_in_host, .is_sweeping = is_sweeping && !is_in_host};
    // Host code, and a kernel that is merely undecided, get one small edit and never the thorough one.
    bool may_be_thorough = symptom->finding && !is_in_host;
    candidate->is_dropped =
        !change_fault(candidates, candidate, fault) && !(may_be_thorough && set_thorough(candidates, candidate, true));
    candidate->is_final = candidate->fault.is_thorough || !may_be_thorough;
    LIST_PUSH(candidates->arena, candidates->all, candidate);
    return candidate;
}

static bool can_be_repaired(const Candidates *candidates, const Symptom *symptom)
{
    uint32_t file = symptom->statement.file;
    return symptom->cause != CAUSE_NONE && file != NO_INDEX && candidates->project->files.items[file].is_editable &&
           candidates->project->code_of_unit[symptom->unit].count;
}

Candidates candidates_start(Arena *arena, const ProjectFiles *project)
{
    SyntaxFile *files = ARENA_NEW(arena, SyntaxFile, project->files.count);
    for (uint32_t i = 0; i < project->files.count; i++) {
        const ProjectFile *file = &project->files.items[i];
        Span cpp = {0, file->source.is_python ? 0 : file->source.length};
        files[i] = (SyntaxFile){file->source.code, cpp, .is_read_only = !file->is_editable};
    }
    return (Candidates){arena, project, .syntax = syntax_read(arena, files, project->files.count)};
}

void candidates_take_on(Candidates *candidates, const Outcome *original)
{
    candidates->original = original;
    candidates->wrapping.count = 0;
    FOR_EACH (wrap, original->wraps) LIST_PUSH(candidates->arena, candidates->wrapping, wrap->statement);
    FOR_EACH (symptom, original->symptoms) {
        if (!symptom->is_shown || !can_be_repaired(candidates, symptom)) continue;
        Candidate *known = candidate_for(candidates, symptom);
        add_symptom(candidates, known ? known : add_candidate(candidates, symptom, false), symptom);
    }
}

void candidates_settle(Candidates *candidates)
{
    FOR_EACH_POINTER (candidate, candidates->all) candidate->is_settled = true;
}

static bool is_being_edited(const Candidates *candidates, Extent statement)
{
    FOR_EACH_POINTER (candidate, candidates->all)
        if (!candidate->is_dropped && extents_overlap_any(candidate->alone.functions, statement)) return true;
    return false;
}

// A fault that the search cannot reach, as behind a test of a loaded float, leaves its kernel undecided.
void candidates_take_on_undecided(Candidates *candidates)
{
    FOR_EACH (symptom, candidates->original->symptoms) {
        if (symptom->finding || !can_be_repaired(candidates, symptom) ||
            !candidates->project->files.items[symptom->statement.file].source.is_python ||
            candidate_for(candidates, symptom) || is_being_edited(candidates, symptom->statement))
            continue;
        Candidate *candidate = add_candidate(candidates, symptom, true);
        candidate->is_optional = true;
        add_symptom(candidates, candidate, symptom);
    }
}

// What a candidate's edits may have in common with a regression, which makes the candidate a suspect.
typedef enum { LINK_STATEMENT, LINK_FUNCTION, LINK_KERNEL, LINK_UNIT } Link;

bool candidate_is_for(const Candidate *candidate, const char *kernel)
{
    for (uint32_t i = 0; kernel && i < candidate->symptoms.count; i++)
        if (string_equals(candidate->symptoms.items[i].kernel, kernel)) return true;
    return false;
}

static bool is_linked(const Judge *judge, const Candidate *candidate, const Symptom *regression, Link link)
{
    if (link == LINK_STATEMENT) return extents_overlap_any(candidate->alone.statements, regression->statement);
    if (link == LINK_FUNCTION) return extents_overlap_any(candidate->alone.functions, regression->statement);
    if (link == LINK_KERNEL) return candidate_is_for(candidate, regression->kernel);
    FOR_EACH (edit, candidate->alone.edits)
        if (extents_contain(judge->candidates->project->code_of_unit[regression->unit], edit->extent)) return true;
    return false;
}

static CandidateList suspects_of(const Judge *judge, const Symptom *regression)
{
    static const Link CLOSEST_FIRST[] = {LINK_STATEMENT, LINK_FUNCTION, LINK_KERNEL, LINK_UNIT};
    CandidateList suspects = {0};
    for (size_t k = 0; k < COUNT_OF(CLOSEST_FIRST) && !suspects.count; k++) {
        if (judge->strictness == JUDGE_HARSHLY && CLOSEST_FIRST[k] != LINK_UNIT) continue;
        FOR_EACH_POINTER (candidate, judge->tried)
            if (is_linked(judge, candidate, regression, CLOSEST_FIRST[k]))
                LIST_PUSH(judge->candidates->arena, suspects, candidate);
    }
    return suspects.count ? suspects : judge->tried;
}

// If the candidate repaired findings that other candidates' edits introduced, those candidates are dropped too.
static void drop(Judge *judge, Candidate *candidate)
{
    if (candidate->is_dropped) return;
    judge->has_changed = candidate->is_dropped = true;
    for (uint32_t i = 0; !candidate->is_optional && i < candidate->causes.count; i++)
        drop(judge, candidate->causes.items[i]);
}

static bool serves_error(const Candidate *candidate)
{
    for (uint32_t i = 0; i < candidate->causes.count; i++)
        if (serves_error(candidate->causes.items[i])) return true;
    for (uint32_t i = 0; i < candidate->symptoms.count; i++)
        if (candidate->symptoms.items[i].level == LEVEL_ERROR) return true;
    return false;
}

// A new warning on a line that no edit touches was only hidden by the error before it, whose repair can stay.
static bool was_masked(const Judge *judge, const Symptom *symptom)
{
    if (!symptom->finding || symptom->level != LEVEL_WARNING) return false;
    bool is_behind_error = false;
    FOR_EACH_POINTER (candidate, judge->tried) {
        if (is_linked(judge, candidate, symptom, LINK_STATEMENT)) return false;
        is_behind_error |= candidate_is_for(candidate, symptom->kernel) && serves_error(candidate);
    }
    return is_behind_error;
}

static void judge_regression(Judge *judge, const Symptom *regression)
{
    CandidateList suspects = suspects_of(judge, regression);
    // Optional candidates go first, since dropping them drops no others.
    bool has_optional = false;
    FOR_EACH_POINTER (suspect, suspects) has_optional |= suspect->is_optional;
    FOR_EACH_POINTER (suspect, suspects)
        if (suspect->is_optional || !has_optional || judge->strictness == JUDGE_HARSHLY) drop(judge, suspect);
    if (judge->strictness == JUDGE_GROWING) return;
    // To blame the wrong one now would cost a further round, so the kernel keeps only its repairs of errors.
    FOR_EACH_POINTER (candidate, judge->tried)
        if (candidate_is_for(candidate, regression->kernel) && !serves_error(candidate)) drop(judge, candidate);
}

// The suspects of a compiler's error get one more try, with no new types in calls.
static void judge_error(Judge *judge, const Symptom *error)
{
    CandidateList suspects = suspects_of(judge, error);
    bool is_retried = false;
    for (uint32_t i = 0; i < suspects.count && judge->strictness != JUDGE_HARSHLY; i++) {
        Candidate *suspect = suspects.items[i];
        Fault fault = suspect->fault;
        fault.is_cautious = true;
        suspect->is_retried |= change_fault(judge->candidates, suspect, fault);
        is_retried |= suspect->is_retried;
    }
    judge->has_changed |= is_retried;
    for (uint32_t i = 0; i < suspects.count && !is_retried; i++) drop(judge, suspects.items[i]);
}

static bool is_old_failure(const Judge *judge, const Entry *failure)
{
    FOR_EACH (old, judge->candidates->original->failures)
        if (string_equals(old->error, failure->error)) return true;
    return false;
}

static void judge_failure(Judge *judge, const Entry *failure)
{
    Arena *arena = judge->candidates->arena;
    *names_slot(arena, &judge->failed, &failure->unit, sizeof failure->unit) = 0;
    bool is_explained = false;
    FOR_EACH_POINTER (candidate, judge->tried) {
        if (!failure->escaped_file || !edits_touch_file(candidate->alone.edits, *failure->escaped_file)) continue;
        drop(judge, candidate);
        is_explained = true;
    }
    ExtentList statements = failure_statements(arena, judge->candidates->project, failure);
    if (!statements.count && !is_explained) LIST_PUSH(arena, statements, (Extent){.file = NO_INDEX});
    FOR_EACH (statement, statements) judge_error(judge, &(Symptom){.unit = failure->unit, .statement = *statement});
}

static bool has_failed(const Judge *judge, uint32_t unit)
{
    return names_find(judge->failed, &unit, sizeof unit) != NO_INDEX;
}

// A symptom that is no finding stands for an undecided kernel, and is fixed only when that kernel is proved.
static uint32_t count_fixed(const Judge *judge, const Candidate *candidate)
{
    uint32_t count = 0;
    FOR_EACH (symptom, candidate->symptoms)
        count +=
            symptom->finding ? !outcome_has(judge->outcome, symptom) : outcome_proves(judge->outcome, symptom->kernel);
    return count;
}

static bool is_being_repaired(const Judge *judge, const char *kernel)
{
    for (uint32_t i = 0; i < judge->tried.count; i++)
        if (candidate_is_for(judge->tried.items[i], kernel)) return true;
    return false;
}

// Returns whether the symptom gets edits that have not been tried.
static bool grow(Judge *judge, const Symptom *symptom)
{
    Candidates *candidates = judge->candidates;
    bool is_new = !outcome_has(candidates->original, symptom);
    // Even a finding that the report would not show stands in the way, if it is new.
    bool is_wanted = symptom->finding ? symptom->is_shown || (is_new && symptom->level != LEVEL_NOTE &&
                                                              !*symptom->finding->ignored_because)
                                      : is_being_repaired(judge, symptom->kernel);
    if (!is_wanted || !can_be_repaired(candidates, symptom)) return false;
    Candidate *candidate = candidate_for(candidates, symptom);
    if (!candidate) {
        candidate = add_candidate(candidates, symptom, is_new && symptom->finding);
        candidate->is_extended = true;
        if (is_new || !symptom->finding) candidate->causes = suspects_of(judge, symptom);
        candidate->is_optional =
            !symptom->finding ||
            (is_new && (was_masked(judge, symptom) || outcome_has_expression(candidates->original, symptom)));
    }
    if (candidate->is_dropped || candidate->is_settled) return false;
    add_symptom(candidates, candidate, symptom);
    if (!candidate->is_extended && !candidate->is_final) {
        candidate->is_final = true;
        candidate->fixed_before_thorough = count_fixed(judge, candidate);
        candidate->is_extended = set_thorough(candidates, candidate, true);
        candidate->fault.is_thorough = candidate->is_extended;
    }
    return candidate->is_extended;
}

static bool is_regression(const Judge *judge, const Symptom *symptom)
{
    const Outcome *original = judge->candidates->original;
    if (symptom->finding && symptom->level == LEVEL_NOTE) return false;
    return outcome_proves(original, symptom->kernel) ||
           (symptom->finding && !outcome_has_expression(original, symptom) && !was_masked(judge, symptom));
}

// A kernel that no longer wraps where it meant to computes something else, though no finding says so.
static void judge_wrap(Judge *judge, const Symptom *wrap)
{
    if (outcome_has(judge->outcome, wrap) || has_failed(judge, wrap->unit)) return;
    // The repair of a kernel can also bound a value, so that a hash which no edit reaches has nothing left to wrap.
    bool is_reached = !is_being_repaired(judge, wrap->kernel);
    FOR_EACH_POINTER (candidate, judge->tried) is_reached |= is_linked(judge, candidate, wrap, LINK_STATEMENT);
    if (is_reached) judge_regression(judge, wrap);
}

static bool can_be_judged(const Judge *judge, const Candidate *candidate)
{
    FOR_EACH (symptom, candidate->symptoms)
        if (names_has(judge->unsettled, symptom->kernel) || has_failed(judge, symptom->unit)) return false;
    return !candidate->is_dropped;
}

static void judge_usefulness(Judge *judge, Candidate *candidate)
{
    uint32_t fixed = count_fixed(judge, candidate);
    if (!fixed)
        drop(judge, candidate);
    else if (candidate->fault.is_thorough && fixed <= candidate->fixed_before_thorough)
        judge->has_changed |= set_thorough(judge->candidates, candidate, false);
}

// A candidate is made after its causes, so one pass follows a chain of them.
static void drop_orphans(Judge *judge)
{
    FOR_EACH_POINTER (candidate, judge->candidates->all) {
        bool is_orphan = candidate->causes.count;
        FOR_EACH_POINTER (cause, candidate->causes) is_orphan &= cause->is_dropped;
        if (is_orphan && !candidate->is_settled) drop(judge, candidate);
    }
}

bool candidates_judge(Candidates *candidates, const Outcome *outcome, Strictness strictness)
{
    Judge judge = {candidates, outcome, strictness, .has_changed = false};
    FOR_EACH_POINTER (candidate, candidates->all)
        if (!candidate->is_dropped && !candidate->is_settled) LIST_PUSH(candidates->arena, judge.tried, candidate);
    FOR_EACH_POINTER (candidate, judge.tried) candidate->is_retried = candidate->is_extended = false;
    FOR_EACH (failure, outcome->failures)
        if (!is_old_failure(&judge, failure)) judge_failure(&judge, failure);
    FOR_EACH (symptom, outcome->symptoms) {
        if (strictness != JUDGE_GROWING || !grow(&judge, symptom)) continue;
        names_add(candidates->arena, &judge.unsettled, symptom->kernel);
        judge.has_changed = true;
    }
    FOR_EACH (symptom, outcome->symptoms)
        if (is_regression(&judge, symptom) && !names_has(judge.unsettled, symptom->kernel))
            judge_regression(&judge, symptom);
    FOR_EACH (wrap, candidates->original->wraps) judge_wrap(&judge, wrap);
    FOR_EACH_POINTER (candidate, judge.tried)
        if (can_be_judged(&judge, candidate)) judge_usefulness(&judge, candidate);
    drop_orphans(&judge);
    return judge.has_changed;
}
