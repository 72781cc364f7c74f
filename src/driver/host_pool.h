// The compiled host code of a run's units, and the index of each build's names, which the threads share. A unit is
// compiled by the first thread that needs it. Once none does, it is kept only while a fixed budget has room.
#ifndef CUWIDTH_DRIVER_HOST_POOL_H
#define CUWIDTH_DRIVER_HOST_POOL_H

#include "front/load/host_code.h"
#include "front/load/mentions.h"

typedef struct HostPool HostPool;

// The store may be NULL. The pool lives in the arena, and holds more until it is closed.
HostPool *host_pool_open(Arena *arena, Store *store);
void host_pool_close(HostPool *pool);

// May compile, or wait for a thread that does. The result is to be given back.
const CompiledHost *host_pool_take(HostPool *pool, const Unit *unit, HostNeed need);
void host_pool_give_back(HostPool *pool, const CompiledHost *host);

// Read on first use.
const Mentions *host_pool_mentions(HostPool *pool, const UnitGroup *group);

#endif
