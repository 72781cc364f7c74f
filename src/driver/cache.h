// Keeps each unit's entries between runs, in a record that is named after the unit and the options. While its code and
// the program stay the same, a kernel is checked again only if its assumptions or its lines in the report have changed.
#ifndef CUWIDTH_DRIVER_CACHE_H
#define CUWIDTH_DRIVER_CACHE_H

#include "base/store.h"
#include "driver/subject.h"
#include "front/toolkit/dependencies.h"

typedef struct {
    Store *store;        // NULL if there is no cache
    const char *program; // what tells this build of cuwidth from another
    const char *options;
} Cache;

// The folder may be NULL.
Cache cache_open(Arena *arena, const char *folder, const CheckOptions *options);

typedef struct {
    Arena arena;
    const char *key;
    Dependencies code;    // what the modules are made of
    Dependencies sources; // the files whose comments and lines the entries rest on
    bool sources_hold;    // they are as they were when the results were stored
} Record;

// Call it before any of the files is read. It always gives a record to add dependencies to, and to close.
// Returns the results of an earlier run on the same code, in `arena`; or NULL.
void *record_open(Record *record, const Cache *cache, const char *name, Arena *arena, const Schema *schema);
void record_store(Record *record, const Cache *cache, const Schema *schema, const void *results);
void record_close(Record *record);

// `share` tells apart the parts of a unit that shards take.
const char *record_name(Arena *arena, const Unit *unit, uint32_t share);
// Adds the files that it depends on to a set.
void record_files(const Record *record, Arena *arena, NameCounter *files);

#endif
