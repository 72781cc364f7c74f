// A narrow register of the web gets a 64-bit twin, and is itself kept up to date for the statements that cannot use
// the twin; the assembler drops what nothing needs. A 64-bit register is repaired in place.
#include "opt/widen/widen.h"

#include "base/wide.h"
#include "ir/code/exact.h"
#include "opt/widen/web.h"

typedef struct {
    Editor editor;
    Web web;
    PtxOperand *twins; // for each register that is marked so
    bool is_signed;    // for values of unknown type
} Widener;

static bool has_twin(const Widener *widener, uint32_t number)
{
    return web_has(&widener->web, number, MARK_TWINNED);
}

static const char *extension(Widener *widener, unsigned bits, bool is_signed)
{
    return arena_format(widener->editor.arena, is_signed ? "cvt.s64.s%u" : "cvt.u64.u%u", bits);
}

static PtxOperand computed(Widener *widener, const char *mnemonic, PtxOperand first, PtxOperand second)
{
    return COMPUTE_BITS(&widener->editor, 64, mnemonic, first, second);
}

static PtxOperand extended(Widener *widener, PtxOperand operand, unsigned bits, bool is_signed)
{
    if (operand.kind != PTX_NAME)
        return integer_operand(is_signed ? (uint64_t)sign_extend(operand.value, bits) : operand.value & low_mask(bits));
    return bits == 64 ? operand : COMPUTE_BITS(&widener->editor, 64, extension(widener, bits, is_signed), operand);
}

// An unsigned operation takes a negative value for one near the top of its type.
static bool reinterprets(const Widener *widener, const WebStep *step)
{
    if (TYPE_FACTS[step->integer.type].class != CLASS_UNSIGNED || step->kind == STEP_MODULAR ||
        step->kind == STEP_COMPARE)
        return false;
    bool passes_value = step->wants_sources || web_has(&widener->web, step->result, MARK_FED);
    return step->kind != STEP_EXTEND || !passes_value;
}

static PtxOperand source(Widener *widener, const WebStep *step, uint32_t index)
{
    PtxOperand operand = step->instruction->operands[index + 1];
    uint32_t number = step->sources[index];
    unsigned bits = step->integer.bits ? step->integer.bits : 32;
    if (web_bits(&widener->web, number) == 64 || (index == 2 && step->integer.op == OP_MAD_WIDE)) return operand;
    if (!has_twin(widener, number) || !(step->wants_sources || web_has(&widener->web, number, MARK_FED))) {
        bool reads_bits = step->kind == STEP_MODULAR || step->kind == STEP_ARRAY_STORE ||
                          (step->kind == STEP_COMPARE && step->wants_sources && !step->is_start);
        return extended(widener, operand, bits, reads_bits || integer_is_signed(step->integer));
    }
    PtxOperand twin = widener->twins[number];
    if (!reinterprets(widener, step)) return twin;
    PtxOperand sign = computed(widener, "shr.s64", twin, integer_operand(63));
    return computed(widener, "add.s64", twin, computed(widener, "and.b64", sign, integer_operand(UINT64_C(1) << bits)));
}

// Where the step's exact result goes.
static PtxOperand target(const Widener *widener, const WebStep *step)
{
    bool is_narrow = has_twin(widener, step->result) && !widener->web.raised[step->result];
    return is_narrow ? widener->twins[step->result] : step->instruction->operands[0];
}

static void emit(Widener *widener, const WebStep *step, const char *mnemonic, const PtxOperand *sources, uint32_t count)
{
    PtxOperand operands[1 + MAX_PURE_SOURCES] = {target(widener, step)};
    memcpy(operands + 1, sources, count * sizeof *sources);
    editor_add_guarded(&widener->editor, mnemonic, operands, count + 1);
}

static void respell(Widener *widener, const WebStep *step, const char *mnemonic)
{
    PtxOperand sources[MAX_PURE_SOURCES];
    uint32_t count = step->instruction->operand_count - 1;
    for (uint32_t i = 0; i < count; i++)
        sources[i] = i < step->integer.sources ? source(widener, step, i) : step->instruction->operands[i + 1];
    emit(widener, step, mnemonic, sources, count);
}

// The compiler knew that a zero-extended value is not negative. As a bound, it now may be; as what is tested against
// a bound, a negative value is to fail the test, as it does when unsigned.
static bool has_negative_bound(const Widener *widener, const WebStep *step)
{
    Comparison comparison = step->integer.comparison;
    bool bound_is_first = comparison == COMPARE_GT || comparison == COMPARE_LE;
    bool bound_is_last = comparison == COMPARE_LT || comparison == COMPARE_GE;
    return (bound_is_first || bound_is_last) && step->instruction->operands[2].kind == PTX_NAME &&
           web_has(&widener->web, step->sources[bound_is_last], MARK_NEGATIVE);
}

// The compiler fetches a sign by shifting it down, and rounds a value that it knows to be positive with a mask that
// leaves the sign out.
static void widen_arithmetic(Widener *widener, const WebStep *step)
{
    IntegerStatement integer = step->integer;
    uint64_t constant = 0;
    has_constant_source(step->instruction, &constant);
    if (step->kind == STEP_COMPARE && has_negative_bound(widener, step))
        integer.type = integer_type(integer.bits, true);
    const char *mnemonic = integer_mnemonic(widener->editor.arena, integer, 64);
    bool rounds = integer.op == OP_AND && integer.bits == 32 && !(constant & 1) && constant && constant <= INT32_MAX &&
                  (step->facts->keeps_top || exact_narrowing_mask(2 * constant));
    if (integer.op == OP_SHR && constant == integer.bits - 1 && has_twin(widener, step->sources[0]))
        emit(widener, step, mnemonic, OPERANDS(widener->twins[step->sources[0]], integer_operand(63)));
    else if (rounds || step->kind == STEP_MASK)
        emit(widener, step, mnemonic,
             OPERANDS(source(widener, step, 0), integer_operand(constant | ~low_mask(wide_bit_length(constant)))));
    else
        respell(widener, step, mnemonic);
}

static void widen_insertion(Widener *widener, const WebStep *step)
{
    PtxOperand high = computed(widener, "shl.b64", source(widener, step, 0), integer_operand(step->place));
    PtxOperand low = extended(widener, step->instruction->operands[2], 32, false);
    emit(widener, step, "or.b64",
         OPERANDS(high, computed(widener, "and.b64", low, integer_operand(low_mask(step->place)))));
}

static void widen_origin(Widener *widener, const WebStep *step)
{
    Operation named = step->mnemonic->operation;
    Type wide = type_is_float(named.type) ? TYPE_F64 : type_resized(named.type, 64);
    respell(widener, step,
            mnemonic_retyped(widener->editor.arena, step->instruction->mnemonic, wide,
                             named.op == OP_CONVERT ? named.from : wide));
}

// The host's multiplier is exact only up to 2^31, so beyond that it takes a division. The divisor is the least dividend
// whose quotient is 1: 2^(32 + shift) over the whole multiplier, rounded up.
static void divide_large(Editor *editor, PtxOperand quotient, PtxOperand dividend, PtxOperand multiplier,
                         PtxOperand shift, bool adds)
{
    PtxOperand whole = editor_temporary(editor, 64), divisor = editor_temporary(editor, 64);
    PtxOperand is_large = editor_temporary(editor, 1);
    EMIT(editor, "setp.gt.s64", is_large, dividend, integer_operand(INT32_MAX));
    EMIT(editor, "cvt.u64.u32", whole, multiplier);
    if (adds) EMIT(editor, "add.s64", whole, whole, integer_operand(UINT64_C(1) << 32));
    EMIT(editor, "shl.b64", divisor, integer_operand(UINT64_C(1) << 32), shift);
    EMIT(editor, "add.s64", divisor, divisor, integer_operand(UINT64_MAX));
    EMIT(editor, "div.u64", divisor, divisor, whole)->guard = is_large.name;
    EMIT(editor, "add.s64", divisor, divisor, integer_operand(1));
    EMIT(editor, "div.u64", quotient, dividend, divisor)->guard = is_large.name;
}

static void widen_divider(Widener *widener, const WebStep *step)
{
    unsigned dividend = web_has(&widener->web, step->sources[1], MARK_FED);
    const PtxOperand *operands = step->instruction->operands;
    editor_keep(&widener->editor);
    if (has_twin(widener, step->result)) emit(widener, step, "cvt.u64.u32", operands, 1);
    if (has_twin(widener, step->sources[dividend]))
        divide_large(&widener->editor, target(widener, step), widener->twins[step->sources[dividend]],
                     step->factors[!dividend], operands[2], step->facts->divider_adds);
}

static void widen_shuffle(Widener *widener, const WebStep *step)
{
    Editor *editor = &widener->editor;
    const PtxInstruction *shuffle = step->instruction;
    PtxOperand *words = ARENA_NEW(editor->arena, PtxOperand, 2), pair = {PTX_VECTOR, .part_count = 2, .parts = words};
    for (int i = 0; i < 2; i++) words[i] = editor_temporary(editor, 32);
    EMIT(editor, "mov.b64", pair, source(widener, step, 0));
    for (int i = 0; i < 2; i++) {
        PtxOperand *operands = arena_copy(editor->arena, shuffle->operands, shuffle->operand_count, sizeof *operands);
        operands[0] = operands[1] = words[i];
        editor_add_guarded(editor, shuffle->mnemonic, operands, shuffle->operand_count);
    }
    editor_keep(editor); // for its predicate
    emit(widener, step, "mov.b64", &pair, 1);
}

// Each element lies twice as far from the array's start as it did.
static void widen_access(Widener *widener, const WebStep *step)
{
    Editor *editor = &widener->editor;
    bool stores = step->kind == STEP_ARRAY_STORE;
    PtxOperand address = step->instruction->operands[!stores], old = *address.parts;
    address.parts = arena_copy(editor->arena, &old, 1, sizeof old);
    const Register *base = register_at(&widener->web.registers, &old);
    if (base) {
        PtxOperand start = editor_temporary(editor, base->bits), offset = editor_temporary(editor, base->bits);
        *address.parts = editor_temporary(editor, base->bits);
        EMIT(editor, arena_format(editor->arena, "mov.u%u", base->bits), start, name_operand(step->facts->array));
        EMIT(editor, arena_format(editor->arena, "sub.s%u", base->bits), offset, name_operand(old.name), start);
        EMIT(editor, arena_format(editor->arena, "mad.lo.s%u", base->bits), *address.parts, offset, integer_operand(2),
             start);
    }
    address.parts->value = 2 * old.value;
    if (stores)
        EMIT_GUARDED(editor, "st.shared.u64", address, source(widener, step, 0));
    else
        emit(widener, step, "ld.shared.u64", &address, 1);
}

// Gives a raised register's twin its value, and returns false if this statement cannot.
static bool follow_raised(Widener *widener, const WebStep *step)
{
    Editor *editor = &widener->editor;
    const PtxOperand *operands = step->instruction->operands, *twins = widener->twins;
    unsigned raise = widener->web.raised[step->result];
    PtxOperand twin = twins[step->result], lowered = integer_operand(0);
    if (step->integer.sources > 1 || step->kind == STEP_RAISE)
        lowered.value = (uint64_t)((int64_t)operands[2].value >> raise);
    if (step->raise != raise) return false;
    if (step->reciprocal)
        EMIT_GUARDED(editor, integer_is_signed(step->integer) ? "mul.hi.s64" : "mul.hi.u64", twin,
                     source(widener, step, 0), integer_operand(step->reciprocal));
    else if (step->integer.op == OP_SHL)
        EMIT_GUARDED(editor, "shl.b64", twin, operands[1], integer_operand(operands[2].value - raise));
    else if (step->integer.op == OP_MOV)
        EMIT_GUARDED(editor, "mov.b64", twin, twins[step->sources[0]]);
    else
        EMIT_GUARDED(editor, step->instruction->mnemonic, twin,
                     step->kind == STEP_RAISE ? operands[1] : twins[step->sources[0]],
                     step->sources[1] == NO_INDEX ? lowered : twins[step->sources[1]]);
    return true;
}

static bool fetch_raised(Widener *widener, const WebStep *step)
{
    uint64_t count;
    unsigned raise = step->sources[0] == NO_INDEX ? 0 : widener->web.raised[step->sources[0]];
    if (!raise || step->kind != STEP_NUMERIC || step->integer.op != OP_SHR ||
        !has_constant_source(step->instruction, &count))
        return false;
    uint64_t distance = count == 63 ? count : count < raise ? raise - count : count - raise;
    emit(widener, step, count < raise ? "shl.b64" : step->instruction->mnemonic,
         OPERANDS(widener->twins[step->sources[0]], integer_operand(distance)));
    return true;
}

// Returns false for a statement that stays as it is.
static bool widen_step(Widener *widener, const WebStep *step)
{
    Arena *arena = widener->editor.arena;
    IntegerStatement integer = step->integer;
    bool is_wide = integer.bits == 64;
    switch (step->is_widened ? step->kind : STEP_OTHER) {
    case STEP_OTHER:
    case STEP_RAISE: return false;
    case STEP_NUMERIC:
    case STEP_MODULAR:
    case STEP_TO_FLOAT:
        if (is_wide) return fetch_raised(widener, step);
        break;
    case STEP_COMPARE:
        if (is_wide && !has_negative_bound(widener, step)) return false;
        break;
    case STEP_MASK: break;
    case STEP_EXTEND:
        respell(widener, step,
                integer.op == OP_CONVERT    ? "mov.b64"
                : integer.op == OP_MUL_WIDE ? "mul.lo.s64"
                                            : "mad.lo.s64");
        return true;
    case STEP_NARROW:
        if (integer.op == OP_UNKNOWN) editor_keep(&widener->editor); // for the upper half
        emit(widener, step, "mov.b64",
             OPERANDS(web_bits(&widener->web, step->sources[0]) < 64 && has_twin(widener, step->sources[0])
                          ? widener->twins[step->sources[0]]
                          : step->instruction->operands[1]));
        return true;
    case STEP_RECIPROCAL:
        emit(widener, step, integer_mnemonic(arena, integer, 64),
             OPERANDS(source(widener, step, 0), integer_operand(step->reciprocal)));
        return true;
    case STEP_DIVIDER: widen_divider(widener, step); return true;
    case STEP_ORIGIN: widen_origin(widener, step); return true;
    case STEP_SHUFFLE: widen_shuffle(widener, step); return true;
    case STEP_ARRAY_LOAD:
    case STEP_ARRAY_STORE: widen_access(widener, step); return true;
    }
    (step->place ? widen_insertion : widen_arithmetic)(widener, step);
    return true;
}

static bool gives_signed(const Widener *widener, const WebStep *step, uint32_t lane)
{
    if ((step->facts->signed_lanes | step->facts->unsigned_lanes) >> lane & 1)
        return step->facts->signed_lanes >> lane & 1;
    if (!lane && web_has(&widener->web, step->result, MARK_SIGNED)) return true;
    if (step->integer.op == OP_MOV) return step->kind == STEP_MODULAR; // and not a special register
    if (step->kind == STEP_NUMERIC || step->kind == STEP_RECIPROCAL) return integer_is_signed(step->integer);
    bool converts_float = step->kind == STEP_ORIGIN && step->mnemonic->op == OP_CONVERT;
    return converts_float ? type_is_signed(step->mnemonic->operation.type) : widener->is_signed;
}

// Extends into its twin each register that a statement has written as it always did.
static void fill_twins(Widener *widener, const WebStep *step, uint32_t first_lane)
{
    const PtxOperand *results = step->instruction->operands;
    for (uint32_t lane = first_lane; may_write(step->instruction, 0) && lane < operand_part_count(results); lane++) {
        uint32_t number = register_number(&widener->web.registers, operand_part(results, lane));
        if (has_twin(widener, number) && !widener->web.raised[number])
            EMIT_GUARDED(&widener->editor,
                         extension(widener, web_bits(&widener->web, number), gives_signed(widener, step, lane)),
                         widener->twins[number], *operand_part(results, lane));
    }
}

// Returns whether the statement is now computed in 64 bits.
static bool rewrite(Widener *widener, const WebStep *step)
{
    Editor *editor = &widener->editor;
    const Web *web = &widener->web;
    bool has_result = step->result < web->registers.all.count && may_write(step->instruction, 0);
    unsigned raise = has_result ? web->raised[step->result] : 0;
    bool is_followed = raise && follow_raised(widener, step), is_widened = widen_step(widener, step);
    PtxOperand result = *operand_part(step->instruction->operands, 0);
    if (!is_widened) editor_keep(editor);
    fill_twins(widener, step, is_widened);
    if (raise && !is_followed)
        EMIT_GUARDED(editor, "shr.s64", widener->twins[step->result], result, integer_operand(raise));
    else if (is_widened && has_result && !raise && has_twin(widener, step->result))
        EMIT_GUARDED(editor, arena_format(editor->arena, "cvt.u%u.u64", web_bits(web, step->result)), result,
                     widener->twins[step->result]);
    return is_followed || is_widened;
}

static void grow_arrays(const Widener *widener, Widened *widened)
{
    PtxBody body = widened->body;
    Arena *arena = widener->editor.arena;
    FOR_EACH (statement, body) {
        const PtxVariable *old = statement->kind == PTX_DECLARATION ? statement->variable : NULL;
        if (!old || !web_has(&widener->web, names_find(widener->web.arrays, old->name, strlen(old->name)), MARK_FED))
            continue;
        PtxVariable *array = statement->variable = ARENA_NEW(arena, PtxVariable, 1);
        *array = (PtxVariable){old->name,
                               old->line,
                               .space = PTX_SHARED,
                               .type = "b8",
                               .type_bytes = 1,
                               .lanes = 1,
                               .alignment = old->alignment > 8 ? old->alignment : 8,
                               .bytes = 2 * old->bytes};
        LIST_PUSH(arena, array->dimensions, array->bytes);
        LIST_PUSH(arena, widened->arrays, array->name);
    }
}

Widened widen_faults(Arena *arena, PtxBody body, const StatementFacts *facts)
{
    Widener widener = {{.arena = arena, .tag = "wide", .source = body}, .web = web_find(arena, body, facts)};
    widener.twins = ARENA_NEW(arena, PtxOperand, widener.web.count);
    for (uint32_t i = 0; i < widener.web.registers.all.count; i++)
        if (has_twin(&widener, i)) widener.twins[i] = editor_temporary(&widener.editor, 64);
    for (uint32_t i = 0; i < body.count; i++) widener.is_signed |= facts[i].is_faulty && facts[i].is_signed;
    Widened widened = {0};
    while (editor_next(&widener.editor)) {
        const WebStep *step = &widener.web.steps[editor_position(&widener.editor)];
        if (step->instruction)
            widened.statements += rewrite(&widener, step);
        else
            editor_keep(&widener.editor);
    }
    if (!widened.statements) return widened;
    widened.body = editor_finish(&widener.editor);
    grow_arrays(&widener, &widened);
    return widened;
}
