// A hash table from names, or any other bytes, to indices. It lives in an arena, and NULL is an empty table.
// It serves as a symbol table, as a set of strings, and to number structs by their bytes.
#ifndef CUWIDTH_BASE_NAMES_H
#define CUWIDTH_BASE_NAMES_H

#include <stdbool.h>

#include "base/arena.h"

typedef struct NameTable NameTable;

// Returns NO_INDEX for a name that has none. Threads may search one table at once.
uint32_t names_find(const NameTable *table, const void *name, size_t length);

// Where the name's index is kept, for as long as the arena lives. A new name is copied, and starts with NO_INDEX.
uint32_t *names_slot(Arena *arena, NameTable **table, const void *name, size_t length);

// Uses the table as a set of strings. Returns false if this one was there already.
bool names_add(Arena *arena, NameTable **table, const char *name);
bool names_has(const NameTable *table, const char *name);

#endif
