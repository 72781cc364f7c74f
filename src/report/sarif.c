// The report as SARIF 2.1.0, in the subset that GitHub's code scanning reads.
#include <ctype.h>

#include "base/digest.h"
#include "base/file.h"
#include "report/baseline_item.h"
#include "report/formats.h"
#include "report/groups.h"
#include "report/json.h"
#include "report/phrases.h"
#include "report/rules.h"

enum { MOST_RESULTS = 25000 }; // GitHub refuses a run with more

// Appends to an array, which is made on first use, and takes the reference.
static void put_item(json_t *object, const char *key, json_t *item)
{
    if (!json_object_get(object, key)) json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), item);
}

// Plain text is not laid out with blanks (SARIF 3.11.3), and "](" would make a link (3.11.6).
static const char *plain_text(Arena *arena, const char *text, bool doubles_braces)
{
    char *plain = arena_allocate(arena, strlen(text) + 1, 2), *end = plain;
    for (; *text; text++) {
        if (*text == ' ' && (end == plain || end[-1] == ' ' || end[-1] == '\n')) continue;
        *end++ = *text;
        if (doubles_braces && (*text == '{' || *text == '}')) *end++ = *text;
        if (string_after(text, "](")) *end++ = ' ';
    }
    return plain;
}

// Braces would be placeholders (3.11.5).
static json_t *message_json(Arena *arena, const char *text)
{
    return json_pack("{ss}", "text", plain_text(arena, text, true));
}

// Prose must not turn into HTML (3.11.4.2) or emphasis. What stands between backticks is code, and safe.
static const char *markdown_text(Arena *arena, const char *text)
{
    char *escaped = arena_allocate(arena, strlen(text) + 1, 2), *end = escaped;
    for (bool is_code = false; *text; *end++ = *text++) {
        is_code ^= *text == '`';
        if (!is_code && strchr("\\*_<>[]~&#", *text)) *end++ = '\\';
    }
    return escaped;
}

// Without "." and empty segments, and with ".." only at the start of a relative path (3.10.2).
static const char *normal_path(Arena *arena, const char *path)
{
    StringList segments = string_split(arena, path, "/"), kept = {0};
    for (uint32_t i = 0; i < segments.count; i++) {
        bool is_up = string_equals(segments.items[i], "..");
        if (is_up && kept.count && !string_equals(kept.items[kept.count - 1], ".."))
            kept.count--;
        else if (!string_equals(segments.items[i], ".") && !(is_up && *path == '/'))
            LIST_PUSH(arena, kept, segments.items[i]);
    }
    return arena_format(arena, "%s%s", *path == '/' ? "/" : "", strings_join(arena, kept, "/"));
}

// "pkg.whl" of "pkg.whl(lib/ops.so)#3", since a URI names an artifact (3.4.3).
static const char *file_of_input(Arena *arena, const char *input)
{
    const char *end = strrchr(input, '#');
    if (!end || !end[1] || end[1 + strspn(end + 1, "0123456789")]) return input;
    for (int depth = 0; end > input && (depth || end[-1] == ')'); end--) depth += (end[-1] == ')') - (end[-1] == '(');
    return end > input ? arena_text(arena, input, (size_t)(end - input)) : input;
}

static json_t *artifact_json(Arena *arena, const char *path)
{
    path = normal_path(arena, path);
    char *uri = arena_allocate(arena, strlen(path) + sizeof "file://", 3);
    char *end = stpcpy(uri, *path == '/' ? "file://" : "");
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        end += sprintf(end, (*at < 0x80 && isalnum(*at)) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
    return json_pack("{ss ss*}", "uri", uri, "uriBaseId", *path == '/' ? NULL : "%SRCROOT%");
}

static json_int_t code_points(const char *text)
{
    json_int_t count = 0;
    for (; *text; text++) count += (*text & 0xC0) != 0x80;
    return count;
}

static json_t *location_json(Arena *arena, const ReportedFinding *finding)
{
    const char *input = finding->input, *file = finding->place.file;
    const Excerpt *source = finding->source;
    json_int_t line = !*file && path_has_extension(input, ".ptx") ? finding->place.ptx_line : finding->place.line;
    json_t *region = json_pack("{sI}", "startLine", line > 0 ? line : 1);
    if (source) {
        const char *before = source->before, *newline = strrchr(before, '\n');
        json_int_t column = code_points(newline ? newline + 1 : before) + 1;
        json_object_update_new(
            region, json_pack("{sI sI}", "startColumn", column, "endColumn", column + code_points(source->marked)));
    }
    json_t *location = json_pack("{s{so so}}", "physicalLocation", "artifactLocation",
                                 artifact_json(arena, *file ? file : file_of_input(arena, input)), "region", region);
    if (*finding->kernel_name)
        put_item(location, "logicalLocations",
                 json_pack("{ss ss}", "fullyQualifiedName", finding->kernel_name, "kind", "function"));
    return location;
}

static const char *message_text(Arena *arena, const ReportedFinding *finding, size_t others)
{
    const NamedText remarks[] = {
        {"value", finding->value}, {"workload", finding->workload},        {"oddity", finding->oddity},
        {"limit", finding->limit}, {call_label(finding), finding->launch}, {"effect", finding->effect},
        {"gpu", finding->gpu},     {"details", finding->details},          {"fix", finding->fix},
        {"price", finding->price}, {"assumption", finding->assumption},
    };
    StringList lines = {0};
    STRINGS_ADD(arena, lines, finding->message);
    if (*finding->kernel_name)
        STRINGS_ADD(
            arena, lines,
            arena_format(arena, others ? "kernel: %s, and %zu more" : "kernel: %s", finding->kernel_name, others));
    for (size_t i = 0; i < COUNT_OF(remarks); i++)
        if (*remarks[i].text)
            STRINGS_ADD(arena, lines, arena_format(arena, "%s: %s", remarks[i].name, remarks[i].text));
    NamedTextList of_host = host_remarks(arena, finding->host);
    FOR_EACH (remark, of_host) STRINGS_ADD(arena, lines, arena_format(arena, "%s: %s", remark->name, remark->text));
    return strings_join(arena, lines, "\n");
}

static void add_related_place(Arena *arena, json_t *result, const char *file, uint32_t line, const char *text)
{
    if (*file && line)
        put_item(result, "relatedLocations",
                 json_pack("{s{so s{sI}} so}", "physicalLocation", "artifactLocation", artifact_json(arena, file),
                           "region", "startLine", (json_int_t)line, "message", message_json(arena, text)));
}

static json_t *fix_json(Arena *arena, const ReportedRepair *repair)
{
    json_t *fix = json_pack("{so}", "description", message_json(arena, "Compute it in 64 bits")), *change = NULL;
    const char *file = "";
    FOR_EACH (edit, repair->edits) {
        if (!string_equals(edit->file, file)) {
            file = edit->file;
            change = json_pack("{so}", "artifactLocation", artifact_json(arena, file));
            put_item(fix, "artifactChanges", change);
        }
        put_item(change, "replacements",
                 json_pack("{so s{ss}}", "deletedRegion", schema_json(&EDIT_REGION_SCHEMA, &edit->region),
                           "insertedContent", "text", edit->edit.text));
    }
    return fix;
}

// `seen` counts the fingerprints so far, so that equal statements of one kernel get different ones.
static json_t *result_json(Arena *arena, FindingRefs group, const ReportedRepairList *repairs, NameCounter *seen)
{
    const ReportedFinding *finding = group.items[0];
    const char *key = finding_fingerprint(arena, finding);
    const char *fingerprint =
        arena_format(arena, "%s:%u", short_digest(arena, (Bytes){key, strlen(key)}), counter_next(arena, seen, key));
    json_t *result =
        json_pack("{ss ss so s[o] s{ss} si}", "ruleId", rule_name(finding->rule), "level", level_name(finding->level),
                  "message", message_json(arena, message_text(arena, finding, group_kernels(arena, group).count - 1)),
                  "locations", location_json(arena, finding), "partialFingerprints", "cuwidth/v1", fingerprint,
                  "ruleIndex", finding->rule); // by which a consumer finds the rule's description (3.52.3)
    const ReportedHost *host = finding->host;
    if (host && *host->callee) add_related_place(arena, result, host->site.file, host->site.line, host->text);
    if (host && host->guard) add_related_place(arena, result, host->guard->file, host->guard->line, host->guard->text);
    if (finding->confirmation)
        json_object_set_new(
            result, "properties",
            json_pack("{so}", "confirmation", schema_json(&CONFIRMATION_SCHEMA, finding->confirmation)));
    FOR_EACH_POINTER (instance, group) {
        if (!repairs || instance->repair >= repairs->count) continue;
        put_item(result, "fixes", fix_json(arena, &repairs->items[instance->repair]));
        break;
    }
    return result;
}

static json_t *driver_json(Arena *arena)
{
    json_t *driver = json_pack("{ss ss}", "name", "cuwidth", "semanticVersion", CUWIDTH_VERSION);
    for (Rule rule = 0; rule < RULE_COUNT; rule++) {
        const RuleDefinition *guide = rule_definition(rule);
        const char *cause = strings_join(arena, string_split(arena, guide->cause, "\n"), " ");
        const char *code = arena_format(arena, "\n\nExample:\n\n%s\nRepair:\n\n%s", guide->example, guide->repair);
        const char *help = plain_text(arena, arena_format(arena, "%s%s", cause, code), false);
        const char *markdown = arena_format(arena, "%s%s", markdown_text(arena, cause), code);
        put_item(driver, "rules",
                 json_pack("{ss s{ss} s{ss} s{ss ss} s{s[s]}}", "id", guide->name, "shortDescription", "text",
                           guide->summary, "fullDescription", "text", cause, "help", "text", help, "markdown", markdown,
                           "properties", "tags", "correctness"));
    }
    return driver;
}

static void add_notification(Arena *arena, json_t *invocation, const char *level, const char *text)
{
    put_item(invocation, "toolExecutionNotifications",
             json_pack("{ss so}", "level", level, "message", message_json(arena, text)));
}

static json_t *invocation_json(Arena *arena, const Report *report)
{
    json_t *invocation = json_pack("{sb}", "executionSuccessful", report->status != STATUS_TROUBLE);
    FOR_EACH_POINTER (error, report->errors) add_notification(arena, invocation, "error", error);
    FOR_EACH_POINTER (kernel, report->kernels)
        if (*kernel->reason)
            add_notification(arena, invocation, "note",
                             arena_format(arena, "%s: %s is %s: %s", kernel->input, kernel->name,
                                          verdict_name(kernel->verdict), kernel->reason));
    FOR_EACH (part, report->unchecked)
        add_notification(arena, invocation, "note",
                         arena_format(arena, "%s: %s was not checked: %s", part->file, part->what, part->reason));
    return invocation;
}

void report_write_sarif(FILE *stream, const Report *report)
{
    Arena arena = {0};
    FindingGroups groups = report_groups(&arena, report);
    NameCounter seen = {0};
    json_t *results = json_array();
    // The groups come gravest first.
    for (size_t i = 0; i < groups.count && i < MOST_RESULTS; i++)
        json_array_append_new(results, result_json(&arena, groups.items[i], report->repairs, &seen));
    json_t *invocation = invocation_json(&arena, report);
    if (json_array_size(results) < groups.count)
        add_notification(&arena, invocation, "warning",
                         arena_format(&arena,
                                      "only the gravest %d of %u results are here, since code scanning takes no "
                                      "more; the JSON report has them all",
                                      MOST_RESULTS, groups.count));
    json_t *run = json_pack("{s{so} s[o] ss so s{so}}", "tool", "driver", driver_json(&arena), "invocations",
                            invocation, "columnKind", "unicodeCodePoints", "results", results, "properties", "summary",
                            schema_json(&SUMMARY_SCHEMA, &report->summary));
    json_t *log = json_pack("{ss ss s[o]}", "$schema", "https://json.schemastore.org/sarif-2.1.0.json", "version",
                            "2.1.0", "runs", run);
    (void)json_dumpf(log, stream, JSON_INDENT(2));
    (void)fputc('\n', stream);
    json_decref(log);
    arena_release(&arena);
}
