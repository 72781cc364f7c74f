// Counts strings, and keeps them in the order in which they first came, so it also serves as an ordered set.
// It lives in an arena, and a zeroed one is empty.
#ifndef CUWIDTH_BASE_COUNTER_H
#define CUWIDTH_BASE_COUNTER_H

#include "base/names.h"
#include "base/strings.h"

typedef struct {
    StringList names;
    IndexList counts; // one for each name
    NameTable *positions;
} NameCounter;

// Counts the name once more, and returns its position in `names`. A new name is copied.
uint32_t counter_add(Arena *arena, NameCounter *counter, const char *name);
// Counts it likewise, and returns its count: 1 the first time.
uint32_t counter_next(Arena *arena, NameCounter *counter, const char *name);
void counter_add_all(Arena *arena, NameCounter *counter, StringList names);
// Returns its position, or NO_INDEX.
uint32_t counter_find(const NameCounter *counter, const char *name);

#endif
