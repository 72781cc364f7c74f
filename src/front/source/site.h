// Where a finding stands, in terms that survive moved lines and formatting: its function and its whole statements.
// A baseline recognises a finding by these.
#ifndef CUWIDTH_FRONT_SOURCE_SITE_H
#define CUWIDTH_FRONT_SOURCE_SITE_H

#include "front/source/source_file.h"

typedef struct {
    const char *function; // with its classes, as in "Tile::offset"; NULL outside any, as for a macro's kernel
    // All that have a part on the line, since nvcc's columns do not tell them apart. Each is without space or comments,
    // and the head of an `if` or a loop counts as one.
    StringList statements;
    // 2 and 3 if the function has these statements in three places, casts aside, and this is the second.
    uint32_t copy, copies;
    // Their variables that the function declares: as integers of 32 bits or fewer, or as any other scalar.
    StringList narrow_names, wide_names;
} SourceSite;

SourceSite site_at(Arena *arena, const SourceFile *file, uint32_t line);

#endif
