// The rules, as ptxas 13.0 shows them. A product is fused only if every use of it is an addition that can take
// it in, and unless it has a constant factor they must be in its basic block. Each addition in turn takes the one of
// its products that has fewer uses, or else the first, and from then on the other is needed as it is. Those that can
// take a product with one use go first.
#include "ir/code/fusion.h"

// The product that a register holds, directly or through moves and negations.
typedef struct {
    uint32_t product; // NO_INDEX if there is none
    bool is_negated;
} Holding;

typedef struct {
    uint32_t uses;  // by additions
    bool is_needed; // rounded
} Product;

typedef struct {
    uint32_t settings;
    uint32_t set_in;     // the block that last set it unconditionally, plus 1
    bool crosses_blocks; // some block reads it before it sets it
    bool is_read;
    Holding holding;
} Register;

typedef struct {
    Arena *arena;
    const Function *function;
    uint32_t *blocks; // by instruction, as are the next two
    Product *products;
    Holding (*offers)[2]; // what each source of an addition holds
    Register *registers;
    IndexList leaving; // registers that may take a product out of the current block
} Scan;

// A correctly rounded quotient or root calls a subroutine for its hard cases, as does a 64-bit integer division.
static bool ends_block(Operation operation)
{
    Op op = operation.op;
    if (op == OP_DIV || op == OP_REM || op == OP_RECIPROCAL || op == OP_SQRT || op == OP_RSQRT)
        return type_bits(operation.type) == 64 ? !(operation.flags & FLAG_FLUSH)
                                               : type_is_float(operation.type) && !(operation.flags & FLAG_APPROXIMATE);
    return OP_FACTS[op].role == ROLE_CONTROL && op != OP_NOP;
}

static void number_blocks(Scan *scan)
{
    const Function *function = scan->function;
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const Instruction *instruction = &function->instructions[i];
        if (instruction->operation.op == OP_BRANCH) scan->blocks[instruction->target] = 1;
        for (unsigned j = 1; instruction->operation.op == OP_BRANCH_TABLE && j < instruction->source_count; j++)
            scan->blocks[instruction->sources[j].value] = 1;
        if (ends_block(instruction->operation)) scan->blocks[i + 1] = 1;
    }
    for (uint32_t i = 1; i < function->instruction_count; i++) scan->blocks[i] += scan->blocks[i - 1];
}

static Register *register_of(const Scan *scan, const Operand *operand)
{
    return operand->kind == OPERAND_REGISTER ? &scan->registers[operand->index] : NULL;
}

static void survey_registers(Scan *scan)
{
    const Function *function = scan->function;
    for (uint32_t i = 0; i < function->register_count; i++) scan->registers[i].holding.product = NO_INDEX;
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const Instruction *instruction = &function->instructions[i];
        for (unsigned j = 0; j < instruction->source_count; j++) {
            Register *source = register_of(scan, &instruction->sources[j]);
            if (!source) continue;
            source->is_read = true;
            source->crosses_blocks |= source->set_in != scan->blocks[i] + 1;
        }
        for (unsigned j = 0; j < instruction->result_count; j++) {
            Register *result = register_of(scan, &instruction->results[j]);
            if (result) result->settings++;
            if (result && instruction->guard == NO_INDEX) result->set_in = scan->blocks[i] + 1;
        }
    }
    for (uint32_t i = 0; i < function->result_count; i++) {
        Register *result = register_of(scan, &function->results[i]);
        if (result) result->crosses_blocks = result->is_read = true;
    }
}

static bool is_nearest_float(Operation operation, Op op)
{
    return operation.op == op && type_is_float(operation.type) && rounds_to_nearest(operation.rounding);
}

// A register that is set in several places may hold something else on the way into a block.
static Holding holding_at(const Scan *scan, const Operand *operand, uint32_t at)
{
    const Register *source = register_of(scan, operand);
    bool is_sure = source && (source->settings == 1 || source->set_in == scan->blocks[at] + 1);
    return is_sure ? source->holding : (Holding){.product = NO_INDEX};
}

static void note_use(Scan *scan, uint32_t at, unsigned source, Holding held)
{
    const Instruction *instruction = &scan->function->instructions[at];
    Operation use = instruction->operation, multiplication = scan->function->instructions[held.product].operation;
    Product *product = &scan->products[held.product];
    bool adds = (is_nearest_float(use, OP_ADD) || is_nearest_float(use, OP_SUB)) && use.type == multiplication.type;
    bool is_second_use = adds && source == 1 && scan->offers[at][0].product == held.product;
    product->is_needed |= !adds || is_second_use || use.rounding || (use.flags ^ multiplication.flags) & FLAG_FLUSH;
    if (!adds) return;
    scan->offers[at][source] = held;
    product->uses++;
}

// Returns what the instruction's result holds.
static Holding follow_instruction(Scan *scan, uint32_t at)
{
    const Instruction *instruction = &scan->function->instructions[at];
    Operation operation = instruction->operation;
    const Register *result = instruction->result_count ? register_of(scan, instruction->results) : NULL;
    bool is_dead = OP_FACTS[operation.op].role == ROLE_PURE && result && !result->is_read;
    bool is_certain = instruction->guard == NO_INDEX;
    for (unsigned i = 0; i < instruction->source_count && !is_dead; i++) {
        Holding held = holding_at(scan, &instruction->sources[i], at);
        if (held.product == NO_INDEX) continue;
        bool negates =
            operation.op == OP_NEG && operation.type == scan->function->instructions[held.product].operation.type;
        if (is_certain && (operation.op == OP_MOV || negates))
            return (Holding){held.product, held.is_negated != negates};
        note_use(scan, at, i, held);
    }
    if (!is_certain || !is_nearest_float(operation, OP_MUL) || operation.flags & FLAG_SATURATE)
        return (Holding){.product = NO_INDEX};
    scan->products[at].is_needed = operation.rounding;
    return (Holding){.product = at};
}

static void end_block(Scan *scan)
{
    while (scan->leaving.count) {
        const Register *leaving = &scan->registers[scan->leaving.items[--scan->leaving.count]];
        if (leaving->holding.product == NO_INDEX) continue;
        // With a constant factor, fusing in another block keeps no more registers live.
        const Operand *factors = scan->function->instructions[leaving->holding.product].sources;
        bool has_constant = factors[0].kind == OPERAND_CONSTANT || factors[1].kind == OPERAND_CONSTANT;
        scan->products[leaving->holding.product].is_needed |= !has_constant || leaving->settings > 1;
    }
}

static void follow_products(Scan *scan)
{
    const Function *function = scan->function;
    for (uint32_t i = 0; i < function->register_count; i++) scan->registers[i].set_in = 0;
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const Instruction *instruction = &function->instructions[i];
        scan->offers[i][0].product = scan->offers[i][1].product = NO_INDEX;
        Holding held = follow_instruction(scan, i);
        for (unsigned j = 0; j < instruction->result_count; j++) {
            Register *result = register_of(scan, &instruction->results[j]);
            if (!result) continue;
            // A guarded instruction may leave the old value there.
            if (instruction->guard != NO_INDEX && result->holding.product != NO_INDEX)
                scan->products[result->holding.product].is_needed = true;
            if (held.product != NO_INDEX && result->crosses_blocks)
                LIST_PUSH(scan->arena, scan->leaving, instruction->results[j].index);
            result->holding = held;
            result->set_in = scan->blocks[i] + 1;
        }
        if (i + 1 == function->instruction_count || scan->blocks[i + 1] != scan->blocks[i]) end_block(scan);
    }
}

static Fusion offer(const Scan *scan, uint32_t sum, uint8_t source, bool is_fused)
{
    return (Fusion){scan->offers[sum][source].product, source, scan->offers[sum][source].is_negated, is_fused};
}

// How many uses the product in one of an addition's sources has, or NO_INDEX if it cannot be fused.
static uint32_t uses_of(const Scan *scan, uint32_t sum, unsigned source)
{
    uint32_t index = scan->offers[sum][source].product;
    return index == NO_INDEX || scan->products[index].is_needed ? NO_INDEX : scan->products[index].uses;
}

static Fusion choose_product(Scan *scan, uint32_t sum)
{
    uint32_t first = uses_of(scan, sum, 0), second = uses_of(scan, sum, 1);
    if (first == NO_INDEX && second == NO_INDEX)
        return offer(scan, sum, scan->offers[sum][0].product == NO_INDEX, false);
    uint8_t source = second < first;
    uint32_t other = scan->offers[sum][!source].product;
    if (other != NO_INDEX) scan->products[other].is_needed = true;
    return offer(scan, sum, source, true);
}

const Fusion *fusion_find(Arena *arena, const Function *function)
{
    uint32_t count = function->instruction_count;
    Scan scan = {.arena = arena,
                 .function = function,
                 .blocks = ARENA_NEW(arena, uint32_t, count + 1),
                 .products = ARENA_NEW(arena, Product, count),
                 .offers = arena_allocate(arena, count, sizeof *scan.offers),
                 .registers = ARENA_NEW(arena, Register, function->register_count)};
    number_blocks(&scan);
    survey_registers(&scan);
    follow_products(&scan);
    Fusion *fusions = ARENA_NEW(arena, Fusion, count);
    for (uint32_t i = 0; i < count; i++)
        if (uses_of(&scan, i, 0) == 1 || uses_of(&scan, i, 1) == 1) fusions[i] = choose_product(&scan, i);
    for (uint32_t i = 0; i < count; i++)
        if (!fusions[i].is_fused) fusions[i] = choose_product(&scan, i);
    return fusions;
}
