// negative-offset: a small negative value is zero-extended, and becomes one of about 2^32.
#include "check/rule.h"

static bool claims(const Evidence *evidence)
{
    return event_is_negative_offset(&evidence->event);
}

static void describe(Evidence *evidence, Finding *finding)
{
    const Search *search = evidence->search;
    finding->level = evidence->needs_negative ? LEVEL_WARNING : LEVEL_ERROR;
    finding->message =
        evidence->needs_negative
            ? "a negative argument would be zero-extended into a large offset"
            : arena_format(evidence->arena, "a negative %u-bit value is zero-extended into a large positive one",
                           finding->bits);
    for (uint32_t i = SPECIAL_INPUTS; i < search->model->inputs.count && !finding->assumption; i++) {
        if (search->choice.dials[i] >= 0) continue;
        finding->limit =
            arena_format(evidence->arena, "`%s` must not be negative", model_input(search->model, i)->name);
        finding->assumption = arena_format(evidence->arena, "%s >= 0", model_input(search->model, i)->name);
    }
}

const WitnessRule NEGATIVE_OFFSET = {RULE_NEGATIVE_OFFSET, claims, describe};
