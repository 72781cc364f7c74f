#include "ir/numbering/numbering.h"

// A launch test would take too long to compute a value of more steps.
enum { MOST_UNIFORM_STEPS = 24 };

static const Sum NO_SUM = {NO_INDEX, 0};

// A value that may yet turn out to exist already.
typedef struct {
    Value value;
    uint32_t arguments[3];
    ValueFacts facts;
} Candidate;

static Type type_for(unsigned bits, bool is_signed)
{
    return bits == 1 ? TYPE_PRED : integer_type(bits, is_signed);
}

static uint32_t append(Numbering *numbering, Candidate candidate)
{
    Value value = candidate.value;
    value.block = candidate.facts.is_uniform || value_is_leaf(&value) ? 0 : numbering->block;
    value.instruction = value.shown_at = value_is_leaf(&value) ? NULL : numbering->instruction;
    uint32_t added = ssa_add(numbering->ssa, value, candidate.arguments);
    if (candidate.facts.sum.shape == NO_INDEX) candidate.facts.sum = sum_of_atom(&numbering->sums, added);
    LIST_PUSH(numbering->ssa->arena, numbering->facts, candidate.facts);
    return added;
}

// The place in the table of values that equal this one.
static uint32_t *slot_of(Numbering *numbering, const Candidate *candidate)
{
    Arena *arena = numbering->ssa->arena;
    const Value *value = &candidate->value;
    Sum sum = candidate->facts.sum;
    if (sum.shape != NO_INDEX) {
        uint64_t key[] = {value->bits, sum.shape, (uint64_t)sum.constant};
        return names_slot(arena, &numbering->known, key, sizeof key);
    }
    Operation operation = value->operation;
    uint32_t key[] = {value->kind,
                      value->bits,
                      value->index,
                      (uint32_t)value->constant,
                      operation.op,
                      operation.from,
                      operation.mode,
                      candidate->arguments[0],
                      candidate->arguments[1],
                      candidate->arguments[2]};
    return names_slot(arena, &numbering->known, key, sizeof key);
}

static uint32_t find_or_append(Numbering *numbering, Candidate candidate)
{
    uint32_t *slot = slot_of(numbering, &candidate);
    if (*slot == NO_INDEX || !ssa_dominates(numbering->ssa, value_at(numbering, *slot)->block, numbering->block) ||
        (candidate.facts.is_uniform && !is_uniform(numbering, *slot)))
        *slot = append(numbering, candidate);
    return *slot;
}

static uint32_t number_leaf(Numbering *numbering, Value leaf, bool is_same_for_all)
{
    return find_or_append(numbering, (Candidate){leaf, .facts = {NO_SUM, .is_uniform = is_same_for_all}});
}

uint32_t number_constant(Numbering *numbering, uint64_t constant, unsigned bits)
{
    Value value = {.kind = VALUE_CONSTANT, .bits = (uint8_t)bits, .constant = constant & low_mask(bits)};
    return find_or_append(numbering,
                          (Candidate){value, .facts = {{0, sign_extend(constant, bits)}, .is_uniform = true}});
}

uint32_t number_special(Numbering *numbering, Special special)
{
    return number_leaf(numbering, (Value){.kind = VALUE_INPUT, .bits = 32, .index = special}, special_is_size(special));
}

uint32_t number_parameter(Numbering *numbering, uint32_t parameter, uint64_t offset, unsigned bits)
{
    Value input = {.kind = VALUE_INPUT, .bits = (uint8_t)bits, .index = SPECIAL_INPUTS + parameter, .constant = offset};
    return number_leaf(numbering, input, true);
}

// Only a variable in global memory has an address that is worth a test.
uint32_t number_address(Numbering *numbering, uint32_t object, unsigned bits)
{
    bool is_global = numbering->ssa->objects.items[object].variable->space == SPACE_GLOBAL;
    return number_leaf(numbering, (Value){.kind = VALUE_ADDRESS, .bits = (uint8_t)bits, .index = object},
                       is_global && bits == 64);
}

uint32_t number_fresh(Numbering *numbering, ValueKind kind, unsigned bits)
{
    return append(numbering,
                  (Candidate){{.kind = (uint8_t)kind, .bits = (uint8_t)bits, .index = NO_INDEX}, .facts.sum = NO_SUM});
}

uint32_t number_bypassed(Numbering *numbering, uint32_t wide)
{
    Value division = *value_at(numbering, wide);
    division.argument_count = 2; // without the quotient of a remainder, which belongs to one of the ways
    return append(numbering,
                  (Candidate){division, {division.arguments[0], division.arguments[1]}, {NO_SUM, .is_bypassed = true}});
}

// `x / d * d` is written as `x - x % d`, times the factor. Ranges can bound a remainder, where they could not tell that
// x and the product are close.
static Sum rounded_down(Numbering *numbering, uint32_t dividend, uint32_t remainder, int64_t factor)
{
    unsigned bits = value_at(numbering, dividend)->bits;
    Sum sum = sum_combine(&numbering->sums, sum_at(numbering, dividend), -1, sum_at(numbering, remainder), bits);
    return sum_combine(&numbering->sums, (Sum){0}, factor, sum, bits);
}

static uint32_t low_bits_of(Numbering *numbering, uint32_t value, uint64_t mask)
{
    return number_pair(numbering, OP_AND, false, value,
                       number_constant(numbering, mask, value_at(numbering, value)->bits));
}

static Sum sum_of_product(Numbering *numbering, uint32_t a, uint32_t b)
{
    Value first = *value_at(numbering, a), second = *value_at(numbering, b);
    Sum factor = sum_at(numbering, b);
    int64_t divisors = value_is(&first, OP_DIV)
                           ? sum_ratio(&numbering->sums, factor, sum_at(numbering, first.arguments[1]), first.bits)
                           : 0;
    if (divisors) {
        Operation remainder = plain_operation(OP_REM, first.operation.type);
        return rounded_down(numbering, first.arguments[0],
                            number_operation(numbering, remainder, first.arguments[0], first.arguments[1], a),
                            divisors);
    }
    if (second.kind != VALUE_CONSTANT) return NO_SUM;
    // Likewise `x >> 3 << 3` is `x - (x & 7)`.
    uint64_t count;
    if (is_with_constant(numbering, a, OP_SHR, &count) && count && count < 31 &&
        !(second.constant & low_mask((unsigned)count)))
        return rounded_down(numbering, first.arguments[0],
                            low_bits_of(numbering, first.arguments[0], low_mask((unsigned)count)),
                            factor.constant >> count);
    return sum_combine(&numbering->sums, (Sum){0}, factor.constant, sum_at(numbering, a), first.bits);
}

static Sum sum_of_operation(Numbering *numbering, Op op, unsigned bits, uint32_t a, uint32_t b)
{
    if (op == OP_ADD || op == OP_SUB)
        return sum_combine(&numbering->sums, sum_at(numbering, a), op == OP_ADD ? 1 : -1, sum_at(numbering, b), bits);
    if (op == OP_MUL) {
        Sum sum = sum_of_product(numbering, a, b);
        return sum.shape == NO_INDEX ? sum_of_product(numbering, b, a) : sum;
    }
    if (op != OP_AND || bits == 1 || value_at(numbering, b)->kind != VALUE_CONSTANT) return NO_SUM;
    // And so is `x & ~7`.
    uint64_t mask = value_at(numbering, b)->constant, cleared = ~mask & low_mask(bits);
    bool rounds = cleared && cleared < INT32_MAX && mask && !(cleared & (cleared + 1));
    return rounds ? rounded_down(numbering, a, low_bits_of(numbering, a, cleared), 1) : NO_SUM;
}

// Of two arguments that may trade places, a constant goes last, or else the later value.
static bool belong_swapped(const Numbering *numbering, uint32_t a, uint32_t b)
{
    return value_at(numbering, b)->kind != VALUE_CONSTANT && (value_at(numbering, a)->kind == VALUE_CONSTANT || a > b);
}

// A division is never uniform, since the test of the launch would have to compute it, and never folded, since PTX
// leaves open what a divisor of zero gives.
uint32_t number_operation(Numbering *numbering, Operation operation, uint32_t a, uint32_t b, uint32_t c)
{
    bool swaps = op_commutes(operation.op) && belong_swapped(numbering, a, b);
    unsigned bits = type_bits(operation.type);
    Candidate candidate = {{.kind = VALUE_PURE, .bits = (uint8_t)bits, .operation = operation},
                           {swaps ? b : a, swaps ? a : b, c},
                           {.is_uniform = !op_divides(operation.op), .steps = 1}};
    ValueFacts *facts = &candidate.facts;
    uint64_t constants[MAX_PURE_SOURCES] = {0};
    bool is_constant = !op_divides(operation.op) && operation.op != OP_FROM_GENERIC;
    for (unsigned i = 0; i < COUNT_OF(candidate.arguments) && candidate.arguments[i] != NO_INDEX; i++) {
        uint32_t argument = candidate.arguments[candidate.value.argument_count++];
        facts->is_uniform &= is_uniform(numbering, argument);
        if (facts->is_uniform) facts->steps += numbering->facts.items[argument].steps;
        is_constant &= value_at(numbering, argument)->kind == VALUE_CONSTANT;
        constants[i] = value_at(numbering, argument)->constant;
    }
    facts->is_uniform &= facts->steps <= MOST_UNIFORM_STEPS;
    if (is_constant) return number_constant(numbering, operation_evaluate(operation, constants), bits);
    facts->sum = sum_of_operation(numbering, operation.op, bits, candidate.arguments[0], candidate.arguments[1]);
    if (!facts->sum.shape) return number_constant(numbering, (uint64_t)facts->sum.constant, bits);
    uint32_t atom = facts->sum.shape == NO_INDEX ? NO_INDEX : sum_as_atom(&numbering->sums, facts->sum);
    return atom != NO_INDEX ? atom : find_or_append(numbering, candidate);
}

uint32_t number_pair(Numbering *numbering, Op op, bool is_signed, uint32_t a, uint32_t b)
{
    bool reads_sign = op == OP_MUL_HIGH || !(op_commutes(op) || op == OP_SUB || op == OP_SHL);
    Type type = type_for(value_at(numbering, a)->bits, is_signed && reads_sign);
    return number_operation(numbering, plain_operation(op, type), a, b, NO_INDEX);
}

uint32_t number_comparison(Numbering *numbering, Comparison comparison, bool is_signed, uint32_t a, uint32_t b)
{
    Type from = type_for(value_at(numbering, a)->bits, is_signed || comparison_is_equality(comparison));
    return number_operation(numbering, comparing_operation(comparison, from), a, b, NO_INDEX);
}

uint32_t number_resized(Numbering *numbering, uint32_t value, unsigned bits, bool is_signed)
{
    const Value *source = value_at(numbering, value);
    if (source->bits == bits) return value;
    bool widens = bits > source->bits;
    if (!widens && value_is(source, OP_WIDEN))
        return number_resized(numbering, source->arguments[0], bits, value_reads_signed(source));
    // A special register is never negative, so both ways to extend one give the same value.
    Type from = type_for(source->bits, widens && is_signed && !value_is_special(source));
    return number_operation(numbering, converting_operation(widens ? OP_WIDEN : OP_NARROW, type_for(bits, false), from),
                            value, NO_INDEX, NO_INDEX);
}
