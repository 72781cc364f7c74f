// Instructions on several small numbers in one register, spelt with operations on one number each.
#include "base/wide.h"
#include "ir/code/decoder.h"

static Operand part_of(Decoder *decoder, Operand whole, unsigned bits, unsigned index)
{
    return COMPUTE(decoder, converting_operation(OP_UNPACK, bits_type(bits), bits_type(2 * bits)), whole,
                   constant_operand(index));
}

static bool assign_pair(Decoder *decoder, unsigned bits, const Operand parts[2])
{
    Type whole = bits_type(2 * bits);
    ASSIGN(decoder, result_at(decoder, 0, whole), converting_operation(OP_PACK, whole, bits_type(bits)), parts[0],
           parts[1]);
    return true;
}

// To tf32, and to or from a pair of 8-bit floats. Of two sources, the first becomes the upper half.
bool lower_small_convert(Decoder *decoder)
{
    Operation operation = decoder->mnemonic.operation;
    operation.op = OP_CONVERT;
    if (!decoder_has_only(decoder, "rn rz rna relu satfinite tf32 f32 f16x2 e4m3x2 e5m2x2")) return false;
    if (operation.type == TYPE_TF32 && operation.from == TYPE_F32) {
        Operand value = source_at(decoder, 1, TYPE_F32);
        ASSIGN(decoder, result_at(decoder, 0, TYPE_B32), operation, value);
        return true;
    }
    uint32_t small = decoder_which_word(decoder, "e4m3x2 e5m2x2");
    if (!small || (operation.type != TYPE_F32 && operation.type != TYPE_F16X2)) return false;
    bool narrows = decoder_which_word(decoder, "e4m3x2 e5m2x2 f32 f16x2") == small;
    operation.type = operation.from = (uint8_t)half_type(operation.type);
    *(narrows ? &operation.type : &operation.from) = small == 1 ? TYPE_E4M3 : TYPE_E5M2;
    unsigned bits = type_bits(operation.from);
    Operand parts[2];
    for (unsigned i = 0; i < 2; i++)
        parts[i] = COMPUTE(decoder, operation,
                           bits == 32 ? source_at(decoder, 2 - i, TYPE_F32)
                                      : part_of(decoder, source_at(decoder, 1, bits_type(2 * bits)), bits, i));
    return assign_pair(decoder, type_bits(operation.type), parts);
}

// For the types s16x2, u16x2 and f32x2.
bool lower_pair(Decoder *decoder)
{
    static const Type HALVES[] = {TYPE_NONE, TYPE_S16, TYPE_U16, TYPE_F32};
    Operation operation = decoder->mnemonic.operation;
    operation.type = operation.from = (uint8_t)HALVES[decoder_which_word(decoder, "s16x2 u16x2 f32x2")];
    if (!operation.type || !decoder_has_only(decoder, "s16x2 u16x2 f32x2 relu rn rz rm rp ftz")) return false;
    unsigned bits = type_bits(operation.type);
    Operand parts[2];
    for (unsigned i = 0; i < 2; i++) {
        Operand sources[MAX_PURE_SOURCES] = {0};
        for (uint32_t j = 0; j < (uint32_t)OP_FACTS[operation.op].sources; j++)
            sources[j] = part_of(decoder, source_at(decoder, j + 1, bits_type(2 * bits)), bits, i);
        parts[i] = decoder_emit_pure(decoder, (Operand){0}, operation, sources);
    }
    return assign_pair(decoder, bits, parts);
}

static Operand clamp(Decoder *decoder, Type type, Operand value, unsigned bits, bool is_signed)
{
    uint64_t most = low_mask(bits - is_signed), least = is_signed ? ~most & low_mask(type_bits(type)) : 0;
    value = COMPUTE(decoder, plain_operation(OP_MIN, type), value, constant_operand(most));
    return COMPUTE(decoder, plain_operation(OP_MAX, type), value, constant_operand(least));
}

static Operand insert(Decoder *decoder, Operand field, Operand base, unsigned bits, unsigned index)
{
    return COMPUTE(decoder, plain_operation(OP_INSERT_BITS, TYPE_B32), field, base,
                   constant_operand((uint64_t)bits * index), constant_operand(bits));
}

// The second source becomes the lowest field, the first the next, and any third fills the rest.
bool lower_convert_and_pack(Decoder *decoder)
{
    uint32_t which = decoder_which_word(decoder, "u2 s2 u4 s4 u8 s8 u16 s16");
    if (!which) return false;
    unsigned bits = 2U << (which - 1) / 2;
    Operand packed = constant_operand(0);
    if (bits < 16)
        packed = COMPUTE(decoder, plain_operation(OP_SHL, TYPE_B32), source_at(decoder, 3, TYPE_B32),
                         constant_operand((uint64_t)2 * bits));
    for (unsigned i = 0; i < 2; i++)
        packed = insert(decoder, clamp(decoder, TYPE_S32, source_at(decoder, 2 - i, TYPE_S32), bits, which % 2 == 0),
                        packed, bits, i);
    ASSIGN(decoder, result_at(decoder, 0, TYPE_B32), plain_operation(OP_MOV, TYPE_B32), packed);
    return true;
}

// opcode "." result "." first "." second (".sat" | comparison)? ("." combination)?, on 1, 2 or 4 fields.
typedef struct {
    Op op;
    unsigned count, bits;
    Type types[3];
    Comparison comparison;
} Video;

static bool read_video(const Decoder *decoder, Video *video)
{
    static const Op OPS[] = {OP_UNKNOWN, OP_ADD, OP_SUB, OP_SUM_DIFFERENCE, OP_MIN,
                             OP_MAX,     OP_SHL, OP_SHR, OP_COMPARE,        OP_ADD};
    StringList words = string_split(decoder->arena, decoder->statement->mnemonic, ".");
    video->op = OPS[decoder_which_word(decoder, "vadd* vsub* vabsdiff* vmin* vmax* vshl vshr vset* vavrg*")];
    video->count = string_ends_with(words.items[0], "4") ? 4 : string_ends_with(words.items[0], "2") ? 2 : 1;
    video->bits = 32 / video->count;
    video->comparison = decoder_which_word(decoder, "ne lt le gt ge");
    video->types[0] = TYPE_U32;
    for (uint32_t i = video->op == OP_COMPARE, word = 1; i < 3; i++, word++) {
        video->types[i] = word < words.count ? type_spelt(words.items[word]) : TYPE_NONE;
        if (!video->types[i]) return false;
    }
    // A GPU does not saturate a whole unsigned word, or a left shift, as PTX says that it should.
    bool is_odd = video->count == 1 && (video->types[0] == TYPE_U32 || video->op == OP_SHL);
    if (is_odd && decoder_which_word(decoder, "sat")) return false;
    return video->op != OP_UNKNOWN && decoder_has_only(decoder, "u32 s32 sat add clamp wrap eq ne lt le gt ge");
}

static Operand video_field(Decoder *decoder, const Video *video, uint32_t source, unsigned index)
{
    Type type = video->types[source];
    Operand field = COMPUTE(decoder, plain_operation(OP_EXTRACT_BITS, type), source_at(decoder, source, type),
                            constant_operand((uint64_t)video->bits * index), constant_operand(video->bits));
    return COMPUTE(decoder, converting_operation(OP_WIDEN, TYPE_S64, type), field);
}

// A half is rounded away from zero.
static Operand halve(Decoder *decoder, Operand sum)
{
    Operand is_negative = COMPUTE(decoder, comparing_operation(COMPARE_LT, TYPE_S64), sum, constant_operand(0));
    Operand next = COMPUTE(decoder, plain_operation(OP_ADD, TYPE_S64), sum, constant_operand(1));
    sum = COMPUTE(decoder, plain_operation(OP_SELECT, TYPE_S64), sum, next, is_negative);
    return COMPUTE(decoder, plain_operation(OP_SHR, TYPE_S64), sum, constant_operand(1));
}

static Operand video_result(Decoder *decoder, const Video *video, unsigned index)
{
    Operand a = video_field(decoder, video, 1, index), b = video_field(decoder, video, 2, index), value;
    if (video->op == OP_SHL || video->op == OP_SHR) {
        bool wraps = decoder_which_word(decoder, "wrap");
        b = COMPUTE(decoder, plain_operation(wraps ? OP_AND : OP_MIN, TYPE_U64), b, constant_operand(wraps ? 31 : 32));
        b = decoder_resize(decoder, b, 32);
    }
    if (video->op == OP_COMPARE) {
        Operand holds = COMPUTE(decoder, comparing_operation(video->comparison, TYPE_S64), a, b);
        return COMPUTE(decoder, plain_operation(OP_SELECT, TYPE_U32), constant_operand(1), constant_operand(0), holds);
    }
    value = COMPUTE(decoder, plain_operation(video->op, TYPE_S64), a, b, constant_operand(0));
    if (decoder_which_word(decoder, "vavrg*")) value = halve(decoder, value);
    if (decoder_which_word(decoder, "sat"))
        value = clamp(decoder, TYPE_S64, value, video->bits, type_is_signed(video->types[0]));
    return decoder_resize(decoder, value, 32);
}

bool lower_video(Decoder *decoder)
{
    Video video;
    if (!read_video(decoder, &video)) return false;
    bool adds = decoder_which_word(decoder, "add");
    Operand whole = adds || video.count > 1 ? source_at(decoder, 3, TYPE_U32) : constant_operand(0);
    for (unsigned i = 0; i < video.count; i++) {
        Operand field = video_result(decoder, &video, i);
        whole = adds ? COMPUTE(decoder, plain_operation(OP_ADD, TYPE_U32), whole, field)
                     : insert(decoder, field, whole, video.bits, i);
    }
    ASSIGN(decoder, result_at(decoder, 0, TYPE_U32), plain_operation(OP_MOV, TYPE_U32), whole);
    return true;
}
