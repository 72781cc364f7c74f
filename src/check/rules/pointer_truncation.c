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

const WitnessRule POINTER_TRUNCATION = {RULE_POINTER_TRUNCATION, claims, describe};
