// Reads the format of docs/recordings.md.
#include <xxhash.h>

#include "front/load/demangle.h"
#include "launches/launches.h"
#include "report/schema.h"

enum { LAUNCHES_VERSION = 1 };

static const char FORMAT[] = "cuwidth-launches";

// clang-format off
static const Schema CALL_SITE_SCHEMA = STRUCT(CallSite,
    {"file", FIELD(CallSite, file)},
    {"line", FIELD(CallSite, line)},
    {"entries", FIELD(CallSite, entries)});

static const Schema BUFFER_SCHEMA = STRUCT(HostBuffer,
    {"offset", FIELD(HostBuffer, offset)},
    {"bytes", FIELD(HostBuffer, bytes), KEY_REQUIRED},
    {"shape", FIELD_AS(HostBuffer, shape, LIST_OF(&UINT64_SCHEMA))},
    {"dtype", FIELD(HostBuffer, dtype)},
    {"min", FIELD_AS(HostBuffer, min, POINTER_TO(&WIDE_DIGITS_SCHEMA))},
    {"max", FIELD_AS(HostBuffer, max, POINTER_TO(&WIDE_DIGITS_SCHEMA))});

static const Schema ARGUMENT_SCHEMA = STRUCT(HostArgument,
    {"name", FIELD(HostArgument, name)},
    {"bytes", FIELD(HostArgument, bytes), KEY_REQUIRED},
    {"value", FIELD_AS(HostArgument, value, POINTER_TO(&WIDE_DIGITS_SCHEMA))},
    {"data", FIELD(HostArgument, data)},
    {"buffers", FIELD_AS(HostArgument, buffers, LIST_OF(&BUFFER_SCHEMA))});

static const Schema LAUNCH_SCHEMA = STRUCT(HostLaunch,
    {"kernel", FIELD(HostLaunch, kernel), KEY_REQUIRED},
    {"ptx", FIELD(HostLaunch, ptx)},
    {"cubin", FIELD(HostLaunch, cubin)},
    {"site", FIELD_AS(HostLaunch, site, &CALL_SITE_SCHEMA)},
    {"grid", FIELD_AS(HostLaunch, grid, ARRAY_OF(&UINT32_SCHEMA, 3)), KEY_REQUIRED},
    {"block", FIELD_AS(HostLaunch, block, ARRAY_OF(&UINT32_SCHEMA, 3)), KEY_REQUIRED},
    {"arguments", FIELD_AS(HostLaunch, arguments, LIST_OF(&ARGUMENT_SCHEMA)), KEY_REQUIRED},
    {"count", FIELD(HostLaunch, count), .none = 1},
    {"widened", FIELD(HostLaunch, is_widened)});

static const Schema REMARK_SCHEMA = STRUCT(LaunchRemark,
    {"remark", FIELD(LaunchRemark, text)},
    {"site", FIELD_AS(LaunchRemark, site, &CALL_SITE_SCHEMA)});
// clang-format on

typedef struct {
    Arena *arena;
    Recordings *all;
    const char *path;
    bool has_header;
    Error *error;
} Reader;

static bool is_64_bit(const Wide *number)
{
    return !number || (*number >= INT64_MIN && *number <= UINT64_MAX);
}

static const char *argument_problem(const HostArgument *argument)
{
    size_t digits = strlen(argument->data);
    if (argument->value && (argument->bytes > sizeof(uint64_t) || !is_64_bit(argument->value)))
        return "value is only for up to 8 bytes";
    if (digits && (digits / 2 != argument->bytes || strspn(argument->data, "0123456789abcdefABCDEF") != digits))
        return "data must have two hexadecimal digits for each byte";
    FOR_EACH (buffer, argument->buffers)
        if (!is_64_bit(buffer->min) || !is_64_bit(buffer->max)) return "buffers has a min or max beyond 64 bits";
    return NULL;
}

static bool add_launch(const Reader *reader, const json_t *json, Bytes line)
{
    Arena *arena = reader->arena;
    Recordings *all = reader->all;
    HostLaunch *launch = ARENA_NEW(arena, HostLaunch, 1);
    if (!schema_read(arena, &LAUNCH_SCHEMA, json, launch, reader->error)) return false;
    for (uint32_t i = 0; i < launch->arguments.count; i++) {
        const char *problem = argument_problem(&launch->arguments.items[i]);
        if (problem) return error_set(reader->error, "arguments[%u].%s", i, problem);
    }
    if (*launch->ptx) {
        const char *path = path_join(arena, path_folder(arena, reader->path), launch->ptx);
        const char *real = path_resolve(arena, path);
        launch->ptx = real ? real : path;
        counter_add(arena, &all->builds, launch->ptx);
    }
    uint32_t position = counter_add(arena, &all->names, demangle(arena, launch->kernel));
    if (position == all->kernels.count) LIST_PUSH(arena, all->kernels, (KernelLaunches){.file = reader->path});
    KernelLaunches *kernel = &all->kernels.items[position];
    LIST_PUSH(arena, kernel->launches, launch);
    kernel->digest = XXH3_64bits_withSeed(line.data, line.length, kernel->digest);
    return true;
}

static bool add_remark(const Reader *reader, const json_t *json)
{
    LaunchRemark remark = {0};
    if (!schema_read(reader->arena, &REMARK_SCHEMA, json, &remark, reader->error)) return false;
    if (!*remark.site.file) remark.site.file = reader->path;
    LIST_PUSH(reader->arena, reader->all->remarks, remark);
    return true;
}

static bool refuse_format(const Reader *reader)
{
    return error_set(reader->error,
                     "a file of launches is UTF-8, and starts with {\"format\": \"%s\", \"version\": %d}", FORMAT,
                     LAUNCHES_VERSION);
}

static bool add_line(Reader *reader, const json_t *json, Bytes line)
{
    const char *format = json_string_value(json_object_get(json, "format"));
    if (!format || !string_equals(format, FORMAT)) {
        if (!reader->has_header) return refuse_format(reader);
        return json_object_get(json, "remark") ? add_remark(reader, json) : add_launch(reader, json, line);
    }
    json_int_t version = json_integer_value(json_object_get(json, "version"));
    reader->has_header = true;
    return version == LAUNCHES_VERSION ||
           error_set(reader->error, "the launches have version %lld, and this cuwidth reads %d", version,
                     LAUNCHES_VERSION);
}

// It goes first, since a report shows only the first few remarks.
static void note_cut(const Reader *reader, uint32_t line)
{
    Recordings *all = reader->all;
    LaunchRemark cut = {"this line was cut off, so the recording may lack later launches",
                        {reader->path, .line = line}};
    LIST_PUSH(reader->arena, all->remarks, cut);
    memmove(all->remarks.items + 1, all->remarks.items, (all->remarks.count - 1) * sizeof cut);
    all->remarks.items[0] = cut;
}

static bool read_line(Reader *reader, Bytes line, uint32_t number, bool is_ended)
{
    json_error_t problem;
    json_t *json = json_loadb(line.data, line.length, JSON_REJECT_DUPLICATES, &problem);
    if (!json && !reader->has_header) return refuse_format(reader);
    if (!json && is_ended) return error_set(reader->error, "this line is not valid JSON: %s", problem.text);
    if (!json) {
        note_cut(reader, number);
        return true;
    }
    bool is_read = add_line(reader, json, line);
    json_decref(json);
    return is_read;
}

bool recordings_read(Arena *arena, Recordings *all, const char *path, Error *error)
{
    Reader reader = {arena, all, path, .error = error};
    Bytes text;
    if (!file_read(arena, path, &text, error)) return false;
    text = bytes_without_bom(text);
    const char *end = text.data + text.length;
    uint32_t number = 1;
    for (const char *start = text.data; start < end; number++) {
        const char *newline = memchr(start, '\n', (size_t)(end - start));
        Bytes line = {start, (size_t)((newline ? newline : end) - start)};
        if (strspn(start, " \t\r") < line.length && !read_line(&reader, line, number, newline))
            return error_set(error, "%s:%u: %s", path, number, error->message);
        start += line.length + 1;
    }
    recordings_find_companions(all);
    return reader.has_header || error_set(error, "%s: is empty, so the recording never began", path);
}

const KernelLaunches *recordings_of(Arena *arena, const Recordings *all, const char *symbol)
{
    uint32_t position = all && all->kernels.count ? counter_find(&all->names, demangle(arena, symbol)) : NO_INDEX;
    return position == NO_INDEX ? NULL : &all->kernels.items[position];
}
