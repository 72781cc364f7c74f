// Marks spread over the registers, without regard to control flow, until nothing changes.
#include "opt/widen/web.h"

#include "ir/code/exact.h"
#include "ir/idioms/division.h"

static StepKind kind_of_integer(const Web *web, WebStep *step)
{
    IntegerStatement integer = step->integer;
    uint64_t constant = 0;
    bool has_constant = has_constant_source(step->instruction, &constant);
    switch (integer.op) {
    case OP_COMPARE: return STEP_COMPARE;
    case OP_CONVERT:
        return integer.result_bits < integer.bits || web_bits(web, step->sources[0]) > integer.bits ? STEP_NARROW
                                                                                                    : STEP_EXTEND;
    case OP_MUL_HIGH:
    case OP_MUL_WIDE:
        if (has_constant && integer.bits == 32) step->reciprocal = magic_for_64_bits((uint32_t)constant);
        return integer.op == OP_MUL_WIDE ? STEP_EXTEND : step->reciprocal ? STEP_RECIPROCAL : STEP_OTHER;
    case OP_MAD_WIDE: return STEP_EXTEND;
    case OP_MOV:
        return step->instruction->operands[1].kind == PTX_NAME && step->sources[0] == NO_INDEX ? STEP_OTHER
                                                                                               : STEP_MODULAR;
    case OP_AND: {
        bool is_blamed = step->facts->is_faulty && exact_mask_width(constant) > WIDEST_PLAIN_MASK;
        return integer.bits == 64 && (is_blamed || exact_narrowing_mask(constant)) ? STEP_MASK : STEP_MODULAR;
    }
    case OP_SHL:
    case OP_MUL: {
        Operation operation = {.op = (uint8_t)integer.op, .type = (uint8_t)integer_type(integer.bits, false)};
        return exact_raises(operation, constant) && (integer.op == OP_MUL || constant < 64) ? STEP_RAISE : STEP_MODULAR;
    }
    case OP_SHR:
        if (step->instruction->guard || !step->facts->divider_product) return STEP_NUMERIC;
        step->factors = web->steps[step->facts->divider_product].instruction->operands + 1;
        for (unsigned i = 0; i < 2; i++) step->sources[i] = register_number(&web->registers, &step->factors[i]);
        return STEP_DIVIDER;
    default: return integer_is_modular(integer) ? STEP_MODULAR : STEP_NUMERIC;
    }
}

static bool accesses_shared_word(const WebStep *step, Op op)
{
    const Mnemonic *mnemonic = step->mnemonic;
    Operation operation = mnemonic->operation;
    return mnemonic->op == op && operation.space == SPACE_SHARED && !(mnemonic->traits & ~(uint32_t)TRAIT_LOAD) &&
           mnemonic->lanes == 1 && type_is_integer(operation.type) && type_bits(operation.type) == 32;
}

// Returns 0 unless the statement stands for `a * 2^place + b % 2^place`.
static unsigned insertion_place(const WebStep *step)
{
    const PtxOperand *operands = step->instruction->operands;
    Operation operation = step->mnemonic->operation;
    uint32_t count = step->instruction->operand_count;
    for (uint32_t i = 3; i < count; i++)
        if (operands[i].kind != PTX_INTEGER) return 0;
    if (count == 4 && operation.op == OP_PERMUTE && operation.mode == PERMUTE_GENERIC)
        return permute_insertion_place(operands[3].value);
    bool inserts = count == 5 && operation.op == OP_INSERT_BITS && type_bits(operation.type) == 32;
    return inserts && operands[3].value < 32 && operands[4].value == 32 - operands[3].value
               ? (unsigned)operands[3].value
               : 0;
}

static StepKind kind_of_other(const Web *web, WebStep *step)
{
    const PtxInstruction *instruction = step->instruction;
    const PtxOperand *operands = instruction->operands;
    Operation named = step->mnemonic->operation;
    Op op = step->mnemonic->op;
    if (instruction->operand_count < 2) return STEP_OTHER;
    step->sources[0] = register_number(&web->registers, &operands[1]);
    step->place = insertion_place(step);
    if (step->place) return STEP_MODULAR;
    if (op == OP_MOV && named.type == TYPE_B64 && step->mnemonic->lanes == 1 && operands[0].part_count == 2)
        return STEP_NARROW;
    if (op == OP_SHUFFLE) return STEP_SHUFFLE;
    unsigned bits = type_bits(named.from);
    if (op == OP_CONVERT && type_is_float(named.type) && type_is_integer(named.from) && bits > 8) {
        step->integer = (IntegerStatement){OP_CONVERT, instruction->mnemonic,           named.from,
                                           named.type, web_bits(web, step->sources[0]), .sources = 1};
        return step->integer.bits == bits || (!step->integer.bits && bits == 64) ? STEP_TO_FLOAT : STEP_OTHER;
    }
    step->sources[0] = NO_INDEX;
    if (type_bits(named.type) != 32) return STEP_OTHER;
    if (op == OP_CONVERT && converts_float_to_integer(named)) return STEP_ORIGIN;
    return step->facts->loads_half && operands[0].kind == PTX_NAME ? STEP_ORIGIN : STEP_OTHER;
}

static bool has_narrow_result(const Web *web, const WebStep *step)
{
    return step->result != NO_INDEX && web_bits(web, step->result) < 64 && step->kind != STEP_COMPARE &&
           step->kind != STEP_TO_FLOAT;
}

static void classify(const Web *web, WebStep *step)
{
    const PtxOperand *operands = step->instruction->operands;
    step->integer = integer_statement(step->instruction, step->mnemonic);
    step->result = register_number(&web->registers, operand_part(operands, 0));
    for (uint32_t i = 0; i < step->integer.sources; i++)
        step->sources[i] = register_number(&web->registers, &operands[i + 1]);
    if (step->integer.op == OP_UNKNOWN)
        step->kind = kind_of_other(web, step);
    else if (step->integer.bits >= 16 && step->integer.result_bits != 8)
        step->kind = kind_of_integer(web, step);
    if (step->result == NO_INDEX && step->kind != STEP_COMPARE) step->kind = STEP_OTHER;
}

static uint32_t array_of(const Web *web, const WebStep *step)
{
    const char *name = step->instruction ? step->facts->array : NULL;
    return name ? names_find(web->arrays, name, strlen(name)) : NO_INDEX;
}

// An array can grow if the function declares it, and moves only single words in and out of it.
static void find_arrays(Arena *arena, Web *web, PtxBody body)
{
    FOR_EACH (statement, body)
        if (statement->kind == PTX_DECLARATION && statement->variable->space == PTX_SHARED)
            *names_slot(arena, &web->arrays, statement->variable->name, strlen(statement->variable->name)) =
                web->count++;
    for (const WebStep *step = web->steps; step < web->steps + web->step_count; step++)
        if (array_of(web, step) != NO_INDEX && !accesses_shared_word(step, OP_STORE) &&
            !(accesses_shared_word(step, OP_LOAD) && step->result != NO_INDEX))
            *names_slot(arena, &web->arrays, step->facts->array, strlen(step->facts->array)) = NO_INDEX;
    for (WebStep *step = web->steps; step < web->steps + web->step_count; step++) {
        if (array_of(web, step) == NO_INDEX) continue;
        bool stores = accesses_shared_word(step, OP_STORE);
        step->kind = stores ? STEP_ARRAY_STORE : STEP_ARRAY_LOAD;
        step->sources[0] =
            stores ? register_number(&web->registers, &step->instruction->operands[1]) : array_of(web, step);
        if (stores) step->result = array_of(web, step);
    }
}

static void mark(Web *web, uint32_t number, unsigned marks)
{
    if (number == NO_INDEX) return;
    web->has_changed |= (marks & ~(unsigned)web->marks[number]) != 0;
    web->marks[number] |= (uint8_t)marks;
}

static void mark_sources(Web *web, const WebStep *step, unsigned marks)
{
    for (size_t i = 0; i < COUNT_OF(step->sources); i++) mark(web, step->sources[i], marks);
}

static bool reads(const Web *web, const WebStep *step, unsigned marks)
{
    return web_has(web, step->sources[0], marks) || web_has(web, step->sources[1], marks) ||
           web_has(web, step->sources[2], marks);
}

static void spread_need(Web *web, WebStep *step)
{
    if (step->kind == STEP_OTHER && step->integer.op == OP_UNKNOWN) {
        for (uint32_t i = 0; step->facts->matters && i < step->instruction->operand_count; i++)
            if (step->instruction->operands[i].kind == PTX_ADDRESS)
                mark(web, register_number(&web->registers, step->instruction->operands[i].parts), MARK_NEEDED);
        return;
    }
    bool accesses = step->kind == STEP_ARRAY_LOAD || step->kind == STEP_ARRAY_STORE;
    if ((step->facts->matters && !accesses) || web_has(web, step->result, MARK_NEEDED)) {
        mark(web, step->result, MARK_NEEDED);
        mark_sources(web, step, MARK_NEEDED);
    }
    if (step->kind == STEP_COMPARE && step->integer.type == TYPE_S32 && !integer_tests_equality(step->integer))
        mark_sources(web, step, MARK_SIGNED);
}

static bool narrows(const WebStep *step)
{
    return step->kind == STEP_NARROW || step->kind == STEP_MASK || step->kind == STEP_RAISE;
}

// Unless it is itself at fault, a narrowing to 16 bits is a mask, and one in a division's bypass loses nothing.
static bool passes_exact_value(const WebStep *step)
{
    if (step->facts->wraps) return false;
    return step->kind != STEP_NARROW ||
           (step->integer.bits != 16 && step->integer.result_bits != 16 && !step->facts->is_in_bypass);
}

// Whether it hands its source's value on, rather than reading it as a number.
static bool carries_value(const WebStep *step)
{
    return narrows(step) || step->kind == STEP_MODULAR || step->kind == STEP_SHUFFLE || step->kind == STEP_ARRAY_LOAD ||
           step->kind == STEP_ARRAY_STORE;
}

// What reads a faulty value as a number can only be right with the exact one. Arithmetic that carries it on may be the
// start of a hash, so that is widened only on the way to an address or a guard.
static void spread_forwards(Web *web, WebStep *step)
{
    bool is_cut = narrows(step) && reads(web, step, MARK_CUT);
    if (step->kind == STEP_OTHER || !(step->is_start || is_cut || reads(web, step, MARK_FED))) return;
    bool goes_on = step->is_start || (web_has(web, step->result, MARK_NEEDED) && passes_exact_value(step));
    bool carries = carries_value(step);
    if (carries && !goes_on && step->kind != STEP_ARRAY_LOAD) return;
    step->is_widened = true;
    step->wants_sources |= step->is_start || (carries && (narrows(step) || has_narrow_result(web, step))) ||
                           integer_tests_equality(step->integer);
    if (step->is_start && (narrows(step) || step->kind == STEP_ARRAY_STORE)) mark_sources(web, step, MARK_CUT);
    if (!goes_on || step->kind == STEP_COMPARE || step->kind == STEP_TO_FLOAT) return;
    mark(web, step->result,
         MARK_FED | (step->facts->is_negative || reads(web, step, MARK_NEGATIVE) ? MARK_NEGATIVE : 0));
}

// A compiler extends with zeros where only the low half will be used, so this goes back through 64-bit arithmetic too.
static void spread_backwards(Web *web, WebStep *step)
{
    bool is_linear =
        step->kind == STEP_MODULAR || step->kind == STEP_EXTEND || step->kind == STEP_NARROW || step->kind == STEP_MASK;
    bool fills_array = step->kind == STEP_ARRAY_STORE && web_has(web, step->result, MARK_FED);
    bool is_wanted = web_has(web, step->result, MARK_WANTED) &&
                     (web_has(web, step->result, MARK_FED) || !web_has(web, step->result, MARK_SIGNED));
    if (fills_array || (is_linear && is_wanted && passes_exact_value(step)))
        step->is_widened = step->wants_sources = true;
    if (step->wants_sources && step->kind != STEP_ARRAY_LOAD && step->kind != STEP_DIVIDER)
        mark_sources(web, step, MARK_WANTED);
}

static unsigned raised_by(const Web *web, uint32_t number)
{
    return number == NO_INDEX ? 0 : web->raised[number];
}

static unsigned raise_of_result(const Web *web, const WebStep *step)
{
    Op op = step->integer.op;
    uint64_t constant = 0;
    bool has_constant = has_constant_source(step->instruction, &constant);
    if (step->kind == STEP_RAISE) return op == OP_SHL && constant >= 48 ? 48 : 32;
    if (step->reciprocal && op == OP_MUL_WIDE) return 32;
    unsigned first = raised_by(web, step->sources[0]);
    if (op != OP_ADD && op != OP_SUB) return op == OP_MOV ? first : 0;
    return (has_constant ? !(constant & low_mask(first)) : raised_by(web, step->sources[1]) == first) ? first : 0;
}

static void find_twins(Web *web, WebStep *step)
{
    if (!step->is_widened) return;
    unsigned raise = step->raise = raise_of_result(web, step);
    if (raise && !web->raised[step->result]) web->raised[step->result] = (uint8_t)raise;
    if (raise || has_narrow_result(web, step)) mark(web, step->result, MARK_TWINNED);
    for (size_t i = 0; step->wants_sources && i < COUNT_OF(step->sources); i++)
        if (web_bits(web, step->sources[i]) < 64) mark(web, step->sources[i], MARK_TWINNED);
}

static void spread(Web *web, void (*rule)(Web *, WebStep *), bool is_backwards)
{
    do {
        web->has_changed = false;
        for (uint32_t i = 0; i < web->step_count; i++) {
            WebStep *step = &web->steps[is_backwards ? web->step_count - 1 - i : i];
            if (step->instruction) rule(web, step);
        }
    } while (web->has_changed);
}

// Unrolling and inlining make copies of a statement, and a finding names only one.
static void find_starts(Arena *arena, Web *web, PtxBody body)
{
    NameTable *faults = NULL;
    for (int copies = 0; copies < 2; copies++) {
        PtxPosition at = {0};
        for (uint32_t i = 0; i < body.count; i++) {
            WebStep *step = &web->steps[i];
            if (body.items[i].kind == PTX_LOCATION) at = body.items[i].location->position;
            if (step->kind == STEP_OTHER) continue;
            step->is_start = step->facts->is_faulty;
            bool may_be_copy = copies && step->facts->matters && !step->facts->wraps;
            if (!at.line || !(step->is_start || may_be_copy) || step->mnemonic->traits & TRAIT_PARAMETER) continue;
            const char *key =
                arena_format(arena, "%u %u %u %s", at.file, at.line, at.column, step->instruction->mnemonic);
            if (step->is_start) *names_slot(arena, &faults, key, strlen(key)) = i;
            uint32_t fault = names_find(faults, key, strlen(key));
            if (fault == NO_INDEX) continue;
            step->is_start = true;
            if (web->steps[fault].facts->is_negative) mark(web, step->result, MARK_NEGATIVE);
        }
    }
}

Web web_find(Arena *arena, PtxBody body, const StatementFacts *facts)
{
    Web web = {registers_of(arena, body), .steps = ARENA_NEW(arena, WebStep, body.count), .step_count = body.count};
    web.count = web.registers.all.count;
    const Mnemonic **mnemonics = mnemonics_of_body(arena, body);
    for (uint32_t i = 0; i < body.count; i++) {
        bool has_operands = body.items[i].kind == PTX_INSTRUCTION && body.items[i].instruction.operand_count;
        web.steps[i] = (WebStep){has_operands ? &body.items[i].instruction : NULL, mnemonics[i], &facts[i],
                                 .result = NO_INDEX, .sources = {NO_INDEX, NO_INDEX, NO_INDEX}};
    }
    for (WebStep *step = web.steps; step < web.steps + web.step_count; step++)
        if (step->instruction) classify(&web, step);
    find_arrays(arena, &web, body);
    web.marks = ARENA_NEW(arena, uint8_t, web.count);
    web.raised = ARENA_NEW(arena, uint8_t, web.count);
    find_starts(arena, &web, body);
    spread(&web, spread_need, true);
    spread(&web, spread_forwards, false);
    spread(&web, spread_backwards, true);
    spread(&web, find_twins, false);
    return web;
}
