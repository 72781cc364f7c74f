#include "base/digest.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

static const char *hash_text(Arena *arena, XXH128_hash_t hash)
{
    return arena_format(arena, "%016llx%016llx", (unsigned long long)hash.high64, (unsigned long long)hash.low64);
}

const char *digest_of_bytes(Arena *arena, Bytes bytes)
{
    return hash_text(arena, XXH3_128bits(bytes.data, bytes.length));
}

const char *digest_of_text(Arena *arena, const char *text)
{
    return digest_of_bytes(arena, (Bytes){text, strlen(text)});
}

const char *short_digest(Arena *arena, Bytes bytes)
{
    return arena_format(arena, "%016llx", (unsigned long long)XXH3_64bits(bytes.data, bytes.length));
}

const char *digest_of_file(Arena *arena, const char *path)
{
    int file = file_exists(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0) return "";
    XXH3_state_t *state = XXH3_createState();
    char block[1 << 16];
    ssize_t length = -1;
    if (XXH3_128bits_reset(state) == XXH_OK)
        while ((length = read(file, block, sizeof block)) > 0) XXH3_128bits_update(state, block, (size_t)length);
    const char *digest = length == 0 ? hash_text(arena, XXH3_128bits_digest(state)) : "";
    XXH3_freeState(state);
    close(file);
    return digest;
}
