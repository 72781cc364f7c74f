// The names of rules, levels and verdicts, and what each rule means.
#ifndef CUWIDTH_REPORT_RULES_H
#define CUWIDTH_REPORT_RULES_H

#include "check/result/result.h"

typedef struct {
    const char *name;
    const char *summary;
    const char *cause;   // lines of at most 80 columns
    const char *example; // code, indented
    const char *repair;  // likewise
} RuleGuide;

// Ends with one that has no name.
extern const RuleGuide RULE_GUIDES[];

// Returns NULL for an unknown name.
const RuleGuide *rule_guide(const char *name);

// Above every level, so that nothing reaches it.
#define LEVEL_NEVER ((Level)(LEVEL_ERROR + 1))

const char *rule_name(Rule rule);
const char *level_name(Level level);
const char *verdict_name(Verdict verdict);
// Reads "never" too.
bool level_parse(const char *name, Level *level);

#endif
