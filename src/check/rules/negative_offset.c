// negative-offset: a small negative value is zero-extended or read as unsigned, and becomes a huge one.
#include "check/rules/rule.h"

// `address & -alignment` with a 32-bit alignment is a negative value too, but the lost pointer says more.
static bool claims(const Evidence *evidence)
{
    return event_is_negative_offset(&evidence->event) && !POINTER_TRUNCATION.claims(evidence);
}

// `(i - 1) % n` fails in any launch, but `j < length - k` only where the arguments are out of order.
static bool depends_on_arguments(const Evidence *evidence)
{
    const Value *site = search_value(evidence->search, evidence->event.site);
    const Influences *influences = evidence->search->influences;
    InputSet inputs = influences->of_value[site->arguments[evidence->event.divergence.source]].data;
    for (uint32_t i = 0; i < SPECIAL_INPUTS; i++) inputs &= ~influences->of_input[i];
    return inputs;
}

static void describe(Evidence *evidence, Finding *finding)
{
    const Search *search = evidence->search;
    bool is_unsigned = finding->culprit == CULPRIT_BORROW;
    if (evidence->grade.has_small_size) finding->oddity = "it takes a size below 32";
    if (is_unsigned && depends_on_arguments(evidence)) finding->oddity = "it takes arguments that are out of order";
    if (evidence->needs_negative) finding->oddity = "it takes a negative argument";
    if (is_unsigned)
        finding->message = arena_format(evidence->arena, "a negative %u-bit difference is %s as a large positive value",
                                        finding->bits, wrap_consequence(evidence));
    else if (evidence->needs_negative)
        finding->message = "a negative argument would be zero-extended into a large offset";
    else
        finding->message = arena_format(
            evidence->arena, "a negative %u-bit value is zero-extended into a large positive one", finding->bits);
    for (uint32_t i = SPECIAL_INPUTS; i < search->model->inputs.count && !finding->assumption; i++) {
        if (search->choice.values[i] >= 0) continue;
        finding->limit =
            arena_format(evidence->arena, "`%s` must not be negative", model_input(search->model, i)->name);
        finding->assumption = arena_format(evidence->arena, "%s >= 0", model_input(search->model, i)->name);
    }
}

const RuleDefinition NEGATIVE_OFFSET = {
    .name = "negative-offset",
    .summary = "A negative offset is read as a huge positive one",
    .cause = "An expression with one unsigned operand is unsigned, and threadIdx, blockIdx\n"
             "and blockDim are unsigned. An offset of -1 then becomes 4294967295 when it is\n"
             "added to a 64-bit pointer, and the access lands gigabytes away. A remainder or\n"
             "a bound takes it for that number too, as in (i - 1) % n and j < length - k.\n",
    .example = "    float left = tile[threadIdx.x - 1];\n",
    .repair = "    float left = tile[(int)threadIdx.x - 1];\n",
    .claims = claims,
    .describe = describe,
    .error_launch = ERROR_IN_ORDINARY_SIZES,
};
