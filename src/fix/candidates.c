#include "fix/candidates.h"

#include "front/source/tree.h"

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
    for (uint32_t i = 0; i < candidates->all.count; i++)
        if (!candidates->all.items[i]->is_dropped) LIST_PUSH(arena, list, candidates->all.items[i]);
    return list;
}

TextEditList candidates_edits(Arena *arena, const Candidates *candidates)
{
    CandidateList list = candidates_standing(arena, candidates);
    Fault *faults = ARENA_NEW(arena, Fault, list.count);
    for (uint32_t i = 0; i < list.count; i++) faults[i] = list.items[i]->fault;
    return propose_edits(arena, candidates->proposer, faults, list.count).edits;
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
    candidate->alone = propose_edits(candidates->arena, candidates->proposer, &fault, 1);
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
    for (uint32_t i = 0; i < candidates->all.count; i++) {
        Fault fault = candidates->all.items[i]->fault;
        if (fault.cause == symptom->cause && memcmp(&fault.statement, &symptom->statement, sizeof(Extent)) == 0)
            return candidates->all.items[i];
    }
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
    Fault fault = {symptom->statement, symptom->cause, .is_sweeping = is_sweeping};
    candidate->is_dropped =
        !change_fault(candidates, candidate, fault) && !(symptom->finding && set_thorough(candidates, candidate, true));
    // A kernel that is merely undecided gets one small edit, and never the thorough one.
    candidate->is_final = candidate->fault.is_thorough || !symptom->finding;
    LIST_PUSH(candidates->arena, candidates->all, candidate);
    return candidate;
}

static bool can_be_repaired(const Candidates *candidates, const Symptom *symptom)
{
    uint32_t file = symptom->statement.file;
    return symptom->cause != CAUSE_NONE && file != NO_INDEX && candidates->project->files.items[file].is_editable &&
           candidates->project->files_of_unit[symptom->unit].count;
}

Candidates candidates_start(Arena *arena, const ProjectFiles *project, const Outcome *original)
{
    SyntaxFile *files = ARENA_NEW(arena, SyntaxFile, project->files.count);
    for (uint32_t i = 0; i < project->files.count; i++) {
        const ProjectFile *file = &project->files.items[i];
        files[i] = (SyntaxFile){file->source.code, {0, file->source.length}, !file->is_editable};
    }
    Proposer *proposer = proposer_new(arena, files, project->files.count);
    for (uint32_t i = 0; i < original->wraps.count; i++)
        proposer_keep_wrapping(proposer, original->wraps.items[i].statement);
    Candidates candidates = {arena, project, proposer, .original = original};
    for (uint32_t i = 0; i < original->symptoms.count; i++) {
        const Symptom *symptom = &original->symptoms.items[i];
        if (!symptom->is_shown || !can_be_repaired(&candidates, symptom)) continue;
        Candidate *known = candidate_for(&candidates, symptom);
        add_symptom(&candidates, known ? known : add_candidate(&candidates, symptom, false), symptom);
    }
    return candidates;
}

// What a candidate's edits may have in common with a regression, which makes the candidate a suspect.
typedef enum { LINK_STATEMENT, LINK_FUNCTION, LINK_KERNEL, LINK_UNIT } Link;

static bool overlaps_any(ExtentList extents, Extent extent)
{
    for (uint32_t i = 0; i < extents.count; i++)
        if (extents_overlap(extents.items[i], extent)) return true;
    return false;
}

bool candidate_is_for(const Candidate *candidate, const char *kernel)
{
    for (uint32_t i = 0; kernel && i < candidate->symptoms.count; i++)
        if (string_equals(candidate->symptoms.items[i].kernel, kernel)) return true;
    return false;
}

static bool is_linked(const Judge *judge, const Candidate *candidate, const Symptom *regression, Link link)
{
    if (link == LINK_STATEMENT) return overlaps_any(candidate->alone.statements, regression->statement);
    if (link == LINK_FUNCTION) return overlaps_any(candidate->alone.functions, regression->statement);
    if (link == LINK_KERNEL) return candidate_is_for(candidate, regression->kernel);
    IndexList files = judge->candidates->project->files_of_unit[regression->unit];
    for (uint32_t i = 0; i < files.count; i++)
        if (edits_touch_file(candidate->alone.edits, files.items[i])) return true;
    return false;
}

static CandidateList suspects_of(const Judge *judge, const Symptom *regression)
{
    static const Link CLOSEST_FIRST[] = {LINK_STATEMENT, LINK_FUNCTION, LINK_KERNEL, LINK_UNIT};
    CandidateList suspects = {0};
    for (size_t k = 0; k < COUNT_OF(CLOSEST_FIRST) && !suspects.count; k++) {
        if (judge->strictness == JUDGE_HARSHLY && CLOSEST_FIRST[k] != LINK_UNIT) continue;
        for (uint32_t i = 0; i < judge->tried.count; i++)
            if (is_linked(judge, judge->tried.items[i], regression, CLOSEST_FIRST[k]))
                LIST_PUSH(judge->candidates->arena, suspects, judge->tried.items[i]);
    }
    return suspects.count ? suspects : judge->tried;
}

// A candidate may repair findings that other candidates' edits introduced. Those would come back, so these go too.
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

// A warning on a line that no edit touches was there before, behind the first wrap. That is no reason to keep an error.
static bool was_masked(const Judge *judge, const Symptom *symptom)
{
    if (!symptom->finding || symptom->level != LEVEL_WARNING) return false;
    bool is_behind_error = false;
    for (uint32_t i = 0; i < judge->tried.count; i++) {
        const Candidate *candidate = judge->tried.items[i];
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
    for (uint32_t i = 0; i < suspects.count; i++) has_optional |= suspects.items[i]->is_optional;
    for (uint32_t i = 0; i < suspects.count; i++)
        if (suspects.items[i]->is_optional || !has_optional || judge->strictness == JUDGE_HARSHLY)
            drop(judge, suspects.items[i]);
    // To blame the wrong one now would cost a further round, so the kernel keeps only its repairs of errors.
    for (uint32_t i = 0; i < judge->tried.count && judge->strictness != JUDGE_GROWING; i++)
        if (candidate_is_for(judge->tried.items[i], regression->kernel) && !serves_error(judge->tried.items[i]))
            drop(judge, judge->tried.items[i]);
}

// The suspects of a compiler's error get one more try, with no new types in calls.
static void judge_error(Judge *judge, const Symptom *error, CandidateList *retried)
{
    CandidateList suspects = suspects_of(judge, error);
    bool is_retried = false;
    for (uint32_t i = 0; i < suspects.count && judge->strictness != JUDGE_HARSHLY; i++) {
        Candidate *suspect = suspects.items[i];
        Fault fault = suspect->fault;
        fault.is_cautious = true;
        if (change_fault(judge->candidates, suspect, fault)) LIST_PUSH(judge->candidates->arena, *retried, suspect);
        for (uint32_t k = 0; k < retried->count; k++) is_retried |= retried->items[k] == suspect;
    }
    judge->has_changed |= is_retried;
    for (uint32_t i = 0; i < suspects.count && !is_retried; i++) drop(judge, suspects.items[i]);
}

static bool is_old_failure(const Judge *judge, const Failure *failure)
{
    const Outcome *original = judge->candidates->original;
    for (uint32_t i = 0; i < original->failures.count; i++)
        if (string_equals(original->failures.items[i].message, failure->message)) return true;
    return false;
}

static void judge_failure(Judge *judge, const Failure *failure, CandidateList *retried)
{
    Arena *arena = judge->candidates->arena;
    *names_slot(arena, &judge->failed, &failure->unit, sizeof failure->unit) = 0;
    bool is_explained = false;
    for (uint32_t i = 0; i < judge->tried.count; i++) {
        if (!edits_touch_file(judge->tried.items[i]->alone.edits, failure->escaped_file)) continue;
        drop(judge, judge->tried.items[i]);
        is_explained = true;
    }
    ExtentList statements = failure_statements(arena, judge->candidates->project, failure);
    if (!statements.count && !is_explained) LIST_PUSH(arena, statements, (Extent){.file = NO_INDEX});
    for (uint32_t i = 0; i < statements.count; i++)
        judge_error(judge, &(Symptom){.unit = failure->unit, .statement = statements.items[i]}, retried);
}

static bool has_failed(const Judge *judge, uint32_t unit)
{
    return names_find(judge->failed, &unit, sizeof unit) != NO_INDEX;
}

// A symptom that is no finding stands for an undecided kernel, and is fixed only when that kernel is proved.
static uint32_t count_fixed(const Judge *judge, const Candidate *candidate)
{
    uint32_t count = 0;
    for (const Symptom *symptom = candidate->symptoms.items;
         symptom < candidate->symptoms.items + candidate->symptoms.count; symptom++)
        count +=
            symptom->finding ? !outcome_has(judge->outcome, symptom) : outcome_proves(judge->outcome, symptom->kernel);
    return count;
}

static bool was_tried(const Judge *judge, const Candidate *candidate)
{
    for (uint32_t i = 0; i < judge->tried.count; i++)
        if (judge->tried.items[i] == candidate) return true;
    return false;
}

static bool is_being_repaired(const Judge *judge, const char *kernel)
{
    for (uint32_t i = 0; i < judge->tried.count; i++)
        if (candidate_is_for(judge->tried.items[i], kernel)) return true;
    return false;
}

// Returns whether the symptom gets edits that have not been tried. `extended` holds the candidates that have such.
static bool grow(Judge *judge, const Symptom *symptom, CandidateList *extended)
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
        if (is_new || !symptom->finding) candidate->causes = suspects_of(judge, symptom);
        candidate->is_optional =
            !symptom->finding ||
            (is_new && (was_masked(judge, symptom) || outcome_has_expression(candidates->original, symptom)));
    }
    if (candidate->is_dropped) return false;
    add_symptom(candidates, candidate, symptom);
    if (!was_tried(judge, candidate)) return true;
    if (!candidate->is_final) {
        candidate->is_final = true;
        candidate->fixed_before_thorough = count_fixed(judge, candidate);
        if (set_thorough(candidates, candidate, true))
            LIST_PUSH(candidates->arena, *extended, candidate);
        else
            candidate->fault.is_thorough = false;
    }
    for (uint32_t i = 0; i < extended->count; i++)
        if (extended->items[i] == candidate) return true;
    return false;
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
    if (outcome_has_wrap(judge->outcome, wrap) || has_failed(judge, wrap->unit)) return;
    // The repair of a kernel can also bound a value, so that a hash which no edit reaches has nothing left to wrap.
    bool is_reached = !is_being_repaired(judge, wrap->kernel);
    for (uint32_t i = 0; i < judge->tried.count; i++)
        is_reached |= is_linked(judge, judge->tried.items[i], wrap, LINK_STATEMENT);
    if (is_reached) judge_regression(judge, wrap);
}

static bool can_be_judged(const Judge *judge, const Candidate *candidate)
{
    for (uint32_t i = 0; i < candidate->symptoms.count; i++)
        if (names_has(judge->unsettled, candidate->symptoms.items[i].kernel) ||
            has_failed(judge, candidate->symptoms.items[i].unit))
            return false;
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
    CandidateList all = judge->candidates->all;
    for (uint32_t i = 0; i < all.count; i++) {
        bool is_orphan = all.items[i]->causes.count;
        for (uint32_t k = 0; k < all.items[i]->causes.count; k++)
            is_orphan &= all.items[i]->causes.items[k]->is_dropped;
        if (is_orphan) drop(judge, all.items[i]);
    }
}

bool candidates_judge(Candidates *candidates, const Outcome *outcome, Strictness strictness)
{
    Judge judge = {candidates, outcome, strictness, .tried = candidates_standing(candidates->arena, candidates)};
    CandidateList retried = {0}, extended = {0};
    for (uint32_t i = 0; i < outcome->failures.count; i++)
        if (!is_old_failure(&judge, &outcome->failures.items[i]))
            judge_failure(&judge, &outcome->failures.items[i], &retried);
    const Symptom *end = outcome->symptoms.items + outcome->symptoms.count;
    for (const Symptom *symptom = outcome->symptoms.items; symptom < end && strictness == JUDGE_GROWING; symptom++) {
        if (!grow(&judge, symptom, &extended)) continue;
        names_add(candidates->arena, &judge.unsettled, symptom->kernel);
        judge.has_changed = true;
    }
    for (const Symptom *symptom = outcome->symptoms.items; symptom < end; symptom++)
        if (is_regression(&judge, symptom) && !names_has(judge.unsettled, symptom->kernel))
            judge_regression(&judge, symptom);
    for (uint32_t i = 0; i < candidates->original->wraps.count; i++)
        judge_wrap(&judge, &candidates->original->wraps.items[i]);
    for (uint32_t i = 0; i < judge.tried.count; i++)
        if (can_be_judged(&judge, judge.tried.items[i])) judge_usefulness(&judge, judge.tried.items[i]);
    drop_orphans(&judge);
    return judge.has_changed;
}
