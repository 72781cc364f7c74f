#include "driver/cache.h"

#include <stdlib.h>
#include <z3.h>

#include "base/digest.h"

// A record is the dependencies of the code, those of the sources, and JSON.
enum { CACHE_VERSION = 2 };

// All but the assumptions, which each entry answers for.
static const char *describe_options(Arena *arena, const CheckOptions *options)
{
    StringList parts = {0};
    // Entries name files relative to the current folder.
    STRINGS_ADD(arena, parts,
                arena_format(arena, "%d %s %s %d%d %u %s", CACHE_VERSION, wide_text(options->max_buffer).text,
                             wide_text(options->memory).text, options->wants_notes, options->wants_prices,
                             options->shard_count, arch_name(arena, options->gpu)),
                path_resolve(arena, "."));
    for (uint32_t i = 0; i < options->kernels.count; i++)
        STRINGS_ADD(arena, parts, options->kernels.items[i].origin, options->kernels.items[i].glob);
    STRINGS_ADD(arena, parts, "exclusions");
    for (uint32_t i = 0; i < options->exclusions.count; i++)
        STRINGS_ADD(arena, parts, options->exclusions.items[i].root, options->exclusions.items[i].glob);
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
    return arena_format(arena, "%s\n%u %d\n%s", unit->path, share, unit->is_listed, unit_identity(arena, unit));
}

void record_open(Record *record, const Cache *cache, const char *name)
{
    *record = (Record){0};
    Arena *arena = &record->arena;
    record->code = dependencies_begin(arena);
    record->sources = dependencies_begin(arena);
    if (!cache->store) return;
    record->key = arena_format(arena, "%s\n%s", cache->options, name);
    Bytes kept;
    if (!store_get(arena, cache->store, STORED_RECORD, record->key, &kept)) return;
    Dependencies code = dependencies_read(arena, &kept), sources = dependencies_read(arena, &kept);
    json_t *json = json_loadb(kept.data, kept.length, 0, NULL);
    if (text_is(json, "program", cache->program) && dependencies_hold(&code)) {
        // An entry that is used again rests on these, though nothing may look at them this time.
        dependencies_merge(&record->code, &code);
        record->entries = json_incref(json_object_get(json, "entries"));
        record->is_whole = json_is_true(json_object_get(json, "is_whole")) && dependencies_hold(&sources);
        if (record->is_whole) dependencies_merge(&record->sources, &sources);
    }
    json_decref(json);
}

void record_store(Record *record, const Cache *cache, json_t *entries)
{
    if (!cache->store) return;
    json_t *kept = json_array();
    FOR_EACH_ITEM (entry, entries)
        if (!has_text(entry, "error")) json_array_append(kept, entry);
    json_t *json = json_pack("{ss sb so}", "program", cache->program, "is_whole",
                             json_array_size(kept) == json_array_size(entries), "entries", kept);
    char *text = json_dumps(json, JSON_COMPACT);
    Bytes pieces[] = {dependencies_write(&record->arena, &record->code),
                      dependencies_write(&record->arena, &record->sources),
                      {text, text ? strlen(text) : 0}};
    if (text) store_put(cache->store, STORED_RECORD, record->key, pieces, COUNT_OF(pieces));
    free(text);
    json_decref(json);
}

void record_close(Record *record)
{
    json_decref(record->entries);
    arena_release(&record->arena);
}

static void add_files(const Dependencies *dependencies, json_t *files)
{
    for (uint32_t i = 0; i < dependencies->list.count; i++) {
        Dependency dependency = dependencies->list.items[i];
        if (dependency.kind == DEPENDS_ON_CODE || dependency.kind == DEPENDS_ON_CONTENTS)
            add_key(files, dependency.name);
    }
}

void record_files(const Record *record, json_t *files)
{
    add_files(&record->code, files);
    add_files(&record->sources, files);
}
