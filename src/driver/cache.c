#include "driver/cache.h"

#include <z3.h>

#include "base/digest.h"

// A record is the dependencies of the code, those of the sources, the name of the program, and the results as
// schema_pack gives them. Another build may pack them in another way, so the name is compared first.
enum { CACHE_VERSION = 3 };

// Leaves out the assumptions and the launches, which are in each entry's basis.
static const char *describe_options(Arena *arena, const CheckOptions *options)
{
    StringList parts = {0};
    // Entries name files relative to the current folder.
    STRINGS_ADD(arena, parts,
                arena_format(arena, "%d %s %s %d%d%d %u %s", CACHE_VERSION, wide_text(options->max_buffer).text,
                             wide_text(options->memory).text, options->wants_notes, options->wants_prices,
                             options->skips_host, options->shard_count, arch_name(arena, options->gpu)),
                path_resolve(arena, "."));
    FOR_EACH (pattern, options->kernels) STRINGS_ADD(arena, parts, pattern->origin, pattern->glob);
    STRINGS_ADD(arena, parts, "exclusions");
    FOR_EACH (exclusion, options->exclusions) STRINGS_ADD(arena, parts, exclusion->root, exclusion->glob);
    return strings_join(arena, parts, "\n");
}

Cache cache_open(Arena *arena, const char *folder, const CheckOptions *options)
{
    const char *program = folder && *folder ? digest_of_file(arena, "/proc/self/exe") : "";
    if (!*program) return (Cache){0};
    return (Cache){store_open(arena, folder), arena_format(arena, "%s %s", program, Z3_get_full_version()),
                   describe_options(arena, options)};
}

const char *record_name(Arena *arena, const Unit *unit, uint32_t share)
{
    return arena_format(arena, "%s\n%u %d%d\n%s", unit->path, share, unit->is_listed,
                        unit->group && unit->group->is_whole, unit_identity(arena, unit));
}

void *record_open(Record *record, const Cache *cache, const char *name, Arena *arena, const Schema *schema)
{
    *record = (Record){0};
    Arena *own = &record->arena;
    record->code = dependencies_begin(own);
    record->sources = dependencies_begin(own);
    if (!cache->store) return NULL;
    record->key = arena_format(own, "%s\n%s", cache->options, name);
    Bytes kept;
    if (!store_get(own, cache->store, STORED_RECORD, record->key, &kept)) return NULL;
    Dependencies code = dependencies_read(own, &kept), sources = dependencies_read(own, &kept);
    size_t name_bytes = strlen(cache->program) + 1;
    if (kept.length < name_bytes || memcmp(kept.data, cache->program, name_bytes) != 0 || !dependencies_hold(&code))
        return NULL;
    size_t length = kept.length - name_bytes;
    void *results = arena_allocate(arena, 1, schema->size);
    if (!schema_unpack(arena, schema, (Bytes){arena_copy(arena, kept.data + name_bytes, length, 1), length}, results))
        return NULL;
    // A result that is used again rests on these, though nothing may look at them this time.
    dependencies_merge(&record->code, &code);
    record->sources_hold = dependencies_hold(&sources);
    if (record->sources_hold) dependencies_merge(&record->sources, &sources);
    return results;
}

void record_store(Record *record, const Cache *cache, const Schema *schema, const void *results)
{
    Arena *arena = &record->arena;
    Bytes pieces[] = {dependencies_write(arena, &record->code),
                      dependencies_write(arena, &record->sources),
                      {cache->program, strlen(cache->program) + 1},
                      schema_pack(arena, schema, results)};
    store_put(cache->store, STORED_RECORD, record->key, pieces, COUNT_OF(pieces));
}

void record_close(Record *record)
{
    arena_release(&record->arena);
}

static void add_files(const Dependencies *dependencies, Arena *arena, NameCounter *files)
{
    FOR_EACH (dependency, dependencies->list)
        if (dependency->kind == DEPENDS_ON_CODE || dependency->kind == DEPENDS_ON_CONTENTS)
            counter_add(arena, files, dependency->name);
}

void record_files(const Record *record, Arena *arena, NameCounter *files)
{
    add_files(&record->code, arena, files);
    add_files(&record->sources, arena, files);
}
