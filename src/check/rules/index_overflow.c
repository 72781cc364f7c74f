// index-overflow: narrow arithmetic wraps, and the result reaches an address, a guard or a result.
#include "check/rules/rule.h"

static bool claims(const Evidence *evidence)
{
    return !evidence->is_narrowed;
}

// NULL for a culprit that is no arithmetic.
static const char *arithmetic_noun(Culprit culprit)
{
    switch (culprit) {
    case CULPRIT_PRODUCT: return "product";
    case CULPRIT_SUM: return "sum";
    case CULPRIT_DIFFERENCE: return "difference";
    case CULPRIT_SHIFT: return "shift";
    case CULPRIT_COUNTER: return "loop counter";
    default: return NULL;
    }
}

static void describe(Evidence *evidence, Finding *finding)
{
    const char *noun = arithmetic_noun(finding->culprit);
    if (finding->culprit == CULPRIT_ATOMIC)
        finding->message = "a 32-bit atomic counter wraps, since the launch's threads add more than it holds";
    else if (noun)
        finding->message =
            arena_format(evidence->arena, "%s %u-bit %s wraps before it is %s", finding->bits == 8 ? "an" : "a",
                         finding->bits, noun, wrap_consequence(evidence));
    else
        finding->message = arena_format(
            evidence->arena, "an unsigned %u-bit value is read as signed, and turns negative", finding->bits);
}

const RuleDefinition INDEX_OVERFLOW = {
    .name = "index-overflow",
    .summary = "An index is computed in 32 bits and wraps",
    .cause = "An operation is as wide as its operands, whatever its result is assigned to.\n"
             "blockIdx, blockDim, threadIdx and int are 32 bits wide, so their products and\n"
             "sums wrap at 2^31 or 2^32. The kernel passes every small test, and on a large\n"
             "input touches the wrong element, skips work, stores a wrong number or never\n"
             "ends. Counters wrap too, in a loop and in an atomicAdd.\n",
    .example = "    size_t i = blockIdx.x * blockDim.x + threadIdx.x;\n"
               "    if (i < n) data[i] = 0;\n",
    .repair = "    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;\n"
              "    if (i < n) data[i] = 0;\n",
    .claims = claims,
    .describe = describe,
    .error_launch = ERROR_IN_ORDINARY_WORKLOAD,
};
