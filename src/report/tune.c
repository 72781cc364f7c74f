#include "report/tune.h"

#include <stdlib.h>

#include "report/terminal.h"

// clang-format off
static const Schema CHANGES_SCHEMA = STRUCT(TuneChanges,
    {"narrowed", FIELD(TuneChanges, narrowed), KEY_ALWAYS},
    {"divisions", FIELD(TuneChanges, divisions), KEY_ALWAYS},
    {"merged", FIELD(TuneChanges, merged), KEY_ALWAYS},
    {"merged_into", FIELD(TuneChanges, merged_into), KEY_ALWAYS},
    {"pinned", FIELD(TuneChanges, pinned), KEY_ALWAYS},
    {"registers", FIELD(TuneChanges, registers), KEY_ALWAYS},
    {"registers_before", FIELD(TuneChanges, registers_before), KEY_ALWAYS},
    {"expected", FIELD(TuneChanges, expected), KEY_ALWAYS},
    {"test", FIELD(TuneChanges, test), KEY_ALWAYS},
    {"second_test", FIELD(TuneChanges, second_test)});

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
    TuneChanges *changes = ARENA_NEW(arena, TuneChanges, 1);
    *changes = (TuneChanges){.narrowed = kernel->narrowed,
                             .divisions = kernel->divisions,
                             .merged = kernel->merged,
                             .merged_into = kernel->merged_into,
                             .pinned = kernel->pinned,
                             .registers = kernel->registers,
                             .registers_before = kernel->registers_before,
                             .expected = kernel->expected};
    FOR_EACH_POINTER (test, kernel->conditions) LIST_PUSH(arena, changes->test, with_names(arena, test, signature));
    FOR_EACH_POINTER (test, kernel->fallback)
        LIST_PUSH(arena, changes->second_test, with_names(arena, test, signature));
    return (TuneReportKernel){name, kernel->symbol, .is_changed = true, .changes = changes};
}

static void write_count(FILE *stream, uint32_t count, const char *label, const char *what)
{
    if (count) fprintf(stream, "  %-10s %u %s%s\n", label, count, what, count == 1 ? "" : "s");
}

static void write_list(FILE *stream, Arena *arena, StringList items, const char *label)
{
    for (uint32_t i = 0; i < items.count; i++)
        fprintf(stream, "  %-10s %s\n", i ? "" : label, terminal_text(arena, items.items[i]));
}

static void write_changes(FILE *stream, Arena *arena, const TuneChanges *changes)
{
    write_count(stream, changes->narrowed, "narrowed", "operation");
    write_count(stream, changes->divisions, "cheapened", "division");
    if (changes->merged)
        fprintf(stream, "  %-10s %u accesses into %u\n", "merged", changes->merged, changes->merged_into);
    write_count(stream, changes->pinned, "pinned", "addition");
    write_list(stream, arena, changes->expected, "expects");
    fprintf(stream, "  %-10s %u -> %u\n", "registers", changes->registers_before, changes->registers);
    write_list(stream, arena, changes->test, "fast if");
    write_list(stream, arena, changes->second_test, "or else if");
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
