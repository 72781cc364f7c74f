#include "api/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <z3.h>

#include "base/file.h"
#include "base/output.h"

// A record is the digest of its JSON, a newline, and the JSON.
enum { CACHE_VERSION = 1, DIGEST_LENGTH = 32, DAY_SECONDS = 24 * 60 * 60, RECORD_LIFE_DAYS = 30 };

static const char RECORD_SUFFIX[] = ".cuwidth-record";

static const char *digest_text(Arena *arena, XXH128_hash_t hash)
{
    return arena_format(arena, "%016llx%016llx", (unsigned long long)hash.high64, (unsigned long long)hash.low64);
}

// "" for what is not a readable, regular file.
static const char *file_digest(Arena *arena, const char *path)
{
    struct stat status;
    int file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0) return "";
    XXH3_state_t *state = XXH3_createState();
    char block[1 << 16];
    ssize_t length = -1;
    if (XXH3_128bits_reset(state) == XXH_OK)
        while ((length = read(file, block, sizeof block)) > 0) XXH3_128bits_update(state, block, (size_t)length);
    const char *digest = length == 0 ? digest_text(arena, XXH3_128bits_digest(state)) : "";
    XXH3_freeState(state);
    close(file);
    return digest;
}

static void describe_patterns(Arena *arena, StringList *parts, KernelPatternList patterns)
{
    STRINGS_ADD(arena, *parts, arena_format(arena, "%u patterns", patterns.count));
    for (uint32_t i = 0; i < patterns.count; i++) {
        const KernelPattern *pattern = &patterns.items[i];
        STRINGS_ADD(arena, *parts, pattern->origin, pattern->glob, pattern->expression);
    }
}

static const char *describe_options(Arena *arena, const CheckOptions *options)
{
    StringList parts = {0};
    // Entries name files relative to the current folder.
    STRINGS_ADD(arena, parts,
                arena_format(arena, "%d %s %s %d%d %u %s", CACHE_VERSION, wide_text(options->max_buffer).text,
                             wide_text(options->memory).text, options->wants_notes, options->wants_prices,
                             options->shard_count, arch_name(arena, options->gpu)),
                path_resolve(arena, "."));
    describe_patterns(arena, &parts, options->kernels);
    describe_patterns(arena, &parts, options->assumptions);
    for (uint32_t i = 0; i < options->exclusions.count; i++)
        STRINGS_ADD(arena, parts, options->exclusions.items[i].root, options->exclusions.items[i].glob);
    return strings_join(arena, parts, "\n");
}

// Once a day. The folder may hold the user's own files, so only what is named like a record goes.
static void remove_old_records(Arena *arena, const char *folder, time_t now)
{
    const char *stamp = path_join(arena, folder, ".pruned");
    struct stat status;
    Error unwritten;
    if (stat(stamp, &status) == 0 && status.st_mtime > now - DAY_SECONDS) return;
    DIR *listing = file_write(stamp, (Bytes){"\n", 1}, &unwritten) ? opendir(folder) : NULL;
    if (!listing) return;
    for (const struct dirent *file; (file = readdir(listing));)
        if (strstr(file->d_name, RECORD_SUFFIX) && fstatat(dirfd(listing), file->d_name, &status, 0) == 0 &&
            status.st_mtime < now - RECORD_LIFE_DAYS * DAY_SECONDS)
            (void)unlinkat(dirfd(listing), file->d_name, 0);
    closedir(listing);
}

Cache cache_open(Arena *arena, const char *folder, const CheckOptions *options)
{
    const char *program = folder && *folder ? file_digest(arena, "/proc/self/exe") : "";
    if (!*program) return (Cache){0};
    folder_make(arena, folder);
    Cache cache = {.folder = folder, .options = describe_options(arena, options)};
    cache.program = arena_format(arena, "%s %s", program, Z3_get_full_version());
    clock_gettime(CLOCK_REALTIME, &cache.opened);
    remove_old_records(arena, folder, cache.opened.tv_sec);
    return cache;
}

static const char *record_path(Arena *arena, const Cache *cache, const Unit *unit, uint32_t share)
{
    const char *key = arena_format(arena, "%s\n%s\n%u %d\n%s", cache->options, unit->path, share, unit->is_listed,
                                   unit_identity(arena, unit));
    return arena_format(arena, "%s/%s%s", cache->folder, digest_text(arena, XXH3_128bits(key, strlen(key))),
                        RECORD_SUFFIX);
}

static json_t *read_record(Arena *arena, const char *path)
{
    Bytes record;
    Error unread;
    if (!file_read(arena, path, &record, &unread) || record.length <= DIGEST_LENGTH) return NULL;
    Bytes json = {record.data + DIGEST_LENGTH + 1, record.length - DIGEST_LENGTH - 1};
    if (!string_after(record.data, digest_text(arena, XXH3_128bits(json.data, json.length)))) return NULL;
    return json_loadb(json.data, json.length, 0, NULL);
}

static bool is_current(Arena *arena, const Cache *cache, const json_t *record)
{
    if (!text_is(record, "program", cache->program)) return false;
    const char *path;
    json_t *files = json_object_get(record, "files"), *digest;
    json_object_foreach (files, path, digest)
        if (!text_is(files, path, file_digest(arena, path))) return false;
    return true;
}

json_t *cache_load(const Cache *cache, const Unit *unit, uint32_t share, json_t *files)
{
    if (!cache->folder || unit->kind == UNIT_UNREADABLE) return NULL;
    Arena arena = {0};
    json_t *record = read_record(&arena, record_path(&arena, cache, unit, share));
    json_t *entries = is_current(&arena, cache, record) ? json_incref(json_object_get(record, "entries")) : NULL;
    if (entries && files) json_object_update(files, json_object_get(record, "files"));
    json_decref(record);
    arena_release(&arena);
    return entries;
}

// A file that was written during the run may not be what was checked, and a pipe cannot be read again.
static bool is_settled(const Cache *cache, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0) return true;
    struct timespec changed = status.st_ctim, opened = cache->opened;
    return S_ISREG(status.st_mode) &&
           (changed.tv_sec != opened.tv_sec ? changed.tv_sec < opened.tv_sec : changed.tv_nsec < opened.tv_nsec);
}

static void write_record(Arena *arena, const char *path, const json_t *record)
{
    char *json = json_dumps(record, JSON_COMPACT);
    Output output;
    Error unwritten;
    if (json && output_open(&output, path, &unwritten)) {
        output.is_disposable = true;
        (void)fprintf(output.stream, "%s\n%s", digest_text(arena, XXH3_128bits(json, strlen(json))), json);
        output_commit(&output, &unwritten);
    }
    free(json);
}

void cache_store(const Cache *cache, const Unit *unit, uint32_t share, json_t *files, json_t *entries)
{
    bool is_worth_keeping = cache->folder;
    FOR_EACH_ITEM (entry, entries) is_worth_keeping &= !has_text(entry, "error");
    if (!is_worth_keeping) return;
    Arena arena = {0};
    const char *path;
    json_t *value, *digests = json_object();
    json_object_foreach (files, path, value)
        is_worth_keeping &=
            json_object_set_new(digests, path, json_string(file_digest(&arena, path))) == 0 && is_settled(cache, path);
    json_t *record = json_pack("{ss so sO}", "program", cache->program, "files", digests, "entries", entries);
    if (is_worth_keeping) write_record(&arena, record_path(&arena, cache, unit, share), record);
    json_decref(record);
    arena_release(&arena);
}
