#include "record/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/file.h"

#define FIRST_LINE "{\"format\": \"cuwidth-launches\", \"version\": 1}\n"

const char *lines_create(Arena *arena, const char *path, Error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        error_set(error, "%s: is not a regular file, which a recording needs", path);
        return NULL;
    }
    if (!file_write(path, (Bytes){FIRST_LINE, strlen(FIRST_LINE)}, error)) return NULL;
    const char *absolute = path_resolve(arena, path);
    if (!absolute) error_set(error, "%s: %s", path, strerror(errno));
    return absolute;
}

// Returns an errno value. The file is open only meanwhile, since programs close descriptors that they do not know.
static int append_text(const char *path, char *text)
{
    int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0) return errno;
    // One write is atomic on a local disk, which is all that there is to rely on if locking fails. NFS needs the lock.
    (void)!TEMP_FAILURE_RETRY(lockf(file, F_LOCK, 0));
    off_t start = lseek(file, 0, SEEK_END);
    struct iovec line[] = {{text, strlen(text)}, {"\n", 1}};
    ssize_t written = TEMP_FAILURE_RETRY(writev(file, line, COUNT_OF(line)));
    int failure = written < 0 ? errno : (size_t)written <= line[0].iov_len ? ENOSPC : 0;
    // Half a line would spoil the next one too.
    if (failure && written > 0) (void)!ftruncate(file, start);
    close(file);
    return failure;
}

static size_t append(const char *path, json_t *line, Error *error)
{
    char *text = json_dumps(line, JSON_COMPACT);
    int failure = text ? append_text(path, text) : ENOMEM;
    size_t length = failure ? 0 : strlen(text);
    free(text);
    json_decref(line);
    if (failure) error_set(error, "%s: %s", path, strerror(failure));
    return length;
}

// Many readers of JSON hold numbers as doubles.
static json_t *exact_integer(int64_t value)
{
    const int64_t most = INT64_C(1) << 53;
    return -most <= value && value <= most ? json_integer(value) : json_sprintf("%" PRId64, value);
}

static json_t *scalar_value(const uint8_t *bytes, uint32_t count)
{
    uint64_t bits = 0, sign = UINT64_C(1) << (8 * count - 1);
    memcpy(&bits, bytes, count);
    return exact_integer((int64_t)((bits ^ sign) - sign));
}

static json_t *hexadecimal(const uint8_t *bytes, size_t count)
{
    static const char DIGITS[] = "0123456789abcdef";
    char *text = malloc(2 * count);
    if (!text) return NULL;
    for (size_t i = 0; i < count; i++) {
        text[2 * i] = DIGITS[bytes[i] >> 4];
        text[2 * i + 1] = DIGITS[bytes[i] & 15];
    }
    json_t *string = json_stringn(text, 2 * count);
    free(text);
    return string;
}

// NULL if the argument holds no pointer.
static json_t *buffers_of(const SeenLaunch *launch, ParameterSpan span)
{
    json_t *buffers = NULL;
    for (uint32_t at = span.offset; at + ADDRESS_BYTES <= span.offset + span.bytes; at++) {
        if (at % ADDRESS_BYTES || !launch->extents[at / ADDRESS_BYTES]) continue;
        if (!buffers) buffers = json_array();
        json_array_append_new(buffers, json_pack("{so so*}", "bytes",
                                                 exact_integer((int64_t)launch->extents[at / ADDRESS_BYTES]), "offset",
                                                 at > span.offset ? json_integer(at - span.offset) : NULL));
    }
    return buffers;
}

static json_t *argument_of(const SeenLaunch *launch, ParameterSpan span)
{
    const uint8_t *bytes = launch->parameters + span.offset;
    json_t *buffers = buffers_of(launch, span), *value = NULL, *data = NULL;
    if (span.bytes > sizeof(uint64_t))
        data = hexadecimal(bytes, span.bytes);
    else if (span.bytes && !buffers)
        value = scalar_value(bytes, span.bytes);
    return json_pack("{sI so* so* so*}", "bytes", (json_int_t)span.bytes, "value", value, "data", data, "buffers",
                     buffers);
}

static json_t *sizes_of(const uint32_t *sizes)
{
    return json_pack("[III]", (json_int_t)sizes[0], (json_int_t)sizes[1], (json_int_t)sizes[2]);
}

static json_t *integer_unless(uint64_t value, uint64_t usual)
{
    return value == usual ? NULL : exact_integer((int64_t)value);
}

// NULL if it has no file, or one whose name is not UTF-8.
static json_t *site_of(SourcePlace site)
{
    json_t *file = json_string(site.file);
    return file ? json_pack("{so so*}", "file", file, "line", integer_unless(site.line, 0)) : NULL;
}

size_t lines_add_launch(const char *path, const SeenKernel *build, const SeenLaunch *launch, SourcePlace site,
                        uint64_t count, Error *error)
{
    json_t *arguments = json_array(), *cubin = build->cubin ? json_sprintf("%016" PRIx64, build->cubin) : NULL;
    for (uint32_t i = 0; i < build->parameter_count; i++)
        json_array_append_new(arguments, argument_of(launch, build->parameters[i]));
    json_t *line = json_pack("{ss so* so so so* so* so* so}", "kernel", build->symbol, "cubin", cubin, "grid",
                             sizes_of(launch->grid), "block", sizes_of(launch->block), "shared_bytes",
                             integer_unless(launch->shared_bytes, 0), "count", integer_unless(count, 1), "site",
                             site_of(site), "arguments", arguments);
    return append(path, line, error);
}

bool lines_add_remark(const char *path, const char *remark, Error *error)
{
    return append(path, json_pack("{ss}", "remark", remark), error) > 0;
}
