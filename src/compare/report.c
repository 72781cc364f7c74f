#include "compare/report.h"

#include <inttypes.h>
#include <stdlib.h>

#include "report/terminal.h"

// clang-format off
static const Schema STORE_SCHEMA = STRUCT(DifferingStore,
    {NULL, FIELD_AS(DifferingStore, place, &FILE_LINE_SCHEMA)},
    {"by", FIELD(DifferingStore, by)},
    {"allocation", FIELD(DifferingStore, allocation)},
    {"offset", DIGITS(DifferingStore, offset), KEY_ALWAYS},
    {"bytes", FIELD(DifferingStore, bytes)});

static const Schema ERROR_SCHEMA = STRUCT(DemotionError,
    {"values", FIELD(DemotionError, values), KEY_ALWAYS},
    {"not_finite", FIELD(DemotionError, not_finite), KEY_ALWAYS},
    {"absolute", FIELD(DemotionError, absolute), KEY_ALWAYS},
    {"relative", FIELD(DemotionError, relative), KEY_ALWAYS},
    {"largest_value", FIELD(DemotionError, largest_value), KEY_ALWAYS});

static const Schema DIFFERENCE_SCHEMA = STRUCT(Difference,
    {"launch", FIELD(Difference, launch), KEY_NULLABLE},
    {"kernel", FIELD(Difference, kernel), KEY_NULLABLE},
    {"file", FIELD(Difference, place.file), KEY_NULLABLE},
    {"line", FIELD(Difference, place.line), KEY_NULLABLE},
    {"values", FIELD(Difference, values), KEY_NULLABLE},
    {"kernel_name", FIELD(Difference, kernel_name)},
    {"store", FIELD_AS(Difference, store, POINTER_TO(&STORE_SCHEMA))},
    {"error", FIELD_AS(Difference, error, POINTER_TO(&ERROR_SCHEMA))},
    {"cause", FIELD(Difference, cause)},
    {"message", FIELD(Difference, message)},
    {"fix", FIELD(Difference, fix)},
    {"notes", FIELD(Difference, notes)},
    {"fix", FIELD(Difference, fault_fix)},
    {"other_lines", FIELD_AS(Difference, other_lines, LIST_OF(&FILE_LINE_SCHEMA))},
    {"proof", FIELD(Difference, proof)});

const Schema COMPARE_REPORT_SCHEMA = STRUCT(CompareReport,
    {"schema", FIELD(CompareReport, schema)},
    {"version", FIELD(CompareReport, version)},
    {"difference", FIELD_AS(CompareReport, difference, POINTER_TO(&DIFFERENCE_SCHEMA)), KEY_NULLABLE},
    {"builds", FIELD_AS(CompareReport, builds, ARRAY_OF(&TEXT_SCHEMA, 2))},
    {"launches", FIELD(CompareReport, launches), KEY_ALWAYS},
    {"notes", FIELD(CompareReport, notes)});
// clang-format on

static void write_note(FILE *stream, Arena *arena, const char *label, const char *text)
{
    if (text && *text) (void)fprintf(stream, "  = %s%s%s\n", label, *label ? ": " : "", terminal_text(arena, text));
}

// A float is given in decimal too.
static const char *value_text(Arena *arena, const char *value, const DifferingStore *store)
{
    if (!store || !strchr(value, 'p')) return value;
    return arena_format(arena, "%.*g (%s)", store->bytes == sizeof(float) ? 9 : 17, strtod(value, NULL), value);
}

static const char *error_text(Arena *arena, const DemotionError *error)
{
    return arena_format(
        arena,
        "%" PRId64
        " value%s in that allocation, by up to %.3g where the largest is %.3g, and by up to %.3g of a value%s",
        error->values, error->values == 1 ? " differs" : "s differ", error->absolute, error->largest_value,
        error->relative,
        error->not_finite ? arena_format(arena, "; for %" PRId64 " of them one side is not finite", error->not_finite)
                          : "");
}

static void write_difference(FILE *stream, Arena *arena, const Difference *difference, const char *const builds[2])
{
    (void)fprintf(stream, "difference[%s]: %s\n", difference->cause, terminal_text(arena, difference->message));
    source_place_write(stream, difference->place, 0,
                       difference->launch
                           ? arena_format(arena, "%s (launch %" PRIu64 ")", difference->kernel_name, difference->launch)
                           : NULL);
    FOR_EACH (other, difference->other_lines) write_note(stream, arena, "and at", source_place_text(arena, *other, 0));
    FOR_EACH_POINTER (note, difference->notes) write_note(stream, arena, "", note);
    const DifferingStore *store = difference->store;
    if (store) {
        const char *at = source_place_text(arena, store->place, 0);
        write_note(stream, arena, "first seen",
                   arena_format(arena, "in byte %" PRIu64 " of %s; stored by %s%s%s", store->offset, store->allocation,
                                store->by, at ? " at " : "", at ? at : ""));
    }
    for (size_t side = 0; side < 2 && side < difference->values.count; side++)
        write_note(stream, arena, terminal_text(arena, arena_format(arena, "with %s", builds[side])),
                   value_text(arena, difference->values.items[side], store));
    if (difference->error) write_note(stream, arena, "error", error_text(arena, difference->error));
    write_note(stream, arena, "proof", difference->proof);
    write_note(stream, arena, "fix", *difference->fix ? difference->fix : difference->fault_fix);
}

void compare_write_text(FILE *stream, const void *document)
{
    const CompareReport *report = document;
    Arena arena = {0};
    if (report->difference)
        write_difference(stream, &arena, report->difference, report->builds);
    else
        (void)fprintf(stream, "%s and %s agree on %u launch%s\n", terminal_text(&arena, report->builds[0]),
                      terminal_text(&arena, report->builds[1]), report->launches, report->launches == 1 ? "" : "es");
    FOR_EACH_POINTER (note, report->notes) write_note(stream, &arena, "note", note);
    arena_release(&arena);
}
