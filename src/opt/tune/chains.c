// In each window it looks for chains of 16 bytes, then of 8 among the accesses that are left, then of 4.
#include "opt/tune/chains.h"

#include <stdlib.h>

#include "opt/tune/methods.h"
#include "opt/tune/offsets.h"
#include "opt/tune/overlap.h"

enum { NARROWEST_CHAIN_BYTES = 4 };
// For each access that goes, in the units of estimate_cost.
enum { LOAD_SAVING = 4, STORE_SAVING = 8 };

typedef struct {
    const Access *access;
    uint32_t moved_to; // the statement where it will be made
    bool is_taken;     // into a chain
    // For the size of chain that is being looked for:
    Sum address;
    bool has_residue;
    uint64_t residue; // the address, modulo that size
    Conditions needs; // for those two to be right
} Candidate;

typedef struct {
    Arena *arena;
    const Ranges *ranges;
    OffsetSplitter splitter;
    unsigned bytes;             // of the chains that are being looked for
    LIST(Candidate) candidates; // the accesses of the window, in order
    Chains chains;
} Finder;

static void find_address(Finder *finder, Candidate *candidate)
{
    Residues *residues = &finder->splitter.residues;
    uint32_t address = candidate->access->address;
    unsigned low_bits = (unsigned)__builtin_ctz(finder->bytes);
    residues->conditions = (Conditions){0};
    candidate->has_residue = residue_of_value(residues, address, low_bits, &candidate->residue);
    if (candidate->has_residue) candidate->address = split_offset(&finder->splitter, address, low_bits);
    if (!candidate->has_residue || candidate->address.shape == NO_INDEX)
        candidate->address = sum_at(residues->values, address);
    candidate->needs = residues->conditions;
}

// In bytes, for two addresses of the same shape.
static uint64_t distance_between(const Candidate *from, const Candidate *to)
{
    return (uint64_t)to->address.constant - (uint64_t)from->address.constant;
}

// Whether neither access reaches the other, if the second lies `distance` bytes on, modulo mask + 1.
static bool are_apart_at(uint64_t distance, uint64_t mask, const Access *first, const Access *second)
{
    return (distance & mask) >= first->bytes && (-distance & mask) >= second->bytes;
}

// Whether the two never touch the same byte, under the conditions that this appends. `link` has a residue.
static bool are_apart(const Finder *finder, const Candidate *link, const Candidate *other, Conditions *needs)
{
    if (link->access->is_read_only || other->access->is_read_only) return true;
    conditions_add_all(finder->arena, needs, other->needs);
    if (link->address.shape == other->address.shape)
        return are_apart_at(distance_between(link, other), UINT64_MAX, link->access, other->access);
    // In arrays of pairs, an `x` is never a `y`, even if the arrays overlap.
    if (other->has_residue &&
        are_apart_at(other->residue - link->residue, finder->bytes - 1, link->access, other->access))
        return true;
    return overlap_exclude(finder->ranges, link->access, other->access, needs);
}

typedef struct {
    Candidate *items[WIDEST_ACCESS_BYTES];
    uint32_t count;
} Links;

static bool is_among(const Links *links, const Candidate *candidate)
{
    for (uint32_t i = 0; i < links->count; i++)
        if (links->items[i] == candidate) return true;
    return false;
}

// Two accesses may change their order if both are loads, or they are apart. Other chains move too, so what counts is
// their order once all have moved.
static bool can_move(const Finder *finder, const Links *links, uint32_t to, Conditions *needs)
{
    FOR_EACH (other, finder->candidates) {
        if (is_among(links, other)) continue;
        for (uint32_t i = 0; i < links->count; i++) {
            const Candidate *link = links->items[i];
            bool was_before = link->access->statement < other->access->statement, will_be_before = to < other->moved_to;
            bool either_stores = link->access->is_store || other->access->is_store;
            if (was_before != will_be_before && either_stores && !are_apart(finder, link, other, needs)) return false;
        }
    }
    return true;
}

// The merged access moves 32-bit words. Each value must be one that `cvt` or `mov` can take from those, or put there.
static bool has_plain_data(const KernelForm *form, const Access *access)
{
    const PtxOperand *operands = form_instruction(form, access->statement)->operands,
                     *data = &operands[access->is_store];
    unsigned bits = type_bits(access->type);
    if (operands[!access->is_store].kind != PTX_ADDRESS || operand_part_count(data) * bits != 8 * access->bytes)
        return false;
    for (uint32_t lane = 0; lane < operand_part_count(data); lane++) {
        const Register *held = register_at(&form->registers, operand_part(data, lane));
        bool is_plain = held ? held->bits >= 16 && (!held->is_float || (held->bits == bits && bits >= 32))
                             : access->is_store && operand_part(data, lane)->kind != PTX_NAME;
        if (!is_plain) return false;
    }
    return true;
}

static bool can_join(const Finder *finder, const Candidate *candidate)
{
    const Access *access = candidate->access;
    return !candidate->is_taken && candidate->has_residue && !access->is_guarded && access->bytes < finder->bytes &&
           has_plain_data(finder->ranges->form, access);
}

static Candidate *neighbour_at(const Finder *finder, const Candidate *lowest, unsigned offset)
{
    FOR_EACH (other, finder->candidates) {
        const Access *access = other->access;
        bool lies_there = other->address.shape == lowest->address.shape && distance_between(lowest, other) == offset;
        bool is_alike =
            access->is_store == lowest->access->is_store && access->is_read_only == lowest->access->is_read_only;
        if (lies_there && is_alike && offset % access->bytes == 0 && can_join(finder, other)) return other;
    }
    return NULL;
}

static int compare_positions(const void *left, const void *right)
{
    const Candidate *a = *(Candidate *const *)left, *b = *(Candidate *const *)right;
    return (a > b) - (a < b);
}

// Returns false if there is a gap before the chain is full.
static bool gather_links(const Finder *finder, Candidate *lowest, Links *links)
{
    *links = (Links){{lowest}, 1};
    for (unsigned covered = lowest->access->bytes; covered < finder->bytes;) {
        Candidate *next = neighbour_at(finder, lowest, covered);
        if (!next) return false;
        links->items[links->count++] = next;
        covered += next->access->bytes;
    }
    qsort((void *)links->items, links->count, sizeof *links->items, compare_positions);
    return true;
}

static void try_chain(Finder *finder, Candidate *lowest)
{
    Links links;
    if (!gather_links(finder, lowest, &links)) return;
    bool is_store = lowest->access->is_store;
    uint32_t to = links.items[is_store ? links.count - 1 : 0]->access->statement;
    Conditions needs = {0};
    if (!can_move(finder, &links, to, &needs)) return;

    Chains *chains = &finder->chains;
    Chain chain = {.bytes = finder->bytes};
    conditions_add_all(finder->arena, &chains->conditions, needs);
    for (uint32_t i = 0; i < links.count; i++) {
        Candidate *link = links.items[i];
        link->is_taken = true;
        link->moved_to = to;
        conditions_add_all(finder->arena, &chains->conditions, link->needs);
        LIST_PUSH(finder->arena, chain.links, (ChainLink){*link->access, (unsigned)distance_between(lowest, link)});
    }
    LIST_PUSH(finder->arena, chains->all, chain);
    chains->links += links.count;
    double accesses_gone = (links.count - 1) * block_weight(finder->ranges, finder->ranges->form->statements[to].block);
    chains->saving += accesses_gone * (is_store ? STORE_SAVING : LOAD_SAVING);
    if (is_store) chains->surcharge += accesses_gone * (STORE_SAVING - LOAD_SAVING);
}

static void search_window(Finder *finder, AccessWindow window)
{
    finder->candidates.count = 0;
    FOR_EACH (access, window)
        LIST_PUSH(finder->arena, finder->candidates, (Candidate){access, .moved_to = access->statement});
    for (finder->bytes = WIDEST_ACCESS_BYTES; finder->bytes >= NARROWEST_CHAIN_BYTES; finder->bytes /= 2) {
        uint32_t narrower = 0;
        FOR_EACH (candidate, finder->candidates)
            narrower += !candidate->is_taken && candidate->access->bytes < finder->bytes;
        if (narrower < 2) return;
        FOR_EACH (candidate, finder->candidates) find_address(finder, candidate);
        FOR_EACH (candidate, finder->candidates)
            if (can_join(finder, candidate) && candidate->residue == 0) try_chain(finder, candidate);
    }
}

Chains chains_find(Arena *arena, const Ranges *ranges, Assuming assuming, bool ignores_variables)
{
    Finder finder = {
        arena, ranges,
        .splitter.residues = {&ranges->form->values, ranges->of, assuming, .ignores_variables = ignores_variables}};
    AccessWindows windows = access_windows_find(arena, ranges);
    FOR_EACH (window, windows) search_window(&finder, *window);
    return finder.chains;
}
