// Statements whose results are not computed. Each becomes an OP_UNKNOWN for each address that it takes, and then one
// that has its results. What is not known at all may write every register that it names, and any memory.
#include <ctype.h>

#include "ir/code/decoder.h"
#include "target/limits.h"

enum { BARRIER_BYTES = 8, TENSOR_MAP_ALIGNMENT = 64, MOST_NUMBERS = 16, LARGEST_ACCESS = 32 };

typedef struct {
    OperandList results, numbers, values;
    bool touches_memory, writes_shared, writes_global;
} Effects;

// The parser bounds how deep operands nest.
static void collect_registers(Decoder *decoder, const PtxOperand *operand, OperandList *registers)
{
    Bound bound = operand->name ? decoder_look_up(decoder, operand->name) : (Bound){0};
    for (uint32_t lane = 0; bound.kind == BOUND_REGISTER && lane < bound.lanes; lane++)
        LIST_PUSH(decoder->arena, *registers, (Operand){.kind = OPERAND_REGISTER, .index = bound.index + lane});
    for (uint32_t i = 0; i < operand->part_count; i++) collect_registers(decoder, &operand->parts[i], registers);
}

static void emit_effects(Decoder *decoder, Operation operation, Effects effects)
{
    OperandList sources = effects.numbers;
    if (sources.count > MOST_NUMBERS)
        decoder_fail(decoder, "'%.100s' has too many coordinates", decoder->common.mnemonic);
    if (sources.count) operation.from = TYPE_S32;
    for (uint32_t i = 0; i < effects.values.count; i++) LIST_PUSH(decoder->arena, sources, effects.values.items[i]);
    Instruction *instruction =
        decoder_emit(decoder, operation, effects.results.items, effects.results.count, sources.items, sources.count);
    instruction->number_sources = (uint16_t)((1U << effects.numbers.count) - 1);
    instruction->touches_memory = effects.touches_memory;
    instruction->writes_shared = effects.writes_shared;
    instruction->writes_global = effects.writes_global;
}

void lower_not_known(Decoder *decoder)
{
    const PtxInstruction *statement = decoder->statement;
    Op op = decoder->mnemonic.operation.op;
    if (OP_FACTS[op].role == ROLE_CONTROL && op != OP_NOP)
        decoder_fail(decoder, "this form of '%.100s' is not known, so the flow of control cannot be followed",
                     statement->mnemonic);
    OperandList registers = {0};
    for (uint32_t i = 0; i < statement->operand_count; i++)
        collect_registers(decoder, &statement->operands[i], &registers);
    decoder_emit_anything(decoder, registers,
                          arena_format(decoder->arena, "the instruction `%.200s` with %u operand%s is not known",
                                       statement->mnemonic, statement->operand_count,
                                       statement->operand_count == 1 ? "" : "s"));
}

// Of one element of the mnemonic's type, which may be one that no operation has, such as b128 or e4m3x4.
static unsigned element_bytes(const Decoder *decoder)
{
    if (decoder_has_word(decoder, "b128")) return 16;
    if (decoder_which_word(decoder, "e4m3x2 e5m2x2")) return 2;
    if (decoder_which_word(decoder, "e4m3x4 e5m2x4")) return 4;
    return (type_bits(decoder->mnemonic.operation.type) + 7) / 8;
}

static unsigned power_of_two_within(uint64_t bytes, unsigned limit)
{
    while (limit > 1 && limit > bytes) limit /= 2;
    return limit;
}

// PTX ISA, "Matrix Storage for WMMA", asks for the size of a fragment, which can be 32 bytes. No GPU needs over 16, and
// rows that are padded by 16 are common.
static unsigned fragment_alignment(Decoder *decoder, const Form *form, bool stores)
{
    OperandList registers = {0};
    collect_registers(decoder, &decoder->statement->operands[stores], &registers);
    uint64_t bytes = (uint64_t)registers.count * (decoder->mnemonic.operation.type == TYPE_F64 ? 8 : 4);
    return power_of_two_within(bytes, form->alignment);
}

static unsigned alignment_of(Decoder *decoder, const Form *form, char letter)
{
    if (tolower(letter) == 'b') return BARRIER_BYTES;
    if (tolower(letter) == 'm') return TENSOR_MAP_ALIGNMENT;
    if (tolower(letter) == 'f') return fragment_alignment(decoder, form, isupper(letter));
    if (form->alignment) return form->alignment;
    return power_of_two_within((uint64_t)decoder->mnemonic.lanes * element_bytes(decoder), LARGEST_ACCESS);
}

static Space space_of(Decoder *decoder, const PtxOperand *address, char letter)
{
    if (strchr("gG", letter)) return SPACE_GLOBAL;
    if (strchr("mM", letter)) return SPACE_GENERIC;
    if (strchr("aAfF", letter)) return decoder->mnemonic.operation.space;
    // No generic address fits in 32 bits.
    Bound base = address->parts->name ? decoder_look_up(decoder, address->parts->name) : (Bound){0};
    bool is_short = base.kind == BOUND_REGISTER && decoder->register_bits.items[base.index] <= 32;
    return is_short || decoder_which_word(decoder, "shared*") ? SPACE_SHARED : SPACE_GENERIC;
}

// Each row of each matrix takes its address from one lane, and the other lanes' addresses are not used.
static void guard_by_rows(Decoder *decoder)
{
    unsigned rows = (decoder_has_word(decoder, "m16n16") ? 16 : 8) * decoder_which_word(decoder, "x1 x2 - x4");
    if (!rows || rows >= WARP_THREADS) return;
    Operand guard = {.kind = OPERAND_REGISTER, .index = decoder->common.guard};
    bool is_negated = decoder->common.guard_negated;
    decoder->common.guard = NO_INDEX;
    decoder->common.guard_negated = false;
    Operand lane = {.kind = OPERAND_SPECIAL, .index = SPECIAL_LANEID};
    Operand has_row = COMPUTE(decoder, comparing_operation(COMPARE_LT, TYPE_U32), lane, constant_operand(rows));
    if (is_negated) guard = COMPUTE(decoder, plain_operation(OP_NOT, TYPE_PRED), guard);
    if (guard.index != NO_INDEX) has_row = COMPUTE(decoder, plain_operation(OP_AND, TYPE_PRED), has_row, guard);
    decoder->common.guard = has_row.index;
}

static void add_access(Decoder *decoder, const Form *form, char letter, PtxOperand address, Effects *effects)
{
    Instruction common = decoder->common;
    decoder->has_matrix_rows |= tolower(letter) == 'l' || tolower(letter) == 'f';
    if (tolower(letter) == 'l') guard_by_rows(decoder);
    address.part_count = 1; // a tensor's coordinates follow its map
    Instruction *access = decoder_emit_address(decoder, &address, space_of(decoder, &address, letter));
    decoder->common = common;
    access->access_bytes = (uint16_t)alignment_of(decoder, form, letter);
    access->operation.mode = isupper(letter) && letter != 'M' ? ADDRESS_IS_WRITTEN : ADDRESS_IS_READ;
    Space space = access->operation.space;
    bool is_anywhere = letter == 'A' || letter == 'F';
    effects->writes_shared |= letter == 'S' || letter == 'L' || (is_anywhere && space != SPACE_GLOBAL);
    effects->writes_global |= letter == 'G' || letter == 'M' || (is_anywhere && space_may_be_global(space));
    // The assembler chooses the width in which the offsets of a fragment's later rows are computed.
    effects->touches_memory |= tolower(letter) == 'f' && space_may_be_global(space);
}

// Of a texture's coordinates in floating point, only the first of an array's is an integer: its layer.
static void add_texture(Decoder *decoder, const PtxOperand *address, Effects *effects)
{
    bool is_sampled = decoder_which_word(decoder, "tex tld4");
    bool has_floats = is_sampled && decoder->mnemonic.operation.from != TYPE_S32;
    uint32_t last = address->part_count - 1, layers = decoder_which_word(decoder, "a1d a2d acube") != 0;
    OperandList coordinates = {0};
    for (uint32_t i = 0; i < last; i++) collect_registers(decoder, &address->parts[i], &effects->values);
    const PtxOperand *vector = &address->parts[last];
    for (uint32_t i = 0; i < (vector->kind == PTX_VECTOR ? vector->part_count : 1); i++) {
        coordinates.count = 0;
        collect_registers(decoder, vector->kind == PTX_VECTOR ? &vector->parts[i] : vector, &coordinates);
        for (uint32_t lane = 0; lane < coordinates.count; lane++) {
            OperandList *list = has_floats && i + lane >= layers ? &effects->values : &effects->numbers;
            LIST_PUSH(decoder->arena, *list, coordinates.items[lane]);
        }
    }
}

static void add_operand(Decoder *decoder, const Form *form, uint32_t index, Effects *effects)
{
    const PtxOperand *operand = &decoder->statement->operands[index];
    char letter = form_letter(form, index);
    switch (tolower(letter)) {
    case 'd':
        if (type_is_integer(decoder->mnemonic.operation.type)) decoder->common.traits |= TRAIT_ARITHMETIC;
        __attribute__((fallthrough));
    case 'r':
        collect_registers(decoder, operand, &effects->results);
        if (index) decoder->common.traits |= TRAIT_SECOND_RESULT;
        break;
    case 'n': collect_registers(decoder, operand, &effects->numbers); break;
    case 'v':
    case 'x': collect_registers(decoder, operand, &effects->values); break;
    case 't':
        add_texture(decoder, operand, effects);
        effects->writes_global |= letter == 'T';
        break;
    case 'p':
        add_access(decoder, form, 'g', (PtxOperand){.kind = PTX_ADDRESS, .parts = (PtxOperand *)operand}, effects);
        break;
    case 'm':
        add_access(decoder, form, letter, *operand, effects);
        collect_registers(decoder, &operand->parts[1], &effects->numbers);
        break;
    default: add_access(decoder, form, letter, *operand, effects);
    }
}

void lower_form(Decoder *decoder, const Form *form)
{
    Effects effects = {0};
    for (uint32_t i = 0; i < decoder->statement->operand_count; i++) add_operand(decoder, form, i, &effects);
    Operation operation = plain_operation(OP_UNKNOWN, decoder->mnemonic.operation.type);
    operation.space = decoder->mnemonic.operation.space;
    emit_effects(decoder, operation, effects);
}
