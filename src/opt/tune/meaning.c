#include "opt/tune/meaning.h"

#include "base/strings.h"
#include "opt/tune/idioms.h"

Type mnemonic_type(const char *mnemonic)
{
    const char *dot = strrchr(mnemonic, '.');
    for (int type = TYPE_PRED; dot && type < TYPE_COUNT; type++)
        if (string_equals(dot + 1, TYPE_FACTS[type].spelling)) return (Type)type;
    return TYPE_NONE;
}

unsigned integer_operand_bits(IntegerStatement statement, uint32_t index)
{
    if (index == 0 || (index == 3 && statement.op == OP_MAD_WIDE)) return statement.result_bits;
    if (index <= statement.sources) return statement.bits;
    return statement.op == OP_SELECT ? 1 : 32;
}

static uint32_t meaning_of_comparison(Nodes *nodes, IntegerStatement statement, uint32_t a, uint32_t b)
{
    static const char *const NAMES[] = {"eq.", "ne.", "lt.", "le.", "gt.", "ge.", "lo.", "ls.", "hi.", "hs."};
    for (unsigned i = 0; i < COUNT_OF(NAMES) && statement.stem_length == (int)strlen("setp.eq"); i++) {
        if (!string_after(statement.stem + strlen("setp."), NAMES[i])) continue;
        bool is_unsigned = i > COMPARE_GE;
        return node_of_comparison(nodes, (Comparison)(is_unsigned ? i - 4 : i), statement.kind == 's' && !is_unsigned,
                                  a, b);
    }
    return NO_INDEX;
}

// Either register may be wider than its type.
static uint32_t meaning_of_conversion(Nodes *nodes, IntegerStatement statement, uint32_t source, unsigned bits)
{
    uint32_t typed = node_resized(nodes, source, statement.bits, false);
    uint32_t converted = node_resized(nodes, typed, statement.result_bits, statement.kind == 's');
    return node_resized(nodes, converted, bits, statement.stem[strlen("cvt.")] == 's');
}

static uint32_t meaning_of_product(Nodes *nodes, IntegerStatement statement, const uint32_t *operands)
{
    uint32_t a = node_resized(nodes, operands[1], statement.result_bits, statement.kind == 's');
    uint32_t b = node_resized(nodes, operands[2], statement.result_bits, statement.kind == 's');
    uint32_t product = node_of_pair(nodes, OP_MUL, false, a, b);
    return statement.sources == 3 ? node_of_pair(nodes, OP_ADD, false, product, operands[3]) : product;
}

static uint32_t spelt_out(Nodes *nodes, IntegerStatement statement, const uint32_t *operands, unsigned bits)
{
    uint32_t a = operands[1], b = operands[2];
    uint8_t type = (uint8_t)integer_type(statement.bits, false);
    switch (statement.op) {
    case OP_MOV: return a;
    case OP_CONVERT: return meaning_of_conversion(nodes, statement, a, bits);
    case OP_COMPARE: return meaning_of_comparison(nodes, statement, a, b);
    case OP_MUL:
    case OP_MAD:
    case OP_MUL_WIDE:
    case OP_MAD_WIDE: return meaning_of_product(nodes, statement, operands);
    case OP_NEG:
    case OP_NOT:
        return node_of_pair(nodes, OP_SUB, false,
                            node_of_constant(nodes, statement.op == OP_NOT ? UINT64_MAX : 0, bits), a);
    case OP_ABS: return node_of_pair(nodes, OP_ABS, true, a, NO_INDEX);
    case OP_SELECT:
        return node_of_operation(nodes, (Operation){.op = OP_SELECT, .type = type, .from = type}, a, b, operands[3]);
    default: break;
    }
    const Node *count = node_at(nodes, b);
    if (statement.op == OP_SHL && count->kind == NODE_CONSTANT && count->constant < bits)
        return node_of_pair(nodes, OP_MUL, false, a, node_of_constant(nodes, UINT64_C(1) << count->constant, bits));
    return node_of_pair(nodes, statement.op, statement.kind == 's', a, b);
}

uint32_t meaning_of_integer(Nodes *nodes, IntegerStatement statement, const uint32_t *operands, unsigned bits)
{
    uint32_t node = spelt_out(nodes, statement, operands, bits);
    return node == NO_INDEX ? node : idiom_constant_division(nodes, node);
}

uint32_t meaning_of_other(Nodes *nodes, const PtxInstruction *instruction, const uint32_t *operands, unsigned bits)
{
    static const char *const COPIES[] = {"mov.pred", "mov.f32", "mov.f64", NULL};
    static const struct {
        const char *mnemonic;
        Op op;
    } LOGIC[] = {{"and.pred", OP_AND}, {"or.pred", OP_OR}, {"xor.pred", OP_XOR}};
    const char *mnemonic = instruction->mnemonic;
    uint32_t count = instruction->operand_count;
    for (uint32_t i = 1; i < count; i++)
        if (count > 3 || operands[i] == NO_INDEX || node_at(nodes, operands[i])->bits != bits ||
            instruction->operands[i].kind == PTX_ADDRESS)
            return NO_INDEX;
    if (count == 2 && string_is_among(mnemonic, COPIES)) return operands[1];
    if (count == 2 && string_equals(mnemonic, "not.pred"))
        return node_of_pair(nodes, OP_XOR, false, operands[1], node_of_constant(nodes, 1, 1));
    if (count == 2 && bits == 64 && string_equals(mnemonic, "cvta.to.global.u64"))
        return node_of_operation(nodes, (Operation){OP_FROM_GENERIC, TYPE_U64, TYPE_U64, .space = SPACE_GLOBAL},
                                 operands[1], NO_INDEX, NO_INDEX);
    for (size_t i = 0; count == 3 && i < COUNT_OF(LOGIC); i++)
        if (string_equals(mnemonic, LOGIC[i].mnemonic))
            return node_of_pair(nodes, LOGIC[i].op, false, operands[1], operands[2]);
    return NO_INDEX;
}

uint32_t meaning_of_load(Trace *trace, const PtxInstruction *load, uint32_t address, uint32_t lane, unsigned bits)
{
    Nodes *nodes = &trace->nodes;
    Type type = mnemonic_type(load->mnemonic);
    if (address == NO_INDEX || !opcode_is(load, "ld.param") || !type_is_integer(type) || type_bits(type) > bits)
        return NO_INDEX;
    Sum sum = node_at(nodes, address)->sum;
    uint32_t base = sum_as_atom(&nodes->sums, (Sum){sum.shape, 0});
    if (base == NO_INDEX || node_at(nodes, base)->kind != NODE_PARAMETER_ADDRESS) return NO_INDEX;
    uint32_t parameter = node_at(nodes, base)->index;
    uint64_t bytes = type_bits(type) / 8, offset = (uint64_t)sum.constant + lane * bytes;
    uint64_t size = trace->function->parameters.items[parameter].bytes;
    if (offset >= size || size - offset < bytes || offset % bytes) return NO_INDEX;
    return node_resized(nodes, node_of_leaf(nodes, NODE_PARAMETER, type_bits(type), parameter, offset), bits,
                        type_is_signed(type));
}
