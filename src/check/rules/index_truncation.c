// index-truncation: a wide value is narrowed, and what it loses reaches an address, a guard or a result.
#include "check/rules/rule.h"

static bool claims(const Evidence *evidence)
{
    return evidence->is_narrowed;
}

static void describe(Evidence *evidence, Finding *finding)
{
    const char *what = "an index is narrowed to %u bits, and arithmetic on it wraps";
    if (finding->culprit == CULPRIT_NARROWING) what = "an index is narrowed to %u bits, and loses its upper part";
    if (finding->culprit == CULPRIT_FLOAT) what = "a float is too large for the %u-bit index that it is converted to";
    if (finding->culprit == CULPRIT_ROUNDING) what = "an index goes through a float, which keeps only %u bits of it";
    if (finding->culprit == CULPRIT_HALVES) what = "a low half of %u bits is joined to its upper half with its sign";
    finding->message = arena_format(evidence->arena, what, finding->bits);
    wrap_grade(evidence, finding);
}

const WitnessRule INDEX_TRUNCATION = {RULE_INDEX_TRUNCATION, claims, describe};
