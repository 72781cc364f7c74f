// The report as one page that needs nothing else. Its script only filters, so the page reads well without it.
#include "report/formats.h"
#include "report/groups.h"
#include "report/markup.h"
#include "report/phrases.h"
#include "report/rules.h"

static const char STYLE[] = {
#include <page.css.inc>
};
static const char SCRIPT[] = {
#include <page.js.inc>
};

static const struct {
    Verdict verdict;
    const char *label;
} VERDICTS[] = {{VERDICT_PROVED, "proved"},
                {VERDICT_FINDING, "with findings"},
                {VERDICT_UNDECIDED, "undecided"},
                {VERDICT_SKIPPED, "skipped"}};

static void write_headline(FILE *stream, const Report *report, FindingGroups groups)
{
    size_t counts[LEVEL_ERROR + 1] = {0}, kernels = report->kernels.count;
    groups_count_levels(groups, counts);
    markup(stream, "<header><p class=\"brand\">cuwidth <span>%s</span></p>\n<h1>", report->version);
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

static void write_summary(FILE *stream, Arena *arena, const Report *report)
{
    const uint32_t *counts = report->summary.verdicts;
    markup(stream, "<div class=\"bar\">");
    for (size_t i = 0; i < COUNT_OF(VERDICTS); i++)
        if (counts[VERDICTS[i].verdict])
            markup(stream, "<i class=\"is-%s\" style=\"flex:%u\"></i>", verdict_name(VERDICTS[i].verdict),
                   counts[VERDICTS[i].verdict]);
    markup(stream, "</div>\n<ul class=\"legend\">");
    for (size_t i = 0; i < COUNT_OF(VERDICTS); i++)
        markup(stream, "<li class=\"is-%s\"><b>%u</b> %s</li>", verdict_name(VERDICTS[i].verdict),
               counts[VERDICTS[i].verdict], VERDICTS[i].label);
    markup(stream, "</ul>\n");
    StringList hints = report_hints(arena, report);
    for (uint32_t i = 0; i < hints.count; i++) markup(stream, "<p class=\"hint\">Note: %s.</p>\n", hints.items[i]);
    FOR_EACH_POINTER (error, report->errors) markup(stream, "<pre class=\"trouble\">%s</pre>\n", error);
    markup(stream, "</header>\n");
}

static void write_choices(FILE *stream, const char *key, const NameCounter *choices)
{
    markup(stream, "<select name=\"%s\" aria-label=\"%s\"><option value=\"\">All %ss</option>", key, key, key);
    for (uint32_t i = 0; i < choices->names.count; i++) {
        const char *name = choices->names.items[i];
        markup(stream, "<option value=\"%s\">%s (%u)</option>", name, name, choices->counts.items[i]);
    }
    markup(stream, "</select>\n");
}

static void write_filters(FILE *stream, Arena *arena, FindingGroups groups)
{
    markup(stream,
           "<form id=\"filters\" hidden>\n"
           "<input name=\"text\" type=\"search\" placeholder=\"File, kernel or code\" aria-label=\"Search\">\n");
    NameCounter levels = {0}, rules = {0};
    FOR_EACH (group, groups) {
        counter_add(arena, &levels, level_name(group->items[0]->level));
        counter_add(arena, &rules, rule_name(group->items[0]->rule));
    }
    write_choices(stream, "level", &levels);
    write_choices(stream, "rule", &rules);
    markup(stream, "<output name=\"count\"></output></form>\n");
}

// Writes the text's whole lines, and returns its unfinished one.
static const char *write_lines(FILE *stream, Arena *arena, const char *text, uint32_t *line)
{
    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        markup(stream, "<span data-line=\"%u\">%s</span>", (*line)++, arena_text(arena, text, (size_t)(end - text)));
    return text;
}

static void write_source(FILE *stream, Arena *arena, const ReportedFinding *finding)
{
    const Excerpt *source = finding->source;
    if (!source) return;
    const char *before = source->before, *after = source->after;
    uint32_t line = finding->place.line;
    for (const char *at = before; *at; at++) line -= *at == '\n';
    markup(stream, "<pre class=\"source\">");
    before = write_lines(stream, arena, before, &line);
    size_t rest = strcspn(after, "\n");
    markup(stream, "<span class=\"here\" data-line=\"%u\">%s<mark>%s</mark>%s</span>", line++, before, source->marked,
           arena_text(arena, after, rest));
    if (after[rest]) write_lines(stream, arena, arena_format(arena, "%s\n", after + rest + 1), &line);
    markup(stream, "</pre>\n");
}

static void write_fact(FILE *stream, const char *name, const char *text)
{
    if (*text) markup(stream, "<dt>%s</dt><dd class=\"%s\">%s</dd>\n", name, name, text);
}

static void write_instances(FILE *stream, Arena *arena, FindingRefs group)
{
    FindingRefs kernels = group_kernels(arena, group);
    if (kernels.count < 2) return;
    markup(stream, "<details><summary>In %u kernels</summary><ul>", kernels.count);
    FOR_EACH_POINTER (finding, kernels) markup(stream, "<li><code>%s</code></li>", finding->kernel_name);
    markup(stream, "</ul></details>\n");
}

static void write_finding(FILE *stream, Arena *arena, FindingRefs group, const InputTargets *targets)
{
    const ReportedFinding *finding = group.items[0];
    const char *level = level_name(finding->level), *rule = rule_name(finding->rule);
    markup(stream, "<article class=\"%s\" data-level=\"%s\" data-rule=\"%s\">\n", level, level, rule);
    markup(stream, "<h3><span class=\"level\">%s</span> %s <a href=\"#%s\">%s</a></h3>\n", level, finding->message,
           rule, rule);
    markup(stream, "<p class=\"place\"><b>%s</b>", place_text(arena, &finding->place, finding->input));
    if (*finding->declaration) markup(stream, " in <code>%s</code>", finding->declaration);
    const char *own_targets = group_targets_text(arena, group, targets);
    if (*own_targets) markup(stream, ", for %s", own_targets);
    markup(stream, "</p>\n");
    if (*finding->workload) markup(stream, "<p class=\"workload\">Fails from %s</p>\n", finding->workload);
    write_source(stream, arena, finding);
    markup_picture(stream, arena, finding->witness);
    markup(stream, "<dl>");
    write_fact(stream, "with", finding->instantiated_with);
    write_fact(stream, "oddity", finding->oddity);
    write_fact(stream, "value", finding->value);
    write_fact(stream, "limit", finding->limit);
    write_fact(stream, "launch", finding->launch);
    write_fact(stream, "effect", finding->effect);
    write_fact(stream, "gpu", finding->gpu);
    write_fact(stream, "details", finding->details);
    write_fact(stream, "fix", finding->fix);
    write_fact(stream, "price", finding->price);
    write_fact(stream, "or", assumption_option(arena, finding));
    markup(stream, "</dl>\n");
    write_instances(stream, arena, group);
    markup(stream, "</article>\n");
}

static void write_kernel(FILE *stream, Arena *arena, const ReportedKernel *kernel)
{
    const char *input = kernel->input;
    const char *targets = kernel->targets.count ? strings_join(arena, kernel->targets, ", ") : kernel->target;
    markup(stream, "<tr><td><code>%s</code></td><td>%s</td><td>%s</td><td>%s", kernel->name,
           place_text(arena, kernel->place, input), targets, kernel->reason);
    StringList assumptions = kernel_assumptions(arena, kernel);
    for (uint32_t i = 0; i < assumptions.count; i++)
        markup(stream, "<div>assuming <code>%s</code></div>", assumptions.items[i]);
    FOR_EACH (wrap, kernel->deliberate_wraps)
        markup(stream, "<div>deliberate wrap at %s</div>", place_text(arena, wrap, input));
    markup(stream, "</td></tr>\n");
}

static void write_kernels(FILE *stream, Arena *arena, const Report *report)
{
    markup(stream, "<h2>Kernels</h2>\n");
    for (size_t i = 0; i < COUNT_OF(VERDICTS); i++) {
        uint32_t count = report->summary.verdicts[VERDICTS[i].verdict];
        if (!count) continue;
        markup(stream, "<details class=\"panel\"><summary><span class=\"is-%s\"><b>%u</b> %s</span></summary>",
               verdict_name(VERDICTS[i].verdict), count, VERDICTS[i].label);
        markup(stream,
               "<table><thead><tr><th>Kernel</th><th>Where</th><th>Target</th><th>Remarks</th></tr></thead><tbody>\n");
        FOR_EACH_POINTER (kernel, report->kernels)
            if (kernel->verdict == VERDICTS[i].verdict) write_kernel(stream, arena, kernel);
        markup(stream, "</tbody></table></details>\n");
    }
}

static void write_files(FILE *stream, Arena *arena, FindingGroups groups)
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

static void write_assumptions(FILE *stream, Arena *arena, const Report *report)
{
    NameCounter assumptions = {0};
    FOR_EACH_POINTER (kernel, report->kernels) counter_add_all(arena, &assumptions, kernel_assumptions(arena, kernel));
    if (!assumptions.names.count) return;
    markup(stream, "<h2>Assumptions</h2>\n<ul class=\"panel\">");
    for (uint32_t i = 0; i < assumptions.names.count; i++) {
        uint32_t count = assumptions.counts.items[i];
        markup(stream, "<li><code>%s</code>, in %u kernel%s</li>\n", assumptions.names.items[i], count, plural(count));
    }
    markup(stream, "</ul>\n");
}

static void write_unchecked(FILE *stream, Arena *arena, const Report *report)
{
    if (!report->unchecked.count) return;
    markup(stream, "<h2>Not checked</h2>\n<ul class=\"panel\">");
    FOR_EACH (item, report->unchecked) markup(stream, "<li>%s</li>\n", unchecked_text(arena, item));
    markup(stream, "</ul>\n");
}

static void write_rules(FILE *stream, FindingGroups groups)
{
    bool is_written[RULE_COUNT] = {0};
    if (groups.count) markup(stream, "<h2>Rules</h2>\n");
    FOR_EACH (group, groups) {
        Rule rule = group->items[0]->rule;
        if (is_written[rule]) continue;
        is_written[rule] = true;
        const RuleDefinition *guide = rule_definition(rule);
        markup(stream, "<section class=\"panel\" id=\"%s\"><h3>%s <code>%s</code></h3><p>%s</p>", guide->name,
               guide->summary, guide->name, guide->cause);
        markup(stream, "<pre class=\"example\">%s</pre><pre class=\"repair\">%s</pre></section>\n", guide->example,
               guide->repair);
    }
}

void report_write_html(FILE *stream, const Report *report)
{
    Arena arena = {0};
    FindingGroups groups = report_groups(&arena, report);
    InputTargets targets = report_targets(&arena, report);
    (void)fprintf(stream,
                  "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<title>cuwidth report</title>\n<style>\n%s</style></head>\n<body>\n",
                  STYLE);
    write_headline(stream, report, groups);
    write_summary(stream, &arena, report);
    markup(stream, "<main>\n");
    write_files(stream, &arena, groups);
    write_filters(stream, &arena, groups);
    FOR_EACH (group, groups) {
        Arena scratch = {0};
        write_finding(stream, &scratch, *group, &targets);
        arena_release(&scratch);
    }
    write_assumptions(stream, &arena, report);
    write_unchecked(stream, &arena, report);
    write_kernels(stream, &arena, report);
    write_rules(stream, groups);
    (void)fprintf(stream, "</main>\n<script>\n%s</script>\n</body></html>\n", SCRIPT);
    arena_release(&arena);
}
