// cuwidth manual: the man page, made of the same tables as the help.
#include "cli/command.h"
#include "report/report.h"
#include "report/rules.h"

static const struct {
    const char *name, *meaning;
} ENVIRONMENT[] = {
    {"CUWIDTH_NVCC", "The nvcc to use. Otherwise it is looked for on PATH, then under CUDA_HOME and CUDA_PATH."},
    {"XDG_CACHE_HOME",
     "Results are kept in its folder cuwidth, else in ~/.cache/cuwidth. With neither, none are kept."},
    {"TMPDIR", "Where sources are compiled and wheels unpacked."},
    {"CUDA_VISIBLE_DEVICES", "If it is empty, a GPU that is present is left alone."},
    {"NO_COLOR", "Turns colour off."},
};

// Every line starts with \&, so that none is taken for a request.
static void put_lines(const char *text)
{
    for (const char *at = text; *at; at++) {
        if (at == text || at[-1] == '\n') printf("\\&");
        const char *escape = *at == '\\'   ? "\\e"
                             : *at == '-'  ? "\\-"
                             : *at == '\'' ? "\\(aq"
                             : *at == '`'  ? "\\(ga"
                                           : NULL;
        if (escape)
            printf("%s", escape);
        else
            putchar(*at);
    }
    if (!string_ends_with(text, "\n")) putchar('\n');
}

static void put_bold(const char *text)
{
    puts(".B");
    put_lines(text);
}

static void put_term(const char *term, const char *meaning)
{
    puts(".TP");
    put_bold(term);
    put_lines(meaning);
}

static void put_command(Arena *arena, const Subcommand *command)
{
    printf(".SS %s\n", command->name);
    put_bold(arena_format(arena, "cuwidth %s [OPTION...]%s%s", command->name, *command->operands ? " " : "",
                          command->operands));
    puts(".PP");
    put_lines(arena_format(arena, "%s.\n%s", command->summary, command->notes ? command->notes : ""));
    OptionList options = command_options(arena, command);
    FOR_EACH_POINTER (option, options) {
        const char *letter = option->letter ? arena_format(arena, "-%c, ", option->letter) : "";
        const char *value = option->value ? arena_format(arena, " %s", option->value) : "";
        put_term(arena_format(arena, "%s--%s%s", letter, option->name, value), option->help);
    }
    for (const Example *example = command->examples; example && example->purpose; example++) {
        puts(".PP");
        put_lines(arena_format(arena, "%s:", example->purpose));
        puts(".RS\n.EX");
        put_lines(arena_format(arena, "cuwidth %s %s", command->name, example->arguments));
        puts(".EE\n.RE");
    }
}

static int run_manual(Arena *arena, const Subcommand *const *commands, int argc, char **argv)
{
    CommandLine line = command_parse(arena, &MANUAL_COMMAND, argc, argv);
    if (line.operands.count) return complain("manual takes no operand; for one command, see `cuwidth COMMAND --help`");
    puts(".TH CUWIDTH 1 \"\" \"cuwidth " CUWIDTH_VERSION "\"\n.nh\n.ad l\n.SH NAME\ncuwidth \\- " PROGRAM_SUMMARY);
    puts(".SH SYNOPSIS");
    put_bold("cuwidth COMMAND [OPTION...] [OPERAND...]");
    puts(".br");
    put_bold("cuwidth --help | --version");
    puts(".SH COMMANDS");
    for (size_t i = 0; commands[i]; i++) put_command(arena, commands[i]);
    puts(".SH RULES");
    for (Rule rule = 0; rule < RULE_COUNT; rule++)
        put_term(rule_definition(rule)->name, rule_definition(rule)->summary);
    puts(".SH ENVIRONMENT");
    for (size_t i = 0; i < COUNT_OF(ENVIRONMENT); i++) put_term(ENVIRONMENT[i].name, ENVIRONMENT[i].meaning);
    puts(".SH FILES");
    put_term("cuwidth.json", "The project file, in or above the current folder. It holds options by their long names.");
    puts(".SH SEE ALSO");
    put_lines("The pages in share/doc/cuwidth, under the prefix that cuwidth is installed in.");
    return STATUS_CLEAN;
}

const Subcommand MANUAL_COMMAND = {
    .name = "manual",
    .operands = "",
    .summary = "Print the man page",
    .examples = (const Example[]){{"Save it, for `man -l cuwidth.1`", "> cuwidth.1"}, {0}},
    .options = (const Option *const[]){NULL},
    .describe = run_manual,
};
