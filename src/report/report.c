#include "report/report.h"

#include "report/baseline.h"

typedef struct {
    Arena *arena;
    const Policy *policy;
    Report report;
    NameTable *used;        // the origins of patterns and comments that applied
    NameTable *reported;    // errors and comments, which many kernels or modules can repeat
    NameCounter host_lines; // the launch rules' findings, by rule and line
    FindingRefs of_hosts;   // one for each of those
    bool fails, has_host_calls;
} Builder;

static void add_error(Builder *builder, const char *message)
{
    if (names_add(builder->arena, &builder->reported, message))
        LIST_PUSH(builder->arena, builder->report.errors, message);
}

static void add_kernel(Builder *builder, const ReportedKernel *kernel)
{
    LIST_PUSH(builder->arena, builder->report.kernels, kernel);
    builder->report.summary.verdicts[kernel->verdict]++;
    bool is_unknown = kernel->verdict == VERDICT_UNDECIDED || kernel->lacks_ptx;
    builder->fails |=
        builder->policy->fail_on_undecided && is_unknown && !baseline_has_undecided(builder->policy->baseline, kernel);
}

static void add_finding(Builder *builder, ReportedFinding *finding)
{
    const Policy *policy = builder->policy;
    ReportSummary *summary = &builder->report.summary;
    // What fails the run is shown, whatever its level.
    if (finding->level < policy->level && finding->level < policy->fail_on) {
        summary->below_level += finding->level != LEVEL_NOTE;
    } else if (finding->hidden == HIDDEN_EXCLUDED) {
        summary->excluded++;
    } else if (finding->hidden == HIDDEN_IN_TOOLKIT && !policy->shows_toolkit) {
        summary->in_toolkit++;
    } else if (*finding->ignored_because) {
        summary->ignored++;
        LIST_PUSH(builder->arena, builder->report.accepted, finding);
    } else {
        LIST_PUSH(builder->arena, builder->report.findings, finding);
    }
}

static ConfirmationCount *find_count(const ReportSummary *summary, ConfirmStatus status)
{
    FOR_EACH (count, summary->confirmations)
        if (count->status == status) return count;
    return NULL;
}

uint32_t summary_confirmations(const ReportSummary *summary, ConfirmStatus status)
{
    const ConfirmationCount *count = find_count(summary, status);
    return count ? count->count : 0;
}

static void judge_findings(Builder *builder)
{
    ReportSummary *summary = &builder->report.summary;
    FOR_EACH_POINTER (finding, builder->report.findings) {
        builder->fails |= finding->level >= builder->policy->fail_on;
        if (!finding->confirmation) continue;
        ConfirmationCount *count = find_count(summary, finding->confirmation->status);
        if (count)
            count->count++;
        else
            LIST_PUSH(builder->arena, summary->confirmations, (ConfirmationCount){finding->confirmation->status, 1});
    }
}

// Whether nothing in the whole run used what has this origin, and it has not come up before.
static bool is_newly_unused(Builder *builder, const char *origin)
{
    return !names_has(builder->used, origin) && names_add(builder->arena, &builder->reported, origin);
}

// Units that share a header or a callee each find its faults. The gravest stands for all, with the entries of its
// level.
static void merge_launch_finding(Builder *builder, const ReportedFinding *finding)
{
    Arena *arena = builder->arena;
    const char *key = arena_format(arena, "%d %u %s", finding->rule, finding->place.line, finding->place.file);
    uint32_t position = counter_add(arena, &builder->host_lines, key);
    if (position == builder->of_hosts.count) LIST_PUSH(arena, builder->of_hosts, NULL);
    ReportedFinding **known = &builder->of_hosts.items[position];
    if (!*known || finding->level > (*known)->level) {
        *known = schema_copy(arena, &FINDING_SCHEMA, finding);
        return;
    }
    StringList entries = {0};
    strings_append(arena, &entries, (*known)->host->site.entries);
    FOR_EACH_POINTER (entry, finding->host->site.entries)
        if (finding->level == (*known)->level && !strings_contain((*known)->host->site.entries, entry))
            LIST_PUSH(arena, entries, entry);
    (*known)->host->site.entries = entries;
}

static void add_entry(Builder *builder, const Entry *entry)
{
    if (*entry->error) add_error(builder, entry->error);
    builder->has_host_calls |= entry->has_host_calls;
    if (entry->kernel) add_kernel(builder, entry->kernel);
    FOR_EACH (finding, entry->findings) {
        if (IS_LAUNCH_RULE(finding->rule) && finding->host)
            merge_launch_finding(builder, finding);
        else
            add_finding(builder, finding);
    }
    FOR_EACH (pending, entry->unchecked)
        if (is_newly_unused(builder, pending->origin))
            LIST_PUSH(builder->arena, builder->report.unchecked, pending->unchecked);
    if (!builder->policy->reports_unused_comments) return;
    FOR_EACH (pending, entry->comments)
        if (is_newly_unused(builder, pending->origin)) add_finding(builder, &pending->finding);
}

// An assumption that named a kernel but not its parameters gets the error of the first such kernel. So does a launch of
// another build.
static void add_unmatched_patterns(Builder *builder, EntryList entries)
{
    Arena *arena = builder->arena;
    NameCounter origins = {0};
    StringList errors = {0}; // one for each of those
    FOR_EACH (entry, entries)
        FOR_EACH (lacking, entry->lacking)
            if (counter_next(arena, &origins, lacking->name) == 1) LIST_PUSH(arena, errors, lacking->text);
    FOR_EACH (pattern, builder->policy->patterns) {
        if (!names_add(arena, &builder->used, pattern->origin)) continue;
        uint32_t lacking = counter_find(&origins, pattern->origin);
        if (lacking < errors.count)
            add_error(builder, errors.items[lacking]);
        else if (pattern->must_match)
            add_error(builder, arena_format(arena, "%s: no kernel has that name", pattern->origin));
        else
            LIST_PUSH(arena, builder->report.unused_assumptions, pattern->origin);
    }
    for (uint32_t i = 0; i < errors.count && !builder->policy->is_shard; i++)
        if (!names_has(builder->used, origins.names.items[i])) add_error(builder, errors.items[i]);
}

static Status conclude(Builder *builder)
{
    const Report *report = &builder->report;
    uint32_t skipped = report->summary.verdicts[VERDICT_SKIPPED];
    bool has_result =
        report->findings.count || report->accepted.count || report->kernels.count > skipped || builder->has_host_calls;
    if (!has_result && !builder->policy->is_shard && !report->errors.count)
        add_error(builder, skipped ? "nothing could be checked: every kernel was skipped"
                                   : "nothing could be checked: the inputs hold no kernel");
    return report->errors.count ? STATUS_TROUBLE : builder->fails ? STATUS_FINDINGS : STATUS_CLEAN;
}

Report report_build(Arena *arena, EntryList entries, const Policy *policy)
{
    Builder builder = {arena, policy, .report = {.schema = REPORT_SCHEMA, .version = CUWIDTH_VERSION}};
    FOR_EACH (entry, entries)
        FOR_EACH_POINTER (origin, entry->used) names_add(arena, &builder.used, origin);
    FOR_EACH (entry, entries) add_entry(&builder, entry);
    FOR_EACH_POINTER (finding, builder.of_hosts) add_finding(&builder, finding);
    if (policy->baseline) baseline_apply(arena, policy->baseline, &builder.report);
    judge_findings(&builder);
    add_unmatched_patterns(&builder, entries);
    builder.report.status = conclude(&builder);
    return builder.report;
}
