#include "base/store.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zstd.h>

#include "base/digest.h"
#include "base/output.h"
#include "base/strings.h"

// A file is the digest of a zstd frame, and then that frame. Its time of modification tells when it was last used.
enum { LIFE_SECONDS = 30 * 24 * 60 * 60, DEFAULT_MIB = 2048, MIB = 1 << 20, COMPRESSION_LEVEL = 3 };

static const char *const SUFFIXES[] = {[STORED_RECORD] = ".cuwidth-record", [STORED_CODE] = ".cuwidth-code"};

Store *store_open(Arena *arena, const char *folder)
{
    if (!folder || !*folder) return NULL;
    folder_make(arena, folder);
    Store *store = ARENA_NEW(arena, Store, 1);
    store->folder = folder;
    return store;
}

static const char *value_path(Arena *arena, const Store *store, StoredKind kind, const char *key)
{
    return arena_format(arena, "%s/%s%s", store->folder, digest_of_text(arena, key), SUFFIXES[kind]);
}

static bool unpack(Arena *arena, Bytes file, Bytes *value)
{
    if (file.length <= DIGEST_LENGTH) return false;
    Bytes frame = {file.data + DIGEST_LENGTH, file.length - DIGEST_LENGTH};
    unsigned long long length = ZSTD_getFrameContentSize(frame.data, frame.length);
    if (!string_after(file.data, digest_of_bytes(arena, frame)) || length >= ZSTD_CONTENTSIZE_ERROR) return false;
    char *data = ARENA_NEW(arena, char, length + 1);
    *value = (Bytes){data, length};
    return ZSTD_decompress(data, length, frame.data, frame.length) == length;
}

bool store_get(Arena *arena, const Store *store, StoredKind kind, const char *key, Bytes *value)
{
    if (!store) return false;
    Arena scratch = {.out_of_memory = arena->out_of_memory};
    const char *path = value_path(&scratch, store, kind, key);
    bool is_found = unpack(arena, file_contents(&scratch, path), value);
    if (is_found) (void)utimensat(AT_FDCWD, path, NULL, 0);
    arena_release(&scratch);
    return is_found;
}

// Empty if that fails.
static Bytes pack(Arena *arena, const Bytes *pieces, size_t piece_count)
{
    size_t length = 0;
    for (size_t i = 0; i < piece_count; i++) length += pieces[i].length;
    ZSTD_outBuffer frame = {ARENA_NEW(arena, char, ZSTD_compressBound(length)), ZSTD_compressBound(length), 0};
    ZSTD_CCtx *context = ZSTD_createCCtx();
    bool is_packed = context && !ZSTD_isError(ZSTD_CCtx_setPledgedSrcSize(context, length)) &&
                     !ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL));
    for (size_t i = 0; i < piece_count && is_packed; i++) {
        ZSTD_inBuffer piece = {pieces[i].data, pieces[i].length, 0};
        is_packed = !ZSTD_isError(ZSTD_compressStream(context, &frame, &piece)) && piece.pos == piece.size;
    }
    is_packed = is_packed && ZSTD_endStream(context, &frame) == 0;
    ZSTD_freeCCtx(context);
    return (Bytes){frame.dst, is_packed ? frame.pos : 0};
}

void store_put(Store *store, StoredKind kind, const char *key, const Bytes *pieces, size_t piece_count)
{
    if (!store) return;
    Arena arena = {0};
    Bytes frame = pack(&arena, pieces, piece_count);
    Output output;
    Error unwritten;
    if (frame.length && output_open(&output, value_path(&arena, store, kind, key), &unwritten)) {
        output.is_disposable = true;
        (void)fputs(digest_of_bytes(&arena, frame), output.stream); // committing checks the stream
        (void)fwrite(frame.data, 1, frame.length, output.stream);
        if (output_commit(&output, &unwritten)) store->has_grown = true;
    }
    arena_release(&arena);
}

typedef struct {
    const char *name;
    struct timespec used;
    uint64_t bytes;
} StoredFile;

static int compare_latest_first(const void *a, const void *b)
{
    struct timespec left = ((const StoredFile *)a)->used, right = ((const StoredFile *)b)->used;
    if (left.tv_sec != right.tv_sec) return left.tv_sec > right.tv_sec ? -1 : 1;
    return (left.tv_nsec < right.tv_nsec) - (left.tv_nsec > right.tv_nsec);
}

// The folder may hold the user's own files too. What a killed run left half written has more after its suffix.
static bool is_named_like_a_value(const char *name)
{
    const char *suffix = name + strspn(name, "0123456789abcdef");
    return suffix - name == DIGEST_LENGTH &&
           (string_after(suffix, SUFFIXES[STORED_RECORD]) || string_after(suffix, SUFFIXES[STORED_CODE]));
}

static uint64_t most_bytes(void)
{
    const char *text = getenv("CUWIDTH_CACHE_MIB");
    char *end = NULL;
    unsigned long long mib = text ? strtoull(text, &end, 10) : 0;
    return (text && end != text && !*end && mib <= UINT32_MAX ? mib : DEFAULT_MIB) * MIB;
}

void store_trim(Store *store)
{
    DIR *listing = store && store->has_grown ? opendir(store->folder) : NULL;
    if (!listing) return;
    Arena arena = {0};
    LIST(StoredFile) files = {0};
    struct stat status;
    for (const struct dirent *file; (file = readdir(listing));)
        if (is_named_like_a_value(file->d_name) && fstatat(dirfd(listing), file->d_name, &status, 0) == 0)
            LIST_PUSH(&arena, files,
                      (StoredFile){arena_format(&arena, "%s", file->d_name), status.st_mtim, (uint64_t)status.st_size});
    if (files.count) qsort(files.items, files.count, sizeof *files.items, compare_latest_first);
    uint64_t bytes = 0, most = most_bytes();
    time_t oldest = time(NULL) - LIFE_SECONDS;
    for (uint32_t i = 0; i < files.count; i++)
        if ((bytes += files.items[i].bytes) > most || files.items[i].used.tv_sec < oldest)
            (void)unlinkat(dirfd(listing), files.items[i].name, 0);
    closedir(listing);
    arena_release(&arena);
}
