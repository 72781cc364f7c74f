// emulated-int64: an index comes from a 64-bit division by a variable. Other 64-bit operations take two to four
// instructions and are the price of a correct index; a division takes a hundred.
#include "check/rules/advice.h"

// A quotient and its remainder share one division.
#define NARROWING "where both operands are below 2^32, divide them as uint32_t, in every / and % of the two"

enum { LARGEST_UNROLLING = 32, MOST_ADJUSTMENTS = 3 };

static bool is_computed_from(const Ssa *ssa, const Value *value, uint32_t argument)
{
    return (value->kind == VALUE_PURE || value->kind == VALUE_PHI) && ssa_argument(ssa, value, argument)->bits > 1;
}

// To unroll a loop the compiler divides for its trip count, and takes that modulo a small power of two.
static void unmark_trip_count(const Ssa *ssa, const Value *value, bool *is_marked)
{
    uint64_t mask;
    if (!value_is_with_constant(ssa, value, OP_AND, &mask) || mask >= LARGEST_UNROLLING) return;
    for (int i = 0; i < MOST_ADJUSTMENTS; i++) {
        for (uint32_t k = 0; k < value->argument_count; k++) {
            const Value *argument = ssa_argument(ssa, value, k);
            if (value_is(argument, OP_DIV) && !type_is_signed(argument->operation.type))
                is_marked[value->arguments[k]] = false;
        }
        value = ssa_argument(ssa, value, 0);
        if (!value_is(value, OP_ADD) && !value_is(value, OP_NARROW)) return;
    }
}

static void advise(Advisor *advisor)
{
    const Ssa *ssa = advisor->ssa;
    DivisionList divisions = divisions_find(advisor->arena, advisor->view, advisor->finder);
    if (!divisions.count) return;
    bool *reaches_address = ARENA_NEW(advisor->arena, bool, ssa->values.count);
    const bool *varies = advisor_find_varying(advisor);
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (value->kind == VALUE_ACCESS) reaches_address[value->arguments[0]] = true;
    }
    advisor_spread(advisor, reaches_address, SPREAD_TO_SOURCES, is_computed_from);
    for (uint32_t v = 0; v < ssa->values.count; v++) unmark_trip_count(ssa, ssa_value(ssa, v), reaches_address);
    FOR_EACH (division, divisions) {
        const Value *value = ssa_value(ssa, division->value);
        if (!reaches_address[division->value]) continue;
        const char *message = arena_format(advisor->arena, "a 64-bit division%s%s is emulated",
                                           ssa_block(ssa, value->block)->loop != NO_INDEX ? " in a loop" : "",
                                           division->is_at_use ? ", whose result is first used here," : "");
        advisor_note(
            advisor, RULE_EMULATED_INT64, (Location){division->place, value->shown_at->ptx_line}, message,
            "no GPU has an instruction for it: it calls a long routine, which costs registers even when small\n"
            "operands get round it",
            varies[value->arguments[1]] ? NARROWING
                                        : NARROWING
                ";\nthe divisor is fixed for the launch, so the host could also turn it into a multiplier and a shift");
    }
}

const RuleDefinition EMULATED_INT64 = {
    .name = "emulated-int64",
    .summary = "An index comes from a 64-bit division",
    .cause = "No GPU divides integers in one instruction, and for 64 bits it calls a routine.\n"
             "The compiler adds a short cut for small operands, but the test and the routine's\n"
             "registers remain. `cuwidth cost` says what the kernel stands to gain.\n",
    .example = "    int64_t row = i / cols, col = i % cols;\n",
    .repair = "    // the host has checked that rows * cols <= UINT32_MAX\n"
              "    uint32_t row = (uint32_t)i / (uint32_t)cols, col = (uint32_t)i % (uint32_t)cols;\n",
    .advise = advise,
    .advice_order = 3,
};
