// pointer-truncation: an address loses its upper half. Device pointers have 47 bits, so any launch fails.
#include "check/rules/rule.h"

static bool claims(const Evidence *evidence)
{
    const Model *model = evidence->search->model;
    const Value *site = ssa_value(model->ssa, evidence->event.site);
    return evidence->event.cuts_pointer ||
           (value_keeps_number(site) && ssa_argument(model->ssa, site, 0)->region != NO_REGION);
}

static void describe(Evidence *evidence, Finding *finding)
{
    finding->message = finding->culprit == CULPRIT_MASK ? "a 32-bit mask clears the upper half of a pointer"
                       : evidence->event.cuts_pointer   ? "a pointer is cut to 32 bits, and then used as an address"
                                                        : "a pointer is cut to 32 bits, and then stored";
}

const RuleDefinition POINTER_TRUNCATION = {
    .name = "pointer-truncation",
    .summary = "An address loses its upper half",
    .cause = "Global addresses have 47 bits. One that is kept in a 32-bit integer, or masked\n"
             "with a 32-bit constant, points somewhere else. ~15u is 0x00000000fffffff0 once\n"
             "it is widened.\n",
    .example = "    float4 *aligned = (float4 *)(((uintptr_t)p + 15) & ~15u);\n",
    .repair = "    float4 *aligned = (float4 *)(((uintptr_t)p + 15) & ~(uintptr_t)15);\n",
    .claims = claims,
    .describe = describe,
    .error_launch = ERROR_IN_ANY_LAUNCH,
};
