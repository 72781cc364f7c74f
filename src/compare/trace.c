#include "compare/trace.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

// clang-format off
const Schema FILE_LINE_SCHEMA = STRUCT(SourcePlace,
    {"file", FIELD(SourcePlace, file)},
    {"line", FIELD(SourcePlace, line)});

const Schema DIAGNOSTIC_SCHEMA = STRUCT(Diagnostic,
    {"kind", FIELD(Diagnostic, kind)},
    {"message", FIELD(Diagnostic, message)},
    {NULL, FIELD_AS(Diagnostic, place, &FILE_LINE_SCHEMA)},
    {"notes", FIELD(Diagnostic, notes)});

static const Schema FLOAT_LINE_SCHEMA = STRUCT(FloatLine,
    {"key", FIELD(FloatLine, key)},
    {NULL, FIELD_AS(FloatLine, place, &FILE_LINE_SCHEMA)},
    {"in_toolkit", FIELD(FloatLine, place.in_toolkit)},
    {"count", FIELD(FloatLine, count)},
    {"approximate", FIELD(FloatLine, approximate)});

static const Schema WRITER_SCHEMA = STRUCT(TracedWriter,
    {"block", DIGITS(TracedWriter, block)},
    {"thread", FIELD(TracedWriter, thread)},
    {"bytes", FIELD(TracedWriter, bytes)},
    {"is_float", FIELD(TracedWriter, is_float)},
    {"is_atomic", FIELD(TracedWriter, is_atomic)},
    {"in_toolkit", FIELD(TracedWriter, place.in_toolkit)},
    {NULL, FIELD_AS(TracedWriter, place, &FILE_LINE_SCHEMA)},
    {"by", FIELD(TracedWriter, by)},
    {"allocation", FIELD(TracedWriter, allocation)},
    {"offset", DIGITS(TracedWriter, offset)},
    {"allocation_bytes", DIGITS(TracedWriter, allocation_bytes)});

const Schema LAUNCH_RECORD_SCHEMA = STRUCT(LaunchRecord,
    {"number", FIELD(LaunchRecord, number)},
    {"symbol", FIELD(LaunchRecord, symbol)},
    {"name", FIELD(LaunchRecord, name)},
    {NULL, FIELD_AS(LaunchRecord, place, &FILE_LINE_SCHEMA)},
    {"refusal", FIELD(LaunchRecord, refusal)},
    {"digest", FIELD(LaunchRecord, digest)},
    {"printed", DIGITS(LaunchRecord, printed)},
    {"has_faulted", FIELD(LaunchRecord, has_faulted)},
    {"diagnostics", FIELD_AS(LaunchRecord, diagnostics, LIST_OF(&DIAGNOSTIC_SCHEMA))},
    {"stopped", FIELD(LaunchRecord, stopped)},
    {"failure", FIELD(LaunchRecord, failure)},
    {"lines", FIELD_AS(LaunchRecord, lines, LIST_OF(&FLOAT_LINE_SCHEMA))},
    {"value", FIELD(LaunchRecord, value)},
    {"writer", FIELD_AS(LaunchRecord, writer, POINTER_TO(&WRITER_SCHEMA))});

const Schema TRIAL_REQUEST_SCHEMA = STRUCT(TrialRequest,
    {"changes", FIELD(TrialRequest, changes)},
    {"lines", FIELD(TrialRequest, lines)},
    {"images", FIELD(TrialRequest, images)},
    {"adopt", FIELD(TrialRequest, adopt)},
    {"probe", DIGITS(TrialRequest, probe)},
    {"bytes", FIELD(TrialRequest, bytes)},
    {"watches", FIELD(TrialRequest, watches)},
    {"has_focus", FIELD(TrialRequest, has_focus)},
    {"block", DIGITS(TrialRequest, block)},
    {"thread", FIELD(TrialRequest, thread)},
    {"seconds", FIELD(TrialRequest, seconds)});
// clang-format on

static bool transfer(int socket, void *data, size_t bytes, bool writes)
{
    for (char *next = data, *end = next + bytes; next < end;) {
        size_t left = (size_t)(end - next);
        ssize_t count =
            TEMP_FAILURE_RETRY(writes ? send(socket, next, left, MSG_NOSIGNAL) : recv(socket, next, left, 0));
        if (count <= 0) return false;
        next += count;
    }
    return true;
}

bool message_write(int socket, const Schema *schema, const void *value)
{
    Arena arena = {0};
    const char *text = schema_text(&arena, schema, value);
    size_t length = strlen(text);
    bool is_written = transfer(socket, &length, sizeof length, true) && transfer(socket, (char *)text, length, true);
    arena_release(&arena);
    return is_written;
}

bool message_read(Arena *arena, int socket, const Schema *schema, void *value)
{
    size_t length;
    if (!transfer(socket, &length, sizeof length, false)) return false;
    char *text = arena_allocate(arena, length, 1);
    return transfer(socket, text, length, false) && schema_parse(arena, schema, (Bytes){text, length}, value);
}

void trace_append(const char *path, const LaunchRecord *record)
{
    Arena arena = {0};
    FILE *trace = fopen(path, "ae");
    bool is_written = trace && fprintf(trace, "%s\n", schema_text(&arena, &LAUNCH_RECORD_SCHEMA, record)) > 0;
    if (!trace || fclose(trace) != 0 || !is_written) {
        perror(path);
        _exit(RUN_STATUS_FAILED);
    }
    arena_release(&arena);
}
