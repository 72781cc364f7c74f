#include "opt/tune/unroll.h"

#include "opt/tune/accesses.h"

enum { MOST_TRIPS = 4096, MOST_STATEMENTS = 1024 };

// How often a loop of one block runs, or 0 if that is not a small constant.
static uint32_t count_trips(KernelForm *form, uint32_t index)
{
    Numbering *values = &form->values;
    const Block *block = ssa_block(&form->ssa, index);
    const Value *condition = value_at(values, block->condition);
    uint64_t sources[MAX_PURE_SOURCES] = {0};
    if (!is_with_constant(values, block->condition, OP_COMPARE, &sources[1])) return 0;
    Sum compared = sum_at(values, condition->arguments[0]);
    uint32_t phi = sum_as_atom(&values->sums, (Sum){compared.shape, 0});
    Counter counter;
    if (phi == NO_INDEX || value_at(values, phi)->block != index || !counter_of(values, phi, &counter) ||
        counter.step.shape || value_at(values, counter.start)->kind != VALUE_CONSTANT)
        return 0;
    uint64_t tested = value_at(values, counter.start)->constant + (uint64_t)compared.constant;
    for (uint32_t trips = 1; trips <= MOST_TRIPS; trips++, tested += (uint64_t)counter.step.constant) {
        sources[0] = tested & low_mask(type_bits(condition->operation.from));
        if (block->successors[!operation_evaluate(condition->operation, sources)] != index) return trips;
    }
    return 0;
}

// The statements between a loop's label and its branch.
typedef struct {
    uint32_t first, branch;
} LoopBody;

static LoopBody body_of(const KernelForm *form, const Block *block)
{
    LoopBody body = {block->first_instruction->statement, block->last_instruction->statement};
    while (form->body.items[body.first - 1].kind != PTX_LABEL) body.first--;
    return body;
}

// Its statements can be repeated, and one of them is a narrow access. A pragma would ask not to unroll it.
static bool is_worth_repeating(const KernelForm *form, LoopBody body)
{
    bool has_narrow_access = false;
    int depth = 0;
    for (uint32_t i = body.first; i < body.branch; i++) {
        PtxStatementKind kind = form->body.items[i].kind;
        Access access;
        depth += (kind == PTX_OPEN_SCOPE) - (kind == PTX_CLOSE_SCOPE);
        if (depth < 0 || kind == PTX_DIRECTIVE || kind == PTX_LABEL || (kind == PTX_DECLARATION && !depth))
            return false;
        has_narrow_access |= access_at(form, i, &access) && access.bytes < WIDEST_ACCESS_BYTES;
    }
    return has_narrow_access && !depth;
}

// It divides the number of trips, so that only the last copy needs the branch. Even bytes then fill a widest access.
static uint32_t count_copies(uint32_t trips, LoopBody body)
{
    uint32_t room = MOST_STATEMENTS / (body.branch - body.first + 2);
    uint32_t copies = trips <= room && trips <= 2 * WIDEST_ACCESS_BYTES ? trips : WIDEST_ACCESS_BYTES;
    while (copies > 1 && (trips % copies || copies > room)) copies /= 2;
    return copies;
}

bool unroll_copies(Arena *arena, KernelForm *form, PtxBody *unrolled)
{
    *unrolled = (PtxBody){0};
    for (uint32_t i = 0; i < form->body.count; i++) {
        const StatementValues *known = &form->statements[i];
        uint32_t trips = 0, copies = 1;
        if (known->mnemonic->op == OP_BRANCH && known->block != NO_INDEX &&
            block_loops_alone(&form->ssa, known->block)) {
            LoopBody body = body_of(form, ssa_block(&form->ssa, known->block));
            if (is_worth_repeating(form, body) && (trips = count_trips(form, known->block)))
                copies = count_copies(trips, body);
            for (uint32_t copy = 1; copy < copies; copy++)
                for (uint32_t k = body.first; k < body.branch; k++) LIST_PUSH(arena, *unrolled, form->body.items[k]);
        }
        if (copies != trips) LIST_PUSH(arena, *unrolled, form->body.items[i]);
    }
    return unrolled->count > form->body.count;
}
