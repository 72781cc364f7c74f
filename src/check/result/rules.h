// The one list of rules. Row X(NAME) gives the constant RULE_NAME, and stands for the `RuleDefinition NAME` at the end
// of that rule's file in check/rules. To add a rule, copy such a file and add a row at the end.
#ifndef CUWIDTH_CHECK_RESULT_RULES_H
#define CUWIDTH_CHECK_RESULT_RULES_H

// `cuwidth explain` and SARIF list them in this order. Of the rules that claim a witness, the last here gets it.
#define RULES(X)                                                                                                       \
    X(INDEX_OVERFLOW)                                                                                                  \
    X(INDEX_TRUNCATION)                                                                                                \
    X(POINTER_TRUNCATION)                                                                                              \
    X(NEGATIVE_OFFSET)                                                                                                 \
    X(MISALIGNED_ACCESS)                                                                                               \
    X(LAUNCH_TRUNCATION)                                                                                               \
    X(LAUNCH_OVERFLOW)                                                                                                 \
    X(LAUNCH_LIMIT)                                                                                                    \
    X(ARCH_MISMATCH)                                                                                                   \
    X(LAYOUT_MISMATCH)                                                                                                 \
    X(EMULATED_INT64)                                                                                                  \
    X(ACCIDENTAL_FP64)                                                                                                 \
    X(UNMERGED_ACCESS)                                                                                                 \
    X(FMA_CONTRACTION)                                                                                                 \
    X(UNUSED_COMMENT)

typedef enum {
#define X(name) RULE_##name,
    RULES(X)
#undef X
        RULE_COUNT
} Rule;

// These find their faults in host code.
#define IS_LAUNCH_RULE(rule) ((rule) >= RULE_LAUNCH_TRUNCATION && (rule) <= RULE_LAUNCH_LIMIT)

#endif
