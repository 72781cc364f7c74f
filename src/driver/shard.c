#include "driver/shard.h"

#include "base/file.h"
#include "driver/driver.h"
#include "report/rules.h"

void shard_attach(json_t *report, UnitList units, const CheckOptions *options, const Policy *policy, json_t *entries)
{
    // Shards must agree on all of this. Units go by their last names, since checkouts can be in different places.
    json_t *run = json_pack(
        "{ss sI sb ss ss sb sb sb sO* sO*}", "version", CUWIDTH_VERSION, "count", (json_int_t)options->shard_count,
        "notes", options->wants_notes, "level", level_name(policy->level), "fail_on", level_name(policy->fail_on),
        "fail_on_undecided", policy->fail_on_undecided, "show_toolkit", policy->shows_toolkit, "unused_comments",
        policy->reports_unused_comments, "patterns", policy->patterns, "baseline", policy->baseline);
    put_wide(run, "max_buffer", options->max_buffer);
    put_wide(run, "memory", options->memory);
    put_number(run, "arch", options->gpu.number);
    for (uint32_t i = 0; i < units.count; i++) put_item(run, "inputs", text_value(path_name(units.items[i].path)));
    json_object_set_new(
        report, "shard",
        json_pack("{sI so sO}", "index", (json_int_t)options->shard + 1, "run", run, "entries", entries));
}

static bool get_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

// `seen` maps each shard's number to the file that held it.
static bool add_shard(const char *path, const json_t *shard, json_t *seen, Merged *merged, Error *error)
{
    json_t *run = json_object_get(shard, "run"), *entries = json_object_get(shard, "entries");
    json_int_t index = get_number(shard, "index");
    if (index < 1 || index > get_number(run, "count") || !json_is_array(entries))
        return error_set(error, "%s: not a shard's report; write those with --shard I/N --format json", path);
    if (!merged->run) merged->run = json_incref(run);
    const char *key;
    json_t *value;
    json_object_foreach (run, key, value)
        if (!json_equal(value, json_object_get(merged->run, key)))
            return error_set(error, "%s: from another run than the first shard: they differ in \"%s\"", path, key);
    if (json_object_size(run) != json_object_size(merged->run))
        return error_set(error, "%s: from another run than the first shard: their options differ", path);
    WideText number = wide_text(index);
    if (has_text(seen, number.text))
        return error_set(error, "%s: shard %s is already in %s", path, number.text, get_text(seen, number.text));
    put_text(seen, number.text, path);
    return json_array_extend(merged->entries, entries) == 0 || error_set(error, "%s: out of memory", path);
}

static bool read_shards(StringList paths, json_t *seen, Merged *merged, Error *error)
{
    for (uint32_t i = 0; i < paths.count; i++) {
        json_t *report = versioned_file_read(paths.items[i], "report", "schema", REPORT_SCHEMA, error);
        bool added = report && add_shard(paths.items[i], json_object_get(report, "shard"), seen, merged, error);
        json_decref(report);
        if (!added) return false;
    }
    json_int_t count = get_number(merged->run, "count");
    for (json_int_t index = 1; index <= count; index++)
        if (!has_text(seen, wide_text(index).text)) return error_set(error, "shard %lld/%lld is missing", index, count);
    return true;
}

bool shards_merge(StringList paths, Merged *merged, Error *error)
{
    *merged = (Merged){.entries = json_array()};
    json_t *seen = json_object();
    bool is_whole = read_shards(paths, seen, merged, error);
    json_decref(seen);
    if (!is_whole) return false;
    entries_sort(merged->entries);
    const json_t *run = merged->run;
    merged->has_notes = get_flag(run, "notes");
    merged->policy = (Policy){.fail_on_undecided = get_flag(run, "fail_on_undecided"),
                              .shows_toolkit = get_flag(run, "show_toolkit"),
                              .reports_unused_comments = get_flag(run, "unused_comments"),
                              .patterns = json_object_get(run, "patterns"),
                              .baseline = json_object_get(run, "baseline")};
    return (level_parse(get_text(run, "level"), &merged->policy.level) &&
            level_parse(get_text(run, "fail_on"), &merged->policy.fail_on)) ||
           error_set(error, "%s: the shard names an unknown level", paths.items[0]);
}

void merged_free(Merged *merged)
{
    json_decref(merged->entries);
    json_decref(merged->run);
}
