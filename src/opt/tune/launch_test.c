// Most conditions say that some bits of a word are zero. Words with the same mask are joined by `or`, of which the
// machine does two at a time, and are then tested once.
#include "opt/tune/launch_test.h"

#include <inttypes.h>

#include "base/counter.h"
#include "opt/tune/uniform.h"

// Every thread waits for the test before it does anything else, so its instructions weigh more than others.
static const double WAITING = 1.25;
// A 32-bit operation often shares an instruction with another, and a 64-bit one often takes two.
static const double BITS_PER_INSTRUCTION = 48;

typedef LIST(PtxOperand) Operands;

typedef struct {
    uint32_t mask;
    Operands words;
} Zeros;

typedef struct {
    Editor editor;
    Emitter emitter;
    LIST(Zeros) zeros;
    Operands predicates;
} Tester;

// As a tree of threes, which takes fewer steps than a chain.
static PtxOperand joined(Editor *editor, const char *mnemonic, unsigned bits, Operands operands)
{
    for (uint32_t next = 0;;) {
        PtxOperand result = operands.items[next++];
        for (int i = 0; i < 2 && next < operands.count; i++)
            result = COMPUTE_BITS(editor, bits, mnemonic, result, operands.items[next++]);
        if (next == operands.count) return result;
        LIST_PUSH(editor->arena, operands, result);
    }
}

static void require(Tester *tester, PtxOperand predicate)
{
    LIST_PUSH(tester->editor.arena, tester->predicates, predicate);
}

static void require_comparison(Tester *tester, const char *mnemonic, PtxOperand value, uint64_t constant)
{
    require(tester, COMPUTE_BITS(&tester->editor, 1, mnemonic, value, integer_operand(constant)));
}

static void require_zeros(Tester *tester, PtxOperand word, uint32_t mask)
{
    uint32_t i = 0;
    if (!mask) return;
    while (i < tester->zeros.count && tester->zeros.items[i].mask != mask) i++;
    if (i == tester->zeros.count) LIST_PUSH(tester->editor.arena, tester->zeros, (Zeros){.mask = mask});
    LIST_PUSH(tester->editor.arena, tester->zeros.items[i].words, word);
}

static bool is_mask(uint64_t high)
{
    return !(high & (high + 1));
}

static void require_word(Tester *tester, PtxOperand word, uint32_t low, uint32_t high, unsigned zeros)
{
    uint32_t mask = (uint32_t)low_mask(zeros);
    if (low == high) {
        require_zeros(tester, COMPUTE_WORD(&tester->editor, "xor.b32", word, integer_operand(low)), UINT32_MAX);
    } else if (low && low < high && high == INT32_MAX) {
        require_comparison(tester, "setp.ge.s32", word, low);
    } else {
        if (low) require_comparison(tester, "setp.ge.u32", word, low);
        if (is_mask(high))
            mask |= ~high;
        else
            require_comparison(tester, "setp.le.u32", word, high);
    }
    require_zeros(tester, word, mask);
}

static void require_condition(Tester *tester, Condition condition)
{
    Editor *editor = &tester->editor;
    unsigned bits = value_at(&tester->emitter.form->values, condition.value)->bits;
    if (bits == 1) {
        require(tester, uniform_emit(&tester->emitter, condition.value));
        return;
    }
    if (bits < 64) {
        uint32_t high = condition.high > UINT32_MAX ? UINT32_MAX : (uint32_t)condition.high;
        require_word(tester, uniform_emit_word(&tester->emitter, condition.value), (uint32_t)condition.low, high,
                     condition.zeros);
        return;
    }
    PtxOperand whole = uniform_emit(&tester->emitter, condition.value);
    PtxOperand halves[] = {editor_temporary(editor, 32), editor_temporary(editor, 32)};
    EMIT(editor, "mov.b64",
         (PtxOperand){
             .kind = PTX_VECTOR, .part_count = 2, .parts = arena_copy(editor->arena, halves, 2, sizeof *halves)},
         whole);
    if (condition.low <= UINT32_MAX && condition.high <= UINT32_MAX) {
        require_zeros(tester, halves[1], UINT32_MAX);
        require_word(tester, halves[0], (uint32_t)condition.low, (uint32_t)condition.high, condition.zeros);
        return;
    }
    if (condition.low) require_comparison(tester, "setp.ge.u64", whole, condition.low);
    if (condition.high != UINT64_MAX) require_comparison(tester, "setp.le.u64", whole, condition.high);
    require_word(tester, halves[0], 0, UINT32_MAX, condition.zeros);
}

PtxBody launch_test_build(Arena *arena, const KernelForm *form, Conditions conditions, const char *otherwise)
{
    Tester tester = {.editor = {.arena = arena, .tag = "test", .source = form->body, .current = form->body.items},
                     .emitter = {&tester.editor, form, conditions, {0}}};
    Editor *editor = &tester.editor;
    editor_keep(editor);
    for (uint32_t i = 0; i < conditions.count; i++) require_condition(&tester, conditions.items[i]);
    Operands strays = {0};
    FOR_EACH (zeros, tester.zeros)
        LIST_PUSH(
            arena, strays,
            COMPUTE_WORD(editor, "and.b32", joined(editor, "or.b32", 32, zeros->words), integer_operand(zeros->mask)));
    if (strays.count) require_comparison(&tester, "setp.eq.u32", joined(editor, "or.b32", 32, strays), 0);
    if (tester.predicates.count) {
        PtxOperand passes = joined(editor, "and.pred", 1, tester.predicates);
        PtxInstruction *branch = EMIT(editor, "bra.uni", name_operand(otherwise));
        branch->guard = passes.name;
        branch->guard_negated = true;
    }
    LIST_PUSH(arena, editor->edited, (PtxStatement){.kind = PTX_CLOSE_SCOPE});
    return editor_finish(editor);
}

// A part that has a condition of its own is computed for that.
static double cost_of_computing(const Numbering *values, uint32_t index, Conditions conditions)
{
    const Value *value = value_at(values, index);
    double cost = value->kind == VALUE_CONSTANT || value_is(value, OP_WIDEN) ? 0
                  : value->kind == VALUE_PURE                                ? value->bits / BITS_PER_INSTRUCTION
                                                                             : 0.5;
    for (unsigned i = 0; i < value->argument_count; i++) {
        bool is_tested = false;
        for (uint32_t k = 0; k < conditions.count; k++) is_tested |= conditions.items[k].value == value->arguments[i];
        if (!is_tested) cost += cost_of_computing(values, value->arguments[i], conditions);
    }
    return cost;
}

double launch_test_cost(const Numbering *values, Conditions conditions)
{
    double cost = conditions.count ? 1 : 0;
    FOR_EACH (condition, conditions) {
        bool is_limited = condition->high < UINT32_MAX;
        cost += cost_of_computing(values, condition->value, conditions);
        cost += (value_at(values, condition->value)->bits == 64 && condition->high != UINT64_MAX) * 0.5;
        cost += condition->low ? 1 + (is_limited && condition->high != INT32_MAX && condition->low != condition->high)
                               : (is_limited || condition->zeros) * (is_mask(condition->high) ? 0.5 : 1);
    }
    return WAITING * cost;
}

static const char *limit_words(Arena *arena, uint64_t high)
{
    if (is_mask(high)) return arena_format(arena, "< 2^%u", wide_bit_length(high));
    return arena_format(arena, "<= %" PRIu64, high);
}

StringList launch_test_words(Arena *arena, const KernelForm *form, Conditions conditions)
{
    StringList words = {0};
    NameTable *said = NULL; // two buffers may need a test for each of several extents, all in the same words
    FOR_EACH (condition, conditions) {
        if (condition->words) {
            if (!names_has(said, condition->words)) LIST_PUSH(arena, words, condition->words);
            names_add(arena, &said, condition->words);
            continue;
        }
        const char *subject = uniform_words(arena, form, condition->value);
        unsigned bits = value_at(&form->values, condition->value)->bits;
        if (condition->low == condition->high)
            LIST_PUSH(arena, words, arena_format(arena, "%s == %" PRId64, subject, sign_extend(condition->low, bits)));
        else if (condition->high != UINT64_MAX)
            LIST_PUSH(arena, words,
                      arena_format(arena, "%" PRIu64 " <= %s %s", condition->low, subject,
                                   limit_words(arena, condition->high)));
        if (condition->zeros)
            LIST_PUSH(arena, words, arena_format(arena, "%s %% %u == 0", subject, 1U << condition->zeros));
    }
    return words;
}
