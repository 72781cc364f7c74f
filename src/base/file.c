#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/strings.h"

enum { PIPE_BYTES = 1 << 12, OPEN_FOLDERS = 8 };

#define LARGEST_FILE (UINT64_C(4) << 30)

bool file_read_descriptor(Arena *arena, int descriptor, const char *name, Bytes *contents, Error *error)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0) return error_set(error, "%s: %s", name, strerror(errno));
    if (!S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode)) return error_set(error, "%s: is not a file", name);
    char *data = NULL;
    size_t length = 0, capacity = 0;
    for (;;) {
        if (length == capacity) {
            capacity = capacity ? 2 * capacity : (size_t)status.st_size + PIPE_BYTES;
            if (capacity > LARGEST_FILE)
                return error_set(error, "%s: is too large: the limit is 4 GiB; split it", name);
            char *grown = ARENA_NEW(arena, char, capacity);
            data = length ? memcpy(grown, data, length) : grown;
        }
        ssize_t count = read(descriptor, data + length, capacity - length);
        if (count == 0) break;
        if (count > 0) length += (size_t)count;
        if (count < 0 && errno != EINTR) return error_set(error, "%s: %s", name, strerror(errno));
    }
    *contents = (Bytes){data, length};
    return true;
}

bool file_read(Arena *arena, const char *path, Bytes *contents, Error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return error_set(error, "%s: %s", path, strerror(errno));
    bool is_read = file_read_descriptor(arena, descriptor, path, contents, error);
    close(descriptor);
    return is_read;
}

bool file_read_text(Arena *arena, const char *path, Bytes *text, Error *error)
{
    if (!file_read(arena, path, text, error)) return false;
    char *at = (char *)text->data, *end = at + text->length;
    for (; (at = memchr(at, '\r', (size_t)(end - at))); at++)
        if (at[1] != '\n') *at = '\n';
    *text = bytes_without_bom(*text);
    return true;
}

Bytes file_contents(Arena *arena, const char *path)
{
    Bytes contents;
    Error ignored;
    return file_exists(path) && file_read(arena, path, &contents, &ignored) ? contents : (Bytes){0};
}

bool file_write(const char *path, Bytes contents, Error *error)
{
    FILE *file = fopen(path, "wbe");
    if (!file) return error_set(error, "%s: %s", path, strerror(errno));
    bool is_written = fwrite(contents.data, 1, contents.length, file) == contents.length;
    return (fclose(file) == 0 && is_written) || error_set(error, "%s: %s", path, strerror(errno));
}

bool file_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_is_program(const char *path)
{
    return file_exists(path) && access(path, X_OK) == 0;
}

Bytes bytes_without_bom(Bytes text)
{
    return bytes_start_with(text, "\xEF\xBB\xBF") ? (Bytes){text.data + 3, text.length - 3} : text;
}

bool bytes_start_with(Bytes bytes, const char *text)
{
    return bytes.length >= strlen(text) && memcmp(bytes.data, text, strlen(text)) == 0;
}

bool bytes_contain(Bytes bytes, const char *text)
{
    return bytes.length && memmem(bytes.data, bytes.length, text, strlen(text));
}

const char *path_join(Arena *arena, const char *folder, const char *path)
{
    if (!folder || *path == '/') return path;
    return arena_format(arena, "%s%s%s", folder, string_ends_with(folder, "/") ? "" : "/", path);
}

const char *path_folder(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? arena_text(arena, path, (size_t)(slash - path) + (slash == path)) : ".";
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path)
{
    const char *dot = strrchr(path_name(path), '.');
    return dot ? dot : path + strlen(path);
}

bool path_has_extension(const char *path, const char *extension)
{
    return strcasecmp(path_extension(path), extension) == 0;
}

bool path_has_any_extension(const char *path, const char *const *table)
{
    while (*table && !path_has_extension(path, *table)) table++;
    return *table;
}

const char *path_resolve(Arena *arena, const char *path)
{
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? arena_text(arena, resolved, strlen(resolved)) : NULL;
}

bool path_is_inside(Arena *arena, const char *path, const char *folder)
{
    const char *resolved = path_resolve(arena, path), *rest = resolved ? string_after(resolved, folder) : NULL;
    return rest && *rest == '/';
}

const char *path_for_user(Arena *arena, const char *path)
{
    const char *resolved = path_resolve(arena, path), *here = path_resolve(arena, ".");
    if (!resolved) return path;
    const char *rest = here ? string_after(resolved, here) : NULL;
    return rest && *rest == '/' ? rest + 1 : resolved;
}

void folder_make(Arena *arena, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        (void)mkdir(arena_text(arena, path, (size_t)(slash - path)), ACCESSPERMS);
    (void)mkdir(path, ACCESSPERMS);
}

const char *folder_make_temporary(Arena *arena, Error *error)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent) parent = P_tmpdir;
    const char *resolved = path_resolve(arena, parent);
    char *folder = resolved ? mkdtemp(arena_format(arena, "%s/cuwidth-XXXXXX", resolved)) : NULL;
    if (!folder)
        error_set(error, "cannot make a temporary folder in %s: %s; set TMPDIR to another", parent, strerror(errno));
    return folder;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    (void)nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
