// Rows of text, printed in columns.
// Each column is as wide as its widest cell in a terminal.
#ifndef CUWIDTH_REPORT_TABLE_H
#define CUWIDTH_REPORT_TABLE_H

#include <stdio.h>

#include "base/strings.h"

typedef LIST(StringList) Table;

void table_start_row(Arena *arena, Table *table);
// Appends to the last row.
void table_add(Arena *arena, Table *table, const char *cell);
// `layout` has '<' or '>' for each column's alignment, and its last stands for the rest. Cells are made safe to print.
void table_write(FILE *stream, Arena *arena, Table table, const char *indent, const char *layout);

#endif
