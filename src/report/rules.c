#include "report/rules.h"

#include "base/strings.h"

const char *const LEVEL_NAMES[] = {
    [LEVEL_NOTE] = "note", [LEVEL_WARNING] = "warning", [LEVEL_ERROR] = "error", [LEVEL_NEVER] = "never", NULL};

bool is_rule_name(const char *name)
{
    for (Rule rule = 0; rule < RULE_COUNT; rule++)
        if (string_equals(name, rule_name(rule))) return true;
    return false;
}

const char *rule_name(Rule rule)
{
    return rule_definition(rule)->name;
}

const char *level_name(Level level)
{
    return LEVEL_NAMES[level];
}

const char *verdict_name(Verdict verdict)
{
    static const char *const NAMES[] = {[VERDICT_PROVED] = "proved",
                                        [VERDICT_FINDING] = "finding",
                                        [VERDICT_UNDECIDED] = "undecided",
                                        [VERDICT_SKIPPED] = "skipped"};
    return NAMES[verdict];
}
