#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// It came with glibc 2.29, and the wheel also runs on 2.28, where it is null.
#pragma weak posix_spawn_file_actions_addchdir_np
#if !__GLIBC_PREREQ(2, 29)
int posix_spawn_file_actions_addchdir_np(posix_spawn_file_actions_t *actions, const char *directory);
#endif

enum { SIGNAL_STATUS_BASE = 128 };

char *const *process_vector(Arena *arena, StringList list)
{
    const char **vector = ARENA_NEW(arena, const char *, list.count + 1);
    for (uint32_t i = 0; i < list.count; i++) vector[i] = list.items[i];
    return (char *const *)vector;
}

char *const *process_environment(Arena *arena, StringList settings)
{
    StringList all = {0};
    strings_append(arena, &all, settings);
    for (char **old = environ; *old; old++) {
        bool is_replaced = false;
        for (uint32_t i = 0; i < settings.count; i++)
            is_replaced |= strncmp(*old, settings.items[i], strcspn(settings.items[i], "=") + 1) == 0;
        if (!is_replaced) LIST_PUSH(arena, all, *old);
    }
    return process_vector(arena, all);
}

int process_status(int waited)
{
    return WIFSIGNALED(waited) ? SIGNAL_STATUS_BASE + WTERMSIG(waited) : WEXITSTATUS(waited);
}

// Returns an errno value. Without an `output`, the child has this process's own streams.
static int spawn(const char *directory, char *const *arguments, char *const *environment, int output, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (output >= 0) {
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    }
    if (directory && posix_spawn_file_actions_addchdir_np) posix_spawn_file_actions_addchdir_np(&actions, directory);
    // Signals that the calling thread blocks must still reach the child.
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int failure = posix_spawn(child, arguments[0], &actions, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

// Returns an errno value.
static int await(pid_t child, int *waited)
{
    while (waitpid(child, waited, 0) < 0)
        if (errno != EINTR) return errno;
    return 0;
}

// Arguments by which a shell changes to the command's directory. The words are its parameters, so it parses none.
static StringList through_shell(Arena *arena, const Command *command)
{
    static const char SCRIPT[] = "CDPATH= cd -P -- \"$1\" && shift && exec \"$@\"";
    StringList arguments = {0};
    STRINGS_ADD(arena, arguments, "/bin/sh", "-c", SCRIPT, "sh", command->directory);
    strings_append(arena, &arguments, command->arguments);
    return arguments;
}

static bool run_into(Arena *arena, const Command *command, int output, int *status, Error *error)
{
    bool needs_shell = command->directory && !posix_spawn_file_actions_addchdir_np;
    char *const *arguments = process_vector(arena, needs_shell ? through_shell(arena, command) : command->arguments);
    pid_t child = 0;
    int waited = 0;
    int failure =
        spawn(command->directory, arguments, process_environment(arena, command->environment), output, &child);
    if (!failure) failure = await(child, &waited);
    *status = process_status(waited);
    return !failure || error_set(error, "cannot run %s: %s", arguments[0], strerror(failure));
}

bool process_run(Arena *arena, const Command *command, ProcessResult *result, Error *error)
{
    const char *program = command->arguments.items[0];
    // Unlike a pipe, a file in memory never blocks the child.
    int output = memfd_create("output", MFD_CLOEXEC);
    if (output < 0) return error_set(error, "cannot run %s: %s", program, strerror(errno));
    bool has_run = run_into(arena, command, output, &result->status, error);
    (void)lseek(output, 0, SEEK_SET);
    has_run = has_run && file_read_descriptor(arena, output, program, &result->output, error);
    close(output);
    return has_run;
}

bool process_call(Arena *arena, const Command *command, int *status, Error *error)
{
    return run_into(arena, command, -1, status, error);
}

static _Noreturn void run_as_child(void (*job)(void *state), void *state, bool *has_returned, unsigned seconds)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    (void)signal(SIGALRM, SIG_DFL);
    alarm(seconds);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    job(state);
    *has_returned = true;
    _exit(0);
}

bool process_apart(void (*job)(void *state), void *state, size_t bytes, unsigned seconds, Error *error)
{
    char *shared = mmap(NULL, bytes + sizeof(bool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) return error_set(error, "out of memory");
    bool *has_returned = (bool *)&shared[bytes];
    memcpy(shared, state, bytes);
    pid_t child = fork();
    if (child == 0) run_as_child(job, shared, has_returned, seconds);
    int waited = 0, failure = child < 0 ? errno : await(child, &waited);
    bool is_done = *has_returned;
    if (is_done) memcpy(state, shared, bytes);
    munmap(shared, bytes + sizeof(bool));
    if (is_done) return true;
    if (failure) return error_set(error, "cannot start a process: %s", strerror(failure));
    if (!WIFSIGNALED(waited)) return error_set(error, "its process ended early, with status %d", WEXITSTATUS(waited));
    return WTERMSIG(waited) == SIGALRM ? error_set(error, "it took more than %u s", seconds)
                                       : error_set(error, "its process ended early: %s", strsignal(WTERMSIG(waited)));
}

const char *process_find_program(Arena *arena, const char *name)
{
    const char *path = strchr(name, '/') ? "." : getenv("PATH");
    StringList folders = string_split(arena, path ? path : "", ":");
    for (uint32_t i = 0; i < folders.count; i++) {
        // Only the folder is resolved: a program such as clang++ acts by the name of its link.
        const char *candidate = path_join(arena, folders.items[i], name);
        if (file_is_program(candidate))
            return path_join(arena, path_resolve(arena, path_folder(arena, candidate)), path_name(candidate));
    }
    return NULL;
}
