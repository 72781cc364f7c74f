#include "check/model/induction.h"

enum { MAX_CHAIN = 64, MAX_TEST_PARTS = 16, MAX_TOTAL_VISITS = 256, MULTIPLYING_DEPTH = 4, MAX_STAGES = 8 };

static bool varies(const Ssa *ssa, uint32_t v, uint32_t header)
{
    return ssa_in_loop(ssa, ssa_value(ssa, v)->block, header);
}

uint32_t loops_next_value(const Ssa *ssa, const Value *phi)
{
    if (!ssa_is_loop_phi(ssa, phi)) return NO_INDEX;
    uint32_t next = NO_INDEX;
    for (uint32_t i = 0; i < phi->argument_count; i++) {
        if (ssa_block(ssa, phi->block)->predecessors.items[i] < phi->block) continue;
        if (next != NO_INDEX && next != phi->arguments[i]) return NO_INDEX;
        next = phi->arguments[i];
    }
    return next;
}

unsigned loops_varying_argument(const Ssa *ssa, const Value *link, uint32_t header)
{
    return !varies(ssa, link->arguments[0], header);
}

static bool is_link(const Ssa *ssa, const Value *value, uint32_t header)
{
    if (value->wraps) return false;
    if (value_resizes(value)) return true;
    if (value_is(value, OP_SHL))
        return ssa_argument(ssa, value, 1)->kind == VALUE_CONSTANT && ssa_argument(ssa, value, 1)->constant < 64;
    if (!value_is(value, OP_ADD) && !value_is(value, OP_SUB) && !value_is(value, OP_MUL)) return false;
    return varies(ssa, value->arguments[0], header) != varies(ssa, value->arguments[1], header);
}

static Induction trace_chain(const Ssa *ssa, uint32_t v)
{
    uint32_t header = ssa_value(ssa, v)->block, at = loops_next_value(ssa, ssa_value(ssa, v));
    Induction induction = {.root = NO_INDEX};
    bool only_adds = true;
    while (at != NO_INDEX && varies(ssa, at, header) && induction.chain.count < MAX_CHAIN) {
        const Value *value = ssa_value(ssa, at);
        if (value->kind == VALUE_PHI && value->block == header && (at != v || only_adds)) induction.root = at;
        if (!is_link(ssa, value, header)) break;
        unsigned varying = loops_varying_argument(ssa, value, header);
        only_adds &= value_resizes(value) || value_is(value, OP_ADD) || (value_is(value, OP_SUB) && !varying);
        LIST_PUSH(ssa->arena, induction.chain, at);
        at = value->arguments[varying];
    }
    return induction;
}

// Whether every way round the loop adds to the phi, or leaves it as it is.
// NOLINTNEXTLINE(misc-no-recursion): bounded by `visits`
static bool only_adds_to(const Ssa *ssa, uint32_t v, uint32_t phi, int *visits)
{
    const Value *value = ssa_value(ssa, v);
    if (v == phi) return true;
    if (--*visits < 0 || v < phi || value->wraps) return false;
    if (value_resizes(value) || value_is(value, OP_SUB)) return only_adds_to(ssa, value->arguments[0], phi, visits);
    if (value_is(value, OP_ADD))
        return only_adds_to(ssa, value->arguments[0], phi, visits) ||
               only_adds_to(ssa, value->arguments[1], phi, visits);
    if (value->kind != VALUE_PHI && !value_is(value, OP_SELECT)) return false;
    // What an inner loop adds is checked as that loop's own.
    for (uint32_t i = 0; i < (value->kind == VALUE_PHI ? value->argument_count : 2); i++)
        if (value->arguments[i] < v && !only_adds_to(ssa, value->arguments[i], phi, visits)) return false;
    return value->block != ssa_value(ssa, phi)->block || value->kind != VALUE_PHI;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by `depth`
static bool multiplies_phi(const Ssa *ssa, uint32_t v, uint32_t phi, int depth)
{
    const Value *value = ssa_value(ssa, v);
    bool scales = value_is(value, OP_MUL) || value_is(value, OP_SHL);
    for (uint32_t i = 0; depth && v > phi && value->kind == VALUE_PURE && i < value->argument_count; i++)
        if (value->arguments[i] == phi ? scales : multiplies_phi(ssa, value->arguments[i], phi, depth - 1)) return true;
    return false;
}

static void classify_phis(const Ssa *ssa, Loops *loops, uint32_t header)
{
    const Block *block = ssa_block(ssa, header);
    uint32_t end = block_end_of_phis(ssa, block);
    for (uint32_t v = block->first; v < end; v++) loops->of_value[v] = trace_chain(ssa, v);
    for (uint32_t v = block->first; v < end; v++) {
        Induction *induction = &loops->of_value[v];
        if (induction->root != NO_INDEX && loops->of_value[induction->root].root != induction->root)
            induction->root = NO_INDEX;
        loops->is_linear[v] = induction->root != NO_INDEX;
        uint32_t next = loops_next_value(ssa, ssa_value(ssa, v));
        loops->accumulates[v] = !loops->is_linear[v] && next != NO_INDEX && ssa_value(ssa, v)->bits > 1 &&
                                only_adds_to(ssa, next, v, &(int){MAX_TOTAL_VISITS});
        loops->of_header[header].multiplies |= next != NO_INDEX && multiplies_phi(ssa, next, v, MULTIPLYING_DEPTH);
        loops->of_header[header].recomputes |= induction->root != v;
        for (uint32_t i = 0; i < induction->chain.count; i++)
            loops->of_header[header].recomputes |= value_resizes(ssa_value(ssa, induction->chain.items[i]));
    }
}

static bool is_linear_in(const Ssa *ssa, const Loops *loops, uint32_t v, uint32_t header)
{
    return !varies(ssa, v, header) || (loops->is_linear[v] && ssa_block(ssa, ssa_value(ssa, v)->block)->loop == header);
}

// Whether the value is linear in the trip number. Only the search uses this, to guess where a loop ends, so an `or` may
// pass for an add and a mask for a narrowing.
static bool keeps_linear(const Ssa *ssa, const Loops *loops, const Value *value, uint32_t header)
{
    // Unoptimised code loads a bound again on each trip.
    if (value->kind == VALUE_LOAD && value->index != NO_INDEX && !value_is_atomic_sum(value))
        return !varies(ssa, ssa_argument(ssa, value, 0)->arguments[0], header);
    if (!value_is(value, value->operation.op) || value->wraps) return false;
    unsigned varying = 0;
    uint64_t constant;
    for (uint32_t i = 0; i < value->argument_count; i++) {
        if (!is_linear_in(ssa, loops, value->arguments[i], header)) return false;
        varying += varies(ssa, value->arguments[i], header);
    }
    if (value_resizes(value)) return true;
    switch (value->operation.op) {
    case OP_ADD:
    case OP_SUB:
    case OP_NEG:
    case OP_NOT: return true;
    case OP_OR:
    case OP_MUL: return varying == 1;
    case OP_SHL: return !varies(ssa, value->arguments[1], header);
    case OP_SHR:
        return value->bits == 64 && value_is_with_constant(ssa, value, OP_SHR, &constant) && constant <= 32 &&
               type_is_signed(value->operation.type);
    case OP_AND:
        return value->bits == 64 && value_is_with_constant(ssa, value, OP_AND, &constant) && constant == UINT32_MAX;
    default: return false;
    }
}

// Unoptimised code branches on `a` in `a && b`, and joins `b` with a constant. Gives both tests, if it is such a phi.
static bool split_joined_test(const Ssa *ssa, ExitTest joined, ExitTest *parts)
{
    const Value *phi = ssa_value(ssa, joined.comparison);
    if (phi->kind != VALUE_PHI || phi->argument_count != 2 || ssa_is_loop_phi(ssa, phi)) return false;
    unsigned computed = value_is_constant(ssa_argument(ssa, phi, 0), !joined.stays_if);
    const Block *join = ssa_block(ssa, phi->block), *fork = ssa_block(ssa, join->dominator);
    if (!value_is_constant(ssa_argument(ssa, phi, !computed), !joined.stays_if) || fork->ending != END_BRANCH)
        return false;
    parts[0] = (ExitTest){phi->arguments[computed], joined.stays_if};
    parts[1] = (ExitTest){fork->condition, ssa_dominates(ssa, fork->successors[0], join->predecessors.items[computed])};
    return true;
}

// Splits the condition for staying in the loop at each `&&` and `!`, and keeps its linear comparisons.
static void add_tests(const Ssa *ssa, Loops *loops, uint32_t header, ExitTest whole)
{
    ExitTest parts[MAX_TEST_PARTS] = {whole};
    for (unsigned count = 1; count;) {
        ExitTest test = parts[--count];
        const Value *value = ssa_value(ssa, test.comparison);
        if (!varies(ssa, test.comparison, header)) continue;
        if (value_is(value, OP_NOT)) {
            parts[count++] = (ExitTest){value->arguments[0], !test.stays_if};
        } else if (value_is(value, test.stays_if ? OP_AND : OP_OR) && count + 2 <= MAX_TEST_PARTS) {
            for (unsigned i = 0; i < 2; i++) parts[count++] = (ExitTest){value->arguments[i], test.stays_if};
        } else if (count + 2 <= MAX_TEST_PARTS && split_joined_test(ssa, test, &parts[count])) {
            count += 2;
        } else if (value_is(value, OP_COMPARE) && is_linear_in(ssa, loops, value->arguments[0], header) &&
                   is_linear_in(ssa, loops, value->arguments[1], header)) {
            LIST_PUSH(ssa->arena, loops->of_header[header].tests, test);
        }
    }
}

static void find_exit_tests(const Ssa *ssa, Loops *loops, uint32_t b)
{
    const Block *block = ssa_block(ssa, b);
    if (block->loop == NO_INDEX || block->ending != END_BRANCH) return;
    bool stays_if = ssa_in_loop(ssa, block->successors[0], block->loop);
    if (stays_if == ssa_in_loop(ssa, block->successors[1], block->loop)) return;
    const IndexList *latches = &loops->of_header[block->loop].latches;
    for (uint32_t i = 0; i < latches->count; i++)
        if (!ssa_dominates(ssa, b, latches->items[i])) return;
    loops->of_header[block->loop].tests_early |= block->successors[!stays_if] != block->loop;
    add_tests(ssa, loops, block->loop, (ExitTest){block->condition, stays_if});
}

// An asynchronous or a tensor copy, which a software-pipelined loop starts some trips before it uses the data.
static bool fetches_ahead(const Value *value)
{
    if (value->kind == VALUE_OBSERVED) return value->constant == OBSERVER_COORDINATE;
    return value->kind == VALUE_ACCESS && value->instruction->operation.op == OP_COPY_ASYNC;
}

Loops loops_find(const Ssa *ssa)
{
    Loops loops = {ARENA_NEW(ssa->arena, Induction, ssa->values.count), ARENA_NEW(ssa->arena, Loop, ssa->blocks.count),
                   ARENA_NEW(ssa->arena, bool, ssa->values.count), ARENA_NEW(ssa->arena, bool, ssa->values.count)};
    for (uint32_t b = 0; b < ssa->blocks.count; b++) {
        const Block *block = ssa_block(ssa, b);
        if (block->loop == b) classify_phis(ssa, &loops, b);
        for (uint32_t i = 0; block->loop == b && i < block->predecessors.count; i++)
            if (block->predecessors.items[i] >= b)
                LIST_PUSH(ssa->arena, loops.of_header[b].latches, block->predecessors.items[i]);
        for (uint32_t v = block->first; block->loop != NO_INDEX && v < block->end; v++) {
            loops.is_linear[v] |= keeps_linear(ssa, &loops, ssa_value(ssa, v), block->loop);
            if (fetches_ahead(ssa_value(ssa, v))) loops.of_header[block->loop].draining_trips = MAX_STAGES;
        }
    }
    for (uint32_t b = 0; b < ssa->blocks.count; b++) find_exit_tests(ssa, &loops, b);
    return loops;
}
