// cuwidth explain: a rule's cause, an example and its repair.
#include "cli/command.h"
#include "report/report.h"
#include "report/rules.h"

static bool set_format(void *wants_json, const char *value, Error *error)
{
    *(bool *)wants_json = string_equals(value, "json");
    return *(bool *)wants_json || string_equals(value, "text") || error_set(error, "expected text or json");
}

static void print_json(const RuleGuide *only)
{
    json_t *document = json_pack("{si}", "schema", REPORT_SCHEMA);
    for (const RuleGuide *guide = RULE_GUIDES; guide->name; guide++)
        if (!only || guide == only)
            put_item(document, "rules",
                     json_pack("{ss ss ss ss ss}", "name", guide->name, "summary", guide->summary, "cause",
                               guide->cause, "example", guide->example, "repair", guide->repair));
    report_write_json(stdout, document);
    json_decref(document);
}

static int run_explain(Arena *arena, int argc, char **argv)
{
    CommandLine line = command_parse(arena, &EXPLAIN_COMMAND, argc, argv);
    bool wants_json = false;
    Error error;
    if (!command_apply(&line, &wants_json, &error)) return complain("%s", error.message);
    if (line.operands.count > 1) return complain("explain takes one rule");
    const RuleGuide *guide = line.operands.count ? rule_guide(line.operands.items[0]) : NULL;
    if (line.operands.count && !guide) {
        StringList names = {0};
        for (guide = RULE_GUIDES; guide->name; guide++) STRINGS_ADD(arena, names, guide->name);
        return complain("there is no rule `%s`; the rules are %s", line.operands.items[0],
                        strings_join(arena, names, ", "));
    }
    if (wants_json)
        print_json(guide);
    else if (guide)
        printf("%s: %s\n\n%s\nExample:\n\n%s\nRepair:\n\n%s", guide->name, guide->summary, guide->cause, guide->example,
               guide->repair);
    else
        for (guide = RULE_GUIDES; guide->name; guide++) printf("%-20s%s\n", guide->name, guide->summary);
    return STATUS_CLEAN;
}

static const Option OPTIONS[] = {{"format", "FORMAT", "text (default) or json", set_format, 0}, {0}};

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
