// The report of `cost` for people: a ranking, then the lines of the kernels at its top.
#include "report/cost.h"

#include "base/file.h"
#include "report/phrases.h"
#include "report/table.h"
#include "report/terminal.h"

enum { MOST_KERNELS_IN_DETAIL = 10, LONGEST_NAME = 60, LONGEST_SOURCE = 70 };

#define COUNT_HEADS "instructions", "int64", "fp64", "mergeable"

static const char *shortened(Arena *arena, const char *text, size_t length)
{
    if (strlen(text) <= length) return text;
    for (length -= strlen("..."); (text[length] & 0xC0) == 0x80;) length--;
    return arena_format(arena, "%.*s...", (int)length, text);
}

// "28 -> 16", or one number if the rewrites leave it as it is. Either may be NO_INDEX, for unknown.
static const char *change_text(Arena *arena, uint32_t before, uint32_t after, const char *unit)
{
    const char *nothing = before == NO_INDEX ? "?" : "-";
    if (before == NO_INDEX) before = 0;
    if (after == NO_INDEX) after = 0;
    if (before != after) return arena_format(arena, "%u -> %u%s", before, after, unit);
    return before ? arena_format(arena, "%u%s", before, unit) : nothing;
}

static void add_counts(Arena *arena, StringList *row, const InstructionCounts counts[VERSIONS])
{
    const InstructionCounts *before = &counts[AS_IT_IS], *after = &counts[REWRITTEN];
    STRINGS_ADD(arena, *row, change_text(arena, before->instructions, after->instructions, ""),
                change_text(arena, before->int64, after->int64, ""), change_text(arena, before->fp64, after->fp64, ""),
                change_text(arena, before->mergeable_accesses, after->mergeable_accesses, ""));
}

static void write_ranking(FILE *stream, Arena *arena, CostKernelList kernels)
{
    Table table = {0};
    STRINGS_ADD(arena, *table_new_row(arena, &table), "gain", "registers", "spilled", "occupancy", COUNT_HEADS,
                "kernel");
    FOR_EACH (kernel, kernels) {
        StringList *row = table_new_row(arena, &table);
        STRINGS_ADD(arena, *row, arena_format(arena, "%u%%", kernel->gain_percent),
                    change_text(arena, kernel->registers[AS_IT_IS], kernel->registers[REWRITTEN], ""),
                    change_text(arena, kernel->spill_bytes[AS_IT_IS], kernel->spill_bytes[REWRITTEN], " B"),
                    change_text(arena, kernel->occupancy_percent[AS_IT_IS], kernel->occupancy_percent[REWRITTEN], "%"));
        add_counts(arena, row, kernel->counts);
        STRINGS_ADD(arena, *row, shortened(arena, kernel->name, LONGEST_NAME));
    }
    table_write(stream, arena, table, "", ">>>>>>>><");
}

static const char *line_name(Arena *arena, const ReportedPlace *place)
{
    if (*place->file) return arena_format(arena, "%s:%u", path_name(place->file), place->line);
    return place->ptx_line ? arena_format(arena, "PTX line %u", place->ptx_line) : "no line";
}

static void write_lines(FILE *stream, Arena *arena, const CostKernel *kernel)
{
    (void)fprintf(stream, "\n%s, in %s for %s\n", terminal_text(arena, kernel->name),
                  terminal_text(arena, kernel->input), kernel->target);
    if (*kernel->left_alone)
        (void)fprintf(stream, "  `tune` leaves it alone: %s\n", terminal_text(arena, kernel->left_alone));
    Table table = {0};
    STRINGS_ADD(arena, *table_new_row(arena, &table), "", "", COUNT_HEADS);
    FOR_EACH (line, kernel->lines) {
        uint32_t depth = line->loop_depth;
        const char *loops = depth > 1 ? arena_format(arena, "%u loops", depth) : depth ? "loop" : "";
        StringList *row = table_new_row(arena, &table);
        STRINGS_ADD(arena, *row, line_name(arena, &line->place), loops);
        add_counts(arena, row, line->counts);
        STRINGS_ADD(arena, *row, shortened(arena, line->source, LONGEST_SOURCE));
    }
    table_write(stream, arena, table, "  ", "<<>>>><");
}

void cost_write_text(FILE *stream, const void *document)
{
    CostKernelList kernels = ((const CostReport *)document)->kernels;
    if (!kernels.count) return;
    Arena arena = {0};
    (void)fputs("Derived from machine code, and not timed. After `->` comes the fast body that `cuwidth tune` would "
                "give the kernel,\n"
                "for the launches that pass its test.\n\n",
                stream);
    write_ranking(stream, &arena, kernels);
    size_t with_lines = 0;
    FOR_EACH (kernel, kernels)
        if (kernel->lines.count && ++with_lines <= MOST_KERNELS_IN_DETAIL) write_lines(stream, &arena, kernel);
    if (with_lines > MOST_KERNELS_IN_DETAIL) {
        size_t rest = with_lines - MOST_KERNELS_IN_DETAIL;
        (void)fprintf(stream, "\nFor the lines of %zu more kernel%s, use --kernel or --format json.\n", rest,
                      plural(rest));
    }
    arena_release(&arena);
}
