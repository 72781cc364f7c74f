#include "report/table.h"

#include "base/counter.h"
#include "report/terminal.h"

StringList *table_new_row(Arena *arena, Table *table)
{
    LIST_PUSH(arena, *table, (StringList){0});
    return &table->items[table->count - 1];
}

static IndexList column_widths(Arena *arena, Table table)
{
    IndexList widths = {0};
    FOR_EACH (row, table)
        for (uint32_t i = 0; i < row->count; i++) {
            uint32_t width = (uint32_t)terminal_width(terminal_text(arena, row->items[i]));
            if (i == widths.count) LIST_PUSH(arena, widths, 0);
            if (width > widths.items[i]) widths.items[i] = width;
        }
    return widths;
}

void table_write(FILE *stream, Arena *arena, Table table, const char *indent, const char *layout)
{
    IndexList widths = column_widths(arena, table);
    size_t last = strlen(layout) - 1;
    FOR_EACH (row, table) {
        int owed = 0; // blanks, which are written only if more follows
        (void)fputs(indent, stream);
        for (uint32_t i = 0; i < row->count; i++) {
            const char *cell = terminal_text(arena, row->items[i]);
            int slack = (int)widths.items[i] - terminal_width(cell);
            int before = layout[i < last ? i : last] == '>' ? slack : 0;
            if (*cell) (void)fprintf(stream, "%*s%s", owed + before, "", cell);
            owed = (*cell ? slack - before : owed + slack) + (widths.items[i] ? 2 : 0);
        }
        (void)fputc('\n', stream);
    }
}
