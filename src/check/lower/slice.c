#include "check/lower/lower.h"
#include "ir/ssa/control.h"

typedef struct {
    Ssa *ssa;
    Control control;
    const uint32_t *memory_class;
    IndexList *stores; // of each class, until a load makes them live
    bool *value_lives, *block_lives, *branch_lives;
    IndexList values, blocks; // live, and not yet followed
} Slicer;

static void keep_value(Slicer *slicer, uint32_t v)
{
    if (!slicer->value_lives[v]) LIST_PUSH(slicer->ssa->scratch, slicer->values, v);
    slicer->value_lives[v] = true;
}

static void keep_block(Slicer *slicer, uint32_t b)
{
    if (!slicer->block_lives[b]) LIST_PUSH(slicer->ssa->scratch, slicer->blocks, b);
    slicer->block_lives[b] = true;
}

static void keep_branch(Slicer *slicer, uint32_t b)
{
    const Block *block = ssa_block(slicer->ssa, b);
    keep_block(slicer, b);
    slicer->branch_lives[b] = true;
    if (block->ending == END_BRANCH) keep_value(slicer, block->condition);
}

static void follow_value(Slicer *slicer, const Value *value)
{
    keep_block(slicer, value->block);
    for (uint32_t i = 0; i < value->argument_count; i++) {
        keep_value(slicer, value->arguments[i]);
        if (value->kind == VALUE_PHI) keep_branch(slicer, ssa_block(slicer->ssa, value->block)->predecessors.items[i]);
    }
    if (value->kind != VALUE_LOAD || slicer->memory_class[value->arguments[0]] == NO_INDEX) return;
    IndexList *stores = &slicer->stores[slicer->memory_class[value->arguments[0]]];
    while (stores->count) keep_value(slicer, stores->items[--stores->count]);
}

static void follow_everything(Slicer *slicer)
{
    while (slicer->values.count || slicer->blocks.count) {
        if (slicer->values.count) {
            follow_value(slicer, ssa_value(slicer->ssa, slicer->values.items[--slicer->values.count]));
            continue;
        }
        const IndexList *controllers = &slicer->control.controllers[slicer->blocks.items[--slicer->blocks.count]];
        for (uint32_t i = 0; i < controllers->count; i++) keep_branch(slicer, controllers->items[i]);
    }
}

void ssa_slice(Ssa *ssa, const bool *is_root, const uint32_t *memory_class, uint32_t class_count)
{
    Arena *scratch = ssa->scratch;
    Slicer slicer = {.ssa = ssa,
                     .control = ssa_find_control(scratch, ssa),
                     .memory_class = memory_class,
                     .stores = ARENA_NEW(scratch, IndexList, class_count),
                     .value_lives = ARENA_NEW(scratch, bool, ssa->values.count),
                     .block_lives = ARENA_NEW(scratch, bool, ssa->blocks.count),
                     .branch_lives = ARENA_NEW(scratch, bool, ssa->blocks.count)};
    for (uint32_t v = 0; v < ssa->values.count; v++) {
        const Value *value = ssa_value(ssa, v);
        if (is_root[v]) keep_value(&slicer, v);
        if (value->kind == VALUE_STORE && memory_class[value->arguments[0]] != NO_INDEX)
            LIST_PUSH(scratch, slicer.stores[memory_class[value->arguments[0]]], v);
    }
    // A trap rules launches out, so the way to it matters.
    for (uint32_t b = 0; b < ssa->blocks.count; b++)
        if (ssa_block(ssa, b)->ending == END_TRAP) keep_block(&slicer, b);
    follow_everything(&slicer);
    for (uint32_t v = 0; v < ssa->values.count; v++)
        if (!slicer.value_lives[v]) *ssa_value(ssa, v) = (Value){.kind = VALUE_REMOVED};
    for (uint32_t b = 0; b < ssa->blocks.count; b++) {
        if (ssa_block(ssa, b)->ending != END_BRANCH || slicer.branch_lives[b]) continue;
        if (slicer.control.postdominator[b] == NO_INDEX)
            ssa_block(ssa, b)->ending = END_EXIT;
        else
            ssa_jump(ssa, b, slicer.control.postdominator[b]);
    }
    ssa_tidy(ssa);
}

// A loop's step must be outside the loop to be seen as fixed, and a -G build computes it inside.
void ssa_hoist_invariants(Ssa *ssa)
{
    bool moved = false;
    for (uint32_t v = ssa->first_computed; v < ssa->values.count; v++) {
        Value *value = ssa_value(ssa, v);
        while (value->kind == VALUE_PURE && ssa_block(ssa, value->block)->loop != NO_INDEX) {
            uint32_t header = ssa_block(ssa, value->block)->loop, before = ssa_block(ssa, header)->dominator;
            bool varies = false;
            for (uint32_t i = 0; i < value->argument_count; i++)
                varies |= ssa_in_loop(ssa, ssa_argument(ssa, value, i)->block, header);
            if (varies) break;
            value->block = before;
            moved = true;
        }
    }
    if (moved) ssa_tidy(ssa);
}
