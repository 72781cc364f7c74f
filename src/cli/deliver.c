// The end of `check` and `merge`: the report and the baseline go where the settings say.
#include <stdlib.h>

#include "base/output.h"
#include "cli/settings.h"
#include "report/baseline.h"

static bool wants_colour(const Settings *settings, FILE *stream)
{
    const char *refusal = getenv("NO_COLOR");
    if (settings->colour != COLOUR_AUTO) return settings->colour == COLOUR_ALWAYS;
    return is_terminal(stream) && !(refusal && *refusal);
}

static bool write_report(const Settings *settings, const Report *report, ReportFile file, Error *error)
{
    Output output;
    if (!output_open(&output, file.path, error)) return false;
    report_write(output.stream, report, file.format, wants_colour(settings, output.stream));
    return output_commit(&output, error);
}

int deliver_report(const Settings *settings, Report report)
{
    Error error;
    FOR_EACH_POINTER (message, report.errors) complain("%s", message);
    report.repairs = settings->repairs;
    ReportFile first = {settings->output, settings->format};
    bool is_written = settings_want_patch(settings) || write_report(settings, &report, first, &error);
    FOR_EACH (file, settings->further_reports)
        is_written = is_written && write_report(settings, &report, *file, &error);
    return is_written ? (int)report.status : complain("%s", error.message);
}

static bool write_baseline(const char *path, const Baseline *baseline, Error *error)
{
    Output output;
    if (!output_open(&output, path, error)) return false;
    schema_print(output.stream, &BASELINE_SCHEMA, baseline);
    return output_commit(&output, error);
}

// Returns NULL if some input was bad, since the baseline would lack its findings.
static const Baseline *accept_findings(Arena *arena, EntryList entries, Policy policy)
{
    policy.baseline = NULL;
    policy.level = policy_wants_notes(&policy) ? LEVEL_NOTE : LEVEL_WARNING;
    Report report = report_build(arena, entries, &policy);
    return report.status == STATUS_TROUBLE ? NULL : baseline_of_report(arena, &report);
}

int deliver_entries(const Settings *settings, EntryList entries)
{
    Policy policy = settings->policy;
    if (!settings->new_baseline) return deliver_report(settings, report_build(settings->arena, entries, &policy));
    Error error;
    policy.baseline = accept_findings(settings->arena, entries, policy);
    bool is_written = policy.baseline
                          ? write_baseline(settings->new_baseline, policy.baseline, &error)
                          : error_set(&error, "%s: not written, because of the errors above", settings->new_baseline);
    int status = deliver_report(settings, report_build(settings->arena, entries, &policy));
    return is_written ? status : complain("%s", error.message);
}

int deliver_document(const Settings *settings, const Schema *schema, const void *document,
                     void (*write_text)(FILE *stream, const void *document))
{
    Output output;
    Error error;
    if (!output_open(&output, settings->output, &error)) return complain("%s", error.message);
    if (settings->format == FORMAT_JSON)
        schema_print(output.stream, schema, document);
    else
        write_text(output.stream, document);
    return output_commit(&output, &error) ? STATUS_CLEAN : complain("%s", error.message);
}
