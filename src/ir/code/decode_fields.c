// Instructions on fields of bits. Compilers also use them for arithmetic on indices, which is then spelt out again.
#include "ir/code/decoder.h"

#include "ir/code/exact.h"

typedef struct {
    uint64_t place, length;
} Field;

// The field that the operands from `first` on give, if it is fixed and starts in the low word.
static bool read_field(Decoder *decoder, uint32_t first, Field *field)
{
    const PtxOperand *place = decoder_operand(decoder, first), *length = decoder_operand(decoder, first + 1);
    *field = (Field){place->value, length->value};
    return place->kind == PTX_INTEGER && length->kind == PTX_INTEGER && field->place < 32 &&
           field->length <= type_bits(decoder->mnemonic.operation.type) - field->place;
}

static Operand with_constant(Decoder *decoder, Operand result, Op op, Operand value, uint64_t constant)
{
    return ASSIGN(decoder, result, plain_operation(op, decoder->mnemonic.operation.type), value,
                  constant_operand(constant));
}

static bool may_narrow(Field field, Type type)
{
    return type_bits(type) == 64 && field.place < LONGEST_CUT_SHIFT && field.length <= 32 + LARGEST_CUT_SCALE &&
           (field.place + field.length >= 32 || (!type_is_signed(type) && field.length > WIDEST_FIELD));
}

// LLVM writes a cast to 32 bits and the shift beside it as one bfe.
bool lower_extract_bits(Decoder *decoder)
{
    Type type = decoder->mnemonic.operation.type;
    Field field;
    if (!read_field(decoder, 2, &field) || !may_narrow(field, type)) return lower_plain(decoder);
    Operand value = source_at(decoder, 1, type), result = result_at(decoder, 0, type);
    if (type_is_signed(type)) {
        value = with_constant(decoder, (Operand){0}, OP_SHL, value, 64 - field.place - field.length);
        with_constant(decoder, result, OP_SHR, value, 64 - field.length);
    } else {
        value = with_constant(decoder, (Operand){0}, OP_SHR, value, field.place);
        with_constant(decoder, result, OP_AND, value, low_mask((unsigned)field.length));
    }
    return true;
}

// A field that ends at the top needs no mask, and so overflows like the product that it stands for.
static bool insert_field(Decoder *decoder, Field field)
{
    Type type = decoder->mnemonic.operation.type;
    uint64_t ones = low_mask((unsigned)field.length);
    Operand value = source_at(decoder, 1, type), base = source_at(decoder, 2, type);
    if (field.place + field.length < type_bits(type)) value = with_constant(decoder, (Operand){0}, OP_AND, value, ones);
    value = with_constant(decoder, (Operand){0}, OP_SHL, value, field.place);
    base = with_constant(decoder, (Operand){0}, OP_AND, base, ~(ones << field.place) & low_mask(type_bits(type)));
    ASSIGN(decoder, result_at(decoder, 0, type), plain_operation(OP_OR, type), value, base);
    return true;
}

// nvcc writes `row * 16 + column % 16` as one bfi.
bool lower_insert_bits(Decoder *decoder)
{
    Field field;
    return read_field(decoder, 3, &field) ? insert_field(decoder, field) : lower_plain(decoder);
}

// And `row * 256 + column % 256` as one prmt.
bool lower_permute(Decoder *decoder)
{
    const PtxOperand *selector = decoder_operand(decoder, 3);
    bool is_fixed = selector->kind == PTX_INTEGER && decoder->mnemonic.operation.mode == PERMUTE_GENERIC;
    unsigned place = is_fixed ? permute_insertion_place(selector->value) : 0;
    return place ? insert_field(decoder, (Field){place, 32 - place}) : lower_plain(decoder);
}

bool lower_extend_bits(Decoder *decoder)
{
    Operation operation = decoder->mnemonic.operation;
    Operand value = source_at(decoder, 1, operation.type), width = source_at(decoder, 2, TYPE_U32);
    width = operation.flags & FLAG_WRAP
                ? COMPUTE(decoder, plain_operation(OP_AND, TYPE_U32), width, constant_operand(31))
                : COMPUTE(decoder, plain_operation(OP_MIN, TYPE_U32), width, constant_operand(32));
    ASSIGN(decoder, result_at(decoder, 0, operation.type), plain_operation(OP_EXTRACT_BITS, operation.type), value,
           constant_operand(0), width);
    return true;
}
