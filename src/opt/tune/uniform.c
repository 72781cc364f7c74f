#include "opt/tune/uniform.h"

#include <inttypes.h>

static const char *const COMPARISONS[][2] = {{"eq", "=="}, {"ne", "!="}, {"lt", "<"},
                                             {"le", "<="}, {"gt", ">"},  {"ge", ">="}};

static const struct {
    const char *stem;
    char kind; // of its type, or 0 for the operation's own
    const char *sign;
} SPELLINGS[OP_COUNT] = {
    [OP_ADD] = {"add", 's', "+"},      [OP_SUB] = {"sub", 's', "-"},
    [OP_MUL] = {"mul.lo", 's', "*"},   [OP_MUL_HIGH] = {"mul.hi", 0, NULL},
    [OP_MIN] = {"min", 0, NULL},       [OP_MAX] = {"max", 0, NULL},
    [OP_ABS] = {"abs", 's', NULL},     [OP_AND] = {"and", 'b', "&"},
    [OP_OR] = {"or", 'b', "|"},        [OP_XOR] = {"xor", 'b', "^"},
    [OP_SHL] = {"shl", 'b', "<<"},     [OP_SHR] = {"shr", 0, ">>"},
    [OP_SELECT] = {"selp", 'b', NULL}, [OP_FROM_GENERIC] = {"cvta.to.global", 'u', NULL},
};

static const char *mnemonic_of(Arena *arena, const Node *node)
{
    Operation operation = node->operation;
    const char *from = TYPE_FACTS[operation.from].spelling;
    if (node_is(node, OP_WIDEN) || node_is(node, OP_NARROW)) return arena_format(arena, "cvt.u%u.%s", node->bits, from);
    if (node_is(node, OP_COMPARE)) return arena_format(arena, "setp.%s.%s", COMPARISONS[operation.mode][0], from);
    if (node->bits == 1 || !SPELLINGS[operation.op].kind)
        return arena_format(arena, "%s.%s", SPELLINGS[operation.op].stem, from);
    return arena_format(arena, "%s.%c%u", SPELLINGS[operation.op].stem, SPELLINGS[operation.op].kind, node->bits);
}

static bool is_known_to_fit(const Nodes *nodes, uint32_t index, Conditions conditions)
{
    const Node *node = node_at(nodes, index);
    for (uint32_t i = 0; i < conditions.count; i++)
        if (conditions.items[i].node == index && conditions.items[i].high <= UINT32_MAX) return true;
    return node->kind == NODE_CONSTANT ? node->constant <= UINT32_MAX
                                       : node_is(node, OP_WIDEN) && !node_is_signed(node);
}

static void emit_leaf(Editor *editor, const Trace *trace, const Node *node, PtxOperand result)
{
    Arena *arena = editor->arena;
    if (node->kind == NODE_SPECIAL) {
        EMIT(editor, "mov.u32", result, name_operand(SPECIAL_REGISTERS[node->index]));
    } else if (node->kind == NODE_PARAMETER) {
        PtxOperand place = name_operand(trace->function->parameters.items[node->index].name);
        place.value = node->constant;
        EMIT(editor, arena_format(arena, "ld.param.u%u", node->bits), result,
             (PtxOperand){.kind = PTX_ADDRESS, .part_count = 1, .parts = arena_copy(arena, &place, 1, sizeof place)});
    } else {
        EMIT(editor, node->bits == 1 ? "mov.pred" : arena_format(arena, "mov.b%u", node->bits < 16 ? 16 : node->bits),
             result, integer_operand(node->constant));
    }
}

static void emit_operation(Emitter *emitter, const Node *node, PtxOperand result)
{
    const Nodes *nodes = &emitter->trace->nodes;
    bool widens = node_is(node, OP_MUL) && node->bits == 64 &&
                  is_known_to_fit(nodes, node->arguments[0], emitter->conditions) &&
                  is_known_to_fit(nodes, node->arguments[1], emitter->conditions);
    PtxOperand operands[1 + COUNT_OF(node->arguments)] = {result};
    uint32_t count = 1;
    for (; count < COUNT_OF(operands) && node->arguments[count - 1] != NO_INDEX; count++)
        operands[count] = (widens ? uniform_emit_word : uniform_emit)(emitter, node->arguments[count - 1]);
    editor_add(emitter->editor, widens ? "mul.wide.u32" : mnemonic_of(emitter->editor->arena, node), operands, count);
}

PtxOperand uniform_emit(Emitter *emitter, uint32_t node)
{
    for (uint32_t i = 0; i < emitter->emitted.count; i++)
        if (emitter->emitted.items[i].node == node) return emitter->emitted.items[i].holder;
    const Node *value = node_at(&emitter->trace->nodes, node);
    PtxOperand result = editor_temporary(emitter->editor, value->bits == 8 ? 16 : value->bits);
    if (value->kind == NODE_PURE)
        emit_operation(emitter, value, result);
    else
        emit_leaf(emitter->editor, emitter->trace, value, result);
    LIST_PUSH(emitter->editor->arena, emitter->emitted, (struct Emitted){node, result});
    return result;
}

PtxOperand uniform_emit_word(Emitter *emitter, uint32_t node)
{
    const Node *value = node_at(&emitter->trace->nodes, node);
    if (node_is(value, OP_WIDEN) && node_argument(&emitter->trace->nodes, value, 0)->bits == 32)
        return uniform_emit(emitter, value->arguments[0]);
    PtxOperand whole = uniform_emit(emitter, node);
    if (value->bits == 32) return whole;
    return COMPUTE_WORD(emitter->editor, arena_format(emitter->editor->arena, "cvt.u32.u%u", value->bits), whole);
}

static const char *leaf_words(Arena *arena, const Trace *trace, const Node *node)
{
    if (node->kind == NODE_CONSTANT) return arena_format(arena, "%" PRId64, node->sum.constant);
    if (node->kind == NODE_SPECIAL)
        return arena_format(arena, "%sDim.%c", node->index <= SPECIAL_NTID_Z ? "block" : "grid",
                            "xyz"[node->index % 3]);
    if (!trace->function->parameters.items[node->index].dimensions.count && !node->constant)
        return arena_format(arena, "arg%u", node->index);
    return arena_format(arena, "arg%u+%" PRIu64, node->index, node->constant);
}

// `around` is the operation that takes it, for parentheses.
static const char *words_of(Arena *arena, const Trace *trace, uint32_t index, Op around)
{
    const Node *node = node_at(&trace->nodes, node_without_resizing(&trace->nodes, index));
    if (node->kind != NODE_PURE) return leaf_words(arena, trace, node);
    Op op = node->operation.op;
    const char *first = words_of(arena, trace, node->arguments[0], op);
    if (node->arguments[1] == NO_INDEX) return op == OP_ABS ? arena_format(arena, "abs(%s)", first) : first;
    const char *second = words_of(arena, trace, node->arguments[1], op);
    const char *sign = op == OP_COMPARE ? COMPARISONS[node->operation.mode][1] : SPELLINGS[op].sign;
    if (op == OP_SELECT)
        return arena_format(arena, "(%s ? %s : %s)", words_of(arena, trace, node->arguments[2], op), first, second);
    if (!sign) return arena_format(arena, "%s(%s, %s)", SPELLINGS[op].stem, first, second);
    if (op == OP_ADD && *second == '-') sign = "-", second++;
    bool is_bare = around == OP_UNKNOWN || (op == OP_MUL && around <= OP_MUL) || (op == OP_ADD && around == OP_ADD);
    return arena_format(arena, is_bare ? "%s %s %s" : "(%s %s %s)", first, sign, second);
}

const char *uniform_words(Arena *arena, const Trace *trace, uint32_t node)
{
    return words_of(arena, trace, node, OP_UNKNOWN);
}
