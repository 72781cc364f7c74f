#include "cli/command.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "report/report.h"
#include "report/terminal.h"

enum { FIRST_OPTION_CODE = 256, OPERAND_CODE = 1 };

static const Option HELP_OPTION = {"help", NULL, "show this help", .letter = 'h'};

int complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message;
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    if (length < 0) return STATUS_TROUBLE;
    Arena arena = {0};
    (void)fprintf(stderr, "cuwidth: error: %s\n", terminal_text(&arena, message));
    arena_release(&arena);
    free(message);
    return STATUS_TROUBLE;
}

bool is_terminal(FILE *stream)
{
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(kind && string_equals(kind, "dumb"));
}

const Subcommand *command_named(const Subcommand *const *commands, const char *name)
{
    while (*commands && !string_equals(name, (*commands)->name)) commands++;
    return *commands;
}

const Option *command_option(const Subcommand *command, const char *name)
{
    for (const Option *const *table = command->options; *table; table++)
        for (const Option *option = *table; option->name; option++)
            if (string_equals(option->name, name)) return option;
    return NULL;
}

OptionList command_options(Arena *arena, const Subcommand *command)
{
    OptionList options = {0};
    for (const Option *const *table = command->options; *table; table++)
        for (const Option *option = *table; option->name; option++) LIST_PUSH(arena, options, option);
    LIST_PUSH(arena, options, &HELP_OPTION);
    return options;
}

static _Noreturn void exit_with_help(Arena *arena, const Subcommand *command, OptionList options)
{
    printf("%s\n\nUsage: cuwidth %s [OPTION...] %s\n\nOptions:\n", command->summary, command->name, command->operands);
    FOR_EACH_POINTER (option, options) {
        const char *letter = option->letter ? arena_format(arena, "-%c,", option->letter) : "";
        const char *form = arena_format(arena, "--%s %s", option->name, option->value ? option->value : "");
        printf("  %3s %-24s %s\n", letter, form, option->help);
    }
    if (command->notes) printf("\n%s", command->notes);
    for (const Example *example = command->examples; example && example->purpose; example++)
        printf("%s  # %s\n  cuwidth %s %s\n", example == command->examples ? "\nExamples:\n" : "", example->purpose,
               command->name, example->arguments);
    exit(STATUS_CLEAN);
}

static _Noreturn void exit_with_usage_error(const Subcommand *command, const char *option, bool lacks_value)
{
    int status = complain(lacks_value ? "%s needs a value; see `cuwidth %s --help`"
                                      : "unknown option %s; see `cuwidth %s --help`",
                          option, command->name);
    exit(command->usage_status ? command->usage_status : status);
}

static const Option *option_of_code(OptionList options, int code)
{
    for (uint32_t i = 0; i < options.count; i++)
        if (code == FIRST_OPTION_CODE + (int)i || code == options.items[i]->letter) return options.items[i];
    return NULL;
}

CommandLine command_parse(Arena *arena, const Subcommand *command, int argc, char **argv)
{
    OptionList options = command_options(arena, command);
    struct option *names = ARENA_NEW(arena, struct option, options.count + 1);
    const char *letters = command->takes_program ? "+:" : "-:"; // operands come in order, and getopt prints nothing
    for (uint32_t i = 0; i < options.count; i++) {
        const Option *option = options.items[i];
        names[i] = (struct option){option->name, option->value != NULL, NULL, FIRST_OPTION_CODE + (int)i};
        if (option->letter) letters = arena_format(arena, "%s%c%s", letters, option->letter, option->value ? ":" : "");
    }

    CommandLine line = {0};
    for (int code, at = 1; (code = getopt_long(argc, argv, letters, names, NULL)) != -1; at = optind) {
        const Option *option = option_of_code(options, code);
        if (option == &HELP_OPTION) exit_with_help(arena, command, options);
        if (option)
            LIST_PUSH(arena, line.options, (GivenOption){option, option->value ? optarg : NULL});
        else if (code == OPERAND_CODE)
            LIST_PUSH(arena, line.operands, optarg);
        else
            exit_with_usage_error(command, argv[at], code == ':');
    }
    for (int i = optind; i < argc; i++) LIST_PUSH(arena, line.passed_on, argv[i]);
    return line;
}
