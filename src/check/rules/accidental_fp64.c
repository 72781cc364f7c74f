// accidental-fp64: a double constant drags floats into double arithmetic, whose result is then rounded to a float.
// A double that is passed in, stored or accumulated is a choice, and silences all that meets it.
#include "check/rules/advice.h"

#include <stdlib.h>
#include <string.h>

#include "ir/code/rounding.h"

static bool computes_with_doubles(const Value *value)
{
    return value->kind == VALUE_PURE && value->operation.from == TYPE_F64 && value->operation.op != OP_CONVERT;
}

static bool is_conversion(const Value *value, Type to)
{
    return value->kind == VALUE_PURE && value->operation.op == OP_CONVERT && value->operation.type == to &&
           value->operation.from != to;
}

static bool stays_double(const Ssa *ssa, const Value *value, uint32_t argument)
{
    const Value *source = ssa_argument(ssa, value, argument);
    return source->bits == 64 && source->kind != VALUE_CONSTANT &&
           (value_merges(value) || computes_with_doubles(value));
}

// The maths library takes a double apart into words on its way.
static bool is_part_of_result(const Ssa *ssa, const Value *value, uint32_t argument)
{
    return (value->kind == VALUE_PURE || value->kind == VALUE_PHI) && ssa_argument(ssa, value, argument)->bits > 1 &&
           !is_conversion(value, TYPE_F64);
}

static void mark_choices(const Advisor *advisor, bool *is_chosen)
{
    const Ssa *ssa = advisor->ssa;
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (value->bits != 64) continue;
        if (value->kind == VALUE_STORE) is_chosen[value->arguments[1]] = true;
        if (value->kind == VALUE_INPUT || value->kind == VALUE_LOAD || ssa_is_loop_phi(ssa, value)) is_chosen[v] = true;
    }
    advisor_spread(advisor, is_chosen, SPREAD_TO_USERS, stays_double);
    advisor_spread(advisor, is_chosen, SPREAD_TO_SOURCES, stays_double);
}

// The shortest text that reads back as the same double.
static const char *literal_text(Arena *arena, uint64_t bits)
{
    double number = double_of_bits(bits);
    const char *text = "";
    for (int digits = 6; digits <= 17 && (!*text || strtod(text, NULL) != number); digits++)
        text = arena_format(arena, "%.*g", digits, number);
    return strpbrk(text, ".ein") ? text : arena_format(arena, "%s.0", text);
}

// The constant that an operation combines with a promoted value, as text; or NULL. The compiler has its own forms of
// `1.0 / x` and `2.0 * x`.
static const char *promoting_constant(const Advisor *advisor, const Value *value)
{
    const char *constant = NULL;
    bool has_promoted = false;
    if (value->operation.op == OP_RECIPROCAL) constant = "1.0";
    if (value->operation.op == OP_ADD && value->arguments[0] == value->arguments[1]) constant = "2.0";
    for (uint32_t i = 0; i < value->argument_count; i++) {
        const Value *argument = ssa_argument(advisor->ssa, value, i);
        has_promoted |= is_conversion(argument, TYPE_F64) && type_bits(argument->operation.from) <= 32;
        if (argument->kind == VALUE_CONSTANT && !constant) constant = literal_text(advisor->arena, argument->constant);
    }
    return has_promoted ? constant : NULL;
}

static void advise(Advisor *advisor)
{
    const Ssa *ssa = advisor->ssa;
    bool *is_chosen = ARENA_NEW(advisor->arena, bool, ssa->values.count);
    bool *is_rounded = ARENA_NEW(advisor->arena, bool, ssa->values.count);
    mark_choices(advisor, is_chosen);
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (value->kind != VALUE_PURE || value->operation.from != TYPE_F64) continue;
        bool narrows = value->operation.op == OP_CONVERT && type_is_float(value->operation.type) && value->bits < 64;
        is_rounded[v] = narrows || value->operation.op == OP_COMPARE;
    }
    advisor_spread(advisor, is_rounded, SPREAD_TO_SOURCES, is_part_of_result);
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (!computes_with_doubles(value) || is_chosen[v] || !is_rounded[v]) continue;
        const char *constant = promoting_constant(advisor, value);
        if (!constant) continue;
        advisor_note(advisor, RULE_ACCIDENTAL_FP64, instruction_location(value->shown_at),
                     "a double constant makes float arithmetic double",
                     "the operands are converted to double and the result is not kept as one; most GPUs do either\n"
                     "many times slower than float arithmetic",
                     arena_format(advisor->arena, "make the constants floats, such as %sf for %s", constant, constant));
    }
}

const RuleDefinition ACCIDENTAL_FP64 = {
    .name = "accidental-fp64",
    .summary = "A double constant makes float arithmetic double",
    .cause = "0.1 is a double, so the float that meets it is converted, computed with as a\n"
             "double, and converted back. Most GPUs do each of these many times slower than\n"
             "float arithmetic. The repair changes the result's last bits.\n",
    .example = "    x[i] = x[i] * 0.1 + 0.3;\n",
    .repair = "    x[i] = x[i] * 0.1f + 0.3f;\n",
    .advise = advise,
    .advice_order = 2,
};
