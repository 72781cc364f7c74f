// The report for people: findings with their source, then the kernels that need a word, then the counts.
// Every expression has an entry. Past the first few warnings, that is one line.
#include <stdarg.h>
#include <stdlib.h>

#include "report/formats.h"
#include "report/groups.h"
#include "report/names.h"
#include "report/phrases.h"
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
    Arena arena; // released after each finding
    InputTargets targets;
    int gutter; // the width of the line number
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

// "a, b, c, d and 3 more"
static const char *listed(Arena *arena, StringList names)
{
    uint32_t rest = names.count > MOST_NAMES_LISTED ? names.count - MOST_NAMES_LISTED : 0;
    names.count -= rest;
    const char *text = strings_join(arena, names, ", ");
    return rest ? arena_format(arena, "%s and %u more", text, rest) : text;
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

static void print_heading(Printer *printer, const ReportedFinding *finding)
{
    Arena *arena = &printer->arena;
    const char *kernel = finding->declaration;
    if (!*kernel || strlen(kernel) > LONGEST_DECLARATION) kernel = finding->kernel_name;
    if (strlen(kernel) > LONGEST_DECLARATION) kernel = arena_format(arena, "%s<...>", kernel_stem(arena, kernel));
    print(printer, LEVEL_STYLES[finding->level], "%s[%s]", level_name(finding->level), rule_name(finding->rule));
    print(printer, BOLD, ": %s", finding->message);
    print(printer, PLAIN, "\n%*s", printer->gutter, "");
    print(printer, BLUE, "-->");
    print(printer, PLAIN, " %s%s%s\n", place_text(arena, &finding->place, finding->input), *kernel ? ", in " : "",
          kernel);
}

static void print_source(Printer *printer, const ReportedFinding *finding)
{
    Arena *arena = &printer->arena;
    const Excerpt *source = finding->source;
    const char *value = finding->value;
    if (!source) {
        print_remark(printer, "value", value);
        return;
    }
    const char *before = source->before, *after = source->after;
    const char *newline = strrchr(before, '\n'), *marked = terminal_text(arena, source->marked);
    before = terminal_text(arena, newline ? newline + 1 : before);
    print(printer, BLUE, "%u |", finding->place.line);
    print(printer, PLAIN, " %s%s%.*s\n", before, marked, (int)strcspn(after, "\n"), after);
    size_t width = (size_t)terminal_width(marked);
    char *carets = memset(arena_allocate(arena, width + 1, 1), '^', width);
    print(printer, BLUE, "%*s |", printer->gutter, "");
    print(printer, PLAIN, " %*s", terminal_width(before), "");
    print(printer, LEVEL_STYLES[finding->level], "%s%s%s", carets, *value ? " " : "", value);
    print(printer, PLAIN, "\n");
}

static void print_instances(Printer *printer, FindingRefs group)
{
    Arena *arena = &printer->arena;
    NameCounter stems = {0};
    FOR_EACH_POINTER (finding, group)
        if (!string_equals(finding->kernel_name, group.items[0]->kernel_name))
            counter_add(arena, &stems, kernel_stem(arena, finding->kernel_name));
    size_t others = group_kernels(arena, group).count - 1;
    const char *list = listed(arena, stems.names);
    if (others)
        print_remark(printer, "also in",
                     arena_format(arena, "%zu more kernel%s%s%s", others, plural(others), *list ? ": " : "", list));
    print_remark(printer, "found for", group_targets_text(arena, group, &printer->targets));
}

static void print_workload(Printer *printer, const ReportedFinding *finding)
{
    if (!*finding->workload) return;
    print(printer, BLUE, "%*s = ", printer->gutter, "");
    print(printer, BOLD, "fails from %s", finding->workload);
    print(printer, PLAIN, "\n");
}

static void print_in_full(Printer *printer, FindingRefs group)
{
    const ReportedFinding *finding = group.items[0];
    printer->gutter = snprintf(NULL, 0, "%u", finding->place.line);
    print_heading(printer, finding);
    print_source(printer, finding);
    print_workload(printer, finding);
    NamedTextList of_host = host_remarks(&printer->arena, finding->host);
    FOR_EACH (remark, of_host) print_remark(printer, remark->name, remark->text);
    print_remark(printer, "only a warning", finding->oddity);
    print_remark(printer, "instantiated with", finding->instantiated_with);
    print_remark(printer, call_label(finding), finding->launch);
    print_remark(printer, "effect", finding->effect);
    print_remark(printer, "gpu", finding->gpu);
    print_remark(printer, "details", finding->details);
    print_remark(printer, "fix", finding->fix);
    print_remark(printer, "price", finding->price);
    if (finding->level != LEVEL_ERROR)
        print_remark(printer, "if the host rules it out", assumption_option(&printer->arena, finding));
    print_instances(printer, group);
    print(printer, PLAIN, "\n");
    arena_release(&printer->arena);
}

// warning[index-overflow] k.cu:6:5, in rows (2 instances): a 32-bit product wraps before it is widened; <oddity>
static void print_in_one_line(Printer *printer, FindingRefs group)
{
    Arena *arena = &printer->arena;
    const ReportedFinding *finding = group.items[0];
    const char *name = kernel_bare_name(arena, finding->kernel_name);
    size_t count = group_kernels(arena, group).count;
    const char *targets = group_targets_text(arena, group, &printer->targets);
    print(printer, LEVEL_STYLES[finding->level], "%s[%s]", level_name(finding->level), rule_name(finding->rule));
    print(printer, PLAIN, " %s%s%s", place_text(arena, &finding->place, finding->input), *name ? ", in " : "", name);
    if (count > 1) print(printer, PLAIN, " (%zu instances)", count);
    if (*targets) print(printer, PLAIN, ", for %s", targets);
    if (*finding->instantiated_with) print(printer, PLAIN, ", with %s", finding->instantiated_with);
    print(printer, PLAIN, ": %s", finding->message);
    if (*finding->oddity) print(printer, PLAIN, "; %s", finding->oddity);
    print(printer, PLAIN, "\n");
    arena_release(arena);
}

// Of pointers into one list, so that groups on one line keep their order.
static int compare_places(const void *a, const void *b)
{
    const FindingRefs *left = *(const FindingRefs *const *)a, *right = *(const FindingRefs *const *)b;
    const ReportedPlace *one = &left->items[0]->place, *other = &right->items[0]->place;
    int by_file = strcmp(one->file, other->file);
    if (by_file) return by_file;
    if (one->line != other->line) return one->line < other->line ? -1 : 1;
    return left < right ? -1 : 1;
}

// These go by file and line, as one would work through them.
static void print_further_warnings(Printer *printer, FindingGroups groups, size_t first, size_t end)
{
    if (first == end) return;
    Arena arena = {0};
    size_t count = end - first;
    const FindingRefs **sorted = ARENA_NEW(&arena, const FindingRefs *, count);
    for (size_t i = 0; i < count; i++) sorted[i] = &groups.items[first + i];
    qsort((void *)sorted, count, sizeof *sorted, compare_places);
    print(printer, BOLD, "%zu more warning%s", count, plural(count));
    print(printer, PLAIN, " (--format html shows each in full):\n");
    for (size_t i = 0; i < count; i++) print_in_one_line(printer, *sorted[i]);
    print(printer, PLAIN, "\n");
    arena_release(&arena);
}

static void print_findings(Printer *printer, FindingGroups groups, const size_t *counts)
{
    size_t first_note = counts[LEVEL_ERROR] + counts[LEVEL_WARNING];
    size_t in_full = (size_t)wide_min(counts[LEVEL_ERROR] + MOST_WARNINGS_IN_FULL, first_note);
    for (size_t i = 0; i < in_full; i++) print_in_full(printer, groups.items[i]);
    print_further_warnings(printer, groups, in_full, first_note);
    for (size_t i = first_note; i < groups.count; i++) print_in_full(printer, groups.items[i]);
}

// Kernels with the same remark share a line.
typedef struct {
    NameCounter texts;
    LIST(NameCounter) stems; // for each text, the kernels that have it, without their template arguments
} KernelRemarks;

static void add_remark(Arena *arena, KernelRemarks *remarks, const char *text, const ReportedKernel *kernel)
{
    uint32_t position = counter_add(arena, &remarks->texts, text);
    if (position == remarks->stems.count) LIST_PUSH(arena, remarks->stems, (NameCounter){0});
    counter_add(arena, &remarks->stems.items[position], kernel_stem(arena, kernel->name));
}

static void print_remarks(Printer *printer, const char *label, const KernelRemarks *remarks)
{
    Arena *arena = &printer->arena;
    for (uint32_t r = 0; r < remarks->stems.count; r++) {
        const NameCounter *stems = &remarks->stems.items[r];
        StringList names = {0};
        for (uint32_t i = 0; i < stems->names.count; i++) {
            uint32_t instances = stems->counts.items[i];
            LIST_PUSH(
                arena, names,
                arena_format(arena, instances > 1 ? "%s (%u instances)" : "%s", stems->names.items[i], instances));
        }
        print(printer, CYAN, "%s", label);
        print(printer, PLAIN, ": %s, in %s\n", remarks->texts.names.items[r], listed(arena, names));
    }
    if (remarks->stems.count) print(printer, PLAIN, "\n");
}

static void print_kernels(Printer *printer, const Report *report)
{
    Arena *arena = &printer->arena;
    KernelRemarks undecided = {0}, skipped = {0}, wraps = {0}, optimised = {0}, assumed = {0}, launched = {0},
                  unread = {0};
    FOR_EACH_POINTER (kernel, report->kernels) {
        const char *input = kernel->input;
        const ReportedPlace *place = kernel->undecided_at;
        if (*kernel->reason) {
            const char *where = place && *place->file ? place_text(arena, place, input) : input;
            const char *remark = arena_format(arena, "%s: %s", where, kernel->reason);
            if (*kernel->settled_by)
                remark = arena_format(arena, "%s; `%s cuwidth: assume %s` would prove it", remark,
                                      kernel->place && path_has_extension(kernel->place->file, ".py") ? "#" : "//",
                                      kernel->settled_by);
            add_remark(arena, kernel->verdict == VERDICT_SKIPPED ? &skipped : &undecided, remark, kernel);
        }
        if (*kernel->unoptimised_problem)
            add_remark(arena, &optimised, arena_format(arena, "%s: %s", input, kernel->unoptimised_problem), kernel);
        if (kernel->launch_sites.count)
            add_remark(arena, &launched, listed(arena, kernel_sites(arena, kernel)), kernel);
        if (*kernel->host_problem && kernel->verdict != VERDICT_PROVED)
            add_remark(arena, &unread, arena_format(arena, "%s: %s", input, kernel->host_problem), kernel);
        FOR_EACH (wrap, kernel->deliberate_wraps)
            add_remark(arena, &wraps, *wrap->file ? place_text(arena, wrap, input) : input, kernel);
        StringList assumptions = kernel_assumptions(arena, kernel);
        if (kernel->verdict != VERDICT_SKIPPED)
            FOR_EACH_POINTER (assumption, assumptions) add_remark(arena, &assumed, assumption, kernel);
    }
    print_remarks(printer, "undecided", &undecided);
    print_remarks(printer, "skipped", &skipped);
    print_remarks(printer, "checked without the -G build", &optimised);
    print_remarks(printer, "checked without all its launches", &unread);
    print_remarks(printer, "checked only as launched at", &launched);
    print_remarks(printer, "taken as a deliberate wrap", &wraps);
    print_remarks(printer, "assumed", &assumed);
}

static void print_unchecked(Printer *printer, const Report *report)
{
    size_t count = report->unchecked.count;
    for (size_t i = 0; i < count && i <= MOST_UNCHECKED_LISTED; i++) {
        print(printer, CYAN, "not checked");
        if (i < MOST_UNCHECKED_LISTED || i + 1 == count)
            print(printer, PLAIN, ": %s\n", unchecked_text(&printer->arena, &report->unchecked.items[i]));
        else
            print(printer, PLAIN, ": %zu more, which --format json and html name\n", count - i);
    }
    if (count) print(printer, PLAIN, "\n");
}

static void print_files(Printer *printer, FindingGroups groups, const size_t *counts)
{
    Arena *arena = &printer->arena;
    FileSummaries files = groups_by_file(arena, groups);
    if (!files.count) return;
    Table table = {0};
    bool has_workload = false;
    FOR_EACH (file, files) has_workload |= *file->least_memory != '\0';
    STRINGS_ADD(arena, *table_new_row(arena, &table), "file", counts[LEVEL_ERROR] ? "errors" : "",
                counts[LEVEL_WARNING] ? "warnings" : "", counts[LEVEL_NOTE] ? "notes" : "",
                has_workload ? "fails from" : "");
    FOR_EACH (file, files) {
        StringList *row = table_new_row(arena, &table);
        STRINGS_ADD(arena, *row, file->path);
        for (int level = LEVEL_ERROR; level >= LEVEL_NOTE; level--)
            STRINGS_ADD(arena, *row, file->counts[level] ? arena_format(arena, "%zu", file->counts[level]) : "");
        STRINGS_ADD(arena, *row, file->least_memory);
    }
    table_write(printer->stream, arena, table, "", "<>");
    print(printer, PLAIN, "\n");
}

static void print_hints(Printer *printer, const Report *report)
{
    StringList hints = report_hints(&printer->arena, report);
    FOR_EACH_POINTER (hint, hints) {
        print(printer, CYAN, "note");
        print(printer, PLAIN, ": %s\n", hint);
    }
}

static void print_counts(Printer *printer, const Report *report, size_t *counts)
{
    const uint32_t *verdicts = report->summary.verdicts;
    size_t total = report->kernels.count;
    counts[LEVEL_ERROR] += report->errors.count;
    const char *separator = "";
    for (int level = LEVEL_ERROR; level >= LEVEL_NOTE; level--) {
        if (!counts[level]) continue;
        print(printer, PLAIN, "%s", separator);
        print(printer, LEVEL_STYLES[level], "%zu %s%s", counts[level], level_name((Level)level), plural(counts[level]));
        separator = ", ";
    }
    if (*separator) print(printer, PLAIN, "; ");
    Arena *arena = &printer->arena;
    NameCounter targets = {0};
    FOR_EACH_POINTER (kernel, report->kernels) {
        if (*kernel->target) counter_add(arena, &targets, kernel->target);
        counter_add_all(arena, &targets, targets_of_input(&printer->targets, kernel->input));
    }
    const char *list = listed(arena, targets.names);
    print(printer, PLAIN, "%zu kernel%s%s%s: ", total, plural(total), *list ? " for " : "", list);
    print(printer, verdicts[VERDICT_PROVED] ? GREEN : PLAIN, "%u proved", verdicts[VERDICT_PROVED]);
    print(printer, PLAIN, ", %u with findings, %u undecided, %u skipped\n", verdicts[VERDICT_FINDING],
          verdicts[VERDICT_UNDECIDED], verdicts[VERDICT_SKIPPED]);
}

void report_write_text(FILE *stream, const Report *report, bool in_colour)
{
    Arena arena = {0};
    Printer printer = {.stream = stream, .in_colour = in_colour, .targets = report_targets(&arena, report)};
    FindingGroups groups = report_groups(&arena, report);
    size_t counts[LEVEL_ERROR + 1] = {0};
    groups_count_levels(groups, counts);
    print_findings(&printer, groups, counts);
    print_kernels(&printer, report);
    print_unchecked(&printer, report);
    print_files(&printer, groups, counts);
    print_hints(&printer, report);
    print_counts(&printer, report, counts);
    arena_release(&printer.arena);
    arena_release(&arena);
}
