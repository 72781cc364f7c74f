#include "check/advice/copy_loops.h"

#include "check/advice/neighbours.h"
#include "check/model/induction.h"

enum { LARGEST_STRUCT = 4096, DEEPEST_SUM = 8 };

// The value that a counter starts with, if it goes up by that step; otherwise NULL.
static const Value *start_of(const Ssa *ssa, const Value *phi, uint64_t step)
{
    uint32_t next = phi->argument_count == 2 ? loops_next_value(ssa, phi) : NO_INDEX;
    uint64_t constant;
    if (next == NO_INDEX || !value_is_with_constant(ssa, ssa_value(ssa, next), OP_ADD, &constant) || constant != step ||
        ssa_argument(ssa, ssa_value(ssa, next), 0) != phi)
        return NULL;
    return ssa_argument(ssa, phi, phi->arguments[0] == next);
}

// A number whose lowest set bit divides the value's distance from its buffer's start.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST_SUM
static uint64_t known_factor(const Ssa *ssa, const Value *value, int depth)
{
    uint64_t constant;
    if (value->kind == VALUE_CONSTANT) return value->constant;
    if (value->kind == VALUE_INPUT && value->region < MANY_REGIONS) return 0;
    if (value_is_with_constant(ssa, value, OP_MUL, &constant)) return constant;
    if (value_is_with_constant(ssa, value, OP_SHL, &constant)) return UINT64_C(1) << constant % 64;
    uint64_t factor = depth == DEEPEST_SUM || !(value_is(value, OP_ADD) || value_is(value, OP_FROM_GENERIC));
    for (uint32_t i = 0; factor != 1 && i < value->argument_count; i++)
        factor |= known_factor(ssa, ssa_argument(ssa, value, i), depth + 1);
    return factor;
}

static uint64_t count_trips(const Ssa *ssa, const Block *block)
{
    const Value *test = ssa_value(ssa, block->condition);
    uint64_t trips;
    if (!value_is_with_constant(ssa, test, OP_COMPARE, &trips) || test->operation.mode != COMPARE_LT) return 0;
    const Value *next = ssa_argument(ssa, test, 0);
    const Value *start = value_is(next, OP_ADD) ? start_of(ssa, ssa_argument(ssa, next, 0), 1) : NULL;
    return start && value_is_constant(start, 0) && trips <= LARGEST_STRUCT ? trips : 0;
}

// It has nothing but a load, a store, three additions, a comparison and a branch.
static bool read_loop(const KernelView *view, const Block *block, CopyLoop *loop)
{
    const Ssa *ssa = &view->ssa;
    const Instruction *load = block->first_instruction, *branch = block->last_instruction;
    const Instruction *first = view->program.functions->instructions, *store = load;
    if (!load || view_function_of(view, load) != view->program.functions || load == first ||
        load->operation.op != OP_LOAD || branch->statement != load->statement + 6)
        return false;
    while (store < branch && store->operation.op != OP_STORE) store++;
    if (store->access_bytes != load->access_bytes) return false;
    *loop = (CopyLoop){load, branch, .bytes = (uint32_t)count_trips(ssa, block) * load->access_bytes};
    uint64_t factors = loop->bytes | WIDEST_ACCESS_BYTES;
    for (const Value *value = ssa_value(ssa, block->first); value < ssa_value(ssa, block->end); value++) {
        if (value->kind == VALUE_STORE && ssa_argument(ssa, value, 1)->instruction != load) return false;
        if (value->kind != VALUE_ACCESS) continue;
        const Region *region = model_region_of(&view->model, value);
        const Value *start = start_of(ssa, ssa_argument(ssa, value, 0), load->access_bytes);
        if (!start || !region || region->kind != REGION_BUFFER) return false;
        if (value->instruction == load) loop->source = region;
        factors |= known_factor(ssa, start, 0);
    }
    loop->piece_bytes = (unsigned)(factors & -factors);
    for (const Instruction *at = load; !loop->place.line && at >= first; at--) loop->place = at->place;
    return loop->source && loop->bytes && loop->bytes <= LARGEST_STRUCT && loop->piece_bytes >= 4 &&
           loop->piece_bytes > load->access_bytes;
}

CopyLoopList copy_loops_find(Arena *arena, const KernelView *view)
{
    CopyLoopList loops = {0};
    for (uint32_t b = 0; b < view->ssa.blocks.count; b++) {
        const Block *block = ssa_block(&view->ssa, b);
        CopyLoop loop;
        if (block->ending == END_BRANCH && block->successors[0] == b && read_loop(view, block, &loop))
            LIST_PUSH(arena, loops, loop);
    }
    return loops;
}
