#include "driver/shard.h"

#include "report/json.h"

Shard shard_describe(Arena *arena, UnitList units, const CheckOptions *options, const Policy *policy, EntryList entries)
{
    ShardedRun run = {.version = CUWIDTH_VERSION,
                      .count = options->shard_count,
                      .has_notes = options->wants_notes,
                      .policy = *policy,
                      .max_buffer = options->max_buffer,
                      .memory = options->memory,
                      .arch = options->gpu.number};
    FOR_EACH (unit, units) LIST_PUSH(arena, run.inputs, path_name(unit->path));
    return (Shard){options->shard + 1, run, entries};
}

// Returns the key of the first option in which they differ, or NULL.
static const char *first_difference(Arena *arena, const ShardedRun *a, const ShardedRun *b)
{
    json_auto_t *left = schema_json(&SHARDED_RUN_SCHEMA, a), *right = schema_json(&SHARDED_RUN_SCHEMA, b);
    const char *key;
    json_t *value;
    json_object_foreach (left, key, value)
        if (!json_equal(value, json_object_get(right, key))) return arena_format(arena, "%s", key);
    return NULL;
}

bool shards_merge(Arena *arena, StringList paths, Shard *merged, Error *error)
{
    *merged = (Shard){0};
    NameTable *seen = NULL; // from each shard's number to the file that held it
    for (uint32_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i];
        Report report;
        if (!report_read_shard(arena, path, &report, error)) return false;
        const Shard *shard = report.shard;
        if (!shard || shard->number < 1 || shard->number > shard->run.count)
            return error_set(error, "%s: not a shard's report; write those with --shard I/N --format json", path);
        if (i == 0) merged->run = shard->run;
        const char *key = first_difference(arena, &shard->run, &merged->run);
        if (key) return error_set(error, "%s: from another run than the first shard: they differ in \"%s\"", path, key);
        uint32_t *file = names_slot(arena, &seen, &shard->number, sizeof shard->number);
        if (*file != NO_INDEX)
            return error_set(error, "%s: shard %u is already in %s", path, shard->number, paths.items[*file]);
        *file = i;
        FOR_EACH (entry, shard->entries) LIST_PUSH(arena, merged->entries, *entry);
    }
    for (uint32_t number = 1; number <= merged->run.count; number++)
        if (names_find(seen, &number, sizeof number) == NO_INDEX)
            return error_set(error, "shard %u/%u is missing", number, merged->run.count);
    entries_sort(merged->entries);
    return true;
}
