#include "report/phrases.h"

#include "base/file.h"
#include "report/names.h"

const char *place_text(Arena *arena, const ReportedPlace *place, const char *input)
{
    if (place && *place->file)
        return arena_format(arena, place->column ? "%s:%u:%u" : "%s:%u", place->file, place->line, place->column);
    if (!place || !place->ptx_line) return input;
    return arena_format(arena, path_has_extension(input, ".ptx") ? "%s:%u" : "%s, PTX line %u", input, place->ptx_line);
}

const char *assumption_option(Arena *arena, const ReportedFinding *finding)
{
    if (!*finding->assumption) return "";
    return arena_format(arena, "--assume '%s: %s'", kernel_bare_name(arena, finding->kernel_name), finding->assumption);
}

const char *call_label(const ReportedFinding *finding)
{
    return finding->host && finding->host->call != CALL_LAUNCH ? "call" : "launch";
}

StringList kernel_assumptions(Arena *arena, const ReportedKernel *kernel)
{
    StringList texts = {0};
    FOR_EACH_POINTER (expression, kernel->assumptions) {
        const char *text = expression;
        FOR_EACH (remark, kernel->assumption_remarks)
            if (string_equals(remark->name, expression))
                text = arena_format(arena, "%s (%s)", expression, remark->text);
        LIST_PUSH(arena, texts, text);
    }
    return texts;
}

StringList kernel_sites(Arena *arena, const ReportedKernel *kernel)
{
    NameCounter places = {0};
    FOR_EACH (site, kernel->launch_sites) counter_add(arena, &places, place_text(arena, site, kernel->input));
    return places.names;
}

const char *unchecked_text(Arena *arena, const Unchecked *unchecked)
{
    const char *line = unchecked->line ? arena_format(arena, ":%u", unchecked->line) : "";
    return arena_format(arena, "%s%s: %s%s%s", unchecked->file, line, unchecked->what, *unchecked->what ? ": " : "",
                        unchecked->reason);
}

static const char *hidden_text(Arena *arena, const ReportSummary *summary)
{
    const struct {
        uint32_t count;
        const char *why;
    } hidden[] = {
        {summary->ignored, "ignored by comments"}, {summary->in_baseline, "in the baseline"},
        {summary->excluded, "in excluded files"},  {summary->in_toolkit, "in the toolkit's headers (--show-toolkit)"},
        {summary->below_level, "below --level"},
    };
    StringList parts = {0};
    for (size_t i = 0; i < COUNT_OF(hidden); i++)
        if (hidden[i].count) STRINGS_ADD(arena, parts, arena_format(arena, "%u %s", hidden[i].count, hidden[i].why));
    return strings_join(arena, parts, ", ");
}

StringList report_hints(Arena *arena, const Report *report)
{
    const ReportSummary *summary = &report->summary;
    StringList hints = {0};
    bool lacks_lines = false;
    FOR_EACH_POINTER (finding, report->findings) lacks_lines |= finding->witness && !*finding->place.file;
    if (lacks_lines)
        STRINGS_ADD(arena, hints, "for source lines, build with -lineinfo; for names too, check the .cu files");
    uint32_t unused = report->unused_assumptions.count;
    if (unused)
        STRINGS_ADD(arena, hints,
                    arena_format(arena, "%u of the project's assumptions matched no kernel here", unused));
    const char *hidden = hidden_text(arena, summary);
    if (*hidden) STRINGS_ADD(arena, hints, arena_format(arena, "findings not shown: %s", hidden));
    if (summary->confirmations.count)
        STRINGS_ADD(arena, hints,
                    arena_format(arena, "witnesses on the GPU: %u confirmed, %u not confirmed, %u not tried",
                                 summary_confirmations(summary, CONFIRM_CONFIRMED),
                                 summary_confirmations(summary, CONFIRM_NOT_CONFIRMED),
                                 summary_confirmations(summary, CONFIRM_NOT_TRIED)));
    return hints;
}
