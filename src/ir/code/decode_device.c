// The instructions that only a device runs, which to the analyses are unknown: the table of them, and the lowerings
// of textures, of barriers in memory and of bulk copies.
#include "ir/code/decoder.h"
#include "ir/code/forms.h"

// "[" handle ("," coordinates)? "]", where an array's first coordinate is the layer.
static bool read_texture_address(Decoder *decoder, uint32_t index, Operation operation, uint32_t choice,
                                 OperandList *out)
{
    const PtxOperand *address = decoder_operand(decoder, index);
    uint32_t shape = decoder_which_word(decoder, "1d 2d 3d cube a1d a2d - acube");
    bool has_layer = shape > TEXTURE_CUBE;
    if (has_layer) shape -= TEXTURE_CUBE;
    if (address->kind != PTX_ADDRESS || address->part_count != (shape ? 2U : 1U)) return false;
    Operand sources[TEXTURE_VALUES] = {decoder_source(decoder, address->parts, TYPE_U64), constant_operand(shape),
                                       constant_operand(choice)};
    OperandList coordinates = {0};
    if (shape) decoder_read_vector(decoder, &address->parts[1], operation.from, false, &coordinates);
    uint32_t needed = has_layer + (shape == TEXTURE_CUBE ? 3 : shape);
    if (coordinates.count < needed || sources[TEXTURE_HANDLE].kind != OPERAND_REGISTER) return false;
    for (uint32_t i = TEXTURE_LAYER; i < TEXTURE_VALUES; i++) {
        uint32_t at = i - TEXTURE_LAYER - !has_layer;
        sources[i] = at < needed ? coordinates.items[at] : constant_operand(0);
    }
    for (uint32_t i = 0; i < TEXTURE_VALUES; i++) LIST_PUSH(decoder->arena, *out, sources[i]);
    return true;
}

static bool emit_texture(Decoder *decoder, Operation operation, uint32_t choice)
{
    bool stores = operation.mode == SURFACE_STORE;
    OperandList results = {0}, sources = {0};
    const PtxOperand *values = decoder_operand(decoder, stores);
    if (values->kind == PTX_PAIR || !read_texture_address(decoder, !stores, operation, choice, &sources)) return false;
    decoder_read_vector(decoder, values, operation.type, !stores, stores ? &sources : &results);
    uint32_t count = results.count + sources.count - TEXTURE_VALUES;
    if (count != 1 && count != 2 && count != 4) return false;
    decoder_emit(decoder, operation, results.items, results.count, sources.items, sources.count)->access_bytes =
        (uint16_t)(count * type_bits(operation.type) / 8);
    return true;
}

static Operation texture_operation(TextureMode mode, Type type, Type coordinates)
{
    return (Operation){.op = OP_TEXTURE, .type = (uint8_t)type, .from = (uint8_t)coordinates, .mode = (uint8_t)mode};
}

// A texture has one level, so the choice of a level changes nothing.
static bool lower_sample(Decoder *decoder)
{
    Operation named = decoder->mnemonic.operation;
    uint32_t channel = decoder_which_word(decoder, "r g b a");
    if (!decoder_has_only(decoder, "1d 2d 3d cube a1d a2d acube v4 u32 s32 f32 base level grad r g b a")) return false;
    if (!emit_texture(decoder, texture_operation(channel ? TEXTURE_GATHER : TEXTURE_SAMPLE, named.type, named.from),
                      channel - !!channel))
        return false;
    decoder->operands_read += decoder_which_word(decoder, "level grad");
    return type_bits(named.type) == 32;
}

static bool lower_surface(Decoder *decoder)
{
    Type type = decoder->mnemonic.operation.type;
    uint32_t edge = decoder_which_word(decoder, "trap clamp zero");
    if (!edge || !type || !decoder_has_only(decoder, "b 1d 2d 3d a1d a2d v2 v4 b8 b16 b32 b64 trap clamp zero c* w*"))
        return false;
    TextureMode mode = decoder_which_word(decoder, "sust") ? SURFACE_STORE : SURFACE_LOAD;
    return emit_texture(decoder, texture_operation(mode, type, TYPE_S32), edge - 1);
}

static bool lower_measure(Decoder *decoder)
{
    uint32_t axis = decoder_which_word(decoder, "width height depth");
    return axis && emit_texture(decoder, texture_operation(TEXTURE_MEASURE, TYPE_B32, TYPE_S32), axis - 1);
}

static void emit_barrier(Decoder *decoder, MemoryBarrierMode mode, Operand result, Operand address, Operand amount)
{
    Operation operation = {.op = OP_MEMORY_BARRIER, .mode = (uint8_t)mode};
    operation.space = decoder_which_word(decoder, "shared*") ? SPACE_SHARED : SPACE_GENERIC;
    decoder_emit(decoder, operation, &result, result.kind != OPERAND_NONE, (Operand[]){address, amount}, 2)
        ->access_bytes = 8;
}

static Operand barrier_address(Decoder *decoder, uint32_t index)
{
    return decoder_whole_address(decoder, index, decoder_which_word(decoder, "shared*") ? SPACE_SHARED : SPACE_GENERIC);
}

static bool lower_arrival(Decoder *decoder)
{
    Operand address = barrier_address(decoder, 1), count = constant_operand(1), none = {0};
    if (decoder_which_word(decoder, "expect_tx")) {
        emit_barrier(decoder, MBARRIER_EXPECT_BYTES, none, address, source_at(decoder, 2, TYPE_U32));
    } else if (decoder->statement->operand_count > 2) {
        count = source_at(decoder, 2, TYPE_U32);
    }
    if (decoder_which_word(decoder, "arrive_drop")) emit_barrier(decoder, MBARRIER_DROP, none, address, count);
    emit_barrier(decoder, MBARRIER_ARRIVE, result_at(decoder, 0, TYPE_B64), address, count);
    return true;
}

static bool lower_wait(Decoder *decoder)
{
    if (decoder_operand(decoder, 0)->kind == PTX_PAIR || decoder_operand(decoder, 1)->kind == PTX_NAME) return false;
    bool by_parity = decoder_which_word(decoder, "parity");
    Operand address = barrier_address(decoder, 1), state = source_at(decoder, 2, by_parity ? TYPE_U32 : TYPE_B64);
    emit_barrier(decoder, by_parity ? MBARRIER_TEST_PARITY : MBARRIER_TEST, result_at(decoder, 0, TYPE_PRED), address,
                 state);
    if (decoder->statement->operand_count > 3) decoder->operands_read++; // how long to wait
    return true;
}

static bool lower_barrier_change(Decoder *decoder)
{
    uint32_t mode = decoder_which_word(decoder, "init - - expect_tx complete_tx");
    Operand address = barrier_address(decoder, 0);
    emit_barrier(decoder, mode - 1, (Operand){0}, address, source_at(decoder, 1, TYPE_U32));
    return true;
}

static bool lower_to_nothing(Decoder *decoder)
{
    decoder->mnemonic.operation.op = OP_NOP;
    return lower_bare(decoder);
}

// The copies are done already, and without .noinc the arrival is one that was not expected.
static bool lower_copy_arrival(Decoder *decoder)
{
    if (!decoder_which_word(decoder, "noinc")) return lower_to_nothing(decoder);
    emit_barrier(decoder, MBARRIER_ARRIVE, (Operand){0}, barrier_address(decoder, 0), constant_operand(1));
    return true;
}

static bool lower_bulk_copy(Decoder *decoder)
{
    bool loads = decoder_which_word(decoder, "mbarrier::complete_tx::bytes");
    if (!decoder_which_word(decoder, "global") ||
        !decoder_has_only(decoder, "async bulk shared* global mbarrier* bulk_group L2*"))
        return false;
    Operation copy = {.op = OP_COPY_BULK, .space = loads ? SPACE_SHARED : SPACE_GLOBAL};
    Operand sources[3];
    sources[0] = decoder_whole_address(decoder, 0, copy.space);
    sources[1] = decoder_whole_address(decoder, 1, loads ? SPACE_GLOBAL : SPACE_SHARED);
    sources[2] = source_at(decoder, 2, TYPE_U32);
    decoder_emit(decoder, copy, NULL, 0, sources, COUNT_OF(sources));
    if (loads) emit_barrier(decoder, MBARRIER_COMPLETE_BYTES, (Operand){0}, barrier_address(decoder, 3), sources[2]);
    decoder->operands_read += decoder_which_word(decoder, "L2::cache_hint");
    return true;
}

// A policy is only a hint.
static bool lower_policy(Decoder *decoder)
{
    ASSIGN(decoder, result_at(decoder, 0, TYPE_B64), plain_operation(OP_MOV, TYPE_B64), constant_operand(0));
    decoder->operands_read = decoder->statement->operand_count;
    return true;
}

static bool lower_find_set(Decoder *decoder)
{
    Operand mask = source_at(decoder, 1, TYPE_B32), base = source_at(decoder, 2, TYPE_B32);
    Operand count = source_at(decoder, 3, TYPE_B32);
    ASSIGN(decoder, result_at(decoder, 0, TYPE_B32), plain_operation(OP_FIND_SET, TYPE_B32), mask, base, count);
    return true;
}

// The lowest of the members is elected.
static bool lower_election(Decoder *decoder)
{
    const PtxOperand *pair = decoder_operand(decoder, 0);
    if (pair->kind != PTX_PAIR) return false;
    Operand lane = {.kind = OPERAND_SPECIAL, .index = SPECIAL_LANEID}, leader = decoder_new_register(decoder, 32);
    Operation least = plain_operation(OP_REDUCE, TYPE_U32);
    least.mode = OP_MIN;
    decoder_emit(decoder, least, &leader, 1, (Operand[]){lane, source_at(decoder, 1, TYPE_U32)}, 2);
    ASSIGN(decoder, decoder_result(decoder, &pair->parts[0], TYPE_U32), plain_operation(OP_MOV, TYPE_U32), leader);
    ASSIGN(decoder, decoder_result(decoder, &pair->parts[1], TYPE_PRED), comparing_operation(COMPARE_EQ, TYPE_U32),
           leader, lane);
    return true;
}

// An exchange or a compare-and-swap of 128 bits, as one of two elements.
static bool lower_wide_atomic(Decoder *decoder)
{
    if (!decoder_which_word(decoder, "b128") || !decoder_which_word(decoder, "exch cas")) return false;
    decoder->mnemonic.operation.type = decoder->mnemonic.operation.from = TYPE_B64;
    decoder->mnemonic.lanes = 2;
    return lower_atomic(decoder);
}

// The first row whose start fits is taken.
static const struct {
    const char *start;
    Lowering *lower;
} DEVICE_OPCODES[] = {
    {"cvt.pack.", lower_convert_and_pack},
    {"cvt.", lower_small_convert},
    {"add.", lower_pair},
    {"sub.", lower_pair},
    {"mul.", lower_pair},
    {"fma.", lower_pair},
    {"min.", lower_pair},
    {"max.", lower_pair},
    {"v", lower_video},
    {"atom.", lower_wide_atomic},
    {"fns.", lower_find_set},
    {"elect.", lower_election},
    {"createpolicy.", lower_policy},
    {"discard.", lower_to_nothing},
    {"tex.", lower_sample},
    {"tld4.", lower_sample},
    {"txq.", lower_measure},
    {"suq.", lower_measure},
    {"suld.", lower_surface},
    {"sust.", lower_surface},
    {"ldmatrix.", lower_matrix_rows},
    {"stmatrix.", lower_matrix_rows},
    {"movmatrix.", lower_matrix_transpose},
    {"mma.", lower_matrix_multiply},
    {"wmma.mma.", lower_matrix_multiply},
    {"wmma.", lower_fragment},
    {"mbarrier.arrive", lower_arrival},
    {"mbarrier.test_wait.", lower_wait},
    {"mbarrier.try_wait.", lower_wait},
    {"mbarrier.init.", lower_barrier_change},
    {"mbarrier.expect_tx.", lower_barrier_change},
    {"mbarrier.complete_tx.", lower_barrier_change},
    {"mbarrier.inval.", lower_to_nothing},
    {"cp.async.mbarrier.arrive.", lower_copy_arrival},
    {"cp.async.bulk.prefetch.", lower_to_nothing},
    {"cp.async.bulk.", lower_bulk_copy},
};

bool lower_for_device(Decoder *decoder)
{
    for (size_t i = 0; i < COUNT_OF(DEVICE_OPCODES); i++)
        if (string_after(decoder->statement->mnemonic, DEVICE_OPCODES[i].start))
            return DEVICE_OPCODES[i].lower(decoder);
    return false;
}
