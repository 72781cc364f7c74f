// Searches each call for a witness of each of its suspects. Dispatch macros make many calls of one, so a question is
// asked only once for all calls that put the same conditions on sizes.
#include "host/rules/faults.h"

#include "host/rules/coverage.h"
#include "host/rules/suspects.h"
#include "host/rules/wording.h"
#include "target/limits.h"

enum {
    MOST_SEARCHES = 12,                   // for one line, rule and entry
    WORK_OF_AN_ENTRY = 500 * 1000 * 1000, // in terms visited
};

typedef struct {
    HostFault fault; // the gravest so far; it has no call if there is none
    StringList entries;
} FaultyLine;

typedef struct {
    Arena *arena, scratch; // the latter is for one call
    const HostCode *code;
    uint64_t memory;
    bool wants_notes;
    SuspectFinder finder;
    LIST(FaultyLine) lines;
    NameTable *line_indices, *asked, *searches;
    uint64_t *work; // for each entry
    const HostCall *call;
    HostSpace *space;
    bool has_sought_space;
    bool has_open_question; // about the call, which no search was made for
} FaultFinder;

// Whether one of some suspects, all of one line and rule, spoils a value; or whether one value passes its limit.
typedef struct {
    Rule rule;
    SourcePlace place;
    IndexList terms;
    uint32_t value; // for a wrap, the test sets it
    Term culprit;
    IndexList suspects; // all of the call's
} Question;

static bool wraps_upwards(const HostWorkload *workload, Term culprit)
{
    TermType type = term_node(&workload->code->terms, culprit)->type;
    return type.is_float || host_workload_term(workload, culprit)->exact > term_type_range(type).high;
}

static bool is_spoilt(void *context, HostWorkload *workload)
{
    Question *question = context;
    for (uint32_t i = 0; i < workload->call->values.count; i++) {
        const TermValue *value = &workload->values[i];
        if (value->culprit == NO_TERM || value->is_unknown || value->is_undefined ||
            term_node(&workload->code->terms, workload->call->values.items[i].term)->type.is_float)
            continue;
        FOR_EACH (suspect, question->terms)
            if (*suspect == value->culprit && wraps_upwards(workload, *suspect))
                return question->value = i, question->culprit = *suspect, true;
    }
    return false;
}

// What follows from a wrap is another rule's.
static bool is_refused(void *context, HostWorkload *workload)
{
    const Question *question = context;
    FOR_EACH (suspect, question->suspects) {
        const TermValue *value = host_workload_term(workload, *suspect);
        const TermNode *culprit = value->culprit == NO_TERM ? NULL : term_node(&workload->code->terms, value->culprit);
        // A constant that wraps, as in the 32nd trip of a loop that doubles, does so whether or not it is chosen.
        if (culprit && !culprit->type.is_float && !culprit->is_constant) return false;
    }
    FOR_EACH (term, question->terms) {
        const TermValue *side = host_workload_term(workload, *term);
        if (side->is_unknown || side->is_undefined || side->culprit != NO_TERM) return false;
    }
    const HostValue *value = &workload->call->values.items[question->value];
    return workload->values[question->value].machine > host_value_limit(value) ||
           (question->value == FIRST_BLOCK_VALUE && workload_block_threads(workload) > MAX_BLOCK_THREADS);
}

static bool is_about_block(const FaultFinder *finder, const Question *question)
{
    return question->rule == RULE_LAUNCH_LIMIT && finder->call->values.items[question->value].use == USE_BLOCK;
}

static Level level_of(const FaultFinder *finder, const Question *question, const HostWitness *witness)
{
    const Terms *terms = &finder->code->terms;
    if (question->rule != RULE_LAUNCH_LIMIT) {
        const TermNode *culprit = term_node(terms, question->culprit);
        if (culprit->is_constant || (witness->realism == HOST_ORDINARY && culprit->type.bits > 8)) return LEVEL_ERROR;
        return witness->realism == HOST_EXTREME ? LEVEL_NOTE : LEVEL_WARNING;
    }
    bool is_constant = true;
    FOR_EACH (term, question->terms) is_constant &= term_node(terms, *term)->is_constant;
    if (is_constant) return LEVEL_ERROR;
    bool is_admitted = is_about_block(finder, question) && witness->guard.file && witness->realism == HOST_ODD;
    return witness->realism == HOST_ORDINARY || is_admitted ? LEVEL_WARNING : LEVEL_NOTE;
}

static uint32_t line_index(FaultFinder *finder, const Question *question)
{
    const char *key =
        arena_format(&finder->scratch, "%d %u %s", question->rule, question->place.line, question->place.file);
    uint32_t *slot = names_slot(finder->arena, &finder->line_indices, key, strlen(key));
    if (*slot != NO_INDEX) return *slot;
    LIST_PUSH(finder->arena, finder->lines, (FaultyLine){0});
    return *slot = finder->lines.count - 1;
}

static bool is_worth_asking(FaultFinder *finder, const Question *question, uint32_t index)
{
    const FaultyLine *line = &finder->lines.items[index];
    Level gravest = question->rule == RULE_LAUNCH_LIMIT ? LEVEL_WARNING : LEVEL_ERROR;
    if (line->fault.finding.level >= gravest &&
        strings_contain(line->entries, finder->code->entries.items[finder->call->entry].name))
        return false;
    IndexList key = {0};
    LIST_PUSH(&finder->scratch, key, index);
    LIST_PUSH(&finder->scratch, key, finder->call->entry);
    uint32_t *searches = names_slot(finder->arena, &finder->searches, key.items, key.count * sizeof(Term));
    if (*searches == NO_INDEX) *searches = 0;
    finder->has_open_question |= *searches == MOST_SEARCHES;
    if (*searches == MOST_SEARCHES) return false;
    FOR_EACH (term, question->terms) LIST_PUSH(&finder->scratch, key, *term);
    FOR_EACH (condition, finder->call->conditions)
        if (finder->finder.facts[*condition].has_size) LIST_PUSH(&finder->scratch, key, *condition);
    uint32_t *was_asked = names_slot(finder->arena, &finder->asked, key.items, key.count * sizeof(Term));
    if (*was_asked != NO_INDEX) return false;
    if (!finder->has_sought_space)
        finder->space = host_space(&finder->scratch, finder->code, finder->call, finder->memory);
    finder->has_sought_space = true;
    ++*searches;
    if (finder->space) *was_asked = true;
    finder->has_open_question |= !finder->space;
    return finder->space;
}

// An entry that reaches the line only at a lower level is left out, so that the level holds for each that is named.
static void record(FaultFinder *finder, FaultyLine *line, HostFault fault, const HostWorkload *workload)
{
    const Finding *known = &line->fault.finding;
    const HostWitness *witness = fault.finding.host.witness;
    if (line->fault.call && fault.finding.level < known->level) return;
    bool is_graver = !line->fault.call || fault.finding.level > known->level;
    if (is_graver) line->entries.count = 0;
    if (!strings_contain(line->entries, witness->entries.items[0]))
        LIST_PUSH(finder->arena, line->entries, witness->entries.items[0]);
    if (!is_graver && witness->memory >= known->workload_bytes) return;
    fault_describe(finder->arena, &fault, workload);
    line->fault = fault;
}

static void ask(FaultFinder *finder, Question question)
{
    if (!question.place.file) return;
    uint32_t index = line_index(finder, &question);
    if (!is_worth_asking(finder, &question, index)) return;
    bool is_limit = question.rule == RULE_LAUNCH_LIMIT, has_small_limit = is_about_block(finder, &question);
    HostGoal goal = {is_limit ? is_refused : is_spoilt,
                     &question,
                     question.terms.items,
                     question.terms.count,
                     .furthest = HOST_EXTREME,
                     .has_small_limit = has_small_limit};
    if (!finder->wants_notes && finder->finder.facts[question.terms.items[0]].has_size)
        goal.furthest = is_limit && !has_small_limit ? HOST_ORDINARY : HOST_ODD;
    HostWorkload workload;
    HostWitness *witness =
        host_search(finder->space, &goal, &workload) ? host_witness(finder->arena, &workload, &goal) : NULL;
    if (!witness) return;
    witness->faulty = host_passed_name(finder->arena, &finder->call->values.items[question.value]);
    witness->steps = host_steps(finder->arena, &workload, finder->call->values.items[question.value].term);
    Finding finding = {.rule = question.rule,
                       .level = level_of(finder, &question, witness),
                       .location.source =
                           is_limit ? question.place : term_node(&finder->code->terms, question.culprit)->place,
                       .host.witness = witness};
    if (finding.level > LEVEL_NOTE || finder->wants_notes)
        record(finder, &finder->lines.items[index],
               (HostFault){finding, finder->call, question.value, .culprit = question.culprit}, &workload);
}

static void ask_about_wraps(FaultFinder *finder, IndexList suspects)
{
    const Terms *terms = &finder->code->terms;

    LIST(Question) questions = {0};
    FOR_EACH (suspect, suspects) {
        Question own = {suspect_rule(terms, *suspect), .place = term_node(terms, *suspect)->place};
        uint32_t at = 0;
        while (at < questions.count && (questions.items[at].rule != own.rule ||
                                        !location_shares_line((Location){.source = questions.items[at].place},
                                                              (Location){.source = own.place})))
            at++;
        if (at == questions.count) LIST_PUSH(&finder->scratch, questions, own);
        LIST_PUSH(&finder->scratch, questions.items[at].terms, *suspect);
    }
    FOR_EACH (question, questions) ask(finder, *question);
}

// The question about a block's x is about all its threads too. A grid's x that is too large has as a rule been
// narrowed, which is the same fault a bit later.
static void ask_about_limit(FaultFinder *finder, uint32_t index, IndexList suspects)
{
    const HostValue *values = finder->call->values.items;
    const TermNode *side = term_node(&finder->code->terms, values[index].term);
    // The conversion to a dim3 is where the size is chosen, whichever launches and helpers then share it.
    bool is_converted = side->op == TERM_CAST && side->place.file && !side->place.in_toolkit;
    SourcePlace place = values[index].chosen_at;
    if (!place.file) place = is_converted ? side->place : finder->call->place;
    Question question = {RULE_LAUNCH_LIMIT, place, .value = index, .culprit = NO_TERM, .suspects = suspects};
    Wide most = 1;
    for (uint32_t i = index; i < (index == FIRST_BLOCK_VALUE ? SHARED_VALUE : index + 1); i++) {
        LIST_PUSH(&finder->scratch, question.terms, values[i].term);
        most = bound_multiply(most, finder->finder.facts[values[i].term].range.high);
    }
    bool is_narrowed = index == FIRST_GRID_VALUE && finder->finder.facts[values[index].term].may_wrap;
    if (most > host_value_limit(&values[index]) && !is_narrowed) ask(finder, question);
}

static HostFault finished_fault(Arena *arena, const FaultyLine *line)
{
    HostFault fault = line->fault;
    HostWitness *witness = arena_copy(arena, fault.finding.host.witness, 1, sizeof *witness);
    FOR_EACH_POINTER (entry, line->entries)
        if (!string_equals(entry, witness->entries.items[0])) LIST_PUSH(arena, witness->entries, entry);
    fault.finding.host.witness = witness;
    return fault;
}

static Coverage ask_about_call(FaultFinder *finder, const HostCall *call)
{
    finder->call = call;
    finder->space = NULL;
    finder->has_sought_space = finder->has_open_question = false;
    IndexList suspects = call_suspects(&finder->scratch, &finder->finder, call);
    ask_about_wraps(finder, suspects);
    for (uint32_t i = 0; i < FIRST_ARGUMENT_VALUE && call->kind == CALL_LAUNCH; i++)
        ask_about_limit(finder, i, suspects);
    if (finder->has_sought_space) finder->work[call->entry] += host_space_work(finder->space);
    arena_release(&finder->scratch);
    for (uint32_t i = 0; i < SHARED_VALUE && call->kind == CALL_LAUNCH; i++)
        if (finder->finder.facts[call->values.items[i].term].has_unknown) return COVERAGE_UNKNOWN_SHAPE;
    return finder->has_open_question && !finder->space ? COVERAGE_UNREACHED : COVERAGE_JUDGED;
}

HostFaults host_faults(Arena *arena, const HostCode *code, const bool *is_wanted, uint64_t memory, bool wants_notes)
{
    FaultFinder finder = {.arena = arena,
                          .scratch.out_of_memory = arena->out_of_memory,
                          .code = code,
                          .memory = memory,
                          .wants_notes = wants_notes,
                          .finder = suspect_finder(arena, &code->terms, wants_notes),
                          .work = ARENA_NEW(arena, uint64_t, code->entries.count)};
    HostFaults found = {0};
    Coverage *coverage = ARENA_NEW(arena, Coverage, code->calls.count);
    bool *is_given_up = ARENA_NEW(arena, bool, code->entries.count);
    FOR_EACH (call, code->calls) {
        if (!is_wanted[call - code->calls.items]) continue;
        if (finder.work[call->entry] <= WORK_OF_AN_ENTRY) {
            coverage[call - code->calls.items] = ask_about_call(&finder, call);
        } else if (!is_given_up[call->entry]) {
            is_given_up[call->entry] = true;
            const HostEntry *entry = &code->entries.items[call->entry];
            LIST_PUSH(arena, found.gaps,
                      (HostGap){entry->place, arena_format(arena, "the later calls of `%s`", entry->name),
                                "the launch rules ran out of steps"});
        }
    }
    HostGapList unjudged = coverage_gaps(arena, code, coverage);
    FOR_EACH (gap, unjudged) LIST_PUSH(arena, found.gaps, *gap);
    FOR_EACH (line, finder.lines)
        if (line->fault.call) LIST_PUSH(arena, found.faults, finished_fault(arena, line));
    return found;
}
