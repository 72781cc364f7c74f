#include "run/diagnostic.h"

#include "base/file.h"
#include "front/source/source_file.h"
#include "report/terminal.h"

static const char *const KIND_NAMES[DIAGNOSTIC_KINDS] = {
    [DIAGNOSTIC_OUT_OF_BOUNDS] = "out-of-bounds",
    [DIAGNOSTIC_FREED] = "use-after-free",
    [DIAGNOSTIC_MISALIGNED] = "misaligned-access",
    [DIAGNOSTIC_BAD_ADDRESS] = "bad-address",
    [DIAGNOSTIC_STACK_OVERFLOW] = "stack-overflow",
    [DIAGNOSTIC_TRAP] = "trap",
    [DIAGNOSTIC_DEADLOCK] = "deadlock",
    [DIAGNOSTIC_FAILED_LAUNCH] = "failed-launch",
    [DIAGNOSTIC_RACE] = "data-race",
    [DIAGNOSTIC_UNINITIALISED] = "uninitialised-read",
    [DIAGNOSTIC_WRAP] = "integer-overflow",
    [DIAGNOSTIC_WRONG_ACCESS] = "wrong-access",
    [DIAGNOSTIC_WRONG_VALUE] = "wrong-value",
    [DIAGNOSTIC_ENDLESS_LOOP] = "endless-loop",
    [DIAGNOSTIC_TIMEOUT] = "timeout",
    [DIAGNOSTIC_UNSUPPORTED] = "unsupported",
    [DIAGNOSTIC_NOTE] = "note",
};

const char *source_place_text(Arena *arena, SourcePlace place, uint32_t ptx_line)
{
    if (place.file && place.line) return arena_format(arena, "%s:%u", path_for_user(arena, place.file), place.line);
    return ptx_line ? arena_format(arena, "line %u of the PTX", ptx_line) : NULL;
}

void source_place_write(FILE *stream, SourcePlace place, uint32_t ptx_line, const char *context)
{
    Arena arena = {0};
    StringList parts = {0};
    STRINGS_ADD(&arena, parts, source_place_text(&arena, place, ptx_line));
    if (context) STRINGS_ADD(&arena, parts, arena_format(&arena, "in %s", context));
    if (parts.count) (void)fprintf(stream, " --> %s\n", terminal_text(&arena, strings_join(&arena, parts, ", ")));
    if (place.file && place.line) {
        SourceFile file = source_read(&arena, place.file);
        Span span = source_line(&file, place.line);
        const char *line = arena_text(&arena, file.text + span.start, span.end - span.start);
        if (*line) (void)fprintf(stream, "%u | %s\n", place.line, terminal_text(&arena, line));
    }
    arena_release(&arena);
}

void diagnostic_write(FILE *stream, const Diagnostic *diagnostic)
{
    Arena arena = {0};
    (void)fprintf(stream, "cuwidth: %s: %s\n", KIND_NAMES[diagnostic->kind],
                  terminal_text(&arena, diagnostic->message));
    source_place_write(stream, diagnostic->place, diagnostic->ptx_line, diagnostic->context);
    for (uint32_t i = 0; i < diagnostic->notes.count; i++)
        (void)fprintf(stream, "  = %s\n", terminal_text(&arena, diagnostic->notes.items[i]));
    arena_release(&arena);
}

const char *triple_text(Arena *arena, const uint32_t triple[3], uint32_t unused)
{
    if (triple[1] == unused && triple[2] == unused) return arena_format(arena, "%u", triple[0]);
    return arena_format(arena, "(%u, %u, %u)", triple[0], triple[1], triple[2]);
}
