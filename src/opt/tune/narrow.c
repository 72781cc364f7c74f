#include "opt/tune/narrow.h"

#include "base/strings.h"
#include "opt/tune/halves.h"
#include "opt/tune/methods.h"
#include "opt/tune/reciprocal.h"
#include "opt/tune/uniform.h"

typedef struct {
    uint32_t value;
    uint32_t block, statement; // it is computed just before that one
    Reciprocal reciprocal;
} Divisor;

// Registers that hold more of a value than its own statement was asked for.
typedef struct {
    PtxOperand remainder; // of a quotient
    PtxOperand sides[2];  // of a sum that is zero when these two are equal
} Extra;

typedef struct {
    Editor editor;
    const KernelForm *form;
    const Ranges *ranges;
    Conditions conditions;
    Halves halves;
    LIST(Divisor) divisors;
    Extra *extras;      // for each value
    bool *feeds_floats; // likewise
    Narrowed result;
} Narrower;

static const StatementValues *current(const Narrower *narrower)
{
    return &narrower->form->statements[editor_position(&narrower->editor)];
}

// The assembler would compute with a float that became a constant, and not always as the GPU does. So a known value
// that leads to anything but integer arithmetic, logic or an access is computed as it was.
static void find_float_sources(Narrower *narrower)
{
    const KernelForm *form = narrower->form;
    const Function *kernel = form->program.functions;
    bool *feeds = narrower->feeds_floats = ARENA_NEW(narrower->editor.arena, bool, form->ssa.values.count);
    for (uint32_t i = 0; i < kernel->instruction_count; i++) {
        const StatementValues *known = &form->statements[kernel->instructions[i].statement];
        if (known->block == NO_INDEX || known->integer.op != OP_UNKNOWN || known->address != NO_INDEX ||
            known->mnemonic->operation.from == TYPE_PRED)
            continue;
        for (uint32_t k = 0; k < kernel->instructions[i].source_count; k++)
            feeds[form->instructions[i].sources[k]] = true;
    }
    for (uint32_t v = form->ssa.values.count; v-- > 0;) {
        const Value *value = ssa_value(&form->ssa, v);
        feeds[v] &= value->kind != VALUE_CONSTANT;
        if (!feeds[v]) continue;
        narrower->result.reveals_constants |= v < narrower->ranges->count && range_is_constant(narrower->ranges->of[v]);
        for (unsigned k = 0; value->kind == VALUE_PURE && k < value->argument_count; k++)
            feeds[value->arguments[k]] = true;
    }
}

static Divisor *divisor_of(Narrower *narrower, uint32_t statement)
{
    const Numbering *values = &narrower->form->values;
    uint32_t value = narrower->form->statements[statement].operands[2];
    if (value_is(value_at(values, value), OP_NARROW)) value = value_at(values, value)->arguments[0];
    for (uint32_t i = 0; i < narrower->divisors.count; i++)
        if (narrower->divisors.items[i].value == value) return &narrower->divisors.items[i];
    Editor *editor = &narrower->editor;
    LIST_PUSH(editor->arena, narrower->divisors,
              (Divisor){value,
                        narrower->form->statements[statement].block,
                        statement,
                        {editor_temporary(editor, 32), editor_temporary(editor, 32), editor_temporary(editor, 32)}});
    return &narrower->divisors.items[narrower->divisors.count - 1];
}

// The statement before which code can be added to the end of a block. The entry has no instruction.
static uint32_t end_of(const Block *block)
{
    const Instruction *last = block->last_instruction;
    if (!last) return 1;
    return last->statement + (block->ending == END_JUMP && last->operation.op != OP_BRANCH);
}

// Each reciprocal is computed once, outside all loops, and as late as it can be.
static void place_divisors(Narrower *narrower)
{
    const Ssa *ssa = &narrower->form->ssa;
    for (uint32_t i = 0; i < narrower->form->body.count; i++) {
        if (!statement_is_live(narrower->ranges, i) || method_for(narrower->ranges, i).kind != METHOD_DIVIDE ||
            range_is_constant(operand_range(narrower->ranges, i, 2)))
            continue;
        Divisor *divisor = divisor_of(narrower, i);
        uint32_t block = narrower->form->statements[i].block;
        while (!ssa_dominates(ssa, divisor->block, block) || ssa_block(ssa, divisor->block)->loop != NO_INDEX) {
            divisor->block = ssa_block(ssa, divisor->block)->dominator;
            divisor->statement = end_of(ssa_block(ssa, divisor->block));
        }
        if (divisor->block == block && i < divisor->statement) divisor->statement = i;
    }
}

static void emit_reciprocals(Narrower *narrower, uint32_t statement)
{
    Editor *editor = &narrower->editor;
    Emitter emitter = {editor, narrower->form, narrower->conditions, {0}};
    FOR_EACH (at, narrower->divisors) {
        if (at->statement != statement) continue;
        const PtxStatement *before = editor->current;
        editor->current = editor->source.items; // they stand for no statement of the original
        Reciprocal found = reciprocal_emit(editor, uniform_emit_word(&emitter, at->value));
        EMIT(editor, "mov.b32", at->reciprocal.divisor, found.divisor);
        EMIT(editor, "mov.b32", at->reciprocal.negated, found.negated);
        EMIT(editor, "mov.b32", at->reciprocal.multiplier, found.multiplier);
        editor->current = before;
    }
}

// What the current statement leaves for others. Only the first to compute a value is sure to run before all its uses.
static Extra *own_extra(const Narrower *narrower)
{
    uint32_t value = current(narrower)->operands[0];
    const Instruction *first = value_at(&narrower->form->values, value)->instruction;
    bool is_first = first && first->statement == editor_position(&narrower->editor);
    return is_first && !is_uniform(&narrower->form->values, value) ? &narrower->extras[value] : NULL;
}

static void divide(Narrower *narrower, Method method)
{
    uint32_t statement = editor_position(&narrower->editor);
    Range divisor = operand_range(narrower->ranges, statement, 2);
    Reciprocal reciprocal = range_is_constant(divisor) ? (Reciprocal){.divisor = integer_operand((uint64_t)divisor.low)}
                                                       : divisor_of(narrower, statement)->reciprocal;
    DividendKind kind = method.is_signed ? DIVIDEND_SIGNED : method.is_large ? DIVIDEND_UNSIGNED : DIVIDEND_NATURAL;
    bool is_quotient = current(narrower)->integer.op == OP_DIV;
    Divided divided =
        reciprocal_divide(&narrower->editor, reciprocal, halves_low(&narrower->halves, 1), kind, is_quotient);

    halves_set_low(&narrower->halves, is_quotient ? divided.quotient : divided.remainder);
    if (is_quotient && own_extra(narrower)) own_extra(narrower)->remainder = divided.remainder;
    narrower->result.divisions++;
}

// A division leaves its remainder too, which `n - n / d * d` can take.
static bool reuse_remainder(Narrower *narrower)
{
    const Value *result = value_at(&narrower->form->values, current(narrower)->operands[0]);
    if (!value_is(result, OP_REM) || result->argument_count < 3) return false;
    PtxOperand remainder = narrower->extras[result->arguments[2]].remainder;
    Range range = operand_range(narrower->ranges, editor_position(&narrower->editor), 0);
    if (!remainder.name || (result->bits == 64 && !modular_fits(range, false) && !modular_fits(range, true)))
        return false;
    halves_set_low(&narrower->halves, remainder);
    return true;
}

static void multiply_wide(Narrower *narrower, Method method, PtxOperand a, PtxOperand b)
{
    Editor *editor = &narrower->editor;
    IntegerStatement integer = current(narrower)->integer;
    const PtxOperand *result = editor->current->instruction.operands;
    char kind = method.is_signed ? 's' : 'u';
    if (integer.op == OP_SHL) b = integer_operand(UINT64_C(1) << b.value);
    if (integer.sources == 3)
        EMIT(editor, arena_format(editor->arena, "mad.wide.%c32", kind), *result, a, b,
             halves_whole(&narrower->halves, 3));
    else
        EMIT(editor, arena_format(editor->arena, "mul.wide.%c32", kind), *result, a, b);
}

// With n below 2^32, the high half of n * (2^32 * h + l) is that of n * h + (n * l >> 32), in 32-bit halves.
static void multiply_high(Narrower *narrower)
{
    Editor *editor = &narrower->editor;
    uint64_t constant = halves_whole(&narrower->halves, 2).value;
    PtxOperand factor = halves_low(&narrower->halves, 1), carried = editor_temporary(editor, 64),
               sum = editor_temporary(editor, 64);
    EMIT(editor, "cvt.u64.u32", carried,
         COMPUTE_WORD(editor, "mul.hi.u32", factor, integer_operand((uint32_t)constant)));
    EMIT(editor, "mad.wide.u32", sum, factor, integer_operand(constant >> 32), carried);
    EMIT(editor, "shr.u64", sum, sum, integer_operand(32));
    PtxOperand high = COMPUTE_WORD(editor, "cvt.u32.u64", sum);
    bool is_negative = integer_is_signed(current(narrower)->integer) && constant >> 63;
    halves_set_low(&narrower->halves, is_negative ? COMPUTE_WORD(editor, "sub.s32", high, factor) : high);
}

// A 64-bit loop often ends when its counter plus a uniform value is zero. The assembler unrolls a 32-bit loop only if
// the counter itself is compared, so such a sum is also kept as the two sides of an equation.
static void keep_sides(Narrower *narrower, const PtxOperand *operands)
{
    const KernelForm *form = narrower->form;
    const uint32_t *values = current(narrower)->operands;
    unsigned fixed = is_uniform(&form->values, values[1]) ? 1 : 2, counter = 3 - fixed;
    Extra *extra = own_extra(narrower);
    if (!extra || !is_uniform(&form->values, values[fixed]) || is_uniform(&form->values, values[counter]) ||
        operands[fixed].kind == PTX_INTEGER || ssa_block(&form->ssa, current(narrower)->block)->loop == NO_INDEX)
        return;
    extra->sides[0] = COMPUTE_WORD(&narrower->editor, "mov.b32", operands[counter]);
    extra->sides[1] = COMPUTE_WORD(&narrower->editor, "neg.s32", operands[fixed]);
}

static void compare_narrow(Narrower *narrower, const char *mnemonic, const PtxOperand *operands)
{
    const PtxOperand *sides = narrower->extras[current(narrower)->operands[1]].sides;
    bool tests_zero =
        integer_tests_equality(current(narrower)->integer) && operands[2].kind == PTX_INTEGER && !operands[2].value;
    if (!tests_zero || !sides->name) sides = operands + 1;
    EMIT(&narrower->editor, mnemonic, narrower->editor.current->instruction.operands[0], sides[0], sides[1]);
}

static const char *narrow_mnemonic(Arena *arena, IntegerStatement integer, Method method)
{
    if (integer.op == OP_MUL_WIDE || integer.op == OP_MAD_WIDE)
        return integer.op == OP_MUL_WIDE ? "mul.lo.s32" : "mad.lo.s32";
    if (integer.op == OP_CONVERT && integer.bits < 32)
        return mnemonic_retyped(arena, integer.mnemonic, type_resized(integer.type, 32), integer.type);
    if (integer.op == OP_CONVERT) return integer.result_bits < 32 ? integer_mnemonic(arena, integer, 32) : "mov.b32";
    if (!integer_is_modular(integer) && TYPE_FACTS[integer.type].class != CLASS_BITS)
        integer.type = integer_type(32, method.is_signed);
    return integer_mnemonic(arena, integer, 32);
}

static void narrow(Narrower *narrower, const PtxInstruction *instruction, Method method)
{
    Editor *editor = &narrower->editor;
    IntegerStatement integer = current(narrower)->integer;
    const char *mnemonic = narrow_mnemonic(editor->arena, integer, method);
    bool is_short = integer.result_bits < 32;
    PtxOperand operands[MOST_INTEGER_OPERANDS] = {is_short ? instruction->operands[0] : editor_temporary(editor, 32)};
    for (uint32_t i = 1; i < instruction->operand_count; i++) operands[i] = halves_low(&narrower->halves, i);
    if (integer.op == OP_COMPARE) {
        compare_narrow(narrower, mnemonic, operands);
        return;
    }
    if (integer.op == OP_ADD) keep_sides(narrower, operands);
    editor_add(editor, mnemonic, operands, instruction->operand_count);
    // A byte offset is best kept whole too, since the machine multiplies and adds it to a pointer in one step.
    Half *half = half_of(&narrower->halves, instruction->operands);
    if (method.factors_fit && half && half->writes == 1 && integer.sources < 3) {
        multiply_wide(narrower, method, operands[1], operands[2]);
        half->is_whole = true;
    }
    if (!is_short) halves_set_low(&narrower->halves, operands[0]);
}

static void fold(Narrower *narrower, const PtxOperand *result)
{
    Editor *editor = &narrower->editor;
    unsigned bits = current(narrower)->integer.result_bits;
    uint64_t value = (uint64_t)operand_range(narrower->ranges, editor_position(editor), 0).low;
    if (half_of(&narrower->halves, result))
        halves_set_low(&narrower->halves, integer_operand((uint64_t)sign_extend(value, 32)));
    else
        EMIT(editor, bits == 1 ? "mov.pred" : arena_format(editor->arena, "mov.b%u", bits), *result,
             integer_operand(bits == 1 ? value & 1 : value));
}

static void keep_with_constants(Narrower *narrower, const PtxInstruction *instruction)
{
    PtxOperand operands[MOST_INTEGER_OPERANDS] = {instruction->operands[0]};
    for (uint32_t i = 1; i < instruction->operand_count; i++) operands[i] = halves_whole(&narrower->halves, i);
    editor_add(&narrower->editor, instruction->mnemonic, operands, instruction->operand_count);
    halves_read_back(&narrower->halves, instruction->operands);
}

static void rewrite_integer(Narrower *narrower, const PtxInstruction *instruction)
{
    Method method = method_for(narrower->ranges, editor_position(&narrower->editor));
    IntegerStatement integer = current(narrower)->integer;
    bool is_arithmetic = integer.op != OP_MOV && integer.op != OP_CONVERT;
    narrower->result.narrowed += integer.bits == 64 && is_arithmetic && method.kind != METHOD_KEEP;
    if (method.kind != METHOD_FOLD && reuse_remainder(narrower)) return;
    switch (method.kind) {
    case METHOD_KEEP: keep_with_constants(narrower, instruction); break;
    case METHOD_FOLD: fold(narrower, instruction->operands); break;
    case METHOD_NARROW: narrow(narrower, instruction, method); break;
    case METHOD_MULTIPLY_HIGH: multiply_high(narrower); break;
    case METHOD_DIVIDE: divide(narrower, method); break;
    case METHOD_MULTIPLY_WIDE: {
        PtxOperand first = halves_low(&narrower->halves, 1);
        multiply_wide(narrower, method, first, halves_low(&narrower->halves, 2));
    }
    }
}

static bool must_stay(const Narrower *narrower)
{
    const StatementValues *known = current(narrower);
    if (known->integer.op == OP_UNKNOWN) return true;
    return narrower->feeds_floats[known->operands[0]] &&
           range_is_constant(operand_range(narrower->ranges, editor_position(&narrower->editor), 0));
}

// A branch that can go only one way needs no condition.
static bool settle_branch(Narrower *narrower, const PtxInstruction *branch)
{
    uint32_t block = current(narrower)->block;
    if (current(narrower)->mnemonic->op != OP_BRANCH || ssa_block(&narrower->form->ssa, block)->ending != END_BRANCH ||
        goes_both_ways(narrower->ranges, block))
        return false;
    if (narrower->ranges->takes[block][branch->guard_negated]) EMIT(&narrower->editor, "bra.uni", branch->operands[0]);
    return true;
}

static void rewrite_statement(Narrower *narrower, uint32_t index)
{
    Editor *editor = &narrower->editor;
    const PtxStatement *statement = editor->current = &editor->source.items[index];
    bool is_live = statement_is_live(narrower->ranges, index);
    if (statement->kind != PTX_INSTRUCTION) {
        bool is_pragma = statement->kind == PTX_DIRECTIVE && string_equals(statement->directive->name, "pragma");
        if (is_live || !is_pragma) editor_keep(editor);
    } else if (is_live && !settle_branch(narrower, &statement->instruction)) {
        if (must_stay(narrower))
            narrower->result.positions[index] = halves_keep(&narrower->halves);
        else
            rewrite_integer(narrower, &statement->instruction);
    }
}

Narrowed narrow_body(Arena *arena, const Ranges *ranges, Conditions conditions)
{
    const KernelForm *form = ranges->form;
    Narrower narrower = {.editor = {.arena = arena, .tag = "fast", .source = form->body},
                         .form = form,
                         .ranges = ranges,
                         .conditions = conditions,
                         .extras = ARENA_NEW(arena, Extra, form->ssa.values.count),
                         .result.positions = ARENA_NEW(arena, uint32_t, form->body.count)};
    narrower.halves = halves_create(&narrower.editor, ranges);
    find_float_sources(&narrower);
    place_divisors(&narrower);
    for (uint32_t i = 0; i < form->body.count; i++) {
        emit_reciprocals(&narrower, i);
        rewrite_statement(&narrower, i);
    }
    narrower.result.body = editor_finish(&narrower.editor);
    for (uint32_t i = 0; i < form->body.count; i++)
        narrower.result.positions[i] += narrower.result.body.count - narrower.editor.edited.count;
    return narrower.result;
}
