#include "report/json.h"

#include "report/baseline.h"
#include "report/rules.h"

static const Schema THRESHOLD_SCHEMA = ENUM_BY_FUNCTION(Level, level_name, LEVEL_NEVER + 1);

// clang-format off
static const Schema CONFIRMATION_COUNT_SCHEMA = STRUCT(ConfirmationCount,
    {"status", FIELD_AS(ConfirmationCount, status, &CONFIRM_STATUS_SCHEMA)},
    {"count", FIELD(ConfirmationCount, count)});

const Schema SUMMARY_SCHEMA = STRUCT(ReportSummary,
    {"proved", FIELD(ReportSummary, verdicts[VERDICT_PROVED]), KEY_ALWAYS},
    {"finding", FIELD(ReportSummary, verdicts[VERDICT_FINDING]), KEY_ALWAYS},
    {"undecided", FIELD(ReportSummary, verdicts[VERDICT_UNDECIDED]), KEY_ALWAYS},
    {"skipped", FIELD(ReportSummary, verdicts[VERDICT_SKIPPED]), KEY_ALWAYS},
    {"ignored", FIELD(ReportSummary, ignored), KEY_ALWAYS},
    {"in_baseline", FIELD(ReportSummary, in_baseline), KEY_ALWAYS},
    {"excluded", FIELD(ReportSummary, excluded), KEY_ALWAYS},
    {"in_toolkit", FIELD(ReportSummary, in_toolkit), KEY_ALWAYS},
    {"below_level", FIELD(ReportSummary, below_level), KEY_ALWAYS},
    {NULL, FIELD_AS(ReportSummary, confirmations, MAP_OF(&CONFIRMATION_COUNT_SCHEMA))});

const Schema EDIT_REGION_SCHEMA = STRUCT(EditRegion,
    {"startLine", FIELD(EditRegion, start_line)},
    {"startColumn", FIELD(EditRegion, start_column)},
    {"endLine", FIELD(EditRegion, end_line)},
    {"endColumn", FIELD(EditRegion, end_column)});

static const Schema REPAIR_EDIT_SCHEMA = STRUCT(RepairEdit,
    {"file", FIELD(RepairEdit, file)},
    {NULL, FIELD_AS(RepairEdit, edit, &EDIT_SCHEMA)},
    {"region", FIELD_AS(RepairEdit, region, &EDIT_REGION_SCHEMA)});

static const Schema REPAIR_SCHEMA = STRUCT(ReportedRepair,
    {"edits", FIELD_AS(ReportedRepair, edits, LIST_OF(&REPAIR_EDIT_SCHEMA)), KEY_ALWAYS});

static const Schema PATTERN_SCHEMA = STRUCT(ExpectedPattern,
    {"origin", FIELD(ExpectedPattern, origin)},
    {"must_match", FIELD(ExpectedPattern, must_match)});

const Schema SHARDED_RUN_SCHEMA = STRUCT(ShardedRun,
    {"version", FIELD(ShardedRun, version), KEY_ALWAYS},
    {"count", FIELD(ShardedRun, count), KEY_ALWAYS},
    {"notes", FIELD(ShardedRun, has_notes), KEY_ALWAYS},
    {"level", FIELD_AS(ShardedRun, policy.level, &THRESHOLD_SCHEMA), KEY_REQUIRED},
    {"fail_on", FIELD_AS(ShardedRun, policy.fail_on, &THRESHOLD_SCHEMA), KEY_REQUIRED},
    {"fail_on_undecided", FIELD(ShardedRun, policy.fail_on_undecided), KEY_ALWAYS},
    {"show_toolkit", FIELD(ShardedRun, policy.shows_toolkit), KEY_ALWAYS},
    {"unused_comments", FIELD(ShardedRun, policy.reports_unused_comments), KEY_ALWAYS},
    {"patterns", FIELD_AS(ShardedRun, policy.patterns, MAP_OF(&PATTERN_SCHEMA)), KEY_ALWAYS},
    {"baseline", FIELD_AS(ShardedRun, policy.baseline, POINTER_TO(&BASELINE_SCHEMA)), KEY_NULLABLE},
    {"max_buffer", DIGITS(ShardedRun, max_buffer), KEY_ALWAYS},
    {"memory", DIGITS(ShardedRun, memory), KEY_ALWAYS},
    {"arch", FIELD(ShardedRun, arch), KEY_ALWAYS},
    {"inputs", FIELD(ShardedRun, inputs), KEY_ALWAYS});

static const Schema SHARD_SCHEMA = STRUCT(Shard,
    {"index", FIELD(Shard, number), KEY_REQUIRED},
    {"run", FIELD_AS(Shard, run, &SHARDED_RUN_SCHEMA), KEY_REQUIRED},
    {"entries", FIELD_AS(Shard, entries, LIST_OF(&ENTRY_SCHEMA)), KEY_REQUIRED});

static const Schema FINDINGS_PART = STRUCT(Report,
    {"kernels", FIELD_AS(Report, kernels, LIST_OF(POINTER_TO(&KERNEL_SCHEMA))), KEY_ALWAYS},
    {"findings", FIELD_AS(Report, findings, LIST_OF(POINTER_TO(&FINDING_SCHEMA))), KEY_ALWAYS});

static const Schema SHARD_PART = STRUCT(Report,
    {"shard", FIELD_AS(Report, shard, POINTER_TO(&SHARD_SCHEMA))});

const Schema CHECK_REPORT_SCHEMA = STRUCT(Report,
    {"schema", FIELD(Report, schema)},
    {"version", FIELD(Report, version)},
    {NULL, SAME_STRUCT(&FINDINGS_PART)},
    {"accepted", FIELD_AS(Report, accepted, LIST_OF(POINTER_TO(&FINDING_SCHEMA))), KEY_ALWAYS},
    {"errors", FIELD(Report, errors), KEY_ALWAYS},
    {"summary", FIELD_AS(Report, summary, &SUMMARY_SCHEMA)},
    {"unchecked", FIELD_AS(Report, unchecked, LIST_OF(&UNCHECKED_SCHEMA))},
    {"unused_assumptions", FIELD(Report, unused_assumptions)},
    {"status", FIELD(Report, status), KEY_ALWAYS},
    {NULL, SAME_STRUCT(&SHARD_PART)},
    {"repairs", FIELD_AS(Report, repairs, POINTER_TO(LIST_OF(&REPAIR_SCHEMA)))});
// clang-format on

static void unpack_finding(json_t *finding)
{
    const char *packed = json_string_value(json_object_get(finding, "packed"));
    if (packed) json_object_update_new(finding, json_loads(packed, 0, NULL));
}

// A shard of 0.1.0 has most of each finding as JSON inside a string, and an entry's `used` as the keys of an object.
static void migrate_shard(json_t *shard)
{
    size_t i, k;
    const char *key;
    json_t *entry, *value;
    json_array_foreach (json_object_get(shard, "entries"), i, entry) {
        json_array_foreach (json_object_get(entry, "findings"), k, value) unpack_finding(value);
        json_object_foreach (json_object_get(entry, "comments"), key, value) unpack_finding(value);
        if (!json_is_object(json_object_get(entry, "used"))) continue;
        json_t *origins = json_array();
        json_object_foreach (json_object_get(entry, "used"), key, value)
            json_array_append_new(origins, json_string(key));
        json_object_set_new(entry, "used", origins);
    }
}

static bool read_part(Arena *arena, const char *path, const Schema *part, Report *report, Error *error)
{
    *report = (Report){0};
    json_auto_t *json = versioned_file_read(path, "report", "schema", REPORT_SCHEMA, error);
    migrate_shard(json_object_get(json, "shard"));
    return json && (schema_read(arena, part, json, report, error) ||
                    error_set(error, "%s: the report is damaged: %s", path, error->message));
}

bool report_read_findings(Arena *arena, const char *path, Report *report, Error *error)
{
    return read_part(arena, path, &FINDINGS_PART, report, error);
}

bool report_read_shard(Arena *arena, const char *path, Report *report, Error *error)
{
    return read_part(arena, path, &SHARD_PART, report, error);
}
