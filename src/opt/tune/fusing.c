#include "opt/tune/fusing.h"

// What the machine instructions of one statement do with floats.
enum { ADDS = 1, FUSES = 2, MULTIPLIES = 4, SCALES = 8, APPROXIMATES = 16 };

typedef enum {
    SITE_NONE,
    SITE_SUM,     // may take in a product
    SITE_WATCHED, // must stay the same instructions, and no spelling makes sure of that
    SITE_PACKED,  // a sum of pairs that may take in a product: watched, if the original shows what it does
} SiteKind;

typedef struct FusingSite {
    SiteKind kind;
    uint8_t does;     // in the original
    bool may_fuse[2]; // each source of a sum may be a product
    bool is_rounded;  // it is to state its rounding
    bool is_taken;    // a multiplication that some sum takes in
    uint32_t product; // of a sum that becomes a multiply-add, or 0
    uint8_t source;   // which holds that product
    bool is_negated;  // on the way
} FusingSite;

static bool is_unrounded(const Mnemonic *mnemonic, Op op)
{
    Operation operation = mnemonic->operation;
    return operation.op == op && type_is_float(operation.type) && operation.rounding == ROUND_UNSTATED;
}

static bool is_sum(const Mnemonic *mnemonic)
{
    return is_unrounded(mnemonic, OP_ADD) || is_unrounded(mnemonic, OP_SUB);
}

// CUDA 13.0's assembler fuses pairs of floats even if they state their rounding, and even under --fmad false.
static bool is_packed(const Mnemonic *mnemonic, Op op)
{
    return mnemonic->operation.op == op && mnemonic->traits & TRAIT_FLOAT_PAIR;
}

static bool is_packed_sum(const Mnemonic *mnemonic)
{
    return is_packed(mnemonic, OP_ADD) || is_packed(mnemonic, OP_SUB);
}

static bool is_approximate(const Mnemonic *mnemonic)
{
    return mnemonic->operation.flags & FLAG_APPROXIMATE;
}

// The assembler ends an approximate division with a multiplication, and scales subnormal numbers with one.
static bool gives_product(const Mnemonic *mnemonic)
{
    return is_unrounded(mnemonic, OP_MUL) || is_packed(mnemonic, OP_MUL) ||
           (is_approximate(mnemonic) &&
            (mnemonic->operation.op == OP_DIV || !(mnemonic->operation.flags & FLAG_FLUSH)));
}

// The assembler may see through these, and find the product behind them.
static bool passes_product_on(const Mnemonic *mnemonic)
{
    static const bool COPIES[OP_COUNT] = {
        [OP_MOV] = true, [OP_NEG] = true, [OP_ABS] = true, [OP_SELECT] = true, [OP_PERMUTE] = true,
        [OP_XOR] = true, [OP_AND] = true, [OP_OR] = true,  [OP_MUL] = true};
    Operation operation = mnemonic->operation;
    return COPIES[operation.op] || (operation.op == OP_CONVERT && operation.type == operation.from &&
                                    (operation.type == TYPE_F32 || operation.type == TYPE_F64));
}

static const Mnemonic *mnemonic_at(const KernelForm *form, uint32_t statement)
{
    return form->statements[statement].mnemonic;
}

static Type type_at(const KernelForm *form, uint32_t statement)
{
    return mnemonic_at(form, statement)->operation.type;
}

typedef struct {
    const Registers *registers;
    bool *holds;   // for each register: it may hold a product
    bool anything; // does, so that a register of an inner scope, or local memory, may too
} Products;

static bool may_hold_product(const Products *products, const PtxOperand *operand)
{
    for (uint32_t i = 0; i < operand->part_count; i++)
        if (may_hold_product(products, &operand->parts[i])) return true;
    uint32_t number = register_number(products->registers, operand);
    return number != NO_INDEX ? products->holds[number] : operand->kind == PTX_NAME && products->anything;
}

static bool may_give_product(const Products *products, const PtxInstruction *instruction, const Mnemonic *mnemonic)
{
    bool reads_local = mnemonic->op == OP_LOAD && mnemonic->operation.space == SPACE_LOCAL;
    bool gives = gives_product(mnemonic) || (reads_local && products->anything);
    for (uint32_t i = 1; !gives && i < instruction->operand_count; i++)
        gives = may_hold_product(products, &instruction->operands[i]) && passes_product_on(mnemonic);
    return gives;
}

static Products find_products(Arena *arena, const KernelForm *form)
{
    Products products = {&form->registers, ARENA_NEW(arena, bool, form->registers.all.count), false};
    for (uint32_t i = 0; i < form->body.count; i++) products.anything |= gives_product(mnemonic_at(form, i));
    IndexList written = {0};
    for (bool has_changed = products.anything; has_changed;) {
        has_changed = false;
        for (uint32_t i = 0; i < form->body.count; i++) {
            const PtxInstruction *instruction = form_instruction(form, i);
            if (!instruction || !may_give_product(&products, instruction, mnemonic_at(form, i))) continue;
            written.count = 0;
            registers_written(arena, &form->registers, instruction, &written);
            for (uint32_t k = 0; k < written.count; k++) {
                has_changed |= !products.holds[written.items[k]];
                products.holds[written.items[k]] = true;
            }
        }
    }
    return products;
}

static bool is_power_of_two(const PtxOperand *operand)
{
    return operand->kind == PTX_SINGLE && !(operand->value & low_mask(23));
}

// A factor of 2, 4 or 8, or its inverse, can become a modifier of the multiplication next to it, which then does not
// overflow or underflow in between.
static bool may_become_scale(const KernelForm *form, const Products *products, uint32_t statement, bool *scaled)
{
    const PtxOperand *operands = form_instruction(form, statement)->operands;
    if (!is_unrounded(mnemonic_at(form, statement), OP_MUL)) return false;
    bool scales = is_power_of_two(&operands[1]) || is_power_of_two(&operands[2]), is_near = false;
    for (int i = 1; i <= 2; i++) {
        uint32_t source = register_number(&form->registers, &operands[i]);
        is_near |= scales ? may_hold_product(products, &operands[i]) : source != NO_INDEX && scaled[source];
    }
    uint32_t result = register_number(&form->registers, operands);
    if (result != NO_INDEX) scaled[result] |= scales;
    return is_near;
}

Fusing fusing_survey(Arena *arena, const KernelForm *form, bool has_constants)
{
    Fusing fusing = {.form = form, .sites = ARENA_NEW(arena, FusingSite, form->body.count)};
    Products products = find_products(arena, form);
    bool *scaled = ARENA_NEW(arena, bool, form->registers.all.count);
    for (uint32_t i = 0; i < form->body.count; i++) {
        const PtxInstruction *instruction = form_instruction(form, i);
        const Mnemonic *mnemonic = mnemonic_at(form, i);
        FusingSite *site = &fusing.sites[i];
        if (!instruction || form->statements[i].integer.op != OP_UNKNOWN) continue;
        for (int k = 0; k < 2 && (is_sum(mnemonic) || is_packed_sum(mnemonic)); k++)
            site->may_fuse[k] = may_hold_product(&products, &instruction->operands[k + 1]);
        if (site->may_fuse[0] || site->may_fuse[1])
            site->kind = is_packed_sum(mnemonic) ? SITE_PACKED : SITE_SUM;
        else if (may_become_scale(form, &products, i, scaled) || (has_constants && is_approximate(mnemonic)))
            site->kind = SITE_WATCHED;
        fusing.needs_reading |= site->kind != SITE_NONE;
    }
    return fusing;
}

bool fusing_is_open_in(Arena *arena, PtxBody body)
{
    const Mnemonic **mnemonics = mnemonics_of_body(arena, body);
    for (uint32_t i = 0; i < body.count; i++)
        if (is_sum(mnemonics[i]) || is_packed_sum(mnemonics[i]) || gives_product(mnemonics[i])) return true;
    return false;
}

// The machine also adds and multiplies halves, and even loads constants, with its multiply-add.
static uint8_t work_of_halves(const char *operands)
{
    if (strstr(operands, "-RZ, RZ")) return 0;
    if (string_ends_with(operands, "-RZ") || string_ends_with(operands, "-RZ.H0_H0") ||
        string_ends_with(operands, "-0.0 , -0.0"))
        return MULTIPLIES;
    return strstr(operands, ", 1, 1, ") ? ADDS : FUSES;
}

static uint8_t work_of(const MachineInstruction *instruction)
{
    static const char *const SCALINGS[] = {".M2", ".M4", ".M8", ".D2", ".D4", ".D8"};
    for (size_t i = 0; i < COUNT_OF(SCALINGS); i++)
        if (machine_is(instruction, "FMUL") && strstr(instruction->opcode, SCALINGS[i])) return MULTIPLIES | SCALES;
    if (machine_is(instruction, "MUFU")) return APPROXIMATES;
    if (machine_is(instruction, "HFMA2")) return work_of_halves(instruction->operands);
    const char *opcode = instruction->opcode + (string_after(instruction->opcode, "UF") != NULL);
    if (!*opcode || !strchr("FDH", *opcode) || string_after(opcode, "HADD2.F32")) return 0;
    return string_after(opcode + 1, "ADD")   ? ADDS
           : string_after(opcode + 1, "FMA") ? FUSES
           : string_after(opcode + 1, "MUL") ? MULTIPLIES
                                             : 0;
}

static uint8_t *work_of_statements(Arena *arena, const MachineFunction *machine, uint32_t first_line, uint32_t count)
{
    uint8_t *works = ARENA_NEW(arena, uint8_t, count);
    for (uint32_t i = 0; i < machine->instructions.count; i++) {
        const MachineInstruction *instruction = &machine->instructions.items[i];
        if (instruction->ptx_line - first_line < count)
            works[instruction->ptx_line - first_line] |= work_of(instruction);
    }
    return works;
}

// The multiplication whose result is surely that source of a sum, directly or negated; or 0.
static uint32_t product_of(const KernelForm *form, uint32_t sum, unsigned source, bool *is_negated)
{
    *is_negated = false;
    for (uint32_t value = form->statements[sum].operands[1 + source]; value != NO_INDEX;) {
        const Instruction *maker = value_at(&form->values, value)->instruction;
        if (!maker || maker->guard != NO_INDEX || form->statements[maker->statement].operands[0] != value ||
            type_at(form, maker->statement) != type_at(form, sum))
            return 0;
        const Mnemonic *mnemonic = mnemonic_at(form, maker->statement);
        if (is_unrounded(mnemonic, OP_MUL)) return mnemonic->operation.flags & FLAG_SATURATE ? 0 : maker->statement;
        if (mnemonic->op != OP_NEG) return 0;
        *is_negated = !*is_negated;
        value = form->statements[maker->statement].operands[1];
    }
    return 0;
}

// Of two products, the one that is not taken in must still be multiplied. A product that is no plain multiplication
// cannot be written into the sum, which is then only watched.
static bool read_fused(Fusing *fusing, uint32_t sum, const uint8_t *works)
{
    FusingSite *site = &fusing->sites[sum];
    uint32_t products[2];
    bool negations[2], could_be[2];
    bool has_lines = type_bits(type_at(fusing->form, sum)) > 16;
    for (unsigned i = 0; i < 2; i++) products[i] = product_of(fusing->form, sum, i, &negations[i]);
    for (unsigned i = 0; i < 2; i++) {
        uint32_t other = products[!i];
        could_be[i] =
            site->may_fuse[i] && !(other && other != products[i] && has_lines && !(works[other] & MULTIPLIES));
    }
    if (could_be[0] == could_be[1]) return false;
    site->source = could_be[1];
    site->product = products[site->source];
    site->is_negated = negations[site->source];
    if (!site->product) {
        site->kind = SITE_WATCHED;
        return !site->may_fuse[!site->source];
    }
    FusingSite *product = &fusing->sites[site->product];
    product->is_taken = product->is_rounded = true;
    return product->kind == SITE_NONE;
}

// The assembler pairs operations on halves, and gives one of the two no line. Then the kernel as a whole must tell.
static uint8_t work_of_all_halves(const MachineFunction *machine)
{
    uint8_t works = 0;
    for (uint32_t i = 0; i < machine->instructions.count; i++)
        if (*machine->instructions.items[i].opcode == 'H') works |= work_of(&machine->instructions.items[i]);
    return works & FUSES ? works : works & ADDS;
}

uint32_t fusing_read(Arena *arena, Fusing *fusing, const MachineFunction *machine, uint32_t first_line)
{
    const KernelForm *form = fusing->form;
    const uint8_t *works = work_of_statements(arena, machine, first_line, form->body.count);
    uint8_t halves = work_of_all_halves(machine);
    for (uint32_t i = 0; i < form->body.count; i++) {
        FusingSite *site = &fusing->sites[i];
        site->does = works[i];
        // The machine code does not tell which of two products a packed sum has taken in.
        if (site->kind == SITE_PACKED && site->does != ADDS &&
            (site->does != FUSES || (site->may_fuse[0] && site->may_fuse[1])))
            return i;
        if (site->kind != SITE_SUM) continue;
        if (!site->does && type_bits(type_at(form, i)) == 16) site->does = halves;
        if (site->does != ADDS && (site->does != FUSES || !read_fused(fusing, i, works))) return i;
        site->is_rounded = site->does == ADDS;
        fusing->pinned += site->kind == SITE_SUM;
        for (unsigned k = 0; k < 2; k++) {
            bool is_negated;
            uint32_t product = product_of(form, i, k, &is_negated);
            if (product && fusing->sites[product].kind == SITE_NONE) fusing->sites[product].is_rounded = true;
        }
    }
    return NO_INDEX;
}

// The factors are copied, since their registers may change before the sum.
static void keep_factors(Editor *editor, const PtxInstruction *product, Type type, const PtxOperand *factors)
{
    const char *copy = type == TYPE_F32   ? "mov.f32"
                       : type == TYPE_F64 ? "mov.f64"
                                          : arena_format(editor->arena, "mov.b%u", type_bits(type));
    for (int i = 0; i < 2; i++) EMIT(editor, copy, factors[i], product->operands[1 + i]);
}

static PtxOperand negated(Editor *editor, PtxOperand operand, Type type)
{
    return COMPUTE_BITS(editor, type_bits(type), arena_format(editor->arena, "neg.%s", TYPE_FACTS[type].spelling),
                        operand);
}

static void write_fused(Editor *editor, const PtxInstruction *sum, Operation operation, const FusingSite *site,
                        const PtxOperand *factors)
{
    Type type = operation.type;
    bool subtracts = operation.op == OP_SUB;
    PtxOperand first = factors[0], addend = sum->operands[site->source ? 1 : 2];
    if (site->is_negated != (subtracts && site->source)) first = negated(editor, first, type);
    if (subtracts && !site->source) addend = negated(editor, addend, type);
    EMIT_GUARDED(editor, mnemonic_renamed(editor->arena, sum->mnemonic, "fma.rn"), sum->operands[0], first, factors[1],
                 addend);
}

PtxBody fusing_pin(Arena *arena, const Fusing *fusing, PtxBody body)
{
    if (!fusing->pinned) return body;
    Editor editor = {.arena = arena, .tag = "pin", .source = body};
    PtxOperand(*factors)[2] = arena_allocate(arena, fusing->form->body.count, sizeof *factors);
    for (uint32_t i = 0; i < fusing->form->body.count; i++)
        for (int k = 0; k < 2 && fusing->sites[i].is_taken; k++)
            factors[i][k] = editor_temporary(&editor, type_bits(type_at(fusing->form, i)));
    static const char *const ROUNDED[OP_COUNT] = {[OP_ADD] = "add.rn", [OP_SUB] = "sub.rn", [OP_MUL] = "mul.rn"};
    const Mnemonic **mnemonics = mnemonics_of_body(arena, body);
    for (const PtxInstruction *instruction; (instruction = editor_next(&editor));) {
        const FusingSite *site = &fusing->sites[editor.current->line];
        const Mnemonic *mnemonic = mnemonics[editor_position(&editor)];
        bool is_itself = is_sum(mnemonic) || is_unrounded(mnemonic, OP_MUL); // and not what was added for it
        if (is_itself && site->is_taken)
            keep_factors(&editor, instruction, mnemonic->operation.type, factors[editor.current->line]);
        if (is_itself && site->product)
            write_fused(&editor, instruction, mnemonic->operation, site, factors[site->product]);
        else if (is_itself && site->is_rounded)
            editor_add_guarded(&editor, mnemonic_renamed(arena, instruction->mnemonic, ROUNDED[mnemonic->operation.op]),
                               instruction->operands, instruction->operand_count);
        else
            editor_keep(&editor);
    }
    return editor_finish(&editor);
}

uint32_t fusing_verify(Arena *arena, const Fusing *fusing, PtxBody body, const MachineFunction *machine,
                       uint32_t first_line)
{
    const uint8_t *works = work_of_statements(arena, machine, first_line, body.count);
    const Mnemonic **mnemonics = mnemonics_of_body(arena, body);
    for (uint32_t i = 0; i < body.count; i++) {
        const PtxStatement *statement = &body.items[i];
        if (statement->kind != PTX_INSTRUCTION) continue;
        const FusingSite *site = &fusing->sites[statement->line];
        Op op = mnemonics[i]->operation.op;
        // A pinned sum may be gone, as nothing needs it.
        if (site->kind == SITE_SUM && (op == OP_ADD || op == OP_SUB || op == OP_MAD) && works[i] & ~site->does)
            return statement->line;
        if ((site->kind == SITE_WATCHED || site->kind == SITE_PACKED) && works[i] != site->does &&
            statement->instruction.mnemonic == form_instruction(fusing->form, statement->line)->mnemonic)
            return statement->line;
    }
    return NO_INDEX;
}
