#include "compare/side.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_QUOTED_BYTES = 2000 };

static bool prepare(Arena *arena, const Side *side, ProgramRun *program, Error *error)
{
    *program = side->program;
    program->options.trace = path_join(arena, side->folder, "trace");
    program->output = path_join(arena, side->folder, "output");
    program->errors = path_join(arena, side->folder, "errors");
    return file_write(program->options.trace, (Bytes){"", 0}, error);
}

static bool read_trace(Arena *arena, const ProgramRun *program, LaunchRecordList *launches, Error *error)
{
    Bytes text;
    if (!file_read(arena, program->options.trace, &text, error)) return false;
    *launches = (LaunchRecordList){0};
    for (const char *line = text.data, *end; (end = strchr(line, '\n')); line = end + 1) {
        LaunchRecord record = {0};
        if (schema_parse(arena, &LAUNCH_RECORD_SCHEMA, (Bytes){line, (size_t)(end - line)}, &record))
            LIST_PUSH(arena, *launches, record);
    }
    return true;
}

static bool explain_stop(Arena *arena, const Side *side, const ProgramRun *program, Error *error)
{
    Bytes text;
    if (!file_read(arena, program->errors, &text, error)) return false;
    const char *last = text.data + (text.length > MOST_QUOTED_BYTES ? text.length - MOST_QUOTED_BYTES : 0);
    for (const char *next = last; (next = strstr(next, "cuwidth: ")); next++) last = next + strlen("cuwidth: ");
    return error_set(error, "the run with %s stopped: %.*s", side->name,
                     (int)strlen(last) - string_ends_with(last, "\n"), last);
}

bool side_run(Arena *arena, const Side *side, SideRun *run, Error *error)
{
    ProgramRun program;
    pid_t child;
    if (!prepare(arena, side, &program, error)) return false;
    if (side->seconds > 0) program.options.deadline = seconds_now() + side->seconds;
    if (!program_start(arena, &program, &child, error)) return false;
    run->status = program_wait(child);
    if (!file_read(arena, program.output, &run->output, error) || !read_trace(arena, &program, &run->launches, error))
        return false;
    LaunchRecordList *launches = &run->launches;
    if (!launches->count || !launches->items[launches->count - 1].stopped) return true;
    const LaunchRecord *last = --launches->count ? &launches->items[launches->count - 1] : NULL;
    return (last && last->diagnostics.count && last->diagnostics.items[0].kind == DIAGNOSTIC_DEADLOCK) ||
           explain_stop(arena, side, &program, error);
}

bool side_pause(Arena *arena, Side *side, uint64_t launch, LaunchRecordList *launches, Error *error)
{
    ProgramRun program;
    int ends[2];
    if (!prepare(arena, side, &program, error)) return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set(error, "socketpair: %s", strerror(errno));
    side->socket = ends[0];
    program.options.trial_socket = ends[1];
    program.options.pause_at = launch;
    program.options.checks = true;
    bool has_started = program_start(arena, &program, &side->paused, error);
    close(ends[1]);
    bool is_paused = has_started && message_read(arena, side->socket, &LAUNCH_RECORD_SCHEMA, &(LaunchRecord){0});
    if (!has_started) close(side->socket);
    if (!is_paused) side_release(side);
    return has_started && read_trace(arena, &program, launches, error);
}

const LaunchRecord *side_trial(Arena *arena, const Side *side, TrialRequest request)
{
    LaunchRecord *answer = ARENA_NEW(arena, LaunchRecord, 1);
    if (side->paused && message_write(side->socket, &TRIAL_REQUEST_SCHEMA, &request) &&
        message_read(arena, side->socket, &LAUNCH_RECORD_SCHEMA, answer))
        return answer;
    return schema_copy(arena, &LAUNCH_RECORD_SCHEMA,
                       &(LaunchRecord){.failure = "the program ended while it was paused"});
}

void side_release(Side *side)
{
    if (side->paused <= 0) return;
    close(side->socket);
    program_wait(side->paused);
    side->paused = 0;
}
