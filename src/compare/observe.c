// Finds a cause by watching the launch, or in what the host gave it.
#include "compare/inquiry.h"

// In order of how surely each explains a difference.
static const struct {
    DiagnosticKind kind;
    const char *cause, *fix;
} SUSPECT_DIAGNOSTICS[] = {
    {DIAGNOSTIC_RACE, "data-race", "order the two accesses with __syncwarp() or __syncthreads(), or make them atomic"},
    {DIAGNOSTIC_UNINITIALISED, "uninitialised-read", "give it a value before it is read"},
    {DIAGNOSTIC_WRAP, "integer-overflow",
     "compute it in a signed 64-bit type; or, if it is meant to wrap, in an unsigned one"},
};

static DiagnosticList watch_side(Inquiry *inquiry, int side)
{
    if (!inquiry->sides[side].paused || side_is_gpu(&inquiry->sides[side])) return (DiagnosticList){0};
    const TracedWriter *writer = inquiry->writers[side] ? inquiry->writers[side] : inquiry->writers[!side];
    TrialRequest request = {.watches = true};
    if (writer)
        request = (TrialRequest){.watches = true, .has_focus = true, .block = writer->block, .thread = writer->thread};
    return inquiry_trial(inquiry, side, request)->diagnostics;
}

bool cause_by_watching(Inquiry *inquiry, bool only_races)
{
    for (int side = 0; side < 2 && !inquiry->has_watched; side++) inquiry->seen[side] = watch_side(inquiry, side);
    inquiry->has_watched = true;
    for (size_t i = 0; i < (only_races ? 1 : COUNT_OF(SUSPECT_DIAGNOSTICS)); i++) {
        for (int side = 0; side < 2; side++) {
            FOR_EACH (diagnostic, inquiry->seen[side]) {
                if (diagnostic->kind != SUSPECT_DIAGNOSTICS[i].kind) continue;
                inquiry_conclude(
                    inquiry, SUSPECT_DIAGNOSTICS[i].cause, &diagnostic->place,
                    arena_format(inquiry->arena, "with %s, %s", inquiry->sides[side].name, diagnostic->message),
                    SUSPECT_DIAGNOSTICS[i].fix);
                if (diagnostic->notes.count) inquiry->difference.notes = diagnostic->notes;
                return true;
            }
        }
    }
    return false;
}

// Inputs often differ in ways that do not matter, such as a struct's padding.
bool cause_in_host(Inquiry *inquiry)
{
    if (!inquiry->inputs_differ) return false;
    TrialRequest request = {.adopt = path_join(inquiry->arena, inquiry->sides[0].folder, "images"),
                            .seconds = inquiry->seconds};
    if (!string_equals(inquiry_trial(inquiry, 1, request)->digest, inquiry->plain[0]->digest)) return false;
    inquiry_conclude(inquiry, "unknown", NULL, "the host's code gives this launch other inputs in the two builds",
                     NULL);
    inquiry->difference.proof = "given the same inputs, the whole launch agrees";
    return true;
}
