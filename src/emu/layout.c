// A linear scan over intervals that need no liveness analysis: from a register's first mention to its last, widened to
// whole loops unless its value never leaves one basic block.
#include "emu/layout.h"

typedef struct {
    Arena *arena;
    const Function *function;
    Layout *layout;
    bool *crosses_blocks, *is_set; // by register
    bool *starts_block;            // by instruction
    LiveRange *loops;              // by instruction: control cannot leave this range and come back to it
} Scan;

static void note_jump(Scan *scan, uint32_t from, uint64_t to)
{
    scan->starts_block[to] = true;
    if (from > scan->loops[to].last) scan->loops[to].last = from;
}

static void find_blocks_and_loops(Scan *scan)
{
    const Function *function = scan->function;
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        const Instruction *instruction = &function->instructions[i];
        if (instruction->operation.op == OP_BRANCH) note_jump(scan, i, instruction->target);
        for (unsigned j = 1; instruction->operation.op == OP_BRANCH_TABLE && j < instruction->source_count; j++)
            note_jump(scan, i, instruction->sources[j].value);
    }
    // Backward jumps that overlap make one range.
    for (uint32_t first = 0, last = 0; first < function->instruction_count; first = ++last) {
        for (uint32_t i = first; i <= last; i++)
            if (scan->loops[i].last > last) last = scan->loops[i].last;
        for (uint32_t i = first; i <= last; i++) scan->loops[i] = (LiveRange){first, last};
    }
}

typedef enum { READS, SETS, MAY_SET } Mention;

// `block` is where the basic block starts that holds instruction `at`.
static void mention(Scan *scan, uint32_t reg, uint32_t at, uint32_t block, Mention how)
{
    LiveRange *range = &scan->layout->live_ranges[reg];
    if (range->first == NO_INDEX) {
        range->first = at;
        scan->crosses_blocks[reg] = how != SETS;
    }
    scan->crosses_blocks[reg] |= range->first < block;
    range->last = at;
    scan->layout->is_read[reg] |= how == READS;
    scan->layout->is_reassigned[reg] |= how != READS && scan->is_set[reg];
    scan->is_set[reg] |= how != READS;
}

static void mention_all(Scan *scan, const Operand *operands, uint32_t count, uint32_t at, uint32_t block, Mention how)
{
    for (uint32_t i = 0; i < count; i++)
        if (operands[i].kind == OPERAND_REGISTER) mention(scan, operands[i].index, at, block, how);
}

static void find_live_ranges(Scan *scan)
{
    const Function *function = scan->function;
    for (uint32_t i = 0; i < function->register_count; i++) scan->layout->live_ranges[i].first = NO_INDEX;
    mention_all(scan, function->parameters, function->parameter_count, 0, 0, MAY_SET);
    for (uint32_t i = 0, block = 0; i < function->instruction_count; i++) {
        const Instruction *instruction = &function->instructions[i];
        if (scan->starts_block[i]) block = i;
        if (instruction->guard != NO_INDEX) mention(scan, instruction->guard, i, block, READS);
        mention_all(scan, instruction->sources, instruction->source_count, i, block, READS);
        mention_all(scan, instruction->results, instruction->result_count, i, block,
                    instruction->guard == NO_INDEX ? SETS : MAY_SET);
    }
    mention_all(scan, function->results, function->result_count, function->instruction_count - 1, 0, READS);
    for (uint32_t i = 0; i < function->register_count; i++) {
        LiveRange *range = &scan->layout->live_ranges[i];
        if (scan->crosses_blocks[i])
            *range = (LiveRange){scan->loops[range->first].first, scan->loops[range->last].last};
    }
}

// Chains of registers, one for each instruction. A link is a register's number plus one, so that 0 ends a chain.
typedef struct {
    uint32_t *heads, *links;
} Chains;

static Chains make_chains(const Scan *scan)
{
    return (Chains){ARENA_NEW(scan->arena, uint32_t, scan->function->instruction_count),
                    ARENA_NEW(scan->arena, uint32_t, scan->function->register_count)};
}

static void chain(Chains chains, uint32_t at, uint32_t reg)
{
    chains.links[reg] = chains.heads[at];
    chains.heads[at] = reg + 1;
}

static void assign_slots(const Scan *scan)
{
    const Function *function = scan->function;
    Layout *layout = scan->layout;
    Chains starting = make_chains(scan), ending = make_chains(scan);
    for (uint32_t i = 0; i < function->register_count; i++) {
        if (layout->live_ranges[i].first == NO_INDEX) continue;
        chain(starting, layout->live_ranges[i].first, i);
        chain(ending, layout->live_ranges[i].last, i);
    }
    IndexList vacant = {0};
    for (uint32_t i = 0; i < function->instruction_count; i++) {
        for (uint32_t link = starting.heads[i]; link; link = starting.links[link - 1])
            layout->slots[link - 1] = vacant.count ? vacant.items[--vacant.count] : layout->slot_count++;
        for (uint32_t link = ending.heads[i]; link; link = ending.links[link - 1])
            LIST_PUSH(scan->arena, vacant, layout->slots[link - 1]);
    }
}

const Layout *layout_program(Arena *arena, const Program *program)
{
    Layout *layouts = ARENA_NEW(arena, Layout, program->function_count);
    for (uint32_t i = 0; i < program->function_count; i++) {
        const Function *function = &program->functions[i];
        if (!function->is_defined) continue;
        uint32_t registers = function->register_count;
        layouts[i] = (Layout){.slots = ARENA_NEW(arena, uint32_t, registers),
                              .live_ranges = ARENA_NEW(arena, LiveRange, registers),
                              .is_reassigned = ARENA_NEW(arena, bool, registers),
                              .is_read = ARENA_NEW(arena, bool, registers)};
        Scan scan = {.arena = arena,
                     .function = function,
                     .layout = &layouts[i],
                     .is_set = ARENA_NEW(arena, bool, registers),
                     .crosses_blocks = ARENA_NEW(arena, bool, registers),
                     .starts_block = ARENA_NEW(arena, bool, function->instruction_count),
                     .loops = ARENA_NEW(arena, LiveRange, function->instruction_count)};
        find_blocks_and_loops(&scan);
        find_live_ranges(&scan);
        assign_slots(&scan);
    }
    return layouts;
}
