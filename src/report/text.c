// The report for people: findings with their source, then the kernels that need a word, then the counts.
#include <stdarg.h>

#include "report/finding.h"
#include "report/names.h"
#include "report/phrases.h"
#include "report/report.h"
#include "report/rules.h"
#include "report/terminal.h"

enum { MOST_NAMES_LISTED = 4, LONGEST_DECLARATION = 160 };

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

// The group's other places and kernels.
static void print_others(Printer *printer, const json_t *group)
{
    Arena *arena = &printer->arena;
    const json_t *first = json_array_get(group, 0);
    json_t *places = json_object(), *names = json_object();
    FOR_EACH_ITEM (finding, group) {
        const char *file = get_text(finding, "file"), *name = get_text(finding, "kernel_name");
        json_int_t line = get_number(finding, "line");
        if (*file && !text_is(first, "file", file))
            add_key(places, arena_format(arena, "%s:%lld", file, line));
        else if (*file && line != get_number(first, "line"))
            add_key(places, arena_format(arena, "line %lld", line));
        if (!text_is(first, "kernel_name", name)) add_key(names, kernel_stem(arena, name));
    }
    print_remark(printer, "also at", listed(arena, places));
    size_t others = group_kernel_count(group) - 1;
    const char *list = listed(arena, names);
    if (others)
        print_remark(printer, "also in",
                     arena_format(arena, "%zu more kernel%s%s%s", others, plural(others), *list ? ": " : "", list));
}

static void print_group(Printer *printer, const json_t *group)
{
    json_t *finding = finding_unpacked(json_array_get(group, 0));
    bool is_short = finding_level(finding) == LEVEL_WARNING && has_text(finding, "limit");
    printer->gutter = snprintf(NULL, 0, "%lld", get_number(finding, "line"));
    print_heading(printer, finding);
    print_source(printer, finding, is_short ? "" : get_text(finding, "value"));
    if (is_short) {
        print_field(printer, finding, "limit");
    } else {
        print_field(printer, finding, "launch");
        print_field(printer, finding, "effect");
    }
    print_field(printer, finding, "gpu");
    print_field(printer, finding, "details");
    print_field(printer, finding, "fix");
    print_field(printer, finding, "price");
    if (finding_level(finding) != LEVEL_ERROR)
        print_remark(printer, "if the host rules it out", assumption_option(&printer->arena, finding));
    print_others(printer, group);
    json_decref(finding);
    print(printer, PLAIN, "\n");
    arena_release(&printer->arena);
}

typedef struct {
    const json_t *first_warning; // of the latest kernel that had one
} WarningRun;

// All of a kernel's warnings go where its first one goes.
static const char *entry_key(Arena *arena, const json_t *finding, void *context)
{
    WarningRun *run = context;
    if (finding_level(finding) != LEVEL_WARNING || !finding_has_witness(finding))
        return finding_group_key(arena, finding);
    if (!text_is(run->first_warning, "kernel", get_text(finding, "kernel")) ||
        !text_is(run->first_warning, "input", get_text(finding, "input")))
        run->first_warning = finding;
    return finding_group_key(arena, run->first_warning);
}

// Files a kernel under a remark, so that those with the same one share a line.
static void file_kernel(Arena *arena, json_t *remarks, const char *remark, const json_t *kernel)
{
    if (!json_object_get(remarks, remark)) json_object_set_new(remarks, remark, json_object());
    add_number(json_object_get(remarks, remark), kernel_stem(arena, get_text(kernel, "name")), 1);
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
    }
    print_remarks(printer, "undecided", undecided);
    print_remarks(printer, "skipped", skipped);
    print_remarks(printer, "checked without the -G build", optimised);
    print_remarks(printer, "taken as a deliberate wrap", wraps);
}

static void print_hints(Printer *printer, const json_t *report)
{
    StringList hints = report_hints(&printer->arena, report);
    for (uint32_t i = 0; i < hints.count; i++) {
        print(printer, CYAN, "note");
        print(printer, PLAIN, ": %s\n", hints.items[i]);
    }
}

static void print_counts(Printer *printer, const json_t *report, const json_t *groups)
{
    const json_t *kernels = json_object_get(report, "kernels"), *summary = json_object_get(report, "summary");
    size_t counts[LEVEL_ERROR + 1] = {0}, total = json_array_size(kernels);
    FOR_EACH_ITEM (group, groups) counts[finding_level(json_array_get(group, 0))]++;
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
    FOR_EACH_ITEM (kernel, kernels)
        if (has_text(kernel, "target")) add_key(targets, get_text(kernel, "target"));
    const char *list = listed(&printer->arena, targets);
    print(printer, PLAIN, "%zu kernel%s%s%s: ", total, plural(total), *list ? " for " : "", list);
    print(printer, get_number(summary, "proved") ? GREEN : PLAIN, "%lld proved", get_number(summary, "proved"));
    print(printer, PLAIN, ", %lld with findings, %lld undecided, %lld skipped\n", get_number(summary, "finding"),
          get_number(summary, "undecided"), get_number(summary, "skipped"));
}

void report_write_text(FILE *stream, const json_t *report, bool in_colour)
{
    Printer printer = {.stream = stream, .in_colour = in_colour};
    json_t *groups = report_groups(report, entry_key, &(WarningRun){0});
    FOR_EACH_ITEM (group, groups) print_group(&printer, group);
    print_kernels(&printer, json_object_get(report, "kernels"));
    print_hints(&printer, report);
    print_counts(&printer, report, groups);
    json_decref(groups);
    arena_release(&printer.arena);
}
