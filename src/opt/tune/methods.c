#include "opt/tune/methods.h"

// Trip counts are seldom known, so a loop is taken to run this often.
enum { LOOP_TRIPS = 8 };
// In machine instructions. A branch that splits a warp costs what it takes for the threads to meet again.
enum { ACCESS_COST = 4, DIVERGENCE_COST = 3, UNROLLING_COST = 8, RECIPROCAL_COST = 7 };

static bool all_fit(const Range *ranges, uint32_t count, bool is_signed)
{
    for (uint32_t i = 0; i < count; i++)
        if (!modular_fits(ranges[i], is_signed)) return false;
    return true;
}

static Method method_for_division(const Ranges *ranges, const StatementValues *known, const Range *sources)
{
    unsigned bits = known->integer.bits;
    bool is_signed = integer_is_signed(known->integer);
    Range dividend = modular_read(sources[0], bits, is_signed), divisor = modular_read(sources[1], bits, is_signed);
    Method method = {.is_large = dividend.high > INT32_MAX, .is_signed = dividend.low < 0};
    Range type = range_of_type(32, method.is_signed);
    if (bits < 32 || !range_contains(type, dividend) || !range_contains(type, divisor) || divisor.low < 1)
        return (Method){METHOD_KEEP, false, false, false};
    // The assembler divides well by a constant, but does not know when a dividend is small.
    bool is_cheaper = range_is_constant(divisor) ? !method.is_signed && !method.is_large
                                                 : is_uniform(&ranges->form->values, known->operands[2]);
    method.kind = is_cheaper && divisor.high <= INT32_MAX       ? METHOD_DIVIDE
                  : bits == 64 || is_signed != method.is_signed ? METHOD_NARROW
                                                                : METHOD_KEEP;
    return method;
}

static Method method_for_product(IntegerStatement statement, Range result, Range *sources)
{
    if (statement.op == OP_SHL) {
        bool is_small = range_is_constant(sources[1]) && sources[1].low >= 0 && sources[1].low < 31;
        sources[1] = is_small ? range_of_constant(0) : RANGE_ALL;
    }
    bool is_wide = statement.bits == 32;
    Method method = {.is_signed = is_wide ? integer_is_signed(statement) : !all_fit(sources, 2, false)};
    method.factors_fit = is_wide || all_fit(sources, 2, method.is_signed);
    if (modular_fits(result, false) || modular_fits(result, true))
        method.kind = METHOD_NARROW;
    else if (method.factors_fit && !is_wide)
        method.kind = METHOD_MULTIPLY_WIDE;
    return method;
}

// For the operations in which high bits can change low ones.
static Method method_for_reading(IntegerStatement statement, const Range *sources)
{
    Method method = {.is_signed = !all_fit(sources, statement.sources, false)};
    if (!all_fit(sources, statement.sources, method.is_signed)) return method;
    // Extending signs keeps the unsigned order of two numbers, but does not keep what shifts in.
    bool is_right = statement.op == OP_SHR ? !method.is_signed || integer_is_signed(statement) : statement.op != OP_ABS;
    method.kind = is_right ? METHOD_NARROW : METHOD_KEEP;
    method.is_signed &= integer_is_signed(statement);
    return method;
}

Method method_for(const Ranges *ranges, uint32_t statement)
{
    const StatementValues *known = &ranges->form->statements[statement];
    IntegerStatement integer = known->integer;
    Method method = {METHOD_KEEP, false, false, false};
    if (integer.op == OP_UNKNOWN) return method;
    Range result = operand_range(ranges, statement, 0), sources[2] = {0};
    bool divides = op_divides(integer.op);
    if (range_is_constant(result)) return (Method){.kind = METHOD_FOLD};
    if (integer.bits < 64 && integer.result_bits < 64 && !divides) return method;
    for (uint32_t i = 0; i < COUNT_OF(sources) && known->operands[i + 1] != NO_INDEX; i++)
        sources[i] = operand_range(ranges, statement, i + 1);
    bool fits = integer.result_bits < 64 || modular_fits(result, false) || modular_fits(result, true);
    switch (integer.op) {
    case OP_DIV:
    case OP_REM: return fits ? method_for_division(ranges, known, sources) : method;
    case OP_MUL:
    case OP_MAD:
    case OP_SHL:
    case OP_MUL_WIDE:
    case OP_MAD_WIDE: return method_for_product(integer, result, sources);
    case OP_MUL_HIGH:
        if (fits && modular_fits(sources[0], false) && range_is_constant(sources[1]))
            method.kind = METHOD_MULTIPLY_HIGH;
        return method;
    default:
        if (fits && (integer_is_modular(integer) || integer.op == OP_CONVERT)) method.kind = METHOD_NARROW;
        return fits && method.kind == METHOD_KEEP ? method_for_reading(integer, sources) : method;
    }
}

double block_weight(const Ranges *ranges, uint32_t block)
{
    const Ssa *ssa = &ranges->form->ssa;
    double weight = ranges->is_live[block] && !ssa_block(ssa, block)->is_bypassed;
    // What is left over from an unrolled loop runs about once.
    for (uint32_t loop = ssa_block(ssa, block)->loop; loop != NO_INDEX; loop = ssa_block(ssa, loop)->outer_loop)
        weight *= ranges->repeats[loop] >= 0 && ranges->repeats[loop] < LOOP_TRIPS / 2 ? 1 : LOOP_TRIPS;
    return weight;
}

static double cost_of_division(const Ranges *ranges, uint32_t statement, Method method)
{
    IntegerStatement integer = ranges->form->statements[statement].integer;
    bool is_constant = range_is_constant(operand_range(ranges, statement, 2));
    if (method.kind == METHOD_DIVIDE) return is_constant ? 2 : 4 + 2 * method.is_large + 3 * method.is_signed;
    if (method.kind == METHOD_KEEP && integer.bits == 64) return 24;
    bool is_signed = method.kind == METHOD_KEEP ? integer_is_signed(integer) : method.is_signed;
    return is_constant ? 4 : is_signed ? 15 : 10;
}

// The assembler unrolls such a loop only if its counter has 32 bits.
static bool ends_counted_loop(const Ranges *ranges, uint32_t statement)
{
    const KernelForm *form = ranges->form;
    uint32_t block = form->statements[statement].block;
    return block_loops_alone(&form->ssa, block) && ranges->countdowns[block].step &&
           ssa_block(&form->ssa, block)->condition == form->statements[statement].operands[0];
}

static double cost_of_integer(const Ranges *ranges, uint32_t statement, Method method)
{
    const KernelForm *form = ranges->form;
    const StatementValues *known = &form->statements[statement];
    bool is_long = known->integer.bits == 64 && method.kind == METHOD_KEEP;
    if (method.kind == METHOD_FOLD) return 0;
    switch (known->integer.op) {
    case OP_MOV:
    case OP_CONVERT: return 0;
    case OP_DIV:
    case OP_REM: return cost_of_division(ranges, statement, method);
    case OP_MUL_HIGH: return is_long ? 8 : 2;
    case OP_COMPARE: return is_long ? 2 + UNROLLING_COST * ends_counted_loop(ranges, statement) : 1;
    case OP_ADD: // goes into the multiplication before it
        for (int i = 1; i <= 2; i++)
            if (value_is(value_at(&form->values, known->operands[i]), OP_MUL) &&
                !is_uniform(&form->values, known->operands[i]))
                return 0;
        break;
    case OP_MUL:
    case OP_MAD:
        if (!is_long) return method.kind == METHOD_MULTIPLY_WIDE ? 1.25 : 1;
        return 4 - modular_fits(operand_range(ranges, statement, 1), false) -
               modular_fits(operand_range(ranges, statement, 2), false);
    default: break;
    }
    return is_long ? 2 : 1;
}

// The assembler folds these into the instructions that use them.
static bool is_free(const Mnemonic *mnemonic)
{
    Op op = mnemonic->op;
    return op == OP_MOV || op == OP_TO_GENERIC || op == OP_FROM_GENERIC || op == OP_RETURN ||
           (op == OP_LOAD && mnemonic->traits & TRAIT_PARAMETER) || mnemonic->operation.from == TYPE_PRED;
}

static double cost_of_other(const Ranges *ranges, const StatementValues *known)
{
    if (known->mnemonic->op == OP_BRANCH) return goes_both_ways(ranges, known->block) ? DIVERGENCE_COST : 0;
    if (is_free(known->mnemonic)) return 0;
    return known->address == NO_INDEX ? 1 : ACCESS_COST;
}

static double cost_of_statement(const Ranges *ranges, uint32_t statement, double weight)
{
    const StatementValues *known = &ranges->form->statements[statement];
    if (known->integer.op == OP_UNKNOWN) return weight * cost_of_other(ranges, known);
    // The assembler takes what is uniform out of loops, as `tune` does a divisor's reciprocal.
    if (is_uniform(&ranges->form->values, known->operands[0])) weight = 1;
    bool needs_reciprocal = op_divides(known->integer.op) && !range_is_constant(operand_range(ranges, statement, 2));
    return weight * cost_of_integer(ranges, statement, method_for(ranges, statement)) +
           (needs_reciprocal ? RECIPROCAL_COST : 0);
}

double estimate_cost(const Ranges *ranges)
{
    double cost = 0;
    for (uint32_t i = 0; i < ranges->form->body.count; i++) {
        if (!form_instruction(ranges->form, i) || !statement_is_live(ranges, i)) continue;
        double weight = block_weight(ranges, ranges->form->statements[i].block);
        if (weight > 0) cost += cost_of_statement(ranges, i, weight);
    }
    return cost;
}
