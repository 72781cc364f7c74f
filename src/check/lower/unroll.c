// Writes out each short loop whose trips constants decide. The prover can only guess at what such a loop builds, as in
// `code = code << 2 | base`, but follows it exactly once it is written out. Each copy keeps the marks of
// its value and nothing is folded, so that every wrap which counted in the loop counts in each trip.
#include <string.h>

#include "check/lower/lower.h"

enum { MAX_TRIPS = 64, MAX_VALUES = 1 << 14, MAX_DEPTH = 3 };

// A loop with no other inside it, that is entered by one edge, has one way back, and is left only at its top.
typedef struct {
    uint32_t header;
    unsigned entry; // which of the header's two predecessors comes from outside
    unsigned stay;  // which of its successors is in the loop
    IndexList blocks;
    uint32_t size; // in values
} PlainLoop;

typedef struct {
    Ssa *ssa;
    // For each value and block as they were before any copy was made.
    uint64_t *bits;
    bool *is_known;
    uint32_t *copy_of_value, *copy_of_block;
} Unroller;

static bool find_plain_loop(const Ssa *ssa, uint32_t header, uint32_t block_count, PlainLoop *loop)
{
    const Block *top = ssa_block(ssa, header);
    if (top->loop != header || top->predecessors.count != 2 || top->ending != END_BRANCH) return false;
    *loop = (PlainLoop){header, .entry = ssa_block(ssa, top->predecessors.items[0])->loop == header,
                        .stay = ssa_block(ssa, top->successors[1])->loop == header};
    if (ssa_in_loop(ssa, top->predecessors.items[loop->entry], header) ||
        ssa_in_loop(ssa, top->successors[!loop->stay], header))
        return false;
    for (uint32_t b = header; b < block_count; b++) {
        const Block *block = ssa_block(ssa, b);
        if (!ssa_in_loop(ssa, b, header)) continue;
        if (block->loop != header) return false;
        for (unsigned i = 0; b != header && i < block_successor_count(block); i++)
            if (ssa_block(ssa, block->successors[i])->loop != header) return false;
        // What a counter comes to is reckoned by the trips of its loop.
        for (uint32_t v = block->first; v < block->end; v++)
            if (ssa_value(ssa, v)->is_counter) return false;
        LIST_PUSH(ssa->scratch, loop->blocks, b);
        loop->size += block->end - block->first;
    }
    return true;
}

static Wide as_number(uint64_t bits, unsigned width)
{
    return width > 1 ? (Wide)sign_extend(bits, width) : (Wide)bits;
}

// The copies have no test, so a counter that wraps is taken as unknown.
static void evaluate(const Unroller *unroller, uint32_t v)
{
    const Value *value = ssa_value(unroller->ssa, v);
    Shadowed sources[MAX_PURE_SOURCES] = {0};
    unroller->is_known[v] = false;
    if (value->kind != VALUE_PURE) return;
    for (uint32_t i = 0; i < value->argument_count; i++) {
        if (!unroller->is_known[value->arguments[i]]) return;
        unsigned width = ssa_argument(unroller->ssa, value, i)->bits;
        sources[i] = shadowed_number(as_number(unroller->bits[value->arguments[i]], width), width);
    }
    Shadowed result = exact_evaluate(value->operation, sources, false, 1);
    unroller->is_known[v] = !(result.flags & SHADOW_WRAPPED) && result.exact == as_number(result.bits, value->bits);
    unroller->bits[v] = result.bits;
}

// Runs the loop on its constants alone. Returns 0 if those do not end it soon.
static uint32_t count_trips(const Unroller *unroller, const PlainLoop *loop)
{
    const Ssa *ssa = unroller->ssa;
    const Block *top = ssa_block(ssa, loop->header);
    for (uint32_t trips = 0; trips <= MAX_TRIPS; trips++) {
        uint32_t v = top->first;
        for (; ssa_value(ssa, v)->kind == VALUE_PHI && v < top->end; v++) {
            uint32_t source = ssa_value(ssa, v)->arguments[trips ? !loop->entry : loop->entry];
            // A phi that takes another's value would see the next trip's.
            unroller->is_known[v] = unroller->is_known[source] && ssa_value(ssa, source)->kind != VALUE_PHI;
            unroller->bits[v] = unroller->bits[source];
        }
        for (; v < top->end; v++) evaluate(unroller, v);
        if (!unroller->is_known[top->condition]) break;
        unsigned taken = unroller->bits[top->condition] ? 0 : 1;
        if (taken != loop->stay) return trips;
        for (uint32_t i = 1; i < loop->blocks.count; i++)
            for (v = ssa_block(ssa, loop->blocks.items[i])->first; v < ssa_block(ssa, loop->blocks.items[i])->end; v++)
                evaluate(unroller, v);
    }
    return 0;
}

static uint32_t copied(const Unroller *unroller, const PlainLoop *loop, uint32_t v)
{
    const Ssa *ssa = unroller->ssa;
    return ssa_block(ssa, ssa_value(ssa, v)->block)->loop == loop->header ? unroller->copy_of_value[v] : v;
}

// A constant takes the sign of whatever reads it, but a counter that starts at one is a number, as a sum is.
static uint32_t first_value(const Unroller *unroller, const PlainLoop *loop, Value phi)
{
    Ssa *ssa = unroller->ssa;
    uint32_t first = phi.arguments[loop->entry];
    if (ssa_value(ssa, first)->kind != VALUE_CONSTANT || !(ssa_value(ssa, first)->constant >> (phi.bits - 1)) ||
        phi.bits == 1)
        return first;
    phi.block = unroller->copy_of_block[loop->header];
    uint32_t sum = ssa_add_pure(ssa, &phi, plain_operation(OP_ADD, integer_type(phi.bits, true)),
                                (uint32_t[]){first, ssa_add_constant(ssa, 0, phi.bits)});
    ssa_value(ssa, sum)->region = phi.region;
    return sum;
}

static void copy_values(const Unroller *unroller, const PlainLoop *loop, uint32_t b)
{
    Ssa *ssa = unroller->ssa;
    for (uint32_t v = ssa_block(ssa, b)->first; v < ssa_block(ssa, b)->end; v++) {
        Value value = *ssa_value(ssa, v);
        if (b == loop->header && value.kind == VALUE_PHI) {
            unroller->copy_of_value[v] = first_value(unroller, loop, value);
            continue;
        }
        value.block = unroller->copy_of_block[b];
        unroller->copy_of_value[v] = ssa_add(ssa, value, value.arguments);
        uint32_t *arguments = ssa_value(ssa, unroller->copy_of_value[v])->arguments;
        for (uint32_t i = 0; i < value.argument_count; i++) arguments[i] = copied(unroller, loop, arguments[i]);
    }
}

static void copy_edges(const Unroller *unroller, const PlainLoop *loop, uint32_t b)
{
    Ssa *ssa = unroller->ssa;
    Block *copy = ssa_block(ssa, unroller->copy_of_block[b]);
    IndexList before = copy->predecessors;
    copy->predecessors = (IndexList){0};
    for (uint32_t i = 0; i < before.count; i++)
        if (b != loop->header || i == loop->entry)
            LIST_PUSH(ssa->arena, copy->predecessors,
                      b == loop->header ? before.items[i] : unroller->copy_of_block[before.items[i]]);
    if (b == loop->header) copy->ending = END_JUMP, copy->successors[0] = copy->successors[loop->stay];
    if (copy->ending == END_BRANCH) copy->condition = copied(unroller, loop, copy->condition);
    for (unsigned i = 0; i < block_successor_count(copy); i++)
        if (copy->successors[i] != loop->header) copy->successors[i] = unroller->copy_of_block[copy->successors[i]];
}

// Puts a copy of the first trip in front of the loop, which then starts at its second.
static void peel(const Unroller *unroller, const PlainLoop *loop)
{
    Ssa *ssa = unroller->ssa;
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        Block copy = *ssa_block(ssa, loop->blocks.items[i]);
        copy.loop = NO_INDEX;
        unroller->copy_of_block[loop->blocks.items[i]] = ssa->blocks.count;
        LIST_PUSH(ssa->arena, ssa->blocks, copy);
    }
    for (uint32_t i = 0; i < loop->blocks.count; i++) copy_values(unroller, loop, loop->blocks.items[i]);
    for (uint32_t i = 0; i < loop->blocks.count; i++) copy_edges(unroller, loop, loop->blocks.items[i]);
    Block *top = ssa_block(ssa, loop->header), *from = ssa_block(ssa, top->predecessors.items[loop->entry]);
    from->successors[from->successors[0] != loop->header] = unroller->copy_of_block[loop->header];
    top->predecessors.items[loop->entry] = unroller->copy_of_block[top->predecessors.items[!loop->entry]];
    for (Value *phi = ssa_value(ssa, top->first); phi < ssa_value(ssa, top->end) && phi->kind == VALUE_PHI; phi++)
        phi->arguments[loop->entry] = copied(unroller, loop, phi->arguments[!loop->entry]);
}

static bool unroll_innermost(Ssa *ssa)
{
    uint32_t values = ssa->values.count, blocks = ssa->blocks.count;
    Unroller unroller = {ssa, ARENA_NEW(ssa->scratch, uint64_t, values), ARENA_NEW(ssa->scratch, bool, values),
                         ARENA_NEW(ssa->scratch, uint32_t, values), ARENA_NEW(ssa->scratch, uint32_t, blocks)};
    // From the last, so that no loop is changed before it is copied: an earlier one may lead straight into it.
    for (uint32_t header = blocks; header-- > 0 && ssa->values.count < MAX_VALUES;) {
        PlainLoop loop;
        if (!find_plain_loop(ssa, header, blocks, &loop)) continue;
        memset(unroller.is_known, 0, values * sizeof *unroller.is_known);
        for (uint32_t v = 0; v < ssa->first_computed; v++) {
            unroller.is_known[v] = ssa_value(ssa, v)->kind == VALUE_CONSTANT;
            unroller.bits[v] = ssa_value(ssa, v)->constant;
        }
        uint32_t trips = count_trips(&unroller, &loop);
        if (!trips || ssa->values.count + trips * loop.size > MAX_VALUES) continue;
        for (uint32_t trip = 0; trip < trips; trip++) peel(&unroller, &loop);
        ssa_jump(ssa, header, ssa_block(ssa, header)->successors[!loop.stay]);
    }
    return ssa->blocks.count > blocks;
}

bool ssa_unroll_loops(Ssa *ssa)
{
    int depth = 0;
    for (; depth < MAX_DEPTH && unroll_innermost(ssa); depth++) ssa_tidy(ssa);
    arena_release(ssa->scratch);
    return depth > 0;
}
