// A folder of compressed values, each named after its key. Threads and runs can share one. A value that is damaged or
// cannot be written is just missing.
#ifndef CUWIDTH_BASE_STORE_H
#define CUWIDTH_BASE_STORE_H

#include <stdatomic.h>

#include "base/file.h"

typedef struct {
    const char *folder;
    atomic_bool has_grown;
} Store;

typedef enum { STORED_RECORD, STORED_CODE } StoredKind;

// NULL if the folder is NULL or "". The other functions take that for a store that keeps nothing.
Store *store_open(Arena *arena, const char *folder);
// If anything was put in, removes what was not used for 30 days, and then the least recently used values until the
// rest fit in $CUWIDTH_CACHE_MIB.
void store_trim(Store *store);

// A NUL follows the value.
bool store_get(Arena *arena, const Store *store, StoredKind kind, const char *key, Bytes *value);
// The value is the pieces, one after the other.
void store_put(Store *store, StoredKind kind, const char *key, const Bytes *pieces, size_t piece_count);

#endif
