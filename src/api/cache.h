// Keeps each unit's entries between runs. A record is named after the unit and the options, and holds for as long as
// the program and every file that the unit read have the same contents. Runs can share a folder, and whatever is
// damaged or cannot be written is just computed again.
#ifndef CUWIDTH_API_CACHE_H
#define CUWIDTH_API_CACHE_H

#include <time.h>

#include "api/options.h"

typedef struct {
    const char *folder; // NULL if there is no cache
    const char *program;
    const char *options;
    struct timespec opened;
} Cache;

// The folder may be NULL.
Cache cache_open(Arena *arena, const char *folder, const CheckOptions *options);

// `share` tells apart the parts of a unit that shards take. Returns NULL if there is no valid record.
json_t *cache_load(const Cache *cache, const Unit *unit, uint32_t share, json_t *files);
// `files` is the set of paths that the entries depend on.
void cache_store(const Cache *cache, const Unit *unit, uint32_t share, json_t *files, json_t *entries);

#endif
