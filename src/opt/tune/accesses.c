#include "opt/tune/accesses.h"

// Looking for chains takes time in the square of this.
enum { LONGEST_WINDOW = 512 };

static bool is_plain_access(const Mnemonic *mnemonic)
{
    return (mnemonic->op == OP_LOAD || mnemonic->op == OP_STORE) &&
           !(mnemonic->traits & (TRAIT_ORDERED | TRAIT_CACHE_POLICY | TRAIT_OTHER_BLOCK));
}

bool access_at(const KernelForm *form, uint32_t statement, Access *access)
{
    const StatementValues *known = &form->statements[statement];
    const Mnemonic *mnemonic = known->mnemonic;
    if (!is_plain_access(mnemonic) || mnemonic->operation.space != SPACE_GLOBAL || known->address == NO_INDEX)
        return false;
    *access = (Access){.statement = statement,
                       .address = known->address,
                       .type = mnemonic->operation.type,
                       .bytes = mnemonic->lanes * type_bits(mnemonic->operation.type) / 8,
                       .is_store = mnemonic->op == OP_STORE,
                       .is_read_only = mnemonic->traits & TRAIT_READ_ONLY,
                       .is_guarded = form_instruction(form, statement)->guard};
    return true;
}

// Whether an access to global memory may move across the statement. A generic address could be a global one.
static bool can_be_passed(const Mnemonic *mnemonic)
{
    Operation operation = mnemonic->operation;
    if (is_plain_access(mnemonic)) return !space_may_be_global(operation.space);
    return OP_FACTS[operation.op].role == ROLE_PURE || operation.op == OP_BRANCH;
}

// Whether the two always run one after the other.
static bool continues(const Ranges *ranges, uint32_t before, uint32_t block)
{
    const Ssa *ssa = &ranges->form->ssa;
    IndexList predecessors = ssa_block(ssa, block)->predecessors;
    for (uint32_t i = 0; i < predecessors.count; i++) {
        uint32_t from = predecessors.items[i];
        if (from != before && ranges->takes[from][edge_between(ssa, from, block)]) return false;
    }
    return !goes_both_ways(ranges, before);
}

static void end_window(Arena *arena, AccessWindows *windows, AccessWindow *window)
{
    if (window->count > 1) LIST_PUSH(arena, *windows, *window);
    *window = (AccessWindow){0};
}

AccessWindows access_windows_find(Arena *arena, const Ranges *ranges)
{
    const KernelForm *form = ranges->form;
    AccessWindows windows = {0};
    AccessWindow window = {0};
    for (uint32_t i = 0, block = 0; i < form->body.count; i++) {
        if (!form_instruction(form, i) || !statement_is_live(ranges, i)) continue;
        const StatementValues *known = &form->statements[i];
        if (known->block != block && !continues(ranges, block, known->block)) end_window(arena, &windows, &window);
        block = known->block;
        Access access;
        bool is_access = access_at(form, i, &access);
        if (is_access ? window.count == LONGEST_WINDOW : !can_be_passed(known->mnemonic))
            end_window(arena, &windows, &window);
        if (is_access) LIST_PUSH(arena, window, access);
    }
    end_window(arena, &windows, &window);
    return windows;
}
