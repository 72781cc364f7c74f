// Turns PTX operands into operands of exactly their types' widths, and emits instructions.
#include "ir/code/decoder.h"

#include "base/wide.h"
#include "target/limits.h"

// How the names of the other special registers start; the first that fits is taken.
static const struct {
    const char *start;
    OtherSpecial meaning;
} OTHER_SPECIALS[] = {
    {"%tid", OTHER_UNKNOWN},
    {"%ntid", OTHER_UNKNOWN},
    {"%ctaid", OTHER_UNKNOWN},
    {"%nctaid", OTHER_UNKNOWN},
    {"%nwarpid", OTHER_WARP_COUNT},
    {"%smid", OTHER_MULTIPROCESSOR},
    {"%nsmid", OTHER_MULTIPROCESSOR_COUNT},
    {"%gridid", OTHER_GRID_NUMBER},
    {"%cluster_ctaid", OTHER_ZERO},
    {"%cluster_ctarank", OTHER_ZERO},
    {"%cluster_ncta", OTHER_ONE},
    {"%cluster", OTHER_UNKNOWN},
    {"%ncluster", OTHER_UNKNOWN},
    {"%is_explicit_cluster", OTHER_ZERO},
    {"%clock_hi", OTHER_ZERO},
    {"%clock", OTHER_CLOCK},
    {"%globaltimer_hi", OTHER_ZERO},
    {"%globaltimer", OTHER_CLOCK},
    {"%pm", OTHER_ZERO},
    {"%envreg1", OTHER_WORKSPACE_HIGH},
    {"%envreg2", OTHER_WORKSPACE_LOW},
    {"%envreg", OTHER_ZERO},
    {"%reserved_smem", OTHER_UNKNOWN},
    {"%total_smem_size", OTHER_SHARED_BYTES},
    {"%aggr_smem_size", OTHER_ALL_SHARED_BYTES},
    {"%current_graph_exec", OTHER_ZERO},
    {"%locality_domain_", OTHER_UNKNOWN},
    {"%perctamemory", OTHER_UNKNOWN},
};

const PtxOperand *decoder_operand(Decoder *decoder, uint32_t index)
{
    if (index >= decoder->statement->operand_count)
        decoder_fail(decoder, "'%.100s' has too few operands", decoder->statement->mnemonic);
    if (index >= decoder->operands_read) decoder->operands_read = index + 1;
    return &decoder->statement->operands[index];
}

static _Noreturn void fail_at_operand(Decoder *decoder, const PtxOperand *operand, const char *expected)
{
    decoder_fail(decoder, "'%.100s' needs %s%s%.200s", decoder->statement->mnemonic, expected,
                 operand->name ? ", and cannot take " : " for one of its operands", operand->name ? operand->name : "");
}

const PtxOperand *decoder_lane(Decoder *decoder, const PtxOperand *operand, uint32_t lane, uint32_t lanes)
{
    if (operand->kind == PTX_VECTOR && operand->part_count == lanes) return &operand->parts[lane];
    if (lanes == 1) return operand;
    if (operand->kind != PTX_NAME || lanes > 4 || decoder_look_up(decoder, operand->name).lanes != lanes)
        fail_at_operand(decoder, operand, "a vector of its own length");
    PtxOperand *element = ARENA_NEW(decoder->arena, PtxOperand, 1);
    element->name = arena_format(decoder->arena, "%s.%c", operand->name, "xyzw"[lane]);
    return element;
}

uint64_t decoder_integer(Decoder *decoder, uint32_t index)
{
    const PtxOperand *operand = decoder_operand(decoder, index);
    if (operand->kind != PTX_INTEGER) fail_at_operand(decoder, operand, "an integer constant");
    return operand->value;
}

uint64_t decoder_constant_bits(const PtxOperand *constant, Type type)
{
    if (type == TYPE_PRED) return constant->value != 0;
    Type from = constant->kind == PTX_SINGLE ? TYPE_F32 : constant->kind == PTX_DOUBLE ? TYPE_F64 : TYPE_S64;
    // A float literal takes the precision of its use, even when that use is untyped bits.
    if (type == TYPE_B32 && from == TYPE_F64) type = TYPE_F32;
    bool converts = type == TYPE_F32 || type == TYPE_F64 || (type_is_float(type) && from != TYPE_S64);
    if (!converts || type == from) return constant->value & low_mask(type_bits(type));
    Operation conversion = converting_operation(OP_CONVERT, half_type(type), from);
    conversion.rounding = ROUND_NEAREST;
    return operation_evaluate(conversion, (uint64_t[MAX_PURE_SOURCES]){constant->value});
}

Operand decoder_resize(Decoder *decoder, Operand value, unsigned bits)
{
    unsigned from = decoder->register_bits.items[value.index];
    if (from == bits) return value;
    if (from == 1 || bits == 1)
        decoder_fail(decoder, "'%.100s' mixes up a predicate and a number", decoder->statement->mnemonic);
    Op op = from < bits ? OP_WIDEN : OP_NARROW;
    return COMPUTE(decoder, converting_operation(op, integer_type(bits, false), integer_type(from, false)), value);
}

// The masks %lanemask_eq, _lt, _le, _ge and _gt follow from the lane.
static Operand lane_mask(Decoder *decoder, const char *relation)
{
    Operand lane =
        COMPUTE(decoder, plain_operation(OP_MOV, TYPE_U32), {.kind = OPERAND_SPECIAL, .index = SPECIAL_LANEID});
    Operation mask = plain_operation(OP_BIT_MASK, TYPE_B32);
    if (string_equals(relation, "eq")) return COMPUTE(decoder, mask, lane, constant_operand(1));
    if (string_equals(relation, "le") || string_equals(relation, "gt"))
        lane = COMPUTE(decoder, plain_operation(OP_ADD, TYPE_U32), lane, constant_operand(1));
    return *relation == 'l' ? COMPUTE(decoder, mask, constant_operand(0), lane)
                            : COMPUTE(decoder, mask, lane, constant_operand(WARP_THREADS));
}

// `which` is "begin", "end", "cap" or the number of a part. The toolkit uses one part only, so all start alike.
static Operand reserved_shared(Decoder *decoder, const char *which)
{
    if (string_equals(which, "cap")) return constant_operand(RESERVED_SHARED_BYTES);
    Operand address = decoder_reach_reserved_shared(decoder);
    if (string_equals(which, "end")) address.value = RESERVED_SHARED_BYTES;
    return address;
}

// The emulator has no clusters, so there each block is one.
static const char *without_clusters(Decoder *decoder, const char *name)
{
    const char *index = string_after(name, "%clusterid"), *count = string_after(name, "%nclusterid");
    if (!decoder->placement || (!index && !count)) return name;
    return arena_format(decoder->arena, "%%%sctaid%s", count ? "n" : "", count ? count : index);
}

static Operand special(Decoder *decoder, const char *name, Type type)
{
    const char *part = string_after(name, "%reserved_smem_offset_");
    if (part && type_bits(type) >= 32) return reserved_shared(decoder, part);
    name = without_clusters(decoder, name);
    for (uint32_t i = 0; i < SPECIAL_OTHER; i++) {
        if (!string_equals(name, SPECIAL_FACTS[i].spelling)) continue;
        Operand value = {.kind = OPERAND_SPECIAL, .index = i};
        if (type_bits(type) == 32) return value;
        return decoder_resize(decoder, COMPUTE(decoder, plain_operation(OP_MOV, TYPE_U32), value), type_bits(type));
    }
    const char *relation = string_after(name, "%lanemask_");
    if (relation) return decoder_resize(decoder, lane_mask(decoder, relation), type_bits(type));
    for (size_t i = 0; i < COUNT_OF(OTHER_SPECIALS); i++) {
        const char *rest = string_after(name, OTHER_SPECIALS[i].start);
        OtherSpecial meaning = OTHER_SPECIALS[i].meaning;
        bool is_whole_name = meaning == OTHER_WORKSPACE_HIGH || meaning == OTHER_WORKSPACE_LOW; // unlike %envreg10
        if (!rest || (*rest && is_whole_name)) continue;
        return (Operand){.kind = OPERAND_SPECIAL, .index = SPECIAL_OTHER, .value = meaning};
    }
    if (*name != '%' || !ptx_is_newer_than_known(decoder->module))
        decoder_fail(decoder, "'%.200s' is not declared", name);
    decoder_emit_not_known(decoder, "special register", name);
    return (Operand){.kind = OPERAND_SPECIAL, .index = SPECIAL_OTHER, .value = OTHER_UNKNOWN};
}

static Operand named_source(Decoder *decoder, const PtxOperand *operand, Type type)
{
    Bound bound = decoder_look_up(decoder, operand->name);
    if (bound.kind == BOUND_VARIABLE && type_bits(type) >= 32)
        return (Operand){.kind = OPERAND_VARIABLE, .index = bound.index, .value = operand->value};
    if (bound.kind == BOUND_FUNCTION) return (Operand){.kind = OPERAND_FUNCTION, .index = bound.index};
    if (bound.kind != BOUND_NOTHING && (bound.kind != BOUND_REGISTER || bound.lanes != 1))
        fail_at_operand(decoder, operand, "a scalar");
    Operand value =
        bound.kind == BOUND_NOTHING
            ? special(decoder, operand->name, type)
            : decoder_resize(decoder, (Operand){.kind = OPERAND_REGISTER, .index = bound.index}, type_bits(type));
    if (operand->value) {
        if (!type_is_integer(type)) fail_at_operand(decoder, operand, "a plain register");
        Operand offset = constant_operand(operand->value & low_mask(type_bits(type)));
        value = COMPUTE(decoder, plain_operation(OP_ADD, type), value, offset);
    }
    if (!operand->prefix) return value;
    if (operand->prefix != '!' || type != TYPE_PRED) fail_at_operand(decoder, operand, "a plain register");
    return COMPUTE(decoder, plain_operation(OP_NOT, type), value);
}

// The address of array[index], where the index counts elements.
static Operand element_address(Decoder *decoder, const PtxOperand *operand, Type type)
{
    Bound bound = decoder_look_up(decoder, operand->name);
    if (bound.kind != BOUND_VARIABLE || operand->part_count != 1 || !type_is_integer(type) || type_bits(type) < 32)
        fail_at_operand(decoder, operand, "a scalar");
    uint64_t stride = type_bits(decoder->variables.items[bound.index].type) / 8;
    Operand array = {.kind = OPERAND_VARIABLE, .index = bound.index};
    Operand index = decoder_source(decoder, &operand->parts[0], type);
    if (index.kind != OPERAND_CONSTANT)
        return COMPUTE(decoder, plain_operation(OP_MAD, type), index, constant_operand(stride), array);
    array.value = index.value * stride;
    return array;
}

Operand decoder_source(Decoder *decoder, const PtxOperand *operand, Type type)
{
    operand = decoder_lane(decoder, operand, 0, 1);
    switch (operand->kind) {
    case PTX_NAME: return named_source(decoder, operand, type);
    case PTX_ELEMENT: return element_address(decoder, operand, type);
    case PTX_INTEGER:
    case PTX_SINGLE:
    case PTX_DOUBLE: return constant_operand(decoder_constant_bits(operand, type));
    default: fail_at_operand(decoder, operand, "a scalar");
    }
}

Operand decoder_result(Decoder *decoder, const PtxOperand *operand, Type type)
{
    operand = decoder_lane(decoder, operand, 0, 1);
    unsigned bits = type_bits(type);
    if (operand->kind != PTX_NAME) fail_at_operand(decoder, operand, "a register");
    if (string_equals(operand->name, "_")) return decoder_new_register(decoder, bits);
    Bound bound = decoder_look_up(decoder, operand->name);
    if (bound.kind == BOUND_NOTHING) decoder_fail(decoder, "'%.200s' is not declared", operand->name);
    if (bound.kind != BOUND_REGISTER || bound.lanes != 1) fail_at_operand(decoder, operand, "a register");
    Operand named = {.kind = OPERAND_REGISTER, .index = bound.index};
    unsigned named_bits = decoder->register_bits.items[bound.index];
    if (named_bits == bits) return named;
    if (named_bits < bits || bits == 1) fail_at_operand(decoder, operand, "a register of its own width");
    Operand narrow = decoder_new_register(decoder, bits);
    LIST_PUSH(decoder->arena, decoder->wide_results, (WideResult){narrow, named, type});
    return narrow;
}

void decoder_read_vector(Decoder *decoder, const PtxOperand *operand, Type type, bool is_result, OperandList *out)
{
    bool is_vector = operand->kind == PTX_VECTOR;
    for (uint32_t i = 0; i < (is_vector ? operand->part_count : 1); i++) {
        Operand element =
            (is_result ? decoder_result : decoder_source)(decoder, is_vector ? &operand->parts[i] : operand, type);
        LIST_PUSH(decoder->arena, *out, element);
    }
}

// PTX ISA, "Operand Size Exceeding Instruction-Type Size": only a signed type extends its sign.
void decoder_widen_results(Decoder *decoder)
{
    for (uint32_t i = 0; i < decoder->wide_results.count; i++) {
        WideResult result = decoder->wide_results.items[i];
        bool is_signed = type_is_signed(result.type);
        Type wide = integer_type(decoder->register_bits.items[result.wide.index], is_signed);
        ASSIGN(decoder, result.wide,
               converting_operation(OP_WIDEN, wide, integer_type(type_bits(result.type), is_signed)), result.narrow);
    }
    decoder->wide_results.count = 0;
}
