#include "ir/numbering/renumber.h"

#include <string.h>

#include "ir/idioms/bypass.h"
#include "ir/idioms/division.h"

typedef struct {
    Ssa old; // it shares its blocks with the new form
    Numbering *numbering;
    uint32_t *numbers; // for each old value, or NO_INDEX
    InstructionValues *instructions;
    IndexList phis; // old ones that have become new ones, whose arguments are filled in last
} Renumberer;

static uint32_t number_leaf(Numbering *numbering, const Value *leaf)
{
    if (leaf->kind == VALUE_CONSTANT) return number_constant(numbering, leaf->constant, leaf->bits);
    if (leaf->kind == VALUE_INPUT) return number_special(numbering, leaf->index);
    uint32_t start = number_address(numbering, leaf->index, leaf->bits);
    return number_pair(numbering, OP_ADD, false, start, number_constant(numbering, leaf->constant, leaf->bits));
}

// A leaf is numbered when it is first used. A register that nothing has written may read differently each time.
static uint32_t number_of(Renumberer *renumberer, uint32_t old)
{
    const Value *value = ssa_value(&renumberer->old, old);
    if (value->kind == VALUE_UNDEFINED) return number_fresh(renumberer->numbering, VALUE_UNKNOWN, value->bits);
    if (renumberer->numbers[old] == NO_INDEX) renumberer->numbers[old] = number_leaf(renumberer->numbering, value);
    return renumberer->numbers[old];
}

static uint32_t number_left_shift(Numbering *numbering, uint32_t value, uint32_t count)
{
    const Value *places = value_at(numbering, count);
    unsigned bits = value_at(numbering, value)->bits;
    if (places->kind != VALUE_CONSTANT || places->constant >= bits)
        return number_pair(numbering, OP_SHL, false, value, count);
    return number_pair(numbering, OP_MUL, false, value,
                       number_constant(numbering, UINT64_C(1) << places->constant, bits));
}

// Returns NO_INDEX for an operation that is not followed.
static uint32_t number_arithmetic(Numbering *numbering, const Value *old, const uint32_t *arguments)
{
    Operation operation = old->operation;
    uint32_t a = arguments[0], b = arguments[1];
    bool is_signed = value_reads_signed(old);
    switch (operation.op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_MUL_HIGH:
    case OP_DIV:
    case OP_REM:
    case OP_MIN:
    case OP_MAX:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_SHR: return number_pair(numbering, operation.op, is_signed, a, b);
    case OP_ABS: return number_pair(numbering, OP_ABS, true, a, NO_INDEX);
    case OP_SHL: return number_left_shift(numbering, a, b);
    case OP_NEG: return number_pair(numbering, OP_SUB, false, number_constant(numbering, 0, old->bits), a);
    case OP_NOT:
        return number_pair(numbering, old->bits == 1 ? OP_XOR : OP_SUB, false,
                           number_constant(numbering, UINT64_MAX, old->bits), a);
    case OP_COMPARE: return number_comparison(numbering, operation.mode, is_signed, a, b);
    case OP_WIDEN:
    case OP_NARROW: return number_resized(numbering, a, old->bits, is_signed);
    case OP_SELECT: return number_operation(numbering, operation, a, b, arguments[2]);
    case OP_FROM_GENERIC:
        return operation.space == SPACE_GLOBAL ? number_operation(numbering, operation, a, NO_INDEX, NO_INDEX)
                                               : NO_INDEX;
    default: return NO_INDEX;
    }
}

// Only as a division does a product with a magic number have a useful range. A uniform one stays as it is, since the
// test of the launch can compute that.
static uint32_t as_division(Numbering *numbering, uint32_t value)
{
    ConstantDivision division;
    if (is_uniform(numbering, value) || !division_by_constant(numbering->ssa, value_at(numbering, value), &division))
        return value;
    uint32_t divisor = number_constant(numbering, division.divisor, value_at(numbering, division.dividend)->bits);
    return number_pair(numbering, OP_DIV, division.is_signed, division.dividend, divisor);
}

// The builder writes a guarded result, and a choice between floats, as a choice between integers.
static bool is_integer_arithmetic(const Value *value)
{
    const Instruction *instruction = value->instruction;
    if (!value_is(value, value->operation.op) || value->operation.flags) return false;
    return !value_is(value, OP_SELECT) ||
           (instruction->guard == NO_INDEX && !type_is_float(instruction->operation.type));
}

static uint32_t number_pure(Renumberer *renumberer, const Value *old)
{
    if (!is_integer_arithmetic(old)) return NO_INDEX;
    uint32_t arguments[MAX_PURE_SOURCES] = {NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX};
    for (uint32_t i = 0; i < old->argument_count; i++) arguments[i] = number_of(renumberer, old->arguments[i]);
    uint32_t value = number_arithmetic(renumberer->numbering, old, arguments);
    return value == NO_INDEX ? value : as_division(renumberer->numbering, value);
}

// Returns NO_INDEX unless it reads an integer from a known place in one of the kernel's parameters.
static uint32_t number_load(Renumberer *renumberer, const Value *load)
{
    Numbering *numbering = renumberer->numbering;
    const Value *access = ssa_argument(&renumberer->old, load, 0);
    if (access->operation.op != OP_LOAD || access->operation.space != SPACE_KERNEL ||
        !type_is_integer(access->operation.type))
        return NO_INDEX;
    Sum address = sum_at(numbering, number_of(renumberer, access->arguments[0]));
    uint32_t base = sum_as_atom(&numbering->sums, (Sum){address.shape, 0});
    if (base == NO_INDEX || value_at(numbering, base)->kind != VALUE_ADDRESS) return NO_INDEX;
    Object object = numbering->ssa->objects.items[value_at(numbering, base)->index];
    uint64_t bytes = load->bits / 8U, offset = (uint64_t)address.constant + load->constant,
             size = object.variable->bytes;
    if (object.parameter == NO_INDEX || offset >= size || size - offset < bytes || offset % bytes) return NO_INDEX;
    return number_parameter(numbering, object.parameter, offset, load->bits);
}

// Where the two ways of a bypassed division meet, returns that division; else NO_INDEX.
static uint32_t join_bypass(Renumberer *renumberer, const Value *phi)
{
    Numbering *numbering = renumberer->numbering;
    const Ssa *ssa = numbering->ssa;
    const Block *join = ssa_block(ssa, phi->block);
    Bypass bypass;
    if (phi->argument_count != 2 || !bypass_starts_at(ssa, join->dominator, &bypass) ||
        ssa_block(ssa, bypass.slow)->successors[0] != phi->block)
        return NO_INDEX;
    unsigned slow = join->predecessors.items[1] == bypass.slow;
    uint32_t wide = number_of(renumberer, phi->arguments[slow]);
    const Value *widened = value_at(numbering, number_of(renumberer, phi->arguments[!slow]));
    if (!value_is(widened, OP_WIDEN) || value_reads_signed(widened)) return NO_INDEX;
    const Value *division = value_at(numbering, wide), *narrow = ssa_argument(ssa, widened, 0);
    if (!bypass_divides_alike(ssa, bypass, division, narrow) || division->operation.op != narrow->operation.op)
        return NO_INDEX;
    for (unsigned i = 0; i < 2; i++)
        if (!ssa_dominates(ssa, ssa_argument(ssa, division, i)->block, phi->block)) return NO_INDEX;
    ssa_block(ssa, bypass.slow)->is_bypassed = true;
    return number_bypassed(numbering, wide);
}

static uint32_t number_phi(Renumberer *renumberer, uint32_t old)
{
    const Value *phi = ssa_value(&renumberer->old, old);
    for (uint32_t i = 0; i < phi->argument_count; i++)
        if (ssa_argument(&renumberer->old, phi, i)->kind == VALUE_UNDEFINED) return NO_INDEX;
    // What comes round a loop has no number yet.
    if (!ssa_is_loop_phi(&renumberer->old, phi)) {
        uint32_t first = number_of(renumberer, phi->arguments[0]), alike = 1;
        while (alike < phi->argument_count && number_of(renumberer, phi->arguments[alike]) == first) alike++;
        uint32_t single = alike == phi->argument_count ? first : join_bypass(renumberer, phi);
        if (single != NO_INDEX) return single;
    }
    LIST_PUSH(renumberer->old.scratch, renumberer->phis, old);
    return number_fresh(renumberer->numbering, VALUE_PHI, phi->bits);
}

static InstructionValues *values_of(const Renumberer *renumberer, const Instruction *instruction)
{
    return &renumberer->instructions[instruction - renumberer->old.program->functions->instructions];
}

static void note_operands(Renumberer *renumberer, const Value *operands)
{
    InstructionValues *values = values_of(renumberer, operands->instruction);
    values->block = operands->block;
    values->sources = ARENA_NEW(renumberer->old.arena, uint32_t, operands->argument_count);
    values->results = values->sources + operands->instruction->source_count;
    for (uint32_t i = 0; i < operands->argument_count; i++)
        values->sources[i] = number_of(renumberer, operands->arguments[i]);
}

static void number_value(Renumberer *renumberer, uint32_t old)
{
    const Value *value = ssa_value(&renumberer->old, old);
    uint32_t number = NO_INDEX;
    renumberer->numbering->instruction = value->instruction;
    switch (value->kind) {
    case VALUE_OPERANDS: note_operands(renumberer, value); return;
    case VALUE_ACCESS:
        values_of(renumberer, value->instruction)->address = number_of(renumberer, value->arguments[0]);
        return;
    case VALUE_STORE:
    case VALUE_OBSERVED: return;
    case VALUE_PURE: number = number_pure(renumberer, value); break;
    case VALUE_LOAD: number = number_load(renumberer, value); break;
    case VALUE_PHI: number = number_phi(renumberer, old); break;
    default: break;
    }
    renumberer->numbers[old] =
        number != NO_INDEX ? number : number_fresh(renumberer->numbering, VALUE_UNKNOWN, value->bits);
}

static void number_condition(Renumberer *renumberer, Block *block)
{
    if (block->last_instruction->guard_negated) {
        block->condition = ssa_value(&renumberer->old, block->condition)->arguments[0];
        uint32_t taken = block->successors[0];
        block->successors[0] = block->successors[1];
        block->successors[1] = taken;
    }
    block->condition = number_of(renumberer, block->condition);
}

static void number_block(Renumberer *renumberer, uint32_t index)
{
    Ssa *ssa = renumberer->numbering->ssa;
    Block *block = ssa_block(ssa, index);
    uint32_t first = ssa->values.count;
    renumberer->numbering->block = index;
    for (uint32_t v = block->first; v < block->end; v++)
        if (!value_is_leaf(ssa_value(&renumberer->old, v))) number_value(renumberer, v);
    if (block->ending == END_BRANCH) number_condition(renumberer, block);
    block->first = first;
    block->end = ssa->values.count;
}

static void fill_phi(Renumberer *renumberer, uint32_t old)
{
    const Value *phi = ssa_value(&renumberer->old, old);
    uint32_t *arguments = ARENA_NEW(renumberer->old.arena, uint32_t, phi->argument_count);
    for (uint32_t i = 0; i < phi->argument_count; i++) arguments[i] = number_of(renumberer, phi->arguments[i]);
    Value *numbered = ssa_value(renumberer->numbering->ssa, renumberer->numbers[old]);
    numbered->arguments = arguments;
    numbered->argument_count = phi->argument_count;
}

InstructionValues *ssa_number_values(Ssa *ssa, Numbering *numbering)
{
    uint32_t count = ssa->program->functions->instruction_count;
    Renumberer renumberer = {*ssa,
                             numbering,
                             ARENA_NEW(ssa->scratch, uint32_t, ssa->values.count),
                             ARENA_NEW(ssa->arena, InstructionValues, count),
                             {0}};
    memset(renumberer.numbers, 0xff, ssa->values.count * sizeof *renumberer.numbers);
    for (uint32_t i = 0; i < count; i++)
        renumberer.instructions[i] = (InstructionValues){.block = NO_INDEX, .address = NO_INDEX};
    *numbering = (Numbering){.ssa = ssa, .sums.arena = ssa->arena};
    ssa->values = (__typeof__(ssa->values)){0};
    ssa->first_computed = 0;
    ssa->is_in_order_of_creation = true;
    for (uint32_t b = 0; b < ssa->blocks.count; b++) number_block(&renumberer, b);
    numbering->block = 0;
    numbering->instruction = NULL;
    for (uint32_t i = 0; i < renumberer.phis.count; i++) fill_phi(&renumberer, renumberer.phis.items[i]);
    // Uniform values belong to the entry, wherever they were first met.
    ssa_block(ssa, 0)->end = ssa->values.count;
    arena_release(ssa->scratch);
    return renumberer.instructions;
}
