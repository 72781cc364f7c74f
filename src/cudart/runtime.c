#include "cudart/runtime.h"

#include <errno.h>
#include <fenv.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

#include "base/file.h"
#include "compare/trace.h"

enum { MOST_HELD_BYTES = 1 << 20 };

// A launch that was refused, which is reported at exit unless the program has asked for its error by then.
typedef struct {
    CallSite *site;
    const char *message;
    const cudaError_t *thread; // whose last error would tell of it; NULL once that has been read
} Refusal;

static _Thread_local cudaError_t last_error;
static LIST(Refusal) refusals;

Runtime runtime;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static fenv_t caller_environment;
static int caller_errno;
static struct {
    char text[MOST_HELD_BYTES];
    size_t length;
} held;

void runtime_flush_output(void)
{
    if (!held.length) return;
    (void)fwrite(held.text, 1, held.length, stdout);
    (void)fflush(stdout);
    held.length = 0;
}

void runtime_print(void *context, bool is_assertion, const char *text, size_t length)
{
    if (is_assertion || length > sizeof held.text - held.length) {
        runtime_flush_output();
        (void)fwrite(text, 1, length, is_assertion ? stderr : stdout);
    } else {
        memcpy(held.text + held.length, text, length);
        held.length += length;
    }
}

void runtime_write_diagnostic(void *context, const Diagnostic *diagnostic)
{
    runtime_flush_output();
    (void)fflush(stdout);
    diagnostic_write(stderr, diagnostic);
    Error ignored;
    if (runtime.options.notice && diagnostic->kind != DIAGNOSTIC_NOTE)
        file_write(runtime.options.notice, (Bytes){"", 0}, &ignored);
}

void runtime_report(DiagnosticKind kind, CallSite *site, const Allocation *allocation, const char *message)
{
    Arena *arena = &runtime.arena;
    Diagnostic diagnostic = {.kind = kind, .message = message};
    if (site) diagnostic.place = call_site_place(arena, site);
    if (allocation)
        STRINGS_ADD(
            arena, diagnostic.notes,
            arena_format(arena, "allocation: %s", session_allocation_text(&runtime.session, arena, allocation)));
    runtime_write_diagnostic(NULL, &diagnostic);
}

cudaError_t error_keep(cudaError_t status)
{
    if (status != cudaSuccess && status != cudaErrorNotReady) last_error = status;
    return status;
}

void error_await_notice(CallSite *site, const char *message)
{
    for (uint32_t i = 0; i < refusals.count; i++) {
        if (refusals.items[i].site != site) continue;
        refusals.items[i] = (Refusal){site, message, &last_error};
        return;
    }
    LIST_PUSH(&runtime.arena, refusals, (Refusal){site, message, &last_error});
}

static void errors_report_unnoticed(void)
{
    for (uint32_t i = 0; i < refusals.count; i++)
        if (refusals.items[i].thread)
            runtime_report(DIAGNOSTIC_FAILED_LAUNCH, refusals.items[i].site, NULL, refusals.items[i].message);
    refusals.count = 0;
}

// The program's own exit handlers might call the runtime again.
void runtime_exit(int status)
{
    errors_report_unnoticed();
    runtime_flush_output();
    (void)fflush(stdout);
    journal_flush(&runtime.journal);
    if (runtime.options.trace) trace_append(runtime.options.trace, &(LaunchRecord){.stopped = status});
    _exit(status);
}

void runtime_stop(const char *format, ...)
{
    pthread_mutex_lock(&lock);
    Error error;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    runtime_report(DIAGNOSTIC_UNSUPPORTED, call_site_here(&runtime.arena), NULL, error.message);
    runtime_exit(RUN_STATUS_FAILED);
}

static const char *at_text(Arena *arena, CallSite *site)
{
    const char *place = source_place_text(arena, call_site_place(&runtime.arena, site), 0);
    return place ? arena_format(arena, " at %s", place) : "";
}

static const char *describe_origin(Arena *arena, const Allocation *allocation)
{
    const Origin *origin = allocation->tag;
    if (!origin) return NULL;
    return arena_format(arena, "from %s%s%s%s", origin->function, at_text(arena, origin->made),
                        origin->freed ? ", freed" : "", origin->freed ? at_text(arena, origin->freed) : "");
}

void runtime_reset(void)
{
    if (runtime.session.device) session_end(&runtime.session);
    runtime.session = (Session){.device = device_create(), .describe = describe_origin};
    if (!runtime.session.device) runtime_stop("there is no room for the device's memory; is `ulimit -v` set?");
    runtime.sticky = cudaSuccess;
    runtime.allocated_bytes = 0;
    runtime.stack_bytes = 0;
}

void runtime_enter(void)
{
    pthread_mutex_lock(&lock);
    caller_errno = errno;
    fegetenv(&caller_environment);
    fesetenv(FE_DFL_ENV);
    if (!runtime.session.device) runtime_reset();
}

cudaError_t runtime_leave(cudaError_t status)
{
    error_keep(status);
    fesetenv(&caller_environment);
    errno = caller_errno;
    pthread_mutex_unlock(&lock);
    return status;
}

cudaError_t cudaPeekAtLastError(void)
{
    runtime_enter();
    for (uint32_t i = 0; i < refusals.count; i++)
        if (refusals.items[i].thread == &last_error) refusals.items[i].thread = NULL;
    return runtime_leave(last_error);
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t status = cudaPeekAtLastError();
    last_error = cudaSuccess;
    return status;
}

// A launch that is running holds the lock, and ends the process itself once it has stopped.
static void *watch_the_time(void *unused)
{
    sleep_until(runtime.options.deadline);
    runtime.is_out_of_time = true;
    // One that runs on the real GPU cannot be stopped.
    if (!runtime.options.uses_gpu) pthread_mutex_lock(&lock);
    runtime_report(DIAGNOSTIC_TIMEOUT, NULL, NULL,
                   arena_format(&runtime.arena, "the time ran out %s, after %" PRIu64 " launch%s",
                                runtime.options.uses_gpu ? "with the GPU in use" : "in the host's code",
                                runtime.launches, runtime.launches == 1 ? "" : "es"));
    runtime_exit(RUN_STATUS_NEVER_ENDS);
}

static uint64_t find_allocation(uint64_t address)
{
    const Allocation *allocation = device_find(runtime.session.device, address);
    return allocation && allocation->host ? allocation->address + allocation->bytes - address : 0;
}

__attribute__((constructor)) static void start(void)
{
    runtime.options = runtime_options_read(&runtime.arena);
    if (runtime.options.record)
        journal_begin(&runtime.journal, &runtime.arena, runtime.options.record,
                      (JournalQueries){.find_extent = find_allocation});
    if (!runtime.options.deadline) return;
    sigset_t all, old;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &old);
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, watch_the_time, NULL) != 0)
        runtime_stop("cannot start a thread to keep the time");
    pthread_sigmask(SIG_SETMASK, &old, NULL);
}

// Another thread may be in the middle of a long launch.
__attribute__((destructor)) static void finish(void)
{
    if (pthread_mutex_trylock(&lock) != 0) return;
    runtime_flush_output();
    errors_report_unnoticed();
    journal_flush(&runtime.journal);
    pthread_mutex_unlock(&lock);
}
