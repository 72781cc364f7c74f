// Finds the callers and callees of a unit's host code among the other sources of its build. A search of their text
// names the candidates, and only those are compiled. The searches are noted, since a cached result rests on them.
#ifndef CUWIDTH_DRIVER_HOST_LINKS_H
#define CUWIDTH_DRIVER_HOST_LINKS_H

#include "driver/host_pool.h"
#include "host/read/read.h"
#include "report/schema.h"

typedef struct {
    HostPool *pool;
    const Unit *unit;
    // From then on it finds only what it has found before, so threads may share it, and their order does not matter.
    bool is_frozen;
    Arena arena;
    NameTable *questions;             // to their places in `searches`
    NamedTextList searches;           // each question, with a digest of the sources that it found
    LIST(IndexList) candidates;       // for each search
    NameTable *members;               // to their places in `taken`
    LIST(const CompiledHost *) taken; // from the pool
    IndexList unread;                 // the members among those that have a problem
} HostLinks;

void host_links_begin(HostLinks *links, HostPool *pool, const Unit *unit);
void host_links_end(HostLinks *links);

HostLinker host_links_linker(HostLinks *links);
// Whether another source of the build may use a name. It compiles nothing.
bool host_links_may_be_used(HostLinks *links, const char *name);
// For one of `unread`.
const char *host_links_problem(const HostLinks *links, uint32_t member);

// Whether an earlier run's searches find the same sources today.
bool host_searches_hold(HostPool *pool, const Unit *unit, NamedTextList searches);

#endif
