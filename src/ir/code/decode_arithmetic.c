// Arithmetic, logic and comparison. An instruction with no operation of its own is spelt with simpler ones.
#include "ir/code/decoder.h"

#include "base/wide.h"

bool lower_plain(Decoder *decoder)
{
    Operation operation = decoder->mnemonic.operation;
    Operand sources[MAX_PURE_SOURCES] = {0};
    for (uint32_t i = 1; decoder->mnemonic.shape[i]; i++)
        sources[i - 1] = source_at(decoder, i, decoder_shape_type(decoder, i));
    operation.type = (uint8_t)decoder_shape_type(decoder, 0);
    decoder_emit_pure(decoder, result_at(decoder, 0, operation.type), operation, sources);
    return true;
}

// From sm_100 on they may take a third source, and then .abs applies to each source.
bool lower_min_max(Decoder *decoder)
{
    Operation operation = decoder->mnemonic.operation;
    uint32_t count = decoder->statement->operand_count > 3 ? 3 : 2;
    bool takes_magnitudes = decoder_has_word(decoder, "abs") && !(operation.flags & FLAG_XOR_SIGN);
    Operand sources[3];
    for (uint32_t i = 0; i < count; i++) {
        sources[i] = source_at(decoder, i + 1, operation.type);
        if (takes_magnitudes) sources[i] = COMPUTE(decoder, plain_operation(OP_ABS, operation.type), sources[i]);
    }
    if (count == 2 && type_is_integer(operation.type) && operation.flags & FLAG_RELU) {
        sources[0] = COMPUTE(decoder, plain_operation(operation.op, operation.type), sources[0], sources[1]);
        sources[1] = constant_operand(0);
        operation = plain_operation(OP_MAX, operation.type);
    }
    Operand first = count == 3 ? COMPUTE(decoder, operation, sources[0], sources[1]) : sources[0];
    ASSIGN(decoder, result_at(decoder, 0, operation.type), operation, first, sources[count - 1]);
    return true;
}

static Operand product_of_sources(Decoder *decoder, Operation product)
{
    Operand a = source_at(decoder, 1, product.type), b = source_at(decoder, 2, product.type);
    return COMPUTE(decoder, product, a, b);
}

bool lower_multiply_add_high(Decoder *decoder)
{
    Operation add = decoder->mnemonic.operation;
    Operand high = product_of_sources(decoder, plain_operation(OP_MUL_HIGH, add.type)),
            addend = source_at(decoder, 3, add.type);
    ASSIGN(decoder, result_at(decoder, 0, add.type), add, high, addend);
    return true;
}

// The product of the sources' low 24 bits has 48, of which .hi takes the upper 32.
bool lower_multiply24(Decoder *decoder)
{
    Operation last = decoder->mnemonic.operation; // a move for mul24, an addition for mad24
    Type type = last.type, wide = integer_type(64, type_is_signed(type));
    Operand factors[2], product;
    for (uint32_t i = 0; i < 2; i++)
        factors[i] = COMPUTE(decoder, plain_operation(OP_EXTRACT_BITS, type), source_at(decoder, i + 1, type),
                             constant_operand(0), constant_operand(24));
    if (decoder_has_word(decoder, "hi")) {
        product = COMPUTE(decoder, converting_operation(OP_MUL_WIDE, wide, type), factors[0], factors[1]);
        product = COMPUTE(decoder, plain_operation(OP_SHR, wide), product, constant_operand(16));
        product = COMPUTE(decoder, converting_operation(OP_NARROW, type, wide), product);
    } else {
        product = COMPUTE(decoder, plain_operation(OP_MUL, type), factors[0], factors[1]);
    }
    Operand addend = last.op == OP_ADD ? source_at(decoder, 3, type) : (Operand){0};
    ASSIGN(decoder, result_at(decoder, 0, type), last, product, addend);
    return true;
}

// Returns a + b or a - b, and gives whether that carried or borrowed.
static Operand step_with_carry(Decoder *decoder, Operation step, Operand a, Operand b, Operand *carried)
{
    Operation below = comparing_operation(COMPARE_LT, integer_type(type_bits(step.type), false));
    Operand value = COMPUTE(decoder, step, a, b);
    *carried = step.op == OP_ADD ? COMPUTE(decoder, below, value, a) : COMPUTE(decoder, below, a, b);
    return value;
}

// The carry flag is a predicate of the function's. For a subtraction it means that there is no borrow: the ISA says
// the opposite, but this is what ptxas makes of a chain that mixes additions and subtractions.
// The rows of addc, subc and madc, which read it, have a shape.
bool lower_with_carry(Decoder *decoder)
{
    Operation operation = decoder->mnemonic.operation;
    Type type = operation.type;
    bool multiplies = operation.op == OP_MAD, subtracts = operation.op == OP_SUB;
    Operation step = plain_operation(multiplies ? OP_ADD : operation.op, type), product = plain_operation(OP_MUL, type);
    step.mode = product.mode = WORD_OF_CHAIN;
    if (decoder_has_word(decoder, "hi")) product = plain_operation(OP_MUL_HIGH, type);
    if (decoder->carry.kind == OPERAND_NONE) decoder->carry = decoder_new_register(decoder, 1);

    Operand a = multiplies ? product_of_sources(decoder, product) : source_at(decoder, 1, type);
    Operand carried, value = step_with_carry(decoder, step, a, source_at(decoder, multiplies ? 3 : 2, type), &carried);
    if (*decoder->mnemonic.shape) {
        Operand one = COMPUTE(decoder, plain_operation(OP_SELECT, type), constant_operand(!subtracts),
                              constant_operand(subtracts), decoder->carry);
        Operand carried_again;
        value = step_with_carry(decoder, step, value, one, &carried_again);
        carried = COMPUTE(decoder, plain_operation(OP_OR, TYPE_PRED), carried, carried_again);
    }
    if (decoder_has_word(decoder, "cc"))
        ASSIGN(decoder, decoder->carry, plain_operation(subtracts ? OP_NOT : OP_MOV, TYPE_PRED), carried);
    ASSIGN(decoder, result_at(decoder, 0, type), plain_operation(OP_MOV, type), value);
    return true;
}

bool lower_dot(Decoder *decoder)
{
    Operation named = decoder->mnemonic.operation;
    unsigned signs =
        (type_is_signed(named.type) ? DOT_FIRST_SIGNED : 0U) | (type_is_signed(named.from) ? DOT_SECOND_SIGNED : 0U);
    Operation dot = plain_operation(named.op, signs ? TYPE_S32 : TYPE_U32);
    dot.mode = (uint8_t)(signs | (decoder_has_word(decoder, "hi") ? DOT_HIGH : 0U));
    Operand sources[MAX_PURE_SOURCES] = {0};
    for (uint32_t i = 0; i < 3; i++) sources[i] = source_at(decoder, i + 1, dot.type);
    decoder_emit_pure(decoder, result_at(decoder, 0, dot.type), dot, sources);
    return true;
}

// The .and, .or or .xor that combines a condition with one more predicate, or OP_MOV.
static Op combiner(const Decoder *decoder)
{
    if (decoder_has_word(decoder, "and")) return OP_AND;
    if (decoder_has_word(decoder, "or")) return OP_OR;
    return decoder_has_word(decoder, "xor") ? OP_XOR : OP_MOV;
}

static Operand combine(Decoder *decoder, Operand condition, uint32_t other)
{
    Op op = combiner(decoder);
    return op == OP_MOV
               ? condition
               : COMPUTE(decoder, plain_operation(op, TYPE_PRED), condition, source_at(decoder, other, TYPE_PRED));
}

static void assign_both(Decoder *decoder, const Operand values[2], Type first_type)
{
    const PtxOperand *parts = decoder_operand(decoder, 0)->parts;
    ASSIGN(decoder, decoder_result(decoder, &parts[0], first_type), plain_operation(OP_MOV, first_type), values[0]);
    ASSIGN(decoder, decoder_result(decoder, &parts[1], TYPE_PRED), plain_operation(OP_MOV, TYPE_PRED), values[1]);
}

bool lower_logic3(Decoder *decoder)
{
    Operation logic = decoder->mnemonic.operation;
    logic.mode = (uint8_t)decoder_integer(decoder, 4);
    Operand sources[MAX_PURE_SOURCES] = {0};
    for (uint32_t i = 0; i < 3; i++) sources[i] = source_at(decoder, i + 1, logic.type);
    if (decoder_operand(decoder, 0)->kind != PTX_PAIR) {
        decoder_emit_pure(decoder, result_at(decoder, 0, logic.type), logic, sources);
        return true;
    }
    Operand value = decoder_emit_pure(decoder, (Operand){0}, logic, sources);
    Operand is_set = COMPUTE(decoder, comparing_operation(COMPARE_NE, logic.type), value, constant_operand(0));
    assign_both(decoder, (Operand[]){value, combine(decoder, is_set, 5)}, logic.type);
    return true;
}

bool lower_logical_not(Decoder *decoder)
{
    Type type = decoder->mnemonic.operation.type;
    Operand is_zero =
        COMPUTE(decoder, comparing_operation(COMPARE_EQ, type), source_at(decoder, 1, type), constant_operand(0));
    ASSIGN(decoder, result_at(decoder, 0, type), plain_operation(OP_SELECT, type), constant_operand(1),
           constant_operand(0), is_zero);
    return true;
}

static Operation comparison(const Decoder *decoder)
{
    Operation named = decoder->mnemonic.operation, operation = comparing_operation(named.mode, half_type(named.from));
    operation.flags = named.flags;
    return operation;
}

// Compares the two sources, or one half of each if they are packed pairs.
static Operand compare_sources(Decoder *decoder, Operand result, uint32_t half)
{
    Type from = decoder->mnemonic.operation.from;
    Operand sides[2];
    for (uint32_t i = 0; i < 2; i++) {
        sides[i] = source_at(decoder, i + 1, from);
        if (half_type(from) != from)
            sides[i] =
                COMPUTE(decoder, converting_operation(OP_UNPACK, TYPE_B16, TYPE_B32), sides[i], constant_operand(half));
    }
    return ASSIGN(decoder, result, comparison(decoder), sides[0], sides[1]);
}

// The second of a pair of results is the opposite comparison, or that of the upper halves.
bool lower_set_predicate(Decoder *decoder)
{
    Type from = decoder->mnemonic.operation.from;
    bool is_pair = decoder_operand(decoder, 0)->kind == PTX_PAIR;
    if (!is_pair && combiner(decoder) == OP_MOV) {
        compare_sources(decoder, result_at(decoder, 0, TYPE_PRED), 0);
        return true;
    }
    Operand first = compare_sources(decoder, (Operand){0}, 0), combined = combine(decoder, first, 3);
    if (!is_pair) {
        ASSIGN(decoder, result_at(decoder, 0, TYPE_PRED), plain_operation(OP_MOV, TYPE_PRED), combined);
        return true;
    }
    Operand second = half_type(from) != from ? compare_sources(decoder, (Operand){0}, 1)
                                             : COMPUTE(decoder, plain_operation(OP_NOT, TYPE_PRED), first);
    assign_both(decoder, (Operand[]){combined, combine(decoder, second, 3)}, TYPE_PRED);
    return true;
}

// True is 1.0 as a float, and all ones as an integer.
static Operand set_part(Decoder *decoder, Type type, uint32_t half)
{
    Operand holds = combine(decoder, compare_sources(decoder, (Operand){0}, half), 3);
    PtxOperand one = {.kind = PTX_SINGLE, .value = 0x3f800000};
    uint64_t truth = type_is_float(type) ? decoder_constant_bits(&one, type) : low_mask(type_bits(type));
    return COMPUTE(decoder, plain_operation(OP_SELECT, type), constant_operand(truth), constant_operand(0), holds);
}

bool lower_set(Decoder *decoder)
{
    Type type = decoder->mnemonic.operation.type, from = decoder->mnemonic.operation.from;
    if (half_type(from) == from) {
        Operand value = set_part(decoder, type, 0);
        ASSIGN(decoder, result_at(decoder, 0, type), plain_operation(OP_MOV, type), value);
        return true;
    }
    Type part = half_type(type) != type ? half_type(type) : TYPE_B16;
    Operand low = set_part(decoder, part, 0), high = set_part(decoder, part, 1);
    ASSIGN(decoder, result_at(decoder, 0, TYPE_B32), converting_operation(OP_PACK, TYPE_B32, TYPE_B16), low, high);
    return true;
}

bool lower_select_by_sign(Decoder *decoder)
{
    Operation named = decoder->mnemonic.operation, test = comparing_operation(COMPARE_GE, named.from);
    test.flags = named.flags;
    Operand first = source_at(decoder, 1, named.type), second = source_at(decoder, 2, named.type);
    Operand holds = COMPUTE(decoder, test, source_at(decoder, 3, named.from), constant_operand(0));
    ASSIGN(decoder, result_at(decoder, 0, named.type), plain_operation(OP_SELECT, named.type), first, second, holds);
    return true;
}
