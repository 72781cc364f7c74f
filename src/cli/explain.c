// cuwidth explain: a rule's cause, an example and its repair.
#include "cli/settings.h"
#include "report/rules.h"

static bool set_format(const OptionUse *use)
{
    return option_choice(use) || error_set(use->error, "expected text or json");
}

typedef struct {
    uint32_t schema;
    LIST(const RuleDefinition *) rules;
} Explanation;

// clang-format off
static const Schema GUIDE_SCHEMA = STRUCT(RuleDefinition,
    {"name", FIELD(RuleDefinition, name)},
    {"summary", FIELD(RuleDefinition, summary)},
    {"cause", FIELD(RuleDefinition, cause)},
    {"example", FIELD(RuleDefinition, example)},
    {"repair", FIELD(RuleDefinition, repair)});

static const Schema EXPLANATION_SCHEMA = STRUCT(Explanation,
    {"schema", FIELD(Explanation, schema)},
    {"rules", FIELD_AS(Explanation, rules, LIST_OF(POINTER_TO(&GUIDE_SCHEMA)))});
// clang-format on

static int run_explain(Arena *arena, int argc, char **argv)
{
    CommandLine line = command_parse(arena, &EXPLAIN_COMMAND, argc, argv);
    Settings settings = settings_default(arena);
    Error error;
    if (!settings_apply(&settings, &line, &error)) return complain("%s", error.message);
    if (line.operands.count > 1) return complain("explain takes one rule");
    const char *wanted = line.operands.count ? line.operands.items[0] : NULL;
    Explanation explanation = {.schema = REPORT_SCHEMA};
    StringList names = {0};
    for (Rule rule = 0; rule < RULE_COUNT; rule++) {
        LIST_PUSH(arena, names, rule_name(rule));
        if (!wanted || string_equals(wanted, rule_name(rule)))
            LIST_PUSH(arena, explanation.rules, rule_definition(rule));
    }
    if (!explanation.rules.count)
        return complain("there is no rule `%s`; the rules are %s", wanted, strings_join(arena, names, ", "));
    const RuleDefinition *first = explanation.rules.items[0];
    if (settings.format == FORMAT_JSON)
        schema_print(stdout, &EXPLANATION_SCHEMA, &explanation);
    else if (wanted)
        printf("%s: %s\n\n%s\nExample:\n\n%s\nRepair:\n\n%s", first->name, first->summary, first->cause, first->example,
               first->repair);
    else
        FOR_EACH_POINTER (guide, explanation.rules) printf("%-20s%s\n", guide->name, guide->summary);
    return STATUS_CLEAN;
}

static const Option OPTIONS[] = {{"format", "FORMAT", "text (default) or json", .apply = set_format,
                                  MEMBER(Format, format), .choices = TEXT_OR_JSON},
                                 {0}};

const Subcommand EXPLAIN_COMMAND = {
    .name = "explain",
    .operands = "[RULE]",
    .summary = "Explain a rule, or list the rules",
    .examples =
        (const Example[]){
            {"Show a rule's cause, an example and its repair", "index-overflow"},
            {0},
        },
    .options = (const Option *const[]){OPTIONS, NULL},
    .run = run_explain,
};
