// The report as one page that needs nothing else. Its script only filters, so the page reads well without it.
#include "report/finding.h"
#include "report/markup.h"
#include "report/phrases.h"
#include "report/report.h"
#include "report/rules.h"

static const char STYLE[] = {
#include <page.css.inc>
};
static const char SCRIPT[] = {
#include <page.js.inc>
};

static const char *const VERDICTS[][2] = {
    {"proved", "proved"}, {"finding", "with findings"}, {"undecided", "undecided"}, {"skipped", "skipped"}};

static void write_headline(FILE *stream, const json_t *report, const json_t *groups)
{
    size_t counts[LEVEL_ERROR + 1] = {0}, kernels = json_array_size(json_object_get(report, "kernels"));
    FOR_EACH_ITEM (group, groups) counts[group_level(group)]++;
    markup(stream, "<header><p class=\"brand\">cuwidth <span>%s</span></p>\n<h1>", get_text(report, "version"));
    const char *separator = "";
    for (int level = LEVEL_ERROR; level >= LEVEL_NOTE; level--) {
        const char *name = level_name((Level)level);
        if (!counts[level]) continue;
        markup(stream, "%s<span class=\"%s\">%zu %s%s</span>", separator, name, counts[level], name,
               plural(counts[level]));
        separator = ", ";
    }
    markup(stream, "%s in %zu kernel%s</h1>\n", *separator ? "" : "No findings to show", kernels, plural(kernels));
}

static void write_summary(FILE *stream, Arena *arena, const json_t *report)
{
    const json_t *summary = json_object_get(report, "summary");
    markup(stream, "<div class=\"bar\">");
    for (size_t i = 0; i < COUNT_OF(VERDICTS); i++)
        if (get_number(summary, VERDICTS[i][0]))
            markup(stream, "<i class=\"is-%s\" style=\"flex:%lld\"></i>", VERDICTS[i][0],
                   get_number(summary, VERDICTS[i][0]));
    markup(stream, "</div>\n<ul class=\"legend\">");
    for (size_t i = 0; i < COUNT_OF(VERDICTS); i++)
        markup(stream, "<li class=\"is-%s\"><b>%lld</b> %s</li>", VERDICTS[i][0], get_number(summary, VERDICTS[i][0]),
               VERDICTS[i][1]);
    markup(stream, "</ul>\n");
    StringList hints = report_hints(arena, report);
    for (uint32_t i = 0; i < hints.count; i++) markup(stream, "<p class=\"hint\">Note: %s.</p>\n", hints.items[i]);
    FOR_EACH_ITEM (error, json_object_get(report, "errors"))
        markup(stream, "<pre class=\"trouble\">%s</pre>\n", json_string_value(error));
    markup(stream, "</header>\n");
}

static void write_choices(FILE *stream, const json_t *groups, const char *key)
{
    json_t *counts = json_object(), *count;
    const char *name;
    FOR_EACH_ITEM (group, groups) add_number(counts, get_text(json_array_get(group, 0), key), 1);
    markup(stream, "<select name=\"%s\" aria-label=\"%s\"><option value=\"\">All %ss</option>", key, key, key);
    json_object_foreach (counts, name, count)
        markup(stream, "<option value=\"%s\">%s (%lld)</option>", name, name, json_integer_value(count));
    markup(stream, "</select>\n");
    json_decref(counts);
}

static void write_filters(FILE *stream, const json_t *groups)
{
    markup(stream,
           "<form id=\"filters\" hidden>\n"
           "<input name=\"text\" type=\"search\" placeholder=\"File, kernel or code\" aria-label=\"Search\">\n");
    write_choices(stream, groups, "level");
    write_choices(stream, groups, "rule");
    markup(stream, "<output name=\"count\"></output></form>\n");
}

// Writes the text's whole lines, and returns its unfinished one.
static const char *write_lines(FILE *stream, Arena *arena, const char *text, json_int_t *line)
{
    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        markup(stream, "<span data-line=\"%lld\">%s</span>", (*line)++, arena_text(arena, text, (size_t)(end - text)));
    return text;
}

static void write_source(FILE *stream, Arena *arena, const json_t *finding)
{
    const json_t *source = json_object_get(finding, "source");
    if (!source) return;
    const char *before = get_text(source, "before"), *after = get_text(source, "after");
    json_int_t line = get_number(finding, "line");
    for (const char *at = before; *at; at++) line -= *at == '\n';
    markup(stream, "<pre class=\"source\">");
    before = write_lines(stream, arena, before, &line);
    size_t rest = strcspn(after, "\n");
    markup(stream, "<span class=\"here\" data-line=\"%lld\">%s<mark>%s</mark>%s</span>", line++, before,
           get_text(source, "marked"), arena_text(arena, after, rest));
    if (after[rest]) write_lines(stream, arena, arena_format(arena, "%s\n", after + rest + 1), &line);
    markup(stream, "</pre>\n");
}

static void write_fact(FILE *stream, const char *name, const char *text)
{
    if (*text) markup(stream, "<dt>%s</dt><dd class=\"%s\">%s</dd>\n", name, name, text);
}

static void write_instances(FILE *stream, const json_t *group)
{
    size_t count = group_kernel_count(group);
    if (count < 2) return;
    json_t *seen = json_object();
    markup(stream, "<details><summary>In %zu kernels</summary><ul>", count);
    FOR_EACH_ITEM (finding, group)
        if (add_key(seen, get_text(finding, "kernel")))
            markup(stream, "<li><code>%s</code></li>", get_text(finding, "kernel_name"));
    markup(stream, "</ul></details>\n");
    json_decref(seen);
}

static void write_finding(FILE *stream, Arena *arena, const json_t *group, const json_t *targets)
{
    static const char *const FACTS[] = {"oddity", "value",   "limit", "launch", "effect",
                                        "gpu",    "details", "fix",   "price"};
    json_t *finding = finding_unpacked(json_array_get(group, 0));
    const char *level = level_name(finding_level(finding)), *rule = get_text(finding, "rule");
    markup(stream, "<article class=\"%s\" data-level=\"%s\" data-rule=\"%s\">\n", level, level, rule);
    markup(stream, "<h3><span class=\"level\">%s</span> %s <a href=\"#%s\">%s</a></h3>\n", level,
           get_text(finding, "message"), rule, rule);
    markup(stream, "<p class=\"place\"><b>%s</b>", place_text(arena, finding, get_text(finding, "input")));
    if (has_text(finding, "declaration")) markup(stream, " in <code>%s</code>", get_text(finding, "declaration"));
    const char *own_targets = group_targets_text(arena, group, targets);
    if (*own_targets) markup(stream, ", for %s", own_targets);
    markup(stream, "</p>\n");
    if (has_text(finding, "workload"))
        markup(stream, "<p class=\"workload\">Fails from %s</p>\n", get_text(finding, "workload"));
    write_source(stream, arena, finding);
    markup_picture(stream, arena, json_object_get(finding, "witness"));
    markup(stream, "<dl>");
    write_fact(stream, "with", get_text(finding, "instantiated_with"));
    for (size_t i = 0; i < COUNT_OF(FACTS); i++) write_fact(stream, FACTS[i], get_text(finding, FACTS[i]));
    write_fact(stream, "or", assumption_option(arena, finding));
    markup(stream, "</dl>\n");
    write_instances(stream, group);
    markup(stream, "</article>\n");
    json_decref(finding);
}

static void write_kernel(FILE *stream, Arena *arena, const json_t *kernel)
{
    const char *input = get_text(kernel, "input");
    StringList targets = {0};
    FOR_EACH_ITEM (target, json_object_get(kernel, "targets")) STRINGS_ADD(arena, targets, json_string_value(target));
    if (!targets.count) STRINGS_ADD(arena, targets, get_text(kernel, "target"));
    markup(stream, "<tr><td><code>%s</code></td><td>%s</td><td>%s</td><td>%s", get_text(kernel, "name"),
           place_text(arena, kernel, input), strings_join(arena, targets, ", "), get_text(kernel, "reason"));
    StringList assumptions = kernel_assumptions(arena, kernel);
    for (uint32_t i = 0; i < assumptions.count; i++)
        markup(stream, "<div>assuming <code>%s</code></div>", assumptions.items[i]);
    FOR_EACH_ITEM (wrap, json_object_get(kernel, "deliberate_wraps"))
        markup(stream, "<div>deliberate wrap at %s</div>", place_text(arena, wrap, input));
    markup(stream, "</td></tr>\n");
}

static void write_kernels(FILE *stream, Arena *arena, const json_t *report)
{
    markup(stream, "<h2>Kernels</h2>\n");
    for (size_t i = 0; i < COUNT_OF(VERDICTS); i++) {
        json_int_t count = get_number(json_object_get(report, "summary"), VERDICTS[i][0]);
        if (!count) continue;
        markup(stream, "<details class=\"panel\"><summary><span class=\"is-%s\"><b>%lld</b> %s</span></summary>",
               VERDICTS[i][0], count, VERDICTS[i][1]);
        markup(stream,
               "<table><thead><tr><th>Kernel</th><th>Where</th><th>Target</th><th>Remarks</th></tr></thead><tbody>\n");
        FOR_EACH_ITEM (kernel, json_object_get(report, "kernels"))
            if (text_is(kernel, "verdict", VERDICTS[i][0])) write_kernel(stream, arena, kernel);
        markup(stream, "</tbody></table></details>\n");
    }
}

static void write_files(FILE *stream, Arena *arena, const json_t *groups)
{
    FileSummaries files = groups_by_file(arena, groups);
    if (!files.count) return;
    markup(stream, "<details class=\"panel\"><summary><b>%zu</b> files with findings</summary>", (size_t)files.count);
    markup(stream, "<table><thead><tr><th>File</th><th>Errors</th><th>Warnings</th><th>Notes</th><th>Fails from</th>"
                   "</tr></thead><tbody>\n");
    for (const FileSummary *file = files.items; file < files.items + files.count; file++)
        markup(stream, "<tr><td>%s</td><td>%zu</td><td>%zu</td><td>%zu</td><td>%s</td></tr>\n", file->path,
               file->counts[LEVEL_ERROR], file->counts[LEVEL_WARNING], file->counts[LEVEL_NOTE], file->least_memory);
    markup(stream, "</tbody></table></details>\n");
}

static void write_assumptions(FILE *stream, Arena *arena, const json_t *report)
{
    json_t *counts = json_object(), *count;
    FOR_EACH_ITEM (kernel, json_object_get(report, "kernels")) {
        StringList assumptions = kernel_assumptions(arena, kernel);
        for (uint32_t i = 0; i < assumptions.count; i++) add_number(counts, assumptions.items[i], 1);
    }
    if (json_object_size(counts)) markup(stream, "<h2>Assumptions</h2>\n<ul class=\"panel\">");
    const char *assumption;
    json_object_foreach (counts, assumption, count)
        markup(stream, "<li><code>%s</code>, in %lld kernel%s</li>\n", assumption, json_integer_value(count),
               plural((size_t)json_integer_value(count)));
    if (json_object_size(counts)) markup(stream, "</ul>\n");
    json_decref(counts);
}

static void write_unchecked(FILE *stream, Arena *arena, const json_t *items)
{
    if (!json_array_size(items)) return;
    markup(stream, "<h2>Not checked</h2>\n<ul class=\"panel\">");
    FOR_EACH_ITEM (item, items) markup(stream, "<li>%s</li>\n", unchecked_text(arena, item));
    markup(stream, "</ul>\n");
}

static void write_rules(FILE *stream, const json_t *groups)
{
    json_t *seen = json_object();
    if (json_array_size(groups)) markup(stream, "<h2>Rules</h2>\n");
    FOR_EACH_ITEM (group, groups) {
        const RuleGuide *guide = rule_guide(get_text(json_array_get(group, 0), "rule"));
        if (!guide || !add_key(seen, guide->name)) continue;
        markup(stream, "<section class=\"panel\" id=\"%s\"><h3>%s <code>%s</code></h3><p>%s</p>", guide->name,
               guide->summary, guide->name, guide->cause);
        markup(stream, "<pre class=\"example\">%s</pre><pre class=\"repair\">%s</pre></section>\n", guide->example,
               guide->repair);
    }
    json_decref(seen);
}

void report_write_html(FILE *stream, const json_t *report)
{
    Arena arena = {0};
    json_t *groups = report_expressions(report), *targets = report_targets(report);
    (void)fprintf(stream,
                  "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<title>cuwidth report</title>\n<style>\n%s</style></head>\n<body>\n",
                  STYLE);
    write_headline(stream, report, groups);
    write_summary(stream, &arena, report);
    markup(stream, "<main>\n");
    write_files(stream, &arena, groups);
    write_filters(stream, groups);
    FOR_EACH_ITEM (group, groups) {
        write_finding(stream, &arena, group, targets);
        arena_release(&arena);
    }
    write_assumptions(stream, &arena, report);
    write_unchecked(stream, &arena, json_object_get(report, "unchecked"));
    write_kernels(stream, &arena, report);
    write_rules(stream, groups);
    (void)fprintf(stream, "</main>\n<script>\n%s</script>\n</body></html>\n", SCRIPT);
    json_decref(groups);
    json_decref(targets);
    arena_release(&arena);
}
