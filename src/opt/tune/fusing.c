#include "opt/tune/fusing.h"

#include "base/strings.h"
#include "opt/tune/meaning.h"

// What the machine instructions of one statement do with floats.
enum { ADDS = 1, FUSES = 2, MULTIPLIES = 4, SCALES = 8, APPROXIMATES = 16 };

typedef enum {
    SITE_NONE,
    SITE_SUM,     // may take in a product
    SITE_WATCHED, // must stay the same instructions, and no spelling makes sure of that
    SITE_PACKED,  // a sum of pairs that may take in a product: watched, if the original shows what it does
} SiteKind;

typedef struct Site {
    SiteKind kind;
    uint8_t does;     // in the original
    bool may_fuse[2]; // each source of a sum may be a product
    bool is_rounded;  // it is to state its rounding
    bool is_taken;    // a multiplication that some sum takes in
    uint32_t product; // of a sum that becomes a multiply-add, or 0
    uint8_t source;   // which holds that product
    bool is_negated;  // on the way
} Site;

static bool has_modifier(const PtxInstruction *instruction, const char *const *modifiers)
{
    for (; *modifiers; modifiers++)
        if (strstr(instruction->mnemonic, *modifiers)) return true;
    return false;
}

static bool is_unrounded(const PtxInstruction *instruction, const char *opcode)
{
    return opcode_is(instruction, opcode) && instruction->operand_count == 3 &&
           type_is_float(mnemonic_type(instruction->mnemonic)) &&
           !has_modifier(instruction, (const char *const[]){".rn.", ".rz.", ".rm.", ".rp.", NULL});
}

static bool is_sum(const PtxInstruction *instruction)
{
    return is_unrounded(instruction, "add") || is_unrounded(instruction, "sub");
}

// CUDA 13.0's assembler fuses pairs of floats even if they state their rounding, and even under --fmad false.
static bool is_packed(const PtxInstruction *instruction, const char *opcode)
{
    return opcode_is(instruction, opcode) && instruction->operand_count == 3 && strstr(instruction->mnemonic, ".f32x2");
}

static bool is_packed_sum(const PtxInstruction *instruction)
{
    return is_packed(instruction, "add") || is_packed(instruction, "sub");
}

static bool is_approximate(const PtxInstruction *instruction)
{
    return has_modifier(instruction, (const char *const[]){".approx", ".full", NULL});
}

// The assembler ends an approximate division with a multiplication, and scales subnormal numbers with one.
static bool gives_product(const PtxInstruction *instruction)
{
    return is_unrounded(instruction, "mul") || is_packed(instruction, "mul") ||
           (is_approximate(instruction) && (opcode_is(instruction, "div") || !strstr(instruction->mnemonic, ".ftz")));
}

static bool passes_product_on(const PtxInstruction *instruction)
{
    static const char *const COPYING[] = {"mov", "neg", "abs", "selp", "prmt", "xor", "and", "or", "mul", NULL};
    return opcode_is_among(instruction, COPYING) ||
           (opcode_is(instruction, "cvt") &&
            has_modifier(instruction, (const char *const[]){"f32.f32", "f64.f64", NULL}));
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

static bool may_give_product(const Products *products, const PtxInstruction *instruction)
{
    bool gives = gives_product(instruction) || (opcode_is(instruction, "ld.local") && products->anything);
    for (uint32_t i = 1; !gives && i < instruction->operand_count; i++)
        gives = may_hold_product(products, &instruction->operands[i]) && passes_product_on(instruction);
    return gives;
}

static Products find_products(Arena *arena, PtxBody body, const Registers *registers)
{
    Products products = {registers, ARENA_NEW(arena, bool, registers->all.count), false};
    for (uint32_t i = 0; i < body.count; i++)
        products.anything |= body.items[i].kind == PTX_INSTRUCTION && gives_product(&body.items[i].instruction);
    IndexList written = {0};
    for (bool has_changed = products.anything; has_changed;) {
        has_changed = false;
        for (const PtxStatement *at = body.items; at < body.items + body.count; at++) {
            if (at->kind != PTX_INSTRUCTION || !may_give_product(&products, &at->instruction)) continue;
            written.count = 0;
            registers_written(arena, registers, &at->instruction, &written);
            for (uint32_t i = 0; i < written.count; i++) {
                has_changed |= !products.holds[written.items[i]];
                products.holds[written.items[i]] = true;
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
static bool may_become_scale(const Trace *trace, const Products *products, const PtxInstruction *instruction,
                             bool *scaled)
{
    const PtxOperand *operands = instruction->operands;
    if (!is_unrounded(instruction, "mul")) return false;
    bool scales = is_power_of_two(&operands[1]) || is_power_of_two(&operands[2]), is_near = false;
    for (int i = 1; i <= 2; i++) {
        uint32_t source = register_number(&trace->registers, &operands[i]);
        is_near |= scales ? may_hold_product(products, &operands[i]) : source != NO_INDEX && scaled[source];
    }
    uint32_t result = register_number(&trace->registers, operands);
    if (result != NO_INDEX) scaled[result] |= scales;
    return is_near;
}

Fusing fusing_survey(Arena *arena, const Trace *trace, bool has_constants)
{
    Fusing fusing = {.trace = trace, .sites = ARENA_NEW(arena, Site, trace->body.count)};
    Products products = find_products(arena, trace->body, &trace->registers);
    bool *scaled = ARENA_NEW(arena, bool, trace->registers.all.count);
    for (uint32_t i = 0; i < trace->body.count; i++) {
        const PtxInstruction *instruction = trace_instruction(trace, i);
        Site *site = &fusing.sites[i];
        if (!instruction || trace->statements[i].integer.op != OP_UNKNOWN) continue;
        for (int k = 0; k < 2 && (is_sum(instruction) || is_packed_sum(instruction)); k++)
            site->may_fuse[k] = may_hold_product(&products, &instruction->operands[k + 1]);
        if (site->may_fuse[0] || site->may_fuse[1])
            site->kind = is_packed_sum(instruction) ? SITE_PACKED : SITE_SUM;
        else if (may_become_scale(trace, &products, instruction, scaled) ||
                 (has_constants && is_approximate(instruction)))
            site->kind = SITE_WATCHED;
        fusing.needs_reading |= site->kind != SITE_NONE;
    }
    return fusing;
}

bool fusing_is_open_in(PtxBody body)
{
    for (const PtxStatement *at = body.items; at < body.items + body.count; at++)
        if (at->kind == PTX_INSTRUCTION &&
            (is_sum(&at->instruction) || is_packed_sum(&at->instruction) || gives_product(&at->instruction)))
            return true;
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
static uint32_t product_of(const Trace *trace, uint32_t sum, unsigned source, bool *is_negated)
{
    const char *type = strrchr(trace_instruction(trace, sum)->mnemonic, '.');
    *is_negated = false;
    for (uint32_t node = trace->statements[sum].operands[1 + source]; node != NO_INDEX;) {
        uint32_t statement = node_at(&trace->nodes, node)->statement;
        const PtxInstruction *maker = trace_instruction(trace, statement);
        if (node_at(&trace->nodes, node)->kind != NODE_UNKNOWN || trace->statements[statement].operands[0] != node ||
            maker->guard || !string_ends_with(maker->mnemonic, type))
            return 0;
        if (is_unrounded(maker, "mul")) return strstr(maker->mnemonic, ".sat") ? 0 : statement;
        if (!opcode_is(maker, "neg")) return 0;
        *is_negated = !*is_negated;
        node = trace->statements[statement].operands[1];
    }
    return 0;
}

// Of two products, the one that is not taken in must still be multiplied. A product that is no plain multiplication
// cannot be written into the sum, which is then only watched.
static bool read_fused(Fusing *fusing, uint32_t sum, const uint8_t *works)
{
    Site *site = &fusing->sites[sum];
    uint32_t products[2];
    bool negations[2], could_be[2];
    bool has_lines = type_bits(mnemonic_type(trace_instruction(fusing->trace, sum)->mnemonic)) > 16;
    for (unsigned i = 0; i < 2; i++) products[i] = product_of(fusing->trace, sum, i, &negations[i]);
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
    Site *product = &fusing->sites[site->product];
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
    const Trace *trace = fusing->trace;
    const uint8_t *works = work_of_statements(arena, machine, first_line, trace->body.count);
    uint8_t halves = work_of_all_halves(machine);
    for (uint32_t i = 0; i < trace->body.count; i++) {
        Site *site = &fusing->sites[i];
        site->does = works[i];
        // The machine code does not tell which of two products a packed sum has taken in.
        if (site->kind == SITE_PACKED && site->does != ADDS &&
            (site->does != FUSES || (site->may_fuse[0] && site->may_fuse[1])))
            return i;
        if (site->kind != SITE_SUM) continue;
        if (!site->does && type_bits(mnemonic_type(trace_instruction(trace, i)->mnemonic)) == 16) site->does = halves;
        if (site->does != ADDS && (site->does != FUSES || !read_fused(fusing, i, works))) return i;
        site->is_rounded = site->does == ADDS;
        fusing->pinned += site->kind == SITE_SUM;
        for (unsigned k = 0; k < 2; k++) {
            bool is_negated;
            uint32_t product = product_of(trace, i, k, &is_negated);
            if (product && fusing->sites[product].kind == SITE_NONE) fusing->sites[product].is_rounded = true;
        }
    }
    return NO_INDEX;
}

static const char *rounded(Arena *arena, const char *opcode, const PtxInstruction *instruction)
{
    return arena_format(arena, "%s.rn%s", opcode, strchr(instruction->mnemonic, '.'));
}

// The factors are copied, since their registers may change before the sum.
static void keep_factors(Editor *editor, const PtxInstruction *product, const PtxOperand *factors)
{
    Type type = mnemonic_type(product->mnemonic);
    const char *copy = type == TYPE_F32   ? "mov.f32"
                       : type == TYPE_F64 ? "mov.f64"
                                          : arena_format(editor->arena, "mov.b%u", type_bits(type));
    for (int i = 0; i < 2; i++) EMIT(editor, copy, factors[i], product->operands[1 + i]);
}

static PtxOperand negated(Editor *editor, PtxOperand operand, Type type)
{
    PtxOperand result = editor_temporary(editor, type_bits(type));
    EMIT(editor, arena_format(editor->arena, "neg.%s", TYPE_FACTS[type].spelling), result, operand);
    return result;
}

static void write_fused(Editor *editor, const PtxInstruction *sum, const Site *site, const PtxOperand *factors)
{
    Type type = mnemonic_type(sum->mnemonic);
    bool subtracts = opcode_is(sum, "sub");
    PtxOperand first = factors[0], addend = sum->operands[site->source ? 1 : 2];
    if (site->is_negated != (subtracts && site->source)) first = negated(editor, first, type);
    if (subtracts && !site->source) addend = negated(editor, addend, type);
    EMIT_GUARDED(editor, rounded(editor->arena, "fma", sum), sum->operands[0], first, factors[1], addend);
}

PtxBody fusing_pin(Arena *arena, const Fusing *fusing, PtxBody body)
{
    if (!fusing->pinned) return body;
    Editor editor = {.arena = arena, .tag = "pin", .source = body};
    PtxOperand(*factors)[2] = arena_allocate(arena, fusing->trace->body.count, sizeof *factors);
    for (uint32_t i = 0; i < fusing->trace->body.count; i++)
        for (int k = 0; k < 2 && fusing->sites[i].is_taken; k++)
            factors[i][k] =
                editor_temporary(&editor, type_bits(mnemonic_type(trace_instruction(fusing->trace, i)->mnemonic)));
    for (const PtxInstruction *instruction; (instruction = editor_next(&editor));) {
        const Site *site = &fusing->sites[editor.current->line];
        bool is_itself = is_sum(instruction) || is_unrounded(instruction, "mul"); // and not what was added for it
        if (is_itself && site->is_taken) keep_factors(&editor, instruction, factors[editor.current->line]);
        if (is_itself && site->product)
            write_fused(&editor, instruction, site, factors[site->product]);
        else if (is_itself && site->is_rounded)
            editor_add_guarded(&editor,
                               rounded(arena, arena_text(arena, instruction->mnemonic, strlen("add")), instruction),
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
    for (uint32_t i = 0; i < body.count; i++) {
        const PtxStatement *statement = &body.items[i];
        if (statement->kind != PTX_INSTRUCTION) continue;
        const Site *site = &fusing->sites[statement->line];
        // A pinned sum may be gone, as nothing needs it.
        if (site->kind == SITE_SUM &&
            opcode_is_among(&statement->instruction, (const char *const[]){"add", "sub", "fma", NULL}) &&
            works[i] & ~site->does)
            return statement->line;
        if ((site->kind == SITE_WATCHED || site->kind == SITE_PACKED) && works[i] != site->does &&
            statement->instruction.mnemonic == trace_instruction(fusing->trace, statement->line)->mnemonic)
            return statement->line;
    }
    return NO_INDEX;
}
