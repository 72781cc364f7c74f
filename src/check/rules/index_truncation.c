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
}

const RuleDefinition INDEX_TRUNCATION = {
    .name = "index-truncation",
    .summary = "A 64-bit index or size is cut to 32 bits",
    .cause = "A 64-bit size, stride or index passes through a narrower variable, parameter,\n"
             "return type or cast. The interface accepts large values, and the kernel drops\n"
             "their upper half without a word. A byte, a short, __umul24 and a float cut an\n"
             "index sooner, and a signed low half spoils the upper half that it joins.\n",
    .example = "    int from = index[i]; // index is const int64_t *\n"
               "    dst[i] = src[from];\n",
    .repair = "    int64_t from = index[i];\n"
              "    dst[i] = src[from];\n",
    .claims = claims,
    .describe = describe,
    .error_launch = ERROR_IN_ORDINARY_WORKLOAD,
};
