#include "host/rules/coverage.h"

HostGapList coverage_gaps(Arena *arena, const HostCode *code, const Coverage *coverage)
{
    static const char *const REASONS[] = {[COVERAGE_UNREACHED] = "no inputs were found that lead to it",
                                          [COVERAGE_UNKNOWN_SHAPE] = "its grid or block could not be followed"};
    NameTable *lines = NULL;
    IndexList best = {0}; // a call for each line and kind
    for (uint32_t i = 0; i < code->calls.count; i++) {
        SourcePlace place = code->calls.items[i].place;
        const char *key = arena_format(arena, "%d %u %s", code->calls.items[i].kind, place.line, place.file);
        uint32_t *line = names_slot(arena, &lines, key, strlen(key));
        if (*line == NO_INDEX) {
            *line = best.count;
            LIST_PUSH(arena, best, i);
        }
        if (coverage[i] > coverage[best.items[*line]]) best.items[*line] = i;
    }
    HostGapList gaps = {0};
    FOR_EACH (index, best) {
        const HostCall *call = &code->calls.items[*index];
        if (coverage[*index] == COVERAGE_UNWANTED || coverage[*index] == COVERAGE_JUDGED) continue;
        const char *what = call->kind == CALL_LAUNCH ? "a launch" : arena_format(arena, "a call of %s", call->callee);
        LIST_PUSH(arena, gaps, (HostGap){call->place, what, REASONS[coverage[*index]]});
    }
    return gaps;
}
