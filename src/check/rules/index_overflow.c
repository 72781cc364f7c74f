// index-overflow: narrow arithmetic wraps, and the result reaches an address, a guard or a result.
#include "check/rules/rule.h"

static bool claims(const Evidence *evidence)
{
    return !evidence->is_narrowed;
}

static void describe(Evidence *evidence, Finding *finding)
{
    static const char *const NOUNS[] = {[CULPRIT_PRODUCT] = "product",
                                        [CULPRIT_SUM] = "sum",
                                        [CULPRIT_DIFFERENCE] = "difference",
                                        [CULPRIT_SHIFT] = "shift",
                                        [CULPRIT_COUNTER] = "loop counter"};
    if (finding->culprit == CULPRIT_ATOMIC)
        finding->message = "a 32-bit atomic counter wraps, since the launch's threads add more than it holds";
    else if (finding->culprit < COUNT_OF(NOUNS))
        finding->message =
            arena_format(evidence->arena, "%s %u-bit %s wraps before it is %s", finding->bits == 8 ? "an" : "a",
                         finding->bits, NOUNS[finding->culprit], wrap_consequence(evidence));
    else
        finding->message = arena_format(
            evidence->arena, "an unsigned %u-bit value is read as signed, and turns negative", finding->bits);
    wrap_grade(evidence, finding);
}

const WitnessRule INDEX_OVERFLOW = {RULE_INDEX_OVERFLOW, claims, describe};
