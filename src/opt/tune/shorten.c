#include "opt/tune/shorten.h"

#include "base/strings.h"
#include "opt/tune/halves.h"
#include "opt/tune/meaning.h"
#include "opt/tune/methods.h"
#include "opt/tune/reciprocal.h"
#include "opt/tune/uniform.h"

typedef struct {
    uint32_t node;
    uint32_t block, statement; // it is computed just before that one
    Reciprocal reciprocal;
} Divisor;

// Registers that hold more of a node than its own statement was asked for.
typedef struct {
    PtxOperand remainder; // of a quotient
    PtxOperand sides[2];  // of a sum that is zero when these two are equal
} Extra;

typedef struct {
    Editor editor;
    const Trace *trace;
    const Ranges *ranges;
    Conditions conditions;
    Halves halves;
    LIST(Divisor) divisors;
    Extra *extras;      // for each node
    bool *feeds_floats; // likewise
    Shortened result;
} Shortener;

static const Traced *current(const Shortener *shortener)
{
    return &shortener->trace->statements[editor_position(&shortener->editor)];
}

// The assembler would compute with a float that became a constant, and not always as the GPU does. So a known value
// that leads to any unknown statement is computed as it was.
static void find_float_sources(Shortener *shortener)
{
    const Trace *trace = shortener->trace;
    bool *marks = shortener->feeds_floats = ARENA_NEW(shortener->editor.arena, bool, trace->nodes.all.count);
    for (uint32_t i = 0; i < trace->body.count; i++) {
        const PtxInstruction *instruction = trace_instruction(trace, i);
        if (!instruction || trace->statements[i].integer.op != OP_UNKNOWN || trace_address(trace, i) != NO_INDEX ||
            string_ends_with(instruction->mnemonic, ".pred"))
            continue;
        for (uint32_t k = 1; k < TRACED_OPERANDS; k++)
            if (trace->statements[i].operands[k] != NO_INDEX) marks[trace->statements[i].operands[k]] = true;
    }
    for (uint32_t i = trace->nodes.all.count; i-- > 0;) {
        const Node *node = node_at(&trace->nodes, i);
        marks[i] &= node->kind != NODE_CONSTANT;
        shortener->result.reveals_constants |=
            marks[i] && i < shortener->ranges->count && range_is_constant(shortener->ranges->of[i]);
        for (unsigned k = 0; marks[i] && k < COUNT_OF(node->arguments) && node->arguments[k] != NO_INDEX; k++)
            marks[node->arguments[k]] = true;
    }
}

static Divisor *divisor_of(Shortener *shortener, uint32_t statement)
{
    const Nodes *nodes = &shortener->trace->nodes;
    uint32_t node = shortener->trace->statements[statement].operands[2];
    if (node_is(node_at(nodes, node), OP_NARROW)) node = node_at(nodes, node)->arguments[0];
    for (uint32_t i = 0; i < shortener->divisors.count; i++)
        if (shortener->divisors.items[i].node == node) return &shortener->divisors.items[i];
    Editor *editor = &shortener->editor;
    LIST_PUSH(editor->arena, shortener->divisors,
              (Divisor){node,
                        shortener->trace->flow.block_of[statement],
                        statement,
                        {editor_temporary(editor, 32), editor_temporary(editor, 32), editor_temporary(editor, 32)}});
    return &shortener->divisors.items[shortener->divisors.count - 1];
}

// Each reciprocal is computed once, outside all loops, and as late as it can be.
static void place_divisors(Shortener *shortener)
{
    const Flow *flow = &shortener->trace->flow;
    for (uint32_t i = 0; i < shortener->trace->body.count; i++) {
        if (!statement_is_live(shortener->ranges, i) || method_for(shortener->ranges, i).kind != METHOD_DIVIDE ||
            range_is_constant(operand_range(shortener->ranges, i, 2)))
            continue;
        Divisor *divisor = divisor_of(shortener, i);
        while (!flow_dominates(flow, divisor->block, flow->block_of[i]) ||
               flow_block(flow, divisor->block)->loop != NO_INDEX) {
            divisor->block = flow_block(flow, divisor->block)->dominator;
            const BasicBlock *block = flow_block(flow, divisor->block);
            divisor->statement = block->branch != NO_INDEX ? block->branch : block->end;
        }
        if (divisor->block == flow->block_of[i] && i < divisor->statement) divisor->statement = i;
    }
}

static void emit_reciprocals(Shortener *shortener, uint32_t block, uint32_t statement)
{
    Editor *editor = &shortener->editor;
    Emitter emitter = {editor, shortener->trace, shortener->conditions, {0}};
    for (const Divisor *at = shortener->divisors.items; at < shortener->divisors.items + shortener->divisors.count;
         at++) {
        if (at->block != block || at->statement != statement) continue;
        const PtxStatement *before = editor->current;
        editor->current = editor->source.items; // they stand for no statement of the original
        Reciprocal found = reciprocal_emit(editor, uniform_emit_word(&emitter, at->node));
        EMIT(editor, "mov.b32", at->reciprocal.divisor, found.divisor);
        EMIT(editor, "mov.b32", at->reciprocal.negated, found.negated);
        EMIT(editor, "mov.b32", at->reciprocal.multiplier, found.multiplier);
        editor->current = before;
    }
}

// What the current statement leaves for others. Only the first to compute a node is sure to run before all its uses.
static Extra *own_extra(const Shortener *shortener)
{
    uint32_t node = current(shortener)->operands[0];
    const Node *result = node_at(&shortener->trace->nodes, node);
    return !result->is_uniform && result->statement == editor_position(&shortener->editor) ? &shortener->extras[node]
                                                                                           : NULL;
}

static void divide(Shortener *shortener, Method method)
{
    uint32_t statement = editor_position(&shortener->editor);
    Range divisor = operand_range(shortener->ranges, statement, 2);
    Reciprocal reciprocal = range_is_constant(divisor) ? (Reciprocal){.divisor = integer_operand((uint64_t)divisor.low)}
                                                       : divisor_of(shortener, statement)->reciprocal;
    DividendKind kind = method.is_signed ? DIVIDEND_SIGNED : method.is_large ? DIVIDEND_UNSIGNED : DIVIDEND_NATURAL;
    bool is_quotient = current(shortener)->integer.op == OP_DIV;
    Divided divided =
        reciprocal_divide(&shortener->editor, reciprocal, halves_low(&shortener->halves, 1), kind, is_quotient);

    halves_set_low(&shortener->halves, is_quotient ? divided.quotient : divided.remainder);
    if (is_quotient && own_extra(shortener)) own_extra(shortener)->remainder = divided.remainder;
    shortener->result.divisions++;
}

static bool reuse_remainder(Shortener *shortener)
{
    const Node *result = node_at(&shortener->trace->nodes, current(shortener)->operands[0]);
    if (!node_is(result, OP_REM) || result->operation.mode != DIVISION_IMPLIED) return false;
    PtxOperand remainder = shortener->extras[result->arguments[2]].remainder;
    Range range = operand_range(shortener->ranges, editor_position(&shortener->editor), 0);
    if (!remainder.name || (result->bits == 64 && !modular_fits(range, false) && !modular_fits(range, true)))
        return false;
    halves_set_low(&shortener->halves, remainder);
    return true;
}

static void multiply_wide(Shortener *shortener, Method method, PtxOperand a, PtxOperand b)
{
    Editor *editor = &shortener->editor;
    IntegerStatement integer = current(shortener)->integer;
    const PtxOperand *result = editor->current->instruction.operands;
    char kind = method.is_signed ? 's' : 'u';
    if (integer.op == OP_SHL) b = integer_operand(UINT64_C(1) << b.value);
    if (integer.sources == 3)
        EMIT(editor, arena_format(editor->arena, "mad.wide.%c32", kind), *result, a, b,
             halves_whole(&shortener->halves, 3));
    else
        EMIT(editor, arena_format(editor->arena, "mul.wide.%c32", kind), *result, a, b);
}

// With n below 2^32, the high half of n * (2^32 * h + l) is that of n * h + (n * l >> 32), in 32-bit halves.
static void multiply_high(Shortener *shortener)
{
    Editor *editor = &shortener->editor;
    uint64_t constant = halves_whole(&shortener->halves, 2).value;
    PtxOperand factor = halves_low(&shortener->halves, 1), carried = editor_temporary(editor, 64),
               sum = editor_temporary(editor, 64);
    EMIT(editor, "cvt.u64.u32", carried,
         COMPUTE_WORD(editor, "mul.hi.u32", factor, integer_operand((uint32_t)constant)));
    EMIT(editor, "mad.wide.u32", sum, factor, integer_operand(constant >> 32), carried);
    EMIT(editor, "shr.u64", sum, sum, integer_operand(32));
    PtxOperand high = COMPUTE_WORD(editor, "cvt.u32.u64", sum);
    bool is_negative = current(shortener)->integer.kind == 's' && constant >> 63;
    halves_set_low(&shortener->halves, is_negative ? COMPUTE_WORD(editor, "sub.s32", high, factor) : high);
}

// A 64-bit loop often ends when its counter plus a uniform value is zero. The assembler unrolls a 32-bit loop only if
// the counter itself is compared, so such a sum is also kept as the two sides of an equation.
static void keep_sides(Shortener *shortener, const PtxOperand *operands)
{
    const Trace *trace = shortener->trace;
    const uint32_t *nodes = current(shortener)->operands;
    const Node *first = node_at(&trace->nodes, nodes[1]), *second = node_at(&trace->nodes, nodes[2]);
    Extra *extra = own_extra(shortener);
    if (!extra || first->is_uniform == second->is_uniform || operands[1 + second->is_uniform].kind == PTX_INTEGER ||
        flow_block(&trace->flow, node_at(&trace->nodes, nodes[0])->block)->loop == NO_INDEX)
        return;
    extra->sides[0] = COMPUTE_WORD(&shortener->editor, "mov.b32", operands[1 + first->is_uniform]);
    extra->sides[1] = COMPUTE_WORD(&shortener->editor, "neg.s32", operands[1 + second->is_uniform]);
}

static void compare_narrow(Shortener *shortener, const char *mnemonic, const PtxOperand *operands)
{
    const PtxOperand *sides = shortener->extras[current(shortener)->operands[1]].sides;
    bool tests_zero = (string_after(mnemonic, "setp.eq.") || string_after(mnemonic, "setp.ne.")) &&
                      operands[2].kind == PTX_INTEGER && !operands[2].value;
    if (!tests_zero || !sides->name) sides = operands + 1;
    EMIT(&shortener->editor, mnemonic, shortener->editor.current->instruction.operands[0], sides[0], sides[1]);
}

static const char *narrow_mnemonic(Arena *arena, IntegerStatement integer, Method method)
{
    if (integer.op == OP_MUL_WIDE || integer.op == OP_MAD_WIDE)
        return integer.op == OP_MUL_WIDE ? "mul.lo.s32" : "mad.lo.s32";
    if (integer.op == OP_CONVERT && integer.bits < 32)
        return arena_format(arena, "cvt.%c32.%c%u", integer.kind, integer.kind, integer.bits);
    if (integer.op == OP_CONVERT && integer.result_bits < 32) return integer_mnemonic(arena, integer, 32);
    if (integer.op == OP_CONVERT) return "mov.b32";
    if (!integer_is_modular(integer) && integer.kind != 'b') integer.kind = method.is_signed ? 's' : 'u';
    return integer_mnemonic(arena, integer, 32);
}

static void narrow(Shortener *shortener, const PtxInstruction *instruction, Method method)
{
    Editor *editor = &shortener->editor;
    IntegerStatement integer = current(shortener)->integer;
    const char *mnemonic = narrow_mnemonic(editor->arena, integer, method);
    bool is_short = integer.result_bits < 32;
    PtxOperand operands[TRACED_OPERANDS] = {is_short ? instruction->operands[0] : editor_temporary(editor, 32)};
    for (uint32_t i = 1; i < instruction->operand_count; i++) operands[i] = halves_low(&shortener->halves, i);
    if (integer.op == OP_COMPARE) {
        compare_narrow(shortener, mnemonic, operands);
        return;
    }
    if (integer.op == OP_ADD) keep_sides(shortener, operands);
    editor_add(editor, mnemonic, operands, instruction->operand_count);
    // A byte offset is best kept whole too, since the machine multiplies and adds it to a pointer in one step.
    Half *half = half_of(&shortener->halves, instruction->operands);
    if (method.factors_fit && half && half->writes == 1 && integer.sources < 3) {
        multiply_wide(shortener, method, operands[1], operands[2]);
        half->is_whole = true;
    }
    if (!is_short) halves_set_low(&shortener->halves, operands[0]);
}

static void fold(Shortener *shortener, const PtxOperand *result)
{
    Editor *editor = &shortener->editor;
    unsigned bits = current(shortener)->integer.result_bits;
    uint64_t value = (uint64_t)operand_range(shortener->ranges, editor_position(editor), 0).low;
    if (half_of(&shortener->halves, result))
        halves_set_low(&shortener->halves, integer_operand((uint64_t)sign_extend(value, 32)));
    else
        EMIT(editor, bits == 1 ? "mov.pred" : arena_format(editor->arena, "mov.b%u", bits), *result,
             integer_operand(bits == 1 ? value & 1 : value));
}

static void keep_with_constants(Shortener *shortener, const PtxInstruction *instruction)
{
    PtxOperand operands[TRACED_OPERANDS] = {instruction->operands[0]};
    for (uint32_t i = 1; i < instruction->operand_count; i++) operands[i] = halves_whole(&shortener->halves, i);
    editor_add(&shortener->editor, instruction->mnemonic, operands, instruction->operand_count);
    halves_read_back(&shortener->halves, instruction->operands);
}

static void rewrite_integer(Shortener *shortener, const PtxInstruction *instruction)
{
    Method method = method_for(shortener->ranges, editor_position(&shortener->editor));
    IntegerStatement integer = current(shortener)->integer;
    bool is_arithmetic = integer.op != OP_MOV && integer.op != OP_CONVERT;
    shortener->result.narrowed += integer.bits == 64 && is_arithmetic && method.kind != METHOD_KEEP;
    if (method.kind != METHOD_FOLD && reuse_remainder(shortener)) return;
    switch (method.kind) {
    case METHOD_KEEP: keep_with_constants(shortener, instruction); break;
    case METHOD_FOLD: fold(shortener, instruction->operands); break;
    case METHOD_NARROW: narrow(shortener, instruction, method); break;
    case METHOD_MULTIPLY_HIGH: multiply_high(shortener); break;
    case METHOD_DIVIDE: divide(shortener, method); break;
    case METHOD_MULTIPLY_WIDE: {
        PtxOperand first = halves_low(&shortener->halves, 1);
        multiply_wide(shortener, method, first, halves_low(&shortener->halves, 2));
    }
    }
}

static bool must_stay(const Shortener *shortener)
{
    const Traced *traced = current(shortener);
    if (traced->integer.op == OP_UNKNOWN) return true;
    return shortener->feeds_floats[traced->operands[0]] &&
           range_is_constant(operand_range(shortener->ranges, editor_position(&shortener->editor), 0));
}

static void rewrite_statement(Shortener *shortener, uint32_t block, uint32_t index)
{
    Editor *editor = &shortener->editor;
    const PtxStatement *statement = editor->current = &editor->source.items[index];
    const BasicBlock *basic = flow_block(&shortener->trace->flow, block);
    const bool *takes = shortener->ranges->takes[block];
    if (!shortener->ranges->is_live[block]) {
        bool is_pragma = statement->kind == PTX_DIRECTIVE && string_equals(statement->directive->name, "pragma");
        if (statement->kind != PTX_INSTRUCTION && !is_pragma) editor_keep(editor);
    } else if (statement->kind != PTX_INSTRUCTION) {
        editor_keep(editor);
    } else if (index == basic->branch && block_is_conditional(basic) && takes[FALLS_THROUGH] != takes[JUMPS]) {
        if (takes[JUMPS]) EMIT(editor, "bra.uni", statement->instruction.operands[0]);
    } else if (must_stay(shortener)) {
        shortener->result.positions[index] = halves_keep(&shortener->halves);
    } else {
        rewrite_integer(shortener, &statement->instruction);
    }
}

Shortened shorten(Arena *arena, const Ranges *ranges, Conditions conditions)
{
    const Trace *trace = ranges->trace;
    Shortener shortener = {.editor = {.arena = arena, .tag = "fast", .source = trace->body},
                           .trace = trace,
                           .ranges = ranges,
                           .conditions = conditions,
                           .extras = ARENA_NEW(arena, Extra, trace->nodes.all.count),
                           .result.positions = ARENA_NEW(arena, uint32_t, trace->body.count)};
    shortener.halves = halves_create(&shortener.editor, ranges);
    find_float_sources(&shortener);
    place_divisors(&shortener);
    for (uint32_t block = 0; block < trace->flow.blocks.count; block++) {
        const BasicBlock *basic = flow_block(&trace->flow, block);
        for (uint32_t i = basic->first; i < basic->end; i++) {
            emit_reciprocals(&shortener, block, i);
            rewrite_statement(&shortener, block, i);
        }
        emit_reciprocals(&shortener, block, basic->end);
    }
    shortener.result.body = editor_finish(&shortener.editor);
    for (uint32_t i = 0; i < trace->body.count; i++)
        shortener.result.positions[i] += shortener.result.body.count - shortener.editor.edited.count;
    return shortener.result;
}
