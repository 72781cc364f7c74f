// cuwidth watch: runs any command on the GPU, and records its launches.
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "cli/recording.h"
#include "cli/settings.h"
#include "record/injection.h"
#include "record/lines.h"
#include "run/program.h"

#define INJECTION_VARIABLE "CUDA_INJECTION64_PATH"

// As a shell has them.
enum { STATUS_NOT_EXECUTABLE = 126, STATUS_NOT_FOUND = 127 };

// Returns the command's environment, or NULL.
static char *const *prepare(Arena *arena, const Settings *settings, StringList command, Error *error)
{
    const char *other_tool = getenv(INJECTION_VARIABLE), *library = program_own_library(arena, INJECTED_LIBRARY), *path;
    if (!settings->recording) {
        error_set(error, "name the file to write with -o FILE; see `cuwidth watch --help`");
    } else if (!command.count) {
        error_set(error, "name the command to run; see `cuwidth watch --help`");
    } else if (other_tool && *other_tool) {
        error_set(error,
                  INJECTION_VARIABLE " is already set, to %s, and the driver takes one tool at a time. Run "
                                     "cuwidth outside that tool",
                  other_tool);
    } else if (!library) {
        error_set(error, "cuwidth's " INJECTED_LIBRARY " is missing. Build or install cuwidth again");
    } else if (!dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL)) {
        error_set(error,
                  "there is no NVIDIA driver (libcuda.so.1). Install it from your distribution or from NVIDIA; in "
                  "a container, pass --gpus all. Without a GPU, use `cuwidth run --record FILE PROGRAM` or "
                  "`cuwidth check SCRIPT.py`");
    } else if ((path = lines_create(arena, settings->recording, error))) {
        StringList variables = {0};
        STRINGS_ADD(arena, variables, arena_format(arena, INJECTION_VARIABLE "=%s", library),
                    arena_format(arena, RECORDING_VARIABLE "=%s", path));
        return process_environment(arena, variables);
    }
    return NULL;
}

// posix_spawn cannot tie the child's life to this process's. If it fails, errno goes to the pipe.
static _Noreturn void become(char *const *arguments, char *const *environment, const sigset_t *mask, int pipe)
{
    sigprocmask(SIG_SETMASK, mask, NULL);
    (void)signal(SIGXFSZ, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvpe(arguments[0], arguments, environment);
    int failure = errno;
    (void)!write(pipe, &failure, sizeof failure);
    _exit(STATUS_NOT_EXECUTABLE);
}

// Runs the command, and passes signals on until it has ended. Returns an errno value, and sets `waited` as waitpid
// does.
static int supervise(char *const *arguments, char *const *environment, int *waited)
{
    static const int SIGNALS[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
    sigset_t awaited, old_mask;
    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) sigaddset(&awaited, SIGNALS[i]);
    sigprocmask(SIG_BLOCK, &awaited, &old_mask);
    (void)signal(SIGCHLD, SIG_DFL);
    int ends[2], failure = 0;
    pid_t child = pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0 ? fork() : -1;
    if (child < 0) return errno;
    if (child == 0) become(arguments, environment, &old_mask, ends[1]);
    while (waitpid(child, waited, WNOHANG) == 0) {
        siginfo_t info;
        int number = sigwaitinfo(&awaited, &info);
        // A terminal sends its keys' signals to the command as well.
        bool is_from_keys = (number == SIGINT || number == SIGQUIT) && info.si_code == SI_KERNEL;
        if (number > 0 && number != SIGCHLD && !is_from_keys) kill(child, number);
    }
    (void)!read(ends[0], &failure, sizeof failure);
    close(ends[0]);
    close(ends[1]);
    return failure;
}

// A shell leaves a loop after Ctrl-C only if the signal itself ended its child. The core to look at is the command's.
static void end_by_signal(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    prctl(PR_SET_DUMPABLE, 0);
    (void)signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    (void)raise(number);
}

static int run_watch(Arena *arena, int argc, char **argv)
{
    CommandLine line = command_parse(arena, &WATCH_COMMAND, argc, argv);
    Settings settings = settings_default(arena);
    Error error;
    char *const *environment =
        settings_apply(&settings, &line, &error) ? prepare(arena, &settings, line.passed_on, &error) : NULL;
    if (!environment) {
        complain("%s", error.message);
        return RUN_STATUS_FAILED;
    }
    int waited = 0, failure = supervise(process_vector(arena, line.passed_on), environment, &waited);
    if (failure) {
        complain("cannot run %s: %s", line.passed_on.items[0], strerror(failure));
        return failure == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_EXECUTABLE;
    }
    recording_announce(arena, settings.recording, line.passed_on.items[0]);
    if (WIFSIGNALED(waited)) end_by_signal(WTERMSIG(waited));
    return process_status(waited);
}

static const Option WATCH_OPTIONS[] = {
    {"output", "FILE", "write the launches there, for `cuwidth check --launches`", PATH(recording), .letter = 'o'},
    {0},
};

const Subcommand WATCH_COMMAND = {
    .name = "watch",
    .operands = "[--] COMMAND [ARG...]",
    .summary = "Run any command on the GPU, and record its launches",
    .notes = "It needs NVIDIA's driver and CUPTI, and follows threads, graphs and child processes.\n"
             "Exit status: the command's own; 125 if cuwidth cannot watch it; 126 or 127 if it cannot be run.\n",
    .examples =
        (const Example[]){
            {"Record what a program launches on the GPU", "-o launches.jsonl ./program"},
            {0},
        },
    .options = (const Option *const[]){WATCH_OPTIONS, NULL},
    .run = run_watch,
    .takes_program = true,
    .usage_status = RUN_STATUS_FAILED,
};
