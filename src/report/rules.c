#include "report/rules.h"

#include "base/strings.h"

static const char *const LEVEL_NAMES[] = {
    [LEVEL_NOTE] = "note", [LEVEL_WARNING] = "warning", [LEVEL_ERROR] = "error", [LEVEL_NEVER] = "never"};

bool rule_parse(const char *name, Rule *rule)
{
    for (Rule known = 0; known < RULE_COUNT; known++) {
        if (!string_equals(name, rule_name(known))) continue;
        *rule = known;
        return true;
    }
    return false;
}

const RuleDefinition *rule_guide(const char *name)
{
    Rule rule;
    return rule_parse(name, &rule) ? rule_definition(rule) : NULL;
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

bool level_parse(const char *name, Level *level)
{
    for (size_t i = 0; i < COUNT_OF(LEVEL_NAMES); i++) {
        if (!string_equals(name, LEVEL_NAMES[i])) continue;
        *level = (Level)i;
        return true;
    }
    return false;
}
