#include "driver/host_pool.h"

// Enough for the callers and callees that a build's units have in common.
static const size_t MOST_IDLE_BYTES = (size_t)192 << 20;

typedef struct Pooled {
    CompiledHost host; // first, so that it leads back here
    const char *key;
    uint32_t users;
    bool is_ready, is_worth_keeping;
    struct Pooled *next;
} Pooled;

typedef struct IndexedGroup {
    const UnitGroup *group;
    const Mentions *mentions;
    struct IndexedGroup *next;
} IndexedGroup;

struct HostPool {
    Store *store;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Pooled *units; // the one that was last asked for comes first
    pthread_mutex_t index_lock;
    Arena index_arena;
    IndexedGroup *groups;
};

HostPool *host_pool_open(Arena *arena, Store *store)
{
    HostPool *pool = ARENA_NEW(arena, HostPool, 1);
    *pool =
        (HostPool){store, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .index_lock = PTHREAD_MUTEX_INITIALIZER};
    return pool;
}

// It lives in its own arena.
static Pooled *pooled_new(const char *key)
{
    Arena arena = {0};
    Pooled *pooled = ARENA_NEW(&arena, Pooled, 1);
    pooled->key = arena_format(&arena, "%s", key);
    pooled->host.arena = arena;
    return pooled;
}

static void remove_at(Pooled **link)
{
    CompiledHost host = (*link)->host;
    *link = (*link)->next;
    compiled_host_close(&host);
}

void host_pool_close(HostPool *pool)
{
    while (pool->units) remove_at(&pool->units);
    arena_release(&pool->index_arena);
}

// Finds or makes it, and moves it to the front.
static Pooled *claim(HostPool *pool, const char *key, bool *is_new)
{
    Pooled **link = &pool->units;
    while (*link && !string_equals((*link)->key, key)) link = &(*link)->next;
    *is_new = !*link;
    Pooled *pooled = *link ? *link : pooled_new(key);
    *link = pooled->next;
    pooled->next = pool->units;
    pooled->users++;
    return pool->units = pooled;
}

static const CompiledHost *take(HostPool *pool, const Unit *unit, HostNeed need)
{
    Arena scratch = {0};
    const char *key = arena_format(&scratch, "%d %s", need, unit_identity(&scratch, unit));
    bool is_new;
    pthread_mutex_lock(&pool->lock);
    Pooled *pooled = claim(pool, key, &is_new);
    pooled->is_worth_keeping |= unit->group && unit->group->members.count > 1;
    if (is_new) {
        pthread_mutex_unlock(&pool->lock);
        compiled_host_open(&pooled->host, unit, pool->store, need);
        pthread_mutex_lock(&pool->lock);
        pooled->is_ready = true;
        pthread_cond_broadcast(&pool->changed);
    }
    while (!pooled->is_ready) pthread_cond_wait(&pool->changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    arena_release(&scratch);
    return &pooled->host;
}

// A CUDA source is first taken as its own check takes it, so that one compile serves both.
const CompiledHost *host_pool_take(HostPool *pool, const Unit *unit, HostNeed need)
{
    if (!unit->host_language) {
        const CompiledHost *host = take(pool, unit, COMPILE_IF_IT_USES_CUDA);
        if (need == COMPILE_IF_IT_USES_CUDA || host->gimple || host->problem) return host;
        host_pool_give_back(pool, host);
    }
    return take(pool, unit, COMPILE_ALWAYS);
}

void host_pool_give_back(HostPool *pool, const CompiledHost *host)
{
    pthread_mutex_lock(&pool->lock);
    ((Pooled *)host)->users--;
    size_t idle_bytes = 0;
    for (Pooled **link = &pool->units; *link;) {
        const Pooled *pooled = *link;
        if (!pooled->users && (!pooled->is_worth_keeping || (idle_bytes += pooled->host.bytes) > MOST_IDLE_BYTES))
            remove_at(link);
        else
            link = &(*link)->next;
    }
    pthread_mutex_unlock(&pool->lock);
}

const Mentions *host_pool_mentions(HostPool *pool, const UnitGroup *group)
{
    pthread_mutex_lock(&pool->index_lock);
    IndexedGroup *indexed = pool->groups;
    while (indexed && indexed->group != group) indexed = indexed->next;
    if (!indexed) {
        indexed = ARENA_NEW(&pool->index_arena, IndexedGroup, 1);
        *indexed = (IndexedGroup){group, mentions_read(&pool->index_arena, group), pool->groups};
        pool->groups = indexed;
    }
    pthread_mutex_unlock(&pool->index_lock);
    return indexed->mentions;
}
