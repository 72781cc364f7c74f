#include "opt/tune/methods.h"

#include "base/strings.h"

enum { LOOP_TRIPS = 8, ACCESS_COST = 4, UNROLLING_COST = 8, RECIPROCAL_COST = 7 };

static bool all_fit(const Range *ranges, uint32_t count, bool is_signed)
{
    for (uint32_t i = 0; i < count; i++)
        if (!modular_fits(ranges[i], is_signed)) return false;
    return true;
}

static Method method_for_division(const Ranges *ranges, const Traced *traced, const Range *sources)
{
    unsigned bits = traced->integer.bits;
    bool is_signed = traced->integer.kind == 's';
    Range dividend = modular_read(sources[0], bits, is_signed), divisor = modular_read(sources[1], bits, is_signed);
    Method method = {.is_large = dividend.high > INT32_MAX, .is_signed = dividend.low < 0};
    Range type = range_of_type(32, method.is_signed);
    if (bits < 32 || !range_contains(type, dividend) || !range_contains(type, divisor) || divisor.low < 1)
        return (Method){METHOD_KEEP, false, false, false};
    // The assembler divides well by a constant, but does not know when a dividend is small.
    bool is_cheaper = range_is_constant(divisor) ? !method.is_signed && !method.is_large
                                                 : node_at(&ranges->trace->nodes, traced->operands[2])->is_uniform;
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
    Method method = {.is_signed = is_wide ? statement.kind == 's' : !all_fit(sources, 2, false)};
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
    bool is_right = statement.op == OP_SHR ? !method.is_signed || statement.kind == 's' : statement.op != OP_ABS;
    method.kind = is_right ? METHOD_NARROW : METHOD_KEEP;
    method.is_signed &= statement.kind == 's';
    return method;
}

Method method_for(const Ranges *ranges, uint32_t statement)
{
    const Traced *traced = &ranges->trace->statements[statement];
    IntegerStatement integer = traced->integer;
    Method method = {METHOD_KEEP, false, false, false};
    if (integer.op == OP_UNKNOWN) return method;
    Range result = operand_range(ranges, statement, 0), sources[2] = {0};
    bool divides = integer.op == OP_DIV || integer.op == OP_REM;
    if (range_is_constant(result)) return (Method){.kind = METHOD_FOLD};
    if (integer.bits < 64 && integer.result_bits < 64 && !divides) return method;
    for (uint32_t i = 0; i < COUNT_OF(sources) && traced->operands[i + 1] != NO_INDEX; i++)
        sources[i] = operand_range(ranges, statement, i + 1);
    bool fits = integer.result_bits < 64 || modular_fits(result, false) || modular_fits(result, true);
    switch (integer.op) {
    case OP_DIV:
    case OP_REM: return fits ? method_for_division(ranges, traced, sources) : method;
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
    const Flow *flow = &ranges->trace->flow;
    double weight = ranges->is_live[block] && !ranges->trace->blocks[block].is_bypassed;
    // What is left over from an unrolled loop runs about once.
    for (uint32_t loop = flow_block(flow, block)->loop; loop != NO_INDEX; loop = flow_block(flow, loop)->outer_loop)
        weight *= ranges->repeats[loop] >= 0 && ranges->repeats[loop] < LOOP_TRIPS / 2 ? 1 : LOOP_TRIPS;
    return weight;
}

static double cost_of_division(const Ranges *ranges, uint32_t statement, Method method)
{
    IntegerStatement integer = ranges->trace->statements[statement].integer;
    bool is_constant = range_is_constant(operand_range(ranges, statement, 2));
    if (method.kind == METHOD_DIVIDE) return is_constant ? 2 : 4 + 2 * method.is_large + 3 * method.is_signed;
    if (method.kind == METHOD_KEEP && integer.bits == 64) return 24;
    bool is_signed = method.kind == METHOD_KEEP ? integer.kind == 's' : method.is_signed;
    return is_constant ? 4 : is_signed ? 15 : 10;
}

// The assembler unrolls such a loop only if its counter has 32 bits.
static bool ends_counted_loop(const Ranges *ranges, uint32_t statement)
{
    const Trace *trace = ranges->trace;
    uint32_t block = trace->flow.block_of[statement];
    return flow_block(&trace->flow, block)->successors[JUMPS] == block && ranges->countdowns[block].step &&
           trace->blocks[block].condition == trace->statements[statement].operands[0];
}

static double cost_of_integer(const Ranges *ranges, uint32_t statement, Method method)
{
    const Trace *trace = ranges->trace;
    const Traced *traced = &trace->statements[statement];
    bool is_long = traced->integer.bits == 64 && method.kind == METHOD_KEEP;
    if (method.kind == METHOD_FOLD) return 0;
    switch (traced->integer.op) {
    case OP_MOV:
    case OP_CONVERT: return 0;
    case OP_DIV:
    case OP_REM: return cost_of_division(ranges, statement, method);
    case OP_MUL_HIGH: return is_long ? 8 : 2;
    case OP_COMPARE: return is_long ? 2 + UNROLLING_COST * ends_counted_loop(ranges, statement) : 1;
    case OP_ADD: // goes into the multiplication before it
        for (int i = 1; i <= 2; i++) {
            const Node *source = node_at(&trace->nodes, traced->operands[i]);
            if (node_is(source, OP_MUL) && !source->is_uniform) return 0;
        }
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

static double cost_of_other(const Ranges *ranges, uint32_t statement)
{
    static const char *const FREE[] = {"mov", "cvta", "ld.param", "ret", NULL};
    const PtxInstruction *instruction = trace_instruction(ranges->trace, statement);
    uint32_t block = ranges->trace->flow.block_of[statement];
    if (statement == flow_block(&ranges->trace->flow, block)->branch)
        return 3 * (ranges->takes[block][FALLS_THROUGH] && ranges->takes[block][JUMPS]); // threads must meet again
    if (opcode_is_among(instruction, FREE) || string_ends_with(instruction->mnemonic, ".pred")) return 0;
    return trace_address(ranges->trace, statement) == NO_INDEX ? 1 : ACCESS_COST;
}

// The assembler takes what is uniform out of loops.
static double cost_of_block(const Ranges *ranges, uint32_t index, double weight)
{
    const Trace *trace = ranges->trace;
    double cost = 0;
    for (uint32_t i = flow_block(&trace->flow, index)->first; i < flow_block(&trace->flow, index)->end; i++) {
        const Traced *traced = &trace->statements[i];
        if (traced->integer.op == OP_UNKNOWN) {
            cost += trace_instruction(trace, i) ? weight * cost_of_other(ranges, i) : 0;
            continue;
        }
        const Node *result = node_at(&trace->nodes, traced->operands[0]);
        cost += (result->is_uniform ? 1 : weight) * cost_of_integer(ranges, i, method_for(ranges, i));
        if ((traced->integer.op == OP_DIV || traced->integer.op == OP_REM) &&
            !range_is_constant(operand_range(ranges, i, 2)))
            cost += RECIPROCAL_COST;
    }
    return cost;
}

double estimate_cost(const Ranges *ranges)
{
    double cost = 0;
    for (uint32_t i = 0; i < ranges->trace->flow.blocks.count; i++) {
        double weight = block_weight(ranges, i);
        if (weight > 0) cost += cost_of_block(ranges, i, weight);
    }
    return cost;
}
