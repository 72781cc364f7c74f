#include "run/channel.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

#include "report/schema.h"

#define VARIABLE "CUWIDTH_RUNTIME"

typedef struct {
    const char *gpu; // by its name
    RuntimeOptions options;
} Setting;

// clang-format off
static const Schema SETTING_SCHEMA = STRUCT(Setting,
    {"gpu", FIELD(Setting, gpu)},
    {"checks", FIELD(Setting, options.checks)},
    {"demotes_fp64", FIELD(Setting, options.demotes_fp64)},
    {"workers", FIELD(Setting, options.workers)},
    {"deadline", FIELD(Setting, options.deadline)},
    {"notice", FIELD(Setting, options.notice)},
    {"record", FIELD(Setting, options.record)},
    {"trace", FIELD(Setting, options.trace)},
    {"pause_at", FIELD(Setting, options.pause_at)},
    {"trial_socket", FIELD(Setting, options.trial_socket)},
    {"uses_gpu", FIELD(Setting, options.uses_gpu)},
    {"errs_most", FIELD(Setting, options.errs_most)});
// clang-format on

const char *runtime_options_setting(Arena *arena, const RuntimeOptions *options)
{
    Setting setting = {arch_name(arena, options->gpu), *options};
    return arena_format(arena, VARIABLE "=%s", schema_text(arena, &SETTING_SCHEMA, &setting));
}

RuntimeOptions runtime_options_read(Arena *arena)
{
    const char *text = getenv(VARIABLE);
    Setting setting = {0};
    if (!text || !schema_parse(arena, &SETTING_SCHEMA, (Bytes){text, strlen(text)}, &setting))
        return (RuntimeOptions){.gpu = {DEFAULT_GPU, 0}};
    RuntimeOptions options = setting.options;
    if (!*options.notice) options.notice = NULL;
    if (!*options.record) options.record = NULL;
    if (!*options.trace) options.trace = NULL;
    if (!arch_parse(setting.gpu, &options.gpu)) options.gpu = (Arch){DEFAULT_GPU, 0};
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
