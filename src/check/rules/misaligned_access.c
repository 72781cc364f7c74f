// misaligned-access: an address is not a multiple of the size of its access, which the GPU traps.
#include "check/model/plausible.h"
#include "check/rules/rule.h"

static bool claims(const Evidence *evidence)
{
    return search_value(evidence->search, evidence->event.site)->kind == VALUE_ACCESS;
}

static uint32_t parameter_in(const Symbolic *symbolic, Monomial monomial)
{
    for (; monomial; monomial = monomial_rest(monomial)) {
        uint32_t input = symbolic_input_of_atom(symbolic, monomial_first(monomial));
        if (input_is_passed(input) && input_can_be_assumed(model_input(symbolic->model, input))) return input;
    }
    return NO_INDEX;
}

// Each term of the address that is not aligned needs a parameter that makes it so.
static const char *suggest_assumption(const Evidence *evidence, Wide alignment)
{
    const Symbolic *symbolic = evidence->symbolic;
    Polynomial address = evidence->obligation->subject;
    Wide *multiples = ARENA_NEW(symbolic->arena, Wide, symbolic->model->inputs.count);
    for (uint32_t i = 0; i < address.count; i++) {
        Wide missing = alignment >> symbolic_trailing_zeros(symbolic, (Polynomial){&address.terms[i], 1});
        uint32_t input = parameter_in(symbolic, address.terms[i].monomial);
        if (missing <= 1) continue;
        if (input == NO_INDEX) return NULL;
        multiples[input] = wide_max(multiples[input], missing * model_input(symbolic->model, input)->multiple_of);
    }
    const char *text = NULL;
    for (uint32_t i = 0; i < symbolic->model->inputs.count; i++)
        if (multiples[i])
            text = arena_format(evidence->arena, "%s%s%s %% %s == 0", text ? text : "", text ? " && " : "",
                                model_input(symbolic->model, i)->name, wide_text(multiples[i]).text);
    return text;
}

static void describe(Evidence *evidence, Finding *finding)
{
    unsigned bytes = (unsigned)search_value(evidence->search, evidence->event.site)->constant;
    finding->message = arena_format(evidence->arena, "%s %u-byte access is not aligned to %u bytes",
                                    bytes == 8 ? "an" : "a", bytes, bytes);
    finding->assumption = evidence->obligation ? suggest_assumption(evidence, bytes) : NULL;
    finding->limit = arena_format(evidence->arena, "offsets that are multiples of %u bytes", bytes);
    if (evidence->search->choice.multiple_of != ROUND_INPUT)
        finding->oddity = "it takes a size or an offset that is not round";
}

const RuleDefinition MISALIGNED_ACCESS = {
    .name = "misaligned-access",
    .summary = "A wide access is not aligned to its size",
    .cause = "A GPU loads and stores 2, 4, 8 or 16 bytes only at a multiple of that size.\n"
             "Casting a pointer to a wider type promises such an address. Where an offset or\n"
             "a row length breaks the promise, the launch dies with \"misaligned address\".\n",
    .example = "    float4 v = reinterpret_cast<const float4 *>(x + row * cols)[i];\n",
    .repair = "    const float *p = x + row * cols + 4 * i;\n"
              "    float4 v = (uintptr_t)p % 16 == 0 ? *reinterpret_cast<const float4 *>(p)\n"
              "                                      : make_float4(p[0], p[1], p[2], p[3]);\n",
    .claims = claims,
    .describe = describe,
    .error_launch = ERROR_IN_ROUND_INPUTS,
};
