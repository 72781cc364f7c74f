// Rows of text, printed in columns.
// Each column is as wide as its widest cell in a terminal.
#ifndef CUWIDTH_REPORT_TABLE_H
#define CUWIDTH_REPORT_TABLE_H

#include <stdio.h>

#include "base/strings.h"

typedef LIST(StringList) Table; // of rows

// The pointer holds until the next row is added.
StringList *table_new_row(Arena *arena, Table *table);
// `layout` has '<' or '>' for each column's alignment, and its last stands for the rest. Cells are made safe to print.
void table_write(FILE *stream, Arena *arena, Table table, const char *indent, const char *layout);

#endif
