#include "opt/tune/uniform.h"

#include <inttypes.h>

#include "front/load/demangle.h"

static const struct {
    const char *modifier, *sign;
} COMPARISONS[] = {[COMPARE_EQ] = {"eq", "=="}, [COMPARE_NE] = {"ne", "!="}, [COMPARE_LT] = {"lt", "<"},
                   [COMPARE_LE] = {"le", "<="}, [COMPARE_GT] = {"gt", ">"},  [COMPARE_GE] = {"ge", ">="}};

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

static const char *mnemonic_of(Arena *arena, const Value *value)
{
    Operation operation = value->operation;
    const char *from = TYPE_FACTS[operation.from].spelling;
    if (value_is(value, OP_WIDEN) || value_is(value, OP_NARROW))
        return arena_format(arena, "cvt.u%u.%s", value->bits, from);
    if (value_is(value, OP_COMPARE))
        return arena_format(arena, "setp.%s.%s", COMPARISONS[operation.mode].modifier, from);
    if (value->bits == 1 || !SPELLINGS[operation.op].kind)
        return arena_format(arena, "%s.%s", SPELLINGS[operation.op].stem, from);
    return arena_format(arena, "%s.%c%u", SPELLINGS[operation.op].stem, SPELLINGS[operation.op].kind, value->bits);
}

static bool is_known_to_fit(const Numbering *values, uint32_t index, Conditions conditions)
{
    const Value *value = value_at(values, index);
    for (uint32_t i = 0; i < conditions.count; i++)
        if (conditions.items[i].value == index && conditions.items[i].high <= UINT32_MAX) return true;
    return value->kind == VALUE_CONSTANT ? value->constant <= UINT32_MAX
                                         : value_is(value, OP_WIDEN) && !value_reads_signed(value);
}

static void emit_leaf(Editor *editor, const KernelForm *form, const Value *value, PtxOperand result)
{
    Arena *arena = editor->arena;
    if (value_is_special(value)) {
        EMIT(editor, "mov.u32", result, name_operand(SPECIAL_FACTS[value->index].spelling));
    } else if (value->kind == VALUE_ADDRESS) {
        EMIT(editor, "mov.u64", result, name_operand(form->ssa.objects.items[value->index].variable->name));
    } else if (value->kind == VALUE_INPUT) {
        PtxOperand place = name_operand(form->function->parameters.items[value_parameter(value)].name);
        place.value = value->constant;
        EMIT(editor, arena_format(arena, "ld.param.u%u", value->bits), result,
             (PtxOperand){.kind = PTX_ADDRESS, .part_count = 1, .parts = arena_copy(arena, &place, 1, sizeof place)});
    } else {
        EMIT(editor,
             value->bits == 1 ? "mov.pred" : arena_format(arena, "mov.b%u", value->bits < 16 ? 16 : value->bits),
             result, integer_operand(value->constant));
    }
}

static void emit_operation(Emitter *emitter, const Value *value, PtxOperand result)
{
    const Numbering *values = &emitter->form->values;
    bool widens = value_is(value, OP_MUL) && value->bits == 64 &&
                  is_known_to_fit(values, value->arguments[0], emitter->conditions) &&
                  is_known_to_fit(values, value->arguments[1], emitter->conditions);
    PtxOperand operands[MOST_INTEGER_OPERANDS] = {result};
    for (uint32_t i = 0; i < value->argument_count; i++)
        operands[1 + i] = (widens ? uniform_emit_word : uniform_emit)(emitter, value->arguments[i]);
    const char *mnemonic = widens ? "mul.wide.u32" : mnemonic_of(emitter->editor->arena, value);
    editor_add(emitter->editor, mnemonic, operands, 1 + value->argument_count);
}

PtxOperand uniform_emit(Emitter *emitter, uint32_t index)
{
    for (uint32_t i = 0; i < emitter->emitted.count; i++)
        if (emitter->emitted.items[i].value == index) return emitter->emitted.items[i].holder;
    const Value *value = value_at(&emitter->form->values, index);
    PtxOperand result = editor_temporary(emitter->editor, value->bits == 8 ? 16 : value->bits);
    if (value->kind == VALUE_PURE)
        emit_operation(emitter, value, result);
    else
        emit_leaf(emitter->editor, emitter->form, value, result);
    LIST_PUSH(emitter->editor->arena, emitter->emitted, (struct Emitted){index, result});
    return result;
}

PtxOperand uniform_emit_word(Emitter *emitter, uint32_t index)
{
    const Value *value = value_at(&emitter->form->values, index);
    if (value_is(value, OP_WIDEN) && ssa_argument(&emitter->form->ssa, value, 0)->bits == 32)
        return uniform_emit(emitter, value->arguments[0]);
    PtxOperand whole = uniform_emit(emitter, index);
    if (value->bits == 32) return whole;
    return COMPUTE_WORD(emitter->editor, arena_format(emitter->editor->arena, "cvt.u32.u%u", value->bits), whole);
}

static const char *leaf_words(Arena *arena, const KernelForm *form, const Value *value)
{
    if (value->kind == VALUE_CONSTANT)
        return arena_format(arena, "%" PRId64, sign_extend(value->constant, value->bits));
    if (value->kind == VALUE_ADDRESS) return demangle(arena, form->ssa.objects.items[value->index].variable->name);
    if (value_is_special(value))
        return arena_format(arena, "%sDim.%c", special_family(value->index) == FAMILY_BLOCK_SIZE ? "block" : "grid",
                            "xyz"[special_axis(value->index)]);
    uint32_t parameter = value_parameter(value);
    if (!form->function->parameters.items[parameter].dimensions.count && !value->constant)
        return arena_format(arena, "arg%u", parameter);
    return arena_format(arena, "arg%u+%" PRIu64, parameter, value->constant);
}

// `around` is the operation that takes it, for parentheses.
static const char *words_of(Arena *arena, const KernelForm *form, uint32_t index, Op around)
{
    const Value *value = ssa_unresized(&form->ssa, value_at(&form->values, index));
    if (value->kind != VALUE_PURE) return leaf_words(arena, form, value);
    Op op = value->operation.op;
    const char *first = words_of(arena, form, value->arguments[0], op);
    if (value->argument_count == 1) return op == OP_ABS ? arena_format(arena, "abs(%s)", first) : first;
    const char *second = words_of(arena, form, value->arguments[1], op);
    const char *sign = op == OP_COMPARE ? COMPARISONS[value->operation.mode].sign : SPELLINGS[op].sign;
    if (op == OP_SELECT)
        return arena_format(arena, "(%s ? %s : %s)", words_of(arena, form, value->arguments[2], op), first, second);
    if (!sign) return arena_format(arena, "%s(%s, %s)", SPELLINGS[op].stem, first, second);
    if (op == OP_ADD && *second == '-') sign = "-", second++;
    bool binds_tighter = op == OP_MUL && (around == OP_ADD || around == OP_SUB || around == OP_MUL);
    bool is_bare = around == OP_UNKNOWN || binds_tighter || (op == OP_ADD && around == OP_ADD);
    return arena_format(arena, is_bare ? "%s %s %s" : "(%s %s %s)", first, sign, second);
}

const char *uniform_words(Arena *arena, const KernelForm *form, uint32_t value)
{
    return words_of(arena, form, value, OP_UNKNOWN);
}
