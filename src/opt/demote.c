// A register that demoted arithmetic writes gets a float stand-in. Any other statement still uses the original, which
// is filled before it and read back after it.
#include "opt/demote.h"

#include <math.h>

#include "ir/code/mnemonic.h"
#include "opt/editor.h"

typedef enum {
    USE_NONE,
    USE_COPY,  // moves or selects 64 bits
    USE_ENTRY, // converts another type to a double
    USE_EXIT,  // compares doubles, or converts one to another type
    USE_ARITHMETIC,
    USE_KEPT, // arithmetic that stays as it is
} Use;

typedef struct {
    const PtxOperand *moved; // what its only write moves into it, or NULL
    bool is_written, is_computed_with, stays_double;
    PtxOperand stand_in; // nameless if it has none
} Holder;

typedef struct {
    Editor editor;
    Registers registers;
    Holder *holders;            // for each register
    Use *uses;                  // for each statement
    const Mnemonic **mnemonics; // likewise
} Demoter;

static Holder *holder_of(const Demoter *demoter, const PtxOperand *operand)
{
    uint32_t number = register_number(&demoter->registers, operand);
    return number != NO_INDEX && demoter->registers.all.items[number].bits == 64 ? &demoter->holders[number] : NULL;
}

static const PtxOperand *stand_in(const Demoter *demoter, const PtxOperand *operand)
{
    const Holder *holder = holder_of(demoter, operand);
    return holder && holder->stand_in.name ? &holder->stand_in : NULL;
}

// What the operand's only definition moves into it, or else the operand itself.
static const PtxOperand *origin_of(const Demoter *demoter, const PtxOperand *operand)
{
    const Holder *holder = holder_of(demoter, operand);
    return holder && holder->moved ? holder->moved : operand;
}

static bool read_constant(const Demoter *demoter, const PtxOperand *operand, double *constant)
{
    const PtxOperand *origin = origin_of(demoter, operand);
    memcpy(constant, &origin->value, sizeof *constant);
    return origin->kind == PTX_DOUBLE || origin->kind == PTX_INTEGER;
}

// The maths library rounds by adding a constant near 2^52, normalises bits by multiplying with 2^54, and converts an
// integer by subtracting two doubles that it has put together from words. None of that survives in a float, and nor
// does a constant outside a float's range.
static bool relies_on_double(const Demoter *demoter, const PtxInstruction *instruction, Op op)
{
    uint32_t assembled = 0;
    for (uint32_t i = 1; i < instruction->operand_count; i++) {
        double constant;
        assembled += origin_of(demoter, &instruction->operands[i])->kind == PTX_VECTOR;
        if (!read_constant(demoter, &instruction->operands[i], &constant) || constant == 0 || !isfinite(constant))
            continue;
        if (!isnormal((float)constant) || (fabs(constant) >= 0x1p52 && fabs(constant) <= 0x1p54)) return true;
    }
    return assembled == 2 && op == OP_SUB;
}

static Use use_of(const Demoter *demoter, const PtxInstruction *instruction, const Mnemonic *mnemonic)
{
    static const bool IS_ARITHMETIC[OP_COUNT] = {
        [OP_ADD] = true,        [OP_SUB] = true, [OP_MUL] = true,       [OP_MAD] = true,    [OP_DIV] = true,
        [OP_RECIPROCAL] = true, [OP_ABS] = true, [OP_SQRT] = true,      [OP_RSQRT] = true,  [OP_NEG] = true,
        [OP_MIN] = true,        [OP_MAX] = true, [OP_COPY_SIGN] = true, [OP_CONVERT] = true};
    Operation named = mnemonic->operation;
    if (instruction->operand_count < 2 || mnemonic->lanes != 1) return USE_NONE;
    if ((mnemonic->op == OP_MOV || mnemonic->op == OP_SELECT) && (named.type == TYPE_F64 || named.type == TYPE_B64))
        return instruction->operands[0].part_count || instruction->operands[1].part_count ? USE_NONE : USE_COPY;
    if (named.from != TYPE_F64) return named.op == OP_CONVERT && named.type == TYPE_F64 ? USE_ENTRY : USE_NONE;
    bool gives_double = named.type == TYPE_F64, computes = gives_double && IS_ARITHMETIC[named.op];
    bool sets_predicate = named.op == OP_COMPARE && gives_double; // `set` names its result's type too
    if (!computes && !sets_predicate && named.op != OP_CONVERT) return USE_NONE;
    return relies_on_double(demoter, instruction, named.op) ? USE_KEPT : computes ? USE_ARITHMETIC : USE_EXIT;
}

static const PtxInstruction *instruction_at(const Demoter *demoter, uint32_t position)
{
    const PtxStatement *statement = &demoter->editor.source.items[position];
    return statement->kind == PTX_INSTRUCTION && statement->instruction.operand_count ? &statement->instruction : NULL;
}

static void classify(Demoter *demoter)
{
    for (uint32_t i = 0; i < demoter->editor.source.count; i++) {
        const PtxInstruction *instruction = instruction_at(demoter, i);
        for (uint32_t k = 0; instruction && may_write(instruction, 0) && k < operand_part_count(instruction->operands);
             k++) {
            Holder *holder = holder_of(demoter, operand_part(instruction->operands, k));
            if (!holder) continue;
            bool moves = demoter->mnemonics[i]->op == OP_MOV && instruction->operand_count == 2;
            holder->moved = moves && !holder->is_written ? &instruction->operands[1] : NULL;
            holder->is_written = true;
        }
    }
    for (uint32_t i = 0; i < demoter->editor.source.count; i++) {
        const PtxInstruction *instruction = instruction_at(demoter, i);
        demoter->uses[i] = instruction ? use_of(demoter, instruction, demoter->mnemonics[i]) : USE_NONE;
        Holder *result = demoter->uses[i] == USE_KEPT ? holder_of(demoter, instruction->operands) : NULL;
        if (result) result->stays_double = true;
    }
}

// A copy or a conversion gives a float only if arithmetic takes it: the same bits may be an integer, or go to memory.
static bool choose_stand_in(Demoter *demoter, const PtxInstruction *instruction, Use use)
{
    Holder *result = holder_of(demoter, instruction->operands);
    bool is_taken = result && result->is_computed_with, has_float_source = false, has_changed = false;
    for (uint32_t i = 1; i < instruction->operand_count && use != USE_ENTRY; i++) {
        Holder *source = holder_of(demoter, &instruction->operands[i]);
        has_float_source |= source && source->stand_in.name;
        if (source && !source->is_computed_with && (use != USE_COPY || is_taken))
            has_changed = source->is_computed_with = true;
    }
    bool gives_float =
        use == USE_ARITHMETIC || (is_taken && (use == USE_ENTRY || (use == USE_COPY && has_float_source)));
    if (!gives_float || !result || result->stays_double || result->stand_in.name) return has_changed;
    result->stand_in = editor_temporary(&demoter->editor, 32);
    return true;
}

static PtxOperand as_float(Demoter *demoter, const PtxOperand *operand)
{
    double constant;
    if (stand_in(demoter, operand)) return *stand_in(demoter, operand);
    if (read_constant(demoter, operand, &constant)) {
        union {
            float number;
            uint32_t bits;
        } rounded = {(float)constant};
        return (PtxOperand){.kind = PTX_SINGLE, .value = rounded.bits};
    }
    return COMPUTE_WORD(&demoter->editor, "cvt.rn.f32.f64", *operand);
}

static const char *float_mnemonic(const Demoter *demoter, const char *text, Use use)
{
    Operation named = demoter->mnemonics[editor_position(&demoter->editor)]->operation;
    if (use == USE_COPY) return named.op == OP_MOV ? "mov.f32" : "selp.f32";
    // Between a float and a double, a conversion has nothing left to round.
    if (named.type == TYPE_F32 || named.from == TYPE_F32)
        return named.flags & FLAG_SATURATE ? "cvt.sat.f32.f32" : "mov.f32";
    return mnemonic_retyped(demoter->editor.arena, text, named.type == TYPE_F64 ? TYPE_F32 : named.type,
                            named.from == TYPE_F64 ? TYPE_F32 : named.from);
}

static void demote(Demoter *demoter, const PtxInstruction *instruction, Use use)
{
    Editor *editor = &demoter->editor;
    PtxOperand *operands =
        arena_copy(editor->arena, instruction->operands, instruction->operand_count, sizeof *operands);
    uint32_t last = use == USE_ENTRY ? 0 : use == USE_ARITHMETIC ? instruction->operand_count - 1 : 2;
    for (uint32_t i = 1; i <= last && i < instruction->operand_count; i++)
        operands[i] = as_float(demoter, &operands[i]);
    const PtxOperand *result = stand_in(demoter, operands);
    if (use != USE_EXIT) operands[0] = result ? *result : editor_temporary(editor, 32);
    editor_add_guarded(editor, float_mnemonic(demoter, instruction->mnemonic, use), operands,
                       instruction->operand_count);
    if (use != USE_EXIT && !result) EMIT_GUARDED(editor, "cvt.f64.f32", instruction->operands[0], operands[0]);
}

static void keep_double(Demoter *demoter, const PtxInstruction *instruction)
{
    const PtxOperand *operands = instruction->operands;
    for (uint32_t i = 0; i < instruction->operand_count; i++)
        for (uint32_t k = 0; k < operand_part_count(&operands[i]); k++) {
            const PtxOperand *operand = operand_part(&operands[i], k), *narrow = stand_in(demoter, operand);
            if (narrow && !may_write(instruction, i)) EMIT(&demoter->editor, "cvt.f64.f32", *operand, *narrow);
        }
    editor_keep(&demoter->editor);
    for (uint32_t k = 0; instruction->operand_count && may_write(instruction, 0) && k < operand_part_count(operands);
         k++) {
        const PtxOperand *result = operand_part(operands, k), *narrow = stand_in(demoter, result);
        if (narrow) EMIT_GUARDED(&demoter->editor, "cvt.rn.f32.f64", *narrow, *result);
    }
}

static bool is_demoted(const Demoter *demoter, const PtxInstruction *instruction, Use use)
{
    if (use == USE_COPY || use == USE_ENTRY) return stand_in(demoter, instruction->operands);
    // A conversion of a double that stays one is as cheap as rounding it first, and exact.
    if (use == USE_EXIT && instruction->operand_count == 2) return stand_in(demoter, &instruction->operands[1]);
    return use == USE_EXIT || use == USE_ARITHMETIC;
}

// Leaves the body alone if it demotes nothing.
static Demotion demote_doubles(Arena *arena, PtxBody *body)
{
    Demoter demoter = {{.arena = arena, .tag = "float", .source = *body},
                       registers_of(arena, *body),
                       .uses = ARENA_NEW(arena, Use, body->count),
                       .mnemonics = mnemonics_of_body(arena, *body)};
    demoter.holders = ARENA_NEW(arena, Holder, demoter.registers.all.count);
    classify(&demoter);
    for (bool has_changed = true, is_backwards = true; has_changed; is_backwards = !is_backwards) {
        has_changed = false;
        for (uint32_t step = 0; step < body->count; step++) {
            uint32_t i = is_backwards ? body->count - 1 - step : step;
            if (demoter.uses[i] != USE_NONE && demoter.uses[i] != USE_KEPT)
                has_changed |= choose_stand_in(&demoter, instruction_at(&demoter, i), demoter.uses[i]);
        }
    }
    Demotion demotion = {0};
    for (const PtxInstruction *instruction; (instruction = editor_next(&demoter.editor));) {
        uint32_t position = editor_position(&demoter.editor);
        Use use = demoter.uses[position];
        bool demotes = is_demoted(&demoter, instruction, use);
        if (demotes)
            demote(&demoter, instruction, use);
        else
            keep_double(&demoter, instruction);
        demotion.demoted +=
            demotes && (use == USE_ARITHMETIC || demoter.mnemonics[position]->operation.op == OP_COMPARE);
        demotion.kept += use == USE_KEPT;
    }
    if (demotion.demoted) *body = editor_finish(&demoter.editor);
    return demotion;
}

bool demote_function(Arena *arena, const PtxModule *module, uint32_t function, const PtxBody **edited,
                     Demotion *demotion, Error *error)
{
    const PtxFunction *own = &module->functions.items[function];
    *demotion = (Demotion){0};
    if (!own->is_defined || !memmem(own->body.text, own->body.length, ".f64", strlen(".f64"))) return true;
    PtxBody *body = ARENA_NEW(arena, PtxBody, 1);
    if (edited[function])
        *body = *edited[function];
    else if (!ptx_parse_body(arena, module, own, body, error))
        return false;
    *demotion = demote_doubles(arena, body);
    if (demotion->demoted) edited[function] = body;
    return true;
}

bool demote_module(Arena *arena, PtxModule *module, Error *error)
{
    const PtxBody **edited = ARENA_NEW(arena, const PtxBody *, module->functions.count);
    for (uint32_t i = 0; i < module->functions.count; i++)
        if (!demote_function(arena, module, i, edited, &(Demotion){0}, error)) return false;
    return module_apply_edits(arena, module, edited, error);
}
