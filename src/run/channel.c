#include "run/channel.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "report/fields.h"

#define VARIABLE "CUWIDTH_RUNTIME"

const char *runtime_options_setting(Arena *arena, const RuntimeOptions *options)
{
    json_t *json =
        json_pack("{ss sb si sf sI si sb}", "gpu", arch_name(arena, options->gpu), "checks", options->checks, "workers",
                  (int)options->workers, "deadline", options->deadline, "pause_at", (json_int_t)options->pause_at,
                  "trial_socket", options->trial_socket, "uses_gpu", options->uses_gpu);
    json_object_set_new(json, "demotes_fp64", json_boolean(options->demotes_fp64));
    json_object_set_new(json, "errs_most", json_boolean(options->errs_most));
    put_text(json, "notice", options->notice);
    put_text(json, "trace", options->trace);
    char *text = json_dumps(json, JSON_COMPACT);
    const char *setting = arena_format(arena, VARIABLE "=%s", text);
    free(text);
    json_decref(json);
    return setting;
}

static const char *path_field(Arena *arena, const json_t *json, const char *key)
{
    return has_text(json, key) ? arena_format(arena, "%s", get_text(json, key)) : NULL;
}

RuntimeOptions runtime_options_read(Arena *arena)
{
    const char *text = getenv(VARIABLE);
    json_t *json = text ? json_loads(text, 0, NULL) : NULL;
    RuntimeOptions options = {
        .checks = json_is_true(json_object_get(json, "checks")),
        .demotes_fp64 = json_is_true(json_object_get(json, "demotes_fp64")),
        .workers = (uint32_t)get_number(json, "workers"),
        .deadline = json_number_value(json_object_get(json, "deadline")),
        .notice = path_field(arena, json, "notice"),
        .trace = path_field(arena, json, "trace"),
        .pause_at = (uint64_t)get_number(json, "pause_at"),
        .trial_socket = (int)get_number(json, "trial_socket"),
        .uses_gpu = json_is_true(json_object_get(json, "uses_gpu")),
        .errs_most = json_is_true(json_object_get(json, "errs_most")),
    };
    if (!arch_parse(get_text(json, "gpu"), &options.gpu)) options.gpu = (Arch){DEFAULT_GPU, 0};
    json_decref(json);
    return options;
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

struct timespec time_at(double seconds)
{
    return (struct timespec){(time_t)seconds, (long)(1e9 * (seconds - (double)(time_t)seconds))};
}

void sleep_until(double seconds)
{
    struct timespec then = time_at(seconds);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &then, NULL) == EINTR) continue;
}
