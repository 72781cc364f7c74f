#include "cli/scratch.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "report/report.h"

// Tells the watcher that the run is over.
#define SIGNAL_DONE SIGUSR2

struct Scratch {
    const char *folder, *doomed, *parent;
    sigset_t watched, old_mask;
    pthread_t watcher;
};

// The one that is in use, or NULL.
static const Scratch *current;

// The processes that this one started, and those that they started, such as the compilers that nvcc runs. The list has
// a fixed size, since it is needed when memory has run out too.
typedef struct {
    pid_t ids[1 << 13];
    size_t count;
} Descendants;

// 0 for a process that is gone. The line reads "ID (NAME) STATE PARENT ...", and the name may hold anything.
static pid_t parent_of(pid_t id)
{
    char path[32], line[128] = "";
    (void)snprintf(path, sizeof path, "/proc/%d/stat", id);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return 0;
    const char *name_end = read(file, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    close(file);
    return name_end ? (pid_t)strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

static bool holds(const Descendants *descendants, pid_t id)
{
    for (size_t i = 0; i < descendants->count; i++)
        if (descendants->ids[i] == id) return true;
    return false;
}

static bool stop_more(Descendants *descendants)
{
    size_t before = descendants->count;
    DIR *processes = opendir("/proc");
    if (!processes) return false;
    for (const struct dirent *entry; descendants->count < COUNT_OF(descendants->ids) && (entry = readdir(processes));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10), parent = id > 0 ? parent_of(id) : 0;
        if (!parent || holds(descendants, id) || (parent != getpid() && !holds(descendants, parent))) continue;
        kill(id, SIGSTOP);
        descendants->ids[descendants->count++] = id;
    }
    closedir(processes);
    return descendants->count > before;
}

// For a process that ends straight after.
static void abandon(const Scratch *scratch)
{
    // Once it has another name, no compile can start, and nothing can be added to it.
    const char *folder = rename(scratch->folder, scratch->doomed) == 0 ? scratch->doomed : scratch->folder;
    // They are stopped first. A thread that waits for one then goes on waiting, and cannot take its end for a failure.
    Descendants descendants = {0};
    while (stop_more(&descendants)) continue;
    folder_remove(folder);
    while (descendants.count) kill(descendants.ids[--descendants.count], SIGKILL);
}

// Takes the place of the one in base/arena.c, which aborts.
_Noreturn void arena_last_resort(void)
{
    (void)fputs("cuwidth: error: out of memory; try fewer --jobs, or fewer inputs at a time\n", stderr);
    if (current) abandon(current);
    _exit(STATUS_TROUBLE);
}

// A signal's handler may not walk a folder, so a thread waits for the signal instead.
static void *watch(void *context)
{
    const Scratch *scratch = context;
    int number = SIGNAL_DONE;
    sigwait(&scratch->watched, &number);
    if (number == SIGNAL_DONE) return NULL;
    abandon(scratch);
    sigset_t ending = scratch->watched;
    sigdelset(&ending, SIGNAL_DONE);
    pthread_sigmask(SIG_UNBLOCK, &ending, NULL);
    (void)raise(number);
    return NULL;
}

static void choose_signals(sigset_t *watched)
{
    // SIGPIPE goes to the thread that wrote, and waits there until the folder is gone.
    static const int ENDING_SIGNALS[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE};
    sigemptyset(watched);
    sigaddset(watched, SIGNAL_DONE);
    for (size_t i = 0; i < COUNT_OF(ENDING_SIGNALS); i++) {
        // Under nohup, for one, a signal is ignored and must stay so.
        struct sigaction action;
        if (sigaction(ENDING_SIGNALS[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaddset(watched, ENDING_SIGNALS[i]);
    }
}

Scratch *scratch_begin(Arena *arena)
{
    Error ignored;
    Scratch *scratch = ARENA_NEW(arena, Scratch, 1);
    scratch->folder = folder_make_temporary(arena, &ignored);
    if (!scratch->folder) return NULL;
    scratch->doomed = arena_format(arena, "%s.old", scratch->folder);
    scratch->parent = path_folder(arena, scratch->folder);
    choose_signals(&scratch->watched);
    pthread_sigmask(SIG_BLOCK, &scratch->watched, &scratch->old_mask);
    if (pthread_create(&scratch->watcher, NULL, watch, scratch) != 0) {
        pthread_sigmask(SIG_SETMASK, &scratch->old_mask, NULL);
        folder_remove(scratch->folder);
        return NULL;
    }
    setenv("TMPDIR", scratch->folder, 1);
    current = scratch;
    return scratch;
}

const char *scratch_parent(const Scratch *scratch)
{
    return scratch->parent;
}

void scratch_end(Scratch *scratch)
{
    if (!scratch) return;
    pthread_kill(scratch->watcher, SIGNAL_DONE);
    pthread_join(scratch->watcher, NULL);
    folder_remove(scratch->folder);
    current = NULL;
    setenv("TMPDIR", scratch->parent, 1);
    pthread_sigmask(SIG_SETMASK, &scratch->old_mask, NULL);
}
