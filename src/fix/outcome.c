#include "fix/outcome.h"

#include <stdlib.h>

#include "report/finding.h"

typedef struct {
    Arena *arena;
    const ProjectFiles *project;
    Outcome outcome;
} OutcomeReader;

// Edits keep every line. A column is no guide, since the compiler often gives that of the line's first statement.
static Extent statement_at(const OutcomeReader *reader, const json_t *place)
{
    uint32_t file = project_file_index(reader->project, get_text(place, "file"));
    uint32_t line = (uint32_t)get_number(place, "line");
    if (file == NO_INDEX) return (Extent){NO_INDEX, line, line};
    Span code = source_line_code(&reader->project->files.items[file].source, line);
    return (Extent){file, code.start, code.end};
}

static void add_symptom(OutcomeReader *reader, Symptom symptom, const char *rule)
{
    Outcome *outcome = &reader->outcome;
    Extent place = symptom.statement;
    const char *file = place.file == NO_INDEX ? get_text(symptom.finding, "file") : "";
    symptom.expression = arena_format(reader->arena, "%s %s%u:%u", rule, file, place.file, place.start);
    symptom.key = arena_format(reader->arena, "%s %s", symptom.kernel, symptom.expression);
    const char *names[] = {symptom.key, symptom.expression};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        uint32_t *gravest = names_slot(reader->arena, &outcome->gravest, names[i], strlen(names[i]));
        if (*gravest == NO_INDEX || outcome->symptoms.items[*gravest].level < symptom.level)
            *gravest = outcome->symptoms.count;
    }
    LIST_PUSH(reader->arena, outcome->symptoms, symptom);
}

static void add_wrap(OutcomeReader *reader, Symptom wrap, const json_t *place)
{
    wrap.statement = statement_at(reader, place);
    wrap.key = arena_format(reader->arena, "%s %u:%u", wrap.kernel, wrap.statement.file, wrap.statement.start);
    names_add(reader->arena, &reader->outcome.wrap_keys, wrap.key);
    LIST_PUSH(reader->arena, reader->outcome.wraps, wrap);
}

static Cause cause_named(const char *name)
{
    int cause = 0;
    while (cause < CAUSE_NONE && !string_equals(name, CAUSE_NAMES[cause])) cause++;
    return (Cause)cause;
}

static const char *finding_identity(Arena *arena, const json_t *finding)
{
    return arena_format(arena, "%s %s %s %s:%lld:%lld", get_text(finding, "input"), get_text(finding, "kernel"),
                        get_text(finding, "rule"), get_text(finding, "file"), get_number(finding, "line"),
                        get_number(finding, "column"));
}

static NameTable *shown_findings(Arena *arena, json_t *entries, const Policy *policy)
{
    NameTable *shown = NULL;
    json_t *report = report_build(entries, policy);
    FOR_EACH_ITEM (finding, json_object_get(report, "findings"))
        if (!has_text(finding, "hidden")) names_add(arena, &shown, finding_identity(arena, finding));
    json_decref(report);
    return shown;
}

static void read_kernel(OutcomeReader *reader, const json_t *entry, const char *identity, const NameTable *shown)
{
    const json_t *kernel = json_object_get(entry, "kernel");
    Symptom symptom = {.kernel = identity, .unit = (uint32_t)get_number(entry, "unit")};
    if (text_is(kernel, "verdict", "proved")) names_add(reader->arena, &reader->outcome.proved, identity);
    FOR_EACH_ITEM (wrap, json_object_get(kernel, "deliberate_wraps")) add_wrap(reader, symptom, wrap);
    if (text_is(kernel, "verdict", "undecided") || text_is(kernel, "verdict", "skipped")) {
        symptom.statement = statement_at(reader, json_object_get(kernel, "undecided_at"));
        symptom.cause = CAUSE_SUM;
        add_symptom(reader, symptom, "undecided");
    }
    FOR_EACH_ITEM (finding, json_object_get(entry, "findings")) {
        const char *name = finding_identity(reader->arena, finding);
        symptom.statement = statement_at(reader, finding);
        symptom.level = finding_level(finding);
        symptom.cause = cause_named(get_text(finding, "cause"));
        symptom.is_shown = names_has(shown, name);
        symptom.finding = finding;
        add_symptom(reader, symptom, get_text(finding, "rule"));
    }
}

const char *kernel_identity(Arena *arena, const json_t *entry, json_t *seen)
{
    const json_t *kernel = json_object_get(entry, "kernel");
    const char *name = arena_format(arena, "%lld %s %s", get_number(entry, "unit"), get_text(kernel, "target"),
                                    get_text(kernel, "name"));
    return arena_format(arena, "%s %lld", name, add_number(seen, name, 1));
}

Outcome outcome_read(Arena *arena, const ProjectFiles *project, json_t *entries, const Policy *policy)
{
    OutcomeReader reader = {.arena = arena, .project = project};
    const NameTable *shown = shown_findings(arena, entries, policy);
    json_t *seen = json_object();
    FOR_EACH_ITEM (entry, entries) {
        const json_t *escaped = json_object_get(entry, "escaped_file");
        if (has_text(entry, "error"))
            LIST_PUSH(arena, reader.outcome.failures,
                      (Failure){get_text(entry, "error"), (uint32_t)get_number(entry, "unit"),
                                escaped ? (uint32_t)json_integer_value(escaped) : NO_INDEX});
        if (json_object_get(entry, "kernel")) read_kernel(&reader, entry, kernel_identity(arena, entry, seen), shown);
    }
    json_decref(seen);
    return reader.outcome;
}

static bool has_at_level(const Outcome *outcome, const char *name, Level level)
{
    uint32_t index = names_find(outcome->gravest, name, strlen(name));
    return index != NO_INDEX && outcome->symptoms.items[index].level >= level;
}

bool outcome_has(const Outcome *outcome, const Symptom *symptom)
{
    return has_at_level(outcome, symptom->key, symptom->level);
}

bool outcome_has_expression(const Outcome *outcome, const Symptom *symptom)
{
    return has_at_level(outcome, symptom->expression, symptom->level);
}

bool outcome_has_wrap(const Outcome *outcome, const Symptom *wrap)
{
    return names_has(outcome->wrap_keys, wrap->key);
}

bool outcome_proves(const Outcome *outcome, const char *kernel)
{
    return names_has(outcome->proved, kernel);
}

// nvcc writes "a.cu(12): error", and gcc and clang "a.cu:12:5: error". The path may be relative to another folder.
ExtentList failure_statements(Arena *arena, const ProjectFiles *project, const Failure *failure)
{
    ExtentList statements = {0};
    StringList lines = string_split(arena, failure->message, "\n");
    IndexList files = project->files_of_unit[failure->unit];
    for (uint32_t i = 0; i < lines.count; i++) {
        for (uint32_t f = 0; f < files.count && strstr(lines.items[i], "error"); f++) {
            const ProjectFile *file = &project->files.items[files.items[f]];
            const char *name = path_name(file->path), *found = strstr(lines.items[i], name);
            const char *rest = found && (found == lines.items[i] || found[-1] == '/') ? found + strlen(name) : "";
            if (*rest != '(' && *rest != ':') continue;
            Span line = source_line(&file->source, (uint32_t)strtoul(rest + 1, NULL, 10));
            if (line.end) LIST_PUSH(arena, statements, (Extent){files.items[f], line.start, line.end});
        }
    }
    return statements;
}
