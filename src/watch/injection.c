// The entry to the library of `cuwidth watch`, which the driver loads into each process that starts CUDA.
// It is a guest there: whatever goes wrong ends the recording with a remark, and never the program.
#include "record/injection.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/lines.h"
#include "watch/calls.h"
#include "watch/cupti.h"
#include "watch/driver.h"
#include "watch/site.h"

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static jmp_buf out_of_memory;
static Arena arena = {.out_of_memory = &out_of_memory};
static Journal journal;
static bool is_recording;

// Takes nothing from the arena.
static void remark_on_process(const char *what, const char *reason)
{
    Error remark, ignored;
    error_set(&remark, "%s %s: %s", program_invocation_short_name, what, reason);
    if (journal.path) lines_add_remark(journal.path, remark.message, &ignored);
}

static void on_call(uint32_t chosen, const void *parameters)
{
    int callers_errno = errno;
    pthread_mutex_lock(&lock);
    if (setjmp(out_of_memory)) {
        is_recording = false;
        remark_on_process("was not recorded to its end", "memory ran out");
    }
    if (is_recording) calls_note(&journal, chosen, parameters);
    pthread_mutex_unlock(&lock);
    errno = callers_errno;
}

static void finish(void)
{
    // A signal's handler can call exit() while its own thread holds the lock.
    struct timespec deadline = {.tv_sec = time(NULL) + 2};
    if (journal.process != getpid() || pthread_mutex_timedlock(&lock, &deadline) != 0) return;
    journal_flush(&journal);
    if (!cupti_is_subscribed())
        remark_on_process("was not recorded to its end",
                          "another tool, such as torch.profiler, shut CUPTI down. Turn that tool off");
    pthread_mutex_unlock(&lock);
}

static void start(const char *path)
{
    static const CuptiClient CLIENT = {calls_choose, on_call, calls_note_unloading};
    if (setjmp(out_of_memory)) return;
    journal_begin(&journal, &arena, arena_text(&arena, path, strlen(path)), (JournalQueries){query_extent, site_find});
    site_prepare();
    Error error;
    is_recording = queries_load(&error) && cupti_subscribe(&arena, &CLIENT, &error);
    if (is_recording)
        (void)atexit(finish);
    else
        remark_on_process("was not recorded", error.message);
}

// The driver calls this from the first cuInit, before any other thread can use it. Nonzero lets CUDA start.
int InitializeInjection(void)
{
    const char *path = getenv(RECORDING_VARIABLE);
    if (path && !journal.arena) start(path);
    return 1;
}
