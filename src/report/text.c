// The report for people: findings with their source, then the kernels that need a word, then the counts.
// Every expression has an entry. Past the first few warnings, that is one line.
#include <stdarg.h>
#include <stdlib.h>

#include "report/finding.h"
#include "report/names.h"
#include "report/phrases.h"
#include "report/report.h"
#include "report/rules.h"
#include "report/table.h"
#include "report/terminal.h"

enum { MOST_NAMES_LISTED = 4, LONGEST_DECLARATION = 160, MOST_WARNINGS_IN_FULL = 5, MOST_UNCHECKED_LISTED = 10 };

#define PLAIN NULL
#define BOLD "1"
#define RED "1;31"
#define GREEN "1;32"
#define YELLOW "1;33"
#define BLUE "1;34"
#define CYAN "1;36"

static const char *const LEVEL_STYLES[] = {[LEVEL_NOTE] = CYAN, [LEVEL_WARNING] = YELLOW, [LEVEL_ERROR] = RED};

typedef struct {
    FILE *stream;
    bool in_colour;
    Arena arena;
    json_t *targets; // see report_targets
    int gutter;      // the width of the line number
} Printer;

__attribute__((format(printf, 3, 4))) static void print(Printer *printer, const char *style, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = arena_allocate(&printer->arena, size, 1);
    (void)vsnprintf(text, size, format, again);
    va_end(again);
    va_end(arguments);
    if (printer->in_colour && style)
        (void)fprintf(printer->stream, "\033[%sm%s\033[0m", style, terminal_text(&printer->arena, text));
    else
        (void)fputs(terminal_text(&printer->arena, text), printer->stream);
}

// "a, b, c, d and 3 more", of the keys of a set, which it frees.
static const char *listed(Arena *arena, json_t *set)
{
    StringList names = {0};
    const char *name;
    json_t *value;
    json_object_foreach (set, name, value)
        if (names.count < MOST_NAMES_LISTED) STRINGS_ADD(arena, names, name);
    const char *text = strings_join(arena, names, ", ");
    size_t rest = json_object_size(set) - names.count;
    json_decref(set);
    return rest ? arena_format(arena, "%s and %zu more", text, rest) : text;
}

static void print_remark(Printer *printer, const char *label, const char *text)
{
    StringList lines = string_split(&printer->arena, text, "\n");
    if (!lines.count) return;
    print(printer, BLUE, "%*s = ", printer->gutter, "");
    print(printer, BOLD, "%s:", label);
    for (uint32_t i = 0; i < lines.count; i++)
        print(printer, PLAIN, "%*s %s\n", i ? printer->gutter + (int)strlen(label) + 4 : 0, "", lines.items[i]);
}

static void print_field(Printer *printer, const json_t *finding, const char *key)
{
    print_remark(printer, key, get_text(finding, key));
}

static void print_heading(Printer *printer, const json_t *finding)
{
    Arena *arena = &printer->arena;
    const char *kernel = get_text(finding, "declaration");
    if (!*kernel || strlen(kernel) > LONGEST_DECLARATION) kernel = get_text(finding, "kernel_name");
    if (strlen(kernel) > LONGEST_DECLARATION) kernel = arena_format(arena, "%s<...>", kernel_stem(arena, kernel));
    print(printer, LEVEL_STYLES[finding_level(finding)], "%s[%s]", get_text(finding, "level"),
          get_text(finding, "rule"));
    print(printer, BOLD, ": %s", get_text(finding, "message"));
    print(printer, PLAIN, "\n%*s", printer->gutter, "");
    print(printer, BLUE, "-->");
    print(printer, PLAIN, " %s%s%s\n", place_text(arena, finding, get_text(finding, "input")), *kernel ? ", in " : "",
          kernel);
}

static void print_source(Printer *printer, const json_t *finding, const char *value)
{
    Arena *arena = &printer->arena;
    const json_t *source = json_object_get(finding, "source");
    if (!source) {
        print_remark(printer, "value", value);
        return;
    }
    const char *before = get_text(source, "before"), *after = get_text(source, "after");
    const char *newline = strrchr(before, '\n'), *marked = terminal_text(arena, get_text(source, "marked"));
    before = terminal_text(arena, newline ? newline + 1 : before);
    print(printer, BLUE, "%lld |", get_number(finding, "line"));
    print(printer, PLAIN, " %s%s%.*s\n", before, marked, (int)strcspn(after, "\n"), after);
    size_t width = (size_t)terminal_width(marked);
    char *carets = memset(arena_allocate(arena, width + 1, 1), '^', width);
    print(printer, BLUE, "%*s |", printer->gutter, "");
    print(printer, PLAIN, " %*s", terminal_width(before), "");
    print(printer, LEVEL_STYLES[finding_level(finding)], "%s%s%s", carets, *value ? " " : "", value);
    print(printer, PLAIN, "\n");
}

static void print_instances(Printer *printer, const json_t *group)
{
    Arena *arena = &printer->arena;
    const json_t *first = json_array_get(group, 0);
    json_t *names = json_object();
    FOR_EACH_ITEM (finding, group)
        if (!text_is(first, "kernel_name", get_text(finding, "kernel_name")))
            add_key(names, kernel_stem(arena, get_text(finding, "kernel_name")));
    size_t others = group_kernel_count(group) - 1;
    const char *list = listed(arena, names);
    if (others)
        print_remark(printer, "also in",
                     arena_format(arena, "%zu more kernel%s%s%s", others, plural(others), *list ? ": " : "", list));
    print_remark(printer, "found for", group_targets_text(arena, group, printer->targets));
}

static void print_workload(Printer *printer, const json_t *finding)
{
    if (!has_text(finding, "workload")) return;
    print(printer, BLUE, "%*s = ", printer->gutter, "");
    print(printer, BOLD, "fails from %s", get_text(finding, "workload"));
    print(printer, PLAIN, "\n");
}

static void print_in_full(Printer *printer, const json_t *group)
{
    json_t *finding = finding_unpacked(json_array_get(group, 0));
    Level level = finding_level(finding);
    printer->gutter = snprintf(NULL, 0, "%lld", get_number(finding, "line"));
    print_heading(printer, finding);
    print_source(printer, finding, get_text(finding, "value"));
    print_workload(printer, finding);
    print_remark(printer, "only a warning", get_text(finding, "oddity"));
    print_remark(printer, "instantiated with", get_text(finding, "instantiated_with"));
    print_field(printer, finding, "launch");
    print_field(printer, finding, "effect");
    print_field(printer, finding, "gpu");
    print_field(printer, finding, "details");
    print_field(printer, finding, "fix");
    print_field(printer, finding, "price");
    if (level != LEVEL_ERROR)
        print_remark(printer, "if the host rules it out", assumption_option(&printer->arena, finding));
    print_instances(printer, group);
    json_decref(finding);
    print(printer, PLAIN, "\n");
    arena_release(&printer->arena);
}

// warning[index-overflow] k.cu:6:5, in rows (2 instances): a 32-bit product wraps before it is widened; <oddity>
static void print_in_one_line(Printer *printer, const json_t *group)
{
    Arena *arena = &printer->arena;
    const json_t *finding = json_array_get(group, 0);
    const char *name = kernel_bare_name(arena, get_text(finding, "kernel_name"));
    size_t count = group_kernel_count(group);
    const char *targets = group_targets_text(arena, group, printer->targets);
    print(printer, LEVEL_STYLES[finding_level(finding)], "%s[%s]", get_text(finding, "level"),
          get_text(finding, "rule"));
    print(printer, PLAIN, " %s%s%s", place_text(arena, finding, get_text(finding, "input")), *name ? ", in " : "",
          name);
    if (count > 1) print(printer, PLAIN, " (%zu instances)", count);
    if (*targets) print(printer, PLAIN, ", for %s", targets);
    if (has_text(finding, "instantiated_with"))
        print(printer, PLAIN, ", with %s", get_text(finding, "instantiated_with"));
    print(printer, PLAIN, ": %s", get_text(finding, "message"));
    if (has_text(finding, "oddity")) print(printer, PLAIN, "; %s", get_text(finding, "oddity"));
    print(printer, PLAIN, "\n");
    arena_release(arena);
}

typedef struct {
    const json_t *group;
    size_t rank;
} ListedGroup;

static int compare_places(const void *a, const void *b)
{
    const ListedGroup *left = a, *right = b;
    const json_t *one = json_array_get(left->group, 0), *other = json_array_get(right->group, 0);
    int by_file = strcmp(get_text(one, "file"), get_text(other, "file"));
    json_int_t by_line = get_number(one, "line") - get_number(other, "line");
    if (by_file || by_line) return by_file ? by_file : by_line < 0 ? -1 : 1;
    return left->rank < right->rank ? -1 : 1;
}

// These go by file and line, as one would work through them.
static void print_further_warnings(Printer *printer, const json_t *groups, size_t first, size_t end)
{
    if (first == end) return;
    Arena arena = {0};
    size_t count = end - first;
    ListedGroup *listed_groups = ARENA_NEW(&arena, ListedGroup, count);
    for (size_t i = 0; i < count; i++) listed_groups[i] = (ListedGroup){json_array_get(groups, first + i), i};
    qsort(listed_groups, count, sizeof *listed_groups, compare_places);
    print(printer, BOLD, "%zu more warning%s", count, plural(count));
    print(printer, PLAIN, " (--format html shows each in full):\n");
    for (size_t i = 0; i < count; i++) print_in_one_line(printer, listed_groups[i].group);
    print(printer, PLAIN, "\n");
    arena_release(&arena);
}

static void print_findings(Printer *printer, const json_t *groups, const size_t *counts)
{
    size_t first_note = counts[LEVEL_ERROR] + counts[LEVEL_WARNING];
    size_t in_full = (size_t)wide_min(counts[LEVEL_ERROR] + MOST_WARNINGS_IN_FULL, first_note);
    for (size_t i = 0; i < in_full; i++) print_in_full(printer, json_array_get(groups, i));
    print_further_warnings(printer, groups, in_full, first_note);
    for (size_t i = first_note; i < json_array_size(groups); i++) print_in_full(printer, json_array_get(groups, i));
}

// Files a kernel under a remark, so that those with the same one share a line.
static void file_kernel(Arena *arena, json_t *remarks, const char *remark, const json_t *kernel)
{
    add_number(inner_object(remarks, remark), kernel_stem(arena, get_text(kernel, "name")), 1);
}

static void print_remarks(Printer *printer, const char *label, json_t *remarks)
{
    const char *remark, *stem;
    json_t *stems, *count;
    json_object_foreach (remarks, remark, stems) {
        json_t *names = json_object();
        json_object_foreach (stems, stem, count) {
            json_int_t instances = json_integer_value(count);
            add_key(names,
                    arena_format(&printer->arena, instances > 1 ? "%s (%lld instances)" : "%s", stem, instances));
        }
        print(printer, CYAN, "%s", label);
        print(printer, PLAIN, ": %s, in %s\n", remark, listed(&printer->arena, names));
    }
    if (json_object_size(remarks)) print(printer, PLAIN, "\n");
    json_decref(remarks);
}

static void print_kernels(Printer *printer, const json_t *kernels)
{
    Arena *arena = &printer->arena;
    json_t *undecided = json_object(), *skipped = json_object(), *wraps = json_object(), *optimised = json_object();
    json_t *assumed = json_object();
    FOR_EACH_ITEM (kernel, kernels) {
        const char *input = get_text(kernel, "input");
        const json_t *place = json_object_get(kernel, "undecided_at");
        if (has_text(kernel, "reason")) {
            const char *where = has_text(place, "file") ? place_text(arena, place, input) : input;
            const char *remark = arena_format(arena, "%s: %s", where, get_text(kernel, "reason"));
            if (has_text(kernel, "settled_by"))
                remark = arena_format(arena, "%s; `// cuwidth: assume %s` would prove it", remark,
                                      get_text(kernel, "settled_by"));
            file_kernel(arena, text_is(kernel, "verdict", "skipped") ? skipped : undecided, remark, kernel);
        }
        if (has_text(kernel, "unoptimised_problem"))
            file_kernel(arena, optimised, arena_format(arena, "%s: %s", input, get_text(kernel, "unoptimised_problem")),
                        kernel);
        FOR_EACH_ITEM (wrap, json_object_get(kernel, "deliberate_wraps"))
            file_kernel(arena, wraps, has_text(wrap, "file") ? place_text(arena, wrap, input) : input, kernel);
        StringList assumptions = kernel_assumptions(arena, kernel);
        for (uint32_t i = 0; i < assumptions.count && !text_is(kernel, "verdict", "skipped"); i++)
            file_kernel(arena, assumed, assumptions.items[i], kernel);
    }
    print_remarks(printer, "undecided", undecided);
    print_remarks(printer, "skipped", skipped);
    print_remarks(printer, "checked without the -G build", optimised);
    print_remarks(printer, "taken as a deliberate wrap", wraps);
    print_remarks(printer, "assumed", assumed);
}

static void print_unchecked(Printer *printer, const json_t *items)
{
    size_t count = json_array_size(items);
    for (size_t i = 0; i < count && i <= MOST_UNCHECKED_LISTED; i++) {
        print(printer, CYAN, "not checked");
        if (i < MOST_UNCHECKED_LISTED || i + 1 == count)
            print(printer, PLAIN, ": %s\n", unchecked_text(&printer->arena, json_array_get(items, i)));
        else
            print(printer, PLAIN, ": %zu more, which --format json and html name\n", count - i);
    }
    if (count) print(printer, PLAIN, "\n");
}

static void print_files(Printer *printer, const json_t *groups, const size_t *counts)
{
    Arena *arena = &printer->arena;
    FileSummaries files = groups_by_file(arena, groups);
    if (!files.count) return;
    Table table = {0};
    bool has_workload = false;
    for (uint32_t i = 0; i < files.count; i++) has_workload |= *files.items[i].least_memory != '\0';
    table_start_row(arena, &table);
    table_add(arena, &table, "file");
    for (int level = LEVEL_ERROR; level >= LEVEL_NOTE; level--)
        table_add(arena, &table, counts[level] ? arena_format(arena, "%ss", level_name((Level)level)) : "");
    table_add(arena, &table, has_workload ? "fails from" : "");
    for (const FileSummary *file = files.items; file < files.items + files.count; file++) {
        table_start_row(arena, &table);
        table_add(arena, &table, file->path);
        for (int level = LEVEL_ERROR; level >= LEVEL_NOTE; level--)
            table_add(arena, &table, file->counts[level] ? arena_format(arena, "%zu", file->counts[level]) : "");
        table_add(arena, &table, file->least_memory);
    }
    table_write(printer->stream, arena, table, "", "<>");
    print(printer, PLAIN, "\n");
}

static void print_hints(Printer *printer, const json_t *report)
{
    StringList hints = report_hints(&printer->arena, report);
    for (uint32_t i = 0; i < hints.count; i++) {
        print(printer, CYAN, "note");
        print(printer, PLAIN, ": %s\n", hints.items[i]);
    }
}

static void print_counts(Printer *printer, const json_t *report, size_t *counts)
{
    const json_t *kernels = json_object_get(report, "kernels"), *summary = json_object_get(report, "summary");
    size_t total = json_array_size(kernels);
    counts[LEVEL_ERROR] += json_array_size(json_object_get(report, "errors"));
    const char *separator = "";
    for (int level = LEVEL_ERROR; level >= LEVEL_NOTE; level--) {
        if (!counts[level]) continue;
        print(printer, PLAIN, "%s", separator);
        print(printer, LEVEL_STYLES[level], "%zu %s%s", counts[level], level_name((Level)level), plural(counts[level]));
        separator = ", ";
    }
    if (*separator) print(printer, PLAIN, "; ");
    json_t *targets = json_object();
    FOR_EACH_ITEM (kernel, kernels) {
        if (has_text(kernel, "target")) add_key(targets, get_text(kernel, "target"));
        json_object_update(targets, json_object_get(printer->targets, get_text(kernel, "input")));
    }
    const char *list = listed(&printer->arena, targets);
    print(printer, PLAIN, "%zu kernel%s%s%s: ", total, plural(total), *list ? " for " : "", list);
    print(printer, get_number(summary, "proved") ? GREEN : PLAIN, "%lld proved", get_number(summary, "proved"));
    print(printer, PLAIN, ", %lld with findings, %lld undecided, %lld skipped\n", get_number(summary, "finding"),
          get_number(summary, "undecided"), get_number(summary, "skipped"));
}

void report_write_text(FILE *stream, const json_t *report, bool in_colour)
{
    Printer printer = {.stream = stream, .in_colour = in_colour, .targets = report_targets(report)};
    json_t *groups = report_expressions(report);
    size_t counts[LEVEL_ERROR + 1] = {0};
    FOR_EACH_ITEM (group, groups) counts[group_level(group)]++;
    print_findings(&printer, groups, counts);
    print_kernels(&printer, json_object_get(report, "kernels"));
    print_unchecked(&printer, json_object_get(report, "unchecked"));
    print_files(&printer, groups, counts);
    print_hints(&printer, report);
    print_counts(&printer, report, counts);
    json_decref(groups);
    json_decref(printer.targets);
    arena_release(&printer.arena);
}
