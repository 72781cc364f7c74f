#include "fix/outcome.h"

#include <stdlib.h>

#include "report/rules.h"

typedef struct {
    Arena *arena;
    const ProjectFiles *project;
    Outcome outcome;
} OutcomeReader;

// Edits keep every line. A column is no guide, since the compiler often gives that of the line's first statement.
static Extent statement_at(const OutcomeReader *reader, const ReportedPlace *place)
{
    uint32_t file = project_file_index(reader->project, place->file);
    uint32_t line = place->line;
    if (file == NO_INDEX) return (Extent){NO_INDEX, line, line};
    Span code = source_line_code(&reader->project->files.items[file].source, line);
    return (Extent){file, code.start, code.end};
}

static void add_symptom(OutcomeReader *reader, SymptomList *list, Symptom symptom, const char *rule,
                        const ReportedPlace *place)
{
    Extent code = symptom.statement = statement_at(reader, place);
    const char *file = code.file == NO_INDEX && symptom.finding ? place->file : "";
    symptom.expression = arena_format(reader->arena, "%s %s%u:%u", rule, file, code.file, code.start);
    symptom.key = arena_format(reader->arena, "%s %s", symptom.kernel, symptom.expression);
    const char *names[] = {symptom.key, symptom.expression};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        uint32_t *level = names_slot(reader->arena, &reader->outcome.levels, names[i], strlen(names[i]));
        if (*level == NO_INDEX || *level < symptom.level) *level = symptom.level;
    }
    LIST_PUSH(reader->arena, *list, symptom);
}

static const char *finding_identity(Arena *arena, const ReportedFinding *finding)
{
    return arena_format(arena, "%s %s %d %s:%u:%u", finding->input, finding->kernel, finding->rule, finding->place.file,
                        finding->place.line, finding->place.column);
}

static NameTable *shown_findings(Arena *arena, EntryList entries, const Policy *policy)
{
    NameTable *shown = NULL;
    Report report = report_build(arena, entries, policy);
    FOR_EACH_POINTER (finding, report.findings)
        if (finding->hidden == HIDDEN_NOT) names_add(arena, &shown, finding_identity(arena, finding));
    return shown;
}

static void read_findings(OutcomeReader *reader, const Entry *entry, const char *identity, const NameTable *shown)
{
    Symptom symptom = {.kernel = identity, .unit = entry->unit};
    FOR_EACH (finding, entry->findings) {
        if (!entry->kernel && !IS_LAUNCH_RULE(finding->rule)) continue;
        symptom.level = finding->level;
        symptom.cause = finding->cause;
        symptom.is_shown = names_has(shown, finding_identity(reader->arena, finding));
        symptom.finding = finding;
        add_symptom(reader, &reader->outcome.symptoms, symptom, rule_name(finding->rule), &finding->place);
    }
}

static void read_kernel(OutcomeReader *reader, const Entry *entry, const char *identity, const NameTable *shown)
{
    const ReportedKernel *kernel = entry->kernel;
    Outcome *outcome = &reader->outcome;
    Symptom symptom = {.kernel = identity, .unit = entry->unit};
    if (kernel->verdict == VERDICT_PROVED) names_add(reader->arena, &outcome->proved, identity);
    FOR_EACH (wrap, kernel->deliberate_wraps) add_symptom(reader, &outcome->wraps, symptom, "wrap", wrap);
    if (kernel->verdict == VERDICT_UNDECIDED || kernel->verdict == VERDICT_SKIPPED) {
        const ReportedPlace *place = kernel->undecided_at ? kernel->undecided_at : &(ReportedPlace){.file = ""};
        symptom.cause = CAUSE_SUM;
        add_symptom(reader, &outcome->symptoms, symptom, "undecided", place);
    }
    read_findings(reader, entry, identity, shown);
}

const char *kernel_identity(Arena *arena, const Entry *entry, NameCounter *seen)
{
    const char *name = arena_format(arena, "%u %s %s", entry->unit, entry->kernel->target, entry->kernel->name);
    return arena_format(arena, "%s %u", name, counter_next(arena, seen, name));
}

Outcome outcome_read(Arena *arena, const ProjectFiles *project, EntryList entries, const Policy *policy)
{
    OutcomeReader reader = {.arena = arena, .project = project};
    const NameTable *shown = shown_findings(arena, entries, policy);
    NameCounter seen = {0};
    FOR_EACH (entry, entries) {
        if (*entry->error) LIST_PUSH(arena, reader.outcome.failures, *entry);
        if (entry->kernel)
            read_kernel(&reader, entry, kernel_identity(arena, entry, &seen), shown);
        else
            read_findings(&reader, entry, arena_format(arena, "%u host", entry->unit), shown);
    }
    return reader.outcome;
}

static bool has_at_level(const Outcome *outcome, const char *name, Level level)
{
    uint32_t highest = names_find(outcome->levels, name, strlen(name));
    return highest != NO_INDEX && highest >= level;
}

bool outcome_has(const Outcome *outcome, const Symptom *symptom)
{
    return has_at_level(outcome, symptom->key, symptom->level);
}

bool outcome_has_expression(const Outcome *outcome, const Symptom *symptom)
{
    return has_at_level(outcome, symptom->expression, symptom->level);
}

bool outcome_proves(const Outcome *outcome, const char *kernel)
{
    return names_has(outcome->proved, kernel);
}

// nvcc writes "a.cu(12): error", and gcc and clang "a.cu:12:5: error". The path may be relative to another folder.
ExtentList failure_statements(Arena *arena, const ProjectFiles *project, const Entry *failure)
{
    ExtentList statements = {0};
    StringList lines = string_split(arena, failure->error, "\n");
    ExtentList files = project->code_of_unit[failure->unit];
    for (uint32_t i = 0; i < lines.count; i++) {
        for (uint32_t f = 0; f < files.count && strstr(lines.items[i], "error"); f++) {
            const ProjectFile *file = &project->files.items[files.items[f].file];
            const char *name = path_name(file->path), *found = strstr(lines.items[i], name);
            const char *rest = found && (found == lines.items[i] || found[-1] == '/') ? found + strlen(name) : "";
            if (*rest != '(' && *rest != ':') continue;
            Span line = source_line(&file->source, (uint32_t)strtoul(rest + 1, NULL, 10));
            if (line.end) LIST_PUSH(arena, statements, (Extent){files.items[f].file, line.start, line.end});
        }
    }
    return statements;
}
