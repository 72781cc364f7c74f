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

static bool write_report(const Settings *settings, json_t *report, Error *error)
{
    Output output;
    if (!output_open(&output, settings->output, error)) return false;
    report_write(output.stream, report, settings->format, wants_colour(settings, output.stream));
    return output_commit(&output, error);
}

int deliver_report(const Settings *settings, json_t *report)
{
    Error error;
    FOR_EACH_ITEM (message, json_object_get(report, "errors")) complain("%s", json_string_value(message));
    if (settings->repairs) json_object_set(report, "repairs", settings->repairs);
    bool is_written = settings_want_patch(settings) || write_report(settings, report, &error);
    int status = is_written ? (int)report_status(report) : complain("%s", error.message);
    json_decref(report);
    return status;
}

static bool write_baseline(const char *path, json_t *baseline, Error *error)
{
    Output output;
    if (!output_open(&output, path, error)) return false;
    report_write_json(output.stream, baseline);
    return output_commit(&output, error);
}

// Returns NULL if some input was bad, since the baseline would lack its findings.
static json_t *accept_findings(json_t *entries, Policy policy)
{
    policy.baseline = NULL;
    policy.level = policy_wants_notes(&policy) ? LEVEL_NOTE : LEVEL_WARNING;
    json_t *report = report_build(entries, &policy);
    json_t *baseline = report_status(report) == STATUS_TROUBLE ? NULL : baseline_of_report(report);
    json_decref(report);
    return baseline;
}

int deliver_entries(const Settings *settings, json_t *entries)
{
    Policy policy = settings->policy;
    if (!settings->new_baseline) return deliver_report(settings, report_build(entries, &policy));
    Error error;
    policy.baseline = accept_findings(entries, policy);
    bool is_written = policy.baseline
                          ? write_baseline(settings->new_baseline, policy.baseline, &error)
                          : error_set(&error, "%s: not written, because of the errors above", settings->new_baseline);
    int status = deliver_report(settings, report_build(entries, &policy));
    json_decref(policy.baseline);
    return is_written ? status : complain("%s", error.message);
}

int deliver_table(const Settings *settings, json_t *report, void (*write_text)(FILE *stream, const json_t *report))
{
    int status = STATUS_CLEAN;
    FOR_EACH_ITEM (message, json_object_get(report, "errors")) status = complain("%s", json_string_value(message));
    Output output;
    Error error;
    bool is_open = output_open(&output, settings->output, &error);
    if (is_open && settings->format == FORMAT_JSON) report_write_json(output.stream, report);
    if (is_open && settings->format == FORMAT_TEXT) write_text(output.stream, report);
    json_decref(report);
    return is_open && output_commit(&output, &error) ? status : complain("%s", error.message);
}
