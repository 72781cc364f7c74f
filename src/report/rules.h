// The names of rules, levels and verdicts, as reports write them and as options and comments give them.
// What each rule means is in its own file, in check/rules.
#ifndef CUWIDTH_REPORT_RULES_H
#define CUWIDTH_REPORT_RULES_H

#include "check/rules/definition.h"

bool is_rule_name(const char *name);

// Above every level, so that nothing reaches it.
#define LEVEL_NEVER ((Level)(LEVEL_ERROR + 1))
// With "never", and then NULL.
extern const char *const LEVEL_NAMES[];

const char *rule_name(Rule rule);
const char *level_name(Level level);
const char *verdict_name(Verdict verdict);

#endif
