// cuwidth completion: each shell's script asks the program itself what may come next, so none is ever out of date.
#include "cli/settings.h"
#include "report/rules.h"

// Where the program offers nothing, they offer files.
static const struct {
    const char *shell, *script;
} SCRIPTS[] = {
    {"bash", "_cuwidth() {\n"
             "    mapfile -t COMPREPLY < <(command cuwidth completion --next -- \"${COMP_WORDS[@]:1:COMP_CWORD}\")\n"
             "    COMPREPLY=(\"${COMPREPLY[@]%%$'\\t'*}\")\n"
             "}\n"
             "complete -o bashdefault -o default -F _cuwidth cuwidth\n"},
    {"zsh", "#compdef cuwidth\n"
            "_cuwidth() {\n"
            "    local -a offers=(${(f)\"$(command cuwidth completion --next -- \"${(@)words[2,CURRENT]}\")\"})\n"
            "    offers=(\"${(@)offers/$'\\t'/:}\")\n"
            "    _describe cuwidth offers || { compset -P '--*='; _files }\n"
            "}\n"
            "if [[ $funcstack[1] == _cuwidth ]]; then _cuwidth; else compdef _cuwidth cuwidth; fi\n"},
    {"fish", "function __cuwidth_offers\n"
             "    set -l word (commandline -ct)\n"
             "    command cuwidth completion --next -- (commandline -opc)[2..] \"$word\"\n"
             "end\n"
             "complete -c cuwidth -f -n '__cuwidth_offers | string length -q' -a '(__cuwidth_offers)'\n"},
};

static void offer(const char *typed, const char *word, const char *meaning)
{
    if (string_after(word, typed)) printf("%s%s%s\n", word, meaning ? "\t" : "", meaning ? meaning : "");
}

// The choices that an option's help ends with, as in "the format: text (default), json or html".
static StringList choices_of(Arena *arena, const Option *option)
{
    const char *colon = strrchr(option->help, ':'), *list = colon ? colon + 1 : option->help;
    StringList words = string_split(arena, strstr(list, " (default)") ? list : "", ", "), choices = {0};
    if (words.count < 3 || !strstr(list, " or ")) return choices;
    FOR_EACH_POINTER (word, words)
        if (!string_equals(word, "or") && !string_equals(word, "(default)")) LIST_PUSH(arena, choices, word);
    return choices;
}

static const Option *option_in(Arena *arena, const Subcommand *command, const char *word)
{
    const char *name = string_after(word, "--");
    return name ? command_option(command, arena_text(arena, name, strcspn(name, "="))) : NULL;
}

static void offer_values(Arena *arena, const Option *option, const char *typed, const char *prefix)
{
    StringList choices = choices_of(arena, option);
    FOR_EACH_POINTER (choice, choices) offer(typed, arena_format(arena, "%s%s", prefix, choice), NULL);
}

static void offer_for_command(Arena *arena, const Subcommand *command, const char *previous, const char *typed)
{
    const Option *before = option_in(arena, command, previous), *joined = option_in(arena, command, typed);
    if (before && before->value && !strchr(previous, '=')) {
        offer_values(arena, before, typed, "");
    } else if (joined && strchr(typed, '=')) {
        offer_values(arena, joined, typed, arena_format(arena, "--%s=", joined->name));
    } else if (*typed == '-') {
        OptionList options = command_options(arena, command);
        FOR_EACH_POINTER (option, options) offer(typed, arena_format(arena, "--%s", option->name), option->help);
    } else if (command == &EXPLAIN_COMMAND) {
        for (Rule rule = 0; rule < RULE_COUNT; rule++)
            offer(typed, rule_definition(rule)->name, rule_definition(rule)->summary);
    } else if (command == &COMPLETION_COMMAND) {
        for (size_t i = 0; i < COUNT_OF(SCRIPTS); i++) offer(typed, SCRIPTS[i].shell, NULL);
    }
}

static void offer_next(Arena *arena, const Subcommand *const *commands, StringList words)
{
    const char *typed = words.count ? words.items[--words.count] : "";
    if (!words.count) {
        for (size_t i = 0; commands[i]; i++) offer(typed, commands[i]->name, commands[i]->summary);
        if (*typed == '-') offer(typed, "--help", NULL), offer(typed, "--version", NULL);
        return;
    }
    const Subcommand *command = command_named(commands, words.items[0]);
    for (uint32_t i = 0; i < words.count; i++)
        if (!command || string_equals(words.items[i], "--")) return;
    // bash makes a word of the = in --format=json.
    words.count -= string_equals(words.items[words.count - 1], "=");
    offer_for_command(arena, command, words.items[words.count - 1], string_equals(typed, "=") ? "" : typed);
}

static int run_completion(Arena *arena, const Subcommand *const *commands, int argc, char **argv)
{
    CommandLine line = command_parse(arena, &COMPLETION_COMMAND, argc, argv);
    Settings settings = settings_default(arena);
    Error error;
    if (!settings_apply(&settings, &line, &error)) return complain("%s", error.message);
    if (settings.wants_next_word) {
        offer_next(arena, commands, line.passed_on);
        return STATUS_CLEAN;
    }
    for (size_t i = 0; line.operands.count == 1 && i < COUNT_OF(SCRIPTS); i++) {
        if (!string_equals(line.operands.items[0], SCRIPTS[i].shell)) continue;
        printf("%s", SCRIPTS[i].script);
        return STATUS_CLEAN;
    }
    return complain("name one shell: bash, zsh or fish");
}

static const Option OPTIONS[] = {
    {"next", NULL, "for the scripts: complete the last of the words after --", SWITCH(wants_next_word)}, {0}};

const Subcommand COMPLETION_COMMAND = {
    .name = "completion",
    .operands = "bash|zsh|fish",
    .summary = "Print a shell's completion script",
    .examples = (const Example[]){{"Save it, for ~/.bashrc to source", "bash > cuwidth.bash"}, {0}},
    .options = (const Option *const[]){OPTIONS, NULL},
    .describe = run_completion,
};
