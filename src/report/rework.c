#include "report/rework.h"

#include "report/phrases.h"
#include "report/rules.h"
#include "report/terminal.h"

static bool had_widened(const void *owner)
{
    const ReworkedKernel *kernel = owner;
    return kernel->had_widened;
}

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

static const Schema DEMOTION_SCHEMA = STRUCT(DemotionOutcome,
    {"demoted_operations", FIELD(DemotionOutcome, demoted), KEY_ALWAYS},
    {"kept_operations", FIELD(DemotionOutcome, kept), KEY_ALWAYS});

const Schema REWORKED_KERNEL_SCHEMA = STRUCT(ReworkedKernel,
    {"name", FIELD(ReworkedKernel, name)},
    {"symbol", FIELD(ReworkedKernel, symbol)},
    {"left_alone", FIELD(ReworkedKernel, left_alone)},
    {"had_widened", FIELD(ReworkedKernel, had_widened), KEY_NEVER},
    {"widened", FIELD_AS(ReworkedKernel, widened, LIST_OF(&REWORK_FINDING_SCHEMA)), .is_written = had_widened},
    {"remaining", FIELD_AS(ReworkedKernel, remaining, LIST_OF(&REWORK_FINDING_SCHEMA))},
    {NULL, FIELD_AS(ReworkedKernel, widening, POINTER_TO(&WIDENING_SCHEMA))},
    {NULL, FIELD_AS(ReworkedKernel, demotion, POINTER_TO(&DEMOTION_SCHEMA))});
// clang-format on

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
    if (finding->rule != RULE_MISALIGNED_ACCESS) remove_at_same_place(&kernel->widened, &listed);
    ReworkFindingList *list = remains ? &kernel->remaining : &kernel->widened;
    LIST_PUSH(arena, *list, listed);
    kernel->had_widened |= !remains;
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

static void write_count(FILE *stream, Arena *arena, const char *label, uint32_t count, const char *rest)
{
    if (count) write_row(stream, arena, label, arena_format(arena, "%u operation%s%s", count, plural(count), rest));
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

static void write_kernel(FILE *stream, Arena *arena, const ReworkedKernel *kernel)
{
    const WideningOutcome *widening = kernel->widening;
    bool is_undecided = widening && widening->verdict == VERDICT_UNDECIDED;
    if (!is_changed(kernel) && !has_findings(kernel) && !is_undecided && !*kernel->left_alone) return;
    (void)fprintf(stream, "%s: %s\n", terminal_text(arena, kernel->name),
                  is_changed(kernel) ? "its results may change" : "its results stay as they are");
    if (*kernel->left_alone) write_row(stream, arena, "left alone", kernel->left_alone);
    if (widening) {
        write_findings(stream, arena, kernel->widened, "widened");
        write_count(stream, arena, "64 bits", widening->wide_operations, "");
        FOR_EACH_POINTER (array, widening->doubled_arrays)
            write_row(stream, arena, "doubled", arena_format(arena, "the shared array `%s`", array));
        write_findings(stream, arena, kernel->remaining, "remains");
        if (!has_findings(kernel))
            write_row(stream, arena, "verdict",
                      arena_format(arena, "%s%s%s", verdict_name(widening->verdict), is_undecided ? ": " : "",
                                   is_undecided ? widening->reason : ""));
    }
    if (kernel->demotion) {
        write_count(stream, arena, "demoted", kernel->demotion->demoted, " on doubles, to floats");
        write_count(stream, arena, "kept", kernel->demotion->kept, " as double, for its bits or its range");
    }
}

void rework_write_text(FILE *stream, ReworkedList kernels)
{
    if (!kernels.count) return;
    Arena arena = {0};
    FOR_EACH (kernel, kernels) write_kernel(stream, &arena, kernel);
    size_t faulty = count_kernels(kernels, has_findings);
    (void)fprintf(stream, "the results of %zu of %u kernels may change", count_kernels(kernels, is_changed),
                  kernels.count);
    if (faulty)
        (void)fprintf(stream, "; %zu still %s findings, to be repaired in the source", faulty,
                      faulty == 1 ? "has" : "have");
    (void)fputs("\n\n", stream);
    arena_release(&arena);
}
