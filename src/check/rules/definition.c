#include "check/rules/definition.h"

const RuleDefinition *rule_definition(Rule rule)
{
#define X(name) &(name),
    static const RuleDefinition *const DEFINITIONS[] = {RULES(X)};
#undef X
    return DEFINITIONS[rule];
}
