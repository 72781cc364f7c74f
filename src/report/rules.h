// The names of rules, levels and verdicts, as reports write them and as options and comments give them.
// What each rule means is in its own file, in check/rules.
#ifndef CUWIDTH_REPORT_RULES_H
#define CUWIDTH_REPORT_RULES_H

#include "check/rules/definition.h"

// Returns NULL for an unknown name.
const RuleDefinition *rule_guide(const char *name);
bool rule_parse(const char *name, Rule *rule);

// Above every level, so that nothing reaches it.
#define LEVEL_NEVER ((Level)(LEVEL_ERROR + 1))

const char *rule_name(Rule rule);
const char *level_name(Level level);
const char *verdict_name(Verdict verdict);
// Reads "never" too.
bool level_parse(const char *name, Level *level);

#endif
