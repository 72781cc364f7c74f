// Rewrites a decoded program into the one that runs: it fuses products into sums as ptxas does, orders the blocks for
// reconvergence, and turns the guards of calls and collectives into branches.
#include "emu/warp/plan.h"
#include "ir/code/fusion.h"

typedef struct {
    Arena *arena;
    const Function *function;
    bool errs_most;
    const Fusion *fusions;
    Arithmetic *arithmetic;  // by instruction, as are the next three
    Operand **factor_copies; // of a multiplication whose factors do not last until it is fused; otherwise NULL
    bool *starts_block;
    uint32_t *new_index;
    const Instruction *origin;
    LIST(Instruction) instructions;
    LIST(const Instruction *) origins;
    LIST(uint8_t) register_bits;
} Rewriter;

static bool ends_flow(const Instruction *instruction)
{
    Op op = instruction->operation.op;
    bool leaves = op == OP_BRANCH || op == OP_BRANCH_TABLE || op == OP_RETURN || op == OP_EXIT || op == OP_TRAP;
    return leaves && instruction->guard == NO_INDEX;
}

static bool *find_block_starts(Arena *arena, const Function *function)
{
    bool *starts = ARENA_NEW(arena, bool, function->instruction_count + 1);
    starts[0] = starts[function->instruction_count] = true;
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const Instruction *instruction = &function->instructions[i];
        Op op = instruction->operation.op;
        if (op == OP_BRANCH) starts[instruction->target] = true;
        for (unsigned j = 1; op == OP_BRANCH_TABLE && j < instruction->source_count; j++)
            starts[instruction->sources[j].value] = true;
        starts[i + 1] |= op == OP_BRANCH || op == OP_BRANCH_TABLE || ends_flow(instruction);
    }
    return starts;
}

static uint32_t block_end(const Rewriter *rewriter, uint32_t start)
{
    while (!rewriter->starts_block[++start]) continue;
    return start;
}

// The last of the block's successors that has not been seen, or NO_INDEX.
static uint32_t unseen_successor(const Rewriter *rewriter, uint32_t start, const bool *seen)
{
    uint32_t end = block_end(rewriter, start);
    const Instruction *last = &rewriter->function->instructions[end - 1];
    int64_t best = ends_flow(last) || seen[end] ? -1 : (int64_t)end;
    if (last->operation.op == OP_BRANCH && !seen[last->target] && last->target > best) best = last->target;
    for (unsigned i = 1; last->operation.op == OP_BRANCH_TABLE && i < last->source_count; i++)
        if (!seen[last->sources[i].value] && (int64_t)last->sources[i].value > best)
            best = (int64_t)last->sources[i].value;
    return (uint32_t)best;
}

// A warp runs the lanes that are furthest behind, so they reconverge at a join only if the join comes
// after both. Reverse postorder sees to that, and otherwise keeps the order of the text.
static IndexList blocks_in_postorder(const Rewriter *rewriter)
{
    bool *seen = ARENA_NEW(rewriter->arena, bool, rewriter->function->instruction_count + 1);
    IndexList stack = {0}, order = {0};
    seen[0] = true;
    LIST_PUSH(rewriter->arena, stack, 0);
    while (stack.count) {
        uint32_t top = stack.items[stack.count - 1], next = unseen_successor(rewriter, top, seen);
        if (next == NO_INDEX) {
            stack.count--;
            LIST_PUSH(rewriter->arena, order, top);
        } else {
            seen[next] = true;
            LIST_PUSH(rewriter->arena, stack, next);
        }
    }
    return order;
}

static bool computes_floats(Operation operation)
{
    bool has_floats = type_is_float(operation.type) || type_is_float(operation.from);
    return has_floats && OP_FACTS[operation.op].role == ROLE_PURE && operation.op != OP_MOV &&
           operation.op != OP_SELECT;
}

// Whether the multiplication's factors are still in their registers at the addition.
static bool factors_last(const Rewriter *rewriter, uint32_t product, uint32_t sum)
{
    enum { MAX_DISTANCE = 64 };
    const Instruction *instructions = rewriter->function->instructions;
    const Operand *factors = instructions[product].sources;
    if (sum - product > MAX_DISTANCE) return false;
    for (uint32_t i = product; i < sum; i++) {
        if (rewriter->starts_block[i + 1]) return false;
        for (unsigned j = 0; j < instructions[i].result_count; j++)
            if (instructions[i].results[j].index == factors[0].index ||
                instructions[i].results[j].index == factors[1].index)
                return false;
    }
    return true;
}

static Operand new_register(Rewriter *rewriter, Type type)
{
    LIST_PUSH(rewriter->arena, rewriter->register_bits, (uint8_t)type_bits(type));
    return (Operand){.kind = OPERAND_REGISTER, .index = rewriter->register_bits.count - 1};
}

static void choose_arithmetic(Rewriter *rewriter, const KernelOptions *options)
{
    const Function *function = rewriter->function;
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const Instruction *instruction = &function->instructions[i];
        Operation operation = instruction->operation;
        if (!computes_floats(operation)) continue;
        Fusion fusion = rewriter->fusions[i];
        bool has_product = fusion.product != NO_INDEX;
        Arithmetic *arithmetic = &rewriter->arithmetic[i];
        *arithmetic = (Arithmetic){.fuses = operation.op == OP_MAD || (fusion.is_fused && !options->never_fuses),
                                   .flushes = operation.flags & FLAG_FLUSH,
                                   .approximates = operation.flags & FLAG_APPROXIMATE};
        if (options->adjust) options->adjust(options->context, instruction, has_product, arithmetic);
        if (!has_product || !arithmetic->fuses || rewriter->factor_copies[fusion.product]) continue;
        if (factors_last(rewriter, fusion.product, i)) continue;
        Operand *copies = rewriter->factor_copies[fusion.product] = ARENA_NEW(rewriter->arena, Operand, 2);
        for (unsigned j = 0; j < 2; j++) copies[j] = new_register(rewriter, operation.type);
    }
}

static Instruction *emit(Rewriter *rewriter, Instruction instruction)
{
    LIST_PUSH(rewriter->arena, rewriter->instructions, instruction);
    LIST_PUSH(rewriter->arena, rewriter->origins, rewriter->origin);
    return &rewriter->instructions.items[rewriter->instructions.count - 1];
}

static Operand emit_pure(Rewriter *rewriter, Operation operation, Op op, Operand result, const Operand *sources)
{
    Instruction instruction = *rewriter->origin;
    instruction.operation = operation;
    instruction.operation.op = (uint8_t)op;
    instruction.source_count = (uint16_t)OP_FACTS[op].sources;
    instruction.sources = arena_copy(rewriter->arena, sources, instruction.source_count, sizeof *sources);
    instruction.results = arena_copy(rewriter->arena, &result, 1, sizeof result);
    emit(rewriter, instruction);
    return result;
}

static Operand negated(Rewriter *rewriter, Type type, Operand value)
{
    Operation operation = {.type = (uint8_t)type, .from = (uint8_t)type};
    return emit_pure(rewriter, operation, OP_NEG, new_register(rewriter, type), &value);
}

static void emit_fused(Rewriter *rewriter, Operation operation, Fusion fusion)
{
    const Instruction *sum = rewriter->origin;
    const Operand *copies = rewriter->factor_copies[fusion.product];
    const Operand *factors = copies ? copies : rewriter->function->instructions[fusion.product].sources;
    Operand sources[] = {factors[0], factors[1], sum->sources[!fusion.source]};
    bool subtracts = operation.op == OP_SUB;
    if (fusion.is_negated != (subtracts && fusion.source == 1))
        sources[0] = negated(rewriter, operation.type, sources[0]);
    if (subtracts && fusion.source == 0) sources[2] = negated(rewriter, operation.type, sources[2]);
    emit_pure(rewriter, operation, OP_MAD, sum->results[0], sources);
}

static void emit_unfused(Rewriter *rewriter, Operation operation)
{
    const Instruction *fused = rewriter->origin;
    Operation plain = operation;
    plain.flags &= FLAG_FLUSH;
    Operand product = emit_pure(rewriter, plain, OP_MUL, new_register(rewriter, operation.type), fused->sources);
    emit_pure(rewriter, operation, OP_ADD, fused->results[0], (Operand[]){product, fused->sources[2]});
}

static bool has_exact_form(Operation operation)
{
    return operation.type == TYPE_F32 && operation.flags & FLAG_APPROXIMATE &&
           (operation.op == OP_DIV || operation.op == OP_RECIPROCAL || operation.op == OP_SQRT);
}

// The nearest result is either the one below or the one above, so the xor of all three is the other.
static void emit_farther(Rewriter *rewriter, Operation operation)
{
    static const Rounding ROUNDINGS[] = {ROUND_DOWN, ROUND_UP, ROUND_NEAREST};
    const Instruction *origin = rewriter->origin;
    Operation word = {.type = TYPE_B32, .from = TYPE_B32},
              test = {.type = TYPE_PRED, .from = TYPE_F32, .mode = TEST_FINITE};
    Operand farther = {.kind = OPERAND_CONSTANT}, nearest = {0};
    operation.flags &= FLAG_FLUSH;
    for (size_t i = 0; i < COUNT_OF(ROUNDINGS); i++) {
        operation.rounding = (uint8_t)ROUNDINGS[i];
        nearest = emit_pure(rewriter, operation, operation.op, new_register(rewriter, TYPE_F32), origin->sources);
        farther = emit_pure(rewriter, word, OP_XOR, new_register(rewriter, TYPE_B32), (Operand[]){farther, nearest});
    }
    Operand is_finite = emit_pure(rewriter, test, OP_TEST_FLOAT, new_register(rewriter, TYPE_PRED), &nearest);
    emit_pure(rewriter, word, OP_SELECT, origin->results[0], (Operand[]){farther, nearest, is_finite});
}

static Operation adjusted(Operation operation, Arithmetic arithmetic)
{
    Op op = operation.op;
    bool has_f32 = operation.type == TYPE_F32 || operation.from == TYPE_F32;
    if (has_f32) operation.flags = (uint16_t)((operation.flags & ~FLAG_FLUSH) | (arithmetic.flushes ? FLAG_FLUSH : 0));
    if (op == OP_DIV && arithmetic.approximates && !(operation.flags & FLAG_APPROXIMATE))
        operation.flags |= FLAG_FULL_RANGE;
    if (op == OP_DIV || op == OP_RECIPROCAL || op == OP_SQRT || op == OP_RSQRT)
        operation.flags =
            (uint16_t)((operation.flags & ~FLAG_APPROXIMATE) | (arithmetic.approximates ? FLAG_APPROXIMATE : 0));
    return operation;
}

static void emit_arithmetic(Rewriter *rewriter, uint32_t index)
{
    const Instruction *instruction = rewriter->origin;
    const Operand *copies = rewriter->factor_copies[index];
    Arithmetic arithmetic = rewriter->arithmetic[index];
    Operation operation = adjusted(instruction->operation, arithmetic);
    for (unsigned i = 0; copies && i < 2; i++)
        emit_pure(rewriter, operation, OP_MOV, copies[i], &instruction->sources[i]);
    if (arithmetic.fuses && rewriter->fusions[index].product != NO_INDEX) {
        emit_fused(rewriter, operation, rewriter->fusions[index]);
    } else if (operation.op == OP_MAD && !arithmetic.fuses) {
        emit_unfused(rewriter, operation);
    } else if (rewriter->errs_most && has_exact_form(operation)) {
        emit_farther(rewriter, operation);
    } else {
        emit(rewriter, *instruction)->operation = operation;
    }
}

// `target` is an index of the decoded function's, until link_branches.
static Instruction *emit_branch(Rewriter *rewriter, uint32_t target)
{
    Instruction branch = *rewriter->origin;
    branch.operation = (Operation){.op = OP_BRANCH};
    branch.result_count = branch.source_count = 0;
    branch.target = target;
    return emit(rewriter, branch);
}

static void rewrite_instruction(Rewriter *rewriter, uint32_t index)
{
    const Instruction *instruction = rewriter->origin = &rewriter->function->instructions[index];
    Op op = instruction->operation.op;
    bool takes_guard = OP_FACTS[op].role == ROLE_PURE || OP_FACTS[op].role == ROLE_MEMORY || op == OP_BRANCH;
    rewriter->new_index[index] = rewriter->instructions.count;
    if (computes_floats(instruction->operation)) {
        emit_arithmetic(rewriter, index);
    } else if (instruction->guard == NO_INDEX || takes_guard) {
        emit(rewriter, *instruction);
    } else {
        emit_branch(rewriter, index + 1)->guard_negated = !instruction->guard_negated;
        emit(rewriter, *instruction)->guard = NO_INDEX;
    }
}

static void link_branches(Rewriter *rewriter)
{
    for (uint32_t i = 0; i < rewriter->instructions.count; i++) {
        Instruction *instruction = &rewriter->instructions.items[i];
        if (instruction->operation.op == OP_BRANCH) instruction->target = rewriter->new_index[instruction->target];
        if (instruction->operation.op != OP_BRANCH_TABLE) continue;
        Operand *sources =
            arena_copy(rewriter->arena, instruction->sources, instruction->source_count, sizeof *sources);
        for (unsigned j = 1; j < instruction->source_count; j++)
            sources[j].value = rewriter->new_index[sources[j].value];
        instruction->sources = sources;
    }
}

static void rewrite_blocks(Rewriter *rewriter)
{
    IndexList order = blocks_in_postorder(rewriter);
    while (order.count) {
        uint32_t start = order.items[--order.count], end = block_end(rewriter, start);
        for (uint32_t i = start; i < end; i++) rewrite_instruction(rewriter, i);
        bool is_followed = order.count && order.items[order.count - 1] == end;
        if (!is_followed && !ends_flow(rewriter->origin)) emit_branch(rewriter, end)->guard = NO_INDEX;
    }
    link_branches(rewriter);
}

Prepared prepare_program(Arena *arena, const Program *program, const KernelOptions *options)
{
    Prepared prepared = {*program, ARENA_NEW(arena, const Instruction **, program->function_count)};
    prepared.program.functions = arena_copy(arena, program->functions, program->function_count, sizeof(Function));
    for (uint32_t i = 0; i < program->function_count; i++) {
        const Function *function = &program->functions[i];
        if (!function->is_defined) continue;
        uint32_t count = function->instruction_count, registers = function->register_count;
        Rewriter rewriter = {
            .arena = arena,
            .function = function,
            .errs_most = options->errs_most,
            .fusions = fusion_find(arena, function),
            .arithmetic = ARENA_NEW(arena, Arithmetic, count),
            .factor_copies = ARENA_NEW(arena, Operand *, count),
            .starts_block = find_block_starts(arena, function),
            .new_index = ARENA_NEW(arena, uint32_t, count),
            .register_bits = {arena_copy(arena, function->register_bits, registers, 1), registers, registers},
        };
        choose_arithmetic(&rewriter, options);
        rewrite_blocks(&rewriter);
        Function *rewritten = &prepared.program.functions[i];
        rewritten->instructions = rewriter.instructions.items;
        rewritten->instruction_count = rewriter.instructions.count;
        rewritten->register_bits = rewriter.register_bits.items;
        rewritten->register_count = rewriter.register_bits.count;
        prepared.origins[i] = rewriter.origins.items;
    }
    return prepared;
}
