// The report as SARIF 2.1.0, in the subset that GitHub's code scanning reads.
#include <ctype.h>
#include <xxhash.h>

#include "base/file.h"
#include "report/baseline.h"
#include "report/finding.h"
#include "report/report.h"
#include "report/rules.h"

enum { MOST_RESULTS = 25000 }; // GitHub refuses a run with more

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

static json_t *location_json(Arena *arena, const json_t *finding)
{
    const char *input = get_text(finding, "input"), *file = get_text(finding, "file");
    const json_t *source = json_object_get(finding, "source");
    json_int_t line = get_number(finding, *file ? "line" : path_has_extension(input, ".ptx") ? "ptx_line" : "line");
    json_t *region = json_pack("{sI}", "startLine", line > 0 ? line : 1);
    if (source) {
        const char *before = get_text(source, "before"), *newline = strrchr(before, '\n');
        json_int_t column = code_points(newline ? newline + 1 : before) + 1;
        put_number(region, "startColumn", column);
        put_number(region, "endColumn", column + code_points(get_text(source, "marked")));
    }
    json_t *location = json_pack("{s{so so}}", "physicalLocation", "artifactLocation",
                                 artifact_json(arena, *file ? file : file_of_input(arena, input)), "region", region);
    if (has_text(finding, "kernel_name"))
        put_item(location, "logicalLocations",
                 json_pack("{ss ss}", "fullyQualifiedName", get_text(finding, "kernel_name"), "kind", "function"));
    return location;
}

static const char *message_text(Arena *arena, const json_t *finding, size_t others)
{
    static const char *const REMARKS[] = {"value", "workload", "oddity", "limit", "launch",    "effect",
                                          "gpu",   "details",  "fix",    "price", "assumption"};
    StringList lines = {0};
    STRINGS_ADD(arena, lines, get_text(finding, "message"));
    if (has_text(finding, "kernel_name"))
        STRINGS_ADD(arena, lines,
                    arena_format(arena, others ? "kernel: %s, and %zu more" : "kernel: %s",
                                 get_text(finding, "kernel_name"), others));
    for (size_t i = 0; i < COUNT_OF(REMARKS); i++)
        if (has_text(finding, REMARKS[i]))
            STRINGS_ADD(arena, lines, arena_format(arena, "%s: %s", REMARKS[i], get_text(finding, REMARKS[i])));
    return strings_join(arena, lines, "\n");
}

// The repair's edits are in the order of their files.
static json_t *fix_json(Arena *arena, const json_t *repair)
{
    json_t *fix = json_pack("{so}", "description", message_json(arena, "Compute it in 64 bits")), *change = NULL;
    const char *file = "";
    FOR_EACH_ITEM (edit, json_object_get(repair, "edits")) {
        if (!text_is(edit, "file", file)) {
            file = get_text(edit, "file");
            change = json_pack("{so}", "artifactLocation", artifact_json(arena, file));
            put_item(fix, "artifactChanges", change);
        }
        put_item(change, "replacements",
                 json_pack("{sO s{ss}}", "deletedRegion", json_object_get(edit, "region"), "insertedContent", "text",
                           get_text(edit, "text")));
    }
    return fix;
}

// `seen` counts the fingerprints so far, so that equal statements of one kernel get different ones.
static json_t *result_json(Arena *arena, const json_t *group, const json_t *repairs, json_t *seen)
{
    json_t *finding = finding_unpacked(json_array_get(group, 0));
    const char *key = finding_fingerprint(arena, finding);
    const char *fingerprint = arena_format(arena, "%016llx:%lld", (unsigned long long)XXH3_64bits(key, strlen(key)),
                                           add_number(seen, key, 1));
    json_t *result = json_pack(
        "{ss ss so s[o] s{ss}}", "ruleId", get_text(finding, "rule"), "level", level_name(finding_level(finding)),
        "message", message_json(arena, message_text(arena, finding, group_kernel_count(group) - 1)), "locations",
        location_json(arena, finding), "partialFingerprints", "cuwidth/v1", fingerprint);
    // A consumer finds a rule's description by its index, and not by its id (3.52.3).
    const RuleGuide *guide = rule_guide(get_text(finding, "rule"));
    if (guide) put_number(result, "ruleIndex", guide - RULE_GUIDES);
    json_t *confirmation = json_object_get(finding, "confirmation");
    if (confirmation) json_object_set_new(result, "properties", json_pack("{sO}", "confirmation", confirmation));
    FOR_EACH_ITEM (instance, group) {
        const json_t *index = json_object_get(instance, "repair");
        const json_t *repair = index ? json_array_get(repairs, (size_t)json_integer_value(index)) : NULL;
        if (repair && !json_object_get(result, "fixes")) put_item(result, "fixes", fix_json(arena, repair));
    }
    json_decref(finding);
    return result;
}

static json_t *driver_json(Arena *arena)
{
    json_t *driver = json_pack("{ss ss}", "name", "cuwidth", "semanticVersion", CUWIDTH_VERSION);
    for (const RuleGuide *guide = RULE_GUIDES; guide->name; guide++) {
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

static json_t *invocation_json(Arena *arena, const json_t *report)
{
    json_t *invocation = json_pack("{sb}", "executionSuccessful", report_status(report) != STATUS_TROUBLE);
    FOR_EACH_ITEM (error, json_object_get(report, "errors"))
        add_notification(arena, invocation, "error", json_string_value(error));
    FOR_EACH_ITEM (kernel, json_object_get(report, "kernels"))
        if (has_text(kernel, "reason"))
            add_notification(arena, invocation, "note",
                             arena_format(arena, "%s: %s is %s: %s", get_text(kernel, "input"),
                                          get_text(kernel, "name"), get_text(kernel, "verdict"),
                                          get_text(kernel, "reason")));
    FOR_EACH_ITEM (part, json_object_get(report, "unchecked"))
        add_notification(arena, invocation, "note",
                         arena_format(arena, "%s: %s was not checked: %s", get_text(part, "file"),
                                      get_text(part, "what"), get_text(part, "reason")));
    return invocation;
}

void report_write_sarif(FILE *stream, const json_t *report)
{
    Arena arena = {0};
    json_t *groups = report_expressions(report), *results = json_array(), *seen = json_object();
    // The groups come gravest first.
    for (size_t i = 0; i < json_array_size(groups) && i < MOST_RESULTS; i++) {
        json_array_append_new(results,
                              result_json(&arena, json_array_get(groups, i), json_object_get(report, "repairs"), seen));
        arena_release(&arena);
    }
    json_t *invocation = invocation_json(&arena, report);
    if (json_array_size(results) < json_array_size(groups))
        add_notification(&arena, invocation, "warning",
                         arena_format(&arena,
                                      "only the gravest %d of %zu results are here, since code scanning takes no "
                                      "more; the JSON report has them all",
                                      MOST_RESULTS, json_array_size(groups)));
    json_t *run = json_pack("{s{so} s[o] ss so s{sO}}", "tool", "driver", driver_json(&arena), "invocations",
                            invocation, "columnKind", "unicodeCodePoints", "results", results, "properties", "summary",
                            json_object_get(report, "summary"));
    json_t *log = json_pack("{ss ss s[o]}", "$schema", "https://json.schemastore.org/sarif-2.1.0.json", "version",
                            "2.1.0", "runs", run);
    (void)json_dumpf(log, stream, JSON_INDENT(2));
    (void)fputc('\n', stream);
    json_decref(log);
    json_decref(seen);
    json_decref(groups);
    arena_release(&arena);
}
