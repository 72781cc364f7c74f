// What a load from shared or local memory can read, by the kernel's own stores. It is the one value that a block
// broadcasts there, or what the earlier steps of a scan stored, or else any value that satisfies a candidate invariant.
#include "check/model/patterns.h"
#include "check/prove/evaluate.h"

// Telling a scan's step takes time in proportion to the kernel for each load, so a longer kernel gets only invariants.
enum { MAX_BROADCASTS = 32, LONGEST_SCANNED = 4096 };

typedef struct {
    const Value *store;
    uint32_t region;
    Range bytes; // that it may write, from the start of its region
    Invariant value;
} Written;

typedef LIST(Written) WrittenList;

typedef struct Writes {
    WrittenList list;
    WrittenList reaching; // the latest result of writes_reaching
    uint32_t end;         // the first value that has not been looked at
} Writes;

static Range bytes_touched(Symbolic *symbolic, const Value *element)
{
    const Value *access = ssa_argument(symbolic->ssa, element, 0);
    if (access->region >= MANY_REGIONS || access->operation.op == OP_ATOMIC) return RANGE_ALL;
    Polynomial offset = symbolic_add(symbolic, symbolic->symbols[access->arguments[0]].value, -1,
                                     symbolic_region(symbolic, access->region));
    bool is_unknown_bulk = ssa_argument(symbolic->ssa, element, element->argument_count - 1)->kind == VALUE_UNKNOWN;
    return range_add(
        symbolic_range(symbolic, offset),
        (Range){element->constant, is_unknown_bulk ? access->constant : element->constant + element->bits / 8U - 1});
}

static Writes *writes_before(Symbolic *symbolic, uint32_t end)
{
    if (!symbolic->writes) symbolic->writes = ARENA_NEW(symbolic->arena, Writes, 1);
    Writes *writes = symbolic->writes;
    uint32_t current = symbolic->current;
    for (uint32_t v = writes->end; v < end; writes->end = ++v) {
        const Value *store = ssa_value(symbolic->ssa, v);
        if (store->kind != VALUE_STORE) continue;
        symbolic->current = v;
        Invariant value = invariant_of(symbolic, symbolic->symbols[store->arguments[1]].value,
                                       guards_at_uses(symbolic->guards, store->arguments[0]), (Range){0, 0});
        Written written = {store, ssa_argument(symbolic->ssa, store, 0)->region, bytes_touched(symbolic, store), value};
        LIST_PUSH(symbolic->arena, writes->list, written);
    }
    symbolic->current = current;
    return writes;
}

// The stores before `end` that may write what the load reads. The list lasts until the next call.
static WrittenList writes_reaching(Symbolic *symbolic, const Value *load, uint32_t end)
{
    Writes *writes = writes_before(symbolic, end);
    uint32_t region = ssa_argument(symbolic->ssa, load, 0)->region;
    Range bytes = bytes_touched(symbolic, load);
    writes->reaching.count = 0;
    FOR_EACH (written, writes->list)
        if (region >= MANY_REGIONS || written->region >= MANY_REGIONS ||
            (region == written->region && bytes.high >= written->bytes.low && written->bytes.high >= bytes.low))
            LIST_PUSH(symbolic->arena, writes->reaching, *written);
    return writes->reaching;
}

bool private_reads_only(Symbolic *symbolic, const Value *load, const Value *store)
{
    WrittenList writes = writes_reaching(symbolic, load, symbolic->ssa->values.count);
    for (uint32_t i = 0; i < writes.count; i++)
        if (writes.items[i].store != store) return false;
    return !symbolic->model->has_stray_access && !symbolic->ssa->has_unseen_store;
}

Invariant private_check_load(Symbolic *symbolic, const Value *load, Invariant invariant)
{
    WrittenList writes = writes_reaching(symbolic, load, symbolic->ssa->values.count);
    Invariant any_bits = {range_of_type(load->bits, false), 0, true};
    for (uint32_t i = 0; i < writes.count; i++) {
        invariant_widen(&invariant, writes.items[i].value, load->bits);
        if (writes.items[i].store->bits != load->bits) invariant_widen(&invariant, any_bits, load->bits);
    }
    // What no store in the kernel writes, such as a call's result, can be anything.
    if (symbolic->model->has_stray_access) invariant_widen(&invariant, any_bits, load->bits);
    Invariant any_number = {range_of_type(load->bits == 32 ? 64 : load->bits, load->bits >= 32), 0, true};
    if (symbolic->ssa->has_unseen_store &&
        model_access_kind(symbolic->model, ssa_argument(symbolic->ssa, load, 0)) == REGION_SHARED)
        invariant_widen(&invariant, any_number, load->bits);
    return invariant;
}

// A loop that counts nothing may be how a thread waits for another, with no fence.
static bool may_wait_before(const Ssa *ssa, uint32_t end)
{
    for (uint32_t b = 0; b < end; b++) {
        const Block *block = ssa_block(ssa, b);
        bool counts = false;
        for (uint32_t v = block->first; block->loop == b && v < block->end; v++)
            counts |= pattern_counts_trips(ssa, ssa_value(ssa, v));
        if (block->loop == b && !counts) return true;
    }
    return false;
}

static const bool *find_blocks_after(const Symbolic *symbolic, uint32_t first)
{
    const Ssa *ssa = symbolic->ssa;
    bool *follows = ARENA_NEW(symbolic->arena, bool, ssa->blocks.count);
    follows[first] = true;
    for (uint32_t b = first; b < ssa->blocks.count; b++)
        for (unsigned i = 0; follows[b] && i < block_successor_count(ssa_block(ssa, b)); i++)
            follows[ssa_block(ssa, b)->successors[i]] = true;
    return follows;
}

// A thread that skips the load may meet this one at a barrier elsewhere, once it has made the store.
static bool has_barrier_aside(const Ssa *ssa, uint32_t load_block, uint32_t store_block)
{
    uint32_t common = load_block;
    while (!ssa_dominates(ssa, common, store_block)) common = ssa_block(ssa, common)->dominator;
    for (uint32_t b = common + 1; b <= load_block; b++)
        if (ssa_block(ssa, b)->has_barrier) return true;
    return false;
}

// Whether the region is written again after the load, and on no other branch, as by each step of an unrolled prefix
// sum. No invariant holds for all its steps, since each doubles the bound. But only a race shows the load a later
// store.
static bool is_step_of_scan(const Symbolic *symbolic, uint32_t v)
{
    const Ssa *ssa = symbolic->ssa;
    const Value *load = ssa_value(ssa, v);
    uint32_t region = ssa_argument(ssa, load, 0)->region;
    if (ssa->values.count > LONGEST_SCANNED || region >= MANY_REGIONS ||
        ssa_block(ssa, load->block)->loop != NO_INDEX || symbolic->model->has_stray_access || ssa->has_unseen_store ||
        ssa->has_signals || ssa_argument(ssa, load, 0)->operation.op == OP_ATOMIC)
        return false;
    const bool *follows = find_blocks_after(symbolic, load->block);
    bool is_written_again = false;
    for (const Value *store = load; store < ssa->values.items + ssa->values.count; store++) {
        if (store->kind != VALUE_STORE || ssa_argument(ssa, store, 0)->region != region) continue;
        if (!follows[store->block] || has_barrier_aside(ssa, load->block, store->block)) return false;
        is_written_again = true;
    }
    return is_written_again && !may_wait_before(ssa, load->block);
}

// All that earlier stores may have left there. Returns false if one of them has another width.
static bool read_earlier_stores(Symbolic *symbolic, uint32_t v, Polynomial *read)
{
    const Value *load = ssa_value(symbolic->ssa, v);
    WrittenList writes = writes_reaching(symbolic, load, v);
    Invariant all = {.zeros = load->bits};
    FOR_EACH (written, writes) {
        if (written->store->bits != load->bits) return false;
        all.range = range_join(all.range, written->value.range);
        if (written->value.zeros < all.zeros) all.zeros = written->value.zeros;
    }
    *read = symbolic_aligned_atom(symbolic, all.range, all.zeros, false);
    return true;
}

void private_note_store(Symbolic *symbolic, uint32_t v)
{
    const Value *store = ssa_value(symbolic->ssa, v);
    const Region *region = model_region_of(symbolic->model, ssa_argument(symbolic->ssa, store, 0));
    const Symbol *stored = &symbolic->symbols[store->arguments[1]];
    if (region && region->kind == REGION_SHARED && stored->nature == NATURE_NUMBER && !stored->is_raised &&
        symbolic_is_uniform(symbolic, stored->value) && symbolic->broadcasts.count < MAX_BROADCASTS &&
        symbolic_is_uniform(symbolic, symbolic_address_of(symbolic, store)))
        LIST_PUSH(symbolic->arena, symbolic->broadcasts, v);
}

Polynomial private_load(Symbolic *symbolic, uint32_t v)
{
    const Value *load = ssa_value(symbolic->ssa, v);
    for (uint32_t i = 0; !symbolic->invariants[v].is_set && i < symbolic->broadcasts.count; i++) {
        const Value *store = ssa_value(symbolic->ssa, symbolic->broadcasts.items[i]);
        if (store->bits != load->bits ||
            !polynomial_equal(symbolic_address_of(symbolic, store), symbolic_address_of(symbolic, load)))
            continue;
        symbolic->symbols[v].broadcast = store;
        return symbolic->symbols[store->arguments[1]].value;
    }
    Polynomial read;
    if (!symbolic->invariants[v].is_set && is_step_of_scan(symbolic, v) && read_earlier_stores(symbolic, v, &read))
        return read;
    return invariant_assume(symbolic, v, (Polynomial){0});
}
