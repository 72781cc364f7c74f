#include "report/phrases.h"

#include "base/file.h"

#include "report/finding.h"
#include "report/names.h"

const char *place_text(Arena *arena, const json_t *place, const char *input)
{
    const char *file = get_text(place, "file");
    json_int_t line = get_number(place, "line"), column = get_number(place, "column");
    json_int_t ptx_line = get_number(place, "ptx_line");
    if (*file) return arena_format(arena, column ? "%s:%lld:%lld" : "%s:%lld", file, line, column);
    if (!ptx_line) return input;
    return arena_format(arena, path_has_extension(input, ".ptx") ? "%s:%lld" : "%s, PTX line %lld", input, ptx_line);
}

const char *assumption_option(Arena *arena, const json_t *finding)
{
    if (!has_text(finding, "assumption")) return "";
    return arena_format(arena, "--assume '%s: %s'", kernel_bare_name(arena, get_text(finding, "kernel_name")),
                        get_text(finding, "assumption"));
}

StringList kernel_assumptions(Arena *arena, const json_t *kernel)
{
    StringList texts = {0};
    FOR_EACH_ITEM (assumption, json_object_get(kernel, "assumptions")) {
        const char *expression = json_is_string(assumption) ? json_string_value(assumption) : "";
        const char *remark = get_text(json_object_get(kernel, "assumption_remarks"), expression);
        LIST_PUSH(arena, texts, *remark ? arena_format(arena, "%s (%s)", expression, remark) : expression);
    }
    return texts;
}

const char *unchecked_text(Arena *arena, const json_t *unchecked)
{
    const char *file = get_text(unchecked, "file"), *what = get_text(unchecked, "what");
    return arena_format(arena, "%s: %s%s%s", get_number(unchecked, "line") ? place_text(arena, unchecked, file) : file,
                        what, *what ? ": " : "", get_text(unchecked, "reason"));
}

StringList report_hints(Arena *arena, const json_t *report)
{
    static const char *const HIDDEN[][2] = {
        {"ignored", "ignored by comments"}, {"in_baseline", "in the baseline"},
        {"excluded", "in excluded files"},  {"in_toolkit", "in the toolkit's headers (--show-toolkit)"},
        {"below_level", "below --level"},
    };
    StringList hints = {0};
    bool lacks_lines = false;
    FOR_EACH_ITEM (finding, json_object_get(report, "findings"))
        lacks_lines |= finding_has_witness(finding) && !has_text(finding, "file");
    if (lacks_lines)
        STRINGS_ADD(arena, hints, "for source lines, build with -lineinfo; for names too, check the .cu files");
    size_t unused = json_array_size(json_object_get(report, "unused_assumptions"));
    if (unused)
        STRINGS_ADD(arena, hints,
                    arena_format(arena, "%zu of the project's assumptions matched no kernel here", unused));
    StringList hidden = {0};
    for (size_t i = 0; i < COUNT_OF(HIDDEN); i++) {
        json_int_t count = get_number(json_object_get(report, "summary"), HIDDEN[i][0]);
        if (count) STRINGS_ADD(arena, hidden, arena_format(arena, "%lld %s", count, HIDDEN[i][1]));
    }
    if (hidden.count)
        STRINGS_ADD(arena, hints, arena_format(arena, "findings not shown: %s", strings_join(arena, hidden, ", ")));
    const json_t *summary = json_object_get(report, "summary");
    json_int_t confirmed = get_number(summary, "confirmed"), refuted = get_number(summary, "not_confirmed");
    json_int_t untried = get_number(summary, "not_tried");
    if (confirmed || refuted || untried)
        STRINGS_ADD(arena, hints,
                    arena_format(arena, "witnesses on the GPU: %lld confirmed, %lld not confirmed, %lld not tried",
                                 confirmed, refuted, untried));
    return hints;
}
