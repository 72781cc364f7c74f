// The report as one page that needs nothing else. Its script only filters, so the page reads well without it.
#include <math.h>
#include <stdarg.h>

#include "report/formats.h"
#include "report/groups.h"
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

static void write_escaped(FILE *stream, const char *text)
{
    for (; *text; text++)
        if (strchr("<>&\"'", *text))
            (void)fprintf(stream, "&#%d;", *text);
        else
            (void)fputc(*text, stream);
}

// Like fprintf, but only the format is markup: each %s is escaped. It also knows %zu, %u, %g and %%.
__attribute__((format(printf, 2, 3))) static void markup(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at; at++) {
        if (*at != '%' || *++at == '%') {
            (void)fputc(*at, stream);
            continue;
        }
        bool is_size = *at == 'z';
        at += is_size;
        switch (*at) {
        case 's': write_escaped(stream, va_arg(arguments, const char *)); break;
        case 'u':
            (void)fprintf(stream, "%zu", is_size ? va_arg(arguments, size_t) : va_arg(arguments, unsigned));
            break;
        default: (void)fprintf(stream, "%.4g", va_arg(arguments, double));
        }
    }
    va_end(arguments);
}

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
    FOR_EACH_POINTER (hint, hints) markup(stream, "<p class=\"hint\">Note: %s.</p>\n", hint);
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

// The picture of an access has the buffer to scale between two margins, and what falls outside it in a margin.
// Horizontal positions are percentages, so that it fits any width.
static const double BUFFER_LEFT = 16, BUFFER_RIGHT = 84, OUTSIDE = 3;

enum { MOST_ACCESS_BYTES = 128 };

static double position(double offset, double bytes)
{
    if (offset < 0) return OUTSIDE;
    if (offset >= bytes) return 100 - OUTSIDE;
    return BUFFER_LEFT + (BUFFER_RIGHT - BUFFER_LEFT) * offset / bytes;
}

static const char *anchor_at(double x)
{
    return x < 35 ? "start" : x > 65 ? "end" : "middle";
}

// The right place is marked from above, and the wrong one from below.
static void draw_pin(FILE *stream, bool is_right, double x, const char *verb, const char *place)
{
    markup(stream, "<g class=\"%s\"><line x1=\"%g%%\" x2=\"%g%%\" y1=\"%s\" y2=\"%s\"/>", is_right ? "right" : "wrong",
           x, x, is_right ? "26" : "86", is_right ? "68" : "44");
    markup(stream, "<circle cx=\"%g%%\" cy=\"%s\" r=\"4\"/>", x, is_right ? "26" : "86");
    markup(stream, "<text x=\"%g%%\" y=\"%s\" text-anchor=\"%s\">%s <tspan>%s</tspan></text></g>", x,
           is_right ? "14" : "106", anchor_at(x), verb, place);
}

static const char *draw_buffer(FILE *stream, Arena *arena, const ReportedWitness *witness)
{
    const Effect *effect = &witness->effect;
    const Launch *launch = &witness->launch;
    const LaunchBuffer *buffer = effect->buffer < launch->buffer_count ? &launch->buffers[effect->buffer] : NULL;
    double before = buffer ? (double)buffer->bytes_before : 0, stated = (double)witness->buffer_bytes;
    double exact = (double)effect->exact_offset + before, actual = (double)effect->actual_offset + before;
    double bytes = buffer ? stated : fmax(stated, exact + effect->access_bytes);
    bool has_exact = effect->kind != EFFECT_EXTRA_ACCESS, has_actual = effect->kind != EFFECT_SKIPPED_ACCESS;
    markup(stream, "<line class=\"axis\" x1=\"0\" x2=\"100%%\" y1=\"56\" y2=\"56\"/>");
    markup(stream, "<rect class=\"buffer\" x=\"%g%%\" y=\"44\" width=\"%g%%\" height=\"24\" rx=\"4\"/>", BUFFER_LEFT,
           BUFFER_RIGHT - BUFFER_LEFT);
    markup(stream, "<text class=\"name\" x=\"50%%\" y=\"60\" text-anchor=\"middle\">%s%s%s</text>", witness->buffer,
           buffer ? ", " : "", buffer ? bytes_text(arena, bytes) : "");
    if (has_exact) draw_pin(stream, true, position(exact, bytes), "should land at", witness->exact_place);
    if (has_actual) draw_pin(stream, false, position(actual, bytes), "lands at", witness->actual_place);
    if (!has_actual) return "The access never happens, and nothing says so.";
    if (!has_exact) return "With exact arithmetic there is no such access.";
    return arena_format(arena, "It lands %s too %s, %s.", bytes_text(arena, fabs(actual - exact)),
                        actual < exact ? "low" : "high",
                        actual >= 0 && actual < bytes ? "still inside the buffer, where no memory checker sees it"
                                                      : "outside the buffer");
}

// Three aligned slots, with the access across the second one's end.
static const char *draw_misalignment(FILE *stream, Arena *arena, const ReportedWitness *witness)
{
    uint32_t bytes = witness->effect.access_bytes;
    if (bytes < 1 || bytes > MOST_ACCESS_BYTES) return "";
    uint64_t past = (uint64_t)witness->effect.actual % bytes;
    double slot = (BUFFER_RIGHT - BUFFER_LEFT) / 3, start = BUFFER_LEFT + slot * (1 + (double)past / (double)bytes);
    for (int i = 0; i < 3; i++)
        markup(stream, "<rect class=\"buffer\" x=\"%g%%\" y=\"44\" width=\"%g%%\" height=\"24\"/>",
               BUFFER_LEFT + i * slot, slot);
    markup(stream, "<rect class=\"span\" x=\"%g%%\" y=\"48\" width=\"%g%%\" height=\"16\" rx=\"3\"/>", start, slot);
    draw_pin(stream, true, BUFFER_LEFT + slot, "must start at", arena_format(arena, "a multiple of %u", bytes));
    draw_pin(stream, false, start, "starts at", witness->actual_place);
    return arena_format(arena, "It starts %s past a %u-byte boundary, so the launch fails.",
                        bytes_text(arena, (double)past), bytes);
}

static void write_picture(FILE *stream, Arena *arena, const ReportedWitness *witness)
{
    if (!witness || witness->effect.kind == EFFECT_ENDLESS_LOOP) return;
    markup(stream, "<figure><svg width=\"100%%\" height=\"114\" role=\"img\" aria-label=\"Where the access lands\">");
    const char *caption =
        (witness->effect.kind == EFFECT_MISALIGNED ? draw_misalignment : draw_buffer)(stream, arena, witness);
    markup(stream, "</svg><figcaption>%s</figcaption></figure>\n", caption);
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
    write_picture(stream, arena, finding->witness);
    markup(stream, "<dl>");
    write_fact(stream, "with", finding->instantiated_with);
    NamedTextList of_host = host_remarks(arena, finding->host);
    FOR_EACH (remark, of_host) write_fact(stream, remark->name, remark->text);
    write_fact(stream, "oddity", finding->oddity);
    write_fact(stream, "value", finding->value);
    write_fact(stream, "limit", finding->limit);
    write_fact(stream, call_label(finding), finding->launch);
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
    FOR_EACH_POINTER (assumption, assumptions) markup(stream, "<div>assuming <code>%s</code></div>", assumption);
    StringList sites = kernel_sites(arena, kernel);
    FOR_EACH_POINTER (site, sites) markup(stream, "<div>as launched at %s</div>", site);
    if (*kernel->host_problem) markup(stream, "<div>without all its launches: %s</div>", kernel->host_problem);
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
    FOR_EACH (file, files)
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
