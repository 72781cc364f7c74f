// All that the rest of the program knows of a rule: its name, what `cuwidth explain` prints, and how it is applied.
// Each rule's file ends in one of these, and RULES in check/result/rules.h lists them.
#ifndef CUWIDTH_CHECK_RULES_DEFINITION_H
#define CUWIDTH_CHECK_RULES_DEFINITION_H

#include "check/result/result.h"

struct Advisor;  // check/rules/advice.h
struct Evidence; // check/rules/rule.h

// The kind of launch that makes a fault an error. Given any witness, the search looks for one of that kind.
typedef enum {
    ERROR_IN_ORDINARY_WORKLOAD, // see check/search/workload.h; the finding gets its limit, assumption and oddity
    ERROR_IN_ORDINARY_SIZES,    // no argument is negative, and no size that the value depends on is below 32
    ERROR_IN_ROUND_INPUTS,      // every integer is a multiple of ROUND_INPUT
    ERROR_IN_ANY_LAUNCH,
} ErrorLaunch;

typedef struct {
    const char *name;
    const char *summary;
    const char *cause;   // lines of at most 80 columns
    const char *example; // code, indented
    const char *repair;  // likewise

    // A rule with a witness, such as negative_offset.c, names a wrap or a misalignment that the search has found.
    bool (*claims)(const struct Evidence *evidence);
    // Sets the message. Setting `oddity` too makes the finding a warning. Its launch, effect, culprit and bits are set.
    void (*describe)(struct Evidence *evidence, Finding *finding);
    ErrorLaunch error_launch;

    // An advice rule, such as accidental_fp64.c, walks the kernel's values and makes notes with advisor_note.
    void (*advise)(struct Advisor *advisor);
    unsigned advice_order; // any number: a kernel's notes come lowest first, and ties in the order of RULES

    // A rule with neither, such as arch_mismatch.c, needs more than the kernel, and its caller makes the finding.
} RuleDefinition;

#define X(name) extern const RuleDefinition name;
RULES(X)
#undef X

const RuleDefinition *rule_definition(Rule rule);

#endif
