#include "report/rework.h"

#include "front/load/demangle.h"
#include "report/phrases.h"
#include "report/rules.h"
#include "report/terminal.h"

json_t *rework_add_kernel(json_t *report, const LoadedKernel *kernel)
{
    json_t *entry = json_object();
    put_text(entry, "name", kernel->name);
    put_text(entry, "symbol", kernel->symbol);
    put_item(report, "reworked", entry);
    return entry;
}

static void remove_at_same_place(json_t *findings, const json_t *finding)
{
    const char *key = has_text(finding, "file") ? "line" : "ptx_line";
    for (size_t i = json_array_size(findings); i-- > 0;) {
        const json_t *other = json_array_get(findings, i);
        if (text_is(other, "file", get_text(finding, "file")) && get_number(other, key) == get_number(finding, key))
            json_array_remove(findings, i);
    }
}

void rework_add_finding(json_t *entry, const char *key, const Finding *finding, const char *path)
{
    json_t *json = json_object();
    put_text(json, "rule", rule_name(finding->rule));
    put_text(json, "message", finding->message);
    put_number(json, "ptx_line", finding->location.ptx_line);
    if (path && finding->location.source.line) {
        put_text(json, "file", path);
        put_number(json, "line", finding->location.source.line);
    }
    if (finding->rule != RULE_MISALIGNED_ACCESS) remove_at_same_place(json_object_get(entry, "widened"), json);
    put_item(entry, key, json);
}

void rework_add_widened(Arena *arena, json_t *entry, const Widened *widened)
{
    add_number(entry, "wide_operations", widened->statements);
    for (uint32_t i = 0; i < widened->arrays.count; i++) {
        const char *name = demangle(arena, widened->arrays.items[i]), *scope = strrchr(name, ':');
        put_item(entry, "doubled_arrays", text_value(scope ? scope + 1 : name));
    }
}

void rework_add_demoted(json_t *entry, Demotion demotion)
{
    add_number(entry, "demoted_operations", demotion.demoted);
    add_number(entry, "kept_operations", demotion.kept);
}

void rework_add_obstacle(json_t *entry, const char *reason)
{
    put_text(entry, "left_alone", reason);
}

void rework_add_verdict(json_t *entry, const KernelResult *result)
{
    put_text(entry, "verdict", verdict_name(result->verdict));
    if (result->verdict != VERDICT_FINDING && result->verdict != VERDICT_PROVED)
        put_text(entry, "reason", result->reason);
}

static bool is_changed(const json_t *entry)
{
    return get_number(entry, "wide_operations") || get_number(entry, "demoted_operations");
}

static bool has_findings(const json_t *entry)
{
    return json_array_size(json_object_get(entry, "remaining"));
}

static size_t count_kernels(const json_t *report, bool (*counts)(const json_t *))
{
    size_t count = 0;
    FOR_EACH_ITEM (entry, json_object_get(report, "reworked")) count += counts(entry);
    return count;
}

bool rework_has_changed(const json_t *report)
{
    return count_kernels(report, is_changed);
}

bool rework_leaves_findings(const json_t *report)
{
    return count_kernels(report, has_findings);
}

static void write_row(FILE *stream, Arena *arena, const char *label, const char *text)
{
    (void)fprintf(stream, "  %-10s %s\n", label, terminal_text(arena, text));
}

static void write_count(FILE *stream, Arena *arena, const char *label, json_int_t count, const char *rest)
{
    if (count)
        write_row(stream, arena, label, arena_format(arena, "%lld operation%s%s", count, plural((size_t)count), rest));
}

static void write_findings(FILE *stream, Arena *arena, const json_t *findings, const char *label)
{
    FOR_EACH_ITEM (finding, findings) {
        const char *place = has_text(finding, "file")
                                ? arena_format(arena, "%s:%lld", get_text(finding, "file"), get_number(finding, "line"))
                                : arena_format(arena, "PTX line %lld", get_number(finding, "ptx_line"));
        write_row(stream, arena, label,
                  arena_format(arena, "%s: %s [%s]", place, get_text(finding, "message"), get_text(finding, "rule")));
    }
}

static void write_kernel(FILE *stream, Arena *arena, const json_t *entry)
{
    bool is_undecided = text_is(entry, "verdict", verdict_name(VERDICT_UNDECIDED));
    if (!is_changed(entry) && !has_findings(entry) && !is_undecided && !has_text(entry, "left_alone")) return;
    (void)fprintf(stream, "%s: %s\n", terminal_text(arena, get_text(entry, "name")),
                  is_changed(entry) ? "its results may change" : "its results stay as they are");
    if (has_text(entry, "left_alone")) write_row(stream, arena, "left alone", get_text(entry, "left_alone"));
    write_findings(stream, arena, json_object_get(entry, "widened"), "widened");
    write_count(stream, arena, "64 bits", get_number(entry, "wide_operations"), "");
    FOR_EACH_ITEM (array, json_object_get(entry, "doubled_arrays"))
        write_row(stream, arena, "doubled", arena_format(arena, "the shared array `%s`", json_string_value(array)));
    write_findings(stream, arena, json_object_get(entry, "remaining"), "remains");
    if (has_text(entry, "verdict") && !has_findings(entry))
        write_row(stream, arena, "verdict",
                  arena_format(arena, "%s%s%s", get_text(entry, "verdict"), is_undecided ? ": " : "",
                               is_undecided ? get_text(entry, "reason") : ""));
    write_count(stream, arena, "demoted", get_number(entry, "demoted_operations"), " on doubles, to floats");
    write_count(stream, arena, "kept", get_number(entry, "kept_operations"), " as double, for its bits or its range");
}

void rework_write_text(FILE *stream, const json_t *report)
{
    const json_t *kernels = json_object_get(report, "reworked");
    if (!kernels) return;
    Arena arena = {0};
    FOR_EACH_ITEM (entry, kernels) write_kernel(stream, &arena, entry);
    size_t faulty = count_kernels(report, has_findings);
    (void)fprintf(stream, "the results of %zu of %zu kernels may change", count_kernels(report, is_changed),
                  json_array_size(kernels));
    if (faulty)
        (void)fprintf(stream, "; %zu still %s findings, to be repaired in the source", faulty,
                      faulty == 1 ? "has" : "have");
    (void)fputs("\n\n", stream);
    arena_release(&arena);
}
