#include "report/tune.h"

#include <stdlib.h>

#include "report/phrases.h"
#include "report/rules.h"
#include "report/terminal.h"

// clang-format off
static const Schema REWORK_FINDING_SCHEMA = STRUCT(ReworkFinding,
    {"rule", FIELD_AS(ReworkFinding, rule, &RULE_SCHEMA), KEY_ALWAYS},
    {"message", FIELD(ReworkFinding, message)},
    {"ptx_line", FIELD(ReworkFinding, ptx_line), KEY_ALWAYS},
    {"file", FIELD(ReworkFinding, file)},
    {"line", FIELD(ReworkFinding, line)});

static const Schema WIDENING_SCHEMA = STRUCT(WideningOutcome,
    {"wide_operations", FIELD(WideningOutcome, wide_operations), KEY_ALWAYS},
    {"doubled_arrays", FIELD(WideningOutcome, doubled_arrays)},
    {"verdict", FIELD_AS(WideningOutcome, verdict, &VERDICT_SCHEMA), KEY_ALWAYS},
    {"reason", FIELD(WideningOutcome, reason)});

static const Schema DEMOTION_SCHEMA = STRUCT(Demotion,
    {"demoted_operations", FIELD(Demotion, demoted), KEY_ALWAYS},
    {"kept_operations", FIELD(Demotion, kept), KEY_ALWAYS});

static const Schema REWORKED_KERNEL_SCHEMA = STRUCT(ReworkedKernel,
    {"name", FIELD(ReworkedKernel, name)},
    {"symbol", FIELD(ReworkedKernel, symbol)},
    {"left_alone", FIELD(ReworkedKernel, left_alone)},
    {"widened", FIELD_AS(ReworkedKernel, widened, POINTER_TO(LIST_OF(&REWORK_FINDING_SCHEMA)))},
    {"remaining", FIELD_AS(ReworkedKernel, remaining, LIST_OF(&REWORK_FINDING_SCHEMA))},
    {NULL, FIELD_AS(ReworkedKernel, widening, POINTER_TO(&WIDENING_SCHEMA))},
    {NULL, FIELD_AS(ReworkedKernel, demotion, POINTER_TO(&DEMOTION_SCHEMA))});

static const Schema CHANGES_SCHEMA = STRUCT(TunedKernel,
    {"narrowed", FIELD(TunedKernel, narrowed), KEY_ALWAYS},
    {"divisions", FIELD(TunedKernel, divisions), KEY_ALWAYS},
    {"merged", FIELD(TunedKernel, merged), KEY_ALWAYS},
    {"merged_into", FIELD(TunedKernel, merged_into), KEY_ALWAYS},
    {"pinned", FIELD(TunedKernel, pinned), KEY_ALWAYS},
    {"registers", FIELD(TunedKernel, registers), KEY_ALWAYS},
    {"registers_before", FIELD(TunedKernel, registers_before), KEY_ALWAYS},
    {"expected", FIELD(TunedKernel, expected), KEY_ALWAYS},
    {"test", FIELD(TunedKernel, conditions), KEY_ALWAYS},
    {"second_test", FIELD(TunedKernel, fallback)});

static const Schema TUNED_KERNEL_SCHEMA = STRUCT(TuneReportKernel,
    {"name", FIELD(TuneReportKernel, name)},
    {"symbol", FIELD(TuneReportKernel, symbol)},
    {"changed", FIELD(TuneReportKernel, is_changed), KEY_ALWAYS},
    {"reason", FIELD(TuneReportKernel, reason)},
    {NULL, FIELD_AS(TuneReportKernel, changes, POINTER_TO(&CHANGES_SCHEMA))});

const Schema TUNE_REPORT_SCHEMA = STRUCT(TuneReport,
    {"schema", FIELD(TuneReport, schema)},
    {"changed", FIELD(TuneReport, changed), KEY_ALWAYS},
    {"kernels", FIELD_AS(TuneReport, kernels, LIST_OF(&TUNED_KERNEL_SCHEMA)), KEY_ALWAYS},
    {"reworked", FIELD_AS(TuneReport, reworked, LIST_OF(&REWORKED_KERNEL_SCHEMA))},
    {"input", FIELD(TuneReport, input)},
    {"target", FIELD(TuneReport, target)});
// clang-format on

// The first "arg2" or the like that is not part of a variable's name, or NULL.
static const char *find_parameter(const char *text)
{
    for (const char *at = text; (at = strstr(at, "arg")); at++) {
        const char *number = at + strlen("arg"), *end = number + strspn(number, "0123456789");
        if (end > number && !is_in_name(*end) && (at == text || !is_in_name(at[-1]))) return at;
    }
    return NULL;
}

// Turns "arg2" and "arg2+8" into what the source calls them.
static const char *with_names(Arena *arena, const char *text, Signature signature)
{
    const char *named = "";
    for (const char *at; (at = find_parameter(text));) {
        char *end;
        unsigned long number = strtoul(at + strlen("arg"), &end, 10);
        const SourceParameter *parameter = number < signature.parameter_count ? &signature.parameters[number] : NULL;
        const char *name = parameter && parameter->name ? parameter->name : arena_text(arena, at, (size_t)(end - at));
        if (*end == '+') {
            const char *plus = end;
            SourceScalar scalar;
            uint64_t offset = strtoull(plus + 1, &end, 10);
            bool has_path = parameter && parameter->type && source_scalar_at(arena, parameter->type, offset, &scalar);
            name = arena_format(arena, "%s%s", name,
                                has_path ? scalar.path : arena_text(arena, plus, (size_t)(end - plus)));
        }
        named = arena_format(arena, "%s%.*s%s", named, (int)(at - text), text, name);
        text = end;
    }
    return arena_format(arena, "%s%s", named, text);
}

TuneReportKernel tune_describe_kernel(Arena *arena, const TunedKernel *kernel, const char *name, Signature signature)
{
    if (kernel->left_because) return (TuneReportKernel){name, kernel->symbol, .reason = kernel->left_because};
    TunedKernel *changes = arena_copy(arena, kernel, 1, sizeof *kernel);
    changes->conditions = changes->fallback = (StringList){0};
    FOR_EACH_POINTER (test, kernel->conditions)
        LIST_PUSH(arena, changes->conditions, with_names(arena, test, signature));
    FOR_EACH_POINTER (test, kernel->fallback) LIST_PUSH(arena, changes->fallback, with_names(arena, test, signature));
    return (TuneReportKernel){name, kernel->symbol, .is_changed = true, .changes = changes};
}

static void remove_at_same_place(ReworkFindingList *findings, const ReworkFinding *finding)
{
    uint32_t kept = 0;
    FOR_EACH (other, *findings) {
        bool is_same_line = *finding->file ? other->line == finding->line : other->ptx_line == finding->ptx_line;
        if (!is_same_line || !string_equals(other->file, finding->file)) findings->items[kept++] = *other;
    }
    findings->count = kept;
}

void rework_add_finding(Arena *arena, ReworkedKernel *kernel, const Finding *finding, const char *path, bool remains)
{
    uint32_t line = path ? finding->location.source.line : 0;
    ReworkFinding listed = {finding->rule, finding->message, finding->location.ptx_line, line ? path : "", line};
    if (!remains && !kernel->widened) kernel->widened = ARENA_NEW(arena, ReworkFindingList, 1);
    if (kernel->widened && finding->rule != RULE_MISALIGNED_ACCESS) remove_at_same_place(kernel->widened, &listed);
    ReworkFindingList *list = remains ? &kernel->remaining : kernel->widened;
    LIST_PUSH(arena, *list, listed);
}

static bool is_changed(const ReworkedKernel *kernel)
{
    return (kernel->widening && kernel->widening->wide_operations) || (kernel->demotion && kernel->demotion->demoted);
}

static bool has_findings(const ReworkedKernel *kernel)
{
    return kernel->remaining.count;
}

static size_t count_kernels(ReworkedList kernels, bool (*counts)(const ReworkedKernel *))
{
    size_t count = 0;
    FOR_EACH (kernel, kernels) count += counts(kernel);
    return count;
}

bool rework_has_changed(ReworkedList kernels)
{
    return count_kernels(kernels, is_changed);
}

bool rework_leaves_findings(ReworkedList kernels)
{
    return count_kernels(kernels, has_findings);
}

static void write_row(FILE *stream, Arena *arena, const char *label, const char *text)
{
    (void)fprintf(stream, "  %-10s %s\n", label, terminal_text(arena, text));
}

static void write_count(FILE *stream, const char *label, uint32_t count, const char *noun, const char *rest)
{
    if (count) (void)fprintf(stream, "  %-10s %u %s%s%s\n", label, count, noun, plural(count), rest);
}

static void write_findings(FILE *stream, Arena *arena, ReworkFindingList findings, const char *label)
{
    FOR_EACH (finding, findings) {
        const char *place = *finding->file ? arena_format(arena, "%s:%u", finding->file, finding->line)
                                           : arena_format(arena, "PTX line %u", finding->ptx_line);
        write_row(stream, arena, label,
                  arena_format(arena, "%s: %s [%s]", place, finding->message, rule_name(finding->rule)));
    }
}

static void write_reworked(FILE *stream, Arena *arena, const ReworkedKernel *kernel)
{
    const WideningOutcome *widening = kernel->widening;
    bool is_undecided = widening && widening->verdict == VERDICT_UNDECIDED;
    if (!is_changed(kernel) && !has_findings(kernel) && !is_undecided && !*kernel->left_alone) return;
    (void)fprintf(stream, "%s: %s\n", terminal_text(arena, kernel->name),
                  is_changed(kernel) ? "its results may change" : "its results stay as they are");
    if (*kernel->left_alone) write_row(stream, arena, "left alone", kernel->left_alone);
    if (widening) {
        if (kernel->widened) write_findings(stream, arena, *kernel->widened, "widened");
        write_count(stream, "64 bits", widening->wide_operations, "operation", "");
        FOR_EACH_POINTER (array, widening->doubled_arrays)
            write_row(stream, arena, "doubled", arena_format(arena, "the shared array `%s`", array));
        write_findings(stream, arena, kernel->remaining, "remains");
        if (!has_findings(kernel))
            write_row(stream, arena, "verdict",
                      arena_format(arena, "%s%s%s", verdict_name(widening->verdict), is_undecided ? ": " : "",
                                   is_undecided ? widening->reason : ""));
    }
    if (kernel->demotion) {
        write_count(stream, "demoted", kernel->demotion->demoted, "operation", " on doubles, to floats");
        write_count(stream, "kept", kernel->demotion->kept, "operation", " as double, for its bits or its range");
    }
}

void rework_write_text(FILE *stream, ReworkedList kernels)
{
    if (!kernels.count) return;
    Arena arena = {0};
    FOR_EACH (kernel, kernels) write_reworked(stream, &arena, kernel);
    size_t faulty = count_kernels(kernels, has_findings);
    (void)fprintf(stream, "the results of %zu of %u kernels may change", count_kernels(kernels, is_changed),
                  kernels.count);
    if (faulty)
        (void)fprintf(stream, "; %zu still %s findings, to be repaired in the source", faulty,
                      faulty == 1 ? "has" : "have");
    (void)fputs("\n\n", stream);
    arena_release(&arena);
}

static void write_list(FILE *stream, Arena *arena, StringList items, const char *label)
{
    for (uint32_t i = 0; i < items.count; i++) write_row(stream, arena, i ? "" : label, items.items[i]);
}

static void write_changes(FILE *stream, Arena *arena, const TunedKernel *changes)
{
    write_count(stream, "narrowed", changes->narrowed, "operation", "");
    write_count(stream, "cheapened", changes->divisions, "division", "");
    if (changes->merged)
        fprintf(stream, "  %-10s %u accesses into %u\n", "merged", changes->merged, changes->merged_into);
    write_count(stream, "pinned", changes->pinned, "addition", "");
    write_list(stream, arena, changes->expected, "expects");
    fprintf(stream, "  %-10s %u -> %u\n", "registers", changes->registers_before, changes->registers);
    write_list(stream, arena, changes->conditions, "fast if");
    write_list(stream, arena, changes->fallback, "or else if");
}

void tune_write_text(FILE *stream, const void *document)
{
    const TuneReport *report = document;
    Arena arena = {0};
    rework_write_text(stream, report->reworked);
    FOR_EACH (kernel, report->kernels) {
        const char *name = terminal_text(&arena, kernel->name);
        if (!kernel->changes) {
            fprintf(stream, "%s: %s: %s\n", name, report->reworked.count ? "no faster body" : "left alone",
                    terminal_text(&arena, kernel->reason));
            continue;
        }
        fprintf(stream, "%s: tuned\n", name);
        write_changes(stream, &arena, kernel->changes);
    }
    fprintf(stream, "%u of %u kernels tuned\n", report->changed, report->kernels.count);
    arena_release(&arena);
}
