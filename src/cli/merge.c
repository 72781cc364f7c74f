// cuwidth merge: the shards' reports become the one that a single run would have written.
#include "cli/settings.h"
#include "driver/shard.h"

static int run_merge(Arena *arena, int argc, char **argv)
{
    CommandLine line = command_parse(arena, &MERGE_COMMAND, argc, argv);
    strings_append(arena, &line.operands, line.passed_on);
    if (!line.operands.count) return complain("name the shards' reports; see `cuwidth merge --help`");
    Shard merged;
    Error error;
    if (!shards_merge(arena, line.operands, &merged, &error)) return complain("%s", error.message);
    Settings settings = settings_default(arena);
    settings.policy = merged.run.policy;
    if (!settings_apply(&settings, &line, &error) || !settings_read_baseline(&settings, &error))
        return complain("%s", error.message);
    if (policy_wants_notes(&settings.policy) && !merged.run.has_notes)
        return complain("the shards hold no notes; check them with --level note");
    return deliver_entries(&settings, merged.entries);
}

const Subcommand MERGE_COMMAND = {
    .name = "merge",
    .operands = "REPORT...",
    .summary = "Join the JSON reports of `check --shard` into one",
    .notes = "The levels and the baseline are those that the shards were checked with, unless they are given here.\n",
    .examples =
        (const Example[]){
            {"Make one page of what `check --shard I/N --format json` wrote",
             "shard-*.json --format html -o cuwidth.html"},
            {0},
        },
    .options = (const Option *const[]){REPORT_OPTIONS, NULL},
    .run = run_merge,
};
