// Where a finding stands, in terms that survive moved lines and formatting: its function and its whole statements.
#ifndef CUWIDTH_REPORT_SITE_H
#define CUWIDTH_REPORT_SITE_H

#include "base/strings.h"
#include "report/source.h"

typedef struct {
    const char *function; // with its classes, as in "Tile::offset"; NULL outside any, as for a macro's kernel
    // All that have a part on the line, since nvcc's columns do not tell them apart. Each is without space or comments,
    // and the head of an `if` or a loop counts as one.
    StringList statements;
    uint32_t copy, copies; // it is the second of three places in the function with these statements but for casts, say
    // Their variables that the function declares: as integers of 32 bits or fewer, or as any other scalar.
    StringList narrow_names, wide_names;
} SourceSite;

SourceSite site_at(Arena *arena, const SourceFile *file, uint32_t line);

#endif
