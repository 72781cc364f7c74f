// The program's entry: picks the command.
#include <errno.h>
#include <malloc.h>
#include <signal.h>

#include "cli/command.h"
#include "nvcc/launcher.h"
#include "report/report.h"

enum { LARGEST_IN_HEAP = 32 << 20, MOST_KEPT_FREE = 64 << 20 };

#define X(definition, name) &(definition),
static const Subcommand *const COMMANDS[] = {SUBCOMMANDS(X) NULL};
#undef X

static void print_help(FILE *stream)
{
    (void)fputs(PROGRAM_SUMMARY ".\n\n"
                                "Usage: cuwidth COMMAND [OPTION...] [OPERAND...]\n\nCommands:\n",
                stream);
    for (size_t i = 0; COMMANDS[i]; i++) (void)fprintf(stream, "  %-11s %s\n", COMMANDS[i]->name, COMMANDS[i]->summary);
    (void)fputs("\n`cuwidth COMMAND --help` shows a command's options and examples, and `cuwidth --version` gives the "
                "version.\n",
                stream);
}

static int run(Arena *arena, int argc, char **argv)
{
    const Subcommand *command = command_named(COMMANDS, argv[0]);
    if (command) return command->run ? command->run(arena, argc, argv) : command->describe(arena, COMMANDS, argc, argv);
    // CMake gives a launcher the compiler's path in place of a command.
    if (string_ends_with(argv[0], "/nvcc")) return NVCC_COMMAND.run(arena, argc + 1, argv - 1);
    if (string_equals(argv[0], "help") && argc > 1) return run(arena, 2, (char *[]){argv[1], "--help", NULL});
    if (string_equals(argv[0], "--version"))
        puts("cuwidth " CUWIDTH_VERSION);
    else if (string_is_among(argv[0], (const char *const[]){"--help", "-h", "help", NULL}))
        print_help(stdout);
    else
        return complain("unknown command `%s`; see `cuwidth --help`", argv[0]);
    return STATUS_CLEAN;
}

int main(int argc, char **argv)
{
    bool is_step = argc > 0 && launcher_started(argv[0]);
    if (argc < 2 && !is_step) {
        print_help(stderr);
        return STATUS_TROUBLE;
    }
    (void)signal(SIGXFSZ, SIG_IGN); // so that a file size limit is an error that can be cleaned up after
    (void)signal(SIGCHLD, SIG_DFL); // if it were ignored, no child's status could be had
    // Each kernel's arena and each context of Z3's takes and frees megabytes. A fresh page costs a fault, which takes
    // far longer than filling it, so the heap keeps what is freed.
    mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP);
    mallopt(M_TRIM_THRESHOLD, MOST_KEPT_FREE);
    Arena arena = {0};
    int status = is_step ? nvcc_run_step(&arena, argc, argv) : run(&arena, argc - 1, argv + 1);
    arena_release(&arena);
    if (status == STATUS_CLEAN && (fflush(stdout) != 0 || ferror(stdout)))
        return complain("standard output: cannot write: %s", strerror(errno));
    return status;
}
