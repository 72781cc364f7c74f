// Moves, conversions and memory accesses.
#include "ir/code/decoder.h"

#include "ir/code/integer.h"

typedef struct {
    Operand base;
    int64_t offset;
    Space space;
} Address;

// Whether a vector splits a value of this many bits into two or four registers.
static bool splits_evenly(const PtxOperand *vector, unsigned bits)
{
    return (vector->part_count == 2 || vector->part_count == 4) && bits / vector->part_count >= 8;
}

static bool pack(Decoder *decoder, const PtxOperand *vector, unsigned bits)
{
    if (!splits_evenly(vector, bits)) return false;
    unsigned part = bits / vector->part_count;
    Operand parts[4] = {0};
    for (uint32_t i = 0; i < vector->part_count; i++)
        parts[i] = decoder_source(decoder, &vector->parts[i], bits_type(part));
    if (bits == 64 && part == 32 && parts[1].kind == OPERAND_CONSTANT && !parts[1].value) {
        ASSIGN(decoder, result_at(decoder, 0, TYPE_U64), converting_operation(OP_WIDEN, TYPE_U64, TYPE_U32), parts[0]);
        return true;
    }
    for (size_t i = 0; vector->part_count == 4 && i < 2; i++)
        parts[i] = COMPUTE(decoder, converting_operation(OP_PACK, bits_type(2 * part), bits_type(part)), parts[2 * i],
                           parts[2 * i + 1]);
    ASSIGN(decoder, result_at(decoder, 0, bits_type(bits)),
           converting_operation(OP_PACK, bits_type(bits), bits_type(bits / 2)), parts[0], parts[1]);
    return true;
}

static bool is_sink(const PtxOperand *operand)
{
    return operand->kind == PTX_NAME && string_equals(operand->name, "_");
}

static bool unpack(Decoder *decoder, const PtxOperand *vector, unsigned bits)
{
    if (!splits_evenly(vector, bits)) return false;
    Operation operation = converting_operation(OP_UNPACK, bits_type(bits / vector->part_count), bits_type(bits));
    Operand whole = source_at(decoder, 1, operation.from);
    for (uint32_t i = 0; i < vector->part_count; i++) {
        const PtxOperand *part = &vector->parts[i];
        if (is_sink(part)) continue;
        ASSIGN(decoder, decoder_result(decoder, part, operation.type), operation, whole, constant_operand(i));
    }
    return true;
}

static bool has_other_length(const PtxOperand *operand, uint32_t lanes)
{
    return operand->kind == PTX_VECTOR && operand->part_count != lanes;
}

// A vector register, as its elements in braces. Any other operand is returned as it is.
static const PtxOperand *spelt_out(Decoder *decoder, const PtxOperand *operand)
{
    Bound bound = operand->kind == PTX_NAME ? decoder_look_up(decoder, operand->name) : (Bound){0};
    if (bound.kind != BOUND_REGISTER || bound.lanes == 1) return operand;
    PtxOperand *vector = ARENA_NEW(decoder->arena, PtxOperand, 1 + bound.lanes);
    *vector = (PtxOperand){.kind = PTX_VECTOR, .part_count = bound.lanes, .parts = vector + 1};
    for (uint32_t i = 0; i < bound.lanes; i++) vector->parts[i] = *decoder_lane(decoder, operand, i, bound.lanes);
    return vector;
}

bool lower_move(Decoder *decoder)
{
    Operation move = decoder->mnemonic.operation;
    uint32_t lanes = decoder->mnemonic.lanes;
    const PtxOperand *to = spelt_out(decoder, decoder_operand(decoder, 0));
    const PtxOperand *from = spelt_out(decoder, decoder_operand(decoder, 1));
    if (has_other_length(from, lanes)) return lanes == 1 && pack(decoder, from, type_bits(move.type));
    if (has_other_length(to, lanes)) return lanes == 1 && unpack(decoder, to, type_bits(move.type));
    if (lanes > 1 && from->kind == PTX_NAME && decoder_look_up(decoder, from->name).kind == BOUND_NOTHING)
        return false; // a whole special register, such as %tid
    Operand values[MAX_LANES];
    for (uint32_t i = 0; i < lanes; i++) {
        values[i] = decoder_source(decoder, decoder_lane(decoder, from, i, lanes), move.type);
        if (lanes > 1) values[i] = COMPUTE(decoder, move, values[i]); // the lanes may trade places
    }
    for (uint32_t i = 0; i < lanes; i++)
        ASSIGN(decoder, decoder_result(decoder, decoder_lane(decoder, to, i, lanes), move.type), move, values[i]);
    return true;
}

// The first source becomes the upper half.
static bool convert_pair(Decoder *decoder, Operation operation)
{
    operation.type = (uint8_t)half_type(operation.type);
    Operand high = COMPUTE(decoder, operation, source_at(decoder, 1, operation.from));
    Operand low = COMPUTE(decoder, operation, source_at(decoder, 2, operation.from));
    ASSIGN(decoder, result_at(decoder, 0, TYPE_B32), converting_operation(OP_PACK, TYPE_B32, TYPE_B16), low, high);
    return true;
}

bool lower_convert(Decoder *decoder)
{
    Operation operation = decoder->mnemonic.operation;
    if (half_type(operation.from) != operation.from) return false;
    if (half_type(operation.type) != operation.type) return convert_pair(decoder, operation);
    if (type_is_integer(operation.type) && type_is_integer(operation.from) && !(operation.flags & FLAG_SATURATE)) {
        unsigned to = type_bits(operation.type), from = type_bits(operation.from);
        operation = to == from ? plain_operation(OP_MOV, operation.type)
                               : converting_operation(to > from ? OP_WIDEN : OP_NARROW, operation.type, operation.from);
    }
    Operand value = source_at(decoder, 1, operation.from);
    ASSIGN(decoder, result_at(decoder, 0, operation.type), operation, value);
    return true;
}

// `.param` alone leaves open whether it means the kernel's parameters or those of a call. With an address in
// a register, an access means those of the function that it is in (PTX ISA, "ld").
static Space space_at(const Decoder *decoder, Operand address, Space named)
{
    bool is_open = named == SPACE_KERNEL || named == SPACE_GENERIC;
    if (is_open && address.kind == OPERAND_VARIABLE) return decoder->variables.items[address.index].space;
    bool is_access = OP_FACTS[decoder->mnemonic.operation.op].role == ROLE_MEMORY;
    bool is_own = named == SPACE_KERNEL && is_access && !decoder_which_word(decoder, "param::entry");
    return is_own && decoder->function != 0 ? SPACE_LOCAL : named;
}

bool lower_convert_address(Decoder *decoder)
{
    Operation operation = decoder->mnemonic.operation;
    if (type_bits(operation.type) != 64 || operation.space == SPACE_GENERIC) return false;
    Operand address = source_at(decoder, 1, operation.type);
    operation.space = (uint8_t)space_at(decoder, address, operation.space);
    ASSIGN(decoder, result_at(decoder, 0, operation.type), operation, address);
    return true;
}

static Operand is_in_space(Decoder *decoder, Operand address, Space space)
{
    bool is_constant = space == SPACE_CONSTANT;
    uint64_t bytes = is_constant ? CONSTANT_RANGE_BYTES : WINDOW_BYTES;
    Operand start = COMPUTE(decoder, plain_operation(OP_AND, TYPE_B64), address, constant_operand(~(bytes - 1)));
    return COMPUTE(decoder, comparing_operation(COMPARE_EQ, TYPE_B64), start,
                   constant_operand(is_constant ? CONSTANT_RANGE : space_window(space)));
}

// Global memory is all that the others leave, and holds the parameters too (PTX ISA, "Generic Addressing").
bool lower_is_space(Decoder *decoder)
{
    Space space = decoder->mnemonic.operation.space;
    if (space == SPACE_GENERIC || (space == SPACE_CONSTANT && !decoder->placement)) return false;
    bool is_global = space == SPACE_GLOBAL;
    Operand address = source_at(decoder, 1, TYPE_U64);
    Operand inside = is_in_space(decoder, address, is_global ? SPACE_SHARED : space);
    if (is_global)
        inside =
            COMPUTE(decoder, plain_operation(OP_OR, TYPE_PRED), inside, is_in_space(decoder, address, SPACE_LOCAL));
    if (is_global && decoder->placement)
        inside =
            COMPUTE(decoder, plain_operation(OP_OR, TYPE_PRED), inside, is_in_space(decoder, address, SPACE_CONSTANT));
    ASSIGN(decoder, result_at(decoder, 0, TYPE_PRED), plain_operation(is_global ? OP_NOT : OP_MOV, TYPE_PRED), inside);
    return true;
}

// mapa gives the same offset in another block's shared memory, so only the low bits are known: they are kept.
bool lower_map_address(Decoder *decoder)
{
    enum { KEPT = 127 };
    Operation unknown = decoder->mnemonic.operation;
    Type type = unknown.type;
    Operand sources[2], somewhere = decoder_new_register(decoder, type_bits(type));
    sources[0] = source_at(decoder, 1, type);
    sources[1] = source_at(decoder, 2, TYPE_U32);
    decoder_emit(decoder, unknown, &somewhere, 1, sources, COUNT_OF(sources));
    Operand low = COMPUTE(decoder, plain_operation(OP_AND, type), sources[0], constant_operand(KEPT));
    Operand high =
        COMPUTE(decoder, plain_operation(OP_AND, type), somewhere, constant_operand(low_mask(type_bits(type)) - KEPT));
    ASSIGN(decoder, result_at(decoder, 0, type), plain_operation(OP_OR, type), high, low);
    return true;
}

static unsigned address_bits(Decoder *decoder, const PtxOperand *base, Space space)
{
    if (base->kind != PTX_NAME || (space != SPACE_SHARED && space != SPACE_LOCAL)) return 64;
    Bound bound = decoder_look_up(decoder, base->name);
    return bound.kind == BOUND_REGISTER && decoder->register_bits.items[bound.index] <= 32 ? 32 : 64;
}

static Address address_of(Decoder *decoder, const PtxOperand *operand, Space space)
{
    if (operand->kind != PTX_ELEMENT && (operand->kind != PTX_ADDRESS || operand->part_count != 1))
        decoder_fail(decoder, "'%.100s' needs an address in brackets", decoder->statement->mnemonic);
    PtxOperand base = operand->kind == PTX_ADDRESS ? operand->parts[0] : *operand;
    Address address = {.offset = base.kind == PTX_NAME ? (int64_t)base.value : 0};
    if (base.kind == PTX_NAME) base.value = 0;
    address.base = decoder_source(decoder, &base, integer_type(address_bits(decoder, &base, space), false));
    address.space = space_at(decoder, address.base, space);
    return address;
}

Instruction *decoder_emit_address(Decoder *decoder, const PtxOperand *operand, Space space)
{
    Address address = address_of(decoder, operand, space);
    Operation operation = {.op = OP_UNKNOWN, .space = (uint8_t)address.space};
    Instruction *access = decoder_emit(decoder, operation, NULL, 0, &address.base, 1);
    access->offset = address.offset;
    return access;
}

static void skip_cache_policy(Decoder *decoder)
{
    if (decoder_has_word(decoder, "L2::cache_hint") && decoder->operands_read < decoder->statement->operand_count)
        decoder->operands_read++;
}

// `sources` has room at its start for the address.
static bool emit_access(Decoder *decoder, uint32_t address_index, const Operand *results, uint32_t result_count,
                        Operand *sources, uint32_t source_count)
{
    Operation operation = decoder->mnemonic.operation;
    Address address = address_of(decoder, decoder_operand(decoder, address_index), operation.space);
    operation.space = (uint8_t)address.space;
    sources[0] = address.base;
    Instruction *access = decoder_emit(decoder, operation, results, result_count, sources, source_count);
    access->offset = address.offset;
    access->access_bytes = (uint16_t)(decoder->mnemonic.lanes * type_bits(operation.type) / 8);
    skip_cache_policy(decoder);
    return true;
}

static uint32_t read_lanes(Decoder *decoder, uint32_t index, Operand (*read)(Decoder *, const PtxOperand *, Type),
                           Operand *operands)
{
    uint32_t lanes = decoder->mnemonic.lanes;
    const PtxOperand *vector = decoder_operand(decoder, index);
    for (uint32_t i = 0; i < lanes; i++)
        operands[i] = read(decoder, decoder_lane(decoder, vector, i, lanes), decoder->mnemonic.operation.type);
    return lanes;
}

bool lower_load(Decoder *decoder)
{
    Operand results[MAX_LANES], address;
    uint32_t count = read_lanes(decoder, 0, decoder_result, results);
    return emit_access(decoder, 1, results, count, &address, 1);
}

bool lower_store(Decoder *decoder)
{
    const PtxOperand *data = decoder_operand(decoder, 1);
    for (uint32_t i = 0; data->kind == PTX_VECTOR && i < data->part_count; i++)
        if (is_sink(&data->parts[i])) return false; // a store with gaps
    Operand sources[1 + MAX_LANES];
    uint32_t count = read_lanes(decoder, 1, decoder_source, sources + 1);
    return emit_access(decoder, 0, NULL, 0, sources, 1 + count);
}

// The row of atom, which unlike red has a result, has a shape.
bool lower_atomic(Decoder *decoder)
{
    Operand results[MAX_LANES], sources[1 + 2 * MAX_LANES];
    uint32_t address = *decoder->mnemonic.shape ? 1 : 0;
    uint32_t result_count = address ? read_lanes(decoder, 0, decoder_result, results) : 0;
    uint32_t count = 1 + read_lanes(decoder, address + 1, decoder_source, sources + 1);
    if (decoder->mnemonic.operation.mode == ATOMIC_COMPARE_SWAP)
        count += read_lanes(decoder, address + 2, decoder_source, sources + count);
    return emit_access(decoder, address, results, result_count, sources, count);
}

// A copy has two addresses, so their offsets are added before it.
Operand decoder_whole_address(Decoder *decoder, uint32_t index, Space space)
{
    Address address = address_of(decoder, decoder_operand(decoder, index), space);
    if (!address.offset) return address.base;
    unsigned bits = address.base.kind == OPERAND_REGISTER ? decoder->register_bits.items[address.base.index] : 64;
    return COMPUTE(decoder, plain_operation(OP_ADD, integer_type(bits, true)), address.base,
                   constant_operand((uint64_t)address.offset & low_mask(bits)));
}

// After the size may come the bytes to read, or a predicate that says to read none.
static Operand bytes_to_read(Decoder *decoder, uint64_t size)
{
    uint32_t policies = decoder_has_word(decoder, "L2::cache_hint");
    if (decoder->statement->operand_count <= 3 + policies) return constant_operand(size);
    const PtxOperand *operand = decoder_operand(decoder, 3);
    Bound bound = operand->kind == PTX_NAME ? decoder_look_up(decoder, operand->name) : (Bound){0};
    if (bound.kind != BOUND_REGISTER || decoder->register_bits.items[bound.index] != 1)
        return source_at(decoder, 3, TYPE_U32);
    return COMPUTE(decoder, plain_operation(OP_SELECT, TYPE_U32), constant_operand(0), constant_operand(size),
                   source_at(decoder, 3, TYPE_PRED));
}

bool lower_copy_async(Decoder *decoder)
{
    uint64_t size = decoder_integer(decoder, 2);
    if (size != 4 && size != 8 && size != 16) return false;
    Operand sources[3];
    sources[0] = decoder_whole_address(decoder, 0, SPACE_SHARED);
    sources[1] = decoder_whole_address(decoder, 1, SPACE_GLOBAL);
    sources[2] = bytes_to_read(decoder, size);
    Operation copy = plain_operation(OP_COPY_ASYNC, TYPE_B32);
    copy.space = SPACE_GLOBAL;
    decoder_emit(decoder, copy, NULL, 0, sources, COUNT_OF(sources))->access_bytes = (uint16_t)size;
    skip_cache_policy(decoder);
    return true;
}
