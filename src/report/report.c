#include "report/report.h"

#include "report/baseline.h"
#include "report/finding.h"
#include "report/rules.h"

typedef struct {
    const Policy *policy;
    json_t *report, *summary;
    json_t *used;    // the origins of patterns and comments that applied
    json_t *lacking; // for an assumption's origin, why it does not fit the first kernel that it names
    json_t *said;    // errors and comments, which many kernels or modules can repeat
    bool fails;
} Builder;

static void add_error(Builder *builder, const char *message)
{
    if (add_key(builder->said, message)) put_item(builder->report, "errors", text_value(message));
}

static void add_kernel(Builder *builder, json_t *kernel)
{
    put_item(builder->report, "kernels", json_incref(kernel));
    add_number(builder->summary, get_text(kernel, "verdict"), 1);
    bool is_unknown = text_is(kernel, "verdict", "undecided") || json_is_true(json_object_get(kernel, "lacks_ptx"));
    builder->fails |=
        builder->policy->fail_on_undecided && is_unknown && !baseline_has_undecided(builder->policy->baseline, kernel);
}

static void add_finding(Builder *builder, json_t *finding)
{
    const Policy *policy = builder->policy;
    Level level = finding_level(finding);
    // What fails the run is shown, whatever its level.
    if (level < policy->level && level < policy->fail_on) {
        if (level > LEVEL_NOTE) add_number(builder->summary, "below_level", 1);
    } else if (text_is(finding, "hidden", "excluded")) {
        add_number(builder->summary, "excluded", 1);
    } else if (text_is(finding, "hidden", "toolkit") && !policy->shows_toolkit) {
        add_number(builder->summary, "in_toolkit", 1);
    } else if (has_text(finding, "ignored_because")) {
        add_number(builder->summary, "ignored", 1);
        put_item(builder->report, "accepted", json_incref(finding));
    } else {
        put_item(builder->report, "findings", json_incref(finding));
    }
}

static void judge_findings(Builder *builder)
{
    FOR_EACH_ITEM (finding, json_object_get(builder->report, "findings")) {
        builder->fails |= finding_level(finding) >= builder->policy->fail_on;
        const char *confirmation = get_text(json_object_get(finding, "confirmation"), "status");
        if (*confirmation) add_number(builder->summary, confirmation, 1);
    }
}

// Whether nothing in the whole run used what has this origin, and it has not come up before.
static bool is_newly_unused(Builder *builder, const char *origin)
{
    return !json_object_get(builder->used, origin) && add_key(builder->said, origin);
}

static void add_entry(Builder *builder, json_t *entry)
{
    json_t *kernel = json_object_get(entry, "kernel"), *findings = json_object_get(entry, "findings");
    if (has_text(entry, "error")) add_error(builder, get_text(entry, "error"));
    if (kernel) add_kernel(builder, kernel);
    FOR_EACH_ITEM (finding, findings) add_finding(builder, finding);
    json_object_update_missing(builder->lacking, json_object_get(entry, "lacking"));
    const char *origin;
    json_t *item;
    json_object_foreach (json_object_get(entry, "unchecked"), origin, item)
        if (is_newly_unused(builder, origin)) put_item(builder->report, "unchecked", json_incref(item));
    if (!builder->policy->reports_unused_comments) return;
    json_object_foreach (json_object_get(entry, "comments"), origin, item)
        if (is_newly_unused(builder, origin)) add_finding(builder, item);
}

static void add_unmatched_patterns(Builder *builder)
{
    const char *origin;
    json_t *must_match;
    Error error;
    json_object_foreach (builder->policy->patterns, origin, must_match) {
        if (json_object_get(builder->used, origin)) continue;
        error_set(&error, "%s: no kernel has that name", origin);
        if (has_text(builder->lacking, origin))
            add_error(builder, get_text(builder->lacking, origin));
        else if (json_is_true(must_match))
            add_error(builder, error.message);
        else
            put_item(builder->report, "unused_assumptions", text_value(origin));
    }
}

static Status conclude(Builder *builder)
{
    json_t *summary = builder->summary, *errors = json_object_get(builder->report, "errors");
    bool has_result = json_array_size(json_object_get(builder->report, "findings")) ||
                      json_array_size(json_object_get(builder->report, "accepted")) || get_number(summary, "proved") ||
                      get_number(summary, "finding") || get_number(summary, "undecided");
    if (!has_result && !builder->policy->is_shard && !json_array_size(errors))
        add_error(builder, get_number(summary, "skipped") ? "nothing could be checked: every kernel was skipped"
                                                          : "nothing could be checked: the inputs hold no kernel");
    return json_array_size(errors) ? STATUS_TROUBLE : builder->fails ? STATUS_FINDINGS : STATUS_CLEAN;
}

json_t *report_build(json_t *entries, const Policy *policy)
{
    static const char *const COUNTS[] = {"proved",      "finding",  "undecided",  "skipped",    "ignored",
                                         "in_baseline", "excluded", "in_toolkit", "below_level"};
    Builder builder = {.policy = policy,
                       .summary = json_object(),
                       .used = json_object(),
                       .lacking = json_object(),
                       .said = json_object()};
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++) put_number(builder.summary, COUNTS[i], 0);
    builder.report = json_pack("{si ss s[] s[] s[] s[] so}", "schema", REPORT_SCHEMA, "version", CUWIDTH_VERSION,
                               "kernels", "findings", "accepted", "errors", "summary", builder.summary);
    FOR_EACH_ITEM (entry, entries) json_object_update(builder.used, json_object_get(entry, "used"));
    FOR_EACH_ITEM (entry, entries) add_entry(&builder, entry);
    if (policy->baseline) baseline_apply(policy->baseline, builder.report);
    judge_findings(&builder);
    add_unmatched_patterns(&builder);
    put_number(builder.report, "status", conclude(&builder));
    json_decref(builder.used);
    json_decref(builder.lacking);
    json_decref(builder.said);
    return builder.report;
}

Status report_status(const json_t *report)
{
    return report ? (Status)get_number(report, "status") : STATUS_TROUBLE;
}

const char *const FORMAT_NAMES[] = {"text", "json", "sarif", "html", NULL};

void report_write(FILE *stream, json_t *report, Format format, bool in_colour)
{
    switch (format) {
    case FORMAT_TEXT: report_write_text(stream, report, in_colour); break;
    case FORMAT_JSON: report_write_json(stream, report); break;
    case FORMAT_SARIF: report_write_sarif(stream, report); break;
    case FORMAT_HTML: report_write_html(stream, report); break;
    }
}
