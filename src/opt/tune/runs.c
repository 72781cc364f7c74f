#include "opt/tune/runs.h"

#include <stdlib.h>

#include "opt/merge.h"
#include "opt/tune/methods.h"
#include "opt/tune/overlap.h"

enum { WIDEST_LOG = 4, NARROWEST_LOG = 2, DEEPEST_SPLIT = 4, LOAD_SAVING = 4, STORE_SAVING = 8 };

// An access, as seen when looking for runs of one size.
typedef struct {
    const Access *access;
    uint32_t moved_to; // the statement where it will be made
    bool is_taken;
    Sum address;
    bool has_residue;
    uint64_t residue;
    Conditions needs; // for the address and the residue to be right
} Candidate;

typedef struct {
    Arena *arena;
    const Ranges *ranges;
    Nodes *nodes;
    Residues residues;
    NameTable *heads;
    uint32_t head_count;
    unsigned log; // of the size
    Candidate *candidates;
    uint32_t count;
    Runs runs;
} Finder;

// An atom, unknown to the graph, for an operation on what is left of its first argument without the low bits.
static Sum head_of(Finder *finder, const Node *node, Sum argument, uint64_t constant)
{
    uint64_t key[] = {node->operation.op, node->operation.from,        node->bits,
                      argument.shape,     (uint64_t)argument.constant, constant};
    uint32_t *slot = names_slot(finder->arena, &finder->heads, key, sizeof key);
    if (*slot == NO_INDEX) *slot = INT32_MAX + finder->head_count++;
    return sum_of_atom(&finder->nodes->sums, *slot);
}

static Sum split(Finder *finder, uint32_t index, unsigned count, unsigned depth);

// Known low bits pass through an extension, and through `or` with a constant, since they cannot carry.
static Sum split_atom(Finder *finder, uint32_t index, unsigned count, unsigned depth)
{
    const Node *node = node_at(finder->nodes, index);
    uint64_t constant = 0, low;
    bool sets_bits = node_is_with_constant(finder->nodes, node, OP_OR, &constant);
    if (!count || depth > DEEPEST_SPLIT || !(sets_bits || node_is(node, OP_WIDEN)) ||
        !residue_of_node(&finder->residues, node->arguments[0], count, &low))
        return node->sum;
    Sum head = split(finder, node->arguments[0], count, depth + 1);
    if (head.shape == NO_INDEX) return node->sum;
    Sums *sums = &finder->nodes->sums;
    head = sum_combine(sums, head, -1, (Sum){0, (int64_t)low}, node_argument(finder->nodes, node, 0)->bits);
    if (!sets_bits || constant >> count) head = head_of(finder, node, head, constant >> count << count);
    return sum_combine(sums, head, 1, (Sum){0, (int64_t)((low | constant) & low_mask(count))}, node->bits);
}

// The same value as a sum, with all that differs between neighbours in its constant.
static Sum split(Finder *finder, uint32_t index, unsigned count, unsigned depth)
{
    const Node *node = node_at(finder->nodes, index);
    Addends addends = sum_addends(&finder->nodes->sums, node->sum);
    Sum sum = {0, node->sum.constant};
    for (const Addend *addend = addends.items; addend < addends.items + addends.count; addend++)
        sum = sum_combine(&finder->nodes->sums, sum, addend->factor,
                          split_atom(finder, (uint32_t)addend->atom, bits_that_count(count, addend->factor), depth),
                          node->bits);
    return sum;
}

static void examine(Finder *finder, Candidate *candidate)
{
    uint32_t address = candidate->access->address;
    finder->residues.conditions = (Conditions){0};
    candidate->has_residue = residue_of_node(&finder->residues, address, finder->log, &candidate->residue);
    candidate->address = candidate->has_residue ? split(finder, address, finder->log, 0) : (Sum){NO_INDEX, 0};
    if (candidate->address.shape == NO_INDEX) candidate->address = node_at(finder->nodes, address)->sum;
    candidate->needs = finder->residues.conditions;
}

// `distance` is from the first to the second, modulo mask + 1.
static bool are_apart_at(uint64_t distance, uint64_t mask, const Access *first, const Access *second)
{
    return (distance & mask) >= first->bytes && (-distance & mask) >= second->bytes;
}

static bool are_apart(const Finder *finder, const Candidate *a, const Candidate *b, Conditions *needs)
{
    if (a->access->is_read_only || b->access->is_read_only) return true;
    conditions_add_all(finder->arena, needs, b->needs);
    if (a->address.shape == b->address.shape)
        return are_apart_at((uint64_t)b->address.constant - (uint64_t)a->address.constant, UINT64_MAX, a->access,
                            b->access);
    if (b->has_residue && are_apart_at(b->residue - a->residue, low_mask(finder->log), a->access, b->access))
        return true;
    return overlap_exclude(finder->ranges, a->access, b->access, needs);
}

// Other runs move too, so what counts is each pair's order once all have moved.
static bool can_move(const Finder *finder, Candidate *const *members, uint32_t count, uint32_t to, Conditions *needs)
{
    for (const Candidate *other = finder->candidates; other < finder->candidates + finder->count; other++) {
        bool is_member = false;
        for (uint32_t i = 0; i < count; i++) is_member |= members[i] == other;
        for (uint32_t i = 0; !is_member && i < count; i++) {
            bool swaps = (members[i]->access->statement < other->access->statement) != (to < other->moved_to);
            if (swaps && (members[i]->access->is_store || other->access->is_store) &&
                !are_apart(finder, members[i], other, needs))
                return false;
        }
    }
    return true;
}

static bool can_join(const Finder *finder, const Candidate *candidate)
{
    const Access *access = candidate->access;
    const Trace *trace = finder->ranges->trace;
    return !candidate->is_taken && candidate->has_residue && !access->is_guarded && access->bytes < 1U << finder->log &&
           merge_can_take(&trace->registers, trace_instruction(trace, access->statement), access->is_store,
                          access->type, access->bytes);
}

static Candidate *neighbour_at(const Finder *finder, const Candidate *first, unsigned offset)
{
    for (Candidate *other = finder->candidates; other < finder->candidates + finder->count; other++)
        if (other->address.shape == first->address.shape &&
            (uint64_t)other->address.constant - (uint64_t)first->address.constant == offset &&
            other->access->is_store == first->access->is_store &&
            other->access->is_read_only == first->access->is_read_only && !(offset & (other->access->bytes - 1)) &&
            can_join(finder, other))
            return other;
    return NULL;
}

static int compare_positions(const void *left, const void *right)
{
    const Candidate *a = *(Candidate *const *)left, *b = *(Candidate *const *)right;
    return (a > b) - (a < b);
}

static void try_run(Finder *finder, Candidate *first)
{
    Candidate *members[1 << WIDEST_LOG] = {first};
    ProvedRun run = {.bytes = 1U << finder->log};
    uint32_t count = 1;
    for (unsigned covered = first->access->bytes; covered < run.bytes; covered += members[count++]->access->bytes)
        if (!(members[count] = neighbour_at(finder, first, covered))) return;
    qsort((void *)members, count, sizeof *members, compare_positions);
    uint32_t to = members[first->access->is_store ? count - 1 : 0]->access->statement;
    Conditions needs = {0};
    if (!can_move(finder, members, count, to, &needs)) return;
    conditions_add_all(finder->arena, &finder->runs.conditions, needs);
    for (uint32_t i = 0; i < count; i++) {
        members[i]->is_taken = true;
        members[i]->moved_to = to;
        conditions_add_all(finder->arena, &finder->runs.conditions, members[i]->needs);
        unsigned offset = (unsigned)((uint64_t)members[i]->address.constant - (uint64_t)first->address.constant);
        LIST_PUSH(finder->arena, run.members, (struct Member){*members[i]->access, offset});
    }
    LIST_PUSH(finder->arena, finder->runs.all, run);
    finder->runs.members += count;
    finder->runs.saving += (count - 1) * (first->access->is_store ? STORE_SAVING : LOAD_SAVING) *
                           block_weight(finder->ranges, finder->ranges->trace->flow.block_of[to]);
}

static void search_stretch(Finder *finder, Stretch stretch)
{
    finder->count = stretch.count;
    finder->candidates = ARENA_NEW(finder->arena, Candidate, stretch.count);
    for (uint32_t i = 0; i < stretch.count; i++)
        finder->candidates[i] = (Candidate){.access = &stretch.items[i], .moved_to = stretch.items[i].statement};
    for (finder->log = WIDEST_LOG; finder->log >= NARROWEST_LOG; finder->log--) {
        uint32_t narrower = 0;
        for (uint32_t i = 0; i < stretch.count; i++)
            narrower += !finder->candidates[i].is_taken && stretch.items[i].bytes < 1U << finder->log;
        if (narrower < 2) return;
        for (uint32_t i = 0; i < stretch.count; i++) examine(finder, &finder->candidates[i]);
        for (Candidate *first = finder->candidates; first < finder->candidates + stretch.count; first++)
            if (!first->residue && can_join(finder, first)) try_run(finder, first);
    }
}

Runs runs_find(Arena *arena, const Ranges *ranges, Assuming assuming)
{
    Finder finder = {.arena = arena,
                     .ranges = ranges,
                     .nodes = &ranges->trace->nodes,
                     .residues = {.nodes = &ranges->trace->nodes, .ranges = ranges->of, .assuming = assuming}};
    Stretches stretches = stretches_find(arena, ranges);
    for (uint32_t i = 0; i < stretches.count; i++) search_stretch(&finder, stretches.items[i]);
    return finder.runs;
}

PtxBody runs_merge(Arena *arena, PtxBody body, const Runs *runs, const uint32_t *positions)
{
    RunList list = {0};
    for (const ProvedRun *proved = runs->all.items; proved < runs->all.items + runs->all.count; proved++) {
        Run run = {.bytes = proved->bytes, .is_store = proved->members.items->access.is_store};
        for (const struct Member *member = proved->members.items;
             member < proved->members.items + proved->members.count; member++) {
            Instruction decoded = {.operation.type = (uint8_t)member->access.type,
                                   .access_bytes = (uint16_t)member->access.bytes,
                                   .statement = positions[member->access.statement]};
            LIST_PUSH(arena, run.members, (Neighbour){arena_copy(arena, &decoded, 1, sizeof decoded), member->offset});
        }
        LIST_PUSH(arena, list, run);
    }
    (void)merge_runs(arena, &body, list); // it takes every one, since merge_can_take has seen their members
    return body;
}
